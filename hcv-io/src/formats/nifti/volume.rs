//! The samples of one volume: read in place, or inflated whole.

use crate::error::{Error, Result, error};
use crate::input::{Input, Rows, Stream};
use crate::memory;
use crate::raster::{Layout, MAX_BYTES, Raster};
use crate::regions::Regions;
use flate2::bufread::MultiGzDecoder;
use hcv::Shape;
use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};

/// What the volumes of a file share.
pub struct Samples {
    pub input: Input,
    /// The file's name, if it is the `.img` of a pair.
    pub name: Option<String>,
    /// That of one volume, as it is stored.
    pub layout: Layout,
    pub big_endian: bool,
    pub scale: Option<[f64; 2]>,
    /// Where the last volume ends.
    pub end: usize,
    pub gzip: Option<Mutex<Inflation>>,
}

/// How far a gzipped file has been inflated, so that volumes which are read in their order take one pass.
#[derive(Default)]
pub struct Inflation {
    stream: Option<(MultiGzDecoder<Stream>, usize)>,
    /// The checksum has been seen, or will be before any pixels are used.
    pub is_checked: bool,
}

pub struct Volume {
    pub samples: Arc<Samples>,
    pub start: usize,
}

fn skip(stream: &mut impl Read, length: usize) -> Result {
    let skipped = io::copy(&mut stream.take(length as u64), &mut io::sink())?;
    if skipped < length as u64 { Err(Error::truncated()) } else { Ok(()) }
}

/// Only at its end does gzip check its sum.
pub fn finish(stream: impl Read) -> Result {
    if io::copy(&mut stream.take(MAX_BYTES >> 8), &mut io::sink())? == MAX_BYTES >> 8 {
        return Err(error!(Invalid, "it holds far more data than its NIfTI header describes"));
    }
    Ok(())
}

impl Samples {
    /// That of one volume, once it is scaled.
    pub fn given(&self) -> Layout {
        Layout {
            number: if self.scale.is_some() { self.layout.number.float() } else { self.layout.number },
            ..self.layout
        }
    }

    pub fn blame(&self, error: Error) -> Error {
        self.name.iter().fold(error, Error::within)
    }

    fn inflate(&self, state: &Mutex<Inflation>, start: usize, bytes: &mut [u8]) -> Result {
        let mut state = state.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = state.stream.take().filter(|&(_, place)| place <= start);
        let (mut stream, place) = earlier.unwrap_or_else(|| (MultiGzDecoder::new(self.input.stream()), 0));
        skip(&mut stream, start - place)?;
        stream.read_exact(bytes)?;
        let place = start + bytes.len();
        if state.is_checked && place < self.end {
            state.stream = Some((stream, place));
            return Ok(());
        }
        skip(&mut stream, self.end - place)?;
        finish(stream)?;
        state.is_checked = true;
        Ok(())
    }
}

impl Volume {
    fn read_stored(&self, input: &Input, origin: [usize; 3], shape: Shape, bytes: &mut [u8]) -> Result {
        let Samples { layout, ref gzip, .. } = *self.samples;
        match gzip {
            Some(state) if shape == layout.shape => self.samples.inflate(state, self.start, bytes)?,
            Some(state) => {
                let mut whole = memory::zeroed(layout.size())?;
                self.samples.inflate(state, self.start, &mut whole)?;
                Raster::new(layout, whole).copy_region(origin, shape, bytes);
            }
            None => {
                let (size, [x, y, first]) = (layout.pixel_size(), origin);
                let (stride, length) = (layout.shape.width * size, shape.width * size);
                for (z, slice) in (first..).zip(bytes.chunks_exact_mut(length * shape.height)) {
                    let from = Rows { start: self.start + (z * layout.shape.height + y) * stride + x * size, stride };
                    input.read_rows(from, [length, shape.height], Rows { start: 0, stride: length }, slice)?;
                }
            }
        }
        layout.number.reorder(bytes, self.samples.big_endian);
        Ok(())
    }
}

impl Regions for Volume {
    fn layout(&self) -> Layout {
        self.samples.given()
    }

    fn block(&self) -> Option<Shape> {
        self.samples.gzip.is_some().then_some(self.samples.layout.shape)
    }

    fn read(&self, origin: [usize; 3], shape: Shape, bytes: &mut [u8]) -> Result {
        let read = |input: &Input| {
            let Some(scale) = self.samples.scale else { return self.read_stored(input, origin, shape, bytes) };
            let layout = Layout { shape, ..self.samples.layout };
            let mut stored = memory::zeroed(layout.size())?;
            self.read_stored(input, origin, shape, &mut stored)?;
            Raster::new(layout, stored).rescale(scale, bytes);
            Ok(())
        };
        self.samples.input.unchanged(read).map_err(|error| self.samples.blame(error))
    }
}
