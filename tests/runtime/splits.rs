//! One unit shared by the CPU and OpenCL gives the bits of its plain loops, wherever it is split.

use super::case::{Bits, Case};
use super::devices::opencl;
use super::kernels::{energy, tally};
use super::pipelines;
use super::plain::{BORDERS, floats};
use hcv::__private::testing::{activity, eval_split};
use hcv::prelude::*;

/// Gives the number of units that were split in each run.
fn every_split_point(
    case: fn(Shape, Border) -> Case,
    shape: [usize; 3],
    border: Border,
    thickness: usize,
) -> Option<usize> {
    let (runtime, mut case) = (opencl()?, case(shape.into(), border));
    let pieces = if shape[2] > 1 { shape[2] } else { shape[1] }.div_ceil(thickness);
    for (point, cpu_is_first) in (0..=pieces).flat_map(|point| [(point, true), (point, false)]) {
        case.check_split(&runtime, thickness, |piece| (piece < point) == cpu_is_first);
    }
    let before = activity(&runtime);
    let units = case.check_split(&runtime, thickness, |piece| piece % 2 == 0);
    let (runs, launches) = (activity(&runtime).units - before.units, activity(&runtime).launches - before.launches);
    assert!(units == 0 || (1..runs).contains(&launches), "{launches} of {runs} pieces ran on OpenCL");
    Some(units)
}

macro_rules! splits {
    ($($test:ident: $case:ident $shape:expr, $borders:expr, $thickness:literal;)+) => {$(
        #[test]
        fn $test() {
            for border in $borders {
                assert_ne!(every_split_point(pipelines::$case, $shape, BORDERS[border], $thickness), Some(0));
            }
        }
    )+};
}
splits! {
    a_chain_under_every_border: chain [19, 9, 1], 0..5, 1;
    several_outputs: several_outputs [7, 6, 1], [1], 1;
    strides: pyramid [21, 23, 1], [2], 1;
    a_table_and_colour: colour [5, 7, 1], [0], 2;
    a_volume: volume [5, 4, 7], [1, 3], 1;
    a_float_sum: float_sum [37, 101, 1], [0], 16;
    a_float_sum_in_thick_pieces: float_sum [37, 171, 1], [0], 32;
    a_float_sum_of_a_volume: float_sum [9, 30, 7], [0], 2;
    a_combiner: tuple_combine [21, 70, 1], [0], 16;
    an_integer_sum_of_a_volume: integer_sum [9, 40, 5], [0], 1;
    bins: by_key [21, 50, 1], [0], 16;
}

#[test]
fn a_float_sum_whose_slices_are_no_subtrees_is_not_split() {
    assert!(every_split_point(pipelines::float_sum, [9, 40, 3], Border::Clamp, 1).is_none_or(|units| units == 0));
}

#[test]
fn a_fault_in_either_part_is_reported_at_its_first_position() {
    #[map]
    fn share(v: u32) -> u32 {
        1000 / v
    }
    let Some(runtime) = opencl() else { return };
    let input = Image::from_fn([4, 6], |x, y, _| u32::from(x != 2 || y < 3));
    for point in 0..=6 {
        let error = eval_split(&runtime, share::apply(&input), 1, |piece| piece < point).unwrap_err();
        assert!(error.to_string().contains("(2, 3)"), "{error}");
    }
}

#[test]
fn a_unit_beyond_the_fusion_that_opencl_allows_is_not_split() {
    let Some(runtime) = opencl() else { return };
    let input = floats([20, 40], Border::Clamp);
    let both = || (energy::apply(&input), tally::apply([8, 1], &input));
    let result = both();
    assert_eq!(eval_split(&runtime, &result, 16, |piece| piece == 0).unwrap(), 0);
    assert_eq!(result.bits(), both().bits());
    assert_eq!(every_split_point(pipelines::open_radius, [9, 7, 1], Border::Clamp, 1), Some(0));
}
