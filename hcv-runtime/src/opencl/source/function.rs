//! Writes one function of the IR as a C function.
//!
//! A `Break` becomes a `goto`. The last parameter is `int* fault`, which the function only sets: the runtime then
//! replays the stages on the CPU to find the place.

use super::addends::addends;
use super::compound::{blank_variant, is_variant, payload};
use super::counters::{along_slices, known_once_unrolled};
use super::elements::{find, only_indexed};
use super::module::Module;
use super::operand::Operand;
use super::quotients::short_quotients;
use super::tables::StagedTrips;
use super::types::Place;
use crate::data::ty::{Form, Ty};
use crate::kernel::Role;
use crate::kernel::code::{Code, Datum};
use crate::kernel::ir::{self, Op, Root, Step, Stmt, Trips, Value, Var};
use crate::opencl::coordinates::Staging;
use crate::opencl::remedies::Limits;
use std::collections::{HashMap, HashSet};

/// Above this many operations, unrolling costs more in build time than it can win.
const MOST_UNROLLED: u64 = 4000;
const LONGEST_CHOSEN: usize = 16;

/// The text of the function before its name, and after it. `place` is where its windows point. With
/// `staging`, work-groups of that size copy tables in its shared loop.
pub fn definition(
    module: &mut Module,
    code: &'static Code,
    place: Place,
    staging: Option<(&Staging, usize)>,
) -> [String; 2] {
    let mut constants = Vec::new();
    (code.constants)(&mut constants);
    let operands = Operand::of_variables(code, module.denormals);
    let mut writer = FunctionWriter {
        staged_trips: staging.map(|(staging, group)| StagedTrips::new(module, code, staging, group, &operands)),
        // A copy of a table in local memory has no address in the image.
        only_indexed: if module.stages_tables { HashSet::new() } else { only_indexed(code.function, &operands, place) },
        label_stem: "end",
        quotients: short_quotients(code, &constants),
        operands,
        module,
        code,
        place,
        constants,
        addends: addends(code),
        counters: known_once_unrolled(code),
        short_counters: along_slices(code),
        limits: Limits::of(code.function),
        text: String::new(),
        depth: 0,
    };
    let before_name = format!("INLINE {} ", writer.held(code.function.result));
    writer.parameters_and_body();
    [before_name, writer.text]
}

struct FunctionWriter<'a> {
    module: &'a mut Module,
    code: &'static Code,
    place: Place,
    constants: Vec<Datum>,
    /// One for each variable.
    operands: Vec<Operand>,
    addends: HashSet<Var>,
    only_indexed: HashSet<Var>,
    counters: HashSet<Var>,
    short_counters: HashSet<Var>,
    quotients: HashMap<Var, [String; 2]>,
    limits: Limits,
    staged_trips: Option<StagedTrips>,
    /// A body that is written twice needs two sets of labels.
    label_stem: &'static str,
    text: String,
    depth: usize,
}

