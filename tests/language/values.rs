//! Arrays, tuples and parameters in the vector form.

use super::images::{assert_at, assert_maps, at, noise, pairs, window};
use hcv::prelude::*;
use hcv::{Devices, Runtime};

#[test]
fn arrays_and_tuples_cross_loops() {
    #[map]
    fn shuffle(v: [u8; 5], #[param] n: usize) -> [u32; 10] {
        let mut sorted = v;
        for i in 1..sorted.len() {
            let mut j = i;
            while j > 0 && sorted[j - 1] > sorted[j] {
                sorted.swap(j - 1, j);
                j -= 1;
            }
        }
        let (mut grid, mut best) = ([[(0u32, false); 3]; 2], (0, [0u8; 2]));
        for i in 0..n {
            let level = v[i % 5];
            let before = grid;
            grid[i % 2][level as usize % 3].0 += u32::from(level);
            grid[1][i % 3].1 ^= level > 99;
            if level % 4 == 0 {
                grid[0] = before[1];
            }
            if level > best.1[0] {
                best = (i, [level, best.1[0]]);
            }
        }
        let mut hash = 0;
        for row in grid {
            for (index, (sum, flag)) in row.into_iter().enumerate() {
                hash = hash * 7 + sum * index as u32 + flag as u32;
            }
        }
        let ([least, .., greatest], (at, [first, second])) = (sorted, best);
        let mut counts = [0u32; 256];
        for level in v {
            counts[level as usize / 64] += 1;
        }
        let middle = sorted[2].into();
        [
            least.into(),
            middle,
            greatest.into(),
            hash,
            at as u32,
            first.into(),
            second.into(),
            counts[0],
            counts[3],
            grid[1][2].0,
        ]
    }
    let input = noise(1, |bits| [0, 4, 8, 12, 16].map(|shift| (bits >> shift) as u8));
    assert_maps(&input, &shuffle::apply(&input, 7), |v| shuffle(v, 7));
}

#[test]
fn a_store_is_kept_where_the_border_makes_its_index_a_constant() {
    #[map]
    fn tally(v: u32, keys: Table<u32>) -> [u32; 3] {
        let mut bins = [v, 2, 3];
        bins[keys.at((v % 200) as i32, 1) as usize % 3] += v;
        bins[1] += 1;
        bins
    }
    let input = noise(3, |bits| bits).with_border(Border::Constant(7.0));
    assert_maps(&input, &tally::apply(&input, &input), |v| tally(v, input.table().unwrap()));
}

#[test]
fn a_pixel_and_a_local_array_keep_their_own_memory() {
    #[map]
    fn picks(pixel: [u64; 3], key: u32) -> u32 {
        let (level, index) = (key as f32, key as usize);
        let levels = [level, 2.0, level + 1.0, 3.0, level * 5.0, 7.0];
        let mut sum = 0;
        if key & 6 != 0 {
            sum = (pixel[index % 3] >> 2) as u32;
        }
        sum + levels[(index + sum as usize) % 6] as u32
    }
    #[map]
    fn picks_again(v: u32) -> u32 {
        [v as u64, v as u64 / 3, 7][v as usize % 3] as u32
    }
    let (pixels, keys) = (noise(1, |bits| [bits, bits / 3, bits + 7].map(u64::from)), noise(2, |bits| bits));
    let actual = picks_again::apply(&picks::apply(&pixels, &keys));
    assert_at(&actual, |x, y| picks_again(picks(at(&pixels, x, y), at(&keys, x, y))));
}

#[test]
fn a_large_local_array_fits_on_a_cpu_workers_stack() {
    #[map]
    fn marks(v: u8) -> u32 {
        let mut seen = [0u32; 8192];
        for i in 0..v as usize {
            seen[i * i % 8192] += 1;
        }
        seen[0] + seen[4 * v as usize]
    }
    let input = Image::from_fn([70, 1], |x, _, _| 3 * x as u8);
    let actual = marks::apply(&input);
    Runtime::builder().devices(Devices::Cpu).learning(false).build().unwrap().eval(&actual).unwrap();
    assert_maps(&input, &actual, marks);
}

#[test]
fn arrays_tuples_and_bools_compare() {
    #[map]
    fn compare([a, b]: [f32; 2]) -> [u8; 16] {
        let (left, right, p, q) = ([a, 1.0, b], [b, a, a], a > 0.0, b > 0.0);
        let (first, second) = ((p, [a as i32, 2], b), (q, [b as i32, a as i32], a));
        let tests = [
            left == right,
            left != right,
            left < right,
            left <= right,
            left > right,
            left >= right,
            first == second,
            first != second,
            first < second,
            first >= second,
            p == q,
            p <= q,
            p & !q,
            p | q,
            p ^ q,
            <[f32; 3]>::from((a, a, a)) == left,
        ];
        let mut out = [0; 16];
        for (index, test) in tests.into_iter().enumerate() {
            out[index] = test as u8;
        }
        out
    }
    let input = pairs(&[0.0, -0.0, 1.0, 2.0, 2.5, -3.0, f32::NAN]);
    assert_maps(&input, &compare::apply(&input), compare);
}

