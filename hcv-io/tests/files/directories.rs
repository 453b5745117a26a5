//! TIFF files whose structure is long or damaged.

use crate::stacks::counted;
use crate::support::*;
use crate::tiff::pages;
use hcv_io::ErrorKind;
use std::io::Read;
use tiff::tags::Tag;

const HEADER: &[u8] = b"II*\0\x08\0\0\0";

/// A directory whose entries are each one number of 32 bits.
fn directory(entries: &[(Tag, u32)], next: u32) -> Vec<u8> {
    let entry = |&(tag, value): &(Tag, u32)| [u32::from(tag.to_u16()) | 4 << 16, 1, value];
    let words = entries.iter().flat_map(entry).chain([next]).flat_map(u32::to_le_bytes);
    (entries.len() as u16).to_le_bytes().into_iter().chain(words).collect()
}

/// Pages of one pixel, which is the 42 in the header, with the entries of `changes` first.
fn page(changes: &[(Tag, u32)], next: u32) -> Vec<u8> {
    let size = [(Tag::ImageWidth, 1), (Tag::ImageLength, 1), (Tag::BitsPerSample, 8)];
    directory(&[changes, &size, &[(Tag::StripOffsets, 2), (Tag::StripByteCounts, 1)]].concat(), next)
}

#[test]
fn a_loop_of_directories_is_an_error() {
    let second = (HEADER.len() + page(&[], 0).len()) as u32;
    let ending_at = |next| read_bytes(&[HEADER, &page(&[], second), &page(&[], next)].concat());
    assert_eq!(gray(&ending_at(0).unwrap()), [42.0; 2]);
    for next in [8, second] {
        assert_refused(ending_at(next), ErrorKind::Invalid, "form a loop");
    }
    assert_refused(ending_at(4_000_000_000), ErrorKind::Invalid, "truncated");
    assert_refused(read_bytes(&[HEADER, &page(&[(Tag::SubIfd, 8)], 8)].concat()), ErrorKind::Invalid, "form a loop");
}

#[test]
fn directories_that_share_their_entries_are_an_error() {
    // Each has 100 entries, and starts 4 bytes behind the one before.
    let counts = [100, 0, 0, 0].repeat(300);
    let links = (3..300u32).flat_map(|place| (4 * place).to_le_bytes());
    let file = [HEADER, &counts, &[0; 2], &Vec::from_iter(links)].concat();
    assert_refused(read_bytes(&file), ErrorKind::Invalid, "overlap");
}

#[test]
fn tags_that_contradict_each_other_are_named() {
    let (wide, high) = ((Tag::ImageWidth, 60_000), (Tag::ImageLength, 60_000));
    for (changes, kind, words) in [
        (&[(Tag::ImageWidth, 0)][..], ErrorKind::Invalid, "no pixels"),
        (&[(Tag::SamplesPerPixel, 0)], ErrorKind::Invalid, "no pixels"),
        (&[(Tag::RowsPerStrip, 0)], ErrorKind::Invalid, "strip or tile"),
        (&[(Tag::TileWidth, 16)], ErrorKind::Invalid, "strip or tile"),
        (&[(Tag::TileWidth, u32::MAX), (Tag::TileLength, u32::MAX)], ErrorKind::Limit, "strip or tile"),
        (&[high, (Tag::RowsPerStrip, 1)], ErrorKind::Invalid, "its size needs 60000"),
        (&[wide, high], ErrorKind::Invalid, "damaged"),
        (&[wide, high, (Tag::Compression, 5)], ErrorKind::Invalid, "damaged"),
        (&[(Tag::StripByteCounts, u32::MAX)], ErrorKind::Invalid, "truncated"),
        (&[(Tag::PhotometricInterpretation, 3)], ErrorKind::Invalid, "palette"),
    ] {
        assert_refused(read_bytes(&[HEADER, &page(changes, 0)].concat()), kind, words);
    }
    assert_no_cut_misleads(&counted(3, ""));
}

#[test]
fn a_long_stack_whose_previews_are_chained_is_read() {
    // Walking the rest of the previews from each page would take minutes.
    const COUNT: u32 = 20_000;
    let image = |preview, next| page(&[(Tag::SubIfd, preview)], next);
    let preview = |next| directory(&[(Tag::NewSubfileType, 1)], next);
    let (first_preview, step) = (image(0, 0).len() as u32, (image(0, 0).len() + preview(0).len()) as u32);
    let mut file = HEADER.to_vec();
    for turn in 1..=COUNT {
        let start = file.len() as u32;
        let next = |offset| if turn == COUNT { 0 } else { start + step + offset };
        file.extend([image(start + first_preview, next(0)), preview(next(first_preview))].concat());
    }
    assert_eq!(gray(&read_bytes(&file).unwrap()), [42.0; COUNT as usize]);
}

#[test]
fn a_deflated_strip_must_have_its_checksum_right() {
    let samples = Vec::from_iter((0..2000u32).map(|index| (index * index / 7 % 23) as u8));
    let mut strip = Vec::new();
    flate2::read::ZlibEncoder::new(&samples[..], Default::default()).read_to_end(&mut strip).unwrap();
    let read = |strip: &[u8]| read_bytes(&pages(&[strip], "", &[(Tag::ImageWidth, &[2000]), (Tag::Compression, &[8])]));
    let whole = gray(&read(&strip).unwrap());
    assert_refused(read(&strip[..strip.len() - 4]), ErrorKind::Invalid, "damaged");
    let misleads = |place: &usize| {
        let mut damaged = strip.clone();
        damaged[*place] ^= 4;
        read(&damaged).is_ok_and(|picture| gray(&picture) != whole)
    };
    assert_eq!(Vec::from_iter((0..strip.len()).filter(misleads)), [0usize; 0]);
}
