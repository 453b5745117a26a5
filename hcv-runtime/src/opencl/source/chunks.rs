//! A scan whose pixels go through local memory, a chunk of each line at a time.
//!
//! One work-item for each line leaves a GPU with too few loads under way, and along x they are far apart. Here the whole
//! group fetches a chunk and runs the fused producers. Then one work-item scans each line, and the whole group stores.
//! The next chunk is fetched into registers meanwhile.

use super::lines::other_axes;
use super::planes::WORD_BYTES;
use super::put;
use super::types::Place;
use super::unit::{AXES, Writer};
use crate::graph::Input;
use crate::graph::unit::Unit;
use crate::kernel::code::Datum;
use crate::kernel::{Line, Role};
use crate::opencl::settings::Settings;
use std::collections::BTreeSet;

/// The steps whose pixels are loaded together. A compiler cannot move a load past the store of the step before.
const STEPS_LOADED: usize = 8;

/// The steps of a line in one chunk.
fn length(settings: &Settings) -> usize {
    settings.unroll * settings.group / settings.across
}

/// The buffers that the scan reads, and those that it writes.
fn buffers(unit: &Unit) -> [Vec<usize>; 2] {
    let stage = unit.graph.stages.last().expect("a unit has a stage");
    let read = stage.reads().filter(|input| input.role == Role::Pixel).map(|input| input.buffer);
    let written = stage.outputs.clone().filter(|&buffer| unit.graph.buffers[buffer].kept);
    [BTreeSet::from_iter(read).into_iter().collect(), written.collect()]
}

/// A line has one spare cell, so that neighbouring lines start in different banks.
fn words(unit: &Unit, settings: &Settings, buffer: usize) -> usize {
    (settings.across * (length(settings) + 1) * unit.graph.buffers[buffer].ty.size()).div_ceil(WORD_BYTES)
}

pub fn chunk_bytes(unit: &Unit, settings: &Settings) -> usize {
    buffers(unit).concat().into_iter().map(|buffer| WORD_BYTES * words(unit, settings, buffer)).sum()
}

