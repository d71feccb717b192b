//! The body of one function: its blocks, variables and constants.

use ptxc_ir::{self as ir, Flags, FloatType, Op, SymbolId};
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::{Global, ModuleBuilder, Owner, Type};

/// A parameter, a constant or an operation's result. It can be used where its definition is sure to have run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value(pub(super) Owner, pub(super) ir::Value);

/// A run of operations that ends in a jump, a branch or a return.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block(Owner, ir::Block);

/// A place that can be set and read in any block. The optimiser keeps it in registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable(Value, Type);

/// Appends operations to a function, from [`ModuleBuilder::define`].
#[derive(Debug)]
pub struct FunctionBuilder<'a> {
    pub(super) module: &'a mut ModuleBuilder,
    pub(super) id: Option<SymbolId>,
    pub(super) owner: Owner,
    pub(super) body: ir::Body,
    pub(super) block: ir::Block,
    location: ir::Location,
    /// Stack objects, which go in front of the entry block in the end.
    frame: Vec<ir::Value>,
    pub(super) alias_scopes: u64,
}

/// Blocks, variables and constants.
impl<'a> FunctionBuilder<'a> {
    pub(super) fn new(module: &'a mut ModuleBuilder, id: Option<SymbolId>) -> Self {
        let context = &module.module.ir.context;
        let signature = id
            .and_then(|id| context.symbols[id].as_function())
            .map(|function| context.signature(function.signature));
        let mut body = ir::Body::new(
            signature.iter().flat_map(|signature| &signature.parameters).map(|abi| abi.ty),
        );
        let block = body.add_block();
        Self {
            module,
            id,
            owner: Owner::new(),
            body,
            block,
            location: ir::Location::default(),
            frame: Vec::new(),
            alias_scopes: 0,
        }
    }

    pub(super) fn context(&mut self) -> &mut ir::Context {
        &mut self.module.module.ir.context
    }

    /// Keeps a misuse, and returns a stand-in for the value that was asked for.
    #[track_caller]
    pub(super) fn refuse(&mut self, problem: &str) -> Value {
        let name = self.id.map(|id| self.context().symbols[id].name.clone()).unwrap_or_default();
        self.module.refuse(format!("in `{name}`, {problem}"));
        Value(self.owner, self.body.constant(Op::Poison, ir::Type::I32))
    }

    #[track_caller]
    pub(super) fn own(&mut self, value: Value) -> ir::Value {
        if value.0 == self.owner {
            value.1
        } else {
            self.refuse("a value belongs to another function").1
        }
    }

    #[track_caller]
    pub(super) fn own_block(&mut self, block: Block) -> ir::Block {
        if block.0 != self.owner {
            self.refuse("a block belongs to another function");
            return self.block;
        }
        block.1
    }

    #[track_caller]
    pub(super) fn append(&mut self, op: Op, ty: ir::Type, operands: &[Value]) -> Value {
        // A closure would not pass its caller on.
        let mut own = Vec::with_capacity(operands.len());
        for &operand in operands {
            own.push(self.own(operand));
        }
        let location = self.location();
        let mut builder = ir::Builder { body: &mut self.body, block: self.block, location };
        Value(self.owner, builder.plain(op, ty, &own))
    }

    /// Like `append`, for an operation that gives a structure. Returns its members.
    #[track_caller]
    pub(super) fn append_with_results(
        &mut self,
        op: Op,
        ty: ir::Type,
        operands: &[Value],
    ) -> Vec<Value> {
        let all = self.append(op, ty, operands);
        let members: Vec<_> = self.context().types.members(ty).map(|member| member.0).collect();
        let mut results = Vec::new();
        for (index, member) in (0..).zip(members) {
            results.push(self.append(Op::ExtractValue(index), member, &[all]));
        }
        results
    }

    #[track_caller]
    fn location(&mut self) -> ir::Location {
        ir::Location { position: self.module.here(), ..self.location }
    }

    /// The declaration of the function, unless the body is being thrown away.
    pub(super) fn declaration(&mut self) -> Option<&mut ir::Function> {
        let id = self.id?;
        self.context().symbols[id].as_function_mut()
    }

    /// The type of a value.
    pub fn type_of(&self, value: Value) -> Type {
        if value.0 == self.owner { Type(self.body[value.1].ty) } else { Type::VOID }
    }

    /// The function's parameter with this index.
    #[track_caller]
    pub fn parameter(&mut self, index: usize) -> Value {
        match self.body.parameters().nth(index) {
            Some(parameter) => Value(self.owner, parameter),
            None => self.refuse(&format!("there is no parameter {index}")),
        }
    }

