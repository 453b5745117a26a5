//! What the planner needs of a device.

use super::activity::Activity;
use super::description::Description;
use super::knobs::NamedValues;
use super::link::Link;
use super::traits::Traits;
use super::tuning::Tuning;
use crate::base::error::Result;
use crate::data::host::HostBuffer;
use crate::data::storage::{Buffers, Storage};
use crate::graph::profile::Profile;
use crate::graph::unit::Unit;
use crate::graph::{Region, Work};
use crate::kernel::cursor::Fault;
use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

pub(crate) trait Backend: Send + Sync {
    fn description(&self) -> &Description;

    fn name(&self) -> &str {
        &self.description().name
    }

    fn traits(&self) -> Traits;

    /// How many times as long a unit takes here as the priors predict for a device with as many cores.
    fn slowdown(&self, _: &Unit) -> f64 {
        1.0
    }

    /// Why it cannot give the exact bits of some work, and what would let it. The text follows the device's name.
    fn lack(&self, _: &Work) -> Result<Option<String>> {
        Ok(None)
    }

    /// A unit as the models see it, with what is known of the code that this back end has for it.
    fn profile(&self, unit: &Unit) -> Profile {
        Profile::of(unit)
    }

    /// Every value of each knob that applies to a unit.
    fn knob_values(&self, unit: &Unit) -> Vec<NamedValues>;

    /// Tunings that are chosen by rule, the preferred one first. They serve units that the models do not tune.
    ///
    /// There are none if the device cannot hold the unit, which never happens to a single stage.
    fn defaults(&self, unit: &Unit) -> Vec<Tuning>;

    /// The tunings that the models choose among: those that the device holds and that could be best.
    fn candidates(&self, unit: &Unit) -> Vec<Tuning>;

    /// What a programmer would write with no tuning, as a baseline for the studies.
    fn naive(&self, unit: &Unit) -> Tuning;

    /// Whether the device can run the unit with a tuning.
    fn holds(&self, unit: &Unit, tuning: &Tuning) -> bool;

    /// Builds whatever the runs will share.
    fn prepare(&self, unit: &Arc<Unit>, tuning: &Tuning) -> Result<Arc<dyn Prepared>>;

    /// An empty batch, if the device works while the host goes on. Timing each run can double the cost of a launch.
    fn batch(&self, _times_each: bool) -> Result<Option<Box<dyn Batch>>> {
        Ok(None)
    }

    /// Whether a unit is large enough to repay the models' fraction of a millisecond, and its times say anything of
    /// the device.
    fn is_worth_tuning(&self, unit: &Unit) -> bool;

    /// Whether the device can read these pixels without a transfer.
    fn has(&self, storage: &Storage) -> bool;

    /// The cost of transfers to and from the device, as measured lately. For the CPU it is 0.
    fn link(&self) -> Link {
        Link::default()
    }

    /// The transfers and device allocations so far.
    fn activity(&self) -> Activity {
        Activity::default()
    }
}

pub(crate) trait Prepared: Any + Send + Sync {
    /// `buffers` has one entry for each of the unit's, set for those that it reads and does not make.
    ///
    /// For a piece, the outputs are those of the reductions alone, and a value is not yet combined with its identity.
    fn run(&self, buffers: &[Option<Arc<Storage>>], piece: Option<&Piece>) -> Result<Outcome>;

    /// Whether a [`Batch`] may take it.
    fn can_be_queued(&self) -> bool {
        false
    }

    /// Whether its next run would also be compared with the CPU, which takes far longer than the run.
    fn needs_check(&self) -> bool {
        false
    }

    /// Whether its results have differed from the CPU's. Its runs then fail, and the unit must be prepared again.
    fn is_wrong(&self) -> bool {
        false
    }
}

/// Runs that the device goes through in order, and that are waited for together. Dropping it waits too.
pub(crate) trait Batch {
    /// Gives the kept buffers, which only this batch may read until it has finished. None if the run must go by itself.
    fn push(&mut self, job: &dyn Prepared, buffers: &Buffers) -> Result<Option<Vec<Storage>>>;

    /// None if a run faulted.
    fn finish(self: Box<Self>) -> Result<Option<Times>>;
}

/// Without transfers.
pub(crate) enum Times {
    Each(Vec<Duration>),
    Total(Duration),
}

/// A part of a unit's positions.
pub(crate) struct Piece<'a> {
    /// Whole rows or slices, or on the CPU any box of whole lines. For a reduction to a value, it starts a group of
    /// rows, has whole slices or only one, and is a subtree of the order.
    pub region: Region,
    /// For each buffer that is a kept image: all of it, of which the piece writes its own part.
    pub images: &'a [Option<HostBuffer>],
}

pub(crate) enum Outcome {
    /// The kept buffers in order, and the time taken without transfers.
    Done(Vec<Storage>, Duration),
    /// Only the CPU says where, and only for a unit of one stage is that the first fault.
    Faulted(Option<Located>),
}

#[derive(Clone, Copy)]
pub(crate) struct Located {
    pub fault: Fault,
    /// `z`, `y` and `x`, so that it compares in raster order. None for a fault in a combiner.
    pub position: Option<[usize; 3]>,
}
