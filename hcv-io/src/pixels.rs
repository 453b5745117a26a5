//! An image whose pixel type is known only at run time.

use crate::error::{Error, Result, error};
use crate::memory;
use crate::raster::{Layout, Number, Raster};
use crate::regions::{Regions, Typed};
use crate::streaming::{Consume, Convert, tiles_of};
use bytemuck::Pod;
use hcv::{Image, Pixel, Shape};
use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

fn aligned<T: Pod>(bytes: &[u8]) -> Result<Vec<T>> {
    let mut pixels = memory::zeroed(bytes.len() / size_of::<T>())?;
    bytemuck::cast_slice_mut(&mut pixels).copy_from_slice(bytes);
    Ok(pixels)
}

fn typed<T: Pixel + Pod>(raster: Raster) -> Result<Image<T>> {
    let pixels = match raster.bytes {
        Cow::Owned(bytes) => bytemuck::try_cast_vec(bytes).or_else(|(_, bytes)| aligned(&bytes))?,
        Cow::Borrowed(bytes) => aligned(bytes)?,
    };
    Ok(Image::from_vec(raster.layout.shape, pixels)?)
}

fn decoded<T: Pixel + Pod>(regions: &dyn Regions) -> Result<Image<T>> {
    let shape = regions.layout().shape;
    let mut pixels = memory::zeroed(regions.layout().pixels())?;
    regions.read([0; 3], shape, bytemuck::cast_slice_mut(&mut pixels))?;
    Ok(Image::from_vec(shape, pixels)?)
}

fn unsupported(layout: Layout) -> Error {
    error!(Unsupported, "the pixel type of {layout} is not supported")
}

macro_rules! pixels {
    ($($variant:ident($pixel:ty) = $channels:literal $number:ident, $meaning:literal;)+) => {
        /// An image or a volume, in the pixel type of its file. Made from any such `Image` with `into()`.
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub enum Pixels {
            $(#[doc = $meaning] $variant(Image<$pixel>),)+
        }

        impl Pixels {
            /// The image's shape.
            pub fn shape(&self) -> Shape {
                self.layout().shape
            }

            /// 1 for grey, 3 for colour, and one more with alpha.
            pub fn channels(&self) -> usize {
                self.layout().channels
            }

            /// Computes and keeps the pixels if they are pending, as [`hcv::eval`] does for an `Image`.
            pub fn eval(&self) -> Result<(), Error> {
                match self {
                    $(Pixels::$variant(image) => Ok(hcv::eval(image)?),)+
                }
            }

            pub(crate) fn layout(&self) -> Layout {
                match self {
                    $(Pixels::$variant(image) => Layout::new(image.shape(), Number::$number, $channels),)+
                }
            }

            /// Evaluates the image if it is pending.
            pub(crate) fn raster(&self) -> Result<Raster<'_>> {
                let bytes: &[u8] = match self {
                    $(Pixels::$variant(image) => bytemuck::cast_slice(image.pixels()?),)+
                };
                Ok(Raster::new(self.layout(), bytes))
            }

            pub(crate) fn for_each_tile(&self, grid: Shape, convert: Convert, consume: Consume) -> Result {
                match self {
                    $(Pixels::$variant(image) => tiles_of(image, grid, convert, consume),)+
                }
            }

            pub(crate) fn from_raster(raster: Raster) -> Result<Pixels> {
                match (raster.layout.channels, raster.layout.number) {
                    $(($channels, Number::$number) => typed(raster).map(Pixels::$variant),)+
                    _ => Err(unsupported(raster.layout)),
                }
            }

            /// It needs no runtime, so that a file can be read anywhere.
            pub(crate) fn decoded(regions: &dyn Regions) -> Result<Pixels> {
                let layout = regions.layout();
                match (layout.channels, layout.number) {
                    $(($channels, Number::$number) => decoded(regions).map(Pixels::$variant),)+
                    _ => Err(unsupported(layout)),
                }
            }

            /// Errors of the evaluation name `path`.
            pub(crate) fn pending(regions: Arc<dyn Regions>, path: &Path) -> Result<Pixels> {
                let layout = regions.layout();
                Ok(match (layout.channels, layout.number) {
                    $(($channels, Number::$number) => Pixels::$variant(Image::from_source(Typed::new(regions, path))),)+
                    _ => return Err(unsupported(layout)),
                })
            }
        }

        $(impl From<Image<$pixel>> for Pixels {
            fn from(image: Image<$pixel>) -> Pixels {
                Pixels::$variant(image)
            }
        }

        impl From<&Image<$pixel>> for Pixels {
            fn from(image: &Image<$pixel>) -> Pixels {
                Pixels::$variant(image.clone())
            }
        })+
    };
}

pixels! {
    U8(u8) = 1 U8, "Grey. Files of 1, 2 or 4 bits are scaled to 0 to 255.";
    I8(i8) = 1 I8, "Grey.";
    U16(u16) = 1 U16, "Grey.";
    I16(i16) = 1 I16, "Grey.";
    U32(u32) = 1 U32, "Grey.";
    I32(i32) = 1 I32, "Grey.";
    U64(u64) = 1 U64, "Grey.";
    I64(i64) = 1 I64, "Grey.";
    F32(f32) = 1 F32, "Grey. Also what samples of 8 or 16 bits become under a rescale slope or intercept.";
    F64(f64) = 1 F64, "Grey. Also what wider integers become under a rescale slope or intercept.";
    GrayAlpha8([u8; 2]) = 2 U8, "Grey and alpha.";
    GrayAlpha16([u16; 2]) = 2 U16, "Grey and alpha.";
    Rgb8([u8; 3]) = 3 U8, "Red, green and blue.";
    Rgb16([u16; 3]) = 3 U16, "Red, green and blue.";
    RgbF32([f32; 3]) = 3 F32, "Red, green and blue.";
    Rgba8([u8; 4]) = 4 U8, "Red, green, blue and alpha.";
    Rgba16([u16; 4]) = 4 U16, "Red, green, blue and alpha.";
    RgbaF32([f32; 4]) = 4 F32, "Red, green, blue and alpha.";
}
