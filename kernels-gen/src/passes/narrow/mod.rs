//! Computes wide integers in 16 bits where their values are known to fit, so that a register holds twice as many.
//!
//! ```text
//! before, with `a: u8` and `b: u8`     after
//! let t1: u32 = cast(a)                let n1: u16 = cast(a)
//! let t2: u32 = cast(b)                let n2: u16 = cast(b)
//! let t3 = add(t1, t2)                 let n3: u16 = add(n1, n2)
//! let t4 = shr(t3, 1)                  let n4: u16 = shr(n3, 1)
//! let mean: u8 = cast(t4)              let mean: u8 = cast(n4)
//! ```
//!
//! The wide statements stay too, since rustc infers the types of literals from them, and LLVM drops those that nothing
//! reads. The pass knows only the types that the function spells out.

mod blends;
mod range;

use crate::ir::{Function, Place, Root, Step, Stmt, Value, Var, Variable, assigned, leaves};
use crate::operations::{Kind, named};
use crate::syntax::Signature;
use blends::Blends;
use range::{I16, U16};
pub use range::{Integer, Range};
use std::collections::{BTreeMap, BTreeSet};

/// A wide value comes from its narrow twin only after this many operations, which must repay the widening.
const LEAST_WORK: usize = 3;

/// An integer whose value fits in 16 bits.
#[derive(Clone, Copy)]
struct Known {
    range: Range,
    /// None for a literal, which has any type.
    ty: Option<Integer>,
    /// A variable of at most 16 bits with the same value. None for a literal.
    twin: Option<Var>,
    work: usize,
}

/// What the variables hold at one point of the function.
#[derive(Clone, Default)]
struct Values {
    scalars: BTreeMap<Var, Known>,
    arrays: BTreeMap<Var, Elements>,
}

#[derive(Clone, Default)]
struct Elements {
    assigned: BTreeMap<i128, Option<Known>>,
    others: Option<Known>,
}

struct Narrower {
    function: Function,
    /// The integer that a variable is, or that its arrays, windows and tables hold.
    types: BTreeMap<Var, Integer>,
    values: Values,
    twins: BTreeSet<Var>,
    blends: Blends,
    rewritten: Vec<Stmt>,
}

pub fn narrow_integers(function: &Function, signature: &Signature) -> Function {
    let parameters = function.parameters.iter().zip(&signature.parameters);
    let mut narrower = Narrower {
        function: function.clone(),
        types: parameters.filter_map(|(&var, parameter)| Some((var, Integer::inside(&parameter.ty)?))).collect(),
        values: Values::default(),
        twins: BTreeSet::new(),
        blends: Blends::default(),
        rewritten: Vec::new(),
    };
    function.body.iter().for_each(|statement| narrower.statement(statement.clone()));
    let mut narrowed = Function { body: narrower.rewritten, ..narrower.function };
    let mut mentions = narrowed.mentions();
    drop_unused(&mut narrowed.body, &narrower.twins, &mut mentions);
    narrowed
}

fn drop_unused(statements: &mut Vec<Stmt>, twins: &BTreeSet<Var>, mentions: &mut [usize]) {
    statements.reverse();
    statements.retain_mut(|statement| {
        statement.children_mut().into_iter().for_each(|child| drop_unused(child, twins, mentions));
        let is_unused = matches!(statement, Stmt::Let(var, _) if twins.contains(var) && mentions[var.0] == 1);
        if is_unused {
            statement.variables().into_iter().for_each(|var| mentions[var.0] -= 1);
        }
        !is_unused
    });
    statements.reverse();
}

impl Values {
    fn set(&mut self, var: Var, scalar: Option<Known>, elements: Option<Elements>) {
        self.scalars.remove(&var);
        self.scalars.extend(scalar.map(|known| (var, known)));
        self.arrays.remove(&var);
        self.arrays.extend(elements.map(|elements| (var, elements)));
    }
}

