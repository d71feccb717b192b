//! Holds a body against the rules of PTX, so that a mistake is named here and not by ptxas.

#[cfg(test)]
mod against_ptxas;
mod declaration;
mod instruction;
mod operand;

use std::fmt::Display;

use ptxc_kernel_metadata::{Features, PtxVersion, Requirement, Target};

pub(crate) use self::declaration::module;
use crate::body::Statement;
use crate::module::Kind;
use crate::{Body, Error, Label, Module, Name, Operand, RegisterClass, Signature, Symbol, print};

/// A requirement, and the first thing in a function that has it.
#[derive(Clone, Debug)]
pub(crate) struct Need {
    requirement: Requirement,
    what: String,
}

/// The rule that is broken.
type Problem = String;

/// The statements from an `open_call` to its `close_call`.
#[derive(Clone, Copy)]
struct Scope {
    start: usize,
    signature: u32,
}

struct Checker<'a> {
    module: &'a Module,
    signature: &'a Signature,
    body: &'a Body,
    /// The calls that are open, the innermost last.
    scopes: Vec<Scope>,
    /// Where each label is placed: at the top level, or in the scope that starts there.
    places: Vec<Option<Option<usize>>>,
    needs: Vec<Need>,
}

/// What `body` needs of a target, if it can be the body of `function`.
pub(crate) fn function(module: &Module, function: Symbol, body: &Body) -> Result<Vec<Need>, Error> {
    let mut checker = Checker::new(module, function, body)?;
    match checker.run() {
        Ok(()) => Ok(checker.needs),
        Err((index, problem)) => {
            let earlier = body.statements[..index].iter();
            Err(Error::Statement {
                function: module.entry(function)?.name.clone(),
                position: 1 + earlier.filter(|each| each.is_whole()).count(),
                statement: print::statement(module, function, body, index)?,
                problem,
            })
        }
    }
}

/// ptxas reads PTX 5.1, the default of sm_70, as 6.0.
fn is_met(requirement: Requirement, target: Target) -> bool {
    let as_six = || Target::new(target.sm(), PtxVersion::new(6, 0));
    requirement.is_met_by(target)
        || target.ptx() == PtxVersion::new(5, 1)
            && as_six().is_ok_and(|six| requirement.is_met_by(six))
}

fn shortfall(what: impl Display, requirement: Requirement, target: Target) -> Problem {
    format!("{what} needs {requirement}, and the target is {target}")
}

impl Statement {
    /// Whether it stands for one call of a method of [`Body`].
    fn is_whole(&self) -> bool {
        !matches!(self, Self::Text(_, Some(_)))
    }
}

impl<'a> Checker<'a> {
    fn new(module: &'a Module, function: Symbol, body: &'a Body) -> Result<Self, Error> {
        let Kind::Function(signature, _) = &module.entry(function)?.kind else {
            return Err(Error::Misuse("only a function has a body"));
        };
        let places = vec![None; body.label_count as usize];
        let (scopes, needs) = (Vec::new(), Vec::new());
        Ok(Self { module, signature, body, scopes, places, needs })
    }

    fn run(&mut self) -> Result<(), (usize, Problem)> {
        for pass in [Self::place_label, Self::statement] {
            for index in 0..self.body.statements.len() {
                self.enter(index).and_then(|()| pass(self, index)).map_err(|why| (index, why))?;
            }
            if let Some(scope) = self.scopes.last() {
                return Err((scope.start, "the call is never closed".into()));
            }
        }
        Ok(())
    }

    fn enter(&mut self, index: usize) -> Result<(), Problem> {
        match self.body.statements[index] {
            Statement::OpenCall(signature) => self.scopes.push(Scope { start: index, signature }),
            Statement::CloseCall => _ = self.scopes.pop().ok_or("no call is open")?,
            _ => {}
        }
        Ok(())
    }

