//! NIfTI.

use crate::support::*;
use hcv_io::{ErrorKind, Orientation, Picture, Pixels, Space};
use std::io::Read;

const SHAPE: [usize; 3] = [5, 4, 3];

/// Four voxels of `i16`, 1 to 4, with these bytes of the header replaced.
fn file(changes: &[(usize, &[u8])]) -> Vec<u8> {
    let mut content = encoded("a.nii", hcv::Image::from_vec([2, 1, 2], vec![1i16, 2, 3, 4]).unwrap());
    changes.iter().for_each(|&(start, bytes)| content[start..][..bytes.len()].copy_from_slice(bytes));
    content
}

#[test]
fn pixel_types_survive_plain_and_zipped() {
    let all =
        [ramp(SHAPE, |v| v as i8), ramp(SHAPE, |v| v as u16), ramp(SHAPE, f64::from), ramp(SHAPE, |v| [v as u8, 1, 2])];
    for (pixels, name) in all.iter().zip(["a.nii", "a.nii.gz"].iter().cycle()) {
        let picture = read_bytes(&encoded(name, pixels.clone())).unwrap();
        assert_same(&picture.pixels, pixels);
        assert_eq!((picture.spacing, picture.orientation), (None, None));
    }
}

#[test]
fn the_matrix_and_the_quaternion_each_keep_the_orientation() {
    let half_turn = [[-1.0, 0.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0]];
    let mirrored = [[0.0, 0.6, 0.8], [1.0, 0.0, 0.0], [0.0, -0.8, 0.6]];
    for axes in [half_turn, mirrored] {
        let mut picture = Picture::from(ramp(SHAPE, |v| v as u8));
        let mut orientation = Orientation::new([1.5, -2.0, 3.0], axes);
        orientation.space = Space::Mni;
        (picture.spacing, picture.orientation) = (Some([0.5, 3.0, 2.5]), Some(orientation));
        for code in [252, 254] {
            let mut content = encoded("a.nii", &picture);
            content[code] = 0;
            let read = read_bytes(&content).unwrap();
            assert_near(&read.spacing.unwrap(), &[0.5, 3.0, 2.5]);
            assert_near(read.orientation.unwrap().axes.as_flattened(), axes.as_flattened());
            assert_eq!(read.orientation.map(|read| (read.origin, read.space)), Some((orientation.origin, Space::Mni)));
        }
    }
}

#[test]
fn a_slope_of_0_or_nan_means_none() {
    let scaled = |slope: f32| read_bytes(&file(&[(112, &slope.to_le_bytes()), (116, &10f32.to_le_bytes())])).unwrap();
    assert_eq!(gray(&scaled(0.5)), [10.5, 11.0, 11.5, 12.0]);
    for slope in [0.0, f32::NAN] {
        assert!(matches!(scaled(slope).pixels, Pixels::I16(image) if image.pixels().unwrap() == [1, 2, 3, 4]));
    }
}

#[test]
fn units_become_millimetres() {
    assert_eq!(read_bytes(&file(&[(123, &[3])])).unwrap().spacing, Some([0.001; 3]));
}

#[test]
fn a_time_series_is_its_volumes() {
    let content = file(&[(40, &[4, 0, 2, 0, 1, 0, 1, 0, 2, 0])]);
    assert_refused(read_bytes(&content), ErrorKind::Several, "2 volumes, as a 4-D");
    let volumes = read_bytes_by(hcv_io::read_all, &content).unwrap();
    assert_eq!(volumes.iter().map(gray).collect::<Vec<_>>(), [[1.0, 2.0], [3.0, 4.0]]);
}

#[test]
fn the_fourth_axis_is_time_and_the_fifth_or_a_spectrum_is_channels() {
    let found = |changes: &[(usize, &[u8])]| {
        let pictures = read_bytes_by(hcv_io::read_all, &file(changes)).unwrap();
        Vec::from_iter(pictures.iter().map(|picture| (picture.index.time, picture.index.channel, gray(picture)[0])))
    };
    let both = found(&[(40, &[5, 0, 1, 0, 1, 0, 1, 0, 2, 0, 2, 0])]);
    assert_eq!(both, [(0, 0, 1.0), (0, 1, 3.0), (1, 0, 2.0), (1, 1, 4.0)]);
    let four_axes = (40, &[4, 0, 2, 0, 1, 0, 1, 0, 2, 0][..]);
    assert_eq!(found(&[four_axes, (123, &[2 + 8])]), [(0, 0, 1.0), (1, 0, 3.0)]);
    assert_eq!(found(&[four_axes, (123, &[2 + 40])]), [(0, 0, 1.0), (0, 1, 3.0)]);
}

