//! Scans, and reductions along an axis.

use super::case::{Case, TILES};
use super::devices::{FUSED, both, cpu, opencl};
use super::kernels::{product, shade, skew};
use super::plain::{BORDERS, each, filter, floats, pixel, reduce_line};
use hcv::__private::testing::eval_as;
use hcv::prelude::*;

#[helper]
fn decay((level, count): (f32, u8), v: f32, p: Pos) -> ((f32, u8), (f32, u8)) {
    let level = 0.7 * level + v + (p.x - p.y + 2 * p.z) as f32 / 256.0;
    ((level, count.wrapping_add(3)), (level, count))
}

const START: (f32, u8) = (0.5, 250);

macro_rules! kernels {
    ($($axis:ident $sum:ident $count:ident $forwards:ident $backwards:ident;)+) => {$(
        #[mapreduce(sum, axis = $axis)]
        fn $sum(v: f32) -> (f32, [f32; 2]) {
            (v, [v * v, 1.0])
        }
        #[mapreduce(sum, axis = $axis)]
        fn $count(v: f32) -> u8 {
            (v * 100.0) as u8
        }
        #[scan(axis = $axis, init = START)]
        fn $forwards(state: (f32, u8), v: f32, p: Pos) -> ((f32, u8), (f32, u8)) {
            decay(state, v, p)
        }
        #[scan(axis = $axis, init = START, rev)]
        fn $backwards(state: (f32, u8), v: f32, p: Pos) -> ((f32, u8), (f32, u8)) {
            decay(state, v, p)
        }
    )+};
}
kernels! {
    x sum_x count_x right left;
    y sum_y count_y down up;
    z sum_z count_z inwards outwards;
}

type Pending<R> = fn(&Image<f32>) -> R;
type Pair<T> = (Image<f32>, Image<T>);
pub const SUMS: [Pending<Pair<[f32; 2]>>; 3] = [sum_x::apply, sum_y::apply, sum_z::apply];
const COUNTS: [Pending<Image<u8>>; 3] = [count_x::apply, count_y::apply, count_z::apply];
/// By axis, forwards and then reversed.
pub const SCANS: [[Pending<Pair<u8>>; 2]; 3] =
    [[right::apply, left::apply], [down::apply, up::apply], [inwards::apply, outwards::apply]];

/// The positions of the line through `at`.
fn line(shape: Shape, axis: usize, at: [usize; 3]) -> Vec<[usize; 3]> {
    let length = [shape.width, shape.height, shape.depth][axis];
    (0..length).map(|step| [0, 1, 2].map(|own| if own == axis { step } else { at[own] })).collect()
}

fn reduced<U: Pixel>(image: &Image<f32>, axis: usize, of: impl Fn(Vec<f32>) -> U) -> Image<U> {
    let (shape, values) = (image.shape(), |at| line(image.shape(), axis, at).into_iter().map(|at| pixel(image, at)));
    let flat = [0, 1, 2].map(|own| if own == axis { 1 } else { [shape.width, shape.height, shape.depth][own] });
    Image::from_fn(flat, |x, y, z| of(values([x, y, z]).collect())).with_border(image.border())
}

pub fn plain_sum(image: &Image<f32>, axis: usize, item: impl Fn(f32) -> f32) -> Image<f32> {
    reduced(image, axis, |values| reduce_line(values.into_iter().map(&item).collect(), axis, |a, b| a + b, 0.0))
}

pub fn plain_scan(image: &Image<f32>, axis: usize, is_reversed: bool) -> (Image<f32>, Image<u8>) {
    let shape = image.shape();
    let (mut levels, mut counts) = (image.to_vec().unwrap(), vec![0; shape.width * shape.height * shape.depth]);
    let starts = (0..counts.len())
        .map(|at| [at % shape.width, at / shape.width % shape.height, at / shape.width / shape.height]);
    for start in starts.filter(|start| start[axis] == 0) {
        let (mut state, mut positions) = (START, line(shape, axis, start));
        if is_reversed {
            positions.reverse();
        }
        for at @ [x, y, z] in positions {
            let index = (z * shape.height + y) * shape.width + x;
            (state, (levels[index], counts[index])) = decay(state, pixel(image, at), Pos::new(at, shape));
        }
    }
    (Image::from_vec(shape, levels).unwrap().with_border(image.border()), Image::from_vec(shape, counts).unwrap())
}

