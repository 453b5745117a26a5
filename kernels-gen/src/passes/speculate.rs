//! Moves window reads out of branches.
//!
//! ```text
//! before                                      after
//! if left {                                   let t1 = read_within(w, -1, 0, 0)
//!     let t1 = read_within(w, -1, 0, 0)       if left {
//!     result = t1                                 let t2 = t1
//! }                                               result = t2
//!                                             }
//! ```
//!
//! LLVM would turn a choice between two reads into one read at a chosen address, which along a row is a gather. Only
//! reads at fixed offsets within the radius move, since those cannot fault.

use crate::ir::{Function, Place, Stmt, Value, Var, Variable};
use crate::operations::named;

pub fn speculate_reads(mut function: Function) -> Function {
    let mut body = std::mem::take(&mut function.body);
    hoist(&mut function, &mut body, false);
    function.body.append(&mut body);
    function
}

/// Appends the reads to the function's body, and leaves a copy of each one's result where it was.
fn hoist(function: &mut Function, statements: &mut [Stmt], is_in_branch: bool) {
    for statement in statements {
        match statement {
            Stmt::If { then, otherwise, .. } => {
                hoist(function, then, true);
                hoist(function, otherwise, true);
            }
            Stmt::Block(_, body) => hoist(function, body, is_in_branch),
            Stmt::Let(var, value) if is_in_branch => {
                if let Some((window, offsets)) = fixed_read(function, value) {
                    let pixel = append_read(function, *var, window, &offsets);
                    *value = Value::Load(Place::of(pixel));
                }
            }
            _ => {}
        }
    }
}

/// The window and the offsets, if the value is a read that may move.
fn fixed_read(function: &Function, value: &Value) -> Option<(Var, Vec<i128>)> {
    let Value::Apply(operation, operands) = value else { return None };
    let ("read_within", [window, offsets @ ..]) = (operation.name, &operands[..]) else { return None };
    let offsets = offsets.iter().map(|&offset| function.variable(offset).exact());
    Some((*window, offsets.collect::<Option<_>>()?))
}

/// The offsets are new literals, because the original's may be defined inside the branch.
fn append_read(function: &mut Function, original: Var, window: Var, offsets: &[i128]) -> Var {
    let span = function.variable(original).span;
    let mut operands = vec![window];
    for &offset in offsets {
        let literal = function.add_variable(Variable::integer(offset, span));
        function.body.push(Stmt::Let(literal, Value::Literal(None)));
        operands.push(literal);
    }
    let pixel = function.add_variable(Variable::temporary(span));
    function.body.push(Stmt::Let(pixel, Value::Apply(named("read_within"), operands)));
    pixel
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::after_shared_passes;

    fn stencil(body: &str) -> Function {
        let parameters = "w: Window<u8>, t: Table<u8>, #[param] left: bool, #[param] r: i32";
        after_shared_passes(&format!("#[stencil(radius = (1, r))] fn f({parameters}) -> u8 {{ {body} }}"))
    }

    #[test]
    fn fixed_reads_move_out_of_both_arms() {
        insta::assert_snapshot!(speculate_reads(stencil("if left { w.at(-1, 0) } else { w.at(1, 0) }")), @"
        fn f(w, t, left, r) -> result {
            let t1 = read_within(w, -1, 0, 0)
            let t2 = read_within(w, 1, 0, 0)
            let mut result: u8 = zero
            if left {
                let t3 = t1
                result = t3
            } else {
                let t4 = t2
                result = t4
            }
        }
        ");
    }

    #[test]
    fn other_reads_stay() {
        let outside_a_branch = "w.at(1, 0)";
        let may_fault = "if left { w.at(0, 1) } else { t.get(0) }";
        let at_an_unknown_offset = "if left { w.at(0, r) } else { 0 }";
        let in_a_loop = "loop { if left { break w.center(); } }";
        for body in [outside_a_branch, may_fault, at_an_unknown_offset, in_a_loop] {
            assert_eq!(speculate_reads(stencil(body)).to_string(), stencil(body).to_string());
        }
    }
}
