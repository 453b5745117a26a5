//! The handle of a list.

mod index;

use super::lazy::roots::Roots;
use super::{Evaluate, Image, Value, eval};
use crate::base::error::Error;
use crate::data::Border;
use crate::kernel::pixel::Element;
use index::Index;
use std::fmt;

/// `to_vec` gathers a power of two of values, and at least this many, so that lists of many lengths share a plan.
const FEWEST_GATHERED: usize = 64;

/// The `Some` values of a kernel that returns an `Option`, in raster order. It is pending or computed, immutable and
/// cheap to clone.
///
/// ```
/// use hcv::prelude::*;
///
/// #[map]
/// fn bright(v: u8, p: Pos) -> Option<[i32; 2]> {
///     (v > 100).then_some([p.x, p.y])
/// }
///
/// let places = bright::apply(&Image::from_vec([3, 2], vec![0, 200, 0, 150, 0, 0])?);
/// assert_eq!(places.to_vec()?, [[1, 0], [0, 1]]);
/// assert_eq!(places.count().get()?, 2);
/// assert_eq!(places.first(3, [-1, -1]).pixels()?, [[1, 0], [0, 1], [-1, -1]]);
/// # Ok::<(), hcv::Error>(())
/// ```
pub struct List<T> {
    /// One for each position of the kernel.
    values: Image<T>,
    index: Index,
}

impl<T> List<T> {
    /// How many values it has, which is pending if the list is.
    #[must_use]
    pub fn count(&self) -> &Value<u32> {
        &self.index.count
    }

    pub(super) fn parts(&self) -> impl Evaluate + Copy {
        (&self.values, self.index.parts())
    }
}

impl<T: Element> List<T> {
    /// The flags are 1 at the positions whose values are in the list, and 0 elsewhere.
    pub(super) fn new(flags: &Image<u8>, values: Image<T>) -> List<T> {
        List { values: values.with_border(Border::Clamp), index: Index::new(flags) }
    }

    /// A pending image of one row, with the first `length` values. If there are fewer, `filler` follows them. If there
    /// are more, which [`count`](Self::count) tells, the rest are left out.
    #[must_use = "nothing runs until the result is evaluated"]
    pub fn first(&self, length: usize, filler: T) -> Image<T> {
        self.index.gather(&self.values, length, filler)
    }

    /// A pending image of one row, with all the values. Its width must be known, so this evaluates the list on the
    /// global runtime if it is pending. Only the count comes to the host.
    ///
    /// # Errors
    /// Whatever stops the evaluation.
    pub fn to_image(&self) -> Result<Image<T>, Error> {
        Ok(self.first(self.length()?, T::BLANK))
    }

    /// The values. Evaluates on the global runtime.
    ///
    /// # Errors
    /// Whatever stops the evaluation.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        let length = self.length()?;
        let rounded = length.next_power_of_two().min(self.values.shape().pixels()).max(FEWEST_GATHERED);
        let mut values = self.first(rounded, T::BLANK).into_vec()?;
        values.truncate(length);
        Ok(values)
    }

    fn length(&self) -> Result<usize, Error> {
        if self.hcv_cells().iter().any(|cell| cell.storage().is_none()) {
            eval(self)?;
        }
        Ok(self.count().get()? as usize)
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> List<T> {
        List { values: self.values.clone(), index: self.index.clone() }
    }
}

impl<T> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "List<{}>(over {}, {})", std::any::type_name::<T>(), self.values.cell.shape, self.values.cell.state())
    }
}
