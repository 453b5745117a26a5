//! Kernels that compute a long run of a column as one pixel, and kernels that take such pixels apart.

use super::case::Case;
use super::devices::{FUSED, both, cpu, opencl};
use super::plain::{BORDERS, filter, noise, window};
use super::reshaping::upsampled;
use hcv::Error;
use hcv::prelude::*;

const RUN: usize = 20;

#[stencil(radius = (1, 0))]
fn running_sums(w: Window<u32>) -> [u32; RUN] {
    let mut sums = [w.at(-1, 0) / 64; RUN];
    for index in 1..RUN {
        sums[index] = sums[index - 1] + w.at(1, 0) / 64;
    }
    sums
}

#[stencil(radius = 0, upsample = (1, RUN as i32))]
fn in_rows(runs: Window<[u32; RUN]>, p: Pos) -> u32 {
    runs.center()[p.y as usize % RUN]
}

#[stencil(radius = (reach, 1))]
fn some_elements(w: Window<[u32; RUN]>, t: Table<[u32; RUN]>, #[param] reach: i32, #[param] index: usize) -> u32 {
    (-reach..=reach)
        .fold(t.at(reach, -1)[index], |all, dx| all.rotate_left(1) ^ w.at(dx, 0)[index] ^ w.at(dx / 2, 1)[3])
}

#[test]
fn a_tall_factor_fuses_on_the_cpu_alone() {
    let input = noise([150, 4], Border::Mirror, |bits| bits);
    let tall = Shape::from([150, 4 * RUN - 7]);
    let runs = filter(&input, running_sums);
    let expected = upsampled(&runs, tall, [1, RUN, 1], |at, p| in_rows(window(&runs, at), p));
    let mut case = Case::new(input, expected, move |input| in_rows::apply(tall, &running_sums::apply(input)));
    case.check_every_set(&cpu(), 1);
    if let Some(runtime) = opencl() {
        assert_eq!(case.check_as(&runtime, FUSED, &[]), 2);
    }
}

#[test]
fn an_element_of_a_large_pixel_follows_the_border_and_can_fault() {
    let large = |border| noise([70, 3], border, |bits| std::array::from_fn(|index| bits >> index));
    for runtime in both() {
        for border in [BORDERS[1], Border::Constant(7.0)] {
            let input = large(border);
            let expected = filter(&input, |w| some_elements(w, input.table().unwrap(), 2, 17));
            Case::new(input, expected, |input| some_elements::apply(input, input, 2, 17)).check(&runtime);
        }
        let input = large(BORDERS[1]);
        let error = runtime.eval(&some_elements::apply(&input, &input, 2, RUN)).unwrap_err();
        assert!(matches!(error, Error::Fault { .. }), "{error}");
    }
}
