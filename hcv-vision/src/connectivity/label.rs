//! Component labelling for CPUs.

use super::Connectivity;
use super::components::Components;
use crate::channels::Channel;
use crate::counting::require_countable;
use hcv::prelude::*;

/// Numbers the connected parts of the foreground from 1, in the raster order of their first pixels. The background is
/// 0, and the greatest label is the number of parts.
///
/// This is a host stage. [`label_iteratively`](crate::label_iteratively) gives the same labels on a GPU.
///
/// ```
/// use hcv::Image;
/// use hcv_vision::{Connectivity, label};
///
/// let diagonal = Image::from_vec([2, 2], vec![1u8, 0, 0, 1])?;
/// assert_eq!(label(&diagonal, Connectivity::Four).pixels()?, [1, 0, 0, 2]);
/// assert_eq!(label(&diagonal, Connectivity::Eight).pixels()?, [1, 0, 0, 1]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[must_use]
#[track_caller]
pub fn label<T: Channel>(mask: &Image<T>, connectivity: Connectivity) -> Image<u32> {
    let shape = mask.shape();
    require_countable!(shape, shape, "label");
    mask.try_on_host(shape, move |mask: &[T], labels: &mut [u32]| {
        if !mask.is_empty() {
            Components::find(mask, shape, connectivity, |v| v != T::ZERO)?.paint(labels, |number| number);
        }
        Ok(())
    })
}
