//! Series that are opened, and read slice by slice.

use super::*;
use std::fs;

fn one_slice(picture: &Picture, z: usize) -> Result<Vec<f32>, Error> {
    Ok(picture.to_gray_f32()?.crop([0, 0, z], [2, 1]).into_vec()?)
}

#[test]
fn a_slice_that_changes_is_named_and_spares_the_others() {
    let check = |folder: PathBuf| {
        let series = hcv_io::open(&folder)?;
        #[cfg(target_os = "linux")]
        for descriptor in fs::read_dir("/proc/self/fd").unwrap().flatten() {
            assert!(!fs::read_link(descriptor.path()).is_ok_and(|target| target.starts_with(&folder)));
        }
        fs::write(folder.join("scan/1"), slice(1, -1.0, 9)).unwrap();
        fs::write(folder.join("new"), slice(1, -2.0, 9)).unwrap();
        fs::rename(folder.join("new"), folder.join("scan/2")).unwrap();
        assert_refused(one_slice(&series, 1), ErrorKind::Changed, "1: the file has changed");
        assert_refused(one_slice(&series, 2), ErrorKind::Changed, "2: the file has changed");
        one_slice(&series, 0)
    };
    assert_eq!(in_folder(check, &[slice(1, 0.0, 5), slice(1, -1.0, 6), slice(1, -2.0, 7)]).unwrap(), [5.0; 2]);
}

#[test]
fn a_long_header_and_a_long_film_are_read_in_parts() {
    const FRAMES: u16 = 40;
    for syntax in [uids::IMPLICIT_VR_LITTLE_ENDIAN, uids::EXPLICIT_VR_LITTLE_ENDIAN, "1.2.840.10008.1.2.2"] {
        let changes = [
            DataElement::new(tags::ICC_PROFILE, VR::OB, PrimitiveValue::from(vec![1u8; 50_000])),
            text(tags::NUMBER_OF_FRAMES, FRAMES),
            text(tags::FRAME_TIME, 20),
            short(tags::ROWS, 2000),
            words(&Vec::from_iter((0..FRAMES).flat_map(|frame| [frame + 300; 4000]))),
        ];
        let frame = read_bytes_by(|path| hcv_io::read_nth(path, 37), &image(syntax, changes)).unwrap();
        assert_eq!(gray(&frame), [337.0; 4000], "{syntax}");
    }
}
