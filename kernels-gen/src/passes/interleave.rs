//! Copies of a loop-free function, statement by statement.
//!
//! LLVM keeps the order that it is given. Taking turns hides the latency of a long sum, and a load that rows share
//! is used again before its register is needed.

use crate::ir::{Function, Stmt, Var, defined, leaves, renamed};
use std::collections::BTreeMap;

/// The parameters are each copy's in turn. Also gives each copy's result.
pub fn interleave(function: &Function, copies: usize) -> (Function, Vec<Var>) {
    let body = flatten(function.body.clone());
    let own = Vec::from_iter(function.parameters.iter().copied().chain(defined(&body)));
    let mut all = Function { parameters: Vec::new(), ..function.clone() };
    let (mut bodies, mut results) = (Vec::new(), Vec::new());
    for _ in 0..copies {
        let names: BTreeMap<Var, Var> =
            own.iter().map(|&var| (var, all.add_variable(function.variable(var).clone()))).collect();
        bodies.push(renamed(&body, &names));
        all.parameters.extend(function.parameters.iter().map(|var| names[var]));
        results.push(names[&function.result]);
    }
    all.body = (0..body.len()).flat_map(|index| bodies.iter().map(move |copy| copy[index].clone())).collect();
    (all, results)
}

/// Opens the blocks that nothing leaves early, as those of unrolled loops are.
fn flatten(statements: Vec<Stmt>) -> Vec<Stmt> {
    let open = |statement: Stmt| match statement {
        Stmt::Block(label, body) if !leaves(&body, label) => flatten(body),
        other => vec![other],
    };
    statements.into_iter().flat_map(open).collect()
}
