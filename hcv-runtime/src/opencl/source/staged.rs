//! Stage after stage through arrays, correct at any border: for one position in private memory, or for a
//! work-group's tile in local memory.
//!
//! A cell outside the image gets the stage's value at the position that the border maps it to. That position is never
//! farther from the tile than the cell, so its own inputs are in the arrays.

use super::put;
use super::registers::{Key, footprints};
use super::types::Place;
use super::unit::{AXES, Writer, border_name};
use crate::data::Border;
use crate::graph::Input;
use crate::graph::footprint::Footprint;
use crate::graph::unit::Unit;
use crate::kernel::Role;
use crate::opencl::settings::{Memory, Settings};
use std::collections::BTreeMap;

const KNOWN_RADII: [i32; 4] = [1, 2, 3, 4];
/// The longest kernel, in operations, that gets a copy for each known radius. In a longer one the loops cost little.
const LARGEST_COPIED: u64 = 32;

/// Whether a stage's windows read arrays, which its sources are then copied into. Otherwise they read the images.
fn reads_arrays(unit: &Unit, stage: usize, is_local: bool) -> bool {
    is_local
        || unit.graph.stages[stage].reads().any(|input| input.role == Role::Window && !unit.is_source(input.buffer))
}

/// A source's window, by its stage and its place among the stage's inputs. Each has its own border and so its own array.
fn copied_windows(unit: &Unit, stage: usize, is_local: bool) -> impl Iterator<Item = (usize, &Input)> {
    let inputs = unit.graph.stages[stage].reads().enumerate();
    inputs.filter(move |(_, input)| {
        input.role == Role::Window && unit.is_source(input.buffer) && reads_arrays(unit, stage, is_local)
    })
}

pub fn local_bytes(unit: &Unit, settings: &Settings) -> usize {
    let bytes = |buffer: usize, at: Footprint| {
        (at.volume(settings.group_tile()) * unit.graph.buffers[buffer].ty.size()).next_multiple_of(8)
    };
    let produced: BTreeMap<Key, Footprint> = footprints(unit);
    let produced =
        produced.iter().filter(|((buffer, ..), _)| !unit.is_source(*buffer) && !unit.readers[*buffer].is_empty());
    let copied = unit.graph.stages.iter().enumerate().flat_map(|(index, stage)| {
        copied_windows(unit, index, true)
            .map(move |(_, input)| bytes(input.buffer, unit.footprints[index].through(stage, input)))
    });
    produced.map(|(&(buffer, ..), &at)| bytes(buffer, at)).chain(copied).sum()
}

/// The cells that a stage is computed at, or a source copied to. Its points `NAME_first`, `NAME_last` and `NAME_size`
/// are in the generated code.
struct Region(String);

impl Region {
    fn index(&self, at: &str) -> String {
        format!(
            "(({at}.z - {0}_first.z) * {0}_size.y + {at}.y - {0}_first.y) * {0}_size.x + {at}.x - {0}_first.x",
            self.0
        )
    }
}

struct Staged<'a, 'b> {
    writer: &'a mut Writer<'b>,
    is_local: bool,
    size: [usize; 3],
    text: String,
}

fn point(axis: impl Fn(usize, &str) -> String) -> String {
    format!("{{ {}, {}, {} }}", axis(0, AXES[0]), axis(1, AXES[1]), axis(2, AXES[2]))
}

impl Writer<'_> {
    /// The one position `at`.
    pub(super) fn one_position(&mut self) -> String {
        Staged { writer: self, is_local: false, size: [1; 3], text: "Point last = at;\n".into() }.stages()
    }

    /// The tile of this work-group.
    pub(super) fn local_tile(&mut self) -> String {
        let size = self.settings.group_tile();
        let mut text = String::from("Point group = group_position(grid, get_group_id(0));\n");
        put!(text, "Point at = {};", point(|axis, name| format!("grid.low.{name} + group.{name} * {}", size[axis])));
        put!(
            text,
            "Point last = {};",
            point(|axis, name| format!("min(at.{name} + {}, grid.high.{name}) - 1", size[axis]))
        );
        put!(text, "__local ulong* free_scratch = scratch;");
        Staged { writer: self, is_local: true, size, text }.stages()
    }
}

impl Staged<'_, '_> {
    fn stages(mut self) -> String {
        for stage in 0..self.writer.unit.footprints.len() {
            let copies: Vec<_> = copied_windows(self.writer.unit, stage, self.is_local).collect();
            copies.iter().for_each(|&(slot, input)| self.copy(stage, slot, input));
            self.barrier(!copies.is_empty());
            self.compute(stage);
        }
        self.text
    }

