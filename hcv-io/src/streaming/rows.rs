//! Streams the samples of formats that store one row after another.

use super::{Part, count, for_each_part, is_small};
use crate::error::Result;
use crate::memory;
use crate::pixels::Pixels;
use crate::raster::{Layout, Raster};
use hcv::Shape;
use hcv_output::WriteSeek;
use std::io::SeekFrom;

/// The most pixels of a slice for which a few whole slices, with their halos, are still a small tile.
const MOST_IN_A_SLICE: usize = 1 << 20;

/// An image's samples, in a file's byte order.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub pixels: &'a Pixels,
    pub big_endian: bool,
}

impl Rows<'_> {
    /// Whether [`in_order`](Self::in_order) needs little memory.
    pub fn can_be_in_order(self) -> bool {
        let layout = self.pixels.layout();
        is_small(layout) || layout.shape.depth == 1 || layout.shape.width * layout.shape.height <= MOST_IN_A_SLICE
    }

    /// `convert` gets runs of rows on several threads, and `consume` gets its results from the first row to the last.
    pub fn in_order<R: Send + 'static>(
        self,
        convert: impl Fn(Vec<u8>) -> Result<R> + Sync,
        consume: impl FnMut(R) -> Result,
    ) -> Result {
        let Shape { width, height, depth } = self.pixels.shape();
        let grid = self.grid([width, if depth > 1 { height } else { 1 }]);
        for_each_part(self.pixels, grid, |part| convert(self.packed(&part, false)?), consume)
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
        for_each_part(self.pixels, self.grid([whole.width, 1]), convert, |([_, y, z], shape, bytes)| {
            let y = if is_bottom_up { whole.height - y - shape.height } else { y };
            for (z, rows) in (z..).zip(bytes.chunks_exact(bytes.len() / shape.depth)) {
                file.seek(SeekFrom::Start((start + (z * whole.height + y) * whole.width * size) as u64))?;
                file.write_all(rows)?;
            }
            Ok(())
        })
    }

    fn grid(self, cell: [usize; 2]) -> Option<Shape> {
        (!is_small(self.pixels.layout())).then(|| cell.into())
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
