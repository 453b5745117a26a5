//! Finds the table reads that stay in one row, which a block of lanes can make together.
//!
//! ```text
//! before                              after
//! let x = pos_x(p)                    let x = pos_x(p)
//!                                     let t1: i32 = add(0, k)
//! let right = add(x, k)               let right = add(x, k)
//! let a = read(t, right, y, 0)        let a = read_along(t, p, t1, y, 0)
//! let half = div(x, 2)                let half = div(x, 2)
//! let b = read(t, half, y, 0)         let b = read_in_row(t, half, y, 0)
//! ```
//!
//! A `read_along` is at `p.x` plus a uniform shift, so the block loads neighbouring pixels. A `read_in_row` is at any
//! other function of the position, as in a resize, so the block loads a run of the row and permutes it. Any other read
//! of a table is a gather.

use super::Uniformity;
use crate::ir::{Function, Place, Root, Stmt, Value, Var, Variable, walk};
use crate::operations::named;
use std::collections::BTreeMap;

/// Describes a variable that is `position.x + shift`, where the shift is the same in all lanes.
#[derive(Clone, Copy)]
struct Column {
    position: Var,
    shift: Var,
}

struct Rewriter {
    function: Function,
    uniformity: Uniformity,
    /// What varies here depends on the values of pixels, and not only on the position.
    in_one_column: Uniformity,
    columns: BTreeMap<Var, Column>,
    changed: bool,
}

/// The function with each such read as a `read_along` or a `read_in_row`, or `None` if it has no such read.
pub fn read_along_rows(function: &Function, varying_parameters: &[Var]) -> Option<Function> {
    if !reads_x(function) {
        return None;
    }
    let mut rewriter = Rewriter {
        function: function.clone(),
        uniformity: Uniformity::of(function, varying_parameters.iter().copied()),
        in_one_column: Uniformity::in_one_column(function, varying_parameters),
        columns: BTreeMap::new(),
        changed: false,
    };
    let body = rewriter.statements(function.body.clone(), true);
    rewriter.changed.then_some(Function { body, ..rewriter.function })
}

fn reads_x(function: &Function) -> bool {
    let is_x = |statement| matches!(statement, &Stmt::Let(_, Value::Apply(operation, _)) if operation.name == "pos_x");
    walk(&function.body).into_iter().any(is_x)
}

impl Rewriter {
    /// `converged` says that no branch or jump can have sent the lanes different ways.
    fn statements(&mut self, statements: Vec<Stmt>, converged: bool) -> Vec<Stmt> {
        let mut rewritten = Vec::new();
        for mut statement in statements {
            let diverges = self.uniformity.diverges(&statement);
            for child in statement.children_mut() {
                *child = self.statements(std::mem::take(child), converged && !diverges);
            }
            if let Stmt::Let(var, value) = &mut statement {
                self.rewrite_read(value, converged);
                rewritten.extend(self.track_column(*var, value));
            }
            rewritten.push(statement);
        }
        rewritten
    }

    fn rewrite_read(&mut self, value: &mut Value, converged: bool) {
        if let Value::Apply(operation, operands) = value
            && let ("read", &[table, x, y, z]) = (operation.name, &operands[..])
            && !self.function.variable(table).spatial
            && !self.uniformity.any_varies([table, y, z])
        {
            if let Some(&Column { position, shift }) = self.columns.get(&x) {
                *value = Value::Apply(named("read_along"), vec![table, position, shift, y, z]);
                self.changed = true;
            } else if converged && self.uniformity.any_varies([x]) && !self.in_one_column.any_varies([x]) {
                *operation = named("read_in_row");
                self.changed = true;
            }
        }
    }

    /// If the variable is a column, records that and gives the statement that computes its shift.
    fn track_column(&mut self, var: Var, value: &Value) -> Option<Stmt> {
        let &Variable { span, mutable: false, .. } = self.function.variable(var) else { return None };
        let (position, shift_value) = self.position_and_shift(value)?;
        let mut variable = match shift_value {
            Value::Literal(_) => Variable::integer(0, span),
            _ => Variable::temporary(span),
        };
        variable.declared_type = Some(syn::parse_quote!(::core::primitive::i32));
        let shift = self.function.add_variable(variable);
        self.columns.insert(var, Column { position, shift });
        Some(Stmt::Let(shift, shift_value))
    }

    /// Splits a value into `position.x` and a uniform shift. The shift of `position.x` itself is the literal 0.
    fn position_and_shift(&self, value: &Value) -> Option<(Var, Value)> {
        let is_uniform = |var: &Var| !self.uniformity.any_varies([*var]);
        match value {
            Value::Load(Place { root: Root::Variable(source), steps }) if steps.is_empty() => {
                let column = self.columns.get(source)?;
                Some((column.position, Value::Load(Place::of(column.shift))))
            }
            Value::Apply(operation, operands) => match (operation.name, &operands[..]) {
                ("pos_x", [position]) if is_uniform(position) && !self.function.variable(*position).mutable => {
                    Some((*position, Value::Literal(None)))
                }
                ("add", [step, x]) | ("add" | "sub", [x, step]) if is_uniform(step) && self.columns.contains_key(x) => {
                    let column = self.columns[x];
                    Some((column.position, Value::Apply(operation, vec![column.shift, *step])))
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
        read_along_rows(&lowered.function, &varying_parameters(&lowered))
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
    fn another_function_of_the_position_reads_in_the_row() {
        for column in ["p.x / 2", "k - p.x"] {
            let function = rewritten(&format!("let x = {column}; t.at(x, k)")).unwrap();
            assert_eq!(reads(&function), ["read_in_row(t, x, k, 0)"], "{column}");
        }
    }

    #[test]
    fn a_varying_branch_allows_a_shift_but_no_other_function() {
        let function = rewritten("let x = p.x / 2; if v > 0 { t.at(p.x, k) } else { t.at(x, k) }").unwrap();
        assert_eq!(reads(&function), ["read_along(t, p, 0, k, 0)", "read(t, x, k, 0)"]);
    }

    #[test]
    fn other_reads_stay() {
        let column_from_a_pixel = "t.at(p.x + v, k)";
        let row_varies = "t.at(p.x, p.x)";
        let column_is_uniform = "p.x; t.at(k, k)";
        let of_a_window = "w.at(p.x, 0)";
        for body in [column_from_a_pixel, row_varies, column_is_uniform, of_a_window] {
            assert!(rewritten(body).is_none(), "{body}");
        }
    }
}
