//! Replaces one instruction with the calls of its recipe, lane by lane.

use ptxc_ir::{
    Builder, CastOp, Context, Flags, Function, Linkage, Op, Refusal, Signature, SignatureId,
    Symbol, SymbolId, SymbolKind, Type, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::recipe::Recipe;

type Values = SmallVec<[Value; 4]>;

pub(super) struct Caller<'a> {
    pub context: &'a mut Context,
    pub builder: Builder<'a>,
    /// The functions that calls bind to.
    pub functions: &'a mut FxHashMap<String, SymbolId>,
}

impl Caller<'_> {
    /// Appends what computes the same as `instruction`.
    pub fn expand(&mut self, instruction: Value, recipe: &Recipe) -> Result<Value, Refusal> {
        let body = &*self.builder.body;
        let (ty, operands) = (body[instruction].ty, Values::from_slice(body.operands(instruction)));
        let shape = body[operands[0]].ty;
        let members: SmallVec<[Type; 2]> = match ty.is_aggregate() {
            true => self.context.types.members(ty).map(|member| member.0).collect(),
            false => [ty].into_iter().collect(),
        };
        let lane_types: SmallVec<[Type; 2]> = members.iter().map(|ty| ty.element()).collect();

        let mut results: Values = members.iter().map(|&ty| self.poison(ty)).collect();
        for lane in 0..shape.lanes() {
            let arguments = operands.iter().map(|&operand| self.lane(operand, lane)).collect();
            let parts = self.call_recipe(recipe, arguments, &lane_types)?;
            for (result, part) in results.iter_mut().zip(parts) {
                *result = match shape.is_vector() {
                    true => self.builder.insert_lane(*result, lane, part),
                    false => part,
                };
            }
        }
        if !ty.is_aggregate() {
            return Ok(results[0]);
        }
        let empty = self.poison(ty);
        Ok((0..).zip(results).fold(empty, |whole, (index, member)| {
            self.builder.plain(Op::InsertValue(index), ty, &[whole, member])
        }))
    }

    fn poison(&mut self, ty: Type) -> Value {
        self.builder.body.constant(Op::Poison, ty)
    }

    fn lane(&mut self, value: Value, lane: u32) -> Value {
        let is_vector = self.builder.body[value].ty.is_vector();
        if is_vector { self.builder.extract_lane(value, lane) } else { value }
    }

    /// One scalar for each of `results`.
    fn call_recipe(
        &mut self,
        recipe: &Recipe,
        mut arguments: Values,
        results: &[Type],
    ) -> Result<Values, Refusal> {
        let passed = |ty| match ty {
            Type::F16 | Type::BF16 if recipe.widens => Type::F32,
            _ => ty,
        };
        for argument in &mut arguments {
            let ty = passed(self.builder.body[*argument].ty);
            *argument = self.builder.cast(CastOp::FpExt, *argument, ty);
        }
        arguments.extend(recipe.mode.map(|mode| self.builder.body.bits(Type::I32, mode.into())));

        if let ([callee], [_, _]) = (&recipe.callees[..], results) {
            let pair = self.context.types.intern_struct(results)?;
            let pair = self.call(callee, pair, &arguments)?;
            let member = |(index, &ty)| self.builder.plain(Op::ExtractValue(index), ty, &[pair]);
            return Ok((0..).zip(results).map(member).collect());
        }
        let call_one = |(callee, &ty): (&String, &Type)| {
            let result = self.call(callee, passed(ty), &arguments)?;
            Ok(self.builder.cast(CastOp::FpTrunc, result, ty))
        };
        recipe.callees.iter().zip(results).map(call_one).collect()
    }

    fn call(&mut self, name: &str, result: Type, arguments: &[Value]) -> Result<Value, Refusal> {
        let types: SmallVec<[Type; 4]> =
            arguments.iter().map(|&a| self.builder.body[a].ty).collect();
        let signature = Signature::plain(result, &types);
        let id = self.context.intern_signature(&signature);
        let symbol = self.declare(name, id);
        let function = self.context.symbols[symbol].as_function();
        if !function.is_some_and(|f| self.context.signature(f.signature).accepts(&signature)) {
            return Err(format!("this needs `@{name}`, which the module gives another type").into());
        }
        let callee = self.builder.body.constant(Op::Address { symbol, offset: 0 }, Type::PTR);
        let call = self.builder.call(id, result, callee, arguments);
        if result != Type::VOID {
            self.builder.body[call].flags = Flags::NO_READS | Flags::NO_WRITES;
        }
        Ok(call)
    }

    fn declare(&mut self, name: &str, signature: SignatureId) -> SymbolId {
        *self.functions.entry(name.to_owned()).or_insert_with(|| {
            let kind = SymbolKind::Function(Function::new(signature));
            let position = self.builder.location.position;
            self.context
                .symbols
                .push(Symbol { position, ..Symbol::new(name, Linkage::External, kind) })
        })
    }
}
