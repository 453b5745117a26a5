//! Upsampling and crops.

use super::case::Case;
use super::devices::{FUSED, GLOBAL, LOCAL, REGISTERS, both, cpu, opencl};
use super::kernels::skew;
use super::plain::{BORDERS, filter, floats, noise, pixel, window};
use hcv::Error;
use hcv::prelude::*;

#[stencil(radius = (2, 1), upsample = 2)]
pub fn enlarge(w: Window<f32>, v: f32, p: Pos) -> f32 {
    0.3 * w.at(-2, 1) + 0.5 * w.at(1, -1) + v * (p.x + 3 * p.y) as f32 / 64.0
}

#[stencil(radius = (1, 0, 1), upsample = (1, 3, 2))]
pub fn stretch(w: Window<f32>, p: Pos) -> f32 {
    w.at3(-1, 0, 1) - 0.25 * w.at3(1, 0, -1) + (p.y % 3 + p.z) as f32
}

#[stencil(radius = reach, upsample = (3, 2))]
fn spread(w: Window<[u8; 3]>, #[param] reach: i32) -> [u8; 3] {
    let mut sum = w.center();
    for offset in -reach..=reach {
        sum[1] = sum[1].wrapping_add(w.at(offset, -offset)[0]);
    }
    sum
}

/// `kernel` takes the input's position and then the output's.
pub fn upsampled<T: Pixel, U: Pixel>(
    input: &Image<T>,
    shape: Shape,
    [ux, uy, uz]: [usize; 3],
    kernel: impl Fn([usize; 3], Pos) -> U,
) -> Image<U> {
    let at = |x, y, z| kernel([x / ux, y / uy, z / uz], Pos::new([x, y, z], shape));
    Image::from_fn(shape, at).with_border(input.border())
}

/// A shape that the input's upsamples to, short of a whole multiple by up to `short`.
pub fn larger(input: Shape, factors: [usize; 3], short: usize) -> Shape {
    let sizes = [input.width, input.height, input.depth];
    [0, 1, 2].map(|axis| sizes[axis] * factors[axis] - short.min(factors[axis] - 1)).into()
}

pub fn enlarged_then_filtered(shape: Shape, border: Border) -> Case {
    let (input, large) = (floats(shape, border), larger(shape, [2, 2, 1], shape.width % 2));
    let enlarged = upsampled(&input, large, [2, 2, 1], |at, p| enlarge(window(&input, at), pixel(&input, at), p));
    Case::new(input, filter(&enlarged, skew), move |input| skew::apply(&enlarge::apply(large, input, input)))
}

#[test]
fn upsampling_fuses_with_its_reader_in_every_form() {
    let (on_cpu, on_opencl) = (cpu(), opencl());
    for (turn, border) in BORDERS.into_iter().take(4).enumerate() {
        for shape in [[1, 1], [3, 2], [37, 19], [290, 5]] {
            let mut case = enlarged_then_filtered(shape.into(), border);
            assert_eq!(case.check_as(&on_cpu, FUSED, &[("strip", 64), ("rows", 3)]), 1);
            let settings = [("memory", [REGISTERS, LOCAL, REGISTERS, GLOBAL][turn]), ("tile_x", 4), ("tile_y", 2)];
            for runtime in on_opencl.iter().filter(|_| shape[0] > 16) {
                assert_eq!(
                    case.check_as(runtime, FUSED, &[&settings[..], &[("group", 32), ("across", 8)]].concat()),
                    1
                );
                assert_eq!(case.check_split(runtime, 16, |piece| piece % 2 == 0), 1);
            }
        }
    }
}

#[test]
fn upsampling_takes_any_factor_pixel_and_radius() {
    for runtime in both() {
        for (shape, reach, border) in [([30, 7], 2, Border::Wrap), ([2, 3], 5, Border::Wrap), ([25, 4], 1, BORDERS[2])]
        {
            let input = noise(shape, border, |bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]);
            let large = larger(shape.into(), [3, 2, 1], 2);
            let expected = upsampled(&input, large, [3, 2, 1], |at, _| spread(window(&input, at), reach));
            Case::new(input, expected, move |input| spread::apply(large, input, reach)).check(&runtime);
        }
    }
}

#[test]
fn upsampling_to_a_shape_that_does_not_fit_names_both() {
    let input = floats([4, 3], Border::Clamp);
    let error = enlarge::apply([9, 6], &input, &input).to_vec().unwrap_err();
    assert!(matches!(error, Error::Shape { .. }) && error.to_string().contains("5x3, not 4x3"), "{error}");
}

#[test]
fn a_crop_fuses_with_its_readers() {
    for runtime in both() {
        let input = floats([150, 9, 3], Border::Mirror);
        let part = Image::from_fn([131, 5, 2], |x, y, z| pixel(&input, [x + 7, y + 3, z + 1]));
        let expected = filter(&part.with_border(Border::Mirror), skew);
        let mut case = Case::new(input, expected, |input| skew::apply(&input.crop([7, 3, 1], [131, 5, 2])));
        assert_eq!(case.check_as(&runtime, FUSED, &[]), 1);
    }
}

#[test]
fn a_crop_far_outside_is_an_error() {
    let error = floats([4, 3], Border::Clamp).crop([usize::MAX, 0, 0], [2, 2]).to_vec().unwrap_err();
    assert!(matches!(error, Error::Shape { .. }) && error.to_string().contains("reshaping.rs"), "{error}");
}
