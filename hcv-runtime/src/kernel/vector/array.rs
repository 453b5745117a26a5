//! Arrays at an index that differs between lanes.

use super::gather::{Region, permute};
use super::lanes::{check, each_lane, select};
use super::operations::and;
use super::registers::Registers;
use super::{Mask, Register, Simd, Varying};
use crate::kernel::cursor::Cursor;
use crate::kernel::data::Data;

/// An array of vectors up to this length stays in registers, and each element is compared with the index.
const LONGEST_COMPARED: usize = 16;

#[inline(always)]
pub fn array<T: Data, S: Simd, const N: usize>(elements: [Varying<T, S>; N]) -> Varying<[T; N], S> {
    Varying(elements)
}

#[inline(always)]
pub fn tuple<T: Data, S: Simd>(fields: T::Vector<S>) -> Varying<T, S> {
    Varying(fields)
}

#[inline(always)]
pub fn len<T: Data, S: Simd, const N: usize>(_: &Varying<[T; N], S>) -> usize {
    N
}

/// The index, brought inside an array of `length` elements. It is a fault if that changes a lane that runs.
#[inline(always)]
pub fn checked_index<S: Simd>(
    index: Varying<usize, S>,
    length: usize,
    mask: Mask<S>,
    cursor: &mut Cursor<false>,
) -> Varying<u32, S> {
    let index = index.numbers();
    let low = index.to::<u32>();
    let inside = low.lesser(Varying::of(length - 1));
    // Comparing the halves takes half as many registers as comparing 64 bits.
    let excess = low.xor(inside).or(index.shift_right(32).to());
    check(excess.equal(Varying::of(0)).not().to_mask(), mask, cursor);
    inside
}

/// `array[index]`, where each lane has an array of its own.
#[inline(always)]
pub fn element<T: Data, S: Simd, const N: usize>(
    array: &Varying<[T; N], S>,
    index: Varying<usize, S>,
    mask: Mask<S>,
    cursor: &mut Cursor<false>,
) -> Varying<T, S> {
    let index = checked_index(index, N, mask, cursor);
    if const { N > LONGEST_COMPARED } {
        return each_lane(|lane| array.0[index.lane(lane) as usize].lane(lane));
    }
    let mut chosen = array.0[0];
    for at in 1..N {
        chosen = select(index.equal(Varying::of(at)).to_mask(), array.0[at], chosen);
    }
    chosen
}

/// `array[index] = value`, in the lanes of the mask.
#[inline(always)]
pub fn set_element<T: Data, S: Simd, const N: usize>(
    array: &mut Varying<[T; N], S>,
    index: Varying<usize, S>,
    value: Varying<T, S>,
    mask: Mask<S>,
    cursor: &mut Cursor<false>,
) {
    let index = checked_index(index, N, mask, cursor);
    if const { N > LONGEST_COMPARED } {
        return inlined!(S, {
            for lane in (0..S::LANES).filter(|&lane| mask.lane(lane)) {
                array.0[index.lane(lane) as usize].set_lane(lane, &value.lane(lane));
            }
        });
    }
    for at in 0..N {
        array.0[at] = select(and(mask, index.equal(Varying::of(at)).to_mask()), value, array.0[at]);
    }
}

/// Each lane's distance in bytes from the first of the elements that it could have chosen in a shared value.
pub struct Offsets<S: Simd>(Varying<i32, S>);

impl<S: Simd> Offsets<S> {
    #[inline(always)]
    pub fn none() -> Self {
        Offsets(Varying::of(0))
    }

    /// Gives the first element of a shared array, and notes how far from it each lane's element is.
    #[inline(always)]
    pub fn index<'a, T, const N: usize>(
        array: &'a [T; N],
        index: Varying<usize, S>,
        offsets: &mut Self,
        mask: Mask<S>,
        cursor: &mut Cursor<false>,
    ) -> &'a T {
        offsets.0 = offsets.0.plus(checked_index(index, N, mask, cursor).retype().times(Varying::of(size_of::<T>())));
        &array[0]
    }

    /// Loads each lane's element.
    ///
    /// # Safety
    /// `first` is the part of `whole` that the calls of `index` led to.
    #[inline(always)]
    pub unsafe fn load<W, T: Data>(self, whole: &W, first: &T) -> Varying<T, S> {
        let start = std::ptr::from_ref(whole).cast::<u8>();
        let offsets = self.0.plus(Varying::of(std::ptr::from_ref(first).addr() - start.addr()));
        // SAFETY: every index was inside its array, so each offset leads to a `T` inside `whole`.
        unsafe {
            if const { !T::TY.is_flat } {
                each_lane(|lane| *start.add(offsets.lane(lane) as usize).cast::<T>())
            } else if const { size_of::<W>() <= 2 * S::Set::BYTES && T::TY.widest_number() <= 4 && !T::TY.has_handles() }
            {
                let mut copy: [Register<S>; 2] = std::mem::zeroed();
                copy.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(start, size_of::<W>());
                permute([copy.as_ptr().cast(); 8], offsets)
            } else {
                Region { first: start, bytes: size_of::<W>() }.gather::<T, u8, S>(offsets)
            }
        }
    }
}
