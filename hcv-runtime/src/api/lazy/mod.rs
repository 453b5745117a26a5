//! Pending work: the calls that handles lead to, and how they become graphs.

pub(crate) mod call;
pub(crate) mod collect;
pub(crate) mod host;
pub(crate) mod host_threads;
pub(crate) mod node;
pub(crate) mod phases;
pub(crate) mod roots;
