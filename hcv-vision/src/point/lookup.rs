//! Look-up tables.

use crate::arguments::require;
use crate::channels::{Channel, Channels, each_channel};
use crate::order::{greater, lesser};
use crate::rounding::is_float;
use hcv::prelude::*;

#[map]
fn entry<T: Scalar, Q: Pixel>(v: T, table: Table<Q>) -> Q {
    // Any index beyond an `i32` is beyond the table too, and must not wrap into it.
    let is_wide = !is_float::<T>() && T::MAX.cast::<u64>() > i32::MAX as u64;
    let low = if T::MIN < T::ZERO { i32::MIN.cast() } else { T::ZERO };
    table.get(if is_wide { lesser(greater(v, low), i32::MAX.cast()) } else { v }.cast())
}

fn is_row(Shape { width, height, depth }: Shape) -> bool {
    width > 0 && height == 1 && depth == 1
}

/// Replaces each channel by the entry of a one-row table that it indexes.
///
/// An index outside the table follows the table's border, and a float index loses its fraction.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::lookup;
///
/// let squares = Image::from_fn([256, 1], |v, _, _| (v * v) as u16);
/// let row = Image::from_vec([2, 1], vec![3u8, 255])?;
/// assert_eq!(lookup(&row, &squares).pixels()?, [9, 65025]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn lookup<P: Channels, U: Channel>(image: &Image<P>, table: &Image<U>) -> Image<P::With<U>> {
    require!(is_row(table.shape()), image.shape(), "`lookup` needs a table of one row, but has {}", table.shape());
    each_channel(image, |plane| entry::<_, U>::apply(plane, table))
}

/// As [`lookup`], from one channel to any pixel: a colour map.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::palette;
///
/// let black_and_red = Image::from_vec([2, 1], vec![[0u8, 0, 0], [255, 0, 0]])?;
/// let classes = Image::from_vec([2, 1], vec![1u8, 0])?;
/// assert_eq!(palette(&classes, &black_and_red).pixels()?, [[255, 0, 0], [0, 0, 0]]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn palette<T: Channel, Q: Pixel>(image: &Image<T>, table: &Image<Q>) -> Image<Q> {
    require!(is_row(table.shape()), image.shape(), "`palette` needs a table of one row, but has {}", table.shape());
    entry::apply(image, table)
}
