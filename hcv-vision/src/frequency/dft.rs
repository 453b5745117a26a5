//! The transform of any length, along one axis, with the frequencies in order.

use super::columns;
use super::planes::{Planes, sides};
use super::radices::Radices;
use super::roots::root;
use super::rows;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// Passes down the columns need no gathers, if there are this many columns side by side.
const FEWEST_COLUMNS: usize = 16;
/// The list of a column's terms takes up to some kilobytes for each of its pixels.
const LONGEST_COLUMN: usize = 1 << 16;

/// The parts are together, so that one gather fetches both.
#[map]
fn transposed<R: Scalar>(values: Table<[R; 2]>, p: Pos) -> [R; 2] {
    values.at3(p.y, p.x, p.z)
}

/// Exchanges x and z.
#[map]
fn turned<R: Scalar>(plane: Table<R>, p: Pos) -> R {
    plane.at3(p.z, p.y, p.x)
}

/// Planes that may be transposed, which is put right only at the end.
pub(super) struct Spectrum<R: Scalar> {
    planes: Planes<R>,
    is_transposed: bool,
}

impl<R: Scalar> Spectrum<R> {
    pub fn of(planes: Planes<R>) -> Self {
        Spectrum { planes, is_transposed: false }
    }

    /// Transforms along an axis. There is at least one pixel.
    pub fn along(self, axis: usize) -> Self {
        let own_axis = if self.is_transposed && axis < 2 { 1 - axis } else { axis };
        let sides = sides(self.planes.shape());
        let length = sides[own_axis];
        if length == 1 {
            return self;
        }
        if own_axis < 2 {
            let beside = sides[1 - own_axis];
            let better_axis = usize::from(beside >= FEWEST_COLUMNS.min(length) && length <= LONGEST_COLUMN);
            if better_axis != own_axis {
                return self.transposed().along(axis);
            }
        }
        let planes = if own_axis == 2 && length > LONGEST_COLUMN {
            let turn = |planes: &Planes<R>, shape: [usize; 3]| planes.map(|plane| turned::apply(shape, plane));
            turn(&of_any_length(turn(&self.planes, [sides[2], sides[1], sides[0]]), 0), sides)
        } else {
            of_any_length(self.planes, own_axis)
        };
        Spectrum { planes, ..self }
    }

    pub fn planes(self) -> Planes<R> {
        if self.is_transposed { self.transposed() } else { self }.planes
    }

    fn transposed(self) -> Self {
        let [width, height, depth] = sides(self.planes.shape());
        let planes = Planes::parted(&transposed::apply([height, width, depth], &self.planes.joined()));
        Spectrum { planes, is_transposed: !self.is_transposed }
    }
}

fn of_any_length<R: Scalar>(planes: Planes<R>, axis: usize) -> Planes<R> {
    match Radices::of(sides(planes.shape())[axis]) {
        Some(radices) => in_order(planes, axis, &radices),
        None => by_chirps(&planes, axis),
    }
}

fn in_order<R: Scalar>(planes: Planes<R>, axis: usize, radices: &Radices) -> Planes<R> {
    if axis == 0 { rows::transform(planes, radices.length()) } else { columns::transform(planes, axis, radices) }
}

/// Bluestein's algorithm. Since `2jk = j² + k² - (k - j)²`, a transform is a convolution with a chirp between two
/// products with one, and a convolution may be padded to a length whose factors are small.
fn by_chirps<R: Scalar>(planes: &Planes<R>, axis: usize) -> Planes<R> {
    let length = sides(planes.shape())[axis];
    let radices = Radices::at_least(2 * length - 1);
    let padded = radices.length();
    let with_side = |mut sides: [usize; 3], side: usize| {
        sides[axis] = side;
        sides
    };
    let line = |side: usize, value: &dyn Fn(usize) -> [f64; 2]| {
        let values = Image::from_fn(with_side([1; 3], side), |x, y, z| value(x + y + z).map(Scalar::cast::<R>));
        Planes::parted(&values)
    };
    let chirp = |index: usize| root(index * index % (2 * length), 2 * length);
    let [factors, filter] = in_default_float_mode(|| {
        let filter = |index: usize| match index.min(padded - index) {
            distance if distance < length => {
                let [re, im] = chirp(distance);
                [re / padded as f64, -im / padded as f64]
            }
            _ => [0.0; 2],
        };
        [line(length, &chirp), line(padded, &filter)]
    });
    let cover = with_side(sides(planes.shape()), padded);
    let spectrum = in_order(planes.times(&factors, cover), axis, &radices);
    let filtered = spectrum.times(&in_order(filter, axis, &radices), cover);
    in_order(filtered.swapped(), axis, &radices).swapped().times(&factors, planes.shape())
}
