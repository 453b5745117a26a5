//! Streams the samples of formats that store one row after another.

use super::{Part, count, for_each_part, is_small};
use crate::error::Result;
use crate::memory;
use crate::pixels::Pixels;
use crate::raster::{Layout, Raster};
use hcv::Shape;
use hcv_output::WriteSeek;
use std::io::SeekFrom;

/// An image's samples, in a file's byte order.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub pixels: &'a Pixels,
    pub big_endian: bool,
}

impl Rows<'_> {
    /// A large volume would have to be computed in whole slices, and with their halos those take too much memory.
    pub fn can_be_in_order(self) -> bool {
        is_small(self.pixels.layout()) || self.pixels.shape().depth == 1
    }

    /// For an image that [can be in order](Self::can_be_in_order).
    ///
    /// `convert` gets runs of rows on several threads, and `consume` gets its results from the first row to the last.
    pub fn in_order<R: Send + 'static>(
        self,
        convert: impl Fn(Vec<u8>) -> Result<R> + Sync,
        consume: impl FnMut(R) -> Result,
    ) -> Result {
        for_each_part(self.pixels, self.grid(), |part| convert(self.packed(&part, false)?), consume)
    }

    /// Puts each row in its place from `start` on, in any order. `inspect` sees all rows, on several threads.
    pub fn place(
        self,
        file: &mut dyn WriteSeek,
        start: usize,
        is_bottom_up: bool,
        inspect: impl Fn(&Part) + Sync,
    ) -> Result {
        let (whole, size) = (self.pixels.shape(), self.pixels.layout().pixel_size());
        let convert = |part: Part| {
            inspect(&part);
            Ok((part.origin, part.shape, self.packed(&part, is_bottom_up)?))
        };
        for_each_part(self.pixels, self.grid(), convert, |([_, y, z], shape, bytes)| {
            let y = if is_bottom_up { whole.height - y - shape.height } else { y };
            for (z, rows) in (z..).zip(bytes.chunks_exact(bytes.len() / shape.depth)) {
                file.seek(SeekFrom::Start((start + (z * whole.height + y) * whole.width * size) as u64))?;
                file.write_all(rows)?;
            }
            Ok(())
        })
    }

    fn grid(self) -> Option<Shape> {
        (!is_small(self.pixels.layout())).then(|| [self.pixels.shape().width, 1].into())
    }

    fn packed(self, part: &Part, is_bottom_up: bool) -> Result<Vec<u8>> {
        let (shape, layout) = (part.shape, Layout { shape: part.shape, ..self.pixels.layout() });
        let mut bytes = memory::room(count(shape) * layout.pixel_size())?;
        for z in 0..shape.depth {
            for y in 0..shape.height {
                bytes.extend_from_slice((part.row)(if is_bottom_up { shape.height - 1 - y } else { y }, z));
            }
        }
        Ok(Raster::new(layout, bytes).with_byte_order(self.big_endian)?.bytes.into_owned())
    }
}
