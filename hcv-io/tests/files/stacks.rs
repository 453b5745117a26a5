//! The stacks of ImageJ, tifffile and MetaMorph.

use crate::support::*;
use crate::tiff::pages;
use hcv_io::{ErrorKind, Picture, Pixels};
use tiff::tags::Tag;

/// The series, time and channel of each picture, with the one value of each of its slices.
pub fn planes(pictures: &[Picture]) -> Vec<([usize; 3], Vec<u16>)> {
    let planes = |picture: &Picture| {
        let shape = picture.pixels.shape();
        let level = |slice: &[f32]| {
            assert!(slice.iter().all(|&value| value == slice[0]), "{slice:?}");
            slice[0] as u16
        };
        let levels = gray(picture).chunks(shape.width * shape.height).map(level).collect();
        ([picture.index.series, picture.index.time, picture.index.channel], levels)
    };
    pictures.iter().map(planes).collect()
}

pub fn all_of(name: &str) -> Vec<Picture> {
    hcv_io::read_all(case(name)).unwrap()
}

/// Pages of one pixel, with the values from 1 up.
pub fn counted(count: u8, description: &str) -> Vec<u8> {
    let values: Vec<_> = (1..=count).collect();
    pages(&values.chunks(1).collect::<Vec<_>>(), description, &[])
}

pub fn read_counted(count: u8, description: &str) -> Result<Vec<Picture>, hcv_io::Error> {
    read_bytes_by(hcv_io::read_all, &counted(count, description))
}

#[test]
fn only_z_makes_a_volume() {
    assert_eq!(planes(&all_of("imagej_time.tif")), [([0, 0, 0], vec![1]), ([0, 1, 0], vec![2]), ([0, 2, 0], vec![3])]);
    assert_refused(hcv_io::read(case("imagej_time.tif")), ErrorKind::Several, "3 time points");
    assert_eq!(planes(&all_of("shaped_zc.tif")), [([0, 0, 0], vec![10, 11]), ([0, 0, 1], vec![200, 201])]);
    assert_eq!(
        planes(&read_counted(8, "ImageJ=1\nimages=8\nchannels=2\nslices=2\nframes=2").unwrap()),
        [([0, 0, 0], vec![1, 3]), ([0, 0, 1], vec![2, 4]), ([0, 1, 0], vec![5, 7]), ([0, 1, 1], vec![6, 8])]
    );
    assert_eq!(planes(&read_counted(2, "ImageJ=1\nimages=2").unwrap()), [([0; 3], vec![1, 2])]);
}

#[test]
fn planes_behind_one_directory_are_read() {
    for (name, count) in [("imagej_one_ifd.tif", 3), ("metamorph.stk", 3), ("shaped_one_ifd.tif", 5)] {
        assert_eq!(planes(&all_of(name)), [([0; 3], (1..=count).collect())], "{name}");
        let content = std::fs::read(case(name)).unwrap();
        assert_refused(read_bytes(&content[..content.len() - 20]), ErrorKind::Invalid, "truncated");
    }
    assert_near(&all_of("imagej_one_ifd.tif")[0].spacing.unwrap(), &[0.0005, 0.0005, 0.001]);
    assert_refused(read_counted(1, "ImageJ=1\nimages=9000000000"), ErrorKind::Limit, "planes are past");
}

#[test]
fn metamorph_planes_at_one_height_are_time_points() {
    let mut content = std::fs::read(case("metamorph.stk")).unwrap();
    // Each record starts with the plane's distance.
    (0..3).for_each(|plane| content[160 + 24 * plane] = 0);
    let pictures = read_bytes_by(hcv_io::read_all, &content).unwrap();
    assert_eq!(planes(&pictures), [([0, 0, 0], vec![1]), ([0, 1, 0], vec![2]), ([0, 2, 0], vec![3])]);
}

