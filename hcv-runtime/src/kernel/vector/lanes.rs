//! What can be done to a vector of any type: filling it, choosing between two, and going through its lanes.

use super::registers::Registers;
use super::{Mask, Simd, Varying, is_bool, is_number};
use crate::kernel::cursor::Cursor;
use crate::kernel::data::{Data, Flat, as_flat};
use std::mem::MaybeUninit;

impl<T: Data, S: Simd> Varying<T, S> {
    /// `lane` is below `S::LANES`.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> T {
        let mut value = MaybeUninit::<T>::uninit();
        let mut room = Flat::<T, S>::uninit();
        let to: *mut u8 = if const { T::TY.is_flat } { value.as_mut_ptr().cast() } else { room.as_mut_ptr().cast() };
        let (from, lane) = (std::ptr::from_ref(self).cast::<u8>(), lane % S::LANES);
        for_each_part!(<T, S> [from: *const u8, to: *mut u8, lane: usize] |P, in_value, in_vector| {
            // SAFETY: each part of a vector is an array with an element for each lane, and a flag is not zero if it is set.
            unsafe {
                if const { is_bool::<P>() } {
                    *to.add(in_value).cast() = *from.add(in_vector).cast::<S::Flag>().add(lane) != S::Flag::BLANK;
                } else {
                    *to.add(in_value).cast() = *from.add(in_vector).cast::<P>().add(lane);
                }
            }
        });
        // SAFETY: every part has been written.
        unsafe { if const { T::TY.is_flat } { value.assume_init() } else { T::unflatten(to) } }
    }

    #[inline(always)]
    pub(super) fn set_lane(&mut self, lane: usize, value: &T) {
        let room = &mut Flat::<T, S>::uninit();
        let (from, to) = (as_flat(value, room), std::ptr::from_mut(self).cast::<u8>());
        let lane = lane % S::LANES;
        for_each_part!(<T, S> [from: *const u8, to: *mut u8, lane: usize] |P, in_value, in_vector| {
            // SAFETY: as in `lane`.
            unsafe {
                if const { is_bool::<P>() } {
                    *to.add(in_vector).cast::<S::Flag>().add(lane) = flag::<S>(*from.add(in_value).cast());
                } else {
                    *to.add(in_vector).cast::<P>().add(lane) = *from.add(in_value).cast();
                }
            }
        });
    }
}

#[inline(always)]
fn flag<S: Simd>(is_set: bool) -> S::Flag {
    if is_set { <S::Flag as super::Lane>::ONES } else { S::Flag::BLANK }
}

#[inline(always)]
pub fn splat<T: Data, S: Simd>(value: T) -> Varying<T, S> {
    #[inline(always)]
    fn parts<T: Data, S: Simd>(value: &T) -> Varying<T, S> {
        let mut vector = MaybeUninit::<Varying<T, S>>::uninit();
        let room = &mut Flat::<T, S>::uninit();
        let (from, to) = (as_flat(value, room), vector.as_mut_ptr().cast::<u8>());
        for_each_part!(<T, S> [from: *const u8, to: *mut u8] |P, in_value, in_vector| {
            // SAFETY: the offsets lead to a `P` and to its vector, which for a handle is an array of lanes.
            unsafe {
                let (from, to) = (from.add(in_value), to.add(in_vector));
                if const { is_number::<P>() } {
                    to.cast::<Varying<P::Lane, S>>().write(Varying::filled(*from.cast()));
                } else if const { is_bool::<P>() } {
                    to.cast::<Varying<S::Flag, S>>().write(Varying::filled(flag::<S>(*from.cast())));
                } else {
                    (0..S::LANES).for_each(|lane| to.cast::<P>().add(lane).write(*from.cast()));
                }
            }
        });
        // SAFETY: every part has been written.
        unsafe { vector.assume_init() }
    }
    inlined!(S, parts(&value))
}

