//! What was measured, and on what.

use super::profile::Profile;
use crate::plan::space::Tuning;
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub tuning: Tuning,
    /// The median of several runs, without transfers.
    pub seconds: f64,
}

/// The timings of one unit on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub key: String,
    pub profile: Profile,
    pub timings: Vec<Timing>,
}

impl Record {
    /// Whether a record from a file is fit to use. Its key becomes a file's name.
    pub fn is_sound(&self) -> bool {
        let is_digest = self.key.len() == 32 && self.key.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_digest && self.timings.iter().all(|timing| (1e-9..1e9).contains(&timing.seconds))
    }

    pub fn fastest(&self) -> Option<&Timing> {
        self.timings.iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds))
    }
}
