//! Stage after stage through arrays, correct at any border: for one position in private memory, or for a
//! work-group's tile in local memory.
//!
//! A cell outside the image gets the stage's value at the position that the border maps it to. That position is never
//! farther from the tile than the cell, so its own inputs are in the arrays.

use super::arrays::{Arrays, reads_arrays};
use super::planes::{Planes, WORD_BYTES};
use super::put;
use super::types::Place;
use super::unit::{AXES, Writer, border_name};
use crate::data::Border;
use crate::graph::Input;
use crate::graph::footprint::Footprint;
use crate::kernel::Role;
use crate::opencl::settings::Memory;
use std::collections::BTreeSet;

const KNOWN_RADII: [i32; 4] = [1, 2, 3, 4];
/// The longest kernel, in operations, that gets a copy for each known radius. In a longer one the loops cost little.
const LARGEST_COPIED: u64 = 32;
/// In the frame of an image with this many pixels, only the loops that read an image are unrolled, so that their reads
/// wait together. The others would only take registers from the tiles, and the driver's time.
const LEAST_ROLLED: usize = 1 << 22;

/// The cells that a stage is computed at, or a source copied to. Its points `NAME_first`, `NAME_last` and `NAME_size`
/// are in the generated code.
struct Region(String);

impl Region {
    fn cells(&self) -> String {
        format!("{0}_size.x * {0}_size.y * {0}_size.z", self.0)
    }

    fn index(&self, at: &str) -> String {
        format!(
            "(({at}.z - {0}_first.z) * {0}_size.y + {at}.y - {0}_first.y) * {0}_size.x + {at}.x - {0}_first.x",
            self.0
        )
    }
}

/// What is known of where a window on an image in global memory reads.
#[derive(Clone, Copy, PartialEq)]
enum Taps {
    Inside,
    /// The radius is below the image's size, so one reflection maps each tap, without a branch or a division.
    Near,
    Anywhere,
}

impl Taps {
    fn border_name(self, border: Border) -> &'static str {
        match (self, border) {
            (Taps::Near, Border::Mirror) => "MIRROR_ONCE",
            (Taps::Near, Border::Reflect) => "REFLECT_ONCE",
            _ => border_name(border),
        }
    }
}

struct Staged<'a, 'b> {
    writer: &'a mut Writer<'b>,
    is_local: bool,
    size: [usize; 3],
    arrays: Arrays<'b>,
    /// All work-items have finished the stages before this one.
    fenced: usize,
    text: String,
}

fn point(axis: impl Fn(usize, &str) -> String) -> String {
    format!("{{ {}, {}, {} }}", axis(0, AXES[0]), axis(1, AXES[1]), axis(2, AXES[2]))
}

impl Writer<'_> {
    /// The one position `at`.
    pub(super) fn one_position(&mut self) -> String {
        self.stages_at_position(self.unit.graph.stages.len())
    }

    /// The same without the last stage. Each image that it reads is then the one element of its array.
    pub(super) fn producers(&mut self) -> String {
        self.stages_at_position(self.unit.graph.stages.len() - 1)
    }

    fn stages_at_position(&mut self, count: usize) -> String {
        let (arrays, text) = (Arrays::of_position(self.unit), "Point last = at;\n".into());
        Staged { writer: self, is_local: false, size: [1; 3], arrays, fenced: 0, text }.stages(count)
    }

    /// The tile of this work-group.
    pub(super) fn local_tile(&mut self) -> String {
        let size = self.settings.group_tile();
        let mut text = String::from("Point group = group_position(grid, group_id(grid));\n");
        put!(text, "Point at = {};", point(|axis, name| format!("grid.low.{name} + group.{name} * {}", size[axis])));
        put!(
            text,
            "Point last = {};",
            point(|axis, name| format!("min(at.{name} + {}, grid.high.{name}) - 1", size[axis]))
        );
        let (arrays, count) = (Arrays::of_group(self.unit, self.settings), self.unit.graph.stages.len());
        put!(text, "__local uint4* free_scratch = scratch + {};", arrays.words);
        Staged { writer: self, is_local: true, size, arrays, fenced: 0, text }.stages(count)
    }
}

