//! Expands short literal loops: LLVM vectorises only innermost loops, and the pixel loop must be that one.

use crate::ir::{Function, Stmt, Trips, Value, Var, Variable, defined, renamed};
use crate::operations::Kind;
use std::collections::BTreeMap;

/// The largest weight that one loop may expand to. It admits a 9x9 window of one operation a tap.
const BUDGET: i128 = 700;

/// Whether [`unroll`] removes this loop.
pub fn unrolls(body: &[Stmt], trips: &Trips) -> bool {
    matches!(trips, Trips::Literal { count, .. } if weight(body).saturating_mul(*count) <= BUDGET)
}

/// The size once inner loops are expanded. A loop that stays keeps every loop around it.
fn weight(statements: &[Stmt]) -> i128 {
    let own = |statement: &Stmt| match statement {
        Stmt::Loop { body, trips: trips @ Trips::Literal { count, .. }, .. } if unrolls(body, trips) => {
            weight(body) * count
        }
        Stmt::Loop { .. } => BUDGET + 1,
        Stmt::Let(_, Value::Literal(_)) => 0,
        Stmt::Let(_, Value::Call(..)) => 8,
        // A long chain of dependent operations needs the lane form's four vectors at once to fill the processor.
        Stmt::Let(_, Value::Apply(operation, _)) if operation.kind == Kind::Math => BUDGET,
        _ => 1 + statement.children().into_iter().map(weight).sum::<i128>(),
    };
    statements.iter().map(own).sum()
}

pub fn unroll(function: &Function) -> Function {
    let mut unrolled = function.clone();
    unrolled.body = expand(&mut unrolled, function.body.clone());
    unrolled
}

fn expand(function: &mut Function, statements: Vec<Stmt>) -> Vec<Stmt> {
    let mut expanded = Vec::new();
    for mut statement in statements {
        let expands = matches!(&statement, Stmt::Loop { body, trips, .. } if unrolls(body, trips));
        for child in statement.children_mut() {
            *child = expand(function, std::mem::take(child));
        }
        match statement {
            Stmt::Loop { body, trips: Trips::Literal { counter, first, step, count }, .. } if expands => {
                for trip in 0..count {
                    let value = Variable::integer(first + trip * step, function.variable(counter).span);
                    let value = function.add_variable(value);
                    expanded.push(Stmt::Let(value, Value::Literal(Some(counter))));
                    expanded.extend(copy(function, &body, counter, value));
                }
            }
            other => expanded.push(other),
        }
    }
    expanded
}

/// One trip of a loop, with variables of its own.
fn copy(function: &mut Function, body: &[Stmt], counter: Var, value: Var) -> Vec<Stmt> {
    let mut names = BTreeMap::from([(counter, value)]);
    for var in defined(body) {
        names.insert(var, function.add_variable(function.variable(var).clone()));
    }
    renamed(body, &names)
}
