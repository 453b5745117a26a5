//! Reads of a table for a block of pixels.
//!
//! Every lane reads at its coordinates as the `Clamp` border gives them, which is also right for any other border
//! while no lane is outside. Only a block that leaves the table pays for that border.

use super::gather::Region;
use super::lanes::{any, each_lane, select, splat};
use super::memory::load_run;
use super::neighbours::{permuted, permutes_runs, unpacked};
use super::operations::and;
use super::read::{Block, BlockReadable};
use super::{Mask, Operand, Simd, Varying};
use crate::base::prefetch::{prefetch_along, prefetch_line};
use crate::data::Border;
use crate::kernel::access::Readable;
use crate::kernel::data::Data;
use crate::kernel::lookup::Lookup;
use std::mem::MaybeUninit;

pub(super) type Coordinates<S> = [Varying<i32, S>; 3];

/// A coordinate less a table's origin. It is shared if the coordinate was.
#[derive(Clone, Copy)]
pub(super) struct Local<O> {
    at: O,
    origin: i32,
    pub shared: i32,
}

#[inline(always)]
pub(super) fn local<S: Simd, O: Operand<i32, S>>(at: O, origin: i32) -> Local<O> {
    Local { at, origin, shared: if const { O::SHARED } { at.shared().wrapping_sub(origin) } else { 0 } }
}

impl<S: Simd, O: Operand<i32, S>> Operand<i32, S> for Local<O> {
    const SHARED: bool = O::SHARED;

    #[inline(always)]
    fn shared(&self) -> &i32 {
        &self.shared
    }

    #[inline(always)]
    fn varying(self) -> Varying<i32, S> {
        if const { O::SHARED } { splat(self.shared) } else { self.at.varying().minus(Varying::filled(self.origin)) }
    }

    #[inline(always)]
    fn lane(self, lane: usize) -> i32 {
        self.at.lane(lane).wrapping_sub(self.origin)
    }
}

#[inline(always)]
pub(super) fn clamped<S: Simd, O: Operand<i32, S>>(at: O, size: i32) -> Varying<i32, S> {
    if const { O::SHARED } {
        Varying::filled((*at.shared()).min(size - 1).max(0))
    } else {
        at.varying().lesser(Varying::filled(size - 1)).greater(Varying::of(0))
    }
}

#[inline(always)]
pub(super) fn moved<S: Simd>(at: &Coordinates<S>, inside: &Coordinates<S>) -> Mask<S> {
    let difference = at[0].xor(inside[0]).or(at[1].xor(inside[1])).or(at[2].xor(inside[2]));
    difference.equal(Varying::of(0)).not().to_mask()
}

