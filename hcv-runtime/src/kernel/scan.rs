//! Scans. Along y or z, the state is one more plane that is read and written, so the usual row loops serve and run
//! across x as vectors. Along x, the state stays in registers and each row is serial.

use super::access::{Binder, Nearby, Span};
use super::copy::CopyRow;
use super::cursor::{Cursor, Fault};
use super::data::Data;
use super::outputs::{Storable, Store};
use super::row::Row;
use super::rows::{Body, Rows, Sweep, Sweeps};
use super::vector::registers::{Registers, for_each_set};
use super::vector::{Simd, Varying};
use crate::data::ty::Ty;
use std::mem::MaybeUninit;

/// A tuple has at most this many fields.
const MOST_PLANES: usize = 12;

#[diagnostic::on_unimplemented(message = "a scan returns its next state with its output, `(S, R)`, not `{Self}`")]
pub trait Scanned: Data {
    type State: Data;
    type Outputs: Storable;
    fn parts(&self) -> (&Self::State, &Self::Outputs);
    fn states<V: Simd>(results: &Varying<Self, V>) -> &Varying<Self::State, V>;
    fn outputs<V: Simd>(results: &Varying<Self, V>) -> &Varying<Self::Outputs, V>;
}

impl<S: Data, R: Storable> Scanned for (S, R) {
    type State = S;
    type Outputs = R;

    #[inline(always)]
    fn parts(&self) -> (&S, &R) {
        (&self.0, &self.1)
    }

    #[inline(always)]
    fn states<V: Simd>(results: &Varying<Self, V>) -> &Varying<S, V> {
        &results.0.0
    }

    #[inline(always)]
    fn outputs<V: Simd>(results: &Varying<Self, V>) -> &Varying<R, V> {
        &results.0.1
    }
}

pub trait Scan: Body<Output: Scanned> {}

impl<K: Body<Output: Scanned>> Scan for K {}

/// The outputs go to their planes, and the state to one more.
pub struct Carry;

type Images<T> = <<T as Scanned>::Outputs as Storable>::Layout;

impl<T: Scanned> Store<T> for Carry {
    const PLANES: &'static [&'static Ty] = {
        let all: &'static [&'static Ty; MOST_PLANES] = &const { with_state(Images::<T>::PLANES, T::State::TY) };
        all.split_at(Images::<T>::PLANES.len() + 1).0
    };
    const JOINERS: &'static [Option<CopyRow>] = Images::<T>::JOINERS;
    type Rows = (Row<T::State>, <Images<T> as Store<T::Outputs>>::Rows);

    #[inline(always)]
    unsafe fn bind(span: &Span, row: usize, rows: usize) -> Self::Rows {
        // SAFETY: the span has the rows.
        unsafe { (span.output(Images::<T>::PLANES.len(), row, rows), Images::<T>::bind(span, row, rows)) }
    }

    #[inline(always)]
    unsafe fn store(result: &T, (states, images): &Self::Rows, x: usize) {
        let (state, outputs) = result.parts();
        // SAFETY: `x` is inside the rows.
        unsafe {
            Images::<T>::store(outputs, images, x);
            states.store(x, state);
        }
    }

    #[inline(always)]
    unsafe fn store_block<S: Simd>(results: &Varying<T, S>, (states, images): &Self::Rows, x: usize) {
        // SAFETY: the block is inside the rows.
        unsafe {
            Images::<T>::store_block(T::outputs(results), images, x);
            states.store_planar(x, T::states(results));
        }
    }
}

