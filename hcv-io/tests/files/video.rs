//! Y4M.

use crate::support::assert_refused;
use hcv::Image;
use hcv_io::ErrorKind;
use hcv_io::y4m::{Chroma, Frame, Header, Reader, Writer};
use std::io::Cursor;

const ODD: &[u8] = b"YUV4MPEG2 W3 H1 F30000:1001 It A0:0 C420paldv XNOTE=caf\xe9\nFRAME\nabcUUVVFRAME Ixyz\ndefuuvv";

fn copied(video: &[u8]) -> Vec<u8> {
    let mut reader = Reader::new(video).unwrap();
    let mut writer = Writer::new(Vec::new(), reader.header()).unwrap();
    reader.frames::<u16>().for_each(|frame| writer.write_frame(&frame.unwrap()).unwrap());
    writer.finish().unwrap()
}

fn all_samples(frame: Frame<u16>) -> Vec<u16> {
    let planes = [frame.luma].into_iter().chain(frame.chroma.into_iter().flatten()).chain(frame.alpha);
    planes.flat_map(|plane| plane.into_vec().unwrap()).collect()
}

#[test]
fn odd_sizes_round_chroma_up_and_tags_are_kept() {
    let mut reader = Reader::new(ODD).unwrap();
    assert_eq!((reader.header().frame_rate(), reader.header().chroma()), ((30000, 1001), Chroma::C420));
    let frames: Vec<Frame<u8>> = reader.frames().map(Result::unwrap).collect();
    assert_eq!(frames[1].luma.pixels().unwrap(), b"def");
    assert_eq!(frames[1].chroma.as_ref().unwrap()[1].pixels().unwrap(), b"vv");
    assert_eq!(copied(ODD), [&ODD[..ODD.len() - 13], b"\ndefuuvv"].concat());
}

#[test]
fn deep_samples_are_little_endian_and_never_narrowed() {
    let video = b"YUV4MPEG2 W1 H1 C444p10\nFRAME\n\xff\x03\x01\x00\x00\x02";
    let mut reader = Reader::new(&video[..]).unwrap();
    assert_refused(reader.read_frame::<u8>(), ErrorKind::Unsupported, "10 bits");
    assert_eq!(reader.read_frame::<u16>().unwrap().unwrap().luma.pixels().unwrap(), [1023]);
    assert_eq!(copied(video), video);
}

#[test]
fn every_layout_has_its_planes_and_is_copied() {
    let layouts = [
        (Chroma::Mono, 15, 8..=16),
        (Chroma::C411, 15 + 2 * 6, 8..=16),
        (Chroma::C420, 15 + 2 * 6, 8..=16),
        (Chroma::C422, 15 + 2 * 9, 8..=16),
        (Chroma::C440, 15 + 2 * 10, 8..=16),
        (Chroma::C444, 3 * 15, 8..=16),
        (Chroma::C444Alpha, 4 * 15, 8..=8),
    ];
    for (chroma, count, depths) in layouts {
        for bits in depths {
            let header = Header::new([5, 3], chroma, bits, (25, 1)).unwrap();
            assert_eq!((header.chroma(), header.bits()), (chroma, bits));
            let samples = Vec::from_iter((0..count).map(|index| (u16::MAX >> (16 - bits)) - index));
            let mut video = Writer::new(Vec::new(), &header).unwrap().finish().unwrap();
            for _ in 0..2 {
                video.extend(b"FRAME\n");
                samples.iter().for_each(|sample| video.extend(&sample.to_le_bytes()[..bits.div_ceil(8) as usize]));
            }
            let mut reader = Reader::new(Cursor::new(&video)).unwrap();
            assert_eq!(reader.frame_count().unwrap(), 2);
            assert_eq!(all_samples(reader.read_frame().unwrap().unwrap()), samples);
            assert_eq!(copied(&video), video);
        }
    }
}

#[test]
fn a_frame_without_alpha_does_not_fit_a_video_with_it() {
    let mut reader = Reader::new(&b"YUV4MPEG2 W1 H1 C444alpha\nFRAME\nYUVA"[..]).unwrap();
    let frame = reader.read_frame::<u8>().unwrap().unwrap();
    assert_eq!(frame.alpha.unwrap().pixels().unwrap(), b"A");
    let mut writer = Writer::new(Vec::new(), reader.header()).unwrap();
    assert_refused(
        writer.write_frame(&Frame::new(frame.luma, frame.chroma)),
        ErrorKind::Invalid,
        "needs 1x1, 1x1, 1x1, 1x1",
    );
}

