//! Finds the branches that only limit a value to a literal, as `if x > 255.0 { 255.0 } else { x }` does.
//!
//! `KeptBranches` leaves these out, so that each may become one minimum or maximum. The faults that follow from that
//! need a zero, a one or a negation among the two values.

use crate::kernel::ir::{Function, Literal, Op, Stmt, Value, Var};
use std::collections::HashMap;

#[derive(Default)]
pub struct Limits {
    /// The operands of each test of order.
    comparisons: HashMap<Var, (Var, Var)>,
    /// The variables that are harmless literals.
    literals: HashMap<Var, Literal>,
}

impl Limits {
    pub fn of(function: &Function) -> Limits {
        let mut limits = Limits::default();
        for statement in function.statements() {
            match *statement {
                Stmt::Let(var, Value::Binary(Op::Lt | Op::Le | Op::Gt | Op::Ge, value, bound)) => {
                    limits.comparisons.insert(var, (value, bound));
                }
                Stmt::Let(var, Value::Literal(literal)) if is_harmless(literal) => {
                    limits.literals.insert(var, literal);
                }
                _ => {}
            }
        }
        limits
    }

    pub fn include(&self, condition: Var, then: &[Stmt], otherwise: &[Stmt]) -> bool {
        let Some(&(value, bound)) = self.comparisons.get(&condition) else { return false };
        let bound = self.literals.get(&bound);
        let limit = only_assigned(then).and_then(|limit| self.literals.get(&limit));
        bound.is_some() && bound == limit && only_assigned(otherwise) == Some(value)
    }
}

fn is_harmless(literal: Literal) -> bool {
    match literal {
        Literal::Integer(_) => true,
        Literal::Float(single, _) => single.abs() > 1.0,
        Literal::Bool(_) => false,
    }
}

/// The value that an arm assigns, if it does nothing else.
fn only_assigned(arm: &[Stmt]) -> Option<Var> {
    let assignment = match arm {
        [only] | [Stmt::Let(_, Value::Literal(_)), only] => only,
        _ => return None,
    };
    match *assignment {
        Stmt::Assign(_, value) | Stmt::Store(_, value) => Some(value),
        _ => None,
    }
}
