//! The builder: what it makes runs, and its misuse is an error.

use ptxc::builder::{
    Access, BinaryOp, CastOp, Flag, FunctionBuilder, IntCondition, Module, ModuleBuilder, Ordering,
    Scope, Type, Unrolling, Value,
};
use ptxc::{Diagnostic, ErrorKind, Input, KernelMetadata};

use crate::support::{LEVELS, options, run};

/// A kernel `k` that takes a pointer.
fn kernel(mut module: ModuleBuilder, code: impl FnOnce(&mut FunctionBuilder, Value)) -> Module {
    let kernel = module.declare_kernel("k", &[Type::POINTER], KernelMetadata::new());
    let mut f = module.define(kernel);
    let memory = f.parameter(0);
    code(&mut f, memory);
    f.ret(None);
    drop(f);
    module.finish().unwrap_or_else(|error| panic!("{error}"))
}

fn ptx_of(module: &Module) -> String {
    let ptx = ptxc::compile([module.as_input()], &options("sm_80")).unwrap().into_ptx();
    ptxc_test_support::assemble(&ptx).unwrap_or_else(|log| panic!("{log}\n{ptx}"));
    ptx
}

fn ptx(code: impl FnOnce(&mut FunctionBuilder, Value)) -> String {
    ptx_of(&kernel(ModuleBuilder::new("m"), code))
}

#[track_caller]
fn at(f: &mut FunctionBuilder, memory: Value, offset: i128) -> Value {
    let offset = f.int(Type::I32, offset);
    f.element(Type::I8, memory, offset)
}

/// The message, and the start of the call in this file that it points to.
fn with_call(diagnostic: &Diagnostic) -> String {
    let place = diagnostic.location().unwrap();
    assert_eq!(place.file(), file!());
    assert!(diagnostic.to_string().contains(&format!("{}:{}:", file!(), place.line())));
    let line = include_str!("builder.rs").lines().nth(place.line() - 1).unwrap();
    format!(
        "{}\n    at {}",
        diagnostic.message(),
        line[place.column() - 1..].split('(').next().unwrap()
    )
}

#[test]
fn built_and_written_modules_link() {
    let mut module = ModuleBuilder::new("built");
    let table = module.declare_constant("table", &[5, 6, 7, 8], 4);
    let triple = module.declare_function("triple", Type::I32, &[Type::I32]);
    let kernel = module.declare_kernel("k", &[Type::POINTER], KernelMetadata::new());
    let mut f = module.define(kernel);
    f.set_source_line("user.py", 12, 3);
    let (out, table, bytes) = (f.parameter(0), f.address_of(table), Type::I8.vector(4).unwrap());
    let (lanes, index, minus_one) =
        (f.load(bytes, table), f.load(Type::I32, out), f.int(Type::int(200).unwrap(), -1));
    let seven = f.extract_lane(lanes, index);
    let seven = f.cast(CastOp::ZExt, seven, Type::I32);
    let product = f.call(triple, &[seven]);
    let ones = f.intrinsic("llvm.ctpop", Type::int(200).unwrap(), &[minus_one]);
    let ones = f.cast(CastOp::Trunc, ones, Type::I32);
    let checked = f.intrinsic_with_results(
        "llvm.uadd.with.overflow",
        &[Type::I32, Type::BOOL],
        &[product, ones],
    );
    let next = f.inline_assembly("add.s32 $0, $1, 1;", "=r,r", &[Type::I32], &checked[..1]);
    f.compare_exchange(out, index, next[0], Ordering::AcqRel, Scope::Device);
    f.ret(None);
    drop(f);

    let (built, written) = (
        module.finish().unwrap(),
        "define i32 @triple(i32 %n) {\n %r = mul i32 %n, 3\n ret i32 %r\n}",
    );
    let compiled =
        ptxc::compile([built.as_input(), Input::new("written.ll", written)], &options("sm_80"))
            .unwrap();
    assert_eq!(run(compiled.ptx(), 1, &[2, 0, 0, 0]), [222, 0, 0, 0]);
    assert!(compiled.ptx().contains(".loc\t1 12 3") && compiled.ptx().contains("\"user.py\""));
}

