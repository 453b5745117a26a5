//! Finds the variables whose one use is in a sum. A narrow product there need not be wrapped, since the sum is.

use crate::kernel::ir::{Function, Op, Stmt, Value, Var};
use std::collections::{HashMap, HashSet};

pub fn addends(function: &Function) -> HashSet<Var> {
    let mut uses: HashMap<Var, usize> = HashMap::new();
    let mut added = HashSet::new();
    for statement in function.statements() {
        for var in statement.uses() {
            *uses.entry(var).or_default() += 1;
        }
        if let Stmt::Let(_, Value::Binary(Op::Add | Op::Sub, left, right)) = *statement {
            added.extend([left, right]);
        }
    }
    added.retain(|var| uses[var] == 1 && *var != function.result);
    added
}
