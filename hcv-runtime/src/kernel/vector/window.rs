//! Reads of a window for a block of pixels.

use super::gather::Region;
use super::lanes::{check, running_lanes, select, splat};
use super::memory::load_run;
use super::operations::{and, or};
use super::read::{Block, BlockReadable};
use super::{Mask, Operand, Simd, Varying};
use crate::kernel::access::{Readable, Taps};
use crate::kernel::cursor::Cursor;
use crate::kernel::data::Data;
use crate::kernel::row::Row;
use std::mem::MaybeUninit;

/// Offsets that differ between lanes, but have at most this many combinations, load them all and choose.
const MOST_CHOICES: i32 = 9;

/// The offsets that lanes can have on one axis.
#[derive(Clone, Copy)]
struct Choices<S: Simd> {
    offsets: Varying<i32, S>,
    is_shared: bool,
    least: i32,
    count: i32,
}

impl<S: Simd> Choices<S> {
    #[inline(always)]
    fn of<O: Operand<i32, S>>(offset: O, radius: i32, mask: Mask<S>, cursor: &mut Cursor<false>) -> Self {
        let offsets = offset.varying();
        if const { O::SHARED } {
            let least = (*offset.shared()).min(radius).max(-radius);
            cursor.trouble |= least != *offset.shared();
            return Choices { offsets, is_shared: true, least, count: 1 };
        }
        let inside = offsets.lesser(Varying::filled(radius)).greater(Varying::filled(-radius));
        check(inside.equal(offsets).not().to_mask(), mask, cursor);
        Choices { offsets: inside, is_shared: false, least: -radius, count: radius.saturating_mul(2).saturating_add(1) }
    }

    /// The lanes that have this offset.
    #[inline(always)]
    fn having(&self, offset: i32) -> Mask<S> {
        if self.is_shared { splat(true) } else { self.offsets.equal(Varying::filled(offset)).to_mask() }
    }

    #[inline(always)]
    fn lane(&self, lane: usize) -> i32 {
        if self.is_shared { self.least } else { self.offsets.lane(lane) }
    }

    /// The lanes whose offset is not that of the first.
    #[inline(always)]
    fn differing(&self) -> Mask<S> {
        super::operations::not(self.having(self.lane(0)))
    }
}

impl<T: Data> BlockReadable for Taps<T> {
    #[inline(always)]
    unsafe fn read_block<
        S: Simd,
        X: Operand<i32, S>,
        Y: Operand<i32, S>,
        Z: Operand<i32, S>,
        const STRIDE: usize,
        const NEAR: bool,
    >(
        self,
        x: X,
        y: Y,
        z: Z,
        Block(mask, stride, cursor): Block<'_, S, STRIDE>,
    ) -> Varying<T, S> {
        // SAFETY: the window is bound, and every offset below is within its radius.
        unsafe {
            if const { X::SHARED && Y::SHARED && Z::SHARED } {
                let at = self.checked([*x.shared(), *y.shared(), *z.shared()], ("", 0), cursor);
                return self.within(at, 0, S::ROWS).planar_block(cursor.x, stride);
            }
            let x = Choices::of(x, self.radius[0], mask, cursor);
            let y = Choices::of(y, self.radius[1], mask, cursor);
            let z = Choices::of(z, self.radius[2], mask, cursor);
            let count = x.count.saturating_mul(y.count).saturating_mul(z.count);
            let column = cursor.x;
            if count > MOST_CHOICES {
                return outlined!(S, self.scattered([x, y, z], column, Block(mask, stride, &mut { Cursor::START })));
            }
            let mut pixels = self.within([x.least, y.least, z.least], 0, S::ROWS).planar_block(column, stride);
            for choice in 1..count {
                let at = [
                    x.least + choice % x.count,
                    y.least + choice / x.count % y.count,
                    z.least + choice / x.count / y.count,
                ];
                let lanes = and(and(x.having(at[0]), y.having(at[1])), z.having(at[2]));
                pixels = select(lanes, self.within(at, 0, S::ROWS).planar_block(column, stride), pixels);
            }
            pixels
        }
    }

    #[inline(always)]
    unsafe fn read_plane<E: Data, S: Simd, const STRIDE: usize>(
        self,
        at: [i32; 3],
        is_within: bool,
        channel: usize,
        Block(_, stride, cursor): &mut Block<'_, S, STRIDE>,
    ) -> Option<Varying<E, S>> {
        // SAFETY: the window is bound, and a pixel that has planes has one for the channel.
        unsafe {
            let at = if is_within { at } else { self.checked(at, ("", 0), cursor) };
            let row = self.within(at, 0, S::ROWS);
            if S::IS_FLAT {
                let starts = row.part_starts::<S>(cursor.x, channel * size_of::<E>(), [size_of::<E>(), size_of::<T>()]);
                return Some(inlined!(S, load_run::<E, S, 1>(&starts)));
            }
            Some(row.channel::<E>(channel).planar_block(cursor.x, *stride))
        }
    }
}

impl<T: Data> Taps<T> {
    /// Reads at offsets that have too many combinations to load them all.
    #[inline(always)]
    unsafe fn scattered<S: Simd, const STRIDE: usize>(
        self,
        [x, y, z]: [Choices<S>; 3],
        column: usize,
        Block(mask, stride, cursor): Block<'_, S, STRIDE>,
    ) -> Varying<T, S> {
        let differs = |lanes| super::lanes::any(and(lanes, mask));
        // SAFETY: the window is bound, and the offsets are within its radius.
        unsafe {
            if !differs(or(y.differing(), z.differing())) {
                if !differs(x.differing()) {
                    return self.within([x.lane(0), y.lane(0), z.lane(0)], 0, S::ROWS).planar_block(column, stride);
                }
                // A struct of mixed fields stays interleaved.
                if const { S::ROWS == 1 && (T::TY.parts() == 1 || T::TY.can_be_planar()) } {
                    let row = self.within([x.least, y.lane(0), z.lane(0)], 0, 1);
                    let shifts = x.offsets.minus(Varying::filled(x.least));
                    let indices = shifts.plus(Varying::columns().times(Varying::of(row.stride)));
                    let length = (S::COLUMNS - 1) * row.stride + (x.count - 1) as usize + 1;
                    return gather_planes(row.retype(), column, length, indices);
                }
            }
            cursor.x = column;
            running_lanes(mask, cursor, |lane, cursor| {
                self.read([x.lane(lane), y.lane(lane), z.lane(lane)], ("", 0), cursor)
            })
        }
    }
}

/// # Safety
/// The row is planar or has one part, and has `length` pixels from `x` on. The indices are below `length`.
#[inline(always)]
unsafe fn gather_planes<T: Data, S: Simd>(
    row: Row<()>,
    x: usize,
    length: usize,
    indices: Varying<i32, S>,
) -> Varying<T, S> {
    let mut vector = MaybeUninit::<Varying<T, S>>::uninit();
    let (indices, to) = ((&raw const indices).cast::<u8>(), vector.as_mut_ptr().cast::<u8>());
    for_each_part!(<T, S> [row: Row<()>, x: usize, length: usize, indices: *const u8, to: *mut u8] |P, in_value, in_vector| {
        // SAFETY: as the caller promises. `indices` points to the indices, and `in_vector` leads to the part's vector.
        unsafe {
            let plane = Region { first: row.plane_starts(x, in_value, size_of::<P>())[0], bytes: length * size_of::<P>() };
            to.add(in_vector).cast::<Varying<P, S>>().write(plane.pixels(*indices.cast()));
        }
    });
    // SAFETY: every part has been written.
    unsafe { vector.assume_init() }
}
