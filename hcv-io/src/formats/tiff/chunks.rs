//! Reads an area of a page's samples from its strips or tiles.

use super::codec::{Codec, Frame};
use super::directory::{Directory, Entry};
use super::jpeg_2000::{self, APERIO_YCBCR};
use super::samples::{Coding, Predictor};
use crate::error::{Error, Result, error};
use crate::input::{Input, Rows};
use crate::memory;
use crate::raster::{Layout, MAX_BYTES};
use hcv::Shape;
use std::ops::Range;
use tiff::tags::Tag;

/// The most bytes of a decoded tile.
const MAX_TILE: usize = 1 << 30;
/// The most strips or tiles of a page.
const MAX_CHUNKS: usize = 1 << 26;
/// Low strips are read together up to this many bytes, since each read has a fixed cost.
const LEAST_BLOCK: usize = 256 << 10;
/// How many places are fetched at once.
const PLACES: usize = 4096;
const YCBCR: usize = 6;

/// A rectangle of a page, with at least one pixel.
#[derive(Clone, Copy, PartialEq)]
pub struct Area {
    pub origin: [usize; 2],
    pub size: [usize; 2],
}

impl Area {
    fn end(self, axis: usize) -> usize {
        self.origin[axis] + self.size[axis]
    }

    /// What the two share, which must not be nothing.
    fn within(self, other: Area) -> Area {
        let origin = [0, 1].map(|axis| self.origin[axis].max(other.origin[axis]));
        Area { origin, size: [0, 1].map(|axis| self.end(axis).min(other.end(axis)) - origin[axis]) }
    }

    /// Where the rows of `part` are among this area's, which take `stride` bytes each.
    fn rows_of(self, part: Area, stride: usize, pixel_size: usize) -> Rows {
        let [x, y] = [0, 1].map(|axis| part.origin[axis] - self.origin[axis]);
        Rows { start: y * stride + x * pixel_size, stride }
    }
}

pub struct Chunks {
    pub directory: Directory,
    pub coding: Coding,
    pub codec: Codec,
    /// That of the whole page.
    pub layout: Layout,
    /// That of one strip or tile, which has one channel if the page is planar.
    chunk: Layout,
    is_tiled: bool,
    /// The page says that its colours are luma and chroma.
    is_ycbcr: bool,
    /// Its compression says so.
    is_aperio_ycbcr: bool,
    /// The tags with the offsets and the lengths.
    tags: [Tag; 2],
    /// The sample that fills a tile which the file leaves out, unless that is 0.
    filler: Option<Vec<u8>>,
}

impl Chunks {
    pub fn new(directory: &Directory, layout: Layout, coding: Coding) -> Result<Chunks> {
        let code = directory.integer(Tag::Compression)?.unwrap_or(1);
        let codec = Codec::of(code)?;
        let is_planar = directory.integer(Tag::PlanarConfiguration)? == Some(2);
        let channels = if is_planar { 1 } else { layout.channels };
        let is_decoded = match codec {
            Codec::Jpeg => coding.bits == 8,
            Codec::Jpeg2000 => coding.keeps_size() && coding.bits <= 16,
            Codec::Group4 => coding.bits * channels == 1,
            _ => true,
        };
        if !is_decoded {
            return Err(error!(Unsupported, "TIFF with {}-bit {codec:?} is not supported", coding.bits));
        }
        let Shape { width, height, .. } = layout.shape;
        let tile_width = directory.integer(Tag::TileWidth)?;
        let shape = match tile_width {
            Some(across) => [across, directory.integer(Tag::TileLength)?.unwrap_or(0)],
            None => [width, directory.integer(Tag::RowsPerStrip)?.unwrap_or(height).min(height)],
        };
        // Old writers list tiles as strips.
        let tags = match directory.find(Tag::TileOffsets) {
            Some(_) => [Tag::TileOffsets, Tag::TileByteCounts],
            None => [Tag::StripOffsets, Tag::StripByteCounts],
        };
        let no_data = directory.texts(Tag::GdalNodata)?.first().and_then(|text| text.trim().parse().ok());
        let chunks = Chunks {
            directory: directory.clone(),
            coding,
            codec,
            layout,
            chunk: Layout::new(shape, layout.number, channels),
            is_tiled: tile_width.is_some(),
            is_ycbcr: directory.integer(Tag::PhotometricInterpretation)? == Some(YCBCR),
            is_aperio_ycbcr: code == APERIO_YCBCR,
            tags,
            filler: no_data.filter(|_| coding.keeps_size()).map(|value| layout.number.sample(value)),
        };
        chunks.check_limits()?;
        chunks.jpeg_tables().map(Entry::check_whole).transpose()?;
        Ok(chunks)
    }

