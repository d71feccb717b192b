//! Target-independent intrinsics that the reader writes out, or that a routine computes.

use crate::support::{LEVELS, assembled, evaluate, noise, options, pointwise, run};

/// Checks `code` on bytes: `%a` is 1 to 8, `%b` is 11 to 18, and the mask `%m` is set at 1, 2, 5 and 7.
/// `%half` and `%other` are the first halves of `%a` and `%b`, and `%three` is known only at run time.
#[track_caller]
fn check(code: &str, ty: &str, expected: &[u8]) {
    let ir = format!(
        "define ptx_kernel void @k(ptr %p) {{
           %pb = getelementptr i8, ptr %p, i32 8
           %pm = getelementptr i8, ptr %p, i32 16
           %out = getelementptr i8, ptr %p, i32 24
           %a = load <8 x i8>, ptr %p
           %b = load <8 x i8>, ptr %pb
           %half = load <4 x i8>, ptr %p
           %other = load <4 x i8>, ptr %pb
           %flags = load <8 x i8>, ptr %pm
           %m = trunc <8 x i8> %flags to <8 x i1>
           %third = extractelement <8 x i8> %a, i32 2
           %three = zext i8 %third to i32
           {code}
           store {ty} %r, ptr %out
           ret void
         }}"
    );
    let memory: Vec<u8> =
        (1..=8).chain(11..=18).chain([0, 1, 1, 0, 0, 1, 0, 1]).chain([0; 16]).collect();
    for level in LEVELS {
        let after = run(&assembled(&ir, &options("sm_80").with_opt_level(level)), 1, &memory);
        assert_eq!(&after[24..][..expected.len()], expected, "{code} at {level:?}");
    }
}

#[test]
fn lanes_go_where_they_belong() {
    let (a, b, m) = ("<8 x i8> %a", "<8 x i8> %b", "<8 x i1> %m");
    for (call, expected) in [
        (format!("vector.reverse.v8i8({a})"), [8, 7, 6, 5, 4, 3, 2, 1]),
        (
            format!("vector.insert.v8i8.v4i8({a}, <4 x i8> %other, i64 4)"),
            [1, 2, 3, 4, 11, 12, 13, 14],
        ),
        (
            "vector.interleave2.v8i8(<4 x i8> %half, <4 x i8> %other)".into(),
            [1, 11, 2, 12, 3, 13, 4, 14],
        ),
        (
            format!("experimental.vector.splice.v8i8({a}, {b}, i32 -2)"),
            [7, 8, 11, 12, 13, 14, 15, 16],
        ),
        (format!("vector.splice.left.v8i8({a}, {b}, i32 %three)"), [4, 5, 6, 7, 8, 11, 12, 13]),
        (format!("vector.splice.right.v8i8({a}, {b}, i32 %three)"), [6, 7, 8, 11, 12, 13, 14, 15]),
        (format!("vector.splice.right.v8i8({a}, {b}, i32 1)"), [8, 11, 12, 13, 14, 15, 16, 17]),
        ("stepvector.v8i8()".into(), [0, 1, 2, 3, 4, 5, 6, 7]),
        (format!("masked.expandload.v8i8(ptr %p, {m}, {b})"), [11, 1, 2, 14, 15, 3, 17, 4]),
        (format!("experimental.vector.compress.v8i8({a}, {m}, {b})"), [2, 3, 6, 8, 15, 16, 17, 18]),
    ] {
        check(&format!("%r = call <8 x i8> @llvm.{call}"), "<8 x i8>", &expected);
    }
    for (ty, call, expected) in [
        ("<2 x i8>", format!("vector.extract.v2i8.v8i8({a}, i64 6)"), &[7, 8][..]),
        (
            "{ <4 x i8>, <4 x i8> }",
            format!("vector.deinterleave2.v8i8({a})"),
            &[1, 3, 5, 7, 2, 4, 6, 8],
        ),
        (
            "<4 x i8>",
            format!("vector.partial.reduce.add.v4i8.v8i8(<4 x i8> %other, {a})"),
            &[17, 20, 23, 26],
        ),
        ("<8 x i1>", "get.active.lane.mask.v8i1.i32(i32 %three, i32 6)".into(), &[0b111]),
        ("<8 x i1>", "get.active.lane.mask.v8i1.i8(i8 254, i8 255)".into(), &[1]),
        ("<8 x i1>", "get.active.lane.mask.v8i1.i32(i32 9, i32 %three)".into(), &[0]),
        ("<8 x i1>", format!("experimental.vector.match({a}, <4 x i8> %half, {m})"), &[0b110]),
        ("i8", format!("experimental.cttz.elts.i8.v8i1({m}, i1 false)"), &[1]),
        ("i64", "experimental.cttz.elts.i64.v8i1(<8 x i1> zeroinitializer, i1 false)".into(), &[8]),
        ("i8", format!("experimental.vector.extract.last.active.v8i8({b}, {m}, i8 0)"), &[18]),
        ("i1", "allow.ubsan.check(i8 3)".into(), &[1]),
        ("i1", "type.test(ptr %p, metadata !\"T\")".into(), &[1]),
        ("i32", "get.rounding()".into(), &[1]),
    ] {
        check(&format!("%r = call {ty} @llvm.{call}"), ty, expected);
    }
}

