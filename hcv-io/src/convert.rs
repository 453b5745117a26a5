//! From whatever a file holds to the types that pipelines start from.

use crate::display::DisplayHints;
use crate::error::{Error, Result};
use crate::memory;
use crate::picture::Picture;
use crate::pixels::Pixels;
use crate::raster::{Layout, Number, Raster};
use hcv::{Image, Pixel, Scalar, in_default_float_mode};
use std::cell::Cell;

/// BT.601. Whole weights keep a grey that is stored as colour exact.
fn luma([r, g, b]: [f64; 3]) -> f64 {
    if r == g && g == b { r } else { (299.0 * r + 587.0 * g + 114.0 * b) / 1000.0 }
}

/// A loop for each sample type and for grey, so that each vectorises.
fn colours<S: Scalar, T>(samples: &[S], channels: usize, convert: impl Fn([f64; 3]) -> T) -> Result<Vec<T>> {
    let mut all = memory::room(samples.len() / channels)?;
    match channels {
        1 => all.extend(samples.iter().map(|grey| convert([grey.cast(); 3]))),
        2 => all.extend(samples.iter().step_by(2).map(|grey| convert([grey.cast(); 3]))),
        _ => all.extend(samples.chunks_exact(channels).map(|pixel| convert([0, 1, 2].map(|i| pixel[i].cast())))),
    }
    Ok(all)
}

/// Each conversion runs at once, on the host, and drops alpha.
impl Pixels {
    /// The file's own values, unscaled. Colour gives its BT.601 luma.
    ///
    /// ```
    /// use hcv::Image;
    /// use hcv_io::Pixels;
    ///
    /// let blue = Pixels::from(Image::from_vec([1, 1], vec![[0u8, 0, 250]])?);
    /// assert_eq!(blue.to_gray_f32()?.pixels()?, [28.5]);
    /// assert_eq!(blue.to_rgb_f32()?.pixels()?, [[0.0, 0.0, 250.0]]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_gray_f32(&self) -> Result<Image<f32>, Error> {
        match self {
            Pixels::F32(image) => Ok(image.clone()),
            _ => self.mapped(|colour| luma(colour) as f32),
        }
    }

    /// The file's own values, unscaled. Grey is repeated.
    pub fn to_rgb_f32(&self) -> Result<Image<[f32; 3]>, Error> {
        match self {
            Pixels::RgbF32(image) => Ok(image.clone()),
            _ => self.mapped(|colour| colour.map(|value| value as f32)),
        }
    }

    /// The BT.601 luma of what [`to_rgb8`](Self::to_rgb8) gives. For a file, call [`Picture::to_gray8`].
    pub fn to_gray8(&self) -> Result<Image<u8>, Error> {
        Picture::from(self.clone()).to_gray8()
    }

    /// Scales by the type alone, for pixels that have no picture: `u8` is kept, `u16` is divided by 257, and other
    /// types are stretched from their least finite value to their greatest.
    ///
    /// For a file, call [`Picture::to_rgb8`], which obeys its range, inversion and colour table.
    ///
    /// ```
    /// let deep = hcv_io::Pixels::from(hcv::Image::from_vec([2, 1], vec![514u16, 65535])?);
    /// assert_eq!(deep.to_rgb8()?.pixels()?, [[2; 3], [255; 3]]);
    /// assert_eq!(deep.to_gray8()?.pixels()?, [2, 255]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_rgb8(&self) -> Result<Image<[u8; 3]>, Error> {
        Picture::from(self.clone()).to_rgb8()
    }

    fn colours<T>(&self, convert: impl Fn([f64; 3]) -> T) -> Result<Vec<T>> {
        let Raster { layout: Layout { number, channels, .. }, bytes } = self.raster()?;
        macro_rules! by_type {
            ($($number:ident $ty:ty),+) => {
                match number {
                    $(Number::$number => colours::<$ty, T>(bytemuck::cast_slice(&bytes), channels, convert),)+
                }
            };
        }
        by_type!(U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64)
    }

    fn mapped<T: Pixel>(&self, convert: impl Fn([f64; 3]) -> T) -> Result<Image<T>> {
        Ok(Image::from_vec(self.shape(), in_default_float_mode(|| self.colours(convert))?)?)
    }

    /// The values that are black and white where the file names none.
    fn natural_range(&self) -> Result<[f64; 2]> {
        match self.layout().number {
            Number::U8 => Ok([0.0, 255.0]),
            Number::U16 => Ok([0.0, 65535.0]),
            _ => {
                let range = Cell::new([f64::MAX, f64::MIN]);
                let widen = |[least, greatest]: [f64; 2], value: f64| [least.min(value), greatest.max(value)];
                self.colours(|colour| {
                    range.set(colour.into_iter().filter(|v| v.is_finite()).fold(range.get(), widen))
                })?;
                Ok(range.get())
            }
        }
    }
}