impl Staged<'_, '_> {
    /// Writes the first `count` stages.
    fn stages(mut self, count: usize) -> String {
        for stage in 0..count {
            let first_read = Vec::from_iter(
                (0..self.arrays.copies.len()).filter(|&copy| self.arrays.copies[copy].readers[0].0 == stage),
            );
            first_read.iter().for_each(|&copy| self.copy(copy));
            let slots = self.writer.unit.graph.stages[stage]
                .outputs
                .clone()
                .filter_map(|buffer| self.arrays.slots.get(&buffer));
            let slots = Vec::from_iter(slots.copied());
            let is_still_read = slots.iter().any(|slot| slot.follows.is_some_and(|reader| reader >= self.fenced));
            self.barrier(!first_read.is_empty() || is_still_read, stage);
            self.compute(stage);
            self.barrier(!slots.is_empty(), stage + 1);
        }
        self.text
    }

    fn barrier(&mut self, is_needed: bool, next_stage: usize) {
        if self.is_local && is_needed {
            put!(self.text, "barrier(CLK_LOCAL_MEM_FENCE);");
            self.fenced = next_stage;
        }
    }

    /// Whether a work-item keeps its own pixels of an image, one for each of its turns.
    fn is_kept_by_turn(&self, buffer: usize) -> bool {
        let unit = self.writer.unit;
        self.is_local
            && !(unit.is_source(buffer) || unit.readers[buffer].is_empty() || self.arrays.slots.contains_key(&buffer))
    }

    fn region(&mut self, name: String, footprint: Footprint, margin: [String; 3]) -> Region {
        let (Footprint { scale, divisor, .. }, bare) = (footprint, Footprint { margin: [0; 3], ..footprint });
        let first = point(|axis, x| format!("at.{x} * {} / {} - {}", scale[axis], divisor[axis], margin[axis]));
        let last = point(|axis, x| format!("last.{x} * {} / {} + {}", scale[axis], divisor[axis], margin[axis]));
        let size = point(|axis, _| format!("{} + 2 * {}", bare.extent(axis, self.size[axis]), margin[axis]));
        put!(self.text, "const Point {name}_first = {first}, {name}_last = {last}, {name}_size = {size};");
        Region(name)
    }

    fn planes(&mut self, buffer: usize) -> Planes {
        self.writer.module.planes(self.writer.unit.graph.buffers[buffer].ty)
    }

    /// The statement that puts a pixel of this buffer in the current cell of an array.
    fn store(&mut self, buffer: usize, array: &str, region: &Region, pixel: &str) -> String {
        if self.is_kept_by_turn(buffer) {
            format!("{array}[turn] = {pixel};")
        } else if self.is_local {
            format!("{}({array} + i, {}, {pixel});", self.planes(buffer).store, region.cells())
        } else {
            format!("{array}[i] = {pixel};")
        }
    }

    /// Declares the array of an image that a stage makes.
    fn declare(&mut self, buffer: usize, footprint: Footprint) {
        let is_by_turn = self.is_kept_by_turn(buffer);
        if let Some(&slot) = self.arrays.slots.get(&buffer) {
            let ty = self.planes(buffer).word;
            put!(self.text, "__local {ty}* array{buffer} = (__local {ty}*)(scratch + {});", slot.offset);
        } else {
            let length = footprint.volume(if is_by_turn { self.writer.settings.tile } else { self.size });
            put!(self.text, "{} array{buffer}[{length}];", self.writer.held_type(buffer));
        }
    }

    /// Opens a loop over the cells that the tile needs, each at the point `cell` and the index `i`.
    fn open_cells(&mut self, Region(name): &Region, has_turns: bool, reads_image: bool) {
        let (first, step) = if self.is_local { ("get_local_id(0)", self.writer.settings.group) } else { ("0", 1) };
        if has_turns {
            let turns: usize = self.writer.settings.tile.iter().product();
            put!(self.text, "UNROLL for (uint turn = 0; turn < {turns}; turn++) {{\nuint i = {first} + turn * {step};");
        } else {
            let Writer { unit, settings, .. } = self.writer;
            let is_frame = !self.is_local && settings.memory != Memory::Global;
            let pragma = if is_frame && !reads_image && unit.domain.pixels() >= LEAST_ROLLED {
                "_Pragma(\"unroll 1\") "
            } else {
                ""
            };
            put!(
                self.text,
                "{pragma}for (uint i = {first}; i < {name}_size.x * {name}_size.y * {name}_size.z; i += {step}) {{"
            );
        }
        put!(self.text, "uint row = i / {name}_size.x, slice = {name}_size.z == 1 ? 0 : row / {name}_size.y;");
        put!(
            self.text,
            "Point cell = {{ {name}_first.x + (i - row * {name}_size.x), {name}_first.y + (row - slice * {name}_size.y), {name}_first.z + slice }};"
        );
        put!(self.text, "if (cell.x > {name}_last.x || cell.y > {name}_last.y || cell.z > {name}_last.z) continue;");
    }

