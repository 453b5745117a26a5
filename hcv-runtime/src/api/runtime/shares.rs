//! How much of a runtime's work each device has done.

use super::Runtime;
use crate::base::sync::lock;
use crate::plan::Report;
use std::sync::Mutex;

/// One device's part of the work.
///
/// ```
/// use hcv::prelude::*;
///
/// #[map]
/// fn invert(v: u8) -> u8 {
///     255 - v
/// }
///
/// let runtime = hcv::Runtime::builder().devices(hcv::Devices::Cpu).build()?;
/// runtime.eval(&invert::apply(&Image::from_fn([8, 8], |_, _, _| 0)))?;
/// assert_eq!(runtime.shares()[0].fraction, 1.0);
/// # Ok::<(), hcv::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Share {
    /// The process that has the device: 0, unless the share is a cluster's.
    pub rank: usize,
    /// The device's name.
    pub device: String,
    /// Its part of all the positions that kernels have run over, from 0 to 1.
    pub fraction: f64,
}

/// A device's name, and the positions that kernels have run over there. Unlike units or seconds, these count the same
/// on every device.
pub(crate) type DeviceTotal = (String, f64);

/// By the address of each device's planner, since two GPUs can have one name.
#[derive(Default)]
pub(super) struct Totals(Mutex<Vec<(usize, DeviceTotal)>>);

impl Totals {
    pub fn record(&self, Report { planner, unit, piece, .. }: &Report) {
        let part = piece.as_ref().map_or(1.0, |rows| rows.len() as f64 / unit.domain.axes()[unit.split_axis()] as f64);
        let positions = part * unit.graph.stages.iter().map(|stage| stage.domain.pixels() as f64).sum::<f64>();
        let address = std::ptr::from_ref(*planner).addr();
        let mut devices = lock(&self.0);
        match devices.iter_mut().find(|(own, _)| *own == address) {
            Some((_, (_, total))) => *total += positions,
            None => devices.push((address, (planner.backend.name().to_owned(), positions))),
        }
    }
}

impl Share {
    pub(crate) fn of(totals_by_rank: &[Vec<DeviceTotal>]) -> Vec<Share> {
        let total: f64 = totals_by_rank.iter().flatten().map(|(_, positions)| positions).sum();
        let shares = totals_by_rank.iter().enumerate().flat_map(|(rank, totals)| {
            let used = totals.iter().filter(|(_, positions)| *positions > 0.0);
            used.map(move |(device, positions)| Share { rank, device: device.clone(), fraction: positions / total })
        });
        shares.collect()
    }
}

impl Runtime {
    /// Each device's share of all that this runtime has evaluated. A device that has done nothing is left out.
    #[must_use]
    pub fn shares(&self) -> Vec<Share> {
        Share::of(&[self.totals()])
    }

    pub(crate) fn totals(&self) -> Vec<DeviceTotal> {
        lock(&self.0.totals.0).iter().map(|(_, total)| total.clone()).collect()
    }
}
