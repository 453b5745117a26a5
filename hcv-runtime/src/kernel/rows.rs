//! The loops that run a kernel along a row. They are generic, so they compile in the user's crate with its code inlined.

use super::access::{Binder, Nearby, Span};
use super::code::Described;
use super::cursor::{Cursor, Fault};
use super::data::Data;
use super::isa::clones;
use super::lanes::{LANES, Lanes};
use super::outputs::Storable;
use crate::data::ty::Ty;
use std::mem::MaybeUninit;

pub trait Body: Described {
    type Inputs;
    type Output: Data;
    type Store: Store<Self::Output>;
    /// The rows that it writes. Each has an equal part of the planes.
    const ROWS: usize = 1;
    /// It overrides `four_pixels`, with the four taking turns.
    const INTERLEAVES: bool = false;

    unsafe fn bind(binder: &mut Binder<'_>) -> Self::Inputs;

    /// Results go by reference, here and in `Store`: by value, a small array becomes one odd-sized integer, which does
    /// not vectorise.
    unsafe fn pixel<const EXACT: bool>(inputs: &Self::Inputs, cursor: &mut Cursor<EXACT>, result: &mut Self::Output);

    /// The same position in four rows.
    #[inline(always)]
    unsafe fn four_pixels<const EXACT: bool>(
        inputs: &[Self::Inputs; 4],
        cursor: &mut Cursor<EXACT>,
        results: &mut [Self::Output; 4],
    ) {
        // SAFETY: the cursor is inside the rows.
        unsafe {
            Self::pixel(&inputs[0], cursor, &mut results[0]);
            Self::pixel(&inputs[1], cursor, &mut results[1]);
            Self::pixel(&inputs[2], cursor, &mut results[2]);
            Self::pixel(&inputs[3], cursor, &mut results[3]);
        }
    }

    /// The lane form, which a body that may hold a loop overrides.
    #[inline(always)]
    unsafe fn block(inputs: &Self::Inputs, cursor: &mut Cursor<false>) -> Lanes<Self::Output> {
        let (mut results, mut result) = (Lanes::ZERO, Self::Output::BLANK);
        for lane in 0..LANES {
            cursor.enter(lane);
            // SAFETY: the whole block is inside the row.
            unsafe { Self::pixel(inputs, cursor, &mut result) };
            results.set(lane, result);
        }
        results
    }
}

/// The first pixel of each output row.
pub type Planes = [*mut u8; MOST_PLANES];
pub(super) const MOST_PLANES: usize = 12;

/// How a result is laid out in rows.
pub trait Store<R> {
    const PLANES: &'static [&'static Ty];
    unsafe fn store(result: &R, planes: &Planes, x: usize);
}

/// A tuple's fields go to planes of their own.
pub struct Split;

/// The result goes to one plane, for a reduction to combine.
pub struct Whole;

impl<R: Storable> Store<R> for Split {
    const PLANES: &'static [&'static Ty] = R::PLANES;

    #[inline(always)]
    unsafe fn store(result: &R, planes: &Planes, x: usize) {
        // SAFETY: the caller's condition is the same.
        unsafe { result.store(planes, x) }
    }
}

impl<R: Data> Store<R> for Whole {
    const PLANES: &'static [&'static Ty] = &[R::TY];

    #[inline(always)]
    unsafe fn store(result: &R, planes: &Planes, x: usize) {
        // SAFETY: the plane holds a row of `R`, and `x` is inside it.
        unsafe { *planes[0].cast::<R>().add(x) = *result }
    }
}

/// Takes an instruction set and a row of the span. True means that the row must be run again by `exact`.
pub(crate) type Vector = unsafe fn(usize, &Span, usize) -> bool;

pub(crate) struct Rows {
    pub vector: Vector,
    /// Gives the first fault of the row, with its distance from the row's start.
    pub exact: unsafe fn(&Span, usize) -> Option<(usize, Fault)>,
    /// The fewest pixels that run as vectors.
    pub shortest: usize,
}

impl Rows {
    pub(crate) const fn of<K: Body>() -> Rows {
        let shortest =
            if K::CODE.tally.needs_lanes { LANES } else { pixels_per_vector(<K::Store as Store<K::Output>>::PLANES) };
        Rows { vector: vector::<K>, exact: exact::<K>, shortest }
    }
}

type Bytes = [MaybeUninit<u8>];

