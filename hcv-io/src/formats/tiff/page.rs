//! One page of a TIFF file.

use super::{Decoder, failure, unsigned};
use crate::error::{Error, Result, error};
use crate::memory;
use crate::raster::{Layout, Number, Raster};
use hcv::Shape;
use tiff::decoder::{ChunkType, DecodingResult};
use tiff::tags::{CompressionMethod, PhotometricInterpretation as Photometric, Tag};

pub struct Page {
    index: usize,
    /// What `decode` gives.
    pub layout: Layout,
    /// How many grey pictures its samples are: more than one if they are neither colour nor alpha.
    pub bands: usize,
    /// What the library gives, once samples of under 8 bits are unpacked.
    stored: Layout,
    bits: usize,
    planar: bool,
    photometric: Photometric,
    orientation: u8,
}

fn list(decoder: &mut Decoder, tag: Tag) -> Result<Vec<u64>> {
    Ok(decoder.find_tag_unsigned_vec(tag).map_err(failure)?.unwrap_or_default())
}

fn check_length(decoder: &mut Decoder) -> Result {
    let length = decoder.inner().get_ref().len() as u64;
    for (starts, sizes) in [(Tag::StripOffsets, Tag::StripByteCounts), (Tag::TileOffsets, Tag::TileByteCounts)] {
        for (start, size) in list(decoder, starts)?.into_iter().zip(list(decoder, sizes)?) {
            if start.saturating_add(size) > length {
                return Err(Error::truncated());
            } else if size == 0 {
                return Err(error!(Unsupported, "sparse TIFF, with empty strips or tiles, is not supported"));
            }
        }
    }
    Ok(())
}

impl Page {
    /// Describes the page that the decoder is at.
    pub fn describe(decoder: &mut Decoder, index: usize, is_palette: bool) -> Result<Page> {
        let unsupported = |variant: String| error!(Unsupported, "TIFF with {variant} is not supported");
        let (width, height) = decoder.dimensions().map_err(failure)?;
        let samples = unsigned(decoder, Tag::SamplesPerPixel, 1)? as usize;
        let mut first = |tag| Ok::<_, Error>(list(decoder, tag)?.first().copied());
        let bits = first(Tag::BitsPerSample)?.unwrap_or(1) as usize;
        let has_alpha = matches!(first(Tag::ExtraSamples)?, Some(1 | 2));
        let number = match (first(Tag::SampleFormat)?.unwrap_or(1), bits) {
            (1, 1 | 2 | 4) if samples == 1 => Number::U8,
            (format @ (1 | 2), _) => {
                Number::integer(bits, format == 2).ok_or_else(|| unsupported(format!("{bits}-bit samples")))?
            }
            (3, 32) => Number::F32,
            (3, 64) => Number::F64,
            (3, _) => return Err(unsupported(format!("{bits}-bit floats"))),
            _ => return Err(unsupported("complex or untyped samples".into())),
        };
        let stored = Layout::new([width as usize, height as usize], number, samples);
        stored.checked_size(1)?;

        let code = unsigned(decoder, Tag::PhotometricInterpretation, 1)?;
        let labelled = Photometric::from_u16(code as u16).unwrap_or(Photometric::BlackIsZero);
        let photometric = if is_palette { Photometric::RGBPalette } else { labelled };
        let is_jpeg = unsigned(decoder, Tag::Compression, 1)? == u32::from(CompressionMethod::ModernJPEG.to_u16());
        let (channels, bands) = match (photometric, samples) {
            (Photometric::BlackIsZero, 2) if has_alpha => (2, 1),
            (Photometric::BlackIsZero, _) | (Photometric::WhiteIsZero, 1) => (samples, samples),
            (Photometric::RGBPalette, 1) if matches!(number, Number::U8 | Number::U16) => (3, 1),
            (Photometric::RGB, 3) => (3, 1),
            (Photometric::RGB, 4) if has_alpha || list(decoder, Tag::ExtraSamples)?.is_empty() => (4, 1),
            (Photometric::YCbCr, 3) if is_jpeg && number == Number::U8 => (3, 1),
            _ => return Err(unsupported(format!("{photometric:?} colour in {samples} samples"))),
        };
        if unsigned(decoder, Tag::FillOrder, 1)? != 1 {
            return Err(unsupported("reversed fill order".into()));
        }
        check_length(decoder)?;

        let planar = samples > 1 && unsigned(decoder, Tag::PlanarConfiguration, 1)? == 2;
        let orientation = unsigned(decoder, Tag::Orientation, 1)? as u8;
        let mut page = Page { index, layout: stored, bands, stored, bits, planar, photometric, orientation };
        let shape = if page.is_transposed() { [height as usize, width as usize].into() } else { stored.shape };
        page.layout = Layout::new(shape, if is_palette { Number::U8 } else { number }, channels);
        Ok(page)
    }