#[test]
fn switches_shuffles_copies_and_several_results_run() {
    let mut module = ModuleBuilder::new("m");
    let divide = module.declare_internal_function("divide", &[Type::I8; 2], &[Type::I8; 2]);
    let mut f = module.define(divide);
    let [a, b] = [0, 1].map(|index| f.parameter(index));
    let results = [BinaryOp::UDiv, BinaryOp::URem].map(|op| f.binary(op, a, b));
    f.ret_all(&results);
    drop(f);
    let module = kernel(module, |f, memory| {
        let [first, second, third, fourth] = [0, 1, 2, 3].map(|offset| at(f, memory, offset));
        let [two, three, nine] = [2, 3, 9].map(|number| f.int(Type::I8, number));
        let [wanted, other, never, done] = [(); 4].map(|()| f.block());
        let tested = f.load(Type::I8, first);
        f.switch(tested, &[(1, other), (-6, wanted)], never);
        f.switch_to(never);
        f.unreachable();
        f.switch_to(other);
        f.fill(first, nine, three, &Access::new());
        f.jump(done);
        f.switch_to(wanted);
        let results = f.call_with_results(divide, &[tested, nine]);
        f.store(first, results[0]);
        f.store(second, results[1]);
        f.jump(done);
        f.switch_to(done);
        f.copy_overlapping(third, second, two, &Access::new());
        let quad = Type::I8.vector(4).unwrap();
        let (bytes, hundreds) = (f.load(quad, first), f.int(quad, 100));
        let shuffled = f.shuffle(bytes, hundreds, &[3, 7]);
        let (local, odd) = (f.local_array(Type::I8, 3), at(f, memory, 5));
        f.store_with(odd, shuffled, &Access::new().aligned(1));
        f.copy(local, fourth, three, &Access::new());
        f.copy(first, local, two, &Access::new());
    });
    for level in LEVELS {
        let compiled = ptxc::compile([module.as_input()], &options("sm_80").with_opt_level(level));
        let ptx = compiled.unwrap().into_ptx();
        assert_eq!(run(&ptx, 1, &[250, 0, 50, 0, 60, 0, 0]), [50, 60, 7, 50, 60, 50, 100]);
        assert_eq!(run(&ptx, 1, &[1, 0, 50, 0, 60, 0, 0]), [9, 60, 9, 9, 60, 9, 100]);
        assert!(!ptx.contains(".visible .func"), "{ptx}");
    }
}

#[test]
fn floats_are_constants_rounded_once() {
    let ptx = ptx(|f, memory| {
        // Through `f32`, this would round to even, and so down.
        let half = f.float(Type::F16, 1.0 + 2f64.powi(-11) + 2f64.powi(-40));
        let (brain, second) = (f.float(Type::BF16, -2.0), at(f, memory, 2));
        f.store(memory, half);
        f.store(second, brain);
    });
    assert_eq!(run(&ptx, 1, &[0; 4]), [0x01, 0x3c, 0x00, 0xc0]);
}

#[test]
fn each_kind_of_access_reaches_the_ptx() {
    let copy = |load: Access, store: Access| {
        ptx(|f, memory| {
            let (from, to) = (f.load(Type::POINTER, memory), at(f, memory, 16));
            let value = f.load_with(Type::I32, from, &load);
            f.store_with(to, value, &store);
        })
    };
    let (plain, atomic) = (Access::new, |ordering| Access::new().atomic(ordering, Scope::Device));
    let ordinary = copy(plain(), plain());
    for (ptx, word) in [
        (copy(plain().volatile(), plain()), "ld.volatile"),
        (copy(plain(), plain().volatile()), "st.volatile"),
        (copy(plain().aligned(2), plain()), "16"),
        (copy(atomic(Ordering::Acquire), plain()), "ld.acquire.gpu"),
        (copy(plain(), atomic(Ordering::Release)), "st.release.gpu"),
    ] {
        let count = |ptx: &str| ptx.matches(word).count();
        assert!(count(&ptx) > count(&ordinary), "{word}: {ptx}");
    }
}

