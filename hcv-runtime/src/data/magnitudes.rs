//! Bounds on how near to zero some floats can be, and how arithmetic moves those bounds.
//!
//! A byte over 255 is 0 or at least 2^-8, and so a multiple of 2^-31. The difference of two such numbers is 0 or at
//! least 2^-31, and its square is at least 2^-62. That is still far from the denormals, which start below 2^-126.

use super::denormals::each_run;
use super::ty::Ty;
use std::ops::Range;

/// All three bounds are exponents of 2, and hold for the values that are finite and not zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Magnitudes {
    least: i32,
    most: i32,
    /// Each value is a multiple of this.
    step: i32,
    may_be_negative: bool,
}

/// Beyond the exponent of any float.
const FAR: i32 = 2048;

impl Magnitudes {
    pub const ZEROS: Magnitudes = Magnitudes { least: FAR, most: -FAR, step: FAR, may_be_negative: false };
    pub const ANY: Magnitudes = Magnitudes { least: -FAR, most: FAR, step: -FAR, may_be_negative: true };

    pub fn integers(bits: usize, may_be_negative: bool) -> Magnitudes {
        Magnitudes { least: 0, most: bits as i32, step: 0, may_be_negative }
    }

    pub fn of(value: f64) -> Magnitudes {
        if value == 0.0 || !value.is_finite() {
            return Magnitudes::ZEROS;
        }
        let least = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
        let step = least - 52 + (value.to_bits() | 1 << 52).trailing_zeros() as i32;
        let own = Magnitudes { least, most: least + 1, step, may_be_negative: value < 0.0 };
        if value.is_normal() { own } else { Magnitudes::ANY }
    }

    /// Nothing is said of the `f64`s in an image.
    ///
    /// # Safety
    /// These pixels of the values at `first` have been written.
    pub unsafe fn of_pixels(ty: &Ty, first: *const u8, pixels: Range<usize>) -> Magnitudes {
        let [mut singles, mut doubles] = [Magnitudes::ZEROS; 2];
        // SAFETY: each run is within those pixels.
        unsafe {
            let single = &mut |first: *mut u32, length| {
                singles = singles.or(Magnitudes::of_singles(std::slice::from_raw_parts(first, length)));
            };
            let double = &mut |first: *mut u64, length| {
                doubles =
                    doubles.or(if length == 1 { Magnitudes::of(f64::from_bits(*first)) } else { Magnitudes::ANY });
            };
            each_run(ty, first.cast_mut(), pixels, single, double);
        }
        singles.or(doubles)
    }

    fn of_singles(run: &[u32]) -> Magnitudes {
        let bounds = |(least, most, signs): (u32, u32, u32), &bits: &u32| {
            let magnitude = bits & u32::MAX >> 1;
            (least.min(magnitude.wrapping_sub(1)), most.max(magnitude), signs | bits)
        };
        let (least, most, signs) = run.iter().fold((u32::MAX, 0, 0), bounds);
        let [least, most] = [least.wrapping_add(1), most.min(f32::MAX.to_bits())].map(f32::from_bits);
        let ends = Magnitudes::of(least.into()).or(Magnitudes::of(most.into()));
        let step = if run.len() > 1 && ends != Magnitudes::ZEROS { ends.least - 23 } else { ends.step };
        Magnitudes { step, may_be_negative: signs >> 31 != 0, ..ends }
    }

    /// Whether none of the values is a denormal `f32`, or would be one before it is rounded.
    pub fn are_normal(self) -> bool {
        self.least >= -126
    }

    /// Of a value that is one or the other.
    pub fn or(self, other: Magnitudes) -> Magnitudes {
        Magnitudes {
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            step: self.step.min(other.step),
            may_be_negative: self.may_be_negative || other.may_be_negative,
        }
    }

    pub fn signed(self, may_be_negative: bool) -> Magnitudes {
        Magnitudes { may_be_negative, ..self }
    }

    pub fn unbounded(self) -> Magnitudes {
        Magnitudes { most: FAR, ..self }
    }

    /// Of a sum or a remainder. Numbers of opposite signs can cancel, down to their last bits.
    pub fn plus(self, other: Magnitudes) -> Magnitudes {
        let both = self.or(other);
        Magnitudes { least: if both.may_be_negative { both.step } else { both.least }, most: both.most + 1, ..both }
    }

    /// Before it is rounded.
    pub fn times(self, other: Magnitudes) -> Magnitudes {
        let [least, most, step] = [self.least + other.least, self.most + other.most, self.step + other.step];
        Magnitudes { least, most, step, ..self.or(other) }
    }

    pub fn over(self, other: Magnitudes) -> Magnitudes {
        Magnitudes { least: self.least - other.most, most: self.most - other.least, step: -FAR, ..self.or(other) }
    }

    pub fn root(self) -> Magnitudes {
        Magnitudes { least: self.least.div_euclid(2), most: self.most / 2 + 1, step: -FAR, may_be_negative: false }
    }

    pub fn whole(self) -> Magnitudes {
        Magnitudes { least: 0, most: self.most.max(0), step: 0, ..self }
    }

    /// To a float that has this many bits after its leading one.
    pub fn rounded(self, bits: i32) -> Magnitudes {
        let [least, most, step] =
            [self.least, self.most, self.step.max(self.least - bits)].map(|own| own.clamp(-FAR, FAR));
        Magnitudes { least, most, step, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(bounds: Magnitudes, value: f32) -> bool {
        let own = Magnitudes::of(value.into());
        let has_sign = bounds.may_be_negative || !own.may_be_negative;
        let is_within = (bounds.least..=bounds.most).contains(&own.least) && own.step >= bounds.step;
        own == Magnitudes::ZEROS || (is_within && has_sign)
    }

    #[test]
    fn the_bounds_of_arithmetic_hold_for_its_results() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let [x, y] = [(); 2].map(|()| (random.i32(-99..99) as f32 / 7.0) * 2f32.powi(random.i32(-3..3)));
            let [a, b] = [x, y].map(|own| Magnitudes::of_singles(&[own.to_bits(), 3f32.to_bits()]));
            let results = [
                (a.plus(b), x + y),
                (a.plus(b.signed(true)), x - y),
                (a.times(b), x * y),
                (a.times(b).plus(a), x.mul_add(y, x)),
                (a.over(b), x / y),
                (a.root(), x.sqrt()),
                (a.whole(), x.floor()),
                (a.signed(true).plus(b), x % y),
            ];
            for (index, (bounds, value)) in results.into_iter().enumerate() {
                assert!(holds(bounds.rounded(23), value), "{index}: {x} and {y} give {value}, outside {bounds:?}");
            }
        }
    }

    #[test]
    fn one_denormal_among_pixels_is_seen() {
        assert!(Magnitudes::of_singles(&[0, 1f32.to_bits(), f32::NAN.to_bits()]).are_normal());
        assert!(!Magnitudes::of_singles(&[0, 1f32.to_bits(), 1 << 31 | 5]).are_normal());
    }
}
