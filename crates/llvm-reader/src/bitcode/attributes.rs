//! Attribute groups, and the lists of them that functions and calls name.

use ptxc_ir::{Align, FunctionAttributes, ParameterFlags};
use rustc_hash::{FxHashMap, FxHashSet};

use super::record::Fields;
use super::stream::Record;
use super::{Decoder, corrupt};
use crate::error::Result;
use crate::lower::attributes::{
    AttributeGroup, UNPASSABLE, ValueAttributes, function_keyword, memory_effects, value_range,
};

const ALIGN: u64 = 1;
const BY_VALUE: u64 = 3;
const STACK_ALIGN: u64 = 25;
const IN_ALLOCA: u64 = 38;
const DEREFERENCEABLE: u64 = 41;
const SWIFT_ERROR: u64 = 47;
const PREALLOCATED: u64 = 65;
const MEMORY: u64 = 86;
const RANGE: u64 = 92;
const CAPTURES: u64 = 102;
/// The last attribute that LLVM 22 has.
const LAST_KNOWN: u64 = 105;
/// Two bits each for results and operands: those of every type, then those of `float`.
const DENORMAL_ENVIRONMENT: u64 = 106;

/// The spelling of each attribute without a value that matters.
fn keyword(attribute: u64) -> &'static [u8] {
    match attribute {
        2 => b"alwaysinline",
        4 => b"inlinehint",
        6 => b"minsize",
        9 => b"noalias",
        11 => b"nocapture",
        12 => b"noduplicate",
        14 => b"noinline",
        17 => b"noreturn",
        19 => b"optsize",
        20 => b"readnone",
        21 => b"readonly",
        24 => b"signext",
        34 => b"zeroext",
        36 => b"cold",
        37 => b"optnone",
        39 => b"nonnull",
        43 => b"convergent",
        45 => b"argmemonly",
        52 => b"writeonly",
        61 => b"willreturn",
        67 => b"null_pointer_is_valid",
        68 => b"noundef",
        _ => b"",
    }
}

/// The place of a group that describes the function itself. 0 is the result; parameters follow.
const FUNCTION_PLACE: u64 = u32::MAX as u64;

#[derive(Default)]
struct Group {
    place: u64,
    function: AttributeGroup,
    value: ValueAttributes,
    /// Before LLVM 9, `byval` left its type to the pointer.
    is_pointee_by_value: bool,
}

#[derive(Default)]
pub(super) struct Attributes {
    groups: FxHashMap<u64, Group>,
    lists: Vec<Box<[u64]>>,
    unknown: FxHashSet<u64>,
}

/// What a list says of a function or a call, but for its parameters.
#[derive(Default)]
pub(super) struct Stated {
    pub function: AttributeGroup,
    pub result: ValueAttributes,
}

impl Decoder {
    pub(super) fn attribute_list(&mut self, record: &Record) -> Result<()> {
        self.attributes.lists.push(record.operands[..].into());
        Ok(())
    }

    pub(super) fn attribute_group(&mut self, record: &Record) -> Result<()> {
        let mut fields = Fields(&record.operands);
        let [id, place] = fields.array()?;
        let mut group = Group { place, ..Group::default() };
        while let Some(form) = fields.optional() {
            if let 3 | 4 = form {
                let key = fields.c_string()?;
                let value = if form == 4 { fields.c_string()? } else { Vec::new() };
                let value = String::from_utf8_lossy(&value);
                group.value.string(&key);
                group.function.string(&key, &value, &mut self.module.context)?;
            } else {
                self.keyword_attribute(&mut group, form, &mut fields)?;
            }
        }
        self.attributes.groups.insert(id, group);
        Ok(())
    }

    fn keyword_attribute(
        &mut self,
        group: &mut Group,
        form: u64,
        fields: &mut Fields,
    ) -> Result<()> {
        let attribute = fields.next()?;
        let number = match form {
            0 | 5 => None,
            1 | 6 => Some(fields.next()?),
            7 => {
                let bits = fields.next()?;
                let [low, high] = fields.range(bits)?;
                if (attribute, bits) == (RANGE, 32) {
                    group.value.range = Some(value_range(low as u32, high as u32));
                }
                None
            }
            8 => {
                let [count, bits] = fields.array()?;
                (0..count).try_for_each(|_| fields.range(bits).map(drop))?;
                None
            }
            _ => return Err(corrupt("an attribute has an unknown form")),
        };
        let align = |bytes| Align::new(bytes).ok_or_else(|| corrupt("an alignment is invalid"));
        let value = &mut group.value;
        match (attribute, number) {
            // Zig writes this where it knows no alignment.
            (ALIGN | STACK_ALIGN, Some(0)) => {}
            (ALIGN, Some(bytes)) => value.align = Some(align(bytes)?),
            (STACK_ALIGN, Some(bytes)) => value.stack_align = Some(align(bytes)?),
            (DEREFERENCEABLE, Some(bytes)) => {
                value.dereferenceable = bytes.try_into().unwrap_or(u32::MAX);
            }
            (BY_VALUE, Some(ty)) => value.by_value = Some(self.value_type(ty)?),
            (BY_VALUE, None) => group.is_pointee_by_value = true,
            (CAPTURES, Some(0)) => value.flags |= ParameterFlags::NO_CAPTURE,
            (MEMORY, Some(effects)) => group.function.flags |= decode_memory_effects(effects),
            (DENORMAL_ENVIRONMENT, Some(modes)) => {
                group.function.flush_f32_denormals = Some(modes >> 4 & 3 == 1);
            }
            (IN_ALLOCA | PREALLOCATED | SWIFT_ERROR, _) => return Err(UNPASSABLE.into()),
            (..=LAST_KNOWN, _) => {
                value.keyword(keyword(attribute));
                group.function.flags |= function_keyword(keyword(attribute)).unwrap_or_default();
            }
            _ if self.attributes.unknown.insert(attribute) => {
                self.warn(format!("the unknown attribute number {attribute} is ignored"));
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads the list with this number, counted from 1, into one entry for each of `parameters`.
    /// `types` are the indices of the leading parameters' types.
    pub(super) fn stated_attributes(
        &mut self,
        list: u64,
        types: &[u64],
        parameters: &mut [ValueAttributes],
    ) -> Result<Stated> {
        let missing = || corrupt("an attribute list is undefined");
        let mut stated = Stated::default();
        let Some(list) = (list as usize).checked_sub(1) else { return Ok(stated) };
        let length = self.attributes.lists.get(list).ok_or_else(missing)?.len();
        self.budget.spend(length)?;
        for index in 0..length {
            let group = self.attributes.groups.get(&self.attributes.lists[list][index]);
            let group = group.ok_or_else(missing)?;
            let mut value = group.value;
            match group.place {
                FUNCTION_PLACE => stated.function.merge(&group.function),
                0 => stated.result = value,
                place => {
                    let index = place as usize - 1;
                    if group.is_pointee_by_value {
                        let pointer = types.get(index).ok_or(UNPASSABLE)?;
                        value.by_value = Some(self.pointee_type(*pointer)?);
                    }
                    parameters.get_mut(index).into_iter().for_each(|entry| *entry = value);
                }
            }
        }
        Ok(stated)
    }
}

/// Two bits for each kind of memory, that of arguments first: whether it is read, and written.
/// The top byte is a version.
fn decode_memory_effects(effects: u64) -> FunctionAttributes {
    const READS: u64 = 0x0055_5555_5555_5555;
    let elsewhere = effects & (READS | READS << 1) & !3;
    memory_effects(effects & READS != 0, effects & READS << 1 != 0, elsewhere != 0)
}
