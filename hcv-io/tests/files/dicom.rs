//! DICOM, on simulated files of two pixels.

use crate::support::*;
use dicom_core::value::{DataSetSequence, PixelFragmentSequence};
use dicom_core::{DataElement, PrimitiveValue, Tag, VR};
use dicom_dictionary_std::{tags, uids};
use dicom_object::mem::InMemElement;
use dicom_object::{FileMetaTableBuilder, InMemDicomObject};
use flate2::read::{DeflateDecoder, DeflateEncoder};
use hcv_io::{Error, ErrorKind, Picture};
use std::io::{Read, Write};
use std::path::PathBuf;

mod codecs;
mod folders;
mod frames;
mod regions;
mod repeats;

fn text(tag: Tag, value: impl ToString) -> InMemElement {
    DataElement::new(tag, VR::LO, value.to_string())
}

fn short(tag: Tag, value: u16) -> InMemElement {
    DataElement::new(tag, VR::US, PrimitiveValue::from(value))
}

fn words(values: &[u16]) -> InMemElement {
    DataElement::new(tags::PIXEL_DATA, VR::OW, PrimitiveValue::U16(values.into()))
}

fn sequence(tag: Tag, items: impl IntoIterator<Item = InMemElement>) -> InMemElement {
    let items: Vec<_> = items.into_iter().map(|element| InMemDicomObject::from_element_iter([element])).collect();
    DataElement::new(tag, VR::SQ, DataSetSequence::from(items))
}

fn saved(class: &str, syntax: &str, elements: impl IntoIterator<Item = InMemElement>) -> Vec<u8> {
    let meta = FileMetaTableBuilder::new().transfer_syntax(syntax).media_storage_sop_class_uid(class);
    let mut content = Vec::new();
    InMemDicomObject::from_element_iter(elements).with_meta(meta).unwrap().write_all(&mut content).unwrap();
    content
}

/// Its rows run to the patient's back and its columns downwards, so its normal points to the right.
fn image(syntax: &str, changes: impl IntoIterator<Item = InMemElement>) -> Vec<u8> {
    let usual = [
        text(tags::IMAGE_ORIENTATION_PATIENT, r"0\1\0\0\0\-1"),
        text(tags::PHOTOMETRIC_INTERPRETATION, "MONOCHROME2"),
        text(tags::PIXEL_SPACING, r"0.5\0.25"),
        short(tags::SAMPLES_PER_PIXEL, 1),
        short(tags::ROWS, 1),
        short(tags::COLUMNS, 2),
        short(tags::BITS_ALLOCATED, 16),
        words(&[1, 0xffff]),
    ];
    saved(uids::CT_IMAGE_STORAGE, syntax, usual.into_iter().chain(changes))
}

fn plain(changes: impl IntoIterator<Item = InMemElement>) -> Vec<u8> {
    image(uids::EXPLICIT_VR_LITTLE_ENDIAN, changes)
}

/// Its pixels and its instance number are `value`.
fn slice(series: u16, left: f64, value: u16) -> Vec<u8> {
    slice_with(series, left, value, [])
}

fn slice_with(series: u16, left: f64, value: u16, changes: impl IntoIterator<Item = InMemElement>) -> Vec<u8> {
    let usual = [
        text(tags::SERIES_INSTANCE_UID, series),
        text(tags::SERIES_NUMBER, series),
        text(tags::INSTANCE_NUMBER, value),
        text(tags::IMAGE_POSITION_PATIENT, format!(r"{left}\7\9")),
        words(&[value; 2]),
    ];
    plain(usual.into_iter().chain(changes))
}

/// The files are named 0, 1 and so on, in a subfolder, among what else a disc holds.
fn in_folder<T>(read: impl Fn(PathBuf) -> Result<T, Error>, files: &[Vec<u8>]) -> Result<T, Error> {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, content: &[u8]| std::fs::write(folder.path().join(name), content).unwrap();
    std::fs::create_dir(folder.path().join("scan")).unwrap();
    let index = [text(tags::FILE_SET_ID, "DISC")];
    write("DICOMDIR", &saved(uids::MEDIA_STORAGE_DIRECTORY_STORAGE, uids::EXPLICIT_VR_LITTLE_ENDIAN, index));
    for stray in ["scan/.DS_Store", "scan/._0.dcm", "scan/notes.txt"] {
        write(stray, b"\0\0\0\x01Bud1");
    }
    files.iter().enumerate().for_each(|(name, content)| write(&format!("scan/{name}"), content));
    read(folder.path().into())
}

