//! Resizing with a filter that widens, and with alpha.

use crate::support::*;
use hcv::prelude::*;
use hcv_vision::Interpolation::{Area, Cubic, Lanczos, Linear, Nearest, Triangle};
use hcv_vision::*;
use std::f64::consts::PI;

/// For each new pixel, the weights of all the old ones.
fn weights(how: Interpolation, from: usize, to: usize) -> Vec<Vec<f64>> {
    let sinc = |x: f64| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    let weight = |new: usize, old: usize| {
        let away = ((2 * old + 1) * to).abs_diff((2 * new + 1) * from) as f64 / (2 * from.max(to)) as f64;
        match how {
            Triangle => (1.0 - away).max(0.0),
            _ if away >= 3.0 || away == 1.0 || away == 2.0 => 0.0,
            _ => sinc(away) * sinc(away / 3.0),
        }
    };
    let row = |new: usize| {
        let total: f64 = (0..from).map(|old| weight(new, old)).sum();
        (0..from).map(|old| weight(new, old) / total).collect()
    };
    (0..to).map(row).collect()
}

fn filtered(plane: &Image<f64>, to: [usize; 3], how: Interpolation) -> Vec<f64> {
    let Shape { width, height, depth } = plane.shape();
    let [across, down, through] = [0, 1, 2].map(|axis| weights(how, [width, height, depth][axis], to[axis]));
    let pixel = |x: usize, y: usize, z: usize| {
        let weight = |at: usize| across[x][at % width] * down[y][at / width % height] * through[z][at / width / height];
        let terms = plane.pixels().unwrap().iter().enumerate().map(|(at, v)| (v, weight(at)));
        terms.filter(|(_, weight)| *weight != 0.0).map(|(v, weight)| v * weight).sum()
    };
    Image::from_fn(to, pixel).into_vec().unwrap()
}

fn clipped(values: Vec<f64>, low: f64) -> Vec<f64> {
    values.into_iter().map(|v| v.clamp(low, low + 255.0)).collect()
}

/// Shrinking, enlarging, both at once, neither, slices, and sums of over 256 taps.
const SHAPES: [([usize; 3], [usize; 3]); 9] = [
    ([31, 17, 1], [9, 5, 1]),
    ([7, 5, 2], [17, 14, 2]),
    ([5, 19, 1], [13, 3, 1]),
    ([21, 3, 1], [4, 10, 1]),
    ([6, 7, 1], [6, 7, 1]),
    ([1, 1, 1], [3, 2, 1]),
    ([6, 5, 7], [4, 8, 3]),
    ([5, 4, 2], [3, 2, 5]),
    ([601, 1, 1], [2, 1, 1]),
];

fn each_way(check: impl Fn([usize; 3], [usize; 3], Interpolation)) {
    for (from, to) in SHAPES {
        [Triangle, Lanczos].into_iter().for_each(|how| check(from, to, how));
    }
}

#[test]
fn filters_widen_and_read_nothing_outside() {
    each_way(|from, to, how| {
        let expected = filtered(&noise(from, 1), to, how);
        let bytes = resize(&noise::<u8>(from, 1).with_border(Border::Constant(99.0)), to, how);
        assert_near(bytes.pixels().unwrap(), &clipped(expected.clone(), 0.0), 0.52);
        assert_eq!(bytes.border(), Border::Constant(99.0));
        let floats = noise::<f32>(from, 1).with_border(Border::Constant(f64::NAN));
        assert_near(resize(&floats, to, how).pixels().unwrap(), &expected, 2e-4);

        let signed = noise::<i8>(from, 2);
        let expected = clipped(filtered(&convert(&signed), to, how), -128.0);
        assert_near(resize(&signed, to, how).pixels().unwrap(), &expected, 0.52);
    });
}

fn colours(shape: [usize; 3]) -> Image<[u8; 4]> {
    Channels::merge(|channel| noise(shape, channel as u64))
}

#[test]
fn colours_are_filtered_as_their_channels_are() {
    each_way(|from, to, how| {
        for how in [how, Cubic] {
            let resized = resize(&colours(from), to, how);
            for index in 0..4 {
                let alone = resize(&noise::<u8>(from, index as u64), to, how);
                assert_eq!(channel(&resized, index).pixels().unwrap(), alone.pixels().unwrap());
            }
        }
    });
}

