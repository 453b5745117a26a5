//! Checks, analyses and rewrites of the IR.
//!
//! 1. `offsets` refuses literal reads beyond the radius.
//! 2. `reach` takes the checks out of reads that are within the radius.
//! 3. `fast_math` contracts and approximates, in kernels that ask for it.
//! 4. `unroll` expands short literal loops, for the CPU only: OpenCL compilers unroll when told to.
//! 5. `speculate` moves window reads out of branches, for the CPU only.
//! 6. `interleave` writes four rows of a long stencil in turns, for the CPU only.
//! 7. `uniformity` separates what all lanes share from what they do not.
//! 8. `along` finds the table reads that stay in one row, for the CPU's lane form only.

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
pub use offsets::{check_literal_offsets, literal_offsets};
pub use reach::prove_reads;
pub use speculate::speculate_reads;
pub use uniformity::{Uniformity, steering_variables};
pub use unroll::{unroll, unrolls};
