//! Several modules on one GPU, linking, and memory of the host.

use ptxc_simulator::{ErrorKind, Gpu, Launch, Module, Options};

use crate::harness::HEADER;

fn load(gpu: &mut Gpu, texts: &[&str]) -> Result<Module, ptxc_simulator::Error> {
    let texts: Vec<String> = texts.iter().map(|text| format!("{HEADER}{text}\0")).collect();
    gpu.load(&texts.iter().map(String::as_str).collect::<Vec<_>>())
}

const ADD: &str = ".const .b32 amount = 1; .entry add(.param .u64 at) { .reg .b64 p; .reg .b32 x;
    ld.param.u64 p, [at]; ld.const.b32 x, [amount]; red.add.u32 [p], x; }";

fn add_at(address: u64) -> Launch {
    Launch::new("add").with_argument(address)
}

#[test]
fn modules_share_buffers_and_keep_their_own_variables() {
    let mut gpu = Gpu::new(&Options::default().with_memory_limit(1000));
    let modules = [ADD, ADD].map(|text| load(&mut gpu, &[text]).unwrap());
    let (buffer, amount) = (gpu.allocate(4).unwrap(), modules[1].variable("amount").unwrap());
    gpu.bytes_mut(buffer, 4).unwrap().fill(0);
    gpu.bytes_mut(amount.start, 4).unwrap()[0] = 10;
    modules.iter().for_each(|module| gpu.launch(module, &add_at(buffer)).unwrap());
    assert_eq!(gpu.bytes(buffer, 4).unwrap(), [11, 0, 0, 0]);
    assert_eq!((gpu.allocation_at(buffer + 3), gpu.instructions()), (Some(buffer..buffer + 4), 8));
    assert_eq!(gpu.allocate(1000).unwrap_err().kind(), ErrorKind::ResourceLimit);

    gpu.free(buffer).unwrap();
    assert!(gpu.launch(&modules[0], &add_at(buffer)).unwrap_err().to_string().contains("freed"));
    assert!(gpu.free(buffer).is_err());
    modules.into_iter().for_each(|module| gpu.unload(module));
    assert!(load(&mut gpu, &[".global .b8 big[500]; nonsense"]).is_err());
    assert_eq!(gpu.available_bytes(), 1000);
}

#[test]
fn mapped_memory_is_checked_like_any_other() {
    let mut gpu = Gpu::new(&Options::default());
    let (module, address) = (load(&mut gpu, &[ADD]).unwrap(), 0x5555_0000_1000);
    gpu.map(address, vec![1u8; 8]).unwrap();
    assert!(gpu.map(address - 4, vec![0u8; 5]).is_err());
    gpu.launch(&module, &add_at(address + 4).with_block([3, 1, 1])).unwrap();
    assert_eq!(gpu.bytes(address, 8).unwrap(), [1, 1, 1, 1, 4, 1, 1, 1]);
    let error = gpu.launch(&module, &add_at(address + 8)).unwrap_err();
    assert!(error.to_string().contains("offset 8 of a 8-byte allocation"), "{error}");
    gpu.free(address).unwrap();
    assert_eq!(gpu.launch(&module, &add_at(address)).unwrap_err().kind(), ErrorKind::OutOfBounds);
}

#[test]
fn texts_share_what_they_make_visible() {
    let caller = ".extern .global .b32 sum; .extern .func f(); .global .b32 own = 1;
        .weak .func g() { red.add.u32 [sum], 1000; }
        .visible .entry k() { .reg .b32 x; ld.b32 x, [own]; red.add.u32 [sum], x; call f; call g; }";
    let callee = ".visible .global .b32 sum = 100; .global .b32 own = 20;
        .visible .func f() { .reg .b32 x; ld.b32 x, [own]; red.add.u32 [sum], x; }
        .visible .func g() { red.add.u32 [sum], 2; }";
    let mut gpu = Gpu::new(&Options::default());
    for texts in [[caller, callee], [callee, caller]] {
        let module = load(&mut gpu, &texts).unwrap();
        gpu.launch(&module, &Launch::new("k")).unwrap();
        assert_eq!(gpu.bytes(module.variable("sum").unwrap().start, 4).unwrap(), [123, 0, 0, 0]);
    }
    assert!(load(&mut gpu, &[callee, callee]).unwrap_err().to_string().contains("defined twice"));
}

#[test]
fn kernels_tell_their_parameters_and_attributes() {
    let text = ".shared .b32 used[5]; .shared .b32 unused; .const .b16 table[3];
        .func f() { .local .b8 buffer[12]; st.shared.b32 [used], 0; }
        .entry k(.param .u8 a, .param .align 16 .b8 b[32]) .maxntid 8, 4 .maxnreg 40 { call f; }";
    let module = load(&mut Gpu::new(&Options::default()), &[text]).unwrap();
    let [kernel] = module.kernels().collect::<Vec<_>>()[..] else { panic!("{module:?}") };
    let parameters: Vec<_> = kernel.parameters().map(|p| (p.size(), p.align())).collect();
    assert_eq!((kernel.name(), &parameters[..]), ("k", &[(1, 1), (32, 16)][..]));
    assert_eq!((kernel.shared_bytes(), kernel.local_bytes(), module.constant_bytes()), (20, 12, 6));
    assert_eq!((kernel.max_threads(), kernel.max_registers()), (Some(32), Some(40)));
}
