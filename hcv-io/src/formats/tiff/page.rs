//! One page of a TIFF file, and what its samples mean.

use super::chunks::{Area, Chunks};
use super::codec::Codec;
use super::colour;
use super::directory::Directory;
use super::samples::Coding;
use crate::display::DisplayHints;
use crate::error::{Result, error};
use crate::input::Input;
use crate::memory;
use crate::raster::{Layout, Number, Raster, convert_ycbcr};
use hcv::Shape;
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
    /// That of the whole page, as `read` gives it.
    pub layout: Layout,
    /// Its samples make no pixel type of grey or colour, so each is a channel.
    pub has_bands: bool,
    pub map: ColourMap,
    photometric: Photometric,
    palette: Option<Vec<[u8; 3]>>,
    is_premultiplied: bool,
    orientation: u8,
}

impl Page {
    /// Reads no pixel, but refuses a page that is oversized or of a kind that is not decoded.
    pub fn new(directory: &Directory, map: ColourMap) -> Result<Page> {
        Page::with_default_orientation(directory, map, 1)
    }

    /// A smaller copy of this page, which need not say again how it is turned.
    pub fn level(&self, directory: &Directory) -> Result<Page> {
        Page::with_default_orientation(directory, self.map, self.orientation)
    }

    fn with_default_orientation(directory: &Directory, map: ColourMap, orientation: u8) -> Result<Page> {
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
        stored.check_shape()?;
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
            (Photometric::YCbCr, 3) if matches!(chunks.codec, Codec::Jpeg | Codec::Jpeg2000) => false,
            (_, samples) => return unsupported(&format!("{photometric:?} colour in {samples} samples")),
        };

        let has_palette = photometric == Photometric::RGBPalette && map == ColourMap::Palette;
        let palette = has_palette.then(|| colour::full_palette(&directory.list(Tag::ColorMap)?, bits)).transpose()?;
        let is_premultiplied = !has_bands && stored.channels.is_multiple_of(2) && extra == Some(1);
        let orientation = value(Tag::Orientation, orientation.into())? as u8;
        let shape = stored.upright(orientation).shape;
        let layout = if has_palette { Layout::new(shape, Number::U8, 3) } else { Layout { shape, ..stored } };
        Ok(Page { chunks, layout, has_bands, map, photometric, palette, is_premultiplied, orientation })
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
    pub fn display(&self) -> Result<DisplayHints> {
        let mut display = DisplayHints::default();
        if self.map == ColourMap::Display {
            display = colour::hints(&colour::palette(&self.directory().list(Tag::ColorMap)?));
        }
        if self.palette.is_some() || self.is_drawing() {
            return Ok(display);
        }
        display.inverted |= self.photometric == Photometric::WhiteIsZero && display.table.is_none();
        if !self.chunks.coding.bits.is_multiple_of(8) {
            display.range = Some([0.0, self.greatest()]);
        }
        Ok(display)
    }

    /// What is best read at once, if a smaller area costs as much.
    pub fn block(&self) -> Option<Shape> {
        self.chunks.block().map(|[x, y]| if self.is_transposed() { [y, x] } else { [x, y] }.into())
    }

    /// Whether the samples must be converted as whole pixels.
    fn has_colour_step(&self) -> bool {
        let is_ycbcr = self.photometric == Photometric::YCbCr && self.chunks.is_planar();
        self.palette.is_some() || self.is_drawing() || is_ycbcr || self.is_premultiplied
    }

    /// Whether a band can be read without the others.
    pub fn has_separate_bands(&self) -> bool {
        self.chunks.is_planar() && !self.has_colour_step()
    }

    /// Where an area of the upright page is stored.
    fn stored(&self, Area { mut origin, mut size }: Area) -> Area {
        if self.is_transposed() {
            origin.reverse();
            size.reverse();
        }
        let Shape { width, height, .. } = self.chunks.layout.shape;
        if matches!(self.orientation, 2 | 3 | 7 | 8) {
            origin[0] = width - origin[0] - size[0];
        }
        if matches!(self.orientation, 3 | 4 | 6 | 7) {
            origin[1] = height - origin[1] - size[1];
        }
        Area { origin, size }
    }

    /// Reads an area of the plane that lies `shift` bytes behind the page's own, or of one band of it. `input` is the
    /// page's file, opened, and `bytes` start as zeros.
    pub fn read(&self, input: &Input, shift: usize, band: Option<usize>, area: Area, bytes: &mut [u8]) -> Result {
        let area = self.stored(area);
        if !(2..=8).contains(&self.orientation) {
            return self.read_stored(input, shift, band, area, bytes);
        }
        let layout = Layout::new(area.size, self.layout.number, band.map_or(self.layout.channels, |_| 1));
        let mut stored = memory::zeroed(layout.size())?;
        self.read_stored(input, shift, band, area, &mut stored)?;
        bytes.copy_from_slice(&Raster::new(layout, stored).upright(self.orientation)?.bytes);
        Ok(())
    }

    /// As `read`, but the area and its pixels are not turned.
    fn read_stored(&self, input: &Input, shift: usize, band: Option<usize>, area: Area, bytes: &mut [u8]) -> Result {
        let Layout { number, channels, .. } = self.chunks.layout;
        let is_direct = band.is_some() == self.chunks.is_planar();
        if is_direct && !self.has_colour_step() {
            return self.chunks.read(input, shift, band.unwrap_or(0), area, bytes);
        }
        let planes = if self.chunks.is_planar() { channels } else { 1 };
        let row_size = bytes.len() / area.size[1];
        // It goes by runs of rows, so that one band does not cost the memory of all.
        for run in self.chunks.runs(area) {
            let layout = Layout::new(run.size, number, channels);
            let mut samples = memory::zeroed(layout.size())?;
            for (plane, samples) in samples.chunks_exact_mut(layout.size() / planes).enumerate() {
                self.chunks.read(input, shift, plane, run, samples)?;
            }
            let raster = Raster::new(layout, samples);
            let raster = self.coloured(if planes > 1 { raster.interleaved()? } else { raster })?;
            let rows = &mut bytes[(run.origin[1] - area.origin[1]) * row_size..][..run.size[1] * row_size];
            match band {
                Some(band) => raster.copy_channel(band, rows),
                None => rows.copy_from_slice(&raster.bytes),
            }
        }
        Ok(())
    }

    fn coloured(&self, mut raster: Raster<'static>) -> Result<Raster<'static>> {
        if let Some(colours) = &self.palette {
            raster = colour::looked_up(&raster, colours)?;
        } else if self.is_drawing() {
            let gain = 255 / self.greatest() as u8;
            let flip = if self.photometric == Photometric::WhiteIsZero { u8::MAX } else { 0 };
            raster.bytes.to_mut().iter_mut().for_each(|level| *level = (*level * gain) ^ flip);
        } else if self.photometric == Photometric::YCbCr && self.chunks.is_planar() {
            convert_ycbcr(raster.bytes.to_mut());
        } else if self.is_premultiplied {
            colour::unmultiply(&mut raster, if self.layout.number == Number::F32 { 1.0 } else { self.greatest() });
        }
        Ok(raster)
    }
}
