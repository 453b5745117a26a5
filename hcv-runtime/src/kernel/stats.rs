//! What one position of a kernel costs, counted at compile time.

use super::Role;
use super::code::Code;
use crate::data::number::{NUMBERS, Number};
use crate::data::ty::{Form, LARGEST_IN_LANES, Ty};

/// The attribute that a kernel was made with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pattern {
    /// `#[map]`
    Map,
    /// `#[stencil]`
    Stencil,
    /// `#[mapreduce]`
    MapReduce,
    /// `#[scan]`
    Scan,
}

/// A kind of operation in [`Stats`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// Sums, differences, negation and `abs`.
    Add,
    /// Products, `mul_add` and integer powers.
    Multiply,
    /// Quotients, remainders and square roots.
    Divide,
    /// Comparisons, `min`, `max` and `clamp`.
    Compare,
    /// Bitwise operations and shifts.
    Logic,
    /// Casts and rounding, counted under the type that they give.
    Convert,
    /// `exp`, `ln`, `sin` and their kin.
    Math,
}

const OPERATIONS: usize = Operation::Math as usize + 1;

/// What one position of a kernel costs, helpers included. Each kernel has one, as `name::STATS`.
///
/// Both sides of every branch count. A loop's body counts once for each trip when the bounds are constant, and once
/// in all when they are not.
///
/// ```
/// use hcv::prelude::*;
/// use hcv::{Number, Operation, Pattern};
///
/// #[stencil(radius = (1, 0))]
/// fn mean(w: Window<f32>) -> f32 {
///     (w.at(-1, 0) + w.at(1, 0)) * 0.5
/// }
///
/// const STATS: Stats = mean::STATS;
/// assert_eq!((STATS.pattern, STATS.loads, STATS.total_operations()), (Pattern::Stencil, 2, 2));
/// assert_eq!(STATS.operations(Operation::Multiply, Number::F32), 1);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The attribute.
    pub pattern: Pattern,
    /// The window's reach in x, y and z; `None` where it is a `#[param]`.
    pub radius: [Option<usize>; 3],
    /// The distance between the centres of neighbouring outputs.
    pub stride: [usize; 3],
    /// How many outputs are centred on each input.
    pub upsample: [usize; 3],
    /// Reads of pixels, windows and tables.
    pub loads: u64,
    /// The bytes of one pixel from each input image.
    pub bytes_in: usize,
    /// The bytes that the function returns, without padding.
    pub bytes_out: usize,
    /// Two-way choices: `if`, `match` arms, `while`, `&&` and `||`.
    pub branches: u64,
    /// Loops, as written.
    pub loops: u64,
    /// Those of the loops whose trip counts are not known at compile time.
    pub open_loops: u64,
    operations: [[u64; NUMBERS]; OPERATIONS],
}

impl Stats {
    /// How many operations of one kind work on one type.
    #[must_use]
    pub const fn operations(&self, kind: Operation, number: Number) -> u64 {
        self.operations[kind as usize][number as usize]
    }

    /// How many operations there are of all kinds and types.
    #[must_use]
    pub const fn total_operations(&self) -> u64 {
        total(&self.operations)
    }
}

const fn total(operations: &[[u64; NUMBERS]; OPERATIONS]) -> u64 {
    let (mut total, mut cell) = (0, 0);
    while cell < OPERATIONS * NUMBERS {
        total += operations[cell / NUMBERS][cell % NUMBERS];
        cell += 1;
    }
    total
}

#[track_caller]
pub const fn stats(
    pattern: Pattern,
    code: &Code,
    mut inputs: &[(Role, &Ty)],
    result: &Ty,
    radius: [Option<i32>; 3],
    stride: [i32; 3],
    upsample: [i32; 3],
) -> Stats {
    let Tally { operations, loads, branches, loops, open_loops, .. } = code.tally;
    let mut stats = Stats {
        pattern,
        radius: [None; 3],
        stride: [1; 3],
        upsample: [1; 3],
        loads,
        bytes_in: 0,
        bytes_out: result.unpadded_size(),
        branches,
        loops,
        open_loops,
        operations,
    };
    while let [(role, ty), rest @ ..] = inputs {
        stats.loads += matches!(role, Role::Pixel) as u64;
        stats.bytes_in += if role.is_image() { ty.size() } else { 0 };
        inputs = rest;
    }
    let mut axis = 0;
    while axis < 3 {
        assert!(stride[axis] >= 1, "a stride is an integer from 1");
        stats.stride[axis] = stride[axis] as usize;
        assert!(matches!(upsample[axis], 1..=1024), "a factor is an integer from 1 to 1024");
        stats.upsample[axis] = upsample[axis] as usize;
        if let Some(reach) = radius[axis] {
            assert!(reach >= 0, "a radius is an integer from 0");
            stats.radius[axis] = Some(reach as usize);
        }
        assert!(
            code.tally.called_radius[axis] as usize <= if let Some(reach) = stats.radius[axis] { reach } else { 0 },
            "a kernel can call a stencil only if both radii are constant, and its own is at least as large; \
             widen `radius`, or move the shared code into a `#[helper]`"
        );
        axis += 1;
    }
    stats
}

