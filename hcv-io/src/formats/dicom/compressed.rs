//! Compressed frames. A codestream that contradicts the DICOM header is an error.

use super::codestream::{self, Decoded, Expected};
use super::parse::{failure, unsupported};
use crate::error::{Error, Result, error};
use crate::input::Input;
use crate::memory;
use crate::raster::{Layout, Number, Raster};
use dicom_dictionary_std::uids;
use dicom_encoding::TransferSyntax;
use dicom_encoding::adapters::{PixelDataObject, RawPixelData};
use std::borrow::Cow;
use std::ops::Range;

/// What the syntaxes of the JPEG family start with.
const JPEG_FAMILY: &str = "1.2.840.10008.1.2.4.";
/// What a JPEG, a JPEG 2000 codestream and a JP2 file start with.
const STARTS: [&[u8]; 3] = [b"\xff\xd8\xff", b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  "];

const ITEM: [u8; 4] = *b"\xfe\xff\x00\xe0";
const END_OF_FRAGMENTS: [u8; 4] = *b"\xfe\xff\xdd\xe0";

type Decoder = fn(&[u8], &Expected) -> Result<Decoded>;

fn decoder(syntax: &TransferSyntax) -> Option<Decoder> {
    match syntax.uid().strip_prefix(JPEG_FAMILY)? {
        "50" | "51" | "57" | "70" => Some(codestream::jpeg),
        "80" | "81" => Some(codestream::jpeg_ls),
        "90" | "91" | "92" | "93" | "201" | "202" | "203" => Some(codestream::jpeg_2000),
        _ => None,
    }
}

/// Where the parts of each frame are in the file.
pub struct Fragments(Vec<Vec<Range<usize>>>);

impl Fragments {
    /// Walks the items from `place` on, and refuses them unless they are whole and make `count` frames.
    pub fn find(input: &Input, mut place: usize, syntax: &TransferSyntax, count: usize) -> Result<Fragments> {
        let may_be_split = decoder(syntax).is_some();
        if !may_be_split && syntax.pixel_data_reader().is_none() {
            return Err(unsupported(syntax.name()));
        }
        let mut frames = Vec::<Vec<_>>::new();
        // The first item is a table of offsets, which may be empty.
        for turn in 0.. {
            let bytes = input.bytes(place, input.len().saturating_sub(place).clamp(4, 16))?;
            let length = match bytes.as_chunks().0 {
                [END_OF_FRAGMENTS, ..] => break,
                [ITEM, length, ..] => u32::from_le_bytes(*length) as usize,
                [ITEM] => return Err(Error::truncated()),
                _ => return Err(error!(Invalid, "the file is damaged: its compressed frames are no list of items")),
            };
            let fragment = place + 8..place + 8 + length;
            place = fragment.end;
            let is_first_part = !may_be_split || STARTS.iter().any(|start| bytes[8..].starts_with(start));
            match frames.last_mut() {
                _ if turn == 0 => {}
                Some(parts) if !is_first_part => parts.push(fragment),
                _ => frames.push(vec![fragment]),
            }
        }
        if frames.len() != count {
            return Err(error!(Invalid, "it has {} compressed frames, but its header says {count}", frames.len()));
        }
        Ok(Fragments(frames))
    }

    pub fn frame(&self, input: &Input, number: usize) -> Result<Vec<u8>> {
        let mut bytes = memory::zeroed(self.0[number].iter().map(Range::len).sum())?;
        let mut filled = 0;
        for part in &self.0[number] {
            input.read(part.start, &mut bytes[filled..][..part.len()])?;
            filled += part.len();
        }
        Ok(bytes)
    }
}

/// One frame, as the library's own codecs take it.
struct Alone<'a> {
    stream: &'a [u8],
    syntax: &'a TransferSyntax,
    layout: Layout,
    stored_bits: u32,
    colours: &'a str,
}

impl PixelDataObject for Alone<'_> {
    fn transfer_syntax_uid(&self) -> &str {
        self.syntax.uid()
    }

    fn rows(&self) -> Option<u16> {
        self.layout.shape.height.try_into().ok()
    }

    fn cols(&self) -> Option<u16> {
        self.layout.shape.width.try_into().ok()
    }

    fn samples_per_pixel(&self) -> Option<u16> {
        self.layout.channels.try_into().ok()
    }

    fn bits_allocated(&self) -> Option<u16> {
        Some(8 * self.layout.number.size() as u16)
    }

    fn bits_stored(&self) -> Option<u16> {
        self.stored_bits.try_into().ok()
    }

    fn photometric_interpretation(&self) -> Option<&str> {
        Some(self.colours)
    }

    fn number_of_frames(&self) -> Option<u32> {
        Some(1)
    }

    fn number_of_fragments(&self) -> Option<u32> {
        Some(1)
    }

    fn fragment(&self, _: usize) -> Option<Cow<'_, [u8]>> {
        Some(self.stream.into())
    }

    fn offset_table(&self) -> Option<Cow<'_, [u32]>> {
        None
    }

    fn raw_pixel_data(&self) -> Option<RawPixelData> {
        Some(RawPixelData { fragments: vec![self.stream.into()].into(), offset_table: Default::default() })
    }
}

