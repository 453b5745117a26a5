//! Inputs, and the loops that call kernels as plain functions.

use hcv::prelude::*;

pub const BORDERS: [Border; 5] = [Border::Clamp, Border::Mirror, Border::Constant(7.5), Border::Reflect, Border::Wrap];

/// Differs by shape and border too, so that a pooled buffer never already holds the right answer.
pub fn noise<T: Pixel>(shape: impl Into<Shape>, border: Border, pixel: impl Fn(u32) -> T) -> Image<T> {
    let shape = shape.into();
    let mut state = format!("{shape} {border:?}").bytes().fold(1u64, |seed, byte| seed.wrapping_mul(131) ^ byte as u64);
    let image = Image::from_fn(shape, |_, _, _| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        pixel((state >> 32) as u32)
    });
    image.with_border(border)
}

pub fn floats(shape: impl Into<Shape>, border: Border) -> Image<f32> {
    noise(shape, border, |bits| bits as f32 / 2e9 - 1.0)
}

/// An image with the shape and border of `like`.
pub fn each<T: Pixel, U: Pixel>(like: &Image<T>, pixel: impl Fn([usize; 3]) -> U) -> Image<U> {
    Image::from_fn(like.shape(), |x, y, z| pixel([x, y, z])).with_border(like.border())
}

pub fn window<T: Pixel>(image: &Image<T>, [x, y, z]: [usize; 3]) -> Window<'_, T> {
    image.window(x, y, z).unwrap()
}

pub fn pixel<T: Pixel>(image: &Image<T>, [x, y, z]: [usize; 3]) -> T {
    let Shape { width, height, .. } = image.shape();
    image.pixels().unwrap()[(z * height + y) * width + x]
}

pub fn filter<T: Pixel, U: Pixel>(image: &Image<T>, kernel: impl Fn(Window<T>) -> U) -> Image<U> {
    each(image, |at| kernel(window(image, at)))
}

pub fn strided<T: Pixel, U: Pixel>(image: &Image<T>, stride: [usize; 3], kernel: impl Fn(Window<T>) -> U) -> Image<U> {
    let (Shape { width, height, depth }, [sx, sy, sz]) = (image.shape(), stride);
    let shape = [width.div_ceil(sx), height.div_ceil(sy), depth.div_ceil(sz)];
    Image::from_fn(shape, |x, y, z| kernel(window(image, [x * sx, y * sy, z * sz]))).with_border(image.border())
}

/// In the order that all devices follow: pairwise down 16 rows, then across the columns, then over those groups.
pub fn reduce<R: Copy>(shape: Shape, item: impl Fn([usize; 3]) -> R, combine: impl Fn(R, R) -> R, identity: R) -> R {
    let pairwise = |mut items: Vec<R>| {
        while items.len() > 1 {
            items = items.chunks(2).map(|pair| pair.iter().copied().reduce(&combine).unwrap()).collect();
        }
        items[0]
    };
    let group = |(z, top): (usize, usize)| {
        let column = |x| pairwise((top..shape.height.min(top + 16)).map(|y| item([x, y, z])).collect());
        pairwise((0..shape.width).map(column).collect())
    };
    let groups = (0..shape.depth).flat_map(|z| (0..shape.height).step_by(16).map(move |top| (z, top)));
    combine(identity, pairwise(groups.map(group).collect()))
}

/// In the order that all devices follow along an axis.
pub fn reduce_line<R: Copy>(mut items: Vec<R>, axis: usize, combine: impl Fn(R, R) -> R, identity: R) -> R {
    let in_sequence = |items: &[R]| items.iter().copied().reduce(&combine).unwrap();
    if axis > 0 {
        items = items.chunks(16).map(in_sequence).collect();
    }
    while items.len() > 1 {
        let half = items.len().next_power_of_two() / 2;
        let halved = |at: usize| items.get(at + half).map_or(items[at], |&upper| combine(items[at], upper));
        items = if axis == 0 { (0..half).map(halved).collect() } else { items.chunks(2).map(in_sequence).collect() };
    }
    combine(items[0], identity)
}
