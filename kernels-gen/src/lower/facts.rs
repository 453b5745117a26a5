//! What is known about a variable at the moment it is defined.

use crate::ir::{Formula, Function, Root, Value, Var, Variable};
use syn::Type;

pub fn infer(function: &Function, variable: &mut Variable, value: &Value) {
    if matches!(value, Value::Load(_) | Value::Tuple(_) | Value::Array(_) | Value::Repeat(..)) {
        variable.spatial = value.operands().iter().any(|&var| function.variable(var).spatial);
    }
    if variable.mutable {
        return;
    }
    match value {
        Value::Load(place) if place.steps.is_empty() => match place.root {
            Root::Variable(source) => {
                let source = function.variable(source);
                (variable.interval, variable.formula) = (source.interval, source.formula.clone());
            }
            Root::Constant(index) => variable.formula = Some(Formula::Constant(index)),
        },
        Value::Apply(operation, operands) => {
            // A float's quotient is not rounded down, so it has no such bounds.
            let is_float =
                |ty: &Type| matches!(ty, Type::Path(ty) if ty.path.is_ident("f32") || ty.path.is_ident("f64"));
            variable.interval = interval(function, operation.name, operands)
                .filter(|_| !variable.declared_type.as_ref().is_some_and(is_float));
            variable.formula = formula(function, operation.name, operands);
        }
        _ => {}
    }
}

/// Types are unknown here, so bounds are kept only while they fit an `i8`. Beyond that, a narrow type might wrap.
fn interval(function: &Function, operation: &str, operands: &[Var]) -> Option<(i128, i128)> {
    let fits = |&(low, high): &(i128, i128)| low >= -128 && high <= 127;
    let operands: Option<Vec<_>> = operands.iter().map(|&var| function.variable(var).interval.filter(fits)).collect();
    let bounds = match (operation, &operands?[..]) {
        ("neg", &[(low, high)]) => (-high, -low),
        ("cast" | "convert", &[(low, high)]) if low >= 0 => (low, high),
        ("add", &[a, b]) => (a.0 + b.0, a.1 + b.1),
        ("sub", &[a, b]) => (a.0 - b.1, a.1 - b.0),
        ("mul", &[a, b]) => {
            let corners = [a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1];
            (corners.into_iter().min()?, corners.into_iter().max()?)
        }
        ("div", &[(low @ 0.., high), (by @ 1.., same)]) if by == same => (low / by, high / by),
        ("rem", &[(low @ 0.., high), (by @ 1.., same)]) if by == same && low == high => (low % by, low % by),
        ("rem", &[(0.., high), (1.., by)]) => (0, high.min(by - 1)),
        _ => return None,
    };
    Some(bounds).filter(fits)
}

fn formula(function: &Function, operation: &str, operands: &[Var]) -> Option<Formula> {
    // Each use of a variable copies its formula, which would grow exponentially along a chain.
    fn size(formula: &Formula) -> usize {
        if let Formula::Method(_, left, right) = formula { 1 + size(left) + size(right) } else { 1 }
    }
    let operand =
        |index: usize| function.variable(operands[index]).formula.clone().filter(|formula| size(formula) < 16);
    let (method, left, right) = match operation {
        "len" => return Some(Formula::Length(operands[0])),
        "range_step" => return operand(0),
        "neg" => ("wrapping_sub", Formula::Number(0), operand(0)?),
        "add" => ("wrapping_add", operand(0)?, operand(1)?),
        "sub" => ("wrapping_sub", operand(0)?, operand(1)?),
        "mul" | "saturating_mul" => ("wrapping_mul", operand(0)?, operand(1)?),
        "div" if function.variable(operands[1]).exact()? > 0 => ("wrapping_div", operand(0)?, operand(1)?),
        _ => return None,
    };
    Some(Formula::Method(method, Box::new(left), Box::new(right)))
}
