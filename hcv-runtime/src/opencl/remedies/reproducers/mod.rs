//! For each remedy, a kernel in plain OpenCL C that shows the fault, with its input and the right answer.
//!
//! Each kernel follows the C of a test in `tests/language`, since a fault can vanish when the code around it changes.
//! `forms.cl` has each form with its remedy and without.

use super::Remedy;
use crate::kernel::pixel::Pixel;
use std::fmt::Debug;

pub struct Reproducer {
    /// It defines `unit`, in which each work-item takes one row of the input and writes one row of the answer.
    pub kernel: &'static str,
    pub rows: usize,
    pub input: Vec<u8>,
    /// The bits of a third argument, where the kernel has one.
    pub parameter: Option<u32>,
    pub output_bytes: usize,
    /// Takes the kernel's output, and describes the first row that is wrong.
    pub difference: Box<Difference>,
}

type Difference = dyn Fn(&[u8]) -> Option<String>;

impl Reproducer {
    pub fn of(remedy: Remedy) -> Reproducer {
        match remedy {
            Remedy::DisguisedIndex => disguised_index(),
            Remedy::PinnedArray => pinned_array(),
            Remedy::ClampedCast => clamped_cast(),
            Remedy::PositiveCast => positive_cast(),
            Remedy::JoinedExtension => joined_extension(),
            Remedy::UnsignedAbsolute => unsigned_absolute(),
            Remedy::OwnSaturation => own_saturation(),
            Remedy::KeptBranches => kept_branches(),
            Remedy::Veils => veils(),
            Remedy::WidenedBits => widened_bits(),
            Remedy::PermutedBytes => permuted_bytes(),
            Remedy::NativeOperations => native_operations(),
            Remedy::GuardedRounding => guarded_rounding(),
        }
    }

    /// `plain` is the kernel in Rust.
    pub fn new<I: Pixel + Debug, O: Pixel + Debug>(
        kernel: &'static str,
        input: impl IntoIterator<Item = I>,
        plain: impl Fn(I) -> O,
    ) -> Reproducer {
        let input = Vec::from_iter(input);
        let answer = Vec::from_iter(input.iter().copied().map(plain));
        Reproducer {
            kernel,
            rows: input.len(),
            input: bytes(&input),
            parameter: None,
            output_bytes: size_of_val(&answer[..]),
            difference: Box::new(move |output| {
                // SAFETY: each chunk has the size of a pixel, and any bits are one.
                let read = |row: &[u8]| unsafe { row.as_ptr().cast::<O>().read_unaligned() };
                let found = output.chunks_exact(size_of::<O>()).map(read);
                // Printed floats differ in the sign of a zero, but not in the payload of a NaN.
                let is_wrong = |(row, found): &(usize, O)| format!("{found:?}") != format!("{:?}", answer[*row]);
                let (row, found) = found.enumerate().find(is_wrong)?;
                Some(format!("{:?} gives {found:?}, not {:?}", input[row], answer[row]))
            }),
        }
    }

    fn with_parameter(self, bits: u32) -> Reproducer {
        Reproducer { parameter: Some(bits), ..self }
    }
}

fn bytes<T: Pixel>(pixels: &[T]) -> Vec<u8> {
    // SAFETY: a pixel is a number or an array of numbers, so it has no padding.
    unsafe { std::slice::from_raw_parts(pixels.as_ptr().cast(), size_of_val(pixels)) }.to_vec()
}

fn pairs<T: Copy>(values: &[T]) -> Vec<[T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
}

fn noise(index: u32) -> u32 {
    index.wrapping_mul(0x9E37_79B9).rotate_left(13)
}

fn disguised_index() -> Reproducer {
    const WIDTH: u32 = 150;
    let tally = |[v, key]: [u32; 2]| {
        let mut bins = [v, 2, 3];
        bins[if v % 200 < WIDTH { key } else { 7 } as usize % 3] += v;
        bins[1] += 1;
        bins
    };
    let input = (0..64).map(|row| [row * 37, noise(row)]);
    Reproducer::new(include_str!("disguised_index.cl"), input, tally).with_parameter(WIDTH)
}

fn pinned_array() -> Reproducer {
    let picks = |pixel: [u64; 3]| {
        let key = pixel[2];
        let level = key as f32;
        let levels = [level, 2.0, level + 1.0, 3.0, level * 5.0, 7.0];
        let sum = if key & 6 != 0 { (pixel[key as usize % 3] >> 2) as u32 } else { 0 };
        let v = sum.wrapping_add(levels[(key as usize + sum as usize) % 6] as u32);
        [v, v / 3, 7][v as usize % 3]
    };
    let row = |row: u32| [noise(row), noise(row) / 3, noise(row + 200) >> 8].map(u64::from);
    Reproducer::new(include_str!("pinned_array.cl"), (0..64).map(row), picks)
}

