//! Helpers with loops, called with shared and varying arguments, under masks, and across crates.

use super::images::{assert_at, assert_maps, at, noise, window};
use hcv::prelude::*;
use hcv_strict::helpers::{self as foreign, gcd};
use hcv_strict::{kernels, without_prelude};

#[test]
fn helpers_loop_for_shared_and_varying_arguments() {
    #[helper]
    fn series(seed: u32, terms: u32) -> (u32, bool) {
        let mut sum = seed % 100;
        for i in 0..terms {
            if sum % 17 == 0 {
                return (i, true);
            }
            sum += i * i + 1;
        }
        (sum, false)
    }
    #[helper]
    fn twice(seed: u32, terms: u32) -> u32 {
        let (first, stopped) = series(seed, terms);
        if stopped { first } else { series(first, terms + 1).0 }
    }
    #[helper]
    fn seven() -> u32 {
        7
    }
    #[map]
    fn calls(v: u32, #[param] n: u32) -> [u32; 6] {
        let mut out = [series(v, n).0, series(n, v % 9).0, series(n, seven()).0, 0, 0, 0];
        if v % 3 == 0 {
            out[3] = twice(v, n) + series(n, n).0;
        }
        while out[4] < v % 200 {
            out[4] += 1 + gcd(v, out[4] + 6);
            if out[4] % 5 == 0 {
                continue;
            }
            out[5] += 1;
        }
        out
    }
    let input = noise(1, |bits| bits);
    for n in [0, 5] {
        assert_maps(&input, &calls::apply(&input, n), |v| calls(v, n));
    }
}

#[test]
fn helpers_take_windows_tables_positions_and_weights() {
    #[helper]
    fn convolve<const N: usize>(w: Window<f32>, weights: [f32; N]) -> f32 {
        let mut sum = 0.0;
        for (tap, weight) in weights.into_iter().enumerate() {
            sum += weight * w.at(tap as i32 - N as i32 / 2, 0);
        }
        sum
    }
    #[helper]
    fn trail(t: Table<f32>, p: Pos, length: i32) -> f32 {
        let mut sum = 0.0;
        for back in 0..length {
            sum += t.at(p.x - back, p.y);
        }
        sum
    }
    #[stencil(radius = 2)]
    fn gather(a: Window<f32>, b: Window<f32>, t: Table<f32>, p: Pos, #[param] weights: [f32; 5]) -> [f32; 4] {
        let brighter = if a.center() > b.center() { a } else { b };
        let masked = if p.x % 3 == 0 { trail(t, p, p.y) } else { 0.0 };
        [convolve(a, weights), convolve::<3>(b, [a.center(); 3]), convolve(brighter, weights), masked]
    }
    let (a, b) = (noise(2, |bits| bits as f32 / 999.0), noise(3, |bits| bits as f32 / 999.0));
    let weights = [0.1, -0.2, 0.3, 0.4, 0.5];
    assert_at(&gather::apply(&a, &b, &b, weights), |x, y| {
        gather(window(&a, x, y), window(&b, x, y), b.table().unwrap(), Pos::new([x, y, 0], a.shape()), weights)
    });
}

#[test]
fn helpers_come_from_another_crate() {
    #[stencil(radius = (3, 0))]
    fn borrowed(w: Window<f32>, #[param] reach: i32) -> [f32; 3] {
        let peak = hcv_strict::helpers::peak([w.at(-3, 0), w.at(3, 0)]);
        [foreign::smooth(w), foreign::row_sum(w, reach), peak]
    }
    let input = noise(4, |bits| bits as f32 / 999.0);
    assert_at(&borrowed::apply(&input, 3), |x, y| borrowed(window(&input, x, y), 3));
}

#[test]
fn kernels_come_from_another_crate() {
    let input = noise(5, |bits| bits as u16);
    assert_at(&without_prelude::far_step::apply(&input), |x, y| {
        at(&input, (x + 3).min(149), y).abs_diff(at(&input, x, y))
    });
    assert_eq!(kernels::common_divisor::apply(&noise(6, |bits| bits % 1000 * 21)).get().unwrap(), 21);
}

#[test]
fn a_combiner_may_be_named_after_its_kernel() {
    #[helper]
    fn parity_combine(a: u8, b: u8) -> u8 {
        a ^ b
    }
    #[mapreduce(combine = parity_combine, identity = 0)]
    fn parity(v: u8) -> u8 {
        v
    }
    assert_eq!(parity::apply(&Image::from_vec([3, 1], vec![1, 3, 4]).unwrap()).get().unwrap(), 6);
}
