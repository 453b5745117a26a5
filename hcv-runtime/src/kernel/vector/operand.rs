//! An operand whose callee is faster if it knows that all lanes share it.

use super::lanes::splat;
use super::{Simd, Varying};
use crate::kernel::data::Data;

pub trait Operand<T: Data, S: Simd>: Copy {
    const SHARED: bool;
    /// Only for an operand that is `SHARED`.
    fn shared(&self) -> &T;
    fn varying(self) -> Varying<T, S>;
    fn lane(self, lane: usize) -> T;
}

/// A value that is the same in all lanes.
#[derive(Clone, Copy)]
pub struct Shared<'a, T>(pub &'a T);

impl<T: Data, S: Simd> Operand<T, S> for Shared<'_, T> {
    const SHARED: bool = true;

    #[inline(always)]
    fn shared(&self) -> &T {
        self.0
    }

    #[inline(always)]
    fn varying(self) -> Varying<T, S> {
        splat(*self.0)
    }

    #[inline(always)]
    fn lane(self, _: usize) -> T {
        *self.0
    }
}

impl<T: Data, S: Simd> Operand<T, S> for &Varying<T, S> {
    const SHARED: bool = false;

    fn shared(&self) -> &T {
        unreachable!("only a shared operand has one value")
    }

    #[inline(always)]
    fn varying(self) -> Varying<T, S> {
        *self
    }

    #[inline(always)]
    fn lane(self, lane: usize) -> T {
        Varying::lane(self, lane)
    }
}
