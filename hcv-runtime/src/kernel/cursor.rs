//! Where generated code is in its row, and whether it has faulted.

use crate::data::Pos;

/// A file and a line.
pub type Site = (&'static str, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub(crate) cause: &'static str,
    pub(crate) site: Site,
}

/// Vector code (`EXACT` false) only raises a flag, and its row is then run again in the exact form. That form either
/// finds the fault, or handles the rare operand that the vector code left to it.
#[derive(Clone, Copy)]
pub struct Cursor<const EXACT: bool> {
    /// Of the pixel, or of a block's first lane. Under upsampling, it counts the input's columns.
    pub(crate) x: usize,
    /// The part of `x` that is whole blocks, if the loop keeps count.
    pub(crate) advance: usize,
    /// How many outputs there are for each `x`, and which of them is computed.
    pub(crate) factor: usize,
    pub(crate) phase: usize,
    /// The row of a stack that scalar code is in.
    pub(crate) row: usize,
    pub(crate) trouble: bool,
    pub(crate) fault: Option<Fault>,
}

impl<const EXACT: bool> Cursor<EXACT> {
    pub(crate) const START: Self =
        Cursor { x: 0, advance: 0, factor: 1, phase: 0, row: 0, trouble: false, fault: None };

    #[inline(always)]
    pub fn x(&self) -> usize {
        self.x
    }

    /// The `x` of the position, given that of the row's start.
    #[inline(always)]
    pub(crate) fn column(&self, start: Pos) -> i32 {
        start.x.wrapping_add((self.x * self.factor + self.phase) as i32)
    }

    /// A cursor at the same place, with no trouble yet.
    #[inline(always)]
    pub(crate) fn afresh(&self) -> Self {
        Cursor { trouble: false, fault: None, ..*self }
    }

    /// Open loops end once this is true: a made-up value could keep them going for ever.
    #[inline(always)]
    pub fn troubled(&self) -> bool {
        self.trouble
    }

    #[inline(always)]
    pub(crate) fn check(&mut self, bad: bool, cause: &'static str, site: Site) {
        if EXACT && bad && !self.trouble {
            self.fault = Some(Fault { cause, site });
        }
        self.trouble |= bad;
    }
}
