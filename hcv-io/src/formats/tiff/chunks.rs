//! Assembles a page's samples from its strips or tiles.

use super::codec::{Codec, Frame};
use super::directory::Directory;
use super::samples::Coding;
use crate::error::{Result, error};
use crate::memory;
use crate::raster::{Layout, Raster};
use hcv::Shape;
use std::ops::Range;
use tiff::tags::Tag;

pub struct Chunks {
    pub directory: Directory,
    pub coding: Coding,
    pub codec: Codec,
    /// That of the whole page.
    pub layout: Layout,
    /// That of one strip or tile, which has one channel if the page is planar.
    chunk: Layout,
    /// The tags with the offsets and the lengths.
    tags: [Tag; 2],
}

impl Chunks {
    pub fn new(directory: &Directory, layout: Layout, coding: Coding) -> Result<Chunks> {
        let codec = Codec::of(directory.integer(Tag::Compression)?.unwrap_or(1))?;
        let is_planar = directory.integer(Tag::PlanarConfiguration)? == Some(2);
        let channels = if is_planar { 1 } else { layout.channels };
        if codec == Codec::Jpeg && coding.bits != 8 || codec == Codec::Group4 && coding.bits * channels != 1 {
            return Err(error!(Unsupported, "TIFF with {}-bit {codec:?} is not supported", coding.bits));
        }
        let Shape { width, height, .. } = layout.shape;
        let shape = match directory.integer(Tag::TileWidth)? {
            Some(across) => [across, directory.integer(Tag::TileLength)?.unwrap_or(0)],
            None => [width, directory.integer(Tag::RowsPerStrip)?.unwrap_or(height).min(height)],
        };
        let chunk = Layout::new(shape, layout.number, channels);
        chunk.checked_size(1).map_err(|error| error.within("a TIFF strip or tile"))?;
        // Old writers list tiles as strips.
        let tags = match directory.find(Tag::TileOffsets) {
            Some(_) => [Tag::TileOffsets, Tag::TileByteCounts],
            None => [Tag::StripOffsets, Tag::StripByteCounts],
        };
        Ok(Chunks { directory: directory.clone(), coding, codec, layout, chunk, tags })
    }

    /// How many chunks there are across, down and along the channels.
    fn grid(&self) -> [usize; 3] {
        let (page, chunk) = (self.layout.shape, self.chunk.shape);
        let planes = self.layout.channels / self.chunk.channels;
        [page.width.div_ceil(chunk.width), page.height.div_ceil(chunk.height), planes]
    }

    fn row_size(&self) -> usize {
        self.coding.row_size(self.chunk.shape.width * self.chunk.channels)
    }

    /// Where each chunk is in the file. A cut file is an error.
    pub fn places(&self) -> Result<Vec<Range<usize>>> {
        let count = self.grid().iter().product();
        let (starts, lengths) = (self.directory.list(self.tags[0])?, self.directory.list(self.tags[1])?);
        if starts.len() != count || lengths.len() != count {
            let listed = starts.len().min(lengths.len());
            return Err(error!(Invalid, "a TIFF page lists {listed} strips or tiles, and its size needs {count}"));
        }
        let mut places = memory::room(count)?;
        for (start, length) in starts.into_iter().zip(lengths) {
            if self.directory.file.bytes(start, length)?.is_empty() {
                return Err(error!(Unsupported, "sparse TIFF, with empty strips or tiles, is not supported"));
            }
            places.push(start..start + length);
        }
        Ok(places)
    }

    /// Where the samples are, if they are uncompressed and in one piece, so that more planes can follow them.
    pub fn block(&self) -> Result<Option<Range<usize>>> {
        let places = self.places()?;
        let [across, _, planes] = self.grid();
        let is_whole = across == 1 && places.windows(2).all(|two| two[0].end == two[1].start);
        let length = self.row_size() * self.layout.shape.height * planes;
        Ok((self.codec == Codec::None && is_whole).then(|| places[0].start..places[0].start + length))
    }

    /// Reads each chunk from `shift` bytes behind its place.
    pub fn decode(&self, shift: usize) -> Result<Raster<'static>> {
        let Shape { width, height, .. } = self.layout.shape;
        let Shape { width: chunk_width, height: chunk_height, .. } = self.chunk.shape;
        let [across, down, planes] = self.grid();
        let size = self.chunk.pixel_size();
        let jpeg_tables = self.directory.find(Tag::JPEGTables).map_or(Ok(&[][..]), |entry| entry.bytes())?;
        // The JPEG of a low page's only strip may be padded to whole blocks.
        let frame = Frame { width: chunk_width, height: chunk_height + 16, samples: self.chunk.channels, jpeg_tables };
        let is_one_piece = self.chunk == self.layout;
        let mut bytes = if is_one_piece { Vec::new() } else { memory::zeroed(self.layout.checked_size(1)?)? };
        for (index, place) in self.places()?.into_iter().enumerate() {
            let (left, top) = (index % across * chunk_width, index / across % down * chunk_height);
            let rows = chunk_height.min(height - top);
            let mut coded = memory::zeroed(rows * self.row_size())?;
            self.codec.decompress(self.directory.file.bytes(place.start + shift, place.len())?, &frame, &mut coded)?;
            let samples = self.coding.samples(coded, Layout { shape: [chunk_width, rows].into(), ..self.chunk })?;
            if is_one_piece {
                return Ok(Raster::new(self.layout, samples));
            }
            let length = chunk_width.min(width - left) * size;
            for (y, row) in (index / across / down * height + top..).zip(samples.chunks_exact(chunk_width * size)) {
                bytes[(y * width + left) * size..][..length].copy_from_slice(&row[..length]);
            }
        }
        let raster = Raster::new(self.layout, bytes);
        if planes > 1 { raster.interleaved() } else { Ok(raster) }
    }
}
