//! Several images at one position.

use super::*;

/// Two volumes of two slices, whose instance numbers would mix them. `mark` is given the volume and the slice.
fn jumbled(mark: impl Fn(u16, u16) -> Vec<InMemElement>) -> Vec<Picture> {
    let file = |(number, (volume, z)): (usize, (u16, u16))| {
        let changes = mark(volume, z).into_iter().chain([text(tags::INSTANCE_NUMBER, number)]);
        slice_with(1, -f64::from(z), 10 * volume + z, changes)
    };
    let files = Vec::from_iter([(1, 0), (0, 0), (0, 1), (1, 1)].into_iter().enumerate().map(file));
    let all = in_folder(hcv_io::read_all, &files).unwrap();
    assert_eq!(levels(&all), [[0.0, 1.0], [10.0, 11.0]]);
    all
}

fn names(pictures: &[Picture]) -> Vec<&str> {
    pictures.iter().map(|picture| picture.channel_name.as_deref().unwrap()).collect()
}

#[test]
fn echoes_are_channels_whatever_the_instance_numbers() {
    let all = hcv_io::read_all(case("echoes_jumbled")).unwrap();
    assert_eq!(levels(&all), [[100.0, 101.0, 102.0, 103.0], [200.0, 201.0, 202.0, 203.0]]);
    assert_eq!(indices(&all), [[0, 0, 0], [0, 0, 1]]);
    assert_eq!(names(&all)[0], "echo 1, TE 10 ms");
    assert_refused(hcv_io::read(case("echoes_jumbled")), ErrorKind::Several, "2 channels");
}

#[test]
fn settings_and_the_parts_of_a_complex_image_are_channels() {
    let cases = [
        (tags::ECHO_TIME, ["9.5", "12"], ["TE 9.5 ms", "TE 12 ms"]),
        (tags::INVERSION_TIME, ["90", "100"], ["TI 90 ms", "TI 100 ms"]),
        (tags::COMPLEX_IMAGE_COMPONENT, ["REAL", "IMAGINARY"], ["REAL", "IMAGINARY"]),
        (tags::IMAGE_TYPE, [r"ORIGINAL\M", r"DERIVED\P"], [r"ORIGINAL\M", r"DERIVED\P"]),
    ];
    for (tag, values, expected) in cases {
        let all = jumbled(|volume, _| vec![text(tag, values[usize::from(volume)])]);
        assert_eq!((indices(&all), names(&all)), (vec![[0, 0, 0], [0, 0, 1]], expected.into()));
    }
}

#[test]
fn times_and_diffusion_come_before_the_instance_number() {
    let times = [[0, 0, 0], [0, 1, 0]];
    for tag in [tags::TEMPORAL_POSITION_IDENTIFIER, tags::ACQUISITION_NUMBER, tags::DIFFUSION_B_VALUE] {
        assert_eq!(indices(&jumbled(|volume, _| vec![text(tag, 9 + volume)])), times);
    }
    for tag in [tags::ACQUISITION_TIME, tags::TRIGGER_TIME, tags::ACQUISITION_NUMBER] {
        assert_eq!(indices(&jumbled(|volume, z| vec![text(tag, format!("10150{}", volume * (2 + z)))])), times);
    }
    let direction = |volume, _| vec![text(tags::DIFFUSION_GRADIENT_ORIENTATION, format!(r"0\{volume}\1"))];
    assert_eq!(indices(&jumbled(direction)), times);
    let untyped = |volume, _| {
        let b_value = bytes(Tag(0x0019, 0x110c), VR::UN, ["50", "1000"][usize::from(volume)]);
        vec![text(Tag(0x0019, 0x0011), "SIEMENS MR HEADER"), b_value]
    };
    assert_eq!(indices(&jumbled(untyped)), times);
}

#[test]
fn diffusion_volumes_keep_the_order_of_numbers_that_agree() {
    let file = |left, number, b_value| slice_with(1, left, number, [text(tags::DIFFUSION_B_VALUE, b_value)]);
    let files = [file(1.0, 1, 1000), file(0.0, 2, 1000), file(1.0, 3, 0), file(0.0, 4, 0)];
    assert_eq!(levels(&in_folder(hcv_io::read_all, &files).unwrap()), [[1.0, 2.0], [3.0, 4.0]]);
}

#[test]
fn what_varies_within_a_volume_does_not_part_it() {
    for tag in [tags::ACQUISITION_NUMBER, tags::ECHO_TIME, tags::TRIGGER_TIME, tags::IMAGE_TYPE] {
        let files = [0, 1, 2].map(|z| slice_with(1, -f64::from(z), z, [text(tag, z / 2)]));
        assert_eq!(first_column(&in_folder(hcv_io::read, &files).unwrap()), [0.0, 1.0, 2.0]);
    }
}