fn zipped(content: &[u8]) -> Vec<u8> {
    let mut zipped = Vec::new();
    flate2::read::GzEncoder::new(content, Default::default()).read_to_end(&mut zipped).unwrap();
    zipped
}

#[test]
fn a_pair_is_read_by_either_name_plain_or_zipped() {
    let expected = hcv::Image::from_fn([2, 3, 4], |x, y, z| (x + 10 * y + 100 * z) as f32);
    for names in [["a.hdr", "a.img"], ["a.b.hdr.gz", "a.b.img.gz"], ["a.hdr", "a.img.gz"], ["A.HDR", "A.IMG"]] {
        let folder = tempfile::tempdir().unwrap();
        let paths = names.map(|name| folder.path().join(name));
        for (path, source) in paths.iter().zip(["pair.hdr", "pair.img"]) {
            let content = std::fs::read(case(source)).unwrap();
            std::fs::write(path, if path.extension().unwrap() == "gz" { zipped(&content) } else { content }).unwrap();
        }
        for path in &paths {
            let picture = hcv_io::read(path).unwrap();
            assert_eq!((picture.pixels.shape(), &gray(&picture)[..]), (expected.shape(), expected.pixels().unwrap()));
        }
        assert!(hcv_io::check_distinct([&paths[0]], [&paths[1]]).is_err());
    }
}

#[test]
fn the_samples_of_a_pair_start_at_its_offset_and_must_be_whole() {
    let folder = tempfile::tempdir().unwrap();
    let header = folder.path().join("a.hdr");
    std::fs::write(&header, &file(&[(344, b"ni1"), (108, &2f32.to_le_bytes())])[..348]).unwrap();
    let samples = [9, 9, 5, 0, 6, 0, 7, 0, 8, 0];
    std::fs::write(folder.path().join("a.img"), samples).unwrap();
    assert_eq!(gray(&hcv_io::read(&header).unwrap()), [5.0, 6.0, 7.0, 8.0]);
    std::fs::write(folder.path().join("a.img"), &samples[..9]).unwrap();
    assert_refused(hcv_io::read(&header), ErrorKind::Invalid, "a.img: the file is truncated");
}

#[test]
fn variants_and_damage_are_named() {
    assert_refused(read_bytes(&file(&[(70, &[32])])), ErrorKind::Unsupported, "complex");
    assert_refused(read_bytes(&file(&[(344, b"ni1")])), ErrorKind::Invalid, "no .img");
    assert_refused(read_bytes(&file(&[(344, &[0; 4])])), ErrorKind::Unsupported, "Analyze");
    assert_refused(read_bytes(&file(&[(42, &[0x7f; 6])])), ErrorKind::Limit, "2^40 pixels");
    let mut zipped = encoded("a.nii.gz", ramp(SHAPE, |v| v));
    assert_no_cut_misleads(&zipped);
    assert_no_cut_misleads(&file(&[]));
    let sum = zipped.len() - 8;
    zipped[sum] ^= 1;
    assert_refused(read_bytes(&zipped), ErrorKind::Invalid, "checksum");
}

#[test]
fn the_calibrated_range_is_shown_and_saved() {
    let [slope, greatest, least] = [10f32, 30.0, 10.0].map(f32::to_le_bytes);
    let picture = read_bytes(&file(&[(112, &slope), (124, &greatest), (128, &least)])).unwrap();
    assert_eq!(gray(&picture), [10.0, 20.0, 30.0, 40.0]);
    assert_eq!(picture.to_gray8().unwrap().pixels().unwrap(), [0, 128, 255, 255]);
    assert_eq!(read_bytes(&encoded("a.nii", &picture)).unwrap().display.range, Some([10.0, 30.0]));
    assert_eq!(read_bytes(&file(&[])).unwrap().display.range, None);

    let mut second = [&540u32.to_le_bytes()[..], b"n+2\0\r\n\x1a\n\x02\0", &[0; 530], &[7]].concat();
    (second[16], second[24]) = (1, 1);
    second[192..208].copy_from_slice([9f64, 5.0].map(f64::to_le_bytes).as_flattened());
    let picture = read_bytes(&second).unwrap();
    assert_eq!((gray(&picture), picture.display.range), (vec![7.0], Some([5.0, 9.0])));
}
