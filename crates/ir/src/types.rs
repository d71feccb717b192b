//! Types, and their sizes and alignments.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::{AddressSpace, Align, DataLayout, Refusal, limits};

/// A floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatType {
    /// IEEE binary16.
    F16,
    /// The upper half of a binary32.
    BF16,
    /// IEEE binary32.
    F32,
    /// IEEE binary64.
    F64,
    /// IEEE binary128.
    F128,
}

impl FloatType {
    const ALL: [Self; 5] = [Self::F16, Self::BF16, Self::F32, Self::F64, Self::F128];

    /// The width of the format.
    #[inline]
    pub const fn bits(self) -> u32 {
        [16, 16, 32, 64, 128][self as usize]
    }

    /// The stored bits of the significand.
    pub const fn fraction_bits(self) -> u32 {
        [10, 7, 23, 52, 112][self as usize]
    }

    /// LLVM's keyword.
    pub const fn name(self) -> &'static str {
        ["half", "bfloat", "float", "double", "fp128"][self as usize]
    }
}

/// A type. Scalars and vectors are spelled out in these 32 bits; aggregates index [`Types`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type(u32);

/// A [`Type`], taken apart for matching.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// No value.
    Void,
    /// An integer of this many bits.
    Int(u32),
    /// A floating-point number.
    Float(FloatType),
    /// A pointer.
    Ptr(AddressSpace),
    /// This many lanes of a scalar.
    Vector(Type, u32),
    /// A struct or an array: see [`Types::aggregate`].
    Aggregate,
}

// The low 2 bits are the class. Then comes either an aggregate's index plus one (0 is void), or
// 14 bits of width, format or address space and 16 bits of lane count (0 in a scalar).
const TABLE: u32 = 0;
const INT: u32 = 1;
const FLOAT: u32 = 2;
const PTR: u32 = 3;
const LANE_SHIFT: u32 = 16;

#[expect(missing_docs, reason = "the names are LLVM's")]
impl Type {
    pub const VOID: Self = Self(TABLE);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const I128: Self = Self::int(128);
    pub const F16: Self = Self::float(FloatType::F16);
    pub const BF16: Self = Self::float(FloatType::BF16);
    pub const F32: Self = Self::float(FloatType::F32);
    pub const F64: Self = Self::float(FloatType::F64);
    pub const F128: Self = Self::float(FloatType::F128);
    pub const PTR: Self = Self::ptr(AddressSpace::GENERIC);
}

impl Type {
    /// An integer. The caller keeps `bits` within 1 and [`limits::INTEGER_BITS`].
    #[inline]
    pub const fn int(bits: u32) -> Self {
        debug_assert!(bits > 0 && bits < 1 << 14);
        Self(INT | bits << 2)
    }

    /// A floating-point number.
    #[inline]
    pub const fn float(format: FloatType) -> Self {
        Self(FLOAT | (format as u32) << 2)
    }

    /// A pointer. The caller keeps `space` within [`limits::ADDRESS_SPACE`].
    #[inline]
    pub const fn ptr(space: AddressSpace) -> Self {
        debug_assert!(space.0 as u32 <= limits::ADDRESS_SPACE);
        Self(PTR | (space.0 as u32) << 2)
    }

    /// A vector of a scalar. The caller keeps `lanes` within 1 and [`limits::VECTOR_LANES`].
    #[inline]
    pub const fn vector(element: Self, lanes: u32) -> Self {
        debug_assert!(element.is_scalar() && lanes > 0 && lanes <= limits::VECTOR_LANES);
        Self(element.0 | lanes << LANE_SHIFT)
    }

    /// What kind of type this is.
    #[inline]
    pub fn kind(self) -> Kind {
        let payload = self.0 >> 2;
        match self.0 & 3 {
            TABLE if payload == 0 => Kind::Void,
            TABLE => Kind::Aggregate,
            _ if self.is_vector() => Kind::Vector(self.element(), self.lanes()),
            INT => Kind::Int(payload),
            FLOAT => Kind::Float(FloatType::ALL[payload as usize]),
            _ => Kind::Ptr(AddressSpace(payload as u16)),
        }
    }

