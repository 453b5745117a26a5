//! How a row function reaches its inputs and outputs.

use super::cursor::{Cursor, Site};
use super::data::Data;
use super::row::Row;
use super::rows::Body;
use super::vector::memory::Starts;
use crate::data::Pos;
use crate::data::excerpt::Excerpt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr::null;

/// One input or output of a stage, for all the rows of a tile.
#[derive(Clone, Copy)]
pub(crate) struct Argument {
    /// For a pixel, window or output: the first row's entry in a list of addresses. Otherwise: the value.
    pub data: *const u8,
    /// How many entries lie between the slices of a window.
    pub slice_step: usize,
    /// As in [`Row`].
    pub pitch: usize,
    /// The column that the addresses are those of.
    pub origin: usize,
}

impl Argument {
    pub fn value(data: *const u8) -> Argument {
        Argument { data, slice_step: 0, pitch: 0, origin: 0 }
    }
}

/// What a row function is called with.
#[derive(Clone, Copy)]
pub struct Span {
    pub(crate) inputs: *const Argument,
    pub(crate) outputs: *const Argument,
    pub(crate) length: usize,
    /// Of the first pixel of the first row.
    pub(crate) position: Pos,
    /// Turns that into what the kernel sees. The span does not cross its seam along x.
    pub(crate) excerpt: Excerpt,
    pub(crate) radius: [i32; 3],
    /// The input rows that one output row advances by.
    pub(crate) row_step: usize,
    /// For a scan along x.
    pub(crate) is_reversed: bool,
}

impl Span {
    /// The entry that a row reads, in lists that have one for every `factor` rows.
    #[inline(always)]
    pub(crate) fn input_row(&self, row: usize, factor: usize) -> usize {
        (self.position.y as usize % factor + row) / factor
    }

    /// One output, from this row down.
    #[inline(always)]
    pub(crate) unsafe fn output<T>(&self, index: usize, row: usize, rows: usize) -> Row<T> {
        // SAFETY: the back end gave an argument for each output, whose list has an entry for every row of the span.
        unsafe {
            let Argument { data, pitch, origin, .. } = *self.outputs.add(index);
            let starts = starts(data.cast::<*const u8>().add(row), rows);
            Row { starts, column: self.position.x as isize - origin as isize, stride: 1, pitch, pixel: PhantomData }
        }
    }
}

/// # Safety
/// The list has this many entries.
#[inline(always)]
unsafe fn starts(entries: *const *const u8, rows: usize) -> Starts {
    // SAFETY: as the caller promises.
    unsafe {
        let last = rows - 1;
        [*entries as _, *entries.add(1.min(last)) as _, *entries.add(2.min(last)) as _, *entries.add(last) as _]
    }
}

/// Local room for the row addresses of small windows.
pub(crate) type Nearby = [MaybeUninit<*const u8>; 40];

/// Hands a kernel its inputs for one row, in order.
pub struct Binder<'a> {
    span: &'a Span,
    row: usize,
    /// The rows that one block covers.
    rows: usize,
    row_step: usize,
    /// Under upsampling: how far the input's row lags behind, and how many outputs each of its columns has.
    lag: usize,
    factor: i32,
    /// The state of a scan along x.
    state: *const u8,
    next: usize,
    nearby: &'a mut [MaybeUninit<*const u8>],
}

