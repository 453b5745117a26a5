//! Loads a value for each lane from an address of its own.

use super::lanes::{any, each_lane};
use super::memory::load_run;
use super::registers::Registers;
use super::{Lane, Register, Simd, Varying, is_bool};
use crate::kernel::data::Data;
use std::mem::MaybeUninit;

/// Some memory that lanes load from. It has at least four bytes, and fewer than 2^31 of the units that offsets count.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub first: *const u8,
    pub bytes: usize,
}

/// The part that lies in the low bits of each word.
#[inline(always)]
pub(super) fn part_of<P: Data, W: Lane, S: Simd>(words: Varying<W, S>) -> Varying<P, S> {
    if const { is_bool::<P>() } {
        Varying::of(0).less(words.to::<u8>()).to_mask().retype()
    } else {
        words.to::<<P::Lane as Lane>::Bits>().retype()
    }
}

/// A `W` for each lane, in the low bytes of a `Word`, which is a `u32` or a `u64`.
///
/// # Safety
/// Each offset leads to a `W` that can be read, and that is the whole `Word` if the set has gathers.
#[inline(always)]
unsafe fn words<W: Lane, Word: Lane, Unit: Lane, S: Simd>(
    first: *const u8,
    offsets: Varying<i32, S>,
) -> Varying<Word, S> {
    inlined!(
        S,
        registers!(Word, S, |index| {
            // SAFETY: as the caller promises, and each register's offsets are among those given.
            unsafe { S::Set::gather::<W, Unit>(first, offsets.as_ptr().add(index * S::Set::BYTES / size_of::<Word>())) }
        })
    )
}

/// As `words`, for four neighbouring `u32`s.
#[inline(always)]
unsafe fn quads<Unit: Lane, S: Simd>(first: *const u8, offsets: Varying<i32, S>) -> [Varying<u32, S>; 4] {
    let mut loaded = [Varying::unset(); 4];
    for index in 0..Varying::<u32, S>::REGISTERS {
        // SAFETY: as the caller promises.
        let registers = inlined!(S, unsafe {
            let offsets = offsets.as_ptr().add(index * S::Set::BYTES / 4);
            S::Set::gather_quads(|lane| first.cast::<Unit>().add(S::Set::offset(offsets, lane)).cast())
        });
        (0..4).for_each(|word| loaded[word].set_register(index, registers[word]));
    }
    loaded
}

/// The start and the length of one of the loads that cover some bytes. Each is of 16, 8 or 4.
const fn piece(bytes: usize, index: usize) -> (usize, usize) {
    let start = if index == 0 { 0 } else { piece(bytes, index - 1).0 + piece(bytes, index - 1).1 };
    match bytes.saturating_sub(start) {
        16.. => (start, 16),
        8.. => (start, 8),
        _ => (start, 4),
    }
}

/// The words of one of the pieces of a `V`, which starts at `first`.
///
/// # Safety
/// Each offset leads to as many bytes as the piece has.
#[inline(always)]
pub(super) unsafe fn piece_words<V, Unit: Lane, S: Simd, const INDEX: usize>(
    first: *const u8,
    offsets: Varying<i32, S>,
) -> [Varying<u32, S>; 4] {
    // SAFETY: as the caller promises.
    unsafe {
        if const { piece(size_of::<V>(), INDEX).1 == 16 } {
            quads::<Unit, S>(first, offsets)
        } else if const { piece(size_of::<V>(), INDEX).1 == 8 } {
            let pairs = words::<u64, u64, Unit, S>(first, offsets);
            [pairs.to(), pairs.shift_right(32).to(), Varying::unset(), Varying::unset()]
        } else {
            [words::<u32, u32, Unit, S>(first, offsets); 4]
        }
    }
}

