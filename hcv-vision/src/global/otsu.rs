//! The threshold that best parts a histogram in two.

use super::histogram::{count_intervals, count_levels};
use crate::channels::Channel;
use crate::rounding::is_float;
use hcv::prelude::*;

const INTERVALS: usize = 256;

/// Otsu's threshold: the one that gives the greatest variance between the pixels above it and the rest.
///
/// It is exact for 8 and 16 bits. Other types are counted in 256 bins over their finite values, and a float's threshold
/// is the middle of a bin. An image of one value gives that value, so nothing is above it.
#[must_use]
#[track_caller]
pub fn otsu<T: Channel>(image: &Image<T>) -> Value<T> {
    if const { size_of::<T>() <= 2 } {
        value_of_level::<T>::apply(&last_lower_bin(&count_levels(image)))
    } else {
        let range = finite_range::apply(image);
        value_of_interval::<T>::apply(&last_lower_bin(&count_intervals(image, INTERVALS, &range)), &range)
    }
}

fn last_lower_bin(counts: &Image<u32>) -> Image<i32> {
    counts.on_host([1, 1], |counts: &[u32], best: &mut [i32]| {
        let used = || counts.iter().zip(0..).filter(|&(&count, _)| count > 0).map(|(&count, bin)| (count as f64, bin));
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

#[helper]
fn enclosing(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [if a[0] < b[0] { a[0] } else { b[0] }, if a[1] > b[1] { a[1] } else { b[1] }]
}

const NO_RANGE: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];

#[mapreduce(combine = enclosing, identity = NO_RANGE)]
fn finite_range<T: Scalar>(v: T) -> [f64; 2] {
    // The sum turns -0 into 0, which keeps `enclosing` commutative.
    let v = v.cast::<f64>() + 0.0;
    if v.is_finite() { [v, v] } else { NO_RANGE }
}

#[mapreduce(max)]
fn value_of_interval<T: Scalar>(bin: i32, #[param] range: [f64; 2]) -> T {
    let [low, high] = range;
    let width = (high - low) / INTERVALS as f64;
    if low > high {
        T::ZERO
    } else if is_float::<T>() {
        (low + (bin as f64 + 0.5) * width).cast()
    } else {
        // The last integer in the bin.
        ((low + (bin + 1) as f64 * width).ceil() - 1.0).max(low).cast()
    }
}
