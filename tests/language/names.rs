//! Names mean in compiled code what they mean in the plain function.

use super::images::{assert_maps, noise};
use hcv::prelude::*;

mod tools {
    pub const OFFSET: i32 = 1000;

    #[hcv::helper]
    pub fn adjust(v: i32) -> i32 {
        v + OFFSET
    }
}

const STEP: i32 = 1;

#[helper]
fn adjust(v: i32) -> i32 {
    v - STEP
}

#[test]
fn items_in_a_body_shadow_by_block() {
    #[map]
    fn scopes(v: i32) -> [i32; 7] {
        use std::f32::consts::{PI, TAU as TURN};
        type Wide = i64;
        let outer = STEP + adjust(v);
        let inner = {
            const STEP: i32 = 10;
            const DOUBLE: i32 = 2 * STEP;
            #[helper]
            fn adjust(v: i32) -> i32 {
                v * DOUBLE
            }
            let deepest = {
                const STEP: i32 = 100;
                STEP + DOUBLE
            };
            match v % 20 {
                STEP => self::STEP,
                ..STEP => deepest + self::adjust(v),
                _ => adjust(v) + STEP,
            }
        };
        let imported = {
            use tools::{OFFSET as STEP, adjust};
            adjust(v) + STEP
        };
        let (r#type, größe, _hidden) = (v as Wide * LATE, v + 1, v + 2);
        const LATE: Wide = 1 << 33;
        [outer, inner, imported, (r#type >> 32) as i32, größe * _hidden, (TURN / PI) as i32, tools::adjust(STEP)]
    }
    let input = noise(1, |bits| (bits % 1000) as i32);
    assert_maps(&input, &scopes::apply(&input), scopes);
}

#[test]
fn a_standard_name_is_the_import_or_the_users() {
    use std::cmp::min;
    use std::mem::swap;
    #[derive(Clone, Copy, Data)]
    enum Edge<T> {
        None,
        At(T),
    }
    #[helper]
    fn max<T: PartialOrd + Copy>(a: T, b: T) -> T {
        if a < b { a } else { b }
    }
    #[map]
    fn names([mut a, mut b]: [i32; 2]) -> [i32; 4] {
        use Edge::*;
        use std::mem::take;
        swap(&mut a, &mut b);
        let edge = if a > b { Edge::At(take(&mut a)) } else { Edge::None };
        let at = match edge {
            None => -1,
            At(at) => at,
        };
        [a, min(b, 500), max(b, 300), at]
    }
    let input = noise(4, |bits| [bits % 1000, bits / 1000 % 1000].map(|v| v as i32));
    assert_maps(&input, &names::apply(&input), names);
}

#[test]
fn macro_rules_keeps_its_hygiene_and_its_precedence() {
    macro_rules! kernel {
        ($name:ident, $ty:ty, $label:lifetime, |$v:ident| $sum:expr, $pattern:pat, $statement:stmt, $block:block) => {
            #[map]
            fn $name($v: $ty) -> [$ty; 6] {
                let v: $ty = 3;
                let mut trips = 0;
                $label: for _ in 0..2 {
                    'again: for _ in 0..3 {
                        trips += 1;
                        $statement;
                        if trips == 2 {
                            continue 'again;
                        }
                    }
                }
                let class = match $v % 8 {
                    $pattern => <$ty>::MAX,
                    _ => <$ty>::from(true),
                };
                [$sum * v, -$sum, $sum.pow(2), trips, class, $block]
            }
        };
    }
    kernel!(written, i32, 'again, |v| v + 1, 1 | 4..=6, if v % 2 == 0 { continue 'again }, { v * 2 });
    let expected = |v: i32| {
        let class = if matches!(v % 8, 1 | 4..=6) { i32::MAX } else { 1 };
        [(v + 1) * 3, -(v + 1), (v + 1).pow(2), if v % 2 == 0 { 2 } else { 6 }, class, v * 2]
    };
    let input = noise(2, |bits| (bits % 1000) as i32);
    assert_maps(&input, &written::apply(&input), expected);
    assert_eq!([written(4), written(7)], [expected(4), expected(7)]);
}

#[test]
fn patterns_bind_in_the_vector_form() {
    #[map]
    fn patterns(v: [i8; 3], #[param] n: i8) -> i32 {
        let mut sum = 0;
        for i in 0..n {
            let bonus = match (v, i % 2 == 0) {
                ([0, x, _], true) | ([x, 0, _], true) if x > 0 => x,
                ([first @ (-2 | 2), .., last], _) => first * last,
                ([i8::MIN..0, ..], false) => continue,
                ([_, mut middle, -1], _) => {
                    while middle < 5 {
                        middle += 3;
                    }
                    middle
                }
                _ => i,
            };
            sum = sum * 3 + i32::from(bonus);
        }
        sum
    }
    let input = noise(3, |bits| [bits, bits / 5, bits / 25].map(|bits| (bits % 5) as i8 - 2));
    assert_maps(&input, &patterns::apply(&input, 4), |v| patterns(v, 4));
}