#[test]
fn parameters_hold_any_value() {
    type Settings = (u8, f64, (bool, [i16; 3]), usize);
    #[helper]
    fn through(curve: [u16; 4096], mut v: u16, times: usize) -> u16 {
        for _ in 0..times {
            v = curve[v as usize];
        }
        v
    }
    #[map]
    fn adjust(
        v: u16,
        #[param] invert: bool,
        #[param] (lift, gain, (shifts, by), times): Settings,
        #[param] curve: [u16; 4096],
        #[param] mut matrix: [[f32; 2]; 2],
    ) -> f64 {
        matrix[v as usize % 2][1] = v.into();
        let v = through(curve, if invert { 4095 - v } else { v }, times);
        let shift = if shifts { by[v as usize % 3] } else { 0 };
        f64::from(v) * gain + f64::from(lift) + f64::from(shift) + f64::from(matrix[0][1] - matrix[1][0])
    }
    let (input, matrix) = (noise(2, |bits| bits as u16 % 4096), [[1.0, 2.0], [3.0, 4.0]]);
    let curve = std::array::from_fn(|index| (index * index % 4093) as u16);
    for (invert, settings) in [(true, (3, 0.1, (true, [-5, 0, 9]), 2)), (false, (200, -2.0, (false, [1; 3]), 1))] {
        let actual = adjust::apply(&input, invert, settings, curve, matrix);
        assert_maps(&input, &actual, |v| adjust(v, invert, settings, curve, matrix));
    }
}

#[test]
fn windows_and_tables_are_values() {
    #[stencil(radius = 1)]
    fn choose(a: Window<u8>, b: Window<u8>, near: Table<u8>, far: Table<u8>, #[param] n: i32) -> [u32; 4] {
        let (windows, mut out) = ([a, b], [0; 4]);
        for w in windows {
            out[0] = out[0] * 256 + u32::from(w.at(1, -1));
        }
        let (mut current, table) = (a, if a.center() > 99 { near } else { far });
        for i in 0..n {
            out[1] += u32::from(windows[i as usize % 2].at(i % 2, 1));
            out[2] += u32::from(current.at(-1, 0)) + u32::from(windows[b.center() as usize % 2].center());
            if current.at(0, i % 2) > 127 {
                current = b;
            }
            out[3] += u32::from(table.at(i32::from(current.center()) - 9, i))
                + (table.width() + far.height() * far.depth()) as u32;
        }
        out
    }
    let (a, b) = (noise(3, |bits| bits as u8), noise(4, |bits| bits as u8).with_border(Border::Wrap));
    let far = Image::from_fn([9, 2], |x, y, _| (x + 10 * y) as u8).with_border(Border::Constant(77.0));
    assert_at(&choose::apply(&a, &b, &a, &far, 3), |x, y| {
        choose(window(&a, x, y), window(&b, x, y), a.table().unwrap(), far.table().unwrap(), 3)
    });
}

#[test]
fn constants_keep_their_bits() {
    struct Camera {
        focus: (f32, [f32; 2]),
    }
    const CAMERA: Camera = Camera { focus: (0.3, [1e-42, -0.0]) };
    const STOPS: [(u8, [f64; 2], bool); 2] = [(1, [f64::NEG_INFINITY, 0.1], true), (255, [f64::NAN, -0.0], false)];
    static LIMITS: [i64; 2] = [i64::MIN, i64::MAX];
    #[map]
    fn constants(v: u8) -> [f64; 8] {
        let (i, j) = (v as usize % 2, v as usize / 2 % 2);
        let (level, _, flag) = STOPS[j];
        let chosen = if flag { 1f32 } else { 16_777_217.0 };
        let least = if v > 9 { -9_223_372_036_854_775_808i64 } else { -2_147_483_648 };
        let (focus, large) = (CAMERA.focus.0 * CAMERA.focus.1[i], 0xFFFF_FFFF_FFFF_FFFFu64 >> (v % 64));
        [STOPS[i].1[j], level.into(), chosen.into(), least as f64, LIMITS[i] as f64, focus.into(), large as f64, -0.0]
    }
    let input = noise(5, |bits| bits as u8);
    assert_maps(&input, &constants::apply(&input), constants);
}
