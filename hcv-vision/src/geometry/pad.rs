//! Margins around an image.

use super::{axes, is_empty};
use crate::arguments::{PerAxis, require};
use hcv::prelude::*;

#[map]
fn padded<P: Pixel>(source: Table<P>, p: Pos, #[param] before: [i32; 3]) -> P {
    source.at3(p.x - before[0], p.y - before[1], p.z - before[2])
}

/// One read serves a whole row of a constant margin.
#[map]
fn padded_evenly<P: Pixel>(source: Table<P>, p: Pos, #[param] before: [i32; 3]) -> P {
    let (y, z) = (p.y - before[1], p.z - before[2]);
    if (y < 0) | (y >= source.height()) { source.at3(0, y, z) } else { source.at3(p.x - before[0], y, z) }
}

/// The image with more pixels `before` and `after` it on each axis. They come from the image's border.
///
/// ```
/// use hcv::{Border, Image};
/// use hcv_vision::pad;
///
/// let row = Image::from_vec([3, 1], vec![1u8, 2, 3])?;
/// assert_eq!(pad(&row.with_border(Border::Mirror), [2, 0], [1, 0]).pixels()?, [3, 2, 1, 2, 3, 2]);
/// assert_eq!(pad(&row.with_border(Border::Constant(9.0)), [0, 1], 0).pixels()?, [9, 9, 9, 1, 2, 3]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn pad<P: Pixel>(image: &Image<P>, before: impl PerAxis<usize>, after: impl PerAxis<usize>) -> Image<P> {
    let (before, after) = (before.per_axis(), after.per_axis());
    let from = image.shape();
    let to = [0, 1, 2].map(|axis| axes(from)[axis].saturating_add(before[axis]).saturating_add(after[axis]));
    require!(
        to.iter().all(|&side| side < 1 << 30),
        from,
        "`pad` needs sides below 2^30, but adds {before:?} and {after:?} to {from}"
    );
    require!(!is_empty(from), to, "`pad` has no pixel to read in an image of {from}");
    let kernel = if let Border::Constant(_) = image.border() { padded_evenly::apply } else { padded::apply };
    kernel(to, image, before.map(|count| count as i32)).with_border(image.border())
}
