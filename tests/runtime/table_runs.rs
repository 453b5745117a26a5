//! Table reads that the CPU makes without a gather for each: side by side, at half the column, and by phases.

use super::case::{Bits, Case};
use super::devices::cpu;
use super::plain::{BORDERS, each, noise, pixel, window};
use super::reshaping::{larger, upsampled};
use hcv::prelude::*;
use std::array::from_fn;

/// A run of two, a run of three whose end is clamped, and a read at half the column.
#[map]
fn around<P: Pixel>([x, y]: [i32; 2], t: Table<P>, p: Pos, #[param] shift: i32) -> (P, P, P, P, P, P) {
    let (below, last) = (y + 1, t.width() - 1);
    let (a, b) = (t.at(x, y), t.at(x + 1, y));
    let (c, d, e) = (t.at(x - 1, below), t.at(x, below), t.at((x + 1).min(last), below));
    (a, b, c, d, e, t.at(p.x / 2 + shift, p.y / 2))
}

fn check_runs<P: Pixel + Bits>(from_bits: fn(u32) -> P) {
    let runtime = cpu();
    for ([width, height], shift) in [([1, 1], 0), ([2, 1], -1), ([3, 2], 1), ([45, 3], -3), ([150, 4], 0)] {
        // A block takes one path for all its lanes, so each row keeps to one kind of place.
        let random = noise([141, 5], Border::Clamp, |bits| (bits >> 8) as i32);
        let places = each(&random, |at| match (at[1], pixel(&random, at)) {
            (0, n) => [1 + n % (width - 2).max(1), n / 256 % (height - 1).max(1)],
            (1, n) => [n % width, n / 256 % height],
            (2, n) => [width - 1 - n % 3, height - 1 - n / 256 % 2],
            (3, n) => [n % (width + 8) - 4, n / 256 % (height + 4) - 2],
            (_, n) => [[i32::MIN + 1, -1, 0, i32::MAX - 1][n as usize % 4], [i32::MIN, 0, 1 << 20][n as usize % 3]],
        });
        for border in BORDERS {
            let table = noise([width as usize, height as usize], border, from_bits);
            let plain = |at| around(pixel(&places, at), table.table().unwrap(), Pos::new(at, places.shape()), shift);
            let expected: [_; 6] = from_fn(|read| each(&places, |at| <[P; 6]>::from(plain(at))[read]));
            let places = places.clone();
            Case::new(table, expected, move |table| <[Image<P>; 6]>::from(around::apply(&places, table, shift)))
                .check_every_set(&runtime, 1);
        }
    }
}

#[test]
fn neighbouring_pixels_of_every_size_follow_the_border() {
    check_runs(|bits| bits as u8);
    check_runs(|bits| bits as i16);
    check_runs(|bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]);
    check_runs(|bits| bits.to_le_bytes());
    check_runs(|bits| [bits as u16, (bits >> 8) as u16, (bits >> 16) as u16]);
    check_runs(|bits| [bits as f32, !bits as f32]);
    check_runs(|bits| [bits, !bits, bits >> 1]);
    check_runs(|bits| [bits, !bits, bits >> 1, bits << 1]);
}

/// A run of three at columns that follow from the position, which some lanes skip.
#[map]
fn stretched<P: Pixel>(t: Table<P>, p: Pos, #[param] (scale, shift): (f32, i32)) -> (P, P, P) {
    let (x, y) = ((p.x as f32 * scale) as i32 + shift, p.y - 1);
    if p.y == 2 && p.x % 5 == 0 {
        return (t.get(0), t.get(1), t.get(2));
    }
    (t.at(x, y), t.at(x + 1, y), t.at(x + 2, y))
}

