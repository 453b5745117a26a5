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
//! 5. `narrow` computes wide integers in 16 bits where they fit.
//! 6. `uniformity` finds the variables and jumps that can differ between lanes.
//! 7. `sharing` finds the parameters of a helper that are worth a form in which all lanes share them.
//! 8. `phases` finds the remainders of the column that all lanes share, or all blocks.
//! 9. `counters` keeps the counter of a loop uniform while lanes leave it.
//! 10. `along` finds the table reads that follow the position.
//! 11. `neighbours` finds the table reads that lie side by side.
//! 12. `channels` joins a read with the choice of one of its channels.
//! 13. `extremes` turns a choice of the lesser or the greater of two values into one operation.
//! 14. `casts` shortens the usual ways between bytes and floats.
//! 15. `small` holds small counts and indices in the lanes of a mask.
//! 16. `alike` proves that a kernel does the same to every channel.
//! 17. `costs` finds the lines that are still slow, for `explain`.
//!
//! Each module opens with an example in the notation of `crate::print`.

mod alike;
mod along;
mod casts;
mod channels;
mod costs;
mod counters;
mod extremes;
mod fast_math;
mod narrow;
mod neighbours;
mod offsets;
mod phases;
mod reach;
mod sharing;
mod small;
mod uniformity;
mod unroll;

pub use alike::treats_channels_alike;
pub use along::{Origin, read_along_rows};
pub use casts::shorten_casts;
pub use channels::read_single_channels;
pub use costs::{Cost, costs};
pub use counters::share_counters;
pub use extremes::choose_extremes;
pub use fast_math::relax_floats;
pub use narrow::narrow_integers;
pub use neighbours::{Neighbour, find_neighbours};
pub use offsets::{LiteralOffset, check_literal_offsets, literal_offsets};
pub use phases::share_phases;
pub use reach::prove_reads;
pub use sharing::Sharing;
pub use small::{computed_by_twins, hold_small_integers};
pub use uniformity::Uniformity;
pub use unroll::{unroll, unrolls};
