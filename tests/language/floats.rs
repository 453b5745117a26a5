//! Every float operation, for both types, at the edges of their ranges.

use super::images::{WIDTH, assert_at, assert_maps, at, noise, pairs};
use hcv::prelude::*;
use hcv::{Devices, Runtime};

macro_rules! floats {
    ($($module:ident $ty:ident)+) => {$(
        mod $module {
            use super::*;

            fn edges() -> Image<[$ty; 2]> {
                let (exact, tiny) = (1.0 / $ty::EPSILON, $ty::MIN_POSITIVE);
                let small = [0.0, tiny / 4.0, tiny, 0.1, $ty::next_down(0.5), 0.5, 1.0, 1.5, 2.5, 3.0, 88.8, 710.0];
                let large = [exact - 0.5, exact + 1.0, 1e22, $ty::MAX, $ty::INFINITY];
                let signed = small.into_iter().chain(large).flat_map(|v| [v, -v]);
                pairs(&Vec::from_iter(signed.chain([$ty::NAN])))
            }

            /// A device's compiler folds these, and must not meet a conversion that overflows on the way.
            #[test]
            fn constants_too_large_for_an_integer_are_rounded() {
                #[helper]
                fn each(a: $ty, v: $ty) -> [$ty; 8] {
                    [a, v.floor(), v.ceil(), v.trunc(), v.fract(), v.round(), v.round_ties_even(), v % 3.0]
                }
                #[map]
                fn rounded([a, b]: [$ty; 2]) -> [$ty; 8] {
                    match b as i8 {
                        0 => each(a, 1e22),
                        1 => each(a, $ty::NEG_INFINITY),
                        2 => each(a, $ty::NAN),
                        _ => each(a, b),
                    }
                }
                assert_maps(&edges(), &rounded::apply(&edges()), rounded);
            }

            #[test]
            fn exact_operations_equal_rusts() {
                #[map]
                fn exact([a, b]: [$ty; 2]) -> ([$ty; 24], [u8; 14]) {
                    // The sign of a NaN is open.
                    let sign = if b.is_nan() { 1.0 } else { b };
                    let numbers = [
                        a + b, a - b, a * b, a / b, a % b, -a, a * b + 0.1, a.mul_add(b, 0.1),
                        a.abs(), a.signum(), a.copysign(sign), a.recip(), a.sqrt(), a.midpoint(b),
                        a.div_euclid(b), a.rem_euclid(b), a.clamp(-0.5, sign.abs()),
                        a.floor(), a.ceil(), a.trunc(), a.fract(), a.round(), a.round_ties_even(),
                        $ty::from_bits(sign.to_bits() ^ 2),
                    ];
                    let tests = [
                        (a == b) as u8, (a != b) as u8, (a < b) as u8, (a <= b) as u8, (a > b) as u8, (a >= b) as u8,
                        a.is_nan() as u8, a.is_finite() as u8, a.is_infinite() as u8, a.is_normal() as u8,
                        sign.is_sign_negative() as u8, sign.is_sign_positive() as u8,
                        (0.5..2.5).contains(&a) as u8, (0.5..=2.5).contains(&a) as u8,
                    ];
                    (numbers, tests)
                }
                let input = edges();
                let (numbers, tests) = exact::apply(&input);
                hcv::eval((&numbers, &tests)).unwrap();
                assert_maps(&input, &numbers, |pair| exact(pair).0);
                assert_maps(&input, &tests, |pair| exact(pair).1);
            }

            #[test]
            fn results_that_rust_leaves_open_are_fixed() {
                #[map]
                fn open([a, b]: [$ty; 2]) -> [$ty; 7] {
                    [a.min(b), a.max(b), a.powi(0), a.powi(5), a.powi(if b < 0.0 { -2 } else { 3 }), a.to_degrees(), a.to_radians()]
                }
                let input = edges();
                assert_maps(&input, &open::apply(&input), |[a, b]| {
                    let numbers = || [a, b].into_iter().filter(|v| !v.is_nan());
                    let (least, greatest) = (numbers().min_by($ty::total_cmp), numbers().max_by($ty::total_cmp));
                    let (square, nan) = (a * a, $ty::NAN);
                    let varying = if b < 0.0 { 1.0 / square } else { a * square };
                    [least.unwrap_or(nan), greatest.unwrap_or(nan), 1.0, a * (square * square), varying, a.to_degrees(), a.to_radians()]
                });
            }

            #[map]
            fn elementary([a, b]: [$ty; 2]) -> [$ty; 21] {
                [
                    a.exp(), a.exp2(), a.exp_m1(), a.ln(), a.log2(), a.log10(), a.ln_1p(), a.asin(), a.acos(), a.atan(),
                    a.sinh(), a.cosh(), a.tanh(), a.asinh(), a.acosh(), a.atanh(), a.cbrt(),
                    a.atan2(b), a.powf(b), a.hypot(b), a.log(b),
                ]
            }

            #[map]
            fn waves([a, b]: [$ty; 2]) -> [$ty; 3] {
                let (sine, cosine) = a.sin_cos();
                [sine, cosine, b.tan()]
            }

            /// One row has a single huge angle, and the last has nothing else.
            fn angles() -> Image<[$ty; 2]> {
                Image::from_fn([WIDTH, 3], |x, y, _| {
                    let is_huge = y == 2 || (x, y) == (70, 1);
                    let angle = if is_huge { $ty::powi(-1.75, x as i32) } else { x as $ty * 0.37 - 20.0 };
                    [angle, -angle]
                })
            }

            fn assert_close<const N: usize>(input: &Image<[$ty; 2]>, actual: &Image<[$ty; N]>, plain: fn([$ty; 2]) -> [$ty; N]) {
                for (&pair, actual) in input.pixels().unwrap().iter().zip(actual.pixels().unwrap()) {
                    for (index, (&ours, theirs)) in actual.iter().zip(plain(pair)).enumerate() {
                        let is_close = (ours - theirs).abs() <= 256.0 * $ty::EPSILON * theirs.abs();
                        let is_same = ours == theirs || (ours.is_nan() && theirs.is_nan());
                        assert!(is_close || is_same, "function {index} of {pair:?} is {ours}, not {theirs}");
                    }
                }
            }

            #[test]
            fn each_name_leads_to_its_own_function() {
                let input = noise(1, |bits| [(bits % 401) as $ty / 64.0 - 2.0, (bits % 397) as $ty / 64.0 - 2.0]);
                assert_close(&input, &elementary::apply(&input), elementary);
                assert_close(&angles(), &waves::apply(&angles()), waves);
            }

            #[test]
            fn elementary_functions_have_the_same_bits_in_every_form() {
                let spread = noise(2, |bits| [bits, bits.rotate_left(13)].map(|bits| (bits as i32 as $ty - 8e6) / (1 << (bits % 30)) as $ty));
                for input in [edges(), angles(), spread] {
                    assert_same_as_single_pixels(&input, elementary::apply);
                    assert_same_as_single_pixels(&input, waves::apply);
                }
            }
        }
    )+};
}
floats!(single f32 double f64);