/// Each reads a fused stencil, which is also kept in the first.
pub fn cases(shape: [usize; 3], axis: usize, border: Border) -> [Case; 4] {
    let input = floats(shape, border);
    let skewed = filter(&input, skew);
    let count = |values: Vec<f32>| values.into_iter().map(count_x).fold(0, u8::wrapping_add);
    let scan = |way: usize| {
        Case::new(input.clone(), plain_scan(&skewed, axis, way == 1), move |input| {
            SCANS[axis][way](&skew::apply(input))
        })
    };
    let sums = Case::new(input.clone(), [plain_sum(&skewed, axis, |v| v), skewed.clone()], move |input| {
        let skewed = skew::apply(input);
        [SUMS[axis](&skewed).0, skewed]
    });
    let counts =
        Case::new(input.clone(), reduced(&skewed, axis, count), move |input| COUNTS[axis](&skew::apply(input)));
    [sums, counts, scan(0), scan(1)]
}

/// Lines of one, of part of a run, of whole runs and of many.
fn shapes(axis: usize) -> impl Iterator<Item = [usize; 3]> {
    [(1, [3, 2]), (5, [70, 1]), (64, [2, 5]), (211, [9, 3])]
        .into_iter()
        .map(move |(length, [a, b])| [[length, a, b], [a, length, b], [a, b, length]][axis])
}

#[test]
fn lines_fuse_with_their_producers_and_give_the_same_bits_in_any_tile() {
    let runtime = cpu();
    for axis in 0..3 {
        for (shape, border) in shapes(axis).zip(BORDERS) {
            for mut case in cases(shape, axis, border) {
                case.check(&runtime);
                for streaming in [0, 1] {
                    let slivers = [("strip", 4), ("rows", 2), ("slices", 2), ("chunk", 32), ("streaming", streaming)];
                    assert_eq!(case.check_as(&runtime, FUSED, &slivers), 1);
                }
            }
        }
    }
}

#[test]
fn a_scan_fuses_with_a_later_one_along_x_or_y() {
    let runtime = cpu();
    // A scan along x takes several rows at once, so the heights leave each count of rows over.
    let shapes = [[1, 1, 1], [5, 2, 2], [3, 23, 1], [70, 4, 1], [131, 13, 2]];
    for (axis, (shape, border)) in (0..3).flat_map(|axis| shapes.into_iter().zip(BORDERS).map(move |own| (axis, own))) {
        let (input, units) = (floats(shape, border), if axis < 2 { 1 } else { 2 });
        for [first, second] in [[0, 0], [0, 1], [1, 0], [1, 1]] {
            let ([early, late], name) = ([first, second].map(|way| SCANS[axis][way]), (axis, first, second));
            let (levels, counts) = plain_scan(&filter(&input, skew), axis, first == 1);
            let expected = plain_scan(&levels, axis, second == 1);
            let direct = Case::new(input.clone(), expected, move |input| late(&early(&skew::apply(input)).0));
            direct.named(name).check_every_set(&runtime, units);

            let shaded = each(&levels, |at| shade(pixel(&levels, at), Pos::new(at, levels.shape())));
            let expected = (plain_scan(&shaded, axis, second == 1), (levels, counts));
            let kept = Case::new(input.clone(), expected, move |input| {
                let kept = early(&skew::apply(input));
                (late(&shade::apply(&kept.0)), kept)
            });
            kept.named(name).check_every_set(&runtime, units);
        }
    }
}

#[test]
fn a_window_across_slices_fuses_between_two_scans_along_y() {
    #[stencil(radius = (0, 0, 1))]
    fn across(w: Window<f32>) -> f32 {
        0.7 * w.at3(0, 0, -1) - 0.4 * w.center() + w.at3(0, 0, 1)
    }
    let input = floats([37, 6, 5], Border::Mirror);
    let expected = plain_scan(&filter(&plain_scan(&input, 1, false).0, across), 1, true);
    let [down, up] = SCANS[1];
    Case::new(input, expected, move |input| up(&across::apply(&down(input).0))).check_every_set(&cpu(), 1);
}

#[test]
fn a_running_reduction_keeps_its_order_around_runs_of_16() {
    let runtime = cpu();
    for (turn, length) in [1, 15, 16, 17, 32, 33, 49, 113].into_iter().enumerate() {
        let [width, other] = [[3, 5], [67, 2], [1, 3]][turn % 3];
        for (axis, shape) in [(1, [width, length, other]), (2, [width, other, length])] {
            let input = floats(shape, BORDERS[turn % 5]);
            let expected = plain_sum(&input, axis, |v| v);
            Case::new(input, expected, move |input| SUMS[axis](input).0).check_every_set(&runtime, 1);
            cases(shape, axis, BORDERS[turn % 5]).iter_mut().for_each(|case| case.check_every_set(&runtime, 1));
        }
    }
}

