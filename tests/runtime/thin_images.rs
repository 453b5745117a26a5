//! Thin images, whose maps the CPU runs as one long row.

use super::devices::cpu;
use hcv::prelude::*;

const SHAPES: [[usize; 3]; 6] = [[1, 40_000, 1], [3, 1001, 1], [1, 1, 777], [7, 5, 3], [255, 67, 2], [256, 3, 1]];

#[map]
fn spread(v: u8, curve: Table<u16>, #[param] offset: u16) -> (u16, [u8; 3]) {
    (curve.at(v as i32 % 16, v as i32 / 16) + offset, [v, v / 2, v / 3])
}

#[mapreduce(sum)]
fn total(v: u16) -> u64 {
    v as u64
}

#[mapreduce(sum, by_key)]
fn histogram(v: u8) -> (u32, u32) {
    (v as u32, 1)
}

fn bytes(shape: [usize; 3]) -> Image<u8> {
    Image::from_fn(shape, |x, y, z| (x * 31 + y * 7 + z * 13) as u8)
}

#[test]
fn maps_and_their_reductions_match_plain_loops() {
    let curve = Image::from_fn([16, 16], |x, y, _| (x * x + 3 * y) as u16);
    for shape in SHAPES {
        let input = bytes(shape);
        let (words, colours) = spread::apply(&input, &curve, 9);
        let sum = total::apply(&words);
        let counts = histogram::apply([256, 1], &input);
        cpu().eval((&words, &colours, &sum, &counts)).unwrap();

        let pixels = input.pixels().unwrap();
        let (plain_words, plain_colours): (Vec<_>, Vec<_>) =
            pixels.iter().map(|&v| spread(v, curve.table().unwrap(), 9)).unzip();
        let plain_counts = Vec::from_iter((0..=255).map(|key| pixels.iter().filter(|&&v| v == key).count() as u32));
        assert_eq!((words.shape(), words.pixels().unwrap()), (shape.into(), &plain_words[..]));
        assert_eq!(colours.pixels().unwrap(), plain_colours);
        assert_eq!(sum.get().unwrap(), plain_words.iter().map(|&v| u64::from(v)).sum::<u64>());
        assert_eq!(counts.pixels().unwrap(), plain_counts);
    }
}

#[test]
fn an_image_that_is_also_a_table_keeps_its_shape() {
    #[map]
    fn with_corner(v: u8, own: Table<u8>) -> u8 {
        v ^ own.at(1, 2)
    }
    let input = bytes([3, 100, 1]);
    let result = with_corner::apply(&input, &input);
    cpu().eval(&result).unwrap();
    let pixels = input.pixels().unwrap();
    assert_eq!(result.pixels().unwrap(), Vec::from_iter(pixels.iter().map(|v| v ^ pixels[2 * 3 + 1])));
}

#[test]
fn a_fault_is_reported_at_its_own_position() {
    #[map]
    fn invert(v: u8) -> u8 {
        255 / v
    }
    let input = Image::from_fn([3, 9000, 4], |x, y, z| u8::from([x, y, z] != [2, 8765, 1] && z != 3));
    let error = cpu().eval(&invert::apply(&input)).unwrap_err().to_string();
    assert!(error.contains("at position (2, 8765, 1)"), "{error}");
}
