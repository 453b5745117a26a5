//! What a device is.

#![allow(missing_docs)]

use serde::{Deserialize, Serialize};

/// Devices of one kind have the same knobs and start from the same priors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// The CPU, running generated Rust.
    Cpu,
    Gpu,
    /// An OpenCL device that is no GPU, such as PoCL.
    Other,
}

/// All of a device that its timings depend on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Description {
    pub name: String,
    pub kind: Kind,
    /// Threads, or compute units.
    pub cores: usize,
    /// The CPU's best instruction set, as an index.
    pub isa: usize,
    /// The processor's model, or the driver's version.
    pub version: String,
}
