//! How a row function reaches its inputs.

use super::cursor::{Cursor, Site};
use super::data::Data;
use super::lanes::{LANES, Lanes};
use super::rows::Body;
use crate::data::Pos;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::null;

/// One input or output of a stage, for all the rows of a tile.
#[derive(Clone, Copy)]
pub(crate) struct Argument {
    /// For a pixel, window or output: the first row's entry in a list of the addresses of x = 0. Otherwise: the value.
    pub data: *const u8,
    /// How many entries lie between the slices of a window.
    pub slice_step: usize,
}

/// What a row function is called with.
#[derive(Clone, Copy)]
pub struct Span {
    pub(crate) inputs: *const Argument,
    pub(crate) outputs: *const Argument,
    pub(crate) length: usize,
    /// Of the first pixel of the first row.
    pub(crate) position: Pos,
    pub(crate) radius: [i32; 3],
    /// The input rows that one output row advances by.
    pub(crate) row_step: usize,
    pub(crate) tables_clamp: bool,
    pub(crate) isa: usize,
    /// For a scan along x.
    pub(crate) is_reversed: bool,
}

impl Span {
    /// The entry that a row reads, in lists that have one for every `factor` rows.
    #[inline(always)]
    pub(crate) fn input_row(&self, row: usize, factor: usize) -> usize {
        (self.position.y as usize % factor + row) / factor
    }
}

/// Local room for the row addresses of small windows.
pub(crate) type Nearby = [MaybeUninit<*const u8>; 40];

/// Hands a kernel its inputs for one row, in order.
pub struct Binder<'a> {
    span: &'a Span,
    row: usize,
    /// Kept apart from `row`, and constant, so that LLVM sees which addresses the rows of one call share.
    below: usize,
    row_step: usize,
    /// Under upsampling: how far the input's row lags behind, and how often the back end has repeated each pixel.
    lag: usize,
    repeats: isize,
    /// The state of a scan along x.
    state: *const u8,
    next: usize,
    nearby: &'a mut [MaybeUninit<*const u8>],
}

impl<'a> Binder<'a> {
    #[inline(always)]
    pub(crate) fn new(span: &'a Span, row: usize, nearby: &'a mut Nearby) -> Binder<'a> {
        Binder { span, row, below: 0, row_step: span.row_step, lag: 0, repeats: 1, state: null(), next: 0, nearby }
    }

    #[inline(always)]
    pub(crate) fn carrying(self, state: *const u8) -> Binder<'a> {
        Binder { state, ..self }
    }

    #[inline(always)]
    pub fn carried<T>(&mut self) -> Plane<T> {
        self.next += 1;
        Plane { first: self.state.cast(), stride: 0 }
    }

    #[inline(always)]
    pub fn upsample(&mut self, across: i32, down: i32) {
        self.repeats = across as isize;
        self.lag = self.row - self.span.input_row(self.row, down as usize);
    }

    /// Binds this row and those below. After the first `count`, the last of those stands in.
    #[inline(always)]
    pub(crate) unsafe fn four_rows<K: Body>(&mut self, count: usize) -> [K::Inputs; 4] {
        // SAFETY: the span has `count` rows.
        unsafe {
            [
                self.row_below::<K>(0),
                self.row_below::<K>(1),
                self.row_below::<K>(2.min(count - 1)),
                self.row_below::<K>(count - 1),
            ]
        }
    }

    #[inline(always)]
    unsafe fn row_below<K: Body>(&mut self, below: usize) -> K::Inputs {
        (self.below, self.next) = (below, 0);
        // SAFETY: the caller knows that the span has this row.
        unsafe { K::bind(self) }
    }

    #[inline(always)]
    pub(crate) fn assume_no_stride(&mut self) {
        self.row_step = 1;
    }

    /// This row's entry in a list of addresses.
    #[inline(always)]
    unsafe fn entry(&self, list: *const u8) -> *const *const u8 {
        // SAFETY: the list has an entry for every row of the span.
        unsafe { list.cast::<*const u8>().add(self.row * self.row_step - self.lag).add(self.below * self.row_step) }
    }

    #[inline(always)]
    unsafe fn take(&mut self) -> Argument {
        self.next += 1;
        // SAFETY: the back end gave one argument for each of the kernel's parameters.
        unsafe { *self.span.inputs.add(self.next - 1) }
    }

    #[inline(always)]
    pub fn radius(&self, axis: usize) -> i32 {
        self.span.radius[axis]
    }

    #[inline(always)]
    pub unsafe fn value<T: Data>(&mut self) -> T {
        // SAFETY: the argument of a param or a table points to a value of its type.
        unsafe { self.take().data.cast::<T>().read() }
    }

    #[inline(always)]
    pub fn position(&mut self) -> Pos {
        self.next += 1;
        Pos { y: self.span.position.y + (self.row + self.below) as i32, ..self.span.position }
    }

    #[inline(always)]
    pub unsafe fn plane<T: Data>(&mut self, stride: i32) -> Plane<T> {
        // SAFETY: the list has an entry for every row of the span.
        let first = unsafe {
            let list = self.take().data;
            (*self.entry(list)).cast::<T>()
        };
        Plane { first: first.wrapping_add(self.span.position.x as usize * stride as usize), stride: stride as usize }
    }

    #[inline(always)]
    pub unsafe fn window<T: Data>(&mut self, radius: [i32; 3], stride: i32) -> Taps<T> {
        // SAFETY: the list has an entry for every row within the radius of every row of the span.
        unsafe {
            let Argument { data, slice_step } = self.take();
            let start = self.span.position.x as isize * stride as isize;
            let rows = self.entry(data);
            let taps = Taps {
                rows,
                slice_step: slice_step as isize,
                radius,
                stride: stride as usize,
                start,
                repeats: self.repeats,
                pixel: PhantomData,
            };
            let (height, depth) = (2 * radius[1] as usize + 1, 2 * radius[2] as usize + 1);
            if height * depth > self.nearby.len() {
                return taps;
            }
            // Addresses that are loaded up front stay in registers, even for reads inside an `if`.
            let (copy, rest) = std::mem::take(&mut self.nearby).split_at_mut(height * depth);
            self.nearby = rest;
            for (index, entry) in copy.iter_mut().enumerate() {
                entry.write(taps.row((index % height) as i32 - radius[1], (index / height) as i32 - radius[2]));
            }
            Taps { rows: copy.as_ptr().add(height * depth / 2).cast(), slice_step: height as isize, ..taps }
        }
    }
}

