//! Finds the variables and jumps that can differ between the lanes of a block of pixels.
//!
//! ```text
//! before, with a pixel `v` and a param `k`    after
//! let gain = mul(k, 2)                        uniform
//! let bright = gt(v, gain)                    varying, as `v` is
//! let mut level = 0                           varying, since only some lanes assign it
//! if bright {
//!     level = gain
//! }
//! ```
//!
//! The pass changes no statement. The vector form computes what is uniform once for the block.

use crate::ir::{Function, Label, Stmt, Value, Var};
use crate::operations::Kind;
use std::collections::{BTreeMap, BTreeSet};

pub struct Uniformity {
    pub varying: BTreeSet<Var>,
    /// Blocks that some lanes may leave while others stay.
    pub divergent: BTreeSet<Label>,
    column_varies: bool,
}

/// One level of the control flow around a statement.
struct Level {
    label: Option<Label>,
    diverges: bool,
}

struct Analysis<'a> {
    function: &'a Function,
    found: Uniformity,
    levels: Vec<Level>,
    /// How many levels surround each variable's definition.
    declared_at: BTreeMap<Var, usize>,
}

impl Uniformity {
    pub fn of(function: &Function, varying_parameters: impl IntoIterator<Item = Var>) -> Uniformity {
        Uniformity::analyse(function, varying_parameters.into_iter().collect(), true)
    }

    /// Analyses as if all lanes had the same `x`, so that only what depends on pixels varies.
    pub fn in_one_column(function: &Function, varying_parameters: &[Var]) -> Uniformity {
        Uniformity::analyse(function, varying_parameters.iter().copied().collect(), false)
    }

    fn analyse(function: &Function, varying: BTreeSet<Var>, column_varies: bool) -> Uniformity {
        let found = Uniformity { varying, divergent: BTreeSet::new(), column_varies };
        let mut analysis = Analysis { function, found, levels: Vec::new(), declared_at: BTreeMap::new() };
        // An assignment late in a loop can make an earlier statement vary, so repeat until nothing changes.
        loop {
            let before = analysis.found.varying.len() + analysis.found.divergent.len();
            analysis.statements(&function.body);
            if analysis.found.varying.len() + analysis.found.divergent.len() == before {
                return analysis.found;
            }
        }
    }

    /// Whether the statements inside this one may run for only some of the lanes that reach it.
    pub fn diverges(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::If { condition, .. } => self.varying.contains(condition),
            Stmt::Block(label, _) => self.divergent.contains(label),
            _ => false,
        }
    }

    pub fn any_varies(&self, vars: impl IntoIterator<Item = Var>) -> bool {
        vars.into_iter().any(|var| self.varying.contains(&var))
    }

    /// Whether lanes can get different results from a value.
    pub fn differs(&self, function: &Function, value: &Value) -> bool {
        let operands = value.operands();
        let reads_position = match value {
            Value::Literal(_) => return false,
            Value::Apply(operation, _) if matches!(operation.name, "len" | "length" | "first_lane") => return false,
            Value::Apply(operation, _) => {
                operation.kind == Kind::Read || self.column_varies && operation.name.starts_with("pos_x")
            }
            other => matches!(other, Value::Call(..)),
        };
        (reads_position && operands.iter().any(|&var| function.variable(var).spatial)) || self.any_varies(operands)
    }
}

impl Analysis<'_> {
    fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            match statement {
                Stmt::Let(var, value) => {
                    self.declared_at.insert(*var, self.levels.len());
                    if self.found.differs(self.function, value) {
                        self.found.varying.insert(*var);
                    }
                }
                Stmt::Assign(place, value) => {
                    let var = place.variable().expect("only variables are assigned");
                    if self.found.any_varies(place.indices().chain([*value]))
                        || self.diverges_inside(self.declared_at[&var])
                    {
                        self.found.varying.insert(var);
                    }
                }
                Stmt::Break(label) => {
                    let level = self.levels.iter().rposition(|level| level.label == Some(*label));
                    if self.diverges_inside(level.expect("a break is inside its block")) {
                        self.found.divergent.insert(*label);
                    }
                }
                Stmt::If { .. } | Stmt::Loop { .. } => self.nested(statement, None),
                Stmt::Block(label, _) => self.nested(statement, Some(*label)),
            }
        }
    }

    fn nested(&mut self, statement: &Stmt, label: Option<Label>) {
        self.levels.push(Level { label, diverges: self.found.diverges(statement) });
        statement.children().into_iter().for_each(|child| self.statements(child));
        self.levels.pop();
    }

    /// Whether the lanes that entered `level` together may have taken different paths since.
    fn diverges_inside(&self, level: usize) -> bool {
        self.levels[level..].iter().any(|level| level.diverges)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{lower, source_names, varying_parameters};

    fn stencil(statements: &str) -> (Function, Vec<Var>) {
        let parameters = "v: i32, w: Window<i32>, t: Table<i32>, p: Pos, #[param] k: i32";
        let lowered = lower(&format!("#[stencil(radius = 1)] fn f({parameters}) -> i32 {{ {statements} 0 }}"));
        let varying = varying_parameters(&lowered);
        (lowered.function, varying)
    }

    fn varying(statements: &str) -> Vec<String> {
        let (function, parameters) = stencil(statements);
        source_names(&function, Uniformity::of(&function, parameters).varying)
    }

    fn divergent_blocks(statements: &str) -> usize {
        let (function, parameters) = stencil(statements);
        Uniformity::of(&function, parameters).divergent.len()
    }

    #[test]
    fn what_comes_from_a_pixel_a_window_or_the_column_varies() {
        let statements = "let sum = v + k; let tap = w.center(); let x = p.x; let entry = t.get(v); let far = g(p);";
        assert_eq!(varying(statements), ["v", "sum", "tap", "x", "entry", "far"]);
    }

    #[test]
    fn what_comes_from_a_param_the_row_or_a_length_is_uniform() {
        let statements = "let twice = k * 2; let y = p.y; let entry = t.get(k); let n = [v, v].len(); let far = g(k);";
        assert_eq!(varying(statements), ["v"]);
    }

    #[test]
    fn an_assignment_varies_only_under_a_varying_branch() {
        assert_eq!(varying("let mut a = 0; let mut b = 0; if v > 0 { a = 1; } if k > 0 { b = 1; }"), ["v", "a"]);
    }

    #[test]
    fn a_variable_of_the_branch_itself_stays_uniform() {
        assert_eq!(varying("if v > 0 { let mut a = 0; a = k; }"), ["v"]);
    }

    #[test]
    fn a_late_assignment_in_a_loop_reaches_an_early_use() {
        assert_eq!(varying("let mut a = 0; while k > 0 { let early = a + 1; a = v; }"), ["v", "a", "early"]);
    }

    #[test]
    fn only_a_varying_break_makes_its_block_divergent() {
        assert_eq!(divergent_blocks("loop { if v > 0 { break; } }"), 1);
        assert_eq!(divergent_blocks("loop { if k > 0 { break; } }"), 0);
    }

    #[test]
    fn a_counter_stays_uniform_when_lanes_finish_at_different_trips() {
        assert_eq!(varying("let mut last = 0; for i in 0..v { last = i; }"), ["v", "last"]);
    }

    #[test]
    fn in_one_column_only_what_comes_from_pixels_varies() {
        let (function, parameters) = stencil("let half = p.x / 2; let moved = p.x + v;");
        assert_eq!(source_names(&function, Uniformity::in_one_column(&function, &parameters).varying), ["v", "moved"]);
    }
}
