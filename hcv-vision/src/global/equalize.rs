//! Histogram equalisation.

use super::histogram::{Level, count_levels, level, nearest_value};
use crate::counting::is_countable;
use hcv::prelude::*;

#[map]
fn equalized<T: Scalar>(v: T, curve: Table<T>) -> T {
    curve.get(level(v))
}

/// Spreads the values over the whole of `T` by their rank: the least becomes `T::MIN` and the greatest `T::MAX`. An
/// image of one value stays as it is.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::equalize;
///
/// let row = Image::from_vec([4, 1], vec![10u8, 11, 12, 99])?;
/// assert_eq!(equalize(&row).pixels()?, [0, 85, 170, 255]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn equalize<T: Level>(image: &Image<T>) -> Image<T> {
    equalized::apply(image, &if is_countable(image.shape()) { curve::<T, u32>(image) } else { curve::<T, u64>(image) })
}

#[track_caller]
fn curve<T: Level, C: Scalar>(image: &Image<T>) -> Image<T> {
    let counts = count_levels::<T, C>(image);
    counts.on_host(counts.shape(), fill_curve)
}

fn fill_curve<T: Level, C: Scalar>(counts: &[C], curve: &mut [T]) {
    let Some(least) = counts.iter().position(|&count| count > C::ZERO) else { return };
    let (counts, curve) = (&counts[least + 1..], &mut curve[least..]);
    let above: u64 = counts.iter().map(|count| count.cast::<u64>()).sum();
    curve[0] = if above == 0 { nearest_value(least as f32) } else { T::MIN };
    let (scale, mut rank) = (level(T::MAX) as f32 / above as f32, 0);
    for (value, count) in curve[1..].iter_mut().zip(counts) {
        rank += count.cast::<u64>();
        *value = nearest_value(rank as f32 * scale);
    }
}