fn first_column(picture: &Picture) -> Vec<f32> {
    gray(picture).into_iter().step_by(2).collect()
}

/// For each picture the value of each slice, which must be the same all over it.
fn levels(pictures: &[Picture]) -> Vec<Vec<f32>> {
    let of_picture = |picture: &Picture| {
        let shape = picture.pixels.shape();
        let values = gray(picture);
        let slices = values.chunks(shape.width * shape.height);
        slices.inspect(|slice| assert!(slice.iter().all(|&value| value == slice[0]))).map(|slice| slice[0]).collect()
    };
    pictures.iter().map(of_picture).collect()
}

fn indices(pictures: &[Picture]) -> Vec<[usize; 3]> {
    pictures.iter().map(|picture| [picture.index.series, picture.index.time, picture.index.channel]).collect()
}

fn bytes(tag: Tag, kind: VR, value: impl Into<Vec<u8>>) -> InMemElement {
    DataElement::new(tag, kind, PrimitiveValue::from(value.into()))
}

#[test]
fn monochrome1_and_the_stored_bits_are_display_hints() {
    let picture = hcv_io::read(case("mono1.dcm")).unwrap();
    assert_eq!(gray(&picture), [190.0; 24]);
    assert_eq!((picture.display.inverted, picture.display.range), (true, Some([-10.0, 8180.0])));
    assert_eq!(picture.to_gray8().unwrap().pixels().unwrap(), [249; 24]);
    let shown = |changes: &[InMemElement]| read_bytes(&plain(changes.to_vec())).unwrap().to_gray8().unwrap().into_vec();
    assert_eq!(shown(&[short(tags::BITS_STORED, 12)]).unwrap(), [0, 255]);
    assert_eq!(shown(&[short(tags::BITS_STORED, 12), text(tags::RESCALE_SLOPE, -1)]).unwrap(), [255, 0]);
    assert_eq!(shown(&[short(tags::PIXEL_REPRESENTATION, 1)]).unwrap(), [255, 0]);
}

#[test]
fn sequences_of_unknown_type_are_read() {
    assert_eq!(gray(&hcv_io::read(case("un_sequence.dcm")).unwrap()), [7.0; 24]);

    let open = |tag: [u8; 4]| [tag, [0xff; 4]].concat();
    let item = open([0xfe, 0xff, 0, 0xe0]);
    let ends = b"\xfe\xff\x0d\xe0\0\0\0\0\xfe\xff\xdd\xe0\0\0\0\0";
    let slope = b"\x28\0\x53\x10\x02\0\0\x003 ";
    let nested = [&item[..], &open([0x28, 0, 0x45, 0x91]), &item, slope, ends, ends].concat();
    let mut content = plain([bytes(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, VR::UN, nested.clone())]);
    assert_eq!(gray(&read_bytes(&content).unwrap()), [3.0, 196_605.0]);
    let start = content.windows(nested.len()).position(|window| window == nested).unwrap();
    content[start - 4..start].fill(0xff);
    assert_eq!(gray(&read_bytes(&content).unwrap()), [3.0, 196_605.0]);
    assert_no_cut_misleads(&content);
}

#[cfg(feature = "nifti")]
#[test]
fn a_tilted_gantry_is_saved_with_its_shear_and_with_a_square_qform() {
    let scan = hcv_io::read(case("tilt")).unwrap();
    let mut content = encoded("a.nii", &scan);
    let sheared = read_bytes(&content).unwrap();
    assert_near(&sheared.spacing.unwrap(), &[0.5, 0.5, 5.0]);
    assert_near(sheared.orientation.unwrap().axes[1..].as_flattened(), &[0.0, -0.939693, -0.34202, 0.0, 0.0, 1.0]);
    // Without the sform's code, the qform is read, as ITK does.
    content[254] = 0;
    let square = read_bytes(&content).unwrap();
    assert_near(&square.spacing.unwrap(), &[0.5, 0.5, 5.0 * 0.939693]);
    assert_near(
        square.orientation.unwrap().axes[1..].as_flattened(),
        &[0.0, -0.939693, -0.34202, 0.0, -0.34202, 0.939693],
    );
}

