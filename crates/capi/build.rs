//! Gives the shared library its SONAME, whose number is `PTXC_ABI_VERSION`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // Unlike `rustc-link-arg-cdylib`, this does not reach the libraries that depend on this one.
        println!("cargo::rustc-link-arg=-Wl,-soname,libptxc.so.1");
    }
}
