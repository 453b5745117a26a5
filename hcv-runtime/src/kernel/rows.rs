//! The loops that run a kernel along a row. They are generic, so they compile in the user's crate with its code inlined.

use super::Role;
use super::access::{Binder, Nearby, Span};
use super::code::Described;
use super::copy::CopyRow;
use super::cursor::{Cursor, Fault};
use super::data::Data;
use super::outputs::Store;
use super::stats::Stats;
use super::vector::ops::running_lanes;
use super::vector::phases;
use super::vector::registers::{Registers, SETS, for_each_set};
use super::vector::width::{Demands, Flat, Width, with_width};
use super::vector::{Mask, Simd, Varying, first_columns};
use crate::data::names::Names;
use crate::data::ty::{Form, Ty};
use std::mem::MaybeUninit;

pub trait Body: Described {
    type Inputs;
    type Output: Data;
    type Store: Store<Self::Output>;
    const STATS: Stats;
    /// The type is the pixel's for windows and tables.
    const INPUTS: &'static [(Role, &'static Ty)];
    /// For each input that is read by position, what copies its rows into a ring.
    const LOADERS: &'static [Option<CopyRow>];
    /// Whether the user's crate is compiled with optimisation. Without it, vector code is slower than scalar code.
    const IS_OPTIMISED: bool;

    unsafe fn bind(binder: &mut Binder<'_>) -> Self::Inputs;

    /// The scalar form. The result goes by reference, since by value a small array becomes one odd-sized integer.
    unsafe fn pixel<const EXACT: bool>(inputs: &Self::Inputs, cursor: &mut Cursor<EXACT>, result: &mut Self::Output);

    /// The vector form, for the block that starts at the cursor. A kernel that will not use it does not override it.
    #[inline(always)]
    unsafe fn block<S: Simd>(
        inputs: &Self::Inputs,
        mask: Mask<S>,
        cursor: &mut Cursor<false>,
    ) -> Varying<Self::Output, S> {
        running_lanes(mask, cursor, |_, cursor| {
            let mut result = Self::Output::BLANK;
            // SAFETY: the cursor is inside the row.
            unsafe { Self::pixel(inputs, cursor, &mut result) };
            result
        })
    }
}

/// A kernel's quick code for one instruction set.
#[derive(Clone, Copy)]
pub(crate) struct Sweep {
    /// Takes a span and a row of it. True means that the rows must be run again by `exact`.
    pub run: unsafe fn(&Span, usize) -> bool,
    /// Of a block. Even in a shorter span, the code reads this many columns of its inputs.
    pub columns: usize,
    pub rows: usize,
}

/// One for each instruction set.
pub(crate) type Sweeps = Option<[Sweep; SETS]>;

pub(crate) struct Rows {
    pub quick: Sweeps,
    /// For spans that have room for a larger block. A stack covers several rows of a stencil, whose windows overlap, so
    /// it saves loads. A long block shares each trip of a loop between more pixels.
    pub large: Sweeps,
    /// For interleaved rows, if the kernel does the same to every channel.
    pub flat: Sweeps,
    /// Gives the first fault of the row, with its distance from the row's start.
    pub exact: unsafe fn(&Span, usize) -> Option<(usize, Fault)>,
}

impl Rows {
    pub(crate) const fn of<K: Body>() -> Rows {
        let demands = Demands::of(&K::CODE.tally, &K::STATS, K::INPUTS, <K::Store as Store<K::Output>>::PLANES);
        let mut rows = Rows { quick: None, large: None, flat: None, exact: exact::<K> };
        if K::IS_OPTIMISED && !fits_vectors::<K>() {
            rows.quick = Some(for_each_set!(|Set| Sweep { run: scalar::<K, Set>, columns: 1, rows: 1 }));
        } else if K::IS_OPTIMISED {
            rows.quick = Some(for_each_set!(|Set| sweep_of::<K, Set>(demands.width(Set::COUNT))));
            if can_run_flat::<K>() {
                rows.flat = Some(for_each_set!(|Set| flat_sweep_of::<K, Set>(demands.width(Set::COUNT))));
            }
            if let Some(width) = demands.large_width() {
                // Hardly any processor has SSE2 alone, so a user's build is spared its larger block.
                rows.large = Some(for_each_set!(|Set| {
                    sweep_of::<K, Set>(if SETS > 1 && Set::BYTES == 16 { demands.width(Set::COUNT) } else { width })
                }));
            }
        }
        rows
    }

    /// Without the larger and the flat blocks, which only a kernel that stores pixels can use.
    pub(crate) const fn single(self) -> Rows {
        Rows { large: None, flat: None, ..self }
    }
}

/// Whether every value is small enough to have a copy in each lane.
pub(super) const fn fits_vectors<K: Body>() -> bool {
    let mut inputs = K::INPUTS;
    while let [(role, ty), rest @ ..] = inputs {
        if matches!(role, Role::Pixel | Role::State) && !ty.fits_lanes() {
            return false;
        }
        inputs = rest;
    }
    K::CODE.tally.fits_lanes() && K::Output::TY.fits_lanes()
}

const fn is_array_of_numbers(ty: &Ty) -> bool {
    matches!(ty.form, Form::Array(Ty { form: Form::Number(_), names: Names::None, .. }, _))
}

