//! The `accuracy` command: each `f32` math function in a kernel, against the standard library's `f64` one.

use crate::Result;
use hcv::prelude::*;
use hcv_math_reference::{BOUND, Random, error_f32, reference_acosh, reference_asinh, reference_atanh};
use rayon::prelude::*;

const BLOCK: usize = 1 << 18;
/// For a function of two arguments.
const RANDOM_BLOCKS: usize = 1 << 10;

#[derive(clap::Args)]
pub struct Options {
    /// [default: all]
    names: Vec<String>,
}

struct Function {
    name: &'static str,
    is_binary: bool,
    apply: fn(&Image<[f32; 2]>) -> Image<f32>,
    reference: fn(f64, f64) -> f64,
}

macro_rules! functions {
    ($($name:ident $reference:path;)+ @binary $($binary:ident)+) => {
        $(#[map] fn $name([x, _]: [f32; 2]) -> f32 { x.$name() })+
        $(#[map] fn $binary([x, y]: [f32; 2]) -> f32 { x.$binary(y) })+
        const FUNCTIONS: &[Function] = &[
            $(Function { name: stringify!($name), is_binary: false, apply: $name::apply, reference: |x, _| $reference(x) },)+
            $(Function { name: stringify!($binary), is_binary: true, apply: $binary::apply, reference: f64::$binary },)+
        ];
    };
}
functions! {
    exp f64::exp; exp2 f64::exp2; exp_m1 f64::exp_m1; ln f64::ln; ln_1p f64::ln_1p; log2 f64::log2; log10 f64::log10;
    sin f64::sin; cos f64::cos; tan f64::tan; asin f64::asin; acos f64::acos; atan f64::atan; cbrt f64::cbrt;
    sinh f64::sinh; cosh f64::cosh; tanh f64::tanh; asinh reference_asinh; acosh reference_acosh; atanh reference_atanh;
    @binary atan2 powf hypot log
}

impl Function {
    fn arguments(&self, block: usize) -> Vec<[f32; 2]> {
        if !self.is_binary {
            return (block * BLOCK..(block + 1) * BLOCK).map(|bits| [f32::from_bits(bits as u32), 0.0]).collect();
        }
        let mut random = Random::new(block as u64);
        std::iter::repeat_with(|| random.pairs()).flatten().map(|(x, y)| [x as f32, y as f32]).take(BLOCK).collect()
    }

    /// The error, and its arguments.
    fn worst_in(&self, block: usize) -> std::result::Result<(f64, [f32; 2]), hcv::Error> {
        let arguments = Image::from_vec([512, BLOCK / 512], self.arguments(block))?;
        let results = (self.apply)(&arguments);
        let error = |(&[x, y], &got): (&[f32; 2], &f32)| (error_f32(got, (self.reference)(x.into(), y.into())), [x, y]);
        Ok(arguments.pixels()?.iter().zip(results.pixels()?).map(error).fold((0.0, [0.0; 2]), worse))
    }
}

fn worse(a: (f64, [f32; 2]), b: (f64, [f32; 2])) -> (f64, [f32; 2]) {
    if b.0 > a.0 { b } else { a }
}

pub fn run(Options { names }: &Options) -> Result {
    let mut beyond = Vec::new();
    for function in
        FUNCTIONS.iter().filter(|function| names.is_empty() || names.iter().any(|name| name == function.name))
    {
        let blocks = if function.is_binary { RANDOM_BLOCKS } else { (1 << 32) / BLOCK };
        let worsts = (0..blocks).into_par_iter().map(|block| function.worst_in(block));
        let (error, at) = worsts.try_reduce(Default::default, |a, b| Ok(worse(a, b)))?;
        let at = &at[..1 + usize::from(function.is_binary)];
        println!("{:7}{error:5.2} ULP at {at:?}, of {} inputs", function.name, blocks * BLOCK);
        beyond.extend((error > BOUND).then_some(function.name));
    }
    if beyond.is_empty() { Ok(()) } else { Err(format!("beyond {BOUND} ULP: {}", beyond.join(", ")).into()) }
}
