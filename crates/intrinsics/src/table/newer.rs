//! What the LLVM in Triton 3.9 and in jax 0.12.1 has added to LLVM 22.

use super::fragment::multiply;
use super::vocabulary::*;

const HOPPER: Requirement = since(90, 78);
const SM_120_FAMILY: Requirement = Requirement::any_of(&[only(120, 87), family(120)]);
const SM_120_CHIPS: Requirement = Requirement::any_of(&[only(120, 87), only(121, 88)]);
const FROM_HALVES: Requirement = BLACKWELL.at_least(100, version(91));
const TO_BFLOATS: Requirement = BLACKWELL.at_least(100, version(92));
const SCALED_BYTES: Requirement = Requirement::any_of(&[
    only(100, 91),
    only(103, 91),
    only(110, 91),
    only(120, 91),
    only(121, 91),
]);
const REDUCING_LOAD: Requirement = Requirement::any_of(&[family(101), family(103)]);
const REMOTE_STORE: Requirement = since(100, 87);

const UNUSED: &str =
    "it is newer than LLVM 23, and ptxc does not compile it yet; use inline assembly";

#[rustfmt::skip]
pub(super) const NEWER: Family = Family {
    title: "Newer than LLVM 22",
    effects: PURE,
    constants: Constants::InRegisters,
    rows: &[
        row("mul.{rn|rz|rm|rp}{|.ftz}.sat.f", &[F32], &[F32; 2], "mul.#0#1.sat.f32"),
        row("{add|mul}.rn{|.ftz}{|.sat}.{f16|v2f16=f16x2}", &[T3], &[T3; 2], "#0.rn#1#2.#3").needs(since(53, 42)),
        row("{add|mul}.rn.{bf16|v2bf16=bf16x2}", &[T1], &[T1; 2], "#0.rn.#1").needs(HOPPER),
        row("fma.rn.oob{|.relu}.{f16|v2f16=f16x2|bf16|v2bf16=bf16x2}", &[T1], &[T1; 3], "fma.rn.oob#0.#1")
            .needs(since(90, 81)),
        row("read.ptx.sreg.pm4", &[I32], &[], "mov.u32 $0, %pm4;").effects(Effects::SIDE_EFFECTS),
        row("read.ptx.sreg.reserved_smem_offset_{begin|end|cap|0|1}", &[I32], &[],
            "mov.u32 $0, %reserved_smem_offset_#0;").needs(since(80, 76)),
        row("movmatrix.sync.aligned.m8n8.trans.b16", &[I32], &[I32], "movmatrix.sync.aligned.m8n8.trans.b16")
            .needs(since(75, 78)).effects(COLLECTIVE),

        row("bf16x2.to.{e4m3x2|e5m2x2}.rn{|.relu}.satfinite", &[I16], &[BF16X2], "cvt.rn.satfinite#1.#0.bf16x2")
            .needs(FROM_HALVES),
        row("{f16x2|bf16x2}.to.{e2m3x2|e3m2x2}.rn{|.relu}.satfinite", &[I16], &[T0], "cvt.rn.satfinite#2.#1.#0")
            .needs(FROM_HALVES),
        row("{f16x2|bf16x2}.to.e2m1x2.rn{|.relu}.satfinite", &[I16], &[T0],
            "{\n.reg .b8 %pair;\ncvt.rn.satfinite#1.e2m1x2.#0 %pair, $1;\ncvt.u16.u8 $0, %pair;\n}").needs(FROM_HALVES),
        row("{e4m3x2|e5m2x2|e2m3x2|e3m2x2}.to.bf16x2.rn{|.relu}{|.satfinite}.scale.n2.ue8m0", &[BF16X2], &[I16; 2],
            "cvt.rn#1#2.scaled::n2::ue8m0.bf16x2.#0").needs(TO_BFLOATS),
        row("e2m1x2.to.bf16x2.rn{|.relu}{|.satfinite}.scale.n2.ue8m0", &[BF16X2], &[I16; 2],
            "{\n.reg .b8 %pair;\ncvt.u8.u16 %pair, $1;\ncvt.rn#0#1.scaled::n2::ue8m0.bf16x2.e2m1x2 $0, %pair, $2;\n}")
            .needs(TO_BFLOATS),
        row("ff.to.s2f6x2.rn{|.relu}.satfinite.scale.n2.ue8m0", &[I16], &[F32, F32, I16],
            "cvt.rn.satfinite#0.scaled::n2::ue8m0.s2f6x2.f32").needs(SCALED_BYTES),
        row("bf16x2.to.s2f6x2.rn{|.relu}.satfinite.scale.n2.ue8m0", &[I16], &[BF16X2, I16],
            "cvt.rn.satfinite#0.scaled::n2::ue8m0.s2f6x2.bf16x2").needs(SCALED_BYTES),
        row("s2f6x2.to.bf16x2.rn{|.relu}{|.satfinite}.scale.n2.ue8m0", &[BF16X2], &[I16; 2],
            "cvt.rn#1#0.scaled::n2::ue8m0.bf16x2.s2f6x2").needs(SCALED_BYTES),

        row("st.async.{i32=b32|i64=b64}", &[], &[CLUSTER, T0, CLUSTER],
            "st.async.shared::cluster.mbarrier::complete_tx::bytes.#0").needs(since(90, 81)).effects(SYNCHRONIZES),
        row("st.async.{gpu|sys}.{i16=b16|i32=b32|i64=b64}", &[], &[GLOBAL, T1, immediate(1, 0, 0)],
            "st.async.release.#0.global.#1 [$0], $1;").needs(REMOTE_STORE).effects(SYNCHRONIZES),
        row("st.async.mmio.sys.{i16=b16|i32=b32|i64=b64}", &[], &[GLOBAL, T0], "st.async.mmio.release.sys.global.#0")
            .needs(REMOTE_STORE).effects(SYNCHRONIZES),
        derived("tcgen05.ld.red.{32x32b|16x32bx2}.{x2|x4|x8|x16|x32|x64|x128}.{f32|i32=u32}",
            "tcgen05.ld.red.sync.aligned.#0.#1", reducing_load).needs(REDUCING_LOAD).effects(SYNCHRONIZES),
        derived("mma.block.scale.m16n8k64.row.col.mxf4nvf4.scale.4x.f32.e2m1.e2m1.f32.ue8m0",
            "mma.sync.aligned.m16n8k64.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue8m0", multiply)
            .needs(SM_120_FAMILY.at_least(120, version(91))).effects(COLLECTIVE),
        derived("mma.sp.ordered.metadata.block.scale.m16n8k128.row.col.mxf4nvf4.scale.4x.f32.e2m1.e2m1.f32.ue8m0",
            "mma.sp::ordered_metadata.sync.aligned.m16n8k128.row.col.kind::mxf4nvf4.block_scale.scale_vec::4X.f32.e2m1.e2m1.f32.ue8m0", multiply)
            .needs(SM_120_CHIPS.at_least(120, version(91))).effects(COLLECTIVE),

        refused("{ff|f16x2|bf16x2}.to.{e2m1x2|e2m3x2|e3m2x2|e4m3x2|e5m2x2}.rz..", UNUSED),
        refused("{ff|f16x2|bf16x2}.to.{e2m1x2|e2m3x2|e3m2x2|e4m3x2|e5m2x2}.rn{|.relu}{|.satfinite}.scale.n1.ue8m0", UNUSED),
        refused("{ff.to.ue5m3x2|f16x2.to.ue5m3x2|bf16x2.to.ue5m3x2|ue5m3x2}..", UNUSED),
        refused("{applypriority.async|cp.async.bulk.tensor.prefetch.evict|tcgen05.commit.smem}..", UNUSED),
        refused("cp.async.bulk.{global.to.shared.cluster.relaxed|global.to.shared.cta.relaxed|prefetch.evict.priority}..", UNUSED),
        refused("cp.async.bulk.tensor.{g2s|g2s.cta|prefetch|reduce|s2g}.{tile|tile.gather4|tile.scatter4|im2col|im2col.w|im2col.w.128}.override..", UNUSED),
        refused("cp.async.bulk.tensor.{reduce|s2g}.im2col.w..", UNUSED),
        refused("tcgen05.mma.{shared|tensor}.{f8f6f4|f8f6f4.disable_output_lane.cg1|f8f6f4.disable_output_lane.cg2|mxf8f6f4.block_scale.block32}.decompress_b", UNUSED),
        refused("ldmatrix.sync.aligned.m8n16.{x1|x2|x4}.s8.s4*", UNUSED),
        refused("{mbarrier.check_layout|prefetch.L1.32B.valid_addr|spcompress|spdecompress|tensormap.query.alloc.class.large|tensormap.replace.alloc.class}..", UNUSED),
    ],
};

/// `tcgen05.ld.red`: the loaded words, and their minimum or maximum.
fn reducing_load(spelling: Spelling<'_>) -> Option<Form> {
    let ty = spelling.choices.last()?;
    let element @ Operand::Value(scalar, _) = Operand::named(ty)? else { return None };
    let mut form = Form::default();
    let loaded = form.add_results(Operand::Value(scalar, spelling.number("x", "")? as u32), 1);
    let extreme = form.add_results(element, 1);
    let mut address = format!("[{}]", form.add(TENSOR));
    if spelling.name_has("16x32bx2") {
        address += &format!(", <{}>", form.add_immediate(immediate(64, 0, i32::MAX as u64)));
    }
    let mut opcode =
        format!("{}<{}?.min|.max>", spelling.opcode, form.add_immediate(immediate(32, 0, 1)));
    if scalar == Scalar::Float {
        opcode +=
            &format!("<{}?|.abs><{}?|.NaN>", form.add_immediate(FLAG), form.add_immediate(FLAG));
    }
    Some(form.with_template(format!("{opcode}.{ty} {{{loaded}}}, {extreme}, {address};")))
}