#[test]
fn a_calibrated_metamorph_stack_has_its_spacing() {
    let mut content = std::fs::read(case("metamorph.stk")).unwrap();
    let end = content.len() as u32;
    let settings = [3, 1, 4, end + 32, 5, end + 40, 6, end + 48, 1, 4, 1, 2, 3];
    content.extend(settings.into_iter().flat_map(u32::to_le_bytes).chain(*b"um\0"));
    let entry = content.windows(2).position(|code| code == 33628u16.to_le_bytes()).unwrap();
    content[entry + 4..][..8].copy_from_slice([4, end].map(u32::to_le_bytes).as_flattened());
    assert_near(&read_bytes(&content).unwrap().spacing.unwrap(), &[0.00025, 0.0005, 0.001]);
}

#[test]
fn samples_that_are_no_colour_are_channels() {
    let expected: Vec<_> = (0..4).map(|channel| ([0, 0, channel], vec![channel as u16 + 1])).collect();
    assert_eq!(planes(&all_of("rgb_and_infrared.tif")), expected);
    // tifffile stores three slices as the colours of one page.
    let rgb: [(Tag, &[u16]); 3] =
        [(Tag::ImageWidth, &[1]), (Tag::SamplesPerPixel, &[3]), (Tag::PhotometricInterpretation, &[2])];
    let slices = read_bytes(&pages(&[&[1, 2, 3]], r#"{"shape": [3, 1, 1], "axes": "ZYX"}"#, &rgb)).unwrap();
    assert_eq!(planes(&[slices]), [([0; 3], vec![1, 2, 3])]);
}

#[test]
fn planes_that_cannot_be_placed_are_refused() {
    for (description, words) in [
        ("ImageJ=1\nimages=4\nchannels=2", "has 4 planes, but its ImageJ description places only 2"),
        ("ImageJ=1\nslices=3", "places only 3"),
        ("ImageJ=1\nimages=6\nslices=6", "6 pages"),
        (r#"{"shape": [2, 2, 1, 1]}"#, "Q of 2, Q of 2"),
        (r#"{"shape": [4, 1, 1], "axes": "HYX"}"#, "H of 4"),
        ("shape=(2, 2, 1, 1)", "Q of 2, Q of 2"),
        ("state.configPath='a'", "ScanImage"),
    ] {
        assert_refused(read_counted(4, description), ErrorKind::Unsupported, words);
    }
    let lsm = pages(&[&[1], &[2]], "", &[(Tag::Unknown(34412), &[0])]);
    assert_refused(read_bytes(&lsm), ErrorKind::Unsupported, "Zeiss LSM");
}

#[test]
fn a_display_table_leaves_the_values() {
    let hot = &all_of("imagej_hot_table.tif")[0];
    assert!(matches!(hot.pixels, Pixels::U8(_)));
    assert_discs(hot);
    let disc = gray(hot).iter().position(|&value| value == 200.0).unwrap();
    let table = hot.display.table.as_ref().unwrap();
    assert_eq!((table[1], hot.to_rgb8().unwrap().pixels().unwrap()[disc]), ([3, 0, 0], table[200]));
    assert_eq!(hot.with_pixels(hot.pixels.clone()).display, Default::default());
}

#[test]
fn each_channel_has_its_name_range_and_table() {
    let [blue, inverted] = &all_of("imagej_composite.tif")[..] else { panic!("not two channels") };
    assert_eq!([blue, inverted].map(|channel| channel.channel_name.as_deref()), [Some("DAPI"), Some("Phase")]);
    assert_eq!([blue, inverted].map(gray), [[100.0, 1100.0], [0.0, 4000.0]]);
    assert_eq!(blue.to_rgb8().unwrap().pixels().unwrap(), [[0; 3], [0, 0, 255]]);
    assert_eq!(blue.to_gray8().unwrap().pixels().unwrap(), [0, 29]);
    assert_eq!(inverted.to_gray8().unwrap().pixels().unwrap(), [255, 0]);
}

#[test]
fn calibrations_are_applied() {
    let Pixels::I16(signed) = &all_of("imagej_signed.tif")[0].pixels else { panic!("not i16") };
    assert_eq!(signed.pixels().unwrap(), [-1000, 0, 400]);
    let calibrated = |lines: &str| read_bytes(&pages(&[&[2, 4]], &format!("ImageJ=1\n{lines}"), &[]));
    let line = calibrated("cf=0\nc0=-1\nc1=0.5\nmin=2\nmax=12").unwrap();
    assert_eq!((gray(&line), line.display.range), (vec![0.0, 1.0], Some([0.0, 5.0])));
    let falling = calibrated("cf=0\nc0=9\nc1=-2").unwrap();
    assert_eq!((gray(&falling), falling.to_gray8().unwrap().into_vec().unwrap()), (vec![5.0, 1.0], vec![2, 4]));
    assert_eq!(gray(&calibrated("cf=1\nc0=1\nc1=2\nc2=3").unwrap()), [17.0, 57.0]);
    assert_eq!(gray(&calibrated("cf=5\nc0=3\nc1=2").unwrap()), [12.0, 48.0]);
    assert_eq!(gray(&calibrated("cf=0\nc0=-3\nc1=1\nzeroclip=true").unwrap()), [0.0, 1.0]);
    for (lines, expected) in [
        ("cf=3\nc0=1\nc1=0\nc2=0\nc3=1\nc4=2", [41.0, 577.0]),
        ("cf=4\nc0=3\nc1=0.5", [8.154845, 22.167168]),
        ("cf=6\nc0=3\nc1=0.5", [0.0, 2.0794415]),
        ("cf=7\nc0=11\nc1=2\nc2=2\nc3=1", [6.0, 3.0]),
    ] {
        assert_near(&Vec::from_iter(gray(&calibrated(lines).unwrap()).into_iter().map(f64::from)), &expected);
    }
    assert_refused(calibrated("cf=1\nc0=1"), ErrorKind::Invalid, "3 coefficients");
    assert_refused(calibrated("cf=21"), ErrorKind::Unsupported, "calibration function 21");
}

#[test]
fn a_spacing_is_right_or_absent() {
    assert_near(&all_of("imagej_micrometer.tif")[0].spacing.unwrap(), &[0.0005; 3]);
    let spacing = |unit: &str| {
        // The encoder takes only ASCII, so the unit goes in afterwards.
        let blank = "#".repeat(unit.len());
        let mut file = counted(1, &format!("ImageJ=1\nunit={blank}\n"));
        let start = file.windows(5).position(|bytes| bytes == b"unit=").unwrap() + 5;
        file[start..][..unit.len()].copy_from_slice(unit.as_bytes());
        read_bytes(&file).unwrap().spacing.map(|[_, y, _]| y)
    };
    for unit in ["um", "µm", "μm", "\\u00B5m", "Microns", "micrometres", "micro meter", "uM"] {
        assert_eq!(spacing(unit), Some(1e-3), "{unit}");
    }
    let others = ["Å", "\\u00C5", "nanometers", "millimeter", "centimetre", "inches"];
    assert_eq!(others.map(spacing), [1e-7, 1e-7, 1e-6, 1.0, 10.0, 25.4].map(Some));
    assert_eq!(["pixel", "", "ms", "1/nm", "um\nyunit=sec"].map(spacing), [None; 5]);
    assert_eq!(read_counted(2, "ImageJ=1\nslices=2\nunit=um\nspacing=0").unwrap()[0].spacing, None);
}

#[test]
fn resized_pages_with_their_old_description_never_mix_channels() {
    let resized = |description| read_bytes(&pages(&[&[1; 3], &[2; 3]], description, &[]));
    assert_refused(resized(r#"{"shape": [2, 8, 8], "axes": "CYX"}"#), ErrorKind::Invalid, "does not fit its pages");
    assert_eq!(planes(&[resized(r#"{"shape": [2, 8, 8], "axes": "ZYX"}"#).unwrap()]), [([0; 3], vec![1, 2])]);
}

#[test]
fn a_level_that_was_saved_alone_keeps_all_its_planes() {
    let level = pages(&[&[1, 1], &[2, 2], &[9]], "", &[(Tag::NewSubfileType, &[1])]);
    assert_eq!(planes(&[read_bytes(&level).unwrap()]), [([0; 3], vec![1, 2])]);
}
