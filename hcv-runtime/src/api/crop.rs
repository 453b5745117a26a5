//! A part of an image.

use super::Image;
use super::lazy::node::{Recipe, State};
use crate::base::error::error;
use crate::data::{Pos, Shape};
use crate::kernel::pixel::Element;
use crate::kernel::views::Table;
use std::panic::Location;
use std::sync::atomic::Ordering;

#[hcv_macros::map]
fn crop<T: Element>(parent: Table<T>, p: Pos, #[param] origin: [i32; 3]) -> T {
    parent.at3(p.x + origin[0], p.y + origin[1], p.z + origin[2])
}

impl<T: Element> Image<T> {
    /// The pending part of this image that starts at `origin`. It has this image's border at its own edges, so stencils
    /// do not see the rest. If it reaches outside this image, its evaluation is an
    /// [`Error::Shape`](crate::Error::Shape).
    ///
    /// Of a pending image, only what the part needs is read and computed, but for kernels that may fault elsewhere.
    ///
    /// ```
    /// use hcv::prelude::*;
    ///
    /// let ramp = Image::from_fn([4, 3], |x, y, _| (10 * y + x) as u8);
    /// assert_eq!(ramp.crop([1, 1, 0], [2, 2]).pixels()?, [11, 12, 21, 22]);
    /// # Ok::<(), hcv::Error>(())
    /// ```
    #[must_use = "nothing runs until the result is evaluated"]
    #[track_caller]
    pub fn crop(&self, origin: [usize; 3], shape: impl Into<Shape>) -> Image<T> {
        let shape = shape.into();
        let whole = self.shape();
        let location = Location::caller();
        let part = if (0..3).any(|axis| origin[axis].saturating_add(shape.axes()[axis]) > whole.axes()[axis]) {
            let cause =
                error!(Shape, "`crop` at {location} takes {shape} from {origin:?}, outside an image of {whole}");
            Image::or_failed(shape, Err(cause))
        } else if shape == whole {
            self.clone()
        } else {
            let part = crop::apply(shape, self, origin.map(|at| at as i32));
            if let State::Pending(Recipe::Node(node, _)) = part.cell.snapshot() {
                node.is_crop.store(true, Ordering::Relaxed);
            }
            part
        };
        part.with_border(self.border())
    }
}
