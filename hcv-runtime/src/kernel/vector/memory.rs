//! Loads and stores of a block of neighbouring pixels.

use super::lanes::each_lane;
use super::registers::Registers;
use super::shuffle::{self, Channels, Interleaved, Numbers, load_channels, store_channels};
use super::width::MOST_ROWS;
use super::{Register, Simd, Varying, is_bool};
use crate::kernel::data::Data;
use crate::kernel::row::Row;
use std::mem::MaybeUninit;

/// The kernel's stride along x, if that is a literal. Otherwise it is 0, and the stride is looked up in the row.
#[derive(Clone, Copy)]
pub struct Stride<const COLUMNS: usize>;

/// The address of the block's first pixel in each of its rows.
pub(crate) type Starts = [*mut u8; MOST_ROWS];

#[inline(always)]
fn moved(starts: &Starts, bytes: isize) -> Starts {
    let [a, b, c, d] = *starts;
    [a.wrapping_offset(bytes), b.wrapping_offset(bytes), c.wrapping_offset(bytes), d.wrapping_offset(bytes)]
}

/// Where the registers of interleaved channels lie in memory.
struct Pieces<X, S>(X, S);

impl<X: Interleaved, S: Simd> Pieces<X, S> {
    /// The registers of one channel.
    const COUNT: usize = (S::LANES * X::SIZE).div_ceil(S::Set::BYTES);
    /// Of all the channels, for one register of each.
    const BYTES: usize = S::LANES * X::SIZE / Self::COUNT * X::CHANNELS;

    #[inline(always)]
    fn address(starts: &Starts, index: usize) -> *mut u8 {
        let per_row = const { Self::COUNT.div_ceil(S::ROWS) };
        starts[index / per_row % MOST_ROWS].wrapping_add(index % per_row * Self::BYTES)
    }
}

/// Loads every `EVERY`th pixel of rows whose channels are interleaved.
///
/// # Safety
/// Each row holds `EVERY` pixels for each column.
#[inline(always)]
pub(super) unsafe fn load_run<T: Data, S: Simd, const EVERY: usize>(starts: &Starts) -> Varying<T, S> {
    // SAFETY: as the caller promises. A type that shuffles is made of numbers alone, whose vectors are registers.
    unsafe {
        if const { !Numbers::<T, EVERY>::SHUFFLES } {
            return load_lanes(starts, EVERY);
        }
        let bytes = Pieces::<Numbers<T, EVERY>, S>::BYTES;
        let mut vector = MaybeUninit::<Varying<T, S>>::uninit();
        for index in 0..Pieces::<Numbers<T, EVERY>, S>::COUNT {
            let from = Pieces::<Numbers<T, EVERY>, S>::address(starts, index);
            let to = vector.as_mut_ptr().cast::<Register<S>>().add(index).cast::<u8>();
            if const { Numbers::<T, EVERY>::CHANNELS == 1 } {
                to.cast::<Register<S>>().write(shuffle::load(from, bytes));
            } else {
                let channels = load_channels::<S::Set, Numbers<T, EVERY>>(from, bytes);
                let channels = channels.as_ptr().cast::<u8>();
                for_each_part!(<T, S> [channels: *const u8, to: *mut u8] |P, in_value, in_vector| {
                    // SAFETY: a part's offset gives its channel.
                    unsafe { *to.add(in_vector).cast() = *channels.cast::<Register<S>>().add(in_value / size_of::<P>()) }
                });
            }
        }
        vector.assume_init()
    }
}

/// # Safety
/// Each row holds a pixel for each column, `every` pixels apart.
#[inline(always)]
unsafe fn load_lanes<T: Data, S: Simd>(starts: &Starts, every: usize) -> Varying<T, S> {
    // SAFETY: as the caller promises.
    each_lane(|lane| unsafe { *starts[lane / S::COLUMNS % MOST_ROWS].cast::<T>().add(lane % S::COLUMNS * every) })
}

