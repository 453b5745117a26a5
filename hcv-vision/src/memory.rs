//! Memory that grows with an image. Vectors give `Error::Limit` where the standard library's would abort.

use hcv::Error;

/// [`hcv::reserve`], at the cost of one comparison if there is room.
#[inline]
pub(crate) fn make_room<T>(vector: &mut Vec<T>, additional: usize) -> Result<(), Error> {
    if vector.capacity() - vector.len() < additional { hcv::reserve(vector, additional) } else { Ok(()) }
}

#[inline]
pub(crate) fn push<T>(vector: &mut Vec<T>, value: T) -> Result<(), Error> {
    make_room(vector, 1)?;
    vector.push(value);
    Ok(())
}

#[inline]
pub(crate) fn extend<T>(vector: &mut Vec<T>, values: impl ExactSizeIterator<Item = T>) -> Result<(), Error> {
    make_room(vector, values.len())?;
    vector.extend(values);
    Ok(())
}

pub(crate) fn collected<T>(values: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, Error> {
    let mut vector = Vec::new();
    extend(&mut vector, values)?;
    Ok(vector)
}

pub(crate) fn filled<T: Clone>(value: T, count: usize) -> Result<Vec<T>, Error> {
    collected(std::iter::repeat_n(value, count))
}

/// Whether an operator may store an intermediate of this many pixels for an image of this shape.
#[inline]
pub(crate) fn is_modest(pixels: usize, image: hcv::Shape) -> bool {
    pixels <= (1 << 24).max(crate::counting::pixel_count(image).saturating_mul(8))
}
