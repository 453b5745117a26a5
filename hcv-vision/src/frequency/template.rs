//! Normalised template matching.
//!
//! A score is a covariance over two deviations. Nearly flat windows make both small differences of large sums, so bytes
//! are summed in integers, and all other types in `f64`.

use super::complex::sides;
use super::correlation::{Mask, can_pad, correlated};
use crate::arguments::{LONGEST_RADIUS, require};
use crate::channels::{Channel, Channels};
use crate::counting::pixel_count;
use crate::finite::is_data;
use crate::neighbourhood::{Span, window_sums};
use crate::order::{greater, lesser};
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// An `i32` holds the sum of this many squares of centred bytes.
const MOST_BYTES: usize = (1 << 17) - 1;
/// Below these shares of a window's mean square, a variance may be only rounding. Sums of 16 bits have none themselves.
const FLAT: f64 = 1.0 / (1u64 << 46) as f64;
const FLAT_IF_EXACT: f64 = 1.0 / (1u64 << 51) as f64;
/// A transform rounds in proportion to its largest pixel, which drowns a deviation of less than this share of that.
const FAINTEST: f64 = 1.0 / (1u64 << 40) as f64;

#[map]
fn centred_byte<T: Scalar>(v: T) -> i16 {
    v.cast::<i16>() - T::MIN.cast::<i16>() - 128
}

#[map]
fn square<T: Scalar>(v: T) -> T {
    v * v
}

#[map]
fn wide_square<T: Scalar>(v: T) -> f64 {
    if is_data(v) { v.cast::<f64>() * v.cast::<f64>() } else { f64::NAN }
}

/// The least pixel, and the negative of the greatest.
#[mapreduce(min)]
fn extremes<T: Scalar>(v: T) -> [f64; 2] {
    if is_data(v) { [v.cast(), -v.cast::<f64>()] } else { [f64::INFINITY; 2] }
}

/// Takes away an offset that all pixels share, which makes none of them larger. Halving keeps a `u64` below 2^64.
#[map]
fn centred<T: Scalar>(v: T, #[param] extremes: [f64; 2]) -> f64 {
    let nearest_to_zero = extremes[0].max(0.0).min(-extremes[1]);
    if is_data(v) { 0.5 * (v.cast::<f64>() - nearest_to_zero) } else { f64::NAN }
}

/// The variance of a window times the square of its count.
#[map]
fn spread_of_bytes<S: Scalar>(sums: Table<S>, squares: Table<S>, p: Pos, #[param] count: i32) -> f32 {
    let sum = sums.at3(p.x, p.y, p.z).cast::<i32>() as i64;
    (count as i64 * squares.at3(p.x, p.y, p.z).cast::<i32>() as i64 - sum * sum) as f32
}

#[map]
fn spread_of_floats<S: Scalar>(sums: Table<S>, squares: Table<S>, p: Pos, #[param] count: S, #[param] flat: S) -> S {
    let sum = sums.at3(p.x, p.y, p.z);
    let power = count * squares.at3(p.x, p.y, p.z);
    let spread = power - sum * sum;
    if spread <= power * flat { S::ZERO } else { spread }
}

#[map]
fn unless_faint<S: Scalar>(spread: S, #[param] count: f64, #[param] extremes: [f64; 2]) -> S {
    let least = count * FAINTEST * extremes[0].abs().max(extremes[1].abs());
    if spread.cast::<f64>() <= least * least { S::ZERO } else { spread }
}

#[map]
fn sum<R: Scalar>(a: R, b: R) -> R {
    a + b
}

macro_rules! scores {
    ($($name:ident $real:ty;)+) => {$(
        #[map]
        fn $name<R: Scalar>(covariance: R, spread: R) -> f32 {
            let score = (covariance.cast::<$real>() / spread.cast::<$real>().sqrt()) as f32;
            // In this order, a NaN stays.
            if spread == R::ZERO { 0.0 } else { greater(-1.0, lesser(1.0, score)) }
        }
    )+};
}
scores!(score_in_f32 f32; score_in_f64 f64;);

/// A template whose channels each have a mean of 0, scaled so that its squares add up to its number of pixels.
struct Template {
    shape: Shape,
    channels: Vec<Mask>,
}

impl Template {
    fn new<P: Channels>(pixels: &[P], shape: Shape) -> Template {
        let count = pixels.len() as f64;
        let deviations = |channel: usize| {
            // From the first pixel, so that a flat template is exactly 0.
            let value = |pixel: &P| pixel.channels()[channel].cast::<f64>();
            let steps = pixels.iter().map(|pixel| value(pixel) - value(&pixels[0]));
            let mean = steps.clone().sum::<f64>() / count;
            Vec::from_iter(steps.map(|step| step - mean))
        };
        let mut channels = Vec::from_iter((0..pixels[0].channels().len()).map(deviations));
        let energy: f64 = channels.iter().flatten().map(|deviation| deviation * deviation).sum();
        let gain = if energy > 0.0 { count.sqrt() / energy.sqrt() } else { 0.0 };
        channels.iter_mut().flatten().for_each(|deviation| *deviation *= gain);
        Template { shape, channels: channels.into_iter().map(|weights| Mask { shape, weights }).collect() }
    }

