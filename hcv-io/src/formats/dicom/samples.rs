//! What a header says of its samples, and the steps from stored values to grey or RGB.

use super::instance::Instance;
use super::parse::unsupported;
use crate::error::{Result, error};
use crate::memory;
use crate::planes::check_placed;
use crate::raster::{Layout, Number, Raster};
use dicom_core::value::PrimitiveValue;
use dicom_dictionary_std::tags;
use dicom_object::Tag;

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
    Ok(())
}

/// How many of `length` plain bytes are samples. The rest may be padding, but not a frame that the header leaves out.
pub fn needed_size(instance: &Instance, length: usize) -> Result<usize> {
    let layout = instance.layout()?;
    let mut size = layout.size();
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

/// The library has already put words of 16 bits into the machine's order, and DICOM packs bytes into them low first.
fn little_endian(value: &PrimitiveValue) -> Result<Vec<u8>> {
    match value {
        PrimitiveValue::U16(words) => {
            Ok(memory::collected(words.len(), words.iter().map(|word| word.to_le_bytes()))?.into_flattened())
        }
        _ => memory::copied(&value.to_bytes()),
    }
}

/// Two pixels of a row are stored as their two lumas and the chroma that they share.
pub fn with_full_chroma(stored: &[u8], layout: Layout) -> Result<Raster<'static>> {
    let pairs = stored.as_chunks().0.iter().map(|&[left, right, blue, red]| [left, blue, red, right, blue, red]);
    Ok(Raster::new(layout, memory::collected(pairs.len(), pairs)?.into_flattened()))
}

/// The bits above may hold an overlay.
pub fn keep_stored_bits(raster: &mut Raster, bits: u32) {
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

/// For red, green and blue, the first index and the entries.
pub struct Palette([(i64, Vec<u16>); 3]);

impl Palette {
    pub fn of(instance: &Instance) -> Result<Palette> {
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
        Ok(Palette([red, green, blue]))
    }

    pub fn looked_up(&self, indices: &Raster) -> Result<Raster<'static>> {
        let layout = Layout::new(indices.layout.shape, Number::U16, 3);
        let mut bytes = memory::room(layout.checked_size(1)?)?;
        for index in indices.values() {
            for (first, entries) in &self.0 {
                bytes.extend(entries[(index as i64 - first).clamp(0, entries.len() as i64 - 1) as usize].to_ne_bytes());
            }
        }
        Ok(Raster::new(layout, bytes))
    }
}
