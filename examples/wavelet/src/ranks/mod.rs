//! Who does the work: every rank of an MPI job with the feature `mpi`, and this process alone without it.

#[cfg_attr(feature = "mpi", path = "cluster.rs")]
#[cfg_attr(not(feature = "mpi"), path = "alone.rs")]
mod chosen;

pub use chosen::Ranks;
