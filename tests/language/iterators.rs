//! Iterators keep the standard library's order, ties and empty cases.

use super::images::{assert_at, assert_maps, noise, window};
use hcv::prelude::*;

const WEIGHTS: [i32; 4] = [3, -1, 4, -2];

/// Five small numbers, with many ties.
fn digits() -> Image<[i32; 5]> {
    noise(1, |bits| [0, 3, 6, 9, 12].map(|shift| (bits >> shift & 7) as i32 - 2))
}

/// A result that depends on every item and on their order.
#[helper]
fn mix(all: i32, item: i32) -> i32 {
    all.wrapping_mul(31).wrapping_add(item)
}

#[test]
fn adaptors_work_in_any_order() {
    #[map]
    fn adapted(v: [i32; 5], #[param] n: usize) -> [i32; 15] {
        let own = v[0].unsigned_abs() as usize;
        [
            v.iter().copied().rev().skip(1).step_by(2).fold(1, mix),
            v.into_iter().skip(own).take(n).rev().fold(1, mix),
            (v[0]..v[1] + 4).step_by(2).skip(1).rev().fold(1, mix),
            v.iter().enumerate().skip(n).rev().fold(1, |all, (i, x)| mix(all, i as i32 * x)),
            v.iter().zip(WEIGHTS).rev().map(|(x, k)| x * k).fold(1, mix),
            v.iter().filter(|&&x| x > 0).enumerate().skip(1).take(n).fold(1, |all, (i, x)| mix(all, x << i)),
            v.iter().cloned().filter(|x| x % 2 == 0).step_by(2).chain(0..v[1]).fold(1, mix),
            (0..3).flat_map(|i| (i..v[i as usize]).map(move |j| 10 * i + j)).rev().fold(1, mix),
            v.iter().filter_map(|&x| (x != 1).then(|| 12 / (x - 1))).zip(1..).map(|(a, b)| a * b).fold(1, mix),
            v.iter().filter(|x| **x < 3).zip(WEIGHTS.iter().filter(|k| **k > v[0])).map(|(a, b)| a - b).fold(1, mix),
            v.iter().skip_while(|x| **x > 1).take_while(|x| **x < 5).fold(1, |all, x| mix(all, *x)),
            v.windows(2).map(|pair| pair[1] - pair[0]).chain(v.chunks_exact(2).map(|run| run[1])).fold(1, mix),
            (1..).step_by(3).take(own).chain(std::iter::once(v[4])).fold(1, mix),
            if own > 0 { (0..9).step_by(own).fold(1, mix) } else { 0 },
            [Some(v[0]), None, v[1].checked_isqrt()].into_iter().flatten().rev().fold(1, mix),
        ]
    }
    let input = digits();
    for n in [0, 2, 9] {
        assert_maps(&input, &adapted::apply(&input, n), |v| adapted(v, n));
    }
}

#[test]
fn consumers_break_ties_as_rust_does() {
    #[map]
    fn consumed(v: [i32; 5]) -> [i32; 17] {
        let index = |found: Option<usize>| found.map_or(-1, |at| at as i32);
        let pairs = || v.into_iter().enumerate();
        let mut rest = v.iter();
        let first = *rest.next().unwrap();
        let has_three = rest.any(|&x| x == 3);
        [
            v.iter().sum::<i32>() + v.iter().filter(|x| **x != 0).product::<i32>(),
            (v.iter().filter(|x| x.is_negative()).count() + 10 * (0..v[0]).count()) as i32,
            i32::from(v.iter().any(|&x| x > 4)) + 2 * i32::from((0..v[0]).all(|x| x != v[1])),
            *v.iter().find(|&&x| x > 3).unwrap_or(&-9),
            index(v.iter().position(|&x| x == 0)) + 10 * index(v.iter().rposition(|&x| x == 1)),
            (v[0]..v[1]).min().unwrap_or(-9) + 20 * v.into_iter().max().unwrap(),
            index(pairs().min_by_key(|&(_, x)| x.abs()).map(|(i, _)| i)),
            index(pairs().max_by_key(|&(_, x)| x.abs()).map(|(i, _)| i)),
            index(pairs().min_by_key(|&(i, x)| (x.abs(), std::cmp::Reverse(i))).map(|(i, _)| i)),
            index(pairs().min_by(|a, b| a.1.cmp(&b.1)).map(|best| best.0)),
            index(pairs().max_by(|a, b| (a.1 as f32).partial_cmp(&(b.1 as f32)).unwrap()).map(|best| best.0)),
            pairs().map(|(i, x)| (x / 2, i)).max().map_or(0, |(_, i)| i as i32),
            v.into_iter().filter(|x| *x > 2).reduce(mix).unwrap_or_default(),
            v.iter().filter(|x| **x > 0).nth(1).copied().unwrap_or(-9) + 20 * (0..v[2]).last().unwrap_or(-1),
            (0..).find(|i| i * i > v[3] * 9).unwrap(),
            first + i32::from(has_three),
            rest.fold(1, |all, x| mix(all, *x)),
        ]
    }
    let input = digits();
    assert_maps(&input, &consumed::apply(&input), consumed);
}

#[test]
fn closures_in_a_chain_run_once_for_each_item_that_is_reached() {
    #[map]
    fn effects(mut v: [i32; 5]) -> [i32; 4] {
        let mut calls = 0;
        let mut counted = |x: i32| {
            calls = mix(calls, x);
            x
        };
        let skipped = v.into_iter().map(&mut counted).skip(2).sum();
        let taken = v.into_iter().map(&mut counted).filter(|x| *x > 0).take(2).sum();
        v.iter_mut().zip(WEIGHTS).skip(1).for_each(|(x, k)| *x *= k);
        'outer: for (i, x) in (0..2).flat_map(|_| v.into_iter().enumerate()) {
            match x {
                0 => continue,
                8.. => break 'outer,
                _ => calls ^= x << i,
            }
        }
        [skipped, taken, calls, v.into_iter().fold(1, mix)]
    }
    let input = digits();
    assert_maps(&input, &effects::apply(&input), effects);
}

#[test]
fn floats_are_summed_in_order_from_negative_zero() {
    #[stencil(radius = (reach, 1))]
    fn sums(w: Window<f32>, #[param] reach: i32) -> [f32; 5] {
        let row = |dy| (-reach..=reach).map(move |dx| w.at(dx, dy));
        [
            (-1..=1).flat_map(row).sum(),
            row(0).filter(|v| *v < 0.0).sum(),
            row(1).zip([0.3, 0.5, 0.2]).map(|(v, k)| v * k).product(),
            row(-1).fold(f32::INFINITY, f32::min),
            row(0).max_by(f32::total_cmp).unwrap(),
        ]
    }
    let input = noise(2, |bits| bits as f32 / 999.0 + 0.1);
    for reach in [0, 2] {
        assert_at(&sums::apply(&input, reach), |x, y| sums(window(&input, x, y), reach));
    }
}
