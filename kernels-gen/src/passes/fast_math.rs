//! Fuses products into sums and makes division approximate.
//!
//! ```text
//! before                  after
//! let t1 = mul(a, b)      let t1 = mul(a, b)
//! let t2 = add(t1, c)     let t2 = fast_mul_add(a, b, c)
//! let t3 = div(t2, d)     let t3 = fast_div(t2, d)
//! ```
//!
//! The product stays, since something else may use it. The pass needs no types, because on integers the relaxed
//! operations equal the exact ones.

use crate::ir::{Function, Stmt, Value, Var, Variable};
use crate::operations::named;
use std::collections::BTreeMap;

/// The two factors of each product so far.
type Products = BTreeMap<Var, [Var; 2]>;

pub fn relax_floats(function: &mut Function) {
    relax(&mut function.body, &function.variables, &mut Products::new());
}

fn relax(statements: &mut [Stmt], variables: &[Variable], products: &mut Products) {
    for statement in statements {
        statement.children_mut().into_iter().for_each(|child| relax(child, variables, products));
        let Stmt::Let(var, value) = statement else { continue };
        let Value::Apply(operation, operands) = value else { continue };
        let (&[left, right], None) = (&operands[..], variables[var.0].overload) else { continue };
        if operation.name == "mul" {
            products.insert(*var, [left, right]);
        } else if let Some(relaxed) = relaxed(operation.name, left, right, products) {
            *value = relaxed;
        }
    }
}

fn relaxed(operation: &str, left: Var, right: Var, products: &Products) -> Option<Value> {
    let (name, operands) = match (operation, products.get(&left), products.get(&right)) {
        ("add", _, Some(&[a, b])) => ("fast_mul_add", vec![a, b, left]),
        ("add", Some(&[a, b]), _) => ("fast_mul_add", vec![a, b, right]),
        ("sub", Some(&[a, b]), _) => ("fast_mul_sub", vec![a, b, right]),
        ("div", ..) => ("fast_div", vec![left, right]),
        _ => return None,
    };
    Some(Value::Apply(named(name), operands))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{after_shared_passes, lower};

    fn lowered(body: &str) -> Function {
        lower(&format!("#[map] fn f(a: f32, b: f32, c: f32) -> f32 {{ {body} }}")).function
    }

    fn after(body: &str) -> String {
        let mut function = lowered(body);
        relax_floats(&mut function);
        function.to_string()
    }

    #[test]
    fn products_are_fused_and_division_is_relaxed() {
        insta::assert_snapshot!(after("let product = a * b; (product + c) / (c + product) + (product - c)"), @"
        fn f(a, b, c) -> result {
            let mut result: f32 = zero
            let product = mul(a, b)
            let t1 = fast_mul_add(a, b, c)
            let t2 = fast_mul_add(a, b, c)
            let t3 = fast_div(t1, t2)
            let t4 = fast_mul_sub(a, b, c)
            let t5 = add(t3, t4)
            result = t5
        }
        ");
    }

    #[test]
    fn a_subtracted_product_and_a_plain_sum_stay_exact() {
        for body in ["c - a * b", "a + b + c", "let mut sum = a * b; sum = a; sum + c"] {
            assert_eq!(after(body), lowered(body).to_string());
        }
    }

    #[test]
    fn only_a_kernel_that_asks_is_relaxed() {
        let text = |attribute| after_shared_passes(&format!("{attribute} fn f(a: f32) -> f32 {{ a / a }}")).to_string();
        assert!(text("#[map(fast_math)]").contains("= fast_div(a, a)"));
        let opaque = after_shared_passes("#[map(fast_math)] fn f(a: f32) -> f32 { curve(a) * GAIN + a }");
        assert!(opaque.to_string().contains("= fast_mul_add("));
        assert!(text("#[map]").contains("= div(a, a)"));
    }
}
