//! Resizing, axis by axis.

use super::interpolation::{Interpolation, cubic_weights, mix, mix_four};
use crate::arguments::require;
use crate::border::scaled_border;
use crate::channels::{Channels, each_channel};
use crate::order::{greater, lesser};
use crate::rounding::saturate;
use hcv::prelude::*;

/// The line `index * scale + offset`, as `[scale, what rounding took from it, offset]`.
type Line = [f32; 3];

fn line(scale: f64, offset: f64) -> Line {
    [scale as f32, (scale - f64::from(scale as f32)) as f32, offset as f32]
}

/// A line's value as a pixel and the distance from it. One `f32` would leave too few bits for the distance.
#[helper]
fn locate(index: i32, [scale, lost, offset]: Line) -> (i32, f32) {
    let index = index as f32;
    let whole = (index * scale).floor();
    let rest = index.mul_add(scale, -whole) + index.mul_add(lost, offset);
    ((whole + rest.floor()) as i32, rest - rest.floor())
}

#[map]
fn nearest<T: Scalar>(source: Table<T>, p: Pos, #[param] lines: [Line; 3]) -> T {
    source.at3(locate(p.x, lines[0]).0, locate(p.y, lines[1]).0, locate(p.z, lines[2]).0)
}

macro_rules! passes {
    ($p:ident $at:ident: $($axis:ident $index:tt $read:ident ($($coordinates:tt)+) $linear:ident $cubic:ident $area:ident;)+) => {
        $(
            #[helper]
            fn $read<T: Scalar>(source: Table<T>, $p: Pos, $at: i32) -> f32 {
                source.at3($($coordinates)+).cast()
            }

            #[map]
            fn $linear<T: Scalar, U: Scalar>(source: Table<T>, p: Pos, #[param] line: Line) -> U {
                let (at, share) = locate(p.$axis, line);
                saturate(mix($read(source, p, at), $read(source, p, at + 1), share))
            }

            #[map]
            fn $cubic<T: Scalar, U: Scalar>(source: Table<T>, p: Pos, #[param] line: Line) -> U {
                let (at, share) = locate(p.$axis, line);
                let (a, b) = ($read(source, p, at - 1), $read(source, p, at));
                saturate(mix_four(cubic_weights(share), a, b, $read(source, p, at + 1), $read(source, p, at + 2)))
            }

            #[map]
            fn $area<T: Scalar, U: Scalar>(source: Table<T>, p: Pos, #[param] line: Line, #[param] taps: i32) -> U {
                let (first, start) = locate(p.$axis, line);
                let mut sum = 0.0;
                for tap in 0..taps {
                    let covered = lesser(start + line[0], (tap + 1) as f32) - greater(start, tap as f32);
                    sum = $read(source, p, first + tap).mul_add(greater(covered, 0.0), sum);
                }
                saturate(sum / line[0])
            }
        )+

        /// Resizes one axis, by any method but the nearest pixel.
        fn pass<T: Scalar, U: Scalar, const AXIS: usize>(plane: &Image<T>, size: usize, how: Interpolation) -> Image<U> {
            let mut shape = axes(plane.shape());
            let (from, scale) = (shape[AXIS], shape[AXIS] as f64 / size as f64);
            let (centres, taps) = (line(scale, 0.5 * scale - 0.5), from.div_ceil(size) + usize::from(from % size != 0));
            shape[AXIS] = size;
            let resized = match AXIS {
                $($index => match how {
                    Interpolation::Cubic => $cubic::<T, U>::apply(shape, plane, centres),
                    Interpolation::Area => $area::<T, U>::apply(shape, plane, line(scale, 0.0), taps as i32),
                    _ => $linear::<T, U>::apply(shape, plane, centres),
                },)+
                _ => unreachable!("an image has three axes"),
            };
            resized.with_border(scaled_border(plane, 1.0))
        }
    };
}
passes! {
    p at:
    x 0 read_x (at, p.y, p.z) linear_x cubic_x area_x;
    y 1 read_y (p.x, at, p.z) linear_y cubic_y area_y;
    z 2 read_z (p.x, p.y, at) linear_z cubic_z area_z;
}

fn axes(shape: Shape) -> [usize; 3] {
    [shape.width, shape.height, shape.depth]
}

/// The image stretched or shrunk to a shape, on all three axes. The outer edges of the two coincide.
///
/// Only [`Interpolation::Area`] smooths when it shrinks.
#[must_use]
#[track_caller]
pub fn resize<P: Channels>(image: &Image<P>, shape: impl Into<Shape>, interpolation: Interpolation) -> Image<P> {
    let shape = shape.into();
    let (from, to) = (axes(image.shape()), axes(shape));
    require!(
        from.iter().chain(&to).all(|side| (1..=1 << 20).contains(side)),
        shape,
        "`resize` needs 1 to 2^20 pixels on each axis, but has {} and {shape}",
        image.shape()
    );
    let resized = |plane: &Image<P::Channel>| {
        if interpolation == Interpolation::Nearest {
            // Centres lie on multiples of `0.5 / to`, so half of that settles a tie whichever way it was rounded.
            let lines = [0, 1, 2].map(|axis| (from[axis] as f64, to[axis] as f64));
            return nearest::apply(shape, plane, lines.map(|(from, to)| line(from / to, (0.5 * from + 0.25) / to)));
        }
        // Only reads along x are gathered one by one, so that pass goes where there are fewest rows.
        let through =
            |flat: Image<f32>| if from[2] == to[2] { flat } else { pass::<_, _, 2>(&flat, to[2], interpolation) };
        if to[1] <= from[1] {
            pass::<_, _, 0>(&through(pass::<_, _, 1>(plane, to[1], interpolation)), to[0], interpolation)
        } else {
            pass::<_, _, 1>(&through(pass::<_, _, 0>(plane, to[0], interpolation)), to[1], interpolation)
        }
    };
    each_channel::<P, P>(image, resized).with_border(image.border())
}
