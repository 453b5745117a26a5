//! Evaluates an image into the caller's memory.

use super::Runtime;
use crate::api::Image;
use crate::api::lazy::collect::Evaluation;
use crate::api::lazy::node::Cell;
use crate::base::error::Result;
use crate::data::host::HostBuffer;
use crate::data::storage::Storage;
use crate::data::strided::rows_of;
use crate::kernel::pixel::{Element, Scalar};
use std::ptr::NonNull;
use std::sync::Arc;

impl<T: Element> Image<T> {
    /// Writes the rows `row_stride` pixels apart, and leaves what lies between them alone.
    ///
    /// A pending image is computed straight into `out`, on the global runtime, and so stays pending itself.
    ///
    /// # Errors
    /// [`Error::Shape`](crate::Error::Shape) if the rows overlap or `out` ends before the last does, or whatever stops the evaluation. The
    /// rows may then be written in part.
    pub fn eval_into(&self, out: &mut [T], row_stride: usize) -> Result<()> {
        // SAFETY: each item is a pixel.
        unsafe { write(Runtime::global, &self.cell, out, 1, row_stride) }
    }
}

impl<T: Scalar, const N: usize> Image<[T; N]> {
    /// As [`eval_into`](Self::eval_into), with the channels of each pixel in turn. `row_stride` counts channels, so it
    /// need not be a whole number of pixels.
    ///
    /// # Errors
    /// Those of [`eval_into`](Self::eval_into).
    pub fn eval_into_interleaved(&self, out: &mut [T], row_stride: usize) -> Result<()> {
        // SAFETY: an array has the layout of its items in a row.
        unsafe { write(Runtime::global, &self.cell, out, N, row_stride) }
    }
}

impl Runtime {
    /// [`Image::eval_into`] on this runtime.
    ///
    /// # Errors
    /// Those of [`Image::eval_into`].
    pub fn eval_into<T: Element>(&self, image: &Image<T>, out: &mut [T], row_stride: usize) -> Result<()> {
        // SAFETY: each item is a pixel.
        unsafe { write(|| Ok(self), &image.cell, out, 1, row_stride) }
    }

    /// [`Image::eval_into_interleaved`] on this runtime.
    ///
    /// # Errors
    /// Those of [`Image::eval_into`].
    pub fn eval_into_interleaved<T: Scalar, const N: usize>(
        &self,
        image: &Image<[T; N]>,
        out: &mut [T],
        row_stride: usize,
    ) -> Result<()> {
        // SAFETY: an array has the layout of its items in a row.
        unsafe { write(|| Ok(self), &image.cell, out, N, row_stride) }
    }

    /// Gives the destination back if the cell has pixels of its own by now, which must then be copied.
    fn compute_into(&self, cell: &Arc<Cell>, destination: HostBuffer) -> Result<Option<HostBuffer>> {
        let evaluation = Evaluation::collect(std::slice::from_ref(cell))?;
        evaluation.mark_visited();
        let mut evaluation = self.without_host_stages(evaluation, None)?;
        let Some(&result) = evaluation.work.asked_for.first() else { return Ok(Some(destination)) };
        evaluation.work.destination = Some((result, Arc::new(Storage::on_host(destination))));
        // The caller's memory must not become the cell's.
        evaluation.results.retain(|(_, buffer)| *buffer != result);
        let mut buffers = self.compute(&evaluation.work, true, None)?;
        buffers.iter_mut().try_for_each(|buffers| evaluation.work.fetch(buffers, result))?;
        self.publish(&evaluation, buffers).map(|()| None)
    }
}

/// Only a pending cell asks for the runtime, which may start the global one.
///
/// # Safety
/// Any `channels` items in a row are one of the cell's pixels.
unsafe fn write<'a, T>(
    runtime: impl FnOnce() -> Result<&'a Runtime>,
    cell: &Arc<Cell>,
    out: &mut [T],
    channels: usize,
    row_stride: usize,
) -> Result<()> {
    // SAFETY: an evaluation waits for all its threads and transfers, also if it fails, and no cell gets this buffer.
    let mut unwritten = Some(unsafe { rows_of(NonNull::from(out), cell.shape, channels, row_stride) }?);
    if let Some(destination) = unwritten.take_if(|_| cell.storage().is_none()) {
        let runtime = runtime()?;
        unwritten = runtime.enter(|| {
            runtime.showing_progress(std::slice::from_ref(cell), None, || runtime.compute_into(cell, destination))
        })?;
    }
    let Some(destination) = unwritten else { return Ok(()) };
    // SAFETY: the rows have the cell's shape and type, and are borrowed for this call alone.
    unsafe { cell.evaluated()?.write_to(&destination, cell.ty) }
}
