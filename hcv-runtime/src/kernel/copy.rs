//! Copies of rows between images and rings, which part or join the channels.
//!
//! They are generic, so each is compiled only for the pixels that a user's kernels have.

use super::data::Data;
use super::row::Row;
use super::vector::registers::{Registers, SETS, for_each_set};
use super::vector::shuffle::{self, Channels, Interleaved, Numbers, load_channels, store_channels};

/// A row's first pixel, with the pitch of its planes or 0.
#[derive(Clone, Copy)]
pub struct Place {
    pub(crate) first: *mut u8,
    pub(crate) pitch: usize,
}

/// For each instruction set: takes where to, where from, and a number of pixels.
#[derive(Clone, Copy)]
pub struct CopyRow(pub(crate) [unsafe fn(Place, Place, usize); SETS]);

/// Copies from any row to a planar one, or from one interleaved row to another.
pub const fn loader<T: Data>() -> Option<CopyRow> {
    Some(CopyRow(if T::TY.can_be_planar() { for_each_set!(|Set| load::<T, Set>) } else { [plain::<T>; SETS] }))
}

/// Copies a planar row to an interleaved one.
pub(super) const fn joiner<T: Data>() -> Option<CopyRow> {
    if T::TY.can_be_planar() { Some(CopyRow(for_each_set!(|Set| join::<T, Set>))) } else { None }
}

unsafe fn plain<T>(to: Place, from: Place, count: usize) {
    // SAFETY: both rows have the pixels.
    unsafe { to.first.copy_from_nonoverlapping(from.first, count * size_of::<T>()) }
}

unsafe fn one_by_one<T: Data>(to: Place, from: Place, count: usize) {
    let (to, from) = (Row::<T>::new(to.first, to.pitch), Row::<T>::new(from.first, from.pitch));
    // SAFETY: both rows have the pixels.
    (0..count).for_each(|x| unsafe { to.store(x, &from.fetch(x)) });
}

/// Runs the body for the first column of each register's worth of pixels. The last goes over some pixels twice.
macro_rules! for_each_register {
    ($set:ty, $count:expr, $size:expr, |$x:ident| $body:expr) => {
        <$set>::outlined(
            #[inline(always)]
            move || {
                let lanes = <$set>::BYTES / $size;
                for start in (0..$count).step_by(lanes) {
                    let $x = start.min($count - lanes);
                    $body
                }
            },
        )
    };
}

unsafe fn load<T: Data, I: Registers>(to: Place, from: Place, count: usize) {
    let size = Numbers::<T, 1>::SIZE;
    // SAFETY: both rows have the pixels, and each register's worth is among them.
    unsafe {
        if to.pitch == 0 {
            return plain::<T>(to, from, count);
        }
        if const { !Numbers::<T, 1>::SHUFFLES } || from.pitch != 0 || count * size < I::BYTES {
            return one_by_one::<T>(to, from, count);
        }
        for_each_register!(I, count, size, |x| {
            let channels = load_channels::<I, Numbers<T, 1>>(from.first.add(x * size_of::<T>()), usize::MAX);
            for (channel, &register) in channels.iter().enumerate().take(Numbers::<T, 1>::CHANNELS) {
                shuffle::store(register, to.first.add((channel * to.pitch + x) * size), I::BYTES);
            }
        });
    }
}

unsafe fn join<T: Data, I: Registers>(to: Place, from: Place, count: usize) {
    let size = Numbers::<T, 1>::SIZE;
    // SAFETY: both rows have the pixels, and each register's worth is among them.
    unsafe {
        if const { !Numbers::<T, 1>::SHUFFLES } || count * size < I::BYTES {
            return one_by_one::<T>(to, from, count);
        }
        for_each_register!(I, count, size, |x| {
            let mut channels: Channels<I> = std::mem::zeroed();
            for (channel, register) in channels.iter_mut().enumerate().take(Numbers::<T, 1>::CHANNELS) {
                *register = shuffle::load(from.first.add((channel * from.pitch + x) * size), I::BYTES);
            }
            store_channels::<I, Numbers<T, 1>>(channels, to.first.add(x * size_of::<T>()), usize::MAX);
        });
    }
}
