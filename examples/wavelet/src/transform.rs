//! The Daubechies-4 transform of a volume with periodic borders, as PyWavelets' `db2` with `periodization`.

use hcv::prelude::*;

/// The weights of the samples at -1..=2.
const LOW: [f32; 4] = [0.482_962_9, 0.836_516_3, 0.224_143_86, -0.129_409_52];
const HIGH: [f32; 4] = [LOW[3], -LOW[2], LOW[1], -LOW[0]];

/// The bands that a level adds.
const DETAILS: usize = 7;

#[helper]
fn weigh([a, b, c, d]: [f32; 4], weights: [f32; 4]) -> f32 {
    d.mul_add(weights[3], c.mul_add(weights[2], b.mul_add(weights[1], a * weights[0])))
}

#[helper]
fn split(a: f32, b: f32, c: f32, d: f32) -> (f32, f32) {
    (weigh([a, b, c, d], LOW), weigh([a, b, c, d], HIGH))
}

#[helper]
fn split_row<T: Scalar>(w: Window<T>, dy: i32, dz: i32) -> (f32, f32) {
    let [a, b, c, d] = [-1, 0, 1, 2].map(|dx| w.at3(dx, dy, dz).cast::<f32>());
    split(a, b, c, d)
}

/// A band's name says whether it is low or high in each axis, with x last.
#[helper]
fn split_frame<T: Scalar>(w: Window<T>, dz: i32) -> (f32, f32, f32, f32) {
    let (a, b, c, d) = (split_row(w, -1, dz), split_row(w, 0, dz), split_row(w, 1, dz), split_row(w, 2, dz));
    let ((ll, hl), (lh, hh)) = (split(a.0, b.0, c.0, d.0), split(a.1, b.1, c.1, d.1));
    (ll, lh, hl, hh)
}

/// A whole level in one pass over memory. A stage for each axis would take three, as nothing fuses into a window that
/// wraps.
#[stencil(radius = (2, 2, 2), stride = (2, 2, 2))]
fn split_volume<T: Scalar>(w: Window<T>) -> (f32, f32, f32, f32, f32, f32, f32, f32) {
    let (a, b, c, d) = (split_frame(w, -1), split_frame(w, 0), split_frame(w, 1), split_frame(w, 2));
    let ((lll, hll), (llh, hlh)) = (split(a.0, b.0, c.0, d.0), split(a.1, b.1, c.1, d.1));
    let ((lhl, hhl), (lhh, hhh)) = (split(a.2, b.2, c.2, d.2), split(a.3, b.3, c.3, d.3));
    (lll, llh, lhl, lhh, hll, hlh, hhl, hhh)
}

#[map]
fn extend<T: Scalar>(volume: Table<T>, p: Pos) -> T {
    volume.at3(p.x, p.y, p.z)
}

/// The sample at `at`, from the coefficients before, at and after `at / 2`.
#[helper]
fn merge(at: i32, low: [f32; 3], high: [f32; 3]) -> f32 {
    let even = weigh([low[0], low[1], high[0], high[1]], [LOW[3], LOW[1], HIGH[3], HIGH[1]]);
    let odd = weigh([low[1], low[2], high[1], high[2]], [LOW[2], LOW[0], HIGH[2], HIGH[0]]);
    if at & 1 == 0 { even } else { odd }
}

#[stencil(radius = (1, 0), upsample = (2, 1))]
fn merge_x(low: Window<f32>, high: Window<f32>, p: Pos) -> f32 {
    merge(p.x, [low.at(-1, 0), low.center(), low.at(1, 0)], [high.at(-1, 0), high.center(), high.at(1, 0)])
}

#[stencil(radius = (0, 1), upsample = (1, 2))]
fn merge_y(low: Window<f32>, high: Window<f32>, p: Pos) -> f32 {
    merge(p.y, [low.at(0, -1), low.center(), low.at(0, 1)], [high.at(0, -1), high.center(), high.at(0, 1)])
}

#[stencil(radius = (0, 0, 1), upsample = (1, 1, 2))]
fn merge_z(low: Window<f32>, high: Window<f32>, p: Pos) -> f32 {
    let lows = [low.at3(0, 0, -1), low.center(), low.at3(0, 0, 1)];
    merge(p.z, lows, [high.at3(0, 0, -1), high.center(), high.at3(0, 0, 1)])
}

/// How many a volume has.
pub fn samples(shape: Shape) -> usize {
    shape.width * shape.height * shape.depth
}

fn each_axis(Shape { width, height, depth }: Shape, change: impl Fn(usize) -> usize) -> Shape {
    [width, height, depth].map(change).into()
}

fn at_level(shape: Shape, level: usize) -> Shape {
    each_axis(shape, |size| size.div_ceil(1 << level))
}

fn one_level<T: Scalar>(volume: &Image<T>) -> [Image<f32>; DETAILS + 1] {
    let even = each_axis(volume.shape(), |size| size.next_multiple_of(2));
    let volume =
        if volume.shape() == even { volume } else { &extend::<T>::apply(even, &volume.with_border(Border::Clamp)) };
    split_volume::<T>::apply(&volume.with_border(Border::Wrap)).into()
}

/// The lowest band, and then seven for each level from the coarsest. Among those, bit 0 of a band's number from 1 says
/// that it is high in x, bit 1 in y, and bit 2 in z. An odd axis repeats its last sample. There is at least
/// one level.
pub fn forward<T: Scalar>(volume: &Image<T>, levels: usize) -> Vec<Image<f32>> {
    let mut bands = Vec::from(one_level(volume));
    for _ in 1..levels {
        bands.splice(..1, one_level(&bands[0]));
    }
    bands
}

/// The shapes of what [`forward`] gives.
pub fn band_shapes(shape: Shape, levels: usize) -> impl Iterator<Item = Shape> {
    let details = (1..=levels).rev().flat_map(move |level| [at_level(shape, level); DETAILS]);
    std::iter::once(at_level(shape, levels)).chain(details)
}

/// The volume of `shape` whose bands these are.
pub fn inverse(bands: &[Image<f32>], shape: Shape) -> Image<f32> {
    let levels = bands[1..].as_chunks::<DETAILS>().0;
    levels.iter().zip((0..levels.len()).rev()).fold(bands[0].clone(), |low, (details, level)| {
        let (half, full) = (low.shape(), at_level(shape, level));
        let bands = Vec::from_iter([&low].into_iter().chain(details).map(|band| band.with_border(Border::Wrap)));
        let z = [0, 1, 2, 3].map(|at| merge_z::apply(Shape { depth: full.depth, ..half }, &bands[at], &bands[at + 4]));
        let y = [0, 1].map(|at| merge_y::apply(Shape { width: half.width, ..full }, &z[at], &z[at + 2]));
        merge_x::apply(full, &y[0], &y[1])
    })
}
