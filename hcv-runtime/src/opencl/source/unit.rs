//! The kernel for one unit: its arguments, the calls of its stages, and how work-items find their positions.

use super::module::{Division, Module};
use super::put;
use super::sink::Sink;
use super::types::Place;
use crate::base::float_mode::Denormals;
use crate::data::ty::{Form, Ty};
use crate::data::{Border, Shape};
use crate::graph::unit::Unit;
use crate::graph::{Input, Stage};
use crate::kernel::{Along, Line, Role};
use crate::opencl::coordinates::{Direction, Staging, direction};
use crate::opencl::driver::Driver;
use crate::opencl::memory::has_aligned_rows;
use crate::opencl::settings::{Memory, Settings};
use std::rc::Rc;

/// A value that is larger goes through a buffer: devices promise only a kilobyte for all arguments.
const LARGEST_BY_VALUE: usize = 64;

/// One argument of the kernel.
#[derive(Clone, Copy)]
pub enum Argument {
    /// A buffer's pixels, and then its `Layout`.
    Image(usize),
    /// A param's buffer, or with `None` the reduction's identity.
    Value {
        buffer: Option<usize>,
        ty: &'static Ty,
        by_pointer: bool,
    },
    /// The domain of this stage, and of those of the same shape.
    Domain(usize),
    /// The radius of a stage that has it as a param.
    Radius(usize),
    Grid,
    FaultFlag,
    /// Partial results, or bins and then their number.
    Accumulators,
    LocalMemory,
}

impl Argument {
    pub(super) fn value(buffer: Option<usize>, ty: &'static Ty) -> Argument {
        Argument::Value { buffer, ty, by_pointer: goes_by_pointer(ty) }
    }
}

fn goes_by_pointer(ty: &Ty) -> bool {
    // Mesa counts no trailing padding in an argument's size.
    let is_padded = || ty.leaves().iter().all(|(leaf, offset)| offset + leaf.size() < ty.size());
    !(1..=LARGEST_BY_VALUE).contains(&ty.size()) || is_padded()
}

pub struct Source {
    pub text: String,
    /// Beside the kernel `unit` it has the kernel `finish`, which ends a reduction.
    pub has_finish: bool,
}

pub fn arguments(unit: &Unit) -> Vec<Argument> {
    let mut arguments = vec![Argument::Grid, Argument::FaultFlag];
    for (index, buffer) in unit.graph.buffers.iter().enumerate() {
        match buffer.producer.map(|stage| &unit.graph.stages[stage]) {
            None if unit.is_param(index) => arguments.push(Argument::value(Some(index), buffer.ty)),
            Some(stage) if stage.kernel.reduction.is_some() => {
                arguments.extend([Argument::Accumulators, Argument::value(None, buffer.ty)])
            }
            Some(_) if !buffer.kept => {}
            _ => arguments.push(Argument::Image(index)),
        }
    }
    for (index, stage) in unit.graph.stages.iter().enumerate() {
        arguments.extend((first_of_shape(unit, stage.domain) == index).then_some(Argument::Domain(index)));
        arguments.extend(stage.has_open_radius().then_some(Argument::Radius(index)));
    }
    arguments.push(Argument::LocalMemory);
    arguments
}

fn first_of_shape(unit: &Unit, shape: Shape) -> usize {
    unit.graph.stages.iter().position(|stage| stage.domain == shape).expect("the shape is a stage's")
}

pub fn generate(unit: &Unit, settings: &Settings, driver: &Driver, division: Division, denormals: Denormals) -> Source {
    let sink = Sink::of(unit, settings);
    let crosses_rows = direction(unit).is_some_and(|direction| direction != Direction::Parallel);
    let mut writer = Writer {
        unit,
        settings,
        driver,
        sink,
        crosses_rows,
        staging: None,
        module: Module::new(driver.remedies.clone(), division),
    };
    writer.module.stages_tables = settings.memory == Memory::Tables;
    writer.module.has_exact_division = driver.has_exact_division;
    writer.module.denormals = denormals;
    let items = unit.graph.stages.iter().filter_map(|stage| Some(stage.kernel.any_reduction()?.item));
    let results = unit.graph.stages.iter().map(|stage| stage.kernel.result);
    for ty in unit.graph.buffers.iter().map(|buffer| buffer.ty).chain(items).chain(results) {
        writer.module.plain(ty);
    }
    writer.module.widens_fields = true;
    let kernel = writer.kernel();
    // The padding of rows at most doubles an image.
    let shapes = unit.graph.buffers.iter().map(|buffer| buffer.shape).chain([unit.domain]);
    let are_small = shapes.map(|shape| shape.pixels()).all(|pixels| pixels < 1 << 30);
    let offset = if are_small { "#define ARE_SMALL\n" } else { "" };
    let text = [offset, &writer.module.finish(), "\n", include_str!("grid.cl"), "\n", &kernel].concat();
    Source { text, has_finish: sink != Sink::Images }
}

