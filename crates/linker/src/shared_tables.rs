//! Takes the addresses of shared variables out of constant tables, since PTX cannot initialise
//! memory with them. Each read of such an entry picks the address by its offset instead.

use ptxc_ir::analysis::FlowGraph;
use ptxc_ir::{
    AddressSpace, Align, BinaryOp, Body, Builder, CastOp, Context, IntPredicate, Module, Op,
    Relocation, SymbolId, Type, Value,
};
use rustc_hash::FxHashMap;

/// Rewrites each table whose uses are all visible reads. The code generator refuses the others.
pub fn resolve_shared_tables(module: &mut Module) {
    for table in module.context.symbols.keys() {
        let entries = shared_entries(&module.context, table);
        if entries.is_empty() || module.is_root(table) {
            continue;
        }
        let users = module.context.symbols.keys().filter(|&user| {
            let mut mentions = false;
            module.for_each_reference(user, |id| mentions |= id == table);
            mentions
        });
        let plan =
            |user| Some((user, reads(&module.context, module.body(user)?, table, &entries)?));
        let Some(plans) = users.map(plan).collect::<Option<Vec<_>>>() else { continue };
        for (user, reads) in plans {
            module.body_mut(user).iter_mut().for_each(|body| rewrite(body, table, &reads));
        }
        // A debugger would find holes in it.
        module.context.debug.placed.retain(|placed| placed.1 != table);
        let variable = module.context.symbols[table].as_variable_mut();
        if let Some(image) = variable.and_then(|variable| variable.initializer.as_mut()) {
            image.relocations.retain(|entry| {
                entries.binary_search_by_key(&entry.offset, |shared| shared.offset).is_err()
            });
        }
    }
}

fn shared_entries(context: &Context, id: SymbolId) -> Vec<Relocation> {
    let table =
        context.symbols[id].as_variable().filter(|v| v.constant && !v.externally_initialized);
    let entries =
        table.iter().flat_map(|table| &table.initializer).flat_map(|image| &image.relocations);
    entries
        .filter(|entry| context.symbol_space(entry.symbol) == AddressSpace::SHARED)
        .copied()
        .collect()
}

/// A place in the table: `offset`, plus some multiple of `stride`.
#[derive(Clone, Copy)]
struct Place {
    offset: i64,
    stride: u64,
}

impl Place {
    /// The entries that `size` bytes from here may touch, with their distance from here. `None` if
    /// one may be cut, or lie at several distances.
    fn entries(self, size: u64, all: &[Relocation]) -> Option<Vec<(u64, Relocation)>> {
        let stride = if self.stride == 0 { 1 << 62 } else { self.stride };
        let mut touched = Vec::new();
        for &entry in all {
            let distance =
                (i128::from(entry.offset) - i128::from(self.offset)).rem_euclid(stride.into());
            let (distance, end) = (distance as u64, distance as u64 + u64::from(entry.size));
            if end <= size && size <= stride {
                touched.push((distance, entry));
            } else if distance < size || end > stride {
                return None;
            }
        }
        Some(touched)
    }
}

