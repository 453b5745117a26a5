//! A mapping as users see it, with the reason for each placement.

use super::placement::{Assignment, Choice, HOST};
use super::route::{Mapping, Route};
use super::{Decision, Mapper};
use crate::graph::Work;
use crate::plan::partition::Partition;
use crate::plan::{Plan, PlannedUnit, describe, duration, milliseconds};

const UNOPENED: &str = "a GPU, not yet started";

impl Mapper {
    pub fn explain(&self, work: &Work) -> Plan {
        if let Some(reason) = self.reason_to_stay(work) {
            return Plan::of(&self.device_set.host().planner, work, reason);
        }
        let route = self.route(work);
        self.rule_out_lacking(&route, work, 0..self.device_set.devices().len());
        let Decision { mapping, ideal } = self.decide(&route, work, false);
        let hint = ideal.map(|ideal| {
            let saved = milliseconds(mapping.seconds - ideal.seconds);
            format!("; a start-up and builds of {} would save {saved} a run", milliseconds(ideal.placement.warm_up()))
        });
        let units = (0..mapping.placement.choices.len()).flat_map(|task| self.units(&route, work, &mapping, task));
        let with_hint = |unit: PlannedUnit| PlannedUnit { reason: unit.reason + hint.as_deref().unwrap_or(""), ..unit };
        Plan { units: units.map(with_hint).collect() }
    }

    fn name(&self, queue: usize) -> String {
        self.device_set.devices().get(queue).map_or(UNOPENED, |device| device.planner.backend.name()).into()
    }

    fn units(&self, route: &Route, work: &Work, mapping: &Mapping, task: usize) -> Vec<PlannedUnit> {
        let Choice { assignment, finish, moved, finishes_alone, .. } = &mapping.placement.choices[task];
        let devices = self.device_set.devices();
        let step = &route.tasks.steps[task];
        let (graph, buffers) =
            if mapping.is_whole { (&work.graph, None) } else { (&step.unit.graph, Some(&step.buffers)) };
        let is_away = (0..graph.buffers.len()).map(|own| moved.contains(&buffers.map_or(own, |outer| outer[own])));
        let others = finishes_alone.iter().enumerate().filter(|(queue, _)| *assignment != Assignment::On(*queue)).map(
            |(queue, finish)| {
                let is_lost = devices.get(queue).is_some_and(|device| device.is_lost());
                let lack = || devices.get(queue).and_then(|device| device.planner.backend.lack(work).ok()?);
                let otherwise = || if is_lost { "failed" } else { "cannot run it" }.into();
                let verdict = finish.map(milliseconds).or_else(lack).unwrap_or_else(otherwise);
                format!("{}: {verdict}", self.name(queue))
            },
        );
        let reason = format!("finishes first, at {} ({})", milliseconds(*finish), Vec::from_iter(others).join("; "));
        let queue = assignment.owner();
        let shares = if let Assignment::Shared(shares) = assignment { Some(shares) } else { None };
        let planner = &*devices.get(queue).unwrap_or(&devices[HOST]).planner;
        let partition = shares.and_then(|_| Partition::of_one(planner, &step.unit)).map(std::sync::Arc::new);
        let mut units =
            describe(planner, &partition.unwrap_or_else(|| planner.schedule(graph).best()), is_away.collect(), &reason);
        // A task is planned as a graph of its own, which knows nothing of the cuts between tasks.
        if let Some(last) = units.last_mut().filter(|_| !mapping.is_whole) {
            last.cuts.extend(step.cuts.iter().map(ToString::to_string));
        }
        for (index, unit) in units.iter_mut().enumerate() {
            if let Some(shares) = shares {
                let parts =
                    shares.iter().map(|share| format!("{:.0}% {}", 100.0 * share.fraction, self.name(share.queue)));
                unit.device = Vec::from_iter(parts).join(" + ");
                unit.predicted = duration(shares[0].fraction * shares[0].seconds);
            } else if queue >= devices.len() {
                (unit.device, unit.tuning) = (UNOPENED.into(), "chosen at start-up".into());
                unit.predicted = duration(route.guesses_for_a_gpu().get(task + index).copied().unwrap_or_default());
            }
        }
        units
    }
}
