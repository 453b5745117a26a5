//! The unit of contrast, which makes the settings hold whatever the image's own units are.

use hcv::prelude::*;

/// No measurement is this large, and the square of a smaller one fits in `f32`.
const NO_DATA: f32 = 1e18;
/// A surround lies within this share of the way from the least value to the mean.
const SURROUND: f32 = 0.1;
/// The dark end of an even slope of values is no surround. One has this share of the pixels, or else lies
/// `SURROUND_DEVIATIONS` below the field's mean.
const SURROUND_SHARE: f32 = 0.1;
const SURROUND_DEVIATIONS: f32 = 3.0;
/// A field that varies by less than this share of the image's deviation is one flat object on a clean background.
const FLAT: f32 = 1e-2;
/// The unit in a photograph, as a step in the logarithm of the brightness.
const ABSORBANCE: f32 = 0.45;
/// The most deviations that this may be, so that a washed-out photograph still shows its vessels.
const MOST_DEVIATIONS: f32 = 12.0;
/// Below this share of the mean brightness, a logarithm would only magnify noise.
const DARKEST: f32 = 0.1;

/// Masked images hold NaN, infinity or a huge number where they have no data.
#[helper]
pub(crate) fn is_data(value: f32) -> bool {
    value.abs() < NO_DATA
}

/// NaN marks what is no data.
#[helper]
fn clamped(value: f32, window: [f32; 2]) -> f32 {
    if is_data(value) { value.max(window[0]).min(window[1]) } else { f32::NAN }
}

#[mapreduce(min)]
fn least(value: f32, #[param] window: [f32; 2]) -> f32 {
    clamped(value, window)
}

/// The count and the sum of the values above a level.
#[derive(Clone, Copy, Data)]
struct Total {
    count: u64,
    sum: f32,
}

#[helper]
impl Total {
    fn mean(self) -> f32 {
        self.sum / self.count.max(1) as f32
    }
}

#[mapreduce(sum)]
fn total(value: f32, #[param] window: [f32; 2], #[param] level: f32) -> Total {
    let value = clamped(value, window);
    if value > level { Total { count: 1, sum: value } } else { Total { count: 0, sum: 0.0 } }
}

/// Whether a position is first or last on every axis.
#[helper]
pub(crate) fn is_corner(p: Pos) -> bool {
    (p.x == 0 || p.x == p.width - 1) && (p.y == 0 || p.y == p.height - 1) && (p.z == 0 || p.z == p.depth - 1)
}

/// As a reduction it needs only a tile at a time, and shares its pass with others.
#[mapreduce(min)]
fn darkest_corner(value: f32, p: Pos, #[param] window: [f32; 2]) -> f32 {
    if is_corner(p) { clamped(value, window) } else { f32::NAN }
}

/// Values up to this are surround. There is none unless a corner is that dark.
#[mapreduce(max)]
fn surround(#[param] corner: f32, #[param] least: f32, #[param] all: Total) -> f32 {
    let level = least + SURROUND * (all.mean() - least);
    if corner <= level { level } else { f32::MIN }
}

#[helper]
fn share_of_variance(value: f32, level: f32, total: Total) -> f32 {
    let difference = value - total.mean();
    if value > level { difference * difference / total.count as f32 } else { 0.0 }
}

/// Of all values, and of those in the field.
#[mapreduce(sum)]
fn variances(
    value: f32,
    #[param] window: [f32; 2],
    #[param] surround: f32,
    #[param] all: Total,
    #[param] field: Total,
) -> [f32; 2] {
    let value = clamped(value, window);
    [share_of_variance(value, f32::MIN, all), share_of_variance(value, surround, field)]
}

/// The mean and the deviation that set the unit.
#[mapreduce(max)]
fn spread(#[param] all: Total, #[param] field: Total, #[param] variances: [f32; 2], #[param] least: f32) -> [f32; 2] {
    let (of_all, of_field) = (variances[0].sqrt(), variances[1].sqrt());
    let is_large = (all.count - field.count) as f32 > SURROUND_SHARE * all.count as f32;
    let is_apart = field.mean() - least > SURROUND_DEVIATIONS * of_field;
    if (is_large || is_apart) && of_field > FLAT * of_all { [field.mean(), of_field] } else { [all.mean(), of_all] }
}

/// What is no data takes the mean, so that it cannot outshine the vessels.
#[helper]
fn deviations(value: f32, [mean, deviation]: [f32; 2]) -> f32 {
    if deviation > 0.0 && !value.is_nan() { (value - mean) / deviation } else { 0.0 }
}

#[map]
fn standardised(value: f32, #[param] window: [f32; 2], #[param] spread: [f32; 2], #[param] gain: f32) -> f32 {
    gain * deviations(clamped(value, window), spread)
}

/// An image with a value below 0 is no amount of light, and is only standardised.
#[map]
fn absorbed(
    value: f32,
    #[param] window: [f32; 2],
    #[param] spread: [f32; 2],
    #[param] gain: f32,
    #[param] least: f32,
) -> f32 {
    let (value, [mean, deviation]) = (clamped(value, window), spread);
    let logarithm = (value / mean).max(DARKEST).ln() / ABSORBANCE.min(MOST_DEVIATIONS * deviation / mean);
    if least >= 0.0 && deviation > 0.0 && !value.is_nan() { logarithm } else { gain * deviations(value, spread) }
}

/// The values within `window`, in units of `deviations` standard deviations of the image without its black surround.
///
/// If `absorbs`, each vessel takes a share of the light around it. That share is then its contrast, so a part of the
/// image gives what it gives within the whole.
pub(crate) fn in_units(image: &Image<f32>, window: [f32; 2], deviations: f32, absorbs: bool) -> Image<f32> {
    let least = least::apply(image, window);
    let all = total::apply(image, window, f32::MIN);
    let surround = surround::apply([1, 1], &darkest_corner::apply(image, window), &least, &all);
    let field = total::apply(image, window, &surround);
    let spread = spread::apply([1, 1], &all, &field, &variances::apply(image, window, &surround, &all, &field), &least);
    if absorbs {
        absorbed::apply(image, window, &spread, deviations.recip(), &least)
    } else {
        standardised::apply(image, window, &spread, deviations.recip())
    }
}