#[test]
fn the_last_volume_of_a_stopped_scan_is_shorter() {
    let file = |left, number, turn| slice_with(1, left, number, [text(tags::ACQUISITION_NUMBER, turn)]);
    let all = in_folder(hcv_io::read_all, &[file(1.0, 1, 1), file(0.0, 2, 1), file(1.0, 3, 2)]).unwrap();
    assert_eq!((levels(&all), indices(&all)), (vec![vec![1.0, 2.0], vec![3.0]], vec![[0, 0, 0], [0, 1, 0]]));
}

#[test]
fn enhanced_frames_are_grouped_by_their_own_echo_and_time() {
    let order = [[1, 1, 0], [0, 0, 1], [1, 0, 1], [0, 1, 1], [0, 0, 0], [1, 1, 1], [0, 1, 0], [1, 0, 0]];
    let groups = order.map(|[time, echo, z]: [u16; 3]| {
        InMemDicomObject::from_element_iter([
            sequence(tags::FRAME_CONTENT_SEQUENCE, [text(tags::TEMPORAL_POSITION_INDEX, time + 1)]),
            sequence(tags::MR_ECHO_SEQUENCE, [text(tags::EFFECTIVE_ECHO_TIME, 5 + 5 * echo)]),
            sequence(tags::PLANE_POSITION_SEQUENCE, [text(tags::IMAGE_POSITION_PATIENT, format!(r"-{z}\0\0"))]),
        ])
    });
    let content = plain([
        text(tags::NUMBER_OF_FRAMES, 8),
        DataElement::new(tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, VR::SQ, DataSetSequence::from(groups.to_vec())),
        words(order.map(|[time, echo, z]| [100 * time + 10 * echo + z; 2]).as_flattened()),
    ]);
    let all = read_bytes_by(hcv_io::read_all, &content).unwrap();
    assert_eq!(levels(&all), [[0.0, 1.0], [10.0, 11.0], [100.0, 101.0], [110.0, 111.0]]);
    assert_eq!(indices(&all), [[0, 0, 0], [0, 0, 1], [0, 1, 0], [0, 1, 1]]);
}

#[test]
fn further_settings_part_volumes() {
    for (tag, index) in [
        (tags::FLIP_ANGLE, [0, 0, 1]),
        (tags::KVP, [0, 0, 1]),
        (tags::CONVOLUTION_KERNEL, [0, 0, 1]),
        (tags::ASL_CONTEXT, [0, 0, 1]),
        (tags::REPETITION_TIME, [0, 1, 0]),
        (tags::FRAME_OF_REFERENCE_UID, [0, 1, 0]),
        (tags::NOMINAL_PERCENTAGE_OF_CARDIAC_PHASE, [0, 1, 0]),
        (tags::NOMINAL_PERCENTAGE_OF_RESPIRATORY_PHASE, [0, 1, 0]),
    ] {
        assert_eq!(indices(&jumbled(|volume, _| vec![text(tag, 9 + volume)])), [[0; 3], index], "{tag}");
    }
}

#[test]
fn the_private_attributes_of_each_maker_part_volumes() {
    let (channels, times) = ([0, 0, 1], [0, 1, 0]);
    for (group, creator, places, index) in [
        (0x0043, "GEMS_PARM_01", &[0x2f][..], channels),
        (0x0043, "GEMS_PARM_01", &[0x39], times),
        (0x0019, "GEMS_ACQU_01", &[0xbb, 0xbc, 0xbd], times),
        (0x0051, "SIEMENS MR HEADER", &[0x0f], channels),
        (0x0019, "SIEMENS MR HEADER", &[0x0c, 0x0e], times),
        (0x2001, "Philips Imaging DD 001", &[0x03], times),
        (0x2005, "Philips MR Imaging DD 005", &[0x29], channels),
        (0x2005, "Philips MR Imaging DD 005", &[0x12, 0x13], times),
        (0x2005, "Philips MR Imaging DD 006", &[0x96], times),
        (0x0065, "Image Private Header", &[0x0a, 0x37], times),
    ] {
        for place in places {
            let mark = |volume, _| vec![text(Tag(group, 0x10), creator), text(Tag(group, 0x1000 + place), volume)];
            assert_eq!(indices(&jumbled(mark)), [[0; 3], index], "{creator} {place:x}");
        }
    }
}

#[test]
fn numbers_alone_must_follow_the_volumes_or_the_positions() {
    let numbered = |numbers: [u16; 6]| {
        Vec::from_iter(numbers.into_iter().zip([2.0, 2.0, 1.0, 1.0, 0.0, 0.0]).map(|(n, left)| slice(1, left, n)))
    };
    let read = |numbers| levels(&in_folder(hcv_io::read_all, &numbered(numbers)).unwrap());
    assert_eq!(read([1, 4, 3, 6, 2, 5]), [[1.0, 3.0, 2.0], [4.0, 6.0, 5.0]]);
    assert_eq!(read([1, 2, 3, 4, 5, 6]), [[1.0, 3.0, 5.0], [2.0, 4.0, 6.0]]);
    let jumbled = [1, 2, 3, 5, 4, 6];
    assert_refused(in_folder(hcv_io::read, &numbered(jumbled)), ErrorKind::Invalid, "only their numbers tell");
    assert_eq!(read(jumbled).len(), 6);
}
