//! Values for a block of pixels, as the lane form holds them.

use super::cursor::Cursor;
use super::data::Data;

/// Four AVX-512 vectors of `f32`, which hides latency, and one of `u8`.
pub const LANES: usize = 64;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lanes<T: Data>(pub T::Spread);

impl<T: Data> Lanes<T> {
    pub const ZERO: Lanes<T> = Lanes(T::BLANK_SPREAD);

    #[inline(always)]
    pub fn get(&self, lane: usize) -> T {
        let mut value = T::BLANK;
        T::read_lane(&self.0, lane, &mut value);
        value
    }

    /// Reads what a later statement may overwrite. In a branch that is a masked load, which LLVM 22 moves past the
    /// store if its value goes straight to the branch's end. So it is mixed with a zero, and one that differs between
    /// reads, or LLVM would mix once after the branch.
    #[inline(always)]
    pub fn get_old(&self, lane: usize, is_in_branch: bool, read: usize, cursor: &Cursor<false>) -> T {
        let mut value = self.get(lane);
        if is_in_branch {
            T::mix(&mut value, ((cursor.zero as i64).wrapping_add(read as i64) >> 32) as u64);
        }
        value
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: T) {
        T::write_lane(&mut self.0, lane, &value, 0);
    }

    /// Stores a value that may be the old one. Unless a zero that it cannot see is mixed in, LLVM makes that a masked
    /// store, which is many times slower.
    #[inline(always)]
    pub fn update(&mut self, lane: usize, value: T, cursor: &Cursor<false>) {
        T::write_lane(&mut self.0, lane, &value, cursor.zero);
    }

    #[inline(always)]
    pub fn splat(value: T) -> Lanes<T> {
        let mut lanes = Lanes::ZERO;
        for lane in 0..LANES {
            lanes.set(lane, value);
        }
        lanes
    }
}

/// For each lane, the block whose end it waits for, or 0 while it runs.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Mask([u32; LANES]);

impl Mask {
    pub const ALL: Mask = Mask([0; LANES]);

    #[inline(always)]
    pub fn get(&self, lane: usize) -> u32 {
        self.0[lane]
    }

    /// As `Lanes::update`.
    #[inline(always)]
    pub fn update(&mut self, lane: usize, block: u32, cursor: &Cursor<false>) {
        self.0[lane] = block ^ cursor.zero as u32;
    }

    #[inline(always)]
    pub fn resume(&mut self, block: u32, cursor: &Cursor<false>) {
        for waiting in &mut self.0 {
            *waiting = if *waiting == block { 0 } else { *waiting } ^ cursor.zero as u32;
        }
    }

    #[inline(always)]
    pub fn is_idle(&self) -> bool {
        let mut running = false;
        for &waiting in &self.0 {
            running |= waiting == 0;
        }
        !running
    }

    /// A helper numbers its own blocks, so lanes that wait in the caller get a number that none has.
    #[inline(always)]
    pub fn for_callee<const MASKED: bool>(&self) -> Mask {
        let mut mask = Mask::ALL;
        for lane in 0..LANES {
            mask.0[lane] = if MASKED && self.0[lane] != 0 { u32::MAX } else { 0 };
        }
        mask
    }
}

/// An argument to a helper's lane form.
pub trait Operand<T: Data> {
    const SHARED: bool;
    fn at(&self, lane: usize) -> T;
    fn lanes(&self) -> Lanes<T>;
}

/// An argument that is the same in all lanes.
pub struct Shared<T>(pub T);

impl<T: Data> Operand<T> for Shared<T> {
    const SHARED: bool = true;

    #[inline(always)]
    fn at(&self, _: usize) -> T {
        self.0
    }

    #[inline(always)]
    fn lanes(&self) -> Lanes<T> {
        Lanes::splat(self.0)
    }
}

impl<T: Data> Operand<T> for &Lanes<T> {
    const SHARED: bool = false;

    #[inline(always)]
    fn at(&self, lane: usize) -> T {
        self.get(lane)
    }

    #[inline(always)]
    fn lanes(&self) -> Lanes<T> {
        **self
    }
}