fn clamped_cast() -> Reproducer {
    let raised = |v: i16| if v > 0 { [3i16, 3] } else { [-300, -128] };
    Reproducer::new(include_str!("clamped_cast.cl"), [-5, 0, 5], raised).with_parameter((-300.5f32).to_bits())
}

fn positive_cast() -> Reproducer {
    Reproducer::new(include_str!("positive_cast.cl"), 0..16u32, |v| [v, 0, 0])
}

fn joined_extension() -> Reproducer {
    const COUNT: u32 = 9;
    let walk = |[from, to]: [i32; 2]| [6, i64::from(COUNT)].map(|steps| steps * (i64::from(to) - i64::from(from)));
    let input = pairs(&[i32::MIN, i32::MIN / 2, -1, 0, i32::MAX / 2, i32::MAX]);
    Reproducer::new(include_str!("joined_extension.cl"), input, walk).with_parameter(COUNT)
}

fn unsigned_absolute() -> Reproducer {
    let magnitudes = |[whole, other, real]: [i32; 3]| {
        let passes = f32::from_bits(real.cast_unsigned()).abs() >= 0.0;
        [whole.unsigned_abs() as f32, (other.wrapping_abs() % (whole & 6 | 3)) as f32, f32::from(passes)]
    };
    let input = [[i32::MIN, -7, 0], [-7, i32::MIN, 0], [7, 0, f32::NAN.to_bits().cast_signed()]];
    Reproducer::new(include_str!("unsigned_absolute.cl"), input, magnitudes)
}

fn own_saturation() -> Reproducer {
    let input = pairs(&[i32::MIN, i32::MIN + 1, -7, 0, i32::MAX]);
    Reproducer::new(include_str!("own_saturation.cl"), input, |pair| pair.map(i32::wrapping_neg))
}

fn kept_branches() -> Reproducer {
    let zeros = |[a, b]: [f32; 2]| {
        [if a < 0.0 { a } else { 0.0f32 }, if b > 1.0 { -0.0 } else { -1.0 }, if a < b { -0.0 } else { 1.0 }]
    };
    Reproducer::new(include_str!("kept_branches.cl"), pairs(&[-2.0, -0.0, 0.0, 2.0, f32::NAN]), zeros)
}

fn veils() -> Reproducer {
    let negations = |[v, .., other]: [u16; 5]| {
        let is_high = v.wrapping_neg() > 32767;
        let signed = i32::from(v.wrapping_neg().cast_signed());
        [i32::from(is_high), if is_high { other.into() } else { 7 }, signed, signed.min(4)]
    };
    let input = [0, 1, 32767, 32768, 32769, 65535].map(|v| [v, v, v, v, 9]);
    Reproducer::new(include_str!("veils.cl"), input, negations)
}

fn widened_bits() -> Reproducer {
    let bits = |[a, b]: [f32; 2]| {
        let of = |is_true: bool| u64::from(f32::from(is_true).to_bits());
        if a == 7.0 { [(b / a) as u64; 3] } else { [of(a != 0.0), of(b < 1.0), of(a < b) & 0xffff] }
    };
    // No quotient is near a whole number, so a device may divide approximately.
    let input = pairs(&[-2.0, 0.0, 1.0, 10.0]).into_iter().chain([[7.0, 10.0], [7.0, -2.0]]);
    Reproducer::new(include_str!("widened_bits.cl"), input, bits)
}

fn permuted_bytes() -> Reproducer {
    let mixed = |word: u32| {
        let [a, b, c, d] = word.to_le_bytes().map(i32::from);
        a.max(b) * c + b.min(c) * d
    };
    Reproducer::new(include_str!("permuted_bytes.cl"), (0..64).map(noise), mixed)
}

fn native_operations() -> Reproducer {
    let results = |[a, b]: [f32; 2]| {
        let ordered = if a.total_cmp(&b).is_le() { [a, b] } else { [b, a] };
        let [least, greatest] = if a.is_nan() || b.is_nan() { [a.min(b); 2] } else { ordered };
        [least, greatest, a as i32 as f32, f32::from(a as u8), f32::from((a as u8).abs_diff(b as u8))]
    };
    let input = pairs(&[-3e9, -1.0, -0.0, 0.0, 7.9, 256.0, f32::INFINITY, f32::NAN]);
    Reproducer::new(include_str!("native_operations.cl"), input, results)
}

fn guarded_rounding() -> Reproducer {
    let rounded = |[a, b]: [f32; 2]| {
        let v = [1e22, f32::NEG_INFINITY, f32::NAN].get(b as usize).copied().unwrap_or(b);
        [a, v.floor(), v.ceil(), v.trunc(), v.round_ties_even(), v.fract()]
    };
    Reproducer::new(include_str!("guarded_rounding.cl"), pairs(&[0.0, 1.0, 2.0, 3.5]), rounded)
}
