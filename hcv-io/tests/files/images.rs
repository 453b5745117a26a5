//! PNG, JPEG, BMP, WebP, PNM and PFM, and the conversions.

use crate::support::*;
use hcv::Image;
use hcv_io::{ErrorKind, Pixels};
use image::ImageEncoder;

const SHAPE: [usize; 3] = [19, 11, 1];

#[test]
fn lossless_formats_keep_type_and_values() {
    let (gray8, gray16) = (ramp(SHAPE, |v| v as u8), ramp(SHAPE, |v| v as u16));
    let (rgb8, rgb16) = (ramp(SHAPE, |v| [v as u8, 3, !v as u8]), ramp(SHAPE, |v| [v as u16, 3, !v as u16]));
    let (alpha8, alpha16) = (ramp(SHAPE, |v| [v as u8, 7]), ramp(SHAPE, |v| [v as u16, 1, 2, 300]));
    let (float, floats) = (ramp(SHAPE, |v| v as f32 / 7.0), ramp(SHAPE, |v| [v as f32, 0.5, -v as f32]));
    let cases = [
        ("a.png", vec![&gray8, &gray16, &rgb8, &rgb16, &alpha8, &alpha16]),
        ("a.PGM", vec![&gray8, &gray16]),
        ("a.ppm", vec![&rgb8, &rgb16]),
        ("a.pfm", vec![&float, &floats]),
    ];
    for (name, all) in cases {
        for pixels in all {
            assert_same(&read_bytes(&encoded(name, pixels.clone())).unwrap().pixels, pixels);
        }
    }
}

#[test]
fn pfm_runs_bottom_up_in_either_byte_order() {
    let little = [&b"Pf\n1 2\n-1.0\n"[..], &1f32.to_le_bytes(), &2f32.to_le_bytes()].concat();
    let big = [&b"Pf\r\n1 2\r\n1\r\n"[..], &1f32.to_be_bytes(), &2f32.to_be_bytes()].concat();
    for content in [&little, &big] {
        assert_eq!(gray(&read_bytes(content).unwrap()), [2.0, 1.0]);
    }
    assert_eq!(encoded("a.pfm", Image::from_vec([1, 2], vec![2f32, 1.0]).unwrap()), little);
}

#[test]
fn every_exif_orientation_is_applied() {
    let stored = image::GrayImage::from_fn(24, 16, |x, y| [(x / 8 * 30 + y / 8 * 100) as u8].into());
    for code in 1..=8 {
        let exif = [&b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"[..], &[code], &[0; 6]].concat();
        let mut content = Vec::new();
        let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(&mut content, 100);
        encoder.set_exif_metadata(exif).unwrap();
        stored.write_with_encoder(encoder).unwrap();
        let mut expected = image::DynamicImage::from(stored.clone());
        expected.apply_orientation(image::metadata::Orientation::from_exif(code).unwrap());
        assert_same(&read_bytes(&content).unwrap().pixels, &Image::from(expected.into_luma8()).into());
    }
}

#[test]
fn truncated_files_are_refused() {
    for name in ["a.png", "a.jpg", "a.ppm"] {
        assert_no_cut_misleads(&encoded(name, ramp(SHAPE, |v| [v as u8, 3, !v as u8])));
    }
    assert_no_cut_misleads(&encoded("a.pfm", ramp(SHAPE, |v| v as f32)));
    let photo = encoded("a.jpg", ramp([64, 64, 1], |v| v as u8));
    assert_refused(read_bytes(&photo[..photo.len() / 2]), ErrorKind::Invalid, "truncated");
}

#[test]
fn a_header_past_the_limit_is_refused() {
    for header in ["P5\n90000 90000\n255\n", "Pf\n4000000000 4000000000\n-1\n"] {
        assert_refused(read_bytes(header.as_bytes()), ErrorKind::Limit, "4 GiB");
    }
    let mut photo = encoded("a.jpg", ramp(SHAPE, |v| [v as u8; 3]));
    let frame = photo.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    photo[frame + 5..frame + 9].fill(0xf0);
    assert_refused(read_bytes(&photo), ErrorKind::Limit, "61680x61680");
}

#[test]
fn a_jpeg_that_is_too_short_for_its_size_is_not_decoded() {
    let mut file = encoded("a.jpg", ramp([8, 8, 1], |v| v as u8));
    let frame = file.windows(2).position(|marker| marker == b"\xff\xc0").unwrap();
    // Progressive, and 30000 pixels a side.
    file[frame + 1] = 0xc2;
    file[frame + 5..][..4].copy_from_slice(b"\x75\x30\x75\x30");
    assert_refused(read_bytes(&file), ErrorKind::Invalid, "truncated");
}

#[test]
fn what_is_no_image_is_named() {
    assert_refused(hcv_io::read("absent.png"), ErrorKind::Io(std::io::ErrorKind::NotFound), "cannot read absent.png");
    assert_refused(read_bytes(b""), ErrorKind::Invalid, "empty");
    assert_refused(read_bytes(b"some notes"), ErrorKind::Unsupported, "not a PNG");
    assert_refused(read_bytes(b"GIF89a"), ErrorKind::Unsupported, "GIF");
    assert_refused(read_bytes(b"YUV4MPEG2 W1 H1\n"), ErrorKind::Unsupported, "video");
}

#[test]
fn pixels_that_a_format_cannot_hold_leave_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, pixels: Pixels| hcv_io::write(folder.path().join(name), pixels);
    assert_refused(write("a.png", ramp(SHAPE, |v| v as f32)), ErrorKind::Unsupported, "19x11 of f32");
    assert_refused(write("a.png", ramp([2, 2, 2], |v| v as u8)), ErrorKind::Unsupported, "2x2x2");
    assert_refused(write("a.pgm", ramp(SHAPE, |v| [v as u8; 3])), ErrorKind::Unsupported, "grey");
    assert_refused(write("a.gif", ramp(SHAPE, |v| v as u8)), ErrorKind::Unsupported, ".png");
    assert_refused(write("a.png", ramp([0, 2, 1], |v| v as u8)), ErrorKind::Invalid, "no pixels");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn conversions_scale_by_type() {
    fn row<T: hcv::Pixel>(values: &[T]) -> Image<T> {
        Image::from_vec([values.len(), 1], values.into()).unwrap()
    }
    let bytes = |pixels: Pixels| hcv_io::Picture::from(pixels).to_gray8().unwrap().into_vec().unwrap();
    assert_eq!(bytes(row(&[0u16, 257, 65535]).into()), [0, 1, 255]);
    assert_eq!(bytes(row(&[-100i16, -80, 0]).into()), [0, 51, 255]);
    assert_eq!(bytes(row(&[1.0, f32::NAN, 2.0, f32::INFINITY]).into()), [0, 0, 255, 255]);
    assert_eq!(bytes(row(&[4f32, 4.0]).into()), [0, 0]);
    assert_eq!(bytes(row(&[[255u8, 0, 0, 9], [7, 7, 7, 0]]).into()), [76, 7]);
    assert_eq!(hcv_io::Picture::from(row(&[[5u8, 200]])).to_rgb8().unwrap().pixels().unwrap(), [[5; 3]]);
    assert_eq!(gray(&row(&[[0u16, 1000, 0], [999; 3]]).into()), [587.0, 999.0]);
}

#[test]
fn a_folder_lists_its_images_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    std::fs::create_dir(at("inner.png")).unwrap();
    assert_refused(hcv_io::list_images(&folder, &[]), ErrorKind::Empty, "no image");
    for name in ["b.TIF", "a.nii.gz", "c.bmp", "._a.png", "notes.txt", "b.TIF.Result.png"] {
        std::fs::write(at(name), "").unwrap();
    }
    assert_eq!(hcv_io::list_images(&folder, &[".result.png"]).unwrap(), ["a.nii.gz", "b.TIF", "c.bmp"].map(at));
}

