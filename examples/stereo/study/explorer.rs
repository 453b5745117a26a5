//! How much of the exhaustive Pareto set the explorer finds.

use crate::data::{Case, Data};
use crate::mean;
use hcv::tradeoff::{Explorer, OperatingPoints};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;
use stereo::{Result, Settings, knobs};

const SEEDS: u64 = 10;

/// Measures every setting on the first pair, then replays guided and random searches on that table.
#[derive(clap::Args)]
pub struct Hypervolume {
    #[command(flatten)]
    data: Data,
    /// Keeps the table, so that a later run only replays.
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
}

/// The error and the time of each setting that has been asked for.
struct Table {
    case: Case,
    rows: RefCell<BTreeMap<String, (f64, Duration)>>,
}

impl Table {
    fn row(&self, settings: &Settings) -> Result<(f64, Duration)> {
        let (Case { name, pair, truth, .. }, mut rows) = (&self.case, self.rows.borrow_mut());
        let key = format!("{name} {settings:?}");
        if !rows.contains_key(&key) {
            rows.insert(key.clone(), (knobs::error(pair, truth, settings)?, knobs::frame_time(pair, settings)?));
        }
        Ok(rows[&key])
    }

    fn search(&self, configure: impl FnOnce(Explorer) -> Explorer) -> Result<OperatingPoints> {
        let explorer = knobs::explorer(&self.case.name, self.case.max_disparity, |settings| Ok(self.row(settings)?.0));
        Ok(configure(explorer).run(|setting| Ok(self.row(&knobs::settings(setting)?)?.1))?)
    }
}

impl Hypervolume {
    pub fn execute(&self) -> Result {
        let kept = self.table.as_ref().filter(|path| path.exists()).map(std::fs::read).transpose()?;
        let rows = kept.map(|json| serde_json::from_slice(&json)).transpose()?.unwrap_or_default();
        let table = Table { case: self.data.first()?, rows };
        let best = table.search(|explorer| explorer.budget(usize::MAX))?;
        if let Some(path) = &self.table {
            let mut draft = hcv_io::Draft::create(path)?;
            draft.write_all(&serde_json::to_vec(&table.rows)?)?;
            draft.commit()?;
        }

        let size = table.rows.borrow().len();
        println!("{} of {size} settings are in the Pareto set", best.points().len());
        println!("% of its hypervolume over {SEEDS} seeds: mean (worst to best)");
        for budget in [size / 40, size / 20, size / 10] {
            let guided = shares(&table, &best, |explorer| explorer.budget(budget))?;
            let random = shares(&table, &best, |explorer| explorer.budget(budget).random_starts(usize::MAX))?;
            println!("{budget:4} settings: guided {guided}, random {random}");
        }
        Ok(())
    }
}

fn shares(table: &Table, best: &OperatingPoints, configure: impl Fn(Explorer) -> Explorer) -> Result<String> {
    let share = |seed| Ok(100.0 * table.search(|explorer| configure(explorer).seed(seed))?.hypervolume_share(best)?);
    let mut shares = (0..SEEDS).map(share).collect::<Result<Vec<_>>>()?;
    shares.sort_by(f64::total_cmp);
    Ok(format!("{:.1} ({:.1} to {:.1})", mean(&shares), shares[0], shares[shares.len() - 1]))
}
