//! The extreme under any structuring element, at a cost for each of its chords and not for each of its pixels.
//!
//! A chord is a run of the element along x. An image of the extremes of all runs of one length serves every chord that
//! is at least as long, with a few reads that may overlap.

use crate::counting::pixel_count;
use crate::memory::is_modest;
use crate::order::{extreme, greater, lesser};
use hcv::prelude::*;

/// Each image of runs is made from this many reads of the one before.
const GROWTH: i32 = 4;
/// Up to this many pixels for each chord, it is quicker to read them all.
const SHORT_CHORD: usize = 8;

#[derive(Clone, Copy, Data, Debug, PartialEq)]
struct Chord {
    dx: i32,
    dy: i32,
    dz: i32,
    length: i32,
}

#[stencil(radius = (reach[0], reach[1], reach[2]))]
fn of_pixels<T: Scalar, const GREATEST: bool>(w: Window<T>, #[param] chords: &[Chord], #[param] reach: [i32; 3]) -> T {
    let any = w.at3(chords[0].dx, chords[0].dy, chords[0].dz);
    // From a start that is no NaN, the plain comparison skips every NaN.
    let start = if GREATEST { f32::NEG_INFINITY } else { f32::INFINITY }.cast::<T>();
    let mut best = start;
    for &chord in chords {
        for dx in chord.dx..chord.dx + chord.length {
            let v = w.at3(dx, chord.dy, chord.dz);
            best = if GREATEST { greater(v, best) } else { lesser(v, best) };
        }
    }
    if best == start { any } else { best }
}

#[stencil(radius = (reach[0], reach[1], reach[2]))]
fn of_offsets<T: Scalar, const GREATEST: bool>(
    best: T,
    w: Window<T>,
    #[param] offsets: &[Chord],
    #[param] reach: [i32; 3],
) -> T {
    offsets.iter().fold(best, |best, offset| extreme::<T, GREATEST>(best, w.at3(offset.dx, offset.dy, offset.dz)))
}

fn include<T: Scalar, const GREATEST: bool>(best: &Image<T>, runs: &Image<T>, reads: &[Chord]) -> Image<T> {
    let reach = reach(reads.iter().map(|read| [read.dx, read.dy, read.dz]));
    if reads.is_empty() { best.clone() } else { of_offsets::<T, GREATEST>::apply(best, runs, reads, reach) }
}

#[inline]
fn reach(offsets: impl Iterator<Item = [i32; 3]>) -> [i32; 3] {
    offsets.fold([0; 3], |reach, offset| [0, 1, 2].map(|axis| reach[axis].max(offset[axis].abs())))
}

#[map]
fn shifted<T: Scalar>(source: Table<T>, p: Pos, #[param] by: [i32; 3]) -> T {
    source.at3(p.x + by[0], p.y + by[1], p.z + by[2])
}

/// The offsets are in raster order, and there is at least one.
pub(super) fn extreme_under<T: Scalar, const GREATEST: bool>(plane: &Image<T>, offsets: &[[i32; 3]]) -> Image<T> {
    let runs = offsets.chunk_by(|&[x, y, z], &next| next == [x + 1, y, z]);
    let chord = |run: &[[i32; 3]]| Chord { dx: run[0][0], dy: run[0][1], dz: run[0][2], length: run.len() as i32 };
    let chords = Vec::from_iter(runs.map(chord));
    let reach = reach(offsets.iter().copied());
    // A run that starts outside the image may reach into it, so the border along x becomes pixels.
    let shape = plane.shape();
    let margin = if shape.width == 0 { 0 } else { reach[0] };
    let widened = Shape { width: shape.width.saturating_add(2 * margin as usize), ..shape };
    if offsets.len() <= SHORT_CHORD * chords.len() + 64 || !is_modest(pixel_count(widened), shape) {
        return of_pixels::<T, GREATEST>::apply(plane, &chords, reach);
    }
    let mut runs = shifted::apply(widened, plane, [-margin, 0, 0]).with_border(plane.border());
    let mut best = shifted::apply(widened, plane, [chords[0].dx - margin, chords[0].dy, chords[0].dz]);
    let mut length = 1;
    loop {
        let reads = |chord: Chord| {
            let last = chord.length - length;
            (0..last).step_by(length as usize).chain([last]).map(move |start| Chord {
                dx: chord.dx + start,
                length,
                ..chord
            })
        };
        let served = chords.iter().copied().filter(|chord| (length..GROWTH * length).contains(&chord.length));
        best = include::<T, GREATEST>(&best, &runs, &Vec::from_iter(served.flat_map(reads)));
        if chords.iter().all(|chord| chord.length < GROWTH * length) {
            return shifted::apply(shape, &best, [margin, 0, 0]).with_border(plane.border());
        }
        let further = reads(Chord { dx: length, dy: 0, dz: 0, length: (GROWTH - 1) * length });
        runs = include::<T, GREATEST>(&runs, &runs, &Vec::from_iter(further));
        length *= GROWTH;
    }
}