pub(super) struct Writer<'a> {
    pub unit: &'a Unit,
    pub settings: &'a Settings,
    pub driver: &'a Driver,
    pub sink: Sink,
    /// Neighbouring positions read different rows of a table.
    crosses_rows: bool,
    /// Set while a tile that reads copies of tables is written.
    pub staging: Option<Rc<Staging>>,
    pub module: Module,
}

pub(super) const AXES: [&str; 3] = ["x", "y", "z"];

pub(super) fn border_name(border: Border) -> &'static str {
    ["CLAMP", "MIRROR", "REFLECT", "WRAP", "CONSTANT"][usize::from(border.key().0)]
}

fn address(buffer: usize, at: &str) -> String {
    format!("image{buffer} + offset(layout{buffer}, {at}.x, {at}.y, {at}.z)")
}

/// The initialiser of a `Point` for each field of the `Excerpt` in a param.
fn excerpt_fields(param: usize) -> [String; 4] {
    [0, 3, 6, 9]
        .map(|first| format!("{{ {} }}", [0, 1, 2].map(|x| format!("param{param}.e[{}]", first + x)).join(", ")))
}

impl Writer<'_> {
    fn kernel(&mut self) -> String {
        let parameters: Vec<String> =
            arguments(self.unit).into_iter().map(|argument| self.parameter(argument)).collect();
        let mut text = format!("__kernel void unit(\n    {}\n) {{\n", parameters.join(",\n    "));
        put!(text, "int fault_word = 0, *fault = &fault_word;");
        if self.settings.memory == Memory::Tables {
            put!(text, "__local uint4 copies[{}];", super::tables::WORDS);
        }
        text += &self.sink_start();
        text += &match (self.unit.line(), self.settings.memory, self.sink) {
            (Some(line @ Line { work: Along::Scan(init), .. }), Memory::Local, _) => self.scan_in_chunks(line, &init()),
            (Some(line), ..) => self.lines(line),
            (_, Memory::Local, _) => self.local_tile(),
            (.., Sink::Ordered) => self.subtree(),
            _ => self.frame_or_tile(),
        };
        text += &self.sink_end();
        if self.unit.may_fault() {
            put!(text, "if (fault_word) *fault_flag = 1;");
        }
        text + "}\n" + &self.sink_kernel()
    }

    pub fn parameter(&mut self, argument: Argument) -> String {
        match argument {
            Argument::Image(index) => {
                let constness = if self.unit.is_source(index) { "const " } else { "" };
                format!("{constness}__global {}* restrict image{index}, Layout layout{index}", self.pixel_type(index))
            }
            Argument::Value { buffer, ty, by_pointer } => {
                let (ty, name) =
                    (self.module.plain(ty), buffer.map_or("identity_value".into(), |index| format!("param{index}")));
                if by_pointer { format!("const __global {ty}* {name}") } else { format!("{ty} {name}") }
            }
            Argument::Domain(stage) => format!("Point domain{stage}"),
            Argument::Radius(stage) => format!("Point radius{stage}"),
            Argument::Grid => "Grid grid".into(),
            Argument::FaultFlag => "__global int* fault_flag".into(),
            Argument::Accumulators => format!("__global {}* accumulators, uint bin_count", self.accumulator_type()),
            Argument::LocalMemory => "__local uint4* scratch".into(),
        }
    }

    /// Work-groups take either positions of the frame, or whole tiles inside it.
    fn frame_or_tile(&mut self) -> String {
        let mut text = String::from(match self.sink {
            Sink::Images => "{ uint group = group_id(grid);\n",
            _ => "for (uint group = group_id(grid); group < grid.groups; group += grid.launched) {\n",
        });
        put!(text, "if (group < grid.frame_groups) {{");
        put!(text, "const COUNT index = (COUNT)group * (uint)get_local_size(0) + (uint)get_local_id(0);");
        let position = if self.settings.memory == Memory::Global { "raster_position" } else { "frame_position" };
        put!(
            text,
            "if (index < grid.frame_positions) {{\nPoint at = {position}(grid, index);\n{}}}",
            self.one_position()
        );
        if self.settings.memory != Memory::Global {
            let ([width, height, depth], group) = (self.settings.tile, "group - grid.frame_groups");
            put!(text, "}} else {{\nPoint at = tile_position(grid, {group});");
            put!(
                text,
                "at.x *= {width}, at.y = grid.inner_low.y + at.y * {height}, at.z = grid.inner_low.z + at.z * {depth};"
            );
            text += &if self.settings.memory == Memory::Tables { self.tile_with_tables(group) } else { self.tile() };
        }
        text + "}\n}\n"
    }

    /// The register tile at the point `at`, unless that is beyond the edge.
    fn tile(&mut self) -> String {
        let [_, height, depth] = self.settings.tile;
        let mut text =
            String::from("if (at.x >= grid.inner_low.x && at.x < grid.inner_high.x && at.y < grid.inner_high.y) {\n");
        if self.sink == Sink::Images {
            // The last tiles step back to fit, and write some pixels a second time with the same bits.
            put!(
                text,
                "at.y = min(at.y, grid.inner_high.y - {height}), at.z = min(at.z, grid.inner_high.z - {depth});"
            );
        }
        text + &self.register_tile() + "}\n"
    }

    pub fn pixel_type(&mut self, buffer: usize) -> String {
        self.module.plain(self.unit.graph.buffers[buffer].ty)
    }

    /// The pixel of an image at a point.
    pub fn pixel(&mut self, buffer: usize, at: &str) -> String {
        self.module.load(self.unit.graph.buffers[buffer].ty, &address(buffer, at))
    }

    pub fn store(&mut self, buffer: usize, at: &str, value: &str) -> String {
        self.module.store(self.unit.graph.buffers[buffer].ty, &address(buffer, at), value)
    }

    /// The type of a buffer's pixels in a private array.
    pub fn held_type(&mut self, buffer: usize) -> String {
        self.module.held(self.unit.graph.buffers[buffer].ty, Place::Private)
    }

    pub fn value(name: &str, ty: &Ty) -> String {
        if goes_by_pointer(ty) { format!("*{name}") } else { name.into() }
    }

    pub fn domain(&self, stage: usize) -> String {
        format!("domain{}", first_of_shape(self.unit, self.unit.graph.stages[stage].domain))
    }

    /// A stage's radius by axis: a number, or a field of its argument.
    pub fn radius(&self, stage: usize) -> [String; 3] {
        let fixed = self.unit.graph.stages[stage].kernel.stats.radius;
        std::array::from_fn(|axis| {
            fixed[axis].map_or_else(|| format!("radius{stage}.{}", AXES[axis]), |radius| radius.to_string())
        })
    }

    /// The border's constant as a pixel of this buffer.
    pub fn outside(&mut self, buffer: usize, border: Border) -> String {
        let ty = self.unit.graph.buffers[buffer].ty;
        // SAFETY: these are the bytes of one pixel.
        unsafe { self.module.constant(ty, border.pixel(ty).as_slice().as_ptr(), false) }
    }

    pub fn table(&mut self, input: &Input) -> String {
        self.table_with(input, border_name(input.border), None)
    }

    /// `remap` is the name by which the generated code knows the border. A part of an image has an excerpt's param.
    pub fn table_with(
        &mut self,
        &Input { buffer, border, role }: &Input,
        remap: &str,
        excerpt: Option<usize>,
    ) -> String {
        let ty = self.module.table(self.unit.graph.buffers[buffer].ty);
        let (outside, is_empty) =
            (self.outside(buffer, border), u8::from(self.unit.graph.buffers[buffer].shape.pixels() == 0));
        let layout = if role == Role::Table { format!("whole(layout{buffer})") } else { format!("layout{buffer}") };
        // Words take more instructions than bytes, but fewer accesses, each of which costs a turn for every row it meets.
        let shape = self.unit.graph.buffers[buffer].shape;
        let is_in_words = u8::from(role == Role::Table && self.crosses_rows && has_aligned_rows(self.driver, shape));
        let place = match excerpt.map(excerpt_fields) {
            Some([origin, size, ..]) => format!("{origin}, {size}"),
            None => format!("{{ 0, 0, 0 }}, {{ layout{buffer}.width, layout{buffer}.height, layout{buffer}.depth }}"),
        };
        format!("({ty}){{ image{buffer}, {layout}, {remap}, {outside}, {is_empty}, {is_in_words}, {place} }}")
    }

    /// Calls a stage at the position `at`. `read` gives a pixel input's value, or a window's members after its radius.
    pub fn call(
        &mut self,
        index: usize,
        at: &str,
        place: Place,
        read: &mut dyn FnMut(&mut Self, &Input) -> String,
    ) -> String {
        let stage = &self.unit.graph.stages[index];
        let staging = self.staging.clone().filter(|staging| staging.stage == index);
        let (by_trips, whole) = match staging.as_deref() {
            Some(staging) if staging.shared_loop.is_some() => (Some(staging), &[][..]),
            staging => (None, staging.map_or(&[][..], |staging| &staging.tables)),
        };
        let mut text = match by_trips {
            Some(staging) => self.module.staged_function(stage.kernel.code, staging, self.settings.group),
            None => self.module.function(stage.kernel.code, place),
        } + "(";
        for (parameter, (input, (role, _))) in stage.inputs.iter().zip(stage.kernel.inputs).enumerate() {
            let excerpt = stage.excerpt(parameter);
            text += &match input {
                None if *role == Role::State => "state".into(),
                None => {
                    let own = format!("(Pos){{ {at}, {0}.x, {0}.y, {0}.z }}", self.domain(index));
                    excerpt
                        .map(excerpt_fields)
                        .map_or(own.clone(), |fields| format!("in_whole({own}, (Point){})", fields.join(", (Point)")))
                }
                Some(table) if excerpt.is_some() => self.table_with(table, border_name(table.border), excerpt),
                Some(_) if whole.iter().any(|table| table.parameter == parameter) => format!("table{parameter}"),
                Some(window @ Input { role: Role::Window, buffer, .. }) => {
                    let ty = self.module.window(self.unit.graph.buffers[*buffer].ty, place);
                    format!("({ty}){{ {{ {} }}, {} }}", self.radius(index).join(", "), read(self, window))
                }
                Some(input) => self.uniform_argument(input).unwrap_or_else(|| read(self, input)),
            };
            text += ", ";
        }
        if by_trips.is_some() {
            text += &format!("{}low, high, {}, copies, ", self.uniform_arguments(index), self.domain(index));
        }
        text + "fault)"
    }

    /// None unless it is a param or a table.
    pub fn uniform_argument(&mut self, input: &Input) -> Option<String> {
        match input.role {
            Role::Param => {
                Some(Self::value(&format!("param{}", input.buffer), self.unit.graph.buffers[input.buffer].ty))
            }
            Role::Table => Some(self.table(input)),
            _ => None,
        }
    }

    pub fn result_type(&mut self, stage: usize) -> String {
        self.module.held(self.unit.graph.stages[stage].kernel.result, Place::Private)
    }

    /// Each image that a stage gives, with its part of the variable `r`.
    pub fn results(&self, stage: usize) -> Vec<(usize, String)> {
        let stage = &self.unit.graph.stages[stage];
        match &stage.kernel.line {
            _ if stage.reduces() => Vec::new(),
            Some(_) => parts(stage, stage.kernel.result.part(1), "r.f1"),
            // Only an `Option` is not flat. It has a tag, and then the one field of `Some`.
            None if !stage.kernel.result.is_flat => {
                stage.outputs.clone().zip(["r.f0", "r.f1.f0"].map(String::from)).collect()
            }
            None => parts(stage, stage.kernel.result, "r"),
        }
    }
}

/// Each of a stage's images, with its part of a variable of type `ty`.
pub(super) fn parts(stage: &Stage, ty: &Ty, variable: &str) -> Vec<(usize, String)> {
    let is_tuple = matches!(ty.form, Form::Tuple(_)) && !ty.is_named();
    let part = |(field, buffer)| (buffer, if is_tuple { format!("{variable}.f{field}") } else { variable.into() });
    stage.outputs.clone().enumerate().map(part).collect()
}
