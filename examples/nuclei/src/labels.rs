//! The label image. A label is known only after the tiles below it, so the nuclei's pixels wait as spans.

use crate::pieces::{Span, clipped};
use crate::tiling::Rect;
use hcv::prelude::*;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};
use tempfile::SpooledTempFile;

/// Beyond this many bytes, the spans go to a temporary file.
const IN_MEMORY: usize = 16 << 20;
/// The spans that are read at once.
const CHUNK: usize = 2048;

struct Chunk {
    bounds: Rect,
    offset: u64,
    spans: usize,
}

pub struct Spool {
    file: SpooledTempFile,
    chunks: Vec<Chunk>,
}

impl Default for Spool {
    fn default() -> Spool {
        Spool { file: SpooledTempFile::new(IN_MEMORY), chunks: Vec::new() }
    }
}

impl Spool {
    /// The spans of one core, in raster order.
    pub fn add(&mut self, spans: impl Iterator<Item = Span>) -> io::Result<()> {
        for spans in Vec::from_iter(spans).chunks(CHUNK) {
            let widen = |[left, right]: [u32; 2], &[_, start, end, _]: &Span| [left.min(start), right.max(end)];
            let [left, right] = spans.iter().fold([u32::MAX, 0], widen).map(|x| x as usize);
            let [top, bottom] = [spans[0], spans[spans.len() - 1]].map(|[y, ..]| y as usize);
            let bounds = Rect { start: [left, top], end: [right, bottom + 1] };
            self.chunks.push(Chunk { bounds, offset: self.file.stream_position()?, spans: spans.len() });
            self.file.write_all(bytemuck::cast_slice(spans))?;
        }
        Ok(())
    }

    /// `labels` has one for each piece.
    pub fn into_image(self, shape: Shape, labels: Vec<u32>) -> Image<u32> {
        Image::from_source(Painter { shape, file: Mutex::new(self.file), chunks: self.chunks, labels })
    }
}

struct Painter {
    shape: Shape,
    file: Mutex<SpooledTempFile>,
    chunks: Vec<Chunk>,
    labels: Vec<u32>,
}

impl Painter {
    fn spans(&self, chunk: &Chunk) -> io::Result<Vec<Span>> {
        let mut spans = vec![Span::default(); chunk.spans];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(chunk.offset))?;
        file.read_exact(bytemuck::cast_slice_mut(&mut spans))?;
        Ok(spans)
    }
}

impl hcv::Source for Painter {
    type Pixel = u32;

    fn shape(&self) -> Shape {
        self.shape
    }

    fn read(&self, [left, top, _]: [usize; 3], shape: Shape, pixels: &mut [u32]) -> Result<(), hcv::SourceError> {
        let area = Rect::new([left, top], shape);
        for chunk in self.chunks.iter().filter(|chunk| chunk.bounds.meet(area).is_some()) {
            for span in self.spans(chunk)?.into_iter().filter_map(|span| clipped(span, area)) {
                let [y, start, end, piece] = span.map(|number| number as usize);
                pixels[(y - top) * shape.width..][start - left..end - left].fill(self.labels[piece]);
            }
        }
        Ok(())
    }
}
