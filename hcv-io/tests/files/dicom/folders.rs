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

#[test]
fn a_file_too_damaged_to_show_its_series_stops_only_read() {
    let files = [slice(1, 1.0, 1), slice(1, 0.0, 2), slice(2, 0.0, 3)[..140].into()];
    assert_refused(in_folder(hcv_io::read, &files), ErrorKind::Invalid, "2: the file is truncated");
    assert_eq!(levels(&in_folder(hcv_io::read_all, &files).unwrap()), [[1.0, 2.0]]);
}

#[test]
fn a_damaged_report_is_passed_over() {
    let report = saved(uids::BASIC_TEXT_SR_STORAGE, uids::EXPLICIT_VR_LITTLE_ENDIAN, [text(tags::MODALITY, "SR")]);
    let files = [slice(1, 0.0, 1), report[..report.len() - 1].into()];
    assert_eq!(first_column(&in_folder(hcv_io::read, &files).unwrap()), [1.0]);
}
