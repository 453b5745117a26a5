//! Register tiles that read tables from local memory, where the work-group has copied the part that it needs.
//!
//! Such a read has no border to apply, and costs the same wherever its neighbours read. A part that turns out too large
//! is read from the table itself. Under a shared loop the group copies for a few trips at a time, inside the kernel's
//! own function.

use super::module::Module;
use super::operand::Operand;
use super::planes::WORD_BYTES;
use super::put;
use super::ranges::Ranges;
use super::types::Place;
use super::unit::{AXES, Writer};
use crate::graph::footprint::Footprint;
use crate::kernel::Role;
use crate::kernel::code::Code;
use crate::kernel::ir::{Stmt, Var};
use crate::opencl::coordinates::{Extent, STAGING_BYTES, StagedTable, Staging, cell_bytes};
use std::rc::Rc;

/// The trips whose copies are held at once, and those whose boxes are computed at once.
const TRIPS_COPIED: usize = 8;
const TRIPS_BOUNDED: usize = 64;
/// The work-items that copy neighbouring pixels of a row.
const COPIED_ACROSS: usize = 32;
/// The longest function, in operations, whose trips are unrolled.
const LONGEST_UNROLLED: u64 = 400;
/// A `Box` in the generated code.
const BOX_BYTES: usize = 24;

/// The length of the local array `copies`.
pub const WORDS: usize = STAGING_BYTES / WORD_BYTES;

/// What a function's shared loop is preceded by. It is a second loop, which takes all but the last few trips.
pub struct StagedTrips {
    pub body: &'static [Stmt],
    /// The parameters that the function gains.
    pub parameters: String,
    pub before_body: String,
    pub after_body: String,
}

/// The local memory `copies` has a word for the flag `misfit`, then the boxes, and then each table's cells.
struct Layout<'a> {
    staging: &'a Staging,
    boxes: usize,
    /// The copies of each table.
    copies: usize,
}

impl Layout<'_> {
    fn of(staging: &Staging) -> Layout<'_> {
        let (boxes, copies) = if staging.shared_loop.is_some() { (TRIPS_BOUNDED, TRIPS_COPIED) } else { (1, 1) };
        Layout { staging, boxes, copies }
    }

    fn first_cell_word(&self) -> usize {
        1 + (self.boxes * self.staging.tables.len() * BOX_BYTES).div_ceil(WORD_BYTES)
    }

    /// Of one copy. Tables that need more than one cell have equal shares.
    fn words(&self, table: &StagedTable) -> usize {
        let single = |table: &StagedTable| cell_bytes(table.ty).div_ceil(WORD_BYTES);
        let (singles, others): (Vec<_>, Vec<_>) = self.staging.tables.iter().partition(|own| own.is_one_cell());
        let each = WORDS.saturating_sub(self.first_cell_word()) / self.copies;
        let rest = each.saturating_sub(singles.into_iter().map(single).sum());
        match (rest, table.is_one_cell()) {
            (0, _) => 0,
            (_, true) => single(table),
            (_, false) => rest / others.len(),
        }
    }

    fn cells(&self, module: &mut Module, index: usize, copy: &str) -> String {
        let tables = &self.staging.tables;
        let before: usize = tables[..index].iter().map(|table| self.copies * self.words(table)).sum();
        let (cell, words) = (module.cell(tables[index].ty), self.words(&tables[index]));
        format!("(__local {cell}*)(copies + {} + {copy} * {words})", self.first_cell_word() + before)
    }

    /// A size that is known here lets the driver drop the loops and products of its axis.
    fn stored_box(&self, index: usize, number: &str) -> String {
        let stored = format!("boxes[({number}) * {} + {index}]", self.staging.tables.len());
        let extents = &self.staging.tables[index].extents;
        let size = |axis: usize| match extents[axis] {
            Extent::One(_) => "1".into(),
            _ => format!("{stored}.size.{}", AXES[axis]),
        };
        format!("(Box){{ {stored}.first, {{ {}, {}, {} }} }}", size(0), size(1), size(2))
    }

    /// `items` work-items copy from `table`, and `item` is this one's number among them.
    fn copy(
        &self,
        module: &mut Module,
        index: usize,
        table: &str,
        [number, copy, item]: [&str; 3],
        items: usize,
    ) -> String {
        let StagedTable { ty, ref extents, .. } = self.staging.tables[index];
        let has_rows = extents[1..].iter().any(|extent| !matches!(extent, Extent::One(_)));
        let across = match extents[0] {
            Extent::One(_) if has_rows => 1,
            _ if has_rows => items.min(COPIED_ACROSS),
            _ => items,
        };
        let (stored, cells) = (self.stored_box(index, number), self.cells(module, index, copy));
        format!("copy_{}({table}, {stored}, {cells}, {item}, {items}, {across});\n", module.table(ty))
    }

    /// Turns the variable `table` to a copy.
    fn turn(&self, module: &mut Module, index: usize, table: &str, [number, copy]: [&str; 2]) -> String {
        let extents = self.staging.tables[index].extents.each_ref().map(|extent| match extent {
            Extent::One(_) => "ONE",
            Extent::Range(_) => "RANGE",
            Extent::Whole => "WHOLE",
        });
        let (stored, cells) = (self.stored_box(index, number), self.cells(module, index, copy));
        let extents = extents.join(", ");
        format!(
            "{table}.is_staged = 1, {table}.extents = (Point){{ {extents} }}, {table}.box = {stored}, {table}.cells = {cells};\n"
        )
    }

    /// Defines `set_boxes`, which stores the boxes of one trip, and says whether they fit.
    fn define_boxes(&self, module: &mut Module, code: &Code) {
        let parameters = declarations(module, code);
        let mut ranges = Ranges::new(module, &self.staging.terms);
        for (index, table) in self.staging.tables.iter().enumerate() {
            let cells = self.words(table) * WORD_BYTES / cell_bytes(table.ty);
            for ((extent, x), size) in table.extents.iter().zip(AXES).zip(["width", "height", "depth"]) {
                let [low, high] = match extent {
                    Extent::Whole => ["0".into(), format!("argument{}.image.{size} - 1", table.parameter)],
                    _ => ranges.span(extent.terms()).map(|end| end.to_string()),
                };
                put!(ranges.text, "fits &= set_extent(&box.first.{x}, &box.size.{x}, {low}, {high}, {cells});");
            }
            put!(ranges.text, "fits &= holds(box, {cells});\nboxes[{index}] = box;");
        }
        let body = ranges.text;
        module.define("set_boxes".into(), |_, name| {
            format!(
                "INLINE int {name}({parameters}Point low, Point high, Point domain, uint trip, __local Box* boxes) {{\n\
                 int fault_word = 0, *fault = &fault_word, fits = 1;\nBox box;\n{body}return fits;\n}}"
            )
        });
    }
}

