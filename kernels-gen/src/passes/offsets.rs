//! Literal window offsets, checked against the radius.

use crate::ir::{Function, Stmt, Value, walk};
use crate::syntax::{Attribute, integer_literal};
use proc_macro2::Span;

/// The axis, distance and span of every literal offset at which the function reads a window parameter.
pub fn literal_offsets(function: &Function) -> Vec<(usize, i128, Span)> {
    let mut offsets = Vec::new();
    for statement in walk(&function.body) {
        if let Stmt::Let(_, Value::Apply(operation, operands)) = statement
            && operation.name == "read"
            && function.parameters.contains(&operands[0])
            && function.variable(operands[0]).spatial
        {
            for (axis, &var) in operands[1..].iter().enumerate() {
                let offset = function.variable(var);
                let distance = offset.exact().filter(|&value| offset.literal.is_some() && value != 0);
                offsets.extend(distance.map(|value| (axis, value.abs(), offset.span)));
            }
        }
    }
    offsets
}

/// Where the radius is a `const`, the emitted code has rustc make the same check.
pub fn check_literal_offsets(attribute: &Attribute, function: &Function) -> syn::Result<()> {
    for (axis, distance, span) in literal_offsets(function) {
        let radius = attribute.radius.as_ref().and_then(|radius| integer_literal(&radius[axis]));
        if let Some(radius) = radius.filter(|&radius| distance > radius) {
            let axis = ["x", "y", "z"][axis];
            let message = format!("this reads {distance} away in {axis}, where the radius is {radius}; widen `radius`");
            return Err(syn::Error::new(span, message));
        }
    }
    Ok(())
}
