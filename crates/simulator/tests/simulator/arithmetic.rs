//! Single instructions, against values worked out from the PTX ISA's definitions.

use crate::harness::{Kernel, check};

#[test]
fn integers() {
    check(&[
        ("add.sat.s32 %r0, 0x7fffffff, 1", 0x7fff_ffff),
        ("sub.sat.s32 %r0, -2, 0x7fffffff", 0x8000_0000),
        ("mov.b32 %r1, 0x1ffff; add.s16x2 %r0, %r1, %r1", 0x0002_fffe),
        ("mov.b32 %r1, 0x5ffff; mov.b32 %r2, 0x7fffe; max.relu.s16x2 %r0, %r1, %r2", 0x7_0000),
        ("mul.hi.s32 %r0, -2, 3", 0xffff_ffff),
        ("mul.hi.u64 %d0, -1, -1", u64::MAX - 1),
        ("mul.wide.s16 %r0, -2, 3", 0xffff_fffa),
        ("mad.wide.u32 %d0, -1, 2, 5", 0x2_0000_0003),
        ("mul24.hi.u32 %r0, 0x1ffffff, 0x10000", 0xff_ffff),
        ("mad24.lo.s32 %r0, 0xffffff, 5, 1", 0xffff_fffc),
        ("div.s32 %r0, -7, 2", 0xffff_fffd),
        ("div.s32 %r0, 0x80000000, -1", 0x8000_0000),
        ("rem.s16 %h0, -7, 2", 0xffff),
        ("abs.s16 %h0, -32768", 0x8000),
        ("sad.s32 %r0, -3, 4, 10", 17),
        ("min.u16 %h0, -1, 2", 2),
        ("dp4a.s32.u32 %r0, 0xff020000, 0xff030000, 1000", 751),
        ("dp2a.hi.u32.s32 %r0, 0x20003, 0xff050000, 0", 13),
        ("add.cc.u32 %r1, -1, 1; addc.u32 %r0, 5, 0", 6),
        ("add.cc.u64 %d1, -1, 1; addc.cc.u64 %d1, -1, 0; addc.u64 %d0, 0, 0", 1),
        ("sub.cc.u32 %r1, 0, 1; subc.u32 %r0, 5, 2", 2),
        ("mad.lo.cc.u32 %r1, -1, -1, -1; madc.hi.u32 %r0, -1, -1, 0", 0xffff_ffff),
    ]);
}

#[test]
fn bits() {
    check(&[
        ("shl.b32 %r0, 1, 32", 0),
        ("shr.s16 %h0, -5, 100", 0xffff),
        ("mov.b16 %h1, -1; shr.u16 %h0, %h1, 4", 0x0fff),
        ("shf.l.wrap.b32 %r0, 0x80000000, 1, 33", 3),
        ("shf.r.clamp.b32 %r0, 1, 2, 40", 2),
        ("bfe.s32 %r0, 0xf0, 4, 4", 0xffff_ffff),
        ("bfe.s32 %r0, 0x80000000, 28, 8", 0xffff_fff8),
        ("bfe.s32 %r0, -1, 3, 0", 0),
        ("bfe.u64 %d0, -1, 60, 8", 15),
        ("bfi.b32 %r0, 0xff, 1, 28, 8", 0xf000_0001),
        ("prmt.b32 %r0, 0x83020100, 0x07060504, 0xb741", 0xff07_0401),
        ("prmt.b32.b4e %r0, 0x03020100, 0x07060504, 1", 0x0607_0001),
        ("lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x1a", 0x1a),
        ("clz.b32 %r0, 0", 32),
        ("popc.b64 %r0, -2", 63),
        ("brev.b32 %r0, 3", 0xc000_0000),
        ("bfind.s32 %r0, -1", 0xffff_ffff),
        ("bfind.s64 %r0, -5", 2),
        ("bfind.shiftamt.u32 %r0, 4", 29),
        ("bmsk.wrap.b32 %r0, 1, 2", 6),
        ("szext.wrap.s32 %r0, 0x18, 4", 0xffff_fff8),
        ("fns.b32 %r0, 0xaaaaaaaa, 2, -1", 1),
        ("cnot.b32 %r0, 4", 0),
        ("mov.b16 %h0, 1; mov.b16 %h1, -2; mov.b64 %d0, {%h0, %h1, %h0, %h0}", 0x1_0001_fffe_0001),
        ("mov.b64 %d1, 0x500000007; mov.b64 {_, %r0}, %d1", 5),
        ("mov.b64 %d1, 1; mov.b64 %d2, 2; mov.b128 %q0, {%d1, %d2}; mov.b128 {_, %d0}, %q0", 2),
        ("add.u32 %r0, 010 + 0b11 * (1 << 2), WARP_SZ", 52),
    ]);
}

