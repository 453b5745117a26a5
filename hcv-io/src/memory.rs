//! Buffers as large as a picture, for which there may be no memory.

use crate::error::{Error, Result, error};
use bytemuck::Zeroable;

fn exhausted(cause: hcv::Error) -> Error {
    error!(Limit, "{cause}")
}

/// Makes room for `additional` more values.
pub fn grow<T>(values: &mut Vec<T>, additional: usize) -> Result {
    hcv::reserve(values, additional).map_err(exhausted)
}

/// It is empty, and takes `count` values without growing.
pub fn room<T>(count: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    grow(&mut values, count)?;
    Ok(values)
}

/// There are at most `count` values.
pub fn collected<T>(count: usize, values: impl IntoIterator<Item = T>) -> Result<Vec<T>> {
    let mut all = room(count)?;
    all.extend(values);
    Ok(all)
}

pub fn copied<T: Copy>(values: &[T]) -> Result<Vec<T>> {
    let mut copy = room(values.len())?;
    copy.extend_from_slice(values);
    Ok(copy)
}

/// Its pages stay untouched, so that a short file that claims a large picture costs nothing.
pub fn zeroed<T: Zeroable>(count: usize) -> Result<Vec<T>> {
    let bytes = count.saturating_mul(size_of::<T>());
    expect_need(bytes)?;
    bytemuck::try_zeroed_vec(count).map_err(|()| error!(Limit, "there is no memory for {bytes} bytes"))
}

/// The format libraries abort when they are refused memory, so what they will take is asked for first.
pub fn expect_need(bytes: usize) -> Result {
    // The compiler would remove an allocation that nothing uses.
    room::<u8>(bytes).map(|probe| drop(std::hint::black_box(probe)))
}
