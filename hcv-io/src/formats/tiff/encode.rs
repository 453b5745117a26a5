//! Writes TIFF with a page for each slice: in strips, or as tiled BigTIFF with a pyramid in SubIFDs.

use super::fields::{Fields, Value};
use super::imagej::describe;
use crate::error::{Result, error};
use crate::formats::deflate;
use crate::memory;
use crate::picture::Picture;
use crate::planes::MAX_PLANES;
use crate::raster::{Layout, Number};
use crate::streaming::{Cell, Cells, byte_count, is_small};
use crate::units::CENTIMETRE;
use crate::write_options::WriteOptions;
use hcv::Shape;
use hcv_output::WriteSeek;
use std::io::SeekFrom;
use tiff::tags::{PhotometricInterpretation as Photometric, Tag};

/// ImageJ opens neither tiles nor BigTIFF, so only outputs past one of these two get them by default.
const MOST_PIXELS_OF_A_STRIPPED_PAGE: usize = 1 << 26;
const MOST_STRIPPED_BYTES: usize = 1 << 30;
const STRIP_BYTES: usize = 1_000_000;
/// The runtime computes whole strips, so thin ones leave it free to choose its tiles.
const STREAMED_STRIP_BYTES: usize = 64 << 10;
const TILE_SIDE: usize = 512;
/// A volume is computed many slices at a time, so its tiles are narrower.
const VOLUME_TILE_SIDE: usize = 256;

struct Encoder<'a> {
    picture: &'a Picture,
    layout: Layout,
    cells: Cells,
    is_tiled: bool,
    is_compressed: bool,
    /// Each sample is stored as its difference from the one to its left, which compresses better.
    is_predicted: bool,
}

pub fn encode(picture: &Picture, options: WriteOptions, file: &mut dyn WriteSeek) -> Result {
    let layout = picture.pixels.layout();
    let Shape { width, height, depth } = layout.shape;
    if u32::try_from(width.max(height)).is_err() || depth > MAX_PLANES {
        return Err(error!(Limit, "TIFF holds {MAX_PLANES} pages of {} pixels a side, and this is {layout}", u32::MAX));
    }
    let is_large = width * height > MOST_PIXELS_OF_A_STRIPPED_PAGE || byte_count(layout) > MOST_STRIPPED_BYTES;
    let is_tiled = is_large || options.asks_for_tiles();
    let cell = if is_tiled {
        let side = if depth > 1 { VOLUME_TILE_SIDE } else { TILE_SIDE };
        [width, height].map(|extent| options.tile_side.unwrap_or(side.min(extent.next_multiple_of(16))))
    } else {
        let strip_bytes = if is_small(layout) { STRIP_BYTES } else { STREAMED_STRIP_BYTES };
        [width, strip_bytes.div_ceil(width * layout.pixel_size()).min(height)]
    };
    let is_compressed = !options.is_uncompressed;
    let is_predicted = is_tiled && is_compressed && matches!(layout.number.size(), 1 | 2);
    let cells = Cells::new(layout, cell.into(), options.pyramid)?;
    Encoder { picture, layout, cells, is_tiled, is_compressed, is_predicted }.write(file)
}

