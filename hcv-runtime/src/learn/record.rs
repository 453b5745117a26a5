//! What was measured.

use crate::base::median::median;
use crate::device::tuning::Tuning;
use crate::graph::profile::Profile;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timing {
    pub tuning: Tuning,
    /// Without transfers. But for a first run, it is the median of several.
    pub seconds: f64,
}

/// The timings of one unit on one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub key: String,
    pub profile: Profile,
    pub timings: Vec<Timing>,
    /// The unit's first run in each of some processes, the latest first. Fresh memory and cold caches slow such a run,
    /// so it is compared only with others of its kind.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub first_runs: Vec<Timing>,
}

/// What starting a GPU and building some kernels for it would have saved the processes that ran them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Savings {
    /// The seconds that have not yet been spent on builds.
    pub seconds: f64,
    pub were_built: bool,
    /// Whether the latest process ran them for long enough to repay the GPU's start-up.
    pub repaid_start: bool,
}

impl Record {
    pub fn new(key: String, profile: Profile) -> Record {
        Record { key, profile, timings: Vec::new(), first_runs: Vec::new() }
    }

    /// Whether a record from a file is fit to use. Its key becomes a file's name.
    pub fn is_sound(&self) -> bool {
        let is_digest = self.key.len() == 32 && self.key.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_digest && self.all_timings().all(|timing| (1e-9..1e9).contains(&timing.seconds))
    }

    pub fn all_timings(&self) -> impl Iterator<Item = &Timing> {
        self.timings.iter().chain(&self.first_runs)
    }

    /// One timing for each tuning. First runs count only if the unit was never repeated.
    pub fn evidence(&self) -> Vec<Timing> {
        if !self.timings.is_empty() {
            return self.timings.clone();
        }
        let mut medians: Vec<Timing> = Vec::new();
        for Timing { tuning, .. } in &self.first_runs {
            let own = self.first_runs.iter().filter(|run| run.tuning == *tuning).map(|run| run.seconds);
            let seconds = median(own).filter(|_| medians.iter().all(|known| known.tuning != *tuning));
            medians.extend(seconds.map(|seconds| Timing { tuning: tuning.clone(), seconds }));
        }
        medians
    }

    pub fn least_seconds(&self) -> Option<f64> {
        self.evidence().iter().map(|timing| timing.seconds).reduce(f64::min)
    }
}