/// The reference runs on the CPU, on rows too short for vectors.
fn assert_same_as_single_pixels<T: Pixel, U: Pixel>(input: &Image<T>, apply: fn(&Image<T>) -> Image<U>) {
    let pixels = input.to_vec().unwrap();
    let expected = apply(&Image::from_vec([1, pixels.len()], pixels).unwrap());
    Runtime::builder().devices(Devices::Cpu).learning(false).build().unwrap().eval(&expected).unwrap();
    assert_at(&apply(input), |x, y| at(&expected, 0, x + WIDTH * y));
}

#[test]
fn fast_math_stays_close_and_leaves_integers_exact() {
    #[map(fast_math)]
    fn relaxed(v: i32) -> [f32; 4] {
        let (mut x, whole) = (v as f32 + 0.3, v * 3 - 7 + v * v / 5);
        let product = x * 1.7;
        x += 1.0;
        [product + x, product - 0.1, 3.0 / x - x * x, whole as f32]
    }
    let input = noise(3, |bits| (bits % 1000) as i32 + 2);
    for (&v, actual) in input.pixels().unwrap().iter().zip(relaxed::apply(&input).pixels().unwrap()) {
        let expected = relaxed(v);
        assert!(
            actual.iter().zip(expected).all(|(ours, theirs)| (ours / theirs - 1.0).abs() < 1e-5),
            "{v}: {actual:?}"
        );
        assert_eq!(actual[3], expected[3]);
    }
}

#[test]
#[cfg_attr(target_arch = "aarch64", ignore = "LLVM miscompiles the plain function for ARM")]
fn a_chosen_zero_keeps_its_sign() {
    #[map]
    fn zeros(v: [f32; 2]) -> [f32; 3] {
        let mut least = 0.0;
        if v[0] < least {
            least = v[0];
        }
        let step = if v[1] > 1.0 { 0.0 } else { 1.0 };
        [least, -step, if v[0] < v[1] { -0.0 } else { 1.0 }]
    }
    let input = pairs(&[-2.0, -0.0, 0.0, 2.0, f32::NAN]);
    assert_maps(&input, &zeros::apply(&input), zeros);
}

#[test]
fn a_zero_from_a_default_a_helper_or_a_loop_keeps_its_sign() {
    #[helper]
    fn nothing() -> f32 {
        0.0
    }
    #[map]
    fn chosen(v: [f32; 2]) -> [f32; 2] {
        let mut least = f32::default();
        if v[0] < least {
            least = v[0];
        }
        [least, -(if v[1] > 1.0 { nothing() } else { 1.0 })]
    }
    #[map]
    fn looped(v: [f32; 2]) -> f32 {
        let mut step: f32 = 0.0;
        for _ in 0..v[0] as i32 {
            step = 1.0;
        }
        -step
    }
    let input = pairs(&[-2.0, -0.0, 0.0, 2.0, f32::NAN]);
    assert_maps(&input, &chosen::apply(&input), chosen);
    assert_maps(&input, &looped::apply(&input), looped);
}

#[test]
fn the_absolute_value_of_nan_passes_no_test() {
    #[map]
    fn passes(v: [f32; 2]) -> [u8; 3] {
        [(v[0].abs() >= 0.0) as u8, ((v[1] as f64).abs() > -1.0) as u8, (v[1].copysign(1.0) >= 0.0) as u8]
    }
    let input = pairs(&[-2.0, 0.0, f32::NAN]);
    assert_maps(&input, &passes::apply(&input), passes);
}
