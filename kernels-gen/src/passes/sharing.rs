//! Finds the parameters of a helper that make its vector code much faster if all lanes share them.
//!
//! ```text
//! fn f(t: Table<u8>, at: i32, count: u8, curve: [u8; 256], index: usize, gain: u8) -> u8 {
//!     for _ in 0..count { … }              `count` steers
//!     t.get(at) * curve[index] * gain      `at` is a coordinate, `curve` an array, and `index` steers
//! }
//! ```
//!
//! The macro cannot see a helper's callers, so it writes a form for each likely set of shared parameters.

use crate::ir::{Function, Stmt, Value, Var, mentioned, walk};
use crate::operations::Kind;
use std::collections::BTreeSet;

pub struct Sharing {
    /// What a counted loop's bounds, an array's index, a window's offset or a power is computed from.
    pub steering: BTreeSet<Var>,
    /// What a table's coordinates are computed from.
    pub coordinates: BTreeSet<Var>,
    /// Arrays that are indexed by more than a literal or a counter.
    pub arrays: BTreeSet<Var>,
}

impl Sharing {
    pub fn of(function: &Function) -> Sharing {
        let statements = walk(&function.body);
        let (mut steering, mut coordinates, mut arrays) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        let mut indexed = Vec::new();
        for statement in &statements {
            match statement {
                Stmt::Loop { latch, .. } => steering.extend(mentioned(latch)),
                Stmt::Let(_, Value::Load(place)) | Stmt::Assign(place, _) => {
                    steering.extend(place.indices());
                    indexed.extend(place.variable().map(|array| (array, BTreeSet::from_iter(place.indices()))));
                }
                Stmt::Let(_, Value::Apply(operation, operands)) if operation.kind == Kind::Read => {
                    let is_window = function.variable(operands[0]).spatial;
                    if is_window { &mut steering } else { &mut coordinates }.extend(operands);
                }
                Stmt::Let(_, Value::Apply(operation, operands)) if matches!(operation.name, "pow" | "powi") => {
                    steering.insert(operands[1]);
                }
                _ => {}
            }
        }
        for (array, indices) in
            indexed.into_iter().filter(|(array, indices)| function.parameters.contains(array) && !indices.is_empty())
        {
            let sources = with_sources(indices, &statements);
            arrays.extend(function.parameters.iter().any(|parameter| sources.contains(parameter)).then_some(array));
        }
        Sharing {
            steering: with_sources(steering, &statements),
            coordinates: with_sources(coordinates, &statements),
            arrays,
        }
    }
}

/// The variables, with all that they are computed from.
fn with_sources(mut vars: BTreeSet<Var>, statements: &[&Stmt]) -> BTreeSet<Var> {
    loop {
        let before = vars.len();
        for statement in statements.iter().rev() {
            let named = statement.variables();
            // An array's length does not depend on its elements.
            let is_length = matches!(statement, Stmt::Let(_, Value::Apply(operation, _)) if operation.name == "len");
            if matches!(statement, Stmt::Let(..) | Stmt::Assign(..)) && vars.contains(&named[0]) && !is_length {
                vars.extend(named);
            }
        }
        if vars.len() == before {
            return vars;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{lower, source_names};

    #[test]
    fn plain_data_is_left_out() {
        let function = lower(
            "#[helper] fn f(t: Table<u8>, at: i32, index: usize, count: u8, curve: Curve, data: [u8; 3], gain: u8) -> u8 {
                for _ in 0..count {}
                for _ in data {}
                t.get(at + 1) * curve[index] * data[1] * gain
            }",
        )
        .function;
        let names = |vars: BTreeSet<Var>| {
            source_names(&function, function.parameters.iter().copied().filter(|var| vars.contains(var)))
        };
        let Sharing { steering, coordinates, arrays } = Sharing::of(&function);
        assert_eq!(names(steering), ["index", "count"]);
        assert_eq!(names(coordinates), ["t", "at"]);
        assert_eq!(names(arrays), ["curve"]);
    }
}
