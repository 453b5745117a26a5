//! What is known of one device: the priors, their corrections, and the timings of units that have run on it.

use super::models::Models;
use super::priors::Priors;
use super::record::Record;
use super::store::{DeviceData, DeviceStore, Store};
use crate::base::sync::{OneAtATime, lock};
use crate::device::description::Description;
use crate::device::tuning::Tuning;
use crate::graph::profile::Profile;
use std::sync::{Arc, Mutex, OnceLock};

/// Up to this many records, a fit is so quick that each new one gets its own.
const QUICK_FIT: usize = 32;

/// Where a runtime's devices find and keep what they learn.
#[derive(Clone, Default)]
pub(crate) struct TimingSources {
    pub store: Option<Store>,
    pub imported: Arc<[DeviceData]>,
    pub is_traced: bool,
    /// Runs are neither timed nor stored, and none is a trial.
    pub is_frozen: bool,
}

pub(crate) struct Learner {
    device: Description,
    /// None for a device that is tuned by rule.
    priors: Option<&'static Priors>,
    device_store: Option<DeviceStore>,
    imported: Arc<[DeviceData]>,
    /// Read on first use.
    refined: OnceLock<Mutex<Option<Arc<Models>>>>,
    fits: OneAtATime,
}

impl Learner {
    pub fn new(device: &Description, priors: Option<&'static Priors>, timing_sources: &TimingSources) -> Arc<Learner> {
        Arc::new(Learner {
            device: device.clone(),
            priors,
            device_store: timing_sources.store.as_ref().map(|store| store.device_store(device)),
            imported: Arc::clone(&timing_sources.imported),
            refined: OnceLock::new(),
            fits: OneAtATime::default(),
        })
    }

    fn imported(&self) -> Option<&DeviceData> {
        self.imported.iter().find(|data| data.device == self.device)
    }

    fn priors(&self) -> &'static Priors {
        self.priors.expect("only units of a device with priors are tuned")
    }

    fn refined(&self) -> &Mutex<Option<Arc<Models>>> {
        self.refined.get_or_init(|| {
            let is_current = |models: &Models| models.priors == self.priors().models().priors;
            let stored = self.device_store.as_ref().and_then(|device_store| {
                let refit = || device_store.refit(self.priors()).map(|(models, _)| models);
                Some(device_store.models()?).filter(is_current).or_else(refit)
            });
            let imported = self.imported().map(|DeviceData { records, models, .. }| {
                models.clone().filter(is_current).unwrap_or_else(|| self.priors().refined(&self.device, records))
            });
            Mutex::new(imported.into_iter().chain(stored).max_by_key(|models| models.units).map(Arc::new))
        })
    }

    /// The candidates in the order in which to try them.
    pub fn rank(&self, profile: &Profile, candidates: Vec<Tuning>) -> Vec<Tuning> {
        let refined = lock(self.refined()).clone();
        self.priors().rank(refined.as_deref(), &self.device, profile, candidates)
    }

    /// The unit's predicted time with the tuning that ranks first. `slowdown` serves until the device has timings.
    pub fn seconds(&self, profile: &Profile, slowdown: f64) -> f64 {
        // One unit alone moves no prediction, since it may be a wild one.
        let refined = lock(self.refined()).clone().filter(|models| models.units > 1);
        let predict = |models: &Models| self.priors().seconds(models, &self.device, profile);
        // A damaged file can hold any numbers.
        let seconds = refined.as_deref().map(predict).filter(|seconds| seconds.is_finite());
        seconds.unwrap_or_else(|| slowdown * predict(self.priors().models()))
    }

    /// Adds the timings of earlier processes, with those of this machine first.
    pub fn recall(&self, record: &mut Record) {
        let imported = self.imported().and_then(|data| data.records.iter().find(|own| own.key == record.key));
        let stored = self.device_store.as_ref().and_then(|device_store| device_store.record(&record.key));
        for Record { timings, first_runs, .. } in stored.into_iter().chain(imported.cloned()) {
            record.timings.extend(timings);
            record.first_runs.extend(first_runs);
        }
    }

    pub fn store(&self) -> Option<&DeviceStore> {
        self.device_store.as_ref()
    }

    /// Stores timings, and fits the models again in the background once there are a quarter more records than they have seen.
    pub fn remember(self: &Arc<Learner>, new: Vec<Record>) {
        // The store only saves time, so a folder that cannot be written is no error.
        let Some(Ok(records)) = self.store().filter(|_| !new.is_empty()).map(|store| store.add(new)) else { return };
        let fitted = lock(self.refined()).as_ref().map_or(0, |models| models.units);
        let is_due = records <= QUICK_FIT || records >= fitted.saturating_add(fitted / 4);
        let Some(turn) = is_due.then(|| self.fits.try_turn()).flatten() else { return };
        let learner = Arc::clone(self);
        let refit = move || {
            if let Some((models, _)) =
                learner.device_store.as_ref().and_then(|device_store| device_store.refit(learner.priors()))
            {
                let mut refined = lock(learner.refined());
                let is_outweighed = learner.imported().is_some_and(|imported| imported.records.len() > models.units);
                if !is_outweighed {
                    *refined = Some(Arc::new(models));
                }
            }
            drop(turn);
        };
        // The fit only replaces one file whole, so nothing needs to wait for this thread.
        let _ = crate::base::threads::spawn("hcv-fit", refit);
    }

    pub fn is_fitting(&self) -> bool {
        self.fits.is_taken()
    }
}