impl<'a> Binder<'a> {
    #[inline(always)]
    pub(crate) fn new(span: &'a Span, row: usize, nearby: &'a mut Nearby) -> Binder<'a> {
        Binder { span, row, rows: 1, row_step: span.row_step, lag: 0, factor: 1, state: null(), next: 0, nearby }
    }

    #[inline(always)]
    pub(crate) fn covering(self, rows: usize) -> Binder<'a> {
        Binder { rows, ..self }
    }

    #[inline(always)]
    pub(crate) fn carrying(self, state: *const u8) -> Binder<'a> {
        Binder { state, ..self }
    }

    #[inline(always)]
    pub fn carried<T>(&mut self) -> Row<T> {
        self.next += 1;
        Row { stride: 0, ..Row::new(self.state, 0) }
    }

    /// The second output, which is interleaved.
    #[inline(always)]
    pub(crate) unsafe fn earlier_results<T>(&self) -> Row<T> {
        // SAFETY: the caller knows that the span has it.
        Row { pitch: 0, ..unsafe { self.span.output(1, self.row, 1) } }
    }

    #[inline(always)]
    pub fn upsample(&mut self, across: i32, down: i32) {
        self.factor = across;
        self.lag = self.row - self.span.input_row(self.row, down as usize);
    }

    /// Binds this row, and moves on to the next.
    #[inline(always)]
    pub(crate) unsafe fn bind_and_descend<K: Body>(&mut self) -> K::Inputs {
        // SAFETY: the caller knows that the span has this row.
        let inputs = unsafe { K::bind(self) };
        self.row += 1;
        self.next = 0;
        inputs
    }

    /// The input's column that the span's first position is centred on.
    #[inline(always)]
    fn first_column(&self, stride: i32) -> isize {
        (self.span.position.x as u32 / self.factor as u32) as isize * stride as isize
    }

    /// This row's entry in a list of addresses.
    #[inline(always)]
    unsafe fn entry(&self, list: *const u8) -> *const *const u8 {
        // SAFETY: the list has an entry for every row of the span.
        unsafe { list.cast::<*const u8>().add(self.row * self.row_step - self.lag) }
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
    pub unsafe fn value<T: Data>(&mut self) -> Value<T> {
        // SAFETY: the argument of a param or a table points to a value of its type.
        unsafe { Value::new(self.take().data.cast()) }
    }

    #[inline(always)]
    pub fn position(&mut self) -> Value<Pos> {
        self.next += 1;
        let Span { position, excerpt, .. } = self.span;
        let x = (excerpt.in_whole(0, position.x) as u32 / self.factor as u32) as i32 * self.factor;
        let (y, z) = (excerpt.in_whole(1, position.y + self.row as i32), excerpt.in_whole(2, position.z));
        let [width, height, depth] = excerpt.whole;
        Value { copy: MaybeUninit::new(Pos { x, y, z, width, height, depth }), original: null() }
    }

    #[inline(always)]
    pub unsafe fn pixels<T: Data>(&mut self, stride: i32) -> Row<T> {
        // SAFETY: the list has an entry for every row of the span.
        unsafe {
            let Argument { data, pitch, origin, .. } = self.take();
            let column = self.first_column(stride) - origin as isize;
            Row {
                starts: starts(self.entry(data), self.rows),
                column,
                stride: stride as usize,
                pitch,
                pixel: PhantomData,
            }
        }
    }

    /// `IS_FIXED` says that the radius is a constant.
    #[inline(always)]
    pub unsafe fn window<T: Data, const IS_FIXED: bool>(&mut self, radius: [i32; 3], stride: i32) -> Value<Taps<T>> {
        // SAFETY: the list has an entry for every row within the radius of every row of the span.
        let taps = unsafe {
            let Argument { data, slice_step, pitch, .. } = self.take();
            let taps = Taps {
                rows: self.entry(data),
                slice_step: slice_step as isize,
                radius,
                stride: stride as usize,
                start: self.first_column(stride),
                pitch,
                pixel: PhantomData,
            };
            if IS_FIXED { self.with_rows_nearby(taps) } else { taps }
        };
        Value { copy: MaybeUninit::new(taps), original: null() }
    }

    /// A store might change the back end's list, for all that LLVM knows. Addresses in a local copy stay in registers.
    #[inline(always)]
    unsafe fn with_rows_nearby<T>(&mut self, taps: Taps<T>) -> Taps<T> {
        let [_, above, before] = taps.radius.map(|radius| radius as usize);
        let (height, depth) = (2 * above + self.rows, 2 * before + 1);
        if height * depth > self.nearby.len() {
            return taps;
        }
        let (copy, rest) = std::mem::take(&mut self.nearby).split_at_mut(height * depth);
        self.nearby = rest;
        for (index, entry) in copy.iter_mut().enumerate() {
            // SAFETY: the offsets are within the radius of one of the block's rows.
            entry.write(unsafe {
                *taps.entry((index % height) as i32 - above as i32, (index / height) as i32 - before as i32)
            });
        }
        Taps { rows: copy.as_ptr().wrapping_add(before * height + above).cast(), slice_step: height as isize, ..taps }
    }
}

