//! Finds the remainders of the column that are the same in all lanes of an upsampling kernel.
//!
//! ```text
//! before, with `upsample = 2`      after
//! let t1 = pos_x(p)                let t1 = pos_x(p)
//!                                  let t2 = first_lane(t1)
//! let odd = and(t1, 1)             let odd = and(t2, 1)
//! ```
//!
//! The lanes of such a kernel are a factor apart. An offset, an index or a branch that follows from the remainder is
//! then uniform.

use super::Uniformity;
use crate::ir::{Function, Place, Root, Stmt, Value, Var, Variable};
use crate::operations::named;
use quote::ToTokens;
use std::collections::BTreeMap;

/// How a variable is known to be the same in all lanes, modulo the factor.
#[derive(Clone, Copy, PartialEq)]
enum Periodic {
    /// It is the column, so it is also never negative.
    Column,
    /// It may have wrapped, so only its low bits are the same.
    LowBits,
}

struct Rewriter {
    function: Function,
    uniformity: Uniformity,
    factor: i128,
    periodic: BTreeMap<Var, Periodic>,
}

pub fn share_phases(function: &Function, varying_parameters: &[Var], factor: i128) -> Function {
    if factor <= 1 {
        return function.clone();
    }
    let uniformity = Uniformity::of(function, varying_parameters.iter().copied());
    let mut rewriter = Rewriter { function: function.clone(), uniformity, factor, periodic: BTreeMap::new() };
    let body = rewriter.statements(function.body.clone());
    Function { body, ..rewriter.function }
}

impl Rewriter {
    fn statements(&mut self, statements: Vec<Stmt>) -> Vec<Stmt> {
        let mut rewritten = Vec::new();
        for mut statement in statements {
            for child in statement.children_mut() {
                *child = self.statements(std::mem::take(child));
            }
            if let Stmt::Let(var, value) = &mut statement {
                let periodic = self.classify(*var, value).filter(|_| !self.function.variable(*var).mutable);
                self.periodic.extend(periodic.map(|periodic| (*var, periodic)));
                if let Value::Apply(operation, operands) = value
                    && self.is_phase(operation.name, operands)
                {
                    let first = self.function.add_variable(Variable::temporary(self.function.variable(*var).span));
                    let column = std::mem::replace(&mut operands[0], first);
                    rewritten.push(Stmt::Let(first, Value::Apply(named("first_lane"), vec![column])));
                }
            }
            rewritten.push(statement);
        }
        rewritten
    }

    fn classify(&self, var: Var, value: &Value) -> Option<Periodic> {
        let is_uniform = |var: Var| !self.uniformity.any_varies([var]);
        match value {
            Value::Load(Place { root: Root::Variable(source), steps }) if steps.is_empty() => {
                self.periodic.get(source).copied()
            }
            Value::Apply(operation, operands) => match (operation.name, &operands[..]) {
                ("pos_x", &[position]) if is_uniform(position) => Some(Periodic::Column),
                ("cast", [source]) => {
                    let target = self.function.variable(var).declared_type.as_ref()?.to_token_stream().to_string();
                    let is_wide = matches!(&target[..], "i32" | "u32" | "i64" | "u64" | "isize" | "usize");
                    self.periodic.get(source).copied().filter(|_| is_wide)
                }
                ("add" | "sub" | "mul" | "xor", &[a, b]) => {
                    let has_low_bits = |a: Var, b: Var| self.periodic.contains_key(&a) && is_uniform(b);
                    (has_low_bits(a, b) || has_low_bits(b, a)).then_some(Periodic::LowBits)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Whether an operation keeps only what all lanes share of its first operand.
    fn is_phase(&self, operation: &str, operands: &[Var]) -> bool {
        let &[source, literal] = operands else { return false };
        let (Some(&periodic), Some(literal @ 1..=1024)) =
            (self.periodic.get(&source), self.function.variable(literal).exact())
        else {
            return false;
        };
        let shared_bits = (1 << self.factor.trailing_zeros()) - 1;
        match operation {
            "and" => literal & !shared_bits == 0,
            "rem" | "rem_euclid" => periodic == Periodic::Column && self.factor % literal == 0,
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{lower, source_names, varying_parameters};

    fn is_shared(factor: i128, expression: &str) -> bool {
        let body = format!("let phase = {expression}; 0");
        let lowered = lower(&format!("#[stencil(radius = 0)] fn f(v: i32, w: Window<u8>, p: Pos) -> u8 {{ {body} }}"));
        let varying = varying_parameters(&lowered);
        let function = share_phases(&lowered.function, &varying, factor);
        source_names(&function, Uniformity::of(&function, varying).varying) == ["v"]
    }

    #[test]
    fn a_remainder_by_a_divisor_of_the_factor_is_shared() {
        for (factor, phase) in [(2, "p.x & 1"), (3, "p.x % 3"), (6, "p.x as usize % 2"), (4, "(p.x + p.y) & 3")] {
            assert!(is_shared(factor, phase), "{phase}");
        }
    }

    #[test]
    fn other_values_differ() {
        let may_be_negative = (2, "(p.x - 1) % 2");
        let went_through_a_float = (2, "(p.x as f32 * 0.5) as i32 & 1");
        let others = [(1, "p.x & 1"), (3, "p.x & 1"), (2, "p.x & 2"), (2, "p.x % 4"), (2, "(p.x + v) & 1")];
        for (factor, phase) in others.into_iter().chain([may_be_negative, went_through_a_float]) {
            assert!(!is_shared(factor, phase), "{phase}");
        }
    }
}
