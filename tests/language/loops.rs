//! Loops and jumps, where neighbouring pixels take different paths.

use super::images::{assert_at, assert_maps, noise, pairs, window};
use hcv::prelude::*;

#[test]
fn labelled_jumps_leave_nested_loops() {
    #[map]
    fn jumps(v: u32, #[param] n: u32) -> [u32; 5] {
        let mut out = [0; 5];
        'rows: for i in 0..n {
            for j in 0..v % 7 {
                match (v >> (i + j)) % 8 {
                    0 => continue 'rows,
                    1 if i > 2 => break 'rows,
                    2 => break,
                    3 | 4 => continue,
                    _ => out[0] += i * 10 + j,
                }
                out[1] += 1;
            }
            out[2] += i;
        }
        let mut k = v % 50;
        out[3] = 'search: loop {
            let mut tries = 0;
            while tries < n {
                tries += 1;
                if (k + tries) % 11 == 0 {
                    break 'search k * 100 + tries;
                }
            }
            k += 3;
        };
        out[4] = 'block: {
            if v & 1 == 0 {
                break 'block 1;
            }
            for i in 0..n {
                if i == 3 && n > 4 {
                    break 'block 2;
                }
                if v >> i & 7 == 7 {
                    break 'block 3 + i;
                }
            }
            0
        };
        out
    }
    let input = noise(1, |bits| bits);
    for n in [1, 4, 9] {
        assert_maps(&input, &jumps::apply(&input, n), |v| jumps(v, n));
    }
}

#[test]
fn early_returns_and_branches_surround_loops() {
    #[map]
    fn paths(v: u32, #[param] n: u32) -> u32 {
        if v % 13 == 0 {
            return 7;
        }
        let (mut sum, mut shared) = (0, 1);
        if v & 1 == 0 {
            for i in 0..n {
                shared += i;
                if sum > v % 64 {
                    return sum + shared;
                }
                sum += shared;
            }
        } else if v & 2 == 0 {
            let mut own = 0;
            while own < n {
                own += 2;
            }
            sum = own;
        } else if n > 3 {
            return 9;
        }
        let late;
        if n % 2 == 0
            && (v & 4 == 0 || {
                for _ in 0..n {
                    sum += 1;
                }
                sum > 8
            })
        {
            late = 1000;
        } else {
            late = 2000;
        }
        sum * 3 + shared + late
    }
    // In the second image, whole blocks of lanes agree.
    for input in [noise(2, |bits| bits), Image::from_fn([150, 14], |x, y, _| (y + x / 140) as u32)] {
        for n in [0, 3, 6] {
            assert_maps(&input, &paths::apply(&input, n), |v| paths(v, n));
        }
    }
}

#[test]
fn ranges_reach_the_ends_of_their_types() {
    #[helper]
    fn mix(hash: u64, v: i64) -> u64 {
        hash.wrapping_mul(31).wrapping_add(v as u64 ^ 1)
    }
    #[map]
    fn ranges([a, b]: [u8; 2], #[param] step: usize) -> [u64; 9] {
        let (low, high, mut out) = (a as i8, b as i8, [0; 9]);
        for i in a..=b {
            out[0] = mix(out[0], i.into());
        }
        for i in (low..high).rev() {
            out[1] = mix(out[1], i.into());
        }
        for i in (low..=high).step_by(step) {
            out[2] = mix(out[2], i.into());
        }
        for i in (a..b).step_by(step).rev() {
            out[3] = mix(out[3], i.into());
        }
        for i in (low..=i8::MAX).rev().step_by(b as usize + 1).step_by(2) {
            out[4] = mix(out[4], i.into());
        }
        for i in u64::MAX - u64::from(a % 4)..=u64::MAX {
            out[5] = mix(out[5], i as i64);
        }
        for i in (i64::MIN..=i64::MAX - i64::from(b)).step_by(usize::MAX / 3) {
            out[6] = mix(out[6], i);
        }
        for i in (-128i8..=127).step_by(85).rev() {
            out[7] = mix(out[7], (i ^ low).into());
        }
        for i in 0u8.wrapping_sub(2)..=3 {
            out[7] = mix(out[7], i.into());
        }
        for (number, i) in (a % 8..6).rev().enumerate() {
            if i == b {
                continue;
            }
            out[8] = mix(out[8], number as i64 * 10 + i64::from(i));
        }
        out
    }
    let input = pairs(&[0u8, 1, 2, 5, 100, 126, 127, 128, 129, 200, 254, 255]);
    for step in [1, 7, 200, 300, usize::MAX] {
        assert_maps(&input, &ranges::apply(&input, step), |pair| ranges(pair, step));
    }
}

