//! The FFT along the rows, for images that have too few of them to be worth transposing.
//!
//! Each position sums one output of a butterfly, and works out its own terms, since a list of them would be many times
//! as large as a long signal.

use super::planes::{Planes, add_product};
use super::roots::root;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// Each term is a gather here, so factors are merged only up to this radix.
const LARGEST_MERGED: usize = 6;

/// Stockham's decimation in time, which keeps the frequencies in order. `done` is the product of the earlier radices.
#[map]
fn pass<R: Scalar>(
    re: Table<R>,
    im: Table<R>,
    roots: Table<[R; 2]>,
    p: Pos,
    #[param] radix: i32,
    #[param] done: i32,
) -> (R, R) {
    let span = done * radix;
    let frequency = p.x % span;
    let first = p.x / span * done + frequency % done;
    let turn_step = frequency * (p.width / span);
    let mut sum = (re.at3(first, p.y, p.z), im.at3(first, p.y, p.z));
    let mut turn = 0;
    for term in 1..radix {
        turn += turn_step;
        turn -= if turn >= p.width { p.width } else { 0 };
        let x = first + term * (p.width / radix);
        let [cos, sin] = roots.get(turn);
        sum = add_product(sum, (re.at3(x, p.y, p.z), im.at3(x, p.y, p.z)), (cos, sin));
    }
    sum
}

pub(super) fn transform<R: Scalar>(mut planes: Planes<R>, length: usize) -> Planes<R> {
    let roots =
        in_default_float_mode(|| Image::from_fn([length, 1], |turn, _, _| root(turn, length).map(Scalar::cast::<R>)));
    let mut done = 1;
    while done < length {
        let divides = |radix: &usize| (length / done).is_multiple_of(*radix);
        let radix = (2..=LARGEST_MERGED).rev().chain(LARGEST_MERGED..).find(divides).expect("the rest divides itself");
        planes = pass::apply(planes.shape(), &planes.re, &planes.im, &roots, radix as i32, done as i32).into();
        done *= radix;
    }
    planes
}
