//! Scans, and reductions along an axis. A work-item walks one line of a scan. Several share a line of a reduction, and
//! each takes a subtree of the order that `cpu::lines` sets out.

use super::put;
use super::types::Place;
use super::unit::{AXES, Writer, parts};
use crate::graph::order::RUN_LENGTH;
use crate::graph::unit::Unit;
use crate::kernel::code::Datum;
use crate::kernel::fold::Reduction;
use crate::kernel::{Along, Line};

pub fn other_axes(axis: usize) -> [usize; 2] {
    [[1, 2], [0, 2], [0, 1]][axis]
}

/// The runs that can wait to be combined. It is rounded up, so that most shapes share a program.
pub fn stack_depth(unit: &Unit, line: &Line) -> usize {
    (unit.domain.axes()[line.axis].max(1).ilog2() as usize + 1).next_multiple_of(16)
}

impl Writer<'_> {
    pub(super) fn lines(&mut self, line: &Line) -> String {
        let ([first, second], along) = (other_axes(line.axis).map(|axis| AXES[axis]), AXES[line.axis]);
        let mut text = String::from("const uint item = get_local_id(0), across = 1u << grid.across_shift;\n");
        put!(text, "const uint side = item & (across - 1), down = item >> grid.across_shift;");
        put!(text, "const uint downs = (uint)get_local_size(0) >> grid.across_shift;");
        // `way` is the work-item's number among the `ways` that share its line, which are `apart` items apart.
        text += if line.axis == 0 && line.reduction().is_some() {
            "const int way = side, ways = across, apart = 1, line = group_id(grid) * downs + down;\n"
        } else {
            "const int way = down, ways = downs, apart = across, line = group_id(grid) * across + side;\n"
        };
        put!(text, "Point at;\nat.{second} = divide(line, grid.groups_across);");
        put!(text, "at.{first} = grid.low.{first} + (line - at.{second} * grid.groups_across.value);");
        put!(text, "at.{second} += grid.low.{second};");
        put!(text, "const int size = at.{second} < grid.high.{second} ? grid.high.{along} : 0;");
        text + &match &line.work {
            Along::Scan(init) => self.scan(line, &init()),
            Along::Reduce(reduction) => self.reduce(line, reduction),
        }
    }

    /// Takes what the line's stage has put in `r`.
    pub(super) fn line_item(&mut self, line: &Line) -> String {
        let Some(reduction) = line.reduction() else { return "state = r.f0;".into() };
        let combine = self.module.function(reduction.combiner, Place::Private);
        let starts = if reduction.is_order_free() { "" } else { "if (step == start) total = r; else " };
        format!("{starts}total = {combine}(total, r, fault);")
    }

    /// A loop over the positions whose coordinate on the line is `coordinate`, a function of `step`.
    fn walk(&mut self, line: &Line, [start, end, stride]: [&str; 3], coordinate: &str) -> String {
        let (unroll, along, body) = (self.settings.unroll, AXES[line.axis], self.one_position());
        format!(
            "_Pragma(\"unroll {unroll}\") for (int step = {start}; step < {end}; step += {stride}) {{\nat.{along} = {coordinate};\n{body}}}\n"
        )
    }

    fn scan(&mut self, line: &Line, init: &Datum) -> String {
        let state =
            format!("{} state = {};\n", self.module.held(init.ty, Place::Private), self.module.datum(init, false));
        state + &self.walk(line, ["0", "size", "1"], if line.is_reversed { "size - 1 - step" } else { "step" })
    }

    fn reduce(&mut self, line: &Line, reduction: &Reduction) -> String {
        let (item, combine) =
            (self.module.plain(reduction.item), self.module.function(reduction.combiner, Place::Private));
        let mut text = format!(
            "const {item} identity = {};\n{item} total = identity;\n",
            self.module.datum(&(reduction.identity)(), false)
        );
        // `used` of the ways get any positions.
        if reduction.is_order_free() {
            put!(text, "const int used = ways, share = (size + ways - 1) / ways, end = min(size, (way + 1) * share);");
            text += &self.walk(
                line,
                if line.axis == 0 { ["way", "size", "ways"] } else { ["way * share", "end", "1"] },
                "step",
            );
        } else {
            text += &self.runs(line, &item, &combine);
        }
        // A fault ends only its own work-item's loops, so no other may be handed its made-up total.
        put!(text, "__local {item}* totals = (__local {item}*)scratch;");
        put!(text, "if (ways > 1) totals[item] = fault_word ? identity : total;");
        let (spans, takes) = match line.axis {
            0 => ("int span = ways / 2; span > 0; span /= 2", "way < span"),
            _ => ("int span = 1; span < ways; span *= 2", "(way & (2 * span - 1)) == 0"),
        };
        put!(text, "for ({spans}) {{\nbarrier(CLK_LOCAL_MEM_FENCE);\nif ({takes} && way + span < used) {{");
        put!(text, "total = {combine}(total, totals[item + span * apart], fault);");
        put!(text, "totals[item] = fault_word ? identity : total;\n}}\n}}");
        put!(
            text,
            "if (way == 0 && size > 0) {{\ntotal = {combine}(total, identity, fault);\nat.{} = 0;",
            AXES[line.axis]
        );
        let stage = self.unit.graph.stages.last().expect("a unit has a stage");
        for (buffer, part) in parts(stage, reduction.item, "total")
            .into_iter()
            .filter(|(buffer, _)| self.unit.graph.buffers[*buffer].kept)
        {
            put!(text, "{};", self.store(buffer, "at", &part));
        }
        text + "}\n"
    }

    /// Combines the work-item's runs pairwise into `total`. Along x, a run is a position and its partner in the upper
    /// half, and counting with reversed bits makes neighbours of the runs that the halving combines.
    fn runs(&mut self, line: &Line, item: &str, combine: &str) -> String {
        let mut text = format!("{item} stack[{}];\n", stack_depth(self.unit, line));
        let stride = if line.axis == 0 {
            put!(text, "const int middle = max(power_of_two(size) / 2, 1), used = size ? min(ways, middle) : 0;");
            put!(text, "const int count = way < used ? middle / used : 0;");
            put!(
                text,
                "for (int run = 0, reversed = 0; run < count; reversed = next_reversed(reversed, count), run++) {{"
            );
            put!(text, "const int start = way + used * reversed, end = size;");
            "middle"
        } else {
            put!(
                text,
                "const int runs = (size + {RUN_LENGTH} - 1) / {RUN_LENGTH}, share = power_of_two((runs + ways - 1) / ways);"
            );
            put!(text, "const int used = (runs + share - 1) / share, count = min(runs - way * share, share);");
            put!(text, "for (int run = 0; run < count; run++) {{");
            put!(text, "const int start = (way * share + run) * {RUN_LENGTH}, end = min(size, start + {RUN_LENGTH});");
            "1"
        };
        text += &self.walk(line, ["start", "end", stride], "step");
        put!(text, "int top = popcount(run);\nconst int bottom = run + 1 == count ? 0 : popcount(run + 1) - 1;");
        put!(text, "for (; top > bottom; top--) total = {combine}(stack[top - 1], total, fault);");
        text + "stack[top] = total;\n}\n"
    }
}
