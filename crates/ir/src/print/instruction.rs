//! Prints the blocks and instructions of one function.

use std::fmt::{self, Formatter, Write};

use super::Printer;
use super::debug::{self, PrintedScope};
use super::spelling::{TypeName, list, overload_suffix, quoted};
use crate::{
    Access, Block, Body, CastOp, DebugId, EntityRef, Flags, Intrinsic, Op, Ordering, Scope,
    SecondaryMap, SignatureId, Type, Value, ValueRange,
};

/// Prints a body. Values and blocks are numbered in order, so that equal code gives equal text.
pub(super) struct BodyPrinter<'a, 'm> {
    printer: &'a mut Printer<'m>,
    body: &'a Body,
    value_numbers: SecondaryMap<Value, Option<u32>>,
    block_numbers: SecondaryMap<Block, u32>,
}

impl<'a, 'm> BodyPrinter<'a, 'm> {
    pub fn new(printer: &'a mut Printer<'m>, body: &'a Body) -> Self {
        let mut value_numbers = SecondaryMap::new();
        let results = body.all_instructions().filter(|&value| body[value].ty != Type::VOID);
        for (number, value) in (0..).zip(body.parameters().chain(results)) {
            value_numbers[value] = Some(number);
        }
        let mut block_numbers = SecondaryMap::new();
        for (number, block) in (0..).zip(body.blocks()) {
            block_numbers[block] = number;
        }
        Self { printer, body, value_numbers, block_numbers }
    }

    pub fn print(&mut self, f: &mut Formatter<'_>, scopes: &[PrintedScope]) -> fmt::Result {
        let body = self.body;
        // LLVM wants a phi entry for every edge, not for every predecessor.
        let mut edges = rustc_hash::FxHashMap::default();
        for block in body.blocks() {
            for &successor in body.successors(block) {
                *edges.entry((block, successor)).or_insert(0) += 1;
            }
        }
        for block in body.blocks() {
            writeln!(f, "b{}:", self.block_numbers[block])?;
            for &value in body.instructions(block) {
                if let Op::Bind { variable, expression, .. } = body[value].op {
                    self.record(f, value, variable, expression, scopes)?;
                    continue;
                }
                let mut line = String::new();
                if body[value].ty != Type::VOID {
                    write!(line, "{} = ", self.value(value))?;
                }
                self.instruction(&mut line, value, |from| {
                    *edges.get(&(from, block)).unwrap_or(&0)
                })?;
                self.attachments(&mut line, value, scopes)?;
                writeln!(f, "  {line}")?;
            }
        }
        Ok(())
    }

    fn record(
        &mut self,
        f: &mut Formatter<'_>,
        binding: Value,
        variable: DebugId,
        expression: Option<DebugId>,
        scopes: &[PrintedScope],
    ) -> fmt::Result {
        let (body, context) = (self.body, self.printer.speller.context);
        if scopes.is_empty() || body.scopes.node(0).is_none() {
            return Ok(());
        }
        let operations = expression.map_or(&[][..], |node| context.debug.nodes[node].operations());
        writeln!(
            f,
            "    #{}({}, !{}, {}, !{})",
            body[binding].op.name(),
            self.typed(body.operands(binding)[0]),
            variable.index(),
            debug::expression(operations),
            self.printer.metadata.location(context, scopes, body.location(binding)),
        )
    }

    fn value(&self, value: Value) -> String {
        let value = self.body.resolve(value);
        match self.value_numbers[value] {
            Some(number) => format!("%v{number}"),
            None if self.body[value].op.is_constant() => {
                self.printer.speller.constant(self.body, value)
            }
            // Only unreachable code can use an instruction that has been deleted.
            None => "poison".into(),
        }
    }