/// Loads a value for each lane in as few pieces as it can, and takes every part from the word that holds it.
///
/// # Safety
/// Each offset leads to a `T`, which has at least 4 bytes. No part has more.
#[inline(always)]
unsafe fn in_words<T: Data, Unit: Lane, S: Simd>(first: *const u8, offsets: Varying<i32, S>) -> Varying<T, S> {
    let mut vector = MaybeUninit::<Varying<T, S>>::uninit();
    // LLVM would not unroll a loop over the pieces. `LARGEST_GATHERED` has no more than these.
    macro_rules! pieces {
        ($($index:literal)+) => {$(
            if const { piece(size_of::<T>(), $index).0 < size_of::<T>() } {
                // SAFETY: as the caller promises.
                unsafe { load_piece::<T, Unit, S, $index>(first, offsets, vector.as_mut_ptr().cast()) };
            }
        )+};
    }
    pieces!(0 1 2 3 4 5);
    // SAFETY: every part lies in one of the pieces.
    unsafe { vector.assume_init() }
}

#[inline(always)]
unsafe fn load_piece<T: Data, Unit: Lane, S: Simd, const INDEX: usize>(
    first: *const u8,
    offsets: Varying<i32, S>,
    to: *mut u8,
) {
    let (start, length) = const { piece(size_of::<T>(), INDEX) };
    // The last word moves back, so that it ends with the bytes.
    let at = start.min(size_of::<T>() - 4);
    // SAFETY: the piece is inside the bytes.
    let loaded = unsafe { piece_words::<T, Unit, S, INDEX>(first.add(at), offsets) };
    let loaded = (&raw const loaded).cast::<u8>();
    for_each_part!(<T, S> [loaded: *const u8, start: usize, length: usize, at: usize, to: *mut u8] |P, in_value, in_vector| {
        if in_value.wrapping_sub(start) < length {
            // SAFETY: `loaded` points to the words, and the offset leads to the part's vector.
            unsafe {
                let words = *loaded.cast::<Varying<u32, S>>().add((in_value - at) / 4);
                let part = part_of(words.shift_right((in_value - at) as u32 % 4 * 8));
                to.add(in_vector).cast::<Varying<P, S>>().write(part);
            }
        }
    });
}

/// As `in_words`, for a value that has parts of 8 bytes.
#[inline(always)]
unsafe fn in_long_words<T: Data, Unit: Lane, S: Simd>(first: *const u8, offsets: Varying<i32, S>) -> Varying<T, S> {
    let mut vector = MaybeUninit::<Varying<T, S>>::uninit();
    let (offsets, to) = ((&raw const offsets).cast::<u8>(), vector.as_mut_ptr().cast::<u8>());
    for_each_part!(<T, S, Unit: Lane> [first: *const u8, offsets: *const u8, to: *mut u8] |P, in_value, in_vector| {
        // SAFETY: the value is whole words, `offsets` points to the offsets, and `in_vector` leads to the part's vector.
        unsafe {
            let words = words::<u64, u64, Unit, S>(first.add(in_value / 8 * 8), *offsets.cast());
            to.add(in_vector).cast::<Varying<P, S>>().write(part_of(words.shift_right(in_value as u32 % 8 * 8)));
        }
    });
    // SAFETY: every part has been written.
    unsafe { vector.assume_init() }
}

/// Each word holds a whole value in its low bytes.
#[inline(always)]
fn unpack<T: Data, S: Simd>(words: Varying<u32, S>) -> Varying<T, S> {
    let mut vector = MaybeUninit::<Varying<T, S>>::uninit();
    let (words, to) = ((&raw const words).cast::<u8>(), vector.as_mut_ptr().cast::<u8>());
    for_each_part!(<T, S> [words: *const u8, to: *mut u8] |P, in_value, in_vector| {
        // SAFETY: `words` points to the words, and the offset leads to the part's vector.
        unsafe {
            let words = (*words.cast::<Varying<u32, S>>()).shift_right(8 * in_value as u32);
            to.add(in_vector).cast::<Varying<P, S>>().write(part_of(words));
        }
    });
    // SAFETY: every part has been written.
    unsafe { vector.assume_init() }
}