const VIEWS: &str = "__local int* misfit = (__local int*)copies;\n__local Box* boxes = (__local Box*)(copies + 1);\n";

/// The parameters that terms can name, with their places.
fn uniform_parameters(code: &Code) -> impl Iterator<Item = (usize, Var)> {
    let parameters = code.function.parameters.iter().enumerate();
    parameters.filter(|(_, (_, role))| matches!(role, Role::Param | Role::Table)).map(|(index, &(var, _))| (index, var))
}

fn declarations(module: &mut Module, code: &Code) -> String {
    let declaration = |(index, var): (usize, Var)| {
        format!("{} argument{index}, ", module.held(code.types[var as usize], Place::Private))
    };
    uniform_parameters(code).map(declaration).collect()
}

impl StagedTrips {
    /// `names` has the C name of each of the function's variables.
    pub fn new(module: &mut Module, code: &Code, staging: &Staging, group: usize, names: &[Operand]) -> StagedTrips {
        let shared = staging.shared_loop.as_ref().expect("only a shared loop has trips");
        let layout = Layout::of(staging);
        layout.define_boxes(module, code);
        let parameters = declarations(module, code);
        let mut ranges = Ranges::new(module, &staging.terms);
        let [first, last] = shared.bounds.map(|bound| ranges.widened(bound));
        let body = ranges.text;
        module.define("later_trips".into(), |_, name| {
            format!(
                "INLINE uint {name}({parameters}Point domain) {{\nint fault_word = 0, *fault = &fault_word;\n\
                 {body}return {last} < {first} ? 0 : min((ulong){last} - (ulong){first}, (ulong)INT_MAX);\n}}"
            )
        });

        // A kernel may assign to its parameters, so `argumentN` keeps each as it came.
        let arguments = String::from_iter(uniform_parameters(code).map(|(index, _)| format!("argument{index}, ")));
        let name = |table: &StagedTable| names[code.function.parameters[table.parameter].0 as usize].to_string();
        let mut text =
            format!("{{\n{VIEWS}const uint item = get_local_id(0), later = later_trips({arguments}domain);\n");
        put!(text, "if (item == 0) *misfit = 0;");
        put!(text, "for (uint trip = 0; trip + {TRIPS_COPIED} <= later; trip += {TRIPS_COPIED}) {{");
        put!(text, "const uint number = trip % {TRIPS_BOUNDED};\nbarrier(CLK_LOCAL_MEM_FENCE);\nif (number == 0) {{");
        // After a fault the whole group goes on to the plain loop, which ends it.
        put!(text, "if (*fault) atomic_or(misfit, 1);");
        put!(text, "for (uint i = item; i < {TRIPS_BOUNDED}; i += {group})");
        let boxes = format!("boxes + i * {}", staging.tables.len());
        put!(
            text,
            "if (!set_boxes({arguments}low, high, domain, min(trip + i, later), {boxes})) atomic_or(misfit, 1);"
        );
        put!(text, "barrier(CLK_LOCAL_MEM_FENCE);\nif (*misfit) break;\n}}");
        let items = (group / TRIPS_COPIED).max(1);
        put!(text, "for (uint copy = item / {items}; copy < {TRIPS_COPIED}; copy += {}) {{", group / items);
        // A single cell is read first and stored last, so that its wait is no further one.
        let [mut reads, mut copies, mut stores] = [const { String::new() }; 3];
        for (index, table) in staging.tables.iter().enumerate() {
            let (argument, number) = (format!("argument{}", table.parameter), "number + copy");
            if table.is_one_cell() {
                let (cell, ty, stored) =
                    (module.cell(table.ty), module.table(table.ty), layout.stored_box(index, number));
                put!(reads, "const {cell} cell{index} = cell_of_{ty}({argument}, {stored}, 0, 0, 0);");
                put!(stores, "if (item % {items} == 0) *{} = cell{index};", layout.cells(module, index, "copy"));
            } else {
                copies += &layout.copy(module, index, &argument, [number, "copy", &format!("item % {items}")], items);
            }
        }
        text.extend([reads, copies, stores]);
        put!(text, "}}\nbarrier(CLK_LOCAL_MEM_FENCE);");
        let unroll = if code.tally.size() <= LONGEST_UNROLLED { "UNROLL " } else { "" };
        put!(text, "{unroll}for (int copy = 0; copy < {TRIPS_COPIED}; copy++) {{");
        for (index, table) in staging.tables.iter().enumerate() {
            text += &layout.turn(module, index, &name(table), ["number + copy", "copy"]);
        }
        let turned_back =
            String::from_iter(staging.tables.iter().map(|table| format!("{}.is_staged = 0;\n", name(table))));
        StagedTrips {
            body: shared.body,
            parameters: format!("{parameters}Point low, Point high, Point domain, __local uint4* copies, "),
            before_body: text,
            after_body: format!("{turned_back}}}\n}}\n}}\n"),
        }
    }
}

