//! Runtimes whose choices do not depend on timing.

use hcv::__private::testing::CUTS;
use hcv::{Devices, Runtime, RuntimeBuilder};
use std::panic::Location;

/// The cuts that fuse whatever can be fused, and those that fuse nothing.
pub const FUSED: usize = 2;
pub const UNFUSED: usize = CUTS - 1;

/// The values of OpenCL's `memory` knob.
pub const GLOBAL: usize = 0;
pub const REGISTERS: usize = 1;
pub const LOCAL: usize = 2;
pub const TABLES: usize = 3;

pub fn builder() -> RuntimeBuilder {
    Runtime::builder().threads(3).learning(false)
}

pub fn cpu() -> Runtime {
    builder().devices(Devices::Cpu).build().unwrap()
}

#[track_caller]
pub fn opencl_from(builder: RuntimeBuilder) -> Option<Runtime> {
    hcv_tests::opencl(&format!("the test at {}", Location::caller()), builder)
}

#[track_caller]
pub fn opencl() -> Option<Runtime> {
    opencl_from(builder())
}

/// The CPU, and OpenCL if it is there.
#[track_caller]
pub fn both() -> Vec<Runtime> {
    [Some(cpu()), opencl()].into_iter().flatten().collect()
}
