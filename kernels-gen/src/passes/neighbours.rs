//! Finds the table reads that lie side by side, as in an interpolation. One load for each lane then serves them all.
//!
//! ```text
//! let a = read(t, x, y, 0)            place 1 of a run of 3
//! let t1 = sub(x, 1)
//! let b = read(t, t1, y, 0)           place 0
//! let t2 = add(x, 1)
//! let t3 = min(t2, last)
//! let c = read(t, t3, y, 0)           place 2
//! ```
//!
//! The pass changes no statement, and only guesses. Each read checks that the run has its pixel, and gathers if not.

use super::Uniformity;
use crate::ir::{Function, Place, Root, Step, Stmt, Value, Var, walk};
use std::collections::{BTreeMap, BTreeSet};

/// In pixels.
const LONGEST_RUN: i128 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Neighbour {
    /// The earliest read of the run.
    pub first: Var,
    pub place: usize,
    pub length: usize,
    /// The coordinates follow from the position, as in a resize or a warp.
    pub is_near: bool,
}

/// A variable as the sum of another, if any, and a constant.
type Sum = (Option<Var>, i128);

struct Sums<'a> {
    function: &'a Function,
    known: BTreeMap<Var, Sum>,
    /// The elements of arrays that are written out, such as a list of offsets.
    arrays: BTreeMap<Var, Vec<Sum>>,
    /// The first variable that each operation on these operands defined.
    values: BTreeMap<(&'static str, Vec<Sum>), Var>,
}

impl Sums<'_> {
    fn of(&self, var: Var) -> Sum {
        let constant = self.function.variable(var).exact().map(|value| (None, value));
        constant.or(self.known.get(&var).copied()).unwrap_or((Some(var), 0))
    }

    fn define(&mut self, var: Var, value: &Value, uniformity: &Uniformity) {
        let operands = Vec::from_iter(value.operands().into_iter().map(|operand| self.of(operand)));
        let sum = match (value, &operands[..]) {
            (Value::Array(_), _) => {
                self.arrays.insert(var, operands);
                return;
            }
            (Value::Load(Place { root: Root::Variable(_), steps }), &[source]) if steps.is_empty() => source,
            (Value::Load(Place { root: Root::Variable(array), steps }), _) => {
                let index = match steps[..] {
                    [Step::Element(index)] => (None, index as i128),
                    [Step::Index(index, _)] => self.of(index),
                    _ => return,
                };
                let ((Some(array), 0), (None, index)) = (self.of(*array), index) else { return };
                let Some(&element) = self.arrays.get(&array).and_then(|all| all.get(index as usize)) else { return };
                element
            }
            (Value::Apply(operation, vars), _) => match (operation.name, &operands[..]) {
                ("add", &[(base, a), (None, b)] | &[(None, a), (base, b)]) => (base, a.wrapping_add(b)),
                ("sub", &[(base, a), (None, b)]) => (base, a.wrapping_sub(b)),
                ("cast" | "convert", &[source]) => source,
                // A limit changes the coordinate only at the table's edge.
                ("min" | "max" | "clamp", &[source, ..])
                    if uniformity.any_varies([vars[0]]) && !uniformity.any_varies(vars[1..].iter().copied()) =>
                {
                    source
                }
                (name, _) => (Some(*self.values.entry((name, operands)).or_insert(var)), 0),
            },
            _ => return,
        };
        self.known.insert(var, sum);
    }
}

/// The reads that belong to a run, by the variables that they define.
pub fn find_neighbours(function: &Function, uniformity: &Uniformity) -> BTreeMap<Var, Neighbour> {
    let mut sums = Sums { function, known: BTreeMap::new(), arrays: BTreeMap::new(), values: BTreeMap::new() };
    let mut lists = vec![&function.body[..]];
    for statement in walk(&function.body) {
        lists.extend(statement.children());
        if let Stmt::Let(var, value) = statement
            && !function.variable(*var).mutable
        {
            sums.define(*var, value, uniformity);
        }
    }
    lists
        .into_iter()
        .flat_map(|list| rows(list, &sums, uniformity))
        .flat_map(|(is_near, reads)| run(&reads, is_near))
        .collect()
}

