//! The frames of one file, each decoded on its own, as grey or as RGB.

use super::compressed::{self, Fragments};
use super::instance::Instance;
use super::outline::PixelData;
use super::parse::{self, unsupported};
use super::samples::{self, Palette};
use crate::error::{Error, Result, error};
use crate::input::Input;
use crate::raster::{Layout, Number, Raster, convert_ycbcr};
use dicom_dictionary_std::tags;
use dicom_encoding::{Endianness, TransferSyntax};
use std::sync::OnceLock;

enum Storage {
    Plain {
        start: usize,
        frame_size: usize,
        /// The bytes are packed into big-endian words, low first.
        is_swapped: bool,
    },
    Compressed(Fragments),
}

pub struct Frames {
    input: Input,
    name: Option<String>,
    syntax: &'static TransferSyntax,
    /// The data set of a deflated file is kept if it has several frames, which would each inflate it again.
    inflated: Option<OnceLock<Result<Input>>>,
    storage: Storage,
    /// That of all frames, as they are stored.
    layout: Layout,
    stored_bits: u32,
    colours: String,
    is_planar: bool,
    palette: Option<Palette>,
}

fn check_colours(colours: &str, layout: Layout) -> Result {
    match (colours, layout.channels, layout.number) {
        ("MONOCHROME1" | "MONOCHROME2", 1, _) | ("RGB", 3, _) => Ok(()),
        ("YBR_FULL" | "YBR_FULL_422", 3, Number::U8) | ("PALETTE COLOR", 1, Number::U8 | Number::U16) => Ok(()),
        _ => Err(unsupported(format_args!("colour {colours:?} in {layout}"))),
    }
}

impl Frames {
    /// Reads no pixel, but refuses a file that is cut or of a kind that is not decoded.
    pub fn new(instance: &Instance) -> Result<Frames> {
        let (layout, syntax) = (instance.layout()?, instance.syntax);
        let colours = instance.text(tags::PHOTOMETRIC_INTERPRETATION);
        let is_deflated = parse::is_deflated(syntax);
        // The data set of a plain file is its end.
        let first = if is_deflated { 0 } else { instance.input.len() - instance.size };
        let storage = match instance.pixel_data {
            Some(PixelData::Plain { start, length, is_in_words }) => {
                let is_big_endian = syntax.endianness() == Endianness::Big;
                if start + length > instance.size {
                    return Err(Error::truncated());
                } else if is_big_endian && layout.number.size() > if is_in_words { 2 } else { 1 } {
                    return Err(unsupported(format_args!("big-endian samples of {} bits", 8 * layout.number.size())));
                }
                let frame_size = samples::needed_size(instance, length)? / layout.shape.depth;
                Storage::Plain { start: first + start, frame_size, is_swapped: is_big_endian && is_in_words }
            }
            Some(PixelData::Fragments { start }) => Storage::Compressed(
                instance.input.unchanged(|input| Fragments::find(input, first + start, syntax, layout.shape.depth))?,
            ),
            None => return Err(error!(Invalid, "the file is truncated, or has no pixel data")),
        };
        // The codec makes RGB of these.
        let is_transformed = matches!((&storage, &colours[..]), (Storage::Compressed(_), "YBR_RCT" | "YBR_ICT"));
        check_colours(if is_transformed { "RGB" } else { &colours }, layout)?;
        let frames = Frames {
            input: instance.input.clone(),
            name: instance.name.clone(),
            syntax,
            inflated: (is_deflated && layout.shape.depth > 1).then(OnceLock::new),
            storage,
            layout,
            stored_bits: instance.stored_bits() as u32,
            is_planar: layout.channels > 1 && instance.integer(tags::PLANAR_CONFIGURATION) == Some(1),
            palette: (colours == "PALETTE COLOR").then(|| Palette::of(instance)).transpose()?,
            colours,
        };
        frames.given().checked_size(1)?;
        Ok(frames)
    }

    /// That of what `decode` gives.
    pub fn given(&self) -> Layout {
        let frame = self.layout.with_depth(1);
        if self.palette.is_some() { Layout::new(frame.shape, Number::U16, 3) } else { frame }
    }

    pub fn decode(&self, number: usize) -> Result<Raster<'static>> {
        let frame = (self.layout.shape.depth > 1).then(|| format!("frame {}", number + 1));
        let outcome = self.input.unchanged(|input| self.decode_from(input, number));
        outcome.map_err(|error| frame.iter().chain(&self.name).fold(error, Error::within))
    }

    fn decode_from(&self, input: &Input, number: usize) -> Result<Raster<'static>> {
        let layout = self.layout.with_depth(1);
        let mut colours = self.colours.clone();
        let mut raster = match self.storage {
            Storage::Plain { start, frame_size, is_swapped } => {
                let (first, data_set) = (number * frame_size, self.data_set(input)?);
                // A frame of an odd size shares a word with its neighbour.
                let word = if is_swapped { 2 } else { 1 };
                let lead = first % word;
                let mut bytes = data_set.bytes(start + first - lead, (lead + frame_size).next_multiple_of(word))?;
                if is_swapped {
                    bytes.as_chunks_mut::<2>().0.iter_mut().for_each(|word| word.reverse());
                }
                bytes.drain(..lead);
                bytes.truncate(frame_size);
                match Raster::new(layout, bytes) {
                    stored if colours == "YBR_FULL_422" => samples::with_full_chroma(&stored.bytes, layout)?,
                    stored if self.is_planar => stored.interleaved()?.with_byte_order(false)?,
                    stored => stored.with_byte_order(false)?,
                }
            }
            Storage::Compressed(ref fragments) => compressed::decode(
                &fragments.frame(input, number)?,
                self.syntax,
                layout,
                self.stored_bits,
                &mut colours,
            )?,
        };
        check_colours(&colours, layout)?;
        samples::keep_stored_bits(&mut raster, self.stored_bits);
        if colours.starts_with("YBR") {
            convert_ycbcr(raster.bytes.to_mut());
        }
        match &self.palette {
            Some(palette) => palette.looked_up(&raster),
            None => Ok(raster),
        }
    }

    /// What the places of plain samples count in.
    fn data_set(&self, input: &Input) -> Result<Input> {
        let inflate = || Ok(Input::Memory(parse::inflated_data_set(&input.content()?)?.into()));
        match &self.inflated {
            Some(kept) => kept.get_or_init(inflate).clone(),
            None if parse::is_deflated(self.syntax) => inflate(),
            None => Ok(input.clone()),
        }
    }
}
