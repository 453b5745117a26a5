//! The kernels against plain loops, and against figures from PyWavelets.

use hcv::prelude::*;
use wavelet::quantiser::{Sparse, step_for, threshold};
use wavelet::transform::{band_shapes, forward, inverse};

fn volume(size: [usize; 3]) -> Image<f32> {
    Image::from_fn(size, |x, y, z| ((x * x * 7 + y * 31 + z * z * z * 5 + x * y * z * 11) % 256) as f32)
}

fn all(images: &[Image<impl Scalar>]) -> Vec<f64> {
    hcv::eval(images).unwrap();
    images.iter().flat_map(|image| image.pixels().unwrap().iter().map(|v| v.cast())).collect()
}

fn assert_close(ours: &[f64], expected: &[f64]) {
    let largest = expected.iter().fold(0.0, |largest, v| v.abs().max(largest));
    assert_eq!(ours.len(), expected.len());
    assert!(ours.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-5 * largest), "{ours:?}\n{expected:?}");
}

/// One band of one level, from the definition.
fn plain_band(samples: &[f64], size: [usize; 3], band: usize) -> Vec<f64> {
    let root = 3f64.sqrt();
    let low = [1.0 + root, 3.0 + root, 3.0 - root, 1.0 - root].map(|weight| weight / 32f64.sqrt());
    let (filters, [width, height, depth]) = ([low, [low[3], -low[2], low[1], -low[0]]], size.map(|n| n.div_ceil(2)));
    let coefficient = |at: [usize; 3]| {
        let term = |taps: usize| {
            let tap = |axis: usize| taps >> (2 * axis) & 3;
            let [x, y, z] = [0, 1, 2].map(|axis| {
                let period = size[axis].next_multiple_of(2);
                ((2 * at[axis] + tap(axis) + period - 1) % period).min(size[axis] - 1)
            });
            let weight: f64 = (0..3).map(|axis| filters[band >> axis & 1][tap(axis)]).product();
            weight * samples[(z * size[1] + y) * size[0] + x]
        };
        (0..64).map(term).sum()
    };
    (0..width * height * depth).map(|at| coefficient([at % width, at / width % height, at / width / height])).collect()
}

#[test]
fn the_last_coefficient_of_each_band_is_that_of_pywavelets() {
    // From `pywt.wavedecn(volume, "db2", "periodization", 2)`.
    let expected = [
        993.186, 77.282, -77.244, 14.588, -60.113, 101.192, -76.831, 90.008, 16.19, 177.733, 96.051, 186.588, 16.936,
        76.182, 30.004,
    ];
    let bands = forward(&volume([7, 6, 5]), 2);
    hcv::eval(&bands).unwrap();
    assert_close(
        &Vec::from_iter(bands.iter().map(|band| f64::from(*band.pixels().unwrap().last().unwrap()))),
        &expected,
    );
}

#[test]
fn any_shape_matches_plain_loops_and_comes_back() {
    for (size, levels) in [([40, 8, 4], 2), ([13, 7, 5], 3), ([2, 1, 3], 1), ([1, 1, 1], 2)] {
        let volume = volume(size);
        let samples = all(std::slice::from_ref(&volume));
        let (mut low, mut details) = (samples.clone(), Vec::new());
        for level in 0..levels {
            let band = |band| plain_band(&low, size.map(|n| n.div_ceil(1 << level)), band);
            details.splice(..0, (1..8).flat_map(band));
            low = band(0);
        }
        let bands = forward(&volume, levels);
        assert!(bands.iter().map(Image::shape).eq(band_shapes(size.into(), levels)));
        assert_close(&all(&bands), &[low, details].concat());
        assert_close(&all(&[inverse(&bands, size.into())]), &samples);
    }
}

#[test]
fn the_largest_coefficients_are_kept_to_within_half_a_step() {
    let value = |n: usize| (n * 389 % 1000 + 1) as f32 * if n.is_multiple_of(2) { 1.0 } else { -1.0 };
    let bands = [0, 500].map(|first| Image::from_fn([50, 10], |x, y, _| value(first + 50 * y + x)));
    // The 100th largest is 901, and 900 is the edge of its bin.
    for (keep, least, step) in [(0.1, 900.0, 112.5), (0.9, 101.0, 12.625), (1.0, 0.0, 0.1)] {
        assert_eq!((threshold(&bands, keep).get().unwrap(), step_for(least)), (least, step));
        let sparse = |band: &Image<f32>| Sparse::of(band.pixels().unwrap(), least).unwrap();
        assert!(sparse(&bands[0]).restore([50, 9].into(), step).is_none());
        let restored = all(&bands.each_ref().map(|band| sparse(band).restore(band.shape(), step).unwrap()));
        for (given, back) in all(&bands).into_iter().zip(restored) {
            assert!(if given.abs() < least.into() {
                back == 0.0
            } else {
                (given - back).abs() <= f64::from(step) / 2.0
            });
        }
    }
}
