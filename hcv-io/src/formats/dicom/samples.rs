//! The stored values of one file's frames, as grey or as RGB.

use super::compressed;
use super::instance::Instance;
use super::parse::{self, unsupported};
use crate::error::{Error, Result, error};
use crate::memory;
use crate::planes::check_placed;
use crate::raster::{Layout, Number, Raster};
use dicom_core::value::{PrimitiveValue, Value};
use dicom_dictionary_std::tags;
use dicom_object::Tag;

const END_OF_FRAGMENTS: &[u8] = b"\xfe\xff\xdd\xe0";
const BIG_ENDIAN: &str = "1.2.840.10008.1.2.2";

/// Refuses what would decode to wrong values or a wrong picture.
pub fn check(instance: &Instance) -> Result {
    let variants = [
        (tags::MODALITY_LUT_SEQUENCE, "a modality look-up table"),
        (tags::FLOAT_PIXEL_DATA, "float samples"),
        (tags::DOUBLE_FLOAT_PIXEL_DATA, "float samples"),
        (tags::TOTAL_PIXEL_MATRIX_COLUMNS, "the tiles of a whole slide"),
    ];
    if let Some((_, variant)) = variants.into_iter().find(|&(tag, _)| instance.header.get(tag).is_some()) {
        return Err(unsupported(variant));
    }
    let bits = 8 * instance.layout()?.number.size() as i64;
    let stored_bits = instance.stored_bits();
    let high_bit = instance.integer(tags::HIGH_BIT).unwrap_or(stored_bits - 1);
    if !(1..=bits).contains(&stored_bits) || high_bit != stored_bits - 1 {
        return Err(unsupported(format_args!("{stored_bits} of {bits} bits that end at bit {high_bit}")));
    }
    instance.plain_size.map_or(Ok(()), |length| needed_size(instance, length).map(drop))
}

/// How many of `length` plain bytes are samples. The rest may be padding, but not a frame that the header leaves out.
fn needed_size(instance: &Instance, length: usize) -> Result<usize> {
    let layout = instance.layout()?;
    let mut size = layout.checked_size(1)?;
    if instance.text(tags::PHOTOMETRIC_INTERPRETATION) == "YBR_FULL_422" {
        if (layout.number, layout.channels) != (Number::U8, 3) || !layout.shape.width.is_multiple_of(2) {
            return Err(unsupported(format_args!("colour YBR_FULL_422 in {layout}")));
        }
        if length >= size {
            return Err(error!(Invalid, "its pixel data has chroma for every pixel, but its header says YBR_FULL_422"));
        }
        size = size / 3 * 2;
    }
    if length < size {
        return Err(error!(Invalid, "its pixel data has {length} bytes, but {layout} takes {size}"));
    }
    if length > size.next_multiple_of(2) {
        check_placed(length / (size / layout.shape.depth), layout.shape.depth, "its DICOM header")?;
    }
    Ok(size)
}

/// The instance has passed [`check`].
pub fn decode(instance: &Instance) -> Result<Raster<'static>> {
    let layout = instance.layout()?;
    let content = instance.source.content()?;
    let stored_bits = instance.stored_bits() as u32;
    let mut colours = instance.text(tags::PHOTOMETRIC_INTERPRETATION);

    let file = parse::whole(&content)?;
    let mut raster = match file.get(tags::PIXEL_DATA).map(|element| element.value()) {
        Some(Value::Primitive(value)) if colours == "YBR_FULL_422" => {
            with_full_chroma(&plain_samples(instance, value)?, layout)?
        }
        Some(Value::Primitive(value)) => native(instance, value, layout)?,
        Some(Value::PixelSequence(sequence)) => {
            // The library takes a cut fragment to be complete.
            let last = sequence.fragments().last().ok_or_else(Error::truncated)?;
            let end = [&last[last.len().saturating_sub(16)..], END_OF_FRAGMENTS].concat();
            content.windows(end.len()).rposition(|window| window == end).ok_or_else(Error::truncated)?;
            compressed::decode(&file, sequence.fragments(), layout, stored_bits, &mut colours)?
        }
        _ => return Err(error!(Invalid, "the file is truncated, or has no pixel data")),
    };
    keep_stored_bits(&mut raster, stored_bits);
    match (&colours[..], layout.channels, layout.number) {
        ("MONOCHROME1" | "MONOCHROME2", 1, _) | ("RGB", 3, _) => {}
        ("YBR_FULL" | "YBR_FULL_422", 3, Number::U8) => raster.convert_ycbcr(),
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

fn plain_samples(instance: &Instance, value: &PrimitiveValue) -> Result<Vec<u8>> {
    let mut bytes = little_endian(value)?;
    bytes.truncate(needed_size(instance, bytes.len())?);
    Ok(bytes)
}

/// Two pixels of a row are stored as their two lumas and the chroma that they share.
fn with_full_chroma(stored: &[u8], layout: Layout) -> Result<Raster<'static>> {
    let pairs = stored.as_chunks().0.iter().map(|&[left, right, blue, red]| [left, blue, red, right, blue, red]);
    Ok(Raster::new(layout, memory::collected(pairs.len(), pairs)?.into_flattened()))
}

fn native(instance: &Instance, value: &PrimitiveValue, layout: Layout) -> Result<Raster<'static>> {
    let word = if matches!(value, PrimitiveValue::U16(_)) { 2 } else { 1 };
    if instance.header.meta().transfer_syntax() == BIG_ENDIAN && layout.number.size() > word {
        return Err(unsupported(format_args!("big-endian samples of {} bits", 8 * layout.number.size())));
    }
    let size = layout.checked_size(1)?;
    let mut bytes = plain_samples(instance, value)?;
    if layout.channels > 1 && instance.integer(tags::PLANAR_CONFIGURATION) == Some(1) {
        let flat = layout.with_depth(1);
        for frame in bytes.chunks_exact_mut(size / layout.shape.depth) {
            let pixels = Raster::new(flat, &*frame).interleaved()?.bytes.into_owned();
            frame.copy_from_slice(&pixels);
        }
    }
    Raster::new(layout, bytes).with_byte_order(false)
}

/// The bits above may hold an overlay.
fn keep_stored_bits(raster: &mut Raster, bits: u32) {
    macro_rules! keep {
        ($($number:ident $ty:ty),+) => {
            match raster.layout.number {
                $(Number::$number => for sample in raster.bytes.to_mut().as_chunks_mut().0 {
                    let spare = <$ty>::BITS - bits;
                    *sample = (<$ty>::from_ne_bytes(*sample) << spare >> spare).to_ne_bytes();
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
