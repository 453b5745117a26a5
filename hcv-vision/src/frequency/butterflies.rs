//! A pass of the FFT in which one position computes whole butterflies, as a run of rows.
//!
//! A butterfly is a short transform itself. Its stages, of radix 2 to 5, never leave the position's own array.

use super::complex::{Complex, in_rows, negated, product};
use super::layout::{Layout, RUN, place_in_run, row_of};
use crate::rounding::multiply_add;
use hcv::prelude::*;

/// `a + b` and `a - b`
#[helper]
fn of_two<R: Scalar>(a: [R; 2], b: [R; 2]) -> [[R; 2]; 2] {
    [[a[0] + b[0], a[1] + b[1]], [a[0] - b[0], a[1] - b[1]]]
}

/// `a - ib` and `a + ib`
#[helper]
fn turned<R: Scalar>(a: [R; 2], b: [R; 2]) -> [[R; 2]; 2] {
    [[a[0] + b[1], a[1] - b[0]], [a[0] - b[1], a[1] + b[0]]]
}

#[helper]
fn add_scaled<R: Scalar>(sum: [R; 2], a: [R; 2], factor: R) -> [R; 2] {
    [multiply_add(a[0], factor, sum[0]), multiply_add(a[1], factor, sum[1])]
}

/// The root is that of a third of a turn.
#[helper]
fn of_three<R: Scalar>([a, b, c]: [[R; 2]; 3], [cos, sin]: [R; 2]) -> [[R; 2]; 3] {
    let [sum, step] = of_two(c, b);
    let [first, second] = turned(add_scaled(a, sum, cos), [step[0] * sin, step[1] * sin]);
    [[a[0] + sum[0], a[1] + sum[1]], first, second]
}

#[helper]
fn of_four<R: Scalar>([a, b, c, d]: [[R; 2]; 4]) -> [[R; 2]; 4] {
    let ([even_sum, even_step], [odd_sum, odd_step]) = (of_two(a, c), of_two(b, d));
    let ([zeroth, second], [first, third]) = (of_two(even_sum, odd_sum), turned(even_step, odd_step));
    [zeroth, first, second, third]
}

/// The roots are those of one fifth of a turn, and of two.
#[helper]
fn of_five<R: Scalar>([a, b, c, d, e]: [[R; 2]; 5], [cos, sin]: [R; 2], [far_cos, far_sin]: [R; 2]) -> [[R; 2]; 5] {
    let ([sum, step], [far_sum, far_step]) = (of_two(e, b), of_two(d, c));
    let [first, fourth] = turned(
        add_scaled(add_scaled(a, sum, cos), far_sum, far_cos),
        add_scaled([step[0] * sin, step[1] * sin], far_step, far_sin),
    );
    let [second, third] = turned(
        add_scaled(add_scaled(a, sum, far_cos), far_sum, cos),
        add_scaled([step[0] * far_sin, step[1] * far_sin], far_step, negated(sin)),
    );
    [[a[0] + (sum[0] + far_sum[0]), a[1] + (sum[1] + far_sum[1])], first, second, third, fourth]
}

/// Each row of `rows` and `roots` has the terms of one run. `stages` has the radix of each, and the rest of the
/// butterfly's radix after it. `turns` has the roots of the butterfly's radix.
#[map]
fn butterflies<R: Scalar>(
    values: Table<[R; 2]>,
    rows: Table<i32>,
    roots: Table<[R; 2]>,
    p: Pos,
    #[param] stages: &[[i32; 2]],
    #[param] turns: [[R; 2]; RUN],
) -> [R; 2 * RUN] {
    let mut run = [R::ZERO; 2 * RUN];
    for term in 0..rows.width() {
        let at = 2 * place_in_run(p.y, term);
        [run[at], run[at + 1]] = product(values.at3(p.x, rows.at(term, p.y), p.z), roots.at(term, p.y));
    }
    let mut done = 1;
    for &[radix, rest] in stages {
        let turn = |frequency: i32| turns[(frequency * rest) as usize % RUN];
        for frequency in 0..done {
            let mut first = frequency;
            while first < rows.width() {
                let at = |term: i32| 2 * place_in_run(p.y, first + term * done);
                let term = |term: i32| product([run[at(term)], run[at(term) + 1]], turn(term * frequency));
                let a = [run[at(0)], run[at(0) + 1]];
                if radix == 4 {
                    let outputs = of_four([a, term(1), term(2), term(3)]);
                    for index in 0..4 {
                        [run[at(index)], run[at(index) + 1]] = outputs[index as usize];
                    }
                } else if radix == 3 {
                    let outputs = of_three([a, term(1), term(2)], turn(done));
                    for index in 0..3 {
                        [run[at(index)], run[at(index) + 1]] = outputs[index as usize];
                    }
                } else if radix == 5 {
                    let outputs = of_five([a, term(1), term(2), term(3), term(4)], turn(done), turn(2 * done));
                    for index in 0..5 {
                        [run[at(index)], run[at(index) + 1]] = outputs[index as usize];
                    }
                } else {
                    let outputs = of_two(a, term(1));
                    for index in 0..2 {
                        [run[at(index)], run[at(index) + 1]] = outputs[index as usize];
                    }
                }
                first += radix * done;
            }
        }
        done *= radix;
    }
    run
}

/// The radices of a butterfly's stages, if a run can compute it.
#[inline]
pub(super) fn stages(radix: usize) -> Option<Vec<usize>> {
    let (mut stages, mut rest) = (Vec::new(), radix);
    for factor in [5, 4, 3, 2] {
        while rest.is_multiple_of(factor) {
            stages.push(factor);
            rest /= factor;
        }
    }
    (rest == 1 && radix <= RUN).then_some(stages)
}

/// The runs of a pass. Each holds as many butterflies as fit.
#[inline]
pub(super) fn run_count(length: usize, radix: usize) -> usize {
    (length / radix).div_ceil(RUN / radix)
}

/// One pass down the columns, from one layout to the next.
pub(super) fn pass<R: Scalar>(values: &Complex<R>, roots: &[[R; 2]], before: Layout, after: Layout) -> Complex<R> {
    let (length, done, radix) = (roots.len(), after.done as usize, after.radix as usize);
    let (span, count, packed) = (done * radix, length / radix, after.packed as usize);
    let mut order = vec![0];
    let stages = Vec::from_iter(stages(radix).expect("a run can compute it").into_iter().map(|own| {
        order = (0..own).flat_map(|digit| order.iter().map(move |term| term * own + digit)).collect();
        [own as i32, (radix / order.len()) as i32]
    }));
    // The last run is filled up with the last butterfly.
    let source = |index: usize, run: usize| ((run * packed + index / radix).min(count - 1), order[index % radix]);
    let terms = [packed * radix, run_count(length, radix)];
    let rows = Image::from_fn(terms, |index, run, _| {
        let (butterfly, term) = source(index, run);
        row_of((butterfly + term * count) as i32, before)
    });
    let factors = Image::from_fn(terms, |index, run, _| {
        let (butterfly, term) = source(index, run);
        roots[term * (butterfly % done) * (length / span)]
    });
    let turns = std::array::from_fn(|turn| roots[turn % radix * count]);
    let shape = Shape { height: terms[1], ..values.shape() };
    let runs = butterflies::apply(shape, values, &rows, &factors, &stages, turns);
    in_rows::<R, RUN, { 2 * RUN }>::apply(Shape { height: terms[1] * RUN, ..shape }, &runs)
}
