//! Prints the IR for people to read, one statement a line.
//!
//! A variable has the name that the source gave it, with `.2`, `.3` and so on where a name comes again. The others are
//! `t1`, `t2` and so on. Both count in the order of the text, so the text does not depend on the variables' indices.
//! A literal is printed where it is used, and has no line of its own.

use crate::ir::{Callee, Formula, Function, Place, Root, Step, Stmt, Trips, Value, Var, variant_name, walk};
use quote::ToTokens;
use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

impl Display for Function {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let printer = Printer::new(self);
        writeln!(out, "fn {}({}) -> {} {{", self.name, printer.list(&self.parameters), printer.name(self.result))?;
        printer.statements(out, &self.body, 1)?;
        writeln!(out, "}}")
    }
}

pub struct Printer<'a> {
    function: &'a Function,
    names: BTreeMap<Var, String>,
}

impl<'a> Printer<'a> {
    pub fn new(function: &'a Function) -> Printer<'a> {
        let definitions = walk(&function.body).into_iter().filter_map(|statement| match statement {
            Stmt::Let(var, _) if function.variable(*var).literal.is_none() => Some(*var),
            _ => None,
        });
        let mut names = BTreeMap::new();
        let mut uses = BTreeMap::new();
        let mut temporaries = 0;
        for var in function.parameters.iter().copied().chain(definitions) {
            let stem = match &function.variable(var).name {
                Some(name) => name.clone(),
                None if var == function.result => "result".into(),
                None => {
                    temporaries += 1;
                    format!("t{temporaries}")
                }
            };
            let count = uses.entry(stem.clone()).or_insert(0);
            *count += 1;
            names.insert(var, if *count == 1 { stem } else { format!("{stem}.{count}") });
        }
        Printer { function, names }
    }

    /// A variable that nothing defines shows as `?` and its index, since a faulty pass is when the text is needed most.
    pub fn name(&self, var: Var) -> String {
        match &self.function.variable(var).literal {
            Some(literal) => format!("{}{}", if literal.negative { "-" } else { "" }, source(&literal.token)),
            None => self.names.get(&var).cloned().unwrap_or_else(|| format!("?{}", var.0)),
        }
    }

    fn list(&self, vars: &[Var]) -> String {
        vars.iter().map(|&var| self.name(var)).collect::<Vec<_>>().join(", ")
    }

    fn statements(&self, out: &mut Formatter<'_>, statements: &[Stmt], depth: usize) -> fmt::Result {
        statements.iter().try_for_each(|statement| self.statement(out, statement, depth))
    }

    fn statement(&self, out: &mut Formatter<'_>, statement: &Stmt, depth: usize) -> fmt::Result {
        let indent = "    ".repeat(depth);
        let (opening, separator) = match statement {
            Stmt::Let(_, Value::Literal(_)) => return Ok(()),
            Stmt::Let(var, value) => {
                let overload = self.function.variable(*var).overload.map(|call| format!(" or {}", self.callee(call)));
                let overload = overload.unwrap_or_default();
                return writeln!(out, "{indent}{} = {}{overload}", self.declaration(*var), self.value(value));
            }
            Stmt::Assign(place, var) => return writeln!(out, "{indent}{} = {}", self.place(place), self.name(*var)),
            Stmt::Break(label) => return writeln!(out, "{indent}break 'b{}", label.0),
            Stmt::If { condition, .. } => (format!("if {}", self.name(*condition)), "else"),
            Stmt::Block(label, _) => (format!("'b{}:", label.0), ""),
            Stmt::Loop { trips, .. } => (format!("loop{}", self.trips(trips)), "latch"),
        };
        writeln!(out, "{indent}{opening} {{")?;
        let children = statement.children();
        self.statements(out, children[0], depth + 1)?;
        if let Some(second) = children.get(1).filter(|second| !second.is_empty()) {
            writeln!(out, "{indent}}} {separator} {{")?;
            self.statements(out, second, depth + 1)?;
        }
        writeln!(out, "{indent}}}")
    }

    fn declaration(&self, var: Var) -> String {
        let variable = self.function.variable(var);
        let keyword = if variable.mutable { "let mut" } else { "let" };
        let ty = variable.declared_type.as_ref().map(|ty| format!(": {}", source(ty))).unwrap_or_default();
        format!("{keyword} {}{ty}", self.name(var))
    }

    fn value(&self, value: &Value) -> String {
        match value {
            Value::Zero => "zero".into(),
            Value::Literal(_) => unreachable!("a literal is printed where it is used"),
            Value::Load(place) => self.place(place),
            Value::Apply(operation, operands) => format!("{}({})", operation.name, self.list(operands)),
            Value::Call(call, operands) => {
                format!("call {}({})", self.callee(*call), self.list(operands))
            }
            Value::Tuple(fields) => format!("({})", self.list(fields)),
            Value::Array(elements) => format!("[{}]", self.list(elements)),
            Value::Repeat(element, length) => format!("[{}; {}]", self.name(*element), source(length)),
            Value::Variant(path, _) => format!("{} {{}}", variant_name(path)),
        }
    }

    fn callee(&self, call: usize) -> String {
        match &self.function.callees[call] {
            Callee::Helper(path) => source(path),
            Callee::Method(name, _) | Callee::NumbersMethod(name, _) => format!(".{name}"),
            Callee::Associated(owner, name, _) => format!("{}::{name}", source(owner)),
            Callee::Default(_) => "Default".into(),
            Callee::Operator(name, _) => (*name).into(),
            Callee::Conversion(_) | Callee::Into => "From".into(),
        }
    }

    fn place(&self, place: &Place) -> String {
        let root = match place.root {
            Root::Variable(var) => self.name(var),
            Root::Constant(index) => format!("const {{ {} }}", source(&self.function.constants[index])),
        };
        place.steps.iter().fold(root, |path, step| match step {
            Step::Field(field) => format!("{path}.f{field}"),
            Step::Element(element) => format!("{path}.e{element}"),
            Step::ElementFromEnd(back) => format!("{path}.e(len - {back})"),
            Step::Index(index, _) => format!("{path}[{}]", self.name(*index)),
            Step::Named(field) => format!("{path}.{field}"),
            Step::Payload(variant, field) => format!("{path}.{}.{}", variant_name(variant), source(field)),
            Step::Is(variant) => format!("{path} is {}", variant_name(variant)),
        })
    }

    fn trips(&self, trips: &Trips) -> String {
        match trips {
            Trips::Literal { first, step, count, .. } => format!(" {count} times from {first} by {step}"),
            Trips::Constant { count, .. } => format!(" {} times", self.formula(count)),
            Trips::Open => String::new(),
        }
    }

    fn formula(&self, formula: &Formula) -> String {
        match formula {
            Formula::Number(number) => number.to_string(),
            Formula::Constant(index) => source(&self.function.constants[*index]),
            Formula::Length(array) => format!("len({})", self.name(*array)),
            Formula::Method(name, left, right) => {
                let operator = match *name {
                    "wrapping_add" => "+",
                    "wrapping_sub" => "-",
                    "wrapping_mul" => "*",
                    "wrapping_div" => "/",
                    other => other,
                };
                format!("({} {operator} {})", self.formula(left), self.formula(right))
            }
        }
    }
}

/// A type, a path or a constant, without most of the spaces that `proc_macro2` puts between tokens.
fn source(tokens: impl ToTokens) -> String {
    let joins = [(" ::", "::"), (":: ", "::"), (" <", "<"), ("< ", "<"), (" >", ">"), (" ,", ","), (" ;", ";")];
    joins.iter().fold(tokens.to_token_stream().to_string(), |text, (spaced, joined)| text.replace(spaced, joined))
}