    /// The covariance and the spread of a channel.
    fn in_integers<T: Scalar>(&self, plane: &Image<T>, channel: usize, places: Shape) -> [Image<f32>; 2] {
        let plane = centred_byte::apply(plane);
        let sums = self.sums::<_, i32>(&plane);
        let squares = self.sums::<_, i32>(&square::apply(&plane));
        let covariance = correlated::<_, f32, f32>(&plane, places, [0; 3], &self.channels[channel]);
        [covariance, spread_of_bytes::apply(places, &sums, &squares, pixel_count(self.shape) as i32)]
    }

    fn in_f64<T: Scalar>(&self, plane: &Image<T>, channel: usize, places: Shape, flat: f64) -> [Image<f64>; 2] {
        let sums = self.sums::<_, f64>(plane);
        let squares = self.sums::<_, f64>(&wide_square::apply(plane));
        let covariance = correlated::<T, f64, f64>(plane, places, [0; 3], &self.channels[channel]);
        let count = pixel_count(self.shape) as f64;
        let spread = spread_of_floats::apply(places, &sums, &squares, count, flat);
        if const { size_of::<T>() <= 2 } {
            return [covariance, spread];
        }
        [covariance, unless_faint::apply(&spread, count, &extremes::apply(plane))]
    }

    /// Over the window that starts at each position.
    fn sums<T: Scalar, S: Channel>(&self, plane: &Image<T>) -> Image<S> {
        let [across, down, through] = sides(self.shape).map(|side| Span { first: 0, length: side as i32 });
        let columns = window_sums(plane, 1, down, S::ONE);
        let columns = if through.length > 1 { window_sums(&columns, 2, through, S::ONE) } else { columns };
        window_sums(&columns, 0, across, S::ONE)
    }
}

/// Adds up each channel's covariance and spread.
fn totals<R: Scalar>(channels: impl Iterator<Item = [Image<R>; 2]>) -> [Image<R>; 2] {
    channels.reduce(|a, b| [0, 1].map(|part| sum::apply(&a[part], &b[part]))).expect("a pixel has a channel")
}

fn scores<T: Channel>(planes: &[Image<T>], template: &Template, places: Shape) -> Image<f32> {
    let count = pixel_count(template.shape);
    if const { size_of::<T>() == 1 } && count <= MOST_BYTES {
        let channels = planes.iter().enumerate().map(|(channel, plane)| template.in_integers(plane, channel, places));
        let [covariance, spread] = totals(channels);
        return score_in_f32::apply(&covariance, &spread);
    }
    let flat = if size_of::<T>() <= 2 && count < 1 << 21 { FLAT_IF_EXACT } else { FLAT };
    let [covariance, spread] = totals(planes.iter().enumerate().map(|(channel, plane)| {
        // The squares of the wider types have more digits than an `f64`.
        if const { size_of::<T::Real>() == 8 } {
            template.in_f64(&centred::apply(plane, &extremes::apply(plane)), channel, places, flat)
        } else {
            template.in_f64(plane, channel, places, flat)
        }
    }));
    score_in_f64::apply(&covariance, &spread)
}

/// How well the template matches at each place where it fits: Pearson's correlation, from -1 to 1.
///
/// A result's position is that of the template's first pixel, so an axis of `n` shrinks to `n - side + 1`. Brightness
/// and contrast change no score. All channels count towards one score, each about its own mean. A flat window or a flat
/// template scores 0, and a window counts as flat if its deviation is under 2^-40 of the image's largest magnitude.
/// A window with a pixel that is not finite, or a float of magnitude 2^64 or more, scores NaN.
///
/// A pending template is evaluated at once. All types but bytes are computed in `f64`.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::match_template;
///
/// let row = Image::from_vec([7, 1], vec![5u8, 5, 5, 10, 50, 10, 5])?;
/// let peak = Image::from_vec([3, 1], vec![1u8, 2, 1])?;
/// let scores = match_template(&row, &peak).into_vec()?;
/// assert!(scores.len() == 5 && scores[0] == 0.0 && scores[3] > 0.999);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn match_template<P: Channels>(image: &Image<P>, template: &Image<P>) -> Image<f32> {
    let shape = image.shape();
    let [outer, inner] = [shape, template.shape()].map(sides);
    require!(
        (0..3).all(|axis| (1..=outer[axis].min(LONGEST_RADIUS)).contains(&inner[axis])),
        shape,
        "`match_template` needs a template that fits in {shape}, with 1 to {LONGEST_RADIUS} on each axis, but has {}",
        template.shape()
    );
    let places = Shape::from([0, 1, 2].map(|axis| outer[axis] - inner[axis] + 1));
    require!(
        can_pad(shape),
        places,
        "`match_template` takes up to 2^27 pixels on each axis and 2^40 in all, but has {shape}"
    );
    let pixels = match hcv::uncancelled(|| template.pixels()) {
        Ok(pixels) => pixels,
        Err(error) => return Image::refused(places, format_args!("`match_template` has no template: {error}")),
    };
    require!(
        pixels.iter().flat_map(P::channels).all(|&v| is_data(v)),
        places,
        "`match_template` needs a template of finite pixels below 2^64"
    );
    let template = in_default_float_mode(|| Template::new(pixels, template.shape()));
    // No result depends on the border, and this one costs least.
    scores(&P::split(&image.with_border(Border::Clamp)), &template, places).with_border(image.border())
}
