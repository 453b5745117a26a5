//! Arithmetic that amounts to a negation wraps, however it is written and whatever uses it.

use super::images::{assert_maps, pairs};
use hcv::prelude::*;

/// A test in which each use sees its own copy of the negation, since an optimiser narrows only a value with one use.
macro_rules! negation {
    ($($name:ident: |$v:ident, $other:ident| $negation:expr;)+) => {$(
        #[test]
        fn $name() {
            negation!(@each [$v $other $negation] u16 i16 u32 i32 i64);
        }
    )+};
    (@each [$v:ident $other:ident $negation:expr] $($ty:ident)+) => {$({
        type T = $ty;
        #[map]
        #[allow(clippy::unnecessary_cast)]
        fn uses(pixel: [u16; 7]) -> [i32; 6] {
            let $other = pixel[6] as T;
            let high = { let $v = pixel[0] as T; $negation };
            let bit = { let $v = pixel[1] as T; $negation };
            let signed = { let $v = pixel[2] as T; $negation };
            let shifted = { let $v = pixel[3] as T; $negation };
            let least = { let $v = pixel[4] as T; $negation };
            let stored = { let $v = pixel[5] as T; [$negation as i16, $other as i16] };
            [
                if high as u16 > 32767 { pixel[6] as i32 } else { 7 },
                if bit & (32768u32 as T) != 0 { pixel[6] as i32 } else { 7 },
                signed as i16 as i32,
                (shifted as i32) << 16 >> 16,
                (least as i16).min(4) as i32,
                stored[0] as i32,
            ]
        }
        let values = [0, 1, 32767, 32768, 32769, 65535];
        let input = Image::from_fn([150, 1], |x, _, _| std::array::from_fn(|at| values[if at < 6 { x } else { x / 6 } % 6]));
        assert_maps(&input, &uses::apply(&input), uses);
    })+};
}

negation! {
    a_product_with_65535: |v, _other| v.wrapping_mul(65535u32 as T);
    a_complement_and_one: |v, _other| (!v).wrapping_add(1);
    a_difference_that_cancels: |v, other| other.wrapping_sub(v).wrapping_sub(other);
    a_difference_from_a_derived_zero: |v, other| (other & 1 & 2).wrapping_sub(v);
    two_products: |v, _other| v.wrapping_mul(255).wrapping_mul(257);
}

#[test]
fn a_saturating_product_with_minus_one() {
    #[map]
    fn products([a, b]: [i16; 2]) -> [i32; 2] {
        [a.saturating_mul(-1) as i32, b.wrapping_div(-1) as i32]
    }
    let input = pairs(&[i16::MIN, i16::MIN + 1, -1, 0, i16::MAX]);
    assert_maps(&input, &products::apply(&input), products);
}

#[test]
fn a_negation_whose_top_half_a_product_drops() {
    #[map]
    fn tested([a, b]: [u32; 2]) -> u32 {
        if (((!a).wrapping_add(1) ^ 5).wrapping_mul(65536) as i32) < 0 { b } else { 7 }
    }
    let input = pairs(&[0, 1, 32767, 32768, 32769, 65535]);
    assert_maps(&input, &tested::apply(&input), tested);
}

#[test]
fn the_item_of_a_reduction() {
    #[mapreduce(max, axis = y)]
    fn greatest(v: i16) -> i16 {
        (!v).wrapping_add(1)
    }
    let input = Image::from_fn([150, 3], |x, y, _| if y == 1 { x as i16 } else { i16::MIN });
    assert_eq!(greatest::apply(&input).to_vec().unwrap(), Vec::from_iter((0..150).map(|x| -x)));
}

#[test]
fn an_absolute_value_that_is_made_of_one() {
    #[map]
    fn magnitudes(v: [i32; 5]) -> [f32; 5] {
        let shifted = v[3] >> 31;
        let compared = -((v[4] < 0) as i32);
        [
            (if v[0] < 0 { (!v[0]).wrapping_add(1) } else { v[0] }) as u32 as f32,
            (if v[1] < 0 { v[1].wrapping_mul(2 - 3) } else { v[1] }) as u32 as f32,
            v[2].max((!v[2]).wrapping_add(1)) as u32 as f32,
            (v[3] ^ shifted).wrapping_sub(shifted) as u32 as f32,
            (v[4] ^ compared).wrapping_sub(compared) as u32 as f32,
        ]
    }
    let input = Image::from_fn([150, 1], |x, _, _| [[i32::MIN, i32::MIN + 1, -7, 0, i32::MAX][x % 5]; 5]);
    assert_maps(&input, &magnitudes::apply(&input), magnitudes);
}

#[test]
fn a_negation_wraps_before_it_saturates() {
    #[map]
    fn saturated(v: [i32; 4]) -> [i32; 4] {
        let [a, b, c, d] = [v[0].wrapping_neg(), (!v[1]).wrapping_add(1), v[2].wrapping_neg(), v[3].wrapping_neg()];
        [a.saturating_sub(0), b.saturating_add(0), c.saturating_neg(), d.saturating_abs()]
    }
    let input = Image::from_fn([150, 1], |x, _, _| [[i32::MIN, i32::MIN + 1, -7, 0, i32::MAX][x % 5]; 4]);
    assert_maps(&input, &saturated::apply(&input), saturated);
}