#[test]
fn bmp_and_webp_are_read() {
    let [bmp, webp] = ["discs.bmp", "discs.webp"].map(|name| {
        assert_no_cut_misleads(&std::fs::read(case(name)).unwrap());
        hcv_io::read(case(name)).unwrap()
    });
    assert_discs(&bmp);
    assert_same(&webp.pixels, &bmp.pixels);
}

#[test]
fn the_maximum_of_a_pnm_scales_only_what_is_shown() {
    let twelve = hcv_io::read(case("twelve.pgm")).unwrap();
    assert_eq!(gray(&twelve), [100.0, 4095.0]);
    assert_eq!(twelve.to_gray8().unwrap().pixels().unwrap(), [6, 255]);
    assert_eq!(encoded("a.pgm", &twelve), b"P5\n2 1\n4095\n\x00\x64\x0f\xff");

    let pam = b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 3\nMAXVAL 15\nTUPLTYPE RGB\nENDHDR\n\x01\x05\x0f";
    for content in [&b"P3\n1 1\n15\n1 5 15\n"[..], b"P6 1 1 15\n\x01\x05\x0f", pam] {
        let picture = read_bytes(content).unwrap();
        assert_eq!(picture.to_rgb_f32().unwrap().pixels().unwrap(), [[1.0, 5.0, 15.0]]);
        assert_eq!(picture.to_rgb8().unwrap().pixels().unwrap(), [[17, 85, 255]]);
    }
    assert_refused(read_bytes(b"P2\n1 1\n15\n16\n"), ErrorKind::Invalid, "maximum is 15");
}

#[test]
fn a_range_that_some_samples_exceed_is_no_maximum() {
    let mut picture = hcv_io::Picture::from(Image::from_vec([2, 1], vec![7u16, 5000]).unwrap());
    picture.display.range = Some([0.0, 4095.0]);
    assert_eq!(gray(&read_bytes(&encoded("a.pgm", &picture)).unwrap()), [7.0, 5000.0]);
}

#[test]
fn a_png_with_fewer_significant_bits_still_spans_its_type() {
    let mut content = Vec::new();
    let mut encoder = png::Encoder::new(&mut content, 2, 1);
    encoder.set_depth(png::BitDepth::Sixteen);
    let mut writer = encoder.write_header().unwrap();
    writer.write_chunk(png::chunk::sBIT, &[12]).unwrap();
    writer.write_image_data(&[0x80, 0x08, 0xff, 0xff]).unwrap();
    writer.finish().unwrap();
    let picture = read_bytes(&content).unwrap();
    assert_eq!(gray(&picture), [32776.0, 65535.0]);
    assert_eq!(picture.to_gray8().unwrap().pixels().unwrap(), [128, 255]);
}
