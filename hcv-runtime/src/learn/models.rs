//! The tuner and the time model together, as they are shipped and stored.

use super::sample::{TimedSample, checksum};
use super::time::TimeModel;
use super::tuner::{Closeness, Tuner};
use crate::base::digest::digest;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Models {
    /// The digest of the priors that these models are, or that they correct.
    pub priors: String,
    /// How many units they were fitted to.
    pub units: usize,
    /// For priors: a checksum of the features and the timings that they were fitted to.
    #[serde(default)]
    pub trained_on: f64,
    pub tuner: Tuner,
    pub time: TimeModel,
}

impl Models {
    /// New priors.
    pub(super) fn train(samples: &[TimedSample], closeness: Closeness) -> Models {
        let tuner = Tuner::fit(&[], samples, closeness);
        let time = TimeModel::fit(samples);
        let priors = digest(&format!("{tuner:?} {time:?}"));
        Models { priors, units: samples.len(), trained_on: checksum(samples), tuner, time }
    }

    /// Corrections of these priors. The new tuner adds to theirs, and the new time model replaces theirs.
    pub(super) fn refined(&self, samples: &[TimedSample]) -> Models {
        Models {
            priors: self.priors.clone(),
            units: samples.len(),
            trained_on: 0.0,
            tuner: Tuner::fit(&[&self.tuner], samples, Closeness::CLOSE),
            time: self.time.corrected(samples),
        }
    }
}
