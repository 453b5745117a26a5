//! Outputs that are written tile by tile.

use crate::support::{assert_near, assert_refused, assert_same, case, encoded, gray, ramp};
use hcv::{Image, Shape, Source, SourceError};
use hcv_io::{Draft, ErrorKind, Orientation, Picture, Pixels, Pyramid, WriteOptions};
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tempfile::tempdir;

/// The names of the formats that have tiles.
fn tiled_names() -> impl Iterator<Item = &'static str> {
    ["a.tif"].into_iter().chain(cfg!(feature = "zarr").then_some("a.zarr"))
}

fn names_in(folder: &Path) -> Vec<String> {
    let mut names =
        Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

/// Each row has one value. It counts the pixels that are read, and fails at the row `end`.
struct Stripes<T> {
    shape: Shape,
    value: fn(usize) -> T,
    end: usize,
    read: Arc<AtomicUsize>,
}

fn stripes<T: hcv::Pixel>(shape: [usize; 3], value: fn(usize) -> T, end: usize) -> (Image<T>, Arc<AtomicUsize>) {
    let read = Arc::default();
    (Image::from_source(Stripes { shape: shape.into(), value, end, read: Arc::clone(&read) }), read)
}

impl<T: hcv::Pixel> Source for Stripes<T> {
    type Pixel = T;

    fn shape(&self) -> Shape {
        self.shape
    }

    fn read(&self, [_, y, z]: [usize; 3], shape: Shape, pixels: &mut [T]) -> Result<(), SourceError> {
        self.read.fetch_add(pixels.len(), Relaxed);
        for (at, row) in pixels.chunks_mut(shape.width).enumerate() {
            let value = (self.value)((z + at / shape.height) * self.shape.height + y + at % shape.height);
            // Unlike `fill`, this is quick in a debug build.
            row.copy_from_slice(&[value].repeat(row.len()));
        }
        if y + shape.height > self.end { Err("the scanner is off".into()) } else { Ok(()) }
    }
}

#[test]
fn tiles_keep_the_pixels_the_geometry_and_the_hints() {
    let folder = tempdir().unwrap();
    let tiled = WriteOptions::default().tile_side(16);
    for pixels in [
        ramp([37, 50, 1], |v| v as u8),
        ramp([37, 20, 3], |v| v as i16),
        ramp([33, 17, 2], |v| v as f64),
        ramp([20, 35, 1], |v| [v as u8, 3, (v >> 3) as u8]),
        ramp([20, 35, 1], |v| [v as u16, 3, (v >> 3) as u16, 9]),
    ] {
        let mut picture = Picture::from(pixels);
        picture.spacing = Some([25.4 / 300.0, 0.00025, 2.5]);
        picture.orientation = Some(Orientation::new([1.0, 2.0, 3.0], [[0., 1., 0.], [1., 0., 0.], [0., 0., -1.]]));
        picture.display.range = Some([2.0, 90.0]);
        picture.display.inverted = picture.pixels.channels() == 1;
        let all = [tiled, tiled.uncompressed().ngff_0_4(), tiled.pyramid(Pyramid::Mean), tiled.ngff_0_4()];
        for (path, options) in tiled_names().flat_map(|name| all.map(|options| (folder.path().join(name), options))) {
            hcv_io::write_with(&path, &picture, options).unwrap();
            assert!(path.is_dir() || fs::read(&path).unwrap()[2..4] == 43u16.to_ne_bytes());
            let found = hcv_io::read(&path).unwrap();
            assert_same(&found.pixels, &picture.pixels);
            assert_near(&found.spacing.unwrap(), &picture.spacing.unwrap());
            assert_eq!((found.orientation, &found.display), (picture.orientation, &picture.display));
        }
    }
}

#[test]
fn a_small_tiff_has_strips_and_options_need_a_format_with_tiles() {
    let (folder, image) = (tempdir().unwrap(), ramp([40, 30, 1], |v| v as u8));
    assert_eq!(encoded("a.tif", image.clone())[2..4], 42u16.to_ne_bytes());
    let write = |name: &str, options| hcv_io::write_with(folder.path().join(name), image.clone(), options);
    let options = WriteOptions::default();
    assert_refused(write("a.png", options.pyramid(Pyramid::Mean)), ErrorKind::Unsupported, "only TIFF and OME-Zarr");
    assert_refused(write("a.tif", options.tile_side(100)), ErrorKind::Invalid, "a multiple of 16");
    let (endless, read) = stripes([1 << 23, 1 << 23, 1], |_| 0u8, usize::MAX);
    assert_refused(hcv_io::write(folder.path().join("a.tif"), &endless), ErrorKind::Limit, "tiles");
    assert_refused(hcv_io::write(folder.path().join("a.jpg"), &endless), ErrorKind::Limit, "65535");
    assert_eq!((read.load(Relaxed), names_in(folder.path()).len()), (0, 0));
}

#[test]
fn each_level_is_the_one_below_halved() {
    let folder = tempdir().unwrap();
    // The first is wide enough for its levels to take quarters from several of the runtime's tiles.
    for pixels in [ramp([2101, 35, 1], |v| v as i16), ramp([35, 67, 2], |v| [v as u8, 7, (v >> 4) as u8])] {
        for (name, pyramid) in tiled_names().flat_map(|name| [(name, Pyramid::Mean), (name, Pyramid::Nearest)]) {
            let (path, mut picture) = (folder.path().join(name), Picture::from(pixels.clone()));
            picture.spacing = Some([0.25, 0.5, 3.0]);
            hcv_io::write_with(&path, picture, WriteOptions::default().tile_side(16).pyramid(pyramid)).unwrap();
            let mut below = hcv_io::open(&path).unwrap();
            for step in 1..below.levels().len() {
                let level = below.level(1).unwrap();
                let (Shape { width, height, depth }, values) = (below.pixels.shape(), below.to_rgb_f32().unwrap());
                let (values, shape) = (values.pixels().unwrap(), [width.div_ceil(2), height.div_ceil(2), depth]);
                let expected = Image::from_fn(shape, |x, y, z| {
                    let four = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(dx, dy)| {
                        values[(z * height + (2 * y + dy).min(height - 1)) * width + (2 * x + dx).min(width - 1)]
                    });
                    let mean =
                        |channel: usize| (four.iter().map(|pixel| pixel[channel]).sum::<f32>() / 4.0 + 0.5).floor();
                    if pyramid == Pyramid::Mean { [0, 1, 2].map(mean) } else { four[0] }
                });
                assert_same(&level.to_rgb_f32().unwrap().into(), &expected.into());
                assert_near(&level.spacing.unwrap(), &[0.25 * f64::from(1 << step), 0.5 * f64::from(1 << step), 3.0]);
                below = level;
            }
            assert!((9..=16).contains(&below.pixels.shape().width.max(below.pixels.shape().height)), "{name}");
        }
    }
}

