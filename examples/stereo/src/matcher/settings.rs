//! The five knobs.

use crate::Result;

/// What trades accuracy for time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, clap::Args)]
pub struct Settings {
    /// The largest disparity to try, up to 4095.
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT.max_disparity)]
    pub max_disparity: usize,
    /// Try only every Nth disparity, up to every 16th.
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT.step)]
    pub step: usize,
    /// The longest arm to either side, from 2 to 32 pixels. Arms up and down reach a quarter as far.
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT.arm)]
    pub arm: usize,
    /// An arm ends where a channel differs from the centre by more than this, up to 255.
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT.threshold)]
    pub threshold: usize,
    /// The most that a difference in colour can cost, summed over the channels, up to 64.
    #[arg(long, value_name = "N", default_value_t = Settings::DEFAULT.cost_limit)]
    pub cost_limit: usize,
}

impl Settings {
    /// One setting for any pair, apart from the largest disparity.
    pub const DEFAULT: Settings = Settings { max_disparity: 63, step: 1, arm: 24, threshold: 16, cost_limit: 30 };

    /// Refuses values that the kernels' narrow integers cannot hold.
    pub fn check(&self) -> Result {
        let knobs = [
            ("largest disparity", self.max_disparity, 0..=4095),
            ("disparity step", self.step, 1..=16),
            ("longest arm", self.arm, 2..=32),
            ("colour threshold", self.threshold, 0..=255),
            ("cost limit", self.cost_limit, 0..=64),
        ];
        for (name, value, range) in knobs {
            if !range.contains(&value) {
                return Err(format!("the {name} must be from {} to {}, not {value}", range.start(), range.end()).into());
            }
        }
        Ok(())
    }
}
