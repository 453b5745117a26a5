//! Clears a unit's outputs of the denormals that no arithmetic has flushed: constants, borders and `from_bits`.

use super::run::Job;
use crate::base::cancel;
use crate::base::error::Result;
use crate::data::denormals::flush;
use crate::data::storage::Storage;
use crate::device::backend::Piece;
use std::sync::atomic::{AtomicUsize, Ordering};

const PIXELS_PER_THREAD: usize = 1 << 16;

/// # Safety
/// These are the outputs of a run of the job, or of this piece of it, and they are not shared yet.
pub unsafe fn outputs(job: &Job, outputs: &[Storage], piece: Option<&Piece>) -> Result<()> {
    let region = piece.map_or_else(|| job.unit.region(), |piece| piece.region.clone());
    let mut outputs = outputs.iter();
    for (index, buffer) in job.unit.kept() {
        let pixels = match piece.and_then(|piece| piece.images[index].as_ref()) {
            Some(image) => image,
            None => outputs.next().expect("a run gives every output").host()?,
        };
        if !buffer.ty.has_floats() {
            continue;
        }
        let [columns, rows, slices] = job.unit.written_to(index, &region);
        let pitch = pixels.pitch(buffer.shape.width * buffer.ty.size());
        let count = rows.len() * slices.len();
        let batch = PIXELS_PER_THREAD.div_ceil(columns.len().max(1));
        let next = AtomicUsize::new(0);
        job.workers.share(job.knobs.threads.min(count / batch), &|| {
            while let first = next.fetch_add(batch, Ordering::Relaxed)
                && first < count
                && cancel::check().is_ok()
            {
                for row in first..count.min(first + batch) {
                    let (y, z) = (rows.start + row % rows.len(), slices.start + row / rows.len());
                    let first = pixels.as_ptr().wrapping_add((z * buffer.shape.height + y) * pitch);
                    // SAFETY: the run wrote this part of the row, and one thread has it.
                    unsafe { flush(buffer.ty, first, columns.clone()) };
                }
            }
        });
    }
    cancel::check()
}
