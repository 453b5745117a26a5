//! Histogram equalisation.

use super::histogram::{Level, histogram, level, nearest_value};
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
    let counts = histogram(image);
    equalized::apply(image, &counts.on_host(counts.shape(), fill_curve::<T>))
}

fn fill_curve<T: Level>(counts: &[u32], curve: &mut [T]) {
    let Some(least) = counts.iter().position(|&count| count > 0) else { return };
    let (counts, curve) = (&counts[least + 1..], &mut curve[least..]);
    let above: u32 = counts.iter().sum();
    curve[0] = if above == 0 { nearest_value(least as f32) } else { T::MIN };
    let (scale, mut rank) = (level(T::MAX) as f32 / above as f32, 0);
    for (value, count) in curve[1..].iter_mut().zip(counts) {
        rank += count;
        *value = nearest_value(rank as f32 * scale);
    }
}
