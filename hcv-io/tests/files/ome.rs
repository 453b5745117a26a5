//! OME-TIFF, in one file and in sets.

use crate::stacks::{all_of, counted, planes, read_counted};
use crate::support::*;
use crate::tiff::pages;
use hcv_io::ErrorKind;
use std::fs;
use tiff::tags::Tag;

fn xml(root: &str, pixels: &str, inside: &str) -> String {
    format!(r#"<OME {root}><Image><Pixels DimensionOrder="XYZCT" {pixels}>{inside}</Pixels></Image></OME>"#)
}

#[test]
fn micro_manager_has_two_descriptions() {
    for (name, channels) in [("micro_manager.ome.tif", vec![0]), ("micro_manager_channels.ome.tif", vec![0, 1])] {
        let pictures = all_of(name);
        assert_eq!(pictures.iter().map(|picture| picture.index.channel).collect::<Vec<_>>(), channels);
        for picture in pictures {
            assert_eq!((picture.pixels.shape(), picture.spacing), ([96, 96].into(), Some([0.0005; 3])));
        }
    }
}

#[test]
fn prefixes_foreign_bytes_and_plane_maps_are_read() {
    for name in ["ome_latin1.ome.tif", "ome_prefix.ome.tif", "ome_plane_map.ome.tif"] {
        let pictures = all_of(name);
        assert_eq!(planes(&pictures), [([0, 0, 0], vec![10, 11]), ([0, 0, 1], vec![200, 201])], "{name}");
        assert_eq!(pictures[1].spacing, Some([0.0005, 0.0005, 0.002]));
    }
    let mut latin1 = counted(1, &xml("", r##"PhysicalSizeX="2" PhysicalSizeXUnit="#m" PhysicalSizeY="2""##, ""));
    *latin1.iter_mut().find(|byte| **byte == b'#').unwrap() = 0xb5;
    assert_eq!(read_bytes(&latin1).unwrap().spacing, Some([0.002; 3]));
}

#[test]
fn each_image_is_a_series() {
    let expected = [([0, 0, 0], vec![10]), ([0, 0, 1], vec![11]), ([1, 0, 0], vec![20]), ([1, 0, 1], vec![21])];
    assert_eq!(planes(&all_of("ome_two_positions.ome.tif")), expected);
    assert_refused(hcv_io::read(case("ome_two_positions.ome.tif")), ErrorKind::Several, "2 series, 2 channels");
    let [coarse, fine] = &all_of("ome_two_sizes.ome.tif")[..] else { panic!("not two volumes") };
    assert_eq!([coarse, fine].map(|picture| picture.pixels.shape()), [[6, 4, 2].into(), [8, 8, 2].into()]);
    assert_near(&[coarse.spacing.unwrap(), fine.spacing.unwrap()].concat(), &[[0.001; 3], [0.0001; 3]].concat());
    assert_eq!(fine.series.as_deref(), Some("Image1"));
}

#[test]
fn channels_have_names_and_significant_bits() {
    let description =
        xml("", r#"SizeC="2" SignificantBits="12""#, r#"<Channel Name="A &amp; B"/><Channel/><TiffData/>"#);
    let white = 4095u16.to_ne_bytes();
    let file = pages(&[&white, &white], &description, &[(Tag::ImageWidth, &[1]), (Tag::BitsPerSample, &[16])]);
    let channels = read_bytes_by(hcv_io::read_all, &file).unwrap();
    assert_eq!([&channels[0].channel_name, &channels[1].channel_name], [&Some("A & B".into()), &None]);
    assert_eq!(channels[1].to_gray8().unwrap().pixels().unwrap(), [255]);
}

#[test]
fn a_volume_without_its_z_step_has_no_spacing() {
    let description = xml("", r#"SizeZ="2" PhysicalSizeX="1" PhysicalSizeY="1""#, "<TiffData/>");
    assert_eq!(read_counted(2, &description).unwrap()[0].spacing, None);
}

#[test]
fn xml_that_contradicts_the_pages_is_refused() {
    for (pixels, inside, kind, words) in [
        (r#"SizeZ="1""#, "<TiffData/>", ErrorKind::Unsupported, "places only 1"),
        (r#"SizeZ="3""#, "<TiffData/>", ErrorKind::Unsupported, "3 pages"),
        (r#"SizeZ="2" SizeX="5""#, "<TiffData/>", ErrorKind::Invalid, "SizeX"),
        (r#"SizeZ="2""#, r#"<TiffData IFD="0"/><TiffData IFD="1"/>"#, ErrorKind::Invalid, "two planes at z 0"),
        (r#"SizeZ="2""#, r#"<TiffData IFD="7"/>"#, ErrorKind::Invalid, "page 7"),
        (r#"SizeZ="2""#, r#"<TiffData FirstZ="2"/>"#, ErrorKind::Invalid, "FirstZ"),
        (r#"SizeZ="2""#, "<TiffData>", ErrorKind::Invalid, "malformed"),
        (r#"SizeZ="2""#, "<ModuloAlongZ/>", ErrorKind::Unsupported, "ModuloAlongZ"),
        (r#"SizeT="99999999999""#, "<TiffData/>", ErrorKind::Limit, "planes are past"),
    ] {
        assert_refused(read_counted(2, &xml("", pixels, inside)), kind, words);
    }
}

fn in_two_files(root: &str, second: &str) -> String {
    let data = |z, name, uuid| format!(r#"<TiffData FirstZ="{z}"><UUID FileName="{name}">{uuid}</UUID></TiffData>"#);
    xml(root, r#"SizeZ="2""#, &[data(0, "a.ome.tif", "urn:a"), data(1, second, "urn:b")].concat())
}

#[test]
fn any_file_of_a_set_gives_the_whole_set() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let whole = |uuid| in_two_files(&format!(r#"UUID="{uuid}""#), "b.ome.tif");
    let pointer = |uuid, name| format!(r#"<OME UUID="{uuid}"><BinaryOnly MetadataFile="{name}"/></OME>"#);
    fs::write(at("set.companion.ome"), whole("urn:c")).unwrap();
    for (first, second) in [
        (whole("urn:a"), whole("urn:b")),
        (whole("urn:a"), pointer("urn:b", "a.ome.tif")),
        (pointer("urn:a", "set.companion.ome"), pointer("urn:b", "set.companion.ome")),
    ] {
        fs::write(at("a.ome.tif"), pages(&[&[1]], &first, &[])).unwrap();
        fs::write(at("b.ome.tif"), pages(&[&[2]], &second, &[])).unwrap();
        fs::copy(at("b.ome.tif"), at("renamed.tif")).unwrap();
        for name in ["a.ome.tif", "b.ome.tif", "renamed.tif", "set.companion.ome"] {
            assert_eq!(gray(&hcv_io::read(at(name)).unwrap()), [1.0, 2.0], "{name}");
        }
        assert!(hcv_io::check_distinct([at("a.ome.tif")], [at("b.ome.tif")]).is_err());
        assert!(hcv_io::check_distinct([at("a.ome.tif")], [at("renamed.tif")]).is_ok());
    }
}

#[test]
fn a_set_with_a_missing_or_foreign_file_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let read_with = |second: &str| {
        let path = folder.path().join("a.ome.tif");
        fs::write(&path, counted(1, &in_two_files(r#"UUID="urn:a""#, second))).unwrap();
        hcv_io::read(path)
    };
    assert_refused(read_with("b.ome.tif"), ErrorKind::Io(std::io::ErrorKind::NotFound), "planes in b.ome.tif");
    assert_refused(read_with("../b.ome.tif"), ErrorKind::Unsupported, "outside");
    fs::write(folder.path().join("b.ome.tif"), counted(1, &xml(r#"UUID="urn:z""#, "", ""))).unwrap();
    assert_refused(read_with("b.ome.tif"), ErrorKind::Invalid, "another set");
}
