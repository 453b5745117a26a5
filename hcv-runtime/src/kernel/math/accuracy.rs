//! Checks the plain functions against the standard library's `f64` ones.

use super::*;
use hcv_math_reference::*;

/// The standard library's own error, which matters only when it judges `f64` results.
const REFERENCE_ERROR: f64 = 1.0;
const SAMPLES: usize = 20_000;

type Unary<T> = fn(T) -> T;
type Binary<T> = fn(T, T) -> T;
/// A name, the two functions under test, and their reference.
type Case<Single, Double> = (&'static str, Single, Double, Double);

const UNARY: [Case<Unary<f32>, Unary<f64>>; 20] = [
    ("exp", exp_f32, exp_f64, f64::exp),
    ("exp2", exp2_f32, exp2_f64, f64::exp2),
    ("exp_m1", exp_m1_f32, exp_m1_f64, f64::exp_m1),
    ("ln", ln_f32, ln_f64, f64::ln),
    ("log2", log2_f32, log2_f64, f64::log2),
    ("log10", log10_f32, log10_f64, f64::log10),
    ("ln_1p", ln_1p_f32, ln_1p_f64, f64::ln_1p),
    ("sin", sin_f32, sin_f64, f64::sin),
    ("cos", cos_f32, cos_f64, f64::cos),
    ("tan", tan_f32, tan_f64, f64::tan),
    ("asin", asin_f32, asin_f64, f64::asin),
    ("acos", acos_f32, acos_f64, f64::acos),
    ("atan", atan_f32, atan_f64, f64::atan),
    ("sinh", sinh_f32, sinh_f64, f64::sinh),
    ("cosh", cosh_f32, cosh_f64, f64::cosh),
    ("tanh", tanh_f32, tanh_f64, f64::tanh),
    ("asinh", asinh_f32, asinh_f64, reference_asinh),
    ("acosh", acosh_f32, acosh_f64, reference_acosh),
    ("atanh", atanh_f32, atanh_f64, reference_atanh),
    ("cbrt", cbrt_f32, cbrt_f64, f64::cbrt),
];

const BINARY: [Case<Binary<f32>, Binary<f64>>; 4] = [
    ("atan2", atan2_f32, atan2_f64, f64::atan2),
    ("powf", powf_f32, powf_f64, f64::powf),
    ("hypot", hypot_f32, hypot_f64, f64::hypot),
    ("log", log_f32, log_f64, f64::log),
];

fn error_f64(got: f64, expected: f64) -> f64 {
    error(got, expected, f64::EPSILON, f64::MIN_POSITIVE) - REFERENCE_ERROR
}

fn special_values() -> Vec<f64> {
    let ordinary = [0.0, 0.5, 1.0, 1.5, 2.0, 3.0, 10.0, f64::INFINITY, f64::NAN];
    let single = [f32::from_bits(1), f32::MIN_POSITIVE, f32::MAX, 16_777_215.0, NEAR_F32, NEAR_F32.next_down()];
    let double = [f64::from_bits(1), f64::MIN_POSITIVE, f64::MAX, 9_007_199_254_740_991.0, NEAR_F64];
    let around_one = [1f32.next_down().into(), 1f32.next_up().into(), 1f64.next_down(), 1f64.next_up()];
    let around_overflow = [88.722_83, 88.722_84, 89.415_98, 89.416, 709.782_712, 709.782_713, 710.475_86, 710.475_87];
    let magnitudes = [&ordinary[..], &single.map(f64::from), &double, &around_one, &around_overflow].concat();
    magnitudes.into_iter().flat_map(|x| [x, -x]).collect()
}

fn arguments() -> Vec<f64> {
    let mut random = Random::new(0);
    special_values().into_iter().chain((0..SAMPLES).map(|_| random.argument())).collect()
}

fn argument_pairs() -> Vec<(f64, f64)> {
    let mut random = Random::new(0);
    let special = special_values();
    let mut pairs: Vec<_> = special.iter().flat_map(|&x| special.iter().map(move |&y| (x, y))).collect();
    for _ in 0..SAMPLES {
        pairs.extend(random.pairs());
    }
    pairs
}

#[test]
fn unary_functions_are_accurate() {
    for x in arguments() {
        for (name, single, double, reference) in UNARY {
            let (got, expected) = (double(x), reference(x));
            assert!(error_f64(got, expected) <= BOUND, "{name}_f64({x:e}) = {got:e}, not {expected:e}");
            let x = x as f32;
            let (got, expected) = (single(x), reference(x.into()));
            assert!(error_f32(got, expected) <= BOUND, "{name}_f32({x:e}) = {got:e}, not {expected:e}");
        }
    }
}

#[test]
fn binary_functions_are_accurate() {
    for (x, y) in argument_pairs() {
        for (name, single, double, reference) in BINARY {
            let (got, expected) = (double(x, y), reference(x, y));
            assert!(error_f64(got, expected) <= BOUND, "{name}_f64({x:e}, {y:e}) = {got:e}, not {expected:e}");
            let (x, y) = (x as f32, y as f32);
            let (got, expected) = (single(x, y), reference(x.into(), y.into()));
            assert!(error_f32(got, expected) <= BOUND, "{name}_f32({x:e}, {y:e}) = {got:e}, not {expected:e}");
        }
    }
}

#[test]
fn nan_bits_never_show() {
    for bits in [0x7fc0_0001_u32, 0x7fff_ffff, 0xffc0_0100, 0xffff_ffff, 0x7fc0_007f] {
        let nan_f32 = f32::from_bits(bits);
        let nan_f64 = f64::from_bits((u64::from(bits | 0x7ff8_0000) << 32) | u64::from(bits));
        for (name, single, double, _) in UNARY {
            assert!(single(nan_f32).is_nan() && double(nan_f64).is_nan(), "{name} of NaN {bits:x}");
        }
        for (name, single, double, reference) in BINARY {
            for x in special_values() {
                let narrow = x as f32;
                let results = [
                    (double(x, nan_f64), reference(x, f64::NAN)),
                    (double(nan_f64, x), reference(f64::NAN, x)),
                    (single(narrow, nan_f32).into(), reference(narrow.into(), f64::NAN)),
                    (single(nan_f32, narrow).into(), reference(f64::NAN, narrow.into())),
                ];
                let agree =
                    results.iter().all(|(got, expected)| got == expected || (got.is_nan() && expected.is_nan()));
                assert!(agree, "{name} of {x:e} and NaN {bits:x}: {results:?}");
            }
        }
    }
}

#[test]
fn near_forms_match_the_full_functions() {
    for x in arguments().into_iter().filter(|x| x.abs() < NEAR_F64) {
        let near = [sin_near_f64(x), cos_near_f64(x), tan_near_f64(x)];
        assert_eq!(near.map(f64::to_bits), [sin_f64(x), cos_f64(x), tan_f64(x)].map(f64::to_bits));
    }
    for x in arguments().into_iter().map(|x| x as f32).filter(|x| x.abs() < NEAR_F32) {
        let near = [sin_near_f32(x), cos_near_f32(x), tan_near_f32(x)];
        assert_eq!(near.map(f32::to_bits), [sin_f32(x), cos_f32(x), tan_f32(x)].map(f32::to_bits));
    }
}

#[test]
fn reduction_survives_cancellation() {
    let multiples = (1..50_000).map(|n| (f64::from(n) * std::f64::consts::FRAC_PI_2) as f32);
    // These two lie extremely close to a multiple of π/2.
    let (hard_f32, hard_f64) = (16_367_173.0 * exp2_f32(72.0), 6_381_956_970_095_103.0 * exp2_f64(797.0));
    for (name, single, _, reference) in UNARY.into_iter().filter(|case| ["sin", "cos", "tan"].contains(&case.0)) {
        for x in multiples.clone().chain([hard_f32]) {
            assert!(error_f32(single(x), reference(x.into())) <= BOUND, "{name}_f32({x:e})");
        }
    }
    assert!(error_f64(cos_f64(hard_f64), -4.687_165_924_254_628e-19) <= BOUND);
}

#[test]
fn sine_stays_within_one() {
    let peak = std::f32::consts::FRAC_PI_2.to_bits();
    for x in (peak - 70_000..peak + 70_000).map(f32::from_bits) {
        assert!(sin_f32(x) <= 1.0 && cos_f32(x - std::f32::consts::FRAC_PI_2) <= 1.0, "near {x}");
    }
}

#[test]
fn simple_results_are_exact() {
    use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

    let unary = |wanted: &str, x: f64, expected: f64| {
        let (name, single, double, _) = UNARY.into_iter().find(|case| case.0 == wanted).unwrap();
        assert_eq!((single(x as f32), double(x)), (expected as f32, expected), "{name}({x})");
    };
    let binary = |wanted: &str, x: f64, y: f64, expected: f64| {
        let (name, single, double, _) = BINARY.into_iter().find(|case| case.0 == wanted).unwrap();
        assert_eq!((single(x as f32, y as f32), double(x, y)), (expected as f32, expected), "{name}({x}, {y})");
    };
    for name in ["exp", "cos", "cosh"] {
        unary(name, 0.0, 1.0);
        unary(name, 1e-20, 1.0);
    }
    unary("sin", FRAC_PI_2, 1.0);
    unary("cos", PI, -1.0);
    unary("cos", 2.0 * PI, 1.0);
    unary("asin", 1.0, FRAC_PI_2);
    unary("acos", 0.0, FRAC_PI_2);
    unary("acos", -1.0, PI);
    unary("atan", 1.0, FRAC_PI_4);
    unary("atan", f64::INFINITY, FRAC_PI_2);
    unary("tanh", 50.0, 1.0);
    unary("exp_m1", -50.0, -1.0);
    binary("atan2", 3.0, 3.0, FRAC_PI_4);
    binary("atan2", 1.0, 0.0, FRAC_PI_2);
    binary("atan2", 0.0, -1.0, PI);
    for n in -149..=127 {
        let power = f64::from_bits(((1023 + n) as u64) << 52);
        unary("exp2", n.into(), power);
        unary("log2", power, n.into());
        binary("powf", 2.0, n.into(), power);
    }
    for n in 0..=10 {
        unary("log10", 10_u64.pow(n) as f64, n.into());
    }
    for base in 2..=255_u32 {
        let x = f64::from(base);
        unary("cbrt", -x * x * x, -x);
        binary("hypot", 3.0 * x, 4.0 * x, 5.0 * x);
        binary("powf", x * x, 0.5, x);
        for n in 0..=24 / (base.ilog2() + 1) {
            binary("powf", x, n.into(), base.pow(n).into());
            binary("log", base.pow(n).into(), x, n.into());
        }
    }
}

#[test]
fn small_powers_are_within_the_bound_up_to_the_limits_of_their_short_path() {
    let near_one = (0..20_000).map(|step| 0.7 + 0.72 * step as f32 / 20_000.0);
    let near_limits = [29.9, 30.0, 30.1, -29.9, -30.0, -30.1].map(f32::exp2);
    for x in near_one.chain(near_limits).chain([0.0, -0.0]) {
        for y in [1.0 / 2.4, 2.2, 3.999_999_8, -3.999_999_8, 4.1, 1e-30] {
            let error = error_f32(powf_f32(x, y), f64::from(x).powf(y.into()));
            assert!(error <= BOUND, "{x} to the {y}: {error} ULP");
        }
    }
}
