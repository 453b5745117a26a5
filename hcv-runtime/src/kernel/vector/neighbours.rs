//! Reads of a table that lie side by side, as in an interpolation. Each lane loads its run of pixels once.
//!
//! A run is gathered, unless the lanes lie close together in one row, as in a resize. Then each register of lanes
//! picks its runs out of a stretch of that row.

use super::gather::{part_of, piece_words};
use super::lanes::any;
use super::operations::and;
use super::registers::Registers;
use super::table::{Coordinates, clamped, local, moved};
use super::{Lane, Mask, Operand, Register, Shared, Simd, Varying, is_bool};
use crate::base::prefetch::prefetch_along;
use crate::data::Border;
use crate::kernel::data::Data;
use crate::kernel::lookup::{LONGEST_RUN, Lookup};
use std::mem::MaybeUninit;

/// The bytes of each lane's run. They are parted only when read, so that LLVM sees a byte's whole way to a wider type.
type Words<S> = [Varying<u32, S>; LONGEST_RUN / 4];

/// Neighbouring pixels of a table, loaded ahead of the reads that are likely to ask for them.
pub struct Run<T: Data, S: Simd, const N: usize> {
    /// Of each lane's first pixel.
    at: Coordinates<S>,
    words: Words<S>,
    pixel: std::marker::PhantomData<T>,
}

const fn fits_run<T: Data, const N: usize>() -> bool {
    T::TY.widest_number() <= 4 && size_of::<[T; N]>() <= LONGEST_RUN
}

/// A stretch must have room for the pixels of all its lanes, and the narrowest registers have no quick permutation.
pub(super) const fn permutes_runs<T: Data, S: Simd, const N: usize>() -> bool {
    fits_run::<T, N>() && size_of::<T>() <= 6 && S::Set::BYTES >= 32
}

/// The size that takes the fewest gathers.
const fn padded_size<V>() -> usize {
    size_of::<V>().next_power_of_two().next_multiple_of(4)
}

#[inline(always)]
pub(super) fn unpacked<T: Data, S: Simd>(words: &Words<S>, place: usize) -> Varying<T, S> {
    let mut vector = MaybeUninit::<Varying<T, S>>::uninit();
    let (from, to) = (words.as_ptr().cast::<u8>(), vector.as_mut_ptr().cast::<u8>());
    let start = place * size_of::<T>();
    for_each_part!(<T, S> [from: *const u8, start: usize, to: *mut u8] |P, in_value, in_vector| {
        let byte = (start + in_value) % LONGEST_RUN;
        // SAFETY: `from` points to the words, which hold that byte, and the offset leads to the part's vector.
        unsafe {
            let word = *from.cast::<Varying<u32, S>>().add(byte / 4);
            to.add(in_vector).cast::<Varying<P, S>>().write(part_of(word.shift_right(byte as u32 % 4 * 8)));
        }
    });
    // SAFETY: every part has been written.
    unsafe { vector.assume_init() }
}

/// Puts a pixel into words that have zeros in its place.
#[inline(always)]
fn pack<T: Data, S: Simd>(pixels: &Varying<T, S>, words: &mut Words<S>, place: usize) {
    let (from, to) = (std::ptr::from_ref(pixels).cast::<u8>(), words.as_mut_ptr().cast::<u8>());
    let start = place * size_of::<T>();
    for_each_part!(<T, S> [from: *const u8, start: usize, to: *mut u8] |P, in_value, in_vector| {
        let byte = (start + in_value) % LONGEST_RUN;
        // SAFETY: the offset leads to the part's vector, and `to` points to the words, which hold that byte.
        unsafe {
            let part = if const { is_bool::<P>() } {
                super::cast::cast::<bool, u32, S>(*from.add(in_vector).cast())
            } else {
                (*from.add(in_vector).cast::<Varying<<P::Lane as Lane>::Bits, S>>()).to::<u32>()
            };
            let word = to.cast::<Varying<u32, S>>().add(byte / 4);
            *word = (*word).or(part.shift_left(byte as u32 % 4 * 8));
        }
    });
}

