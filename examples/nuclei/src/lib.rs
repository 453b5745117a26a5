//! Finds cell nuclei in fluorescence and histology images, and parts those that touch.
//!
//! [`Signal`] picks the nuclear stain out of a file's pixels. [`Field`] evens out the light, estimates the size of a
//! nucleus, and records the pipeline that labels them. [`Slide`] runs that tile by tile on an image of any size, and
//! [`Census`] joins and measures what the tiles have found.

#![warn(missing_docs)]

mod blank;
mod census;
mod field;
mod frame;
mod labels;
mod level;
mod mask;
mod measures;
mod merge;
mod outline;
mod overview;
mod pieces;
mod runs;
pub mod sample;
mod segment;
mod signal;
mod size;
mod slide;
mod tiling;

pub use census::Census;
pub use field::{DIAMETERS, Field};
pub use measures::Measures;
pub use pieces::Pieces;
pub use signal::{Signal, Stain};
pub use slide::{Cut, Estimates, Slide};

/// The value that this share of `values` lies below. It reorders them, and gives 0 if there are none.
fn quantile(values: &mut [f32], share: f32) -> f32 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    *values.select_nth_unstable_by(((share * last as f32) as usize).min(last), f32::total_cmp).1
}

/// Some thousands of pixels from all over an image.
fn spread<T: Copy>(pixels: &[T]) -> impl Iterator<Item = T> {
    pixels.iter().copied().step_by(spread_step(pixels.len()))
}

/// An odd step does not stay in a few columns of the usual widths.
fn spread_step(count: usize) -> usize {
    (count >> 13) | 1
}