/// Something that `at`, `at3`, `get` and `center` read.
pub trait Readable: Copy {
    type Pixel;
    type Located: Fetch<Pixel = Self::Pixel>;
    /// The part of a read that does not depend on the lane.
    unsafe fn locate<const EXACT: bool>(self, at: [i32; 3], site: Site, cursor: &mut Cursor<EXACT>) -> Self::Located;
}

pub trait Fetch: Copy {
    type Pixel;
    unsafe fn fetch(self, x: usize) -> Self::Pixel;
}

/// The pixels of one row.
#[derive(Clone, Copy)]
pub struct Plane<T> {
    pub(super) first: *const T,
    pub(super) stride: usize,
}

impl<T: Data> Plane<T> {
    #[inline(always)]
    pub unsafe fn pixel<const EXACT: bool>(self, cursor: &Cursor<EXACT>) -> T {
        // SAFETY: the cursor is inside the row.
        unsafe { self.fetch(cursor.x) }
    }

    #[inline(always)]
    pub unsafe fn block(self, cursor: &Cursor<false>) -> Lanes<T> {
        let mut lanes = Lanes::ZERO;
        for lane in 0..LANES {
            // SAFETY: the whole block is inside the row.
            lanes.set(lane, unsafe { self.fetch(cursor.block + lane) });
        }
        lanes
    }
}

impl<T: Data> Fetch for Plane<T> {
    type Pixel = T;

    #[inline(always)]
    unsafe fn fetch(self, x: usize) -> T {
        // SAFETY: `x` is inside the row, which is padded by the radius on both sides.
        unsafe { *self.first.add(x * self.stride) }
    }
}

/// A `Window` in generated code: rows that the back end has already extended by the border.
#[derive(Clone, Copy)]
pub struct Taps<T> {
    rows: *const *const u8,
    slice_step: isize,
    radius: [i32; 3],
    stride: usize,
    /// The column that the row's first position is centred on.
    start: isize,
    repeats: isize,
    pixel: PhantomData<T>,
}

// SAFETY: it only reads, and never leaves the row function that it was bound for.
unsafe impl<T> Send for Taps<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Taps<T> {}

impl<T> Taps<T> {
    pub(crate) const UNBOUND: Self =
        Taps { rows: null(), slice_step: 0, radius: [0; 3], stride: 1, start: 0, repeats: 1, pixel: PhantomData };

    /// The offsets must be within the radius.
    #[inline(always)]
    pub(crate) unsafe fn within(&self, dx: i32, dy: i32, dz: i32) -> Plane<T> {
        // SAFETY: as the caller promises.
        let row = unsafe { self.row(dy, dz) };
        Plane { first: row.cast::<T>().wrapping_offset(self.start + dx as isize * self.repeats), stride: self.stride }
    }

    #[inline(always)]
    unsafe fn row(&self, dy: i32, dz: i32) -> *const u8 {
        // SAFETY: callers keep the offsets within the radius.
        unsafe { *self.rows.offset(dz as isize * self.slice_step + dy as isize) }
    }
}

impl<T: Data> Readable for Taps<T> {
    type Pixel = T;
    type Located = Plane<T>;

    #[inline(always)]
    unsafe fn locate<const EXACT: bool>(
        self,
        [dx, dy, dz]: [i32; 3],
        site: Site,
        cursor: &mut Cursor<EXACT>,
    ) -> Plane<T> {
        let [rx, ry, rz] = self.radius;
        // Axis by axis, so that the checks of outer loops stay out of inner ones.
        let mut within = |offset: i32, radius: i32| {
            let is_beyond = offset.wrapping_add(radius) as u32 > 2 * radius as u32;
            cursor.check(is_beyond, "a window read beyond its radius", site);
            if is_beyond { 0 } else { offset }
        };
        let (dx, dy, dz) = (within(dx, rx), within(dy, ry), within(dz, rz));
        // SAFETY: the offsets are now within the radius.
        unsafe { self.within(dx, dy, dz) }
    }
}