/// Beyond this many bytes, a value is quicker to copy lane by lane.
const LARGEST_GATHERED: usize = 64;

impl Region {
    /// # Safety
    /// Every lane's offset, in `Unit`s, leads to a `T` inside the region.
    #[inline(always)]
    pub(super) unsafe fn gather<T: Data, Unit: Lane, S: Simd>(self, offsets: Varying<i32, S>) -> Varying<T, S> {
        // SAFETY: as the caller promises. The word of a small value moves back where it would end beyond the region.
        unsafe {
            if const { T::TY.has_handles() || size_of::<T>() > LARGEST_GATHERED } {
                each_lane(|lane| *self.first.cast::<Unit>().add(offsets.lane(lane) as usize).cast::<T>())
            } else if const { T::TY.widest_number() == 8 } {
                inlined!(S, in_long_words::<T, Unit, S>(self.first, offsets))
            } else if const { size_of::<T>() >= 4 } {
                in_words::<T, Unit, S>(self.first, offsets)
            } else if const { !S::Set::GATHERS && size_of::<T>() == 1 } {
                unpack(words::<u8, u32, Unit, S>(self.first, offsets))
            } else if const { !S::Set::GATHERS && size_of::<T>() == 2 } {
                unpack(words::<u16, u32, Unit, S>(self.first, offsets))
            } else {
                let inside = offsets.lesser(Varying::of((self.bytes - 4) / size_of::<Unit>()));
                let moved_bits = offsets.minus(inside).shift_left(3 + size_of::<Unit>().ilog2());
                unpack(words::<u32, u32, Unit, S>(self.first, inside).shr(moved_bits.and(Varying::of(31)).retype()))
            }
        }
    }

    /// As `gather`, for a region of pixels and their indices.
    #[inline(always)]
    pub(super) unsafe fn pixels<T: Data, S: Simd>(self, indices: Varying<i32, S>) -> Varying<T, S> {
        let offsets = indices.times(Varying::of(const { size_of::<T>() / T::TY.widest_number() }));
        // SAFETY: the caller's condition is the same.
        unsafe {
            match const { T::TY.widest_number() } {
                1 => self.gather::<T, u8, S>(offsets),
                2 => self.gather::<T, u16, S>(offsets),
                4 => self.gather::<T, u32, S>(offsets),
                _ => self.gather::<T, u64, S>(offsets),
            }
        }
    }

    /// As `pixels`, for a region that may be a curve of up to 256 bytes. The widest registers hold all of that.
    #[inline(always)]
    pub(super) unsafe fn entries<T: Data, S: Simd>(self, indices: Varying<i32, S>) -> Varying<T, S> {
        let half = 2 * S::Set::BYTES;
        if const { size_of::<T>() == 1 && S::Set::BYTES == 64 } && (half..=2 * half).contains(&self.bytes) {
            // SAFETY: both halves lie inside the region. They may overlap.
            let (low, high) = unsafe { (self.picked(0, indices), self.picked(self.bytes - half, indices)) };
            return unpack(indices.less(Varying::of(half)).blend(low, high).retype());
        }
        // SAFETY: the caller's condition is the same.
        unsafe { self.pixels(indices) }
    }

    /// The word at each offset that lies within two registers of `start`.
    ///
    /// # Safety
    /// Those registers are inside the region.
    #[inline(always)]
    unsafe fn picked<S: Simd>(self, start: usize, offsets: Varying<i32, S>) -> Varying<i32, S> {
        // SAFETY: as the caller promises.
        let bytes = unsafe { self.first.add(start).cast::<[Register<S>; 2]>().read_unaligned() };
        let offsets = offsets.minus(Varying::of(start));
        inlined!(S, registers!(i32, S, |index| S::Set::permute_unaligned(bytes, offsets.register(index), 0)))
    }

