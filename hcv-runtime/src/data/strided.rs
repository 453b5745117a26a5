//! How the rows of an image lie in a slice of the caller's.

use super::Shape;
use super::host::HostBuffer;
use crate::base::error::{Result, error};
use std::ptr::NonNull;

/// Rows with gaps between them.
#[derive(Clone, Copy)]
pub(crate) struct Strided {
    /// The pixels of a row.
    pub width: usize,
    /// The bytes from the start of one row to the start of the next.
    pub pitch: usize,
}

/// The rows of an image in a slice, of whose items each pixel takes `channels`. The stride counts items.
///
/// # Safety
/// The buffer and its aliases are used only while the slice is valid, and are written only if it may be.
pub(crate) unsafe fn rows_of<T>(
    items: NonNull<[T]>,
    shape: Shape,
    channels: usize,
    row_stride: usize,
) -> Result<HostBuffer> {
    check_rows(shape.checked()?, channels, row_stride, items.len())?;
    let has_gaps = shape.pixels() > shape.width && row_stride > shape.width * channels;
    let strided = has_gaps.then(|| Strided { width: shape.width, pitch: row_stride * size_of::<T>() });
    // SAFETY: the slice holds every row, and the caller keeps it valid.
    Ok(unsafe { HostBuffer::of_caller(items.cast(), shape.pixels(), strided) })
}

/// An error unless the rows of a checked shape lie apart, and within this many items.
pub(crate) fn check_rows(shape: Shape, channels: usize, row_stride: usize, length: usize) -> Result<()> {
    if shape.pixels() == 0 {
        return Ok(());
    }
    let row = shape.width * channels;
    let items = if channels == 1 { "pixels" } else { "channels" };
    if row_stride < row {
        return Err(error!(Shape, "a row stride of {row_stride} is less than the {row} {items} in a row of {shape}"));
    }
    let needed = (shape.height * shape.depth - 1).saturating_mul(row_stride).saturating_add(row);
    if length < needed {
        return Err(error!(
            Shape,
            "{shape} at a row stride of {row_stride} spans {needed} {items}, but there are {length}"
        ));
    }
    Ok(())
}
