//! OME-Zarr. Python's `zarr` wrote the cases, but for `hcv_1.zarr`.

use crate::support::{assert_near, assert_refused, assert_same, case, gray, ramp};
use hcv::Image;
use hcv_io::{Draft, ErrorKind, Index, Orientation, WriteOptions, check_distinct};
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use tempfile::{TempDir, tempdir};

/// Six chunks, at `0/c/0/0` to `0/c/1/2`.
fn save(path: &Path) {
    hcv_io::write_with(path, ramp([40, 20, 1], |v| v as u16), WriteOptions::default().tile_side(16)).unwrap();
}

fn store() -> (TempDir, PathBuf) {
    let folder = tempdir().unwrap();
    let path = folder.path().join("a.zarr");
    save(&path);
    (folder, path)
}

fn edit(path: PathBuf, old: &str, new: &str) {
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.contains(old), "{text}");
    fs::write(path, text.replace(old, new)).unwrap();
}

#[test]
fn version_0_4_gives_its_times_channels_levels_and_hints() {
    let path = case("blosc_tczyx.zarr");
    assert_refused(hcv_io::open(&path), ErrorKind::Several, "2 time points, 2 channels");
    let all = hcv_io::open_all(&path).unwrap();
    assert_eq!(all.len(), 4);
    for picture in &all {
        let first = 1000 * picture.index.time + 500 * picture.index.channel;
        assert_same(
            &picture.pixels,
            &Image::from_fn([7, 4, 3], |x, y, z| (first + 100 * z + 10 * y + x) as u16).into(),
        );
    }
    let picture = hcv_io::open_at(&path, Index::new(0, 1, 1)).unwrap();
    assert_eq!((picture.channel_name.as_deref(), picture.display.range), (Some("GFP"), Some([10.0, 900.0])));
    assert_eq!(picture.display.table.as_ref().unwrap()[128], [0, 128, 0]);
    assert_near(&picture.spacing.unwrap(), &[0.0005, 0.0005, 0.002]);
    let level = picture.level(1).unwrap();
    assert_same(&level.pixels, &Image::from_fn([4, 2, 3], |x, y, z| (1500 + 100 * z + 20 * y + 2 * x) as u16).into());
    assert_near(&level.spacing.unwrap(), &[0.001, 0.001, 0.002]);
}

#[test]
fn version_0_5_gives_a_plates_fields_from_shards() {
    let all = hcv_io::read_all(case("sharded_plate.zarr")).unwrap();
    assert_eq!(Vec::from_iter(all.iter().map(|picture| picture.series.as_deref().unwrap())), ["A/1/0", "A/1/1"]);
    for (field, picture) in all.iter().enumerate() {
        // The first chunk and the last shard were never written.
        let value = |x, y| if (x < 3 && y < 2) || x >= 6 { -1.5 } else { (100 * field + 10 * y + x) as f32 };
        assert_same(&picture.pixels, &Image::from_fn([8, 5], |x, y, _| value(x, y)).into());
        assert_eq!((picture.index.series, picture.spacing), (field, None));
    }
}

#[test]
fn our_attribute_of_version_1_opens_as_it_was_written() {
    let picture = hcv_io::read(case("hcv_1.zarr")).unwrap();
    assert_same(&picture.pixels, &Image::from_fn([3, 2], |x, y, _| [x as u8, y as u8, 9]).into());
    assert_eq!(
        picture.orientation,
        Some(Orientation::new([1.0, 2.0, 3.0], [[0., 1., 0.], [1., 0., 0.], [0., 0., -1.]]))
    );
    assert_eq!(picture.display.range, Some([0.0, 59.0]));
    assert_near(&picture.spacing.unwrap(), &[0.00025, 0.0005, 2.0]);
}

#[test]
fn a_damaged_chunk_is_named_and_spoils_no_other() {
    let (_folder, path) = store();
    let whole = fs::read(path.join("0/c/1/2")).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    for damaged in [&flipped[..], &whole[..whole.len() - 1], &[]] {
        fs::write(path.join("0/c/1/2"), damaged).unwrap();
        assert_refused(hcv_io::read(&path), ErrorKind::Invalid, "the chunk 0/c/1/2: it is damaged");
    }
    let image = hcv_io::open(&path).unwrap().to_gray_f32().unwrap();
    assert_eq!(image.crop([1, 0, 0], [1, 1]).pixels().unwrap(), [f32::from((1237 - 9000) as u16)]);
}

#[test]
fn a_change_while_it_is_open_is_an_error() {
    let changes: [fn(&Path); 4] = [
        |path| fs::write(path.join("0/c/1/1"), fs::read(path.join("0/c/0/0")).unwrap()).unwrap(),
        |path| fs::remove_file(path.join("0/c/1/1")).unwrap(),
        |path| fs::remove_dir_all(path).unwrap(),
        save,
    ];
    for change in changes {
        let (folder, path) = store();
        let picture = hcv_io::open(&path).unwrap();
        change(&path);
        assert_refused(hcv_io::write(folder.path().join("b.png"), picture), ErrorKind::Changed, "has changed");
    }
}