    fn ty(&self, value: Value) -> TypeName<'m> {
        self.printer.speller.ty(self.body[value].ty)
    }

    fn typed(&self, value: Value) -> String {
        format!("{} {}", self.ty(value), self.value(value))
    }

    fn all_typed(&self, values: &[Value]) -> String {
        list(values.iter().map(|&value| self.typed(value)))
    }

    fn label(&self, block: Block) -> String {
        format!("label %b{}", self.block_numbers[block])
    }

    fn instruction(
        &mut self,
        out: &mut String,
        value: Value,
        edges_from: impl Fn(Block) -> usize,
    ) -> fmt::Result {
        let node = self.body[value];
        let (ty, operands) = (self.ty(value), self.body.operands(value));
        let (all, targets) = (self.all_typed(operands), self.body.blocks_of(value));
        let name = node.op.name();
        let head = format!("{name}{}", keywords(node.op, node.flags));
        let pair = || format!("{}, {}", self.typed(operands[0]), self.value(operands[1]));
        let volatile = if node.flags.contains(Flags::VOLATILE) { " volatile" } else { "" };
        let atomic = |access: Access| if access.is_atomic() { " atomic" } else { "" };
        let tail = |access: Access| {
            format!("{}, align {}", ordering(access.ordering, access.scope), access.align)
        };
        match node.op {
            Op::Binary(_) => write!(out, "{head} {}", pair()),
            Op::ICmp(predicate) => write!(out, "{head} {} {}", predicate.keyword(), pair()),
            Op::FCmp(predicate) => write!(out, "{head} {} {}", predicate.keyword(), pair()),
            Op::Cast(_) => write!(out, "{head} {all} to {ty}"),
            Op::PtrAdd { scale: 1 } => write!(out, "{head} i8, {all}"),
            Op::PtrAdd { scale } => write!(out, "{head} [{scale} x i8], {all}"),
            Op::ExtractValue(index) | Op::InsertValue(index) => {
                write!(out, "{name} {all}, {index}")
            }
            Op::Alloca { size, align } => {
                let count = if all.is_empty() { all } else { format!(", {all}") };
                write!(out, "alloca [{size} x i8]{count}, align {align}")?;
                let space = node.ty.address_space().filter(|space| space.0 != 0);
                space.map_or(Ok(()), |space| write!(out, ", addrspace({})", space.0))
            }
            Op::Load(access) => {
                write!(out, "load{}{volatile} {ty}, {all}{}", atomic(access), tail(access))
            }
            Op::Store(access) => {
                let swapped = self.all_typed(&[operands[1], operands[0]]);
                write!(out, "store{}{volatile} {swapped}{}", atomic(access), tail(access))
            }
            Op::AtomicRmw(op, access) => {
                write!(out, "atomicrmw{volatile} {} {all}{}", op.keyword(), tail(access))
            }
            Op::CmpXchg { access, failure } => {
                let (success, failure) =
                    (ordering(access.ordering, access.scope), failure.keyword());
                write!(out, "cmpxchg{volatile} {all}{success} {failure}, align {}", access.align)
            }
            Op::Fence(order, scope) => write!(out, "fence{}", ordering(order, scope)),
            Op::VaArg => write!(out, "va_arg {all}, {ty}"),
            Op::MemCopy { .. } | Op::MemSet(_) => self.memory_intrinsic(out, value),
            Op::Intrinsic(intrinsic) => self.intrinsic(out, value, intrinsic),
            Op::Nvvm(id, _) => {
                let name = self.printer.speller.context.nvvm_name(id);
                self.declared_call(out, value, name.to_owned(), &all, "")
            }
            Op::Asm(id) => {
                let asm = self.printer.speller.context.asm(id);
                let effects =
                    if node.flags.contains(Flags::SIDE_EFFECTS) { " sideeffect" } else { "" };
                let (template, constraints) = (quoted(&asm.template), quoted(&asm.constraints));
                let attributes = call_attributes(node.flags);
                write!(out, "{head} {ty} asm{effects} {template}, {constraints}({all}){attributes}")
            }
            Op::Call(signature) => self.call(out, value, &head, signature),
            Op::Phi(_) => {
                let entries = self.body.incoming(value).flat_map(|(from, operand)| {
                    let entry =
                        format!("[ {}, %b{} ]", self.value(operand), self.block_numbers[from]);
                    std::iter::repeat_n(entry, edges_from(from))
                });
                write!(out, "{head} {ty} {}", list(entries))
            }
            Op::Jump(target, _) => write!(out, "br {}", self.label(target)),
            Op::Branch([if_true, if_false], _) => {
                write!(out, "br {all}, {}, {}", self.label(if_true), self.label(if_false))
            }
            Op::Switch(_) => {
                writeln!(out, "switch {}, {} [", self.typed(operands[0]), self.label(targets[0]))?;
                for (target, case) in self.body.incoming(value).skip(1) {
                    writeln!(out, "    {}, {}", self.typed(case), self.label(target))?;
                }
                out.write_str("  ]")
            }
            Op::Return if operands.is_empty() => out.write_str("ret void"),
            Op::Unreachable => out.write_str(name),
            _ => write!(out, "{head} {all}"),
        }
    }

    fn call(
        &self,
        out: &mut String,
        call: Value,
        head: &str,
        signature: SignatureId,
    ) -> fmt::Result {
        let (printer, operands) = (&*self.printer, self.body.operands(call));
        let signature = printer.speller.context.signature(signature);
        write!(out, "{head} {}", printer.result(signature.result))?;
        if signature.variadic_after.is_some() {
            let fixed = signature.fixed_parameters().iter();
            let types = fixed.map(|parameter| printer.speller.ty(parameter.ty).to_string());
            write!(out, " ({})", list(types.chain(["...".into()])))?;
        }
        let arguments =
            (signature.parameters.iter().zip(&operands[1..])).map(|(&abi, &argument)| {
                format!("{} {}", printer.parameter(abi), self.value(argument))
            });
        let attributes = call_attributes(self.body[call].flags);
        write!(out, " {}({}){attributes}", self.value(operands[0]), list(arguments))
    }

    fn intrinsic(&mut self, out: &mut String, call: Value, intrinsic: Intrinsic) -> fmt::Result {
        let operands = self.body.operands(call);
        let types: Vec<_> =
            [call].iter().chain(operands).map(|&value| self.body[value].ty).collect();
        let overloads = intrinsic.overloads(&self.printer.speller.context.types, &types);
        let name = overloaded_name(intrinsic.name(), overloads.into_iter().flatten());
        self.declared_call(out, call, name, &self.all_typed(operands), "")
    }

    fn memory_intrinsic(&mut self, out: &mut String, call: Value) -> fmt::Result {
        let (node, operands) = (self.body[call], self.body.operands(call));
        let aligned =
            |value, align| format!("{} align {align} {}", self.ty(value), self.value(value));
        let (first, second, overloaded) = match node.op {
            Op::MemCopy { destination, source, .. } => {
                (aligned(operands[0], destination), aligned(operands[1], source), &[0, 1, 2][..])
            }
            Op::MemSet(align) => {
                (aligned(operands[0], align), self.typed(operands[1]), &[0, 2][..])
            }
            _ => return Err(fmt::Error),
        };
        let overloads = overloaded.iter().map(|&index| self.body[operands[index]].ty);
        let volatile = node.flags.contains(Flags::VOLATILE);
        let arguments = format!("{first}, {second}, {}, i1 {volatile}", self.typed(operands[2]));
        self.declared_call(
            out,
            call,
            overloaded_name(node.op.name(), overloads),
            &arguments,
            ", i1",
        )
    }

    /// Prints a call of an intrinsic, and notes that the module must declare it.
    fn declared_call(
        &mut self,
        out: &mut String,
        call: Value,
        name: String,
        arguments: &str,
        more_parameters: &str,
    ) -> fmt::Result {
        let (node, ty) = (self.body[call], self.ty(call));
        let parameters = list(self.body.operands(call).iter().map(|&value| self.ty(value)));
        write!(out, "call{} {ty} @{name}({arguments})", keywords(node.op, node.flags))?;
        let declaration = format!("declare {ty} @{name}({parameters}{more_parameters})");
        self.printer.intrinsics.entry(name).or_insert(declaration);
        Ok(())
    }

    fn attachments(
        &mut self,
        out: &mut String,
        value: Value,
        scopes: &[PrintedScope],
    ) -> fmt::Result {
        let (node, location) = (self.body[value], self.body.location(value));
        let Printer { metadata, speller, .. } = &mut *self.printer;
        if !scopes.is_empty() && (location.line != 0 || matches!(node.op, Op::Call(_))) {
            write!(out, ", !dbg !{}", metadata.location(speller.context, scopes, location))?;
        }
        if matches!(node.op, Op::Load(_)) && node.flags.contains(Flags::INVARIANT) {
            write!(out, ", !invariant.load !{}", metadata.node("!{}".into()))?;
        }
        if let Op::Nvvm(_, range) = node.op
            && range != ValueRange::FULL
        {
            let (start, end) = (range.min as i32, range.max.wrapping_add(1) as i32);
            write!(out, ", !range !{}", metadata.node(format!("!{{i32 {start}, i32 {end}}}")))?;
        }
        metadata.unroll(node.op.unroll()).map_or(Ok(()), |id| write!(out, ", !llvm.loop !{id}"))
    }
}

