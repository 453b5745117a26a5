//! Work that is larger than the device's memory.

use super::case::Case;
use super::devices::{FUSED, GLOBAL, LOCAL, REGISTERS, builder, opencl_from};
use super::kernels::{graded, skew, tally};
use super::pipelines::*;
use super::plain::{BORDERS, filter, floats, noise};
use hcv::__private::testing::{activity, with_device_memory};
use hcv::prelude::*;
use hcv::{Error, Runtime};

type Pipeline = fn(Shape, Border) -> Case;

#[track_caller]
fn small_device(bytes: usize) -> Option<Runtime> {
    opencl_from(with_device_memory(builder(), bytes))
}

/// The heights and depths leave last slabs of one row or slice, and of many.
fn check(pipeline: Pipeline, is_volume: bool, border: Border, memory: usize) {
    let shapes = if is_volume { [[33, 20, 41], [32, 19, 48]] } else { [[61, 257, 1], [64, 300, 1]] };
    for shape in shapes {
        let Some(runtime) = small_device(if is_volume { 64 << 10 } else { 40 << 10 }) else { return };
        let settings = [("memory", memory), ("tile_x", 2), ("tile_y", 2), ("tile_z", 2), ("group", 32), ("across", 8)];
        let units = pipeline(shape.into(), border).check_as(&runtime, FUSED, &settings) as u64;
        let launches = activity(&runtime).launches;
        assert!(units > 0 && launches > units + 1, "{units} units in {launches} launches at {shape:?}");
    }
}

#[test]
fn images_under_every_border() {
    BORDERS.into_iter().for_each(|border| check(chain, false, border, GLOBAL));
}

#[test]
fn tiles_in_registers_and_in_local_memory() {
    check(several_outputs, false, Border::Mirror, REGISTERS);
    check(several_outputs, false, Border::Reflect, LOCAL);
}

#[test]
fn strides() {
    check(pyramid, false, Border::Mirror, GLOBAL);
    check(thinned_volume, true, Border::Wrap, GLOBAL);
}

#[test]
fn volumes() {
    check(volume, true, Border::Mirror, GLOBAL);
}

#[test]
fn tables() {
    check(colour, false, Border::Clamp, GLOBAL);
}

#[test]
fn reductions() {
    check(float_sum, false, Border::Reflect, GLOBAL);
    check(tuple_combine, true, Border::Mirror, GLOBAL);
    check(integer_sum, false, Border::Clamp, GLOBAL);
    check(by_key, false, Border::Constant(7.5), GLOBAL);
}

#[test]
#[ignore = "too many builds for a CPU device"]
fn every_border_in_tiles() {
    for border in BORDERS {
        for (pipeline, is_volume) in [(pyramid as Pipeline, false), (volume, true)] {
            [REGISTERS, LOCAL].into_iter().for_each(|memory| check(pipeline, is_volume, border, memory));
        }
        [float_sum, by_key].into_iter().for_each(|pipeline| check(pipeline, false, border, REGISTERS));
    }
}

#[test]
fn what_no_slab_can_hold_is_a_limit_that_leaves_the_runtime_usable() {
    let Some(runtime) = small_device(40 << 10) else { return };
    let (photo, curve) =
        (noise([20, 20], Border::Clamp, |bits| [bits as u8; 3]), Image::from_fn([30_000, 1], |_, _, _| 1));
    let too_wide = skew::apply(&floats([3000, 20], Border::Clamp));
    let many_bins = tally::apply([30_000, 1], &floats([20, 20], Border::Clamp));
    for outcome in [runtime.eval(&too_wide), runtime.eval(&graded::apply(&photo, &curve)), runtime.eval(&many_bins)] {
        let error = outcome.unwrap_err();
        assert!(matches!(error, Error::Limit { .. }) && error.to_string().contains(&runtime.device_name()), "{error}");
    }
    chain([61, 257].into(), Border::Clamp).check(&runtime);
}

#[test]
fn a_memory_limit_holds_on_the_device_and_for_its_downloads() {
    let Some(runtime) = opencl_from(builder().memory_limit(100 << 10)) else { return };
    let input = floats([64, 300], Border::Clamp);
    let result = skew::apply(&input);
    runtime.eval(&result).unwrap();
    assert!(activity(&runtime).launches > 1);
    assert_eq!(result.pixels().unwrap(), filter(&input, skew).pixels().unwrap());

    // This one fits on the device, but not on the host beside the first.
    let small = skew::apply(&floats([64, 120], Border::Clamp));
    runtime.eval(&small).unwrap();
    assert!(matches!(small.pixels(), Err(Error::Limit { .. })));
    drop(result);
    small.pixels().unwrap();
}