    pub fn is_transposed(&self) -> bool {
        (5..=8).contains(&self.orientation)
    }

    pub fn decode(&self, decoder: &mut Decoder) -> Result<Raster<'static>> {
        decoder.seek_to_image(self.index).map_err(failure)?;
        let is_palette = self.photometric == Photometric::RGBPalette;
        let mut bytes;
        if self.bits >= 8 && decoder.get_chunk_type() == ChunkType::Tile {
            bytes = assembled_tiles(decoder, self.stored, if self.planar { self.stored.channels } else { 1 })?;
        } else {
            bytes = memory::zeroed(decoder.image_buffer_layout().map_err(failure)?.complete_len)?;
            decoder.read_image_bytes(&mut bytes).map_err(failure)?;
        }
        if self.bits < 8 {
            bytes = unpacked(&bytes, self.stored.shape.width, self.bits, !is_palette)?;
        }
        let mut raster = Raster::new(self.stored, bytes);
        if self.planar {
            raster = raster.interleaved()?;
        }
        if is_palette {
            raster = looked_up(&raster, &list(decoder, Tag::ColorMap)?, self.bits)?;
        } else if self.photometric == Photometric::YCbCr {
            raster.convert_ycbcr();
        }
        raster.upright(self.orientation)
    }
}

/// The library's own assembly lets the bottom tiles of one plane run into the next. It also reads tiles row by row,
/// which its LZW decoder can mistake for a cut file.
fn assembled_tiles(decoder: &mut Decoder, stored: Layout, planes: usize) -> Result<Vec<u8>> {
    let (Shape { width, height, .. }, size) = (stored.shape, stored.pixel_size() / planes);
    let [tile_width, tile_height] = <[u32; 2]>::from(decoder.chunk_dimensions()).map(|extent| extent as usize);
    let (across, down) = (width.div_ceil(tile_width), height.div_ceil(tile_height));
    let mut bytes = memory::zeroed(stored.checked_size(1)?)?;
    let mut tile = DecodingResult::U8(Vec::new());
    for index in 0..across * down * planes {
        let (left, top, plane) =
            (index % across * tile_width, index / across % down * tile_height, index / across / down);
        decoder.read_chunk_to_buffer(&mut tile, index as u32, tile_width * size).map_err(failure)?;
        let length = tile_width.min(width - left) * size;
        for (y, row) in (top..height).zip(tile.as_buffer(0).as_bytes().chunks_exact(tile_width * size)) {
            bytes[((plane * height + y) * width + left) * size..][..length].copy_from_slice(&row[..length]);
        }
    }
    Ok(bytes)
}

fn unpacked(rows: &[u8], width: usize, bits: usize, to_full_range: bool) -> Result<Vec<u8>> {
    let mask = (1 << bits) - 1;
    let gain = if to_full_range { 255 / mask } else { 1 };
    let sample = |row: &[u8], x: usize| (row[x * bits / 8] >> (8 - bits - x * bits % 8) & mask) * gain;
    let rows = rows.chunks_exact((width * bits).div_ceil(8));
    memory::collected(rows.len() * width, rows.flat_map(|row| (0..width).map(move |x| sample(row, x))))
}

fn looked_up(indices: &Raster, map: &[u64], bits: usize) -> Result<Raster<'static>> {
    if map.len() != 3 << bits {
        return Err(error!(Invalid, "the TIFF palette has {} entries where {} are needed", map.len(), 3 << bits));
    }
    // Entries have 16 bits, but some writers store 8.
    let shift = if map.iter().all(|&entry| entry < 256) { 0 } else { 8 };
    let colour = |index: f64| [0, 1, 2].map(|channel| (map[(channel << bits) + index as usize] >> shift) as u8);
    let layout = Layout::new(indices.layout.shape, Number::U8, 3);
    Ok(Raster::new(layout, memory::collected(layout.checked_size(1)?, indices.values().flat_map(colour))?))
}
