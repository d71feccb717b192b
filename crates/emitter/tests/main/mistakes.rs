//! Each mistake is an error that says what is wrong, and ptxas agrees that it is one.

use std::fmt::Write;

use ptxc_emitter::RegisterClass::{B16, B32, B64, Pred};
use ptxc_emitter::{
    Body, Guard, KernelMetadata, Label, Linkage, Mnemonic, Module, Name, Opcode, Operand,
    Parameter, Register, Signature, SpecialRegister, StateSpace, StoredAddress, Symbol, Type,
    Variable,
};
use ptxc_test_support::assemble_relocatable;

const WORD: Parameter = Parameter::scalar(Type::B32);

/// A device function `f` for sm_75 that takes and returns a word, and things for it to name.
struct Draft {
    module: Module,
    body: Body,
    function: Symbol,
    /// Defined elsewhere, with the same signature.
    helper: Symbol,
    tile: Symbol,
    flag: Register,
    half: Register,
    word: Register,
    long: Register,
    label: Label,
}

fn signature() -> Signature {
    Signature::new([WORD], Some(WORD))
}

impl Draft {
    fn new() -> Self {
        let (mut module, mut body) = (super::module("sm_75"), Body::new());
        let helper = module.declare_function("helper", Linkage::Extern, signature());
        let function = module.declare_function("f", Linkage::Visible, signature());
        let tile = Variable::array(StateSpace::Shared, Type::U32, 8);
        let tile = module.declare_variable("tile", Linkage::Internal, tile);
        let [flag, half, word, long] = [Pred, B16, B32, B64].map(|class| body.register(class));
        let label = body.label();
        Self { module, body, function, helper, tile, flag, half, word, long, label }
    }

    fn push<const N: usize>(&mut self, mnemonic: &str, operands: [Operand; N]) {
        self.body.push(Mnemonic::from_spelling(mnemonic).unwrap(), operands);
    }

    fn in_call(&mut self, fill: impl FnOnce(&mut Self)) {
        self.body.open_call(signature());
        fill(self);
        self.body.close_call();
    }

    fn declare(&mut self, linkage: Linkage, variable: Variable) -> Symbol {
        self.module.declare_variable("v", linkage, variable)
    }

    fn define(&mut self, function: Symbol) {
        self.module.define(self.module.render(function, &super::returning()).unwrap());
    }

    fn ours(&self) -> Result<String, ptxc_emitter::Error> {
        let mut module = self.module.clone();
        module.define(module.render(self.function, &self.body)?);
        module.to_ptx()
    }

    /// Whether ptxas takes the text, where there is any.
    fn assembles(mut self) -> bool {
        self.module.render_unchecked(self.function, &self.body).is_ok_and(|definition| {
            self.module.define(definition);
            assemble_relocatable(&self.module.to_string()).is_ok()
        })
    }
}