impl Narrower {
    fn statement(&mut self, mut statement: Stmt) {
        match statement {
            Stmt::Let(var, value) => return self.definition(var, value),
            Stmt::Assign(ref place, value) => self.assignment(place, value),
            // What an unrolled loop leaves is no block at all, and its twins must stay in scope.
            Stmt::Block(label, body) if !leaves(&body, label) => {
                return body.into_iter().for_each(|inner| self.statement(inner));
            }
            _ => self.nested(&mut statement),
        }
        self.rewritten.push(statement);
    }

    /// Nothing is known of what a branch, a block or a loop assigns, either as it starts or after it.
    fn nested(&mut self, statement: &mut Stmt) {
        assigned(std::slice::from_ref(statement)).into_iter().for_each(|var| self.values.set(var, None, None));
        for child in statement.children_mut() {
            let (values, outer) = (self.values.clone(), std::mem::take(&mut self.rewritten));
            std::mem::take(child).into_iter().for_each(|inner| self.statement(inner));
            *child = std::mem::replace(&mut self.rewritten, outer);
            self.values = values;
        }
    }

    fn assignment(&mut self, place: &Place, value: Var) {
        let var = place.variable().expect("only variables are assigned");
        let known = self.known(value);
        match (&place.steps[..], self.element(place)) {
            ([], _) => self.values.set(var, known, self.values.arrays.get(&value).cloned()),
            (_, Some(index)) => _ = self.values.arrays.entry(var).or_default().assigned.insert(index, known),
            _ => self.values.set(var, None, None),
        }
    }

    /// The index of a place that is one known element of an array.
    fn element(&self, place: &Place) -> Option<i128> {
        match place.steps[..] {
            [Step::Element(index)] => Some(index as i128),
            [Step::Index(index, _)] => self.known(index)?.range.exact(),
            _ => None,
        }
    }

    fn known(&self, var: Var) -> Option<Known> {
        let literal = self.function.variable(var).literal.as_ref().and_then(|literal| literal.integer());
        let literal = literal.map(|value| Known { range: Range(value, value), ty: None, twin: None, work: 0 });
        literal.filter(|known| known.range.narrow_type().is_some()).or(self.values.scalars.get(&var).copied())
    }

    fn definition(&mut self, var: Var, mut value: Value) {
        let ty = self.type_of(var, &value);
        self.types.extend(ty.map(|ty| (var, ty)));
        let (mut known, mut elements) = (None, None);
        match &value {
            Value::Load(place @ Place { root: Root::Variable(source), steps }) if !steps.is_empty() => {
                let element = self.values.arrays.get(source).zip(self.element(place));
                known = element.and_then(|(all, index)| *all.assigned.get(&index).unwrap_or(&all.others));
            }
            Value::Load(Place { root: Root::Variable(source), .. }) => {
                (known, elements) = (self.known(*source), self.values.arrays.get(source).cloned());
            }
            Value::Repeat(element, _) => {
                elements = Some(Elements { others: self.known(*element), ..Elements::default() })
            }
            Value::Array(all) => {
                let assigned = (0..).zip(all.iter().map(|&element| self.known(element))).collect();
                elements = Some(Elements { assigned, others: None });
            }
            Value::Apply(operation, operands) => {
                let narrowed;
                (known, narrowed) = match (operation.name, &operands[..]) {
                    ("cast" | "convert", &[source]) => self.conversion(var, source),
                    ("eq" | "ne" | "lt" | "le" | "gt" | "ge", _) => {
                        (None, self.comparison(var, operation.name, operands))
                    }
                    (name, _) => self.arithmetic(var, name, operands).unwrap_or_default(),
                };
                if let Some(narrowed) = narrowed {
                    let wide = self.function.add_variable(self.function.variable(var).clone());
                    self.rewritten.push(Stmt::Let(wide, std::mem::replace(&mut value, narrowed)));
                }
            }
            _ => {}
        }
        self.values.set(var, known, elements);
        self.rewritten.push(Stmt::Let(var, value));
    }

