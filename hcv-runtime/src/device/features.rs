//! Turns a unit and its tunings into the numbers that the models see. Each back end adds features of its own.
//!
//! A model of a unit's and a tuning's numbers side by side would pick one tuning for every unit, so most features are
//! interactions of the two. The priors must be trained again after any change to a feature.

use super::description::Description;
use super::tuning::Tuning;
use crate::graph::profile::{ImageProfile, Operations, Profile, StageProfile, Use};

/// A back end's own features.
pub(crate) struct FeatureSet {
    /// One position's work in a stage, in the device's additions.
    pub stage_work: fn(&StageProfile) -> f64,
    /// What the time model adds up: a launch, bytes, and operations by class.
    pub cost_terms: fn(&UnitFeatures) -> Vec<f64>,
    /// None for a tuning whose knobs the features do not describe.
    pub of_tuning: fn(&UnitFeatures, &Tuning) -> Option<Vec<f64>>,
}

/// A unit on a device, with the quantities that features are made from.
pub(crate) struct UnitFeatures<'a> {
    set: &'a FeatureSet,
    pub profile: &'a Profile,
    pub device: &'a Description,
    /// One position's work over all stages, in the device's additions.
    pub work: f64,
    /// In bytes.
    pub read: f64,
    pub written: f64,
    /// The features of the unit alone.
    pub of_unit: Vec<f64>,
}

pub(crate) fn ln(value: f64) -> f64 {
    value.max(1e-3).ln()
}

pub(crate) fn flag(is_set: bool) -> f64 {
    f64::from(u8::from(is_set))
}

pub(crate) fn volume(size: [f64; 3]) -> f64 {
    size.iter().product()
}

pub(crate) fn floats(Operations { floats: [single, double], .. }: &Operations) -> f64 {
    single + 2.0 * double
}

