//! The FFT along the rows, for images that have too few of them to be worth transposing.
//!
//! Each position sums one output of a butterfly, and works out its own terms, since a list of them would be many times
//! as large as a long signal.

use super::complex::{Complex, add_product};
use super::roots::{Direction, root};
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// Each term is a gather here, so factors are merged only up to this radix.
const LARGEST_MERGED: usize = 6;

/// Stockham's decimation in time, which keeps the frequencies in order. `done` is the product of the earlier radices.
#[map]
fn pass<R: Scalar>(
    values: Table<[R; 2]>,
    roots: Table<[R; 2]>,
    p: Pos,
    #[param] radix: i32,
    #[param] done: i32,
) -> [R; 2] {
    let span = done * radix;
    let frequency = p.x % span;
    let first = p.x / span * done + frequency % done;
    let turn_step = frequency * (p.width / span);
    let mut sum = values.at3(first, p.y, p.z);
    let mut turn = 0;
    for term in 1..radix {
        turn += turn_step;
        turn -= if turn >= p.width { p.width } else { 0 };
        let x = first + term * (p.width / radix);
        sum = add_product(sum, values.at3(x, p.y, p.z), roots.get(turn));
    }
    sum
}

pub(super) fn transform<R: Scalar>(mut values: Complex<R>, direction: Direction) -> Complex<R> {
    let length = values.shape().width;
    let root = |turn: usize, _, _| root(direction.index(turn, length), length).map(Scalar::cast::<R>);
    let roots = in_default_float_mode(|| Image::from_fn([length, 1], root));
    let mut done = 1;
    while done < length {
        let divides = |radix: &usize| (length / done).is_multiple_of(*radix);
        let radix = (2..=LARGEST_MERGED).rev().chain(LARGEST_MERGED..).find(divides).expect("the rest divides itself");
        values = pass::apply(values.shape(), &values, &roots, radix as i32, done as i32);
        done *= radix;
    }
    values
}
