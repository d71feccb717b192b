//! Prints a program as LLVM text.

use std::fmt::{self, Display, Formatter, from_fn};

use num_traits::Zero;

use crate::program::{
    Exit, Flags, Function, Instruction, Op, Operand, Parameter, Program, Source, Storage,
};
use crate::types::{BFLOAT, HALF, I1, Type};
use crate::value::{Value, signed};

pub const KERNEL_NAME: &str = "kernel";

pub fn commas(items: impl Iterator<Item = impl Display> + Clone) -> impl Display {
    from_fn(move |f| {
        let mut items = items.clone().enumerate();
        items.try_for_each(|(index, item)| write!(f, "{}{item}", if index > 0 { ", " } else { "" }))
    })
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let short = if self.has_short_pointers { "-p3:32:32-p4:32:32-p5:32:32" } else { "" };
        writeln!(f, "target datalayout = \"e{short}-i64:64-i128:128-v16:16-v32:32-n16:32:64\"")?;
        writeln!(f, "target triple = \"nvptx64-nvidia-cuda\"")?;
        for (index, global) in self.globals.iter().enumerate() {
            let Storage::Variable { space, initializer } = &global.storage else { continue };
            if global.ty == Type::Void {
                continue;
            }
            let kind = if global.is_constant { "constant" } else { "global" };
            write!(f, "@g{index} = internal addrspace({space}) {kind} {} ", global.ty)?;
            match initializer {
                Some(value) => write!(f, "{}", constant(value, &global.ty))?,
                None => f.write_str("undef")?,
            }
            writeln!(f, ", align {}", global.align)?;
        }
        let mut printer = Printer { program: self, f, loop_hints: Vec::new() };
        (0..self.functions.len()).try_for_each(|index| printer.function(index))?;
        for (id, hint) in printer.loop_hints.iter().enumerate() {
            writeln!(f, "!{id} = distinct !{{!{id}, !{{{hint}}}}}")?;
        }
        Ok(())
    }
}

struct Printer<'a, 'f> {
    program: &'a Program,
    f: &'a mut Formatter<'f>,
    loop_hints: Vec<&'static str>,
}

impl Printer<'_, '_> {
    fn function(&mut self, index: usize) -> fmt::Result {
        let function = &self.program.functions[index];
        let Function { linkage, attributes, result, .. } = function;
        let is_kernel = index + 1 == self.program.functions.len();
        if function.is_deleted {
            return Ok(());
        }
        let name = if is_kernel { KERNEL_NAME.to_owned() } else { format!("f{index}") };
        let parameters = function.parameters().iter();
        let parameters = commas(parameters.map(|p| format!("{}%v{}", declared(p), p.register)));
        writeln!(self.f, "\ndefine {linkage}{result} @{name}({parameters}) {attributes}{{")?;
        for (label, block) in function.blocks.iter().enumerate() {
            writeln!(self.f, "b{label}:")?;
            if label > 0 {
                self.phis(function, label)?;
            }
            for instruction in &block.instructions {
                self.f.write_str("  ")?;
                if instruction.ty != Type::Void {
                    write!(self.f, "%v{} = ", instruction.register)?;
                }
                self.instruction(instruction)?;
                self.f.write_str("\n")?;
            }
            self.exit(&block.exit)?;
        }
        self.f.write_str("}\n")
    }

    fn phis(&mut self, function: &Function, label: usize) -> fmt::Result {
        let edges: Vec<_> = function.edges_to(label).collect();
        for (index, phi) in function.blocks[label].parameters.iter().enumerate() {
            let incoming = edges
                .iter()
                .map(|(from, e)| format!("[ {}, %b{from} ]", bare(&e.arguments[index])));
            writeln!(self.f, "  %v{} = phi {} {}", phi.register, phi.ty, commas(incoming))?;
        }
        Ok(())
    }

