//! Contraction and approximate division. On integers the relaxed operations equal the exact ones.

use crate::ir::{Function, Stmt, Value, Var};
use crate::operations::named;
use std::collections::BTreeMap;

pub fn relax_floats(function: &mut Function) {
    relax(&mut function.body, &mut BTreeMap::new());
}

fn relax(statements: &mut [Stmt], products: &mut BTreeMap<Var, [Var; 2]>) {
    for statement in statements {
        statement.children_mut().into_iter().for_each(|child| relax(child, products));
        let Stmt::Let(var, Value::Apply(operation, operands)) = statement else { continue };
        let &[left, right] = &operands[..] else { continue };
        let (name, [a, b], addend) = match (operation.name, products.get(&left), products.get(&right)) {
            ("add", _, Some(&factors)) => ("fast_mul_add", factors, left),
            ("add", Some(&factors), _) => ("fast_mul_add", factors, right),
            ("sub", Some(&factors), _) => ("fast_mul_sub", factors, right),
            ("mul", ..) => {
                products.insert(*var, [left, right]);
                continue;
            }
            ("div", ..) => {
                *operation = named("fast_div");
                continue;
            }
            _ => continue,
        };
        (*operation, *operands) = (named(name), vec![a, b, addend]);
    }
}