const fn with_state(outputs: &[&'static Ty], state: &'static Ty) -> [&'static Ty; MOST_PLANES] {
    assert!(outputs.len() < MOST_PLANES, "a scan gives at most 11 images");
    let mut all = [state; MOST_PLANES];
    all.split_at_mut(outputs.len()).0.copy_from_slice(outputs);
    all
}

/// In operations. A longer step keeps the processor busy by itself.
const LONGEST_STACKED: u64 = 40;

pub(super) const fn serial_rows<K: Scan>() -> Rows {
    const fn sweeps<K: Scan, const ROWS: usize>() -> Sweeps {
        Some(for_each_set!(|Set| Sweep { run: quick_rows::<K, Set, ROWS>, columns: 1, rows: ROWS }))
    }
    if !K::IS_OPTIMISED {
        return Rows { quick: None, large: None, flat: None, exact: exact_row::<K> };
    }
    // Each step waits for the one before, so steps of other rows fill the time.
    let large = match <K::Output as Scanned>::State::TY.parts() {
        _ if K::CODE.tally.size() > LONGEST_STACKED || K::STATS.open_loops > 0 => None,
        ..=2 => sweeps::<K, 4>(),
        3..=5 => sweeps::<K, 2>(),
        _ => None,
    };
    Rows { quick: sweeps::<K, 1>(), large, flat: None, exact: exact_row::<K> }
}

unsafe fn quick_rows<K: Scan, I: Registers, const ROWS: usize>(span: &Span, row: usize) -> bool {
    I::outlined(
        #[inline(always)]
        move || {
            let mut cursor = Cursor::<false>::START;
            // SAFETY: the back end bound the span.
            unsafe { walk::<K, false, ROWS>(span, row, &mut cursor) };
            cursor.trouble
        },
    )
}

unsafe fn exact_row<K: Scan>(span: &Span, row: usize) -> Option<(usize, Fault)> {
    let mut cursor = Cursor::<true>::START;
    // SAFETY: the back end bound the span.
    unsafe { walk::<K, true, 1>(span, row, &mut cursor) };
    cursor.fault.map(|fault| (cursor.x, fault))
}

/// One row of a scan along x.
struct Line<K: Scan> {
    inputs: K::Inputs,
    images: <Images<K::Output> as Store<<K::Output as Scanned>::Outputs>>::Rows,
    state: *mut <K::Output as Scanned>::State,
}

impl<K: Scan> Line<K> {
    #[inline(always)]
    unsafe fn bind(span: &Span, row: usize, state: *mut <K::Output as Scanned>::State, nearby: &mut Nearby) -> Self {
        // SAFETY: the span has the row.
        unsafe {
            let inputs = K::bind(&mut Binder::new(span, row, nearby).carrying(state.cast()));
            Line { inputs, images: Images::<K::Output>::bind(span, row, 1), state }
        }
    }

    #[inline(always)]
    unsafe fn step<const EXACT: bool>(&self, cursor: &mut Cursor<EXACT>) {
        let mut result = K::Output::BLANK;
        // SAFETY: the cursor is inside the row, and the state is this row's own.
        unsafe {
            K::pixel(&self.inputs, cursor, &mut result);
            *self.state = *result.parts().0;
            Images::<K::Output>::store(result.parts().1, &self.images, cursor.x);
        }
    }
}

/// Goes along 1, 2 or 4 rows together, and stops at the first trouble.
#[inline(always)]
unsafe fn walk<K: Scan, const EXACT: bool, const ROWS: usize>(span: &Span, row: usize, cursor: &mut Cursor<EXACT>) {
    let Span { length, is_reversed, .. } = *span;
    // SAFETY: the span is these whole rows, and its first argument points to the first state.
    unsafe {
        // Each row has variables of its own, since LLVM would keep an array of them in memory.
        macro_rules! lines {
            ($($line:ident $index:literal)+) => {
                $(
                    let mut nearby: Nearby = [MaybeUninit::uninit(); _];
                    let mut state = MaybeUninit::<<K::Output as Scanned>::State>::uninit();
                    let $line = if const { $index < ROWS } {
                        Some(Line::<K>::bind(span, row + $index, state.write(*(*span.inputs).data.cast()), &mut nearby))
                    } else {
                        None
                    };
                )+
                for step in 0..length {
                    cursor.x = if is_reversed { length - 1 - step } else { step };
                    $(if const { $index < ROWS } && let Some(line) = &$line {
                        line.step(cursor);
                    })+
                    if cursor.trouble {
                        return;
                    }
                }
            };
        }
        lines!(first 0 second 1 third 2 fourth 3);
    }
}