/// The running count that generated constants build, for a helper or a kernel.
#[derive(Clone, Copy)]
pub struct Tally {
    operations: [[u64; NUMBERS]; OPERATIONS],
    /// Those that each pixel pays for: not what folds away or is the same along a row, such as an index's arithmetic.
    pub(crate) paid: [[u64; NUMBERS]; OPERATIONS],
    loads: u64,
    branches: u64,
    loops: u64,
    pub(crate) open_loops: u64,
    /// The bytes of the largest local array, here or in a helper.
    pub(crate) largest_array: usize,
    /// A loop is left after unrolling, here or in a helper.
    pub(crate) has_loops: bool,
    /// Each channel of its result is the same function of that channel of its inputs. Only a kernel's is used.
    pub treats_channels_alike: bool,
    /// Some lanes may leave a loop before others.
    pub has_divergent_loops: bool,
    /// The most bytes that a lane carries from one trip of a loop to the next.
    pub(crate) carried: usize,
    /// Other than by reading a window or a table.
    pub may_fault: bool,
    pub(crate) reads_tables: bool,
    /// A table is read at coordinates that differ between lanes.
    pub(crate) gathers: bool,
    /// One of those reads is not along a row, and so is no plain load.
    pub scatters: bool,
    /// It can tell one NaN from another. The math functions do not count, since they treat all alike.
    pub reads_float_bits: bool,
    /// It has an `f32` division under `fast_math`, the one operation whose result differs between devices.
    pub divides_approximately: bool,
    pub has_fast_math: bool,
    /// It compares structs or enums.
    pub has_trials: bool,
    /// A window may be read in another column and another slice at once.
    pub(crate) reads_diagonally: bool,
    /// A bound on the window offsets by axis; `u32::MAX` when there is none.
    pub(crate) reach: [u32; 3],
    /// The radius that the function's own unchecked reads count on; `u32::MAX` where it comes from a param.
    pub own_radius: [u32; 3],
    /// The greatest of those among all that it calls. A kernel's own radius must cover it.
    called_radius: [u32; 3],
}

/// Counts are estimates, and capped so that no sum or product of them overflows.
const MOST: u64 = 1 << 30;

const fn add(count: &mut u64, more: u64) {
    *count = if *count + more > MOST { MOST } else { *count + more };
}

impl Tally {
    pub const NOTHING: Tally = Tally {
        operations: [[0; NUMBERS]; OPERATIONS],
        paid: [[0; NUMBERS]; OPERATIONS],
        loads: 0,
        branches: 0,
        loops: 0,
        open_loops: 0,
        largest_array: 0,
        has_loops: false,
        treats_channels_alike: false,
        has_divergent_loops: false,
        carried: 0,
        may_fault: false,
        reads_tables: false,
        gathers: false,
        scatters: false,
        reads_float_bits: false,
        divides_approximately: false,
        has_fast_math: false,
        has_trials: false,
        reads_diagonally: false,
        reach: [0; 3],
        own_radius: [0; 3],
        called_radius: [0; 3],
    };

    pub const fn operation(&mut self, kind: Operation, ty: &Ty, operand: &Ty, varies: bool, times: u64) {
        // A user's operator is counted as the call that it is.
        if operand.is_named() && !matches!(kind, Operation::Compare | Operation::Convert) {
            return;
        }
        let (number, from) = (ty.number() as usize, operand.number() as usize);
        add(&mut self.operations[kind as usize][number], times);
        // Rounding looks the same as a cast to the same type, and is rare beside it.
        if varies && !(matches!(kind, Operation::Convert) && number == from) {
            add(&mut self.paid[kind as usize][number], times);
        }
    }

    /// Refuses a conversion that is a user's, but was taken for the language's own.
    #[track_caller]
    pub const fn convert(from: &Ty, to: &Ty) {
        assert!(
            !(from.is_named() || to.is_named()),
            "a kernel cannot see what this conversion gives; write `Type::from(v)`, and put `#[helper]` on its `impl`"
        );
    }

