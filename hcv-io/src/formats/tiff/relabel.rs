//! Two old forms that the library refuses, but decodes once our copy of the file names them differently.

use crate::error::{Error, Result};
use std::collections::HashSet;
use tiff::tags::{PhotometricInterpretation as Photometric, Tag};

/// Calls palette indices grey, and calls tiles that are listed as strips tiles. Returns the pages that have a palette.
pub fn relabel(file: &mut [u8]) -> Result<HashSet<usize>> {
    let big_endian = file[0] == b'M';
    let short = |value: u16| if big_endian { value.to_be_bytes() } else { value.to_le_bytes() };
    let number = |file: &[u8], start: usize, size: usize| {
        let bytes = file.get(start..).and_then(|rest| rest.get(..size)).ok_or_else(Error::truncated)?.iter();
        let push = |high: usize, &low: &u8| high << 8 | usize::from(low);
        Ok::<_, Error>(if big_endian { bytes.fold(0, push) } else { bytes.rfold(0, push) })
    };
    let is_big_tiff = file[2..4] == short(43);
    let (count_size, offset_size) = if is_big_tiff { (8, 8) } else { (2, 4) };
    let (value, entry_size) = (4 + offset_size, 4 + 2 * offset_size);

    let (mut palettes, mut seen) = (HashSet::new(), HashSet::new());
    let mut directory = number(file, offset_size, offset_size)?;
    while directory != 0 && seen.insert(directory) {
        let (size, start) = (number(file, directory, count_size)?.saturating_mul(entry_size), directory + count_size);
        directory = number(file, start.saturating_add(size), offset_size)?;
        let entries = &mut file[start..][..size];
        let is = |entry: &[u8], tag: Tag| entry[..2] == short(tag.to_u16());
        let has = |tag| entries.chunks_exact(entry_size).any(|entry| is(entry, tag));
        let is_mislisted = has(Tag::TileWidth) && !has(Tag::TileOffsets);
        for entry in entries.chunks_exact_mut(entry_size) {
            if is(entry, Tag::PhotometricInterpretation)
                && entry[value..][..2] == short(Photometric::RGBPalette.to_u16())
            {
                entry[value..][..2].copy_from_slice(&short(Photometric::BlackIsZero.to_u16()));
                palettes.insert(seen.len() - 1);
            }
            for (strips, tiles) in [(Tag::StripOffsets, Tag::TileOffsets), (Tag::StripByteCounts, Tag::TileByteCounts)]
            {
                if is_mislisted && is(entry, strips) {
                    entry[..2].copy_from_slice(&short(tiles.to_u16()));
                }
            }
        }
    }
    Ok(palettes)
}
