//! Files that hold several planes.

use super::*;

fn three_frames(changes: impl IntoIterator<Item = InMemElement>) -> Result<Vec<Picture>, Error> {
    let usual = [text(tags::NUMBER_OF_FRAMES, 3), words(&[1, 1, 2, 2, 3, 3])];
    read_bytes_by(hcv_io::read_all, &plain(usual.into_iter().chain(changes)))
}

#[test]
fn frames_in_time_are_pictures() {
    let all = hcv_io::read_all(case("cine.dcm")).unwrap();
    assert_eq!(levels(&all), [[0.0], [1.0], [2.0], [3.0], [4.0]]);
    assert_eq!(indices(&all)[4], [0, 4, 0]);
    assert_refused(hcv_io::read(case("cine.dcm")), ErrorKind::Several, "5 time points");
    let film = three_frames([text(tags::FRAME_TIME_VECTOR, r"0\9\9"), text(tags::SPACING_BETWEEN_SLICES, 4)]);
    assert_eq!(levels(&film.unwrap()), [[1.0], [2.0], [3.0]]);
}

#[test]
fn frames_make_a_volume_only_if_the_header_gives_them_a_depth() {
    assert_eq!(levels(&three_frames([text(tags::SLICE_THICKNESS, 4)]).unwrap()), [[1.0], [2.0], [3.0]]);
    for depth in [text(tags::SPACING_BETWEEN_SLICES, 4), text(tags::SLICE_LOCATION_VECTOR, r"1\5\9")] {
        let all = three_frames([depth]).unwrap();
        assert_eq!((levels(&all), all[0].spacing), (vec![vec![1.0, 2.0, 3.0]], Some([0.25, 0.5, 4.0])));
    }
    let list = |tag, values: [u16; 3]| DataElement::new(tag, VR::US, PrimitiveValue::U16(values[..].into()));
    let numbered = three_frames([list(tags::SLICE_VECTOR, [2, 1, 3])]).unwrap();
    assert_eq!((levels(&numbered), numbered[0].spacing), (vec![vec![2.0, 1.0, 3.0]], None));
    let heads = three_frames([list(tags::DETECTOR_VECTOR, [1, 1, 2])]).unwrap();
    assert_eq!(indices(&heads), [[0, 0, 0], [0, 0, 1], [0, 1, 0]]);
}

#[test]
fn planes_that_the_header_does_not_place_are_refused() {
    assert_refused(three_frames([text(tags::NUMBER_OF_FRAMES, 2)]), ErrorKind::Unsupported, "3 planes");
    let one_group = sequence(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, [text(tags::MODALITY, "MR")]);
    assert_refused(three_frames([one_group]), ErrorKind::Unsupported, "places only 1");
    assert_refused(hcv_io::read(case("uih_mosaic.dcm")), ErrorKind::Unsupported, "UIH mosaic");
}

/// Tiles of two pixels, two in a row, with the values 1, 2, 3 and 0.
fn mosaic(changes: impl IntoIterator<Item = InMemElement>) -> Picture {
    let usual = [short(tags::ROWS, 2), short(tags::COLUMNS, 4), words(&[1, 1, 2, 2, 3, 3, 0, 0])];
    read_bytes(&plain(usual.into_iter().chain(changes))).unwrap()
}

#[test]
fn a_uih_mosaic_gives_its_slices() {
    let positions = [0, 3, 6].map(|left| text(tags::IMAGE_POSITION_PATIENT, format!(r"{left}\7\9")));
    let volume = mosaic([
        text(tags::IMAGE_TYPE, r"ORIGINAL\PRIMARY\M\VFRAME"),
        text(Tag(0x0065, 0x0010), "Image Private Header"),
        sequence(Tag(0x0065, 0x1051), positions),
    ]);
    assert_eq!((volume.spacing, volume.orientation.unwrap().origin), (Some([0.25, 0.5, 3.0]), [-6.0, -7.0, 9.0]));
    assert_eq!(levels(&[volume]), [[3.0, 2.0, 1.0]]);
}

fn siemens_field(name: &str, values: &[&str]) -> Vec<u8> {
    let mut field = Vec::from(name);
    field.resize(84, 0);
    field[76] = values.len() as u8;
    for value in values {
        field.extend([value.len() as u32 + 1; 4].map(u32::to_le_bytes).as_flattened());
        field.extend(value.bytes().chain([0]));
        field.resize(field.len().next_multiple_of(4), 0);
    }
    field
}

#[test]
fn a_siemens_mosaic_gives_its_slices_in_either_direction() {
    for (direction, expected, right) in [("-1", [1.0, 2.0, 3.0], 0.0), ("1", [3.0, 2.0, 1.0], -6.0)] {
        let fields = [
            siemens_field("NumberOfImagesInMosaic", &["3", ""]),
            siemens_field("SliceNormalVector", &[direction, "0", "0"]),
        ];
        let volume = mosaic([
            text(tags::IMAGE_TYPE, r"ORIGINAL\PRIMARY\M\MOSAIC"),
            text(tags::IMAGE_POSITION_PATIENT, r"0\7\9"),
            text(tags::SPACING_BETWEEN_SLICES, 3),
            text(Tag(0x0029, 0x0010), "SIEMENS CSA HEADER"),
            bytes(Tag(0x0029, 0x1010), VR::OB, [&b"SV10"[..], &[0; 12], &fields.concat()].concat()),
        ]);
        assert_eq!(
            (volume.spacing, volume.orientation.unwrap().origin),
            (Some([0.25, 0.5, 3.0]), [right, -7.25, 8.75])
        );
        assert_eq!(levels(&[volume]), [expected]);
    }
}

#[test]
fn a_frame_rate_makes_a_film_despite_a_slice_spacing() {
    for rate in [tags::CINE_RATE, tags::RECOMMENDED_DISPLAY_FRAME_RATE] {
        let frames = [text(tags::NUMBER_OF_FRAMES, 2), words(&[1, 1, 2, 2])];
        let content = plain(frames.into_iter().chain([text(rate, 25), text(tags::SPACING_BETWEEN_SLICES, 2)]));
        assert_eq!(indices(&read_bytes_by(hcv_io::read_all, &content).unwrap()), [[0, 0, 0], [0, 1, 0]]);
    }
}
