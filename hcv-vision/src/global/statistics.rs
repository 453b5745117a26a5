//! The range and the first moments of an image's values.

use crate::channels::Channel;
use crate::counting::pixel_count;
use hcv::prelude::*;

/// What [`statistics`] gives. Each field is pending, so only those that you use are computed, and each can be a
/// kernel's `#[param]`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statistics<T> {
    /// The least value that is not NaN. Without one, `T::MAX` or infinity.
    pub min: Value<T>,
    /// The greatest value that is not NaN. Without one, `T::MIN` or minus infinity.
    pub max: Value<T>,
    /// The sum, which for integers is exact up to 2^53.
    pub sum: Value<f64>,
    /// The mean. NaN for an empty image.
    pub mean: Value<f64>,
    /// The standard deviation of the population. NaN for an empty image.
    pub deviation: Value<f64>,
}

/// The extremes, sum, mean and standard deviation of all pixels.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::statistics;
///
/// let all = statistics(&Image::from_vec([2, 1], vec![2u8, 6])?);
/// hcv::eval((&all.max, &all.mean))?;
/// assert_eq!((all.max.get()?, all.mean.get()?), (6, 4.0));
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
pub fn statistics<T: Channel>(image: &Image<T>) -> Statistics<T> {
    let count = pixel_count(image.shape()) as f64;
    let bands = Shape { height: image.shape().height.div_ceil(BAND as usize), ..image.shape() };
    let sum = total::apply(&band_sums::apply(bands, image));
    let mean = quotient::apply([1, 1], &sum, count);
    // The mean of squares less the square of the mean cancels where the mean is large, so both count from a pixel.
    let origin = total::apply(&image.crop([0; 3], [usize::from(count > 0.0); 3]));
    let (offsets, squares) = band_offsets::apply(bands, image, &origin);
    let (offsets, squares) = (total::apply(&offsets), total::apply(&squares));
    let deviation = spread::apply([1, 1], &offsets, &squares, count);
    Statistics { min: least::apply(image), max: greatest::apply(image), sum, mean, deviation }
}

#[mapreduce(min)]
fn least<T: Scalar>(v: T) -> T {
    v
}

#[mapreduce(max)]
fn greatest<T: Scalar>(v: T) -> T {
    v
}

#[mapreduce(sum)]
fn total<T: Scalar>(v: T) -> f64 {
    v.cast()
}

/// A reduction keeps its partial sums in memory, so bands of this many rows are first summed in registers.
const BAND: i32 = 32;

#[map]
fn band_sums<T: Scalar>(image: Table<T>, p: Pos) -> f64 {
    (BAND * p.y..image.height().min(BAND * (p.y + 1))).map(|y| image.at3(p.x, y, p.z).cast::<f64>()).sum()
}

#[map]
fn band_offsets<T: Scalar>(image: Table<T>, p: Pos, #[param] origin: f64) -> (f64, f64) {
    (BAND * p.y..image.height().min(BAND * (p.y + 1))).fold((0.0, 0.0), |sums, y| {
        let offset = image.at3(p.x, y, p.z).cast::<f64>() - origin;
        (sums.0 + offset, offset.mul_add(offset, sums.1))
    })
}

// A sum over one position turns values into a value.

#[mapreduce(sum)]
fn quotient(#[param] sum: f64, #[param] count: f64) -> f64 {
    sum / count
}

#[mapreduce(sum)]
fn spread(#[param] offsets: f64, #[param] squares: f64, #[param] count: f64) -> f64 {
    let variance = (squares - offsets * (offsets / count)) / count;
    if variance < 0.0 { 0.0 } else { variance.sqrt() }
}
