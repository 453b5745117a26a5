//! Each group of operators against plain loops and literals.

mod geometry;
mod neighbourhood;
mod point;
mod support;
mod vessels;
