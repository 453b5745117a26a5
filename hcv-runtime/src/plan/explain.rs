//! The plan as users see it.

use super::cache::Planner;
use crate::Shape;
use crate::error::lock;
use crate::graph::Work;
use std::fmt;
use std::time::Duration;

/// How an evaluation would run. It prints as a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// In the order in which they run. There are none if everything is already computed.
    pub units: Vec<PlannedUnit>,
}

/// Kernels that run as one pass over memory.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PlannedUnit {
    /// Their names, producers first.
    pub kernels: Vec<&'static str>,
    /// The positions that the unit runs over.
    pub shape: Shape,
    /// The device's name.
    pub device: String,
    /// The values of the device's knobs, for people to read.
    pub tuning: String,
    /// The time without transfers: as measured on earlier runs, or else a rough estimate.
    pub predicted: Duration,
    /// The images that must first move to the device.
    pub transfers: usize,
    /// Their size.
    pub transfer_bytes: usize,
}

impl Plan {
    pub(crate) fn of(planner: &Planner, work: &Work) -> Plan {
        let backend = &planner.backend;
        let mut is_away: Vec<bool> =
            work.sources.iter().map(|source| source.as_ref().is_some_and(|source| !backend.has(source))).collect();
        let partition = planner.schedule(&work.graph).best();
        let units = partition.steps.iter().map(|step| {
            let (unit, search) = (&step.unit, lock(&step.search));
            let moves =
                |&(index, _): &(usize, _)| !unit.is_param(index) && std::mem::take(&mut is_away[step.buffers[index]]);
            let moved: Vec<usize> = unit.sources().filter(moves).map(|(_, buffer)| buffer.bytes()).collect();
            let seconds = search.seconds().unwrap_or_else(|| unit.estimate(&backend.traits()));
            PlannedUnit {
                kernels: unit.names(),
                shape: unit.domain,
                device: backend.name().to_owned(),
                tuning: search.best().to_string(),
                predicted: Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX),
                transfers: moved.len(),
                transfer_bytes: moved.iter().sum(),
            }
        });
        Plan { units: units.collect() }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows =
            vec![["unit", "shape", "device", "predicted", "transfers", "tuning", "kernels"].map(String::from)];
        for (index, unit) in self.units.iter().enumerate() {
            let transfers = match unit.transfers {
                0 => "none".into(),
                count => format!("{count}, {:.1} MB", unit.transfer_bytes as f64 / 1e6),
            };
            let (number, predicted) =
                ((index + 1).to_string(), format!("{:.3} ms", unit.predicted.as_secs_f64() * 1e3));
            rows.push([
                number,
                unit.shape.to_string(),
                unit.device.clone(),
                predicted,
                transfers,
                unit.tuning.clone(),
                unit.kernels.join(" + "),
            ]);
        }
        let widths: [usize; 7] =
            std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
        rows.iter().try_for_each(|row| {
            let line: String = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            writeln!(f, "{}", line.trim_end())
        })
    }
}