fn overloaded_name(stem: &str, overloads: impl Iterator<Item = Type>) -> String {
    overloads.fold(format!("llvm.{stem}"), |name, ty| format!("{name}.{}", overload_suffix(ty)))
}

fn keywords(op: Op, mut flags: Flags) -> String {
    // LLVM 22 does not take these yet.
    if let Op::Cast(CastOp::UiToFp | CastOp::SiToFp) = op {
        flags -= Flags::FAST_MATH;
    }
    let set = Flags::KEYWORDS.iter().filter(|(flag, _)| flags.contains(*flag));
    set.map(|&(flag, keyword)| match op {
        Op::PtrAdd { .. } if flag == Flags::NO_SIGNED_WRAP && flags.contains(Flags::IN_BOUNDS) => {
            String::new()
        }
        Op::PtrAdd { .. } if flag == Flags::NO_SIGNED_WRAP => " nusw".into(),
        _ => format!(" {keyword}"),
    })
    .collect()
}

fn ordering(ordering: Ordering, scope: Scope) -> String {
    match (ordering, scope) {
        (Ordering::NotAtomic, _) => String::new(),
        (_, Scope::System) => format!(" {}", ordering.keyword()),
        _ => format!(" syncscope(\"{}\") {}", scope.keyword(), ordering.keyword()),
    }
}

fn call_attributes(flags: Flags) -> String {
    let memory = match (flags.contains(Flags::NO_READS), flags.contains(Flags::NO_WRITES)) {
        (true, true) => " memory(none)",
        (true, false) => " memory(write)",
        (false, true) => " memory(read)",
        (false, false) => "",
    };
    [
        (Flags::ALWAYS_INLINE, " alwaysinline"),
        (Flags::CONVERGENT, " convergent"),
        (Flags::NO_INLINE, " noinline"),
    ]
    .into_iter()
    .filter_map(|(flag, keyword)| flags.contains(flag).then_some(keyword))
    .chain([memory])
    .collect()
}
