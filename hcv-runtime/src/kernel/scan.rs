//! Scans. Along y or z, the state is one more plane that is read and written, so the usual row loops serve and run
//! across x as vectors. Along x, the state stays in registers and the row is serial.

use super::access::{Binder, Nearby, Span};
use super::cursor::{Cursor, Fault};
use super::data::Data;
use super::isa::clones;
use super::outputs::Storable;
use super::rows::{Body, MOST_PLANES, Planes, Rows, Store, output};
use crate::data::ty::Ty;
use std::mem::MaybeUninit;

#[diagnostic::on_unimplemented(message = "a scan returns its next state with its output, `(S, R)`, not `{Self}`")]
pub trait Scanned: Data {
    type State: Data;
    type Outputs: Storable;
    fn parts(&self) -> (&Self::State, &Self::Outputs);
}

impl<S: Data, R: Storable> Scanned for (S, R) {
    type State = S;
    type Outputs = R;

    #[inline(always)]
    fn parts(&self) -> (&S, &R) {
        (&self.0, &self.1)
    }
}

pub trait Scan: Body<Output: Scanned> {}

impl<K: Body<Output: Scanned>> Scan for K {}

/// The outputs go to their planes, and the state to one more.
pub struct Carry;

impl<T: Scanned> Store<T> for Carry {
    const PLANES: &'static [&'static Ty] = {
        let all: &'static [&'static Ty; MOST_PLANES] = &const { with_state(T::Outputs::PLANES, T::State::TY) };
        all.split_at(T::Outputs::PLANES.len() + 1).0
    };

    #[inline(always)]
    unsafe fn store(result: &T, planes: &Planes, x: usize) {
        let (state, outputs) = result.parts();
        // SAFETY: each plane holds a row of its type, and `x` is inside it.
        unsafe {
            outputs.store(planes, x);
            *planes[T::Outputs::PLANES.len()].cast::<T::State>().add(x) = *state;
        }
    }
}

const fn with_state(outputs: &[&'static Ty], state: &'static Ty) -> [&'static Ty; MOST_PLANES] {
    assert!(outputs.len() < MOST_PLANES, "a scan gives at most 11 images");
    let mut all = [state; MOST_PLANES];
    all.split_at_mut(outputs.len()).0.copy_from_slice(outputs);
    all
}

pub(super) const fn serial_rows<K: Scan>() -> Rows {
    Rows { vector: quick_row::clone::<K>, exact: exact_row::<K>, shortest: 1 }
}

clones!(quick_row<K: Scan>(span: &Span, row: usize) -> bool);

#[inline(always)]
unsafe fn quick_row<K: Scan>(span: &Span, row: usize) -> bool {
    let mut cursor = Cursor::<false>::START;
    // SAFETY: the back end bound the span.
    unsafe { walk::<K, false>(span, row, &mut cursor) };
    cursor.trouble
}

unsafe fn exact_row<K: Scan>(span: &Span, row: usize) -> Option<(usize, Fault)> {
    let mut cursor = Cursor::<true>::START;
    // SAFETY: the back end bound the span.
    unsafe { walk::<K, true>(span, row, &mut cursor) };
    cursor.fault.map(|fault| (cursor.x, fault))
}

/// Stops at the first trouble.
#[inline(always)]
unsafe fn walk<K: Scan, const EXACT: bool>(span: &Span, row: usize, cursor: &mut Cursor<EXACT>) {
    let (mut nearby, Span { length, is_reversed, .. }): (Nearby, _) = ([MaybeUninit::uninit(); _], *span);
    // SAFETY: the span is a whole row, and its first argument points to the first state.
    unsafe {
        let planes = std::array::from_fn(|plane| output::<K>(span, row, plane).as_mut_ptr().cast());
        let mut first = (*span.inputs).data.cast::<<K::Output as Scanned>::State>().read();
        let (state, mut result) = (&raw mut first, K::Output::BLANK);
        let inputs = K::bind(&mut Binder::new(span, row, &mut nearby).carrying(state.cast()));
        for step in 0..length {
            cursor.x = if is_reversed { length - 1 - step } else { step };
            K::pixel(&inputs, cursor, &mut result);
            if cursor.trouble {
                return;
            }
            *state = *result.parts().0;
            result.parts().1.store(&planes, cursor.x);
        }
    }
}