fn greatest_common_divisor(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

/// For each load and copy from the table, the entries that it may read.
type Reads = FxHashMap<Value, Vec<(u64, Relocation)>>;

/// `None` if the body does anything else with the table's address.
fn reads(context: &Context, body: &Body, table: SymbolId, entries: &[Relocation]) -> Option<Reads> {
    let mut places = FxHashMap::default();
    for value in body.values() {
        match body[value].op {
            Op::Address { symbol, offset } if symbol == table => {
                places.insert(value, Place { offset, stride: 0 });
            }
            Op::Aggregate if body.operands(value).iter().any(|m| places.contains_key(m)) => {
                return None;
            }
            _ => {}
        }
    }
    let (graph, mut reads) = (FlowGraph::new(body), Reads::default());
    let instructions = || graph.order().iter().flat_map(|&block| body.instructions(block));
    for &value in instructions() {
        let (node, operands) = (body[value], body.operands(value));
        let Some(&base) = operands.first().and_then(|base| places.get(base)) else { continue };
        let place = match node.op {
            Op::Cast(CastOp::AddrSpaceCast) => base,
            Op::PtrAdd { scale } if node.ty.is_scalar() => match body.constant_step(value) {
                Some(bytes) => Place { offset: base.offset.wrapping_add(bytes), ..base },
                None => Place {
                    stride: greatest_common_divisor(base.stride, scale * factor(body, operands[1])),
                    ..base
                },
            },
            _ => continue,
        };
        places.insert(value, place);
    }
    for &value in instructions() {
        let (node, operands) = (body[value], body.operands(value));
        for (position, operand) in operands.iter().enumerate() {
            let Some(place) = places.get(operand) else { continue };
            let size = match (node.op, position) {
                (_, 0) if places.contains_key(&value) => continue,
                (Op::Load(_), 0) => context.types.store_size(node.ty),
                (Op::MemCopy { .. }, 1) => body.as_bits(operands[2])?,
                _ => return None,
            };
            let touched = place.entries(size, entries)?;
            let is_whole =
                |entry: &(u64, Relocation)| u64::from(entry.1.size) == size && node.ty.is_scalar();
            (node.ty == Type::VOID || touched.iter().all(is_whole)).then_some(())?;
            reads.insert(value, touched);
        }
    }
    Some(reads)
}

/// A small number that divides `index`.
fn factor(body: &Body, index: Value) -> u64 {
    let constant = body.operands(index).get(1).and_then(|&constant| body.as_bits(constant));
    match (body[index].op, constant) {
        (Op::Binary(BinaryOp::Shl), Some(amount)) => 1 << amount.min(6),
        (Op::Binary(BinaryOp::Mul), Some(factor)) => 1 << factor.trailing_zeros().min(6),
        _ => 1,
    }
}

fn rewrite(body: &mut Body, table: SymbolId, reads: &Reads) {
    for block in body.blocks().collect::<Vec<_>>() {
        for value in std::mem::take(body.instructions_mut(block)) {
            let Some(entries) = reads.get(&value) else {
                body.instructions_mut(block).push(value);
                continue;
            };
            let (node, operands, location) =
                (body[value], body.operands(value).to_vec(), body.location(value));
            let mut builder = Builder { body, block, location };
            let mut result = builder.append(node.op, node.ty, node.flags, &operands);
            let source = operands[usize::from(node.ty == Type::VOID)];
            let start = builder
                .body
                .constant(Op::Address { symbol: table, offset: 0 }, builder.body[source].ty);
            for &(distance, entry) in entries {
                let expected = builder.offset(start, entry.offset as i64 - distance as i64);
                let is_read = builder.icmp(IntPredicate::Eq, source, expected);
                if node.ty == Type::VOID {
                    let (copy, ty) = (builder.offset(operands[0], distance as i64), word_of(entry));
                    let copied = builder.load(ty, copy, Align::ONE);
                    let address = address_as(&mut builder, entry, ty);
                    let chosen = builder.select(is_read, address, copied);
                    builder.store(copy, chosen, Align::ONE);
                } else {
                    let address = address_as(&mut builder, entry, node.ty);
                    result = builder.select(is_read, address, result);
                }
            }
            body.replace(value, result);
        }
    }
    body.resolve_aliases();
}

fn word_of(entry: Relocation) -> Type {
    Type::int(8 * u32::from(entry.size))
}

/// What a load of a scalar `ty` finds in the entry.
fn address_as(builder: &mut Builder, entry: Relocation, ty: Type) -> Value {
    let (op, pointer) =
        (Op::Address { symbol: entry.symbol, offset: entry.addend }, Type::ptr(entry.space));
    let address = builder.body.constant(op, pointer);
    if ty == pointer {
        return address;
    }
    let word = builder.cast(CastOp::PtrToInt, address, word_of(entry));
    match ty.float_type() {
        Some(_) => builder.cast(CastOp::Bitcast, word, ty),
        None if ty.has_ptr_lanes() => builder.cast(CastOp::IntToPtr, word, ty),
        None => builder.resize(CastOp::ZExt, word, ty),
    }
}
