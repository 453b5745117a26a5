//! The priors that ship in the crate, and their corrections for one device.

use super::record::Record;
use super::time::TimeModel;
use super::tuner::Tuner;
use crate::device::description::{Description, Kind};
use serde::{Deserialize, Serialize};
use std::sync::LazyLock;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Models {
    /// Names the priors: their own name, or that of those which these correct.
    pub priors: String,
    /// How many units they were fitted to.
    pub units: usize,
    pub tuner: Tuner,
    pub time: TimeModel,
}

impl Models {
    /// None for a kind of device that is tuned by rule.
    pub fn priors(kind: Kind) -> Option<&'static Models> {
        // The store is read from bytes too, and each kind of source compiles the whole parser again.
        fn parse(json: &[u8]) -> Models {
            serde_json::from_slice(json).expect("the priors are what `hcv-study train` wrote")
        }
        static CPU: LazyLock<Models> = LazyLock::new(|| parse(include_bytes!("priors/cpu.json")));
        static GPU: LazyLock<Models> = LazyLock::new(|| parse(include_bytes!("priors/gpu.json")));
        match kind {
            Kind::Cpu => Some(&CPU),
            Kind::Gpu => Some(&GPU),
            Kind::Other => None,
        }
    }

    /// New priors.
    pub fn train(records: &[(&Description, &Record)]) -> Models {
        let (tuner, time) = (Tuner::fit(&[], records), TimeModel::fit(records));
        Models {
            priors: crate::base::digest::digest(&format!("{tuner:?} {time:?}")),
            units: records.len(),
            tuner,
            time,
        }
    }

    /// Corrections of these priors. Its tuner adds to theirs, and its time model replaces theirs.
    #[must_use]
    pub fn refined(&self, device: &Description, records: &[Record]) -> Models {
        let records = Vec::from_iter(records.iter().map(|record| (device, record)));
        let (tuner, time) = (Tuner::fit(&[&self.tuner], &records), self.time.corrected(&records));
        Models { priors: self.priors.clone(), units: records.len(), tuner, time }
    }
}
