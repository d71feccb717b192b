#!/usr/bin/env bash
# Builds the C library for Linux, and installs it with its header, pkg-config file and CMake package.
# usage: install.sh PREFIX [CARGO_PROFILE]
set -euo pipefail
prefix=$(realpath --canonicalize-missing "${1:?usage: install.sh PREFIX [CARGO_PROFILE]}")
profile=${2:-release}
cd "$(dirname "$0")"

cargo build --profile "$profile"
built=$(cargo metadata --format-version 1 --no-deps | grep -oP '"target_directory":"\K[^"]+')
built+=/${profile/#dev/debug}
version=$(cargo pkgid | sed 's/.*[@#]//')

install -D --mode 644 include/ptxc.h "$prefix/include/ptxc.h"
install -D --mode 644 "$built/libptxc_c.a" "$prefix/lib/libptxc.a"
install -D --mode 755 "$built/libptxc_c.so" "$prefix/lib/libptxc.so.1"
ln --symbolic --force libptxc.so.1 "$prefix/lib/libptxc.so"
for file in pkgconfig/ptxc.pc cmake/ptxc/ptxc-config{,-version}.cmake; do
    sed "s/@VERSION@/$version/" "install/${file##*/}" | install -D --mode 644 /dev/stdin "$prefix/lib/$file"
done
