//! Arithmetic whose vector code takes a short cut: integers in 16 bits, quotients, and float remainders.

use super::case::{Bits, Case};
use super::devices::cpu;
use super::plain::{each, noise, pixel};
use hcv::prelude::*;

fn check<T: Pixel, U: Pixel + Bits>(
    input: &Image<T>,
    plain: impl Fn(T) -> U,
    apply: impl Fn(&Image<T>) -> Image<U> + 'static,
) {
    Case::new(input.clone(), each(input, |at| plain(pixel(input, at))), apply).check_every_set(&cpu(), 1);
}

/// Every byte beside each of a few, so that each sum reaches both ends of its range.
fn byte_pairs() -> Image<[u8; 2]> {
    let rows = [0, 1, 2, 99, 127, 128, 129, 254, 255];
    Image::from_fn([259, rows.len()], |x, y, _| [x as u8, rows[y]])
}

#[test]
fn sums_that_just_fit_in_16_bits_and_those_that_just_do_not_are_exact() {
    #[map]
    fn ends([a, b]: [u8; 2]) -> [i32; 16] {
        let (x, y, s, t) = (a as i32, b as i32, a as i8 as i32, b as i8 as i32);
        let (u, v) = (a as u32, b as u32);
        [
            ((u * 256 + v) >> 1) as i32,
            ((u * 256 + v + 1) >> 1) as i32,
            (x * 128 + y / 2) >> 3,
            (x * 128 + y / 2 + 1 - y % 2) >> 3,
            (s * 256 + y) >> 2,
            (s * 256 + y - 1) >> 2,
            (s * 256 - y) / 7,
            (s * t * 2 + 1) % 5,
            -(s * 255 + t) >> 1,
            (s * 255 + t).abs() >> 1,
            (x * y + x + y).min(40_000) - 20_000,
            (x * 200 - y * 100).clamp(-300, 33_000),
            (x * y + 7).abs_diff(s * t) as i32,
            ((u + v).wrapping_sub(300) >> 4) as i32,
            (((x << 8) | y) ^ (s & t)) >> 4,
            (x * 256 + y > s * 256 + t + 40_000) as i32 + ((x * y + 128) / 255) as u8 as i32,
        ]
    }
    check(&byte_pairs(), ends, |input| ends::apply(input));
}

#[test]
fn a_range_follows_branches_arrays_and_loops() {
    #[map]
    fn flowing([a, b]: [u8; 2], #[param] count: u32) -> [u32; 6] {
        let (x, y) = (a as u32, b as u32);
        let mut branched = x + y;
        if a > b {
            branched *= 300;
        }
        let chosen = if b > 127 { x * y * 2 } else { x + 1 };
        let (mut fixed, mut indexed) = ([x, y, x + y], [x, y, x + y]);
        fixed[1] = x * y + 511;
        indexed[b as usize % 3] = x * 1000;
        let (mut unrolled, mut open, mut left) = (0u32, x, y);
        for weight in 1..4 {
            unrolled += x * weight * 43 + y;
        }
        for _ in 0..count {
            open = (open * 9 + y + 1) >> 1;
        }
        for _ in 0..3 {
            left = left * 16 + x;
            if left & 4 == 0 {
                break;
            }
        }
        [
            (branched + x + 1) >> 1,
            (chosen + y + 1) >> 1,
            (fixed[0] + fixed[1] + fixed[2]) >> 2,
            (indexed[0] + indexed[1] + indexed[2]) >> 2,
            (unrolled + 2) >> 2,
            (open + left + 1) >> 1,
        ]
    }
    for count in [0, 5] {
        check(&byte_pairs(), |pair| flowing(pair, count), move |input| flowing::apply(input, count));
    }
}

/// Pairs of a dividend and a divisor. Each row lies around one limit, since a block takes one path for all its lanes.
fn around_limits() -> Image<[i64; 2]> {
    let limits = [0, 7, 15, 20, 21, 22, 24, 31, 63].map(|power| 1i64 << power);
    let random = noise([331, 2 * limits.len()], Border::Clamp, |bits| bits as i32 as i64 >> (bits % 32));
    each(&random, |at @ [x, y, _]| {
        let limit = limits[y / 2].wrapping_mul([1, -1][y % 2]);
        [limit.wrapping_add(x as i64 - 192), if x % 32 == 0 { -1 } else { pixel(&random, at) }]
    })
}

