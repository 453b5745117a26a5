//! What was measured.

use crate::device::tuning::Tuning;
use crate::graph::profile::Profile;
use serde::{Deserialize, Serialize};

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
