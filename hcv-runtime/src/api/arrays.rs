//! To and from `ndarray`'s arrays, whose last axis is x.

use super::Image;
use crate::base::error::{Error, error};
use crate::data::Shape;
use crate::kernel::pixel::Element;

macro_rules! conversions {
    ($ndarray:ident) => {
        /// Indexed by `[z, y, x]`. An array in standard layout is not copied.
        impl<T: Element> From<$ndarray::Array3<T>> for Image<T> {
            fn from(array: $ndarray::Array3<T>) -> Image<T> {
                let (depth, height, width) = array.dim();
                let shape = Shape { width, height, depth };
                if !array.is_standard_layout() {
                    return Image::from_fn(shape, |x, y, z| array[[z, y, x]]);
                }
                // A slice of an array keeps the whole allocation.
                let (mut pixels, first) = array.into_raw_vec_and_offset();
                pixels.drain(..first.unwrap_or(0));
                pixels.truncate(shape.pixels());
                Image::or_failed(shape, Image::from_vec(shape, pixels))
            }
        }

        /// Indexed by `[y, x]`. An array in standard layout is not copied.
        impl<T: Element> From<$ndarray::Array2<T>> for Image<T> {
            fn from(array: $ndarray::Array2<T>) -> Image<T> {
                Image::from(array.insert_axis($ndarray::Axis(0)))
            }
        }

        /// Evaluates the image, and copies only as [`Image::into_vec`] does.
        impl<T: Element> TryFrom<Image<T>> for $ndarray::Array3<T> {
            type Error = Error;

            fn try_from(image: Image<T>) -> Result<$ndarray::Array3<T>, Error> {
                let shape = image.shape();
                $ndarray::Array3::from_shape_vec((shape.depth, shape.height, shape.width), image.into_vec()?)
                    .map_err(|cause| error!(Limit, "an array cannot hold an image of {shape}: {cause}"))
            }
        }

        /// Evaluates the image, and copies only as [`Image::into_vec`] does.
        impl<T: Element> TryFrom<Image<T>> for $ndarray::Array2<T> {
            type Error = Error;

            fn try_from(image: Image<T>) -> Result<$ndarray::Array2<T>, Error> {
                match image.shape() {
                    Shape { depth: 1, .. } => Ok($ndarray::Array3::try_from(image)?.remove_axis($ndarray::Axis(0))),
                    shape => Err(error!(Shape, "an `Array2` is flat, and cannot hold a volume of {shape}")),
                }
            }
        }
    };
}

conversions!(ndarray17);
// Version 0.16 is in every build anyway, and many crates still hand out its arrays.
conversions!(ndarray);
