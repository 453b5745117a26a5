//! What is known of the counters of loops.

use crate::kernel::code::Code;
use crate::kernel::ir::{Literal, Op, Root, Stmt, Trips, Value, Var};
use std::collections::{HashMap, HashSet};

/// The variables that are constants once a driver has unrolled the counted loops. It only guides speed, so it may be wrong.
pub fn known_once_unrolled(code: &Code) -> HashSet<Var> {
    let statements = code.function.statements();
    let mut known = HashSet::new();
    for statement in &statements {
        if let Stmt::Loop { latch, trips: Trips::Literal { .. } | Trips::Constant { .. }, .. } = statement {
            known.extend(
                latch.iter().filter_map(|step| if let Stmt::Assign(counter, _) = step { Some(counter) } else { None }),
            );
        }
    }
    let assigned = code.function.assigned();
    for statement in statements {
        let Stmt::Let(var, value) = *statement else { continue };
        let is_known = match value {
            Value::Literal(_) => true,
            Value::Load(place) if matches!(place.root, Root::Constant(_)) => place.steps.is_empty(),
            Value::Variable(_) | Value::Unary(..) | Value::Binary(..) => {
                value.operands().iter().all(|operand| known.contains(operand))
            }
            _ => false,
        };
        if is_known && !assigned.contains(&var) {
            known.insert(var);
        }
    }
    known
}

/// The `usize` counters that go from 0 along a slice. They fit in 32 bits, where a GPU needs half the instructions.
pub fn along_slices(code: &Code) -> HashSet<Var> {
    let statements = code.function.statements();
    let definition =
        |statement: &&Stmt| if let Stmt::Let(var, value) = **statement { Some((var, value)) } else { None };
    let definitions = HashMap::<Var, Value>::from_iter(statements.iter().filter_map(definition));
    let assignments =
        |var: Var| statements.iter().filter(|own| matches!(own, Stmt::Assign(to, _) if *to == var)).count();
    let defined = |var: Var| definitions.get(&var).copied();
    let is_literal =
        |var: Var, number| matches!(defined(var), Some(Value::Literal(Literal::Integer(own))) if own == number);
    let is_length = |var: Var| matches!(defined(var), Some(Value::Unary(Op::Length, _))) && assignments(var) == 0;
    let mut counters = HashSet::new();
    for statement in &statements {
        if let Stmt::Loop { latch, trips: Trips::Open, .. } = statement
            && let [Stmt::Let(_, Value::Binary(Op::Eq, counter, last)), .., Stmt::Assign(stepped, next)] = **latch
            && stepped == counter
            && assignments(counter) + assignments(last) == 1
            && matches!(defined(counter), Some(Value::Variable(first)) if is_literal(first, 0))
            && matches!(defined(next), Some(Value::Binary(Op::Add, from, step)) if from == counter && is_literal(step, 1))
            && matches!(defined(last), Some(Value::Binary(Op::Sub, end, step)) if is_length(end) && is_literal(step, 1))
        {
            counters.insert(counter);
        }
    }
    counters
}
