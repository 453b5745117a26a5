//! Finds the fault to report. A fused run only knows that there is one.

use super::fusion::Cuts;
use super::partition::Partition;
use super::planner::Planner;
use super::search::Search;
use crate::base::error::{Error, Result, error};
use crate::device::backend::{Located, Outcome};
use crate::graph::{CallSite, Stage, Work};
use std::time::Duration;

/// Runs the stages one by one on the CPU. Gives the fault of the one that was applied first, with that call's order.
pub(crate) fn find_fault(cpu: &Planner, work: &Work) -> Result<Option<(u64, Error)>> {
    let steps = cpu.partition(&work.graph, Cuts::Everywhere).expect("a device holds any single stage").steps;
    let mut without_results = work.graph.clone();
    without_results.buffers.iter_mut().for_each(|buffer| buffer.kept = false);
    let mut first: Option<(usize, Located)> = None;
    Partition::new(&without_results, steps).execute(&work.sources, |step, inputs| {
        // Whatever reads a faulted stage was applied after it, and so is skipped too.
        if first.is_none_or(|(stage, _)| step.stages[0] < stage) {
            let (_, prepared) = Search::next(&step.search, &*cpu.backend, 0)?;
            match prepared.run(inputs, None)? {
                Outcome::Faulted(Some(located)) => first = Some((step.stages[0], located)),
                outcome => return Ok(outcome),
            }
        }
        Ok(Outcome::Done(Vec::new(), Duration::ZERO))
    })?;
    Ok(first.map(|(stage, located)| {
        let call_site = work.call_sites[stage];
        (call_site.order, describe_fault(&work.graph.stages[stage], call_site, located))
    }))
}

/// As `find_fault`, for work in which a device has reported one.
pub(crate) fn locate_fault(cpu: &Planner, work: &Work) -> Result<(u64, Error)> {
    find_fault(cpu, work)?.ok_or_else(|| error!(Device, "a device reported a fault that the CPU does not find"))
}

pub(crate) fn describe_fault(stage: &Stage, call_site: CallSite, Located { fault, position }: Located) -> Error {
    let place = match position {
        Some([0, y, x]) if stage.domain.depth == 1 => format!("at position ({x}, {y})"),
        Some([z, y, x]) => format!("at position ({x}, {y}, {z})"),
        None => "while combining".into(),
    };
    let kernel = stage.kernel.name();
    let (file, line) = fault.site;
    let call = call_site.location;
    let applied = format_args!("applied at {}:{}", call.file(), call.line());
    error!(Fault, "kernel `{kernel}` faulted {place}: {} at {file}:{line}; {applied}", fault.cause)
}