impl Writer<'_> {
    /// The tile at the point `at`, in the work-group `group` of those that have tiles.
    ///
    /// All work-items must reach the barriers, so those beyond the edge step back and repeat a neighbour's tile.
    pub(super) fn tile_with_tables(&mut self, group: &str) -> String {
        let staging = Rc::new(Staging::of(self.unit).expect("the settings suit the unit"));
        let (tile, group_tile) = (self.settings.tile, self.settings.group_tile());
        let Footprint { scale, divisor, margin } = self.unit.footprints[staging.stage];
        let mut text = format!("Point low = group_position(grid, {group}), high;\n");
        for (axis, x) in AXES.into_iter().enumerate() {
            let inside = |at: &str| format!("clamp({at}, grid.inner_low.{x}, grid.inner_high.{x} - {})", tile[axis]);
            let origin = if axis == 0 { "0".into() } else { format!("grid.inner_low.{x}") };
            put!(text, "at.{x} = {}, low.{x} = {origin} + low.{x} * {};", inside(&format!("at.{x}")), group_tile[axis]);
            let last = inside(&format!("low.{x} + {}", group_tile[axis] - tile[axis]));
            let scaling = format!("* {} / {}", scale[axis], divisor[axis]);
            put!(text, "high.{x} = ({last} + {}) {scaling} + {};", tile[axis] - 1, margin[axis]);
            put!(text, "low.{x} = {} {scaling} - {};", inside(&format!("low.{x}")), margin[axis]);
        }
        if staging.shared_loop.is_some() {
            return text + &self.staged_tile(&staging);
        }
        let (stage, layout) = (&self.unit.graph.stages[staging.stage], Layout::of(&staging));
        layout.define_boxes(&mut self.module, stage.kernel.code);
        let (arguments, domain) = (self.uniform_arguments(staging.stage), self.domain(staging.stage));
        put!(text, "{VIEWS}if (get_local_id(0) == 0) *misfit = !set_boxes({arguments}low, high, {domain}, 0, boxes);");
        put!(text, "barrier(CLK_LOCAL_MEM_FENCE);\nconst int fits = !*misfit;");
        let mut turns = String::new();
        for (index, table) in staging.tables.iter().enumerate() {
            let (name, ty) = (format!("table{}", table.parameter), self.module.table(table.ty));
            put!(text, "{ty} {name} = {};", self.table(&stage.inputs[table.parameter].expect("a table is an input")));
            let copy = layout.copy(&mut self.module, index, &name, ["0", "0", "get_local_id(0)"], self.settings.group);
            text += &format!("if (fits) {copy}");
            turns += &layout.turn(&mut self.module, index, &name, ["0", "0"]);
        }
        put!(text, "barrier(CLK_LOCAL_MEM_FENCE);");
        put!(text, "if (fits) {{\n{turns}{}}} else {{\n{}}}", self.staged_tile(&staging), self.register_tile());
        text
    }

    fn staged_tile(&mut self, staging: &Rc<Staging>) -> String {
        self.staging = Some(Rc::clone(staging));
        let tile = self.register_tile();
        self.staging = None;
        tile
    }

    /// A stage's params and tables, each followed by a comma.
    pub(super) fn uniform_arguments(&mut self, stage: usize) -> String {
        let inputs = self.unit.graph.stages[stage].reads();
        inputs.filter_map(|input| self.uniform_argument(input)).map(|argument| argument + ", ").collect()
    }
}
