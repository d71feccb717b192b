//! The entries of the compile unit: where each stands, and what a node's fields become.

use gimli::constants::*;
use gimli::write::{AttributeValue as Value, Expression, Unit, UnitEntryId};
use ptxc_ir::debug::{Datum, Field, Kind, Node, flags, subprogram_flags};
use ptxc_ir::{Context, DebugId, SourceFile, limits};
use rustc_hash::FxHashMap;

use super::{Addresses, sections};
use crate::declare::Declarations;

/// An entry, and how many others it lies in.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub id: UnitEntryId,
    depth: u32,
}

pub(super) struct UnitWriter<'a> {
    pub context: &'a Context,
    pub declarations: &'a mut Declarations,
    pub addresses: Addresses,
    pub unit: Unit,
    /// The entry that others refer to, for each node that has one.
    pub entries: FxHashMap<DebugId, Entry>,
    /// The entries that the inlined copies of a function or variable refer to.
    pub origins: FxHashMap<DebugId, Entry>,
    /// Entries without attributes yet. Types may form long chains and cycles.
    unfilled: Vec<(Entry, DebugId)>,
    index_type: Option<UnitEntryId>,
}

impl<'a> UnitWriter<'a> {
    pub fn new(context: &'a Context, declarations: &'a mut Declarations) -> Self {
        let (addresses, entries, origins, unfilled, index_type) = Default::default();
        let unit = sections::new_unit();
        Self { context, declarations, addresses, unit, entries, origins, unfilled, index_type }
    }

    pub fn name_after(&mut self, unit: &Node) {
        let root = self.root();
        self.set_text(root, DW_AT_producer, unit.text(Field::Producer));
        self.set(root, DW_AT_language, Value::Data2(unit.number(Field::Language) as u16));
        if let Some(file) = self.field(unit, Field::File) {
            self.set_text(root, DW_AT_name, file.text(Field::Filename));
            self.set_text(root, DW_AT_comp_dir, file.text(Field::Directory));
        }
    }

    pub fn finish(mut self) -> (Unit, Addresses) {
        while let Some((entry, node)) = self.unfilled.pop() {
            self.fill(entry, self.node(node));
        }
        (self.unit, self.addresses)
    }

