//! A tile in registers: every stage has a private array that is only indexed by constants once the loops unroll.
//!
//! It is used only where nothing reaches a border. Rows are written in the order in which they are needed, which
//! keeps few of them live at once.

use super::module::Module;
use super::put;
use super::types::{Place, channel, number_name, unsigned_name};
use super::unit::{AXES, Writer};
use crate::data::number::Number;
use crate::data::ty::Ty;
use crate::graph::Input;
use crate::graph::footprint::Footprint;
use crate::graph::unit::Unit;
use crate::kernel::Role;
use crate::opencl::grid::tile_alignment;
use crate::opencl::memory::has_aligned_rows;
use crate::opencl::remedies::Remedy;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

/// The most results that a tile keeps in registers until its end.
const MOST_WORDS_HELD_BACK: usize = 24;

/// A buffer with a scale and a divisor: a source may be read at several.
type Key = (usize, [usize; 3], [usize; 3]);

fn key_of(buffer: usize, at: Footprint) -> Key {
    let at = at.reduced();
    (buffer, at.scale, at.divisor)
}

/// The footprint of every buffer that is produced, or read by pixel or window.
fn footprints(unit: &Unit) -> BTreeMap<Key, Footprint> {
    let mut all = BTreeMap::new();
    for (stage, &footprint) in unit.graph.stages.iter().zip(&unit.footprints) {
        let read = stage.reads().filter(|input| input.role.follows_position());
        let written = stage.outputs.clone().filter(|_| stage.kernel.reduction.is_none());
        for (buffer, at) in read
            .map(|input| (input.buffer, footprint.through(stage, input)))
            .chain(written.map(|buffer| (buffer, footprint)))
        {
            let known = all.entry(key_of(buffer, at)).or_insert(at.reduced());
            *known = known.union(at.reduced()).expect("the key has the scale");
        }
    }
    all
}

/// About how many 32-bit registers a tile keeps live: the rows that each window spans.
pub fn live_words(unit: &Unit, tile: [usize; 3]) -> usize {
    let words = |(&(buffer, ..), at): (&Key, &Footprint)| {
        let spans = unit.readers[buffer].iter().map(|(stage, input)| unit.graph.stages[*stage].reach(input));
        let rows = spans
            .map(|[_, ry, rz]| if rz > 0 && tile[2] > 1 { at.extent(1, tile[1]) } else { 2 * ry + 1 } * (2 * rz + 1))
            .max();
        let ty = unit.graph.buffers[buffer].ty;
        rows.filter(|&rows| rows > 1).unwrap_or(0)
            * at.extent(0, tile[0])
            * ty.channels()
            * ty.number().size().div_ceil(4)
    };
    footprints(unit).iter().map(words).sum()
}

#[derive(PartialEq, Eq, Hash)]
enum Origin {
    Stage(usize),
    Source(Key),
}

struct Tile<'a, 'b> {
    writer: &'a mut Writer<'b>,
    arrays: BTreeMap<Key, Footprint>,
    /// The rows whose code has been written.
    done: HashSet<(Origin, [isize; 2])>,
    text: String,
}

fn array_name((buffer, [x, y, z], [u, v, w]): Key) -> String {
    format!("tile{buffer}_{x}_{y}_{z}_{u}_{v}_{w}")
}

impl Writer<'_> {
    /// The tile at the point `at`.
    pub(super) fn register_tile(&mut self) -> String {
        let (unit, size) = (self.unit, self.settings.tile);
        let mut tile = Tile { writer: self, arrays: footprints(unit), done: HashSet::new(), text: String::new() };
        // This changes nothing, but a driver cannot know that. A window's offset from a remainder is then a constant.
        for (x, step) in AXES.into_iter().zip(tile_alignment(unit, size)).filter(|(_, step)| *step > 1) {
            put!(tile.text, "at.{x} = (at.{x} & INT_MAX) / {step} * {step};");
        }
        for (&key, footprint) in &tile.arrays {
            put!(tile.text, "{} {}[{}];", tile.writer.held_type(key.0), array_name(key), footprint.volume(size));
        }
        let rows = (0..size[2] as isize).flat_map(|z| (0..size[1] as isize).map(move |y| [y, z]));
        let outputs = Vec::from_iter(rows.flat_map(|row| unit.kept().map(move |(buffer, _)| (buffer, row))));
        // A store waits for its row's reads of tables, and a branch keeps the next row's from starting before it.
        let words: usize = unit.kept().map(|(_, image)| size.iter().product::<usize>() * image.ty.parts()).sum();
        let together = if unit.reads_tables() && words <= MOST_WORDS_HELD_BACK { outputs.len() } else { 1 };
        for outputs in outputs.chunks(together.max(1)) {
            for &(buffer, row) in outputs {
                tile.stage_row(unit.graph.buffers[buffer].producer.expect("an output is produced"), row);
            }
            for &(buffer, row) in outputs.iter().filter(|(buffer, _)| unit.is_image(*buffer)) {
                tile.store_row(buffer, row);
            }
        }
        tile.text
    }
}

