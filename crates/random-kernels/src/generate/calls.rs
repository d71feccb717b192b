//! Helper functions, and direct and indirect calls of them.

use super::warp::Team;
use super::{Body, Generator, Known};
use crate::program::{Block, Function, Op, Operand};
use crate::types::{I32, POINTER, Type};
use crate::value::Value;

const MOST_HELPERS: usize = 4;

#[derive(Clone)]
pub struct Signature {
    /// Whether a pointer to the thread's output comes first.
    takes_output: Option<Type>,
    parameters: Vec<Passing>,
    /// For a function that the whole block calls together, the types of the last parameters: the
    /// team's memory. Nothing marks such a function `convergent`, as in NVVM IR.
    takes_team: Option<[Type; 3]>,
    result: Type,
}

impl Signature {
    /// The positions of the parameters that may point to the same memory.
    fn references(&self) -> Vec<usize> {
        let positions = (usize::from(self.takes_output.is_some())..).zip(&self.parameters);
        positions
            .filter(|(_, passing)| matches!(passing, Passing::Reference(_)))
            .map(|(position, _)| position)
            .collect()
    }
}

#[derive(Clone)]
enum Passing {
    Value(Type),
    /// A pointer with so much room.
    Reference(usize),
    Copy(Type),
}

impl Generator {
    pub(super) fn call(&mut self) {
        let is_collective = self.is_whole_block() && self.percent(20);
        self.call_some(is_collective);
    }

    /// Calls a function that waits for the other threads, which must all come here.
    pub(super) fn collective_call(&mut self) {
        self.call_some(true);
    }

    fn call_some(&mut self, is_collective: bool) {
        let team = self.body.team.clone().filter(|_| is_collective);
        let memory = team.map(|Team { counters, exchanges: [a, b], .. }| [counters, a, b]);
        let takes_team = memory.clone().map(|memory| memory.map(|operand| operand.ty));
        let count = self.signatures.len();
        let fitting: Vec<_> =
            (0..count).filter(|&index| self.signatures[index].takes_team == takes_team).collect();
        let callee = if fitting.is_empty() || (count < MOST_HELPERS && self.percent(50)) {
            let signature = Signature { takes_team, ..self.signature() };
            self.helper(signature)
        } else {
            self.one_of(&fitting)
        };
        let signature = self.signatures[callee].clone();
        let mut target = Operand::constant(&POINTER, Value::Function(callee));
        let copies = signature.parameters.iter().any(|passing| matches!(passing, Passing::Copy(_)));
        let uniform = self.body.count.clone();
        if !copies
            && (!is_collective || uniform.is_some())
            && self.signatures.len() < MOST_HELPERS
            && self.percent(20)
        {
            let other =
                Operand::constant(&POINTER, Value::Function(self.helper(signature.clone())));
            let condition = match uniform.filter(|_| is_collective) {
                Some((count, _)) => self.compare("ult", count, Operand::splat(&I32, 6)),
                None => self.condition(),
            };
            target = self.select(condition, target, other);
        }
        let mut operands = vec![target];
        if let Some(ty) = &signature.takes_output {
            operands.push(self.body.output.clone().unwrap_or(Operand::constant(ty, Value::Null)));
        }
        operands.extend(signature.parameters.iter().map(|passing| self.argument(passing)));
        operands.extend(memory.into_iter().flatten());
        let result = self.emit(Op::Call, &signature.result, operands);
        if signature.result != Type::Void {
            self.keep(result);
        }
    }

    fn argument(&mut self, passing: &Passing) -> Operand {
        match passing {
            Passing::Value(ty) => self.operand(ty),
            Passing::Reference(room) => self.pointer_of(&POINTER, *room),
            Passing::Copy(ty) => {
                let object = self.alloca(ty);
                self.initialize(&object, ty);
                self.keep_pointer(object, ty.size()).operand
            }
        }
    }

    fn signature(&mut self) -> Signature {
        let count = self.rng.usize(1..=4);
        let passing = |_| match self.rng.u32(..10) {
            0..3 => Passing::Reference(self.pointer(1).map_or(0, |known| known.room)),
            3 | 4 => Passing::Copy(self.aggregate_type(1)),
            _ => Passing::Value(self.any_type()),
        };
        let mut parameters: Vec<_> = (0..count).map(passing).collect();
        parameters.retain(|passing| !matches!(passing, Passing::Reference(0)));
        let takes_output =
            self.body.output.clone().filter(|_| self.percent(60)).map(|output| output.ty);
        let result = if self.percent(15) { Type::Void } else { self.any_type() };
        Signature { takes_output, parameters, takes_team: None, result }
    }

    /// Adds a function, and returns its number.
    fn helper(&mut self, signature: Signature) -> usize {
        let budget = self.rng.usize(..=6).min(self.body.budget);
        self.body.budget -= budget;
        let body = Body {
            blocks: vec![Block::default()],
            budget,
            // A thread that returned early would miss a barrier.
            exits: if signature.takes_team.is_some() { Vec::new() } else { vec![Vec::new()] },
            ..Body::default()
        };
        let caller = std::mem::replace(&mut self.body, body);
        self.body.output = signature.takes_output.as_ref().map(|ty| self.add_parameter(0, ty));
        signature.parameters.iter().for_each(|passing| self.receive(passing));
        if let Some(types) = &signature.takes_team {
            let [counters, a, b] = types.each_ref().map(|ty| self.add_parameter(0, ty));
            let thread = self.emit(Op::ThreadIndex, &I32, []);
            self.gather_block(thread, counters, [a, b]);
            match self.rng.u32(..4) {
                0 if budget > 0 => self.collective_call(),
                0 | 1 => self.exchange(),
                _ => self.barrier(),
            }
        } else if let [only] = signature.references()[..]
            && self.percent(50)
        {
            self.body.blocks[0].parameters[only].attributes = "noalias ";
        }
        self.statements(budget);
        self.observe_unused(0);
        let mut returns = self.body.exits.pop().unwrap_or_default();
        if !returns.is_empty() {
            returns.push(self.leave());
            self.join(returns);
        }
        let result = (signature.result != Type::Void).then(|| self.variable(&signature.result));
        self.body.blocks[self.body.current].exit.operand = result;
        let function = Function {
            linkage: self.one_of(&["internal ", "internal ", ""]),
            attributes: self.one_of(&["", "", "noinline ", "noinline ", "alwaysinline "]),
            result: signature.result.clone(),
            is_deleted: false,
            blocks: std::mem::replace(&mut self.body, caller).blocks,
        };
        self.program.functions.push(function);
        self.signatures.push(signature);
        self.signatures.len() - 1
    }

    fn receive(&mut self, passing: &Passing) {
        match passing {
            Passing::Value(ty) => {
                let operand = self.add_parameter(0, ty);
                self.keep(operand);
            }
            Passing::Reference(room) => {
                let operand = self.add_parameter(0, &POINTER);
                self.keep_pointer(operand, *room);
            }
            Passing::Copy(ty) => self.receive_copy(ty),
        }
    }

    /// Adds a `byval` parameter.
    pub(super) fn receive_copy(&mut self, ty: &Type) {
        let operand = self.add_parameter(0, &POINTER);
        self.body.blocks[0].parameters.last_mut().expect("it was just added").byval =
            Some(ty.clone());
        self.member_access(&operand, ty);
        self.body.scope.push(Known { operand, room: ty.size() });
        if self.percent(30) {
            self.guarded_overrun();
        }
    }
}