    pub const fn hold(&mut self, array: &Ty) {
        if array.size() > self.largest_array {
            self.largest_array = array.size();
        }
    }

    pub const fn carry(&mut self, bytes: usize) {
        if bytes > self.carried {
            self.carried = bytes;
        }
    }

    /// A value that is written to, or read from an image, is held too.
    pub const fn copy(&mut self, value: &Ty) {
        if !value.fits_lanes() {
            self.hold(value);
        }
    }

    pub(crate) const fn fits_lanes(&self) -> bool {
        self.largest_array <= LARGEST_IN_LANES
    }

    /// The operations on this type that each pixel pays for.
    pub(crate) const fn paid_in(&self, number: Number) -> u64 {
        let (mut count, mut kind) = (0, 0);
        while kind < OPERATIONS {
            count += self.paid[kind][number as usize];
            kind += 1;
        }
        count
    }

    /// Whether a branch that no lane takes may call the function all the same, which is cheaper than a test.
    pub const fn is_harmless(&self) -> bool {
        let is_short = self.size() <= 24 && self.operations[Operation::Math as usize][Number::F32 as usize] == 0;
        is_short && !(self.has_loops || self.may_fault || self.reads_tables || self.loads > 0)
    }

    /// The operations and loads, with every counted loop unrolled.
    pub(crate) const fn size(&self) -> u64 {
        total(&self.operations) + self.loads
    }

    /// Whether the function is so short that the loop around it is most of the cost.
    pub(crate) const fn is_trivial(&self) -> bool {
        self.size() <= 8 && self.open_loops == 0 && !self.has_loops && !self.reads_tables
    }

    pub const fn branch(&mut self, times: u64) {
        add(&mut self.branches, times);
    }

    pub const fn read(&mut self, source: &Ty, reach: [u32; 3], is_diagonal: bool, varies: bool, times: u64) {
        add(&mut self.loads, times);
        self.copy(source.part(0));
        match source.form {
            Form::Window(_) => {
                widen(&mut self.reach, reach);
                self.reads_diagonally |= is_diagonal;
            }
            _ => (self.reads_tables, self.gathers) = (true, self.gathers || varies),
        }
    }

    /// Counts a loop, and gives how many times its body runs.
    pub const fn repeat(&mut self, times: u64, trips: Option<i128>, stays: bool) -> u64 {
        self.loops += 1;
        self.open_loops += trips.is_none() as u64;
        self.has_loops |= stays;
        let mut total = 0;
        add(
            &mut total,
            times
                * match trips {
                    None => 1,
                    Some(..0) => 0,
                    Some(trips) if trips > MOST as i128 => MOST,
                    Some(trips) => trips as u64,
                },
        );
        total
    }

    pub const fn call(&mut self, helper: &Code, times: u64) {
        if helper.name.is_empty() {
            return;
        }
        let (callee, mut cell) = (&helper.tally, 0);
        while cell < OPERATIONS * NUMBERS {
            let (kind, number) = (cell / NUMBERS, cell % NUMBERS);
            add(&mut self.operations[kind][number], callee.operations[kind][number] * times);
            add(&mut self.paid[kind][number], callee.paid[kind][number] * times);
            cell += 1;
        }
        add(&mut self.loads, callee.loads * times);
        add(&mut self.branches, callee.branches * times);
        add(&mut self.loops, callee.loops);
        add(&mut self.open_loops, callee.open_loops);
        if callee.largest_array > self.largest_array {
            self.largest_array = callee.largest_array;
        }
        self.has_loops |= callee.has_loops;
        self.has_divergent_loops |= callee.has_divergent_loops;
        self.carry(callee.carried);
        self.may_fault |= callee.may_fault;
        self.reads_tables |= callee.reads_tables;
        self.gathers |= callee.gathers;
        self.scatters |= callee.scatters;
        self.reads_float_bits |= callee.reads_float_bits;
        self.has_trials |= callee.has_trials;
        self.reads_diagonally |= callee.reads_diagonally;
        widen(&mut self.reach, callee.reach);
        widen(&mut self.called_radius, callee.own_radius);
        widen(&mut self.called_radius, callee.called_radius);
    }
}

const fn widen(bound: &mut [u32; 3], reach: [u32; 3]) {
    let mut axis = 0;
    while axis < 3 {
        if reach[axis] > bound[axis] {
            bound[axis] = reach[axis];
        }
        axis += 1;
    }
}
