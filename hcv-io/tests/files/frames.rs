//! Animated PNG and WebP.

use crate::support::*;
use hcv_io::{ErrorKind, Pixels};
use png::{BitDepth, BlendOp, ColorType, DisposeOp};

#[test]
fn each_frame_is_a_time_point() {
    for name in ["anim.png", "anim.webp"] {
        let frames = hcv_io::read_all(case(name)).unwrap();
        let found: Vec<_> = frames.iter().map(|frame| (frame.index.time, gray(frame))).collect();
        assert_eq!(found, [(0, vec![0.0; 24]), (1, vec![50.0; 24]), (2, vec![100.0; 24])], "{name}");
        assert_refused(hcv_io::read(case(name)), ErrorKind::Several, "3 frames");
        let content = std::fs::read(case(name)).unwrap();
        assert_refused(
            read_bytes_by(hcv_io::read_all, &content[..content.len() - 30]),
            ErrorKind::Invalid,
            "truncated",
        );
    }
}

#[test]
fn a_png_frame_is_drawn_on_what_the_one_before_leaves() {
    let mut content = Vec::new();
    let mut encoder = png::Encoder::new(&mut content, 2, 1);
    encoder.set_color(ColorType::GrayscaleAlpha);
    encoder.set_depth(BitDepth::Sixteen);
    encoder.set_animated(4, 0).unwrap();
    let mut writer = encoder.write_header().unwrap();
    let bytes = |samples: &[u16]| samples.iter().flat_map(|sample| sample.to_be_bytes()).collect::<Vec<_>>();
    writer.write_image_data(&bytes(&[1000, 65535, 2000, 65535])).unwrap();
    writer.set_frame_dimension(1, 1).unwrap();
    writer.set_blend_op(BlendOp::Over).unwrap();
    for (x, pixel, after) in
        [(1, [7000, 13107], DisposeOp::Previous), (0, [5, 65535], DisposeOp::Background), (1, [9, 0], DisposeOp::None)]
    {
        writer.set_frame_position(x, 0).unwrap();
        writer.set_dispose_op(after).unwrap();
        writer.write_image_data(&bytes(&pixel)).unwrap();
    }
    writer.finish().unwrap();

    let frames = read_bytes_by(hcv_io::read_all, &content).unwrap();
    assert!(matches!(frames[0].pixels, Pixels::GrayAlpha16(_)));
    let expected = [[1000.0, 2000.0], [1000.0, 3000.0], [5.0, 2000.0], [0.0, 2000.0]];
    assert_eq!(frames.iter().map(gray).collect::<Vec<_>>(), expected);
}
