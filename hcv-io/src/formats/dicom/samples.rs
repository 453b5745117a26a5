//! The stored values of one file's frames, as grey in which more is brighter, or as RGB.

use super::instance::{Instance, failure, parse};
use crate::error::{Error, Result, error};
use crate::memory;
use crate::raster::{Layout, Number, Raster};
use dicom_core::value::{PrimitiveValue, Value};
use dicom_dictionary_std::{tags, uids};
use dicom_object::{DefaultDicomObject, OpenFileOptions, Tag};
use dicom_transfer_syntax_registry::{TransferSyntaxIndex, TransferSyntaxRegistry};

const END_OF_FRAGMENTS: &[u8] = b"\xfe\xff\xdd\xe0";
const BIG_ENDIAN: &str = "1.2.840.10008.1.2.2";

fn unsupported(variant: impl std::fmt::Display) -> Error {
    error!(Unsupported, "DICOM with {variant} is not supported")
}

/// Refuses what would decode to wrong values or a wrong picture.
fn check(instance: &Instance, layout: Layout, stored_bits: i64) -> Result {
    let variants = [
        (tags::MODALITY_LUT_SEQUENCE, "a modality look-up table"),
        (tags::DOSE_GRID_SCALING, "a dose grid"),
        (tags::FLOAT_PIXEL_DATA, "float samples"),
        (tags::DOUBLE_FLOAT_PIXEL_DATA, "float samples"),
        (tags::TOTAL_PIXEL_MATRIX_COLUMNS, "the tiles of a whole slide"),
    ];
    if let Some((_, variant)) = variants.into_iter().find(|&(tag, _)| instance.header.get(tag).is_some()) {
        return Err(unsupported(variant));
    }
    if instance.text(tags::IMAGE_TYPE).contains("MOSAIC") {
        return Err(unsupported("a mosaic of slices"));
    }
    let (bits, high_bit) =
        (8 * layout.number.size() as i64, instance.integer(tags::HIGH_BIT).unwrap_or(stored_bits - 1));
    if !(1..=bits).contains(&stored_bits) || high_bit != stored_bits - 1 {
        return Err(unsupported(format_args!("{stored_bits} of {bits} bits that end at bit {high_bit}")));
    }
    Ok(())
}

pub fn decode(instance: &Instance) -> Result<Raster<'static>> {
    let (layout, content) = (instance.layout()?, instance.source.content()?);
    let stored_bits = instance.integer(tags::BITS_STORED).unwrap_or(8 * layout.number.size() as i64);
    check(instance, layout, stored_bits)?;
    let mut colours = instance.text(tags::PHOTOMETRIC_INTERPRETATION);

    let file = parse(&content, OpenFileOptions::new())?;
    let mut raster = match file.get(tags::PIXEL_DATA).map(|element| element.value()) {
        Some(Value::Primitive(_)) if colours.ends_with("422") => return Err(unsupported(format!("plain {colours}"))),
        Some(Value::Primitive(value)) => native(instance, value, layout)?,
        Some(Value::PixelSequence(sequence)) => {
            // The library takes a cut fragment to be complete.
            let last = sequence.fragments().last().ok_or_else(Error::truncated)?;
            let end = [&last[last.len().saturating_sub(16)..], END_OF_FRAGMENTS].concat();
            content.windows(end.len()).rposition(|window| window == end).ok_or_else(Error::truncated)?;
            decompressed(&file, layout, stored_bits, &mut colours)?
        }
        _ => return Err(error!(Invalid, "the file is truncated, or has no pixel data")),
    };
    keep_stored_bits(&mut raster, stored_bits as u32, colours == "MONOCHROME1");
    match (&colours[..], layout.channels, layout.number) {
        ("MONOCHROME1" | "MONOCHROME2", 1, _) | ("RGB", 3, _) => {}
        ("YBR_FULL", 3, Number::U8) => raster.convert_ycbcr(),
        ("PALETTE COLOR", 1, Number::U8 | Number::U16) => raster = looked_up(instance, &raster)?,
        _ => return Err(unsupported(format_args!("colour {colours:?} in {layout}"))),
    }
    Ok(raster)
}

/// The library has already put words of 16 bits into the machine's order, and DICOM packs bytes into them low first.
fn little_endian(value: &PrimitiveValue) -> Result<Vec<u8>> {
    match value {
        PrimitiveValue::U16(words) => {
            Ok(memory::collected(words.len(), words.iter().map(|word| word.to_le_bytes()))?.into_flattened())
        }
        _ => memory::copied(&value.to_bytes()),
    }
}

fn native(instance: &Instance, value: &PrimitiveValue, layout: Layout) -> Result<Raster<'static>> {
    let word = if matches!(value, PrimitiveValue::U16(_)) { 2 } else { 1 };
    if instance.header.meta().transfer_syntax() == BIG_ENDIAN && layout.number.size() > word {
        return Err(unsupported(format_args!("big-endian samples of {} bits", 8 * layout.number.size())));
    }
    let (mut bytes, size) = (little_endian(value)?, layout.checked_size(1)?);
    if bytes.len() < size {
        return Err(error!(Invalid, "its pixel data has {} bytes, but {layout} takes {size}", bytes.len()));
    }
    bytes.truncate(size);
    if layout.channels > 1 && instance.integer(tags::PLANAR_CONFIGURATION) == Some(1) {
        let flat = layout.with_depth(1);
        for frame in bytes.chunks_exact_mut(size / layout.shape.depth) {
            let pixels = Raster::new(flat, &*frame).interleaved()?.bytes.into_owned();
            frame.copy_from_slice(&pixels);
        }
    }
    Raster::new(layout, bytes).with_byte_order(false)
}