impl Encoder<'_> {
    /// The samples come first, as they are computed. The directories follow, and the header is then pointed at them.
    fn write(&self, file: &mut dyn WriteSeek) -> Result {
        let mut header = Fields::header(self.is_tiled, 0);
        file.write_all(&header)?;
        let mut end = header.len() as u64;
        let levels = 0..self.cells.levels.len();
        // The offset and the length of each cell, by level.
        let lists = levels.clone().map(|level| memory::zeroed(self.cells.counts(level).iter().product()));
        let mut lists: Vec<Vec<[u64; 2]>> = lists.collect::<Result<_>>()?;
        let encode = |cell: Cell| Ok((cell.level, cell.place, self.samples(cell)?));
        self.cells.stream(&self.picture.pixels, encode, |(level, [column, row, z], bytes)| {
            let [columns, rows, _] = self.cells.counts(level);
            lists[level][(z * rows + row) * columns + column] = [end, bytes.len() as u64];
            end += bytes.len() as u64;
            file.write_all(&bytes)?;
            if !self.is_compressed {
                self.cells.recycle(bytes);
            }
            Ok(())
        })?;
        file.write_all(&[0][..end as usize % 2])?;
        end = end.next_multiple_of(2);

        let depth = self.layout.shape.depth;
        let mut append = |fields: Fields, has_next: bool| {
            let (start, bytes) = (end, fields.directory(self.is_tiled, end, has_next)?);
            end += bytes.len() as u64;
            file.write_all(&bytes).map(|()| start).map_err(crate::Error::from)
        };
        let page = |level: usize, z: usize| {
            let count = lists[level].len() / depth;
            self.fields(level, &lists[level][z * count..][..count])
        };
        let mut children = Vec::new();
        for z in 0..depth {
            for level in levels.clone().skip(1) {
                children.push(append(page(level, z), false)?);
            }
        }
        for z in 0..depth {
            let mut fields = page(0, z);
            if levels.len() > 1 {
                let count = levels.len() - 1;
                fields.set(Tag::SubIfd, Value::Directories(children[z * count..][..count].into()));
            }
            if let Some(text) = (z == 0).then(|| describe(self.picture, levels.len() > 1)).flatten() {
                fields.set(Tag::ImageDescription, Value::Text(text));
            }
            let start = append(fields, z + 1 < depth)?;
            if z == 0 {
                header = Fields::header(self.is_tiled, start);
            }
        }
        file.seek(SeekFrom::Start(0))?;
        Ok(file.write_all(&header)?)
    }

    fn samples(&self, Cell { used, mut bytes, .. }: Cell) -> Result<Vec<u8>> {
        let length = self.cells.cell.width * self.layout.pixel_size();
        if !self.is_tiled {
            bytes.truncate(used.height * length);
        }
        if self.is_predicted {
            let mut left = vec![0; length];
            for row in bytes.chunks_exact_mut(length) {
                left.copy_from_slice(row);
                subtract(&mut row[self.layout.pixel_size()..], &left, self.layout.number);
            }
        }
        if self.is_compressed { deflate::zlib(&bytes) } else { Ok(bytes) }
    }

    /// What every directory has.
    fn fields(&self, level: usize, cells: &[[u64; 2]]) -> Fields {
        let (Layout { number, channels, .. }, shape, cell) = (self.layout, self.cells.levels[level], self.cells.cell);
        let (short, long) = (|value: u16| Value::Shorts(vec![value]), |value: usize| Value::Long(value as u32));
        let [offsets, lengths] = [0, 1].map(|part| Value::Sizes(cells.iter().map(|cell| cell[part]).collect()));
        let mut fields = Fields::default();
        if level > 0 {
            fields.set(Tag::NewSubfileType, long(1));
        }
        fields.set(Tag::ImageWidth, long(shape.width));
        fields.set(Tag::ImageLength, long(shape.height));
        fields.set(Tag::SamplesPerPixel, short(channels as u16));
        fields.set(Tag::BitsPerSample, Value::Shorts(vec![8 * number.size() as u16; channels]));
        fields.set(Tag::SampleFormat, Value::Shorts(vec![sample_format(number); channels]));
        fields.set(Tag::PlanarConfiguration, short(1));
        fields.set(Tag::Compression, short(if self.is_compressed { 8 } else { 1 }));
        if self.is_predicted {
            fields.set(Tag::Predictor, short(2));
        }
        if self.is_tiled {
            fields.set(Tag::TileWidth, long(cell.width));
            fields.set(Tag::TileLength, long(cell.height));
            fields.set(Tag::TileOffsets, offsets);
            fields.set(Tag::TileByteCounts, lengths);
        } else {
            fields.set(Tag::RowsPerStrip, long(cell.height));
            fields.set(Tag::StripOffsets, offsets);
            fields.set(Tag::StripByteCounts, lengths);
        }
        if channels.is_multiple_of(2) {
            // The alpha is not multiplied in.
            fields.set(Tag::ExtraSamples, short(2));
        }
        let (photometric, map) = if channels < 3 { grey_tags(self.picture) } else { (Photometric::RGB, None) };
        fields.set(Tag::PhotometricInterpretation, short(photometric.to_u16()));
        if let Some(map) = map {
            fields.set(Tag::ColorMap, Value::Shorts(map));
        }
        // ImageJ takes its unit from the description. Viewers of pyramids take it from the tag, which has no millimetres.
        let is_metric = self.picture.spacing.is_some() && self.cells.levels.len() > 1;
        let factor = f64::from(1u32 << level) / if is_metric { CENTIMETRE } else { 1.0 };
        let [x, y] = self.picture.spacing.map_or([[1, 1]; 2], |[x, y, _]| [x, y].map(|step| resolution(step * factor)));
        fields.set(Tag::ResolutionUnit, short(if is_metric { 3 } else { 1 }));
        fields.set(Tag::XResolution, Value::Ratio(x));
        fields.set(Tag::YResolution, Value::Ratio(y));
        fields
    }
}

/// For samples of one or two bytes.
fn subtract(samples: &mut [u8], others: &[u8], number: Number) {
    if number.size() == 1 {
        return samples.iter_mut().zip(others).for_each(|(sample, other)| *sample = sample.wrapping_sub(*other));
    }
    for (sample, other) in samples.as_chunks_mut().0.iter_mut().zip(others.as_chunks().0) {
        *sample = u16::from_ne_bytes(*sample).wrapping_sub(u16::from_ne_bytes(*other)).to_ne_bytes();
    }
}

fn sample_format(number: Number) -> u16 {
    match number {
        Number::U8 | Number::U16 | Number::U32 | Number::U64 => 1,
        Number::I8 | Number::I16 | Number::I32 | Number::I64 => 2,
        Number::F32 | Number::F64 => 3,
    }
}

/// Pixels per unit, with all the digits that two `u32` can hold.
fn resolution(spacing: f64) -> [u32; 2] {
    let ratio = spacing.min(spacing.recip());
    let smaller = (f64::from(u32::MAX) * ratio).floor().max(1.0);
    let (smaller, larger) = (smaller as u32, (smaller / ratio).round() as u32);
    if spacing < 1.0 { [larger, smaller] } else { [smaller, larger] }
}

/// The tags that show grey as ImageJ's tables do: the photometric interpretation, and any colour map.
fn grey_tags(picture: &Picture) -> (Photometric, Option<Vec<u16>>) {
    let inverted = picture.display.inverted;
    let Some(table) = &picture.display.table else {
        return (if inverted { Photometric::WhiteIsZero } else { Photometric::BlackIsZero }, None);
    };
    let flip = if inverted { 255 } else { 0 };
    let map = (0..3 * 256).map(|entry| u16::from(table[(entry % 256) ^ flip][entry / 256]) * 257).collect();
    // Other readers expect a palette to have an entry for each value.
    let is_palette = matches!(picture.pixels, crate::Pixels::U8(_));
    (if is_palette { Photometric::RGBPalette } else { Photometric::BlackIsZero }, Some(map))
}