#[test]
fn floats() {
    check(&[
        ("add.rp.f32 %r0, 1.0, 0f00000001", 0x3f80_0001),
        ("add.rm.f32 %r0, 1.0, -1.0", 0x8000_0000),
        ("add.ftz.f32 %r0, 0f00000001, 0f00000001", 0),
        ("mul.ftz.f32 %r0, 0f80800000, 0.5", 0x8000_0000),
        ("add.sat.f32 %r0, 0f7fc00000, 1.0", 0),
        ("mul.sat.f32 %r0, 3.0, 0.5", 0x3f80_0000),
        ("sub.f32 %r0, 0f7f800000, 0f7f800000", 0x7fff_ffff),
        ("sqrt.rz.f64 %d0, 2.0", 0x3ff6_a09e_667f_3bcc),
        ("sqrt.rp.f64 %d0, 2.0", 0x3ff6_a09e_667f_3bcd),
        ("sqrt.rp.f32 %r0, 9.0", 0x4040_0000),
        ("rcp.rz.f32 %r0, 3.0", 0x3eaa_aaaa),
        ("div.approx.f32 %r0, 0f7f000000, 0f7f000000", 0),
        ("rcp.approx.ftz.f64 %d0, 3.0", 0x3fd5_5555_0000_0000),
        ("ex2.approx.f32 %r0, 3.0", 0x4100_0000),
        ("min.f32 %r0, 0.0, 0f80000000", 0x8000_0000),
        ("max.f32 %r0, 0f7fc00000, 1.0", 0x3f80_0000),
        ("max.NaN.f32 %r0, 1.0, 0f7fc00000", 0x7fff_ffff),
        ("max.xorsign.abs.f32 %r0, -2.0, 1.0", 0xc000_0000),
        ("min.f32 %r0, 3.0, 2.0, 1.0", 0x3f80_0000),
        ("copysign.f32 %r0, -1.0, 2.0", 0xc000_0000),
        ("mov.b32 %r1, 0x3c004000; mul.f16x2 %r0, %r1, %r1", 0x3c00_4400),
        ("mov.b32 %r1, 0xbf003f80; fma.rn.relu.bf16x2 %r0, %r1, %r1, %r1", 0x0000_4000),
        ("mov.b64 %d1, 0x3f80000040000000; add.f32x2 %d0, %d1, %d1", 0x4000_0000_4080_0000),
        (
            "mov.b64 %d1, 0x3f80000040000000; fma.rn.ftz.f32x2 %d0, %d1, %d1, %d1",
            0x4000_0000_40c0_0000,
        ),
        ("mov.b64 %d1, 0x3f80000040400000; mul.rn.f32x2 %d0, %d1, %d1", 0x3f80_0000_4110_0000),
    ]);
}

#[test]
fn comparisons() {
    check(&[
        ("setp.lt.s16 %p0, -1, 0", 1),
        ("setp.lo.u32 %p0, -1, 0", 0),
        ("setp.ne.f32 %p0, 0f7fc00000, 1.0", 0),
        ("setp.neu.f32 %p0, 0f7fc00000, 1.0", 1),
        ("setp.eq.ftz.f32 %p0, 0f00000001, 0f80000000", 1),
        ("mov.pred %p1, 0; setp.eq.and.s32 _|%p0, 1, 2, !%p1", 1),
        ("mov.b32 %r1, 0x7e003c00; setp.nan.f16x2 %p1|%p2, %r1, %r1; mov.pred %p0, %p2", 1),
        ("set.lt.f32.s32 %r0, 1, 2", 0x3f80_0000),
        ("mov.b32 %r1, 0x7e003c00; set.eq.u32.f16x2 %r0, %r1, %r1", 0xffff),
        ("slct.u32.f32 %r0, 1, 2, 0f80000000", 1),
        ("testp.normal.f32 %p0, 0.0", 1),
        ("testp.subnormal.f64 %p0, 0d0000000000000001", 1),
    ]);
}

