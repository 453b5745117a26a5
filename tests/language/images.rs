//! Inputs that fill whole blocks, and a comparison of bits.

use hcv::prelude::*;

/// Two whole blocks of lanes and a ragged end. Rows shorter than one block run pixel by pixel.
pub const WIDTH: usize = 150;

/// Pixels made from well-mixed bits.
pub fn noise<T: Pixel>(seed: u32, pixel: impl Fn(u32) -> T) -> Image<T> {
    Image::from_fn([WIDTH, 4], |x, y, _| {
        let mix = |bits: u32| (bits ^ (bits >> 15)).wrapping_mul(0x2C1B_3C6D);
        pixel(mix(mix((x + WIDTH * y) as u32 + (seed << 16) + 1)) >> 8)
    })
}

/// Every ordered pair of the values.
pub fn pairs<T: Scalar>(values: &[T]) -> Image<[T; 2]> {
    let count = values.len();
    Image::from_fn([WIDTH, (count * count).div_ceil(WIDTH)], |x, y, _| {
        let index = x + WIDTH * y;
        [values[index % count], values[index / count % count]]
    })
}

/// Compares as text, which tells the zeros apart and takes all NaNs for one.
#[track_caller]
pub fn assert_at<T: Pixel>(actual: &Image<T>, expected: impl Fn(usize, usize) -> T) {
    let width = actual.shape().width;
    for (index, pixel) in actual.pixels().unwrap().iter().enumerate() {
        let (x, y) = (index % width, index / width);
        assert_eq!(format!("{pixel:?}"), format!("{:?}", expected(x, y)), "at ({x}, {y})");
    }
}

#[track_caller]
pub fn assert_maps<T: Pixel, U: Pixel>(input: &Image<T>, actual: &Image<U>, plain: impl Fn(T) -> U) {
    assert_at(actual, |x, y| plain(at(input, x, y)));
}

pub fn at<T: Pixel>(image: &Image<T>, x: usize, y: usize) -> T {
    window(image, x, y).center()
}

pub fn window<T: Pixel>(image: &Image<T>, x: usize, y: usize) -> Window<'_, T> {
    image.window(x, y, 0).unwrap()
}
