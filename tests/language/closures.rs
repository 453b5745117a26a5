//! Closures and references.

use super::images::{assert_at, assert_maps, noise, window};
use hcv::prelude::*;

#[test]
fn closures_capture_as_they_do_in_rust() {
    #[map]
    fn captures(v: u32) -> [u32; 7] {
        let mut base = v % 10;
        let before = move |x| x + base;
        base += 100;
        let mut counter = move || {
            base += 1;
            base
        };
        let first = counter();
        let mut copy = counter;
        let adder = |k: u32| move |x: u32| x * k + v % 3;
        let v = v % 50;
        let halve = |x: u32| -> Option<u32> {
            if x % 2 == 1 {
                return None;
            }
            Some(x.checked_sub(4)? / 2)
        };
        let larger = u32::max;
        // The second call gives the first one's literal its type.
        let third = |x| x / 3.0;
        let exact = u32::from(third(1.0) as f64 == 1.0 / 3.0) + third(v as f32) as u32;
        [before(1), first + counter(), copy() + base, adder(v)(2), halve(v).unwrap_or(77), larger(v, 20), exact]
    }
    let input = noise(1, |bits| bits);
    assert_maps(&input, &captures::apply(&input), captures);
}

#[helper]
fn order(low: &mut u32, high: &mut u32) {
    if *low > *high {
        std::mem::swap(low, high);
    }
}

#[helper]
fn total(values: &[u32]) -> u32 {
    values.iter().sum::<u32>() + values[values.len() - 1]
}

#[helper]
fn drain(values: &mut [u32], limit: &u32) -> u32 {
    let before = total(values);
    for value in values.iter_mut().filter(|value| **value > *limit) {
        *value -= limit;
    }
    before
}

#[test]
fn a_write_through_a_reference_reaches_its_place() {
    #[map]
    fn references(v: &[u32; 4], #[param] limits: &[u32]) -> [u32; 8] {
        let mut own = *v;
        let [a, b, ..] = &mut own;
        order(a, b);
        let at = &mut own[v[2] as usize % 4];
        *at += 7;
        let old = std::mem::replace(at, *at * 2);
        let mut pair = (v[0], [v[1], v[3]]);
        let (ref mut head, ref tail) = pair;
        *head += tail[1];
        if v[0] % 2 == 0 {
            order(&mut pair.0, &mut own[3]);
        }
        for value in &mut pair.1 {
            *value += std::mem::take(&mut own[0]);
        }
        for value in [&mut pair.0, &mut own[1]] {
            *value ^= old;
        }
        let before = drain(&mut own, &limits[v[3] as usize % limits.len()]);
        [own[0], own[1], own[2], own[3], old, before, total(&pair.1) + pair.0, total(limits)]
    }
    let input = noise(2, |bits| [0, 5, 10, 15].map(|shift| bits >> shift & 31));
    for limits in [&[9][..], &[3, 20, 11]] {
        assert_maps(&input, &references::apply(&input, limits), |v| references(&v, limits));
    }
}

#[test]
fn a_slice_may_be_empty_or_give_the_radius() {
    #[stencil(radius = (taps.len() as i32 + extra, 0))]
    fn taps(w: Window<i32>, #[param] taps: &[(i8, i32)], #[param] extra: i32) -> i32 {
        let first = taps.first().map_or(-1, |tap| tap.1);
        first + taps.iter().map(|&(dx, weight)| weight * w.at(dx.into(), 0)).sum::<i32>()
    }
    let input = noise(3, |bits| (bits % 1000) as i32);
    for list in [&[][..], &[(-3, 2), (2, 5)]] {
        assert_at(&taps::apply(&input, list, 1), |x, y| taps(window(&input, x, y), list, 1));
    }
    let beyond = taps::apply(&input, &[(2, 1)], 0).pixels().unwrap_err().to_string();
    assert!(beyond.contains("a window read beyond its radius"), "{beyond}");
}

#[test]
fn a_kernel_calls_another() {
    #[map]
    fn scale(v: i32, #[param] by: i32) -> i32 {
        v * by
    }
    #[stencil(radius = (1, 0))]
    fn slope(w: Window<i32>) -> i32 {
        w.at(1, 0) - w.at(-1, 0)
    }
    #[stencil(radius = 1)]
    fn both(w: Window<i32>) -> i32 {
        scale(slope(w), 3) + scale(w.at(0, 1), w.center())
    }
    let input = noise(4, |bits| (bits % 1000) as i32);
    assert_at(&both::apply(&input), |x, y| both(window(&input, x, y)));
}
