//! The YUV of cameras and video.

use crate::support::*;
use hcv::prelude::*;
use hcv::{Devices, Runtime};
use hcv_vision::YuvMatrix::{Bt601, Bt709};
use hcv_vision::YuvRange::{Full, Limited};
use hcv_vision::*;

const TOLERANCE: f64 = 0.55;
const SHAPES: [[usize; 3]; 3] = [[38, 20, 1], [7, 5, 2], [1, 1, 1]];

/// The shares of red and blue in the luma, and then black and the ranges of the luma and of the chroma.
type Standard = ([f64; 2], [f64; 3]);

fn each_way(check: impl Fn([usize; 3], YuvMatrix, YuvRange, Standard)) {
    for (matrix, shares) in [(Bt601, [0.299, 0.114]), (Bt709, [0.2126, 0.0722])] {
        for (range, levels) in [(Limited, [16.0, 219.0, 224.0]), (Full, [0.0, 255.0, 255.0])] {
            SHAPES.into_iter().for_each(|shape| check(shape, matrix, range, (shares, levels)));
        }
    }
}

fn decoded([y, u, v]: [f64; 3], ([red, blue], [black, luma, chroma]): Standard) -> [f64; 3] {
    let y = (y - black) / luma;
    let r = y + 2.0 * (1.0 - red) * (v - 128.0) / chroma;
    let b = y + 2.0 * (1.0 - blue) * (u - 128.0) / chroma;
    [r, (y - red * r - blue * b) / (1.0 - red - blue), b].map(|v| 255.0 * v.clamp(0.0, 1.0))
}

fn encoded(rgb: [f64; 3], ([red, blue], [black, luma, chroma]): Standard) -> [f64; 3] {
    let [r, g, b] = rgb.map(|v| v / 255.0);
    let y = red * r + (1.0 - red - blue) * g + blue * b;
    let tint = |v: f64, share: f64| (128.0 + chroma * (v - y) / (2.0 - 2.0 * share)).min(255.0);
    [black + luma * y, tint(b, blue), tint(r, red)]
}

fn at<P: Pixel>(image: &Image<P>, x: usize, y: usize, z: usize) -> P {
    image.with_border(Border::Clamp).table().unwrap().at3(x as i32, y as i32, z as i32)
}

fn halved([width, height, depth]: [usize; 3]) -> [usize; 3] {
    [width.div_ceil(2), height.div_ceil(2), depth]
}

fn pairs(shape: [usize; 3]) -> Image<[u8; 2]> {
    Channels::merge(|channel| noise(shape, 2 + channel as u64))
}

#[test]
fn frames_are_decoded_as_their_standard_says() {
    each_way(|shape, matrix, range, standard| {
        let (luma, u, v) = (noise::<u8>(shape, 1), noise::<u8>(halved(shape), 2), noise::<u8>(halved(shape), 3));
        let expected = Image::from_fn(shape, |x, y, z| {
            decoded([at(&luma, x, y, z), at(&u, x / 2, y / 2, z), at(&v, x / 2, y / 2, z)].map(f64::from), standard)
        });
        let rgb = nv12_to_rgb(&luma, &pairs(halved(shape)), matrix, range);
        assert_near(rgb.pixels().unwrap().as_flattened(), expected.pixels().unwrap().as_flattened(), TOLERANCE);
        assert_eq!(i420_to_rgb([&luma, &u, &v], matrix, range).pixels().unwrap(), rgb.pixels().unwrap());
        let whole = Image::from_fn(shape, |x, y, z| [&u, &v].map(|plane| at(plane, x / 2, y / 2, z)));
        let planar = yuv_to_planar_rgb(&luma, &whole, matrix, range);
        assert_eq!(planar.pixels().unwrap(), to_planar(&rgb).pixels().unwrap());
    });
}

#[test]
fn a_block_has_the_chroma_of_its_mean_at_odd_edges_too() {
    each_way(|shape, matrix, range, standard| {
        let rgb = <[u8; 3]>::merge(|channel| noise(shape, channel as u64)).with_border(Border::Constant(0.0));
        let colour = |x, y, z| encoded(at(&rgb, x, y, z).map(f64::from), standard);
        let (luma, chroma) = rgb_to_nv12(&rgb, matrix, range);
        let expected = Image::from_fn(shape, |x, y, z| colour(x, y, z)[0]);
        assert_near(luma.pixels().unwrap(), expected.pixels().unwrap(), TOLERANCE);
        let expected = Image::from_fn(halved(shape), |x, y, z| {
            [1, 2].map(|channel| (0..4).map(|i| colour(2 * x + i % 2, 2 * y + i / 2, z)[channel] / 4.0).sum::<f64>())
        });
        assert_near(chroma.pixels().unwrap().as_flattened(), expected.pixels().unwrap().as_flattened(), TOLERANCE);
        let planes = rgb_to_i420(&rgb, matrix, range).map(|plane| plane.into_vec().unwrap());
        assert_eq!(planes, [luma, channel(&chroma, 0), channel(&chroma, 1)].map(|plane| plane.into_vec().unwrap()));
    });
}

