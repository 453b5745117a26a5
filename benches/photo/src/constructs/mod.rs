//! Pairs of kernels that give the same pixels: one with a construct of the language, and one with loops and tuples.

mod natural;
mod plain;

use crate::input::{photo, unit};
use hcv::prelude::*;
use hcv_bench::Result;
use natural::{Blend, Color};
use std::fmt::Debug;

pub type Program<'a, T> = &'a dyn Fn() -> Image<T>;

const RING: [(i32, i32); 8] = [(-1, -1), (0, -1), (1, -1), (-1, 0), (1, 0), (-1, 1), (0, 1), (1, 1)];

pub trait Shown: hcv::Element + Debug {}
impl<T: hcv::Element + Debug> Shown for T {}

pub trait Visitor {
    /// The pixels may differ in type, as a struct does from an array, but not in their numbers.
    fn pair(&mut self, name: &str, natural: Program<impl Shown>, plain: Program<impl Shown>) -> Result;
}

pub fn visit_pairs(size: [usize; 2], visitor: &mut impl Visitor) -> Result {
    let floats = &Image::from_fn(size, |x, y, _| unit(x, y, 0));
    let others = &Image::from_fn(size, |x, y, _| unit(x, y, 1));
    let bytes = &Image::from_fn(size, |x, y, _| (photo(x, y, 0) >> 8) as u8);
    let triples = &Image::from_fn(size, |x, y, _| [0, 1, 2].map(|c| unit(x, y, c)));
    let colors = &Image::from_fn(size, |x, y, _| Color { r: unit(x, y, 0), g: unit(x, y, 1), b: unit(x, y, 2) });
    let rgb = &Image::from_fn(size, |x, y, _| [0, 1, 2].map(|c| (photo(x, y, c) >> 8) as u8));
    let shifted = &Image::from_fn(size, |x, y, _| (photo(x + 3, y, 0) >> 8) as u8);
    let levels = [0.0, 0.1, 0.25, 0.4, 0.5, 0.7, 0.85, 1.0];
    let limits = [20, 50, 90, 140, 190, 230];
    let weights = [0.1, 0.2, 0.4, 0.2, 0.1];
    let table = &Image::from_vec([weights.len(), 1], weights.to_vec())?;

    macro_rules! pairs {
        ($($name:literal: $kernel:ident $arguments:tt $(or $twin:ident $others:tt)?;)+) => {
            $(pairs!(@one $name $kernel $arguments $($twin $others)? $kernel $arguments);)+
        };
        (@one $name:literal $kernel:ident $arguments:tt $twin:ident $others:tt $($unused:tt)*) => {
            visitor.pair($name, &|| natural::$kernel::apply $arguments, &|| plain::$twin::apply $others)?
        };
    }
    pairs! {
        "closures": slope(bytes);
        "flat_map": box_sum(floats);
        "count": is_edge(bytes);
        "filter": near_mean(floats);
        "fold": brightest(floats);
        "all": is_peak(bytes);
        "find": next_rise(floats);
        "position": band(bytes, limits);
        "min_by_key": best_shift(bytes, shifted);
        "min_of_tuples": best_pair(bytes, shifted) or best_shift(bytes, shifted);
        "enumerate": nearest_level(floats, levels);
        "array_map": darken(rgb, 200);
        "from_fn": soften(rgb);
        "iter_mut": lighten(rgb, rgb);
        "references": spread(triples);
        "zip": taps(floats, [0.1, 0.2, 0.4, 0.2, 0.1]);
        "slice": fir(floats, &weights) or fir(floats, table);
        "struct_pixel": luma(colors) or luma(triples);
        "struct_state": follow(floats);
        "struct_sum": powers(floats);
        "enum_param": blend(floats, others, Blend::Mix(0.25)) or blend(floats, others, (2, 0.25));
        "enum_local": tones(bytes);
        "checked": above(bytes, 40);
        "operators": escape(floats, others);
        "assert": root(floats);
        "kernel_call": gray(colors, 1.5) or gray(triples, 1.5);
    }
    visitor.pair("sort", &|| natural::median::apply(bytes), &|| hcv_workloads::median3_u8(bytes))
}