impl Tile<'_, '_> {
    /// The index in an array of the point that is this far from the tile's own first.
    fn index(&self, key: Key, x: isize, [y, z]: [isize; 2]) -> isize {
        let ([width, height], margin) = (self.pitches(key), self.arrays[&key].margin.map(|margin| margin as isize));
        (z + margin[2]) * height + (y + margin[1]) * width + x + margin[0]
    }

    /// The columns of an array that the tile needs, relative to the tile's first column.
    fn columns(&self, key: Key) -> Range<isize> {
        self.arrays[&key].reach(0, &(0..self.writer.settings.tile[0]))
    }

    fn pitches(&self, key: Key) -> [isize; 2] {
        let [width, height] =
            [0, 1].map(|axis| self.arrays[&key].extent(axis, self.writer.settings.tile[axis]) as isize);
        [width, width * height]
    }

    fn stage_row(&mut self, index: usize, [y, z]: [isize; 2]) {
        if !self.done.insert((Origin::Stage(index), [y, z])) {
            return;
        }
        let unit = self.writer.unit;
        let (stage, footprint) = (&unit.graph.stages[index], unit.footprints[index]);
        let ([sx, sy, sz], left) = (stage.stride().map(|stride| stride as isize), -(footprint.margin[0] as isize));
        let ([ux, uy, uz], mut reads) = (stage.upsample().map(|factor| factor as isize), Vec::new());
        let centre = [(y * sy).div_euclid(uy), (z * sz).div_euclid(uz)];
        for input in stage.reads().filter(|input| input.role.follows_position()) {
            let (key, [_, ry, rz]) =
                (key_of(input.buffer, footprint.through(stage, input)), stage.reach(input).map(|reach| reach as isize));
            for row in (-rz..=rz).flat_map(|dz| (-ry..=ry).map(move |dy| [centre[0] + dy, centre[1] + dz])) {
                match unit.graph.buffers[input.buffer].producer {
                    Some(producer) => self.stage_row(producer, row),
                    None => self.load_row(key, row),
                }
            }
            let (first, phase) = (self.index(key, (left * sx).div_euclid(ux), centre), left.rem_euclid(ux));
            let element = format!("{}[{first} + ({phase} + {sx} * i) / {ux}]", array_name(key));
            let [row, slice] = self.pitches(key);
            reads.push(if input.role == Role::Window { format!("&{element}, {row}, {slice}") } else { element });
        }
        let origin =
            |axis: usize| format!("at.{} * {} / {}", AXES[axis], footprint.scale[axis], footprint.divisor[axis]);
        let at = format!("{} + ({left}) + i, {} + ({y}), {} + ({z})", origin(0), origin(1), origin(2));
        let mut reads = reads.into_iter();
        let call =
            self.writer.call(index, &at, Place::Private, &mut |_, _: &Input| reads.next().expect("one for each input"));
        put!(
            self.text,
            "UNROLL for (int i = 0; i < {}; i++) {{",
            footprint.reach(0, &(0..self.writer.settings.tile[0])).len()
        );
        put!(self.text, "    {} r = {call};", self.writer.result_type(index));
        for (buffer, part) in self.writer.results(index) {
            let key = key_of(buffer, footprint);
            put!(self.text, "    {}[{} + i] = {part};", array_name(key), self.index(key, left, [y, z]));
        }
        if stage.kernel.reduction.is_some() {
            put!(self.text, "    {}", self.writer.sink_item(&format!("[i][{y}]")));
        }
        put!(self.text, "}}");
    }

    /// The widest access that every tile's first byte is aligned to.
    fn alignment(&self, (buffer, scale, divisor): Key) -> usize {
        let (settings, buffer) = (self.writer.settings, &self.writer.unit.graph.buffers[buffer]);
        let step = if has_aligned_rows(self.writer.driver, buffer.shape) {
            settings.tile[0] * scale[0] / divisor[0] * buffer.ty.size()
        } else {
            1
        };
        (1 << step.trailing_zeros()).min(settings.access).max(buffer.ty.number().size())
    }

    /// Opens a block in which `bytes` points to the tile's first pixel in this row.
    fn open_row(&mut self, (buffer, [sx, sy, sz], [ux, uy, uz]): Key, [y, z]: [isize; 2], constness: &str) {
        let first = format!("offset(layout{buffer}, at.x * {sx} / {ux}, at.y * {sy} / {uy}, at.z * {sz} / {uz})");
        let row = format!("(({z}l) * layout{buffer}.rows + ({y})) * layout{buffer}.pitch");
        put!(
            self.text,
            "{{ {constness}__global uchar* bytes = ({constness}__global uchar*)(image{buffer} + {first} + {row});"
        );
    }

