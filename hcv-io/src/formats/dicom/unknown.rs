//! Elements of type `UN`. Their content is in implicit little-endian whatever the file's syntax, which the library ignores.

use super::outline::Outline;
use crate::error::Result;
use crate::memory;
use dicom_core::VR;
use dicom_dictionary_std::tags;
use dicom_encoding::TransferSyntax;
use dicom_object::InMemDicomObject;
use dicom_object::mem::InMemElement;
use dicom_transfer_syntax_registry::entries::IMPLICIT_VR_LITTLE_ENDIAN;
use std::borrow::Cow;

const ITEM: &[u8] = b"\xfe\xff\x00\xe0";
const END_OF_ITEM: &[u8] = b"\xfe\xff\x0d\xe0\0\0\0\0";
const END_OF_SEQUENCE: &[u8] = b"\xfe\xff\xdd\xe0\0\0\0\0";
const UNDEFINED: u32 = u32::MAX;
/// A tag and a length.
const IMPLICIT_HEADER: usize = 8;

/// Gives each `UN` sequence of undefined length its length, so that the library takes it for plain bytes.
pub fn with_lengths<'a>(mut data_set: Cow<'a, [u8]>, syntax: &TransferSyntax) -> Result<Cow<'a, [u8]>> {
    let lengths = undefined_lengths(&data_set, syntax);
    if let (Cow::Borrowed(bytes), [_, ..]) = (&data_set, &lengths[..]) {
        data_set = memory::copied(bytes)?.into();
    }
    let is_big_endian = syntax.endianness() == dicom_encoding::Endianness::Big;
    for (start, length) in lengths {
        let field = if is_big_endian { length.to_be_bytes() } else { length.to_le_bytes() };
        data_set.to_mut()[start - field.len()..start].copy_from_slice(&field);
    }
    Ok(data_set)
}

/// The start and the length of each such sequence, up to the first damage.
fn undefined_lengths(data_set: &[u8], syntax: &TransferSyntax) -> Vec<(usize, u32)> {
    let mut lengths = Vec::new();
    let is_explicit = syntax.uid() != IMPLICIT_VR_LITTLE_ENDIAN.uid();
    let Some(decoder) = syntax.decoder_for::<&[u8]>().filter(|_| is_explicit) else { return lengths };
    let mut rest = data_set;
    let mut in_fragments = false;
    while let Ok((header, _)) = decoder.decode_header(&mut rest) {
        let is_item = header.tag == dicom_core::Tag(0xfffe, 0xe000);
        in_fragments = if is_item { in_fragments } else { header.tag == tags::PIXEL_DATA };
        let skipped = match header.len.get() {
            _ if header.vr == VR::SQ || is_item && !in_fragments => 0,
            Some(length) => length,
            None if header.vr == VR::UN && !in_fragments && !has_explicit_items(rest) => {
                let Some(length) = sequence_length(rest) else { break };
                lengths.push((data_set.len() - rest.len(), length));
                length
            }
            None => 0,
        };
        rest = rest.get(skipped as usize..).unwrap_or_default();
    }
    lengths
}

/// Some writers keep the file's syntax against the rule, and the library reads those.
fn has_explicit_items(sequence: &[u8]) -> bool {
    sequence.starts_with(ITEM) && matches!(sequence.get(12..14), Some(&[a, b]) if VR::from_binary([a, b]).is_some())
}

/// Up to and with the delimiter.
fn sequence_length(sequence: &[u8]) -> Option<u32> {
    let mut end = 0;
    let mut open = 1usize;
    while open > 0 {
        let header = sequence.get(end..)?.get(..IMPLICIT_HEADER)?;
        end += IMPLICIT_HEADER;
        match u32::from_le_bytes(*header.last_chunk()?) {
            _ if header == END_OF_ITEM || header == END_OF_SEQUENCE => open -= 1,
            UNDEFINED => open += 1,
            length => end = end.checked_add(length as usize)?,
        }
    }
    end.try_into().ok()
}

/// The element with the type that the dictionary gives it, or as a sequence if it holds items.
pub fn typed(element: &InMemElement) -> Option<InMemElement> {
    let tag = element.header().tag;
    let value = element.to_bytes().ok().filter(|_| element.vr() == VR::UN)?;
    let (length, end) =
        if value.starts_with(ITEM) { (UNDEFINED, END_OF_SEQUENCE) } else { (value.len() as u32, &[][..]) };
    let content = match sequence_length(&value) {
        Some(whole) if length == UNDEFINED && whole as usize == value.len() => &value[..value.len() - end.len()],
        _ => &value,
    };
    let encoded = [&tag.0.to_le_bytes()[..], &tag.1.to_le_bytes(), &length.to_le_bytes(), content, end].concat();
    let syntax = IMPLICIT_VR_LITTLE_ENDIAN.erased();
    Outline::default().fill(&encoded, 0, &syntax).ok()?;
    InMemDicomObject::read_dataset_with_ts(&encoded[..], &syntax).ok()?.take(tag)
}