#[test]
fn mono16_and_411_give_their_two_frames() {
    let cases: [(&[u8], _, _); 2] =
        [(include_bytes!("../cases/mono16.y4m"), 2, 8), (include_bytes!("../cases/411.y4m"), 1, 12)];
    for (video, size, count) in cases {
        let frames = Vec::from_iter(Reader::new(video).unwrap().frames().map(|frame| all_samples(frame.unwrap())));
        assert_eq!(Vec::from_iter(frames.iter().map(Vec::len)), [count; 2]);
        let stored = frames[1].iter().flat_map(|sample| sample.to_le_bytes().into_iter().take(size));
        assert!(video.ends_with(&Vec::from_iter(stored)));
        assert_eq!(copied(video), video);
    }
}

#[test]
fn a_cut_anywhere_in_the_last_frame_is_an_error() {
    for cut in 1..18 {
        let video = &ODD[..ODD.len() - cut];
        let mut frames: Vec<_> = Reader::new(video).unwrap().frames::<u8>().collect();
        assert_refused(frames.pop().unwrap(), ErrorKind::Invalid, "truncated in frame 1");
        assert!(matches!(frames[..], [Ok(_)]));
        assert_refused(Reader::new(Cursor::new(video)).unwrap().frame_count(), ErrorKind::Invalid, "truncated");
    }
}

#[test]
fn frames_are_found_by_number() {
    let mut reader = Reader::new(Cursor::new(ODD)).unwrap();
    for (number, luma) in [(1, b"def"), (0, b"abc"), (1, b"def"), (1, b"def")] {
        reader.seek(number).unwrap();
        assert_eq!(reader.frame_count().unwrap(), 2);
        assert_eq!(reader.read_frame::<u8>().unwrap().unwrap().luma.pixels().unwrap(), luma);
    }
    reader.seek(1).unwrap();
    assert!(ODD[reader.position().unwrap() as usize..].starts_with(b"FRAME Ixyz"));
    reader.seek(2).unwrap();
    assert!(reader.read_frame::<u8>().unwrap().is_none());
    assert_refused(reader.seek(3), ErrorKind::Invalid, "has 2 frames");
}

#[test]
fn bad_headers_are_named() {
    let open = |tags: &str| Reader::new(Cursor::new(format!("YUV4MPEG2 {tags}")));
    assert_refused(open("W4 H4 C410\n"), ErrorKind::Unsupported, "C410");
    assert_refused(open("W4 H4 Cmono17\n"), ErrorKind::Unsupported, "Cmono17");
    assert_refused(open("W4 H4 F25\n"), ErrorKind::Invalid, "not valid");
    assert_refused(open("W99999999999 H99999999999\n"), ErrorKind::Limit, "4 GiB");
    assert_refused(open("W4\n"), ErrorKind::Invalid, "not valid");
    assert_refused(open("W4 H4"), ErrorKind::Invalid, "truncated");
    assert_refused(Reader::new(&b"RIFF"[..]), ErrorKind::Unsupported, "not a Y4M");
}

#[test]
fn a_frame_must_fit_its_header() {
    let header = Header::new([1, 1], Chroma::C444, 8, (25, 1)).unwrap().with_tag("W2").unwrap();
    let mut writer = Writer::new(Vec::new(), &header.with_tag("Cmono").unwrap().with_tag("XA=1").unwrap()).unwrap();
    let frame = |width, value: u16| Frame::new(Image::from_fn([width, 1], |_, _, _| value), None);
    assert_refused(writer.write_frame(&frame(3, 0)), ErrorKind::Invalid, "3x1");
    assert_refused(writer.write_frame(&frame(2, 256)), ErrorKind::Invalid, "256");
    assert_eq!(writer.finish().unwrap(), b"YUV4MPEG2 W2 H1 F25:1 Ip A1:1 Cmono XA=1\n");
}

#[test]
fn public_videos_are_copied_byte_for_byte() {
    let Some(folder) = hcv_tests::public_data("public_videos_are_copied_byte_for_byte") else { return };
    for name in ["420", "420_odd", "420p10", "422", "444", "mono"] {
        let video = std::fs::read(folder.join(format!("video/cars_{name}.y4m"))).unwrap();
        assert!(copied(&video) == video, "{name}");
        assert_eq!(Reader::new(Cursor::new(video)).unwrap().frame_count().unwrap(), if name == "420" { 60 } else { 3 });
    }
}
