//! Hole filling.

use super::Connectivity;
use super::components::Components;
use crate::channels::Channel;
use crate::counting::require_countable;
use crate::memory;
use hcv::Error;
use hcv::prelude::*;

/// 255 on the foreground and on all background that has no path to the image's edge, and 0 elsewhere.
///
/// `connectivity` is that of the paths through the background, so `Four` and `Six` fill the most. This is a host stage.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Connectivity, fill_holes};
///
/// let ring = Image::from_fn([3, 3], |x, y, _| u8::from((x, y) != (1, 1)));
/// assert_eq!(fill_holes(&ring, Connectivity::Four).pixels()?, [255; 9]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn fill_holes<T: Channel>(mask: &Image<T>, connectivity: Connectivity) -> Image<u8> {
    let shape = mask.shape();
    require_countable!(shape, shape, "fill_holes");
    mask.try_on_host(shape, move |mask: &[T], filled: &mut [u8]| {
        if !mask.is_empty() {
            let background = Components::find(mask, shape, connectivity, |v| v == T::ZERO)?;
            let is_open = reaches_edge(&background, shape, connectivity)?;
            filled.fill(u8::MAX);
            background.paint(filled, |number| if is_open[number as usize] { 0 } else { u8::MAX });
        }
        Ok(())
    })
}

/// For each component's number.
fn reaches_edge(components: &Components, shape: Shape, connectivity: Connectivity) -> Result<Vec<bool>, Error> {
    let mut reaches = memory::filled(false, components.count + 1)?;
    for row in 0..shape.height * shape.depth {
        let (y, z) = (row % shape.height, row / shape.height);
        let is_outer_slice = connectivity.joins_slices(shape) && (z == 0 || z + 1 == shape.depth);
        let is_outer_row = is_outer_slice || y == 0 || y + 1 == shape.height;
        for (run, number) in components.row(row) {
            reaches[number as usize] |= is_outer_row || run.start == 0 || run.end == shape.width;
        }
    }
    Ok(reaches)
}