    /// Whether this is one integer, floating-point number or pointer.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.0 & 3 != TABLE && self.0 >> LANE_SHIFT == 0
    }

    /// Whether this is a vector.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 & 3 != TABLE && self.0 >> LANE_SHIFT != 0
    }

    /// Whether this is a struct or an array.
    #[inline]
    pub const fn is_aggregate(self) -> bool {
        self.0 & 3 == TABLE && self.0 != TABLE
    }

    /// The lane type of a vector; any other type itself.
    #[inline]
    pub const fn element(self) -> Self {
        if self.is_vector() { Self(self.0 & ((1 << LANE_SHIFT) - 1)) } else { self }
    }

    /// The lanes of a vector; 1 for any other type.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { self.0 >> LANE_SHIFT } else { 1 }
    }

    /// The scalar `element`, in a vector as long as this type if that is one.
    #[inline]
    pub const fn with_element(self, element: Self) -> Self {
        if self.is_vector() { Self::vector(element, self.lanes()) } else { element }
    }

    /// The place of an aggregate in its [`Types`].
    #[inline]
    pub(crate) fn aggregate_index(self) -> Option<usize> {
        self.is_aggregate().then(|| (self.0 >> 2) as usize - 1)
    }

    /// The width of a scalar integer.
    #[inline]
    pub fn int_bits(self) -> Option<u32> {
        if let Kind::Int(bits) = self.kind() { Some(bits) } else { None }
    }

    /// The format of a scalar floating-point number.
    #[inline]
    pub fn float_type(self) -> Option<FloatType> {
        if let Kind::Float(format) = self.kind() { Some(format) } else { None }
    }

    /// The address space of a scalar pointer.
    #[inline]
    pub fn address_space(self) -> Option<AddressSpace> {
        if let Kind::Ptr(space) = self.kind() { Some(space) } else { None }
    }

    /// Whether this is an integer or a vector of them.
    #[inline]
    pub const fn has_int_lanes(self) -> bool {
        self.0 & 3 == INT
    }

    /// Whether this is a floating-point number or a vector of them.
    #[inline]
    pub const fn has_float_lanes(self) -> bool {
        self.0 & 3 == FLOAT
    }

    /// Whether this is a pointer or a vector of them.
    #[inline]
    pub const fn has_ptr_lanes(self) -> bool {
        self.0 & 3 == PTR
    }
}

impl std::fmt::Debug for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.kind().fmt(f)
    }
}

/// What a struct or an array is made of. Names of structs are not kept.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    /// `[length x element]`
    Array {
        /// The type of each member.
        element: Type,
        /// How many there are.
        length: u64,
    },
    /// `{ members }` or `<{ members }>`
    Struct {
        /// The members, in order.
        members: Box<[Type]>,
        /// Whether there is no padding.
        packed: bool,
    },
}

#[derive(Clone, Debug)]
struct AggregateLayout {
    size: u64,
    align: Align,
    depth: u32,
    pieces: u64,
    spelled_members: u64,
    member_offsets: Box<[u64]>,
}

/// A module's aggregate types, and the layout of all its types.
#[derive(Clone, Debug, Default)]
pub struct Types {
    layout: DataLayout,
    aggregates: IndexMap<Aggregate, AggregateLayout, FxBuildHasher>,
}

impl Types {
    /// An empty table.
    pub fn new(layout: DataLayout) -> Self {
        Self { layout, aggregates: IndexMap::default() }
    }

    /// The layout that sizes are computed with.
    #[inline]
    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    /// The type of `aggregate`, or which limit it exceeds.
    pub fn intern(&mut self, aggregate: Aggregate) -> Result<Type, Refusal> {
        let index = match self.aggregates.get_index_of(&aggregate) {
            Some(index) => index,
            None => {
                let layout = self.lay_out(&aggregate)?;
                self.aggregates.insert_full(aggregate, layout).0
            }
        };
        Ok(Type((index as u32 + 1) << 2))
    }

    /// An unpacked struct.
    pub fn intern_struct(&mut self, members: &[Type]) -> Result<Type, Refusal> {
        self.intern(Aggregate::Struct { members: members.into(), packed: false })
    }

    /// Every aggregate, each after its members.
    pub fn aggregates(&self) -> impl Iterator<Item = (Type, &Aggregate)> {
        (1..).map(|number: u32| Type(number << 2)).zip(self.aggregates.keys())
    }

    fn lay_out(&self, aggregate: &Aggregate) -> Result<AggregateLayout, Refusal> {
        let (members, packed, copies) = match aggregate {
            Aggregate::Array { element, length } => (std::slice::from_ref(element), false, *length),
            Aggregate::Struct { members, packed } => (&members[..], *packed, 1),
        };
        let (mut size, mut align, mut depth) = (0u64, Align::ONE, 0);
        let (mut pieces, mut spelled_members) = (0u64, members.len() as u64);
        let mut member_offsets = Vec::with_capacity(members.len());
        for &member in members {
            if member == Type::VOID {
                return Err("an aggregate cannot hold `void`".into());
            }
            let member_align = if packed { Align::ONE } else { self.align(member) };
            let offset = member_align.round_up(size);
            member_offsets.push(offset);
            size = offset.saturating_add(self.size(member));
            align = align.max(member_align);
            depth = depth.max(self.entry(member).map_or(0, |(_, layout)| layout.depth));
            pieces = pieces.saturating_add(self.pieces(member));
            spelled_members = spelled_members.saturating_add(self.spelled_members(member));
        }
        let size = align.round_up(size).saturating_mul(copies);
        if size > limits::OBJECT_BYTES {
            return Err(Refusal::limit(format!(
                "type is larger than the limit of {} bytes",
                limits::OBJECT_BYTES
            )));
        }
        if depth >= limits::NESTING {
            return Err(Refusal::limit(format!(
                "type nests deeper than the limit of {}",
                limits::NESTING
            )));
        }
        Ok(AggregateLayout {
            size,
            align,
            depth: depth + 1,
            pieces: pieces.saturating_mul(copies).saturating_add(1),
            spelled_members,
            member_offsets: member_offsets.into(),
        })
    }

