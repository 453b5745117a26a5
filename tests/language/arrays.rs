//! The methods of arrays, and their slices.

use super::images::{assert_maps, noise};
use hcv::prelude::*;
use std::array::from_fn;
use std::iter::zip;
use std::mem::replace;

#[test]
fn arrays_are_mapped_searched_and_changed() {
    const STEPS: [u16; 3] = [1, 10, 100];
    #[map]
    fn methods(v: [u16; 6]) -> [u16; 12] {
        let mut squares = v.map(|x| x * x);
        squares.reverse();
        squares[1..3].fill(v[0]);
        let mut ramp: [u16; 5] = from_fn(|i| v[i] + i as u16);
        ramp[..v[1] as usize % 6].reverse();
        if let Some(x) = ramp.get_mut(v[2] as usize) {
            *x += 50;
        }
        let [a, b, c] = STEPS.map(|step| step * v[3]);
        let [p, q] = from_fn(|i| squares[2 * i + 1]);
        let found = u16::from(v.contains(&3)) + 2 * u16::from(v[2..].contains(&v[0]));
        let tail = v[v[4] as usize % 7..].iter().sum();
        [
            squares[0],
            squares[2],
            ramp[0],
            ramp[2],
            ramp[4],
            a + b + c,
            p,
            q,
            found,
            tail,
            *v.last().unwrap(),
            v[1..=3][2],
        ]
    }
    let input = noise(1, |bits| from_fn(|i| (bits >> (3 * i) & 7) as u16));
    assert_maps(&input, &methods::apply(&input), methods);
}

#[test]
fn slices_are_matched_found_and_passed() {
    type Four = [u16; 4];
    const WEIGHTS: &[u16] = &[1, 3, 5];
    #[helper]
    fn halve(values: &mut [u16], weights: &[u16]) {
        zip(values, weights).for_each(|(x, k)| *x = *x / 2 + k);
    }
    #[map]
    #[allow(clippy::redundant_slicing, reason = "it shows the macro that the constant is a slice")]
    fn slices(mut v: [u16; 4], #[param] alias: Four, #[param] list: &[u16]) -> [u16; 9] {
        v.rotate_right(1);
        if let Some(most) = v.iter_mut().max_by_key(|x| **x) {
            *most += 10;
        }
        halve(&mut v[1..3], &WEIGHTS[..]);
        let rise = v.windows(2).find(|pair| matches!(pair, [a, b] if a < b)).map_or(99, |pair| pair[1]);
        let listed = match list {
            [] => 0,
            [only] => *only,
            [first, middle @ .., last] => first * last + middle.iter().sum::<u16>(),
        };
        let [a, rest @ ..] = v;
        let (low, high) = v.split_at(2);
        let weighted = v.iter().zip(WEIGHTS).scan(0, |sum, (x, k)| Some(replace(sum, *sum + x * k))).last().unwrap();
        let aliased = alias.get(a as usize).unwrap_or(&77) + alias.len() as u16;
        let listed = list.split_first().map_or(listed, |(first, rest)| listed + first * rest.len() as u16);
        [a, rest[0], rest[1], rest[2], rise, listed, u16::from(low[1..] == high[..1]), weighted, aliased]
    }
    let input = noise(4, |bits| from_fn(|i| (bits >> (3 * i) & 7) as u16));
    for list in [&[][..], &[4], &[2, 3, 4, 5]] {
        assert_maps(&input, &slices::apply(&input, [9, 8, 7, 6], list), |v| slices(v, [9, 8, 7, 6], list));
    }
}

#[test]
fn sorts_give_the_order_of_the_standard_library() {
    #[helper]
    fn sorted<const N: usize>(mut values: [i8; N]) -> [i8; N] {
        values.sort();
        values
    }
    type Five = [i8; 5];
    mod parity {
        #[hcv::helper]
        pub fn cmp(a: &i8, b: &i8) -> std::cmp::Ordering {
            (a & 1).cmp(&(b & 1))
        }
    }
    #[map]
    fn integers(v: [i8; 5]) -> (Five, Five, Five, Five, Five) {
        let mut descending = v;
        descending.sort_unstable_by(|a, b| b.cmp(a));
        let mut stable = v;
        stable.sort_by_key(|x| x.abs());
        let mut by_helper = v;
        by_helper.sort_by(parity::cmp);
        let mut part = v;
        part[1..2 + v[0].unsigned_abs() as usize % 4].sort_by(|a, b| (a % 2).cmp(&(b % 2)).reverse());
        (descending, stable, part, sorted(v), by_helper)
    }
    #[map]
    fn floats(mut v: [f32; 6]) -> [f32; 6] {
        v.sort_by(f32::total_cmp);
        v
    }
    let input = noise(2, |bits| from_fn(|i| (bits >> (3 * i) & 7) as i8 - 3));
    let (descending, stable, part, generic, by_helper) = integers::apply(&input);
    assert_maps(&input, &descending, |v| integers(v).0);
    assert_maps(&input, &stable, |v| integers(v).1);
    assert_maps(&input, &part, |v| integers(v).2);
    assert_maps(&input, &generic, |v| integers(v).3);
    assert_maps(&input, &by_helper, |v| integers(v).4);
    let values = [0.0, -0.0, 1.5, -1.5, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, 1e-40];
    let input = noise(3, |bits| from_fn(|i| values[(bits >> (3 * i) & 7) as usize]));
    assert_maps(&input, &floats::apply(&input), floats);
}
