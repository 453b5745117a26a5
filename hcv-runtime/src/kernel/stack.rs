//! Several rows of a stencil at once. Their windows overlap, and unaligned loads are most of a small stencil's time.

use super::access::Binder;
use super::code::{Code, Described};
use super::cursor::Cursor;
use super::rows::{Body, MOST_PLANES, Planes, Store, Vector, vector};
use super::stats::Stats;
use crate::data::ty::Ty;

/// In operations. Copies of a longer body would not fit in the processor's cache of decoded instructions.
const LONGEST: u64 = 700;

/// The code for several rows, and their number. Their windows must overlap, and loads must be much of the work.
pub(crate) const fn stacked<K: Body>(stats: &Stats) -> Option<(Vector, usize)> {
    let (tally, planes) = (&K::CODE.tally, <K::Store as Store<K::Output>>::PLANES.len());
    let overlaps = matches!(stats.radius[1], Some(1..)) && stats.stride[1] == 1 && stats.upsample[1] == 1;
    if !overlaps || tally.needs_lanes || tally.reads_tables || tally.may_fault || tally.size() > LONGEST {
        None
    } else if K::INTERLEAVES && 4 * planes <= MOST_PLANES {
        Some((vector::<Stack<K, 4>>, 4))
    } else if 2 * planes <= MOST_PLANES {
        Some((vector::<Stack<K, 2>>, 2))
    } else {
        None
    }
}

/// `N` is 2 or 4.
struct Stack<K, const N: usize>(K);

impl<K: Described, const N: usize> Described for Stack<K, N> {
    const CODE: &'static Code = K::CODE;
}

impl<K: Body, const N: usize> Body for Stack<K, N> {
    type Inputs = [K::Inputs; 4];
    type Output = [K::Output; 4];
    type Store = Self;
    const ROWS: usize = N;

    #[inline(always)]
    unsafe fn bind(binder: &mut Binder<'_>) -> Self::Inputs {
        binder.assume_no_stride();
        // SAFETY: the span has all the rows.
        unsafe { binder.four_rows::<K>(N) }
    }

    #[inline(always)]
    unsafe fn pixel<const EXACT: bool>(inputs: &Self::Inputs, cursor: &mut Cursor<EXACT>, result: &mut Self::Output) {
        // SAFETY: the cursor is inside the rows.
        unsafe {
            if const { N == 4 } {
                K::four_pixels(inputs, cursor, result);
            } else {
                K::pixel(&inputs[0], cursor, &mut result[0]);
                K::pixel(&inputs[1], cursor, &mut result[1]);
            }
        }
    }
}

impl<K: Body, const N: usize> Store<[K::Output; 4]> for Stack<K, N> {
    const PLANES: &'static [&'static Ty] = <K::Store as Store<K::Output>>::PLANES;

    #[inline(always)]
    unsafe fn store(results: &[K::Output; 4], planes: &Planes, x: usize) {
        let mut row = 0;
        while row < N {
            let own = std::array::from_fn(|plane| planes[(plane + row * MOST_PLANES / N) % MOST_PLANES]);
            // SAFETY: each row has an equal part of the planes.
            unsafe { K::Store::store(&results[row], &own, x) };
            row += 1;
        }
    }
}