    fn exit(&mut self, exit: &Exit) -> fmt::Result {
        let f = &mut *self.f;
        match (&exit.operand, &exit.edges[..]) {
            (None, []) if exit.is_failure => {
                write!(f, "  call void @llvm.nvvm.exit()\n  unreachable")?
            }
            (None, []) => write!(f, "  ret void")?,
            (Some(result), []) => write!(f, "  ret {result}")?,
            (None, [edge, ..]) => write!(f, "  br label %b{}", edge.target)?,
            (Some(condition), [no, yes]) if condition.ty == I1 && exit.cases[0].is_true() => {
                write!(f, "  br {condition}, label %b{}, label %b{}", yes.target, no.target)?;
            }
            (Some(selector), [default, edges @ ..]) => {
                write!(f, "  switch {selector}, label %b{} [", default.target)?;
                for (case, edge) in exit.cases.iter().zip(edges) {
                    write!(f, " {}, label %b{}", typed(case, &selector.ty), edge.target)?;
                }
                f.write_str(" ]")?;
            }
        }
        if let Some(hint) = exit.loop_hint {
            write!(f, ", !llvm.loop !{}", self.loop_hints.len())?;
            self.loop_hints.push(hint);
        }
        f.write_str("\n")
    }

    fn instruction(&mut self, instruction: &Instruction) -> fmt::Result {
        let Instruction { ty, op, operands, flags, align, .. } = instruction;
        let f = &mut *self.f;
        let all = commas(operands.iter());
        let pair = from_fn(|f| write!(f, "{}, {}", operands[0], bare(&operands[1])));
        match op {
            Op::Binary(name) => write!(f, "{name} {flags}{pair}"),
            Op::Negate => write!(f, "fneg {flags}{all}"),
            Op::Compare(predicate) => {
                let name = if operands[0].ty.has_float_lanes() { "fcmp" } else { "icmp" };
                write!(f, "{name} {flags}{predicate} {pair}")
            }
            Op::Cast(name) => write!(f, "{name} {flags}{all} to {ty}"),
            Op::Select => write!(f, "select {all}"),
            Op::Freeze => write!(f, "freeze {all}"),
            Op::ExtractLane => write!(f, "extractelement {all}"),
            Op::InsertLane => write!(f, "insertelement {all}"),
            Op::Shuffle(lanes) => {
                let mask = commas(lanes.iter().map(|lane| format!("i32 {lane}")));
                write!(f, "shufflevector {all}, <{} x i32> <{mask}>", lanes.len())
            }
            Op::ExtractMember(index) => write!(f, "extractvalue {all}, {index}"),
            Op::InsertMember(index) => write!(f, "insertvalue {all}, {index}"),
            Op::Alloca(object) => write!(f, "alloca {object}, align {align}"),
            Op::Address(element) => write!(f, "getelementptr {flags}{element}, {all}"),
            Op::Load => write!(f, "load {flags}{ty}, {all}, align {align}"),
            Op::Store => write!(f, "store {flags}{}, {}, align {align}", operands[1], operands[0]),
            Op::Atomic { name, ordering } => write!(f, "atomicrmw {name} {all} {ordering}"),
            Op::CompareExchange => write!(f, "cmpxchg {all} monotonic monotonic"),
            Op::Call => self.call(ty, &operands[0], &operands[1..]),
            _ => intrinsic_call(f, instruction),
        }
    }

    fn call(&mut self, result: &Type, callee: &Operand, arguments: &[Operand]) -> fmt::Result {
        let arguments = arguments.iter().enumerate().map(|(index, argument)| match callee.source {
            Source::Constant(Value::Function(function)) => {
                let parameter = &self.program.functions[function].parameters()[index];
                format!("{}{}", declared(parameter), bare(argument))
            }
            _ => argument.to_string(),
        });
        write!(self.f, "call {result} {}({})", bare(callee), commas(arguments))
    }
}

