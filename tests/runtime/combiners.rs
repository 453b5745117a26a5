//! A combiner sees the same operands on every device, even if its identity is one only up to rounding.

use super::case::Case;
use super::devices::{FUSED, GLOBAL, REGISTERS, both};
use super::plain::{floats, pixel, reduce};
use hcv::prelude::*;

/// With the identity it rounds, and with two of them it gives NaN.
#[helper]
fn merge_means(a: (f32, f32), b: (f32, f32)) -> (f32, f32) {
    ((a.0 * a.1 + b.0 * b.1) / (a.1 + b.1), a.1 + b.1)
}

#[mapreduce(combine = merge_means, identity = (0.0, 0.0))]
fn mean(v: f32) -> (f32, f32) {
    (v, 1.0)
}

#[test]
fn the_edges_of_an_image_add_no_operands() {
    // The last two have too many partial results for the host to finish, and rows of them with gaps.
    let shapes = [[1, 1, 1], [17, 3, 1], [67, 35, 3], [301, 70, 1], [130, 1, 601], [8300, 1, 9]];
    for (runtime, shape) in both().iter().flat_map(|runtime| shapes.map(|shape| (runtime, Shape::from(shape)))) {
        let input = floats(shape, Border::Clamp);
        let expected = reduce(shape, |at| mean(pixel(&input, at)), merge_means, (0.0, 0.0));
        let mut case = Case::new(input, expected, mean::apply);
        for memory in [GLOBAL, REGISTERS] {
            assert_eq!(case.check_as(runtime, FUSED, &[("memory", memory), ("tile_x", 2), ("group", 32)]), 1);
        }
    }
}
