//! Finds the remainders of the column that are the same in all lanes, or in all blocks.
//!
//! ```text
//! before                      after, with `upsample = 2`      after, otherwise
//! let t1 = pos_x(p)           let t1 = pos_x(p)               let t1 = pos_x(p)
//!                             let t2 = first_lane(t1)         let t2 = pos_x_modulo(p, 2)
//! let odd = and(t1, 1)        let odd = and(t2, 1)            let odd = and(t2, 1)
//! ```
//!
//! The lanes of an upsampling kernel are a factor apart, so an offset, an index or a branch that follows from the
//! remainder is uniform. In any other kernel the remainders repeat from block to block. `pos_x_modulo` gives the columns
//! of the first, and LLVM then works out a mosaic's masks once for a row.

use super::Uniformity;
use crate::ir::{Function, Place, Root, Stmt, Value, Var, Variable, rewrite_definitions};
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
    /// With their definitions.
    periodic: BTreeMap<Var, (Periodic, Value)>,
}

pub fn share_phases(function: &Function, varying_parameters: &[Var], factor: i128) -> Function {
    let uniformity = Uniformity::of(function, varying_parameters.iter().copied());
    let mut rewriter = Rewriter { function: function.clone(), uniformity, factor, periodic: BTreeMap::new() };
    let mut body = function.body.clone();
    rewrite_definitions(&mut body, &mut |var, value| rewriter.definition(var, value));
    Function { body, ..rewriter.function }
}

impl Rewriter {
    fn definition(&mut self, var: Var, value: &mut Value) -> Vec<Stmt> {
        let &Variable { span, mutable, overload: None, .. } = self.function.variable(var) else { return Vec::new() };
        let periodic = self.classify(var, value).filter(|_| !mutable);
        self.periodic.extend(periodic.map(|periodic| (var, (periodic, value.clone()))));
        let mut before = Vec::new();
        if let Value::Apply(operation, operands) = value
            && let Some(period) = self.period(operation.name, operands)
        {
            if self.factor == 1 {
                operands[0] = self.in_first_block(operands[0], period, &mut before);
            } else if self.factor % period == 0 {
                let first = self.function.add_variable(Variable::temporary(span));
                let column = std::mem::replace(&mut operands[0], first);
                before.push(Stmt::Let(first, Value::Apply(named("first_lane"), vec![column])));
            }
        }
        before
    }

    /// Computes a periodic variable again, from the columns of the first block.
    fn in_first_block(&mut self, var: Var, period: i128, statements: &mut Vec<Stmt>) -> Var {
        let Some((_, value)) = self.periodic.get(&var).cloned() else { return var };
        let variable = self.function.variable(var).clone();
        let value = match value {
            Value::Apply(operation, operands) if operation.name == "pos_x" => {
                let period = self.function.add_variable(Variable::integer(period, variable.span));
                statements.push(Stmt::Let(period, Value::Literal(None)));
                Value::Apply(named("pos_x_modulo"), vec![operands[0], period])
            }
            Value::Apply(operation, operands) => {
                let operands = operands.into_iter().map(|operand| self.in_first_block(operand, period, statements));
                Value::Apply(operation, operands.collect())
            }
            copy => return self.in_first_block(copy.operands()[0], period, statements),
        };
        let twin = self.function.add_variable(variable);
        statements.push(Stmt::Let(twin, value));
        twin
    }

    fn classify(&self, var: Var, value: &Value) -> Option<Periodic> {
        let is_uniform = |var: Var| !self.uniformity.any_varies([var]) && !self.function.variable(var).mutable;
        let kind = |var: &Var| self.periodic.get(var).map(|&(periodic, _)| periodic);
        match value {
            Value::Load(Place { root: Root::Variable(source), steps }) if steps.is_empty() => kind(source),
            Value::Apply(operation, operands) => match (operation.name, &operands[..]) {
                ("pos_x", &[position]) if is_uniform(position) => Some(Periodic::Column),
                ("cast", [source]) => {
                    let target = self.function.variable(var).declared_type.as_ref()?.to_token_stream().to_string();
                    let is_wide = matches!(&target[..], "i32" | "u32" | "i64" | "u64" | "isize" | "usize");
                    kind(source).filter(|_| is_wide)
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

    /// The columns after which an operation's result repeats, if it takes a remainder of its first operand.
    fn period(&self, operation: &str, operands: &[Var]) -> Option<i128> {
        let &[source, literal] = operands else { return None };
        let (periodic, _) = self.periodic.get(&source)?;
        let literal = self.function.variable(literal).exact().filter(|literal| (1..=1024).contains(literal))?;
        match operation {
            "and" => Some(2 << literal.ilog2()),
            "rem" | "rem_euclid" => (*periodic == Periodic::Column).then_some(literal),
            _ => None,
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
    fn without_upsampling_a_remainder_comes_from_the_first_block() {
        let lowered = lower("#[map] fn f(p: Pos) -> i32 { (p.x + p.y) & 3 }");
        let text = share_phases(&lowered.function, &[], 1).to_string();
        assert!(text.contains("pos_x_modulo(p, 4)"), "{text}");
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