/// Takes `a` in the lanes of the mask, and `b` in the others.
#[inline(always)]
pub fn select<T: Data, S: Simd>(mask: Mask<S>, a: Varying<T, S>, b: Varying<T, S>) -> Varying<T, S> {
    #[inline(always)]
    fn parts<T: Data, S: Simd>(mask: &Mask<S>, a: &Varying<T, S>, mut chosen: Varying<T, S>) -> Varying<T, S> {
        let (mask, from) = (std::ptr::from_ref(mask).cast::<u8>(), std::ptr::from_ref(a).cast::<u8>());
        let to = (&raw mut chosen).cast::<u8>();
        for_each_part!(<T, S> [mask: *const u8, from: *const u8, to: *mut u8] |P, _, in_vector| {
            // SAFETY: the offset leads to a vector of `P` in both.
            unsafe {
                let mask = &*mask.cast::<Mask<S>>();
                let (a, chosen) = (&*from.add(in_vector).cast::<Varying<P, S>>(), &mut *to.add(in_vector).cast::<Varying<P, S>>());
                if const { is_number::<P>() } {
                    *chosen = Varying::<P::Lane, S>::from_mask(*mask).blend(a.numbers(), chosen.numbers()).retype();
                } else if const { is_bool::<P>() } {
                    let flags = mask.retype::<S::Flag>();
                    *chosen = flags.and(a.retype()).or(flags.not().and(chosen.retype())).retype();
                } else {
                    (0..S::LANES).filter(|&lane| mask.lane(lane)).for_each(|lane| chosen.set_lane(lane, &a.lane(lane)));
                }
            }
        });
        chosen
    }
    if const { is_number::<T>() } {
        Varying::<T::Lane, S>::from_mask(mask).blend(a.numbers(), b.numbers()).retype()
    } else {
        inlined!(S, parts(&mask, &a, b))
    }
}

#[inline(always)]
pub fn none<S: Simd>() -> Mask<S> {
    Varying::<S::Flag, S>::unset().retype()
}

/// The lanes of this many columns.
#[inline(always)]
pub(crate) fn first_columns<S: Simd>(count: usize) -> Mask<S> {
    Varying::columns().less(Varying::of(count.min(S::COLUMNS))).to_mask()
}

#[inline(always)]
pub fn any<S: Simd>(mask: Mask<S>) -> bool {
    let flags = mask.retype::<S::Flag>();
    inlined!(S, {
        let mut merged = flags.register(0);
        for index in 1..Varying::<S::Flag, S>::REGISTERS {
            merged =
                S::Set::or::<S::Flag>(merged, flags.register(index), |a, b| if a == S::Flag::BLANK { b } else { a });
        }
        S::Set::any::<S::Flag>(merged)
    })
}

/// Raises the cursor's flag if a lane that runs is bad. The exact form then finds out what is wrong.
#[inline(always)]
pub(crate) fn check<S: Simd>(bad: Mask<S>, mask: Mask<S>, cursor: &mut Cursor<false>) {
    cursor.trouble |= any(super::operations::and(bad, mask));
}

/// The loop over the lanes that an operation with no instruction falls back on. LLVM can often vectorise it.
#[inline(always)]
pub fn each_lane<T: Data, S: Simd>(value: impl Fn(usize) -> T) -> Varying<T, S> {
    inlined!(S, {
        let mut vector = splat::<T, S>(T::BLANK);
        for lane in 0..S::LANES {
            vector.set_lane(lane, &value(lane));
        }
        vector
    })
}

/// As `each_lane`, for scalar code that can fault or that reads by position. It gets a cursor at its lane.
#[inline(always)]
pub fn running_lanes<T: Data, S: Simd>(
    mask: Mask<S>,
    cursor: &mut Cursor<false>,
    value: impl Fn(usize, &mut Cursor<false>) -> T,
) -> Varying<T, S> {
    let first = cursor.afresh();
    let (vector, trouble) = S::Set::outlined(
        #[inline(always)]
        move || {
            let mut vector = splat::<T, S>(T::BLANK);
            let mut cursor = first;
            for lane in (0..S::LANES).filter(|&lane| mask.lane(lane)) {
                cursor.x = first.x + lane % S::COLUMNS;
                cursor.row = lane / S::COLUMNS;
                vector.set_lane(lane, &value(lane, &mut cursor));
            }
            (vector, cursor.trouble)
        },
    );
    cursor.trouble |= trouble;
    vector
}