impl<T: Data> BlockReadable for Lookup<T> {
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
        block: Block<'_, S, STRIDE>,
    ) -> Varying<T, S> {
        // SAFETY: the table is bound, vector code sees none that is empty, and the coordinates are clamped into it.
        unsafe {
            if const { X::SHARED && Y::SHARED && Z::SHARED } {
                return splat(self.read([*x.shared(), *y.shared(), *z.shared()], ("", 0), block.2));
            }
            let (x, y, z) = (local(x, self.origin[0]), local(y, self.origin[1]), local(z, self.origin[2]));
            if const { NEAR && Y::SHARED && Z::SHARED && permutes_runs::<T, S, 1>() } {
                let row = [y.shared, z.shared];
                let (words, is_right) = inlined!(S, permuted::<T, S, 1>(&self, x.varying(), row, block.0));
                if is_right {
                    return unpacked(&words, 0);
                }
                std::hint::cold_path();
            }
            if const { !NEAR && Y::SHARED && Z::SHARED } {
                let inside = self.inside(x, y, z);
                let pixels = self.region().entries(self.indices(&inside));
                return self.with_border([x.varying(), y.varying(), z.varying()], &inside, block.0, pixels);
            }
            if NEAR { self.near(x, y, z, block.0) } else { self.gathered(x, y, z, block.0) }
        }
    }

    #[inline(always)]
    unsafe fn read_row<S: Simd>(self, at: [i32; 3], step: usize) -> Option<Varying<T, S>> {
        let [x, y, z] = self.local(at);
        // Neither of these depends on the block, so LLVM works them out once for the row.
        let (row, has_row) = self.row(y, z);
        let starts = if has_row && step <= 2 { (self.size[0] - (step * S::LANES) as i32 + 1).max(0) } else { 0 };
        if x as u32 >= starts as u32 {
            return None;
        }
        let first = row.wrapping_add(x as usize);
        prefetch_along(first.cast(), (S::LANES * size_of::<T>()).min(512));
        let starts = &[first.cast::<u8>().cast_mut(); _];
        // SAFETY: the pixels are inside a row of the table.
        Some(unsafe {
            if step == 1 { inlined!(S, load_run::<T, S, 1>(starts)) } else { inlined!(S, load_run::<T, S, 2>(starts)) }
        })
    }

    #[inline(always)]
    unsafe fn read_edge<S: Simd>(self, at: [i32; 3]) -> Option<Varying<T, S>> {
        // One gather serves these borders, where the others would need two.
        if matches!(self.border, Border::Clamp | Border::Constant(_)) {
            return None;
        }
        let mut pixels = MaybeUninit::<S::Each<T>>::uninit();
        // SAFETY: the table is bound, and the copy writes a pixel for each lane.
        unsafe {
            self.copy_run(self.local(at), pixels.as_mut_ptr().cast(), S::LANES);
            Some(inlined!(S, load_run::<T, S, 1>(&[pixels.as_mut_ptr().cast(); _])))
        }
    }
}

/// All coordinates here are local.
impl<T: Data> Lookup<T> {
    /// The nearest row, and whether that is the one which the border gives.
    #[inline(always)]
    pub(super) fn row(&self, y: i32, z: i32) -> (*const T, bool) {
        let [_, height, depth] = self.size;
        let (row, slice) = (y.min(height - 1).max(0), z.min(depth - 1).max(0));
        let has_row = ((row == y) & (slice == z)) | matches!(self.border, Border::Clamp);
        (self.pixels.wrapping_add(((slice * height + row) * self.stride) as usize), has_row)
    }

    #[inline(always)]
    pub(super) fn region(&self) -> Region {
        Region { first: self.pixels.cast(), bytes: self.bytes }
    }

    #[inline(always)]
    pub(super) fn indices<S: Simd>(&self, [x, y, z]: &Coordinates<S>) -> Varying<i32, S> {
        // The stride of a flat table's slices is never used, and may overflow.
        let slice_stride = self.stride.wrapping_mul(self.size[1]);
        // With a product for each axis, reads that share a coordinate share its product too.
        x.plus(y.times(Varying::filled(self.stride)).plus(z.times(Varying::filled(slice_stride))))
    }

    #[inline(always)]
    fn inside<S: Simd>(
        &self,
        x: impl Operand<i32, S>,
        y: impl Operand<i32, S>,
        z: impl Operand<i32, S>,
    ) -> Coordinates<S> {
        [clamped(x, self.size[0]), clamped(y, self.size[1]), clamped(z, self.size[2])]
    }

    /// The pixels at coordinates that often lie close together.
    #[inline(always)]
    pub(super) unsafe fn near<S: Simd, Y: Operand<i32, S>>(
        self,
        x: impl Operand<i32, S>,
        y: Y,
        z: impl Operand<i32, S>,
        mask: Mask<S>,
    ) -> Varying<T, S> {
        let inside = self.inside(x, y, z);
        let indices = self.indices(&inside);
        if const { !Y::SHARED } {
            self.prefetch_later_rows(&inside, indices);
        }
        // SAFETY: the table is bound, and the coordinates are clamped into it.
        unsafe {
            let pixels = self.region().near_pixels(indices);
            self.with_border([x.varying(), y.varying(), z.varying()], &inside, mask, pixels)
        }
    }

