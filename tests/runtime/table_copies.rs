//! Tables that an OpenCL work-group copies to local memory: once for its tile, or for each trip of a loop.

use super::case::{Bits, Case};
use super::devices::{FUSED, TABLES, opencl};
use super::plain::{BORDERS, each, filter, noise, pixel};
use hcv::__private::testing::eval_as;
use hcv::prelude::*;

const TILE: [(&str, usize); 6] =
    [("memory", TABLES), ("tile_x", 2), ("tile_y", 2), ("tile_z", 1), ("group", 32), ("across", 4)];
pub const POSITION: [(&str, usize); 6] =
    [("memory", TABLES), ("tile_x", 1), ("tile_y", 1), ("tile_z", 1), ("group", 32), ("across", 8)];
const TURN: [f32; 6] = [0.8, -0.6, 9.5, 0.6, 0.8, -7.25];

#[derive(Clone, Copy, Data)]
struct Place {
    x: f32,
    y: f32,
}

#[helper]
fn mapped(p: Pos, m: [f32; 6]) -> Place {
    let (x, y) = (p.x as f32, p.y as f32);
    Place { x: m[0].mul_add(x, m[1] * y) + m[2], y: m[3] * x + m[4] * y + m[5] }
}

#[map]
fn warp<P: Pixel>(p: Pos, source: Table<P>, #[param] matrix: [f32; 6]) -> (P, P) {
    let place = mapped(p, matrix);
    let (x, y) = (place.x.floor() as i32, place.y.floor() as i32);
    (source.at(x, y), source.at(x.wrapping_add(1), y.wrapping_add(1)))
}

fn warped<P: Pixel + Bits>(shape: [usize; 2], border: Border, matrix: [f32; 6], from_bits: fn(u32) -> P) -> Case {
    let (source, like) = (noise([67, 23], border, from_bits), noise(shape, border, |bits| bits as u8));
    let plain = |at| warp(Pos::new(at, like.shape()), source.table().unwrap(), matrix);
    let expected = [each(&like, |at| plain(at).0), each(&like, |at| plain(at).1)];
    Case::new(source, expected, move |source| <[Image<P>; 2]>::from(warp::apply(shape, source, matrix))).named(matrix)
}

#[test]
fn a_warp_follows_every_border_whether_or_not_its_box_fits() {
    let Some(runtime) = opencl() else { return };
    let too_large = [90.0, 0.0, -2e3, 0.0, 70.0, -900.0];
    let at_the_end_of_the_integers = [64.0, 0.0, 2_147_482_000.0, 0.0, 0.0, -3e9];
    let not_a_number = [f32::INFINITY, 0.0, 0.0, 0.0, 1.0, f32::NAN];
    for border in BORDERS {
        for matrix in [TURN, [0.0, 1.0, 0.0, -1.0, 0.0, 30.0], too_large, at_the_end_of_the_integers, not_a_number] {
            for shape in [[1, 1], [53, 37]] {
                let mut case =
                    warped(shape, border, matrix, |bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]);
                assert_eq!(case.check_as(&runtime, FUSED, &TILE), 1);
            }
        }
    }
}

#[test]
fn three_narrow_channels_are_read_from_the_words_that_hold_them() {
    let Some(runtime) = opencl() else { return };
    // It reaches the table's last pixel.
    let matrix = [1.0, 0.25, 0.0, 0.25, 1.0, 0.0];
    warped([80, 30], Border::Clamp, matrix, |bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]).check(&runtime);
    warped([80, 30], Border::Wrap, matrix, |bits| [bits as i16, (bits >> 8) as i16, (bits >> 16) as i16])
        .check(&runtime);
}

#[test]
fn pixels_of_every_size_have_cells() {
    let Some(runtime) = opencl() else { return };
    let cases = [
        warped([30, 21], Border::Clamp, TURN, |bits| bits as i8),
        warped([30, 21], Border::Clamp, TURN, |bits| [bits as i16, !bits as i16, 7]),
        warped([30, 21], Border::Clamp, TURN, |bits| [bits as f32, 0.5, !bits as f32]),
        warped([30, 21], Border::Clamp, TURN, |bits| [bits, 1, 2, 3, !bits]),
    ];
    for mut case in cases {
        assert_eq!(case.check_as(&runtime, FUSED, &TILE), 1);
    }
}

