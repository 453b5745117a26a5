//! The transform of any length, along one axis, with the frequencies in order.

use super::columns;
use super::complex::{Complex, in_rows, sides, times};
use super::layout::{Layout, row_of};
use super::radices::Radices;
use super::roots::{Direction, root};
use super::rows;
use hcv::in_default_float_mode;
use hcv::prelude::*;

/// Passes down the columns need no gathers, if there are this many columns side by side.
const FEWEST_COLUMNS: usize = 16;
/// The list of a column's terms takes up to some kilobytes for each of its pixels.
const LONGEST_COLUMN: usize = 1 << 16;

/// Four neighbours come from one line of the cache, so a position takes them all, as a run of rows.
#[map]
fn transposed<R: Scalar>(values: Table<[R; 2]>, p: Pos, #[param] layout: Layout) -> [R; 8] {
    let row = row_of(p.x, layout);
    let [a, b, c, d] = [0, 1, 2, 3].map(|dx| values.at3(4 * p.y + dx, row, p.z));
    [a[0], a[1], b[0], b[1], c[0], c[1], d[0], d[1]]
}

/// Exchanges x and z.
#[map]
fn turned<R: Scalar>(values: Table<[R; 2]>, p: Pos) -> [R; 2] {
    values.at3(p.z, p.y, p.x)
}

#[map]
fn ordered<R: Scalar>(values: Table<[R; 2]>, p: Pos, #[param] rows: Layout, #[param] slices: Layout) -> [R; 2] {
    values.at3(p.x, row_of(p.y, rows), row_of(p.z, slices))
}

/// Values that may be transposed and have their rows out of order, which is put right only at the end.
pub(super) struct Spectrum<R: Scalar> {
    values: Complex<R>,
    /// That of the values, once their rows are in order.
    shape: Shape,
    layout: Option<Layout>,
    is_transposed: bool,
}

impl<R: Scalar> Spectrum<R> {
    pub fn of(values: Complex<R>) -> Self {
        Spectrum { shape: values.shape(), values, layout: None, is_transposed: false }
    }

    pub fn of_transposed(values: Complex<R>) -> Self {
        Spectrum { is_transposed: true, ..Spectrum::of(values) }
    }

    /// Transforms along an axis. There is at least one pixel.
    pub fn along(self, axis: usize, direction: Direction) -> Self {
        let own_axis = if self.is_transposed && axis < 2 { 1 - axis } else { axis };
        let sides = sides(self.shape);
        let length = sides[own_axis];
        if length == 1 {
            return self;
        }
        if own_axis < 2 {
            let beside = sides[1 - own_axis];
            let better_axis = usize::from(beside >= FEWEST_COLUMNS.min(length) && length <= LONGEST_COLUMN);
            if better_axis != own_axis {
                return self.transposed().along(axis, direction);
            }
        }
        let (is_transposed, values) = (self.is_transposed, self.in_order());
        let spectrum = if own_axis == 2 && length > LONGEST_COLUMN {
            let lines = of_any_length(turned::apply([sides[2], sides[1], sides[0]], &values), 0, direction);
            Spectrum::of(turned::apply(sides, &lines.values()))
        } else {
            of_any_length(values, own_axis, direction)
        };
        Spectrum { is_transposed, ..spectrum }
    }

    pub fn values(self) -> Complex<R> {
        self.upright().in_order()
    }

    /// For a kernel that can find the rows by itself.
    pub fn rows(self) -> (Complex<R>, Layout) {
        let Spectrum { values, layout, .. } = self.upright();
        (values, layout.unwrap_or(Layout::IN_ORDER))
    }

    fn upright(self) -> Self {
        if self.is_transposed { self.transposed() } else { self }
    }

    fn in_order(self) -> Complex<R> {
        match self.layout {
            Some(layout) => ordered::apply(self.shape, &self.values, layout, Layout::IN_ORDER),
            None => self.values,
        }
    }

    fn transposed(self) -> Self {
        let ([width, height, depth], is_transposed) = (sides(self.shape), !self.is_transposed);
        let layout = self.layout.unwrap_or(Layout::IN_ORDER);
        let runs = transposed::apply([height, width.div_ceil(4), depth], &self.values, layout);
        Spectrum { is_transposed, ..Spectrum::of(in_rows::<R, 4, 8>::apply([height, width, depth], &runs)) }
    }
}

fn of_any_length<R: Scalar>(values: Complex<R>, axis: usize, direction: Direction) -> Spectrum<R> {
    match Radices::of(sides(values.shape())[axis], axis == 1) {
        Some(radices) => by_passes(values, axis, &radices, direction),
        None => Spectrum::of(by_chirps(&values, axis, direction)),
    }
}

fn by_passes<R: Scalar>(values: Complex<R>, axis: usize, radices: &Radices, direction: Direction) -> Spectrum<R> {
    if axis == 0 {
        return Spectrum::of(rows::transform(values, direction));
    }
    let shape = values.shape();
    let (values, layout) = columns::transform(values, axis, radices);
    match axis {
        1 => Spectrum { values, shape, layout: Some(layout.towards(direction)), is_transposed: false },
        _ => Spectrum::of(ordered::apply(shape, &values, Layout::IN_ORDER, layout.towards(direction))),
    }
}

/// Bluestein's algorithm. Since `2jk = j² + k² - (k - j)²`, a transform is a convolution with a chirp between two
/// products with one, and a convolution may be padded to a length whose factors are small.
fn by_chirps<R: Scalar>(values: &Complex<R>, axis: usize, direction: Direction) -> Complex<R> {
    let length = sides(values.shape())[axis];
    let radices = Radices::at_least(2 * length - 1, axis == 1);
    let padded = radices.length();
    let with_side = |mut sides: [usize; 3], side: usize| {
        sides[axis] = side;
        sides
    };
    let line = |side: usize, value: &dyn Fn(usize) -> [f64; 2]| {
        Image::from_fn(with_side([1; 3], side), |x, y, z| value(x + y + z).map(Scalar::cast::<R>))
    };
    let chirp = |index: usize| root(direction.index(index * index % (2 * length), 2 * length), 2 * length);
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
    let cover = with_side(sides(values.shape()), padded);
    let transform = |values: Complex<R>, direction: Direction| by_passes(values, axis, &radices, direction).values();
    let spectrum = transform(times(values, &factors, cover), Direction::Forward);
    let filtered = times(&spectrum, &transform(filter, Direction::Forward), cover);
    times(&transform(filtered, Direction::Inverse), &factors, values.shape())
}
