//! Finds the lines whose vector code is much slower than a plain load, for `explain` to name.
//!
//! ```text
//! let a = read(t, v, 0, 0)         a gather, since `v` is a pixel
//! let b = read(t, y, x, 0)         a gather down a column, since only the row follows `p.x`
//! let c = read(w, v, 0, 0)         a window's offset that differs between lanes
//! let d = curve[v]                 a gather from a shared array
//! let e = gain(t, v)               whatever the helper's own lines cost
//! ```

use super::{Origin, Uniformity, read_along_rows, share_counters};
use crate::ir::{Function, Stmt, Value, Var, walk};
use crate::operations::{Kind, Vector};
use proc_macro2::Span;

/// The names are those of the runtime's `Cost`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cost {
    Gather,
    ColumnGather,
    ArrayGather,
    VaryingOffset,
    Lanes,
    Call(usize),
}

pub fn costs(function: &Function, varying_parameters: &[Var], origin: Origin) -> Vec<(Span, Cost)> {
    let function = &share_counters(function, varying_parameters);
    let function = &read_along_rows(function, varying_parameters, origin).unwrap_or_else(|| function.clone());
    let uniformity = Uniformity::of(function, varying_parameters.iter().copied());
    let by_pixels = Uniformity::in_one_column(function, varying_parameters);
    // A helper is mostly given its offsets and indices by a loop, so only those that it works out from pixels count.
    let steering = Uniformity::of(function, varying_parameters.iter().copied().filter(|_| origin == Origin::Pixels));
    let cost = |var: Var, value: &Value| match value {
        _ if !uniformity.varying.contains(&var) => None,
        Value::Call(call, _) => Some(Cost::Call(*call)),
        Value::Load(place) => (steering.any_varies(place.indices()) && !uniformity.any_varies(place.variable()))
            .then_some(Cost::ArrayGather),
        Value::Apply(operation, operands) if operation.kind == Kind::Read => match (operation.name, &operands[..]) {
            (_, [window, at @ ..]) if function.variable(*window).spatial => {
                steering.any_varies(at.iter().copied()).then_some(Cost::VaryingOffset)
            }
            ("read", &[_, x, y, z]) if !uniformity.any_varies([x]) && !by_pixels.any_varies([y, z]) => {
                Some(Cost::ColumnGather)
            }
            ("read", _) => Some(Cost::Gather),
            ("read_near", &[_, _, y, z]) => uniformity.any_varies([y, z]).then_some(Cost::Gather),
            _ => None,
        },
        Value::Apply(operation, _) => {
            (operation.vector() == Vector::Lanes && operation.kind == Kind::Divide).then_some(Cost::Lanes)
        }
        _ => None,
    };
    let costs = walk(&function.body).into_iter().filter_map(|statement| match statement {
        Stmt::Let(var, value) => Some((function.variable(*var).span, cost(*var, value)?)),
        _ => None,
    });
    costs.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{lower, varying_parameters};

    fn costs_of(body: &str) -> Vec<Cost> {
        let parameters = "v: i32, p: Pos, t: Table<i32>, w: Window<i32>, #[param] curve: [i32; 9]";
        let lowered = lower(&format!("#[stencil(radius = 1)] fn f({parameters}) -> i32 {{ {body} }}"));
        costs(&lowered.function, &varying_parameters(&lowered), Origin::Pixels)
            .into_iter()
            .map(|(_, cost)| cost)
            .collect()
    }

    #[test]
    fn each_slow_read_has_its_cost() {
        assert_eq!(costs_of("t.get(v) + t.at(p.x + p.y, p.x)"), [Cost::Gather; 2]);
        assert_eq!(costs_of("t.at(p.y, p.x)"), [Cost::ColumnGather]);
        assert_eq!(costs_of("curve[v as usize]"), [Cost::ArrayGather]);
        assert_eq!(costs_of("w.at(v, 0)"), [Cost::VaryingOffset]);
        assert_eq!(costs_of("g(v) + g(p.y)"), [Cost::Call(0)]);
    }

    #[test]
    fn loads_cost_nothing() {
        assert_eq!(costs_of("w.at(1, 0) + t.at(p.x + 1, p.y) + t.at(p.x / 3, 0) + t.get(p.y) + curve[1]"), []);
    }
}
