//! Expands short loops whose bounds are literals.
//!
//! ```text
//! before                          after
//! loop 2 times from 1 by 1 {      let i = 1
//!     let i = counter             let t1 = shl(v, i)
//!     let t1 = shl(v, i)          let i.2 = 2
//! } latch { … }                   let t2 = shl(v, i.2)
//! ```
//!
//! Offsets and weights then become constants, arrays stay in registers, and the rows of a stack can share their loads.

use crate::ir::{Function, Stmt, Trips, Value, Var, Variable, defined, renamed};
use crate::operations::Kind;
use std::collections::BTreeMap;

/// The largest weight that one loop may expand to. A 9x9 window fits if it does one operation for each pixel.
const BUDGET: i128 = 700;

/// The weight of a call, since the macro cannot see the helper's body.
const CALL_WEIGHT: i128 = 8;

/// Whether [`unroll`] removes this loop.
pub fn unrolls(body: &[Stmt], trips: &Trips) -> bool {
    matches!(trips, Trips::Literal { count, .. } if weight(body).saturating_mul(*count) <= BUDGET)
}

/// Roughly the number of statements once inner loops are expanded.
///
/// A loop that is not expanded exceeds the budget by itself, so no loop around it is expanded either.
fn weight(statements: &[Stmt]) -> i128 {
    let weight_of = |statement: &Stmt| match statement {
        Stmt::Loop { body, trips: trips @ Trips::Literal { count, .. }, .. } if unrolls(body, trips) => {
            weight(body) * count
        }
        Stmt::Loop { .. } => BUDGET + 1,
        Stmt::Let(_, Value::Literal(_)) => 0,
        Stmt::Let(_, Value::Call(..)) => CALL_WEIGHT,
        // A function such as `exp` is long, and copies of it would only slow the build.
        Stmt::Let(_, Value::Apply(operation, _)) if operation.kind == Kind::Math => BUDGET,
        _ => 1 + statement.children().into_iter().map(weight).sum::<i128>(),
    };
    statements.iter().map(weight_of).sum()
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
                    expanded.extend(copy_trip(function, &body, counter, value));
                }
            }
            other => expanded.push(other),
        }
    }
    expanded
}

/// The body with variables of its own, and with `value` in place of the counter.
fn copy_trip(function: &mut Function, body: &[Stmt], counter: Var, value: Var) -> Vec<Stmt> {
    let mut names = BTreeMap::from([(counter, value)]);
    for var in defined(body) {
        names.insert(var, function.add_variable(function.variable(var).clone()));
    }
    renamed(body, &names)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::lower;

    fn map(statements: &str) -> Function {
        lower(&format!("#[map] fn f(v: u32, #[param] n: u32) -> u32 {{ {statements} v }}")).function
    }

    fn loops_left(statements: &str) -> usize {
        unroll(&map(statements)).to_string().lines().filter(|line| line.trim().starts_with("loop")).count()
    }

    #[test]
    fn each_trip_gets_its_own_value_and_variables() {
        insta::assert_snapshot!(unroll(&map("for i in (1..=2).rev() { v << i; }")), @"
        fn f(v, n) -> result {
            let mut result: u32 = zero
            let t1 = le(1, 2)
            'b3: {
                let mut counter = 2
                let i = 2
                let t2 = shl(v, i)
                let i.2 = 1
                let t3 = shl(v, i.2)
            }
            result = v
        }
        ");
    }

    #[test]
    fn nested_loops_expand_while_they_fit_the_budget() {
        assert_eq!(loops_left("for i in 0..9 { for j in 0..9 { v + i * j; } }"), 0);
        assert_eq!(loops_left("for i in 0..30 { for j in 0..30 { v + i * j; } }"), 1);
    }

    #[test]
    fn the_budget_counts_each_statement_of_each_trip() {
        assert_eq!(loops_left("for i in 0..350 { v + i; }"), 0);
        assert_eq!(loops_left("for i in 0..351 { v + i; }"), 1);
    }

    #[test]
    fn other_loops_stay() {
        let bound_is_a_param = "for i in 0..n { v + i; }";
        let bound_is_a_constant = "for i in 0..N { v + i; }";
        let holds_a_loop_that_stays = "for i in 0..2 { while v > i {} }";
        let holds_a_math_function = "for i in 0..2 { (i as f32).exp(); }";
        for statements in [bound_is_a_param, bound_is_a_constant, holds_a_loop_that_stays, holds_a_math_function] {
            assert_eq!(unroll(&map(statements)).to_string(), map(statements).to_string());
        }
    }
}
