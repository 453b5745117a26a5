//! Divides a short integer by a constant without a division, as in `byte as f32 / 255.0`.
//!
//! Such a dividend has at most 65,536 values, so the products are simply tried on all of them.

use super::types::literal;
use crate::data::number::Number;
use crate::data::ty::Form;
use crate::kernel::code::{Code, Datum};
use crate::kernel::ir::{Literal, Op, Place, Root, Stmt, Value, Var};
use std::collections::HashMap;

/// With such a divisor, no product is near a denormal or an infinity.
const DIVISORS: std::ops::Range<f32> = 1e-9..1e9;

/// For each variable that is such a quotient, the two parts of the divisor's reciprocal, in C.
pub fn short_quotients(code: &Code, constants: &[Datum]) -> HashMap<Var, [String; 2]> {
    let statements = code.function.statements();
    let mut definitions = HashMap::new();
    for statement in &statements {
        match **statement {
            Stmt::Let(var, value) if code.overload(var).is_none() => _ = definitions.insert(var, value),
            Stmt::Assign(var, _) => _ = definitions.remove(&var),
            _ => {}
        }
    }
    let origin = |mut var: Var| loop {
        match definitions.get(&var) {
            Some(&Value::Variable(source)) => var = source,
            value => return value.copied(),
        }
    };
    let parts = |(&var, &value): (&Var, &Value)| {
        let Value::Binary(Op::Div, dividend, divisor) = value else { return None };
        let Value::Unary(Op::Cast | Op::Convert, integer) = origin(dividend)? else { return None };
        let [Form::Number(Number::F32), Form::Number(number)] =
            [var, integer].map(|var| &code.types[var as usize].form)
        else {
            return None;
        };
        let divisor = match origin(divisor)? {
            Value::Literal(Literal::Float(divisor, _)) => divisor,
            // SAFETY: the divisor has the type of the quotient.
            Value::Load(Place { root: Root::Constant(index), steps: [] }) => unsafe {
                constants[index].as_ptr().cast::<f32>().read()
            },
            _ => return None,
        };
        Some((var, reciprocal(*number, divisor)?.map(|part| literal(Number::F32, Literal::Float(part, 0.0)))))
    };
    definitions.iter().filter_map(parts).collect()
}

/// Two floats such that `fma(a, high, a * low)` is `a / divisor` for every `a` of this type.
fn reciprocal(number: Number, divisor: f32) -> Option<[f32; 2]> {
    if number.size() > 2 || !DIVISORS.contains(&divisor) {
        return None;
    }
    let high = 1.0 / divisor;
    let low = (1.0 / f64::from(divisor) - f64::from(high)) as f32;
    let is_exact = |a: f32| a.mul_add(high, a * low).to_bits() == (a / divisor).to_bits();
    number.range().all(|a| is_exact(a as i32 as f32)).then_some([high, low])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_usual_scales_have_products_and_other_cases_have_none() {
        assert!(reciprocal(Number::U8, 255.0).is_some() && reciprocal(Number::U16, 65535.0).is_some());
        assert_eq!(reciprocal(Number::I16, 32768.0), Some([1.0 / 32768.0, 0.0]));
        for (number, divisor) in [(Number::U32, 255.0), (Number::U8, 0.0), (Number::U8, -3.0), (Number::U8, f32::NAN)] {
            assert_eq!(reciprocal(number, divisor), None);
        }
    }
}
