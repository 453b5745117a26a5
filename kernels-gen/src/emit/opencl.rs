//! The OpenCL C function, with a `$(hole)` wherever a type or a constant's value is needed.
//!
//! | hole | the runtime writes |
//! |---|---|
//! | `$(name)`, `$(helper 2)` | this function's name, or that of a call site's helper |
//! | `$(var 5)`, `$(type 5)`, `$(zero 5)` | a variable's name or literal, its type, or that type's zero |
//! | `$(stored 5)` | a variable that goes into an array or a tuple, or to the caller |
//! | `$(constant 1)` | a constant |
//! | `$(apply add 7 5 6)` | an operation, given its result and then its operands |
//! | `$(unroll)` | a pragma, if the function is small enough |

use super::limits::Limits;
use crate::ir::{Function, Place, Root, Step, Stmt, Trips, Value, Var, walk};
use crate::syntax::{Role, Signature};
use std::collections::BTreeSet;

pub fn template(signature: &Signature, function: &Function) -> String {
    let params = super::parameters_by_role(signature, function, |role| role == Role::Param);
    let mut writer = Writer {
        result: function.result.0,
        params,
        addends: addends(function),
        limits: Limits::of(function),
        text: String::new(),
        depth: 0,
    };
    let parameters = function.parameters.iter().map(|Var(var)| format!("$(type {var}) $(var {var}), "));
    let result = writer.result;
    writer.line(format!("INLINE $(type {result}) $(name)({}int* fault) {{", String::from_iter(parameters)));
    writer.nested(&function.body);
    writer.line(format!("    return $(stored {result});"));
    writer.line("}");
    writer.text
}

/// What `$(var n)` stands for. The number keeps every name clear of OpenCL's keywords and of shadowed names.
pub fn variable_text(function: &Function, var: Var) -> String {
    let variable = function.variable(var);
    match (&variable.literal, &variable.name) {
        (Some(literal), _) => literal.text(),
        (None, Some(name)) if name.starts_with(|c: char| c.is_ascii_lowercase()) && name.is_ascii() => {
            format!("{}_{}", name.trim_start_matches("r#"), var.0)
        }
        _ if var == function.result => "result".into(),
        _ => format!("t{}", var.0),
    }
}

/// The variables whose one use is in a sum. A narrow product there need not be wrapped, since the sum is.
fn addends(function: &Function) -> BTreeSet<usize> {
    let (mentions, mut added) = (function.mentions(), BTreeSet::new());
    for statement in walk(&function.body) {
        if let Stmt::Let(_, Value::Apply(operation, operands)) = statement
            && matches!(operation.name, "add" | "sub")
        {
            added.extend(operands.iter().map(|var| var.0));
        }
    }
    added.retain(|&var| mentions[var] == 2 && var != function.result.0);
    added
}

struct Writer<'a> {
    result: usize,
    /// The variables of the `#[param]`s, which nothing assigns.
    params: Vec<Var>,
    addends: BTreeSet<usize>,
    limits: Limits<'a>,
    text: String,
    depth: usize,
}

fn list(vars: &[Var], format: impl Fn(usize, usize) -> String) -> String {
    vars.iter().enumerate().map(|(index, var)| format(index, var.0)).collect()
}

