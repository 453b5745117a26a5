//! TIFF.

use crate::support::*;
use hcv_io::{ErrorKind, Orientation, Picture, Pixels};
use std::io::Cursor;
use tiff::encoder::{Rational, TiffEncoder};
use tiff::tags::Tag;

const SHAPE: [usize; 3] = [5, 4, 3];

/// Pages of one row of bytes, each with these tags.
pub fn pages(rows: &[&[u8]], description: &str, tags: &[(Tag, &[u16])]) -> Vec<u8> {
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
    assert_refused(with(&[(Tag::BitsPerSample, &[24])]), ErrorKind::Unsupported, "24-bit");
    assert_refused(with(&[(Tag::BitsPerSample, &[12])]), ErrorKind::Invalid, "damaged");
    assert_refused(with(&[(Tag::Compression, &[50002])]), ErrorKind::Unsupported, "JPEG XL");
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

#[test]
fn files_of_version_0_1_open_as_they_were_written() {
    let volume = hcv_io::read(case("hcv_0_1_volume.tif")).unwrap();
    assert_same(&volume.pixels, &hcv::Image::from_fn([3, 2, 2], |x, y, z| (x + 10 * y + 100 * z) as i16 - 5).into());
    assert_near(&volume.spacing.unwrap(), &[0.00065, 25.4 / 72.0, 2.5]);
    let mut expected = Orientation::new([1.5, -2.0, 3.0], [[0.0, 0.6, 0.8], [1.0, 0.0, 0.0], [0.0, 0.8, -0.6]]);
    expected.space = hcv_io::Space::Mni;
    assert_eq!(volume.orientation, Some(expected));
    // It is a spacing, although it equals 300 dots an inch.
    assert_near(&hcv_io::read(case("hcv_0_1_flat.tif")).unwrap().spacing.unwrap(), &[25.4 / 300.0, 25.4 / 300.0, 1.0]);
}

#[test]
fn display_hints_survive() {
    let table = Box::new(std::array::from_fn(|level| [level as u8, 0, 255 - level as u8]));
    for pixels in [ramp(SHAPE, |v| v as u8), ramp([5, 4, 1], |v| v as u16), ramp(SHAPE, |v| v as f32)] {
        for (range, inverted, table) in [
            (Some([2.0, 200.5]), false, None),
            (None, true, None),
            (None, false, Some(table.clone())),
            (Some([0.0, 4095.0]), true, Some(table.clone())),
        ] {
            let mut picture = Picture::from(pixels.clone());
            (picture.display.range, picture.display.inverted, picture.display.table) = (range, inverted, table);
            let read = read_bytes(&encoded("a.tif", &picture)).unwrap();
            assert_same(&read.pixels, &pixels);
            assert_eq!(read.to_rgb8().unwrap().pixels().unwrap(), picture.to_rgb8().unwrap().pixels().unwrap());
        }
    }
}

#[test]
fn every_codec_and_predictor_is_decoded() {
    assert_discs(&hcv_io::read(case("zstd.tif")).unwrap());
    let counted = |value: fn(f32) -> f32| (0..360).map(|index| value(index as f32)).collect::<Vec<_>>();
    for (name, expected) in [
        ("half_predicted.tif", counted(|index| index / 4.0 - 10.0)),
        ("lzw_predicted.tif", counted(|index| index * 100.0)),
        ("group4.tif", counted(|index| if index % 7.0 < 3.0 { 255.0 } else { 0.0 })),
    ] {
        assert_eq!(gray(&hcv_io::read(case(name)).unwrap()), expected, "{name}");
        assert_no_cut_misleads(&std::fs::read(case(name)).unwrap());
    }
    let photo = hcv_io::read(case("jpeg_strips.tif")).unwrap().to_rgb8().unwrap();
    let is_orange = |pixel: &[u8; 3]| pixel.iter().zip([200, 100, 50]).all(|(found, level)| found.abs_diff(level) <= 3);
    assert!(photo.shape() == [20, 18].into() && photo.pixels().unwrap().iter().all(is_orange));
    let runs = pages(&[&[254, 7, 128, 1, 8, 9]], "", &[(Tag::ImageWidth, &[5]), (Tag::Compression, &[32773])]);
    assert_eq!(gray(&read_bytes(&runs).unwrap()), [7.0, 7.0, 7.0, 8.0, 9.0]);
}

#[test]
fn packed_samples_keep_their_values_and_are_shown_to_their_depth() {
    for (bits, row, values) in [
        (10, &[0x19, 0x3f, 0xf0][..], [100.0, 1023.0]),
        (12, &[0x19, 0x1f, 0xff], [401.0, 4095.0]),
        (14, &[0x19, 0x03, 0xff, 0xf0], [1600.0, 16383.0]),
    ] {
        let picture =
            read_bytes(&pages(&[row], "", &[(Tag::ImageWidth, &[2]), (Tag::BitsPerSample, &[bits])])).unwrap();
        assert_eq!(gray(&picture), values);
        assert_eq!(picture.to_gray8().unwrap().pixels().unwrap(), [25, 255]);
    }
}

#[test]
fn white_is_zero_inverts_only_what_is_shown() {
    let picture = read_bytes(&pages(&[&[0, 200]], "", &[(Tag::PhotometricInterpretation, &[0])])).unwrap();
    assert_eq!(gray(&picture), [0.0, 200.0]);
    assert_eq!(picture.to_gray8().unwrap().pixels().unwrap(), [255, 55]);
}

#[test]
fn premultiplied_colours_are_divided_by_their_alpha() {
    let Pixels::Rgba8(image) = hcv_io::read(case("assoc_alpha.tif")).unwrap().pixels else { panic!("not RGBA") };
    assert_eq!(image.pixels().unwrap(), [[128; 4]; 4]);
}

#[test]
fn a_preview_gives_way_to_its_image() {
    assert_eq!(hcv_io::read(case("preview_first.tif")).unwrap().pixels.shape(), [96, 96].into());
}

#[test]
fn a_print_resolution_is_no_spacing() {
    assert_eq!(hcv_io::read(case("print_size_in_cm.tif")).unwrap().spacing, None);
    let spacing = |description: &str, unit: u16, n: u32, d: u32| {
        let mut file = Cursor::new(Vec::new());
        let mut encoder = TiffEncoder::new(&mut file).unwrap();
        let mut page = encoder.new_image::<tiff::encoder::colortype::Gray8>(1, 1).unwrap();
        page.resolution(tiff::tags::ResolutionUnit::from_u16(unit).unwrap(), Rational { n, d });
        page.encoder().write_tag(Tag::ImageDescription, description).unwrap();
        page.write_data(&[0]).unwrap();
        read_bytes(file.get_ref()).unwrap().spacing.map(|[x, ..]| x)
    };
    for (n, d) in [(1, 1), (28, 1), (378, 10), (118, 1), (11811, 100), (22000, 254), (0, 1)] {
        assert_eq!(spacing("", 3, n, d), None, "{n}/{d}");
    }
    assert_eq!(spacing("", 2, 50800, 1), None);
    assert_eq!(spacing("ImageJ=1\nunit=inch", 2, 300, 1), None);
    assert_eq!(spacing("ImageJ=1\nunit=nm", 3, 2, 1), None);
    assert_near(&[spacing("", 3, 200, 1).unwrap(), spacing("", 3, 20000, 1).unwrap()], &[0.05, 0.0005]);
    assert_near(&[spacing("ImageJ=1\nunit=um", 3, 20000, 1).unwrap()], &[0.0005]);
}