#[test]
fn metadata_is_refused_before_any_chunk_is_read() {
    for (file, old, new, kind, words) in [
        ("0/zarr.json", "16,", "100000000,", ErrorKind::Limit, "1024 MiB"),
        ("0/zarr.json", "20,", "2000000000,", ErrorKind::Limit, "chunks in a picture"),
        ("0/zarr.json", "uint16", "complex64", ErrorKind::Unsupported, "complex64"),
        ("0/zarr.json", "\"zstd\"", "\"jpegxl\"", ErrorKind::Unsupported, "jpegxl"),
        ("zarr.json", "\"path\": \"0\"", "\"path\": \"../a.zarr/0\"", ErrorKind::Invalid, "does not lead into"),
        ("zarr.json", "\"version\": \"0.5\"", "\"version\": \"0.9\"", ErrorKind::Unsupported, "NGFF 0.9"),
        ("zarr.json", "multiscales", "other", ErrorKind::Unsupported, "no OME-Zarr metadata"),
        ("zarr.json", "}", "", ErrorKind::Invalid, "zarr.json: it is not JSON"),
    ] {
        let (_folder, path) = store();
        edit(path.join(file), old, new);
        assert_refused(hcv_io::open(&path), kind, words);
    }
}

#[test]
fn only_a_store_is_replaced() {
    let (folder, path) = store();
    let (image, exists) = (Image::from_fn([2, 1], |_, _, _| 7u8), ErrorKind::Io(std::io::ErrorKind::AlreadyExists));
    fs::write(path.join("notes.txt"), "precious").unwrap();
    assert_refused(hcv_io::write(&path, &image), exists, "it holds notes.txt");
    fs::remove_file(path.join("zarr.json")).unwrap();
    assert_refused(hcv_io::write(&path, &image), exists, "not a Zarr store");
    assert_eq!(fs::read_to_string(path.join("notes.txt")).unwrap(), "precious");

    // A folder that appears during the work is kept too, and one store has one writer.
    let late = folder.path().join("late.zarr");
    let mut draft = Draft::create(&late).unwrap();
    assert!(draft.write_all(b"text").is_err());
    draft.write_picture(&image).unwrap();
    assert_refused(draft.write_picture(&image), ErrorKind::Invalid, "one picture");
    assert_refused(Draft::create(&late), ErrorKind::Io(std::io::ErrorKind::ResourceBusy), "already being written");
    fs::rename(&path, &late).unwrap();
    assert_refused(draft.commit(), exists, "not a Zarr store");
    assert_eq!((folder.path().read_dir().unwrap().count(), late.join("notes.txt").exists()), (1, true));
}

#[cfg(unix)]
#[test]
fn a_link_is_followed_and_a_store_can_replace_its_own_source() {
    let (folder, path) = store();
    let (link, before) = (folder.path().join("link.zarr"), hcv_io::read(&path).unwrap());
    std::os::unix::fs::symlink("a.zarr", &link).unwrap();
    hcv_io::write_with(link.join(""), hcv_io::open(&link).unwrap(), WriteOptions::default().ngff_0_4().tile_side(32))
        .unwrap();
    assert!(link.is_symlink() && path.join(".zgroup").exists() && !path.join("zarr.json").exists());
    assert_eq!(gray(&hcv_io::read(&path).unwrap()), gray(&before));
}

#[test]
fn an_old_store_that_a_kill_left_aside_is_put_back() {
    let (folder, path) = store();
    let hidden = folder.path().join(".hcv-a.zarr.draft");
    fs::create_dir_all(hidden.join("new")).unwrap();
    fs::rename(&path, hidden.join("old")).unwrap();
    drop(Draft::create(&path).unwrap());
    assert_eq!((hcv_io::read(&path).unwrap().pixels.shape(), hidden.exists()), ([40, 20].into(), false));
}

#[test]
fn an_output_store_may_hold_no_input_and_no_other_output() {
    let (folder, path) = store();
    let other = folder.path().join("b.zarr");
    check_distinct([&path], [&other]).unwrap();
    assert_refused(check_distinct([&path], [&path]), ErrorKind::Invalid, "an input");
    assert_refused(check_distinct([path.join("0")], [&path]), ErrorKind::Invalid, "an input");
    assert_refused(check_distinct([&other], [path.join("a.csv"), path]), ErrorKind::Invalid, "another output");
}

#[test]
fn an_older_folder_of_chunks_that_is_moved_in_is_a_change() {
    let ((folder, path), (_other_folder, other)) = (store(), store());
    let picture = hcv_io::open(&path).unwrap();
    fs::rename(path.join("0/c"), folder.path().join("aside")).unwrap();
    fs::rename(other.join("0/c"), path.join("0/c")).unwrap();
    assert_refused(hcv_io::write(folder.path().join("b.png"), picture), ErrorKind::Changed, "has changed");
}

#[test]
fn nested_chunks_are_found_where_the_array_does_not_say_so() {
    let folder = tempdir().unwrap();
    let (path, image) = (folder.path().join("a.zarr"), Image::from_fn([40, 30], |x, y, _| (1 + x + y) as u8));
    hcv_io::write_with(&path, &image, WriteOptions::default().ngff_0_4()).unwrap();
    edit(path.join("0/.zarray"), ",\n  \"dimension_separator\": \"/\"", "");
    assert_eq!(hcv_io::read(&path).unwrap().to_gray8().unwrap().pixels().unwrap(), image.pixels().unwrap());
}