    /// The channels that a range of bytes holds, each as its offset in the range and its place in the array.
    fn channels(&self, key: Key, row: [isize; 2], start: isize, length: usize) -> Vec<(usize, String)> {
        let ty = self.writer.unit.graph.buffers[key.0].ty;
        let (columns, size) = (self.columns(key), ty.size() as isize);
        let place = |offset: usize| {
            let (x, within) =
                ((start + offset as isize).div_euclid(size), (start + offset as isize).rem_euclid(size) as usize);
            let element =
                format!("{}[{}]{}", array_name(key), self.index(key, x, row), channel(ty, within / ty.number().size()));
            columns.contains(&x).then_some((offset, element))
        };
        (0..length).step_by(ty.number().size()).filter_map(place).collect()
    }

    /// Moves the pixels of an open row one by one, and closes it. `copy` takes a pixel's address and its cell.
    fn copy_pixels(
        &mut self,
        key: Key,
        row: [isize; 2],
        columns: Range<isize>,
        copy: fn(&mut Module, &Ty, &str, &str) -> String,
    ) {
        let (ty, name) = (self.writer.unit.graph.buffers[key.0].ty, self.writer.pixel_type(key.0));
        for x in columns {
            let cell = format!("{}[{}]", array_name(key), self.index(key, x, row));
            let address = format!("(__global {name}*)bytes + ({x})");
            put!(self.text, "    {};", copy(&mut self.writer.module, ty, &address, &cell));
        }
        put!(self.text, "}}");
    }

    fn load_row(&mut self, key: Key, row: [isize; 2]) {
        if !self.done.insert((Origin::Source(key), row)) {
            return;
        }
        let (ty, columns, widest) = (self.writer.unit.graph.buffers[key.0].ty, self.columns(key), self.alignment(key));
        let [before, after] = [columns.start, columns.end].map(|end| end.unsigned_abs() * ty.size());
        let (number, size) = (number_name(ty.number()), ty.number().size());
        let permutes_bytes = self.writer.module.remedies.has(Remedy::PermutedBytes);
        self.open_row(key, row, "const ");
        if !ty.has_channels() {
            return self.copy_pixels(key, row, columns, |module, ty, address, cell| {
                format!("{cell} = {}", module.load(ty, address))
            });
        }
        let leftwards = chunks(before, widest).map(|(offset, length)| (-((offset + length) as isize), length));
        for (start, length) in chunks(after, widest).map(|(offset, length)| (offset as isize, length)).chain(leftwards)
        {
            let (words, word_size) = access_type(length, size);
            let mut line = format!("    {{ {words} v = *(const __global {words}*)(bytes + ({start}));");
            for (offset, element) in self.channels(key, row, start, length) {
                let word = if length == word_size { String::new() } else { format!(".s{}", offset / word_size) };
                let read = if size < 4 { "wrap" } else { "as" };
                line += &match ty.number() {
                    Number::U8 if length > 1 && permutes_bytes => {
                        format!(" {element} = byte_of(v{word}, {});", offset % word_size)
                    }
                    _ => format!(" {element} = {read}_{number}(v{word} >> {});", 8 * (offset % word_size)),
                };
            }
            put!(self.text, "{line} }}");
        }
        put!(self.text, "}}");
    }

    fn store_row(&mut self, buffer: usize, row: [isize; 2]) {
        let (key, ty) = (key_of(buffer, Footprint::TILE), self.writer.unit.graph.buffers[buffer].ty);
        let size = ty.number().size();
        self.open_row(key, row, "");
        if !ty.has_channels() {
            let columns = 0..self.writer.settings.tile[0] as isize;
            return self.copy_pixels(key, row, columns, Module::store);
        }
        for (start, length) in chunks(self.writer.settings.tile[0] * ty.size(), self.alignment(key)) {
            let (words, word_size) = access_type(length, size);
            let bits = |(offset, element): &(usize, String)| {
                let unsigned = unsigned_name(size);
                match size {
                    ..4 if !ty.number().is_signed() => format!("(uint){element} << {}", 8 * (offset % word_size)),
                    ..4 => format!("(uint)wrap_{unsigned}({element}) << {}", 8 * (offset % word_size)),
                    _ => format!("as_{unsigned}({element})"),
                }
            };
            let channels = self.channels(key, row, start as isize, length);
            let packed =
                channels.chunks(word_size / size).map(|word| Vec::from_iter(word.iter().map(bits)).join(" | "));
            put!(
                self.text,
                "    *(__global {words}*)(bytes + {start}) = ({words})({});",
                Vec::from_iter(packed).join(", ")
            );
        }
        put!(self.text, "}}");
    }
}

/// Offsets and lengths that cover `bytes`. The last is rounded up to a power of two, which the padding of rows allows.
fn chunks(bytes: usize, widest: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..bytes).step_by(widest).map(move |offset| (offset, (bytes - offset).next_power_of_two().min(widest)))
}

/// The type of one access, and the size of its words. Narrow channels move in whole words: compilers split a vector of
/// bytes into several accesses.
fn access_type(length: usize, channel_size: usize) -> (String, usize) {
    let size = length.min(4).max(channel_size);
    let count = if length == size { String::new() } else { (length / size).to_string() };
    (format!("{}{count}", unsigned_name(size)), size)
}
