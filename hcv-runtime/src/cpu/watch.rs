//! Looks at an evaluation's token between the calls of a kernel, and keeps those calls short.

use crate::base::cancel;
use crate::base::error::Result;
use crate::graph::Stage;
use crate::graph::census::Count;
use crate::graph::unit::cost;

/// The additions in one call. They take about a millisecond even without vectors.
const LONGEST_CALL: f64 = 1e6;
/// In columns. A shorter call would not fill the largest blocks.
const SHORTEST_CALL: usize = 128;
/// The additions between two looks. Reading the clock costs about as much as a thousand.
const WORK_BETWEEN_LOOKS: f64 = 2e5;

/// For one pass of a stage.
pub struct Watch {
    /// Of one position. It is infinite if the pixels decide how long a loop runs.
    work: f64,
    work_until_look: f64,
}

impl Watch {
    /// None unless the evaluation has a token.
    pub fn of(stage: &Stage) -> Option<Watch> {
        cancel::is_possible().then(|| {
            let is_unknown = stage.looped.as_ref().is_some_and(|census| census[Count::Guessed] > 0.0);
            let bytes = stage.kernel.stats.bytes_in + stage.kernel.stats.bytes_out;
            Watch { work: if is_unknown { f64::INFINITY } else { cost(stage) + bytes as f64 }, work_until_look: 0.0 }
        })
    }

    /// A power of two, as the knob for it is.
    pub fn longest_chunk(&self) -> usize {
        1 << ((LONGEST_CALL / self.work) as usize).max(SHORTEST_CALL).ilog2()
    }

    #[inline]
    pub fn before_call(&mut self, positions: usize) -> Result<()> {
        self.work_until_look -= self.work * positions as f64;
        if self.work_until_look > 0.0 {
            return Ok(());
        }
        self.work_until_look = WORK_BETWEEN_LOOKS;
        cancel::check()
    }
}
