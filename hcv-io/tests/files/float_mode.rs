//! Nothing depends on the calling thread's floating-point mode.

use crate::support::*;
use hcv::Image;
use hcv_io::{Orientation, Picture};
use hcv_tests::float_mode::*;
use std::hint::black_box;

/// The outcome of each entry point that computes with floats, as text.
fn outcomes(scan: &Picture, scaled: &[u8], mode: u32) -> Vec<String> {
    let small = Image::from_fn([7, 3], |_, _, _| 0u8);
    set_mode(mode);
    let (file, read) = (encoded("a.nii", scan), read_bytes(scaled).unwrap());
    let (floats, colours) = (scan.to_gray_f32().unwrap(), scan.to_rgb_f32().unwrap());
    let (bytes, colour_bytes) = (scan.to_gray8().unwrap(), scan.to_rgb8().unwrap());
    let placed = [scan.with_resized(&small), scan.with_cropped([3, 7, 0], &small), read.clone()];
    let sums = [1.0f32, -1.0].map(|one| black_box(one) + black_box(one * 1e-10));
    let half = black_box(f32::MIN_POSITIVE) / 2.0;
    set_mode(DEFAULT);
    assert_eq!(sums == [1.0, -1.0] && half > 0.0, mode == DEFAULT, "the caller's mode must be kept");
    vec![
        format!("{file:?}"),
        format!("{:?}", gray(&read)),
        format!("{:?} {:?}", floats.pixels(), colours.pixels()),
        format!("{:?} {:?}", bytes.pixels(), colour_bytes.pixels()),
        format!("{:?}", placed.map(|picture| (picture.spacing, picture.orientation))),
    ]
}

#[test]
fn reading_writing_and_converting_ignore_the_callers_mode() {
    let mut scan = Picture::from(ramp([10, 10, 1], |v| f64::from(v) * 1e-44));
    scan.spacing = Some([0.1, 0.7, 1.3]);
    scan.orientation = Some(Orientation::new([0.1, 0.2, 0.3], [[0.0, 0.6, 0.8], [1.0, 0.0, 0.0], [0.0, 0.8, -0.6]]));
    let mut scaled = encoded("a.nii", scan.with_pixels(ramp([10, 10, 1], |v| v as i16)));
    scaled[112..116].copy_from_slice(&1.1e-41f32.to_le_bytes());
    let faint = Picture::from(ramp([10, 10, 1], |v| v as f32 * 1e-43));
    for picture in [scan, faint] {
        let expected = outcomes(&picture, &scaled, DEFAULT);
        for mode in [FLUSHING, ROUNDING_DOWN, ROUNDING_UP] {
            assert_eq!(outcomes(&picture, &scaled, DEFAULT | mode), expected, "{mode:x}");
        }
    }
}