#[test]
fn stored_bits_sign_and_scale_are_applied_and_inversion_is_not() {
    let values =
        |more: &[InMemElement]| gray(&read_bytes(&plain([&[short(tags::BITS_STORED, 12)], more].concat())).unwrap());
    assert_eq!(values(&[]), [1.0, 4095.0]);
    assert_eq!(values(&[short(tags::PIXEL_REPRESENTATION, 1)]), [1.0, -1.0]);
    assert_eq!(values(&[text(tags::PHOTOMETRIC_INTERPRETATION, "MONOCHROME1")]), [1.0, 4095.0]);
    assert_eq!(values(&[text(tags::RESCALE_SLOPE, "0.5"), text(tags::RESCALE_INTERCEPT, "-10")]), [-9.5, 2037.5]);
}

#[test]
fn a_folder_is_sorted_by_position_and_placed_in_ras() {
    let files = [slice(1, 2.0, 1), slice(1, 4.0, 2), slice(1, 0.0, 3), slice(1, 2.0, 1)];
    let volume = in_folder(hcv_io::read, &files).unwrap();
    assert_eq!((first_column(&volume), volume.spacing), (vec![2.0, 1.0, 3.0], Some([0.25, 0.5, 2.0])));
    let orientation = volume.orientation.unwrap();
    assert_eq!(orientation.origin, [-4.0, -7.0, 9.0]);
    assert_near(orientation.axes.as_flattened(), &[0.0, -1.0, 0.0, 0.0, 0.0, -1.0, 1.0, 0.0, 0.0]);
}

#[test]
fn series_and_time_points_are_never_mixed() {
    let series = [slice(7, 0.0, 1), slice(5, 1.0, 2), slice(7, 2.0, 3), slice(5, 3.0, 4)];
    assert_refused(in_folder(hcv_io::read, &series), ErrorKind::Several, "series 5: ");
    let all = in_folder(hcv_io::read_all, &series).unwrap();
    assert_eq!(all.iter().map(first_column).collect::<Vec<_>>(), [[4.0, 2.0], [3.0, 1.0]]);
    assert_eq!(all[1].series.as_deref(), Some("7"));

    let times = [slice(1, 0.0, 4), slice(1, 1.0, 1), slice(1, 0.0, 2), slice(1, 1.0, 3)];
    assert_refused(in_folder(hcv_io::read, &times), ErrorKind::Several, "time points");
    let all = in_folder(hcv_io::read_all, &times).unwrap();
    assert_eq!(all.iter().map(first_column).collect::<Vec<_>>(), [[1.0, 2.0], [3.0, 4.0]]);
}

#[test]
fn slices_that_make_no_grid_are_named() {
    let gap = [slice(1, 0.0, 1), slice(1, 1.0, 2), slice(1, 3.0, 3)];
    assert_refused(in_folder(hcv_io::read, &gap), ErrorKind::Invalid, "are 2.000 mm apart, and others 1.000");
    assert_eq!(in_folder(hcv_io::read_all, &gap).unwrap().len(), 3);
    let twice = [slice(1, 0.0, 1), slice(1, 1.0, 2), slice(1, 1.0, 3)];
    assert_refused(in_folder(hcv_io::read, &twice), ErrorKind::Invalid, "at one position");
    assert_refused(in_folder(hcv_io::read, &[plain([]), plain([words(&[5, 6])])]), ErrorKind::Several, "unrelated");
    assert_refused(in_folder(hcv_io::read, &[]), ErrorKind::Empty, "no DICOM image");
}

#[test]
fn a_cut_slice_fails_its_folder() {
    let last = slice(1, 2.0, 3);
    for length in (132..last.len()).step_by(2) {
        let outcome = in_folder(hcv_io::read, &[slice(1, 0.0, 1), slice(1, 1.0, 2), last[..length].into()]);
        assert!(outcome.is_err(), "{length}");
    }
}

#[test]
fn enhanced_frames_are_sorted_by_their_own_positions() {
    let at =
        |left| sequence(tags::PLANE_POSITION_SEQUENCE, [text(tags::IMAGE_POSITION_PATIENT, format!(r"{left}\0\0"))]);
    let scale = sequence(tags::PIXEL_VALUE_TRANSFORMATION_SEQUENCE, [text(tags::RESCALE_SLOPE, 10)]);
    let volume = read_bytes(&plain([
        text(tags::NUMBER_OF_FRAMES, 3),
        sequence(tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, [scale]),
        sequence(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, [at(0), at(6), at(3)]),
        words(&[1, 1, 2, 2, 3, 3]),
    ]));
    assert_eq!(
        volume.map(|volume| (first_column(&volume), volume.spacing)).unwrap(),
        (vec![20.0, 30.0, 10.0], Some([0.25, 0.5, 3.0]))
    );
}

