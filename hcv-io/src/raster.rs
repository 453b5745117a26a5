//! Samples as bytes, in the machine's byte order: what decoders make and encoders take.

use crate::error::{Result, error};
use crate::memory;
use bytemuck::pod_read_unaligned as load;
use hcv::Shape;
use std::borrow::Cow;
use std::fmt;

/// The most that a file, or the pixels decoded from a file or folder, or a video frame may take: 4 GiB.
pub const MAX_BYTES: u64 = 1 << 32;

/// The slope and the intercept that change nothing.
pub(crate) const UNSCALED: [f64; 2] = [1.0, 0.0];

/// The type of one sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
}

impl Number {
    pub fn size(self) -> usize {
        match self {
            Number::U8 | Number::I8 => 1,
            Number::U16 | Number::I16 => 2,
            Number::U32 | Number::I32 | Number::F32 => 4,
            Number::U64 | Number::I64 | Number::F64 => 8,
        }
    }

    pub fn integer(bits: usize, signed: bool) -> Option<Number> {
        use Number::*;
        let pair = [[U8, I8], [U16, I16], [U32, I32], [U64, I64]].into_iter().find(|pair| pair[0].size() * 8 == bits);
        pair.map(|pair| pair[usize::from(signed)])
    }

    /// The float that holds every value of this type, or comes nearest.
    pub fn float(self) -> Number {
        if self.size() <= 2 || self == Number::F32 { Number::F32 } else { Number::F64 }
    }

    #[inline]
    pub fn value(self, sample: &[u8]) -> f64 {
        match self {
            Number::U8 => load::<u8>(sample).into(),
            Number::I8 => load::<i8>(sample).into(),
            Number::U16 => load::<u16>(sample).into(),
            Number::I16 => load::<i16>(sample).into(),
            Number::U32 => load::<u32>(sample).into(),
            Number::I32 => load::<i32>(sample).into(),
            Number::U64 => load::<u64>(sample) as f64,
            Number::I64 => load::<i64>(sample) as f64,
            Number::F32 => load::<f32>(sample).into(),
            Number::F64 => load::<f64>(sample),
        }
    }
}

/// How many samples there are, and of what type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub shape: Shape,
    pub number: Number,
    pub channels: usize,
}

impl Layout {
    pub fn new(shape: impl Into<Shape>, number: Number, channels: usize) -> Layout {
        Layout { shape: shape.into(), number, channels }
    }

    pub fn with_depth(self, depth: usize) -> Layout {
        Layout { shape: Shape { depth, ..self.shape }, ..self }
    }

    pub fn pixel_size(self) -> usize {
        self.number.size() * self.channels
    }

    /// The size of `count` such rasters. Decoders ask before they allocate, as a header can claim anything.
    pub fn checked_size(self, count: usize) -> Result<usize> {
        let factors = [self.shape.width, self.shape.height, self.shape.depth, self.pixel_size(), count];
        match factors.into_iter().fold(1, usize::saturating_mul) {
            0 => Err(error!(Invalid, "an image of {} has no pixels", self.shape)),
            size if size as u64 <= MAX_BYTES => Ok(size),
            _ if count == 1 => Err(error!(Limit, "{self} is past the limit of {} GiB", MAX_BYTES >> 30)),
            _ => Err(error!(Limit, "{count} times {self} is past the limit of {} GiB", MAX_BYTES >> 30)),
        }
    }
}

impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = format!("{:?}", self.number).to_lowercase();
        match self.channels {
            1 => write!(f, "{} of {number}", self.shape),
            channels => write!(f, "{} of [{number}; {channels}]", self.shape),
        }
    }
}

/// Pixels in raster order, with their channels interleaved.
pub(crate) struct Raster<'a> {
    pub layout: Layout,
    pub bytes: Cow<'a, [u8]>,
}

impl<'a> Raster<'a> {
    pub fn new(layout: Layout, bytes: impl Into<Cow<'a, [u8]>>) -> Raster<'a> {
        Raster { layout, bytes: bytes.into() }
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        let number = self.layout.number;
        self.bytes.chunks_exact(number.size()).map(move |sample| number.value(sample))
    }

    /// `slope * value + intercept`, in the type of [`Number::float`].
    pub fn rescaled(&self, [slope, intercept]: [f64; 2]) -> Result<Raster<'static>> {
        let (values, number) = (self.values().map(|value| slope * value + intercept), self.layout.number.float());
        let count = self.bytes.len() / self.layout.number.size();
        let bytes = match number {
            Number::F32 => memory::collected(count, values.map(|value| (value as f32).to_ne_bytes()))?.into_flattened(),
            _ => memory::collected(count, values.map(f64::to_ne_bytes))?.into_flattened(),
        };
        Ok(Raster::new(Layout { number, ..self.layout }, bytes))
    }

    /// Converts between the machine's byte order and a file's, in either direction.
    pub fn with_byte_order(mut self, big_endian: bool) -> Result<Raster<'a>> {
        if big_endian != cfg!(target_endian = "big") && self.layout.number.size() > 1 {
            if let Cow::Borrowed(bytes) = self.bytes {
                self.bytes = memory::copied(bytes)?.into();
            }
            self.bytes.to_mut().chunks_exact_mut(self.layout.number.size()).for_each(<[u8]>::reverse);
        }
        Ok(self)
    }

    /// Interleaves a flat image that is stored one channel after another.
    pub fn interleaved(self) -> Result<Raster<'a>> {
        let (size, plane) = (self.layout.number.size(), self.bytes.len() / self.layout.channels);
        let mut bytes = memory::room(self.bytes.len())?;
        for first in (0..plane).step_by(size) {
            self.bytes.chunks_exact(plane).for_each(|channel| bytes.extend_from_slice(&channel[first..][..size]));
        }
        Ok(Raster::new(self.layout, bytes))
    }

    /// Turns 8-bit YCbCr of the full range, as in JPEG, into RGB.
    pub fn convert_ycbcr(&mut self) {
        for pixel in self.bytes.to_mut().as_chunks_mut::<3>().0 {
            let (y, blue, red) = (f32::from(pixel[0]), f32::from(pixel[1]) - 128.0, f32::from(pixel[2]) - 128.0);
            *pixel = [y + 1.402 * red, y - 0.344136 * blue - 0.714136 * red, y + 1.772 * blue].map(|v| (v + 0.5) as u8);
        }
    }

    /// Turns a flat image as a viewer would, by the orientation code of EXIF and TIFF.
    pub fn upright(self, code: u8) -> Result<Raster<'a>> {
        if !(2..=8).contains(&code) {
            return Ok(self);
        }
        let Shape { width, height, .. } = self.layout.shape;
        let (transposed, size) = (code >= 5, self.layout.pixel_size());
        let shape = if transposed { [height, width] } else { [width, height] };
        let mut bytes = memory::room(self.bytes.len())?;
        for y in 0..shape[1] {
            for x in 0..shape[0] {
                let (column, row) = if transposed { (y, x) } else { (x, y) };
                let column = if matches!(code, 2 | 3 | 7 | 8) { width - 1 - column } else { column };
                let row = if matches!(code, 3 | 4 | 6 | 7) { height - 1 - row } else { row };
                bytes.extend_from_slice(&self.bytes[(row * width + column) * size..][..size]);
            }
        }
        Ok(Raster::new(Layout { shape: shape.into(), ..self.layout }, bytes))
    }
}
