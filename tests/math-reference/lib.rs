//! What the math functions are judged by, in the tests and in `hcv-bench accuracy`.

/// The largest error that a function may have, in units in the last place (ULP).
pub const BOUND: f64 = 4.0;

// The standard library's inverse hyperbolic functions overflow early or lose digits near 1 and -1.
pub fn reference_asinh(x: f64) -> f64 {
    if x.abs() > 1e100 { (x.abs().ln() + std::f64::consts::LN_2).copysign(x) } else { x.asinh() }
}

pub fn reference_acosh(x: f64) -> f64 {
    match x {
        ..1.0 => f64::NAN,
        1e100.. => reference_asinh(x),
        _ => (x - 1.0 + ((x - 1.0) * (x + 1.0)).sqrt()).ln_1p(),
    }
}

pub fn reference_atanh(x: f64) -> f64 {
    x.abs().atanh().copysign(x)
}

/// The error in ULP, or infinity for a wrong sign, a wrong NaN, or an inexact zero or infinity.
pub fn error(got: f64, expected: f64, epsilon: f64, min_positive: f64) -> f64 {
    if got.to_bits() == expected.to_bits() || (got.is_nan() && expected.is_nan()) {
        return 0.0;
    }
    if !got.is_finite() || !expected.is_finite() || expected == 0.0 || got.signum() != expected.signum() {
        return f64::INFINITY;
    }
    let binade = f64::from_bits(expected.to_bits() & f64::INFINITY.to_bits());
    (got - expected).abs() / (binade.max(min_positive) * epsilon)
}

pub fn error_f32(got: f32, expected: f64) -> f64 {
    let expected = if (expected as f32).is_infinite() { expected * f64::INFINITY } else { expected };
    error(got.into(), expected, f32::EPSILON.into(), f32::MIN_POSITIVE.into())
}

/// A xorshift generator.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self((2 * seed + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    fn bits(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.bits() as f64 / u64::MAX as f64)
    }

    pub fn argument(&mut self) -> f64 {
        match self.bits() % 8 {
            0 => f64::from_bits(self.bits()),
            1 => f32::from_bits(self.bits() as u32).into(),
            2 => self.between(-1100.0, 1100.0),
            3 => self.between(-160.0, 160.0),
            4 => 1.0 + self.between(-1.0, 1.0) * self.between(-50.0, 0.0).exp2(),
            5 => self.between(0.0, 34.0).exp2().round() * std::f64::consts::FRAC_PI_2,
            _ => self.between(-2.0, 2.0),
        }
    }

    pub fn pairs(&mut self) -> impl Iterator<Item = (f64, f64)> + use<> {
        let x = self.argument();
        // Powers near overflow and underflow magnify the logarithm's error most.
        let extreme_exponents = [self.between(-105.0, 90.0), self.between(-746.0, 711.0)].map(|ln| ln / x.abs().ln());
        let others = [self.argument(), self.between(-40.0, 40.0).round(), x * self.between(-2.0, 2.0)];
        extreme_exponents.into_iter().chain(others).map(move |y| (x, y))
    }
}
