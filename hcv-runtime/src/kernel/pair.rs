//! Two rows of a stencil at once. Their windows overlap, and unaligned loads are most of a small stencil's time.

use super::access::Binder;
use super::code::{Code, Described};
use super::cursor::Cursor;
use super::rows::{Body, MOST_PLANES, Planes, Store};
use super::stats::Stats;
use super::ty::Ty;

/// In operations. Twice a longer body no longer fits in the processor's cache of decoded instructions.
const LONGEST: u64 = 700;

pub(crate) struct Pair<K>(K);

impl<K: Body> Pair<K> {
    /// The windows must share rows, and loads must be a large part of the work.
    pub const fn pays(stats: &Stats) -> bool {
        let tally = &K::CODE.tally;
        matches!(stats.radius[1], Some(1..))
            && stats.stride[1] == 1
            && !tally.needs_lanes
            && !tally.reads_tables
            && !tally.may_fault
            && tally.size() <= LONGEST
            && <K::Store as Store<K::Output>>::PLANES.len() <= MOST_PLANES / 2
    }
}

impl<K: Described> Described for Pair<K> {
    const CODE: &'static Code = K::CODE;
}

impl<K: Body> Body for Pair<K> {
    type Inputs = [K::Inputs; 2];
    type Output = [K::Output; 2];
    type Store = Self;
    const ROWS: usize = 2;

    #[inline(always)]
    unsafe fn bind(binder: &mut Binder<'_>) -> Self::Inputs {
        binder.assume_no_stride();
        // SAFETY: the span has both rows.
        unsafe {
            let upper = K::bind(binder);
            binder.next_row();
            [upper, K::bind(binder)]
        }
    }

    #[inline(always)]
    unsafe fn pixel<const EXACT: bool>(inputs: &Self::Inputs, cursor: &mut Cursor<EXACT>, result: &mut Self::Output) {
        // SAFETY: the cursor is inside the rows.
        unsafe {
            K::pixel(&inputs[0], cursor, &mut result[0]);
            K::pixel(&inputs[1], cursor, &mut result[1]);
        }
    }
}

impl<K: Body> Store<[K::Output; 2]> for Pair<K> {
    const PLANES: &'static [&'static Ty] = <K::Store as Store<K::Output>>::PLANES;

    #[inline(always)]
    unsafe fn store([upper, lower]: &[K::Output; 2], planes: &Planes, x: usize) {
        let [_, _, _, _, _, _, a, b, c, d, e, f] = *planes;
        // SAFETY: the second half of the planes is the lower row's.
        unsafe {
            K::Store::store(upper, planes, x);
            K::Store::store(lower, &[a, b, c, d, e, f, a, b, c, d, e, f], x);
        }
    }
}
