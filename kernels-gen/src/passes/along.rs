//! Finds the table reads that stay in one row. Where the column is `p.x` and a shift, a block of lanes loads neighbours
//! together. Where it is another function of the position, as in a resize, the block picks from runs of the row. Any
//! other read of a table is a gather.

use super::Uniformity;
use crate::ir::{Function, Place, Root, Stmt, Value, Var, Variable, walk};
use crate::operations::named;
use std::collections::BTreeMap;

/// A variable that is `position.x + offset`, where the offset is the same in all lanes.
#[derive(Clone, Copy)]
struct Column {
    position: Var,
    offset: Var,
}

struct Rewriter {
    function: Function,
    uniformity: Uniformity,
    by_pixels: Uniformity,
    columns: BTreeMap<Var, Column>,
    has_found: bool,
}

/// The function with each such read as a `read_along` or a `read_in_row`. None if it has none.
pub fn read_along_rows(function: &Function, varying_parameters: &[Var]) -> Option<Function> {
    let is_x =
        |statement: &Stmt| matches!(statement, Stmt::Let(_, Value::Apply(operation, _)) if operation.name == "pos_x");
    walk(&function.body).into_iter().any(is_x).then_some(())?;
    let uniformity = Uniformity::of(function, varying_parameters.iter().copied());
    let by_pixels = Uniformity::in_one_column(function, varying_parameters);
    let mut rewriter =
        Rewriter { function: function.clone(), uniformity, by_pixels, columns: BTreeMap::new(), has_found: false };
    let body = rewriter.statements(function.body.clone(), true);
    rewriter.has_found.then_some(Function { body, ..rewriter.function })
}

impl Rewriter {
    /// `together` says that no branch or jump can have parted the lanes.
    fn statements(&mut self, statements: Vec<Stmt>, together: bool) -> Vec<Stmt> {
        let mut rewritten = Vec::new();
        for mut statement in statements {
            let parts_lanes = self.uniformity.parts_lanes(&statement);
            for child in statement.children_mut() {
                *child = self.statements(std::mem::take(child), together && !parts_lanes);
            }
            if let Stmt::Let(var, value) = &mut statement {
                self.rewrite_read(value, together);
                rewritten.extend(self.note_column(*var, value));
            }
            rewritten.push(statement);
        }
        rewritten
    }

    fn rewrite_read(&mut self, value: &mut Value, together: bool) {
        if let Value::Apply(operation, operands) = value
            && let ("read", &[table, x, y, z]) = (operation.name, &operands[..])
            && !self.function.variable(table).spatial
            && !self.uniformity.any_varies([table, y, z])
        {
            if let Some(&Column { position, offset }) = self.columns.get(&x) {
                *value = Value::Apply(named("read_along"), vec![table, position, offset, y, z]);
            } else if together && self.uniformity.any_varies([x]) && !self.by_pixels.any_varies([x]) {
                *operation = named("read_in_row");
            } else {
                return;
            }
            self.has_found = true;
        }
    }

    /// Gives the statement that works out the offset, if the variable is a column.
    fn note_column(&mut self, var: Var, value: &Value) -> Option<Stmt> {
        let (Variable { span, mutable: false, .. }, column) =
            (self.function.variable(var), |var| self.columns.get(var))
        else {
            return None;
        };
        let (mut variable, is_uniform) = (Variable::temporary(*span), |var: &Var| !self.uniformity.any_varies([*var]));
        let (position, offset) = match value {
            Value::Load(Place { root: Root::Variable(source), steps }) if steps.is_empty() => {
                (column(source)?.position, Value::Load(Place::of(column(source)?.offset)))
            }
            Value::Apply(operation, operands) => match (operation.name, &operands[..]) {
                ("pos_x", [position]) if is_uniform(position) && !self.function.variable(*position).mutable => {
                    variable = Variable::integer(0, *span);
                    (*position, Value::Literal(None))
                }
                ("add", [shift, x]) | ("add" | "sub", [x, shift]) if is_uniform(shift) && column(x).is_some() => {
                    (column(x)?.position, Value::Apply(operation, vec![column(x)?.offset, *shift]))
                }
                _ => return None,
            },
            _ => return None,
        };
        let own = self
            .function
            .add_variable(Variable { declared_type: Some(syn::parse_quote!(::core::primitive::i32)), ..variable });
        self.columns.insert(var, Column { position, offset: own });
        Some(Stmt::Let(own, offset))
    }
}
