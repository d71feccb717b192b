//! Gives each variable a home. One that is not in the frame gets registers that nothing else uses,
//! and each of its records becomes a `mov`. So a home holds the last value that a record gave it.

use std::ops::Range;

use ptxc_emitter::{Label, Name, Opcode};
use ptxc_ir::debug::Step;
use ptxc_ir::{AddressSpace, DebugId, Op, Type, Value};

use super::ranges::{Change, Flow};
use crate::dwarf::{Home, Piece, Place};
use crate::select::Selector;
use crate::select::pointer::{Base, Pointer};
use crate::select::val::{Typed, Val, int_class};

/// A variable's pieces are the bits of a word.
const MOST_PIECES: usize = u64::BITS as usize;

/// One variable of one scope.
pub(super) struct Variable {
    pub scope: u32,
    pub node: DebugId,
    /// These hold for the whole function.
    in_frame: Vec<Piece>,
    in_registers: Vec<Piece>,
    records: Vec<Record>,
}

struct Record {
    /// The rank of its block, and the places around its `mov`s.
    rank: usize,
    code: Range<usize>,
    /// The bits of the variable that it is about, and the pieces that it has written.
    bits: Range<u64>,
    written: u64,
}

/// A scalar that goes into a register. `steps` are set if it is the address of those bits.
struct Part {
    bits: Range<u64>,
    value: Typed,
    steps: Option<Vec<Step>>,
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> bool {
    a.start < b.end && b.start < a.end
}

impl Selector<'_> {
    pub fn bind(&mut self, binding: Value) {
        let Op::Bind { variable: node, expression, is_address } = self.body[binding].op else {
            return;
        };
        let Some(mut recorder) = self.recorder.take() else { return };
        let scope = self.body.location(binding).scope;
        let index = *recorder.variable_indices.entry((scope, node)).or_insert_with(|| {
            let (in_frame, in_registers, records) = Default::default();
            recorder.variables.push(Variable { scope, node, in_frame, in_registers, records });
            recorder.variables.len() - 1
        });
        let expression = self.context.debug.expression(expression);
        let bits = expression.fragment.unwrap_or(0..u64::MAX);
        let (operand, steps) = (self.typed(self.body.operands(binding)[0]), expression.steps);

        let variable = &mut recorder.variables[index];
        let mut parts = Vec::new();
        match (operand.val, steps) {
            (Val::Undefined, _) | (_, None) => {}
            (_, Some(_)) if !is_address => self.add_scalars(operand, bits.clone(), &mut parts),
            (
                Val::Pointer(Pointer {
                    base: Base::Name(Name::Frame), offset: offset @ 0.., ..
                }),
                Some(steps),
            ) => {
                let steps = [Step::Add(offset as u64)].into_iter().chain(steps).collect();
                let piece = Piece { bits, home: Home::Frame(steps) };
                if variable.in_frame.len() <= MOST_PIECES && !variable.in_frame.contains(&piece) {
                    variable.in_frame.push(piece);
                }
                self.recorder = Some(recorder);
                return;
            }
            (val, steps) => {
                let space = operand.ty.address_space().unwrap_or_default();
                if space == AddressSpace::GENERIC || has_generic_addresses(space) {
                    let val = self.cast_address(val, space, AddressSpace::GENERIC);
                    parts.push(Part {
                        bits: bits.clone(),
                        value: Typed { val, ty: Type::PTR },
                        steps,
                    });
                }
            }
        }
        let rank = recorder.block_starts.len() - 1;
        let start = recorder.mark(self.out);
        let variable = &mut recorder.variables[index];
        let written = parts.into_iter().fold(0, |all, part| all | self.write_part(variable, part));
        let code = start..recorder.mark(self.out);
        recorder.variables[index].records.push(Record { rank, code, bits, written });
        self.recorder = Some(recorder);
    }

