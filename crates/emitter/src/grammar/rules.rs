//! The rules that tie an instruction's modifiers to each other.

use ptxc_kernel_metadata::{Features, PtxVersion, Requirement};

use super::Words;
use crate::Modifier::*;
use crate::StateSpace::Global;
use crate::Type::*;

type Verdict = Result<Requirement, &'static str>;

/// From this architecture and this version on, where 78 stands for 7.8.
pub(super) const fn since(sm: u16, ptx: u8) -> Requirement {
    Requirement::new(sm, PtxVersion::new(ptx / 10, ptx % 10))
}

fn is_global_or_generic(words: Words) -> bool {
    matches!(words.space(), None | Some(Global))
}

fn bits(words: Words) -> u32 {
    words.type_pair()[0].size() * 8 * words.lanes()
}

/// `ld` and `st`
pub(super) fn access(words: Words) -> Verdict {
    let element = words.type_pair()[0];
    match bits(words) {
        _ if element == B128 && words.has(Sys) => Ok(since(70, 84)),
        ..=128 => Ok(Requirement::NONE),
        256 if element == B128 => Err("a vector's elements have at most 64 bits"),
        256 if is_global_or_generic(words) => Ok(Features::ACCESS_256.requirement()),
        256 => Err("only global memory has accesses of 256 bits"),
        _ => Err("an access has at most 256 bits"),
    }
}

/// `atom` and `red`
pub(super) fn atomic(words: Words) -> Verdict {
    if words.type_pair()[0] == B128 && words.has(Sys) {
        Ok(Features::ATOMIC_128.requirement())
    } else if words.has_any(&[Cta, Gpu, Sys]) {
        Ok(Features::SCOPED_ATOMICS.requirement())
    } else {
        Ok(Requirement::NONE)
    }
}

pub(super) fn short_vector(words: Words) -> Verdict {
    if bits(words) > 128 { Err("this vector has at most 128 bits") } else { Ok(Requirement::NONE) }
}

pub(super) fn integer_conversion(words: Words) -> Verdict {
    let [to, from] = words.type_pair();
    let holds_all = match (to.is_signed(), from.is_signed()) {
        (false, true) => false,
        (true, false) => to.size() > from.size(),
        _ => to.size() >= from.size(),
    };
    if words.has(Sat) && holds_all {
        return Err("`.sat` needs a result that cannot hold every source");
    }
    Ok(Requirement::NONE)
}

pub(super) fn float_conversion(words: Words) -> Verdict {
    let [to, from] = words.type_pair();
    let has_bfloat = to == BF16 || from == BF16;
    if words.has(Ftz) && to != F32 && from != F32 {
        return Err("`.ftz` needs a source or a result of type `.f32`");
    }
    if words.has(Sat) && has_bfloat {
        return Err("`.sat` does not go with `.bf16`");
    }
    if has_bfloat && (to.size() == 1 || from.size() == 1) {
        return Err("`.bf16` is not converted to or from a byte");
    }
    Ok(match (to, from) {
        (BF16, F32) => Features::BF16_FMA.requirement(),
        (F32, BF16) => since(80, 71),
        _ if has_bfloat => Features::BF16_ARITHMETIC.requirement(),
        _ => Requirement::NONE,
    })
}
