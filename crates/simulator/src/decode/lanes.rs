//! Turns a function of one thread's registers into a loop over a warp. Most of the time goes here.

use crate::program::{Computation, Lanes, Slot, lanes};

/// A function of `N` registers.
pub trait Pure<const N: usize>: Fn([u64; N]) -> u64 + Send + Sync + 'static {}

impl<const N: usize, F: Fn([u64; N]) -> u64 + Send + Sync + 'static> Pure<N> for F {}

#[cfg(not(target_arch = "x86_64"))]
pub fn computation<const N: usize>(
    target: Slot,
    inputs: [Slot; N],
    function: impl Pure<N>,
) -> Computation {
    Box::new(move |registers, active| run(registers, active, target, inputs, &function))
}

#[cfg(target_arch = "x86_64")]
#[expect(
    unsafe_code,
    reason = "baseline x86-64 has no FMA, which makes kernels up to three times slower"
)]
pub fn computation<const N: usize>(
    target: Slot,
    inputs: [Slot; N],
    function: impl Pure<N>,
) -> Computation {
    #[target_feature(enable = "avx2,fma")]
    fn wide<const N: usize>(
        target: Slot,
        inputs: [Slot; N],
        function: impl Pure<N>,
    ) -> Computation {
        Box::new(move |registers, active| run(registers, active, target, inputs, &function))
    }

    /// Takes a box, so that old processors need no second copy of each loop.
    fn plain<const N: usize>(
        target: Slot,
        inputs: [Slot; N],
        function: Box<dyn Pure<N>>,
    ) -> Computation {
        Box::new(move |registers, active| run(registers, active, target, inputs, &function))
    }

    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        // SAFETY: the processor has both features.
        unsafe { wide(target, inputs, function) }
    } else {
        plain(target, inputs, Box::new(function))
    }
}

#[inline(always)]
fn run<const N: usize>(
    registers: &mut [Lanes],
    active: u32,
    target: Slot,
    inputs: [Slot; N],
    function: &impl Pure<N>,
) {
    if active == u32::MAX {
        let (sources, mut results) =
            (inputs.map(|slot| &registers[slot as usize]), Lanes::default());
        for (lane, result) in results.iter_mut().enumerate() {
            *result = function(std::array::from_fn(|index| sources[index][lane]));
        }
        registers[target as usize] = results;
    } else {
        for lane in lanes(active) {
            let operands = std::array::from_fn(|index| registers[inputs[index] as usize][lane]);
            registers[target as usize][lane] = function(operands);
        }
    }
}
