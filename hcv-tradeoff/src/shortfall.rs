//! What a manager reports while its goal is out of reach.

use std::fmt;
use std::time::Duration;

/// Why no point meets a goal. It prints as a sentence for the user.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shortfall {
    /// The fastest point that the goal allows misses too many deadlines at the present load. The manager uses it.
    #[non_exhaustive]
    Time {
        /// What its slower frames take.
        needed: Duration,
        /// What a frame may take.
        deadline: Duration,
    },
    /// No point keeps a limit. The manager uses the nearest.
    #[non_exhaustive]
    Metric {
        /// The metric.
        name: String,
        /// Its best value among the points that keep the earlier limits.
        best: f64,
        /// The value asked for.
        limit: f64,
    },
}

impl fmt::Display for Shortfall {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "no operating point meets the goal: ")?;
        match self {
            Shortfall::Time { needed, deadline } => {
                write!(out, "the fastest needs {needed:.2?}, and a frame is due in {deadline:.2?}")
            }
            Shortfall::Metric { name, best, limit } => {
                // Seven digits are plenty to read.
                write!(out, "the best {name} is {}, and the limit {limit}", *best as f32)
            }
        }
    }
}