/// # Safety
/// As for `load_run`, with `stride` for `EVERY`.
#[inline(always)]
unsafe fn load_strided<T: Data, S: Simd, const STRIDE: usize>(starts: &Starts, stride: usize) -> Varying<T, S> {
    // SAFETY: as the caller promises.
    unsafe {
        if const { is_bool::<T>() } {
            let bytes = load_strided::<u8, S, STRIDE>(starts, stride);
            return Varying::of(0).less(bytes).to_mask().retype();
        }
        if const { STRIDE > 0 } {
            return load_run::<T, S, STRIDE>(starts);
        }
        match stride {
            1 => load_run::<T, S, 1>(starts),
            2 => load_run::<T, S, 2>(starts),
            _ => load_lanes(starts, stride),
        }
    }
}

/// # Safety
/// Each row has room for a pixel in each column.
#[inline(always)]
unsafe fn store_run<T: Data, S: Simd>(vector: &Varying<T, S>, starts: &Starts) {
    // SAFETY: as in `load_run`.
    unsafe {
        if const { is_bool::<T>() } {
            return store_run(&super::cast::cast::<bool, u8, S>(vector.retype()), starts);
        }
        if const { !Numbers::<T, 1>::SHUFFLES } {
            for lane in 0..S::LANES {
                *starts[lane / S::COLUMNS % MOST_ROWS].cast::<T>().add(lane % S::COLUMNS) = vector.lane(lane);
            }
            return;
        }
        let bytes = Pieces::<Numbers<T, 1>, S>::BYTES;
        for index in 0..Pieces::<Numbers<T, 1>, S>::COUNT {
            let to = Pieces::<Numbers<T, 1>, S>::address(starts, index);
            let from = std::ptr::from_ref(vector).cast::<Register<S>>().add(index).cast::<u8>();
            if const { Numbers::<T, 1>::CHANNELS == 1 } {
                shuffle::store::<Register<S>>(*from.cast(), to, bytes);
            } else {
                let mut registers: Channels<S::Set> = std::mem::zeroed();
                let channels = registers.as_mut_ptr().cast::<u8>();
                for_each_part!(<T, S> [channels: *mut u8, from: *const u8] |P, in_value, in_vector| {
                    // SAFETY: a part's offset gives its channel.
                    unsafe { *channels.cast::<Register<S>>().add(in_value / size_of::<P>()) = *from.add(in_vector).cast() }
                });
                store_channels::<S::Set, Numbers<T, 1>>(registers, to, bytes);
            }
        }
    }
}

/// Carries a stride into the body of `for_each_part`.
trait Strided {
    unsafe fn load<P: Data, S: Simd>(starts: &Starts, stride: usize) -> Varying<P, S>;
}

impl<const STRIDE: usize> Strided for Stride<STRIDE> {
    #[inline(always)]
    unsafe fn load<P: Data, S: Simd>(starts: &Starts, stride: usize) -> Varying<P, S> {
        // SAFETY: the caller's condition is the same.
        unsafe { load_strided::<P, S, STRIDE>(starts, stride) }
    }
}

impl<T> Row<T> {
    /// The block's addresses in one plane, which has the parts of this size at this offset in a pixel.
    #[inline(always)]
    pub(super) fn plane_starts(&self, x: usize, offset: usize, size: usize) -> Starts {
        moved(&self.starts, self.plane_offset(x, offset, size))
    }

    /// The block's addresses for the part at this offset in a pixel, in a row that is planar unless the block is flat.
    #[inline(always)]
    pub(super) fn part_starts<S: Simd>(&self, x: usize, offset: usize, [part, pixel]: [usize; 2]) -> Starts {
        if S::IS_FLAT {
            moved(&self.plane_starts(x, 0, pixel), (offset * S::LANES) as isize)
        } else {
            self.plane_starts(x, offset, part)
        }
    }
}

