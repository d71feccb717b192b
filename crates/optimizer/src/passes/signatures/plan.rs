//! How each parameter of a function should be passed.

use std::cell::{LazyCell, OnceCell};

use ptxc_ir::{
    AbiType, Align, Body, Context, EntityRef, FunctionAttributes, Module, Op, Signature,
    SignatureId, SymbolId, Type, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::Object;
use crate::analysis::survey::Survey;
use crate::passes::inline::call_graph::CallGraph;
use crate::unit::Flow;
use crate::{Level, Options};

/// The furthest that a pointer which becomes registers may reach, and the most registers.
const BYTES: u64 = 256;
const FIELDS: usize = 16;

/// A scalar behind a pointer parameter.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Field {
    pub offset: u32,
    pub ty: Type,
    pub is_returned: bool,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Passing {
    AsBefore,
    /// Every call passes this constant, or nothing that matters.
    Constant(Op),
    Fields {
        fields: Vec<Field>,
        size: u64,
    },
}

#[derive(Clone)]
pub(super) struct Plan {
    pub old: Signature,
    pub parameters: Vec<Passing>,
    pub keeps_result: bool,
}

impl Plan {
    /// The fields that the callee hands back, each with its parameter.
    pub fn returned_fields(&self) -> impl Iterator<Item = (usize, Field)> {
        let fields = self.parameters.iter().enumerate().flat_map(|(index, passing)| {
            let fields =
                if let Passing::Fields { fields, .. } = passing { &fields[..] } else { &[] };
            fields.iter().map(move |&field| (index, field))
        });
        fields.filter(|(_, field)| field.is_returned)
    }

    /// The new signature. With returned fields, the result is a struct of the old one and them.
    pub fn signature(&self, context: &mut Context) -> Option<SignatureId> {
        let mut parameters = Vec::new();
        for (passing, &old) in self.parameters.iter().zip(&self.old.parameters) {
            match passing {
                Passing::AsBefore => parameters.push(old),
                Passing::Constant(_) => {}
                Passing::Fields { fields, .. } => {
                    parameters.extend(fields.iter().map(|field| AbiType::from(field.ty)))
                }
            }
        }
        let mut result = if self.keeps_result { self.old.result } else { Type::VOID.into() };
        if self.returned_fields().next().is_some() {
            let fields = self.returned_fields().map(|(_, field)| field.ty);
            let members: Vec<_> =
                self.keeps_result.then_some(result.ty).into_iter().chain(fields).collect();
            result = context.types.intern_struct(&members).ok()?.into();
        }
        Some(context.intern_signature(&Signature { result, parameters, variadic_after: None }))
    }
}

/// What is known of a function that makes calls.
struct Caller {
    survey: OnceCell<Survey>,
    used_calls: FxHashSet<Value>,
}

struct Planner<'a> {
    module: &'a Module,
    graph: &'a CallGraph,
    callers: FxHashMap<SymbolId, Caller>,
}

/// The functions whose calls should change.
pub(super) fn all(module: &Module, options: &Options, graph: &CallGraph) -> Vec<(SymbolId, Plan)> {
    let mut planner = Planner { module, graph, callers: FxHashMap::default() };
    let candidates =
        graph.order.iter().filter(|&&id| options.level > Level::O0 && !graph[id].calls.is_empty());
    candidates.filter_map(|&id| Some((id, planner.plan(id)?))).collect()
}

