//! Refuses a literal window offset that is beyond the radius.
//!
//! ```text
//! before, with `radius = 1`       after
//! let t1 = read(w, -2, 0, 0)      error: this reads 2 away in x, where the radius is 1; widen `radius`
//! ```

use crate::ir::{Function, Stmt, Value, walk};
use crate::syntax::{Attribute, integer_literal};
use proc_macro2::Span;

/// An offset other than 0 that is written as a literal.
pub struct LiteralOffset {
    pub axis: usize,
    pub distance: i128,
    pub span: Span,
}

/// Every literal offset at which the function reads a window parameter.
pub fn literal_offsets(function: &Function) -> Vec<LiteralOffset> {
    let mut offsets = Vec::new();
    for statement in walk(&function.body) {
        if let Stmt::Let(_, Value::Apply(operation, operands)) = statement
            && operation.name == "read"
            && function.parameters.contains(&operands[0])
            && function.variable(operands[0]).spatial
        {
            for (axis, &var) in operands[1..].iter().enumerate() {
                let offset = function.variable(var);
                if let Some(value) = offset.exact().filter(|&value| offset.literal.is_some() && value != 0) {
                    offsets.push(LiteralOffset { axis, distance: value.abs(), span: offset.span });
                }
            }
        }
    }
    offsets
}

/// Checks only the axes whose radius is a literal. For a `const`, the emitted code has rustc make the same check.
pub fn check_literal_offsets(attribute: &Attribute, function: &Function) -> syn::Result<()> {
    for LiteralOffset { axis, distance, span } in literal_offsets(function) {
        let radius = attribute.radius.as_ref().and_then(|radius| integer_literal(&radius[axis]));
        if let Some(radius) = radius.filter(|&radius| distance > radius) {
            let axis = ["x", "y", "z"][axis];
            let message = format!("this reads {distance} away in {axis}, where the radius is {radius}; widen `radius`");
            return Err(syn::Error::new(span, message));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::lower;

    fn error(radius: &str, read: &str) -> Option<String> {
        let source = format!("#[stencil(radius = {radius})] fn f(w: Window<u8>, t: Table<u8>) -> u8 {{ {read} }}");
        let lowered = lower(&source);
        check_literal_offsets(&lowered.attribute, &lowered.function).err().map(|error| error.to_string())
    }

    #[test]
    fn an_offset_beyond_the_radius_of_its_axis_is_refused() {
        let refusal = "this reads 2 away in y, where the radius is 1; widen `radius`";
        assert_eq!(error("(3, 1)", "w.at(2, -2)").unwrap(), refusal);
    }

    #[test]
    fn an_offset_at_the_radius_is_accepted() {
        assert_eq!(error("(3, 1)", "w.at(-3, 1)"), None);
    }

    #[test]
    fn a_table_has_no_radius() {
        assert_eq!(error("1", "t.at(5, 5)"), None);
    }

    #[test]
    fn a_constant_radius_is_left_to_rustc() {
        assert_eq!(error("RADIUS", "w.at(5, 0)"), None);
    }

    #[test]
    fn only_literals_other_than_zero_are_listed() {
        let function =
            lower("#[helper] fn f(w: Window<u8>, dx: i32) -> u8 { w.at3(dx, 0, -4) + w.at(1 + 1, 0) }").function;
        let offsets: Vec<_> = literal_offsets(&function).iter().map(|offset| (offset.axis, offset.distance)).collect();
        assert_eq!(offsets, [(2, 4)]);
    }
}
