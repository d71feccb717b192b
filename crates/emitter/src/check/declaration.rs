//! The rules for a whole module: its declarations, its definitions, and the target that is printed.

use ptxc_kernel_metadata::Features;

use super::{Problem, is_met, shortfall};
use crate::declaration::Shape;
use crate::module::{Entry, Kind};
use crate::{Error, Linkage, Module, Parameter, Signature, StateSpace, Type, Variable};

pub(crate) fn module(module: &Module) -> Result<(), Error> {
    let refuse = |entry: &Entry, problem| Error::Declaration { name: entry.name.clone(), problem };
    let mut is_defined = vec![false; module.entries.len()];
    for definition in &module.definitions {
        let entry = module.entry(definition.function)?;
        if std::mem::replace(&mut is_defined[definition.function.index()], true) {
            return Err(refuse(entry, "is defined twice".into()));
        }
        let mut needs = definition.needs.iter();
        if let Some(need) = needs.find(|need| !is_met(need.requirement, module.target)) {
            let problem = shortfall(&need.what, need.requirement, module.target);
            return Err(refuse(entry, format!("was rendered for another target: {problem}")));
        }
    }
    for (entry, is_defined) in module.entries.iter().zip(is_defined) {
        if let Kind::Function(_, Some(kernel)) = &entry.kind {
            kernel.metadata.resolve(module.target)?;
        }
        declaration(module, entry, is_defined).map_err(|problem| refuse(entry, problem))?;
    }
    Ok(())
}

fn declaration(module: &Module, entry: &Entry, is_defined: bool) -> Result<(), Problem> {
    let require = |features: Features, what: &str| match module.target.has(features) {
        true => Ok(()),
        false => Err(shortfall(what, features.requirement(), module.target)),
    };
    match &entry.kind {
        Kind::Function(declared, kernel) => {
            signature(declared, kernel.is_some()).map_err(|why| format!("is refused: {why}"))?;
            match (entry.linkage, is_defined) {
                (Linkage::Common, _) => Err("is a function, and cannot be `.common`".into()),
                (Linkage::Extern, true) => Err("is `.extern`, and cannot have a body".into()),
                (Linkage::Extern, false) | (_, true) => Ok(()),
                (_, false) => Err("has no definition, and is not `.extern`".into()),
            }
        }
        Kind::Alias(..) => require(Features::ALIAS, "is an alias, which"),
        Kind::Variable(declared, contents) => {
            if entry.linkage == Linkage::Common {
                require(Features::COMMON_LINKAGE, "is `.common`, which")?;
            }
            if declared.element == Type::U8 && !contents.addresses.is_empty() {
                require(Features::INITIALIZER_MASKS, "holds single bytes of an address, which")?;
            }
            Ok(variable(declared, entry.linkage)?)
        }
    }
}

fn variable(variable: &Variable, linkage: Linkage) -> Result<(), &'static str> {
    let is_global = variable.space == StateSpace::Global;
    if !matches!(variable.space, StateSpace::Global | StateSpace::Const | StateSpace::Shared) {
        Err("must lie in global, constant or shared memory")
    } else if !is_global && (variable.managed || variable.element.is_opaque()) {
        Err("must lie in global memory, as managed variables, textures and surfaces do")
    } else if !is_global && linkage == Linkage::Common {
        Err("is `.common`, and must lie in global memory")
    } else if !is_fundamental(variable.element) && !variable.element.is_opaque() {
        Err("has a type that only instructions can have")
    } else if !variable.align.is_power_of_two() && !variable.element.is_opaque() {
        Err("has an alignment that is not a power of two")
    } else {
        Ok(())
    }
}

fn is_fundamental(ty: Type) -> bool {
    ty.is_bits() || ty.is_integer() || matches!(ty, Type::F16 | Type::F16x2 | Type::F32 | Type::F64)
}

pub(super) fn signature(signature: &Signature, is_kernel: bool) -> Result<(), Problem> {
    let check = |parameter: &Parameter| match parameter.shape {
        Shape::Bytes { align, .. } | Shape::Pointer { align, .. } if !align.is_power_of_two() => {
            Err("a parameter's alignment must be a power of two")
        }
        Shape::Bytes { size: 0, .. } => Err("a parameter cannot be empty"),
        Shape::Pointer { .. } if !is_kernel => Err("only a kernel's parameter can be `.ptr`"),
        _ if is_fundamental(parameter.ty) || parameter.ty == Type::Pred => Ok(()),
        _ if is_kernel && parameter.ty.is_opaque() => Ok(()),
        _ => Err("a parameter has a type that only instructions can have"),
    };
    Ok(signature.parameters.iter().chain(&signature.result).try_for_each(check)?)
}
