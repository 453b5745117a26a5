//! Lists of the `Some` values of a kernel.

use super::devices::{FUSED, GLOBAL, LOCAL, REGISTERS, UNFUSED, cpu, opencl};
use super::kernels::skew;
use super::plain::{floats, noise};
use hcv::__private::testing::{activity, eval_as};
use hcv::prelude::*;
use hcv::{Element, Error, List, Runtime};
use std::fmt::Debug;

#[derive(Clone, Copy, Debug, PartialEq, Data)]
struct Spot {
    place: [u16; 3],
    is_odd: bool,
    rise: f32,
}

const NO_SPOT: Spot = Spot { place: [9; 3], is_odd: true, rise: -1.0 };

#[stencil(radius = 1)]
fn spot(w: Window<f32>, p: Pos, #[param] least: f32) -> Option<Spot> {
    let place = [p.x as u16, p.y as u16, p.z as u16];
    Some(Spot { place, is_odd: p.x % 2 == 1, rise: w.at(1, -1) }).filter(|_| w.center() >= least)
}

type Maybe<T> = Option<T>;

#[map]
fn nonzero<T: Scalar>(v: T) -> Maybe<T> {
    if v == T::ZERO { None } else { Some(v) }
}

#[stencil(radius = 0, upsample = 2)]
fn doubled(w: Window<u8>, p: Pos) -> Option<[u8; 3]> {
    (w.center() > 200).then_some([w.center(), p.x as u8, p.y as u8])
}

fn positions(shape: Shape) -> impl Iterator<Item = [usize; 3]> {
    let Shape { width, height, depth } = shape;
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

fn spots(image: &Image<f32>, least: f32) -> Vec<Spot> {
    let at = |[x, y, z]: [usize; 3]| spot(image.window(x, y, z).unwrap(), Pos::new([x, y, z], image.shape()), least);
    positions(image.shape()).filter_map(at).collect()
}

/// Takes more values than there are, so that the filler shows too.
#[track_caller]
fn check<T: Element + Debug + PartialEq>(runtime: &Runtime, list: &List<T>, expected: &[T], filler: T) {
    let row = list.first(expected.len() + 17, filler);
    runtime.eval((&row, list.count())).unwrap();
    assert_eq!(list.count().get().unwrap() as usize, expected.len(), "{list:?}");
    assert!(row.pixels().unwrap() == [expected, &[filler; 17]].concat(), "{list:?} on {runtime:?}");
}

#[test]
fn the_values_come_in_raster_order_at_any_shape_and_density() {
    let runtime = cpu();
    let widths = [1, 3, 15, 16, 17, 63, 64, 65, 256, 1031].map(|width| [width, 5, 1]);
    for shape in widths.into_iter().chain([[1, 64, 1], [9000, 1, 1], [19, 4, 3], [0, 3, 1], [3, 0, 1], [2, 2, 0]]) {
        let image = floats(shape, Border::Mirror);
        for least in [-2.0, 0.0, 1.1, 2.0] {
            let expected = spots(&image, least);
            check(&runtime, &spot::apply(&image, least), &expected, NO_SPOT);
            let list = spot::apply(&image, least);
            assert_eq!(list.to_vec().unwrap(), expected);
            assert_eq!(list.to_image().unwrap().pixels().unwrap(), expected);
            let half = expected.len() / 2;
            assert_eq!(list.first(half, NO_SPOT).pixels().unwrap(), &expected[..half]);
        }
    }
}

#[test]
fn aliases_generics_and_upsampling_give_lists_too() {
    let runtime = cpu();
    let bytes = noise([150, 7], Border::Clamp, |bits| (bits >> 8) as u8 & 0xe1);
    let expected = Vec::from_iter(bytes.pixels().unwrap().iter().filter_map(|&v| nonzero(v)));
    check(&runtime, &nonzero::apply(&bytes), &expected, 3);

    let shape = Shape::from([299, 14]);
    let at = |[x, y, z]: [usize; 3]| doubled(bytes.window(x / 2, y / 2, z).unwrap(), Pos::new([x, y, z], shape));
    check(&runtime, &doubled::apply(shape, &bytes), &Vec::from_iter(positions(shape).filter_map(at)), [1; 3]);
}

#[test]
fn no_tuning_of_the_cpu_changes_a_list() {
    let runtime = cpu();
    let image = floats([700, 50], Border::Clamp);
    let expected = spots(&skew::apply(&image), 0.8);
    for (cuts, streaming) in [(FUSED, 0), (FUSED, 1), (UNFUSED, 1)] {
        let row = spot::apply(&skew::apply(&image), 0.8).first(expected.len(), NO_SPOT);
        let settings = [("strip", 128), ("rows", 16), ("threads", 3), ("streaming", streaming)];
        eval_as(&runtime, &row, cuts, &settings).unwrap().unwrap();
        assert!(row.pixels().unwrap() == expected);
    }
}

#[test]
fn opencl_gives_the_same_list_and_downloads_only_that() {
    let Some(runtime) = opencl() else { return };
    for least in [-2.0, 0.9, 2.0] {
        let image = floats([300, 21], Border::Mirror);
        let before = activity(&runtime).downloads;
        check(&runtime, &spot::apply(&image, least), &spots(&image, least), NO_SPOT);
        assert_eq!(activity(&runtime).downloads, before + 1);
    }
    assert_eq!(activity(&runtime).wrong_programs, 0);
}

#[test]
#[ignore = "too many builds for a CPU device"]
fn every_form_on_opencl_gives_the_same_list() {
    let Some(runtime) = opencl() else { return };
    for shape in [[1, 1, 1], [1031, 77, 1], [64, 9, 5], [0, 3, 1], [70_000, 1, 1]] {
        let image = floats(shape, Border::Mirror);
        let expected = spots(&skew::apply(&image), 0.5);
        for memory in [GLOBAL, REGISTERS, LOCAL] {
            let row = spot::apply(&skew::apply(&image), 0.5).first(expected.len() + 1, NO_SPOT);
            eval_as(&runtime, &row, FUSED, &[("memory", memory), ("tile_x", 2), ("tile_y", 2)]).unwrap().unwrap();
            assert!(row.pixels().unwrap() == [&expected[..], &[NO_SPOT]].concat(), "{shape:?} in form {memory}");
        }
    }
    assert_eq!(activity(&runtime).wrong_programs, 0);
}

#[test]
fn a_kernel_s_errors_reach_its_list() {
    #[map]
    fn quotient(p: Pos) -> Option<i32> {
        Some(10 / (p.x - 2))
    }
    let fault = quotient::apply([4, 1]).to_vec().unwrap_err();
    assert!(matches!(fault, Error::Fault { .. }) && fault.to_string().contains("`quotient`"), "{fault}");
    let limit = quotient::apply([1 << 16, 1 << 16]).count().get().unwrap_err();
    assert!(matches!(limit, Error::Limit { .. }) && limit.to_string().contains("2^32 positions"), "{limit}");
}