/// The gathers of these statements, grouped by table and row, each with the constant part of its column.
fn rows(statements: &[Stmt], sums: &Sums, uniformity: &Uniformity) -> Vec<(bool, Vec<(Var, i128)>)> {
    let mut rows = BTreeMap::new();
    for statement in statements {
        if let Stmt::Let(var, Value::Apply(operation, operands)) = statement
            && let &[table, x, y, z] = &operands[..]
            && matches!(operation.name, "read" | "read_near")
            && !sums.function.variable(table).spatial
            && !uniformity.any_varies([table])
            // A read checks its coordinates against the run, but not its table, which must therefore stay the same.
            && sums.of(table).0.is_some_and(|origin| !sums.function.variable(origin).mutable)
            && uniformity.any_varies([x])
        {
            let (base, shift) = sums.of(x);
            let is_near = operation.name == "read_near";
            let row = rows.entry((sums.of(table), base, sums.of(y), sums.of(z))).or_insert((is_near, Vec::new()));
            row.1.push((*var, shift));
        }
    }
    rows.into_values().collect()
}

/// The reads of one row as a run, if they ask for most of its pixels.
fn run(reads: &[(Var, i128)], is_near: bool) -> Vec<(Var, Neighbour)> {
    let shifts = BTreeSet::from_iter(reads.iter().map(|&(_, shift)| shift));
    let (Some(&least), Some(&most)) = (shifts.first(), shifts.last()) else { return Vec::new() };
    let length = most.saturating_sub(least).saturating_add(1);
    if !(2..=LONGEST_RUN).contains(&length) || 2 * shifts.len() as i128 <= length {
        return Vec::new();
    }
    let first = reads[0].0;
    let neighbour =
        |shift: i128| Neighbour { first, place: (shift - least) as usize, length: length as usize, is_near };
    reads.iter().map(|&(var, shift)| (var, neighbour(shift))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::unroll;
    use crate::testing::{lower, varying_parameters};

    /// The place and the length of each read in a run.
    fn places(body: &str) -> Vec<(usize, usize)> {
        let parameters = "x: i32, y: i32, t: Table<u8>, u: Table<u8>, w: Window<u8>, #[param] k: i32";
        let lowered = lower(&format!("#[stencil(radius = 1)] fn f({parameters}) -> u8 {{ {body} }}"));
        let function = unroll(&lowered.function);
        let found = find_neighbours(&function, &Uniformity::of(&function, varying_parameters(&lowered)));
        found.into_values().map(|neighbour| (neighbour.place, neighbour.length)).collect()
    }

    #[test]
    fn each_row_of_an_interpolation_is_a_run() {
        let bilinear = "t.at(x, y) + t.at(x + 1, y) + t.at(x, y + 1) + t.at(x + 1, y + 1)";
        assert_eq!(places(bilinear), [(0, 2), (1, 2), (0, 2), (1, 2)]);
    }

    #[test]
    fn a_run_may_start_before_its_first_read_and_end_at_a_limit() {
        assert_eq!(places("t.get(x) + t.get(x - 1) + t.get((x + 1).min(k))"), [(1, 3), (0, 3), (2, 3)]);
    }

    #[test]
    fn the_trips_of_a_short_loop_make_a_run() {
        let body = "let mut sum = 0; for i in -1..=2 { sum += t.at(x + i, y * k); } sum";
        assert_eq!(places(body), [(0, 4), (1, 4), (2, 4), (3, 4)]);
    }

    #[test]
    fn a_list_of_offsets_makes_a_run() {
        let body = "let [a, b, c] = [-1, 0, 1].map(|dx| t.at(x + dx, y)); a + b + c";
        assert_eq!(places(body), [(0, 3), (1, 3), (2, 3)]);
    }

    #[test]
    fn other_reads_are_in_no_run() {
        let two_tables = "t.get(x) + u.get(x + 1)";
        let two_rows = "t.at(x, y) + t.at(x + 1, y + 1)";
        let far_apart = "t.get(x) + t.get(x + 3)";
        let in_a_branch = "t.get(x) + if y > 0 { t.get(x + 1) } else { 0 }";
        let of_a_window = "w.at(x, 0) + w.at(x + 1, 0)";
        let table_changes = "let mut v = t; let a = v.get(x); v = u; a + v.get(x + 1)";
        for body in [table_changes, two_tables, two_rows, far_apart, in_a_branch, of_a_window] {
            assert_eq!(places(body), [], "{body}");
        }
    }
}
