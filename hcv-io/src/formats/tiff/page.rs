//! One page of a TIFF file, and what its samples mean.

use super::chunks::Chunks;
use super::codec::Codec;
use super::colour;
use super::directory::Directory;
use super::samples::Coding;
use crate::display::DisplayHints;
use crate::error::{Result, error};
use crate::raster::{Layout, Number, Raster};
use std::rc::Rc;
use tiff::tags::{PhotometricInterpretation as Photometric, Tag};

const IMAGE_DEPTH: Tag = Tag::Unknown(32997);

/// What a page's `ColorMap` is.
#[derive(Clone, Copy, PartialEq)]
pub enum ColourMap {
    /// The colours of a picture, whose samples are only indices.
    Palette,
    /// A way to show samples that are measurements.
    Display,
}

pub struct Page {
    pub chunks: Chunks,
    /// What `decode` gives.
    pub layout: Layout,
    /// Its samples make no pixel type of grey or colour, so each is a channel.
    pub has_bands: bool,
    photometric: Photometric,
    has_palette: bool,
    is_premultiplied: bool,
    orientation: u8,
}

impl Page {
    /// Reads no pixel, but refuses a page that is cut, oversized or of a kind that is not decoded.
    pub fn new(directory: &Directory, map: ColourMap) -> Result<Rc<Page>> {
        let unsupported = |variant: &str| Err(error!(Unsupported, "TIFF with {variant} is not supported"));
        let value = |tag, default| directory.integer(tag).map(|value| value.unwrap_or(default));
        let common = |tag| match &directory.list(tag)?[..] {
            [first, others @ ..] if others.iter().any(|other| other != first) => {
                Err(error!(Unsupported, "TIFF with samples of different types in a pixel is not supported"))
            }
            values => Ok(values.first().copied().unwrap_or(1)),
        };
        let (format, bits) = (common(Tag::SampleFormat)?, common(Tag::BitsPerSample)?);
        let coding = Coding::new(format, bits, value(Tag::Predictor, 1)?, directory.file.big_endian)?;
        let (width, height) = (value(Tag::ImageWidth, 0)?, value(Tag::ImageLength, 0)?);
        let stored = Layout::new([width, height], coding.number, value(Tag::SamplesPerPixel, 1)?.min(0xffff));
        stored.checked_size(1)?;
        if value(Tag::FillOrder, 1)? != 1 {
            return unsupported("reversed fill order");
        } else if value(IMAGE_DEPTH, 1)? > 1 {
            return unsupported("a volume in one page (ImageDepth)");
        }
        let chunks = Chunks::new(directory, stored, coding)?;

        let code = value(Tag::PhotometricInterpretation, 1)?;
        let Some(photometric) = u16::try_from(code).ok().and_then(Photometric::from_u16) else {
            return unsupported(&format!("raw sensor data or unknown colours (photometric interpretation {code})"));
        };
        let extra = directory.integer(Tag::ExtraSamples)?;
        let is_whole = matches!(coding.number, Number::U8 | Number::U16);
        let is_colour_type = is_whole || coding.number == Number::F32;
        let has_bands = match (photometric, stored.channels) {
            (Photometric::BlackIsZero | Photometric::WhiteIsZero, 2) => !(is_whole && matches!(extra, Some(1 | 2))),
            (Photometric::BlackIsZero | Photometric::WhiteIsZero, samples) => samples > 1,
            (Photometric::RGBPalette, 1) if is_whole || map == ColourMap::Display => false,
            (Photometric::RGB, 3) => !is_colour_type,
            (Photometric::RGB, 4) => !(is_colour_type && matches!(extra, None | Some(1 | 2))),
            (Photometric::RGB, 5..) => true,
            (Photometric::YCbCr, 3) if chunks.codec == Codec::Jpeg => false,
            (_, samples) => return unsupported(&format!("{photometric:?} colour in {samples} samples")),
        };
        chunks.places()?;

        let has_palette = photometric == Photometric::RGBPalette && map == ColourMap::Palette;
        let is_premultiplied = !has_bands && stored.channels.is_multiple_of(2) && extra == Some(1);
        let orientation = value(Tag::Orientation, 1)? as u8;
        let shape = if (5..=8).contains(&orientation) { [height, width].into() } else { stored.shape };
        let layout = if has_palette { Layout::new(shape, Number::U8, 3) } else { Layout { shape, ..stored } };
        Ok(Rc::new(Page { chunks, layout, has_bands, photometric, has_palette, is_premultiplied, orientation }))
    }

    pub fn directory(&self) -> &Directory {
        &self.chunks.directory
    }

    pub fn is_transposed(&self) -> bool {
        (5..=8).contains(&self.orientation)
    }

    /// The greatest value of an unsigned sample.
    fn greatest(&self) -> f64 {
        2f64.powi(self.chunks.coding.bits as i32) - 1.0
    }

    /// Drawings and documents of a few grey levels are given as they look, from 0 to 255.
    fn is_drawing(&self) -> bool {
        matches!(self.chunks.coding.bits, 1 | 2 | 4) && self.layout.channels == 1
    }

    /// What the page's own tags say.
    pub fn display(&self, map: ColourMap) -> Result<DisplayHints> {
        let mut display = DisplayHints::default();
        if map == ColourMap::Display {
            display = colour::hints(&colour::palette(&self.directory().list(Tag::ColorMap)?));
        }
        if self.has_palette || self.is_drawing() {
            return Ok(display);
        }
        display.inverted |= self.photometric == Photometric::WhiteIsZero && display.table.is_none();
        if !self.chunks.coding.bits.is_multiple_of(8) {
            display.range = Some([0.0, self.greatest()]);
        }
        Ok(display)
    }

    /// The plane that lies `shift` bytes behind the page's own.
    pub fn decode(&self, shift: usize) -> Result<Raster<'static>> {
        let mut raster = self.chunks.decode(shift)?;
        if self.has_palette {
            raster = colour::looked_up(&raster, &self.directory().list(Tag::ColorMap)?, self.chunks.coding.bits)?;
        } else if self.is_drawing() {
            let gain = 255 / self.greatest() as u8;
            let flip = if self.photometric == Photometric::WhiteIsZero { u8::MAX } else { 0 };
            raster.bytes.to_mut().iter_mut().for_each(|level| *level = (*level * gain) ^ flip);
        } else if self.photometric == Photometric::YCbCr {
            raster.convert_ycbcr();
        } else if self.is_premultiplied {
            colour::unmultiply(&mut raster, if self.layout.number == Number::F32 { 1.0 } else { self.greatest() });
        }
        raster.upright(self.orientation)
    }
}
