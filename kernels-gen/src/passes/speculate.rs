//! Moves window reads out of branches. LLVM would turn a choice between two reads into one read at a chosen address,
//! which along a row is a gather.

use crate::ir::{Function, Place, Stmt, Value, Variable};

/// Only reads at fixed offsets within the radius move, since those can do no harm.
pub fn speculate_reads(mut function: Function) -> Function {
    let (mut body, mut early) = (std::mem::take(&mut function.body), Vec::new());
    hoist(&mut function, &mut body, false, &mut early);
    early.append(&mut body);
    Function { body: early, ..function }
}

fn hoist(function: &mut Function, statements: &mut [Stmt], is_in_branch: bool, early: &mut Vec<Stmt>) {
    for statement in statements {
        match statement {
            Stmt::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|branch| hoist(function, branch, true, early));
            }
            Stmt::Block(_, body) => hoist(function, body, is_in_branch, early),
            Stmt::Let(var, value) if is_in_branch => {
                let (Value::Apply(operation, operands), span) = (&*value, function.variable(*var).span) else {
                    continue;
                };
                let offsets = operands.iter().skip(1).map(|&offset| function.variable(offset).exact());
                let ("read_within", Some(offsets)) = (operation.name, offsets.collect::<Option<Vec<_>>>()) else {
                    continue;
                };
                let mut moved = vec![operands[0]];
                for offset in offsets {
                    moved.push(function.add_variable(Variable::integer(offset, span)));
                    early.push(Stmt::Let(moved[moved.len() - 1], Value::Literal(None)));
                }
                let pixel = function.add_variable(Variable::temporary(span));
                early.push(Stmt::Let(pixel, Value::Apply(operation, moved)));
                *value = Value::Load(Place::of(pixel));
            }
            _ => {}
        }
    }
}
