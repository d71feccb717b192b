//! Variables, aliases and the headers of functions.

use ptxc_ir::{
    Function, FunctionAttributes, Initializer, Linkage, Op, Signature, Symbol, SymbolId,
    SymbolKind, Type, Variable,
};
use rustc_hash::FxHashSet;

use super::call::Declared;
use super::constant::{Meaning, Slot};
use super::module::{Outline, block};
use super::record::{self, Fields, Kept};
use super::stream::Stream;
use super::{Decoder, corrupt};
use crate::error::Result;
use crate::lower::attributes::ValueAttributes;
use crate::lower::{globals, types, variable_align};

const VARIABLE: u32 = 7;
const FUNCTION: u32 = 8;
const ALIAS: u32 = 14;
const IFUNC: u32 = 18;
const VALUE_NAME: u32 = 1;
const FUNCTION_NAME: u32 = 3;
const APPENDING: u64 = 2;

pub(super) fn is_symbol(code: u32) -> bool {
    matches!(code, VARIABLE | FUNCTION | ALIAS | IFUNC)
}

/// A symbol whose record has not been read beyond its name, linkage and address space.
pub(super) struct Entity {
    id: SymbolId,
    record: Kept,
}

/// A symbol's record, without the two fields that locate its name.
struct Header<'a>(&'a [u64]);

impl<'a> Header<'a> {
    fn new(operands: &'a [u64], outline: &Outline) -> Result<Self> {
        let mut fields = Fields(operands);
        fields.take(if outline.string_table.is_some() { 2 } else { 0 })?;
        { fields }.take(4)?;
        Ok(Self(fields.0))
    }

    /// Releases add fields at the end, and leave out those that are zero.
    fn field(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    fn linkage(&self) -> u64 {
        self.field(3)
    }

    fn pointer_type(&self, code: u32) -> Result<Type> {
        let space = match code {
            VARIABLE => self.field(1) >> 2,
            ALIAS => self.field(1),
            FUNCTION => 0,
            _ => return Err(globals::NO_IFUNC.into()),
        };
        Ok(Type::ptr(types::address_space(space)?))
    }
}

fn linkage(code: u64) -> Result<Linkage> {
    Ok(match code {
        0 | APPENDING => Linkage::External,
        3 | 9 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 => Linkage::Common,
        12 => Linkage::AvailableExternally,
        16 => Linkage::Weak,
        17 => Linkage::WeakOdr,
        18 => Linkage::LinkOnce,
        19 => Linkage::LinkOnceOdr,
        _ => return Err(corrupt("a linkage is unknown")),
    })
}

impl Decoder {
    /// Gives each symbol its name and its entry among the values.
    pub(super) fn declare_symbols(
        &mut self,
        stream: &Stream,
        outline: &Outline,
    ) -> Result<Vec<Entity>> {
        let mut names = self.symbol_names(stream, outline)?;
        // In the order of LLVM's text, which also numbers the unnamed ones.
        let mut order: Vec<usize> = (0..names.len()).collect();
        order.sort_by_key(|&index| {
            [VARIABLE, ALIAS].map(|code| outline.symbols[index].code != code)
        });
        self.values = vec![Slot::new(Meaning::Intrinsic(0)); names.len()];
        let (mut entities, mut unnamed) = (Vec::new(), 0u32..);
        for index in order {
            let (record, name) = (outline.symbols[index], std::mem::take(&mut names[index]));
            let header = Header::new(self.pool.operands(record), outline)?;
            let is_special = name.starts_with("llvm.");
            if is_special && record.code == FUNCTION && header.field(2) != 0 {
                self.values[index] = Slot::new(Meaning::Intrinsic(self.intrinsics.len()));
                self.intrinsics.push(Declared::Unresolved(name));
                continue;
            }
            if header.linkage() == APPENDING && !is_special {
                return Err(globals::NO_APPENDING.into());
            }
            let name = if name.is_empty() { unnamed.next().unwrap_or(0).to_string() } else { name };
            let symbol = Symbol::new(name, linkage(header.linkage())?, SymbolKind::Removed);
            let id = self.module.context.symbols.push(symbol);
            self.values[index] = Slot::new(match is_special {
                true => Meaning::Special(id),
                false => Meaning::Symbol(id, header.pointer_type(record.code)?),
            });
            entities.push(Entity { id, record });
        }
        Ok(entities)
    }

