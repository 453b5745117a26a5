//! Finds the table reads that follow the position, which a block can make without a gather.
//!
//! ```text
//! before                              after
//! let x = pos_x(p)                    let x = pos_x(p)
//!                                     let t1: i32 = add(0, k)
//! let right = add(x, k)               let right = add(x, k)
//! let a = read(t, right, y, 0)        let a = read_along(t, p, t1, y, 0)
//! let third = div(x, 3)               let third = div(x, 3)
//! let b = read(t, third, y, 0)        let b = read_near(t, third, y, 0)
//! ```
//!
//! A `read_along` is at `p.x` plus a uniform shift, so the block loads neighbouring pixels. A `read_halved` is
//! the same at `p.x / 2`, as for the chroma of a video. A `read_near` is at any other function of the position, as in a
//! resize. If its lanes turn out to lie close together, the block loads a run of the table and permutes it. Any other
//! read of a table is a gather.

use super::Uniformity;
use crate::ir::{Function, Place, Root, Stmt, Value, Var, Variable, rewrite_definitions};
use crate::operations::named;
use std::collections::BTreeMap;

/// Describes a variable that is `position.x + shift` or `position.x / 2 + shift`, where the shift is the same in all lanes.
#[derive(Clone, Copy)]
struct Column {
    position: Var,
    shift: Var,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Unshifted,
    Shifted,
    Halved,
}

/// Where a function's varying parameters come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Pixels,
    /// A helper's may be coordinates.
    Unknown,
}

struct Rewriter {
    function: Function,
    uniformity: Uniformity,
    /// What varies here depends on the values of pixels, and not only on the position.
    in_one_column: Uniformity,
    /// The same, for a read with two or three coordinates.
    in_one_column_of_image: Uniformity,
    columns: BTreeMap<Var, Column>,
    changed: bool,
}

/// The function with each such read as a `read_along` or a `read_near`, or `None` if it has no such read.
pub fn read_along_rows(function: &Function, varying_parameters: &[Var], origin: Origin) -> Option<Function> {
    // A helper that looks up one value in a curve is mostly given a pixel, and one that samples an image a position.
    let pixels_for_images = if origin == Origin::Pixels { varying_parameters } else { &[] };
    let mut rewriter = Rewriter {
        function: function.clone(),
        uniformity: Uniformity::of(function, varying_parameters.iter().copied()),
        in_one_column: Uniformity::in_one_column(function, varying_parameters),
        in_one_column_of_image: Uniformity::in_one_column(function, pixels_for_images),
        columns: BTreeMap::new(),
        changed: false,
    };
    let mut body = function.body.clone();
    rewrite_definitions(&mut body, &mut |var, value| {
        rewriter.rewrite_read(value);
        Vec::from_iter(rewriter.track_column(var, value))
    });
    rewriter.changed.then_some(Function { body, ..rewriter.function })
}

impl Rewriter {
    fn rewrite_read(&mut self, value: &mut Value) {
        if let Value::Apply(operation, operands) = value
            && let ("read", &[table, x, y, z]) = (operation.name, &operands[..])
            && !self.function.variable(table).spatial
            && !self.uniformity.any_varies([table])
        {
            let is_curve = self.function.variable(y).literal.is_some();
            let by_pixels = if is_curve { &self.in_one_column } else { &self.in_one_column_of_image };
            if let Some(&Column { position, shift, kind }) =
                self.columns.get(&x).filter(|_| !self.uniformity.any_varies([y, z]))
            {
                let read = if kind == Kind::Halved { "read_halved" } else { "read_along" };
                *value = Value::Apply(named(read), vec![table, position, shift, y, z]);
                self.changed = true;
            } else if self.uniformity.any_varies([x]) && !by_pixels.any_varies([x, y, z]) {
                *operation = named("read_near");
                self.changed = true;
            }
        }
    }

    /// If the variable is a column, records that and gives the statement that computes its shift.
    fn track_column(&mut self, var: Var, value: &Value) -> Option<Stmt> {
        let &Variable { span, mutable: false, .. } = self.function.variable(var) else { return None };
        let (position, kind, shift_value) = self.position_and_shift(value)?;
        let mut variable = match shift_value {
            Value::Literal(_) => Variable::integer(0, span),
            _ => Variable::temporary(span),
        };
        variable.declared_type = Some(syn::parse_quote!(::core::primitive::i32));
        let shift = self.function.add_variable(variable);
        self.columns.insert(var, Column { position, shift, kind });
        Some(Stmt::Let(shift, shift_value))
    }