#[test]
fn conversions() {
    check(&[
        ("mov.b32 %r1, 0x180; cvt.s8.s32 %r0, %r1", 0xffff_ff80),
        ("mov.b32 %r1, 0x180; cvt.u64.s8 %d0, %r1", 0xffff_ffff_ffff_ff80),
        ("cvt.sat.u8.s32 %r0, -3", 0),
        ("cvt.rzi.s32.f32 %r0, 1e20", 0x7fff_ffff),
        ("cvt.rni.u16.f32 %h0, 2.5", 2),
        ("cvt.rmi.s32.f64 %r0, -0.5", 0xffff_ffff),
        ("cvt.rzi.s32.f32 %r0, 0f7fc00000", 0),
        ("cvt.rzi.s32.f64 %r0, 0d7ff8000000000000", 0x8000_0000),
        ("cvt.rpi.ftz.s32.f32 %r0, 0f00000001", 0),
        ("cvt.rpi.f32.f32 %r0, -0.5", 0x8000_0000),
        ("cvt.rz.f32.u64 %r0, -1", 0x5f7f_ffff),
        ("cvt.rn.f16.s32 %h0, 65520", 0x7c00),
        ("cvt.rn.f16.f64 %h0, 0d3ff0020000000001", 0x3c01),
        ("cvt.rn.satfinite.f16.f32 %h0, 1e9", 0x7bff),
        ("cvt.rn.relu.bf16x2.f32 %r0, 1.0, -1.0", 0x3f80_0000),
        ("cvt.rna.tf32.f32 %r0, 0f3f801000", 0x3f80_2000),
        ("cvt.rn.satfinite.e4m3x2.f32 %h0, 1000.0, 0f7fc00000", 0x7e7f),
        ("cvt.rn.satfinite.e5m2x2.f32 %h0, 0fff800000, 1.0", 0xfb3c),
        ("mov.b16 %h1, 0x7e01; cvt.rn.f16x2.e4m3x2 %r0, %h1", 0x5f00_1800),
        ("cvt.rn.satfinite.e2m1x2.f32 %b0, 100.0, -0.5", 0x79),
        ("cvt.pack.sat.u8.s32.b32 %r0, 300, -1, 0x1234", 0x1234_ff00),
    ]);
}

#[test]
fn fusing_follows_the_rounding_modifiers() {
    // The square of 1 + 2^-12 is 1 + 2^-11 + 2^-24, whose last term only a fused operation keeps.
    let (exact, negated) = (0x3380_0000, 0xb380_0000);
    for (instructions, fused) in [
        ("mul.f32 %r1, %r1, %r1; sub.f32 %r0, %r1, %r2", exact),
        ("mul.f32 %r1, %r1, %r1; sub.f32 %r0, %r2, %r1", negated),
        (
            "mul.f32 %r1, %r1, %r1; neg.f32 %r3, %r1; mov.b32 %r4, %r3; add.f32 %r0, %r2, %r4",
            negated,
        ),
        ("mul.rn.f32 %r1, %r1, %r1; sub.f32 %r0, %r1, %r2", 0),
        ("mul.f32 %r1, %r1, %r1; sub.rn.f32 %r0, %r1, %r2", 0),
        ("mul.f32 %r1, %r1, %r1; mov.b32 %r1, %r2; sub.f32 %r0, %r1, %r2", 0),
        ("mov.b32 %r3, %r2; bra L; mul.f32 %r3, %r1, %r1; L: sub.f32 %r0, %r3, %r2", 0),
    ] {
        let kernel = Kernel::new(&format!(
            "mov.b32 %r1, 0x3f800800; mov.b32 %r2, 0x3f801000; {instructions}; cvt.u64.u32 %d0, %r0;"
        ));
        assert_eq!([kernel.run()[0], kernel.fused().run()[0]], [0, fused], "{instructions}");
    }
}
