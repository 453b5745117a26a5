//! The lines of a unit's kernels that the CPU runs slowly, for people to read.

use crate::data::Border;
use crate::graph::Stage;
use crate::graph::unit::Unit;
use crate::kernel::Role;
use crate::kernel::code::Cost;

pub(super) fn slow_lines(unit: &Unit) -> Vec<String> {
    let mut lines = Vec::new();
    for line in unit.graph.stages.iter().flat_map(of_stage) {
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    lines
}

fn of_stage(stage: &Stage) -> Vec<String> {
    let kernel = stage.kernel;
    let scalar = match &kernel.rows.quick {
        None => Some("its crate is not optimised"),
        Some(_) if kernel.line.as_ref().is_some_and(|line| line.axis == 0 && line.reduction().is_none()) => {
            Some("each step of a scan along x waits for the one before")
        }
        Some(sweeps) => (sweeps[0].columns == 1).then_some("it holds a value of more than 2 KiB"),
    };
    if let Some(why) = scalar {
        return vec![format!("`{}` runs one pixel at a time: {why}", kernel.name())];
    }
    let has_border = stage.reads().any(|input| input.role == Role::Table && input.border != Border::Clamp);
    let border =
        if has_border { ", and a border other than `Clamp` takes a detour where it reads outside" } else { "" };
    let describe = |((file, line), cost)| {
        let why = match cost {
            Cost::Gather => format!("gathers from a table{border}"),
            Cost::ColumnGather => format!("gathers down a table's column{border}"),
            Cost::ArrayGather => "gathers from an array".into(),
            Cost::VaryingOffset => "reads a window at an offset that differs between pixels".into(),
            Cost::Lanes | Cost::Call(_) => "has an operation that runs one pixel at a time".into(),
        };
        format!("`{}` at {file}:{line} {why}", kernel.name())
    };
    kernel.code.slow_lines().into_iter().map(describe).collect()
}