/// Each conversion runs at once, on the host, and drops alpha.
impl Picture {
    /// The measured values, as by [`Pixels::to_gray_f32`].
    pub fn to_gray_f32(&self) -> Result<Image<f32>, Error> {
        self.pixels.to_gray_f32()
    }

    /// The measured values, as by [`Pixels::to_rgb_f32`].
    pub fn to_rgb_f32(&self) -> Result<Image<[f32; 3]>, Error> {
        self.pixels.to_rgb_f32()
    }

    /// The BT.601 luma of what [`to_rgb8`](Self::to_rgb8) shows.
    pub fn to_gray8(&self) -> Result<Image<u8>, Error> {
        in_default_float_mode(|| match (&self.pixels, self.table()) {
            (Pixels::U8(image), _) if self.display == DisplayHints::default() => Ok(image.clone()),
            (_, Some(table)) => self.looked_up(&table.map(|colour| (luma(colour.map(f64::from)) + 0.5) as u8)),
            (pixels, None) => {
                let byte = self.byte_scale()?;
                pixels.mapped(|colour| byte(luma(colour)))
            }
        })
    }

    /// The picture as its [`display`](Self::display) hints show it.
    ///
    /// Without a range, `u8` samples are kept and `u16` are divided by 257. Other types have no natural white, so they
    /// are stretched from their least finite value to their greatest. Without a table, grey is repeated.
    ///
    /// ```
    /// let floats = hcv_io::Picture::from(hcv::Image::from_vec([3, 1], vec![-1.0f32, 0.0, 4.0])?);
    /// assert_eq!(floats.to_rgb8()?.pixels()?, [[0; 3], [51; 3], [255; 3]]);
    /// assert_eq!(floats.to_gray8()?.pixels()?, [0, 51, 255]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn to_rgb8(&self) -> Result<Image<[u8; 3]>, Error> {
        in_default_float_mode(|| match (&self.pixels, self.table()) {
            (Pixels::Rgb8(image), _) if self.display == DisplayHints::default() => Ok(image.clone()),
            (_, Some(table)) => self.looked_up(table),
            (pixels, None) => {
                let byte = self.byte_scale()?;
                pixels.mapped(|colour| colour.map(&byte))
            }
        })
    }

    fn table(&self) -> Option<&[[u8; 3]; 256]> {
        self.display.table.as_deref().filter(|_| self.pixels.channels() < 3)
    }

    fn looked_up<T: Pixel>(&self, table: &[T; 256]) -> Result<Image<T>> {
        let byte = self.byte_scale()?;
        self.pixels.mapped(|[grey, ..]| table[usize::from(byte(grey))])
    }

    fn byte_scale(&self) -> Result<impl Fn(f64) -> u8> {
        let [least, greatest] = self.display.range.map_or_else(|| self.pixels.natural_range(), Ok)?;
        let gain = if greatest > least { 255.0 / (greatest - least) } else { 0.0 };
        let flip = if self.display.inverted { u8::MAX } else { 0 };
        Ok(move |value: f64| ((value - least) * gain + 0.5) as u8 ^ flip)
    }
}
