//! Gives the shared library the SONAME of NVIDIA's, so that it can stand in for it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        // Unlike `rustc-link-arg-cdylib`, this does not reach the libraries that depend on this one.
        println!("cargo::rustc-link-arg=-Wl,-soname,libnvvm.so.4");
    }
}
