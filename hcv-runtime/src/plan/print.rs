//! A plan as text that fits a terminal.

use super::explain::{Plan, PlannedUnit, milliseconds};
use crate::graph::names;
use std::fmt::{self, Display, Formatter};

const WIDTH: usize = 80;
/// The column at which a field's text starts.
const INDENT: usize = 12;

impl Display for Plan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.units.is_empty() {
            return writeln!(f, "nothing is left to compute");
        }
        self.units.iter().enumerate().try_for_each(|(index, unit)| write_unit(f, index + 1, unit))
    }
}

fn write_unit(f: &mut Formatter<'_>, number: usize, unit: &PlannedUnit) -> fmt::Result {
    write_field(f, &format!("unit {number}"), &names::joined(&unit.kernels))?;
    let predicted = milliseconds(unit.predicted.as_secs_f64());
    write_field(f, "  runs", &format!("{} in {predicted} on {}", unit.shape, unit.device))?;
    if let Some(tiled) = unit.tiled.filter(|_| unit.tiles > 1) {
        write_field(f, "  tiles", &format!("{} over {tiled}", unit.tiles))?;
    }
    unit.whole.iter().try_for_each(|cause| write_field(f, "  whole", cause))?;
    write_field(f, "  because", &unit.reason)?;
    write_field(f, "  tuning", &unit.tuning)?;
    if unit.transfers > 0 {
        let images = if unit.transfers == 1 { "image" } else { "images" };
        write_field(
            f,
            "  copies",
            &format!("{} {images}, {:.1} MB", unit.transfers, unit.transfer_bytes as f64 / 1e6),
        )?;
    }
    unit.cuts.iter().try_for_each(|cut| write_field(f, "  cut", cut))?;
    unit.slow_lines.iter().try_for_each(|line| write_field(f, "  slow", line))
}

/// Wraps the text between words. A word that is longer than a line stays whole.
fn write_field(f: &mut Formatter<'_>, label: &str, text: &str) -> fmt::Result {
    write!(f, "{label:width$}", width = INDENT - 1)?;
    let mut column = INDENT - 1;
    for word in text.split_whitespace() {
        let length = 1 + word.chars().count();
        if column + length > WIDTH && column >= INDENT {
            column = INDENT - 1;
            write!(f, "\n{:column$}", "")?;
        }
        write!(f, " {word}")?;
        column += length;
    }
    writeln!(f)
}
