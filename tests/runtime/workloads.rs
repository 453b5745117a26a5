//! The benchmark's pipelines: how far they fuse, and that fusing leaves their results alone.

use super::case::{Bits, Case};
use super::devices::{UNFUSED, both, cpu};
use super::plain::{floats, noise};
use hcv::__private::testing::{activity, eval_as};
use hcv::Evaluate;
use hcv::prelude::*;

const SHAPE: [usize; 2] = [67, 35];

fn bytes() -> Image<u8> {
    noise(SHAPE, Border::Clamp, |bits| bits as u8)
}

/// `most_units` is for the CPU and then for OpenCL.
fn check<T: Pixel, R: Bits + Evaluate + 'static>(
    workload: fn(&Image<T>) -> R,
    input: Image<T>,
    stages: usize,
    most_units: [u64; 2],
) {
    let unfused = workload(&input);
    assert_eq!(eval_as(&cpu(), &unfused, UNFUSED, &[]).unwrap().unwrap().0, stages);
    let mut case = Case::new(input, unfused, workload);
    for (runtime, most) in both().iter().zip(most_units) {
        case.check(runtime);
        let done = activity(runtime);
        assert!((1..=most).contains(&done.units) && done.stored == done.units, "{runtime:?}: {done:?}");
    }
}

macro_rules! workloads {
    ($($name:ident($input:expr) $stages:literal $most_units:expr;)+) => {$(
        #[test]
        fn $name() {
            check(hcv_workloads::$name, $input, $stages, $most_units);
        }
    )+};
}
workloads! {
    gray_u8(noise(SHAPE, Border::Clamp, |bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8])) 1 [1, 1];
    gauss5_u8(bytes()) 2 [1, 2];
    gauss5_f32(floats(SHAPE, Border::Clamp)) 2 [1, 1];
    median3_u8(bytes()) 2 [1, 1];
    bilateral5_f32(floats(SHAPE, Border::Clamp)) 1 [1, 1];
    histogram_u8(bytes()) 1 [1, 1];
    moments_f32(floats(SHAPE, Border::Clamp)) 1 [1, 1];
    unsharp_u8(bytes()) 4 [1, 1];
    harris_f32(floats(SHAPE, Border::Clamp)) 8 [1, 1];
    diffuse4_f32(floats(SHAPE, Border::Clamp)) 4 [1, 4];
}