    fn symbol_names(&mut self, stream: &Stream, outline: &Outline) -> Result<Vec<String>> {
        let mut names = vec![String::new(); outline.symbols.len()];
        if let Some(table) = outline.string_table.clone() {
            for (name, &record) in names.iter_mut().zip(&outline.symbols) {
                let [offset, length] = Fields(self.pool.operands(record)).array()?;
                let bytes = stream.bytes()[table.clone()].get(record::extent(offset, length));
                *name = globals::symbol_name(bytes.ok_or_else(|| corrupt("a name is missing"))?);
                self.budget.spend(name.len())?;
            }
        } else if let Some(span) = outline.blocks(block::VALUE_NAMES).next() {
            stream.for_each_record(span, |record| {
                if let (VALUE_NAME, [id, name @ ..]) | (FUNCTION_NAME, [id, _, name @ ..]) =
                    (record.code, &record.operands[..])
                    && let Some(entry) = names.get_mut(*id as usize)
                {
                    *entry = globals::symbol_name(&record::bytes(name));
                }
                Ok(())
            })?;
        }
        let mut seen = FxHashSet::with_capacity_and_hasher(names.len(), Default::default());
        if names.iter().any(|name| !name.is_empty() && !seen.insert(name)) {
            return Err(corrupt("two symbols have the same name"));
        }
        Ok(names)
    }

    pub(super) fn define_symbols(&mut self, entities: &[Entity], outline: &Outline) -> Result<()> {
        let mut bodies = outline.blocks(block::FUNCTION);
        let mut operands = Vec::new();
        for &Entity { id, record } in entities {
            self.pool.operands(record).clone_into(&mut operands);
            let header = Header::new(&operands, outline)?;
            if record.code == FUNCTION && header.field(2) == 0 {
                self.deferred
                    .insert(id, bodies.next().ok_or_else(|| corrupt("a body is missing"))?);
            }
            self.module.context.symbols[id].kind = match record.code {
                VARIABLE => self.variable(id, &header)?,
                FUNCTION => self.function_header(&header)?,
                _ => self.alias(&header)?,
            };
        }
        for entity in entities {
            globals::resolve_alias(&mut self.module.context, entity.id)?;
        }
        Ok(())
    }

    fn variable(&mut self, id: SymbolId, header: &Header) -> Result<SymbolKind> {
        let [ty, bits, initializer, align] = [0, 1, 2, 4].map(|index| header.field(index));
        if header.field(7) != 0 {
            return Err(globals::NO_THREAD_LOCAL.into());
        }
        if bits & 2 == 0 {
            return Err(corrupt("a variable does not state its type"));
        }
        let ty = self.value_type(ty)?;
        let natural = variable_align(&self.module.context.types, ty, initializer != 0);
        let align = record::alignment(align)?.unwrap_or(natural);
        let mut variable = Variable::new(ty, types::address_space(bits >> 2)?, align);
        variable.constant = bits & 1 != 0;
        variable.externally_initialized = header.field(9) != 0;
        if let Some(constant) = initializer.checked_sub(1) {
            let image = variable.initializer.insert(Initializer::default());
            self.initializer(image, constant, ty, 0)?;
            self.budget.spend_on_image(image)?;
        }
        Ok(globals::define_variable(&mut self.module.context, id, variable))
    }

    fn alias(&mut self, header: &Header) -> Result<SymbolKind> {
        let target = self.constant(header.field(2), 0)?;
        match self.body[target].op {
            Op::Address { symbol, offset } => Ok(SymbolKind::Alias { target: symbol, offset }),
            _ => Err(globals::NOT_AN_ALIASEE.into()),
        }
    }

    fn function_header(&mut self, header: &Header) -> Result<SymbolKind> {
        let [ty, convention, list, prologue, prefix] = [0, 1, 4, 10, 13].map(|i| header.field(i));
        if prologue != 0 || prefix != 0 {
            return Err(globals::NO_PREFIX_DATA.into());
        }
        let ty = self.function_type(ty)?;
        let mut attributes = vec![ValueAttributes::default(); ty.parameters.len()];
        let mut stated = self.stated_attributes(list, &ty.parameters, &mut attributes)?;
        let is_kernel = convention == globals::KERNEL_CONVENTION.into();
        stated.function.flags.set(FunctionAttributes::KERNEL, is_kernel);

        let mut signature = Signature {
            result: stated.result.abi_type(ty.result, &self.module.context.types),
            parameters: Vec::with_capacity(attributes.len()),
            variadic_after: ty.is_variadic.then_some(attributes.len() as u32),
        };
        for (&parameter, stated) in ty.parameters.iter().zip(&attributes) {
            let parameter = self.value_type(parameter)?;
            signature.parameters.push(stated.abi_type(parameter, &self.module.context.types));
        }
        let mut function = Function::new(self.module.context.intern_signature(&signature));
        function.parameters = attributes.iter().map(ValueAttributes::facts).collect();
        stated.function.apply(&mut function);
        Ok(SymbolKind::Function(function))
    }
}