#[test]
fn memory_is_filled_packed_and_reached_relatively() {
    for (code, expected) in [
        (
            "masked.compressstore.v8i8(<8 x i8> %b, ptr %p, <8 x i1> %m)",
            [12, 13, 16, 18, 5, 6, 7, 8],
        ),
        (
            "experimental.memset.pattern.p0.i16.i32(ptr %p, i16 2313, i32 %three, i1 false)",
            [9, 9, 9, 9, 9, 9, 7, 8],
        ),
        (
            "experimental.memset.pattern(ptr %p, <4 x i8> %other, i64 2, i1 true)",
            [11, 12, 13, 14, 11, 12, 13, 14],
        ),
        (
            "experimental.memset.pattern(ptr %p, float 1.0, i64 0, i1 false)",
            [1, 2, 3, 4, 5, 6, 7, 8],
        ),
        ("reloc.none(metadata !\"symbol\")", [1, 2, 3, 4, 5, 6, 7, 8]),
    ] {
        check(&format!("call void @llvm.{code}\n %r = load i64, ptr %p"), "i64", &expected);
    }
    let relative = "store i32 -4, ptr %out
        %place = call ptr @llvm.load.relative.i32(ptr %pm, i32 8)
        %r = load i8, ptr %place";
    check(relative, "i8", &[15]);
}

#[test]
fn integer_intrinsics_agree_with_their_definitions() {
    let set_bits = |mask: u32| (0..32).filter(move |bit| mask >> bit & 1 == 1);
    let carryless = |a: u32, b| set_bits(b).fold(0, |product, bit| product ^ a << bit);
    let deposit = |a: u32, b| set_bits(b).enumerate().map(|(i, bit)| (a >> i & 1) << bit).sum();
    let extract = |a: u32, b| set_bits(b).enumerate().map(|(i, bit)| (a >> bit & 1) << i).sum();
    let high = |a: u32, b: u32| ((i64::from(a as i32) * i64::from(b as i32)) >> 32) as u32;
    let fixed = |a: u32, b: u32| {
        let quotient = (f64::from(a as i32) * 2f64.powi(30) / f64::from(b as i32)).floor();
        quotient as i32 as u32
    };
    type Reference<'a> = &'a dyn Fn(u32, u32) -> u32;
    let cases: [(&str, &str, Reference); 5] = [
        ("clmul", "", &carryless),
        ("pdep", "", &deposit),
        ("pext", "", &extract),
        ("smulh", "", &high),
        ("sdiv.fix.sat", ", i32 30", &fixed),
    ];
    let rows: Vec<_> = noise().take(64).map(|bits| [bits, bits >> 32, 0]).collect();
    for (name, rest, expected) in cases {
        let code = format!("%r = call i32 @llvm.{name}.i32(i32 %a, i32 %b{rest})");
        let expected: Vec<_> = rows
            .iter()
            .map(|row| expected(row[0] as u32, row[1] as u32).into())
            .collect::<Vec<u128>>();
        for level in LEVELS {
            let ptx =
                assembled(&pointwise("i32", "i32", &code), &options("sm_80").with_opt_level(level));
            assert_eq!(evaluate(&ptx, &rows), expected, "{name} at {level:?}");
        }
    }
}
