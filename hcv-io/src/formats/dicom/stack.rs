//! Sorts slices into volumes. Names say nothing about order, and only evenly spaced slices make a grid.

use super::slice::Slice;
use crate::error::{Result, error};
use crate::formats::Wanted;
use crate::picture::Orientation;
use crate::vector::{Vector, difference, dot, length, scaled, unit};
use dicom_dictionary_std::tags;

/// Slices nearer than this many millimetres are at one position.
const SAME_PLACE: f64 = 1e-3;
/// How far a slice may be from its place on the grid, as a share of the step. Positions are rounded text.
const OFF_GRID: f64 = 0.05;
const LISTED: usize = 8;

/// The slices of one volume, in order.
pub struct Stack<'a> {
    pub slices: Vec<&'a Slice<'a>>,
}

/// `Wanted::All` gets the slices that make no grid one by one, so that a bad series does not hide the others.
pub fn sort<'a>(slices: &'a [Slice<'a>], wanted: Wanted) -> Result<Vec<Stack<'a>>> {
    let mut groups: Vec<Vec<&Slice>> = Vec::new();
    for slice in slices {
        match groups.iter_mut().rfind(|group| group[0].is_like(slice)) {
            Some(group) => group.push(slice),
            None => groups.push(vec![slice]),
        }
    }
    groups.sort_by_key(|group| [tags::SERIES_NUMBER, tags::INSTANCE_NUMBER].map(|tag| group[0].instance.integer(tag)));
    let mut names: Vec<_> = groups.iter().take(LISTED).map(|group| summary(group)).collect();
    names.extend((groups.len() > LISTED).then(|| "and more".into()));
    wanted.allow(groups.len(), format_args!("DICOM series or unrelated images ({})", names.join("; ")))?;

    let mut stacks = Vec::new();
    for mut group in groups {
        match volumes(&mut group) {
            Ok(volumes) => stacks.extend(volumes),
            Err(error) if wanted == Wanted::One => return Err(error),
            Err(_) => stacks.extend(group.into_iter().map(|slice| Stack { slices: vec![slice] })),
        }
    }
    wanted.allow(stacks.len(), "DICOM images at each position, such as time points or echoes")?;
    Ok(stacks)
}

fn summary(group: &[&Slice]) -> String {
    let series = group[0].instance.series().map(|series| format!("series {series}: ")).unwrap_or_default();
    match group.len() {
        1 => format!("{series}{}", group[0].name()),
        count => format!("{series}{} and {} more", group[0].name(), count - 1),
    }
}

/// One volume, or several if every position is repeated equally often.
fn volumes<'a>(group: &mut [&'a Slice<'a>]) -> Result<Vec<Stack<'a>>> {
    let Some((_, [.., normal])) = group[0].plane else { return Ok(vec![Stack { slices: group.into() }]) };
    let height = |slice: &Slice| dot(slice.position(), normal);
    let turn = |slice: &Slice| (slice.instance.integer(tags::INSTANCE_NUMBER), slice.frame);
    group.sort_by(|a, b| height(a).total_cmp(&height(b)));
    let mut places: Vec<_> = group.chunk_by_mut(|a, b| height(b) - height(a) < SAME_PLACE).collect();
    places.iter_mut().for_each(|place| place.sort_by_key(|slice| turn(slice)));

    let repeats = places.iter().map(|place| place.len()).min().unwrap_or(1);
    let is_unclear =
        |place: &[&Slice]| place.len() > repeats || place.windows(2).any(|two| turn(two[0]) == turn(two[1]));
    if let Some(place) = places.iter().find(|place| is_unclear(place)) {
        let (one, other) = (place[0].name(), place[1].name());
        return Err(error!(Invalid, "{one} and {other} are different slices at one position"));
    }
    let stack = |turn: usize| Stack { slices: places.iter().map(|place| place[turn]).collect() }.checked();
    (0..repeats).map(stack).collect()
}

impl<'a> Stack<'a> {
    /// From one slice to the next, if positions say. A tilted gantry takes it off the normal.
    fn step(&self) -> Option<Vector> {
        let [first, .., last] = self.slices[..] else { return None };
        first.plane.map(|(start, _)| scaled(difference(last.position(), start), 1.0 / (self.slices.len() - 1) as f64))
    }

    fn checked(self) -> Result<Stack<'a>> {
        let Some(step) = self.step() else { return Ok(self) };
        let between = |a: usize, b: usize| difference(self.slices[b].position(), self.slices[a].position());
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
        let orientation = first.plane.map(|(origin, [x, y, normal])| {
            Orientation::new(to_ras(origin), [x, y, step.map_or(normal, unit)].map(to_ras))
        });
        (spacing, orientation)
    }
}
