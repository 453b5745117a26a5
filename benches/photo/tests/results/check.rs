//! Compares a program's result with a reference, in every way that a device is tested.

use crate::grid::Grid;
use hcv::__private::testing::{CUTS, eval_as};
use hcv::prelude::*;
use hcv::{Devices, Runtime, RuntimeBuilder};
use hcv_tests::Bits;
use std::sync::LazyLock;

pub static CPU: LazyLock<Runtime> = LazyLock::new(|| builder().devices(Devices::Cpu).threads(2).build().unwrap());
static OPENCL: LazyLock<Option<Runtime>> = LazyLock::new(|| hcv_tests::opencl("the photo programs", builder()));

fn builder() -> RuntimeBuilder {
    Runtime::builder().no_cache().learning(false)
}

/// Evaluates as a user would, and then under every way to cut the graph.
pub fn on_cpu<T: Pixel + Bits>(expected: &Grid<T>, program: impl Fn() -> Image<T>) {
    on(&CPU, expected, program());
    for cuts in 0..CUTS {
        let result = program();
        eval_as(&CPU, &result, cuts, &[]).unwrap().expect("the CPU holds all cuts");
        compare(&result, expected, &format!("with cuts {cuts}"));
    }
}

pub fn on_opencl<T: Pixel + Bits>(expected: &Grid<T>, program: impl Fn() -> Image<T>) {
    if let Some(runtime) = &*OPENCL {
        on(runtime, expected, program());
    }
}

fn on<T: Pixel + Bits>(runtime: &Runtime, expected: &Grid<T>, result: Image<T>) {
    runtime.eval(&result).unwrap();
    compare(&result, expected, &format!("on {}", runtime.device_name()));
}

fn compare<T: Pixel + Bits>(result: &Image<T>, expected: &Grid<T>, how: &str) {
    let [width, height] = expected.size;
    assert_eq!(result.shape(), Shape::from(expected.size), "{how}");
    for (i, (found, wanted)) in result.pixels().unwrap().iter().zip(&expected.pixels).enumerate() {
        let (found, wanted) = (found.bits(), wanted.bits());
        assert!(!wanted.contains(&u64::MAX), "a NaN in the reference of {width}x{height} would hide errors");
        assert_eq!(found, wanted, "pixel ({}, {}) of {width}x{height} {how}", i % width, i / width);
    }
}