impl Writer<'_> {
    pub(super) fn scan_in_chunks(&mut self, line: &Line, init: &Datum) -> String {
        let [read, written] = buffers(self.unit);
        let ([first, second], length) = (other_axes(line.axis).map(|axis| AXES[axis]), length(self.settings));
        let mut text = format!("const int item = get_local_id(0), size = grid.high.{};\n", AXES[line.axis]);
        put!(text, "const int first_line = group_id(grid) * {};", self.settings.across);
        put!(
            text,
            "const int lines = (grid.high.{first} - grid.low.{first}) * (grid.high.{second} - grid.low.{second});"
        );
        let mut offset = 0;
        for &buffer in read.iter().chain(&written) {
            put!(text, "__local {0}* chunk{buffer} = (__local {0}*)(scratch + {offset});", self.pixel_type(buffer));
            offset += words(self.unit, self.settings, buffer);
        }
        put!(text, "{} state = {};", self.module.held(init.ty, Place::Private), self.module.datum(init, false));
        for &buffer in &read {
            put!(text, "{} fetched{buffer}[{}];", self.held_type(buffer), self.settings.unroll);
        }
        // The first trip only fetches.
        put!(text, "for (int base = -{length}; base < size; base += {length}) {{\nif (base >= 0) {{");
        put!(text, "{}", self.each_cell(line));
        read.iter().for_each(|&buffer| put!(text, "chunk{buffer}[cell_index] = fetched{buffer}[turn];"));
        put!(text, "}}\n}}\nbarrier(CLK_LOCAL_MEM_FENCE);\nif (base < size - {length}) {{");
        put!(text, "const int next = base + {length}, base = next;\n{}{}", self.each_cell(line), self.producers());
        for &buffer in &read {
            let pixel =
                if self.unit.is_source(buffer) { self.pixel(buffer, "at") } else { format!("array{buffer}[0]") };
            put!(text, "fetched{buffer}[turn] = {pixel};");
        }
        put!(text, "}}\n}}\n{}barrier(CLK_LOCAL_MEM_FENCE);", self.scan_chunk(line, &read));
        put!(
            text,
            "if (base >= 0) {}if (first_line + own_line < lines && base + step < size) {{",
            self.each_cell(line)
        );
        written
            .iter()
            .for_each(|&buffer| put!(text, "{};", self.store(buffer, "at", &format!("chunk{buffer}[cell_index]"))));
        text + "}\n}\n}\n"
    }

    /// Opens a loop over the work-item's share of a chunk. Neighbouring work-items are at neighbouring pixels.
    fn each_cell(&self, line: &Line) -> String {
        let (&Settings { group, across, unroll, .. }, length) = (self.settings, length(self.settings));
        let (own_line, step) = match line.axis {
            0 => (format!("number / {length}"), format!("number % {length}")),
            _ => (format!("item % {across}"), format!("number / {across}")),
        };
        format!(
            "UNROLL for (uint turn = 0; turn < {unroll}; turn++) {{\nconst uint number = turn * {group} + item;\n\
             const int own_line = {own_line}, step = {step};\n{}",
            self.cell(line)
        )
    }

    /// Declares `at` and `cell_index`, from `own_line` and `step`. Cells beyond the image repeat its last position.
    fn cell(&self, line: &Line) -> String {
        let ([first, second], along) = (other_axes(line.axis).map(|axis| AXES[axis]), AXES[line.axis]);
        let mut text = format!("const int cell_index = {};\n", self.cell_index(line, "step"));
        put!(text, "const int line = min(first_line + own_line, lines - 1), taken = min(base + step, size - 1);");
        put!(text, "Point at;\nat.{second} = divide(line, grid.groups_across);");
        put!(text, "at.{first} = grid.low.{first} + (line - at.{second} * grid.groups_across.value);");
        put!(text, "at.{second} += grid.low.{second};");
        put!(text, "at.{along} = {};", if line.is_reversed { "size - 1 - taken" } else { "taken" });
        text
    }

    fn cell_index(&self, line: &Line, step: &str) -> String {
        match line.axis {
            0 => format!("own_line * {} + {step}", length(self.settings) + 1),
            _ => format!("({step}) * {} + own_line", self.settings.across),
        }
    }

    fn scan_chunk(&mut self, line: &Line, read: &[usize]) -> String {
        let (length, last) = (length(self.settings), self.unit.graph.stages.len() - 1);
        let together = STEPS_LOADED.min(length);
        let mut text = format!("if (base >= 0 && item < {} && first_line + item < lines) {{\n", self.settings.across);
        put!(text, "const int own_line = item, count = min({length}, size - base);");
        put!(text, "for (int start = 0; start < count; start += {together}) {{");
        for &buffer in read {
            put!(text, "{} loaded{buffer}[{together}];", self.held_type(buffer));
            let index = self.cell_index(line, "start + k");
            put!(text, "UNROLL for (int k = 0; k < {together}; k++) loaded{buffer}[k] = chunk{buffer}[{index}];");
        }
        put!(
            text,
            "UNROLL for (int k = 0; k < {together}; k++) if (start + k < count) {{\nconst int step = start + k;"
        );
        let mut pixel = |_: &mut Self, input: &Input| format!("loaded{}[k]", input.buffer);
        let call = self.call(last, "at.x, at.y, at.z", Place::Private, &mut pixel);
        put!(text, "{}{} r = {call};\nstate = r.f0;", self.cell(line), self.result_type(last));
        for (buffer, part) in self.results(last).into_iter().filter(|(buffer, _)| self.unit.graph.buffers[*buffer].kept)
        {
            put!(text, "chunk{buffer}[cell_index] = {part};");
        }
        text + "}\n}\n}\n"
    }
}
