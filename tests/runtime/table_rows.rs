//! Tables whose reads stay in one row, which the CPU makes for a block of lanes at once.

use super::case::{Bits, Case};
use super::devices::{FUSED, cpu};
use super::plain::{BORDERS, each, noise, pixel};
use hcv::prelude::*;

#[helper]
fn below(table: Table<u16>, p: Pos, shift: i32) -> u16 {
    table.at(shift + p.x, p.y + 1)
}

#[map]
fn shifted(v: u16, table: Table<u16>, p: Pos, #[param] shift: i32, #[param] count: i32) -> u16 {
    let left = p.x - shift;
    let mut sum = table.at3(left, p.y - 1, p.z) ^ below(table, p, shift);
    for step in 0..count {
        if v % 7 == step as u16 {
            break;
        }
        sum = sum.wrapping_mul(3).wrapping_add(table.at(left + 40 * step, step));
    }
    if v.is_multiple_of(2) { sum ^ table.get(p.x + 1) } else { sum }
}

#[test]
fn a_table_that_is_read_along_the_row_follows_its_border() {
    let runtime = cpu();
    for border in BORDERS {
        for (size, shift) in [([200, 4], 3), ([200, 4], -150), ([70, 2], 500), ([5, 3], 0), ([300, 1], 1 << 29)] {
            let (input, table) = (noise([200, 4], border, |bits| bits as u16), noise(size, border, |bits| bits as u16));
            let plain = |at| shifted(pixel(&input, at), table.table().unwrap(), Pos::new(at, input.shape()), shift, 4);
            let result = shifted::apply(&input, &table, shift, 4);
            runtime.eval(&result).unwrap();
            assert!(result.bits() == each(&input, plain).bits(), "{border:?}, {size:?}, {shift}");
        }
    }
}

#[map]
fn stretched<P: Pixel>(table: Table<P>, p: Pos, #[param] (scale, shift): (f32, i32)) -> P {
    table.at3((p.x as f32 * scale) as i32 + shift, p.y - 1, p.z)
}

fn check_stretching<P: Pixel + Bits>(from_bits: fn(u32) -> P) {
    // Runs that just fit, that just do not, that go backwards, and that leave the row at either end.
    let lines =
        [(0.4, -3), (1.0, 0), (2.06, 1), (2.14, 0), (2.75, 0), (4.3, 2), (8.5, 0), (-1.7, 320), (3e7, -1 << 30)];
    let (runtime, like) = (cpu(), Image::from_fn([150, 4, 2], |_, _, _| 0u8));
    for (width, border) in [1300, 301, 128, 43, 5].into_iter().flat_map(|width| BORDERS.map(|border| (width, border))) {
        let table = noise([width, 2], border, from_bits);
        for line in lines {
            let expected = each(&like, |at| stretched(table.table().unwrap(), Pos::new(at, like.shape()), line));
            let mut case = Case::new(table.clone(), expected, move |table| stretched::apply([150, 4, 2], table, line));
            let (_, instruction_sets) = case.knobs(&runtime).into_iter().find(|(knob, _)| *knob == "isa").unwrap();
            for isa in instruction_sets {
                assert_eq!(case.check_as(&runtime, FUSED, &[("isa", isa)]), 1);
            }
        }
    }
}

#[test]
fn pixels_of_every_size_are_picked_from_a_row_on_the_cpu() {
    check_stretching(|bits| bits as i8);
    check_stretching(|bits| bits as u16);
    check_stretching(|bits| [bits as u8, (bits >> 8) as u8, (bits >> 16) as u8]);
    check_stretching(|bits| bits as f32);
    check_stretching(|bits| [bits, !bits, bits >> 1]);
}

#[helper]
fn mirrored(table: Table<u8>, p: Pos) -> u8 {
    table.at(p.width - 1 - p.x, p.y)
}

/// Picks that wait unused, that steer other picks, that are assigned to, and that lie in loops and branches.
#[map]
fn tangled(v: u8, table: Table<u8>, p: Pos, #[param] count: i32) -> u8 {
    let mut x = p.x / 2;
    let (early, mut changed) = (table.at(x, p.y), table.at(x + 1, p.y));
    x += 7;
    let steered = table.at(table.get(x) as i32, 1);
    for step in 0..count {
        if step != 1 {
            changed = changed.wrapping_mul(3) ^ table.at(x * step, step);
        }
    }
    let last = if v > 99 { mirrored(table, p) } else { table.get(2 * p.x) };
    early ^ changed.wrapping_add(steered) ^ last.rotate_left(1)
}

#[test]
fn picks_keep_their_order_among_other_statements() {
    let runtime = cpu();
    for border in BORDERS {
        let (input, table) = (noise([200, 4], border, |bits| bits as u8), noise([230, 3], border, |bits| bits as u8));
        let plain = |at| tangled(pixel(&input, at), table.table().unwrap(), Pos::new(at, input.shape()), 4);
        let expected = each(&input, plain);
        Case::new(input, expected, move |input| tangled::apply(input, &table, 4)).check(&runtime);
    }
}

#[test]
fn huge_pixels_of_a_table_fit_on_the_stack() {
    #[map]
    fn band(table: Table<[u32; 8192]>, p: Pos, #[param] channel: usize) -> u32 {
        table.at(p.x / 32, p.y)[channel] + table.at(p.x, p.y)[0]
    }
    let table = Image::from_fn([3, 1], |x, _, _| std::array::from_fn(|channel| (10_000 * x + channel) as u32));
    let result = band::apply([70, 1], &table, 5);
    cpu().eval(&result).unwrap();
    let expected = Image::from_fn([70, 1], |x, _, _| (10_000 * (x / 32 + x.min(2)) + 5) as u32);
    assert!(result.bits() == expected.bits());
}
