//! What a unit does with a reduction's items.

use super::put;
use super::types::{Place, channel, number_name, unsigned_name};
use super::unit::{Argument, Writer};
use crate::data::ty::Ty;
use crate::graph::order::GROUP_ROWS;
use crate::graph::unit::Unit;
use crate::kernel::fold::{Combine, Reduction};
use crate::opencl::settings::{Memory, Settings};

/// The partial results that each work-item of the `finish` kernel combines.
pub const FOLD_PER_ITEM: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sink {
    /// There is no reduction.
    Images,
    /// Any order gives the same bits, so each work-item keeps one running result over many tiles.
    Unordered,
    /// Each work-group computes one subtree of the order that all devices follow.
    Ordered,
    /// Atomics on the bins, or on the work-group's own copy of them.
    Bins { is_local: bool },
}

/// Atomics come in 32 and 64 bits, so each channel of a bin is widened to one of those.
pub fn accumulator_bytes(item: &Ty) -> usize {
    item.number().size().max(4)
}

impl Sink {
    pub fn of(unit: &Unit, settings: &Settings) -> Sink {
        match unit.reductions().next().and_then(|(_, stage)| stage.kernel.reduction.as_ref()) {
            None => Sink::Images,
            Some(reduction) if reduction.scatter.is_some() => Sink::Bins { is_local: settings.local_bins },
            Some(reduction) if reduction.is_order_free() => Sink::Unordered,
            Some(_) => Sink::Ordered,
        }
    }
}

/// Combines neighbours of an array in place, level by level, which leaves the result in its first element.
///
/// `exists` is a condition on the element `k + span`. Padding is skipped, as the CPU has none: combining it would
/// change the bits wherever the identity is one only up to rounding.
fn tree(combine: &str, element: impl Fn(&str) -> String, length: usize, exists: &str) -> String {
    let (left, right) = (element("k"), element("k + span"));
    let level = |span: usize| {
        format!(
            "{{ const int span = {span}; UNROLL for (int k = 0; k < {length}; k += {}) if ({exists}) {left} = {combine}({left}, {right}, fault); }}\n",
            2 * span
        )
    };
    (0..length.ilog2()).map(|power| level(1 << power)).collect()
}

