//! The order in which a reduction combines its items. Every device follows it, so that all give the same bits.
//!
//! A reduction to a value goes pairwise down each column of an aligned group of [`GROUP_ROWS`] rows, then pairwise
//! across the columns, and then pairwise over the groups.
//!
//! Along y or z, each aligned run of [`RUN_LENGTH`] items is combined in sequence, and then the runs pairwise. Along x,
//! the line is padded to a power of two, and its upper half is combined into its lower until one item is left.
//!
//! The identity always comes last.

pub const GROUP_ROWS: usize = 16;
pub const RUN_LENGTH: usize = 16;