    fn barrier(&mut self, is_needed: bool) {
        if self.is_local && is_needed {
            put!(self.text, "barrier(CLK_LOCAL_MEM_FENCE);");
        }
    }

    fn region(&mut self, name: String, footprint: Footprint, margin: [String; 3]) -> Region {
        let (Footprint { scale, divisor, .. }, bare) = (footprint, Footprint { margin: [0; 3], ..footprint });
        let first = point(|axis, x| format!("at.{x} * {} / {} - {}", scale[axis], divisor[axis], margin[axis]));
        let last = point(|axis, x| format!("last.{x} * {} / {} + {}", scale[axis], divisor[axis], margin[axis]));
        let size = point(|axis, _| format!("{} + 2 * {}", bare.extent(axis, self.size[axis]), margin[axis]));
        put!(self.text, "const Point {name}_first = {first}, {name}_last = {last}, {name}_size = {size};");
        Region(name)
    }

    fn declare(&mut self, name: &str, buffer: usize, region: &Region, footprint: Footprint) {
        let ty = self.writer.pixel_type(buffer);
        if self.is_local {
            put!(self.text, "__local {ty}* {name} = (__local {ty}*)free_scratch;");
            put!(self.text, "free_scratch += ({0}_size.x * {0}_size.y * {0}_size.z * sizeof({ty}) + 7) / 8;", region.0);
        } else {
            put!(self.text, "{} {name}[{}];", self.writer.held_type(buffer), footprint.volume(self.size));
        }
    }

    /// Opens a loop over the cells that the tile needs, each at the point `cell` and the index `i`.
    fn open_cells(&mut self, Region(name): &Region) {
        let (first, step) = if self.is_local { ("get_local_id(0)", self.writer.settings.group) } else { ("0", 1) };
        put!(self.text, "for (uint i = {first}; i < {name}_size.x * {name}_size.y * {name}_size.z; i += {step}) {{");
        put!(self.text, "uint row = i / {name}_size.x, slice = {name}_size.z == 1 ? 0 : row / {name}_size.y;");
        put!(
            self.text,
            "Point cell = {{ {name}_first.x + (i - row * {name}_size.x), {name}_first.y + (row - slice * {name}_size.y), {name}_first.z + slice }};"
        );
        put!(self.text, "if (cell.x > {name}_last.x || cell.y > {name}_last.y || cell.z > {name}_last.z) continue;");
    }

    fn copy(&mut self, index: usize, slot: usize, input: &Input) {
        let (stage, own) = (&self.writer.unit.graph.stages[index], self.writer.unit.footprints[index]);
        let (footprint, radius) = (own.through(stage, input), self.writer.radius(index));
        let margin =
            std::array::from_fn(|axis| format!("({} + {})", footprint.margin[axis] - stage.radius[axis], radius[axis]));
        let (region, name) =
            (self.region(format!("copy{index}_{slot}"), footprint, margin), format!("copy{index}_{slot}"));
        self.declare(&name, input.buffer, &region, footprint);
        self.open_cells(&region);
        let reader = self.writer.module.table(self.writer.unit.graph.buffers[input.buffer].ty);
        put!(self.text, "{name}[i] = read_{reader}({}, cell.x, cell.y, cell.z, fault);\n}}", self.writer.table(input));
    }