impl Planner<'_> {
    fn plan(&mut self, id: SymbolId) -> Option<Plan> {
        let (module, calls) = (self.module, &self.graph[id].calls);
        let (context, body) = (&module.context, module.body(id)?);
        let function = context.symbols[id].as_function()?;
        let old = context.signature(function.signature).clone();
        let is_optimized = |id: SymbolId| {
            context.symbols[id]
                .as_function()
                .is_some_and(|found| !found.attributes.contains(FunctionAttributes::OPT_NONE))
        };
        let is_plain = |&(caller, call): &(SymbolId, Value)| {
            is_optimized(caller)
                && module
                    .body(caller)
                    .is_some_and(|body| body[call].op == Op::Call(function.signature))
        };
        let is_changeable = is_optimized(id)
            && !function.is_kernel()
            && !context.symbols[id].linkage.is_interposable();
        if !is_changeable || old.variadic_after.is_some() || !calls.iter().all(is_plain) {
            return None;
        }
        for &(caller, _) in calls {
            let body = module.body(caller)?;
            self.callers.entry(caller).or_insert_with(|| Caller::new(body));
        }

        let pointers: Vec<_> = body
            .parameters()
            .filter(|&value| body[value].ty == Type::PTR)
            .map(|value| {
                let object = old.parameters[value.index()].by_value;
                (value, object.map_or(BYTES, |object| context.types.size(object.ty).min(BYTES)))
            })
            .collect();
        let survey = LazyCell::new(|| Survey::new(context, body, &Flow::new(body), &pointers));
        let mut is_used = vec![false; old.parameters.len()];
        for user in body.all_instructions() {
            body.visit_operands(user, |operand| {
                is_used.get_mut(operand.index()).into_iter().for_each(|is_used| *is_used = true);
            });
        }
        let passing = |parameter: Value| {
            let is_by_value = old.parameters[parameter.index()].by_value.is_some();
            if !is_used[parameter.index()] {
                return Some(Passing::Constant(Op::Poison));
            }
            let constant = self.constant_argument(id, parameter.index()).filter(|_| !is_by_value);
            let may_have_fields = body[parameter].ty == Type::PTR
                && (is_by_value || calls.iter().all(|&call| self.may_pass_stack(call, parameter)));
            constant.or_else(|| {
                may_have_fields.then(|| self.fields(id, &survey, parameter, is_by_value))?
            })
        };
        let parameters: Vec<_> = body
            .parameters()
            .map(passing)
            .map(|found| found.unwrap_or(Passing::AsBefore))
            .collect();
        let keeps_result =
            calls.iter().any(|(caller, call)| self.callers[caller].used_calls.contains(call));
        let is_worth_it = match self.graph.is_only_called(module, id) {
            true => {
                parameters.iter().any(|passing| *passing != Passing::AsBefore)
                    || !keeps_result && old.result.ty != Type::VOID
            }
            false => {
                parameters.iter().any(|passing| matches!(passing, Passing::Fields { .. }))
                    && module.is_root(id)
                    && self.graph[id].references as usize == calls.len()
            }
        };
        is_worth_it.then_some(Plan { old, parameters, keeps_result })
    }

    fn constant_argument(&self, id: SymbolId, index: usize) -> Option<Passing> {
        let argument = |&(caller, call): &(SymbolId, Value)| {
            self.module.body(caller).map(|body| body[body.operands(call)[index + 1]].op)
        };
        let mut arguments = self.graph[id].calls.iter().map(argument);
        let first = arguments
            .next()?
            .filter(|op| matches!(op, Op::Bits(_) | Op::Address { .. } | Op::Zero))?;
        arguments.all(|other| other == Some(first)).then_some(Passing::Constant(first))
    }

    fn fields(
        &self,
        id: SymbolId,
        survey: &Survey,
        parameter: Value,
        is_by_value: bool,
    ) -> Option<Passing> {
        let (types, body) = (&self.module.context.types, self.module.body(id)?);
        let object = survey.place(parameter)?.object;
        survey.objects[object as usize].obstacle.is_none().then_some(())?;
        let mut fields = Vec::new();
        for access in survey.accesses.iter().filter(|access| access.place.object == object) {
            let ty = match body[access.instruction].op {
                Op::Load(_) => body[access.instruction].ty,
                Op::Store(_) => body[body.operands(access.instruction)[1]].ty,
                _ => return None,
            };
            let lane =
                Some(types.element_bits(ty)).filter(|bits| matches!(bits, 8 | 16 | 32 | 64))? / 8;
            let (offset, is_returned) =
                (access.place.offset as u32, access.is_write && !is_by_value);
            fields.extend((0..ty.lanes()).map(|index| Field {
                offset: offset + index * lane,
                ty: ty.element(),
                is_returned,
            }));
        }
        fields.sort_unstable();
        fields.dedup_by(|later, earlier| {
            let is_same =
                later.offset == earlier.offset && types.bits(later.ty) == types.bits(earlier.ty);
            earlier.is_returned |= is_same && later.is_returned;
            is_same
        });
        let end = |field: &Field| u64::from(field.offset) + types.store_size(field.ty);
        let size = end(fields.last()?);
        let is_simple = fields.len() <= FIELDS
            && fields.windows(2).all(|pair| end(&pair[0]) <= pair[1].offset.into());
        let is_passable = |&(caller, call): &(SymbolId, Value)| {
            is_by_value || self.is_private_argument(caller, call, parameter.index(), size)
        };
        (is_simple
            && !survey.objects[object as usize].reaches_outside
            && self.graph[id].calls.iter().all(is_passable))
        .then_some(Passing::Fields { fields, size })
    }

    /// A test that spares most functions their surveys.
    fn may_pass_stack(&self, (caller, call): (SymbolId, Value), parameter: Value) -> bool {
        self.module.body(caller).is_some_and(|body| {
            let argument = body.operands(call)[parameter.index() + 1];
            matches!(Object::of(body, argument), Object::Stack(_) | Object::Unknown)
        })
    }

    /// Whether an argument points to `size` bytes of stack that the callee can reach in no other way.
    fn is_private_argument(&self, caller: SymbolId, call: Value, index: usize, size: u64) -> bool {
        let Some(body) = self.module.body(caller) else { return false };
        let survey = self.callers[&caller]
            .survey
            .get_or_init(|| Survey::new(&self.module.context, body, &Flow::new(body), &[]));
        let arguments = &body.operands(call)[1..];
        survey.place(arguments[index]).is_some_and(|place| {
            let object = &survey.objects[place.object as usize];
            let shares_object = |&&other: &&Value| {
                survey.place(other).is_some_and(|other| other.object == place.object)
            };
            !object.is_captured
                && u64::try_from(place.offset).is_ok_and(|offset| offset + size <= object.size)
                && arguments.iter().filter(shares_object).count() == 1
        })
    }
}

impl Caller {
    fn new(body: &Body) -> Self {
        let mut used_calls = FxHashSet::default();
        for user in body.all_instructions() {
            body.visit_operands(user, |operand| {
                if let Op::Call(_) = body[operand].op {
                    used_calls.insert(operand);
                }
            });
        }
        Self { survey: OnceCell::new(), used_calls }
    }
}

/// The alignment of the callee's copy, which no access to it claims more than.
pub(super) const COPY_ALIGN: Align = Align::of_offset(BYTES);
