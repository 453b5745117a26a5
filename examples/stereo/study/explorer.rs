//! How much of the exhaustive Pareto set the explorer finds.

use crate::mean;
use app_support::say;
use hcv::tradeoff::{Explorer, OperatingPoints};
use hcv_tradeoff::hypervolume_share;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::Duration;
use stereo::{Result, Settings, knobs};

const SEEDS: u64 = 10;

/// Replays guided and random searches on the measurements of an exhaustive one.
#[derive(clap::Args)]
pub struct Hypervolume {
    /// From `stereo explore` on one pair and one device, with a budget of every setting.
    journal: PathBuf,
}

/// A line of the journal.
#[derive(serde::Deserialize)]
struct Measurement {
    knobs: BTreeMap<String, f64>,
    metric: String,
    value: f64,
}

/// Values by their setting and their metric's name.
struct Table(HashMap<(Settings, String), f64>);

impl Table {
    fn parse(journal: &str) -> Result<Table> {
        let row = |line| {
            let Measurement { knobs, metric, value } = serde_json::from_str(line)?;
            let knob = |name: &str| Ok(*knobs.get(name).ok_or_else(|| format!("a line has no {name}"))?);
            Ok(((knobs::settings_from(knob)?, metric), value))
        };
        journal.lines().skip(1).map(row).collect::<Result<_>>().map(Table)
    }

    fn value(&self, settings: Settings, metric: &str) -> Result<f64> {
        Ok(*self.0.get(&(settings, metric.into())).ok_or("the journal is not exhaustive")?)
    }

    fn search(&self, configure: impl FnOnce(Explorer) -> Explorer) -> Result<OperatingPoints> {
        let max_disparity = self.0.keys().map(|(settings, _)| settings.max_disparity).max().unwrap_or(0);
        let explorer = knobs::explorer("replay", max_disparity, |settings| self.value(*settings, knobs::ERROR));
        let time = |settings| Ok(Duration::try_from_secs_f64(self.value(settings, "seconds")?)?);
        Ok(configure(explorer).run(|setting| time(knobs::settings(setting)?))?)
    }
}

impl Hypervolume {
    pub fn execute(&self) -> Result {
        let table = Table::parse(&std::fs::read_to_string(&self.journal)?)?;
        let (best, size) = (table.search(|explorer| explorer.budget(usize::MAX))?, table.0.len() / 2);
        say(format_args!("{} of {size} settings are in the Pareto set", best.points().len()));
        say(format_args!("% of its hypervolume over {SEEDS} seeds: mean (worst to best)"));
        for budget in [size / 40, size / 20, size / 10] {
            let guided = shares(&table, &best, |explorer| explorer.budget(budget))?;
            let random = shares(&table, &best, |explorer| explorer.budget(budget).random_starts(usize::MAX))?;
            say(format_args!("{budget:4} settings: guided {guided}, random {random}"));
        }
        Ok(())
    }
}

fn shares(table: &Table, best: &OperatingPoints, configure: impl Fn(Explorer) -> Explorer) -> Result<String> {
    let share = |seed| Ok(100.0 * hypervolume_share(&table.search(|explorer| configure(explorer).seed(seed))?, best));
    let mut shares = (0..SEEDS).map(share).collect::<Result<Vec<_>>>()?;
    shares.sort_by(f64::total_cmp);
    Ok(format!("{:.1} ({:.1} to {:.1})", mean(&shares), shares[0], shares[shares.len() - 1]))
}