const fn can_run_flat<K: Body>() -> bool {
    let mut inputs = K::INPUTS;
    while let [(role, ty), rest @ ..] = inputs {
        if matches!(role, Role::Pixel | Role::Window) && !is_array_of_numbers(ty) {
            return false;
        }
        inputs = rest;
    }
    K::CODE.tally.treats_channels_alike
        && matches!((K::STATS.stride[0], K::STATS.upsample[0]), (1, 1))
        && is_array_of_numbers(K::Output::TY)
        && K::Output::TY.can_be_planar()
}

const fn flat_sweep_of<K: Body, I: Registers>(width: Width) -> Sweep {
    const fn of<K: Body, S: Simd>() -> Sweep {
        Sweep { run: vector::<K, Flat<S>>, columns: S::COLUMNS, rows: 1 }
    }
    with_width!(width, I, of::<K>)
}

/// The choice is made in a constant, so only the chosen width is compiled.
const fn sweep_of<K: Body, I: Registers>(width: Width) -> Sweep {
    const fn of<K: Body, S: Simd>() -> Sweep {
        match K::STATS.upsample[0] {
            1 => Sweep { run: vector::<K, S>, columns: S::COLUMNS, rows: S::ROWS },
            // The blocks may start at the second column.
            _ => Sweep { run: phases::vector::<K, S>, columns: S::COLUMNS + 1, rows: 1 },
        }
    }
    with_width!(width, I, of::<K>)
}

unsafe fn vector<K: Body, S: Simd>(span: &Span, row: usize) -> bool {
    S::Set::outlined(
        #[inline(always)]
        // SAFETY: the back end bound the span.
        move || unsafe { blocks::<K, S>(span, row) },
    )
}

/// The last block of a row ends with it, and so goes over some pixels twice. That is cheaper than a scalar tail.
#[inline(always)]
unsafe fn blocks<K: Body, S: Simd>(span: &Span, row: usize) -> bool {
    let mut nearby: Nearby = [MaybeUninit::uninit(); _];
    let mut cursor = Cursor::<false>::START;
    let length = span.length;
    // The back end stacks no rows that are shorter than a block.
    let is_short = S::ROWS == 1 && length < S::COLUMNS;
    if S::IS_FLAT && is_short {
        return true;
    }
    let mask = first_columns::<S>(if S::ROWS == 1 { length } else { S::COLUMNS });
    let last = length.saturating_sub(S::COLUMNS);
    // SAFETY: the back end bound the span, with room for a block to be read from each `x` below.
    unsafe {
        let inputs = K::bind(&mut Binder::new(span, row, &mut nearby).covering(S::ROWS));
        let outputs = K::Store::bind(span, row, S::ROWS);
        // The outer loop runs again for a last block that is out of step with the others.
        let mut first = 0;
        loop {
            let mut advance = 0;
            while first + advance <= last {
                cursor.x = first + advance;
                cursor.advance = advance;
                let results = K::block::<S>(&inputs, mask, &mut cursor);
                if is_short {
                    store_lanes::<K, S>(results, outputs, length);
                    break;
                }
                K::Store::store_block(&results, &outputs, first + advance);
                advance += S::COLUMNS;
            }
            if is_short || first + advance >= length {
                return cursor.trouble;
            }
            first = last;
        }
    }
}

/// Stores the first lanes of a block, in a row that is too short for all of them.
#[cold]
#[inline(never)]
unsafe fn store_lanes<K: Body, S: Simd>(
    results: Varying<K::Output, S>,
    outputs: <K::Store as Store<K::Output>>::Rows,
    count: usize,
) {
    // SAFETY: the row has that many pixels.
    (0..count).for_each(|x| unsafe { K::Store::store(&results.lane(x), &outputs, x) });
}

unsafe fn scalar<K: Body, I: Registers>(span: &Span, row: usize) -> bool {
    let mut cursor = Cursor::<false>::START;
    I::outlined(
        #[inline(always)]
        // SAFETY: the back end bound the span.
        || unsafe { pixels::<K, false>(span, row, &mut cursor) },
    );
    cursor.trouble
}

pub(super) unsafe fn exact<K: Body>(span: &Span, row: usize) -> Option<(usize, Fault)> {
    let mut cursor = Cursor::<true>::START;
    // SAFETY: the back end bound the span.
    let x = unsafe { pixels::<K, true>(span, row, &mut cursor) };
    cursor.fault.map(|fault| (x, fault))
}

/// Stops at the first trouble, and gives the number of pixels before it.
#[inline(always)]
unsafe fn pixels<K: Body, const EXACT: bool>(span: &Span, row: usize, cursor: &mut Cursor<EXACT>) -> usize {
    let mut nearby: Nearby = [MaybeUninit::uninit(); _];
    let mut result = K::Output::BLANK;
    // SAFETY: the back end bound the span, and `x` is less than its length.
    unsafe {
        let inputs = K::bind(&mut Binder::new(span, row, &mut nearby));
        let outputs = K::Store::bind(span, row, 1);
        let factor = const { K::STATS.upsample[0] };
        cursor.factor = factor;
        for x in 0..span.length {
            let from_start = x + span.position.x as usize % factor;
            (cursor.x, cursor.phase) = (from_start / factor, from_start % factor);
            K::pixel(&inputs, cursor, &mut result);
            if cursor.trouble {
                return x;
            }
            K::Store::store(&result, &outputs, x);
        }
    }
    span.length
}
