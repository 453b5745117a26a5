//! Each pattern as plain loops.

// A few seeds do not call them all.
#![allow(dead_code)]

use hcv::prelude::*;
use hcv_tests::plain::{pixel, reduce, reduce_line};
use std::cell::Cell;

type At = [usize; 3];
type Combine<'a, R> = &'a dyn Fn(R, R) -> R;

thread_local! {
    static LATEST: Cell<(&'static str, At, usize)> = const { Cell::new(("", [0; 3], 0)) };
}

/// Notes where a plain function is about to run, in case it panics.
pub fn visit(kernel: &'static str, at: At, domain: Shape) {
    LATEST.set((kernel, at, domain.depth));
}

/// How the error must start, after a plain function has panicked.
pub fn fault() -> String {
    let (kernel, [x, y, z], depth) = LATEST.get();
    let position = if depth == 1 { format!("({x}, {y})") } else { format!("({x}, {y}, {z})") };
    format!("kernel `{kernel}` faulted at position {position}")
}

pub fn axes(shape: Shape) -> At {
    [shape.width, shape.height, shape.depth]
}

fn positions(Shape { width, height, depth }: Shape) -> impl Iterator<Item = At> {
    (0..width * height * depth).map(move |index| [index % width, index / width % height, index / width / height])
}

fn index(shape: Shape, [x, y, z]: At) -> usize {
    (z * shape.height + y) * shape.width + x
}

fn with(mut at: At, axis: usize, value: usize) -> At {
    at[axis] = value;
    at
}

pub fn smaller(shape: Shape, stride: At) -> Shape {
    [0, 1, 2].map(|axis| axes(shape)[axis].div_ceil(stride[axis])).into()
}

pub fn multiplied(at: At, stride: At) -> At {
    [0, 1, 2].map(|axis| at[axis] * stride[axis])
}

pub fn divided(at: At, factors: At) -> At {
    [0, 1, 2].map(|axis| at[axis] / factors[axis])
}

pub fn items<R>(shape: Shape, kernel: &dyn Fn(At) -> R) -> Vec<R> {
    positions(shape).map(kernel).collect()
}

pub fn gather<T: Pixel>(shape: Shape, border: Border, pixels: Vec<T>) -> Image<T> {
    Image::from_vec(shape, pixels).unwrap().with_border(border)
}

pub fn crop<T: Pixel>(parent: &Image<T>, origin: At, shape: Shape) -> Image<T> {
    gather(shape, parent.border(), items(shape, &|at| pixel(parent, [0, 1, 2].map(|axis| at[axis] + origin[axis]))))
}

pub fn scanned<S: Copy, R>(shape: Shape, axis: usize, rev: bool, init: S, kernel: &dyn Fn(S, At) -> (S, R)) -> Vec<R> {
    let (mut states, mut outputs) = (items(shape, &|_| init), items(shape, &|_| None));
    for at in positions(shape).map(|at| if rev { with(at, axis, axes(shape)[axis] - 1 - at[axis]) } else { at }) {
        let state = &mut states[index(shape, with(at, axis, 0))];
        let (next, output) = kernel(*state, at);
        (*state, outputs[index(shape, at)]) = (next, Some(output));
    }
    outputs.into_iter().flatten().collect()
}

pub fn reduced<R: Copy>(shape: Shape, all: Vec<R>, combine: Combine<R>, identity: R) -> R {
    reduce(shape, |at| all[index(shape, at)], combine, identity)
}

pub fn along<R: Copy>(shape: Shape, axis: usize, all: Vec<R>, combine: Combine<R>, identity: R) -> (Shape, Vec<R>) {
    let line = |at| (0..axes(shape)[axis]).map(|step| all[index(shape, with(at, axis, step))]).collect();
    let flat = with(axes(shape), axis, 1).into();
    (flat, items(flat, &|at| reduce_line(line(at), axis, combine, identity)))
}

pub fn binned<R: Copy>(bins: Shape, all: Vec<(u32, R)>, combine: Combine<R>, identity: R) -> (Shape, Vec<R>) {
    let mut totals = items(bins, &|_| identity);
    for (key, item) in all {
        totals.get_mut(key as usize).into_iter().for_each(|total| *total = combine(*total, item));
    }
    (bins, totals)
}