/// Each table has a box of its own, so one bound that is too tight shows.
#[map]
fn formulas(v: u8, p: Pos, a: Table<u8>, b: Table<u8>, c: Table<u8>, d: Table<u8>, #[param] shift: i32) -> [u8; 4] {
    let (dx, dy) = (p.x - p.width / 2 + shift, p.y as f32 - 10.5);
    let radius = ((dx * dx) as f32 + dy * dy).sqrt();
    let polar = a.at(radius.round() as i32, (40.0 / (dy + 30.0) - dy.abs()).ceil() as i32);
    let blocks = b.at(dx / 3 + dx % 4 - (dx >> 1), (dx.rem_euclid(5) << 1) - (p.y & 3) + dx.div_euclid(-2));
    let mut side = if v > 128 { dx.abs() } else { -dx.clamp(-3, 9) };
    let mut sum = 0u8;
    for tap in -1..=1 {
        side += tap + 2;
        sum = sum.wrapping_add(c.at(side, p.y.min(7) * tap));
    }
    for row in 0..shift.abs() {
        sum ^= c.at((p.x as u8).wrapping_mul(9) as i32 / 64, row);
    }
    [polar, blocks, sum, d.at3(p.x / 8, p.y / 8, v as i32 / 32 - 1)]
}

pub fn by_formulas(shape: [usize; 2], border: Border, shift: i32) -> Case {
    let input = noise(shape, border, |bits| bits as u8);
    let [a, b, c, d] =
        [[31, 17, 1], [19, 23, 1], [40, 9, 1], [6, 5, 5]].map(|shape| noise(shape, border, |bits| bits as u8));
    let plain = |at| {
        let [a, b, c, d] = [&a, &b, &c, &d].map(|image| image.table().unwrap());
        formulas(pixel(&input, at), Pos::new(at, input.shape()), a, b, c, d, shift)
    };
    let expected = each(&input, plain);
    Case::new(input, expected, move |input| formulas::apply(input, &a, &b, &c, &d, shift)).named(shift)
}

#[test]
fn a_box_covers_what_each_kind_of_formula_reads() {
    let Some(runtime) = opencl() else { return };
    for border in [Border::Wrap, Border::Constant(9.0)] {
        for shift in [0, 5, -3] {
            assert_eq!(by_formulas([47, 35], border, shift).check_as(&runtime, FUSED, &POSITION), 1);
        }
    }
}

#[stencil(radius = 1)]
fn ends(w: Window<u8>) -> u8 {
    w.at(-1, -1) ^ w.at(1, 1).rotate_left(1)
}

#[test]
fn a_box_covers_the_halo_of_a_fused_warp() {
    let Some(runtime) = opencl() else { return };
    let (source, like) = (noise([41, 23], Border::Mirror, |bits| bits as u8), noise([45, 39], Border::Clamp, |_| 0u8));
    let plain = |at| warp(Pos::new(at, like.shape()), source.table().unwrap(), TURN).0;
    let expected = filter(&each(&like, plain), ends);
    let apply = |source: &Image<u8>| ends::apply(&warp::apply([45, 39], source, TURN).0.with_border(Border::Clamp));
    assert_eq!(Case::new(source, expected, apply).check_as(&runtime, FUSED, &TILE), 1);
}

#[map]
fn back_project(p: Pos, views: Table<f32>, rays: Table<[f32; 3]>, #[param] is_needed: bool) -> f32 {
    let mut sum = 0.0;
    if is_needed {
        for view in (0..rays.width()).rev() {
            let [across, down, start] = rays.get(view);
            let bin = (across * p.x as f32 + down * p.y as f32 + start) as i32;
            if bin % 7 == 0 {
                continue;
            }
            sum = 0.5 * sum + views.at(bin, view) - views.at(bin + 1, view);
        }
    }
    sum
}

/// The rays from `first_steep` down span more bins than a group can copy.
pub fn projected(shape: [usize; 2], count: usize, first_steep: usize, is_needed: bool) -> Case {
    let views = noise([40, count.max(1)], Border::Mirror, |bits| (bits >> 20) as f32);
    let ray = |view: usize, _, _| {
        let (sin, cos) = (view as f32).sin_cos();
        [if view < first_steep { 900.0 } else { cos }, sin, 12.0]
    };
    let (rays, like) = (Image::from_fn([count, 1], ray), noise(shape, Border::Clamp, |_| 0u8));
    let plain = |at| back_project(Pos::new(at, like.shape()), views.table().unwrap(), rays.table().unwrap(), is_needed);
    let expected = each(&like, plain);
    Case::new(views, expected, move |views| back_project::apply(shape, views, &rays, is_needed)).named(count)
}

