//! Pairs of kernels that give the same pixels: one with a construct of the language, and one with loops and tuples.

mod natural;
mod plain;

use crate::input::{photo, unit};
use hcv::prelude::*;
use hcv_bench::Result;
use natural::{Blend, Color};

pub type Program<'a, T> = &'a dyn Fn() -> Image<T>;

pub trait Visitor {
    fn pair<T: Pixel>(&mut self, name: &str, natural: Program<T>, plain: Program<T>) -> Result;
}

pub fn visit_pairs(size: [usize; 2], visitor: &mut impl Visitor) -> Result {
    let floats = &Image::from_fn(size, |x, y, _| unit(x, y, 0));
    let others = &Image::from_fn(size, |x, y, _| unit(x, y, 1));
    let bytes = &Image::from_fn(size, |x, y, _| (photo(x, y, 0) >> 8) as u8);
    let triples = &Image::from_fn(size, |x, y, _| [0, 1, 2].map(|c| unit(x, y, c)));
    let colors = &Image::from_fn(size, |x, y, _| Color { r: unit(x, y, 0), g: unit(x, y, 1), b: unit(x, y, 2) });
    let weights = [0.1, 0.2, 0.4, 0.2, 0.1];
    let table = &Image::from_vec([weights.len(), 1], weights.to_vec())?;

    visitor.pair("iterators", &|| natural::box_sum::apply(floats), &|| plain::box_sum::apply(floats))?;
    visitor.pair("count", &|| natural::is_edge::apply(bytes), &|| plain::is_edge::apply(bytes))?;
    visitor.pair("option", &|| natural::next_rise::apply(floats), &|| plain::next_rise::apply(floats))?;
    visitor.pair("references", &|| natural::spread::apply(triples), &|| plain::spread::apply(triples))?;
    visitor.pair("slice", &|| natural::fir::apply(floats, &weights), &|| plain::fir::apply(floats, table))?;
    visitor.pair("operators", &|| natural::escape::apply(floats, others), &|| plain::escape::apply(floats, others))?;
    visitor.pair("struct_pixel", &|| natural::luma::apply(colors), &|| plain::luma::apply(triples))?;
    let blended = || natural::blend::apply(floats, others, Blend::Mix(0.25));
    visitor.pair("enum", &blended, &|| plain::blend::apply(floats, others, (2, 0.25)))?;
    visitor.pair("sort", &|| natural::median::apply(bytes), &|| hcv_workloads::median3_u8(bytes))
}