#[inline(always)]
pub(super) unsafe fn output<'a, K: Body>(span: &Span, row: usize, plane: usize) -> &'a mut Bytes {
    let (row, plane) = (row + plane / (MOST_PLANES / K::ROWS), plane % (MOST_PLANES / K::ROWS));
    let Some(ty) = <K::Store as Store<K::Output>>::PLANES.get(plane) else { return &mut [] };
    // SAFETY: each output lists a writable row of `length` pixels, which no input or other output overlaps.
    unsafe {
        let first = *(*span.outputs.add(plane)).data.cast::<*mut MaybeUninit<u8>>().add(row);
        std::slice::from_raw_parts_mut(
            first.wrapping_add(span.position.x as usize * ty.size()),
            span.length * ty.size(),
        )
    }
}

macro_rules! with_planes {
    ($($name:ident $index:literal)+) => {
        pub(crate) unsafe fn vector<K: Body>(isa: usize, span: &Span, row: usize) -> bool {
            // SAFETY: the back end bound the span.
            unsafe { vector_row::clone::<K>(isa, span, row, $(output::<K>(span, row, $index)),+) }
        }

        clones!(vector_row<K: Body>(span: &Span, row: usize, $($name: &mut Bytes),+) -> bool);

        #[inline(always)]
        #[allow(clippy::too_many_arguments)]
        unsafe fn vector_row<K: Body>(span: &Span, row: usize, $($name: &mut Bytes),+) -> bool {
            let planes = [$($name.as_mut_ptr().cast()),+];
            // SAFETY: the back end bound the span.
            unsafe {
                if const { K::CODE.tally.reads_tables } {
                    if span.tables_clamp {
                        return sweep::<K>(span, row, &planes, true);
                    }
                }
                sweep::<K>(span, row, &planes, false)
            }
        }
    };
}
with_planes!(p0 0 p1 1 p2 2 p3 3 p4 4 p5 5 p6 6 p7 7 p8 8 p9 9 p10 10 p11 11);

/// A ragged end is covered by going over some pixels twice, which is cheaper than a scalar tail.
#[inline(always)]
unsafe fn sweep<K: Body>(span: &Span, row: usize, planes: &Planes, tables_clamp: bool) -> bool {
    let mut nearby: Nearby = [MaybeUninit::uninit(); _];
    let (mut cursor, length) = (Cursor::<false> { tables_clamp, isa: span.isa, ..Cursor::START }, span.length);
    // SAFETY: the back end bound the span, and every `x` below is less than its length.
    unsafe {
        let (inputs, mut result) = (K::bind(&mut Binder::new(span, row, &mut nearby)), K::Output::BLANK);
        if const { K::CODE.tally.needs_lanes } {
            if length < LANES {
                return true;
            }
            cursor.zero = std::hint::black_box(0);
            let mut start = 0;
            while start < length && !cursor.trouble {
                cursor.block = start.min(length - LANES);
                let results = K::block(&inputs, &mut cursor);
                for lane in 0..LANES {
                    K::Output::read_lane(&results.0, lane, &mut result);
                    K::Store::store(&result, planes, cursor.block + lane);
                }
                start += LANES;
            }
        } else {
            let vector = const { pixels_per_vector(<K::Store as Store<K::Output>>::PLANES) };
            let (mut x, mut end) = (0, if length < vector { length } else { length - length % vector });
            loop {
                // Without this LLVM merges the two loops, and may part them again inside out.
                std::hint::black_box(());
                while x < end {
                    cursor.x = x;
                    K::pixel(&inputs, &mut cursor, &mut result);
                    K::Store::store(&result, planes, x);
                    x += 1;
                }
                if end == length {
                    break;
                }
                (x, end) = (length - vector, length);
            }
        }
    }
    cursor.trouble
}

const fn pixels_per_vector(planes: &[&Ty]) -> usize {
    64 / planes[0].number().size()
}

unsafe fn exact<K: Body>(span: &Span, row: usize) -> Option<(usize, Fault)> {
    let (mut nearby, mut cursor): (Nearby, _) = ([MaybeUninit::uninit(); _], Cursor::<true>::START);
    // SAFETY: the back end bound the span, and `x` is less than its length.
    unsafe {
        let planes = std::array::from_fn(|plane| output::<K>(span, row, plane).as_mut_ptr().cast());
        let (inputs, mut result) = (K::bind(&mut Binder::new(span, row, &mut nearby)), K::Output::BLANK);
        while cursor.x < span.length {
            K::pixel(&inputs, &mut cursor, &mut result);
            if let Some(fault) = cursor.fault {
                return Some((cursor.x, fault));
            }
            K::Store::store(&result, &planes, cursor.x);
            cursor.x += 1;
        }
    }
    None
}