impl<T: Data> Row<T> {
    /// The block that starts at `x`, from rows that may be planar or interleaved.
    #[inline(always)]
    pub unsafe fn block<S: Simd, const STRIDE: usize>(&self, x: usize, stride: Stride<STRIDE>) -> Varying<T, S> {
        // SAFETY: the back end leaves room for a whole block, and for the pixels that a stride skips after it.
        unsafe {
            if const { T::TY.can_be_planar() && !S::IS_FLAT } && self.pitch == 0 {
                inlined!(S, load_strided::<T, S, STRIDE>(&self.plane_starts(x, 0, size_of::<T>()), self.stride))
            } else {
                self.planar_block(x, stride)
            }
        }
    }

    /// The same, from rows that are planar if their type can be, as those of a window are.
    #[inline(always)]
    pub unsafe fn planar_block<S: Simd, const STRIDE: usize>(&self, x: usize, _: Stride<STRIDE>) -> Varying<T, S> {
        #[inline(always)]
        fn planes<T: Data, S: Simd, K: Strided>(row: Row<()>, x: usize) -> Varying<T, S> {
            let mut vector = MaybeUninit::<Varying<T, S>>::uninit();
            let to = vector.as_mut_ptr().cast::<u8>();
            let pixel = size_of::<T>();
            for_each_part!(<T, S, K: Strided> [row: Row<()>, x: usize, pixel: usize, to: *mut u8] |P, in_value, in_vector| {
                // SAFETY: each part has a plane, with room as in `block`.
                unsafe {
                    let starts = row.part_starts::<S>(x, in_value, [size_of::<P>(), pixel]);
                    to.add(in_vector).cast::<Varying<P, S>>().write(K::load(&starts, row.stride));
                }
            });
            // SAFETY: every part has been written.
            unsafe { vector.assume_init() }
        }
        if const { T::TY.can_be_planar() } {
            inlined!(S, planes::<T, S, Stride<STRIDE>>(self.retype(), x))
        } else {
            // SAFETY: as in `block`.
            inlined!(S, unsafe { load_strided::<T, S, STRIDE>(&self.plane_starts(x, 0, size_of::<T>()), self.stride) })
        }
    }

    /// Stores the block that starts at `x`, in rows that may be planar or interleaved.
    #[inline(always)]
    pub(crate) unsafe fn store_block<S: Simd>(&self, x: usize, vector: &Varying<T, S>) {
        // SAFETY: the block is inside the row.
        unsafe {
            if const { T::TY.can_be_planar() && !S::IS_FLAT } && self.pitch == 0 {
                self.store_interleaved(x, vector);
            } else {
                self.store_planar(x, vector);
            }
        }
    }

    #[inline(always)]
    pub(crate) unsafe fn store_interleaved<S: Simd>(&self, x: usize, vector: &Varying<T, S>) {
        // SAFETY: the block is inside the row.
        inlined!(S, unsafe { store_run(vector, &self.plane_starts(x, 0, size_of::<T>())) });
    }

    /// For rows that are planar if their type can be.
    #[inline(always)]
    pub(crate) unsafe fn store_planar<S: Simd>(&self, x: usize, vector: &Varying<T, S>) {
        #[inline(always)]
        fn planes<T: Data, S: Simd>(row: Row<()>, x: usize, vector: &Varying<T, S>) {
            let from = std::ptr::from_ref(vector).cast::<u8>();
            let pixel = size_of::<T>();
            for_each_part!(<T, S> [row: Row<()>, x: usize, pixel: usize, from: *const u8] |P, in_value, in_vector| {
                // SAFETY: each part has a plane with room for the block.
                unsafe {
                    let starts = row.part_starts::<S>(x, in_value, [size_of::<P>(), pixel]);
                    store_run::<P, S>(&*from.add(in_vector).cast(), &starts);
                }
            });
        }
        if const { T::TY.can_be_planar() } {
            inlined!(S, planes(self.retype(), x, vector));
        } else {
            // SAFETY: the block is inside the row.
            unsafe { self.store_interleaved(x, vector) }
        }
    }
}
