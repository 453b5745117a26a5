//! To and from the `image` crate's buffers, without copying.

use super::Image;
use crate::base::error::{Error, error};
use crate::data::Shape;
use crate::kernel::pixel::Scalar;
use image::{ImageBuffer, Luma, LumaA, Rgb, Rgba};

/// Regroups channels into pixels, in place unless the allocation holds part of a pixel.
fn grouped<T: Scalar, const N: usize>(mut channels: Vec<T>) -> Vec<[T; N]> {
    if !channels.capacity().is_multiple_of(N) {
        channels.shrink_to_fit();
    }
    if !channels.capacity().is_multiple_of(N) {
        return channels.as_chunks().0.to_vec();
    }
    let (first, length, capacity) = channels.into_raw_parts();
    // SAFETY: `[T; N]` has the alignment of `T`, and the allocation holds a whole number of them.
    unsafe { Vec::from_raw_parts(first.cast(), length / N, capacity / N) }
}

macro_rules! conversions {
    ($($colour:ident $pixel:ty, $group:expr, $flatten:expr;)+) => {$(
        /// Takes over the buffer without copying it.
        impl<T: Scalar> From<ImageBuffer<$colour<T>, Vec<T>>> for Image<$pixel>
        where
            $colour<T>: image::Pixel<Subpixel = T>,
        {
            fn from(buffer: ImageBuffer<$colour<T>, Vec<T>>) -> Self {
                let shape = Shape::from([buffer.width() as usize, buffer.height() as usize]);
                // A buffer's container may be longer than its picture.
                let mut channels = buffer.into_raw();
                channels.truncate(shape.pixels() * usize::from(<$colour<T> as image::Pixel>::CHANNEL_COUNT));
                Image::or_failed(shape, Image::from_vec(shape, $group(channels)))
            }
        }

        /// Evaluates the image, as [`Image::into_vec`] does. A volume is an [`Error::Shape`].
        impl<T: Scalar> TryFrom<Image<$pixel>> for ImageBuffer<$colour<T>, Vec<T>>
        where
            $colour<T>: image::Pixel<Subpixel = T>,
        {
            type Error = Error;

            fn try_from(image: Image<$pixel>) -> Result<Self, Error> {
                let shape = image.shape();
                if shape.depth != 1 {
                    return Err(error!(Shape, "an `ImageBuffer` is flat, and cannot hold a volume of {shape}"));
                }
                let buffer = ImageBuffer::from_raw(shape.width as u32, shape.height as u32, $flatten(image.into_vec()?));
                Ok(buffer.expect("an evaluated image has the pixels of its shape"))
            }
        }
    )+};
}
conversions! {
    Luma T, std::convert::identity, std::convert::identity;
    LumaA [T; 2], grouped, Vec::into_flattened;
    Rgb [T; 3], grouped, Vec::into_flattened;
    Rgba [T; 4], grouped, Vec::into_flattened;
}
