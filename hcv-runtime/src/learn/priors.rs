//! The models that ship for one kind of device. This is where units and tunings become numbers for them.

use super::models::Models;
use super::record::{Record, Timing};
use super::sample::{Candidate, TimedSample, UnitSample, checksum};
use super::tuner::{self, Closeness};
use crate::device::description::Description;
use crate::device::features::{FeatureSet, UnitFeatures};
use crate::device::tuning::Tuning;
use crate::graph::profile::Profile;
use std::sync::OnceLock;

pub struct Priors {
    features: FeatureSet,
    closeness: Closeness,
    json: &'static [u8],
    models: OnceLock<Models>,
}

impl Priors {
    pub(crate) const fn new(features: FeatureSet, closeness: Closeness, json: &'static [u8]) -> Priors {
        Priors { features, closeness, json, models: OnceLock::new() }
    }

    pub fn models(&self) -> &Models {
        self.models
            .get_or_init(|| serde_json::from_slice(self.json).expect("the priors are what `hcv-study train` wrote"))
    }

    /// A well-tuned unit's time, by these priors' models or by refined ones.
    pub fn seconds(&self, models: &Models, device: &Description, profile: &Profile) -> f64 {
        models.time.seconds(&unit_sample(&UnitFeatures::new(&self.features, profile, device)))
    }

    /// The tunings in the order in which to try them. Those that have no features keep the order that they came in.
    pub fn rank(
        &self,
        refined: Option<&Models>,
        device: &Description,
        profile: &Profile,
        tunings: Vec<Tuning>,
    ) -> Vec<Tuning> {
        let unit = UnitFeatures::new(&self.features, profile, device);
        let candidate = |tuning: &Tuning| {
            Some(Candidate {
                knobs: tuning.0.iter().map(|&(_, value)| value).collect(),
                features: unit.of_tuning(tuning)?,
            })
        };
        let Some(candidates) = tunings.iter().map(candidate).collect::<Option<Vec<_>>>() else { return tunings };
        let order = tuner::rank(self.models(), refined, profile.pattern as usize, &candidates);
        order.into_iter().map(|index| tunings[index].clone()).collect()
    }

    /// Corrections of these priors for one device.
    pub fn refined(&self, device: &Description, records: &[Record]) -> Models {
        self.models().refined(&Vec::from_iter(records.iter().map(|record| self.timed_sample(device, record))))
    }

    /// Whether a stored timing has this release's knobs. Only then does it tell the tuner anything.
    pub fn knows(&self, device: &Description, profile: &Profile, tuning: &Tuning) -> bool {
        UnitFeatures::new(&self.features, profile, device).of_tuning(tuning).is_some()
    }

    /// Models to ship in the place of these.
    pub fn train(&self, records: &[(&Description, &Record)]) -> Models {
        Models::train(&self.timed_samples(records), self.closeness)
    }

    /// Whether these priors were trained on those records, with the features as they are now.
    pub fn were_trained_on(&self, records: &[(&Description, &Record)]) -> bool {
        // Another library's logarithms may differ in their last bits.
        (checksum(&self.timed_samples(records)) / self.models().trained_on - 1.0).abs() < 1e-10
    }

    fn timed_samples(&self, records: &[(&Description, &Record)]) -> Vec<TimedSample> {
        records.iter().map(|(device, record)| self.timed_sample(device, record)).collect()
    }

    fn timed_sample(&self, device: &Description, record: &Record) -> TimedSample {
        let unit = UnitFeatures::new(&self.features, &record.profile, device);
        let row = |Timing { tuning, seconds }: &Timing| Some((unit.of_tuning(tuning)?, *seconds));
        TimedSample { unit: unit_sample(&unit), rows: record.evidence().iter().filter_map(row).collect() }
    }
}

fn unit_sample(unit: &UnitFeatures) -> UnitSample {
    UnitSample { pattern: unit.profile.pattern as usize, features: unit.of_unit.clone(), cost_terms: unit.cost_terms() }
}