fn intrinsic_call(f: &mut Formatter<'_>, instruction: &Instruction) -> fmt::Result {
    let Instruction { ty, op, operands, flags, align, .. } = instruction;
    let suffix = |index: usize| operands[index].ty.suffix();
    let name = match *op {
        Op::Intrinsic(name @ ("scmp" | "ucmp" | "fptosi.sat" | "fptoui.sat")) => {
            format!("{name}.{}.{}", ty.suffix(), suffix(0))
        }
        Op::Intrinsic(name) => format!("{name}.{}", suffix(0)),
        Op::WithOverflow(name) => format!("{name}.with.overflow.{}", suffix(0)),
        Op::Reduce(name) => format!("vector.reduce.{name}.{}", suffix(operands.len() - 1)),
        Op::Assume => "assume".to_owned(),
        Op::Lifetime(name) => format!("lifetime.{name}.p0"),
        Op::Copy(name) => format!("{name}.{}.{}.{}", suffix(0), suffix(1), suffix(2)),
        Op::Fill => format!("memset.{}.{}", suffix(0), suffix(2)),
        Op::ThreadIndex => "nvvm.read.ptx.sreg.tid.x".to_owned(),
        Op::Barrier => "nvvm.barrier.cta.sync.aligned.all".to_owned(),
        Op::WarpShuffle(mode) => format!("nvvm.shfl.sync.{mode}.i32"),
        Op::Vote(mode) => format!("nvvm.vote.{mode}.sync"),
        _ => unreachable!("{op:?} is no intrinsic"),
    };
    let moves_bytes = matches!(op, Op::Copy(_) | Op::Fill);
    let arguments = operands.iter().map(|operand| match moves_bytes && operand.ty.is_pointer() {
        true => format!("{} align {align} {}", operand.ty, bare(operand)),
        false => operand.to_string(),
    });
    write!(f, "call {flags}{ty} @llvm.{name}({}", commas(arguments))?;
    if moves_bytes || matches!(op, Op::Intrinsic("abs" | "ctlz" | "cttz")) {
        write!(f, ", i1 {}", flags.contains(Flags::EDGE_IS_POISON))?;
    }
    f.write_str(")")
}

/// A parameter's type and attributes, and a space.
fn declared(parameter: &Parameter) -> impl Display {
    from_fn(|f| {
        write!(f, "{} {}", parameter.ty, parameter.attributes)?;
        parameter.byval.iter().try_for_each(|ty| write!(f, "byval({ty}) align {} ", ty.align()))
    })
}

impl Display for Flags {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut keywords = self.difference(Self::EDGE_IS_POISON).iter_names();
        keywords.try_for_each(|(name, _)| write!(f, "{} ", name.to_lowercase()))
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, bare(self))
    }
}

fn bare(operand: &Operand) -> impl Display {
    from_fn(|f| match &operand.source {
        Source::Register(register) => write!(f, "%v{register}"),
        Source::Constant(value) => constant(value, &operand.ty).fmt(f),
    })
}

fn typed(value: &Value, ty: &Type) -> String {
    format!("{ty} {}", constant(value, ty))
}

pub fn constant(value: &Value, ty: &Type) -> impl Display {
    from_fn(move |f| match (value, ty) {
        (Value::Bits(bits), Type::Float(HALF)) => write!(f, "0xH{bits:04X}"),
        (Value::Bits(bits), Type::Float(BFLOAT)) => write!(f, "0xR{bits:04X}"),
        (Value::Bits(bits), Type::Float(format)) => {
            write!(f, "0x{:016X}", format.decode(bits).to_bits())
        }
        (Value::Bits(bits), Type::Int(1)) => write!(f, "{}", !bits.is_zero()),
        (Value::Bits(bits), _) => write!(f, "{}", signed(bits, ty.bits())),
        (Value::Pointer(pointer), _) => write!(f, "@g{}", pointer.object),
        (Value::Function(index), _) => write!(f, "@f{index}"),
        (Value::Null, _) => f.write_str("null"),
        (Value::Unset(keyword), _) => f.write_str(keyword),
        (Value::List(members), _) => {
            let list = commas(members.iter().enumerate().map(|(i, m)| typed(m, ty.member(i))));
            match ty {
                _ if *value == Value::splat(ty, 0) => f.write_str("zeroinitializer"),
                _ if *value == Value::unset(ty, "poison") => f.write_str("poison"),
                _ if *value == Value::unset(ty, "undef") => f.write_str("undef"),
                Type::Vector(..) => write!(f, "<{list}>"),
                Type::Array(..) => write!(f, "[{list}]"),
                _ => write!(f, "{{ {list} }}"),
            }
        }
    })
}