    fn place_label(&mut self, index: usize) -> Result<(), Problem> {
        let body = self.body;
        let label = match body.statements[index..] {
            [Statement::Label(label), ..] => label,
            // Assembly text places a label with `$0:`.
            [Statement::Text(_, Some(operand)), Statement::Text(after, _), ..] => {
                match body.operands[operand as usize] {
                    Operand::Label(label) if body.text[after.range()].starts_with(':') => label,
                    _ => return Ok(()),
                }
            }
            _ => return Ok(()),
        };
        let scope = self.scopes.last().map(|scope| scope.start);
        match self.places.get_mut(label.0 as usize).map(|place| place.replace(scope)) {
            None => Err("the label belongs to another body".into()),
            Some(Some(_)) => Err("the label is placed twice".into()),
            Some(None) => Ok(()),
        }
    }

    fn statement(&mut self, index: usize) -> Result<(), Problem> {
        let body = self.body;
        match body.statements[index] {
            Statement::Instruction { guard, ref mnemonic, operands } => {
                self.instruction(guard, mnemonic, &body.operands[operands.range()])
            }
            Statement::BranchTable(operands) => self.branch_table(&body.operands[operands.range()]),
            Statement::OpenCall(signature) => {
                declaration::signature(&body.signatures[signature as usize], false)
            }
            Statement::InlinedLocation(_) => {
                self.require(Features::INLINED_AT.requirement(), "`inlined_at`")
            }
            Statement::Call { signature, callee } => {
                self.call(signature, body.operands[callee as usize])
            }
            Statement::Text(_, Some(operand)) => self.exists(body.operands[operand as usize]),
            _ => Ok(()),
        }
    }

    fn require(&mut self, requirement: Requirement, what: impl Display) -> Result<(), Problem> {
        if requirement == Requirement::NONE
            || self.needs.iter().any(|need| need.requirement == requirement)
        {
            return Ok(());
        }
        if !is_met(requirement, self.module.target) {
            return Err(shortfall(what, requirement, self.module.target));
        }
        self.needs.push(Need { requirement, what: what.to_string() });
        Ok(())
    }

    fn label(&self, label: Label) -> Result<(), Problem> {
        match self.places.get(label.0 as usize) {
            None => Err("the label belongs to another body".into()),
            Some(None) => Err("the label is never placed".into()),
            Some(Some(Some(start))) if self.scopes.iter().all(|scope| scope.start != *start) => {
                Err("the label lies inside a call, where no branch from outside can go".into())
            }
            Some(Some(_)) => Ok(()),
        }
    }

    fn branch_table(&mut self, operands: &[Operand]) -> Result<(), Problem> {
        self.require(Features::BRANCH_TABLE.requirement(), "`brx.idx`")?;
        match operands {
            [_] => return Err("a branch table needs a label".into()),
            [Operand::Register(index), ..] if index.class == RegisterClass::B32 => {}
            _ => return Err("the index must be a 32-bit register".into()),
        }
        operands.iter().try_for_each(|&operand| self.exists(operand))
    }

    fn open_call(&self) -> Result<&'a Signature, Problem> {
        let scope = self.scopes.last().ok_or("no call is open")?;
        Ok(&self.body.signatures[scope.signature as usize])
    }

    fn call(&mut self, opened_last: u32, callee: Operand) -> Result<(), Problem> {
        let signature = self.open_call()?;
        if !signature.matches(&self.body.signatures[opened_last as usize]) {
            return Err("a call must be made before another is opened".into());
        }
        self.exists(callee)?;
        let kind = match callee {
            Operand::Register(address) if address.class == RegisterClass::B64 => return Ok(()),
            Operand::Name(Name::Symbol(symbol)) => self.module.find(symbol).map(|each| &each.kind),
            _ => None,
        };
        match kind {
            Some(Kind::Function(declared, None) | Kind::Alias(declared, _)) => {
                let differs = "the call's signature differs from the function's";
                if declared.matches(signature) { Ok(()) } else { Err(differs.into()) }
            }
            Some(Kind::Function(..)) => Err("a kernel cannot be called".into()),
            _ => Err("the callee must be a function or a 64-bit register".into()),
        }
    }
}