    /// How many things a walk over a value of this type meets: aggregates, even empty ones, and each
    /// 64 bits of a scalar or a lane.
    #[inline]
    pub fn pieces(&self, ty: Type) -> u64 {
        match self.entry(ty) {
            Some((_, layout)) => layout.pieces,
            None => u64::from(self.element_bits(ty).div_ceil(64) * ty.lanes()),
        }
    }

    /// How many members the type has in text that names no other type.
    pub(crate) fn spelled_members(&self, ty: Type) -> u64 {
        self.entry(ty).map_or(0, |(_, layout)| layout.spelled_members)
    }

    #[inline]
    fn entry(&self, ty: Type) -> Option<(&Aggregate, &AggregateLayout)> {
        self.aggregates.get_index(ty.aggregate_index()?)
    }

    /// What `ty` is made of, if it is an aggregate.
    #[inline]
    pub fn aggregate(&self, ty: Type) -> Option<&Aggregate> {
        self.entry(ty).map(|(aggregate, _)| aggregate)
    }

    /// The number of members of an aggregate; 0 for any other type.
    pub fn member_count(&self, ty: Type) -> u64 {
        match self.aggregate(ty) {
            Some(Aggregate::Array { length, .. }) => *length,
            Some(Aggregate::Struct { members, .. }) => members.len() as u64,
            None => 0,
        }
    }

    /// The type and byte offset of a member, if `ty` is an aggregate that has it.
    #[inline]
    pub fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        match self.entry(ty)? {
            (&Aggregate::Array { element, length }, _) => {
                (index < length).then(|| (element, index * self.size(element)))
            }
            (Aggregate::Struct { members, .. }, layout) => {
                Some((*members.get(index as usize)?, layout.member_offsets[index as usize]))
            }
        }
    }

    /// The type and byte offset of each member of an aggregate.
    pub fn members(&self, ty: Type) -> impl Iterator<Item = (Type, u64)> {
        (0..).map_while(move |index| self.member(ty, index))
    }

    /// The width of a scalar or of a vector's lane; 0 for any other type.
    #[inline]
    pub fn element_bits(&self, ty: Type) -> u32 {
        match ty.element().kind() {
            Kind::Int(bits) => bits,
            Kind::Float(format) => format.bits(),
            Kind::Ptr(space) => self.layout.pointer_bits(space),
            Kind::Void | Kind::Vector(..) | Kind::Aggregate => 0,
        }
    }

    /// The width of a scalar or a vector; 0 for any other type.
    #[inline]
    pub fn bits(&self, ty: Type) -> u32 {
        self.element_bits(ty) * ty.lanes()
    }

    /// The bytes that a store of `ty` writes.
    #[inline]
    pub fn store_size(&self, ty: Type) -> u64 {
        self.entry(ty).map_or_else(|| self.bits(ty).div_ceil(8).into(), |(_, layout)| layout.size)
    }

    /// The distance between two array elements of this type.
    #[inline]
    pub fn size(&self, ty: Type) -> u64 {
        self.align(ty).round_up(self.store_size(ty))
    }

    /// The alignment of `ty` in an unpacked struct, and of an access that states none.
    #[inline]
    pub fn align(&self, ty: Type) -> Align {
        if let Some((_, layout)) = self.entry(ty) {
            return layout.align;
        }
        let natural = Align::of_offset(self.store_size(ty).next_power_of_two());
        if ty.int_bits().is_some() {
            natural.min(self.layout.widest_integer_align)
        } else {
            natural
        }
    }

    /// The integer that is as wide as a pointer into `space`.
    #[inline]
    pub fn index_type(&self, space: AddressSpace) -> Type {
        Type::int(self.layout.pointer_bits(space))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_alignments_are_llvms() {
        let mut types = Types::default();
        let padded = types.intern_struct(&[Type::I8, Type::F64, Type::I16]).unwrap();
        for (ty, store_size, size, align) in [
            (Type::I1, 1, 1, 1),
            (Type::int(24), 3, 4, 4),
            (Type::int(70), 9, 16, 16),
            (Type::int(1000), 125, 128, 32),
            (Type::vector(Type::F32, 3), 12, 16, 16),
            (Type::vector(Type::int(4), 4), 2, 2, 2),
            (Type::ptr(AddressSpace::TENSOR), 4, 4, 4),
            (padded, 24, 24, 8),
        ] {
            let found = (types.store_size(ty), types.size(ty), types.align(ty).bytes());
            assert_eq!(found, (store_size, size, align), "{ty:?}");
        }
        assert_eq!(types.member(padded, 2), Some((Type::I16, 16)));
        assert_eq!(types.member(padded, 3), None);
    }

    #[test]
    fn oversized_types_are_refused() {
        let array = Aggregate::Array { element: Type::I64, length: u64::MAX };
        assert!(Types::default().intern(array).unwrap_err().to_string().contains("limit"));
    }
}