    pub fn node(&self, id: DebugId) -> &'a Node {
        &self.context.debug.nodes[id]
    }

    pub fn field(&self, node: &Node, field: Field) -> Option<&'a Node> {
        node.node(field).map(|id| self.node(id))
    }

    pub fn root(&self) -> Entry {
        Entry { id: self.unit.root(), depth: 0 }
    }

    /// An empty entry. `gimli` recurses over entries, so one that is too deep goes to the top.
    pub fn add(&mut self, parent: Entry, tag: DwTag) -> Entry {
        let parent = if parent.depth < 2 * limits::NESTING { parent } else { self.root() };
        Entry { id: self.unit.add(parent.id, tag), depth: parent.depth + 1 }
    }

    /// A new entry for `node`, whose attributes follow.
    pub fn add_node(&mut self, parent: Entry, node: DebugId) -> Entry {
        let entry = self.add(parent, tag(self.node(node)));
        self.unfilled.push((entry, node));
        entry
    }

    /// The entry that stands for `node`, within those of its scopes. What has no entry of its own,
    /// such as a file, stands for its scope.
    pub fn entry(&mut self, node: DebugId) -> Entry {
        let (mut missing, mut next) = (Vec::new(), Some(node));
        let mut parent = self.root();
        for _ in 0..limits::NESTING {
            let Some(id) = next else { break };
            if let Some(&known) = self.entries.get(&id) {
                parent = known;
                break;
            }
            missing.extend((tag(self.node(id)) != DW_TAG_null).then_some(id));
            next = scope(self.node(id));
        }
        for id in missing.into_iter().rev() {
            parent = self.entry_within(parent, id);
        }
        parent
    }

    /// The entry of a node's scope.
    pub fn scope_entry(&mut self, node: DebugId) -> Entry {
        scope(self.node(node)).map_or(self.root(), |scope| self.entry(scope))
    }

    fn entry_within(&mut self, parent: Entry, node: DebugId) -> Entry {
        self.entries.get(&node).copied().unwrap_or_else(|| {
            let entry = self.add_node(parent, node);
            self.entries.insert(node, entry);
            // The functions that have code were entered first.
            if is_definition(self.node(node)) {
                self.set(entry, DW_AT_inline, Value::Data1(DW_INL_inlined.0));
                self.origins.insert(node, entry);
            }
            entry
        })
    }

    pub fn set(&mut self, entry: Entry, name: DwAt, value: Value) {
        self.unit.get_mut(entry.id).set(name, value);
    }

    pub fn set_text(&mut self, entry: Entry, name: DwAt, text: &str) {
        if !text.is_empty() {
            self.set(entry, name, Value::String(text.into()));
        }
    }

    pub fn set_number(&mut self, entry: Entry, name: DwAt, number: u64) {
        if number != 0 {
            self.set(entry, name, Value::Udata(number));
        }
    }

    fn set_flag(&mut self, entry: Entry, name: DwAt, holds: bool) {
        if holds {
            self.set(entry, name, Value::Flag(true));
        }
    }

    fn refer(&mut self, entry: Entry, name: DwAt, node: Option<DebugId>) {
        let target = node.map(|node| self.entry(node)).filter(|target| target.depth > 0);
        target.into_iter().for_each(|target| self.set(entry, name, Value::UnitRef(target.id)));
    }

    /// Follows typedefs and qualifiers until `test` finds something.
    fn through_types<T>(&self, node: &'a Node, test: impl Fn(&Node) -> Option<T>) -> Option<T> {
        let base =
            |node: &&Node| self.field(node, Field::Type).or(self.field(node, Field::BaseType));
        std::iter::successors(base(&node), base).take(limits::NESTING as usize).find_map(test)
    }

    /// The size of the type of a variable or a member, if it has one.
    pub fn type_bits(&self, node: &'a Node) -> Option<u64> {
        self.through_types(node, |ty| match (ty.number(Field::Size), tag(ty)) {
            (0, DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type) => {
                Some(Some(64))
            }
            (0, _) => (ty.kind != Kind::DerivedType).then_some(None),
            (bits, _) => Some(Some(bits)),
        })?
    }

    /// A constant of `bits` bits in the type of `node`.
    pub fn constant(&self, node: &'a Node, number: i64, bits: u32) -> Value {
        let encoding = self
            .through_types(node, |ty| ty.get(Field::Encoding).map(|_| ty.number(Field::Encoding)));
        match encoding.map(|encoding| DwAte(encoding as u8)) {
            Some(DW_ATE_signed | DW_ATE_signed_char) => Value::Sdata(number),
            _ => Value::Udata(number as u64 & u64::MAX >> (64 - bits)),
        }
    }

    fn fill(&mut self, entry: Entry, node: &'a Node) {
        let (tag, bits) = (tag(node), node.number(Field::Flags));
        self.set_text(entry, DW_AT_name, node.text(Field::Name));
        if self.unit.get(entry.id).get(DW_AT_MIPS_linkage_name).is_none() {
            self.set_text(entry, DW_AT_MIPS_linkage_name, node.text(Field::LinkageName));
        }
        if let Some(file) = self.field(node, Field::File).filter(|_| node.number(Field::Line) != 0)
        {
            let [directory, name] =
                [Field::Directory, Field::Filename].map(|at| file.text(at).into());
            let file = self.declarations.file(&SourceFile { directory, name });
            self.set_number(entry, DW_AT_decl_file, file.number().into());
            self.set_number(entry, DW_AT_decl_line, node.number(Field::Line));
        }
        self.set_number(entry, DW_AT_accessibility, [0, 3, 2, 1][(bits & flags::ACCESS) as usize]);
        self.set_flag(entry, DW_AT_artificial, bits & flags::ARTIFICIAL != 0);
        self.set_flag(
            entry,
            DW_AT_declaration,
            bits & (flags::DECLARATION | flags::STATIC_MEMBER) != 0,
        );
        self.refer(entry, DW_AT_specification, node.node(Field::Declaration));
        if node.kind != Kind::Subprogram {
            self.refer(entry, DW_AT_type, node.node(Field::Type).or(node.node(Field::BaseType)));
        }
        node.nodes(Field::TemplateParameters).for_each(|child| self.add_child(entry, child));

        match node.kind {
            Kind::Subprogram => self.fill_subprogram(entry, node),
            Kind::SubroutineType => self.fill_signature(entry, node, true),
            Kind::CompositeType => self.fill_composite(entry, node),
            Kind::BasicType => {
                self.set_number(entry, DW_AT_encoding, node.number(Field::Encoding));
                if tag == DW_TAG_base_type {
                    self.set(
                        entry,
                        DW_AT_byte_size,
                        Value::Udata(node.number(Field::Size).div_ceil(8)),
                    );
                }
            }
            Kind::DerivedType
                if tag == DW_TAG_member || tag == DW_TAG_inheritance || tag == DW_TAG_variable =>
            {
                self.fill_member(entry, node);
            }
            Kind::DerivedType => {
                if node.get(Field::AddressClass).is_some() {
                    let class = node.number(Field::AddressClass) as u32;
                    self.set(entry, DW_AT_address_class, Value::Data4(class));
                }
                if tag == DW_TAG_ptr_to_member_type {
                    self.refer(entry, DW_AT_containing_type, node.node(Field::ExtraData));
                }
            }
            Kind::Subrange => self.fill_subrange(entry, node),
            Kind::Enumerator if let Some(&Datum::Number(number)) = node.get(Field::Value) => {
                let is_signed = node.number(Field::IsUnsigned) == 0;
                let value =
                    if is_signed { Value::Sdata(number as i64) } else { Value::Udata(number) };
                self.set(entry, DW_AT_const_value, value);
            }
            Kind::ValueParameter => {
                self.set_constant(entry, node, Field::Value);
                node.nodes(Field::Value).for_each(|packed| self.add_child(entry, packed));
            }
            Kind::Import => self.refer(entry, DW_AT_import, node.node(Field::Entity)),
            Kind::Global => {
                self.set_flag(entry, DW_AT_external, node.number(Field::IsLocal) == 0);
                let is_declared = matches!(node.get(Field::IsDefinition), Some(Datum::Number(0)));
                self.set_flag(entry, DW_AT_declaration, is_declared);
            }
            _ => {}
        }
    }

    /// Types share the nodes of their members, but each needs entries of its own. What is referred
    /// to, or could hold itself, has only one.
    fn add_child(&mut self, parent: Entry, id: DebugId) {
        let lists = |node: &'a Node| {
            let fields = [Field::Elements, Field::TemplateParameters, Field::Value];
            fields.into_iter().flat_map(|field| node.nodes(field))
        };
        let node = self.node(id);
        let is_referred_to = node.kind == Kind::Subprogram
            || node.kind == Kind::CompositeType
            || node.number(Field::Flags) & flags::STATIC_MEMBER != 0;
        let is_shallow = lists(node).all(|child| lists(self.node(child)).next().is_none());
        match tag(node) {
            DW_TAG_null => {}
            _ if is_shallow && !is_referred_to => _ = self.add_node(parent, id),
            _ => _ = self.entry_within(parent, id),
        }
    }

    fn set_constant(&mut self, entry: Entry, node: &'a Node, field: Field) {
        if let Some(&Datum::Constant(number, bits)) = node.get(field) {
            self.set(entry, DW_AT_const_value, self.constant(node, number, bits));
        }
    }

    fn fill_subprogram(&mut self, entry: Entry, node: &'a Node) {
        let bits = node.number(Field::SubprogramFlags);
        self.set_flag(entry, DW_AT_external, bits & subprogram_flags::LOCAL == 0);
        self.set_flag(entry, DW_AT_declaration, !is_definition(node));
        self.set_number(entry, DW_AT_virtuality, bits & subprogram_flags::VIRTUALITY);
        if bits & subprogram_flags::VIRTUALITY != 0 {
            let mut slot = Expression::new();
            slot.op_constu(node.number(Field::VirtualIndex));
            self.set(entry, DW_AT_vtable_elem_location, Value::Exprloc(slot));
        }
        if let Some(signature) = self.field(node, Field::Type) {
            self.fill_signature(entry, signature, !is_definition(node));
        }
    }

    fn fill_signature(&mut self, entry: Entry, signature: &Node, with_parameters: bool) {
        let [result, parameters @ ..] = signature.list(Field::Types) else { return };
        self.refer(entry, DW_AT_type, *result);
        for &ty in parameters.iter().filter(|_| with_parameters) {
            let tag =
                if ty.is_some() { DW_TAG_formal_parameter } else { DW_TAG_unspecified_parameters };
            let parameter = self.add(entry, tag);
            self.refer(parameter, DW_AT_type, ty);
            let bits = ty.map_or(0, |ty| self.node(ty).number(Field::Flags));
            self.set_flag(parameter, DW_AT_artificial, bits & flags::ARTIFICIAL != 0);
        }
    }

    fn fill_composite(&mut self, entry: Entry, node: &'a Node) {
        let (tag, bits) = (tag(node), node.number(Field::Flags));
        self.set_flag(entry, DW_AT_GNU_vector, bits & flags::VECTOR != 0);
        self.set_flag(entry, DW_AT_enum_class, bits & flags::ENUM_CLASS != 0);
        for (flag, passing) in
            [(flags::BY_VALUE, DW_CC_pass_by_value), (flags::BY_REFERENCE, DW_CC_pass_by_reference)]
        {
            if bits & flag != 0 {
                self.set(entry, DW_AT_calling_convention, Value::Data1(passing.0));
            }
        }
        if tag == DW_TAG_variant_part {
            return self.fill_variants(entry, node);
        }
        if tag != DW_TAG_array_type && bits & flags::DECLARATION == 0 {
            self.set(entry, DW_AT_byte_size, Value::Udata(node.number(Field::Size).div_ceil(8)));
        }
        node.nodes(Field::Elements).for_each(|element| self.add_child(entry, element));
    }

    fn fill_variants(&mut self, entry: Entry, node: &'a Node) {
        let is_member = |id: &DebugId| tag(&self.context.debug.nodes[*id]) == DW_TAG_member;
        let discriminator = node.node(Field::Discriminator).filter(is_member);
        let members: Vec<_> = node.nodes(Field::Elements).filter(is_member).collect();
        if let Some(discriminator) = discriminator {
            let member = self.add_node(entry, discriminator);
            self.set(entry, DW_AT_discr, Value::UnitRef(member.id));
        }
        for member in members {
            let variant = self.add(entry, DW_TAG_variant);
            if let Some(&Datum::Constant(number, bits)) = self.node(member).get(Field::ExtraData)
                && let Some(discriminator) = discriminator
            {
                let value = self.constant(self.node(discriminator), number, bits);
                self.set(variant, DW_AT_discr_value, value);
            }
            self.add_child(variant, member);
        }
    }

    fn fill_member(&mut self, entry: Entry, node: &'a Node) {
        let (bits, mut offset) = (node.number(Field::Flags), node.number(Field::Offset));
        if bits & flags::STATIC_MEMBER != 0 {
            self.set_flag(entry, DW_AT_external, true);
            return self.set_constant(entry, node, Field::ExtraData);
        }
        let mut location = Expression::new();
        if bits & flags::VIRTUAL != 0 {
            // The offset of a virtual base lies this many bytes before the virtual table.
            location.op(DW_OP_dup);
            location.op_deref();
            location.op_constu(offset);
            location.op(DW_OP_minus);
            location.op_deref();
            location.op(DW_OP_plus);
            self.set_number(entry, DW_AT_virtuality, DW_VIRTUALITY_virtual.0.into());
            return self.set(entry, DW_AT_data_member_location, Value::Exprloc(location));
        }
        if let Some(unit) = self.type_bits(node).filter(|_| bits & flags::BIT_FIELD != 0) {
            // DWARF 2 counts from the highest bit of a unit that is as large as the member's type.
            let (size, below) = (node.number(Field::Size), offset % unit);
            let above = unit.wrapping_sub(below).wrapping_sub(size) as i64;
            self.set_number(entry, DW_AT_byte_size, unit / 8);
            self.set_number(entry, DW_AT_bit_size, size);
            let above = above.try_into().map_or(Value::Sdata(above), Value::Udata);
            self.set(entry, DW_AT_bit_offset, above);
            offset -= below;
        }
        location.op_plus_uconst(offset / 8);
        self.set(entry, DW_AT_data_member_location, Value::Exprloc(location));
    }

    fn fill_subrange(&mut self, entry: Entry, node: &Node) {
        let index_type = self.index_type.unwrap_or_else(|| {
            let ty = self.add(self.root(), DW_TAG_base_type);
            self.set_text(ty, DW_AT_name, "__ARRAY_SIZE_TYPE__");
            self.set_number(ty, DW_AT_byte_size, 8);
            self.set_number(ty, DW_AT_encoding, DW_ATE_unsigned.0.into());
            ty.id
        });
        self.index_type = Some(index_type);
        self.set(entry, DW_AT_type, Value::UnitRef(index_type));
        if let Some(&Datum::Number(bound)) = node.get(Field::LowerBound) {
            self.set(entry, DW_AT_lower_bound, Value::Sdata(bound as i64));
        }
        if let Some(&Datum::Number(count)) = node.get(Field::Count) {
            self.set(entry, DW_AT_count, Value::Udata(count));
        }
    }
}