#[test]
fn cubic_bytes_are_near_cubic_floats_at_any_ratio() {
    for (from, to) in SHAPES.into_iter().chain([([9, 60, 1], [5, 6, 1])]) {
        let exact = convert::<f64, _>(&resize(&noise::<f32>(from, 3), to, Cubic)).into_vec().unwrap();
        assert_near(resize(&noise::<u8>(from, 3), to, Cubic).pixels().unwrap(), &clipped(exact, 0.0), 0.501);
    }
}

#[test]
fn a_nan_reaches_only_the_pixels_that_weigh_it() {
    each_way(|from, to, how| {
        let image = Image::from_fn(from, |x, y, z| if [x, y, z] == from.map(|side| side / 2) { f32::NAN } else { 3.0 });
        let found = resize(&image, to, how).into_vec().unwrap();
        for (found, expected) in found.into_iter().zip(filtered(&convert(&image), to, how)) {
            assert!(if expected.is_nan() { found.is_nan() } else { found == 3.0 }, "{from:?}, {how:?}: {found}");
        }
    });
}

#[test]
fn a_very_long_sum_keeps_its_late_terms() {
    let halves = Image::from_fn([200_000, 1], |x, _, _| if x < 100_000 { 1u8 } else { 255 });
    for how in [Area, Triangle, Lanczos] {
        assert_eq!(resize(&halves, [1, 1], how).pixels().unwrap(), [128]);
    }
}

#[test]
fn red_beside_transparent_black_stays_red() {
    let stripes = |width| Image::from_fn([width, 2], |x, _, _| if x % 2 == 0 { [255u8, 0, 0, 255] } else { [0; 4] });
    for how in [Linear, Cubic, Area, Triangle, Lanczos] {
        assert_eq!(resize_with_alpha(&stripes(2), [1, 1], how).pixels().unwrap(), [[255, 0, 0, 128]]);
        let wide = resize_with_alpha(&stripes(40), [20, 1], how);
        assert_eq!(wide.pixels().unwrap()[3..17], [[255, 0, 0, 128]; 14]);
    }
    assert_eq!(resize_with_alpha(&stripes(2), [1, 1], Nearest).pixels().unwrap(), [[0; 4]]);
    let floats = row(&[[1.0, 0.0, 0.0, 1.0], [f32::NAN, 1.0, 1.0, 0.0]]);
    assert_eq!(resize_with_alpha(&floats, [1, 1], Lanczos).pixels().unwrap(), [[1.0, 0.0, 0.0, 0.5]]);
    assert_eq!(resize_with_alpha(&row(&[[9u8, 9, 9, 0]; 2]), [1, 1], Triangle).pixels().unwrap(), [[0; 4]]);
    assert_refused(&resize_with_alpha(&floats, [0, 1], Lanczos), "`resize_with_alpha` needs 1 to");
}

#[test]
fn colours_count_as_much_as_their_alpha() {
    each_way(|from, to, how| {
        let resized = resize_with_alpha(&colours(from), to, how);
        let alpha = filtered(&noise(from, 3), to, how);
        assert_near(channel(&resized, 3).pixels().unwrap(), &clipped(alpha.clone(), 0.0), 0.501);
        for index in 0..3 {
            let products = filtered(&multiply(&noise(from, index as u64), &noise(from, 3), 1.0), to, how);
            let quotients =
                products.iter().zip(&alpha).map(|(sum, &alpha)| if alpha < 0.5 { 0.0 } else { sum / alpha });
            assert_near(channel(&resized, index).pixels().unwrap(), &clipped(quotients.collect(), 0.0), 0.51);
        }
    });
}

#[test]
fn a_constant_border_has_an_alpha_too() {
    let flat = row(&[[100u8; 4]]).with_border(Border::Constant(100.0));
    assert_eq!(resize_with_alpha(&flat, [3, 1], Linear).pixels().unwrap(), [[100; 4]; 3]);
}

#[test]
fn antialiasing_agrees_on_opencl() {
    assert_same_on_opencl("antialiasing", || {
        let enlarged = resize(&colours([30, 9, 1]), [67, 22], Lanczos);
        resize(&resize_with_alpha(&enlarged, [41, 13], Triangle), [17, 6], Lanczos)
    });
}
