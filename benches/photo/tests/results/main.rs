//! The pipelines, the single kernels and the spellings against plain loops, bit for bit.

mod check;
mod constructs;
mod grid;
mod kernels;
mod pipelines;
mod reference;
mod spellings;
