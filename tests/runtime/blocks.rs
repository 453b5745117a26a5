//! The CPU's special blocks: flat ones for channels that are alike, long ones for loops, and other shortcuts.

use super::case::Case;
use super::devices::{FUSED, cpu};
use super::plain::{BORDERS, each, filter, noise, pixel, window};
use hcv::prelude::*;

/// Narrower than a block, with a last block that is out of step, and long enough to be read in place.
const SHAPES: [[usize; 2]; 4] = [[5, 3], [67, 2], [160, 5], [1031, 3]];

#[stencil(radius = reach)]
#[allow(clippy::needless_range_loop)]
fn ridge<const N: usize>(w: Window<[u8; N]>, #[param] reach: i32) -> [f32; N] {
    let mut out = [0.0; N];
    for c in 0..N {
        for d in -reach..=reach {
            if w.at(d, d)[c] > 250 {
                break;
            }
            out[c] += w.at(d, -d)[c] as f32;
        }
    }
    out
}

#[stencil(radius = 1)]
fn sharpened(w: Window<[f32; 3]>, [r, g, b]: [u8; 3]) -> [u16; 3] {
    let [u, v, t] = w.at(-1, 1);
    [u as u16 / r as u16, v as u16 / g as u16, t as u16 / b as u16]
}

#[test]
fn channels_that_are_alike_follow_the_border_through_a_chain() {
    let runtime = cpu();
    for (shape, border) in SHAPES.into_iter().flat_map(|shape| BORDERS.map(|border| (shape, border))) {
        let input = noise(shape, border, |bits| [bits as u8 | 1, (bits >> 8) as u8 | 1, (bits >> 16) as u8 | 1]);
        let sums = filter(&input, |w| ridge(w, 2));
        let expected = each(&input, |at| sharpened(window(&sums, at), pixel(&input, at)));
        let units = if border == Border::Wrap { 2 } else { 1 };
        Case::new(input, expected, |input| sharpened::apply(&ridge::apply(input, 2), input))
            .check_every_set(&runtime, units);
    }
}

#[test]
fn a_fault_among_channels_that_are_alike_has_its_position() {
    let input = Image::from_fn([200, 2], |x, y, _| [1, u8::from((x, y) != (131, 1)), 1]);
    let error = cpu().eval(&sharpened::apply(&ridge::apply(&input, 0), &input)).unwrap_err().to_string();
    assert!(error.contains("(131, 1"), "{error}");
}

#[test]
fn channels_that_differ_only_in_a_type_stay_apart() {
    #[map]
    fn halved([a, b]: [u8; 2]) -> [u8; 2] {
        [(a as i8 / 2) as u8, (b as u16 / 2) as u8]
    }
    let input = noise([150, 2], Border::Clamp, |bits| [bits as u8, (bits >> 8) as u8]);
    let expected = each(&input, |at| halved(pixel(&input, at)));
    Case::new(input, expected, halved::apply).check_every_set(&cpu(), 1);
}

#[stencil(radius = reach)]
fn brightest<T: Scalar>(w: Window<T>, #[param] reach: i32) -> T {
    let mut best = T::ZERO;
    for d in -reach..=reach {
        best = if w.at(d, 1) > best { w.at(d, 1) } else { best };
    }
    best
}

#[test]
fn a_loop_that_all_lanes_share_runs_in_long_blocks() {
    fn check<T: Scalar + hcv_tests::Bits>(from_bits: fn(u32) -> T) {
        for shape in [[300, 2], [2300, 2]] {
            let input = noise(shape, Border::Mirror, from_bits);
            let expected = filter(&input, |w| brightest(w, 3));
            let mut case = Case::new(input, expected, |input| brightest::apply(input, 3));
            let runtime = cpu();
            for isa in case.knobs(&runtime).into_iter().find(|(knob, _)| *knob == "isa").unwrap().1 {
                case.check_as(&runtime, FUSED, &[("isa", isa), ("strip", 4096), ("chunk", 512)]);
            }
        }
    }
    check(|bits| bits as u8);
    check(|bits| bits as i16);
    check(|bits| bits as f32);
}

/// Each output has its own shortcut: a shared counter, remainders of the column, and a blend in 16 bits.
#[stencil(radius = (6, 0))]
fn shortcuts(w: Window<u8>, p: Pos) -> [u8; 4] {
    let mut run = 0;
    while run < 6 && w.at(run + 1, 0) > w.center() / 4 {
        run += 1;
    }
    let site = if (p.x + p.y) & 1 == 0 { p.x % 4 } else { p.x % 3 + p.x as usize as i32 % 64 };
    let share = w.center() as u32;
    let blend = (w.at(1, 0) as u32 * share + (255 - share) * w.at(2, 0) as u32 + 127) / 255;
    [run as u8, site as u8, (p.x * 3 - 1) as u8 & 7, blend as u8]
}