const DIVISORS: [i64; 13] = [1, -1, 2, 3, -7, 10, 127, 128, 641, 32_768, (1 << 21) - 1, (1 << 21) + 1, 1 << 31];

/// `$own` has the operations that only types of this sign have.
macro_rules! divisions {
    ($($test:ident: $ty:ident),+ => |$a:ident, $b:ident, $k:ident| $own:tt) => {$(
        #[test]
        fn $test() {
            #[map]
            fn divided([$a, $b]: [$ty; 2], #[param] $k: $ty) -> [$ty; 13] {
                // A lane that the branch switches off divides by zero.
                let (quotient, rest) = if $b != 0 { ($a.wrapping_div($b), $a.wrapping_rem($b)) } else { (0, 1) };
                let [c, d, e, f] = $own;
                let (shared, shared_rest, root) = ($a.wrapping_div($k), $a.wrapping_rem($k), $a.max(0).isqrt());
                [$a / 3, $a % 7, $a / 16, $a / $ty::MAX, quotient, rest, shared, shared_rest, root, c, d, e, f]
            }
            let pairs = around_limits();
            let input = each(&pairs, |at| pixel(&pairs, at).map(|v| v as $ty));
            for k in DIVISORS.map(|k| k as $ty).into_iter().chain([$ty::MIN, $ty::MAX]).filter(|&k| k != 0) {
                check(&input, |pair| divided(pair, k), move |input| divided::apply(input, k));
            }
        }
    )+};
}
divisions!(u8_divides: u8, u16_divides: u16, u32_divides: u32 => |a, b, k| [
    a.div_ceil(k),
    a.div_ceil(b.max(1)),
    a.div_ceil(10),
    if a.is_multiple_of(b) { 1 } else { 0 } + if a.is_multiple_of(k - 1) { 2 } else { 0 },
]);
divisions!(i8_divides: i8, i16_divides: i16, i32_divides: i32, i64_divides: i64 => |a, b, k| [
    a / -5,
    a.rem_euclid(10),
    if k == -1 { 0 } else { a.div_euclid(k) },
    if b == 0 || b == -1 { 0 } else { a.rem_euclid(b) },
]);

macro_rules! remainders {
    ($($test:ident: $ty:ident;)+) => {$(
        #[test]
        fn $test() {
            #[map]
            fn rests([a, b]: [$ty; 2]) -> [$ty; 4] {
                [a % b, a.rem_euclid(b), a % 0.1, a.rem_euclid(360.0)]
            }
            let (least, normal) = ($ty::from_bits(1), $ty::MIN_POSITIVE);
            let small = [0.0, least, 7.0 * least, normal, 1e-20, 0.1, 1.0];
            let large = [360.0, 4194304.5, 1e30, $ty::MAX / 3.0, $ty::MAX, $ty::INFINITY, $ty::NAN];
            let edges = Vec::from_iter(small.into_iter().chain(large).flat_map(|size| [size, -size]));
            // One unusual lane sends its whole block the slow way, so each pair also gets a row of its own.
            let mixed = Image::from_fn([edges.len(); 2], |x, y, _| [edges[x], edges[y]]);
            let alone = Image::from_fn([131, edges.len(), edges.len()], |_, y, z| [edges[y], edges[z]]);
            // These quotients are whole, or one step of the dividend from it.
            let (divisors, quotients) = ([0.1, -0.7, 360.0, 3.0 * least, 1e30], [0, 1000, (1 << 22) - 50, 1 << 24]);
            let nearly = Image::from_fn([201, divisors.len(), 2 * quotients.len()], |x, y, z| {
                let whole = (quotients[z / 2] + x / 3) as $ty * divisors[y] * [1.0, -1.0][z % 2];
                [[whole.next_down(), whole, whole.next_up()][x % 3], divisors[y]]
            });
            for input in [mixed, alone, nearly] {
                check(&input, rests, |input| rests::apply(input));
            }
        }
    )+};
}
remainders! {
    f32_remainders_are_exact: f32;
    f64_remainders_are_exact: f64;
}