#[test]
fn slices_that_run_as_one_row_keep_their_shape() {
    // It takes no position, which would tell a slice from a row.
    #[scan(axis = z, init = 0.5, rev)]
    fn fading(level: f32, v: f32) -> (f32, f32) {
        (0.7 * level + v, level)
    }
    let runtime = cpu();
    for shape @ [_, _, depth] in [[1, 1, 3], [1, 71, 5], [3, 5, 17], [13, 11, 35]] {
        let input = floats(shape, Border::Clamp);
        let squares = each(&input, |at| pixel(&input, at) * pixel(&input, at));
        let faded = each(&input, |[x, y, z]| {
            (z + 1..depth).rev().fold(0.5, |level, z| fading(level, pixel(&squares, [x, y, z])).0)
        });
        assert_eq!(SUMS[2](&input).0.shape(), [shape[0], shape[1], 1].into());
        Case::new(input.clone(), faded, |v| fading::apply(&product::apply(v, v))).check_every_set(&runtime, 1);
        let sums = plain_sum(&squares, 2, |v| v);
        Case::new(input, sums, |v| SUMS[2](&product::apply(v, v)).0).check_every_set(&runtime, 1);
    }
}

#[test]
fn lines_give_the_same_bits_in_any_work_group_and_split() {
    let Some(runtime) = opencl() else { return };
    for axis in 0..3 {
        for shape in shapes(axis) {
            for mut case in cases(shape, axis, Border::Mirror) {
                for across in [1, 4, 32] {
                    assert_eq!(case.check_as(&runtime, FUSED, &[("group", 32), ("across", across)]), 1);
                }
            }
        }
    }
    for (shape, axis, pieces, splits) in [([9, 40, 1], 0, 16, 1), ([9, 20, 3], 1, 1, 1), ([9, 40, 1], 1, 16, 0)] {
        for mut case in cases(shape, axis, Border::Mirror) {
            assert_eq!(case.check_split(&runtime, pieces, |piece| piece == 1), splits);
        }
    }
}

#[test]
fn a_long_float_line_is_summed_pairwise() {
    for (axis, shape) in [[1 << 18, 1, 1], [1, 1 << 18, 1]].into_iter().enumerate() {
        let sums = SUMS[axis](&Image::from_fn(shape, |_, _, _| 0.1)).0;
        cpu().eval(&sums).unwrap();
        let error = (sums.pixels().unwrap()[0] / 26214.4 - 1.0).abs();
        assert!(error < 1e-6, "{error}");
    }
}

#[test]
fn an_empty_line_gives_each_field_of_the_identity() {
    #[helper]
    fn least(a: (u8, i64), b: (u8, i64)) -> (u8, i64) {
        (a.0.min(b.0), a.1.min(b.1))
    }
    #[mapreduce(combine = least, identity = (200, 77), axis = y)]
    fn lowest(v: u8) -> (u8, i64) {
        (v, v as i64)
    }
    let (narrow, wide) = lowest::apply(&Image::from_vec([2, 0], Vec::new()).unwrap());
    assert_eq!((narrow.to_vec().unwrap(), wide.to_vec().unwrap()), (vec![200; 2], vec![77; 2]));
}

#[test]
fn a_scan_reports_the_fault_that_it_meets_first() {
    #[scan(axis = y, init = 0, rev)]
    fn rising(sum: i32, v: i32) -> (i32, i32) {
        (sum + 60 / v, sum)
    }
    #[scan(axis = x, init = 0, rev)]
    fn returning(sum: i32, v: i32) -> (i32, i32) {
        (sum + 60 / v, sum)
    }
    let holes =
        Image::from_fn([300, 6], |x, y, _| i32::from(![(3, 1), (290, 1), (280, 4), (299, 4)].contains(&(x, y))));
    for runtime in both() {
        for (result, place) in [(rising::apply(&holes), "(280, 4)"), (returning::apply(&holes), "(290, 1)")] {
            let error = eval_as(&runtime, &result, FUSED, &[]).unwrap_err().to_string();
            assert!(error.contains(place), "{error}");
        }
    }
    // The second scan divides by the zero that starts each line, but the first was applied first.
    let runtime = cpu();
    let twice = [
        (rising::apply(&rising::apply(&holes)), "(280, 4)"),
        (returning::apply(&returning::apply(&holes)), "(290, 1)"),
    ];
    for (result, place) in twice {
        assert_eq!(runtime.explain(&result).unwrap().units.len(), 1);
        for tile in TILES {
            let error = eval_as(&runtime, &result, FUSED, tile).unwrap_err().to_string();
            assert!(error.contains(place), "{error}");
        }
    }
}
