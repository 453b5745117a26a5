//! When a rank counts as lost.

use crate::base::error::{Result, error};
use std::time::Duration;

/// The time between two heartbeats.
pub(super) const BEAT: Duration = Duration::from_millis(500);
const USUAL_TIMEOUT: Duration = Duration::from_secs(60);
const LEAST_SECONDS: u32 = 2;
/// Heartbeats may wait behind a large message, which must arrive with this many bytes a second.
const SLOWEST_LINK: usize = 1_000_000;

/// The setting `HCV_RANK_TIMEOUT`.
pub(super) fn timeout() -> Result<Duration> {
    let Some(text) = std::env::var_os("HCV_RANK_TIMEOUT").filter(|text| !text.is_empty()) else {
        return Ok(USUAL_TIMEOUT);
    };
    let text = text.to_string_lossy();
    let seconds = text.parse::<u32>().ok().filter(|&seconds| seconds >= LEAST_SECONDS);
    seconds.map(|seconds| Duration::from_secs(seconds.into())).ok_or_else(|| {
        error!(Setting, "HCV_RANK_TIMEOUT is `{text}`, but must be a whole number of seconds, from {LEAST_SECONDS}")
    })
}

/// It is counted in the listener's own heartbeats, so a job that was suspended as a whole loses no rank.
#[derive(Default)]
pub(super) struct Silence {
    beats: u32,
}

impl Silence {
    pub fn end(&mut self) {
        self.beats = 0;
    }

    /// Adds a beat. `arriving` is the size of the rank's messages that have begun to arrive.
    pub fn outlasts(&mut self, timeout: Duration, arriving: usize) -> bool {
        self.beats = self.beats.saturating_add(1);
        BEAT * self.beats > timeout + Duration::from_secs((arriving / SLOWEST_LINK) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_message_has_time_to_arrive_but_not_for_ever() {
        let beats_until_lost = |arriving| {
            let mut silence = Silence { beats: 3 };
            silence.end();
            (1..).find(|_| silence.outlasts(Duration::from_secs(2), arriving))
        };
        assert_eq!([0, 10 * SLOWEST_LINK].map(beats_until_lost), [Some(5), Some(25)]);
    }
}