impl Writer<'_> {
    fn place(&self, place: &Place) -> String {
        let (root, is_fixed) = match place.root {
            Root::Variable(Var(var)) => (format!("$(var {var})"), self.params.contains(&Var(var))),
            Root::Constant(index) => (format!("$(constant {index})"), true),
        };
        let indexing = if is_fixed { "FIXED_ELEMENT" } else { "ELEMENT" };
        place.steps.iter().fold(root, |path, step| match step {
            Step::Field(field) => format!("{path}.f{field}"),
            Step::Element(element) => format!("{path}.e[{element}]"),
            Step::ElementFromEnd(back) => format!("{path}.e[LENGTH({path}) - {back}]"),
            Step::Index(Var(index), _) => format!("{indexing}({path}, $(var {index}))"),
        })
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.text.extend([&"    ".repeat(self.depth), text.as_ref(), "\n"]);
    }

    fn nested(&mut self, statements: &[Stmt]) {
        self.depth += 1;
        statements.iter().for_each(|statement| self.statement(statement));
        self.depth -= 1;
    }

    fn branch(&mut self, Var(condition): Var, then: &[Stmt], otherwise: &[Stmt], is_kept: bool) {
        let mark = if is_kept { " KEEP_BRANCH;" } else { "" };
        self.line(format!("if ($(var {condition})) {{{mark}"));
        self.nested(then);
        if is_kept || !otherwise.is_empty() {
            self.line(format!("}} else {{{mark}"));
            self.nested(otherwise);
        }
        self.line("}");
    }

    /// The test and the step of a `for`. A driver must see through them to unroll the loop, so they have no guards.
    fn latch(&mut self, statements: &[Stmt], trips: &Trips) {
        let is_open = matches!(trips, Trips::Open);
        self.depth += 1;
        if is_open && !statements.is_empty() {
            // Such a loop chooses between the values of one trip and of the next.
            self.line("KEEP_BRANCH;");
        }
        for statement in statements {
            match statement {
                Stmt::Let(Var(var), Value::Apply(test, operands)) if test.name == "eq" && !is_open => {
                    self.line(format!("int $(var {var}) = $(var {}) == $(var {});", operands[0].0, operands[1].0))
                }
                Stmt::If { condition, then, otherwise } => self.branch(*condition, then, otherwise, false),
                step => self.statement(step),
            }
        }
        self.depth -= 1;
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Let(var, value) => self.definition(var.0, value),
            Stmt::Assign(target, Var(value)) => {
                let hole = if target.steps.is_empty() { "var" } else { "stored" };
                self.line(format!("{} = $({hole} {value});", self.place(target)));
            }
            Stmt::If { condition, then, otherwise } => {
                self.branch(*condition, then, otherwise, !self.limits.include(*condition, then, otherwise))
            }
            Stmt::Block(label, body) => {
                self.line("{");
                self.nested(body);
                self.line(format!("}} end{}:;", label.0));
            }
            Stmt::Break(label) => self.line(format!("goto end{};", label.0)),
            Stmt::Loop { body, latch, trips } => {
                self.line(if let Trips::Open = trips { "for (;;) {" } else { "$(unroll)for (;;) {" });
                if let Some(condition) = trips.long_if() {
                    let condition = condition.map(|index| format!("$(constant {index}) && ")).unwrap_or_default();
                    self.line(format!("    if ({condition}*fault) return $(var {});", self.result));
                }
                self.nested(body);
                self.latch(latch, trips);
                self.line("}");
            }
        }
    }

    fn definition(&mut self, var: usize, value: &Value) {
        let initialiser = match value {
            Value::Literal(_) => return,
            Value::Zero => format!("$(zero {var})"),
            Value::Tuple(fields) if fields.is_empty() => format!("$(zero {var})"),
            Value::Load(source) => self.place(source),
            Value::Apply(operation, operands) => {
                let name =
                    if operation.name == "mul" && self.addends.contains(&var) { "mul_in_sum" } else { operation.name };
                format!("$(apply {name} {var}{})", list(operands, |_, operand| format!(" {operand}")))
            }
            Value::Call(call, operands) => {
                format!("$(helper {call})({}fault)", list(operands, |_, operand| format!("$(var {operand}), ")))
            }
            Value::Tuple(fields) => {
                format!("{{ {}}}", list(fields, |field, var| format!(".f{field} = $(stored {var}), ")))
            }
            Value::Array(elements) => {
                format!("{{{{ {}}}}}", list(elements, |_, element| format!("$(stored {element}), ")))
            }
            Value::Repeat(Var(element), _) => {
                self.line(format!("$(type {var}) $(var {var});"));
                return self.line(format!("FILL($(var {var}), $(stored {element}));"));
            }
        };
        self.line(format!("$(type {var}) $(var {var}) = {initialiser};"));
    }
}
