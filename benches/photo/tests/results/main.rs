//! The pipelines and the spellings against plain loops, bit for bit.

mod check;
mod grid;
mod pipelines;
mod reference;
mod spellings;