/// The runs that start at `x` in one row, and whether they are right in every lane of the mask.
///
/// Nothing here branches, so that the runs of several rows share all that depends on the columns alone.
#[inline(always)]
pub(super) unsafe fn permuted<T: Data, S: Simd, const N: usize>(
    table: &Lookup<T>,
    x: Varying<i32, S>,
    [y, z]: [i32; 2],
    mask: Mask<S>,
) -> (Words<S>, bool) {
    /// Stands in for a row that is shorter than a stretch.
    static SPARE: [u8; 128] = [0; _];
    const { assert!(2 * S::Set::BYTES <= 128) };
    let stretch_bytes = 2 * S::Set::BYTES;
    // The last stretch ends with the row, and so may start within a pixel.
    let row_bytes = table.size[0] as usize * size_of::<T>();
    let (row, has_row) = table.row(y, z);
    let is_long = (stretch_bytes..1 << 30).contains(&row_bytes);
    let row = if is_long { row.cast::<u8>() } else { SPARE.as_ptr() };
    let latest = if is_long { (row_bytes - stretch_bytes) as u32 } else { 0 };
    // A negative column is large as an unsigned number, so one minimum keeps the product from wrapping.
    let columns = x.retype::<u32>().lesser(Varying::of(table.size[0]));
    let bytes = columns.times(Varying::of(size_of::<T>()));
    let start = |index: usize| bytes.lane(index * S::Set::BYTES / 4).min(latest);
    let offsets = bytes.minus(registers!(u32, S, |index| S::Set::splat(start(index))));
    let is_beyond = Varying::of(stretch_bytes.saturating_sub(size_of::<[T; N]>())).less(offsets);
    let is_right = !any(and(is_beyond.to_mask(), mask)) & is_long & has_row;
    prefetch_along(row.wrapping_add(start(0) as usize), S::LANES * size_of::<T>());
    let mut words = [Varying::unset(); _];
    for (word, vector) in (0..).zip(&mut words).take(size_of::<[T; N]>().div_ceil(4)) {
        *vector = registers!(u32, S, |index| {
            // SAFETY: a stretch from any start up to the latest lies inside the row.
            let stretch = unsafe { row.add(start(index) as usize).cast::<[Register<S>; 2]>().read_unaligned() };
            if const { size_of::<T>().is_multiple_of(4) } {
                S::Set::permute(stretch, offsets.shift_right(2).plus(Varying::of(word)).register(index))
            } else {
                S::Set::permute_unaligned(stretch, offsets.register(index), word)
            }
        });
    }
    (words, is_right)
}

/// # Safety
/// The padded size of a run can be read at each offset.
#[inline(always)]
unsafe fn gathered<T: Data, Unit: Lane, S: Simd, const N: usize>(
    first: *const u8,
    offsets: Varying<i32, S>,
) -> Words<S> {
    let mut words = [Varying::unset(); _];
    // SAFETY: as the caller promises.
    unsafe {
        words[..4].copy_from_slice(&match const { padded_size::<[T; N]>() } {
            4 => piece_words::<[u8; 4], Unit, S, 0>(first, offsets),
            8 => piece_words::<[u8; 8], Unit, S, 0>(first, offsets),
            _ => piece_words::<[u8; 16], Unit, S, 0>(first, offsets),
        });
        if const { padded_size::<[T; N]>() > 16 } {
            words[4..].copy_from_slice(&piece_words::<[u8; 16], Unit, S, 0>(first.add(16), offsets));
        }
    }
    words
}

/// Loads the run that starts `back` pixels to the left of the coordinates. The border applies to each of its pixels.
///
/// `NEAR` says that the coordinates follow from the position.
#[inline(always)]
pub unsafe fn load_neighbours<
    T: Data,
    S: Simd,
    Y: Operand<i32, S>,
    Z: Operand<i32, S>,
    const N: usize,
    const NEAR: bool,
