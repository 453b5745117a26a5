//! What else a folder holds never hides a series.

use super::*;

const CT: [f32; 4] = [1000.0, 1001.0, 1002.0, 1003.0];

#[test]
fn a_dose_grid_is_a_series_beside_its_ct() {
    let all = hcv_io::read_all(case("ct_and_dose")).unwrap();
    assert_eq!(levels(&all), [&CT[..], &[0.05, 0.06]]);
    assert_eq!(all[1].spacing, Some([0.5, 0.5, 2.0]));
}

#[test]
fn an_object_with_rows_but_no_pixels_is_passed_over() {
    assert_eq!(levels(&[hcv_io::read(case("philips_sidecar")).unwrap()]), [CT]);
}

#[test]
fn a_file_at_the_top_does_not_hide_the_subfolders() {
    let all = hcv_io::read_all(case("stray_top")).unwrap();
    assert_eq!(levels(&all), [&[0.0, 1.0, 2.0][..], &[9.0]]);
    assert_eq!(indices(&all), [[0, 0, 0], [1, 0, 0]]);
}

#[test]
fn a_series_that_cannot_be_read_is_left_out_whole() {
    let last = slice(1, 1.0, 2);
    let faulty = [
        slice_with(1, 1.0, 2, [short(tags::BITS_ALLOCATED, 1)]),
        slice_with(1, 1.0, 2, [text(tags::RESCALE_SLOPE, "1,5")]),
        slice_with(1, 1.0, 2, [text(tags::NUMBER_OF_FRAMES, 2_000_000_000)]),
        slice_with(1, 1.0, 2, [words(&[2])]),
        last[..last.len() - 2].into(),
        last[..last.len() - 30].into(),
    ];
    for file in faulty {
        let files = [slice(1, 0.0, 1), file, slice(2, 1.0, 7), slice(2, 0.0, 8)];
        let all = in_folder(hcv_io::read_all, &files).unwrap();
        assert_eq!((levels(&all), indices(&all)), (vec![vec![7.0, 8.0]], vec![[1, 0, 0]]));
        assert_refused(in_folder(hcv_io::read, &files), ErrorKind::Several, "series 2: ");
        assert!(in_folder(hcv_io::read_all, &files[..2]).unwrap_err().to_string().contains("1: "));
    }
}

/// What `read_each` gives for a folder of these files, with the text of each error.
fn each_of(files: &[(&str, &[u8])]) -> Vec<Result<Vec<f32>, String>> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    let each = hcv_io::read_each(folder.path()).unwrap().into_iter();
    let each = Vec::from_iter(each.map(|one| one.as_ref().map(first_column).map_err(Error::to_string)));
    let all = hcv_io::read_all(folder.path()).unwrap_or_default();
    assert!(all.iter().map(first_column).eq(each.iter().flatten().cloned()));
    each
}

#[track_caller]
fn assert_left_out(outcome: &Result<Vec<f32>, String>, words: &[&str]) {
    assert!(outcome.as_ref().is_err_and(|text| words.iter().all(|word| text.contains(word))), "{outcome:?}");
}

#[test]
fn a_slice_cut_anywhere_never_leaves_a_shortened_volume() {
    let (first, second, last, other) = (slice(1, 2.0, 1), slice(1, 1.0, 2), slice(1, 0.0, 3), slice(2, 0.0, 9));
    for length in 0..last.len() {
        let each = each_of(&[("a/1", &first), ("a/2", &second), ("a/3.dcm", &last[..length]), ("b/1", &other)]);
        assert_left_out(&each[0], &["series 1: ", "3.dcm: "]);
        assert_eq!(each[1..], [Ok(vec![9.0])], "{length}");
    }
}

#[test]
fn a_file_too_damaged_to_show_its_series_counts_against_its_only_neighbour_and_hides_no_other() {
    let files = [slice(1, 1.0, 1), slice(1, 0.0, 2), slice(2, 0.0, 3)[..140].into()];
    assert_refused(in_folder(hcv_io::read, &files), ErrorKind::Invalid, "2: the file is truncated");
    assert_refused(in_folder(hcv_io::read_all, &files), ErrorKind::Invalid, "2: the file is truncated");

    let ([first, second, cut], other) = (&files, slice(2, 0.0, 9));
    let flat = each_of(&[("1", first), ("2", &other), ("3", cut)]);
    assert_eq!(flat[..2], [Ok(vec![1.0]), Ok(vec![9.0])]);
    assert_left_out(&flat[2], &["3: the file is truncated"]);
    let spread = each_of(&[("a/1", first), ("b/1", second), ("c/1", cut), ("d/1", &other)]);
    assert_left_out(&spread[0], &["series 1: "]);
    assert_eq!(spread[1..], [Ok(vec![9.0])]);
}

#[test]
fn a_damaged_file_of_no_series_is_reported_and_hides_none() {
    let (first, second, other) = (slice(1, 1.0, 1), slice(1, 0.0, 2), slice(2, 0.0, 9));
    for stray in [("top", &other[..140]), ("a/other", &other[..other.len() - 30]), ("a/notes.dcm", b"Notes")] {
        let each = each_of(&[("a/1", &first), ("a/2", &second), stray]);
        assert_eq!((each.len(), &each[0]), (2, &Ok(vec![1.0, 2.0])));
        assert_left_out(&each[1], &[stray.0.trim_start_matches("a/")]);
    }
}

#[test]
fn each_series_that_is_left_out_has_its_own_error() {
    let bits = slice_with(1, 0.0, 1, [short(tags::BITS_ALLOCATED, 1)]);
    let slope = slice_with(3, 0.0, 1, [text(tags::RESCALE_SLOPE, "1,5")]);
    let each = each_of(&[("a", &slope), ("b", &slice(2, 0.0, 9)), ("c", &bits)]);
    assert_left_out(&each[0], &["series 1: c: ", "1-bit"]);
    assert_eq!((each.len(), &each[1]), (3, &Ok(vec![9.0])));
    assert_left_out(&each[2], &["series 3: a: ", "1,5"]);
}

#[test]
fn a_damaged_report_is_passed_over() {
    let report = saved(uids::BASIC_TEXT_SR_STORAGE, uids::EXPLICIT_VR_LITTLE_ENDIAN, [text(tags::MODALITY, "SR")]);
    let files = [slice(1, 0.0, 1), report[..report.len() - 1].into()];
    assert_eq!(first_column(&in_folder(hcv_io::read, &files).unwrap()), [1.0]);
}

#[cfg(unix)]
#[test]
fn a_link_to_a_slice_that_is_gone_fails_its_series() {
    let with_link = |folder: PathBuf| {
        std::os::unix::fs::symlink("absent", folder.join("scan/last.dcm")).unwrap();
        hcv_io::read_all(folder)
    };
    let outcome = in_folder(with_link, &[slice(1, 1.0, 1), slice(1, 0.0, 2)]);
    assert_refused(outcome, ErrorKind::Io(std::io::ErrorKind::NotFound), "last.dcm");
}
