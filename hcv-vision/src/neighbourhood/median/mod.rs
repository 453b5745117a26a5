//! The median filter, and the choice of its method.

mod bytes;
mod halves;
mod networks;
mod search;
mod two_bytes;

use super::element::{LARGEST_WINDOW, is_small};
use crate::arguments::{PerAxis, require};
use crate::channels::{Channel, Channels, each_channel};
use hcv::prelude::*;

/// A histogram slides down this many rows, after it has counted a whole window. More would leave a GPU idle.
const RUN: usize = 255;
/// Pixels are read this many at a time. A processor that may not read ahead of a store then waits once for them all.
const BATCH: usize = 8;

fn of_plane<T: Channel>(plane: &Image<T>, radius: [usize; 3]) -> Image<T> {
    // The sizes are constants, so that each type compiles only its own kernels.
    match radius {
        [1, 1, 0] => networks::of_3x3(plane),
        [2, 2, 0] => networks::of_5x5(plane),
        _ => {
            // Costs are in pixels of a window that is searched.
            let sides = radius.map(|radius| 2 * radius + 1);
            let (area, fills_strips) = (sides.iter().product(), bytes::fills_strips(plane.shape()));
            // Two bytes mostly cost far less than their worst, which may therefore be twice that of halves.
            let two_bytes_repay = fills_strips && two_bytes::cost(sides) < (2 * halves::cost(sides)).min(area);
            if const { size_of::<T>() == 1 } && fills_strips && bytes::cost(sides) < area {
                bytes::median(plane, radius)
            } else if const { size_of::<T>() == 2 } && two_bytes_repay {
                two_bytes::median(plane, radius)
            } else if const { size_of::<T>() == 2 } && halves::cost(sides) < area {
                halves::median(plane, radius)
            } else {
                search::median(plane, radius)
            }
        }
    }
}

/// The median of the box that reaches `radius` pixels each way. A window that holds a NaN has no defined median.
///
/// For 8 and 16 bits, a large box costs at most in proportion to its width. For wider types it costs in proportion to its area.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::median;
///
/// let speck_and_step = Image::from_vec([6, 1], vec![1u8, 255, 1, 1, 7, 7])?;
/// assert_eq!(median(&speck_and_step, 1).pixels()?, [1, 1, 1, 1, 7, 7]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn median<P: Channels>(image: &Image<P>, radius: impl PerAxis<usize>) -> Image<P> {
    let radius = radius.per_axis();
    require!(
        is_small(radius),
        image.shape(),
        "`median` takes a window of up to {LARGEST_WINDOW} pixels, but has a radius of {radius:?}"
    );
    each_channel(image, |plane| of_plane(plane, radius).with_border(image.border()))
}
