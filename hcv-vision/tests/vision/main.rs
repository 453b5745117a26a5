//! Each group of operators against plain loops and literals.

mod connectivity;
mod geometry;
mod global;
mod neighbourhood;
mod not_finite;
mod point;
mod support;
mod vessels;
