//! Finds the variables that are constants once a driver has unrolled the counted loops.

use crate::kernel::code::Code;
use crate::kernel::ir::{Root, Stmt, Trips, Value, Var};
use std::collections::HashSet;

/// It only guides speed, so it may be wrong.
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
    let target = |statement: &&Stmt| if let Stmt::Assign(target, _) = statement { Some(*target) } else { None };
    let assigned = HashSet::<Var>::from_iter(statements.iter().filter_map(target));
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