/// Sets `colours` to what the codec gives.
fn decompressed(file: &DefaultDicomObject, layout: Layout, bits: i64, colours: &mut String) -> Result<Raster<'static>> {
    let uid = file.meta().transfer_syntax();
    let syntax = TransferSyntaxRegistry.get(uid).ok_or_else(|| unsupported(uid))?;
    let codec = syntax.pixel_data_reader().ok_or_else(|| unsupported(syntax.name()))?;
    let is_lossy_jpeg = matches!(uid, uids::JPEG_BASELINE8_BIT | uids::JPEG_EXTENDED12_BIT);
    let is_jpeg = is_lossy_jpeg || matches!(uid, uids::JPEG_LOSSLESS | uids::JPEG_LOSSLESS_SV1);
    // The codec gives bytes or words by the stream's precision, and takes three lossy channels for YCbCr.
    if is_jpeg && ((bits > 8) != (layout.number.size() > 1) || is_lossy_jpeg && (bits > 8 || colours == "RGB")) {
        return Err(unsupported(format_args!("{colours} of {bits} bits in {}", syntax.name())));
    }
    if matches!(&colours[..], "YBR_RCT" | "YBR_ICT") || is_lossy_jpeg && colours.starts_with("YBR_FULL") {
        *colours = "RGB".into();
    }
    let mut bytes = memory::room(layout.checked_size(1)?)?;
    // A codec holds a frame again, at up to 32 bits a sample, beside its own copy of the result.
    memory::expect_need(layout.with_depth(1).checked_size(1)? / layout.number.size() * 8)?;
    for frame in 0..layout.shape.depth {
        codec.decode_frame(file, frame as u32, &mut bytes).map_err(|error| failure(&error).within(syntax.name()))?;
    }
    if bytes.len() != layout.checked_size(1)? {
        return Err(error!(Invalid, "its pixel data decodes to {} bytes, which is not {layout}", bytes.len()));
    }
    Raster::new(layout, bytes).with_byte_order(false)
}

/// The bits above may hold an overlay. Inverting mirrors a value within the range of the stored bits.
fn keep_stored_bits(raster: &mut Raster, bits: u32, invert: bool) {
    macro_rules! keep {
        ($($number:ident $ty:ty),+) => {
            match raster.layout.number {
                $(Number::$number => for sample in raster.bytes.to_mut().as_chunks_mut().0 {
                    let (value, spare) = (<$ty>::from_ne_bytes(*sample), <$ty>::BITS - bits);
                    *sample = (if invert { !value } else { value } << spare >> spare).to_ne_bytes();
                },)+
                Number::F32 | Number::F64 => {}
            }
        };
    }
    keep!(U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64);
}

fn looked_up(instance: &Instance, indices: &Raster) -> Result<Raster<'static>> {
    let table = |descriptor: Tag, data: Tag| {
        let [count, first, bits] = instance.header.get(descriptor)?.to_multi_int::<i64>().ok()?.try_into().ok()?;
        let bytes = little_endian(instance.header.get(data)?.value().primitive()?).ok()?;
        let count = if count == 0 { 1 << 16 } else { usize::try_from(count).ok()? };
        // Entries of 8 bits may be packed, or take a word each. All become 16 bits.
        let size = if bytes.len() >= 2 * count { 2 } else { 1 };
        let entries = bytes.get(..size * count)?.chunks_exact(size).map(|entry| match entry {
            &[low, high] if bits == 16 => u16::from_le_bytes([low, high]),
            _ => 257 * u16::from(entry[0]),
        });
        Some((first, entries.collect::<Vec<_>>()))
    };
    let tables = [
        table(tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DESCRIPTOR, tags::RED_PALETTE_COLOR_LOOKUP_TABLE_DATA),
        table(tags::GREEN_PALETTE_COLOR_LOOKUP_TABLE_DESCRIPTOR, tags::GREEN_PALETTE_COLOR_LOOKUP_TABLE_DATA),
        table(tags::BLUE_PALETTE_COLOR_LOOKUP_TABLE_DESCRIPTOR, tags::BLUE_PALETTE_COLOR_LOOKUP_TABLE_DATA),
    ];
    let [Some(red), Some(green), Some(blue)] = tables else {
        return Err(unsupported("a segmented or missing palette"));
    };
    let layout = Layout::new(indices.layout.shape, Number::U16, 3);
    let mut bytes = memory::room(layout.checked_size(1)?)?;
    for index in indices.values() {
        for (first, entries) in [&red, &green, &blue] {
            bytes.extend(entries[(index as i64 - first).clamp(0, entries.len() as i64 - 1) as usize].to_ne_bytes());
        }
    }
    Ok(Raster::new(layout, bytes))
}