    fn type_of(&self, var: Var, value: &Value) -> Option<Integer> {
        let of = |var: &Var| self.types.get(var).copied();
        match (&self.function.variable(var).declared_type, value) {
            (Some(declared), _) => Integer::inside(declared),
            _ if self.function.variable(var).overload.is_some() => None,
            (_, Value::Load(Place { root: Root::Variable(source), .. })) => of(source),
            (_, Value::Apply(operation, operands)) => match operation.name {
                "abs_diff" | "unsigned_abs" => of(&operands[0]).map(Integer::unsigned),
                "add" | "sub" | "mul" | "div" | "rem" | "and" | "or" | "xor" | "min" | "max" => {
                    operands.iter().find_map(of)
                }
                "shl" | "shr" | "clamp" | "abs" | "saturating_add" | "saturating_sub" => of(&operands[0]),
                _ => of(&operands[0]).filter(|_| operation.kind == Kind::Read),
            },
            _ => None,
        }
    }

    /// What is known of a cast's result, and a cheaper way to compute it, if there is one.
    fn conversion(&mut self, var: Var, source: Var) -> (Option<Known>, Option<Value>) {
        let Some(&target) = self.types.get(&var) else { return (None, None) };
        let known = self.known(source).or_else(|| {
            let ty = *self.types.get(&source).filter(|ty| ty.bits <= 16)?;
            // The source may be assigned again, so the twin is a copy.
            let twin = self.define(var, ty, Value::Load(Place::of(source)));
            Some(Known { range: ty.range(), ty: Some(ty), twin: Some(twin), work: 0 })
        });
        let narrowed = known.and_then(|known| known.twin.filter(|_| known.work > 0 && target.bits <= 16));
        let known = known.filter(|known| target.range().holds(known.range));
        let work = if target.bits <= 16 { 0 } else { known.map_or(0, |known| known.work) };
        (known.map(|known| Known { ty: Some(target), work, ..known }), narrowed.map(cast))
    }

    fn comparison(&mut self, var: Var, name: &str, operands: &[Var]) -> Option<Value> {
        let operands: Vec<Known> = operands.iter().map(|&operand| self.known(operand)).collect::<Option<_>>()?;
        let ty = Range::common_type(operands.iter().map(|known| known.range))?;
        let repays = operands.iter().map(|known| known.work).sum::<usize>() >= LEAST_WORK;
        repays.then(|| self.apply(var, name, &operands, ty))
    }

    fn arithmetic(&mut self, var: Var, name: &str, operands: &[Var]) -> Option<(Option<Known>, Option<Value>)> {
        let operands: Vec<Known> = operands.iter().map(|&operand| self.known(operand)).collect::<Option<_>>()?;
        let ranges = Vec::from_iter(operands.iter().map(|known| known.range));
        let blend = (name == "add").then(|| self.blends.sum(&operands)).flatten();
        let blend = blend.and_then(|range| Some((range, range.narrow_type()?)));
        let (range, narrow) = blend.or_else(|| Range::of_operation(name, &ranges))?;
        // A shift's distance says nothing of its result's type.
        let typed = if matches!(name, "shl" | "shr") { &operands[..1] } else { &operands[..] };
        let wide = typed.iter().find_map(|known| known.ty).filter(|ty| ty.bits > 16)?;
        let (wide, result) = match name {
            "abs_diff" | "unsigned_abs" => (wide.unsigned(), U16),
            _ => (wide, narrow),
        };
        if !wide.range().holds(range) {
            return None;
        }
        if operands.iter().all(|known| known.twin.is_none()) {
            return Some((range.exact().map(|_| Known { range, ty: Some(wide), twin: None, work: 0 }), None));
        }
        let value = self.apply(var, name, &operands, narrow);
        let twin = self.define(var, result, value);
        self.blends.record(twin, name, &operands);
        let work = operands.iter().fold(1, |work: usize, known| work.saturating_add(known.work));
        let narrowed = (work >= LEAST_WORK).then(|| {
            self.function.variables[var.0].declared_type.get_or_insert_with(|| wide.spelt());
            cast(twin)
        });
        Some((Some(Known { range, ty: Some(wide), twin: Some(twin), work }), narrowed))
    }

