//! From whatever a file holds to the types that pipelines start from.

mod kernels;

use crate::display::DisplayHints;
use crate::error::{Error, Result};
use crate::picture::Picture;
use crate::pixels::Pixels;
use crate::raster::Number;
use hcv::{Image, Param, Value, in_default_float_mode};
use kernels::*;

/// Pixels without alpha, in the narrowest float that holds them.
enum Floats {
    Grey(Image<f32>),
    Wide(Image<f64>),
    Colour(Image<[f32; 3]>),
}

impl Floats {
    fn of(pixels: &Pixels) -> Floats {
        match pixels {
            Pixels::U8(image) => Floats::Grey(widened::apply(image)),
            Pixels::I8(image) => Floats::Grey(widened::apply(image)),
            Pixels::U16(image) => Floats::Grey(widened::apply(image)),
            Pixels::I16(image) => Floats::Grey(widened::apply(image)),
            Pixels::F32(image) => Floats::Grey(image.clone()),
            Pixels::U32(image) => Floats::Wide(widened::apply(image)),
            Pixels::I32(image) => Floats::Wide(widened::apply(image)),
            Pixels::U64(image) => Floats::Wide(widened::apply(image)),
            Pixels::I64(image) => Floats::Wide(widened::apply(image)),
            Pixels::F64(image) => Floats::Wide(image.clone()),
            Pixels::GrayAlpha8(image) => Floats::Grey(without_alpha::apply(image)),
            Pixels::GrayAlpha16(image) => Floats::Grey(without_alpha::apply(image)),
            Pixels::Rgb8(image) => Floats::Colour(colours::apply(image)),
            Pixels::Rgb16(image) => Floats::Colour(colours::apply(image)),
            Pixels::RgbF32(image) => Floats::Colour(image.clone()),
            Pixels::Rgba8(image) => Floats::Colour(colours::apply(image)),
            Pixels::Rgba16(image) => Floats::Colour(colours::apply(image)),
            Pixels::RgbaF32(image) => Floats::Colour(colours::apply(image)),
        }
    }

    fn extremes(&self) -> Value<[f64; 2]> {
        match self {
            Floats::Grey(image) => extremes::apply(image),
            Floats::Wide(image) => extremes::apply(image),
            Floats::Colour(image) => colour_extremes::apply(image),
        }
    }

    fn shown(&self, scale: impl Param<[f64; 2]>, flip: u8) -> Image<u8> {
        match self {
            Floats::Grey(image) => shown::apply(image, scale, flip),
            Floats::Wide(image) => shown::apply(image, scale, flip),
            Floats::Colour(image) => shown_luma::apply(image, scale, flip),
        }
    }
}

/// How values become levels of a byte.
enum Scale {
    Stated([f64; 2]),
    /// It takes a pass over the pixels.
    Measured(Value<[f64; 2]>),
}

/// Each conversion gives a pending image, and drops alpha.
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
        Ok(match Floats::of(self) {
            Floats::Grey(image) => image,
            Floats::Wide(image) => widened::apply(&image),
            Floats::Colour(image) if self.layout().number == Number::U8 => luma_of_bytes::apply(&image),
            Floats::Colour(image) => luma_of_floats::apply(&image),
        })
    }

    /// The file's own values, unscaled. Grey is repeated.
    pub fn to_rgb_f32(&self) -> Result<Image<[f32; 3]>, Error> {
        match Floats::of(self) {
            Floats::Colour(image) => Ok(image),
            _ => Ok(thrice::apply(&self.to_gray_f32()?)),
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
}

/// Each conversion gives a pending image, and drops alpha.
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
        let Some(table) = self.table() else { return Ok(self.levels_of_grey()) };
        let greys = in_default_float_mode(|| table.map(|colour| (luma(colour.map(f64::from)) + 0.5) as u8));
        Ok(looked_up::apply(&self.levels_of_grey(), &Image::from_vec([256, 1], greys.into())?))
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
        Ok(match (&self.pixels, Floats::of(&self.pixels), self.table()) {
            (Pixels::Rgb8(image), ..) if self.display == DisplayHints::default() => image.clone(),
            (_, Floats::Colour(image), _) => match self.scale(&Floats::Colour(image.clone())) {
                Scale::Stated(scale) => shown_colours::apply(&image, scale, self.flip()),
                Scale::Measured(scale) => shown_colours::apply(&image, &scale, self.flip()),
            },
            (.., Some(table)) => looked_up::apply(&self.levels_of_grey(), &Image::from_vec([256, 1], table.into())?),
            (.., None) => thrice::apply(&self.levels_of_grey()),
        })
    }

    fn table(&self) -> Option<&[[u8; 3]; 256]> {
        self.display.table.as_deref().filter(|_| self.pixels.channels() < 3)
    }

    fn flip(&self) -> u8 {
        if self.display.inverted { u8::MAX } else { 0 }
    }

    /// What is shown, before any table.
    fn levels_of_grey(&self) -> Image<u8> {
        if let (Pixels::U8(image), None, false) = (&self.pixels, self.display.range, self.display.inverted) {
            return image.clone();
        }
        let floats = Floats::of(&self.pixels);
        match self.scale(&floats) {
            Scale::Stated(scale) => floats.shown(scale, self.flip()),
            Scale::Measured(scale) => floats.shown(&scale, self.flip()),
        }
    }

    fn scale(&self, floats: &Floats) -> Scale {
        let natural = match self.pixels.layout().number {
            Number::U8 => Some([0.0, 255.0]),
            Number::U16 => Some([0.0, 65535.0]),
            _ => None,
        };
        if let Some(range) = self.display.range.or(natural.filter(|_| self.display.claims.is_empty())) {
            return Scale::Stated(in_default_float_mode(|| scale(range)));
        }
        let ranges = Vec::from_iter(self.display.claims.iter().copied().chain(natural));
        Scale::Measured(fitting_scale::apply([1, 1], &floats.extremes(), &ranges))
    }
}