type Case = (&'static str, fn(&mut Draft));

/// `push!(draft, "add.u32", a, b)`, where each operand is anything that converts to one.
macro_rules! push {
    ($draft:ident, $mnemonic:literal $(, $operand:expr)*) => {{
        let operands = [$(Operand::from($operand)),*];
        $draft.push($mnemonic, operands)
    }};
}

#[track_caller]
fn messages(cases: &[Case], ptxas_accepts: bool) -> String {
    let (mut messages, mut disputed) = (String::new(), Vec::new());
    for (name, make) in cases {
        let mut draft = Draft::new();
        make(&mut draft);
        let error = draft.ours().err().unwrap_or_else(|| panic!("accepted: {name}"));
        writeln!(messages, "{name}\n    {error}").unwrap();
        if draft.assembles() != ptxas_accepts {
            disputed.push(name);
        }
    }
    assert!(disputed.is_empty(), "ptxas disagrees on {disputed:?}");
    messages
}

#[test]
fn in_an_instruction() {
    let cases: &[Case] = &[
        ("too few operands", |d| push!(d, "add.u32", d.word, d.word)),
        ("a register of the wrong width", |d| push!(d, "add.u32", d.word, d.long, 1)),
        ("no type", |d| push!(d, "add", d.word, d.word, 1)),
        ("one type of two", |d| push!(d, "cvt.u32", d.word, d.half)),
        ("a type that the opcode lacks", |d| push!(d, "and.u32", d.word, d.word, 1)),
        ("bf16 on sm_75", |d| push!(d, "add.bf16", d.half, d.half, d.half)),
        ("a version that is too old", |d| push!(d, "abs.f16", d.half, d.half)),
        ("a register that the target lacks", |d| {
            push!(d, "mov.u32", d.word, SpecialRegister::ClusterCtaRank)
        }),
        ("no rounding", |d| push!(d, "fma.f32", d.word, d.word, d.word, d.word)),
        ("two roundings", |d| push!(d, "add.rn.rz.f32", d.word, d.word, d.word)),
        ("a modifier of another type", |d| push!(d, "add.ftz.f64", d.long, d.long, d.long)),
        ("modifiers that do not go together", |d| {
            push!(d, "ld.volatile.global.nc.u32", d.word, d.long.at(0))
        }),
        ("a literal as the result", |d| push!(d, "mov.u32", 1, d.word)),
        ("an unwanted source", |d| push!(d, "add.u32", d.word, Operand::Sink, 1)),
        ("an integer in a float operand", |d| push!(d, "mul.f32", d.word, d.word, 2)),
        ("a special register in arithmetic", |d| {
            push!(d, "add.u32", d.word, SpecialRegister::TidX, 1)
        }),
        ("a barrier that does not exist", |d| push!(d, "bar.sync", 16)),
        ("an address without brackets", |d| push!(d, "ld.global.u32", d.word, d.long)),
        ("a short address of global memory", |d| push!(d, "ld.global.u32", d.word, d.word.at(0))),
        ("another state space", |d| push!(d, "ld.global.u32", d.word, Operand::from(d.tile).at(0))),
        ("a vector that is too short", |d| {
            push!(d, "ld.v4.u32", d.body.vector([d.word.into(); 2]), d.long.at(0))
        }),
        ("a guard that is no predicate", |d| {
            d.body.push_guarded(Guard::when(d.word), Opcode::Ret, [])
        }),
        ("a parameter that does not exist", |d| {
            push!(d, "ld.param.u32", d.word, Name::Parameter(1).at(0))
        }),
        ("a store to a parameter", |d| push!(d, "st.param.u32", Name::Parameter(0).at(0), 1)),
        ("a load of the result", |d| push!(d, "ld.param.u32", d.word, Name::Result.at(0))),
        ("an empty frame", |d| push!(d, "mov.u64", d.long, Name::Frame)),
        ("another body's register", |d| {
            let foreign = d.body.clone().register(B32);
            push!(d, "mov.u32", foreign, 1)
        }),
        ("another module's symbol", |d| push!(d, "mov.u64", d.long, Draft::new().tile)),
    ];
    insta::assert_snapshot!(messages(cases, false));
}

#[test]
fn in_labels_and_calls() {
    let cases: &[Case] = &[
        ("an unplaced label", |d| push!(d, "bra", d.label)),
        ("an unplaced label in a table", |d| d.body.branch_table(d.word, [d.label])),
        ("a label placed twice", |d| (0..2).for_each(|_| d.body.place(d.label))),
        ("an empty table", |d| d.body.branch_table(d.word, [])),
        ("a wide index", |d| {
            d.body.place(d.label);
            d.body.branch_table(d.long, [d.label])
        }),
        ("a branch into a call", |d| {
            push!(d, "bra", d.label);
            d.in_call(|d| d.body.place(d.label))
        }),
        ("a call left open", |d| d.body.open_call(signature())),
        ("a call never opened", |d| d.body.call(d.helper)),
        ("a call closed twice", |d| {
            d.in_call(|d| d.body.call(d.helper));
            d.body.close_call()
        }),
        ("an argument outside a call", |d| push!(d, "st.param.b32", Name::Argument(0).at(0), 1)),
        ("an argument too many", |d| {
            d.in_call(|d| push!(d, "st.param.b32", Name::Argument(1).at(0), 1))
        }),
        ("a guarded argument", |d| {
            let store = Opcode::St.with(StateSpace::Param).with(Type::B32);
            d.in_call(|d| {
                d.body.push_guarded(
                    Guard::when(d.flag),
                    store,
                    [Name::Argument(0).at(0), 1.into()],
                );
                d.body.call(d.helper)
            })
        }),
        ("another signature", |d| {
            d.body.open_call(Signature::new([Parameter::scalar(Type::B64)], Some(WORD)));
            d.body.call(d.helper);
            d.body.close_call()
        }),
        ("a call of a variable", |d| d.in_call(|d| d.body.call(d.tile))),
        ("a call of a kernel", |d| {
            let kernel = d.module.declare_kernel("k", Linkage::Visible, [], &KernelMetadata::new());
            let kernel = kernel.unwrap();
            d.define(kernel);
            d.body.open_call(Signature::default());
            d.body.call(kernel);
            d.body.close_call()
        }),
    ];
    insta::assert_snapshot!(messages(cases, false));
}

#[test]
fn in_a_module() {
    fn scalar(space: StateSpace) -> Variable {
        Variable::scalar(space, Type::U32)
    }
    fn extern_taking(d: &mut Draft, parameter: Parameter) {
        d.module.declare_function("g", Linkage::Extern, Signature::new([parameter], None));
    }
    let cases: &[Case] = &[
        ("two definitions", |d| d.define(d.function)),
        ("no definition", |d| {
            let missing = d.module.declare_function("g", Linkage::Internal, signature());
            d.in_call(|d| d.body.call(missing))
        }),
        ("a definition of an extern function", |d| d.define(d.helper)),
        ("a target lowered too far", |d| {
            let other = d.module.declare_function("g", Linkage::Visible, signature());
            let mut body = d.body.clone();
            body.push(Opcode::Add.with(Type::F16), [d.half.into(); 3]);
            d.module.define(d.module.render(other, &body).unwrap());
            d.module.set_target("sm_50".parse().unwrap())
        }),
        ("a bound that cannot be left out", |d| {
            d.module.set_target("sm_110".parse().unwrap());
            let bounds = "reqntid=32 cluster_dim=2 blocksareclusters".parse().unwrap();
            let kernel = d.module.declare_kernel("k", Linkage::Visible, [], &bounds).unwrap();
            d.define(kernel);
            d.module.set_target("sm_80".parse().unwrap())
        }),
        ("a local variable", |d| _ = d.declare(Linkage::Internal, scalar(StateSpace::Local))),
        ("an alignment of 3", |d| {
            d.declare(Linkage::Visible, scalar(StateSpace::Global).with_align(3));
        }),
        ("managed constants", |d| {
            d.declare(Linkage::Visible, scalar(StateSpace::Const).with_managed(true));
        }),
        ("common constants", |d| _ = d.declare(Linkage::Common, scalar(StateSpace::Const))),
        ("a variable of bf16", |d| {
            d.declare(Linkage::Visible, Variable::scalar(StateSpace::Global, Type::BF16));
        }),
        ("bytes of an address on an old version", |d| {
            let bytes =
                d.declare(Linkage::Visible, Variable::array(StateSpace::Global, Type::U8, 8));
            d.module.initialize(bytes, [], [StoredAddress::new(0, 2, d.function)]).unwrap()
        }),
        ("a parameter of bf16", |d| extern_taking(d, Parameter::scalar(Type::BF16))),
        ("a parameter aligned to 0", |d| extern_taking(d, Parameter::bytes(8, 0))),
        ("a device function's pointer", |d| {
            extern_taking(d, Parameter::pointer(Type::U64, Some(StateSpace::Global), 4))
        }),
    ];
    insta::assert_snapshot!(messages(cases, false));
}

#[test]
fn that_ptxas_lets_through() {
    let cases: &[Case] = &[
        ("an f32 literal in an f64 operand", |d| push!(d, "add.f64", d.long, d.long, 1.5f32)),
        ("a function as a float", |d| push!(d, "add.f32", d.word, d.word, d.helper)),
    ];
    insta::assert_snapshot!(messages(cases, true));
}

#[test]
fn what_only_looks_like_one_is_accepted() {
    let cases: &[Case] = &[
        ("a label that nothing names", |_| {}),
        ("a label that text places", |d| {
            push!(d, "bra", d.label);
            d.body.assembly("$0:", [d.label.into()]).unwrap()
        }),
        ("a branch out of a call", |d| {
            d.in_call(|d| push!(d, "bra", d.label));
            d.body.place(d.label)
        }),
        ("a call with other types of the same size", |d| {
            let number = Parameter::scalar(Type::F32);
            d.body.open_call(Signature::new([number], Some(number)));
            d.body.call(d.helper);
            d.body.close_call()
        }),
        ("an unwanted old value", |d| push!(d, "atom.add.u32", Operand::Sink, d.long.at(0), 1)),
        ("an unwanted half", |d| {
            push!(d, "mov.b32", d.body.vector([d.half.into(), Operand::Sink]), d.word)
        }),
        ("a function's address in memory", |d| push!(d, "st.u64", d.long.at(0), d.helper)),
        ("an f64 literal in an f32 operand", |d| push!(d, "add.f32", d.word, d.word, 1.5f64)),
        ("a guarded result", |d| {
            let store = Opcode::St.with(StateSpace::Param).with(Type::B32);
            d.body.push_guarded(Guard::when(d.flag), store, [Name::Result.at(0), 1.into()]);
        }),
    ];
    for (name, make) in cases {
        let mut draft = Draft::new();
        make(&mut draft);
        draft.body.push(Opcode::Ret, []);
        assert_eq!(draft.ours().err(), None, "{name}");
        assert!(draft.assembles(), "{name}");
    }
}