impl Writer<'_> {
    fn reduction(&self) -> &'static Reduction {
        self.unit.reductions().find_map(|(_, stage)| stage.kernel.reduction.as_ref()).expect("the unit has a sink")
    }

    fn identity(&self) -> String {
        Self::value("identity_value", self.reduction().item)
    }

    /// The names of the item's type and of the combiner.
    fn combiner(&mut self) -> (String, String) {
        let reduction = self.reduction();
        (self.module.plain(reduction.item), self.module.function(reduction.combiner, Place::Private))
    }

    pub(super) fn accumulator_type(&mut self) -> String {
        let Sink::Bins { .. } = self.sink else { return self.combiner().0 };
        let bytes = accumulator_bytes(self.reduction().item);
        self.module.needs.wide_atomics |= bytes == 8;
        unsigned_name(bytes).into()
    }

    /// The atomic, and the value that it leaves unchanged.
    fn atomic(&self) -> (String, &'static str) {
        let prefix = if accumulator_bytes(self.reduction().item) == 8 { "atom" } else { "atomic" };
        match self.reduction().combine {
            Combine::Min => (format!("{prefix}_min"), "-1"),
            Combine::Max => (format!("{prefix}_max"), "0"),
            Combine::Sum | Combine::Helper => (format!("{prefix}_add"), "0"),
        }
    }

    /// For `min` and `max`, maps a channel's bits to an unsigned number of the same order, or back.
    fn reordered(&self, bits: &str, is_forward: bool) -> String {
        let number = self.reduction().item.number();
        let (unsigned, top) = (unsigned_name(number.size()), 8 * number.size() - 1);
        let sign = format!("(({unsigned})1 << {top})");
        match number {
            _ if self.reduction().combine == Combine::Sum || !number.is_signed() => format!("({unsigned}){bits}"),
            _ if number.is_float() => {
                format!("({bits} >> {top} == {} ? ~{bits} : {bits} ^ {sign})", u8::from(is_forward))
            }
            _ => format!("({unsigned})({bits} ^ {sign})"),
        }
    }

    fn each_local_bin(&self) -> String {
        format!(
            "for (uint i = get_local_id(0); i < bin_count * {}; i += get_local_size(0))",
            self.reduction().item.channels()
        )
    }

    pub(super) fn sink_start(&mut self) -> String {
        match self.sink {
            Sink::Images => String::new(),
            Sink::Bins { is_local: false } => {
                format!("uint key = -1;\n{} total = {};\n", self.combiner().0, self.identity())
            }
            Sink::Unordered | Sink::Ordered => {
                format!("const {0} identity = {1};\n{0} total = identity;\n", self.combiner().0, self.identity())
            }
            Sink::Bins { is_local: true } => {
                let (word, (_, neutral), each) = (self.accumulator_type(), self.atomic(), self.each_local_bin());
                format!(
                    "__local {word}* bins = (__local {word}*)scratch;\n{each} bins[i] = {neutral};\nbarrier(CLK_LOCAL_MEM_FENCE);\n"
                )
            }
        }
    }

    /// Takes the item in `r`. `cell` is its place among the work-item's columns and rows.
    pub(super) fn sink_item(&mut self, cell: &str) -> String {
        match self.sink {
            Sink::Ordered => format!("items{cell} = r;"),
            Sink::Bins { .. } => match self.unit.reductions().next().map_or(0, |(_, own)| own.kernel.result.length()) {
                0 => self.vote("r"),
                votes => format!("for (int vote = 0; vote < {votes}; vote++) {{ {} }}", self.vote("r.e[vote]")),
            },
            Sink::Images | Sink::Unordered => format!("total = {}(total, r, fault);", self.combiner().1),
        }
    }

    /// Takes a pair of a key and a value.
    fn vote(&mut self, pair: &str) -> String {
        let [key, value] = [0, 1].map(|field| format!("{pair}.f{field}"));
        if self.sink == (Sink::Bins { is_local: true }) {
            // A spare bin takes the keys that are too large, which costs less than a branch.
            return self.add_to_bin("bins", &format!("min((uint){key}, bin_count)"), &value);
        }
        // An atomic on global memory is slow, and neighbouring pixels often have one key.
        format!(
            "if ({key} == key) total = {}(total, {value}, fault); else {{ {} key = {key}; total = {value}; }}",
            self.combiner().1,
            self.add_total()
        )
    }

    fn add_to_bin(&self, bins: &str, key: &str, value: &str) -> String {
        let (item, (atomic, _)) = (self.reduction().item, self.atomic());
        let (channels, unsigned) = (item.channels(), unsigned_name(item.number().size()));
        let add = |index: usize| {
            let value = format!("{value}{}", channel(item, index));
            let (skips_nan, bits) = (
                if item.has_floats() { format!("if ({value} == {value}) ") } else { String::new() },
                format!("as_{unsigned}({value})"),
            );
            format!(
                "{skips_nan}{atomic}({bins} + (size_t){key} * {channels} + {index}, {}); ",
                self.reordered(&bits, true)
            )
        };
        (0..channels).map(add).collect()
    }

    fn add_total(&self) -> String {
        format!("if (key < bin_count) {{ {}}}", self.add_to_bin("accumulators", "key", "total"))
    }

    /// One work-item's columns of a group of rows, combined into `total`.
    pub(super) fn subtree(&mut self) -> String {
        let ((item, combine), width) = (self.combiner(), self.settings.tile[0]);
        let fold = |row_exists: &str, column_exists: &str| {
            format!(
                "UNROLL for (int column = 0; column < {width}; column++) {{\n{}}}\n{}total = items[0][0];\n",
                tree(&combine, |k| format!("items[column][{k}]"), GROUP_ROWS, row_exists),
                tree(&combine, |k| format!("items[{k}][0]"), width, column_exists),
            )
        };
        let (inner_fold, fold) = (
            fold("1", "1"),
            fold("at.x + column < grid.high.x && at.y + k + span < grid.high.y", "at.x + k + span < grid.high.x"),
        );
        let mut text = String::from("Point at = tile_position(grid, group_id(grid));\n");
        put!(text, "at.x *= {width}, at.y = grid.low.y + at.y * {GROUP_ROWS}, at.z += grid.low.z;");
        if self.settings.memory == Memory::Registers {
            let is_inner = [("x", width), ("y", GROUP_ROWS), ("z", 1)]
                .map(|(x, size)| format!("at.{x} >= grid.inner_low.{x} && at.{x} + {size} <= grid.inner_high.{x}"));
            put!(
                text,
                "if ({}) {{\n{item} items[{width}][{GROUP_ROWS}];\n{}{inner_fold}}} else",
                is_inner.join(" && "),
                self.register_tile()
            );
        }
        put!(text, "if (at.x < grid.high.x) {{\n{item} items[{width}][{GROUP_ROWS}];\nconst Point corner = at;");
        put!(
            text,
            "_Pragma(\"unroll 1\") for (int cell_index = 0; cell_index < {}; cell_index++) {{",
            width * GROUP_ROWS
        );
        put!(text, "const int column = cell_index % {width}, line = cell_index / {width};");
        put!(text, "Point at = {{ corner.x + column, corner.y + line, corner.z }};\nitems[column][line] = identity;");
        put!(text, "if (at.x < grid.high.x && at.y < grid.high.y) {{\n{}}}\n}}\n{fold}}}", self.one_position());
        text
    }

    /// Combines the work-items' totals in the order of neighbours, and has the first write the result. `exists` is as
    /// for `tree`.
    fn group_total(&mut self, target: &str, exists: &str) -> String {
        // A fault ends only its own work-item's loops, so no other may be handed its made-up total.
        let ((item, combine), identity) = (self.combiner(), self.identity());
        format!(
            "__local {item}* totals = (__local {item}*)scratch;
totals[get_local_id(0)] = fault_word ? {identity} : total;
for (uint span = 1; span < get_local_size(0); span *= 2) {{
    barrier(CLK_LOCAL_MEM_FENCE);
    uint k = 2 * span * get_local_id(0);
    if (k < get_local_size(0) && {exists}) totals[k] = {combine}(totals[k], totals[k + span], fault);
}}
if (get_local_id(0) == 0) {target} = totals[0];\n"
        )
    }

    pub(super) fn sink_end(&mut self) -> String {
        match self.sink {
            Sink::Images => String::new(),
            Sink::Bins { is_local: false } => self.add_total() + "\n",
            Sink::Unordered | Sink::Ordered => {
                let column = format!("at.x + ((int)(k + span) - (int)get_local_id(0)) * {}", self.settings.tile[0]);
                let exists = if self.sink == Sink::Ordered { column + " < grid.high.x" } else { "1".into() };
                self.group_total("accumulators[grid.first_partial + group_id(grid)]", &exists)
            }
            Sink::Bins { is_local: true } => {
                let (word, (atomic, neutral), each) = (self.accumulator_type(), self.atomic(), self.each_local_bin());
                format!(
                    "barrier(CLK_LOCAL_MEM_FENCE);\n{each} if (bins[i] != ({word}){neutral}) {atomic}(accumulators + i, bins[i]);\n"
                )
            }
        }
    }

    /// The kernel `finish`, which combines runs of partial results, or turns accumulators into the bins' image.
    pub(super) fn sink_kernel(&mut self) -> String {
        if self.sink == Sink::Images {
            return String::new();
        }
        let ((item, combine), ty, word) = (self.combiner(), self.reduction().item, self.accumulator_type());
        let (value, identity) = (self.identity(), self.parameter(Argument::value(None, ty)));
        let mut text = format!(
            "\n__kernel void finish(const __global {word}* from, uint count, __global {item}* to, Layout layout,\n"
        );
        put!(text, "    {identity}, __global int* fault_flag, __local uint4* scratch, uint across) {{");
        put!(text, "int fault_word = 0, *fault = &fault_word;\nconst size_t index = get_global_id(0);");
        if let Sink::Bins { .. } = self.sink {
            put!(text, "if (index >= count) return;\n{item} bin;");
            for index in 0..ty.channels() {
                let bits = self.reordered(&format!("from[index * {} + {index}]", ty.channels()), false);
                put!(text, "bin{} = as_{}({bits});", channel(ty, index), number_name(ty.number()));
            }
            // A float bin that nothing reached reads as NaN, which the identity replaces.
            put!(
                text,
                "to[index / layout.width * layout.pitch + index % layout.width] = {combine}({value}, bin, fault);"
            );
        } else {
            put!(text, "{item} items[{FOLD_PER_ITEM}];");
            put!(text, "UNROLL for (int k = 0; k < {FOLD_PER_ITEM}; k++) {{\nitems[k] = {value};");
            put!(text, "if ({FOLD_PER_ITEM} * index + k < count) items[k] = from[{FOLD_PER_ITEM} * index + k];\n}}");
            let exists = |at: String| format!("{at} < count && ({at} & mask) < across");
            put!(text, "const uint mask = (1ul << (32 - clz(across - 1))) - 1;");
            let own = exists(format!("({FOLD_PER_ITEM} * index + k + span)"));
            let other = exists(format!("({FOLD_PER_ITEM} * (index - get_local_id(0) + k + span))"));
            put!(text, "{}{item} total = items[0];", tree(&combine, |k| format!("items[{k}]"), FOLD_PER_ITEM, &own));
            put!(text, "{}if (fault_word) *fault_flag = 1;", self.group_total("to[get_group_id(0)]", &other));
        }
        text + "}\n"
    }
}