#[test]
fn compressed_frames_are_decoded_or_named() {
    let header = [2u32, 64, 66].into_iter().chain([0; 13]).flat_map(u32::to_le_bytes);
    let fragment: Vec<u8> = header.chain([0xff, 1, 1, 5, 6, 0x80]).collect();
    let pixels = [DataElement::new(tags::PIXEL_DATA, VR::OB, PixelFragmentSequence::new_fragments(vec![fragment]))];
    let runs = image(uids::RLE_LOSSLESS, pixels.clone());
    assert_eq!(gray(&read_bytes(&runs).unwrap()), [261.0, 262.0]);
    assert_no_cut_misleads(&runs);
    assert_refused(read_bytes(&image(uids::JPEGLS_LOSSLESS, pixels.clone())), ErrorKind::Invalid, "JPEG-LS");
    assert_refused(read_bytes(&image(uids::MPEG2MPML, pixels.clone())), ErrorKind::Unsupported, "MPEG2");
    let wider = pixels.into_iter().chain([short(tags::COLUMNS, 3)]);
    assert_refused(read_bytes(&image(uids::RLE_LOSSLESS, wider)), ErrorKind::Invalid, "RLE data does not hold 3x1");
}

#[test]
fn a_file_needs_no_preamble() {
    let content = plain([text(tags::MODALITY, "CT")]);
    let data_set = content.windows(4).position(|tag| tag == [8, 0, 0x60, 0]).unwrap();
    for start in [132, data_set] {
        assert_eq!(gray(&read_bytes(&content[start..]).unwrap()), [1.0, 65535.0]);
    }
}

#[test]
fn variants_and_damage_are_named() {
    let with = |change| read_bytes(&plain([change]));
    assert_refused(with(text(tags::IMAGE_TYPE, r"ORIGINAL\MOSAIC")), ErrorKind::Unsupported, "mosaic");
    assert_refused(with(short(tags::BITS_ALLOCATED, 1)), ErrorKind::Unsupported, "1-bit");
    assert_refused(with(text(tags::RESCALE_SLOPE, "1,5")), ErrorKind::Invalid, "1,5");
    assert_refused(with(text(tags::NUMBER_OF_FRAMES, 2)), ErrorKind::Invalid, "has 4 bytes");
    assert_refused(with(text(tags::NUMBER_OF_FRAMES, 2_000_000_000)), ErrorKind::Limit, "frames are past");
}

#[test]
fn a_length_beyond_the_file_is_refused_before_it_is_allocated() {
    let mut content = plain([]);
    let length = content.len() - 8;
    content[length..][..4].copy_from_slice(&4_000_000_000u32.to_le_bytes());
    assert_refused(read_bytes(&content), ErrorKind::Invalid, "claims 4000000000 bytes");
}

#[test]
fn a_deflated_file_is_held_to_its_inflated_length() {
    let wide = [short(tags::COLUMNS, 5000), words(&[7; 5000])];
    let content = image(uids::DEFLATED_EXPLICIT_VR_LITTLE_ENDIAN, wide);
    assert!(content.len() < 5000);
    assert_eq!(gray(&read_bytes(&content).unwrap()), [7.0; 5000]);

    let meta_length = u32::from_le_bytes(content[140..144].try_into().unwrap());
    let (meta, deflated) = content.split_at(144 + meta_length as usize);
    let mut data_set = Vec::new();
    DeflateDecoder::new(deflated).read_to_end(&mut data_set).unwrap();
    // Some writers flush the stream and never end it.
    let mut unended = flate2::write::DeflateEncoder::new(meta.to_vec(), Default::default());
    unended.write_all(&data_set).and_then(|()| unended.flush()).unwrap();
    assert_eq!(gray(&read_bytes(unended.get_ref()).unwrap()), [7.0; 5000]);

    let length = data_set.len() - 10_004;
    data_set[length..][..4].copy_from_slice(&4_000_000_000u32.to_le_bytes());
    let mut damaged = meta.to_vec();
    DeflateEncoder::new(&data_set[..], Default::default()).read_to_end(&mut damaged).unwrap();
    assert_refused(read_bytes(&damaged), ErrorKind::Invalid, "claims 4000000000 bytes");
}