    /// Adds the defined scalars of a value that lies at the start of `room`, as far as they fit.
    /// The recursion is as deep as types nest.
    fn add_scalars(&mut self, value: Typed, room: Range<u64>, parts: &mut Vec<Part>) {
        let (types, ty) = (self.types, value.ty);
        if value.val == Val::Undefined || room.is_empty() || parts.len() >= MOST_PIECES {
            return;
        }
        let from = |bits: u64| room.start.saturating_add(bits)..room.end;
        if ty.is_aggregate() {
            let members = types.members(ty).filter(|_| types.size(ty) > 0);
            for (index, (ty, offset)) in (0..MOST_PIECES as u32).zip(members) {
                self.add_scalars(
                    Typed { val: self.part(value.val, index), ty },
                    from(8 * offset),
                    parts,
                );
            }
        } else if ty.is_vector() {
            let width = u64::from(types.element_bits(ty));
            for index in (0..ty.lanes().min(MOST_PIECES as u32)).filter(|_| width % 8 == 0) {
                let lane = Typed { val: self.lane(value, index), ty: ty.element() };
                self.add_scalars(lane, from(width * u64::from(index)), parts);
            }
        } else if let width @ 65.. = types.bits(ty) {
            for (index, val) in (0..).zip(self.limbs(value.val, width)) {
                let ty = Type::int((width - 64 * index).min(64));
                self.add_scalars(Typed { val, ty }, from(64 * u64::from(index)), parts);
            }
        } else {
            let end = from(8 * types.store_size(ty)).start.min(room.end);
            parts.push(Part { bits: room.start..end, value, steps: None });
        }
    }

    /// Moves a part into its register, and returns the bit of its piece.
    fn write_part(&mut self, variable: &mut Variable, Part { bits, value, steps }: Part) -> u64 {
        let width = self.types.bits(value.ty);
        let class = int_class(width);
        let home = |register| match &steps {
            Some(steps) => Home::Behind(register, steps.clone()),
            None => Home::Register(register),
        };
        let pieces = &mut variable.in_registers;
        let known = pieces.iter().enumerate().find_map(|(index, piece)| {
            let (Home::Register(register) | Home::Behind(register, _)) = piece.home else {
                return None;
            };
            let is_same = piece.bits == bits && piece.home == home(register);
            (is_same && register.class() == class).then_some((index, register))
        });
        let (index, register) = match known {
            Some(known) => known,
            None if pieces.len() == MOST_PIECES => return 0,
            None => {
                let register = self.out.register(class);
                self.out.keep(register);
                pieces.push(Piece { bits, home: home(register) });
                (pieces.len() - 1, register)
            }
        };
        // A debugger reads whole bytes.
        let val = match width % 8 {
            0 => value.val,
            _ => self.resize(value.val, width, class.bits(), false),
        };
        let source = self.operand(val, class);
        self.out.push(Opcode::Mov.with(class.ty()), [register.into(), source]);
        1 << index
    }
}

fn has_generic_addresses(space: AddressSpace) -> bool {
    use AddressSpace as Space;
    [Space::GLOBAL, Space::SHARED, Space::CONSTANT, Space::LOCAL].contains(&space)
}

impl Variable {
    /// `labels` turns two places into their labels.
    pub fn place(
        &self,
        flow: &Flow,
        is_optimized: bool,
        labels: &mut impl FnMut(Range<usize>) -> [Label; 2],
    ) -> Place {
        if !self.in_frame.is_empty() {
            let is_declared_elsewhere =
                self.in_registers.iter().any(|piece| matches!(piece.home, Home::Behind(..)));
            let pieces = sorted(self.in_frame.iter());
            let has_rivals = pieces.windows(2).any(|pair| overlap(&pair[0].bits, &pair[1].bits));
            return if is_declared_elsewhere || has_rivals {
                Place::Nowhere
            } else {
                Place::Always(pieces)
            };
        }
        let numbered = || (0..).zip(&self.in_registers);
        let changes: Vec<_> = (self.records.iter())
            .map(|&Record { rank, ref code, ref bits, written }| {
                let touched = numbered().filter(|(_, piece)| overlap(&piece.bits, bits));
                let touched = touched.fold(0, |all, (index, _): (u32, _)| all | 1 << index);
                Change { rank, code: code.clone(), written, lost: touched & !written }
            })
            .collect();
        // Without optimisation, a path that assigns nothing leaves the variable uninitialised in
        // the user's program too. With it, the assignment may be what was removed.
        let ranges = flow.valid_ranges(&changes, is_optimized).into_iter().map(|(range, valid)| {
            let pieces = numbered().filter(|(index, _)| valid >> index & 1 == 1);
            (labels(range), sorted(pieces.map(|(_, piece)| piece)))
        });
        Place::Ranges(ranges.collect())
    }
}

fn sorted<'a>(pieces: impl Iterator<Item = &'a Piece>) -> Vec<Piece> {
    let mut pieces: Vec<_> = pieces.cloned().collect();
    pieces.sort_by_key(|piece| piece.bits.start);
    pieces
}
