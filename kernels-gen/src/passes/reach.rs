//! Removes the bounds check from each window read that provably stays within the radius.
//!
//! ```text
//! before, with `radius = r` and inside `for dx in -r..=r`     after
//! let t1 = read(w, dx, 0, 0)                                  let t1 = read_within(w, dx, 0, 0)
//! let t2 = add(dx, 1)                                         let t2 = add(dx, 1)
//! let t3 = read(w, t2, 0, 0)                                  let t3 = read(w, t2, 0, 0)
//! ```

use crate::ir::{Function, Place, Root, Stmt, Value, Var, walk};
use crate::operations::named;
use crate::syntax::{Attribute, Role, Signature, integer_literal};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::Expr;

/// How many definitions a proof follows back from an offset.
const MAX_DEPTH: usize = 8;

pub fn prove_reads(attribute: &Attribute, signature: &Signature, function: &mut Function) {
    if let Some(radius) = &attribute.radius {
        let proven = proven_reads(radius, signature, function);
        remove_checks(&mut function.body, &proven);
    }
}

/// The variables that hold a read of a window parameter whose three offsets are all within the radius.
fn proven_reads(radius: &[Expr; 3], signature: &Signature, function: &Function) -> BTreeSet<Var> {
    let definitions = definitions(function);
    let counters = counters(function);
    let provers = radius.each_ref().map(|radius| {
        let radius_parameter = signature.parameter_named(radius).map(|index| function.parameters[index]);
        Prover { function, definitions: &definitions, counters: &counters, radius, radius_parameter }
    });
    let is_window = |var: Var| {
        let mut parameters = function.parameters.iter().zip(&signature.parameters);
        parameters.any(|(&own, parameter)| own == var && parameter.role == Role::Window)
    };
    let are_within = |offsets: &[Var]| {
        provers.iter().zip(offsets).all(|(prover, &offset)| prover.bounds(offset, MAX_DEPTH) == Bounds::WITHIN)
    };
    let is_proven = |value: &Value| {
        matches!(value, Value::Apply(operation, operands)
            if operation.name == "read" && is_window(operands[0]) && are_within(&operands[1..]))
    };
    definitions.iter().filter(|(_, value)| is_proven(value)).map(|(&var, _)| var).collect()
}

fn definitions(function: &Function) -> BTreeMap<Var, &Value> {
    let definition = |statement| if let &Stmt::Let(var, ref value) = statement { Some((var, value)) } else { None };
    walk(&function.body).into_iter().filter_map(definition).collect()
}

struct Counter {
    last: Var,
    ascends: bool,
}

/// The counter of each `for` loop. Its latch starts with `eq(counter, last)`, and ends by assigning the next value.
fn counters(function: &Function) -> BTreeMap<Var, Counter> {
    let mut counters = BTreeMap::new();
    for statement in walk(&function.body) {
        if let Stmt::Loop { latch, .. } = statement
            && let [Stmt::Let(_, Value::Apply(_, compared)), .., Stmt::Let(_, Value::Apply(step, _)), _] = &latch[..]
        {
            counters.insert(compared[0], Counter { last: compared[1], ascends: step.name == "add" });
        }
    }
    counters
}

fn remove_checks(statements: &mut [Stmt], proven: &BTreeSet<Var>) {
    for statement in statements {
        statement.children_mut().into_iter().for_each(|child| remove_checks(child, proven));
        if let Stmt::Let(var, Value::Apply(operation, _)) = statement
            && proven.contains(var)
        {
            *operation = named("read_within");
        }
    }
}

/// What is proven about a value.
#[derive(Clone, Copy, PartialEq)]
struct Bounds {
    /// The value is at least `-radius`.
    lower: bool,
    /// The value is at most `radius`.
    upper: bool,
}

impl Bounds {
    const WITHIN: Bounds = Bounds { lower: true, upper: true };
    const UNKNOWN: Bounds = Bounds { lower: false, upper: false };
}

/// Compares values with the radius of one axis.
struct Prover<'a> {
    function: &'a Function,
    definitions: &'a BTreeMap<Var, &'a Value>,
    counters: &'a BTreeMap<Var, Counter>,
    radius: &'a Expr,
    radius_parameter: Option<Var>,
}

