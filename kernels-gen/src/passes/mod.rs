//! Checks, analyses and rewrites of the IR, in the order in which they run.
//!
//! The first three serve both back ends:
//!
//! 1. `offsets` refuses a literal offset beyond the radius.
//! 2. `reach` removes the check from each read that provably stays within the radius.
//! 3. `fast_math` fuses products into sums and approximates division, in kernels that ask for it.
//!
//! The others serve only the CPU, so `emit` calls them:
//!
//! 4. `unroll` expands short loops with literal bounds. An OpenCL compiler does that itself when told to.
//! 5. `speculate` moves window reads out of branches.
//! 6. `interleave` writes four rows of a long stencil statement by statement.
//! 7. `uniformity` finds the variables and jumps that can differ between lanes.
//! 8. `along` finds the table reads that stay in one row.
//!
//! Each module opens with an example in the notation of `crate::print`.

mod along;
mod fast_math;
mod interleave;
mod offsets;
mod reach;
mod speculate;
mod uniformity;
mod unroll;

pub use along::read_along_rows;
pub use fast_math::relax_floats;
pub use interleave::interleave;
pub use offsets::{LiteralOffset, check_literal_offsets, literal_offsets};
pub use reach::prove_reads;
pub use speculate::speculate_reads;
pub use uniformity::{Uniformity, index_and_bound_inputs};
pub use unroll::{unroll, unrolls};