impl<'a> UnitFeatures<'a> {
    pub fn new(set: &'a FeatureSet, profile: &'a Profile, device: &'a Description) -> UnitFeatures<'a> {
        let bytes = |role| profile.images(role).map(|image| image.bytes).sum::<f64>();
        let read = bytes(Use::Read) + bytes(Use::Table);
        let written = bytes(Use::Written);
        let mut features = UnitFeatures { set, profile, device, work: 0.0, read, written, of_unit: Vec::new() };
        features.work = features.total(set.stage_work);
        features.of_unit = features.unit();
        features
    }

    /// The unit's features, and then the tuning's.
    pub fn of_tuning(&self, tuning: &Tuning) -> Option<Vec<f64>> {
        Some([&self.of_unit[..], &(self.set.of_tuning)(self, tuning)?].concat())
    }

    pub fn cost_terms(&self) -> Vec<f64> {
        (self.set.cost_terms)(self)
    }

    /// A sum over the stages, for one position of the unit.
    pub fn total(&self, of: impl Fn(&StageProfile) -> f64) -> f64 {
        self.profile.stages.iter().map(|stage| of(stage) * volume(stage.reach.scale)).sum()
    }

    /// The same, with the halos of such a tile.
    pub fn with_halos(&self, tile: [f64; 3], of: impl Fn(&StageProfile) -> f64) -> f64 {
        let tile = std::array::from_fn(|axis| tile[axis].min(self.profile.domain[axis]).max(1.0));
        self.profile.stages.iter().map(|stage| of(stage) * stage.reach.share(tile)).sum()
    }

    /// The share of the work that stages of some kind do.
    pub fn share_of(&self, weight: impl Fn(&StageProfile) -> f64) -> f64 {
        self.total(|stage| weight(stage) * (self.set.stage_work)(stage)) / self.work
    }

    /// Whether a scan or a reduction goes along this axis.
    pub fn goes_along(&self, axis: u8) -> f64 {
        flag(self.profile.stages.iter().any(|stage| stage.scans.or(stage.folds) == Some(axis)))
    }

    /// In bytes.
    pub fn largest_table(&self) -> f64 {
        self.profile.images(Use::Table).map(|image| image.bytes).fold(0.0, f64::max)
    }

    pub fn traffic(&self) -> f64 {
        self.read + self.written + 1.0
    }

    pub fn halo(&self, axis: usize) -> f64 {
        self.profile.stages.iter().map(|stage| stage.reach.margin[axis] + stage.radius[axis]).fold(0.0, f64::max)
    }

    pub fn streamed(&self) -> impl Iterator<Item = &ImageProfile> + Clone {
        self.profile.images(Use::Read).chain(self.profile.images(Use::Written))
    }

    /// The bytes of the narrowest and of the widest pixel that is streamed.
    pub fn pixel_bytes(&self) -> [f64; 2] {
        [f64::min, f64::max].map(|pick| self.streamed().map(|image| image.pixel_bytes).reduce(pick).unwrap_or(4.0))
    }

    /// The work of a tile with its halos, over that without.
    pub fn recomputation(&self, tile: [f64; 3]) -> f64 {
        self.profile.stages.iter().map(|stage| (self.set.stage_work)(stage) * stage.reach.share(tile)).sum::<f64>()
            / self.work
    }

    /// The same for the bytes that it reads.
    pub fn rereading(&self, tile: [f64; 3]) -> f64 {
        let bytes = |of: &dyn Fn(&ImageProfile) -> f64| {
            self.profile.images(Use::Read).map(|image| image.pixel_bytes * of(image)).sum::<f64>() + 1e-9
        };
        bytes(&|image| image.reach.share(tile)) / bytes(&|image| volume(image.reach.scale))
    }

    /// What a tile must hold as it moves down, at `size` for each pixel.
    pub fn held(&self, tile: [f64; 3], size: impl Fn(&ImageProfile) -> f64) -> f64 {
        let images = self.profile.images.iter().filter(|image| image.role != Use::Table);
        let pixels = |ImageProfile { reach, radius: [_, ry, rz], .. }: &ImageProfile| {
            reach.extent(0, tile[0])
                * (2.0 * rz + 1.0)
                * if *rz == 0.0 { 2.0 * ry + 1.0 } else { reach.extent(1, tile[1]) }
        };
        images.map(|image| size(image) * pixels(image)).sum()
    }

    pub fn intensity(&self) -> f64 {
        ln(self.work * self.profile.positions() / self.traffic())
    }

    fn unit(&self) -> Vec<f64> {
        let profile = self.profile;
        let positions = profile.positions();
        let [narrowest, widest] = self.pixel_bytes();
        let share = |of: fn(&Operations) -> f64| self.total(|stage| of(&stage.operations)) / self.work;
        let any = |test: fn(&StageProfile) -> bool| flag(profile.stages.iter().any(test));
        vec![
            ln(positions),
            ln(profile.domain[0]),
            ln(self.traffic()),
            self.written / self.traffic(),
            ln(self.work),
            self.intensity(),
            ln(self.work * positions),
            ln(profile.stages.len() as f64),
            ln(1.0 + self.halo(0)),
            ln(1.0 + self.halo(1)),
            ln(1.0 + self.halo(2)),
            share(|operations| operations.lookups),
            share(|operations| operations.math),
            share(|operations| operations.divisions),
            share(|operations| operations.integers.iter().sum()),
            share(|operations| operations.loads),
            share(|operations| operations.branches),
            any(|stage| stage.has_loops),
            any(|stage| stage.has_open_loops),
            ln(narrowest),
            ln(widest),
            ln(self.streamed().map(|image| image.channels).fold(1.0, f64::max)),
            ln(1.0 + profile.item_bytes),
            ln(1.0 + profile.bin_bytes),
            flag(profile.is_ordered),
            ln(self.device.cores as f64),
            self.device.isa as f64,
            share(|operations| operations.permutations),
            share(|operations| operations.slopes),
            share(|operations| operations.columns),
            share(|operations| operations.shared + operations.trips),
            self.share_of(|stage| stage.operations.guarded),
            self.share_of(|stage| stage.operations.guessed),
            ln(1.0 + self.largest_table()),
            ln(1.0 + profile.stages.iter().map(|stage| stage.live_bytes).fold(0.0, f64::max)),
            ln(self.recomputation([8.0, 8.0, 2.0])),
            any(|stage| stage.reach.scale[0] < 1.0),
            any(|stage| stage.scans.is_some()),
            self.goes_along(0),
            self.goes_along(1),
            self.goes_along(2),
        ]
    }
}
