//! Each group of operators against plain loops and literals.

mod point;
mod support;