    fn copy(&mut self, index: usize) {
        let (copy, name) = (&self.arrays.copies[index], format!("copy{index}"));
        let (input, footprint) = (copy.input, copy.footprint());
        let margin = std::array::from_fn(|axis| {
            let of_reader = |&(stage, at): &(usize, Footprint)| {
                let beyond_radius = at.margin[axis] - self.writer.unit.graph.stages[stage].radius[axis];
                format!("({beyond_radius} + {})", self.writer.radius(stage)[axis])
            };
            let margins = BTreeSet::from_iter(copy.readers.iter().map(of_reader));
            margins.into_iter().reduce(|a, b| format!("max({a}, {b})")).expect("a copy has a reader")
        });
        let region = self.region(name.clone(), footprint, margin);
        if self.is_local {
            let (word, ty) = (self.planes(input.buffer).word, self.writer.pixel_type(input.buffer));
            put!(self.text, "__local {word}* {name} = (__local {word}*)free_scratch;");
            put!(self.text, "free_scratch += ({} * sizeof({ty}) + {WORD_BYTES} - 1) / {WORD_BYTES};", region.cells());
        } else {
            put!(self.text, "{} {name}[{}];", self.writer.held_type(input.buffer), footprint.volume(self.size));
        }
        self.open_cells(&region, false, true);
        let reader = self.writer.module.table(self.writer.unit.graph.buffers[input.buffer].ty);
        let pixel = format!("read_{reader}({}, cell.x, cell.y, cell.z, fault)", self.writer.table(input));
        put!(self.text, "{}\n}}", self.store(input.buffer, &name, &region, &pixel));
    }

    fn compute(&mut self, index: usize) {
        let unit = self.writer.unit;
        let (stage, footprint, border) = (&unit.graph.stages[index], unit.footprints[index], unit.border(index));
        let region = self.region(format!("stage{index}"), footprint, footprint.margin.map(|margin| margin.to_string()));
        let (results, domain) = (self.writer.results(index), self.writer.domain(index));
        let shared = results.iter().filter(|(buffer, _)| !unit.readers[*buffer].is_empty());
        let shared = Vec::from_iter(shared.map(|(buffer, part)| (*buffer, format!("array{buffer}"), part)));
        shared.iter().for_each(|&(buffer, ..)| self.declare(buffer, footprint));
        let mut buffers = stage.outputs.clone().chain(stage.reads().map(|input| input.buffer));
        let reads_image = stage.reads().any(|input| input.role.is_image() && unit.is_source(input.buffer));
        self.open_cells(&region, buffers.any(|buffer| self.is_kept_by_turn(buffer)), reads_image);
        let has_margin = footprint.margin != [0; 3];
        if has_margin && matches!(border, Border::Constant(_)) {
            put!(self.text, "if (is_outside(cell.x, cell.y, cell.z, {domain}.x, {domain}.y, {domain}.z)) {{");
            if let Some(guard) = self.writer.module.remedies.branch_guard() {
                put!(self.text, "{guard}");
            }
            for (buffer, array, _) in &shared {
                let outside = self.writer.outside(*buffer, border);
                put!(self.text, "{}", self.store(*buffer, array, &region, &outside));
            }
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
            let is_inside = Vec::from_iter(tests).join(" && ");
            put!(self.text, "if ({is_inside}) {} else", self.assignment(index, Taps::Inside));
            let reflects = |input: &Input| matches!(input.border, Border::Mirror | Border::Reflect);
            if stage.has_open_radius() && stage.reads().any(|input| input.role == Role::Window && reflects(input)) {
                let is_near = [0, 1, 2].map(|axis| format!("{} < layout{window}.{}", radius[axis], sizes[axis]));
                put!(self.text, "if ({}) {} else", is_near.join(" && "), self.assignment(index, Taps::Near));
            }
        }
        put!(self.text, "{}", self.assignment(index, Taps::Anywhere));
        shared
            .iter()
            .for_each(|(buffer, array, part)| put!(self.text, "{}", self.store(*buffer, array, &region, part)));
        let is_own = AXES.map(|x| format!("cell.{x} >= at.{x} && cell.{x} <= last.{x}")).join(" && ");
        for (buffer, part) in results.iter().filter(|(buffer, _)| unit.graph.buffers[*buffer].kept) {
            put!(self.text, "if ({is_own}) {};", self.writer.store(*buffer, "p", part));
        }
        if stage.kernel.reduction.is_some() {
            put!(self.text, "{}", self.writer.sink_item("[column][line]"));
        }
        if let Some(line) = &stage.kernel.line {
            put!(self.text, "{}", self.writer.line_item(line));
        }
        put!(self.text, "}}");
    }

