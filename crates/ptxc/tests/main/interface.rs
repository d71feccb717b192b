//! What `compile` returns beside the text, and what its options change.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ptxc::{ErrorKind, KernelMetadata, ParameterKind, PtxVersion, ThreadPool, Threads};

use crate::support::{assembled, compile, options};

#[test]
fn kernels_list_their_parameters() {
    let ir = "define ptx_kernel void @\"my kernel\"(i1 %a, ptr %b, half %c, ptr byval([3 x i32]) %d, {} %e, i24 %f) { ret void }";
    let compiled = compile(ir, &options("sm_80"));
    let [kernel] = compiled.kernels() else { panic!("one kernel") };
    assert_eq!((kernel.source_name(), kernel.name()), ("my kernel", "my$20kernel"));
    let layout: Vec<_> =
        kernel.parameters().iter().map(|each| (each.kind(), each.offset(), each.size())).collect();
    use ParameterKind::*;
    assert_eq!(
        layout,
        [
            (Integer, 0, 1),
            (Pointer, 8, 8),
            (Float, 16, 2),
            (Composite, 20, 12),
            (Composite, 32, 1),
            (Integer, 36, 4)
        ]
    );
}

#[test]
fn the_default_version_is_the_lowest_that_serves() {
    let version = |sm: &str, attributes: &str, code: &str| {
        let ir = format!("define void @f(ptr %p, i32 %n) {attributes} {{\n {code}\n ret void\n}}");
        assembled(&ir, &options(sm));
        compile(&ir, &options(sm)).target().ptx().to_string()
    };
    assert_eq!(version("sm_75", "", ""), "6.3");
    assert_eq!(version("sm_70", "", "fence acquire"), "6.0");
    assert_eq!(version("sm_75", "", "%a = alloca i8, i32 %n\n store ptr %a, ptr %p"), "7.3");
    assert_eq!(version("sm_75", "", "call void asm sideeffect \"pmevent 1;\", \"\"()"), "8.8");
    assert_eq!(version("sm_75", "\"target-features\"=\"+ptx80\"", ""), "8.0");
}

#[test]
fn an_unknown_target_needs_a_version_and_draws_a_warning() {
    let ir = "define void @f() { ret void }";
    assert!(ptxc::compile([ptxc::Input::new("f.ll", ir)], &options("sm_200")).is_err());
    let compiled = compile(ir, &options("sm_200").with_ptx_version(PtxVersion::new(12, 0)));
    assert!(compiled.ptx().contains(".version 12.0\n.target sm_200\n"));
    assert!(compiled.diagnostics()[0].message().contains("sm_200 is newer"));
}

#[test]
fn threads_change_no_byte() {
    struct Pool(AtomicUsize);
    impl ThreadPool for Pool {
        fn broadcast(&self, job: &(dyn Fn() + Sync)) {
            self.0.fetch_add(1, Ordering::Relaxed);
            std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(job))));
        }
    }
    let kernel = |index: u32| {
        format!(
            "define internal i32 @f{index}(i32 %n) {{\n %q = udiv i32 %n, {}\n ret i32 %q\n}}
             define ptx_kernel void @k{index}(ptr %p, i32 %n) {{\n %q = call i32 @f{index}(i32 %n)\n store i32 %q, ptr %p\n ret void\n}}\n",
            index + 3
        )
    };
    let ir: String = (0..2000).map(kernel).collect();
    let ptx = |threads| compile(&ir, &options("sm_80").with_threads(threads)).into_ptx();
    let (alone, pool) = (ptx(Threads::Off), Arc::new(Pool(AtomicUsize::new(0))));
    assert!(ptx(Threads::AtMost(4.try_into().unwrap())) == alone);
    assert!(ptx(Threads::Pool(pool.clone())) == alone);
    assert!(pool.0.load(Ordering::Relaxed) > 0);
}

#[test]
fn errors_have_a_kind() {
    let function = |code: &str| format!("define void @f(ptr %p) {{\n{code}\nret void\n}}");
    let cases = [
        (ErrorKind::InvalidInput, function("%x = add i32 1")),
        (ErrorKind::InvalidInput, function("%x = add i32 %x, 1")),
        (ErrorKind::InvalidInput, function("call void asm \"$1\", \"\"()")),
        (ErrorKind::InvalidInput, "define ptx_kernel void @k() \"nvvm.reqntid\"=\"64\" \"nvvm.maxntid\"=\"32\" { ret void }".into()),
        (ErrorKind::Unsupported, "@x = thread_local global i32 0".into()),
        (ErrorKind::Unsupported, "@x = addrspace(9) global i32 0".into()),
        (ErrorKind::Unsupported, function("%x = load x86_fp80, ptr %p")),
        (ErrorKind::Unsupported, function("call void @llvm.nvvm.of.next.year()")),
        (ErrorKind::Unsupported, function("call void @llvm.nvvm.barrier.cluster.arrive()")),
        (ErrorKind::Unsupported, function("store atomic i256 0, ptr %p monotonic, align 32")),
        (ErrorKind::Limit, function("%x = load i9000, ptr %p")),
        (ErrorKind::Limit, function("store [1000000 x i8] zeroinitializer, ptr %p")),
        (ErrorKind::Limit, function("%a = alloca [2000000000 x i8]\nstore ptr %a, ptr %p")),
        (ErrorKind::Limit, "@x = global [2000000 x [2000000 x i8]] zeroinitializer".into()),
        (ErrorKind::Limit, "define ptx_kernel void @k([40000 x i8] %x) { ret void }".into()),
        (ErrorKind::MissingTool, function("%y = load float, ptr %p\n%z = call float @llvm.sin.f32(float %y)\nstore float %z, ptr %p")),
    ];
    let options = options("sm_80").with_libdevice_path("nowhere.bc");
    for (kind, ir) in cases {
        let error = ptxc::compile([ptxc::Input::new("f.ll", &ir)], &options).unwrap_err();
        assert_eq!((error.kind(), error.diagnostic().kind()), (kind, Some(kind)), "{error}");
    }
}

#[test]
fn options_set_and_override_launch_bounds() {
    let ir = r#"define ptx_kernel void @bare(ptr %p) {
          %threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
          store i32 %threads, ptr %p
          ret void
        }
        define ptx_kernel void @stated() "nvvm.maxntid"="256" "nvvm.maxnreg"="32" { ret void }"#;
    let options = options("sm_80")
        .with_default_launch_bounds(KernelMetadata::new().with_reqntid(96))
        .with_launch_bounds("stated", "maxnreg=64 maxclusterrank=2".parse().unwrap());
    let compiled = compile(ir, &options);
    let [bare, stated] = [0, 1].map(|index| compiled.kernels()[index].launch_bounds());
    assert_eq!(bare.to_string(), ".reqntid 96, 1, 1\n");
    assert!(!compiled.ptx().contains("%ntid"), "the optimiser knows the bounds");
    assert_eq!(stated.to_string(), ".maxntid 256, 1, 1\n.maxnreg 64\n");
    let lacking = ptxc::metadata::Reason::TargetLacksIt(ptxc::Sm::new(80));
    assert_eq!(stated.notes()[0].reason(), lacking);

    let misspelt = options.with_launch_bounds("bear", KernelMetadata::new());
    let error = ptxc::compile([ptxc::Input::new("f.ll", ir)], &misspelt).unwrap_err();
    assert!(error.to_string().contains("`@bear`, but no kernel has that name"), "{error}");
}