#[test]
fn alias_scopes_let_a_value_be_reused() {
    let loads = |is_promised: bool| {
        let ptx = ptx(|f, memory| {
            let (scope, other) = (f.alias_scope(), f.load(Type::POINTER, memory));
            let (address, inside) = (at(f, memory, 8), Access::new().within(scope));
            let outside = if is_promised { Access::new().apart_from(scope) } else { Access::new() };
            let first = f.load_with(Type::F32, address, &inside);
            let negated = f.fneg(first);
            f.store_with(other, negated, &outside);
            let second = f.load_with(Type::F32, address, &inside);
            f.store(memory, second);
        });
        ptx.matches("ld.global").count()
    };
    assert_eq!(loads(true) + 1, loads(false));
}

#[test]
fn promises_reach_the_ir() {
    let module = kernel(ModuleBuilder::new("m"), |f, memory| {
        f.set_alignment(memory, 64);
        f.set_dereferenceable(memory, 100);
        let number = f.load_with(Type::I32, memory, &Access::new().invariant());
        let other = f.intrinsic("llvm.nvvm.read.ptx.sreg.tid.x", Type::I32, &[]);
        f.set_range(other, 0..=95);
        let quotient = f.binary(BinaryOp::SDiv, number, other);
        f.mark(quotient, Flag::Exact);
        let (both, next) = (f.binary(BinaryOp::Or, quotient, other), at(f, memory, 4));
        f.mark(both, Flag::Disjoint);
        f.store(next, both);
    });
    let options = options("sm_80").with_opt_level(LEVELS[0]);
    let ir = ptxc::compile_to_ir([module.as_input()], &options).unwrap();
    for word in [
        "align 64",
        "dereferenceable(100)",
        "invariant.load",
        "i32 0, i32 96",
        "sdiv exact",
        "or disjoint",
    ] {
        assert!(ir.text().contains(word), "{word}: {}", ir.text());
    }
}

#[test]
fn a_loads_range_removes_a_test() {
    let tests = |max: u64| {
        let ptx = ptx(|f, memory| {
            let (number, limit) = (f.load(Type::I32, memory), f.int(Type::I32, 10));
            f.set_range(number, 2..=max);
            let is_small = f.icmp(IntCondition::Ult, number, limit);
            f.store(memory, is_small);
        });
        ptx.matches("setp").count()
    };
    assert_eq!((tests(9), tests(10)), (0, 1));
}

#[test]
fn loops_unroll_as_asked() {
    let stores = |unrolling| {
        let ptx = ptx(|f, memory| {
            let ([body, done], counter) = ([(); 2].map(|()| f.block()), f.variable(Type::I32));
            let [zero, one, end] = [0, 1, 12].map(|number| f.int(Type::I32, number));
            f.set(counter, zero);
            f.jump(body);
            f.switch_to(body);
            let count = f.get(counter);
            f.store_with(memory, count, &Access::new().volatile());
            let next = f.binary(BinaryOp::Add, count, one);
            f.set(counter, next);
            let more = f.icmp(IntCondition::Ult, next, end);
            f.branch(more, body, done);
            f.set_unrolling(body, unrolling);
            f.switch_to(done);
        });
        ptx.matches("st.volatile").count()
    };
    assert_eq!([Unrolling::Never, Unrolling::By(3), Unrolling::Full].map(stores), [1, 3, 12]);
}