/// An input that is the same along a row. A small one is copied, so that it stays in registers.
pub struct Value<T> {
    copy: MaybeUninit<T>,
    original: *const T,
}

impl<T: Data> Value<T> {
    const IS_COPIED: bool = size_of::<T>() <= 128 || !T::TY.is_flat;

    /// # Safety
    /// `original` stays valid while the row runs.
    #[inline(always)]
    unsafe fn new(original: *const T) -> Value<T> {
        if const { !T::TY.is_flat } {
            // SAFETY: as the caller promises. A param is stored in the layout of its `Ty`.
            return Value { copy: MaybeUninit::new(unsafe { T::unflatten(original.cast()) }), original };
        }
        Value {
            // SAFETY: as the caller promises.
            copy: if Self::IS_COPIED { MaybeUninit::new(unsafe { *original }) } else { MaybeUninit::uninit() },
            original,
        }
    }

    #[inline(always)]
    pub fn get(&self) -> &T {
        // SAFETY: a small value has been copied, which includes every position and window. A large one is still valid.
        unsafe { if Self::IS_COPIED { self.copy.assume_init_ref() } else { &*self.original } }
    }
}

/// Something that `at`, `at3`, `get` and `center` read.
pub trait Readable: Copy {
    type Pixel;
    unsafe fn read<const EXACT: bool>(self, at: [i32; 3], site: Site, cursor: &mut Cursor<EXACT>) -> Self::Pixel;
}

/// A `Window` in generated code: rows that the back end has already extended by the border. They are planar if their
/// pixels can be.
#[derive(Clone, Copy)]
pub struct Taps<T> {
    rows: *const *const u8,
    slice_step: isize,
    pub(super) radius: [i32; 3],
    stride: usize,
    /// The column that the row's first position is centred on.
    start: isize,
    pitch: usize,
    pixel: PhantomData<T>,
}

// SAFETY: it only reads, and never leaves the row function that it was bound for.
unsafe impl<T> Send for Taps<T> {}
// SAFETY: as for `Send`.
unsafe impl<T> Sync for Taps<T> {}

impl<T> Taps<T> {
    pub(crate) const UNBOUND: Self =
        Taps { rows: null(), slice_step: 0, radius: [0; 3], stride: 1, start: 0, pitch: 0, pixel: PhantomData };

    /// Some rows of the block, from `first` on, as they are at these offsets. Those must be within the radius.
    #[inline(always)]
    pub(super) unsafe fn within(&self, [dx, dy, dz]: [i32; 3], first: usize, rows: usize) -> Row<T> {
        Row {
            // SAFETY: as the caller promises.
            starts: unsafe { starts(self.entry(dy, dz).add(first), rows) },
            column: self.start + dx as isize,
            stride: self.stride,
            pitch: self.pitch,
            pixel: PhantomData,
        }
    }

    #[inline(always)]
    fn entry(&self, dy: i32, dz: i32) -> *const *const u8 {
        self.rows.wrapping_offset(dz as isize * self.slice_step + dy as isize)
    }

    /// The offsets, with 0 for any that is beyond the radius, which is a fault.
    #[inline(always)]
    pub(super) fn checked<const EXACT: bool>(
        &self,
        [dx, dy, dz]: [i32; 3],
        site: Site,
        cursor: &mut Cursor<EXACT>,
    ) -> [i32; 3] {
        let [rx, ry, rz] = self.radius;
        // Axis by axis, so that the checks of outer loops stay out of inner ones.
        let mut within = |offset: i32, radius: i32| {
            let is_beyond = offset.wrapping_add(radius) as u32 > 2 * radius as u32;
            cursor.check(is_beyond, "a window read beyond its radius", site);
            if is_beyond { 0 } else { offset }
        };
        [within(dx, rx), within(dy, ry), within(dz, rz)]
    }
}

impl<T: Data> Readable for Taps<T> {
    type Pixel = T;

    #[inline(always)]
    unsafe fn read<const EXACT: bool>(self, at: [i32; 3], site: Site, cursor: &mut Cursor<EXACT>) -> T {
        // SAFETY: the checked offsets are within the radius, and the cursor is inside the row.
        unsafe { self.within(self.checked(at, site, cursor), cursor.row, 1).fetch(cursor.x) }
    }
}
