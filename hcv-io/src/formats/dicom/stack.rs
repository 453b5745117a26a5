//! The slices of one volume. Only evenly spaced slices make a grid.

use super::slice::Slice;
use crate::error::{Result, error};
use crate::picture::Orientation;
use crate::vector::{Vector, difference, length, scaled, unit};

/// How far a slice may be from its place on the grid, as a share of the step. Positions are rounded text.
const OFF_GRID: f64 = 0.05;

/// In order along the normal.
pub struct Stack<'a> {
    pub slices: Vec<&'a Slice<'a>>,
}

impl<'a> Stack<'a> {
    /// From one slice to the next. A tilted gantry takes it off the normal.
    fn step(&self) -> Option<Vector> {
        let [first, .., last] = self.slices[..] else { return None };
        Some(scaled(difference(last.position, first.position), 1.0 / (self.slices.len() - 1) as f64))
    }

    pub fn checked(self) -> Result<Stack<'a>> {
        let Some(step) = self.step() else { return Ok(self) };
        let between = |a: usize, b: usize| difference(self.slices[b].position, self.slices[a].position);
        let off_grid = |index: usize| length(difference(between(0, index), scaled(step, index as f64)));
        if (0..self.slices.len()).all(|index| off_grid(index) <= OFF_GRID * length(step)) {
            return Ok(self);
        }
        let gap = |index: usize| length(between(index - 1, index));
        let mut by_gap: Vec<_> = (1..self.slices.len()).collect();
        by_gap.sort_by(|&a, &b| gap(a).total_cmp(&gap(b)));
        let (least, widest) = (gap(by_gap[0]), by_gap[by_gap.len() - 1]);
        Err(error!(
            Invalid,
            "its slices are missing, unevenly spaced or out of line: {} and {} are {:.3} mm apart, and others {least:.3} mm",
            self.slices[widest - 1].name(),
            self.slices[widest].name(),
            gap(widest),
        ))
    }

    pub fn geometry(&self) -> (Option<Vector>, Option<Orientation>) {
        let (first, step) = (self.slices[0], self.step());
        let spacing = first.spacing.map(|[x, y, z]| [x, y, step.map_or(z, length)]);
        let to_ras = |[left, back, top]: Vector| [-left, -back, top];
        let orientation = first.axes.map(|[x, y, normal]| {
            Orientation::new(to_ras(first.position), [x, y, step.map_or(normal, unit)].map(to_ras))
        });
        (spacing, orientation)
    }
}
