//! Holds small integers, such as the index that a search finds, in the lanes of a mask.
//!
//! ```text
//! before, with `i` from 0 to 7     after
//! let mut best = 0                 let mut best = 0
//!                                  let mut twin: Flag = cast(best)
//! if is_closer { best = i }        if is_closer { best = i; twin = cast(i) }
//! let t1: u8 = cast(best)          let t1: u8 = cast(twin)
//! ```
//!
//! Such an index is a `usize` or an `i32`, so a choice would take up to eight registers where the pixels take one. A
//! larger count or index gets a twin of 32 bits. The wide statements stay, as in `narrow`, and LLVM drops them.

mod values;

use super::Uniformity;
use crate::ir::{Function, Place, Root, Step, Stmt, Value, Var, Variable, rewrite_definitions, walk};
use crate::operations::named;
use std::collections::{BTreeMap, BTreeSet};
use values::{Held, Lane, Values, fields_of};

/// A variable, or a field of the tuples in it.
type Leaf = (Var, Vec<usize>);

struct Rewriter {
    function: Function,
    values: Values,
    varying: BTreeSet<Var>,
    twins: BTreeMap<Leaf, Var>,
    rewritten: Vec<Stmt>,
}

pub fn hold_small_integers(function: Function, varying_parameters: &[Var]) -> Function {
    let function = compare_by_fields(function);
    let varying = Uniformity::of(&function, varying_parameters.iter().copied()).varying;
    let (values, body) = (Values::of(&function), function.body.clone());
    let mut rewriter = Rewriter { function, values, varying, twins: BTreeMap::new(), rewritten: Vec::new() };
    let body = rewriter.statements(body);
    Function { body, ..rewriter.function }
}

/// The results of the operations that run on twins, whose own types therefore say nothing of the best width.
pub fn computed_by_twins(function: &Function) -> BTreeSet<Var> {
    let values = Values::of(function);
    let by_twins = walk(&function.body).into_iter().filter_map(|statement| {
        let Stmt::Let(var, value @ Value::Apply(..)) = statement else { return None };
        let compares_twins = value.is_comparison() && values.operand_lane(function, *var, value).is_some();
        (compares_twins || values.lane(*var).is_some()).then_some(*var)
    });
    by_twins.collect()
}

/// Spells out the order of tuples that have a small field, since only a single number has a twin.
fn compare_by_fields(mut function: Function) -> Function {
    let (values, mut body) = (Values::of(&function), std::mem::take(&mut function.body));
    rewrite_definitions(&mut body, &mut |var, value| {
        let mut before = Vec::new();
        if let Value::Apply(operation, operands) = &*value
            && let (order @ ("lt" | "le" | "gt" | "ge"), &[a, b]) = (operation.name, &operands[..])
            && let Held::Tuple(fields) = values.held(a)
            && fields.iter().any(|field| field.lane().is_some())
        {
            let span = function.variable(var).span;
            let mut define = |value| {
                let var = function.add_variable(Variable::temporary(span));
                before.push(Stmt::Let(var, value));
                var
            };
            let mut rest = None;
            for field in (0..fields.len()).rev() {
                let pair = [a, b].map(|tuple| define(Value::Load(Place::of(tuple).then(Step::Field(field)))));
                let mut apply = |name, operands: [Var; 2]| define(Value::Apply(named(name), operands.into()));
                rest = Some(match rest {
                    None => apply(order, pair),
                    Some(rest) => {
                        let decides = apply(if order.starts_with('l') { "lt" } else { "gt" }, pair);
                        let is_equal = apply("eq", pair);
                        let later = apply("and", [is_equal, rest]);
                        apply("or", [decides, later])
                    }
                });
            }
            *value = Value::Load(Place::of(rest.expect("it has a field")));
        }
        before
    });
    Function { body, ..function }
}

impl Rewriter {
    fn statements(&mut self, statements: Vec<Stmt>) -> Vec<Stmt> {
        let outer = std::mem::take(&mut self.rewritten);
        for mut statement in statements {
            for child in statement.children_mut() {
                *child = self.statements(std::mem::take(child));
            }
            match statement {
                Stmt::Let(var, value) if self.varying.contains(&var) => self.definition(var, value),
                Stmt::Assign(ref place, value) => {
                    self.assignment(place, value);
                    self.rewritten.push(statement);
                }
                _ => self.rewritten.push(statement),
            }
        }
        std::mem::replace(&mut self.rewritten, outer)
    }

