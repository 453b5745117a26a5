//! From whatever a file holds to the types that pipelines start from.

use crate::error::{Error, Result};
use crate::pixels::Pixels;
use crate::raster::Number;
use hcv::{Image, Pixel};

/// BT.601. Whole weights keep a grey that is stored as colour exact.
fn luma([r, g, b]: [f64; 3]) -> f64 {
    if r == g && g == b { r } else { (299.0 * r + 587.0 * g + 114.0 * b) / 1000.0 }
}

/// Each conversion runs at once, on the host, and drops alpha.
impl Pixels {
    /// The file's own values, unscaled. Colour gives its BT.601 luma.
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

    /// The BT.601 luma, scaled as by [`to_rgb8`](Self::to_rgb8).
    pub fn to_gray8(&self) -> Result<Image<u8>, Error> {
        if let Pixels::U8(image) = self {
            return Ok(image.clone());
        }
        let byte = self.byte_scale()?;
        self.mapped(|colour| byte(luma(colour)))
    }

    /// `u8` samples are kept and `u16` are divided by 257. Other types have no natural white, so they are stretched
    /// from their least finite value to their greatest. Grey is repeated.
    pub fn to_rgb8(&self) -> Result<Image<[u8; 3]>, Error> {
        if let Pixels::Rgb8(image) = self {
            return Ok(image.clone());
        }
        let byte = self.byte_scale()?;
        self.mapped(|colour| colour.map(&byte))
    }

    fn colours(&self) -> Result<impl Iterator<Item = [f64; 3]>> {
        let raster = self.raster()?;
        let (layout, size) = (raster.layout, raster.layout.number.size());
        Ok((0..raster.bytes.len()).step_by(layout.pixel_size()).map(move |first| {
            let sample = |channel: usize| layout.number.value(&raster.bytes[first + channel * size..][..size]);
            if layout.channels < 3 { [sample(0); 3] } else { [sample(0), sample(1), sample(2)] }
        }))
    }

    fn mapped<T: Pixel>(&self, convert: impl Fn([f64; 3]) -> T) -> Result<Image<T>> {
        Ok(Image::from_vec(self.shape(), self.colours()?.map(convert).collect())?)
    }

    fn byte_scale(&self) -> Result<impl Fn(f64) -> u8> {
        let (black, white) = match self.layout().number {
            Number::U8 => (0.0, 255.0),
            Number::U16 => (0.0, 65535.0),
            _ => (self.colours()?.flatten().filter(|value| value.is_finite()))
                .fold((f64::MAX, f64::MIN), |(least, greatest), value| (least.min(value), greatest.max(value))),
        };
        let gain = if white > black { 255.0 / (white - black) } else { 0.0 };
        Ok(move |value: f64| ((value - black) * gain + 0.5) as u8)
    }
}
