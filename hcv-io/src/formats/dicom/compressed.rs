//! Compressed frames. A codestream that contradicts the DICOM header is an error.

use super::codestream::{self, Decoded, Expected};
use super::parse::{self, failure, unsupported};
use crate::error::{Result, error};
use crate::memory;
use crate::raster::{Layout, Number, Raster};
use dicom_dictionary_std::uids;
use dicom_encoding::TransferSyntax;
use dicom_object::DefaultDicomObject;

/// What the syntaxes of the JPEG family start with.
const JPEG_FAMILY: &str = "1.2.840.10008.1.2.4.";
/// What a JPEG, a JPEG 2000 codestream and a JP2 file start with.
const STARTS: [&[u8]; 3] = [b"\xff\xd8\xff", b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  "];

type Decoder = fn(&[u8], &Expected) -> Result<Decoded>;

fn decoder(syntax: &TransferSyntax) -> Option<Decoder> {
    match syntax.uid().strip_prefix(JPEG_FAMILY)? {
        "50" | "51" | "57" | "70" => Some(codestream::jpeg),
        "80" | "81" => Some(codestream::jpeg_ls),
        "90" | "91" | "92" | "93" | "201" | "202" | "203" => Some(codestream::jpeg_2000),
        _ => None,
    }
}

/// Sets `colours` to what the codec gives.
pub fn decode(
    file: &DefaultDicomObject,
    fragments: &[Vec<u8>],
    layout: Layout,
    stored_bits: u32,
    colours: &mut String,
) -> Result<Raster<'static>> {
    let syntax = parse::syntax(file.meta())?;
    let size = layout.checked_size(1)?;
    let mut bytes = memory::room(size)?;
    // A codec holds a frame again, at up to 32 bits a sample, beside its own copy of the result.
    memory::expect_need(layout.with_depth(1).checked_size(1)? / layout.number.size() * 12)?;
    if let Some(decode) = decoder(syntax) {
        let frames = Vec::from_iter(fragments.chunk_by(|_, next| !STARTS.iter().any(|start| next.starts_with(start))));
        check_frame_count(frames.len(), layout)?;
        let expected = Expected { layout: layout.with_depth(1), colours: colours.clone() };
        for parts in frames {
            memory::expect_need(parts.iter().map(Vec::len).sum())?;
            let frame = decode(&parts.concat(), &expected).map_err(|error| error.within(syntax.name()))?;
            store(&frame, layout.number, stored_bits, &mut bytes)?;
            if frame.is_rgb {
                *colours = "RGB".into();
            }
        }
    } else {
        let codec = syntax.pixel_data_reader().ok_or_else(|| unsupported(syntax.name()))?;
        check_frame_count(fragments.len(), layout)?;
        for (frame, fragment) in fragments.iter().enumerate() {
            if syntax.uid() == uids::RLE_LOSSLESS {
                check_runs(fragment, layout)?;
            }
            codec
                .decode_frame(file, frame as u32, &mut bytes)
                .map_err(|error| failure(&error).within(syntax.name()))?;
        }
    }
    if bytes.len() != size {
        return Err(error!(Invalid, "its pixel data decodes to {} bytes, which is not {layout}", bytes.len()));
    }
    Raster::new(layout, bytes).with_byte_order(false)
}

fn check_frame_count(count: usize, layout: Layout) -> Result {
    if count != layout.shape.depth {
        return Err(error!(Invalid, "it has {count} compressed frames, but its header says {}", layout.shape.depth));
    }
    Ok(())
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
