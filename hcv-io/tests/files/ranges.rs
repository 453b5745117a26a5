//! The ranges that TIFF files state for samples of 16 bits.

use crate::support::*;
use std::io::Cursor;
use tiff::encoder::{TiffEncoder, colortype::Gray16};
use tiff::tags::Tag;

/// Each page is one sample, with its `MaxSampleValue` if that is not 0.
fn range(pages: &[[u16; 2]], texts: &[(Tag, &str)]) -> Option<[f64; 2]> {
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file).unwrap();
    for &[sample, greatest] in pages {
        let mut page = encoder.new_image::<Gray16>(1, 1).unwrap();
        texts.iter().for_each(|&(tag, text)| page.encoder().write_tag(tag, text).unwrap());
        if greatest != 0 {
            page.encoder().write_tag(Tag::MaxSampleValue, greatest).unwrap();
        }
        page.write_data(&[sample]).unwrap();
    }
    read_bytes(file.get_ref()).unwrap().display.range
}

#[test]
fn the_greatest_sample_value_covers_every_slice() {
    assert_eq!(range(&[[100, 4095]], &[]), Some([0.0, 4095.0]));
    assert_eq!(range(&[[300, 300], [900, 900]], &[]), Some([0.0, 900.0]));
    assert_eq!([[100, 0], [100, 255], [5000, 4095]].map(|page| range(&[page], &[])), [None; 3]);
}

#[test]
fn a_depth_gives_the_range_unless_a_sample_exceeds_it() {
    let ome = |bits| format!(r#"<OME><Pixels DimensionOrder="XYZCT" SignificantBits="{bits}"/></OME>"#);
    let (twelve, sixteen) = (ome(12), ome(16));
    let camera = Tag::Unknown(51123);
    for texts in [
        &[(Tag::ImageDescription, &twelve[..])][..],
        &[(camera, r#"{"BitDepth": 12}"#)],
        &[(Tag::ImageDescription, &sixteen), (camera, r#"{"BitDepth": "12"}"#)],
    ] {
        assert_eq!(range(&[[4095, 0]], texts), Some([0.0, 4095.0]), "{texts:?}");
        assert_eq!(range(&[[65520, 0]], texts), None, "{texts:?}");
    }
}

#[test]
fn the_window_of_imagej_comes_first_and_may_clip() {
    let window = [(Tag::ImageDescription, "ImageJ=1\nmin=10.0\nmax=200.0")];
    assert_eq!(range(&[[900, 4095]], &window), Some([10.0, 200.0]));
}
