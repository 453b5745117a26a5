//! Finds the variables whose one use is in a sum. A narrow product there need not be wrapped, since the sum is.

use crate::kernel::code::Code;
use crate::kernel::ir::{Op, Stmt, Value, Var};
use std::collections::{HashMap, HashSet};

pub fn addends(code: &Code) -> HashSet<Var> {
    let function = code.function;
    let mut uses: HashMap<Var, usize> = HashMap::new();
    let mut added = HashSet::new();
    for statement in function.statements() {
        for var in statement.uses() {
            *uses.entry(var).or_default() += 1;
        }
        if let Stmt::Let(sum, Value::Binary(Op::Add | Op::Sub, left, right)) = *statement
            && code.overload(sum).is_none()
        {
            added.extend([left, right]);
        }
    }
    added.retain(|var| uses[var] == 1 && *var != function.result);
    added
}