/// Decodes one frame of `layout`, and sets `colours` to what the codec gives.
pub fn decode(
    stream: &[u8],
    syntax: &TransferSyntax,
    layout: Layout,
    stored_bits: u32,
    colours: &mut String,
) -> Result<Raster<'static>> {
    let size = layout.checked_size(1)?;
    let mut bytes = memory::room(size)?;
    // A codec holds the frame again, at up to 32 bits a sample, beside its own copy of the result.
    memory::expect_need(size / layout.number.size() * 12)?;
    if let Some(decode) = decoder(syntax) {
        let expected = Expected { layout, colours: colours.clone() };
        let frame = decode(stream, &expected).map_err(|error| error.within(syntax.name()))?;
        store(&frame, layout.number, stored_bits, &mut bytes)?;
        if frame.is_rgb {
            *colours = "RGB".into();
        }
    } else {
        let codec = syntax.pixel_data_reader().ok_or_else(|| unsupported(syntax.name()))?;
        if syntax.uid() == uids::RLE_LOSSLESS {
            check_runs(stream, layout)?;
        }
        let frame = Alone { stream, syntax, layout, stored_bits, colours };
        codec.decode_frame(&frame, 0, &mut bytes).map_err(|error| failure(&error).within(syntax.name()))?;
    }
    if bytes.len() != size {
        return Err(error!(Invalid, "its pixel data decodes to {} bytes, which is not {layout}", bytes.len()));
    }
    Raster::new(layout, bytes).with_byte_order(false)
}

/// A codestream may be deeper or shallower than the header says, as long as both give a sample the same value.
fn store(frame: &Decoded, number: Number, stored_bits: u32, bytes: &mut Vec<u8>) -> Result {
    let signed = |sample: i64, bits: u32| sample << (64 - bits) >> (64 - bits);
    let is_signed = Number::integer(8 * number.size(), true) == Some(number);
    for &sample in &frame.samples {
        let sample = i64::from(sample);
        let fits_unsigned = i128::from(sample) >> stored_bits == 0;
        let agrees = match (is_signed, frame.is_signed) {
            (false, _) => fits_unsigned,
            (true, true) => signed(sample, stored_bits) == sample,
            // JPEG has no sign, so writers give it the bits of signed samples, with or without those above.
            (true, false) if frame.bits >= stored_bits => {
                fits_unsigned || signed(sample, stored_bits) == signed(sample, frame.bits)
            }
            (true, false) => signed(sample, frame.bits) == sample,
        };
        if !agrees {
            let sign = if is_signed { "signed" } else { "unsigned" };
            return Err(error!(
                Invalid,
                "its codestream of {} bits holds {sample}, but its header says {stored_bits} {sign} bits", frame.bits
            ));
        }
        bytes.extend_from_slice(&sample.to_le_bytes()[..number.size()]);
    }
    Ok(())
}

/// The library cuts off runs that are too long for the header's size, and fails without a cause on short ones.
fn check_runs(fragment: &[u8], layout: Layout) -> Result {
    let words = fragment.as_chunks().0.iter().take(16).map(|&word| u32::from_le_bytes(word) as usize);
    let table = Vec::from_iter(words);
    let segments = layout.pixel_size();
    let pixels = layout.shape.width * layout.shape.height;
    let is_whole = |segment: usize| {
        let end = if segment == segments { fragment.len() } else { table[segment + 1] };
        fragment.get(table[segment]..end).is_some_and(|runs| (pixels..=pixels + 1).contains(&expanded_length(runs)))
    };
    if table.len() <= segments || table[0] != segments || !(1..=segments).all(is_whole) {
        return Err(error!(Invalid, "its RLE data does not hold {}, which its header says", layout.with_depth(1)));
    }
    Ok(())
}

fn expanded_length(mut runs: &[u8]) -> usize {
    let mut length = 0;
    while let [code, rest @ ..] = runs
        && !rest.is_empty()
    {
        let (stored, expanded) = match usize::from(*code) {
            128 => (0, 0),
            copied @ ..128 => (rest.len().min(copied + 1), rest.len().min(copied + 1)),
            repeated => (1, 257 - repeated),
        };
        length += expanded;
        runs = &rest[stored..];
    }
    length
}
