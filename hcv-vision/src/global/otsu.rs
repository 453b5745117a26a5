//! The threshold that best parts a histogram in two.

use super::histogram::count_levels;
use crate::channels::Channel;
use crate::counting::is_countable;
use crate::finite::{is_data, is_finite};
use crate::rounding::is_float;
use hcv::prelude::*;

const BIN_BITS: u64 = 16;
const BINS: u32 = 1 << BIN_BITS;
/// In an image whose data comes this near to the values that mark missing data, those are data too.
const NEARLY_HUGE: f32 = (1u64 << 48) as f32;

/// Otsu's threshold: the greatest pixel of the lower class, of the two classes with the greatest variance between them.
///
/// It is exact for 8 and 16 bits, and for whole numbers of any type that span less than 65536. Other values are counted
/// in 32768 to 65536 equal bins. Pixels that are not finite are passed over, and so are floats of magnitude 2^64 or
/// more, unless the rest are all alike or reach 2^48. An image of one value gives that value, so nothing is above it.
#[must_use]
#[track_caller]
pub fn otsu<T: Channel>(image: &Image<T>) -> Value<T> {
    if is_countable(image.shape()) { counting_in::<T, u32>(image) } else { counting_in::<T, u64>(image) }
}

#[track_caller]
fn counting_in<T: Channel, C: Scalar>(image: &Image<T>) -> Value<T> {
    if const { size_of::<T>() <= 2 } {
        return value_of_level::<T>::apply(&last_lower_bin(&count_levels::<T, C>(image)));
    }
    let range = counted_range::<T>::apply([1, 1], &lowest::apply(image), &highest::apply(image));
    let last_bin = last_lower_bin(&by_bin::<T, C>::apply([BINS as usize, 1], image, &range));
    let greatest = greatest_up_to::apply(image, &range, &value_of_bin::apply(&last_bin));
    zero_if_empty::<T>::apply([1, 1], &greatest, &range)
}

fn last_lower_bin<C: Scalar>(counts: &Image<C>) -> Image<i32> {
    counts.on_host([1, 1], |counts: &[C], best: &mut [i32]| {
        let used = || counts.iter().map(|count| count.cast::<f64>()).zip(0..).filter(|&(count, _)| count > 0.0);
        let (all, all_sum) =
            used().fold((0.0, 0.0), |(all, sum), (count, bin)| (all + count, sum + count * bin as f64));
        let (mut lower, mut lower_sum, mut greatest) = (0.0, 0.0, -1.0);
        for (count, bin) in used() {
            (lower, lower_sum) = (lower + count, lower_sum + count * bin as f64);
            let upper = all - lower;
            let gap = if upper > 0.0 { (all_sum - lower_sum) / upper - lower_sum / lower } else { 0.0 };
            let variance = lower * upper * gap * gap;
            if variance > greatest {
                (greatest, best[0]) = (variance, bin);
            }
        }
    })
}

#[mapreduce(max)]
fn value_of_level<T: Scalar>(bin: i32) -> T {
    (bin + T::MIN.cast::<i32>()).cast()
}

#[mapreduce(max)]
fn value_of_bin(bin: i32) -> u32 {
    bin as u32
}

/// Of the finite pixels, and of those that are data.
#[mapreduce(min)]
fn lowest<T: Scalar>(v: T) -> (T, T) {
    (if is_finite(v) { v } else { T::MAX }, if is_data(v) { v } else { T::MAX })
}

#[mapreduce(max)]
fn highest<T: Scalar>(v: T) -> (T, T) {
    (if is_finite(v) { v } else { T::MIN }, if is_data(v) { v } else { T::MIN })
}

#[mapreduce(max)]
fn counted_range<T: Scalar>(#[param] lowest: (T, T), #[param] highest: (T, T)) -> [T; 2] {
    let ((finite_low, low), (finite_high, high)) = (lowest, highest);
    let is_moderate = low.cast::<f32>() > -NEARLY_HUGE && high.cast::<f32>() < NEARLY_HUGE;
    if low < high && is_moderate { [low, high] } else { [finite_low, finite_high] }
}

/// In proportion to `v - low`. Halves cannot overflow, and integers keep the low bits in which they differ.
#[helper]
fn rise<T: Scalar>(low: T, v: T) -> f64 {
    if is_float::<T>() {
        0.5 * v.cast::<f64>() - 0.5 * low.cast::<f64>()
    } else {
        v.cast::<u64>().wrapping_sub(low.cast::<u64>()) as f64
    }
}

/// `BINS` outside the range. A bin's width is a power of two, so whole numbers keep their even spacing.
#[helper]
fn bin_of<T: Scalar>(v: T, [low, high]: [T; 2]) -> u32 {
    const BIAS: u64 = 1023;
    let exponent = rise(low, high).abs().to_bits() >> 52;
    let scale = f64::from_bits((2 * BIAS + BIN_BITS - 1 - exponent).min(2 * BIAS) << 52);
    let bin = (rise(low, v) * scale) as i32 as u32;
    if (low <= v) & (v <= high) { bin } else { BINS }
}

#[mapreduce(sum, by_key)]
fn by_bin<T: Scalar, C: Scalar>(v: T, #[param] range: [T; 2]) -> (u32, C) {
    (bin_of(v, range), C::ONE)
}

#[mapreduce(max)]
fn greatest_up_to<T: Scalar>(v: T, #[param] range: [T; 2], #[param] last_bin: u32) -> T {
    if bin_of(v, range) <= last_bin { v } else { T::MIN }
}

#[mapreduce(max)]
fn zero_if_empty<T: Scalar>(#[param] threshold: T, #[param] range: [T; 2]) -> T {
    if range[0] <= range[1] { threshold } else { T::ZERO }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_counts_give_the_same_threshold() {
        let levels = Image::from_fn([40, 9], |x, y, _| if x < 15 { 20 + y as u16 } else { 900 - x as u16 });
        assert_eq!(counting_in::<_, u64>(&levels).get().unwrap(), 28);
        assert_eq!(counting_in::<_, u32>(&levels).get().unwrap(), 28);
    }
}
