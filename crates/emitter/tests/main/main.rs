//! The emitter's output, pinned by snapshots that the real ptxas has accepted.

mod mistakes;

use ptxc_emitter::{
    Body, Comparison, Error, Guard, KernelMetadata, Linkage, Mnemonic, Module, Name, Opcode,
    Operand, Parameter, RegisterClass, Signature, StateSpace, StoredAddress, Type, Variable,
};
use ptxc_test_support::{assemble, assemble_relocatable};

fn module(target: &str) -> Module {
    Module::new(target.parse().unwrap())
}

fn returning() -> Body {
    let mut body = Body::new();
    body.push(Opcode::Ret, []);
    body
}

#[test]
fn the_same_bounds_give_each_target_what_it_can_take() {
    let new = KernelMetadata::new;
    let kernels = [
        ("unbounded", new()),
        ("exact", new().with_reqntid([32, 4]).with_maxntid(256).with_minnctapersm(2)),
        ("at_most", new().with_maxntid(256).with_maxnreg(64).with_maxclusterrank(4)),
        ("clustered", new().with_reqntid(128).with_cluster_dim([2, 2]).with_maxclusterrank(8)),
        ("any_cluster", new().with_cluster_dim(0)),
    ];
    for target in ["sm_75", "sm_80", "sm_89", "sm_90", "sm_90a", "sm_100"] {
        let (mut module, mut notes) = (module(target), String::new());
        for (name, metadata) in &kernels {
            let kernel = module.declare_kernel(name, Linkage::Visible, [], metadata).unwrap();
            module.define(module.render(kernel, &returning()).unwrap());
            for note in module.launch_bounds(kernel).unwrap().notes() {
                notes += &format!("// {name}: {note}\n");
            }
        }
        let ptx = format!("{module}\n{notes}");
        assemble(&ptx).unwrap();
        insta::assert_snapshot!(format!("directives_{target}"), ptx);
    }
}

#[test]
fn calls_variables_and_branches() {
    let mut module = module("sm_90");
    let word = Parameter::scalar(Type::B32);
    let signature = Signature::new([word, Parameter::bytes(12, 4)], Some(word));
    let kernel =
        module.declare_kernel("main", Linkage::Visible, [], &KernelMetadata::new()).unwrap();
    let helper = module.declare_function("a.helper", Linkage::Internal, signature.clone());
    module.declare_alias("exported", Linkage::Visible, helper).unwrap();
    module.declare_function("abort", Linkage::Extern, Signature::new([], None).never_returning());
    let pair = Variable::array(StateSpace::Global, Type::U64, 2);
    let ring = module.declare_variable("ring", Linkage::Internal, pair);
    let packed = module.declare_variable(
        "packed",
        Linkage::Weak,
        Variable::array(StateSpace::Const, Type::U8, 8),
    );
    let back = StoredAddress::new(8, 8, ring).with_generic(true).with_addend(-8);
    module.initialize(ring, [], [StoredAddress::new(0, 8, helper), back]).unwrap();
    module.initialize(packed, [7], [StoredAddress::new(1, 2, ring)]).unwrap();
    let file = module.file("C:\\é \"quoted\".cu");

    let mut body = Body::new();
    let (value, address) = (body.register(RegisterClass::B32), body.register(RegisterClass::B64));
    let (flag, unread) = (body.register(RegisterClass::Pred), body.register(RegisterClass::B32));
    let [again, done, unnamed] = [(); 3].map(|()| body.label());
    let slot = body.allocate(4, 4) as i32;
    body.location(file, 3, 7);
    body.push(
        Opcode::Ld.with(StateSpace::Global).with(Type::U64),
        [address.into(), Operand::from(ring).at(0)],
    );
    body.place(again);
    body.no_unroll();
    for callee in [Operand::from(helper), address.into()] {
        body.open_call(signature.clone());
        body.push(
            Opcode::St.with(StateSpace::Param).with(Type::B32),
            [Name::Argument(0).at(0), (-1).into()],
        );
        body.call(callee);
        body.push(
            Opcode::Ld.with(StateSpace::Param).with(Type::B32),
            [value.into(), Name::CallResult.at(0)],
        );
        body.close_call();
    }
    body.place(unnamed);
    body.push(Opcode::Add.with(Type::F32), [unread.into(), value.into(), 1.5f32.into()]);
    body.assembly("and.b32 $0, ${0}, ${1:n}; // $$5 → ${:uid}", [value.into(), (-1).into()])
        .unwrap();
    body.push(
        Opcode::St.with(StateSpace::Local).with(Type::B32),
        [Name::Frame.at(slot), value.into()],
    );
    body.push(
        Opcode::Setp.with(Comparison::Lt).with(Type::U32),
        [flag.into(), value.into(), 2.into()],
    );
    body.push_guarded(Guard::unless(flag), Opcode::Bra, [done.into()]);
    body.branch_table(value, [again, done]);
    body.place(done);
    body.push(Opcode::Ret, []);
    body.remove_unused();
    module.define(module.render(kernel, &body).unwrap());
    module.define(module.render(helper, &returning()).unwrap());

    let ptx = module.to_ptx().unwrap();
    assemble_relocatable(&ptx).unwrap();
    insta::assert_snapshot!(ptx);
}