#[test]
fn a_pyramid_takes_one_pass_and_always_has_the_same_bytes() {
    let folder = tempdir().unwrap();
    let files = ["a.tif", "b.tif"].map(|name| {
        let (image, read) = stripes([1100, 1100, 1], |row| row as u8, usize::MAX);
        let options = WriteOptions::default().tile_side(128).pyramid(Pyramid::Nearest).uncompressed();
        hcv_io::write_with(folder.path().join(name), image, options).unwrap();
        assert_eq!(read.load(Relaxed), 1100 * 1100);
        fs::read(folder.path().join(name)).unwrap()
    });
    assert!(files[0] == files[1]);
}

#[test]
fn a_pyramid_of_version_1_opens_as_it_was_written() {
    let slide = hcv_io::open(case("hcv_pyramid_1.tif")).unwrap();
    assert_same(&slide.pixels, &Image::from_fn([520, 3], |x, y, _| (x / 20 + y) as u8).into());
    assert_eq!((slide.levels(), slide.display.range), (vec![[520, 3].into(), [260, 2].into()], Some([0.0, 59.0])));
    assert_near(&slide.spacing.unwrap(), &[0.00025, 0.0005, 2.0]);
}

/// Just past the size from which they are streamed.
#[test]
fn large_outputs_go_row_by_row() {
    let folder = tempdir().unwrap();
    let write = |name: &str, pixels: Pixels| {
        hcv_io::write(folder.path().join(name), pixels).unwrap();
        fs::read(folder.path().join(name)).unwrap()
    };
    for shape @ [width, height, depth] in [[3000, 2800, 1], [2000, 600, 7]] {
        let file = write("a.nii", stripes(shape, |row| row as u64, usize::MAX).0.into());
        assert_eq!(file.len(), 352 + 8 * width * height * depth);
        for (number, row) in file[352..].chunks(8 * width).enumerate() {
            assert!(row == (number as u64).to_le_bytes().repeat(width), "{number}");
        }
    }
    let file = write("a.pfm", stripes([2400, 2400, 1], |row| [row as f32; 3], usize::MAX).0.into());
    for (number, row) in file.strip_prefix(b"PF\n2400 2400\n-1.0\n").unwrap().rchunks(12 * 2400).enumerate() {
        assert!(row == (number as f32).to_le_bytes().repeat(3 * 2400), "{number}");
    }
}