#[test]
fn a_later_refusal_names_the_call_too() {
    let module = kernel(ModuleBuilder::new("m"), |f, memory| {
        let rank = f.intrinsic("llvm.nvvm.read.ptx.sreg.cluster.ctarank", Type::I32, &[]);
        f.store(memory, rank);
    });
    let inputs = [Input::new("first.ll", "@g = global i32 0"), module.as_input()];
    let error = ptxc::compile(inputs, &options("sm_80")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(with_call(error.diagnostic()).ends_with("at intrinsic"), "{error}");
}

#[test]
fn misuse_of_a_module_is_an_error() {
    let message = |code: &dyn Fn(&mut ModuleBuilder)| {
        let mut module = ModuleBuilder::new("m");
        code(&mut module);
        with_call(module.finish().unwrap_err().diagnostic())
    };
    let messages = [
        message(&|m| _ = m.declare_kernel("k", &[], KernelMetadata::new())),
        message(&|m| _ = m.declare_internal_function("f", &[], &[])),
        message(&|m| _ = m.declare_internal_function("f", &[Type::I8, Type::VOID], &[])),
        message(&|m| _ = m.declare_shared("s", Some(4), 3)),
        message(&|m| _ = (m.declare_global("g", &[], 1), m.declare_constant("g", &[], 1))),
        message(&|m| {
            let pair = m.declare_internal_function("pair", &[Type::I8; 2], &[]);
            m.define(pair).call(pair, &[]);
        }),
    ];
    insta::assert_snapshot!(messages.join("\n"));
}

#[test]
fn misuse_is_an_error() {
    let mut other = ModuleBuilder::new("other");
    let foreign_function = other.declare_function("g", Type::VOID, &[Type::I32]);
    let (foreign_value, foreign_block, foreign_scope) = {
        let mut g = other.define(foreign_function);
        (g.parameter(0), g.block(), g.alias_scope())
    };
    let message = |code: &dyn Fn(&mut FunctionBuilder)| {
        let mut module = ModuleBuilder::new("m");
        let function = module.declare_function("f", Type::VOID, &[Type::I32, Type::F32]);
        let mut f = module.define(function);
        code(&mut f);
        f.ret(None);
        drop(f);
        with_call(module.finish().unwrap_err().diagnostic())
    };
    let messages = [
        message(&|f| _ = f.parameter(2)),
        message(&|f| _ = f.fneg(foreign_value)),
        message(&|f| f.switch_to(foreign_block)),
        message(&|f| _ = f.call(foreign_function, &[])),
        message(&|f| _ = f.intrinsic("llvm.sqr", Type::F32, &[])),
        message(&|f| _ = f.int(Type::F32, 1)),
        message(&|f| _ = f.float(Type::VOID, 1.0)),
        message(&|f| f.ret(None)),
        message(&|f| {
            let [number, fraction] = [0, 1].map(|index| f.parameter(index));
            f.binary(BinaryOp::Add, number, fraction);
        }),
        message(&|f| {
            let (variable, fraction) = (f.variable(Type::I32), f.parameter(1));
            f.set(variable, fraction);
        }),
        message(&|f| {
            let number = f.parameter(0);
            f.mark(number, Flag::NoAlias);
        }),
        message(&|f| {
            let [unfilled, last] = [(); 2].map(|()| f.block());
            f.jump(unfilled);
            f.switch_to(last);
        }),
        message(&|f| _ = f.intrinsic("llvm.nvvm.read.ptx.sreg.tid.x", Type::F32, &[])),
        message(&|f| {
            let number = f.parameter(0);
            f.intrinsic("llvm.sqrt", Type::I32, &[number]);
        }),
        message(&|f| {
            let (array, number) = (f.local_array(Type::I32, 1), f.parameter(0));
            f.store_with(array, number, &Access::new().invariant());
        }),
        message(&|f| {
            let array = f.local_array(Type::I32, 1);
            f.load_with(Type::I32, array, &Access::new().within(foreign_scope));
        }),
        message(&|f| {
            let array = f.local_array(Type::I8, 1);
            let byte = f.load(Type::I8, array);
            f.set_range(byte, 0..=256);
        }),
        message(&|f| {
            let (byte, block) = (f.int(Type::I8, 0), f.block());
            f.switch(byte, &[(255, block), (-1, block)], block);
        }),
        message(&|f| {
            let pair = f.poison(Type::F32.vector(2).unwrap());
            f.shuffle(pair, pair, &[0, 4]);
        }),
        message(&|f| {
            let empty = f.block();
            f.set_unrolling(empty, Unrolling::Full);
        }),
    ];
    insta::assert_snapshot!(messages.join("\n"));
}
