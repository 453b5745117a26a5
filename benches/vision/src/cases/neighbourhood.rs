use super::{Case, case};
use hcv::prelude::*;
use hcv_vision::*;

/// Not separable, and with no zero. Its weights have few bits, so that sums of bytes are exact in `f32`.
pub(super) fn mask(shape: [usize; 3]) -> Image<f32> {
    let unit = (8 * shape.iter().product::<usize>()).next_power_of_two() as f32;
    Image::from_fn(shape, |x, y, z| (1 + (3 * x + 5 * y + x * y + 7 * z) % 13) as f32 / unit)
}

const TAPS: [f32; 7] = [0.03125, 0.125, 0.25, 0.3125, 0.1875, 0.0625, 0.03125];

pub fn cases() -> Vec<Case> {
    let squares = [3, 5, 7, 9, 11, 13, 15].into_iter().map(|side| {
        let mask = mask([side, side, 1]);
        case(format!("correlate_{side}x{side}"), move |i| correlate(&i.gray, &mask))
    });
    let others = [
        case("correlate_5x5_f32", |i| correlate(&i.float, &mask([5, 5, 1]))),
        case("correlate_5x5_rgb", |i| correlate(&i.rgb, &mask([5, 5, 1]))),
        case("convolve_4x3x2", |i| convolve(&i.volume.with_border(Border::Wrap), &mask([4, 3, 2]))),
        case("separable_7", |i| separable(&i.gray, &TAPS, &TAPS, &[])),
        case("box_filter_5x5", |i| box_filter(&i.gray, 2)),
        case("box_filter_21x21", |i| box_filter(&i.gray, 10)),
        case("box_filter_61x61", |i| box_filter(&i.gray, 30)),
        case("box_filter_9x9_u16", |i| box_filter(&i.deep, 4)),
        case("box_filter_401x401_f32", |i| box_filter(&i.float, 200)),
        case("gaussian_1", |i| gaussian(&i.gray, 1.0)),
        case("gaussian_3", |i| gaussian(&i.gray, 3.0)),
        case("gaussian_2_f32", |i| gaussian(&i.float, 2.0)),
        case("gaussian_1_rgb", |i| gaussian(&i.rgb, 1.0)),
        case("gaussian_2_f64", |i| gaussian(&convert::<f64, _>(&i.float).with_border(Border::Constant(0.5)), 2.0)),
        case("gaussian_3d", |i| gaussian(&i.volume.with_border(Border::Reflect), [2.0, 1.5, 0.7])),
        case("sobel", |i| sobel(&i.gray).to_vec()),
        case("sobel_3d", |i| sobel_3d(&i.volume).to_vec()),
        case("laplacian", |i| laplacian(&i.gray)),
        case("laplacian_3d", |i| laplacian_3d(&i.volume)),
        case("median_3x3", |i| median(&i.gray, 1)),
        case("median_5x5", |i| median(&i.gray, 2)),
        case("median_9x9", |i| median(&i.gray, 4)),
        case("median_31x31", |i| median(&i.gray, 15)),
        case("median_101x101", |i| median(&i.gray, 50)),
        case("median_15x61_u16", |i| median(&i.deep, [7, 30])),
        case("median_3x201_u16", |i| median(&i.deep, [1, 100])),
        case("median_3x3_u16", |i| median(&i.deep, 1)),
        case("median_3d", |i| median(&i.volume, [1, 1, 1])),
        case("bilateral_5", |i| bilateral(&i.gray, 2, 2.0, 25.0)),
        case("bilateral_9_f32", |i| bilateral(&i.float, 4, 3.0, 0.1)),
        case("bilateral_5_rgb", |i| bilateral(&i.rgb, 2, 2.0, 25.0)),
        case("erode_3x3", |i| erode(&i.gray, 1)),
        case("dilate_15x15", |i| dilate(&i.gray, 7)),
        case("open_5x5", |i| open(&i.gray, 2)),
        case("close_3d", |i| close(&i.volume_mask, [2, 2, 1])),
        case("erode_with_disc_9", |i| erode_with(&i.gray, &ball(4))),
        case("erode_with_disc_61", |i| erode_with(&i.gray, &ball(30))),
        case("dilate_with_ball_5", |i| dilate_with(&i.volume_mask, &ball([2, 2, 2]))),
        case("canny", |i| canny(&i.gray, 60.0, 90.0)),
        case("harris", |i| harris(&i.float, 1, 0.04)),
    ];
    squares.chain(others).collect()
}
