//! Images that borrow the caller's pixels.

use super::Image;
use super::lazy::node::Cell;
use crate::base::error::Error;
use crate::base::sync::lock;
use crate::data::loan::Loan;
use crate::data::storage::Storage;
use crate::data::strided::rows_of;
use crate::data::{Border, Shape};
use crate::kernel::pixel::{Element, Scalar};
use std::fmt;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, Weak};

/// Calls `body` with a [`Scope`], whose images read your pixels where they are.
///
/// Such an image is like any other, and may leave the scope. If it does, or a pending result that needs it does, its
/// pixels are copied as the scope ends. The end also waits for any kernel, upload or host stage that another thread is
/// running on them.
///
/// ```
/// use hcv::prelude::*;
///
/// #[map]
/// fn invert(v: u8) -> u8 {
///     255 - v
/// }
///
/// let frame = [0, 1, 99, 2, 3, 99]; // two rows of two pixels, three apart
/// let mut negative = [0; 4];
/// hcv::scope(|scope| invert::apply(&scope.image([2, 2], &frame, 3)?).eval_into(&mut negative, 2))?;
/// assert_eq!(negative, [255, 254, 253, 252]);
/// # Ok::<(), hcv::Error>(())
/// ```
///
/// The pixels must outlive the whole scope:
///
/// ```compile_fail,E0597
/// let image = hcv::scope(|scope| {
///     let frame = vec![0u8; 4];
///     scope.image([2, 2], &frame, 2)
/// });
/// ```
pub fn scope<'pixels, R>(body: impl FnOnce(&Scope<'pixels>) -> R) -> R {
    // The body gets only a reference, so it cannot keep the scope from being dropped.
    body(&Scope { borrows: Mutex::default(), lifetime: PhantomData })
}

/// Makes images that borrow their pixels. See [`scope`].
pub struct Scope<'pixels> {
    borrows: Mutex<Vec<Borrow>>,
    /// The lifetime is invariant, so that it cannot shrink to that of pixels which die inside the scope.
    lifetime: PhantomData<fn(&'pixels ()) -> &'pixels ()>,
}

/// Dropping it ends the loan.
struct Borrow {
    loan: Arc<Loan>,
    storage: Weak<Storage>,
}

impl<'pixels> Scope<'pixels> {
    /// An image whose rows start `row_stride` pixels apart. The slices of a volume follow each other as rows do.
    ///
    /// # Errors
    /// [`Error::Shape`] if the rows overlap or `pixels` ends before the last does, and [`Error::Limit`] if the shape is
    /// too large.
    pub fn image<T: Element>(
        &self,
        shape: impl Into<Shape>,
        pixels: &'pixels [T],
        row_stride: usize,
    ) -> Result<Image<T>, Error> {
        // SAFETY: each item is a pixel.
        unsafe { self.lend(shape.into(), pixels, 1, row_stride) }
    }

    /// As [`image`](Self::image), from the channels of each pixel in turn. `row_stride` counts channels, so it need
    /// not be a whole number of pixels.
    ///
    /// # Errors
    /// Those of [`image`](Self::image).
    pub fn interleaved<T: Scalar, const N: usize>(
        &self,
        shape: impl Into<Shape>,
        channels: &'pixels [T],
        row_stride: usize,
    ) -> Result<Image<[T; N]>, Error> {
        // SAFETY: an array has the layout of its items in a row.
        unsafe { self.lend(shape.into(), channels, N, row_stride) }
    }

    /// # Safety
    /// Any `channels` items in a row are a `P`.
    unsafe fn lend<T: Element, P: Element>(
        &self,
        shape: Shape,
        items: &'pixels [T],
        channels: usize,
        row_stride: usize,
    ) -> Result<Image<P>, Error> {
        // SAFETY: a loan only reads, and the scope ends it while the items are still borrowed.
        let loan = Arc::new(unsafe { Loan::new(rows_of(NonNull::from(items), shape, channels, row_stride)?, P::TY) });
        let storage = Arc::new(Storage::on_loan(Arc::clone(&loan)));
        let mut borrows = lock(&self.borrows);
        if borrows.len() == borrows.capacity() {
            // A scope around a long stream must not grow with it.
            borrows.retain(|borrow| borrow.storage.strong_count() > 0);
        }
        borrows.push(Borrow { loan, storage: Arc::downgrade(&storage) });
        Ok(Image::new(Cell::stored(shape, P::TY, storage), Border::Clamp))
    }
}

impl Drop for Borrow {
    fn drop(&mut self) {
        // If there is no memory for the copy, whatever reads the image later gets that error.
        self.storage.upgrade().inspect(|escaped| _ = escaped.host());
        self.loan.end();
    }
}

impl fmt::Debug for Scope<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}
