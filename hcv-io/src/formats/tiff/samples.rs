//! From the decompressed rows of a strip or tile to samples of a machine type.

use crate::error::{Result, error};
use crate::memory;
use crate::raster::{Layout, Number};

#[derive(Clone, Copy, PartialEq)]
pub enum Predictor {
    None,
    Horizontal,
    Float,
}

/// How the file holds a sample.
#[derive(Clone, Copy)]
pub struct Coding {
    pub bits: usize,
    /// The least type that holds it.
    pub number: Number,
    pub predictor: Predictor,
    pub big_endian: bool,
}

impl Coding {
    /// `format` and `predictor` are the values of the tags of those names.
    pub fn new(format: usize, bits: usize, predictor: usize, big_endian: bool) -> Result<Coding> {
        let unsupported = |variant: String| error!(Unsupported, "TIFF with {variant} is not supported");
        let number = match (format, bits) {
            (1, 1..=8) => Number::U8,
            (1, 9..=16) => Number::U16,
            (1 | 2, _) => {
                Number::integer(bits, format == 2).ok_or_else(|| unsupported(format!("{bits}-bit samples")))?
            }
            (3, 16 | 32) => Number::F32,
            (3, 64) => Number::F64,
            (3, _) => return Err(unsupported(format!("{bits}-bit floats"))),
            _ => return Err(unsupported("complex or untyped samples".into())),
        };
        let predictor = match (predictor, format) {
            (1, _) => Predictor::None,
            (2, _) => Predictor::Horizontal,
            (3, 3) => Predictor::Float,
            _ => return Err(unsupported(format!("predictor {predictor} for these samples"))),
        };
        Ok(Coding { bits, number, predictor, big_endian })
    }

    /// The bytes of a row of `count` samples.
    pub fn row_size(self, count: usize) -> usize {
        (count * self.bits).div_ceil(8)
    }

    /// Whether a sample takes as many bytes in the file as in memory.
    pub fn keeps_size(self) -> bool {
        self.bits == 8 * self.number.size()
    }

    /// Undoes the byte order and the predictor of samples that fill whole bytes. `layout` is that of the rows.
    pub fn restore(self, rows: &mut [u8], layout: Layout) -> Result {
        let is_shuffled = self.predictor == Predictor::Float;
        if is_shuffled {
            unshuffle(rows, layout.shape.width * layout.channels, layout.number.size(), layout.channels)?;
        }
        layout.number.reorder(rows, self.big_endian || is_shuffled);
        self.accumulate(rows, layout);
        Ok(())
    }

    /// `layout` is that of the result.
    pub fn samples(self, mut rows: Vec<u8>, layout: Layout) -> Result<Vec<u8>> {
        if self.keeps_size() {
            self.restore(&mut rows, layout)?;
        } else if self.number == Number::F32 {
            self.restore(&mut rows, Layout { number: Number::U16, ..layout })?;
            let floats = rows.as_chunks().0.iter().map(|&bits| half::f16::from_ne_bytes(bits).to_f32().to_ne_bytes());
            rows = memory::collected(rows.len() / 2, floats)?.into_flattened();
        } else {
            rows = self.unpacked(&rows, layout.shape.width * layout.channels)?;
            self.accumulate(&mut rows, layout);
        }
        Ok(rows)
    }

    /// Packed samples start at the highest bit in either byte order, and each row starts at a byte.
    fn unpacked(self, rows: &[u8], count: usize) -> Result<Vec<u8>> {
        let rows = rows.chunks_exact(self.row_size(count));
        let mut bytes = memory::room(rows.len() * count * self.number.size())?;
        for row in rows {
            for first in (0..count).map(|index| index * self.bits) {
                let window = (0..3).fold(0, |high, i| high << 8 | u32::from(*row.get(first / 8 + i).unwrap_or(&0)));
                let value = window >> (24 - self.bits - first % 8) & ((1 << self.bits) - 1);
                match self.number {
                    Number::U8 => bytes.push(value as u8),
                    _ => bytes.extend((value as u16).to_ne_bytes()),
                }
            }
        }
        Ok(bytes)
    }

    /// Under the horizontal predictor, each sample is its difference from the pixel before.
    fn accumulate(self, rows: &mut [u8], layout: Layout) {
        if self.predictor != Predictor::Horizontal {
            return;
        }
        let (size, channels) = (layout.number.size(), layout.channels);
        macro_rules! sums {
            ($ty:ty) => {{
                /// Sums the first `N` of each pixel's samples. They stay in registers, which is several times as fast.
                fn sums<const N: usize>(row: &mut [[u8; size_of::<$ty>()]], channels: usize, mask: $ty) {
                    let mut sums = [0 as $ty; N];
                    for pixel in row.chunks_mut(channels) {
                        let Some(pixel) = pixel.first_chunk_mut::<N>() else { return };
                        sums = std::array::from_fn(|at| sums[at].wrapping_add(<$ty>::from_ne_bytes(pixel[at])));
                        *pixel = std::array::from_fn(|at| (sums[at] & mask).to_ne_bytes());
                    }
                }
                let mask = <$ty>::MAX >> (8 * size - self.bits);
                for row in rows.as_chunks_mut().0.chunks_exact_mut(layout.shape.width * channels) {
                    match channels {
                        1 => sums::<1>(row, 1, mask),
                        3 => sums::<3>(row, 3, mask),
                        4 => sums::<4>(row, 4, mask),
                        _ => (0..channels).for_each(|first| sums::<1>(&mut row[first..], channels, mask)),
                    }
                }
            }};
        }
        match size {
            1 => sums!(u8),
            2 => sums!(u16),
            4 => sums!(u32),
            _ => sums!(u64),
        }
    }
}

/// The predictor for floats sorts a row's bytes by significance and stores their differences. This leaves big-endian
/// floats.
fn unshuffle(rows: &mut [u8], count: usize, size: usize, channels: usize) -> Result {
    let mut sorted = memory::zeroed::<u8>(count * size)?;
    for row in rows.chunks_exact_mut(count * size) {
        sorted.copy_from_slice(row);
        for i in channels..sorted.len() {
            sorted[i] = sorted[i].wrapping_add(sorted[i - channels]);
        }
        for (i, byte) in row.iter_mut().enumerate() {
            *byte = sorted[i % size * count + i / size];
        }
    }
    Ok(())
}
