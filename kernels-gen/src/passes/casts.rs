//! Shortens the usual ways between bytes and floats.
//!
//! ```text
//! before                          after
//! let t1: f32 = cast(v)           let t1: f32 = cast(v)
//! let t2 = div(t1, 255.0)         let t2 = div_converted(t1, 255.0, v)
//! …                               …
//! let t3 = round(level)           let t3 = add_nearly_half(level)
//! let t4 = clamp(t3, 0.0, 255.0)  let t4 = t3
//! let t5: u8 = cast(t4)           let t5: u8 = cast(t4)
//! ```
//!
//! A cast to `u8` or `u16` clamps and cuts off the fraction by itself. A float that was an integer is neither tiny nor
//! infinite, so products give its exact quotient.

use super::Uniformity;
use crate::ir::{Function, Place, Stmt, Value, Var, rewrite_definitions, walk};
use crate::operations::named;
use quote::ToTokens;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// No step of a quotient by one of these can leave the normal floats.
const DIVISORS: RangeInclusive<f64> = 1e-6..=1e10;

struct Casts<'a> {
    function: &'a Function,
    /// The operation and the operands of each variable that keeps its value, and whose first operand varies.
    applied: &'a BTreeMap<Var, (&'static str, &'a [Var])>,
    mentions: Vec<usize>,
    changes: BTreeMap<Var, Value>,
}

pub fn shorten_casts(mut function: Function, varying_parameters: &[Var]) -> Function {
    let uniformity = Uniformity::of(&function, varying_parameters.iter().copied());
    let applied = walk(&function.body).into_iter().filter_map(|statement| {
        let Stmt::Let(var, Value::Apply(operation, operands)) = statement else { return None };
        let variable = function.variable(*var);
        let is_plain = !variable.mutable && variable.overload.is_none();
        (is_plain && uniformity.any_varies([operands[0]])).then_some((*var, (operation.name, &operands[..])))
    });
    let applied = BTreeMap::from_iter(applied);
    let mut casts =
        Casts { function: &function, applied: &applied, mentions: function.mentions(), changes: BTreeMap::new() };
    for (&var, &application) in &applied {
        match application {
            ("cast", &[operand]) => match function.variable(var).declared_type.to_token_stream().to_string().as_str() {
                "u8" => casts.drop_limits(operand, u8::MAX.into()),
                "u16" => casts.drop_limits(operand, u16::MAX.into()),
                _ => {}
            },
            ("div", &[dividend, divisor]) => casts.multiply(var, dividend, divisor),
            _ => {}
        }
    }
    let mut changes = casts.changes;
    rewrite_definitions(&mut function.body, &mut |var, value| {
        if let Some(changed) = changes.remove(&var) {
            *value = changed;
        }
        Vec::new()
    });
    function
}

impl Casts<'_> {
    /// Goes back from a cast's operand, through the steps that nothing else reads.
    fn drop_limits(&mut self, mut var: Var, greatest: f64) {
        let mut has_rounded = false;
        while let Some(&(name, operands)) = self.applied.get(&var).filter(|_| self.mentions[var.0] == 2) {
            // A literal with other uses may owe its type to this one.
            let own = |bound: Var| self.float(bound).filter(|_| self.mentions[bound.0] == 2);
            let is_low = |bound: Var| own(bound).is_some_and(|bound| bound <= 0.0);
            let is_high = |bound: Var| own(bound).is_some_and(|bound| bound >= greatest);
            let unchanged = Value::Load(Place::of(operands[0]));
            let value = match (name, operands) {
                ("clamp", &[_, low, high]) if is_low(low) && is_high(high) => unchanged,
                ("max", &[_, low]) if is_low(low) => unchanged,
                // `min` would turn a NaN into its bound, where the cast gives 0.
                ("min", &[number, high]) if is_high(high) && self.excludes_nan(number) => unchanged,
                ("floor" | "trunc", _) if !has_rounded => unchanged,
                ("round", _) if !has_rounded => {
                    has_rounded = true;
                    Value::Apply(named("add_nearly_half"), operands.to_vec())
                }
                _ => return,
            };
            self.changes.insert(var, value);
            var = operands[0];
        }
    }

    fn excludes_nan(&self, var: Var) -> bool {
        matches!(self.applied.get(&var), Some(&("max", &[_, low])) if self.float(low).is_some())
    }

    fn multiply(&mut self, quotient: Var, dividend: Var, divisor: Var) {
        if let Some(&("cast" | "convert", &[source])) = self.applied.get(&dividend)
            && self.float(divisor).is_some_and(|divisor| DIVISORS.contains(&divisor))
        {
            self.changes.insert(quotient, Value::Apply(named("div_converted"), vec![dividend, divisor, source]));
        }
    }

    fn float(&self, var: Var) -> Option<f64> {
        let literal = self.function.variable(var).literal.as_ref();
        literal.filter(|literal| matches!(literal.token, syn::Lit::Float(_)))?.text().parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{lower, varying_parameters};

    fn operations(result: &str, body: &str) -> String {
        let lowered = lower(&format!("#[map] fn f(v: f32, n: u8, #[param] k: f32) -> {result} {{ {body} }}"));
        let function = shorten_casts(lowered.function.clone(), &varying_parameters(&lowered));
        let names = walk(&function.body).into_iter().filter_map(|statement| match statement {
            Stmt::Let(_, value) => Some(value.operation()?.name),
            _ => None,
        });
        Vec::from_iter(names).join(" ")
    }

    #[test]
    fn a_cast_takes_the_place_of_limits_and_of_truncation() {
        assert_eq!(operations("u8", "v.round().clamp(0.0, 255.0) as u8"), "add_nearly_half cast");
        assert_eq!(operations("u8", "v.clamp(0.0, 255.0).round() as u8"), "add_nearly_half cast");
        assert_eq!(operations("u16", "v.floor().max(0.0).min(65535.0) as u16"), "cast");
    }

    #[test]
    fn steps_that_change_the_result_stay() {
        assert_eq!(operations("u8", "v.clamp(16.0, 255.0) as u8"), "clamp cast");
        assert_eq!(operations("u16", "v.clamp(0.0, 255.0) as u16"), "clamp cast");
        assert_eq!(operations("u8", "v.min(255.0) as u8"), "min cast");
        assert_eq!(operations("u8", "v.floor().round() as u8"), "floor add_nearly_half cast");
        assert_eq!(operations("u8", "(v as i32).clamp(0, 255) as u8"), "cast clamp cast");
        assert_eq!(operations("(u8, f32)", "let r = v.round(); (r as u8, r)"), "round cast");
        assert_eq!(
            operations("(u8, f64)", "let top = 255.0; (v.clamp(0.0, top) as u8, top as f64)"),
            "clamp cast cast"
        );
    }

    #[test]
    fn a_converted_number_over_a_literal_needs_no_division() {
        assert_eq!(operations("f32", "n as f32 / 255.0"), "cast div_converted");
        assert_eq!(operations("f32", "n as f32 / 1e-30 + v / 255.0 + n as f32 / k"), "cast div div add cast div add");
    }
}
