//! The FFT down the columns, as one pass for each factor of the length.
//!
//! All positions of a row do the same, so the host lists what that is: the rows to read, and a root for each. A kernel
//! writes only its own pixel, so a position sums one output of a butterfly, or four that share their products. The
//! outputs of a butterfly go to neighbouring rows, which keeps its inputs in the cache. A last step sorts the rows.

use super::planes::{Planes, add_product};
use super::radices::{Radices, outputs};
use super::roots::root;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// `step` is one pixel along y or z. Each row of `rows` and `roots` has the terms of one output.
#[map]
fn one_output<R: Scalar>(
    re: Table<R>,
    im: Table<R>,
    rows: Table<i32>,
    roots: Table<[R; 2]>,
    p: Pos,
    #[param] step: [i32; 2],
) -> (R, R) {
    let output = p.y * step[0] + p.z * step[1];
    (0..rows.width()).fold((R::ZERO, R::ZERO), |sum, term| {
        let d = rows.at(term, output) - output;
        let (y, z) = (p.y + d * step[0], p.z + d * step[1]);
        let [cos, sin] = roots.at(term, output);
        add_product(sum, (re.at3(p.x, y, z), im.at3(p.x, y, z)), (cos, sin))
    })
}

/// Every fourth term goes to one sum, and the outputs are the transform of the four sums. A butterfly's inputs are the
/// rows that its outputs will be.
#[stencil(radius = (0, radix), stride = (1, 4))]
fn four_outputs<R: Scalar>(re: Window<R>, im: Window<R>, roots: Table<[R; 2]>, p: Pos, #[param] radix: i32) -> [R; 8] {
    let first = -(4 * p.y % radix);
    let add = |sum: (R, R), term: i32| {
        let [cos, sin] = roots.at(term, p.y);
        add_product(sum, (re.at(0, first + term), im.at(0, first + term)), (cos, sin))
    };
    let [mut a, mut b, mut c, mut d] = [(R::ZERO, R::ZERO); 4];
    for term in (0..radix).step_by(4) {
        (a, b, c, d) = (add(a, term), add(b, term + 1), add(c, term + 2), add(d, term + 3));
    }
    let (even_sum, even_step) = ((a.0 + c.0, a.1 + c.1), (a.0 - c.0, a.1 - c.1));
    let (odd_sum, odd_step) = ((b.0 + d.0, b.1 + d.1), (b.0 - d.0, b.1 - d.1));
    [
        even_sum.0 + odd_sum.0,
        even_sum.1 + odd_sum.1,
        even_step.0 + odd_step.1,
        even_step.1 - odd_step.0,
        even_sum.0 - odd_sum.0,
        even_sum.1 - odd_sum.1,
        even_step.0 - odd_step.1,
        even_step.1 + odd_step.0,
    ]
}

#[stencil(radius = 0, upsample = (1, 4))]
fn in_rows<R: Scalar>(outputs: Window<[R; 8]>, p: Pos) -> (R, R) {
    let first = 2 * (p.y as usize % 4);
    (outputs.center()[first], outputs.center()[first + 1])
}

/// The terms of a pass, position after position, and where it leaves its outputs.
struct Pass {
    rows: Vec<i32>,
    turns: Vec<usize>,
    /// The row of each index.
    places: Vec<i32>,
}

/// Decimation in time. Before the pass, index `part * done + frequency` is that frequency of the pixels `part`,
/// `part + length / done` and so on.
#[inline]
fn plan(before: &[i32], done: usize, radix: usize, outputs: usize) -> Pass {
    let length = before.len();
    let span = done * radix;
    let mut pass = Pass { rows: Vec::new(), turns: Vec::new(), places: vec![0; length] };
    let mut butterflies = Vec::from_iter(0..length / radix);
    butterflies.sort_by_key(|&butterfly| before[butterfly]);
    let mut next_row = 0..;
    for butterfly in butterflies {
        for frequency in (butterfly % done..span / outputs).step_by(done) {
            pass.rows.extend(before[butterfly..].iter().step_by(length / radix));
            pass.turns.extend((0..radix).map(|term| term * frequency % span * (length / span)));
            for (frequency, row) in (frequency..span).step_by(span / outputs).zip(&mut next_row) {
                pass.places[butterfly / done * span + frequency] = row;
            }
        }
    }
    pass
}

#[map]
fn ordered<R: Scalar>(plane: Table<R>, places: Table<i32>, p: Pos, #[param] is_along_y: bool) -> R {
    let (y, z) = if is_along_y { (places.get(p.y), p.z) } else { (p.y, places.get(p.z)) };
    plane.at3(p.x, y, z)
}

/// Transforms along y or z, whose length the radices have.
pub(super) fn transform<R: Scalar>(mut planes: Planes<R>, axis: usize, radices: &Radices) -> Planes<R> {
    let length = radices.length();
    let mut places = Vec::from_iter(0..length as i32);
    let roots =
        in_default_float_mode(|| Vec::from_iter((0..length).map(|turn| root(turn, length).map(Scalar::cast::<R>))));
    let mut done = 1;
    for &radix in &radices.0 {
        // Only rows fuse with the kernel that spreads them out.
        let outputs = if axis == 1 { outputs(radix) } else { 1 };
        let pass = plan(&places, done, radix, outputs);
        let terms = [radix, length / outputs];
        let roots = Image::from_fn(terms, |term, position, _| roots[pass.turns[position * radix + term]]);
        let shape = planes.shape();
        planes = Planes::from(if outputs == 1 {
            let rows = Image::from_fn(terms, |term, position, _| pass.rows[position * radix + term]);
            one_output::apply(
                shape,
                &planes.re,
                &planes.im,
                &rows,
                &roots,
                [i32::from(axis == 1), i32::from(axis == 2)],
            )
        } else {
            // The processor foresees reads along one row, but not along many at once. So the rows are copied first.
            let rows =
                Image::from_fn([length, 1], |row, _, _| pass.rows[row / radix * (radix / 4) * radix + row % radix]);
            let Planes { re, im } = planes.map(|plane| ordered::apply(shape, plane, &rows, true));
            in_rows::apply(shape, &four_outputs::apply(&re, &im, &roots, radix as i32))
        });
        places = pass.places;
        done *= radix;
    }
    let places = Image::from_fn([length, 1], |frequency, _, _| places[frequency]);
    planes.map(|plane| ordered::apply(plane.shape(), plane, &places, axis == 1))
}