    fn compute(&mut self, index: usize) {
        let unit = self.writer.unit;
        let (stage, footprint, border) = (&unit.graph.stages[index], unit.footprints[index], unit.border(index));
        let region = self.region(format!("stage{index}"), footprint, footprint.margin.map(|margin| margin.to_string()));
        let (results, domain) = (self.writer.results(index), self.writer.domain(index));
        let shared: Vec<_> = results.iter().filter(|(buffer, _)| !unit.readers[*buffer].is_empty()).collect();
        shared.iter().for_each(|(buffer, _)| self.declare(&format!("array{buffer}"), *buffer, &region, footprint));
        self.open_cells(&region);
        let has_margin = footprint.margin != [0; 3];
        if has_margin && matches!(border, Border::Constant(_)) {
            put!(self.text, "if (is_outside(cell.x, cell.y, cell.z, {domain}.x, {domain}.y, {domain}.z)) {{");
            if let Some(guard) = self.writer.module.remedies.branch_guard() {
                put!(self.text, "{guard}");
            }
            shared.iter().for_each(|(buffer, _)| {
                put!(self.text, "array{buffer}[i] = {};", self.writer.outside(*buffer, border))
            });
            put!(self.text, "continue;\n}}");
        }
        let remapped = |axis: usize, x: &str| match footprint.margin[axis] {
            0 => format!("cell.{x}"),
            _ => format!("remap(cell.{x}, {domain}.{x}, {})", border_name(border)),
        };
        put!(
            self.text,
            "Point p = {}, q = {};",
            point(remapped),
            point(|axis, x| format!("p.{x} * {} / {}", stage.stride()[axis], stage.upsample()[axis]))
        );
        put!(self.text, "{} r;", self.writer.result_type(index));
        let window = stage.reads().find(|input| input.role == Role::Window).map(|input| input.buffer);
        // Only when this is the path for all positions does it pay to have a second copy that skips the border.
        if let Some(window) = window
            .filter(|_| !reads_arrays(unit, index, self.is_local) && self.writer.settings.memory == Memory::Global)
        {
            let (radius, sizes) = (self.writer.radius(index), ["width", "height", "depth"]);
            let tests = (0..3).map(|axis| {
                format!("q.{0} >= {1} && q.{0} + {1} < layout{window}.{2}", AXES[axis], radius[axis], sizes[axis])
            });
            put!(self.text, "if ({}) {} else", Vec::from_iter(tests).join(" && "), self.assignment(index, true));
        }
        put!(self.text, "{}", self.assignment(index, false));
        shared.iter().for_each(|(buffer, part)| put!(self.text, "array{buffer}[i] = {part};"));
        let is_own = AXES.map(|x| format!("cell.{x} >= at.{x} && cell.{x} <= last.{x}")).join(" && ");
        for (buffer, part) in results.iter().filter(|(buffer, _)| unit.graph.buffers[*buffer].kept) {
            put!(self.text, "if ({is_own}) image{buffer}[offset(layout{buffer}, p.x, p.y, p.z)] = {part};");
        }
        if stage.kernel.reduction.is_some() {
            put!(self.text, "{}", self.writer.sink_item("[column][line]"));
        }
        if let Some(line) = &stage.kernel.line {
            put!(self.text, "{}", self.writer.line_item(line));
        }
        put!(self.text, "}}");
        self.barrier(!shared.is_empty());
    }

    /// Sets `r`. Small run-time radii get copies of the call in which the driver knows them, and unrolls their loops.
    fn assignment(&mut self, index: usize, is_inside: bool) -> String {
        let (stage, call) = (&self.writer.unit.graph.stages[index], self.call(index, is_inside));
        let mut inputs = stage.kernel.radius_inputs.iter().flatten();
        let radius = inputs.next().filter(|&first| inputs.all(|other| other == first)).and_then(|&at| stage.inputs[at]);
        let is_worth_copies = (is_inside || self.is_local) && stage.kernel.code.tally.size() <= LARGEST_COPIED;
        let copies = radius.filter(|_| is_worth_copies).into_iter().flat_map(|Input { buffer, .. }| {
            KNOWN_RADII.map(|radius| format!("if (param{buffer} == {radius}) r = {call}; else\n"))
        });
        format!("{{ {}r = {call}; }}", String::from_iter(copies))
    }

    fn call(&mut self, index: usize, is_inside: bool) -> String {
        let unit = self.writer.unit;
        let place = match (self.is_local, reads_arrays(unit, index, self.is_local)) {
            (true, _) => Place::Local,
            (false, true) => Place::Private,
            (false, false) => Place::Global,
        };
        let mut read = |writer: &mut Writer, input: &Input| {
            let (buffer, slot) =
                (input.buffer, unit.graph.stages[index].reads().position(|other| std::ptr::eq(other, input)));
            let (array, region) = match (unit.graph.buffers[buffer].producer, input.role, slot) {
                (Some(producer), ..) => (format!("array{buffer}"), Region(format!("stage{producer}"))),
                (None, Role::Window, Some(slot)) if place != Place::Global => {
                    (format!("copy{index}_{slot}"), Region(format!("copy{index}_{slot}")))
                }
                (None, Role::Window, _) => return format!("{}, q, {}", writer.table(input), u8::from(is_inside)),
                (None, ..) => return format!("image{buffer}[offset(layout{buffer}, q.x, q.y, q.z)]"),
            };
            let element = format!("{array}[{}]", region.index("q"));
            if input.role == Role::Window {
                format!("&{element}, {0}_size.x, {0}_size.x * {0}_size.y", region.0)
            } else {
                element
            }
        };
        self.writer.call(index, "p.x, p.y, p.z", place, &mut read)
    }
}
