//! TIFF.

use crate::support::*;
use hcv_io::{ErrorKind, Orientation, Picture, Pixels};
use std::io::Cursor;
use tiff::encoder::{Rational, TiffEncoder};
use tiff::tags::Tag;

const SHAPE: [usize; 3] = [5, 4, 3];

/// Pages of one row of bytes, each with these tags.
fn pages(rows: &[&[u8]], description: &str, tags: &[(Tag, &[u16])]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    for row in rows {
        let mut page = encoder.image_directory().unwrap();
        let (start, length) = (page.write_data(*row).unwrap() as u16, row.len() as u16);
        let strip = [(Tag::StripOffsets, start), (Tag::StripByteCounts, length), (Tag::ImageWidth, length)];
        let grey = [(Tag::ImageLength, 1), (Tag::BitsPerSample, 8), (Tag::PhotometricInterpretation, 1)];
        strip.into_iter().chain(grey).for_each(|(tag, value)| page.write_tag(tag, value).unwrap());
        page.write_tag(Tag::XResolution, Rational { n: 4, d: 1 }).unwrap();
        page.write_tag(Tag::YResolution, Rational { n: 1, d: 1 }).unwrap();
        page.write_tag(Tag::ImageDescription, description).unwrap();
        tags.iter().for_each(|&(tag, value)| page.write_tag(tag, value).unwrap());
        page.finish().unwrap();
    }
    file.into_inner()
}

#[test]
fn every_pixel_type_survives_as_a_volume() {
    let all = [
        ramp(SHAPE, |v| v as u8),
        ramp(SHAPE, |v| v as i8),
        ramp(SHAPE, |v| v as u16),
        ramp(SHAPE, |v| v as i16),
        ramp(SHAPE, |v| v as u32),
        ramp(SHAPE, |v| v),
        ramp(SHAPE, |v| v as u64),
        ramp(SHAPE, i64::from),
        ramp(SHAPE, |v| v as f32),
        ramp(SHAPE, f64::from),
        ramp(SHAPE, |v| [v as u8, 1]),
        ramp(SHAPE, |v| [v as u16, 1]),
        ramp(SHAPE, |v| [v as u8, 1, 2]),
        ramp(SHAPE, |v| [v as u16, 1, 2]),
        ramp(SHAPE, |v| [v as f32, 1.0, 2.0]),
        ramp(SHAPE, |v| [v as u8, 1, 2, 3]),
        ramp(SHAPE, |v| [v as u16, 1, 2, 3]),
        ramp(SHAPE, |v| [v as f32, 1.0, 2.0, 3.0]),
    ];
    for pixels in all {
        let picture = read_bytes(&encoded("a.tif", pixels.clone())).unwrap();
        assert_same(&picture.pixels, &pixels);
        assert_eq!((picture.spacing, picture.orientation), (None, None));
    }
}

#[test]
fn spacing_and_orientation_survive() {
    let mut picture = Picture::from(ramp(SHAPE, |v| v as u8));
    picture.spacing = Some([0.000_65, 3.3, 2.5]);
    picture.orientation =
        Some(Orientation::new([1.5, -2.0, 3.0], [[0.0, 0.6, 0.8], [1.0, 0.0, 0.0], [0.0, 0.8, -0.6]]));
    let read = read_bytes(&encoded("a.tif", &picture)).unwrap();
    assert_eq!(read.orientation, picture.orientation);
    assert_near(&read.spacing.unwrap(), &picture.spacing.unwrap());
}

#[test]
fn version_1_of_the_orientation_is_read() {
    let description = "ImageJ=1.11a\nhcv_orientation_1=4 1.5 -2 3 0 1 0 -1 0 0 0 0 1\n";
    let mut expected = Orientation::new([1.5, -2.0, 3.0], [[0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, 0.0, 1.0]]);
    expected.space = hcv_io::Space::Mni;
    assert_eq!(read_bytes(&pages(&[&[1, 2]], description, &[])).unwrap().orientation, Some(expected));
}

#[test]
fn palettes_inversion_and_orientation_are_applied() {
    let map: Vec<u16> = (0..48).map(|entry| entry * 257).collect();
    let nibbles = [(Tag::ImageWidth, &[3][..]), (Tag::BitsPerSample, &[4])];
    let with = |more: &[(Tag, &[u16])]| read_bytes(&pages(&[&[0x1f, 0x20]], "", &[&nibbles, more].concat())).unwrap();
    let palette = with(&[(Tag::PhotometricInterpretation, &[3]), (Tag::ColorMap, &map)]);
    let Pixels::Rgb8(colours) = palette.pixels else { panic!("{palette:?}") };
    assert_eq!(colours.pixels().unwrap(), [[1, 17, 33], [15, 31, 47], [2, 18, 34]]);
    assert_eq!(gray(&with(&[(Tag::PhotometricInterpretation, &[0])])), [238.0, 0.0, 221.0]);
    let turned = with(&[(Tag::Orientation, &[8])]);
    assert_eq!((turned.pixels.shape(), gray(&turned)), ([1, 3].into(), vec![34.0, 255.0, 17.0]));
}

