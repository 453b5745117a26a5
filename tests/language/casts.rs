//! `as` between all types, and the other ways to convert.

use super::images::{WIDTH, assert_maps, noise, pairs};
use hcv::prelude::*;

/// A kernel that casts each source to every type.
///
/// The integers go into a digest. For AVX-512, LLVM 22.1 miscompiles one array of all these sign and zero extensions,
/// in plain Rust too.
macro_rules! check {
    ($input:expr, |$v:ident: $ty:ty| $($source:expr),+) => {
        const SOURCES: usize = [$(stringify!($source)),+].len();
        #[map]
        #[allow(clippy::unnecessary_cast)]
        fn casts($v: $ty) -> (u64, [f32; SOURCES], [f64; SOURCES]) {
            let mut digest = 0;
            $(
                for bits in [
                    $source as u8 as u64, $source as i8 as u64, $source as u16 as u64, $source as i16 as u64,
                    $source as u32 as u64, $source as i32 as u64, $source as u64, $source as i64 as u64,
                    $source as usize as u64, $source as isize as u64,
                ] {
                    digest = (u64::rotate_left(digest, 7) ^ bits).wrapping_mul(0x9E37_79B9_7F4A_7C15);
                }
            )+
            (digest, [$($source as f32),+], [$($source as f64),+])
        }
        let (integers, singles, doubles) = casts::apply(&$input);
        hcv::eval((&integers, &singles, &doubles)).unwrap();
        assert_maps(&$input, &integers, |v| casts(v).0);
        assert_maps(&$input, &singles, |v| casts(v).1);
        assert_maps(&$input, &doubles, |v| casts(v).2);
    };
}

#[test]
fn integers_cast_to_every_type() {
    // Around each power of two, and just past a tie in `f32`, where rounding twice would go wrong.
    let input = Image::from_fn([WIDTH, 4], |x, y, _| {
        let power = 1u64 << (x % 64);
        let v = [power, power - 1, power + 1, power + (power >> 24) + 1][y];
        if x < 64 { v } else { v.wrapping_neg() }
    });
    check!(input, |v: u64| v as u8, v as i8, v as u16, v as i16, v as u32, v as i32, v, v as i64, v as usize);
}

#[test]
fn floats_cast_to_every_type() {
    let input = Image::from_fn([WIDTH, 7], |x, y, _| {
        let power = 2f64.powi(x as i32 / 2 - 2);
        let special = [0.0, f64::NAN, f64::INFINITY, f64::MAX, 1e-40, 1e-320, 3.5e38][x / 2 % 7];
        let below = f64::from((power as f32).next_down());
        let v = [power, power.next_down(), below, power - 0.5, power - 1.0, power + 1.0, special][y];
        if x % 2 == 0 { v } else { -v }
    });
    check!(input, |v: f64| v, v as f32);
}

#[test]
fn a_float_becomes_a_narrow_integer_by_way_of_a_wide_one() {
    #[map]
    fn raised(v: i16, #[param] level: f32) -> [i16; 2] {
        let (short, byte) = (level as i16, level as i8);
        if v > 0 { [short.max(3), byte.max(3).into()] } else { [short, byte.into()] }
    }
    let input = noise(2, |bits| bits as i16);
    assert_maps(&input, &raised::apply(&input, -300.5), |v| raised(v, -300.5));
    // Whether NVIDIA's assembler loses the sign of a direct conversion depends on the code around it.
    let source = raised::opencl();
    assert!(!source.contains("convert_short") && !source.contains("convert_char"), "{source}");
}

#[test]
fn a_loop_steps_by_a_difference_that_only_the_wider_type_holds() {
    macro_rules! steps {
        ($($narrow:ty => $wide:ty),+) => {$({
            #[map]
            fn walk([from, to]: [$narrow; 2], #[param] count: u32) -> [$wide; 3] {
                const SPARE: u32 = <$wide>::BITS - <$narrow>::BITS + 1;
                let (mut fixed, mut open, mut shifted) = (0, 0, 0);
                for _ in 0..3 {
                    fixed += (to as $wide - from as $wide) << 1;
                }
                for _ in 0..count {
                    open += <$wide>::from(to) - <$wide>::from(from);
                    shifted += ((to as $wide) << SPARE >> SPARE) - ((from as $wide) << SPARE >> SPARE);
                }
                [fixed, open, shifted]
            }
            let input = pairs(&[<$narrow>::MIN, <$narrow>::MIN / 2, -1, 0, <$narrow>::MAX / 2, <$narrow>::MAX]);
            assert_maps(&input, &walk::apply(&input, 9), |v| walk(v, 9));
            // Only NVIDIA's compiler gets the plain form wrong.
            let source = walk::opencl();
            assert!(source.contains("(veiled_int(to_") || source.contains("(extended_to_long(to_"), "{source}");
        })+};
    }
    steps!(i8 => i16, i8 => i32, i16 => i32, i16 => i64, i32 => i64);
}

#[test]
fn bools_literals_and_generics_convert() {
    #[helper]
    fn tenth<T: Scalar, U: Scalar>(v: T) -> U {
        (T::cast::<f32>(v + T::default()) * 0.1).cast()
    }
    #[map]
    fn convert(v: i16) -> [f64; 12] {
        let (flag, wide): (bool, i64) = (v > 0, v.into());
        let inferred: u8 = v as _;
        [
            flag as i8 as f64,
            f32::from(flag).into(),
            u64::from(!flag) as f64,
            (wide * 5_000_000_000) as f64,
            f64::from(inferred),
            tenth::<i16, u8>(v).into(),
            tenth(v),
            (4_000_000_000 as Count / 3) as f64,
            (-128i8 as u32) as f64,
            0.1f32 as f64,
            (b'a' + inferred % 2) as f64,
            (i64::MIN / (wide | 2).abs()) as f64,
        ]
    }
    type Count = u32;
    let input = noise(1, |bits| bits as i16 / 32);
    assert_maps(&input, &convert::apply(&input), convert);
}

#[test]
fn a_chosen_minus_one_saturates_to_zero() {
    #[map]
    fn chosen(v: u32) -> [u32; 3] {
        let step: f32 = if v >= 3 { 0.0 } else { -1.0 };
        [v, step as u32, -((v > 9) as i32) as f32 as u32]
    }
    let input = noise(1, |bits| bits % 16);
    assert_maps(&input, &chosen::apply(&input), chosen);
}

#[test]
fn the_bits_of_a_converted_comparison_are_a_floats() {
    #[map]
    fn bits([a, b]: [f32; 2]) -> [u64; 4] {
        let ordered = [
            f32::from(a != 0.0).to_bits() as u64,
            ((b < 1.0) as u16 as f32).to_bits() as f64 as u64,
            ((a < b) as i32 as f32).to_bits() as u16 as u64,
            f64::from(a > b).to_bits() as f32 as u64,
        ];
        // The fault needs a branch somewhere in the kernel.
        if a == 7.0 { [(b / a) as u64; 4] } else { ordered }
    }
    let input = pairs(&[-2.0, 0.0, 1.0, 7.0]);
    assert_maps(&input, &bits::apply(&input), bits);
}

#[test]
fn a_short_negative_number_is_a_large_u64() {
    #[map]
    fn wrapped(v: i8) -> f32 {
        ((v as i64 * 129) >> 2) as u64 as f32
    }
    // The plain function can be compiled wrongly too, unless it cannot see where the number comes from.
    let input = noise(1, |bits| bits as i8);
    assert_maps(&input, &wrapped::apply(&input), |v| std::hint::black_box((v as i64 * 129) >> 2) as u64 as f32);
}
