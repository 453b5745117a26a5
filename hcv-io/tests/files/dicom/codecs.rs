//! Codestreams and colours.

use super::*;

fn fragments(parts: &[&[u8]]) -> InMemElement {
    let even = |part: &&[u8]| [part, &[0][..part.len() % 2]].concat();
    DataElement::new(
        tags::PIXEL_DATA,
        VR::OB,
        PixelFragmentSequence::new_fragments(Vec::from_iter(parts.iter().map(even))),
    )
}

fn colour(syntax: &str, colours: &str, pixels: InMemElement) -> Result<Vec<[u8; 3]>, Error> {
    let header = [
        text(tags::PHOTOMETRIC_INTERPRETATION, colours),
        short(tags::SAMPLES_PER_PIXEL, 3),
        short(tags::BITS_ALLOCATED, 8),
    ];
    read_bytes(&image(syntax, header.into_iter().chain([pixels])))?.to_rgb8().map(|image| image.into_vec().unwrap())
}

fn jpeg_ls(samples: [u16; 2], bits: u8) -> Vec<u8> {
    let mut options = jpegls::EncodeOptions::default();
    options.precision = Some(bits);
    let mut stream = Vec::new();
    jpegls::encode_with_options(&samples, 2, 1, &options, &mut stream).unwrap();
    stream
}

#[test]
fn jpeg_ls_is_read() {
    assert_eq!(levels(&[hcv_io::read(case("ct_jpeg_ls")).unwrap()]), [[1000.0, 1001.0, 1002.0, 1003.0]]);
    assert_no_cut_misleads(&std::fs::read(case("ct_jpeg_ls/ct1.dcm")).unwrap());
}

#[test]
fn padding_may_follow_compressed_pixels() {
    let padding = bytes(tags::DATA_SET_TRAILING_PADDING, VR::OB, [0; 2]);
    let content = image(uids::JPEGLS_LOSSLESS, [fragments(&[&jpeg_ls([3, 4], 16)]), padding]);
    assert_eq!(gray(&read_bytes(&content).unwrap()), [3.0, 4.0]);
}

#[test]
fn frames_may_be_in_several_fragments() {
    let [first, second] = [[1, 1], [2, 2]].map(|samples| jpeg_ls(samples, 16));
    let pixels = fragments(&[&first[..8], &first[8..], &second]);
    let counted = |frames| image(uids::JPEGLS_LOSSLESS, [pixels.clone(), text(tags::NUMBER_OF_FRAMES, frames)]);
    assert_eq!(levels(&read_bytes_by(hcv_io::read_all, &counted(2)).unwrap()), [[1.0], [2.0]]);
    assert_refused(read_bytes(&counted(1)), ErrorKind::Invalid, "2 compressed frames");
}

#[test]
fn a_codestream_of_another_depth_is_read_only_if_its_values_agree() {
    let read = |samples, bits, is_signed| {
        let header = [short(tags::BITS_STORED, 12), short(tags::PIXEL_REPRESENTATION, is_signed)];
        let content = image(uids::JPEGLS_LOSSLESS, header.into_iter().chain([fragments(&[&jpeg_ls(samples, bits)])]));
        read_bytes(&content).map(|picture| gray(&picture))
    };
    assert_eq!(read([5, 4095], 16, 0).unwrap(), [5.0, 4095.0]);
    assert_eq!(read([5, 200], 8, 0).unwrap(), [5.0, 200.0]);
    assert_eq!(read([5, 0xfff], 12, 1).unwrap(), [5.0, -1.0]);
    assert_eq!(read([5, 0xffff], 16, 1).unwrap(), [5.0, -1.0]);
    assert_refused(read([5, 4096], 16, 0), ErrorKind::Invalid, "holds 4096");
    assert_refused(read([5, 200], 8, 1), ErrorKind::Invalid, "holds 200");
}

#[test]
fn a_codestream_that_contradicts_its_header_is_an_error() {
    assert_refused(hcv_io::read(case("jpeg_smaller_than_header.dcm")), ErrorKind::Invalid, "header says 32x16");
    assert_refused(hcv_io::read(case("j2k_16bit_stream_12bit_header.dcm")), ErrorKind::Invalid, "12 unsigned bits");
}

#[test]
fn jpeg_2000_is_read_at_its_true_depth_and_size() {
    let mut file = dicom_object::open_file(case("j2k_16bit_stream_12bit_header.dcm")).unwrap();
    let mut read_with = |changes: [InMemElement; 2]| {
        file.extend(changes);
        let mut content = Vec::new();
        file.write_all(&mut content).unwrap();
        read_bytes(&content)
    };
    let deep = read_with([short(tags::BITS_STORED, 16), short(tags::HIGH_BIT, 15)]).unwrap();
    assert_eq!(gray(&deep).into_iter().fold(0.0, f32::max), 48000.0);
    assert_refused(read_with([short(tags::ROWS, 16), short(tags::COLUMNS, 8)]), ErrorKind::Invalid, "has 16x8");
}

#[test]
fn the_header_names_the_colours_of_a_jpeg_that_does_not() {
    let marked = encoded("a.jpg", hcv::Image::from_fn([2, 1], |_, _, _| [90u8; 3]));
    let after_jfif = 4 + usize::from(marked[5]);
    let unmarked = [&marked[..2], &marked[after_jfif..]].concat();
    let read = |colours, stream: &[u8]| colour(uids::JPEG_BASELINE8_BIT, colours, fragments(&[stream]));
    assert_eq!(read("YBR_FULL_422", &unmarked).unwrap(), [[90; 3]; 2]);
    assert_eq!(read("RGB", &unmarked).unwrap(), [[90, 128, 128]; 2]);
    assert_refused(read("RGB", &marked), ErrorKind::Invalid, "marked as YCbCr");
}

#[test]
fn a_jpeg_that_is_too_short_for_its_size_is_refused() {
    let mut stream = encoded("a.jpg", hcv::Image::from_fn([2, 1], |_, _, _| 90u8));
    let frame = stream.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    stream[frame + 5..][..4].fill(8);
    let changes =
        [short(tags::ROWS, 0x808), short(tags::COLUMNS, 0x808), short(tags::BITS_ALLOCATED, 8), fragments(&[&stream])];
    assert_refused(
        read_bytes(&image(uids::JPEG_BASELINE8_BIT, changes)),
        ErrorKind::Invalid,
        "too short for 2056x2056",
    );
}

#[test]
fn plain_ybr_422_shares_its_chroma_between_two_pixels() {
    let read = |stored: &[u8]| {
        colour(uids::EXPLICIT_VR_LITTLE_ENDIAN, "YBR_FULL_422", bytes(tags::PIXEL_DATA, VR::OB, stored))
    };
    assert_eq!(read(&[100, 150, 128, 178]).unwrap(), [[170, 64, 100], [220, 114, 150]]);
    assert_refused(read(&[128; 6]), ErrorKind::Invalid, "chroma for every pixel");
}