>(
    table: Lookup<T>,
    x: &Varying<i32, S>,
    y: Y,
    z: Z,
    back: i32,
    mask: Mask<S>,
) -> Run<T, S, N> {
    let at = [x.minus(Varying::filled(back)), y.varying(), z.varying()];
    let run = |words| Run { at, words, pixel: std::marker::PhantomData };
    let (y, z) = (local(y, table.origin[1]), local(z, table.origin[2]));
    let at = [local(&at[0], table.origin[0]).varying(), y.varying(), z.varying()];
    if const { !fits_run::<T, N>() } {
        return run([Varying::unset(); _]);
    }
    if const { NEAR && Y::SHARED && Z::SHARED && permutes_runs::<T, S, N>() } {
        // SAFETY: the table is bound.
        let (words, is_right) = inlined!(S, unsafe { permuted::<T, S, N>(&table, at[0], [y.shared, z.shared], mask) });
        if is_right {
            return run(words);
        }
        std::hint::cold_path();
    }
    let [width, height, depth] = table.size;
    // A negative column is large as an unsigned number, so one minimum brings every run into its row.
    let start = at[0].retype::<u32>().lesser(Varying::of((width - N as i32).max(0))).retype();
    let inside = [start, clamped(y, height), clamped(z, depth)];
    let indices = table.indices(&inside);
    if const { NEAR && !Y::SHARED } {
        table.prefetch_later_rows(&inside, indices);
    }
    let first = indices.lesser(Varying::of((table.bytes - padded_size::<[T; N]>()) / size_of::<T>()));
    let unless_clamping = Varying::of(-i32::from(!matches!(table.border, Border::Clamp)));
    let other_row = at[1].xor(inside[1]).or(at[2].xor(inside[2])).and(unless_clamping);
    let other_pixels =
        at[0].xor(start).or(first.xor(indices)).or(other_row.or(Varying::of(i32::from(width < N as i32))));
    if any(and(other_pixels.equal(Varying::of(0)).not().to_mask(), mask)) {
        // SAFETY: the table is bound.
        return run(apart!(S, unsafe { one_by_one::<T, S, Y, N, NEAR>(table, at, mask) }));
    }
    let offsets = first.times(Varying::of(const { size_of::<T>() / T::TY.widest_number() }));
    // SAFETY: no index is negative, and each was lowered until the padded run ends inside the table.
    run(unsafe {
        match const { T::TY.widest_number() } {
            1 => gathered::<T, u8, S, N>(table.pixels.cast(), offsets),
            2 => gathered::<T, u16, S, N>(table.pixels.cast(), offsets),
            _ => gathered::<T, u32, S, N>(table.pixels.cast(), offsets),
        }
    })
}

/// The runs of a block at the table's edge.
#[inline(always)]
unsafe fn one_by_one<T: Data, S: Simd, Y: Operand<i32, S>, const N: usize, const NEAR: bool>(
    table: Lookup<T>,
    [x, y, z]: Coordinates<S>,
    mask: Mask<S>,
) -> Words<S> {
    let mut words = [Varying::unset(); _];
    for place in 0..N {
        let x = x.plus(Varying::of(place));
        // SAFETY: the table is bound.
        let pixels = unsafe {
            if const { NEAR && Y::SHARED } {
                table.near(&x, Shared(&y.lane(0)), &z, mask)
            } else {
                table.gathered_apart([x, y, z], mask)
            }
        };
        pack(&pixels, &mut words, place);
    }
    words
}

/// A read that takes a pixel of the run, if that is the right one in all lanes. LLVM drops the test where the
/// coordinates are plain sums.
#[inline(always)]
pub unsafe fn read_neighbour<T: Data, S: Simd, const N: usize>(
    table: Lookup<T>,
    x: &Varying<i32, S>,
    y: impl Operand<i32, S>,
    z: impl Operand<i32, S>,
    run: &Run<T, S, N>,
    place: usize,
    mask: Mask<S>,
) -> Varying<T, S> {
    let at = [*x, y.varying(), z.varying()];
    let (x, y, z) = (local(x, table.origin[0]), local(y, table.origin[1]), local(z, table.origin[2]));
    // SAFETY: the table is bound.
    unsafe {
        if const { !fits_run::<T, N>() } {
            table.gathered(x, y, z, mask)
        } else if any(moved(&at, &[run.at[0].plus(Varying::of(place)), run.at[1], run.at[2]])) {
            table.gathered_apart([x.varying(), y.varying(), z.varying()], mask)
        } else {
            unpacked(&run.words, place)
        }
    }
}