    /// Sets `r`. Small run-time radii get copies of the call in which the driver knows them, and unrolls their loops.
    fn assignment(&mut self, index: usize, taps: Taps) -> String {
        let (stage, call) = (&self.writer.unit.graph.stages[index], self.call(index, taps));
        let mut inputs = stage.kernel.radius_inputs.iter().flatten();
        let radius = inputs.next().filter(|&first| inputs.all(|other| other == first)).and_then(|&at| stage.inputs[at]);
        let is_worth_copies = (taps == Taps::Inside || self.is_local)
            && stage.kernel.stats.open_loops > 0
            && stage.kernel.code.tally.size() <= LARGEST_COPIED;
        let copies = radius.filter(|_| is_worth_copies).into_iter().flat_map(|Input { buffer, .. }| {
            KNOWN_RADII.map(|radius| format!("if (param{buffer} == {radius}) r = {call}; else\n"))
        });
        format!("{{ {}r = {call}; }}", String::from_iter(copies))
    }

    fn call(&mut self, index: usize, taps: Taps) -> String {
        let unit = self.writer.unit;
        let place = match (self.is_local, reads_arrays(unit, index, self.is_local)) {
            (true, _) => Place::Local,
            (false, true) => Place::Private,
            (false, false) => Place::Global,
        };
        let buffers = unit.graph.stages[index].reads().map(|input| input.buffer);
        let by_turn = Vec::from_iter(buffers.filter(|&buffer| self.is_kept_by_turn(buffer)));
        let copies = &self.arrays.copies;
        let mut read = |writer: &mut Writer, input: &Input| {
            let (buffer, copy) = (input.buffer, copies.iter().position(|copy| copy.serves(index, input)));
            let (array, region) = match (unit.graph.buffers[buffer].producer, input.role, copy) {
                _ if by_turn.contains(&buffer) => return format!("array{buffer}[turn]"),
                (Some(producer), ..) => (format!("array{buffer}"), Region(format!("stage{producer}"))),
                (None, Role::Window, Some(copy)) => (format!("copy{copy}"), Region(format!("copy{copy}"))),
                (None, Role::Window, _) => {
                    let table = writer.table_with(input, taps.border_name(input.border), None);
                    return format!("{table}, q, {}", u8::from(taps == Taps::Inside));
                }
                (None, ..) => return writer.pixel(buffer, "q"),
            };
            let (element, plane) = (format!("{array}[{}]", region.index("q")), region.cells());
            let pitches = format!("{0}_size.x, {0}_size.x * {0}_size.y", region.0);
            match (input.role, place) {
                (Role::Window, Place::Local) => format!("&{element}, {pitches}, {plane}"),
                (Role::Window, _) => format!("&{element}, {pitches}"),
                (_, Place::Local) => {
                    format!("{}(&{element}, {plane})", writer.module.planes(unit.graph.buffers[buffer].ty).load)
                }
                _ => element,
            }
        };
        self.writer.call(index, "p.x, p.y, p.z", place, &mut read)
    }
}
