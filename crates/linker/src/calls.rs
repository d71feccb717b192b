//! Makes calls agree with the definitions that linking has given them.

use ptxc_ir::{Body, Builder, Context, Module, Op, Signature, Type, Value, Workers};
use rustc_hash::FxHashSet;

/// Gives each direct call its callee's result type, where the call's own result does not matter:
/// Numba declares a function without a result as returning a pointer.
pub fn match_result_types(module: &mut Module, workers: Workers) {
    let context = &module.context;
    let callers = module.definitions_where(workers, |_, body| {
        let is_call = |&value: &Value| matches!(body[value].op, Op::Call(_));
        body.addresses().any(|(_, symbol)| context.symbols[symbol].as_function().is_some())
            && body
                .all_instructions()
                .filter(is_call)
                .any(|call| corrected(context, body, call).is_some())
    });
    for id in callers {
        let Some(mut body) = module.body_mut(id).take() else { continue };
        correct_calls(&mut module.context, &mut body);
        *module.body_mut(id) = Some(body);
    }
}

/// The signature that a call should have, if it differs from its callee's only in the result.
fn corrected(context: &Context, body: &Body, call: Value) -> Option<Signature> {
    let Op::Call(written) = body[call].op else { return None };
    let defined = context.symbols[body.direct_callee(call)?].as_function()?.signature;
    let (written, defined) = (context.signature(written), context.signature(defined));
    (written.result.ty != defined.result.ty)
        .then(|| Signature { result: defined.result, ..written.clone() })
        .filter(|corrected| defined.accepts(corrected))
}

fn correct_calls(context: &mut Context, body: &mut Body) {
    let used: FxHashSet<Value> =
        body.all_instructions().flat_map(|value| body.operands(value)).copied().collect();
    for block in body.blocks().collect::<Vec<_>>() {
        for value in std::mem::take(body.instructions_mut(block)) {
            let is_ignorable =
                |new: &Signature| new.result.ty == Type::VOID || !used.contains(&value);
            let Some(signature) = corrected(context, body, value).filter(is_ignorable) else {
                body.instructions_mut(block).push(value);
                continue;
            };
            let (old, operands) = (body[value], body.operands(value).to_vec());
            let (op, location) =
                (Op::Call(context.intern_signature(&signature)), body.location(value));
            Builder { body, block, location }.append(op, signature.result.ty, old.flags, &operands);
            let unspecified = body.constant(Op::Undef, old.ty);
            body.replace(value, unspecified);
        }
    }
    body.resolve_aliases();
}
