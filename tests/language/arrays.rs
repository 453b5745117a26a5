//! The methods of arrays, and their slices.

use super::images::{assert_maps, noise};
use hcv::prelude::*;
use std::array::from_fn;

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
fn sorts_give_the_order_of_the_standard_library() {
    #[helper]
    fn sorted<const N: usize>(mut values: [i8; N]) -> [i8; N] {
        values.sort();
        values
    }
    #[map]
    fn integers(v: [i8; 5]) -> ([i8; 5], [i8; 5], [i8; 5], [i8; 5]) {
        let mut descending = v;
        descending.sort_unstable_by(|a, b| b.cmp(a));
        let mut stable = v;
        stable.sort_by_key(|x| x.abs());
        let mut part = v;
        part[1..2 + v[0].unsigned_abs() as usize % 4].sort_by(|a, b| (a % 2).cmp(&(b % 2)).reverse());
        (descending, stable, part, sorted(v))
    }
    #[map]
    fn floats(mut v: [f32; 6]) -> [f32; 6] {
        v.sort_by(f32::total_cmp);
        v
    }
    let input = noise(2, |bits| from_fn(|i| (bits >> (3 * i) & 7) as i8 - 3));
    let (descending, stable, part, generic) = integers::apply(&input);
    assert_maps(&input, &descending, |v| integers(v).0);
    assert_maps(&input, &stable, |v| integers(v).1);
    assert_maps(&input, &part, |v| integers(v).2);
    assert_maps(&input, &generic, |v| integers(v).3);
    let values = [0.0, -0.0, 1.5, -1.5, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, 1e-40];
    let input = noise(3, |bits| from_fn(|i| values[(bits >> (3 * i) & 7) as usize]));
    assert_maps(&input, &floats::apply(&input), floats);
}
