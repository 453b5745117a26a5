//! Finds the fault to report. A fused run only knows that there is one.

use super::fusion::Cuts;
use super::partition::Partition;
use super::planner::Planner;
use crate::backend::{Located, Outcome};
use crate::error::{Error, error};
use crate::graph::Work;
use crate::graph::node::Node;
use crate::sync::lock;

/// Runs the stages one by one on the CPU, in the order of their `apply` calls, until one faults.
pub(crate) fn find_fault(cpu: &Planner, work: &Work) -> Error {
    let mut steps = cpu.partition(&work.graph, Cuts::Everywhere).expect("a device holds any single stage").steps;
    steps.sort_by_key(|step| step.stages[0]);
    let replayed = Partition::new(&work.graph, steps).execute(&work.sources, |step, inputs| {
        let (_, prepared) = lock(&step.search).next(&*cpu.backend, 0)?;
        match prepared.run(inputs, None)? {
            Outcome::Faulted(Some(located)) => Err(describe(&work.nodes[step.stages[0]], located)),
            outcome => Ok(outcome),
        }
    });
    replayed.err().unwrap_or_else(|| error!(Device, "a device reported a fault that the CPU does not find"))
}

fn describe(node: &Node, Located { fault, position }: Located) -> Error {
    let place = match position {
        Some([0, y, x]) if node.domain.depth == 1 => format!("at position ({x}, {y})"),
        Some([z, y, x]) => format!("at position ({x}, {y}, {z})"),
        None => "while combining".into(),
    };
    let (kernel, (file, line), call) = (node.kernel.name(), fault.site, node.location);
    let applied = format_args!("applied at {}:{}", call.file(), call.line());
    error!(Fault, "kernel `{kernel}` faulted {place}: {} at {file}:{line}; {applied}", fault.cause)
}