impl FunctionWriter<'_> {
    fn parameters_and_body(&mut self) {
        let function = self.code.function;
        let parameters = function.parameters.iter().map(|&(var, _)| self.declaration(var) + ", ");
        let parameters = String::from_iter(parameters);
        let more = self.staged_trips.as_ref().map_or("", |trips| &trips.parameters);
        self.line(&format!("({parameters}{more}int* fault) {{"));
        self.nested(function.body);
        let result = self.stored(function.result);
        self.text += &format!("    return {result};\n}}");
    }

    fn line(&mut self, text: &str) {
        self.text.extend([&"    ".repeat(self.depth), text, "\n"]);
    }

    fn operand(&self, var: Var) -> &Operand {
        &self.operands[var as usize]
    }

    fn ty(&self, var: Var) -> &'static Ty {
        self.operand(var).ty
    }

    fn held(&mut self, var: Var) -> String {
        self.module.held(self.ty(var), self.place)
    }

    fn declaration(&mut self, var: Var) -> String {
        let ty = if self.short_counters.contains(&var) { "uint".into() } else { self.held(var) };
        format!("{ty} {}", self.operand(var))
    }

    /// A variable on its way into an array or a tuple, or to the caller.
    fn stored(&self, var: Var) -> String {
        self.module.remedies.stored(self.operand(var)).to_string()
    }

    fn constant(&mut self, index: usize, is_indexed: bool) -> String {
        self.module.datum(&self.constants[index], is_indexed)
    }

    fn nested(&mut self, statements: &[Stmt]) {
        self.depth += 1;
        statements.iter().for_each(|statement| self.statement(statement));
        self.depth -= 1;
    }

    fn statement(&mut self, statement: &Stmt) {
        match *statement {
            Stmt::Let(var, value) => self.define(var, value),
            Stmt::Assign(target, source) => self.line(&format!("{} = {};", self.operand(target), self.operand(source))),
            Stmt::Store(target, source) => {
                let store = format!("{} = {};", self.path(target), self.stored(source));
                self.line(&store);
            }
            Stmt::If { condition, then, otherwise } => {
                let is_limit = self.limits.include(condition, then, otherwise);
                let guard = self.module.remedies.branch_guard().filter(|_| !is_limit);
                self.branch(condition, then, otherwise, guard);
            }
            Stmt::Block(label, body) => {
                self.line("{");
                self.nested(body);
                self.line(&format!("}} {}{label}:;", self.label_stem));
            }
            Stmt::Break(label) => self.line(&format!("goto {}{label};", self.label_stem)),
            Stmt::Loop { body, latch, trips } => self.repeat(body, latch, trips),
        }
    }

    /// `guard` is a statement that opens both arms.
    fn branch(&mut self, condition: Var, then: &[Stmt], otherwise: &[Stmt], guard: Option<&str>) {
        let opening = guard.map_or("{".into(), |guard| format!("{{ {guard}"));
        self.line(&format!("if ({}) {opening}", self.operand(condition)));
        self.nested(then);
        if guard.is_some() || !otherwise.is_empty() {
            self.line(&format!("}} else {opening}"));
            self.nested(otherwise);
        }
        self.line("}");
    }

    fn repeat(&mut self, body: &[Stmt], latch: &[Stmt], trips: Trips) {
        if let Some(staged) = self.staged_trips.take_if(|staged| std::ptr::eq(staged.body, body)) {
            self.text += &staged.before_body;
            let stem = std::mem::replace(&mut self.label_stem, "staged_end");
            self.nested(body);
            self.label_stem = stem;
            // None of these trips is the last, so the counter steps without its test.
            self.nested(&latch[2..]);
            self.text += &staged.after_body;
        }
        let is_unrolled = trips != Trips::Open && self.code.tally.size() <= MOST_UNROLLED;
        self.line(if is_unrolled { "UNROLL for (;;) {" } else { "for (;;) {" });
        if let Some(must_end) = self.ends_on_fault(trips) {
            self.line(&format!("    if ({must_end}) return {};", self.operand(self.code.function.result)));
        }
        self.nested(body);
        self.depth += 1;
        self.latch(latch, trips);
        self.depth -= 1;
        self.line("}");
    }

    /// The test by which a fault ends a loop. Otherwise the loop could run for ever on made-up values.
    fn ends_on_fault(&mut self, trips: Trips) -> Option<String> {
        match trips {
            Trips::Literal { is_long: false, .. } => None,
            Trips::Literal { is_long: true, .. } | Trips::Open => Some("*fault".into()),
            Trips::Constant { is_long } => Some(format!("{} && *fault", self.constant(is_long, false))),
        }
    }

    /// The test and the step of a `for`. A driver must see through them to unroll the loop, so they have no guards.
    fn latch(&mut self, statements: &[Stmt], trips: Trips) {
        let is_open = trips == Trips::Open;
        // An open loop chooses between the values of one trip and of the next, as a branch does.
        if let Some(guard) = self.module.remedies.branch_guard().filter(|_| is_open && !statements.is_empty()) {
            self.line(guard);
        }
        for statement in statements {
            match *statement {
                Stmt::Let(var, Value::Binary(Op::Eq, counter, last)) if !is_open => {
                    let [var, counter, last] = [var, counter, last].map(|var| self.operand(var));
                    self.line(&format!("int {var} = {counter} == {last};"));
                }
                Stmt::Let(var, Value::Binary(Op::Eq, counter, last)) if self.short_counters.contains(&counter) => {
                    let [var, counter, last] = [var, counter, last].map(|var| self.operand(var));
                    self.line(&format!("int {var} = {counter} == (uint){last};"));
                }
                Stmt::If { condition, then, otherwise } => self.branch(condition, then, otherwise, None),
                _ => self.statement(statement),
            }
        }
    }

    fn define(&mut self, var: Var, value: Value) {
        match value {
            // A literal is written out at each use, and the other two only guide rustc.
            Value::Literal(_) | Value::Binary(Op::SameType | Op::SameLength, ..) => return,
            // The message stays on the host, which finds it when it replays the stage.
            Value::Unary(Op::Ensure, holds) => return self.line(&format!("*fault |= !{};", self.operand(holds))),
            Value::Nary(op, operands) if self.only_indexed.contains(&var) => {
                let ty = self.module.found_pixel(self.ty(var));
                let found = find(&ty, op, &Vec::from_iter(operands.iter().map(|&var| self.operand(var))));
                return self.line(&format!("{ty} {} = {found};", self.operand(var)));
            }
            _ => {}
        }
        let declaration = self.declaration(var);
        if let Value::Repeat(element) = value {
            let element = self.stored(element);
            self.line(&format!("{declaration};"));
            self.line(&format!("FILL({}, {element});", self.operand(var)));
        } else {
            let initialiser = self.initialiser(var, value);
            self.line(&format!("{declaration} = {initialiser};"));
        }
    }

    fn initialiser(&mut self, var: Var, value: Value) -> String {
        if let Some(overload) = self.code.overload(var) {
            return self.call(overload, &value.operands());
        }
        match value {
            Value::Variant(name) => blank_variant(self.ty(var), name),
            Value::Zero if matches!(self.ty(var).form, Form::Number(_) | Form::Bool) => "0".into(),
            Value::Zero | Value::Tuple([]) => "{}".into(),
            Value::Variable(source) => self.operand(source).to_string(),
            Value::Load(ir::Place { root: Root::Variable(pixel), steps: &[Step::Index(index)] })
                if self.only_indexed.contains(&pixel) =>
            {
                let ty = self.module.found_pixel(self.ty(pixel));
                format!("element_of_{ty}({}, {}, fault)", self.operand(pixel), self.operand(index))
            }
            Value::Load(source) => self.chosen_element(var, source).unwrap_or_else(|| self.path(source)),
            Value::Unary(op, _) | Value::Binary(op, ..) | Value::Nary(op, _) => self.apply(var, op, &value.operands()),
            Value::Call(call, arguments) => self.call(self.code.helpers[call], arguments),
            Value::Tuple(fields) => {
                let fields =
                    fields.iter().enumerate().map(|(index, &var)| format!(".f{index} = {}, ", self.stored(var)));
                format!("{{ {}}}", String::from_iter(fields))
            }
            Value::Array(elements) => {
                let elements = elements.iter().map(|&element| self.stored(element) + ", ");
                format!("{{{{ {}}}}}", String::from_iter(elements))
            }
            Value::Literal(_) | Value::Repeat(_) => unreachable!("these are defined without an initialiser"),
        }
    }

    fn call(&mut self, helper: &'static Code, arguments: &[Var]) -> String {
        let helper = self.module.function(helper, self.place);
        let arguments = arguments.iter().map(|&argument| format!("{}, ", self.operand(argument)));
        format!("{helper}({}fault)", String::from_iter(arguments))
    }

    fn apply(&mut self, result: Var, op: Op, operands: &[Var]) -> String {
        let operands = Vec::from_iter(operands.iter().map(|&var| self.operand(var).clone()));
        if let Some([high, low]) = self.quotients.get(&result) {
            return format!("fma({0}, {high}, {0} * {low})", operands[0]);
        }
        if op == Op::Mul && self.addends.contains(&result) && !self.ty(result).has_floats() {
            return self.module.unwrapped_product(&operands);
        }
        self.module.operation(op, self.ty(result), &operands, self.place)
    }

    /// An element of a short array of words, by a tree of choices. An index would move the array from registers to memory.
    fn chosen_element(&mut self, var: Var, place: ir::Place) -> Option<String> {
        let (Root::Variable(array), &[Step::Index(index)]) = (place.root, place.steps) else { return None };
        let (ty, element) = (self.ty(array), self.ty(var));
        let is_short = (2..=LONGEST_CHOSEN).contains(&ty.length()) && matches!(element.form, Form::Number(_));
        let is_chosen = is_short && element.size() == 4 && !self.is_param(array) && !self.counters.contains(&index);
        is_chosen
            .then(|| format!("{}({}, {}, fault)", self.module.chooser(ty), self.operand(array), self.operand(index)))
    }

    fn path(&mut self, place: ir::Place) -> String {
        let (mut path, mut ty, is_fixed) = match place.root {
            Root::Variable(var) => (self.operand(var).to_string(), self.ty(var), self.is_param(var)),
            Root::Constant(index) => (self.constant(index, !place.steps.is_empty()), self.constants[index].ty, true),
        };
        let element = self.module.remedies.element_macro(is_fixed);
        let field = |path: String, ty: &Ty, index: usize| (format!("{path}.f{index}"), ty.part(index));
        for step in place.steps {
            (path, ty) = match *step {
                Step::Field(index) => field(path, ty, index),
                Step::Named(name) => field(path, ty, ty.field_index(name)),
                Step::Payload(variant, name) => {
                    let fields = ty.payload(variant);
                    field(payload(path, ty, variant), fields, fields.field_index(name))
                }
                Step::Is(variant) => return is_variant(&path, ty, variant),
                Step::Element(index) => (format!("{path}.e[{index}]"), ty.part(0)),
                Step::ElementFromEnd(back) => (format!("{path}.e[LENGTH({path}) - {back}]"), ty.part(0)),
                Step::Index(index) => (format!("{element}({path}, {})", self.operand(index)), ty.part(0)),
            };
        }
        path
    }

    fn is_param(&self, var: Var) -> bool {
        self.code.function.parameters.contains(&(var, Role::Param))
    }
}