    /// As `pixels`, for indices that often lie close together, as in a shift or a resize. Neighbouring pixels are then
    /// loaded as a run, and permuted if they are not in order.
    #[inline(always)]
    pub(super) unsafe fn near_pixels<T: Data, S: Simd>(self, indices: Varying<i32, S>) -> Varying<T, S> {
        let first = indices.lane(0);
        let run = 2 * S::Set::BYTES / size_of::<T>();
        let registers = Varying::<i32, S>::REGISTERS;
        // SAFETY: each path reads only pixels of the region.
        unsafe {
            if first.abs_diff(indices.lane(S::LANES - 1)) as usize > S::LANES.max(run * registers) {
                return self.pixels(indices);
            }
            inlined!(S, {
                let is_in_order = !any(indices.equal(Varying::filled(first).plus(Varying::columns())).not().to_mask());
                if is_in_order {
                    let start = self.first.cast::<T>().add(first as usize).cast::<u8>().cast_mut();
                    return load_run::<T, S, 1>(&[start; _]);
                }
                match self.permuted(indices) {
                    Some(pixels) => pixels,
                    None => outlined!(S, self.pixels(indices)),
                }
            })
        }
    }

    /// Each register of indices picks from two registers of pixels, which start at the lesser of its ends.
    #[inline(always)]
    unsafe fn permuted<T: Data, S: Simd>(self, indices: Varying<i32, S>) -> Option<Varying<T, S>> {
        if const { T::TY.widest_number() > 4 || size_of::<T>() > 16 || Varying::<i32, S>::REGISTERS > 8 } {
            return None;
        }
        let latest = (self.bytes.checked_sub(2 * S::Set::BYTES)? / size_of::<T>()) as i32;
        let lanes = S::Set::BYTES / 4;
        let start = |index: usize| indices.lane(index * lanes).min(indices.lane(index * lanes + lanes - 1)).min(latest);
        let places = indices.minus(registers!(i32, S, |index| S::Set::splat(start(index))));
        let last = Varying::<u32, S>::of(2 * S::Set::BYTES / size_of::<T>() - 1);
        if any(last.less(places.retype()).to_mask()) {
            return None;
        }
        let mut runs = [self.first; 8];
        for (index, run) in runs.iter_mut().enumerate().take(Varying::<i32, S>::REGISTERS) {
            *run = self.first.wrapping_add(start(index) as usize * size_of::<T>());
        }
        // SAFETY: two registers from each start are inside the region.
        Some(unsafe { permute(runs, places.times(Varying::of(size_of::<T>()))) })
    }
}

/// Picks a value of numbers of up to four bytes for each lane, from the two registers' worth of bytes that start at
/// the run of the lane's register.
///
/// # Safety
/// Those bytes can be read.
#[inline(always)]
pub(super) unsafe fn permute<T: Data, S: Simd>(runs: [*const u8; 8], offsets: Varying<i32, S>) -> Varying<T, S> {
    let mut vector = MaybeUninit::<Varying<T, S>>::uninit();
    let (offsets, to) = ((&raw const offsets).cast::<u8>(), vector.as_mut_ptr().cast::<u8>());
    for_each_part!(<T, S> [runs: [*const u8; 8], offsets: *const u8, to: *mut u8] |P, in_value, in_vector| {
        // SAFETY: as the caller promises. `offsets` points to the offsets, and `in_vector` leads to the part's vector.
        unsafe {
            let bytes = (*offsets.cast::<Varying<u32, S>>()).plus(Varying::of(in_value));
            let indices = bytes.shift_right(2);
            let words = registers!(u32, S, |index| {
                S::Set::permute(runs[index % 8].cast::<[Register<S>; 2]>().read_unaligned(), indices.register(index))
            });
            let words = if size_of::<P>() < 4 { words.shr(bytes.and(Varying::of(3)).shift_left(3)) } else { words };
            to.add(in_vector).cast::<Varying<P, S>>().write(part_of(words));
        }
    });
    // SAFETY: every part has been written.
    unsafe { vector.assume_init() }
}
