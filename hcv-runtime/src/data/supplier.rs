//! A user's source of pixels, with its type erased.

use super::Shape;
use super::host::HostBuffer;
use crate::base::error::Result;

pub(crate) trait Supplier: Send + Sync {
    /// If it has one, each read is one such block, cut off at the image's edges. No extent is 0.
    fn block(&self) -> Option<Shape>;

    /// # Safety
    /// `pixels` is a dense image of this shape and of the source's type, which holds zeros.
    unsafe fn read(&self, origin: [usize; 3], shape: Shape, pixels: &mut HostBuffer) -> Result<()>;
}