    fn definition(&mut self, var: Var, value: Value) {
        let variable = self.function.variable(var).clone();
        let operand_lane = self.values.operand_lane(&self.function, var, &value);
        let leaves = self.values.held(var).leaves();
        if operand_lane.is_none() && leaves.is_empty() {
            return self.rewritten.push(Stmt::Let(var, value));
        }
        let by_twins = operand_lane.zip(value.operation()).map(|(lane, operation)| {
            let operands = Vec::from_iter(value.operands().into_iter().map(|own| self.twin((own, Vec::new()), lane)));
            match operation.name {
                "cast" | "convert" => Value::Apply(named("cast"), operands),
                _ => Value::Apply(operation, operands),
            }
        });
        // The first definition is kept under another name, for the types that rustc infers from it.
        let is_replaced = by_twins.is_some() || self.values.lane(var).is_some() && !variable.mutable;
        let wide = if is_replaced { self.function.add_variable(variable.clone()) } else { var };
        self.rewritten.push(Stmt::Let(wide, value.clone()));
        for (path, lane) in leaves {
            let first = match (&by_twins, &value) {
                (Some(by_twins), _) => {
                    let result = self.define(var, operand_lane.expect("it has twins"), by_twins.clone());
                    cast(result)
                }
                (_, Value::Zero) => Value::Zero,
                (_, Value::Tuple(fields)) => cast(self.twin((fields[path[0]], path[1..].into()), lane)),
                (_, Value::Load(place @ Place { root: Root::Variable(root), .. }))
                    if let Some(to) = fields_of(place) =>
                {
                    cast(self.twin((*root, [to, path.clone()].concat()), lane))
                }
                // A count is cast from a narrow counter.
                (_, Value::Apply(operation, operands)) if operation.name == "cast" => cast(operands[0]),
                _ => cast(wide),
            };
            let twin = self.define(var, lane, first);
            self.function.variables[twin.0].mutable = variable.mutable;
            self.twins.insert((var, path), twin);
        }
        if is_replaced {
            let twin = self.twins.get(&(var, Vec::new()));
            let value = twin.map(|&twin| Value::Apply(named("cast_like"), vec![twin, wide])).or(by_twins);
            self.rewritten.push(Stmt::Let(var, value.expect("it has a twin or its operands have")));
        }
    }

    fn assignment(&mut self, place: &Place, value: Var) {
        let (Some(root), Some(prefix)) = (place.variable(), fields_of(place)) else { return };
        for (path, lane) in self.values.held(root).leaves() {
            if let (Some(&twin), Some(rest)) = (self.twins.get(&(root, path.clone())), path.strip_prefix(&prefix[..])) {
                let value = self.twin((value, rest.into()), lane);
                self.rewritten.push(Stmt::Assign(Place::of(twin), value));
            }
        }
    }

    /// The leaf's value at this point, in that kind of lane. A uniform one is cast from the variable itself.
    fn twin(&mut self, leaf: Leaf, lane: Lane) -> Var {
        let source = self.twins.get(&leaf).copied().unwrap_or_else(|| {
            let steps = leaf.1.iter().copied().map(Step::Field).collect();
            let part = self.function.add_variable(Variable::temporary(self.function.variable(leaf.0).span));
            self.rewritten.push(Stmt::Let(part, Value::Load(Place { root: Root::Variable(leaf.0), steps })));
            part
        });
        self.define(leaf.0, lane, cast(source))
    }

    /// A new variable, for a statement about `var`.
    fn define(&mut self, var: Var, lane: Lane, value: Value) -> Var {
        let temporary = Variable::temporary(self.function.variable(var).span);
        let twin =
            self.function.add_variable(Variable { declared_type: Some(lane.spelt()), bookkeeping: true, ..temporary });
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
    use crate::testing::{lower, source_names, varying_parameters};

    fn lowered(body: &str) -> crate::Lowered {
        lower(&format!("#[stencil(radius = 9)] fn f(w: Window<u8>, #[param] list: &[u8]) -> u8 {{ {body} }}"))
    }

    fn lane_of_found(body: &str) -> Option<Lane> {
        let function = lowered(&format!("{body}; 0")).function;
        let is_found = |&var: &Var| source_names(&function, [var]) == ["found"];
        Values::of(&function).lane((0..function.variables.len()).map(Var).find(is_found).unwrap())
    }

    #[test]
    fn what_a_search_finds_is_small() {
        let searches = [
            "let found = (-9..9).min_by_key(|&d| w.at(d, 0)).unwrap()",
            "let (_, found) = (0..9).map(|d| (w.at(d, 0), d)).min().unwrap()",
            "let found = (0..9).filter(|&d| w.at(d, 0) > 9).count() + 1",
            "let found = [w.at(1, 0), w.at(2, 0)].iter().position(|&v| v > 9).unwrap_or(2)",
            "let mut found = -1; for d in 0..9 { if w.at(d, 0) > 9 { found = d; } }",
        ];
        for search in searches {
            assert_eq!(lane_of_found(search), Some(Lane::Flag), "{search}");
        }
        let in_a_slice = "let found = list.iter().enumerate().max_by_key(|(_, v)| *v ^ w.center()).unwrap().0";
        assert_eq!(lane_of_found(in_a_slice), Some(Lane::Word));
    }

    #[test]
    fn what_may_grow_wrap_or_be_a_float_is_not() {
        let others = [
            "let mut found = 0; while w.at(found, 0) > 9 { found += 1; }",
            "let mut found = 0; if w.center() > 9 { found = w.center(); }",
            "let found = if w.center() > 9 { 200 } else { 0 }",
            "let found = if w.center() > 9 { 1 } else { 0 } - 1",
            "let found = if w.center() > 9 { 1 } else { 0 } as f32",
        ];
        for body in others {
            assert_eq!(lane_of_found(body), None, "{body}");
        }
    }

    #[test]
    fn a_cast_reads_the_twin() {
        let lowered = lowered("let found = (0..9).min_by_key(|&d| w.at(d, 0)).unwrap(); found as u8");
        let function = hold_small_integers(lowered.function.clone(), &varying_parameters(&lowered));
        let is_byte =
            |var: &Var| quote::ToTokens::to_token_stream(&function.variable(*var).declared_type).to_string() == "u8";
        let casts = walk(&function.body).into_iter().filter_map(|statement| match statement {
            Stmt::Let(var, Value::Apply(operation, _)) if is_byte(var) => Some(operation.name),
            _ => None,
        });
        assert_eq!(Vec::from_iter(casts), ["cast", "cast_like"]);
    }
}
