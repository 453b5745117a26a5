//! The binary, as a user runs it.

use image::{ImageEncoder, Rgb, RgbImage};
use std::fs;
use std::path::Path;
use std::process::{Command, Output};
use tempfile::tempdir;

fn corners(folder: &Path, args: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_corners")).args(args).current_dir(folder).output().unwrap()
}

fn assert_fails_naming(file: &str, folder: &Path, args: &[&str]) {
    let files = || fs::read_dir(folder).unwrap().count();
    let (before, output) = (files(), corners(folder, args));
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{message}");
    assert!(message.lines().any(|line| line.starts_with("error: ") && line.contains(file)), "{message}");
    assert_eq!(files(), before, "a file was left behind");
}

fn white_box() -> RgbImage {
    RgbImage::from_fn(48, 32, |x, y| Rgb([if (12..36).contains(&x) && (8..24).contains(&y) { 255 } else { 0 }; 3]))
}

#[test]
fn corners_are_listed_and_ringed() {
    let folder = tempdir().unwrap();
    white_box().save(folder.path().join("box.png")).unwrap();
    let output = corners(folder.path(), &["box.png"]);
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("\n4 corners in 48x32"), "{output:?}");
    let rows =
        report.lines().filter(|line| line.starts_with("  x ")).map(|line| Vec::from_iter(line.split_whitespace()));
    let places = Vec::from_iter(rows.map(|words| [words[1], words[3]]));
    assert_eq!(places, [["12", "8"], ["35", "8"], ["12", "23"], ["35", "23"]]);
    let drawn = image::open(folder.path().join("corners.png")).unwrap().into_rgb8();
    let changed: Vec<_> = drawn.pixels().zip(white_box().pixels()).filter(|(a, b)| a != b).map(|(a, _)| a.0).collect();
    assert!(!changed.is_empty() && changed.iter().all(|&colour| colour == [255, 32, 32]));
}

#[test]
fn a_photo_is_turned_upright() {
    let folder = tempdir().unwrap();
    let mut encoder =
        image::codecs::jpeg::JpegEncoder::new(fs::File::create(folder.path().join("turned.jpg")).unwrap());
    // One EXIF entry: orientation (0x0112) 6, a quarter turn.
    encoder.set_exif_metadata(b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0".to_vec()).unwrap();
    white_box().write_with_encoder(encoder).unwrap();
    assert!(corners(folder.path(), &["turned.jpg", "-o", "upright.png"]).status.success());
    assert_eq!(image::image_dimensions(folder.path().join("upright.png")).unwrap(), (32, 48));
}

#[test]
fn a_missing_file_is_named() {
    assert_fails_naming("absent.png", tempdir().unwrap().path(), &["absent.png"]);
}

#[test]
fn a_file_that_is_no_image_is_named() {
    let folder = tempdir().unwrap();
    for name in ["notes.txt", "notes.png"] {
        fs::write(folder.path().join(name), "not a picture").unwrap();
        assert_fails_naming(name, folder.path(), &[name]);
    }
}

#[test]
fn an_output_that_cannot_be_written_is_named_and_leaves_nothing() {
    let folder = tempdir().unwrap();
    white_box().save(folder.path().join("box.png")).unwrap();
    fs::create_dir(folder.path().join("taken.png")).unwrap();
    for name in ["out.txt", "absent/out.png", "taken.png"] {
        assert_fails_naming(name, folder.path(), &["box.png", "-o", name]);
    }
}

#[test]
#[cfg(unix)]
fn a_full_disk_spares_the_file_that_was_there() {
    let folder = tempdir().unwrap();
    white_box().save(folder.path().join("box.png")).unwrap();
    fs::write(folder.path().join("corners.png"), "old").unwrap();
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "trap '' XFSZ; ulimit -f 0 && exec \"$0\" box.png --device cpu",
        env!("CARGO_BIN_EXE_corners"),
    ]);
    let output = command.current_dir(&folder).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("error: cannot write corners.png"), "{output:?}");
    assert_eq!(fs::read_to_string(folder.path().join("corners.png")).unwrap(), "old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn the_flag_outranks_the_variable_for_the_device() {
    let folder = tempdir().unwrap();
    white_box().save(folder.path().join("box.png")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_corners"));
    let output = command.args(["box.png", "--device", "cpu"]).env("HCV_DEVICE", "opencl").current_dir(&folder).output();
    assert!(String::from_utf8_lossy(&output.unwrap().stdout).contains("CPU ("));
}

#[test]
fn a_cut_photo_is_refused() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("cut.jpg");
    texture().save(&path).unwrap();
    let whole = fs::read(&path).unwrap();
    fs::write(&path, &whole[..whole.len() * 3 / 4]).unwrap();
    assert_fails_naming("cut.jpg", folder.path(), &["cut.jpg"]);
}

/// It has many corners of nearly equal strength, among which the last bits decide.
fn texture() -> RgbImage {
    RgbImage::from_fn(37, 23, |x, y| Rgb([3, 5, 7].map(|step| (x * x * step + y * y * 11 + x * y) as u8)))
}

#[cfg(target_os = "linux")]
fn write_texture(folder: &Path) {
    texture().save(folder.join("in.png")).unwrap();
}

#[cfg(target_os = "linux")]
app_checks::check!(
    one_picture,
    app_checks::Case {
        binary: env!("CARGO_BIN_EXE_corners"),
        arguments: "in.png",
        prepare: write_texture,
        inputs: &["in.png"],
        outputs: &["corners.png"],
    }
);
