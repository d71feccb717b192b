//! What LLVM 23 and 24 write, and calls that fit no release.

use ptxc::{Input, Options};

use crate::support::{LEVELS, assembled, evaluate, options, pointwise};

fn kernel(code: &str) -> String {
    format!(
        "define ptx_kernel void @k(ptr %p, ptr addrspace(3) %s, ptr addrspace(6) %t, i32 %n, float %x) {{
           {code}
           ret void
         }}"
    )
}

fn refusal(code: &str, options: &Options) -> String {
    ptxc::compile([Input::new("test.ll", &kernel(code))], options).unwrap_err().to_string()
}

#[test]
fn the_rounding_argument_picks_the_rounding() {
    let (one, tiny) = (1f32.to_bits(), 1e-10f32.to_bits());
    let rows = [[one, tiny, 0], [one, tiny | 1 << 31, 0]].map(|row| row.map(u128::from));
    for (mode, expected) in
        [(0, [one, one - 1]), (1, [one, one]), (2, [one + 1, one]), (3, [one, one - 1])]
    {
        for call in ["fadd.f32(float %a, float %b", "fma.ftz.f32(float %a, float 1.0, float %b"] {
            let ir = pointwise(
                "float",
                "float",
                &format!("%r = call float @llvm.nvvm.{call}, i32 {mode})"),
            );
            assert_eq!(
                evaluate(&assembled(&ir, &options("sm_80")), &rows),
                expected.map(u128::from)
            );
        }
    }
}

#[test]
fn renamed_and_grown_intrinsics_are_their_earlier_selves() {
    let half = "<2 x half> zeroinitializer";
    for (ty, call, instruction) in [
        ("<2 x half>", format!("fmul.ftz.sat.v2f16({half}, {half}, i32 1)"), "mul.rn.ftz.sat.f16x2"),
        ("<2 x half>", format!("fma.relu.v2f16({half}, {half}, {half}, i32 1)"), "fma.rn.relu.f16x2"),
        ("<2 x double>", "fadd.v2f64(<2 x double> undef, <2 x double> undef, i32 3)".into(), "add.rm.f64"),
        ("bfloat", "f2bf16.rn(float %x, i1 false)".into(), "cvt.rn.bf16.f32"),
        ("<1 x i32>", "tcgen05.ld.32x32b.x1(ptr addrspace(6) %t, i1 false)".into(), "tcgen05.ld.sync"),
        ("void", "mbarrier.init.p3(ptr addrspace(3) %s, i32 %n, i32 0)".into(), "mbarrier.init.shared.b64"),
        ("void", "tcgen05.commit.mc.cg1.p3.i16(ptr addrspace(3) %s, i16 1)".into(), "shared::cluster.multicast"),
        ("void", "tcgen05.alloc.cg1.p0(ptr %p, i32 32, i1 false)".into(), "aligned.b32"),
        (
            "void",
            "cp.async.bulk.tensor.reduce.tile.1d(ptr addrspace(3) %s, ptr %p, i32 %n, i64 0, i32 5, i1 false)".into(),
            "shared::cta.and.tile",
        ),
    ] {
        let code = match ty {
            "void" => format!("call void @llvm.nvvm.{call}"),
            _ => format!("%r = call {ty} @llvm.nvvm.{call}\n store {ty} %r, ptr %p"),
        };
        let ir = format!("target datalayout = \"e-p6:32:32\"\n{}", kernel(&code));
        let ptx = assembled(&ir, &options("sm_100a").with_opt_level(LEVELS[0]));
        assert!(ptx.contains(instruction), "{call}: {ptx}");
    }
}

#[test]
fn a_call_that_does_not_fit_is_refused_at_every_level() {
    for (code, message) in [
        ("call i1 @llvm.nvvm.isspacep.shared()", "must have the type `i1 (ptr)`"),
        ("call i32 @llvm.nvvm.isspacep.shared(ptr %p)", "must have the type `i1 (ptr)`"),
        ("call float @llvm.nvvm.read.ptx.sreg.tid.x()", "must have the type `i32 ()`"),
        ("call { i32 } @llvm.nvvm.read.ptx.sreg.tid.x()", "must have the type `i32 ()`"),
        ("call float @llvm.nvvm.sqrt.f(i32 %n)", "must have the type `float (float)`"),
        ("call void @llvm.nvvm.cp.async.wait.group(i32 %n)", "must be a constant"),
        (
            "call half @llvm.nvvm.f2f16.rn(float %x, i1 true)",
            "argument 2 of `llvm.nvvm.f2f16.rn` must be the constant 0",
        ),
        (
            "call double @llvm.nvvm.fadd.sat.f64(double 1.0, double 1.0, i32 1)",
            "PTX has no `add.rn.sat`",
        ),
    ] {
        for level in LEVELS {
            let error = refusal(code, &options("sm_90").with_opt_level(level));
            assert!(error.contains("test.ll:2:") && error.contains(message), "{error}");
        }
    }
}

#[test]
fn bytes_are_integers_that_may_hold_pointers() {
    let code = "%bytes = bitcast ptr %pb to b64
        %pointer = bitcast b64 %bytes to ptr
        %old = atomicrmw fmaximumnum ptr %pointer, float 2.0 monotonic
        atomicrmw elementwise add ptr %pc, <2 x i32> <i32 1, i32 2> monotonic, align 8
        %low = load b32, ptr %pb
        %pair = load atomic elementwise <2 x i32>, ptr %pc monotonic, align 8
        %word = bitcast b32 %low to i32
        %r = insertelement <2 x i32> %pair, i32 %word, i32 0";
    for level in LEVELS {
        let ptx = assembled(
            &pointwise("b32", "<2 x i32>", code),
            &options("sm_80").with_opt_level(level),
        );
        let rows = [[0, f32::NAN.to_bits().into(), 5 << 32]];
        assert_eq!(evaluate(&ptx, &rows), [7 << 32 | u128::from(2f32.to_bits())]);
    }
}