    /// The pixels at any coordinates.
    #[inline(always)]
    pub(super) unsafe fn gathered<S: Simd>(
        self,
        x: impl Operand<i32, S>,
        y: impl Operand<i32, S>,
        z: impl Operand<i32, S>,
        mask: Mask<S>,
    ) -> Varying<T, S> {
        let inside = self.inside(x, y, z);
        // SAFETY: the table is bound, and the coordinates are clamped into it.
        unsafe {
            let pixels = self.region().pixels(self.indices(&inside));
            self.with_border([x.varying(), y.varying(), z.varying()], &inside, mask, pixels)
        }
    }

    /// The same, out of line.
    #[inline(always)]
    pub(super) unsafe fn gathered_apart<S: Simd>(self, [x, y, z]: Coordinates<S>, mask: Mask<S>) -> Varying<T, S> {
        // SAFETY: the table is bound.
        outlined!(S, unsafe { self.gathered(&x, &y, &z, mask) })
    }

    /// A warp crosses the table's rows, which the processor does not foresee. Most keep their angles, so the blocks of
    /// the next rows will read to one side of this one.
    #[inline(always)]
    pub(super) fn prefetch_later_rows<S: Simd>(&self, [x, y, _]: &Coordinates<S>, indices: Varying<i32, S>) {
        let across = |at: &Varying<i32, S>| (at.lane(3) - at.lane(0)) as isize;
        let aside = 3 * (across(x) * self.stride as isize - across(y));
        for lane in (0..S::LANES).step_by(16) {
            let here = self.pixels.wrapping_add(indices.lane(lane) as usize);
            prefetch_line(here.wrapping_offset(aside).cast());
            prefetch_line(here.wrapping_offset(-aside).cast());
        }
    }

    /// The pixels at `at`, from those at `inside`.
    #[inline(always)]
    unsafe fn with_border<S: Simd>(
        self,
        at: Coordinates<S>,
        inside: &Coordinates<S>,
        mask: Mask<S>,
        pixels: Varying<T, S>,
    ) -> Varying<T, S> {
        if matches!(self.border, Border::Clamp) {
            return pixels;
        }
        let outside = and(moved(&at, inside), mask);
        // SAFETY: the table is bound.
        if any(outside) { outlined!(S, unsafe { self.bordered(at, outside, pixels) }) } else { pixels }
    }

    /// Replaces the pixels of the lanes that are outside.
    #[inline(always)]
    unsafe fn bordered<S: Simd>(self, at: Coordinates<S>, outside: Mask<S>, pixels: Varying<T, S>) -> Varying<T, S> {
        // SAFETY: `outside` points to a pixel, and the other reads are at coordinates inside the table.
        unsafe {
            if matches!(self.border, Border::Constant(_)) {
                return select(outside, splat(*self.outside), pixels);
            }
            let [width, height, depth] = self.size;
            let folded = [self.folded(at[0], width), self.folded(at[1], height), self.folded(at[2], depth)];
            let inside = self.inside(&folded[0], &folded[1], &folded[2]);
            if any(and(moved(&folded, &inside), outside)) {
                return each_lane(|lane| self.beyond([at[0].lane(lane), at[1].lane(lane), at[2].lane(lane)]));
            }
            self.region().pixels(self.indices(&inside))
        }
    }

    /// The coordinate after one reflection or one period, which needs no division.
    #[inline(always)]
    fn folded<S: Simd>(&self, at: Varying<i32, S>, size: i32) -> Varying<i32, S> {
        let (flip, below, above) = match self.border {
            Border::Mirror => (-1, 1, size.wrapping_mul(2).wrapping_sub(1)),
            Border::Reflect => (-1, 0, size.wrapping_mul(2)),
            _ => (0, size, -size),
        };
        let flipped = at.xor(Varying::filled(flip));
        let unless_below = at.less(Varying::filled(size)).blend(at, flipped.plus(Varying::filled(above)));
        at.negatives().blend(flipped.plus(Varying::filled(below)), unless_below)
    }
}