#[test]
fn a_long_axis_makes_nifti_2() {
    let folder = tempdir().unwrap();
    let mut picture = Picture::from(ramp([32768, 1, 2], |v| v as i16));
    picture.spacing = Some([0.1, 0.2, 0.3]);
    picture.orientation = Some(Orientation::new([1.0, 2.0, 3.0], [[0., 1., 0.], [1., 0., 0.], [0., 0., -1.]]));
    picture.display.range = Some([-4.0, 9.0]);
    for name in ["a.nii", "a.nii.gz"] {
        hcv_io::write(folder.path().join(name), &picture).unwrap();
        let found = hcv_io::read(folder.path().join(name)).unwrap();
        assert_same(&found.pixels, &picture.pixels);
        assert_eq!((found.spacing, found.orientation), (picture.spacing, picture.orientation));
        assert_eq!(found.display, picture.display);
    }
    assert_eq!(&fs::read(folder.path().join("a.nii")).unwrap()[4..7], b"n+2");
}

#[test]
fn a_failed_or_cancelled_run_keeps_the_old_output() {
    for name in tiled_names() {
        let (folder, options) = (tempdir().unwrap(), WriteOptions::default().tile_side(64).uncompressed());
        let path = folder.path().join(name);
        hcv_io::write(&path, Image::from_fn([2, 1], |_, _, _| 7u8)).unwrap();
        let mut draft = Draft::create(&path).unwrap();
        let error = draft.write_picture_with(stripes([64, 40_000, 1], |_| 1u8, 39_000).0, options).unwrap_err();
        assert!(error.to_string().contains("the scanner is off"), "{error}");
        assert!(draft.commit().is_err());

        let token = hcv::CancelToken::new();
        token.cancel();
        let cancelled = token.run(|| hcv_io::write_with(&path, stripes([64, 64, 1], |_| 1u8, 64).0, options));
        assert_refused(cancelled, ErrorKind::Evaluation, "cancelled");
        assert_eq!((gray(&hcv_io::read(&path).unwrap()), names_in(folder.path())), (vec![7.0; 2], vec![name.into()]));
    }
}

/// A write past the limit on a file's size fails if its signal is ignored, and otherwise kills the process.
#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_or_a_kill_keeps_the_old_output() {
    if let Some(path) = std::env::var_os("HCV_TEST_OUTPUT") {
        let written =
            hcv_io::write_with(path, ramp([600, 600, 1], |v| v as u8), WriteOptions::default().uncompressed());
        return assert_refused(written, ErrorKind::Io(std::io::ErrorKind::FileTooLarge), "cannot write");
    }
    for (name, is_killed) in tiled_names().flat_map(|name| [(name, false), (name, true)]) {
        let folder = tempdir().unwrap();
        let path = folder.path().join(name);
        let write = |value: u8| hcv_io::write(&path, Image::from_fn([2, 1], |_, _, _| value)).unwrap();
        write(7);
        let script =
            format!("{} ulimit -c 0; ulimit -f 64; exec \"$0\" \"$1\"", if is_killed { "" } else { "trap '' XFSZ;" });
        let mut child = Command::new("sh");
        child.args(["-c", &script]).arg(std::env::current_exe().unwrap()).arg("a_full_disk_or_a_kill");
        let output = child.env("HCV_TEST_OUTPUT", &path).env("HCV_DEVICE", "cpu").output().unwrap();
        assert_eq!(output.status.code(), (!is_killed).then_some(0), "{output:?}");
        assert_eq!(gray(&hcv_io::read(&path).unwrap()), [7.0; 2]);
        // The draft of a folder outlives a kill, until the next output of that name.
        if is_killed && path.is_dir() {
            assert_eq!(names_in(folder.path()), [".hcv-a.zarr.draft", name]);
            write(8);
        }
        assert_eq!(names_in(folder.path()), [name]);
    }
}