    /// They stay in the file, since a copy for each page could be far larger than that.
    fn jpeg_tables(&self) -> Option<Entry<'_>> {
        (self.codec == Codec::Jpeg).then(|| self.directory.find(Tag::JPEGTables)).flatten()
    }

    fn check_limits(&self) -> Result {
        self.chunk.check_shape().map_err(|error| error.within("a TIFF strip or tile"))?;
        let most = if self.is_tiled { MAX_TILE } else { MAX_BYTES as usize };
        if self.chunk.size() > most && (self.is_tiled || self.codec != Codec::None) {
            let (kind, chunk) = (self.kind(), self.chunk);
            return Err(error!(Limit, "a TIFF {kind} of {chunk} is past the limit of {} GiB", most >> 30));
        } else if self.count() > MAX_CHUNKS {
            let (count, kind) = (self.count(), self.kind());
            return Err(error!(Limit, "{count} TIFF {kind}s in a page are past the limit of 2^{}", MAX_CHUNKS.ilog2()));
        }
        Ok(())
    }

    fn kind(&self) -> &'static str {
        if self.is_tiled { "tile" } else { "strip" }
    }

    pub fn is_planar(&self) -> bool {
        self.chunk.channels < self.layout.channels
    }

    /// How many chunks there are across, down and along the channels.
    fn grid(&self) -> [usize; 3] {
        let (page, chunk) = (self.layout.shape, self.chunk.shape);
        let planes = self.layout.channels / self.chunk.channels;
        [page.width.div_ceil(chunk.width), page.height.div_ceil(chunk.height), planes]
    }

    fn count(&self) -> usize {
        self.grid().iter().product()
    }

    fn row_size(&self) -> usize {
        self.coding.row_size(self.chunk.shape.width * self.chunk.channels)
    }

    /// What a chunk stores: whole rows, of which none is below the page.
    fn area(&self, index: usize) -> Area {
        let ([across, down, _], Shape { width, height, .. }) = (self.grid(), self.chunk.shape);
        let top = index / across % down * height;
        Area { origin: [index % across * width, top], size: [width, height.min(self.layout.shape.height - top)] }
    }

    fn blame(&self, index: usize, error: Error) -> Error {
        let [x, y] = self.area(index).origin;
        error.within(format_args!("{} {index} at ({x}, {y})", self.kind()))
    }

    /// The start and the length of some chunks. The lists may be large, so they stay in the file.
    fn places(&self, input: &Input, indices: Range<usize>) -> Result<impl Iterator<Item = (usize, usize)> + use<>> {
        let entries = self.tags.map(|tag| self.directory.find(tag));
        let count = self.count();
        let [Some(starts), Some(lengths)] = entries.map(|entry| entry.filter(|entry| entry.count == count)) else {
            let listed = entries.map(|entry| entry.map_or(0, |entry| entry.count)).into_iter().find(|&n| n != count);
            let (listed, kind) = (listed.unwrap_or(0), self.kind());
            return Err(error!(Invalid, "a TIFF page lists {listed} {kind}s, and its size needs {count}"));
        };
        Ok(starts.integers(input, indices.clone())?.into_iter().zip(lengths.integers(input, indices)?))
    }

    /// Refuses a page whose lists do not fit its size, or whose end is cut off.
    pub fn check_end(&self) -> Result {
        let (input, last) = (&self.directory.file.input, self.count() - 1);
        let mut places = self.places(input, last..last + 1)?.filter(|&(_, length)| length > 0);
        places.try_for_each(|(start, length)| input.check_holds(start, length)).map_err(|error| self.blame(last, error))
    }

    /// Where the samples are, if they are uncompressed and in one piece, so that more planes can follow them.
    pub fn extent(&self) -> Result<Option<Range<usize>>> {
        let [across, _, planes] = self.grid();
        if self.codec != Codec::None || across > 1 {
            return Ok(None);
        }
        self.check_end()?;
        let places = memory::collected(self.count(), self.places(&self.directory.file.input, 0..self.count())?)?;
        let is_whole = places.windows(2).all(|two| two[0].0.saturating_add(two[0].1) == two[1].0);
        let (start, length) = (places[0].0, self.row_size() * self.layout.shape.height * planes);
        Ok((is_whole && places[0].1 > 0).then(|| start..start + length))
    }

    /// Whether each pixel can be read alone.
    fn is_plain(&self) -> bool {
        self.codec == Codec::None && self.coding.keeps_size() && self.coding.predictor == Predictor::None
    }

    /// What is best read at once, if a smaller area costs as much.
    pub fn block(&self) -> Option<[usize; 2]> {
        let Shape { width, height, .. } = self.chunk.shape;
        let rows = match self.codec {
            _ if self.is_plain() => return None,
            _ if self.is_tiled => height,
            Codec::None => LEAST_BLOCK.div_ceil(width * self.chunk.pixel_size()),
            _ => height * LEAST_BLOCK.div_ceil(self.chunk.size()),
        };
        Some([width.min(self.layout.shape.width), rows.min(self.layout.shape.height)])
    }

    /// Parts an area into runs of rows, so that no chunk is decoded twice.
    pub fn runs(&self, area: Area) -> impl Iterator<Item = Area> + use<> {
        let least = self.block().map_or(1, |[_, rows]| rows);
        let rows = least * LEAST_BLOCK.div_ceil(least * area.size[0] * self.layout.pixel_size());
        let run = move |turn| Area { origin: [area.origin[0], turn * rows], size: [area.size[0], rows] }.within(area);
        (area.origin[1] / rows..area.end(1).div_ceil(rows)).map(run)
    }

    /// Reads an area of one of the grid's planes, with each chunk `shift` bytes behind its place.
    pub fn read(&self, input: &Input, shift: usize, plane: usize, area: Area, bytes: &mut [u8]) -> Result {
        let ([across, down, _], Shape { width, height, .. }) = (self.grid(), self.chunk.shape);
        let columns = area.origin[0] / width..area.end(0).div_ceil(width);
        let rows = plane * down + area.origin[1] / height..plane * down + area.end(1).div_ceil(height);
        // Whole rows of chunks follow each other in the lists.
        let together = if columns.len() == across { PLACES.div_ceil(across) } else { 1 };
        for row in rows.clone().step_by(together) {
            let indices = row * across + columns.start..(rows.end.min(row + together) - 1) * across + columns.end;
            for (index, (start, length)) in indices.clone().zip(self.places(input, indices)?) {
                // A sparse file zeroes both numbers. One alone is damage.
                let outcome = if (start, length) == (0, 0) {
                    self.fill(self.area(index).within(area), area, bytes);
                    Ok(())
                } else {
                    self.read_chunk(input, [start.saturating_add(shift), length], self.area(index), area, bytes)
                };
                outcome.map_err(|error| self.blame(index, error))?;
            }
        }
        Ok(())
    }

    /// The rows of `part` among the `bytes` of `area`.
    fn rows_mut<'a>(
        &self,
        part: Area,
        area: Area,
        bytes: &'a mut [u8],
    ) -> impl Iterator<Item = &'a mut [u8]> + use<'a> {
        let size = self.chunk.pixel_size();
        let rows = area.rows_of(part, area.size[0] * size, size);
        bytes[rows.start..].chunks_mut(rows.stride).take(part.size[1]).map(move |row| &mut row[..part.size[0] * size])
    }

    fn fill(&self, part: Area, area: Area, bytes: &mut [u8]) {
        let Some(filler) = &self.filler else { return };
        for row in self.rows_mut(part, area, bytes) {
            row.chunks_exact_mut(filler.len()).for_each(|sample| sample.copy_from_slice(filler));
        }
    }

    /// Copies what a chunk, which stores `own`, has of `area`.
    fn read_chunk(&self, input: &Input, place: [usize; 2], mut own: Area, area: Area, bytes: &mut [u8]) -> Result {
        let ([mut start, length], part) = (place, own.within(area));
        let (size, row_size) = (self.chunk.pixel_size(), self.row_size());
        input.check_holds(start, length)?;
        if start == 0 {
            return Err(self.codec.damaged("it has no place in the file"));
        } else if length == 0 || self.codec == Codec::None && length < own.size[1] * row_size {
            return Err(self.codec.damaged("it ends early"));
        } else if self.is_plain() {
            let from = own.rows_of(part, row_size, size);
            let (from, to) =
                (Rows { start: start + from.start, ..from }, area.rows_of(part, area.size[0] * size, size));
            input.read_rows(from, [part.size[0] * size, part.size[1]], to, bytes)?;
            self.rows_mut(part, area, bytes).for_each(|row| self.layout.number.reorder(row, self.coding.big_endian));
            return Ok(());
        }
        let length = if self.codec == Codec::None {
            start += (part.origin[1] - own.origin[1]) * row_size;
            (own.origin[1], own.size[1]) = (part.origin[1], part.size[1]);
            own.size[1] * row_size
        } else {
            // No codec needs more, and a damaged length must not cost gigabytes.
            length.min(8 * self.chunk.size() + (1 << 20))
        };
        let stored = input.bytes(start, length)?;
        let tables = self.jpeg_tables().map(|entry| entry.bytes_from(input)).transpose()?.unwrap_or_default();
        let frame = Frame {
            width: own.size[0],
            // The JPEG of a low page's only strip may be padded to whole blocks.
            height: self.chunk.shape.height + 16,
            samples: self.chunk.channels,
            coding: self.coding,
            full_size: self.chunk.shape.height * row_size,
            jpeg_tables: &tables,
            is_ycbcr: match self.codec {
                Codec::Jpeg2000 => self.is_aperio_ycbcr || self.is_ycbcr && !jpeg_2000::has_transform(&stored),
                _ => self.is_ycbcr,
            },
        };
        let layout = Layout { shape: own.size.into(), ..self.chunk };
        if own == part && own.size[0] == area.size[0] && self.coding.keeps_size() {
            let rows = &mut bytes[area.rows_of(own, row_size, size).start..][..layout.size()];
            self.codec.decompress(&stored, &frame, rows)?;
            return self.coding.restore(rows, layout);
        }
        let mut coded = memory::zeroed(own.size[1] * row_size)?;
        self.codec.decompress(&stored, &frame, &mut coded)?;
        let samples = self.coding.samples(coded, layout)?;
        let from = own.rows_of(part, own.size[0] * size, size);
        for (row, from) in self.rows_mut(part, area, bytes).zip(samples[from.start..].chunks(from.stride)) {
            row.copy_from_slice(&from[..row.len()]);
        }
        Ok(())
    }
}
