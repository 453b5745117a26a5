//! Makes copies of a loop-free function, and writes them statement by statement.
//!
//! ```text
//! before                  after, with two copies
//! let t1 = mul(v, v)      let t1 = mul(v, v)
//! let t2 = add(t1, v)     let t2 = mul(v.2, v.2)
//!                         let t3 = add(t1, v)
//!                         let t4 = add(t2, v.2)
//! ```
//!
//! LLVM keeps the order that it is given. When the copies take turns, the processor works on one while another waits
//! for a long sum, and a pixel that several rows read is used again while it is still in a register.

use crate::ir::{Function, Stmt, Var, defined, leaves, renamed};
use std::collections::BTreeMap;

/// Gives one function that holds all the copies, and each copy's result.
///
/// Its parameters are those of the first copy, then those of the second, and so on.
pub fn interleave(function: &Function, copies: usize) -> (Function, Vec<Var>) {
    let body = flatten(function.body.clone());
    let originals = Vec::from_iter(function.parameters.iter().copied().chain(defined(&body)));
    let mut merged = Function { parameters: Vec::new(), ..function.clone() };
    let mut bodies = Vec::new();
    let mut results = Vec::new();
    for _ in 0..copies {
        let names: BTreeMap<Var, Var> =
            originals.iter().map(|&var| (var, merged.add_variable(function.variable(var).clone()))).collect();
        bodies.push(renamed(&body, &names));
        merged.parameters.extend(function.parameters.iter().map(|var| names[var]));
        results.push(names[&function.result]);
    }
    merged.result = results[0];
    merged.body = (0..body.len()).flat_map(|index| bodies.iter().map(move |copy| copy[index].clone())).collect();
    (merged, results)
}

/// Replaces each block that no `Break` leaves by its statements. Unrolling leaves such blocks behind.
fn flatten(statements: Vec<Stmt>) -> Vec<Stmt> {
    let open = |statement: Stmt| match statement {
        Stmt::Block(label, body) if !leaves(&body, label) => flatten(body),
        other => vec![other],
    };
    statements.into_iter().flat_map(open).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::unroll;
    use crate::print::Printer;
    use crate::testing::lower;

    #[test]
    fn copies_take_turns_even_inside_an_unrolled_loop() {
        let function = lower("#[map] fn f(v: u8) -> u8 { for _ in 0..=0 { !v; -v; } v }").function;
        let (merged, results) = interleave(&unroll(&function), 2);
        insta::assert_snapshot!(merged, @"
        fn f(v, v.2) -> result {
            let mut result: u8 = zero
            let mut t1: u8 = zero
            let t2 = le(0, 0)
            let t3 = le(0, 0)
            let mut counter = 0
            let mut counter.2 = 0
            let t4 = 0
            let t5 = 0
            let t6 = not(v)
            let t7 = not(v.2)
            let t8 = neg(v)
            let t9 = neg(v.2)
            result = v
            t1 = v.2
        }
        ");
        let printer = Printer::new(&merged);
        assert_eq!(Vec::from_iter(results.iter().map(|&var| printer.name(var))), ["result", "t1"]);
    }

    #[test]
    fn a_block_that_is_left_early_stays_whole() {
        let function = lower("#[map] fn f(v: u8) -> u8 { return !v; }").function;
        insta::assert_snapshot!(interleave(&function, 2).0, @"
        fn f(v, v.2) -> result {
            let mut result: u8 = zero
            let mut t1: u8 = zero
            'b1: {
                let t2 = not(v)
                result = t2
                break 'b1
            }
            'b1: {
                let t3 = not(v.2)
                t1 = t3
                break 'b1
            }
        }
        ");
    }
}
