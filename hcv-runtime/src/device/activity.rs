//! Counters that tests read in place of a clock.

use std::time::Duration;

/// Counts of what a runtime has done, for tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Activity {
    pub plans: u64,
    pub units: u64,
    /// Images and values that units wrote to memory.
    pub stored: u64,
    pub uploads: u64,
    pub downloads: u64,
    /// What was copied on the host, on its way to or from pinned memory.
    pub staged_bytes: u64,
    pub launches: u64,
    /// Programs compiled from source.
    pub builds: u64,
    /// Programs whose results differed from the CPU's.
    pub wrong_programs: u64,
    /// The time spent comparing programs with the CPU. Nothing else here counts that work.
    pub checking: Duration,
}