#[test]
fn the_extremes_do_not_overflow_and_full_range_keeps_every_gray() {
    let corners = Image::from_fn([8, 1], |x, _, _| [0, 1, 2].map(|bit| 255 * (x >> bit & 1) as u8));
    let pixels = corners.to_vec().unwrap();
    each_way(|_, matrix, range, standard| {
        let chroma = Channels::merge(|index| channel(&corners, index + 1));
        let rgb = to_interleaved::<3, _>(&yuv_to_planar_rgb(&channel(&corners, 0), &chroma, matrix, range));
        let expected = Vec::from_iter(pixels.iter().flat_map(|yuv| decoded(yuv.map(f64::from), standard)));
        assert_near(rgb.pixels().unwrap().as_flattened(), &expected, TOLERANCE);
    });
    let grays = gray_to_rgb(&Image::from_fn([256, 1], |x, _, _| x as u8));
    for matrix in [Bt601, Bt709] {
        let (luma, chroma) = rgb_to_nv12(&grays, matrix, Full);
        assert_eq!(nv12_to_rgb(&luma, &chroma, matrix, Full).pixels().unwrap(), grays.pixels().unwrap());
    }
}

#[test]
fn planes_that_do_not_fit_are_refused() {
    let (luma, small) = (noise::<u8>([5, 3], 0), noise::<u8>([2, 1], 0));
    assert_refused(&nv12_to_rgb(&luma, &pairs([2, 1, 1]), Bt601, Full), "chroma of 3x2 for luma of 5x3, but has 2x1");
    assert_refused(&i420_to_rgb([&luma, &noise([3, 2], 0), &small], Bt601, Full), "but has 3x2 and 2x1");
    assert_refused(&yuv_to_planar_rgb(&luma, &pairs([3, 2, 1]), Bt601, Full), "of one shape");
}

fn letterboxed(luma: &Image<u8>, chroma: &Image<[u8; 2]>, [width, height]: [usize; 2]) -> Image<f32> {
    let bar = [0, (width - height) / 2];
    let luma = resize(luma, [width, height], Interpolation::Linear).with_border(Border::Constant(16.0));
    let chroma = resize(chroma, [width, height], Interpolation::Linear).with_border(Border::Constant(128.0));
    let rgb = yuv_to_planar_rgb(&pad(&luma, bar, bar), &pad(&chroma, bar, bar), Bt709, Limited);
    normalize_planar(&rgb, [120.0, 110.0, 100.0], [60.0; 3])
}

#[test]
fn letterboxing_a_borrowed_frame_copies_nothing_and_stores_no_rgb() {
    let frame = vec![128u8; 1920 * 1620];
    let runtime = Runtime::builder().devices(Devices::Cpu).no_cache().build().unwrap();
    let plan = hcv::scope(|scope| {
        let luma = scope.image([1920, 1080], &frame, 1920)?;
        let chroma = scope.interleaved([960, 540], &frame[1920 * 1080..], 1920)?;
        runtime.explain(&letterboxed(&luma, &chroma, [640, 360]))
    })
    .unwrap();
    // The conversion shares the last unit, whose result is the caller's buffer. All before it is YUV of the new size.
    let (last, others) = plan.units.split_last().unwrap();
    assert_eq!(last.kernels, ["planar_of_yuv", "normalized"], "{plan}");
    assert!(others.iter().all(|unit| unit.shape.width == 640 && unit.shape.depth == 1), "{plan}");
    assert!(plan.units.iter().all(|unit| unit.transfers == 0), "{plan}");
}

#[test]
fn frames_agree_on_opencl() {
    assert_same_on_opencl("yuv", || {
        let (luma, chroma) =
            rgb_to_nv12(&nv12_to_rgb(&noise([67, 19], 1), &pairs([34, 10, 1]), Bt601, Full), Bt709, Limited);
        letterboxed(&luma, &chroma, [24, 8])
    });
}