    /// An operation on the twins of the operands, each cast to `ty`.
    fn apply(&mut self, var: Var, name: &str, operands: &[Known], ty: Integer) -> Value {
        let span = self.function.variable(var).span;
        let mut operand = |known: &Known| match known.twin {
            Some(twin) => self.define(var, ty, cast(twin)),
            None => {
                let bits = known.range.0 as u16;
                let literal = Variable::integer(if ty == I16 { (bits as i16).into() } else { bits.into() }, span);
                self.add_twin(Variable { declared_type: Some(ty.spelt()), ..literal }, Value::Literal(None))
            }
        };
        Value::Apply(named(name), operands.iter().map(&mut operand).collect())
    }

    /// A new variable, for the statement that defines `var`.
    fn define(&mut self, var: Var, ty: Integer, value: Value) -> Var {
        let span = self.function.variable(var).span;
        self.add_twin(Variable { declared_type: Some(ty.spelt()), ..Variable::temporary(span) }, value)
    }

    fn add_twin(&mut self, variable: Variable, value: Value) -> Var {
        let twin = self.function.add_variable(variable);
        self.twins.insert(twin);
        self.rewritten.push(Stmt::Let(twin, value));
        twin
    }
}

fn cast(source: Var) -> Value {
    Value::Apply(named("cast"), vec![source])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::unroll;
    use crate::testing::lower;

    /// The type and the name of each operation that is narrowed, leaving out copies and casts.
    fn narrowed(body: &str) -> Vec<String> {
        let parameters = "a: u8, b: u8, wide: u16, w: Window<[u8; 3]>, #[param] n: i32";
        let lowered = lower(&format!("#[stencil(radius = 1)] fn f({parameters}) -> u8 {{ {body} }}"));
        let text = narrow_integers(&unroll(&lowered.function), &lowered.signature).to_string();
        let twins = text.lines().filter_map(|line| line.split_once("::core::primitive::")?.1.split_once('('));
        twins
            .map(|(twin, _)| twin.replace(" = ", " "))
            .filter(|twin| twin.contains("16 ") && !twin.ends_with("cast"))
            .collect()
    }

    #[test]
    fn a_mean_of_bytes_takes_16_bits() {
        assert_eq!(narrowed("((a as u32 + b as u32 + 1) / 2) as u8"), ["u16 add", "u16 add", "u16 div"]);
    }

    #[test]
    fn a_difference_is_signed() {
        assert_eq!(narrowed("(a as i32 - b as i32).abs() as u8"), ["i16 sub", "i16 abs"]);
    }

    #[test]
    fn a_sum_follows_an_unrolled_loop_and_an_array() {
        let body = "let mut s = [0; 3]; for d in -1..=1 { for c in 0..3 { s[c] += w.at(d, 0)[c] as u32; } } s[1] as u8";
        assert_eq!(narrowed(body), ["u16 add"; 9]);
    }

    #[test]
    fn a_blend_fits_if_its_weights_add_up_to_a_constant() {
        let blend =
            |rest: &str| narrowed(&format!("let t = a as u32; ((b as u32 * t + {rest} * b as u32) / 255) as u8"));
        assert_eq!(blend("(255 - t)"), ["u16 mul", "u16 sub", "u16 mul", "u16 add", "u16 div"]);
        assert!(!blend("(255 - b as u32)").contains(&"u16 add".into()));
    }

    #[test]
    fn what_may_not_fit_stays_wide() {
        let too_large = "(wide as u32 + 1) as u8";
        let wraps = "((a as u32 - b as u32) / 2) as u8";
        let in_a_loop = "let mut s = 0; for _ in 0..n { s += a as u32; } s as u8";
        let after_a_branch = "let mut s = 0; if a > 0 { s = n; } (s + b as i32) as u8";
        let may_divide_by_zero = "(a as u32 / b as u32) as u8";
        for body in [too_large, wraps, in_a_loop, after_a_branch, may_divide_by_zero] {
            assert_eq!(narrowed(body), [""; 0], "{body}");
        }
    }
}
