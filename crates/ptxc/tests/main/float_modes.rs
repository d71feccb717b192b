//! Contraction, flushing and precision. ptxas fuses by itself, so contraction is judged in SASS.

use ptxc::{Division, FpContract, Library, Options, SquareRoot};

use crate::support::{LEVELS, compile, evaluate, machine_code, options, pointwise};

const MODES: [FpContract; 4] =
    [FpContract::Off, FpContract::On, FpContract::FastHonorPragmas, FpContract::Fast];

/// The machine code that ptxas makes of `code` for sm_80, as 128-bit instructions.
fn sass(code: &str, options: &Options) -> Vec<u128> {
    let declarations = "\ndeclare float @__nv_tanf(float)";
    machine_code(compile(&(pointwise("float", "float", code) + declarations), options).ptx())
}

/// The low nine bits are the opcode; this one is what nvdisasm shows as `FFMA`.
fn fused_count(sass: &[u128]) -> usize {
    sass.iter().filter(|&instruction| instruction & 0x1ff == 0x023).count()
}

#[test]
fn each_mode_fuses_exactly_what_it_says() {
    let plain = "%p = fmul float %a, %b\n %r = fadd float %p, %c";
    let fenced = "%p = fmul fast float %a, %b
        %f = call float @llvm.arithmetic.fence.f32(float %p)
        %r = fadd fast float %f, %c";
    let operands = "(float %a, float %b, float %c)";
    for (code, expected) in [
        (plain.to_owned(), [0, 0, 0, 1]),
        (plain.replace(" float", " contract float"), [0, 1, 1, 1]),
        (format!("%r = call float @llvm.fmuladd.f32{operands}"), [0, 1, 1, 1]),
        (fenced.to_owned(), [0; 4]),
        (format!("%r = call float @llvm.fma.f32{operands}"), [1, 1, 1, 1]),
    ] {
        let options = MODES.map(|mode| options("sm_80").with_fp_contract(mode));
        assert_eq!(options.map(|options| fused_count(&sass(&code, &options))), expected, "{code}");
    }
}

#[test]
fn no_mode_changes_libdevice() {
    let code = "%r = call float @__nv_tanf(float %a)";
    let [first, others @ ..] =
        MODES.map(|mode| sass(code, &options("sm_80").with_fp_contract(mode)));
    assert!(fused_count(&first) > 0 && others.iter().all(|other| *other == first));
    let library = Library::new("libdevice", std::fs::read(ptxc_test_support::libdevice()).unwrap());
    let added = options("sm_80").with_library(library.unwrap());
    assert!(
        MODES.into_iter().all(|mode| sass(code, &added.clone().with_fp_contract(mode)) == first)
    );

    let ir = pointwise("float", "float", "%r = call float @llvm.tan.f32(float %a)");
    let ptx = compile(&ir, &options("sm_80").with_fp_contract(FpContract::Fast)).into_ptx();
    let got = f32::from_bits(evaluate(&ptx, &[[(-1e20f32).to_bits().into(), 0, 0]])[0] as u32);
    assert!((f64::from(got) - f64::from(-1e20f32).tan()).abs() < 1e-6, "{got}");
}

#[test]
fn flushing_comes_from_the_option_or_else_from_attributes() {
    let ir = pointwise("float", "float", "%r = fadd float %a, %b");
    let marked = ir.replace("%rows) {", "%rows) \"denormal-fp-math-f32\"=\"preserve-sign\" {");
    for level in LEVELS {
        for (ir, option, sum) in
            [(&ir, None, 3), (&ir, Some(true), 0), (&marked, None, 0), (&marked, Some(false), 3)]
        {
            let options = options("sm_80").with_opt_level(level).with_flush_to_zero(option);
            assert_eq!(evaluate(compile(ir, &options).ptx(), &[[1, 2, 0]]), [sum]);
        }
    }
}

#[test]
fn precision_reaches_instructions_and_libdevice_alike() {
    let code = "%q = fdiv float %a, %b\n %r = call float @llvm.sqrt.f32(float %q)";
    let own = pointwise("float", "float", code);
    let library = pointwise("float", "float", "%r = call float @__nv_sqrtf(float %a)")
        + "declare float @__nv_sqrtf(float)";
    let flagged =
        library.clone() + "!llvm.module.flags = !{!{i32 4, !\"nvvm-reflect-ftz\", i32 1}}";
    let precise =
        library.clone() + "!llvm.module.flags = !{!{i32 4, !\"nvvm-reflect-prec-sqrt\", i32 1}}";
    let unstated = options("sm_80");
    let exact = unstated.clone().with_square_root(SquareRoot::Exact);
    let approximate = exact.clone().with_square_root(SquareRoot::Approximate);
    for (ir, options, instruction) in [
        (&own, &exact, "div.rn.f32"),
        (&own, &exact.clone().with_division(Division::Full), "div.full.f32"),
        (&own, &exact.clone().with_division(Division::Approximate), "div.approx.f32"),
        (&own, &exact, "sqrt.rn.f32"),
        (&own, &approximate, "sqrt.approx.f32"),
        (&library, &exact, "sqrt.rn.f32"),
        (&library, &approximate, "sqrt.approx.f32"),
        (&library, &exact.clone().with_flush_to_zero(true), "sqrt.rn.ftz.f32"),
        (&library, &approximate.clone().with_reflect("__CUDA_PREC_SQRT", 1), "sqrt.rn.f32"),
        (&library, &unstated, "sqrt.approx.f32"),
        (&precise, &unstated, "sqrt.rn.f32"),
        (&precise, &approximate, "sqrt.approx.f32"),
        (&flagged, &exact, "sqrt.rn.ftz.f32"),
        (&flagged, &exact.clone().with_flush_to_zero(false), "sqrt.rn.f32"),
    ] {
        let ptx = compile(ir, options).into_ptx();
        assert!(ptx.contains(instruction), "no {instruction} in:\n{ptx}");
    }
}

#[test]
fn a_stated_precision_wins_over_fast_math() {
    let code = "%q = fdiv fast float %a, %b
        %s = call fast float @llvm.sqrt.f32(float %q)
        %r = call float @llvm.nvvm.sqrt.f(float %s)";
    for (division, root, expected) in [
        (None, None, "div.approx.ftz sqrt.approx.ftz sqrt.rn.ftz"),
        (Some(Division::Exact), Some(SquareRoot::Exact), "div.rn.ftz sqrt.rn.ftz sqrt.rn.ftz"),
        (
            Some(Division::Full),
            Some(SquareRoot::Approximate),
            "div.full.ftz sqrt.approx.ftz sqrt.approx.ftz",
        ),
        (Some(Division::ExactWithDenormals), None, "div.rn sqrt.approx.ftz sqrt.rn.ftz"),
    ] {
        let flushing = options("sm_80").with_flush_to_zero(true);
        let options = division.into_iter().fold(flushing, ptxc::Options::with_division);
        let ptx =
            compile(&pointwise("float", "float", code), &options.with_square_root(root)).into_ptx();
        let opcodes = ptx.split_whitespace().filter_map(|word| word.strip_suffix(".f32"));
        assert_eq!(opcodes.collect::<Vec<_>>().join(" "), expected);
    }
}
