//! Opened files, of which an evaluation reads only regions.

use crate::support::*;
use hcv_io::{ErrorKind, Index, Picture, Pixels};
use std::fs;

/// Compares the whole, and a region that starts within it.
#[track_caller]
pub fn assert_regions_match(opened: &Picture, read: &Picture, name: &str) {
    let (shape, whole) = (read.pixels.shape(), read.to_rgb_f32().unwrap());
    assert_eq!(std::mem::discriminant(&opened.pixels), std::mem::discriminant(&read.pixels), "{name}");
    let [width, height, depth] = [shape.width, shape.height, shape.depth];
    let origin = [width / 3, height / 2, depth / 2];
    for (origin, size) in [([0; 3], [width, height, depth]), (origin, [width.div_ceil(2), height.div_ceil(3), 1])] {
        let [found, expected] = [&opened.to_rgb_f32().unwrap(), &whole].map(|image| image.crop(origin, size));
        assert!(found.pixels().unwrap() == expected.pixels().unwrap(), "{name} at {origin:?}");
    }
}

#[test]
fn every_case_opens_as_it_reads() {
    let mut compared = 0;
    for entry in fs::read_dir(case("")).unwrap() {
        let path = entry.unwrap().path();
        let (name, Ok(all)) = (path.display().to_string(), hcv_io::read_all(&path)) else { continue };
        let opened = hcv_io::open_all(&path).unwrap();
        assert_eq!(opened.len(), all.len(), "{name}");
        for (opened, read) in opened.iter().zip(&all) {
            let facts = |p: &Picture| (p.index, p.spacing, p.orientation, p.series.clone(), p.channel_name.clone());
            assert_eq!(facts(opened), facts(read), "{name}");
            assert_regions_match(opened, read, &name);
            assert!(opened.to_rgb8().unwrap().pixels().unwrap() == read.to_rgb8().unwrap().pixels().unwrap(), "{name}");
            compared += 1;
        }
        let (number, last) = (all.len() - 1, &all[all.len() - 1]);
        let picked =
            [hcv_io::read_nth(&path, number), hcv_io::open_nth(&path, number), hcv_io::open_at(&path, last.index)];
        for picture in picked.map(Result::unwrap) {
            assert!(picture.index == last.index && gray(&picture) == gray(last), "{name}");
        }
    }
    assert!(compared >= 6);
}

#[test]
fn every_written_format_opens_and_stays_pending() {
    let folder = tempfile::tempdir().unwrap();
    let mut files: Vec<(&str, Pixels)> = vec![
        ("a.png", ramp([9, 7, 1], |v| [v as u16, 1])),
        ("a.jpg", ramp([9, 7, 1], |v| [v as u8, 1, 2])),
        ("a.ppm", ramp([9, 7, 1], |v| [v as u16, 1, 2])),
        ("a.pfm", ramp([9, 7, 1], |v| v as f32)),
    ];
    if cfg!(feature = "nifti") {
        // The last has rows that are too long to be read together.
        let shapes = [("a.nii", [9, 7, 4]), ("a.nii.gz", [9, 7, 4]), ("b.nii", [2500, 4, 2])];
        files.extend(shapes.map(|(name, shape)| (name, ramp(shape, |v| v))));
    }
    for (name, pixels) in files {
        let path = folder.path().join(name);
        hcv_io::write(&path, pixels).unwrap();
        let opened = hcv_io::open(&path).unwrap();
        let converted = (opened.to_gray_f32(), opened.to_rgb_f32(), opened.to_gray8(), opened.to_rgb8());
        let text = format!("{converted:?} {:?}", opened.pixels);
        assert_eq!(text.matches("pending").count(), 5, "{text}");
        assert_regions_match(&opened, &hcv_io::read(&path).unwrap(), name);
    }
}

#[test]
fn a_picture_that_is_not_there_is_named() {
    assert_refused(hcv_io::open(case("anim.png")), ErrorKind::Several, "frames of an animation");
    assert_refused(hcv_io::open_nth(case("anim.png"), 9), ErrorKind::Invalid, "there is no 9");
    let absent = hcv_io::read_at(case("anim.png"), Index::new(0, 1, 2));
    assert_refused(absent, ErrorKind::Invalid, "time points, and no series 0, time 1, channel 2");
    assert_refused(hcv_io::open(case("discs.bmp")).unwrap().level(1), ErrorKind::Invalid, "there is no 1");
}

#[cfg(unix)]
mod changes {
    use super::*;
    use std::io::Write;
    use std::path::Path;

    const NAMES: [(&str, bool); 3] =
        [("a.png", true), ("a.tif", cfg!(feature = "tiff")), ("a.nii", cfg!(feature = "nifti"))];

    /// What a crop of sevens gives, after `change` has had the path and a file of eights.
    fn after(change: impl Fn(&Path, &[u8])) -> Vec<Result<Vec<f32>, hcv_io::Error>> {
        let folder = tempfile::tempdir().unwrap();
        let outcome = |name: &str| {
            let path = folder.path().join(name);
            fs::write(&path, encoded(name, ramp([4, 4, 1], |_| 7u8))).unwrap();
            let opened = hcv_io::open(&path).unwrap();
            change(&path, &encoded(name, ramp([4, 4, 1], |_| 8u8)));
            Ok(opened.to_gray_f32()?.crop([1, 1, 0], [1, 1]).into_vec()?)
        };
        NAMES.into_iter().filter(|&(_, is_built)| is_built).map(|(name, _)| outcome(name)).collect()
    }

    #[test]
    fn a_file_that_changes_is_an_error() {
        let in_place = |path: &Path| fs::File::options().write(true).open(path).unwrap();
        let backdated = |path: &Path, other: &[u8]| {
            let before = path.metadata().unwrap();
            let mut file = in_place(path);
            file.write_all(other).unwrap();
            file.set_len(before.len()).and_then(|()| file.set_modified(before.modified()?)).unwrap();
        };
        let rewritten = after(|path, other| in_place(path).write_all(other).unwrap());
        let cut = after(|path, _| in_place(path).set_len(20).unwrap());
        for outcome in [rewritten, cut, after(backdated)].into_iter().flatten() {
            assert_refused(outcome, ErrorKind::Changed, "has changed since it was opened");
        }
    }

    #[test]
    fn a_file_keeps_its_pixels_when_only_its_name_changes() {
        let replaced = after(|path, _| hcv_io::write(path, ramp([4, 4, 1], |_| 8u8)).unwrap());
        let removed = after(|path, _| fs::remove_file(path).unwrap());
        let moved = after(|path, _| fs::rename(path, path.with_extension("old")).unwrap());
        for outcome in [replaced, removed, moved].into_iter().flatten() {
            assert_eq!(outcome.unwrap(), [7.0]);
        }
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_pipe_is_opened_and_read() {
        let folder = tempfile::tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        rustix::fs::mkfifoat(rustix::fs::CWD, &pipe, rustix::fs::Mode::RWXU).unwrap();
        for (name, _) in NAMES.into_iter().filter(|&(_, is_built)| is_built) {
            let content = encoded(name, ramp([2, 1, 1], |_| 7u8));
            for read in [hcv_io::open, hcv_io::read] {
                let picture = std::thread::scope(|scope| {
                    scope.spawn(|| fs::write(&pipe, &content).unwrap());
                    read(&pipe).unwrap()
                });
                assert_eq!(gray(&picture), [7.0; 2], "{name}");
            }
        }
    }
}
