//! Finds the branches that only limit a value to a literal, as `if x > 255.0 { 255.0 } else { x }` does.
//!
//! OpenCL keeps every other branch from a driver's optimiser. These may become one minimum or maximum, since the
//! faults that follow from that need a zero, a one or a negation among the two values.

use crate::ir::{Function, Literal, Stmt, Value, Var, walk};
use std::collections::BTreeMap;

pub struct Limits<'a> {
    function: &'a Function,
    /// The operands of each test of order.
    comparisons: BTreeMap<Var, &'a [Var]>,
}

impl<'a> Limits<'a> {
    pub fn of(function: &'a Function) -> Limits<'a> {
        let comparison = |statement: &'a Stmt| match statement {
            Stmt::Let(var, Value::Apply(test, operands)) if matches!(test.name, "lt" | "le" | "gt" | "ge") => {
                Some((*var, &operands[..]))
            }
            _ => None,
        };
        Limits { function, comparisons: walk(&function.body).into_iter().filter_map(comparison).collect() }
    }

    pub fn include(&self, condition: Var, then: &[Stmt], otherwise: &[Stmt]) -> bool {
        let Some(&&[value, bound]) = self.comparisons.get(&condition) else { return false };
        let literal = |var: Var| self.function.variable(var).literal.as_ref().filter(|literal| is_harmless(literal));
        let (Some(bound), Some(limit)) = (literal(bound), only_assigned(then).and_then(literal)) else { return false };
        bound.text() == limit.text() && only_assigned(otherwise) == Some(value)
    }
}

fn is_harmless(literal: &Literal) -> bool {
    literal.integer().is_some() || literal.text().parse::<f32>().is_ok_and(|float| float.abs() > 1.0)
}

/// The value that an arm assigns, if it does nothing else.
fn only_assigned(arm: &[Stmt]) -> Option<Var> {
    match arm {
        [Stmt::Assign(_, value)] | [Stmt::Let(_, Value::Literal(_)), Stmt::Assign(_, value)] => Some(*value),
        _ => None,
    }
}
