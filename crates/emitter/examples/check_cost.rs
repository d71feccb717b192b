//! What `Module::render`'s checks cost: `cargo run --release -p ptxc-emitter --example check_cost`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use ptxc_emitter::{Body, Linkage, Mnemonic, Module, Operand, RegisterClass, Signature};

const REPEATS: u32 = 2000;

fn fastest<T>(work: impl Fn() -> T) -> Duration {
    let once = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    };
    (0..100).map(once).min().unwrap_or_default()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = Module::new("sm_80".parse()?);
    let function = module.declare_function("f", Linkage::Visible, Signature::default());
    let mut body = Body::new();
    let [word, long] =
        [RegisterClass::B32, RegisterClass::B64].map(|class| Operand::from(body.register(class)));
    let mix: [(&str, &[Operand]); 5] = [
        ("add.s32", &[word, word, 1.into()]),
        ("mul.wide.s32", &[long, word, 4.into()]),
        ("ld.global.nc.b32", &[word, long.at(0)]),
        ("fma.rn.f32", &[word; 4]),
        ("st.global.b32", &[long.at(8), word]),
    ];
    for (mnemonic, operands) in (0..REPEATS).flat_map(|_| mix) {
        body.push(Mnemonic::from_spelling(mnemonic).ok_or("an unknown mnemonic")?, operands);
    }
    module.render(function, &body)?;
    let count = REPEATS * mix.len() as u32;
    let checked = fastest(|| module.render(function, &body)) / count;
    let unchecked = fastest(|| module.render_unchecked(function, &body)) / count;
    println!("{checked:?} for each instruction, and {unchecked:?} without the checks");
    Ok(())
}
