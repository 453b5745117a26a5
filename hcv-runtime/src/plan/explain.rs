//! The plan as users see it.

use super::partition::Partition;
use super::planner::Planner;
use super::slow::slow_lines;
use crate::base::sync::lock;
use crate::data::Shape;
use crate::graph::Work;
use std::time::Duration;

/// How an evaluation would run. It prints as one paragraph for each unit, in lines of at most 80 characters.
///
/// ```
/// use hcv::prelude::*;
///
/// #[map]
/// fn invert(v: u8) -> u8 {
///     255 - v
/// }
///
/// let twice = invert::apply(&invert::apply(&Image::from_fn([64, 64], |x, _, _| x as u8)));
/// let plan = hcv::Runtime::global()?.explain(&twice)?;
/// println!("{plan}");
/// assert_eq!(plan.units[0].kernels, ["invert", "invert"]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// Producers first. There are none if everything is already computed.
    pub units: Vec<PlannedUnit>,
}

/// Kernels that run as one pass over memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlannedUnit {
    /// Their names, producers first.
    pub kernels: Vec<String>,
    /// The positions that the unit runs over.
    pub shape: Shape,
    /// How often it runs: once for each tile of its pass. The other fields are those of one tile.
    pub tiles: usize,
    /// The extent that those tiles cover, if the evaluation goes by regions.
    pub tiled: Option<Shape>,
    /// What must be computed whole here, and why, for people to read.
    pub whole: Vec<String>,
    /// The device's name, or each device's with its share.
    pub device: String,
    /// Why it runs there, for people to read.
    pub reason: String,
    /// The values of the device's knobs and where they come from, for people to read.
    pub tuning: String,
    /// The time without transfers: as measured on earlier runs, or else as the models predict it.
    pub predicted: Duration,
    /// The images that must first move to the device.
    pub transfers: usize,
    /// Their size.
    pub transfer_bytes: usize,
    /// For each of its kernels whose result is stored for another unit: why the two are not fused, for people to read.
    pub cuts: Vec<String>,
    /// On the CPU: the source lines that cost a gather or a slow border, and the kernels that are not vector code.
    pub slow_lines: Vec<String>,
}

pub(crate) fn milliseconds(seconds: f64) -> String {
    format!("{:.3} ms", seconds * 1e3)
}

pub(crate) fn duration(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
}

/// `is_away` says for each of the graph's buffers whether the device lacks it.
pub(crate) fn describe(
    planner: &Planner,
    partition: &Partition,
    mut is_away: Vec<bool>,
    reason: &str,
) -> Vec<PlannedUnit> {
    let units = partition.steps.iter().map(|step| {
        let unit = &step.unit;
        let search = lock(&step.search);
        let moves =
            |&(index, _): &(usize, _)| !unit.is_param(index) && std::mem::take(&mut is_away[step.buffers[index]]);
        let moved: Vec<usize> = unit.sources().filter(moves).map(|(_, buffer)| buffer.bytes()).collect();
        PlannedUnit {
            kernels: unit.names().into_iter().map(String::from).collect(),
            shape: unit.domain,
            tiles: 1,
            tiled: None,
            whole: Vec::new(),
            device: planner.backend.name().to_owned(),
            reason: reason.into(),
            tuning: format!("{} ({})", search.best(), search.basis()),
            predicted: duration(search.seconds()),
            transfers: moved.len(),
            transfer_bytes: moved.iter().sum(),
            cuts: step.cuts.iter().map(ToString::to_string).collect(),
            slow_lines: if planner.backend.traits().runs_rust { slow_lines(unit) } else { Vec::new() },
        }
    });
    units.collect()
}

impl PlannedUnit {
    /// Work that is no kernel's.
    pub(crate) fn outside(name: &str, shape: Shape, device: &str, reason: String) -> PlannedUnit {
        PlannedUnit {
            kernels: vec![name.into()],
            shape,
            tiles: 1,
            tiled: None,
            whole: Vec::new(),
            device: device.into(),
            reason,
            tuning: "none".into(),
            predicted: Duration::ZERO,
            transfers: 0,
            transfer_bytes: 0,
            cuts: Vec::new(),
            slow_lines: Vec::new(),
        }
    }
}

impl Plan {
    /// All of the work on one device.
    pub(crate) fn of(planner: &Planner, work: &Work, reason: &str) -> Plan {
        let is_away =
            work.sources.iter().map(|source| source.as_ref().is_some_and(|source| !planner.backend.has(source)));
        let lack = planner.backend.lack(work).ok().flatten();
        let reason = lack.map_or(reason.into(), |lack| format!("{reason}, but it {lack}"));
        Plan { units: describe(planner, &planner.schedule(&work.graph).best(), is_away.collect(), &reason) }
    }
}