#[test]
fn what_ptx_cannot_say_is_an_error() {
    let mut module = module("sm_80");
    let shared = module.declare_variable(
        "tile",
        Linkage::Internal,
        Variable::scalar(StateSpace::Shared, Type::U32),
    );
    let global = module.declare_variable(
        "slot",
        Linkage::Internal,
        Variable::scalar(StateSpace::Global, Type::U64),
    );
    let message = |result: Result<(), Error>| result.unwrap_err().to_string();
    assert!(message(module.initialize(shared, [1], [])).contains("`tile` cannot be kept"));
    assert!(
        message(module.initialize(global, [], [StoredAddress::new(0, 8, shared)]))
            .contains("run time")
    );
    assert!(message(module.initialize(global, [1; 9], [])).contains("larger"));
    assert!(message(module.render(global, &returning()).map(drop)).contains("only a function"));
    assert!(message(Body::new().assembly("mov.b32 $1, 0;", [Operand::Sink])).contains("`$1`"));
    assert!(message(Body::new().assembly("é", [])).contains("'é'"));
}

#[test]
fn directives_follow_the_target_that_is_printed() {
    let mut module = module("sm_90");
    let bounds = KernelMetadata::new().with_reqntid(64).with_maxclusterrank(4);
    let kernel = module.declare_kernel("k", Linkage::Visible, [], &bounds).unwrap();
    module.define(module.render(kernel, &returning()).unwrap());
    let stop = Signature::new([], None).never_returning();
    let stop = module.declare_function("stop", Linkage::Visible, stop);
    let mut body = Body::new();
    body.push(Opcode::Trap, []);
    module.define(module.render(stop, &body).unwrap());
    for (target, has_clusters, has_noreturn) in
        [("sm_80", false, true), ("sm_75", false, false), ("sm_100", true, true)]
    {
        module.set_target(target.parse().unwrap());
        let ptx = module.to_ptx().unwrap();
        assemble(&ptx).unwrap();
        assert_eq!(ptx.contains(".maxclusterrank 4"), has_clusters, "{ptx}");
        assert_eq!(ptx.contains(".noreturn"), has_noreturn, "{ptx}");
        assert_eq!(module.launch_bounds(kernel).unwrap().notes().is_empty(), has_clusters);
    }
}

#[test]
fn a_symbol_serves_its_module_and_clones_of_it() {
    let [(ours, symbol), (theirs, _)] = [(); 2].map(|()| {
        let mut module = module("sm_80");
        let kernel = module.declare_kernel("k", Linkage::Visible, [], &KernelMetadata::new());
        (module, kernel.unwrap())
    });
    assert_eq!((ours.name(symbol), ours.clone().name(symbol)), (Some("k"), Some("k")));
    assert_eq!((theirs.name(symbol), theirs.launch_bounds(symbol)), (None, None));
    assert!(theirs.render(symbol, &returning()).is_err());
}

#[test]
fn a_mnemonic_is_read_as_it_is_printed() {
    for text in ["ret", "add.cc.u32", "bar.warp.sync", "ld.shared::cluster.v2.f32", "atom.add.u32"]
    {
        assert_eq!(Mnemonic::from_spelling(text).unwrap().to_string(), text);
    }
    for text in ["", ".", "add.", "add..u32", "é.é", "bar", "cvt.rn.e4m3x2.f32"] {
        assert!(Mnemonic::from_spelling(text).is_none(), "{text}");
    }
}