#[test]
fn tiles_are_assembled_plane_by_plane() {
    // Three planes of two tiles of 2x2, for an image of 3x1. They are listed as strips, as old writers did.
    let samples: Vec<u8> = (0..24).collect();
    let starts: Vec<u16> = (0..6).map(|tile| 8 + 4 * tile).collect();
    let tags: [(Tag, &[u16]); 8] = [
        (Tag::ImageWidth, &[3]),
        (Tag::TileWidth, &[2]),
        (Tag::TileLength, &[2]),
        (Tag::SamplesPerPixel, &[3]),
        (Tag::PlanarConfiguration, &[2]),
        (Tag::PhotometricInterpretation, &[2]),
        (Tag::StripOffsets, &starts),
        (Tag::StripByteCounts, &[4; 6]),
    ];
    let colours = read_bytes(&pages(&[&samples], "", &tags)).unwrap().to_rgb8().unwrap();
    assert_eq!(colours.pixels().unwrap(), [[0, 8, 16], [1, 9, 17], [4, 12, 20]]);
}

#[test]
fn channels_are_not_taken_for_slices() {
    let imagej = "ImageJ=1.54f\nimages=4\nchannels=2\nslices=2\nunit=micron\nspacing=2\n";
    let ome = r#"<OME><Pixels DimensionOrder="XYCZT" PhysicalSizeZ="2" PhysicalSizeX="0.25" PhysicalSizeY="1"
        SizeC="2" SizeT="1" SizeZ="2"></Pixels></OME>"#;
    for description in [imagej, ome] {
        let file = pages(&[&[1], &[2], &[3], &[4]], description, &[]);
        assert_refused(read_bytes(&file), ErrorKind::Several, "2 channels");
        let channels = read_bytes_by(hcv_io::read_all, &file).unwrap();
        assert_eq!(channels.iter().map(gray).collect::<Vec<_>>(), [[1.0, 3.0], [2.0, 4.0]]);
        assert_eq!(channels[1].spacing, Some([0.00025, 0.001, 0.002]));
        assert_refused(read_bytes(&pages(&[&[1]], description, &[])), ErrorKind::Unsupported, "4 pages");
    }
}

#[test]
fn variants_and_damage_are_named() {
    assert_refused(read_bytes(&pages(&[&[1], &[1, 2]], "", &[])), ErrorKind::Several, "differ in size");
    let with = |tags: &[(Tag, &[u16])]| read_bytes(&pages(&[&[1, 2, 3]], "", tags));
    assert_refused(with(&[(Tag::BitsPerSample, &[12])]), ErrorKind::Unsupported, "12-bit");
    assert_refused(with(&[(Tag::PhotometricInterpretation, &[5])]), ErrorKind::Unsupported, "CMYK");
    let huge = [Tag::ImageWidth, Tag::ImageLength].map(|tag| (tag, &[60000][..]));
    assert_refused(with(&[&huge[..], &[(Tag::BitsPerSample, &[16])]].concat()), ErrorKind::Limit, "4 GiB");
    assert_no_cut_misleads(&encoded("a.tif", ramp(SHAPE, |v| v as u16)));
}

#[test]
fn a_description_that_is_cut_off_is_an_error() {
    // OME writers put it last, and without it channels would pass for slices.
    let description = "ImageJ=1\nimages=2\nchannels=2\n\0";
    let mut file = pages(&[&[1], &[2]], description.trim_end_matches('\0'), &[]);
    let entry = [&270u16.to_ne_bytes()[..], &2u16.to_ne_bytes(), &(description.len() as u32).to_ne_bytes()].concat();
    let (offset, end) = (file.windows(8).position(|bytes| bytes == entry).unwrap() + 8, file.len() as u32);
    file[offset..][..4].copy_from_slice(&end.to_ne_bytes());
    file.extend(description.bytes());
    assert_refused(read_bytes(&file), ErrorKind::Several, "channels");
    assert_refused(read_bytes(&file[..file.len() - 5]), ErrorKind::Invalid, "truncated");
}
