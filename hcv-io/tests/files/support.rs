//! What the modules share.

use hcv::{Image, Pixel};
use hcv_io::{Error, ErrorKind, Picture, Pixels};
use std::fmt::Debug;
use std::path::PathBuf;
use tempfile::tempdir;

/// A simulated file that is laid out as some program or instrument writes it.
pub fn case(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "cases", name].iter().collect()
}

/// The cases of discs have 200 on 10.
#[track_caller]
pub fn assert_discs(picture: &Picture) {
    let levels: std::collections::BTreeSet<_> = gray(picture).into_iter().map(f32::to_bits).collect();
    assert_eq!((picture.pixels.shape(), levels), ([96, 96].into(), [10.0, 200.0].map(f32::to_bits).into()));
}

pub fn read_bytes(content: &[u8]) -> Result<Picture, Error> {
    read_bytes_by(hcv_io::read, content)
}

pub fn read_bytes_by<T>(read: impl Fn(PathBuf) -> T, content: &[u8]) -> T {
    let folder = tempdir().unwrap();
    let path = folder.path().join("no-extension");
    std::fs::write(&path, content).unwrap();
    read(path)
}

pub fn encoded(name: &str, picture: impl Into<Picture>) -> Vec<u8> {
    let folder = tempdir().unwrap();
    hcv_io::write(folder.path().join(name), picture).unwrap();
    std::fs::read(folder.path().join(name)).unwrap()
}

/// Pixels that all differ from their neighbours.
pub fn ramp<T: Pixel>(shape: [usize; 3], pixel: impl Fn(i32) -> T) -> Pixels
where
    Pixels: From<Image<T>>,
{
    Image::from_fn(shape, |x, y, z| pixel((x * 1237 + y * 7001 + z * 313) as i32 - 9000)).into()
}

pub fn gray(picture: &Picture) -> Vec<f32> {
    picture.pixels.to_gray_f32().unwrap().into_vec().unwrap()
}

#[track_caller]
pub fn assert_same(found: &Pixels, expected: &Pixels) {
    assert_eq!((std::mem::discriminant(found), found.shape()), (std::mem::discriminant(expected), expected.shape()));
    assert_eq!(found.to_rgb_f32().unwrap().pixels().unwrap(), expected.to_rgb_f32().unwrap().pixels().unwrap());
}

#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T, Error>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

/// A cut may spare every pixel, by taking only a trailer. Otherwise it is an error.
#[track_caller]
pub fn assert_no_cut_misleads(content: &[u8]) {
    let whole = read_bytes(content).unwrap();
    for length in (0..content.len()).rev().step_by(1 + content.len() / 100) {
        match read_bytes(&content[..length]) {
            Ok(cut) => assert!(gray(&cut) == gray(&whole), "cut to {length} of {} bytes", content.len()),
            Err(error) => assert!(!error.to_string().contains("the decoder failed"), "{length}: {error}"),
        }
    }
}

#[cfg(any(feature = "tiff", feature = "nifti", feature = "dicom"))]
#[track_caller]
pub fn assert_near(found: &[f64], expected: &[f64]) {
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-6 * if *b == 0.0 { 1.0 } else { b.abs() };
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_near), "{found:?} is not {expected:?}");
}