fn check_near_runs<P: Pixel + Bits>(from_bits: fn(u32) -> P) {
    // Runs that just fit a stretch of each size of pixel, that just do not, that go backwards, and that are far out.
    let scales = [0.4, 1.0, 1.95, 2.05, 2.62, 2.7, 4.1, 4.2, 8.35, 8.45].map(|scale| (scale, -1));
    let lines = scales.into_iter().chain([(-1.7, 250), (1.0, 1 << 30), (3e6, -1 << 30)]);
    let (runtime, like) = (cpu(), Image::from_fn([150, 4], |_, _, _| 0u8));
    for (index, line) in lines.enumerate() {
        for (turn, width) in [1300, 149, 43, 5].into_iter().enumerate() {
            let table = noise([width, 2], BORDERS[(index + turn) % BORDERS.len()], from_bits);
            let plain = |at| stretched(table.table().unwrap(), Pos::new(at, like.shape()), line);
            let expected: [_; 3] = from_fn(|read| each(&like, |at| <[P; 3]>::from(plain(at))[read]));
            Case::new(table, expected, move |table| <[Image<P>; 3]>::from(stretched::apply([150, 4], table, line)))
                .check_every_set(&runtime, 1);
        }
    }
}

#[test]
fn runs_that_lie_close_together_are_picked_from_their_row() {
    check_near_runs(|bits| bits as u8);
    check_near_runs(|bits| bits as i16);
    check_near_runs(|bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]);
    check_near_runs(|bits| bits as f32);
}

#[test]
fn a_curve_of_bytes_is_read_at_every_index_whatever_its_length() {
    #[map]
    fn entry(index: i32, curve: Table<u8>) -> u8 {
        curve.get(index)
    }
    let runtime = cpu();
    let indices = Image::from_fn([300, 1], |x, _, _| x as i32 - 20);
    for (length, border) in [127, 128, 129, 256, 257].into_iter().zip(BORDERS) {
        let curve = noise([length, 1], border, |bits| bits as u8);
        let expected = each(&indices, |at| entry(pixel(&indices, at), curve.table().unwrap()));
        let indices = indices.clone();
        Case::new(curve, expected, move |curve| entry::apply(&indices, curve)).check_every_set(&runtime, 1);
    }
}

#[helper]
fn by_phase(w: Window<u8>, t: Table<u8>, p: Pos) -> u8 {
    let near = if p.x & 1 == 0 { w.at(-1, 0) } else { t.at(p.x + 1, p.y) };
    near.wrapping_mul(3) ^ w.at(p.x % 3 - 1, p.y & 1) ^ t.at(p.x / 2, p.y / 2)
}

/// Each factor shares other remainders between its lanes.
macro_rules! phases {
    ($($test:ident: $factor:tt;)+) => {$(
        #[test]
        fn $test() {
            #[stencil(radius = 1, upsample = ($factor, 2))]
            fn phased(w: Window<u8>, t: Table<u8>, p: Pos) -> [u8; 4] {
                let weight = [3u8, 5, 7][(p.x % 3) as usize];
                let side = if p.x & 1 == 1 { w.at(1, -1) } else { w.at(p.x % 2 - 1, 1) };
                let (along, halved) = (t.at(p.x - 2, p.y), t.at(p.x / 2 + 1, p.y / 2));
                [side.wrapping_mul(weight), along ^ t.at(p.x % 3, p.y), halved ^ t.at(p.x / 3, 1), by_phase(w, t, p)]
            }
            let runtime = cpu();
            for (shape, size) in [([1, 1], [1, 1]), ([5, 2], [40, 3]), ([71, 3], [100, 4]), ([71, 2], [500, 5])] {
                for (short, border) in BORDERS.into_iter().enumerate() {
                    let [input, table] = [shape, size].map(|shape| noise(shape, border, |bits| bits as u8));
                    let large = larger(input.shape(), [$factor, 2, 1], short);
                    let plain = |at, p| phased(window(&input, at), table.table().unwrap(), p);
                    let expected = upsampled(&input, large, [$factor, 2, 1], plain);
                    Case::new(input, expected, move |input| phased::apply(large, input, &table))
                        .check_every_set(&runtime, 1);
                }
            }
        }
    )+};
}
phases! {
    two_phases_read_their_own_columns: 2;
    three_phases_read_their_own_columns: 3;
    six_phases_read_their_own_columns: 6;
}