impl Prover<'_> {
    /// An offset is an `i32` and the proof follows no cast, so every value that it meets is an `i32` too.
    fn bounds(&self, var: Var, depth: usize) -> Bounds {
        let variable = self.function.variable(var);
        let least_radius = integer_literal(self.radius).unwrap_or(0);
        let interval_fits = variable.interval.is_some_and(|(low, high)| -least_radius <= low && high <= least_radius);
        if interval_fits || Some(var) == self.radius_parameter {
            return Bounds::WITHIN;
        }
        let bounds_of = |var: Var| if depth == 0 { Bounds::UNKNOWN } else { self.bounds(var, depth - 1) };
        let Some(&definition) = self.definitions.get(&var) else { return Bounds::UNKNOWN };
        match (definition, self.counters.get(&var)) {
            // A counter stays between its ends, since its loop runs only when they are in order.
            (Value::Load(Place { root: Root::Variable(first), .. }), Some(&Counter { last, ascends })) => {
                let (low, high) = if ascends { (*first, last) } else { (last, *first) };
                Bounds { lower: bounds_of(low).lower, upper: bounds_of(high).upper }
            }
            _ if variable.mutable => Bounds::UNKNOWN,
            (Value::Load(Place { root, steps }), _) if steps.is_empty() => match *root {
                Root::Variable(source) => bounds_of(source),
                Root::Constant(index) if self.is_radius(index) => Bounds::WITHIN,
                Root::Constant(_) => Bounds::UNKNOWN,
            },
            (Value::Apply(operation, operands), _) if bounds_of(operands[0]) == Bounds::WITHIN => {
                match operation.name {
                    "neg" => Bounds::WITHIN,
                    // The last value of `start..end` is `end - 1`.
                    "sub" => Bounds { lower: false, upper: self.function.variable(operands[1]).exact() == Some(1) },
                    _ => Bounds::UNKNOWN,
                }
            }
            _ => Bounds::UNKNOWN,
        }
    }

    fn is_radius(&self, constant: usize) -> bool {
        self.function.constants[constant].to_string() == self.radius.to_token_stream().to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{lower, reads};

    fn reads_after(radius: &str, body: &str) -> Vec<String> {
        let parameters = "w: Window<u8>, t: Table<u8>, #[param] r: i32, #[param] other: i32";
        let mut lowered = lower(&format!("#[stencil(radius = {radius})] fn f({parameters}) -> u8 {{ {body}; 0 }}"));
        prove_reads(&lowered.attribute, &lowered.signature, &mut lowered.function);
        reads(&lowered.function)
    }

    #[test]
    fn a_literal_offset_within_the_radius_loses_its_check() {
        assert_eq!(reads_after("1", "w.at(-1, 1)"), ["read_within(w, -1, 1, 0)"]);
    }

    #[test]
    fn a_counter_that_runs_to_the_radius_loses_its_check() {
        for (radius, range) in
            [("2", "-2..=2"), ("r", "-r..=r"), ("r", "0..r"), ("r", "(-r..=r).rev()"), ("R", "-R..=R")]
        {
            let reads = reads_after(radius, &format!("for dx in {range} {{ w.at(dx, 0); }}"));
            assert_eq!(reads, ["read_within(w, dx, 0, 0)"], "{range}");
        }
    }

    #[test]
    fn a_counter_that_may_pass_the_radius_keeps_its_check() {
        let cases = [("2", "-2..=3"), ("r", "-r..=other"), ("r", "-r - 1..r"), ("r", "-1..=1"), ("R", "-R..=S")];
        for (radius, range) in cases {
            let reads = reads_after(radius, &format!("for dx in {range} {{ w.at(dx, 0); }}"));
            assert_eq!(reads, ["read(w, dx, 0, 0)"], "{range}");
        }
    }

    #[test]
    fn each_axis_has_its_own_radius() {
        let reads = reads_after("(r, 0)", "w.at(r, 0); w.at(0, r)");
        assert_eq!(reads, ["read_within(w, r, 0, 0)", "read(w, 0, r, 0)"]);
    }

    #[test]
    fn an_offset_that_is_assigned_keeps_its_check() {
        assert_eq!(reads_after("1", "let mut dx = 0; dx = other; w.at(dx, 0)"), ["read(w, t1, 0, 0)"]);
    }

    #[test]
    fn a_table_keeps_its_check() {
        assert_eq!(reads_after("1", "t.at(0, 0)"), ["read(t, 0, 0, 0)"]);
    }
}