#[test]
fn unrolled_loops_keep_their_jumps() {
    #[stencil(radius = 2)]
    fn scan(w: Window<u8>, #[param] passes: u32) -> u32 {
        let mut sum = 0;
        for _ in 0..passes {
            'rows: for dy in -1..=1 {
                for dx in (-2..3).rev().step_by(2) {
                    match w.at(dx, dy) {
                        0..=9 => return sum,
                        10..=39 => continue 'rows,
                        40..=59 => break 'rows,
                        v => sum = sum * 3 % 1009 + u32::from(v),
                    }
                }
                sum += 1;
            }
        }
        sum + 10_000
    }
    let input = noise(3, |bits| bits as u8);
    assert_at(&scan::apply(&input, 2), |x, y| scan(window(&input, x, y), 2));
}

#[test]
fn a_radius_may_be_generic_and_offsets_may_vary() {
    #[stencil(radius = R)]
    fn climb<const R: i32>(w: Window<u8>) -> [i32; 3] {
        let mut sum = 0;
        for dy in -R..=R {
            for dx in -R..=R {
                if w.at(dx, dy) > w.center() {
                    sum += i32::from(w.at(-dx, dy)) * dx;
                }
            }
        }
        let (mut x, mut y) = (0, 0);
        while x < R && y > -R && w.at(x, y) > 60 {
            if w.at(x + 1, y) > w.at(x, y - 1) { x += 1 } else { y -= 1 }
        }
        [sum, x, y]
    }
    let input = noise(4, |bits| bits as u8).with_border(Border::Mirror);
    assert_at(&climb::<3>::apply(&input), |x, y| climb::<3>(window(&input, x, y)));
}

#[test]
fn generators_and_reductions_loop_too() {
    #[map]
    fn escape_time(p: Pos) -> u32 {
        let Pos { x, y, width, .. } = p;
        let c = (3.0 * x as f32 / width as f32 - 2.0, y as f32 / p.height as f32);
        let (mut z, mut steps) = ((0.0, 0.0), 0);
        while steps < 40 && z.0 * z.0 + z.1 * z.1 < 4.0 {
            z = (z.0 * z.0 - z.1 * z.1 + c.0, 2.0 * z.0 * z.1 + c.1);
            steps += 1;
        }
        steps
    }
    #[mapreduce(sum)]
    fn halvings(mut v: u32) -> (u32, u64) {
        let mut count = 0;
        while v > 1 {
            (v, count) = (v / 2, count + 1);
        }
        (count, 1)
    }
    let times = escape_time::apply([150, 5]);
    assert_at(&times, |x, y| escape_time(Pos::new([x, y, 0], [150, 5])));
    let expected = times.pixels().unwrap().iter().map(|&v| halvings(v).0).sum();
    assert_eq!(halvings::apply(&times).get().unwrap(), (expected, 750));
}

#[test]
fn a_branch_takes_an_element_before_it_overwrites_it() {
    #[map]
    fn takes(v: u32, #[param] n: u32) -> [u32; 4] {
        let mut row = [v, v + 1, v / 3, v * 5];
        for i in 0..n {
            row[i as usize % 4] = v / 7 + i;
        }
        let mut taken = row[0];
        if v & 2 == 0 {
            (taken, row[1]) = (row[1], row[2]);
        }
        row[0] = taken;
        row
    }
    #[map]
    fn takes_either(v: u32, #[param] n: u32) -> [u32; 4] {
        let mut row = [v, v + 1, v / 3, v * 5];
        for i in 0..n {
            row[i as usize % 4] = v / 7 + i;
        }
        let taken;
        if v & 2 == 0 {
            (taken, row[1]) = (row[1], row[2]);
        } else {
            (taken, row[3]) = (row[3], row[0]);
        }
        row[2] = taken;
        row
    }
    let input = noise(1, |bits| bits);
    assert_maps(&input, &takes::apply(&input, 1), |v| takes(v, 1));
    assert_maps(&input, &takes_either::apply(&input, 1), |v| takes_either(v, 1));
}

#[test]
fn an_unsigned_start_wraps() {
    #[map]
    fn late(v: u8) -> u8 {
        let mut count = v;
        for i in 0..1u8 {
            for _ in (i - 1)..=3 {
                count += 1;
            }
        }
        count
    }
    let input = noise(1, |bits| bits as u8);
    assert_maps(&input, &late::apply(&input), |v| v);
}

#[test]
fn a_large_copy_of_a_constant_is_not_made_for_every_lane() {
    #[allow(clippy::large_const_arrays)]
    // An NVIDIA GPU holds 64 KiB of constants.
    const ONES: [u32; 16000] = [1; 16000];
    #[map]
    fn marks(v: u8) -> u32 {
        let (mut seen, mut rest) = (ONES, v as usize);
        while rest > 0 {
            seen[rest] += 1;
            rest /= 2;
        }
        seen[1] + seen[3] + seen[7]
    }
    let input = Image::from_fn([64, 1], |x, _, _| x as u8);
    assert_maps(&input, &marks::apply(&input), marks);
}
