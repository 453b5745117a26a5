//! The FFT down the columns, as one pass for each factor of the length.
//!
//! It decimates in time. Before a pass, index `part * done + frequency` is that frequency of the pixels `part`,
//! `part + length / done` and so on. All positions of a row do the same, so the host lists what that is: the rows to
//! read, and a root for each.

use super::butterflies;
use super::complex::{Complex, add_product, sides};
use super::layout::{Layout, row_of};
use super::radices::{Pass, Radices};
use super::roots::root;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// `step` is one pixel along y or z. Each row of `rows` and `roots` has the terms of one output.
#[map]
fn one_output<R: Scalar>(
    values: Table<[R; 2]>,
    rows: Table<i32>,
    roots: Table<[R; 2]>,
    p: Pos,
    #[param] step: [i32; 2],
) -> [R; 2] {
    let output = p.y * step[0] + p.z * step[1];
    (0..rows.width()).fold([R::ZERO; 2], |sum, term| {
        let d = rows.at(term, output) - output;
        add_product(sum, values.at3(p.x, p.y + d * step[0], p.z + d * step[1]), roots.at(term, output))
    })
}

/// For a pass in which a position sums one output: the rows and the roots of each.
fn terms<R: Scalar>(roots: &[[R; 2]], before: Layout, after: Layout) -> (Image<i32>, Complex<R>) {
    let (length, done, radix) = (roots.len(), after.done as usize, after.radix as usize);
    let (span, count) = (done * radix, length / radix);
    let frequency = |row: usize| row / radix % done + row % radix * done;
    (
        Image::from_fn([radix, length], |term, row, _| row_of((row / radix + term * count) as i32, before)),
        Image::from_fn([radix, length], |term, row, _| roots[term * frequency(row) % span * (length / span)]),
    )
}

/// Transforms along y or z, whose length the radices have.
pub(super) fn transform<R: Scalar>(mut values: Complex<R>, axis: usize, radices: &Radices) -> (Complex<R>, Layout) {
    let (shape, length) = (values.shape(), sides(values.shape())[axis]);
    let roots =
        in_default_float_mode(|| Vec::from_iter((0..length).map(|turn| root(turn, length).map(Scalar::cast::<R>))));
    let mut layout = Layout::IN_ORDER;
    for &Pass { radix, is_in_runs, .. } in &radices.0 {
        let next = layout.next(radix, is_in_runs);
        values = if is_in_runs {
            butterflies::pass(&values, &roots, layout, next)
        } else {
            let (rows, roots) = terms(&roots, layout, next);
            one_output::apply(shape, &values, &rows, &roots, [i32::from(axis == 1), i32::from(axis == 2)])
        };
        layout = next;
    }
    (values, layout)
}