#[test]
fn a_loop_copies_for_each_trip_until_a_box_is_too_large() {
    let Some(runtime) = opencl() else { return };
    for (count, first_steep) in [(1, 0), (8, 0), (9, 0), (17, 0), (150, 0), (150, 40), (150, 150)] {
        for (shape, is_needed) in [([21, 11], true), ([1, 1], true), ([9, 5], false)] {
            assert_eq!(projected(shape, count, first_steep, is_needed).check_as(&runtime, FUSED, &POSITION), 1);
        }
    }
}

#[map]
fn deceptive(v: u8, p: Pos, a: Table<u8>, b: Table<u8>, c: Table<u8>, #[param] count: usize) -> [u8; 3] {
    let zero = if v > 128 { 0.0f32 } else { -0.0 };
    let signs = [-4, 4];
    let (first, second) = (signs[(v & 1) as usize], signs[(v >> 7) as usize]);
    let either = if v > 99 { first } else { second };
    let wrapping = (250u8..).take(count).fold(0, |sum, row| sum ^ c.at(0, row as i32));
    [a.at(p.x + 8f32.copysign(zero) as i32, p.y), b.at(p.x + first * either, p.y), wrapping]
}

#[test]
fn values_that_only_look_alike_or_in_order_have_no_tight_box() {
    let Some(runtime) = opencl() else { return };
    let table = noise([9, 256], Border::Wrap, |bits| (bits >> 9) as u8);
    for count in [3, 20] {
        let (input, table) = (noise([21, 13], Border::Clamp, |bits| bits as u8), table.clone());
        let apply = move |input: &Image<u8>| deceptive::apply(input, &table, &table, &table, count);
        // The plain function would panic where its counter wraps.
        let expected = apply(&input);
        super::devices::cpu().eval(&expected).unwrap();
        assert_eq!(Case::new(input, expected, apply).check_as(&runtime, FUSED, &POSITION), 1);
    }
}

#[map]
fn too_many_views(p: Pos, views: Table<u8>, #[param] count: i32) -> u8 {
    (0..count).fold(0, |sum, view| sum ^ views.at(p.x + p.y, view) ^ (1 / (p.x + view - 40)) as u8)
}

#[test]
fn a_fault_ends_a_shared_loop() {
    let Some(runtime) = opencl() else { return };
    let views = noise([9, 9], Border::Wrap, |bits| bits as u8);
    let error = eval_as(&runtime, too_many_views::apply([5, 3], &views, i32::MAX), FUSED, &POSITION).unwrap_err();
    assert!(error.to_string().contains("zero"), "{error}");
}

/// The tests above would pass if no box ever fitted.
#[cfg(target_os = "linux")]
#[test]
fn the_reads_do_go_to_the_copies() {
    use super::{child, driver_failures::flaky_driver};
    use hcv::__private::testing::activity;
    if child::role().is_none() {
        return opencl().into_iter().for_each(|_| child::run("miscompiled", &[("OPENCL_DYLIB_PATH", &flaky_driver())]));
    }
    // A cache would remember that these programs are wrong.
    let runtime = super::devices::builder().devices(hcv::Devices::OpenCl).no_cache().build().unwrap();
    hcv_tests::flaky::miscompile("return found.pixel;", "return t.outside;", usize::MAX);
    let bytes = noise([47, 35], Border::Wrap, |bits| bits as u8);
    assert!(eval_as(&runtime, formulas::apply(&bytes, &bytes, &bytes, &bytes, &bytes, 2), FUSED, &POSITION).is_err());
    let (views, rays) =
        (noise([40, 20], Border::Wrap, |bits| bits as f32), Image::from_fn([20, 1], |_, _, _| [0.5; 3]));
    assert!(eval_as(&runtime, back_project::apply([9, 5], &views, &rays, true), FUSED, &POSITION).is_err());
    assert_eq!(activity(&runtime).wrong_programs, 2);
}