    /// A new, empty block.
    pub fn block(&mut self) -> Block {
        Block(self.owner, self.body.add_block())
    }

    /// Makes further operations go to the end of `block`.
    #[track_caller]
    pub fn switch_to(&mut self, block: Block) {
        self.block = self.own_block(block);
    }

    /// Says where in the user's program further operations come from, for profilers.
    #[track_caller]
    pub fn set_source_line(&mut self, file: &str, line: u32, column: u16) {
        let file = ir::SourceFile { directory: String::new(), name: file.to_owned() };
        match u16::try_from(self.context().files.insert_full(file).0) {
            Ok(file) => self.location = ir::Location { line, column, file, ..self.location },
            Err(_) => _ = self.refuse("lines come from more than the limit of 65,536 files"),
        }
    }

    /// A new variable. It holds an unspecified value until it is set.
    #[track_caller]
    pub fn variable(&mut self, ty: Type) -> Variable {
        Variable(self.local_array(ty, 1), ty)
    }

    /// Gives a variable a value of its type.
    #[track_caller]
    pub fn set(&mut self, variable: Variable, value: Value) {
        if self.type_of(value) != variable.1 {
            self.refuse("a variable is set to a value of another type or function");
        }
        self.store(variable.0, value);
    }

    /// The value that a variable was last set to.
    #[track_caller]
    pub fn get(&mut self, variable: Variable) -> Value {
        self.load(variable.1, variable.0)
    }

    /// The address of an array that each thread has to itself.
    #[track_caller]
    pub fn local_array(&mut self, element: Type, length: u64) -> Value {
        let types = &self.context().types;
        let op = Op::Alloca {
            size: types.size(element.0).saturating_mul(length),
            align: types.align(element.0),
        };
        let location = self.location();
        let object = self.body.create(op, ir::Type::PTR, Flags::empty(), &[], location);
        self.frame.push(object);
        Value(self.owner, object)
    }

    /// An integer constant, wrapped to its type; in a vector, in every lane.
    #[track_caller]
    pub fn int(&mut self, ty: Type, number: i128) -> Value {
        if !ty.0.has_int_lanes() {
            return self.refuse("an integer constant is given a type that is no integer");
        }
        let mut limbs = vec![
            (number >> 127) as u64;
            self.context().types.element_bits(ty.0).div_ceil(64).max(2) as usize
        ];
        limbs[..2].copy_from_slice(&[number as u64, (number >> 64) as u64]);
        let lane = self.body.wide(ty.0.element(), &limbs);
        Value(self.owner, self.body.splat(ty.0, lane))
    }

    /// A floating-point constant, rounded to its type; in a vector, in every lane.
    #[track_caller]
    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        fn rounded<F: Float>(number: f64) -> u64
        where
            Double: FloatConvert<F>,
        {
            Double::from_bits(number.to_bits().into()).convert(&mut false).value.to_bits() as u64
        }
        let bits = match ty.0.element().float_type() {
            Some(FloatType::F16) => rounded::<Half>(number),
            Some(FloatType::BF16) => rounded::<BFloat>(number),
            Some(FloatType::F32) => rounded::<Single>(number),
            Some(FloatType::F64) => number.to_bits(),
            _ => return self.refuse("a floating-point constant is given a type that is no float"),
        };
        let lane = self.body.bits(ty.0.element(), bits);
        Value(self.owner, self.body.splat(ty.0, lane))
    }

    /// A value that nothing may depend on, such as a vector whose lanes are all to be replaced.
    #[track_caller]
    pub fn poison(&mut self, ty: Type) -> Value {
        if ty == Type::VOID {
            return self.refuse("a constant is given the type `VOID`");
        }
        Value(self.owner, self.body.constant(Op::Poison, ty.0))
    }

    /// The generic address of a variable at module scope.
    #[track_caller]
    pub fn address_of(&mut self, global: Global) -> Value {
        self.address(global.0, global.1)
    }

    #[track_caller]
    pub(super) fn address(&mut self, owner: Owner, symbol: SymbolId) -> Value {
        if owner != self.module.owner {
            return self.refuse("a function or variable belongs to another module");
        }
        Value(self.owner, self.body.constant(Op::Address { symbol, offset: 0 }, ir::Type::PTR))
    }
}

impl Drop for FunctionBuilder<'_> {
    fn drop(&mut self) {
        let entry = self.body.entry();
        self.body.instructions_mut(entry).splice(0..0, self.frame.drain(..));
        if let Some(id) = self.id {
            *self.module.module.ir.body_mut(id) = Some(std::mem::take(&mut self.body));
        }
    }
}
