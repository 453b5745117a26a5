//! Each group of operators against plain loops and literals.

mod connectivity;
#[cfg(target_arch = "x86_64")]
mod float_mode;
mod frequency;
mod geometry;
mod global;
mod neighbourhood;
mod not_finite;
mod point;
mod slides;
mod support;
mod vessels;
