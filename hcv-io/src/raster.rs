//! Samples as bytes, in the machine's byte order: what decoders make and encoders take.

use crate::error::{Result, error};
use crate::memory;
use bytemuck::pod_read_unaligned as load;
use hcv::Shape;
use std::borrow::Cow;
use std::fmt;

/// The most that is held at once of a file, of its pixels or of a video frame: 4 GiB.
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

    /// The bytes of a value that this type holds.
    pub fn sample(self, value: f64) -> Vec<u8> {
        match self {
            Number::F32 => (value as f32).to_ne_bytes().into(),
            Number::F64 => value.to_ne_bytes().into(),
            _ => {
                let mut bytes = (value as i128).to_le_bytes()[..self.size()].to_vec();
                self.reorder(&mut bytes, false);
                bytes
            }
        }
    }

    /// The float that holds every value of this type, or comes nearest.
    pub fn float(self) -> Number {
        if self.size() <= 2 || self == Number::F32 { Number::F32 } else { Number::F64 }
    }

    /// Converts samples between the machine's byte order and a file's, in either direction.
    pub fn reorder(self, samples: &mut [u8], big_endian: bool) {
        macro_rules! swap {
            ($ty:ty) => {
                for sample in samples.as_chunks_mut().0 {
                    *sample = <$ty>::from_le_bytes(*sample).to_be_bytes();
                }
            };
        }
        match self.size() {
            _ if big_endian == cfg!(target_endian = "big") => {}
            2 => swap!(u16),
            4 => swap!(u32),
            8 => swap!(u64),
            _ => {}
        }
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

    /// That of a flat image, once it is turned by the orientation code of EXIF and TIFF.
    pub fn upright(self, code: u8) -> Layout {
        let Shape { width, height, .. } = self.shape;
        if (5..=8).contains(&code) { Layout { shape: [height, width].into(), ..self } } else { self }
    }

    pub fn pixel_size(self) -> usize {
        self.number.size() * self.channels
    }

    pub fn pixels(self) -> usize {
        self.shape.width * self.shape.height * self.shape.depth
    }

    /// The bytes, once the shape has been checked.
    pub fn size(self) -> usize {
        self.pixels() * self.pixel_size()
    }

    /// Refuses what no `Image` can be, even a pending one.
    pub fn check_shape(self) -> Result {
        let sides = [self.shape.width, self.shape.height, self.shape.depth];
        let pixels = sides.into_iter().fold(1, usize::saturating_mul);
        if pixels == 0 || self.channels == 0 {
            return Err(error!(Invalid, "an image of {} has no pixels", self.shape));
        } else if pixels > 1 << 40 || sides.iter().any(|&side| side >= 1 << 30) {
            return Err(error!(Limit, "{self} is past the limit of 2^40 pixels and of less than 2^30 a side"));
        }
        Ok(())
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

/// Copies samples of `size` bytes until `to` ends. The steps count samples, and one of 0 repeats the first.
pub(crate) fn copy_samples(size: usize, from: &[u8], from_step: usize, to: &mut [u8], to_step: usize) {
    fn copy<const SIZE: usize>(from: &[u8], from_step: usize, to: &mut [u8], to_step: usize) {
        let from = from.as_chunks::<SIZE>().0;
        for (at, sample) in to.as_chunks_mut::<SIZE>().0.iter_mut().step_by(to_step).enumerate() {
            *sample = from[at * from_step];
        }
    }
    match size {
        _ if from_step == 1 && to_step == 1 => to.copy_from_slice(&from[..to.len()]),
        1 => copy::<1>(from, from_step, to, to_step),
        2 => copy::<2>(from, from_step, to, to_step),
        4 => copy::<4>(from, from_step, to, to_step),
        _ => copy::<8>(from, from_step, to, to_step),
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

    /// Stores `slope * value + intercept` in `bytes`, in the type of [`Number::float`].
    pub fn rescale(&self, [slope, intercept]: [f64; 2], bytes: &mut [u8]) {
        macro_rules! by_type {
            ($($number:ident $ty:ty => $float:ty),+) => {
                match self.layout.number {
                    $(Number::$number => for (to, &from) in bytes.as_chunks_mut().0.iter_mut().zip(self.bytes.as_chunks().0) {
                        *to = ((slope * <$ty>::from_ne_bytes(from) as f64 + intercept) as $float).to_ne_bytes();
                    },)+
                }
            };
        }
        by_type!(U8 u8 => f32, I8 i8 => f32, U16 u16 => f32, I16 i16 => f32, F32 f32 => f32,
            U32 u32 => f64, I32 i32 => f64, U64 u64 => f64, I64 i64 => f64, F64 f64 => f64);
    }

    /// Converts between the machine's byte order and a file's, in either direction.
    pub fn with_byte_order(mut self, big_endian: bool) -> Result<Raster<'a>> {
        if big_endian != cfg!(target_endian = "big") && self.layout.number.size() > 1 {
            if let Cow::Borrowed(bytes) = self.bytes {
                self.bytes = memory::copied(bytes)?.into();
            }
            self.layout.number.reorder(self.bytes.to_mut(), big_endian);
        }
        Ok(self)
    }

    /// Interleaves a flat image that is stored one channel after another.
    pub fn interleaved(self) -> Result<Raster<'a>> {
        let (size, plane) = (self.layout.number.size(), self.bytes.len() / self.layout.channels);
        let mut bytes = memory::zeroed(self.bytes.len())?;
        for (channel, samples) in self.bytes.chunks_exact(plane).enumerate() {
            copy_samples(size, samples, 1, &mut bytes[channel * size..], self.layout.channels);
        }
        Ok(Raster::new(self.layout, bytes))
    }

    pub fn copy_channel(&self, channel: usize, samples: &mut [u8]) {
        let size = self.layout.number.size();
        copy_samples(size, &self.bytes[channel * size..], self.layout.channels, samples, 1);
    }

    /// Copies the region of `shape` that starts at `origin`.
    pub fn copy_region(&self, [x, y, z]: [usize; 3], shape: Shape, bytes: &mut [u8]) {
        let (whole, size) = (self.layout.shape, self.layout.pixel_size());
        for (turn, row) in bytes.chunks_exact_mut(shape.width * size).enumerate() {
            let first = ((z + turn / shape.height) * whole.height + y + turn % shape.height) * whole.width + x;
            row.copy_from_slice(&self.bytes[first * size..][..row.len()]);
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

/// Turns 8-bit YCbCr of the full range, as in JPEG, into RGB.
pub(crate) fn convert_ycbcr(pixels: &mut [u8]) {
    for pixel in pixels.as_chunks_mut::<3>().0 {
        let (y, blue, red) = (f32::from(pixel[0]), f32::from(pixel[1]) - 128.0, f32::from(pixel[2]) - 128.0);
        *pixel = [y + 1.402 * red, y - 0.344136 * blue - 0.714136 * red, y + 1.772 * blue].map(|v| (v + 0.5) as u8);
    }
}
