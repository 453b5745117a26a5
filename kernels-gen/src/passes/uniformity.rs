//! Which variables and jumps are the same for all lanes of a block of pixels.

use crate::ir::{Function, Label, Stmt, Value, Var, mentioned, walk};
use crate::operations::Kind;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Uniformity {
    pub varying: BTreeSet<Var>,
    /// Blocks that some lanes may leave while others stay.
    pub divergent: BTreeSet<Label>,
}

/// One level of the control flow around a statement.
struct Level {
    label: Option<Label>,
    splits_lanes: bool,
}

struct Analysis<'a> {
    function: &'a Function,
    found: Uniformity,
    column_varies: bool,
    levels: Vec<Level>,
    declared_at: BTreeMap<Var, usize>,
}

impl Uniformity {
    pub fn of(function: &Function, varying_parameters: impl IntoIterator<Item = Var>) -> Uniformity {
        Uniformity::analyse(function, varying_parameters.into_iter().collect(), true)
    }

    /// As if all lanes had one `x`, so that only what depends on pixels varies.
    pub fn in_one_column(function: &Function, varying_parameters: &[Var]) -> Uniformity {
        Uniformity::analyse(function, varying_parameters.iter().copied().collect(), false)
    }

    fn analyse(function: &Function, varying: BTreeSet<Var>, column_varies: bool) -> Uniformity {
        let found = Uniformity { varying, divergent: BTreeSet::new() };
        let mut analysis =
            Analysis { function, found, column_varies, levels: Vec::new(), declared_at: BTreeMap::new() };
        loop {
            let before = analysis.found.varying.len() + analysis.found.divergent.len();
            analysis.statements(&function.body);
            if analysis.found.varying.len() + analysis.found.divergent.len() == before {
                return analysis.found;
            }
        }
    }

    /// Whether only some lanes may run what the statement holds.
    pub fn parts_lanes(&self, statement: &Stmt) -> bool {
        match statement {
            Stmt::If { condition, .. } => self.varying.contains(condition),
            Stmt::Block(label, _) => self.divergent.contains(label),
            _ => false,
        }
    }

    pub fn any_varies(&self, vars: impl IntoIterator<Item = Var>) -> bool {
        vars.into_iter().any(|var| self.varying.contains(&var))
    }
}

impl Analysis<'_> {
    fn statements(&mut self, statements: &[Stmt]) {
        for statement in statements {
            match statement {
                Stmt::Let(var, value) => {
                    self.declared_at.insert(*var, self.levels.len());
                    if self.varies(value) {
                        self.found.varying.insert(*var);
                    }
                }
                Stmt::Assign(place, value) => {
                    let var = place.variable().expect("only variables are assigned");
                    if self.found.any_varies(place.indices().chain([*value])) || self.splits(self.declared_at[&var]) {
                        self.found.varying.insert(var);
                    }
                }
                Stmt::Break(label) => {
                    let level = self.levels.iter().rposition(|level| level.label == Some(*label));
                    if self.splits(level.expect("a break is inside its block")) {
                        self.found.divergent.insert(*label);
                    }
                }
                Stmt::If { .. } | Stmt::Loop { .. } => self.nested(statement, None),
                Stmt::Block(label, _) => self.nested(statement, Some(*label)),
            }
        }
    }

    fn nested(&mut self, statement: &Stmt, label: Option<Label>) {
        self.levels.push(Level { label, splits_lanes: self.found.parts_lanes(statement) });
        statement.children().into_iter().for_each(|child| self.statements(child));
        self.levels.pop();
    }

    /// Whether the lanes that entered `level` together may have parted since.
    fn splits(&self, level: usize) -> bool {
        self.levels[level..].iter().any(|level| level.splits_lanes)
    }

    fn varies(&self, value: &Value) -> bool {
        let operands = value.operands();
        let reads_position = match value {
            Value::Literal(_) => return false,
            Value::Apply(operation, _) if operation.name == "len" => return false,
            Value::Apply(operation, _) => {
                operation.kind == Kind::Read || self.column_varies && operation.name == "pos_x"
            }
            other => matches!(other, Value::Call(..)),
        };
        (reads_position && operands.iter().any(|&var| self.function.variable(var).spatial))
            || self.found.any_varies(operands)
    }
}

/// The variables that a counted loop's bounds, an index or an offset is computed from.
///
/// Lane code is much faster when these are uniform, so a helper has a form that assumes so.
pub fn steering_variables(function: &Function) -> BTreeSet<Var> {
    let statements = walk(&function.body);
    let mut steering = BTreeSet::new();
    for statement in &statements {
        match statement {
            Stmt::Loop { latch, .. } => steering.extend(mentioned(latch)),
            Stmt::Let(_, Value::Load(place)) | Stmt::Assign(place, _) => steering.extend(place.indices()),
            Stmt::Let(_, Value::Apply(operation, operands)) if operation.kind == Kind::Read => {
                steering.extend(operands)
            }
            _ => {}
        }
    }
    loop {
        let before = steering.len();
        for statement in statements.iter().rev() {
            let vars = statement.variables();
            let measures = matches!(statement, Stmt::Let(_, Value::Apply(operation, _)) if operation.name == "len");
            if matches!(statement, Stmt::Let(..) | Stmt::Assign(..)) && steering.contains(&vars[0]) && !measures {
                steering.extend(vars);
            }
        }
        if steering.len() == before {
            return steering;
        }
    }
}
