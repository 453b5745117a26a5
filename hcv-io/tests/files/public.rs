//! Files that other programs wrote, from `HCV_DATA`. `compare/main.py` checks all of their values.

use crate::support::*;

#[test]
fn medical_files_have_the_ranges_that_nibabel_and_pydicom_give() {
    let Some(folder) = hcv_tests::public_data("medical_files_have_the_ranges_that_nibabel_and_pydicom_give") else {
        return;
    };
    let cases = [
        ("nifti/anatomical.nii", 1, [33, 41, 25], [-610.0, 30393.0]),
        ("nifti/functional.nii", 20, [17, 21, 3], [629.826, 5571.62]),
        ("dicom/CT_small.dcm", 1, [128, 128, 1], [-896.0, 1167.0]),
        ("dicom/MR_small.dcm", 1, [64, 64, 1], [127.0, 2145.0]),
        ("dicom/MR_small_RLE.dcm", 1, [64, 64, 1], [127.0, 2145.0]),
        ("dicom/MR_small_bigendian.dcm", 1, [64, 64, 1], [127.0, 2145.0]),
        ("dicom/MR_small_implicit.dcm", 1, [64, 64, 1], [127.0, 2145.0]),
    ];
    for (name, count, shape, range) in cases {
        let pictures = hcv_io::read_all(folder.join("formats").join(name)).unwrap();
        assert_eq!((pictures.len(), pictures[0].pixels.shape()), (count, shape.into()), "{name}");
        let values = || pictures.iter().flat_map(gray);
        assert_near(&[values().fold(f32::MAX, f32::min).into(), values().fold(f32::MIN, f32::max).into()], &range);
    }
}

#[test]
fn every_file_is_read_and_no_cut_of_a_small_one_misleads() {
    let Some(folder) = hcv_tests::public_data("every_file_is_read_and_no_cut_of_a_small_one_misleads") else { return };
    for format in folder.join("formats").read_dir().unwrap() {
        for path in format.unwrap().path().read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let pictures = hcv_io::read_all(&path).unwrap();
            if pictures.len() == 1 && path.is_file() && path.metadata().unwrap().len() < 8000 {
                println!("{}", path.display());
                assert_no_cut_misleads(&std::fs::read(path).unwrap());
            }
        }
    }
}