#[test]
fn counters_remainders_and_blends_keep_their_values() {
    let runtime = cpu();
    for shape in SHAPES {
        let input = noise(shape, Border::Clamp, |bits| (bits >> 8) as u8 | if bits % 3 == 0 { 255 } else { 0 });
        let expected = each(&input, |at| shortcuts(window(&input, at), Pos::new(at, input.shape())));
        Case::new(input, expected, shortcuts::apply).check_every_set(&runtime, 1);
    }
}

#[test]
fn threads_merge_many_bins_in_shares() {
    #[mapreduce(sum, by_key)]
    fn count(key: u32) -> (u32, [u32; 3]) {
        (key, [1, key, 2])
    }
    const BINS: usize = 30_011;
    let keys = noise([1024, 256], Border::Clamp, |bits| (bits >> 4) % (BINS as u32 + 9));
    let mut bins = vec![[0; 3]; BINS];
    for &key in keys.pixels().unwrap().iter().filter(|&&key| (key as usize) < BINS) {
        bins[key as usize] = std::array::from_fn(|part| bins[key as usize][part] + count(key).1[part]);
    }
    let expected = Image::from_vec([BINS, 1], bins).unwrap();
    Case::new(keys, expected, |keys| count::apply([BINS, 1], keys)).check_as(&cpu(), FUSED, &[("threads", 2)]);
}

#[test]
fn a_cross_reads_the_other_slices_in_place() {
    #[stencil(radius = (2, 1, 2))]
    fn cross(w: Window<f32>) -> f32 {
        w.at(-2, 1) + w.at(2, -1) * 2.0 + w.at3(0, -1, -2) * 3.0 + w.at3(0, 1, 2) * 4.0 + w.center()
    }
    let runtime = cpu();
    for shape in [[3, 2, 2], [70, 6, 5], [600, 5, 3]] {
        for border in BORDERS {
            let input = super::plain::floats(shape, border);
            let expected = filter(&input, cross);
            Case::new(input, expected, cross::apply).check_every_set(&runtime, 1);
        }
    }
}

#[test]
fn floats_that_are_rounded_and_limited_give_the_same_bytes() {
    #[map]
    #[allow(clippy::manual_clamp)]
    fn levels(v: f32) -> [u16; 8] {
        [
            (v.round().clamp(0.0, 255.0) as u8).into(),
            (v.clamp(-1.0, 255.0).round() as u8).into(),
            (v.floor().max(0.0).min(255.0) as u8).into(),
            (v.min(255.0) as u8).into(),
            (v.floor().round() as u8).into(),
            v.round().clamp(0.0, 65535.0) as u16,
            v.round().clamp(0.0, 255.0) as u16,
            (v as f64 * 0.5).round() as u16,
        ]
    }
    let edges = [0.0, 0.5, 1.0, 1.5, 2.5, 254.5, 255.0, 255.5, 32767.5, 65534.5, 65535.5, 3e9, f32::INFINITY, f32::NAN];
    let values = edges.map(|v: f32| [v.next_down(), v, v.next_up(), -v.next_down(), -v, -v.next_up()]).concat();
    let input = Image::from_vec([values.len(), 1], values).unwrap();
    let expected = each(&input, |at| levels(pixel(&input, at)));
    Case::new(input, expected, levels::apply).check_every_set(&cpu(), 1);
}

#[test]
fn converted_integers_over_literals_are_rounded_as_divisions_are() {
    #[map]
    fn shares(n: u16) -> ([f32; 6], f64) {
        let (large, tiny) = ((n as i32).wrapping_mul(0x7654_3211), n as f64 * 1e-44);
        let small = [f32::from(n as u8) / 255.0, n as f32 / 65535.0, n as i16 as f32 / 0.3];
        let [a, b, c] = small;
        ([a, b, c, large as f32 / 16777215.0, large as f32 / 1e-6, tiny as f32 / 3.0], large as f64 / 4095.0)
    }
    let input = Image::from_fn([256, 256], |x, y, _| (256 * y + x) as u16);
    let expected = (each(&input, |at| shares(pixel(&input, at)).0), each(&input, |at| shares(pixel(&input, at)).1));
    Case::new(input, expected, shares::apply).check_every_set(&cpu(), 1);
}

#[test]
fn a_distance_across_the_top_bit_keeps_its_sign() {
    #[stencil(radius = 2)]
    fn distances(w: Window<[bool; 2]>, p: Pos) -> [u32; 2] {
        let low = if w.center()[0] { 0xffff8000u32 } else { 3 };
        let distance = ((p.z & 1) as u64).abs_diff(!(low as u64));
        let mut sum = 0u32;
        for shift in 0..p.x {
            sum = sum.wrapping_add((distance >> shift) as u32);
        }
        [distance as u32, sum]
    }
    let input = noise([46, 3], Border::Clamp, |bits| [bits % 2 == 0, true]);
    let expected = each(&input, |at| distances(window(&input, at), Pos::new(at, input.shape())));
    Case::new(input, expected, distances::apply).check_every_set(&cpu(), 1);
}