    /// Splits a value into `position.x` and a uniform shift. The shift of `position.x` itself is the literal 0.
    fn position_and_shift(&self, value: &Value) -> Option<(Var, Kind, Value)> {
        let is_uniform = |var: &Var| !self.uniformity.any_varies([*var]);
        match value {
            Value::Load(Place { root: Root::Variable(source), steps }) if steps.is_empty() => {
                let column = self.columns.get(source)?;
                Some((column.position, column.kind, Value::Load(Place::of(column.shift))))
            }
            Value::Apply(operation, operands) => match (operation.name, &operands[..]) {
                ("pos_x", [position]) if is_uniform(position) && !self.function.variable(*position).mutable => {
                    Some((*position, Kind::Unshifted, Value::Literal(None)))
                }
                ("add", [step, x]) | ("add" | "sub", [x, step]) if is_uniform(step) && self.columns.contains_key(x) => {
                    let column = self.columns[x];
                    let kind = if column.kind == Kind::Halved { Kind::Halved } else { Kind::Shifted };
                    Some((column.position, kind, Value::Apply(operation, vec![column.shift, *step])))
                }
                (name, [x, by])
                    if matches!((name, self.function.variable(*by).exact()), ("div", Some(2)) | ("shr", Some(1))) =>
                {
                    let column = self.columns.get(x).filter(|column| column.kind == Kind::Unshifted)?;
                    Some((column.position, Kind::Halved, Value::Literal(None)))
                }
                _ => None,
            },
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{lower, reads, varying_parameters};

    fn rewritten(body: &str) -> Option<Function> {
        let parameters = "v: i32, p: Pos, t: Table<u8>, w: Window<u8>, #[param] k: i32";
        let lowered = lower(&format!("#[stencil(radius = 1)] fn f({parameters}) -> u8 {{ {body} }}"));
        read_along_rows(&lowered.function, &varying_parameters(&lowered), Origin::Pixels)
    }

    #[test]
    fn a_uniform_shift_of_the_column_reads_along_the_row() {
        insta::assert_snapshot!(rewritten("let x = k + p.x - 1; t.at(x, k)").unwrap(), @"
        fn f(v, p, t, w, k) -> result {
            let mut result: u8 = zero
            let t1 = pos_x(p)
            let t2: ::core::primitive::i32 = add(0, k)
            let t3 = add(k, t1)
            let t4: ::core::primitive::i32 = sub(t2, 1)
            let x = sub(t3, 1)
            let t5 = read_along(t, p, t4, k, 0)
            result = t5
        }
        ");
    }

    #[test]
    fn half_the_column_reads_halved() {
        let function = rewritten("t.at(p.x / 2, k) + t.at(p.x >> 1, k)").unwrap();
        assert_eq!(reads(&function), ["read_halved(t, p, 0, k, 0)"; 2]);
    }

    #[test]
    fn another_function_of_the_position_reads_near() {
        for column in ["p.x / 3", "k - p.x", "(p.x + 1) / 2"] {
            let function = rewritten(&format!("let x = {column}; t.at(x, k)")).unwrap();
            assert_eq!(reads(&function), ["read_near(t, x, k, 0)"], "{column}");
        }
    }

    #[test]
    fn a_varying_branch_allows_both() {
        let function = rewritten("let x = p.x / 3; if v > 0 { t.at(p.x, k) } else { t.at(x, k) }").unwrap();
        assert_eq!(reads(&function), ["read_along(t, p, 0, k, 0)", "read_near(t, x, k, 0)"]);
    }

    #[test]
    fn other_reads_stay() {
        let column_from_a_pixel = "t.at(p.x + v, k)";
        let row_varies = "t.at(p.x, v)";
        let column_is_uniform = "p.x; t.at(k, k)";
        let of_a_window = "w.at(p.x, 0)";
        for body in [column_from_a_pixel, row_varies, column_is_uniform, of_a_window] {
            assert!(rewritten(body).is_none(), "{body}");
        }
    }
}