fn is_definition(node: &Node) -> bool {
    node.number(Field::SubprogramFlags) & subprogram_flags::DEFINITION != 0
}

/// A definition stands at the top if its declaration stands in its scope.
fn scope(node: &Node) -> Option<DebugId> {
    node.node(Field::Scope).filter(|_| node.node(Field::Declaration).is_none())
}

/// `DW_TAG_null` for a node that gets no entry by being referred to.
fn tag(node: &Node) -> DwTag {
    match (node.kind, node.number(Field::Tag)) {
        (Kind::Subprogram, _) => DW_TAG_subprogram,
        (Kind::Namespace, _) => DW_TAG_namespace,
        (Kind::SubroutineType, _) => DW_TAG_subroutine_type,
        (Kind::Subrange, _) => DW_TAG_subrange_type,
        (Kind::Enumerator, _) => DW_TAG_enumerator,
        (Kind::TypeParameter, _) => DW_TAG_template_type_parameter,
        (Kind::Local, _) if node.number(Field::Argument) != 0 => DW_TAG_formal_parameter,
        (Kind::Local | Kind::Global, _) => DW_TAG_variable,
        (Kind::BasicType, 0) => DW_TAG_base_type,
        (Kind::ValueParameter, 0) => DW_TAG_template_value_parameter,
        (
            Kind::BasicType
            | Kind::DerivedType
            | Kind::CompositeType
            | Kind::ValueParameter
            | Kind::Import,
            stated,
        ) => DwTag(stated.try_into().unwrap_or(0)),
        _ => DW_TAG_null,
    }
}
