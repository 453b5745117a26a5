//! Where generated code is in its row, and whether it has faulted.

/// A file and a line.
pub type Site = (&'static str, u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fault {
    pub(crate) cause: &'static str,
    pub(crate) site: Site,
}

/// Vector code (`EXACT` false) only raises a flag, and its row is then run again in the exact form. That form either
/// finds the fault, or handles the rare operand that the vector code left to it.
pub struct Cursor<const EXACT: bool> {
    pub(crate) x: usize,
    /// The `x` of lane 0.
    pub(crate) block: usize,
    /// Every table has the `Clamp` border. It is constant in each copy of a row loop.
    pub(crate) tables_clamp: bool,
    /// The instruction set that this clone of the row loop was made for.
    pub(crate) isa: usize,
    /// Hidden from LLVM in the lane form.
    pub(crate) zero: u64,
    pub(crate) trouble: bool,
    pub(crate) fault: Option<Fault>,
}

impl<const EXACT: bool> Cursor<EXACT> {
    pub(crate) const START: Self =
        Cursor { x: 0, block: 0, tables_clamp: false, isa: 0, zero: 0, trouble: false, fault: None };

    #[inline(always)]
    pub fn enter(&mut self, lane: usize) {
        self.x = self.block + lane;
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
