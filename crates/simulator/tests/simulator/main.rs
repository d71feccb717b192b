//! The simulator and the case runner, through their public interface.

mod arithmetic;
mod calls;
mod cases;
mod corpus;
mod device;
mod faults;
mod harness;
mod hopper;
mod matrix;
mod memory;
mod parsing;
mod races;
mod rounding;
mod threads;
