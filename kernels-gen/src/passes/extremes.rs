//! Turns a choice of the lesser or the greater of two values into one operation.
//!
//! ```text
//! before                      after
//! let t1 = lt(v, 0.5)         let t1 = lt(v, 0.5)
//! if t1 {                     let t2 = if_greater(0.5, v)
//!     result = 0.5            result = t2
//! } else {
//!     result = v
//! }
//! ```
//!
//! That is one instruction, where a comparison and a selection are two or more. The math functions clamp in this way.

use super::Uniformity;
use crate::ir::{Function, Place, Stmt, Value, Var, Variable, walk};
use crate::operations::named;
use std::collections::BTreeMap;

pub fn choose_extremes(mut function: Function, varying_parameters: &[Var]) -> Function {
    let uniformity = Uniformity::of(&function, varying_parameters.iter().copied());
    let comparisons = walk(&function.body).into_iter().filter_map(|statement| match statement {
        Stmt::Let(var, Value::Apply(operation, operands)) if uniformity.any_varies([*var]) => match operation.name {
            "lt" => Some((*var, [operands[0], operands[1]])),
            "gt" => Some((*var, [operands[1], operands[0]])),
            _ => None,
        },
        _ => None,
    });
    let comparisons = comparisons.filter(|(var, _)| !function.variable(*var).mutable).collect();
    let body = std::mem::take(&mut function.body);
    function.body = rewrite(&mut function, body, &comparisons);
    function
}

/// Each comparison is true if its first operand is less than its second.
fn rewrite(function: &mut Function, statements: Vec<Stmt>, comparisons: &BTreeMap<Var, [Var; 2]>) -> Vec<Stmt> {
    let mut rewritten = Vec::new();
    for mut statement in statements {
        if let Some((target, value)) = extreme(function, &statement, comparisons) {
            let chosen = function.add_variable(Variable::temporary(function.variable(target).span));
            rewritten.extend([Stmt::Let(chosen, value), Stmt::Assign(Place::of(target), chosen)]);
            continue;
        }
        for child in statement.children_mut() {
            *child = rewrite(function, std::mem::take(child), comparisons);
        }
        rewritten.push(statement);
    }
    rewritten
}

/// The variable that both arms of an `if` assign, and the operation that gives it the same value.
fn extreme(function: &Function, statement: &Stmt, comparisons: &BTreeMap<Var, [Var; 2]>) -> Option<(Var, Value)> {
    let Stmt::If { condition, then, otherwise } = statement else { return None };
    let [less, more] = *comparisons.get(condition)?;
    let ((target, first), (other_target, second)) = (only_assignment(then)?, only_assignment(otherwise)?);
    let text = |var: Var| function.variable(var).literal.as_ref().map(|literal| literal.text());
    // A comparison that varies has at most one literal, so the other operand gives all four their type.
    let is_same = |a: Var, b: Var| a == b || text(a).is_some_and(|literal| Some(literal) == text(b));
    let value = if is_same(first, less) && is_same(second, more) {
        Value::Apply(named("if_less"), vec![less, more])
    } else if is_same(first, more) && is_same(second, less) {
        Value::Apply(named("if_greater"), vec![more, less])
    } else {
        return None;
    };
    (target == other_target).then_some((target, value))
}

/// The variable and its value, if the arm does nothing else.
fn only_assignment(arm: &[Stmt]) -> Option<(Var, Var)> {
    let ([Stmt::Assign(place, value)] | [Stmt::Let(_, Value::Literal(_)), Stmt::Assign(place, value)]) = arm else {
        return None;
    };
    Some((place.variable().filter(|_| place.steps.is_empty())?, *value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{lower, varying_parameters};

    fn choices(body: &str) -> Vec<String> {
        let lowered = lower(&format!("#[map] fn f(v: f32, #[param] k: f32) -> f32 {{ {body} }}"));
        let text = choose_extremes(lowered.function.clone(), &varying_parameters(&lowered)).to_string();
        let values = text.lines().filter_map(|line| Some(line.split_once(" = ")?.1));
        values.filter(|value| value.starts_with("if_")).map(String::from).collect()
    }

    #[test]
    fn the_second_operand_is_the_one_that_a_tie_or_a_nan_gives() {
        assert_eq!(choices("if v < k { v } else { k }"), ["if_less(v, k)"]);
        assert_eq!(choices("if v < 0.5 { 0.5 } else { v }"), ["if_greater(0.5, v)"]);
        assert_eq!(choices("if v > k { v } else { k }"), ["if_greater(v, k)"]);
        assert_eq!(choices("if v > k { k } else { v }"), ["if_less(k, v)"]);
    }

    #[test]
    fn other_choices_stay() {
        for body in ["if v <= k { v } else { k }", "if v < 0.5 { 0.25 } else { v }", "if k < 0.5 { k } else { 0.5 }"] {
            assert!(choices(body).is_empty(), "{body}");
        }
    }
}
