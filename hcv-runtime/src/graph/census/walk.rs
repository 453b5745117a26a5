//! Goes through statements. It takes one arm of a branch if the condition is known, and otherwise both.

use super::value::{CALL, Causes, Known, PIXEL, VARYING, Value, causes, uneven};
use super::{Argument, Census, Count};
use crate::data::ty::{Form, Ty};
use crate::graph::Stage;
use crate::graph::constants::{self, Constant};
use crate::kernel::Role;
use crate::kernel::code::Code;
use crate::kernel::ir::{self, Label, Literal, Op, Root, Stmt, Var};
use std::sync::Arc;

/// After this many statements, helpers are counted from their tallies.
const MOST_STEPS: usize = 30_000;
/// In additions. A shorter arm runs even if no pixel takes it.
const SHORTEST_GUARDED: f64 = 24.0;

pub struct Walk<'a> {
    pub census: Census,
    pub stage: &'a Stage,
    pub arguments: &'a [Option<Argument<'a>>],
    pub steps: usize,
    /// The loops that are open.
    pub depth: usize,
    /// Values point into these.
    constants: Vec<Arc<[Constant]>>,
}

/// One call of a function.
pub struct Frame {
    pub code: &'static Code,
    pub constants: Arc<[Constant]>,
    pub variables: Vec<Value>,
    /// The conditions of the open branches that may go either way, and how many were open at each variable's `Let`.
    guards: Vec<Causes>,
    guards_at_let: Vec<usize>,
    /// Every variable that was assigned, in order.
    pub assigned: Vec<Var>,
    /// The open blocks that may have been left, with the causes of that.
    pub exits: Vec<(Label, Causes)>,
    /// How far apart the known operands of each comparison were.
    pub gaps: Vec<(Var, f64)>,
}

/// The block that every position leaves, if there is one.
pub type Exit = Option<Label>;

pub fn count(stage: &Stage, arguments: &[Option<Argument>]) -> Census {
    let census = Census::default();
    let mut walk = Walk { census, stage, arguments, steps: 0, depth: 0, constants: Vec::new() };
    let parameters = stage.kernel.inputs.iter().zip(arguments).enumerate();
    let values = parameters.map(|(index, (&(role, ty), argument))| match role {
        Role::Pixel | Role::State => {
            walk.load(ty);
            Value::unknown(PIXEL)
        }
        Role::Table => Value { causes: CALL, known: Known::Table(index) },
        Role::Param => {
            let contents = argument.and_then(|argument| argument.contents);
            // SAFETY: a param's buffer holds one value of its type, and outlives the walk.
            let known = contents.map_or(Known::Nothing, |contents| unsafe { Known::at(contents.as_ptr(), ty) });
            Value { causes: CALL, known }
        }
        Role::Window | Role::Pos => Value::unknown(CALL),
    });
    let values = values.collect();
    walk.call(stage.kernel.code, values);
    if let Some(reduction) = stage.kernel.any_reduction() {
        walk.call(reduction.combiner, vec![Value::unknown(PIXEL); 2]);
    }
    walk.census
}

impl Walk<'_> {
    fn call(&mut self, code: &'static Code, arguments: Vec<Value>) -> Value {
        if self.steps > MOST_STEPS {
            self.census[Count::Words] += Census::from_tally(code)[Count::Words];
            return Value::unknown(PIXEL);
        }
        let mut frame = Frame::new(code, arguments);
        self.constants.push(Arc::clone(&frame.constants));
        self.statements(&mut frame, code.function.body);
        frame.get(code.function.result)
    }

    pub fn statements(&mut self, frame: &mut Frame, statements: &'static [Stmt]) -> Exit {
        statements.iter().find_map(|statement| self.statement(frame, statement))
    }

    fn statement(&mut self, frame: &mut Frame, statement: &'static Stmt) -> Exit {
        self.steps += 1;
        match *statement {
            Stmt::Let(var, value) => {
                frame.variables[var as usize] = self.value(frame, var, value);
                frame.guards_at_let[var as usize] = frame.guards.len();
            }
            Stmt::Assign(target, source) => self.assign(frame, target, frame.get(source), frame.ty(source)),
            Stmt::Store(place, source) => {
                let Root::Variable(var) = place.root else { return None };
                let whole = self.with_part(frame, frame.get(var), frame.ty(var), place.steps, frame.get(source));
                self.assign(frame, var, whole, frame.ty(source));
            }
            Stmt::If { condition, then, otherwise } => return self.branch(frame, condition, [then, otherwise]),
            Stmt::Block(label, body) => return self.block(frame, label, body),
            Stmt::Break(label) => return Some(label),
            Stmt::Loop { body, latch, trips } => return self.repeat(frame, body, latch, trips),
        }
        None
    }

    /// `changed` is the type of the part that gets a new value.
    fn assign(&mut self, frame: &mut Frame, var: Var, value: Value, changed: &Ty) {
        let guards = frame.guards.get(frame.guards_at_let[var as usize]..).unwrap_or_default();
        let condition = guards.iter().copied().reduce(|all, one| all | one);
        // The first arm's value replaces a placeholder, and many choices become a minimum or a maximum.
        let is_placeholder = matches!(frame.get(var), Value { causes: 0, known: Known::Nothing });
        if condition.is_some_and(|causes| causes & VARYING != 0) && !is_placeholder {
            self.simple(changed, 0.5);
        }
        let old = &mut frame.variables[var as usize];
        *old = condition.map_or(value.clone(), |condition| old.either(&value, condition));
        frame.assigned.push(var);
    }

    fn branch(&mut self, frame: &mut Frame, condition: Var, arms: [&'static [Stmt]; 2]) -> Exit {
        let condition = frame.get(condition);
        if let Some(flag) = condition.certain() {
            return self.statements(frame, arms[usize::from(flag == 0.0)]);
        }
        frame.guards.push(condition.causes);
        let exits = arms.map(|arm| {
            let before = self.census;
            let exit = self.statements(frame, arm);
            let work = self.census.additions() - before.additions();
            if !condition.varies() {
                // A row takes only one arm. One that is empty or only leaves is mostly the rare one.
                let is_alone = arms.iter().any(|arm| matches!(arm, [] | [Stmt::Break(_)]));
                self.census.scale_since(&before, if is_alone { 1.0 } else { 0.5 });
            } else if work >= SHORTEST_GUARDED {
                self.census[Count::Guarded] = before[Count::Guarded] + work;
            }
            // Only an arm that is long or that leaves needs a mask of its own.
            self.census[Count::Branches] +=
                f64::from(condition.varies() && (exit.is_some() || work >= SHORTEST_GUARDED));
            exit
        });
        frame.guards.pop();
        frame.exits.extend(exits.iter().flatten().map(|&label| (label, condition.causes | CALL)));
        // Labels rise inwards, and the walk goes on after the innermost block that is left.
        exits[0].zip(exits[1]).map(|(a, b)| a.max(b))
    }

    fn block(&mut self, frame: &mut Frame, label: Label, body: &'static [Stmt]) -> Exit {
        let first = frame.assigned.len();
        let exit = self.statements(frame, body);
        let early = frame.exits.extract_if(.., |(own, _)| *own == label).map(|(_, causes)| causes);
        let Some(causes) = early.reduce(|all, one| all | one) else { return exit.filter(|&own| own != label) };
        frame.forget(first, uneven(causes));
        frame.exits.extend(exit.filter(|&own| own != label).map(|own| (own, causes)));
        None
    }

    fn value(&mut self, frame: &mut Frame, var: Var, value: ir::Value) -> Value {
        let operands = || Vec::from_iter(value.operands().into_iter().map(|var| frame.get(var)));
        if let Some(overload) = frame.code.overload(var) {
            return self.call(overload, operands());
        }
        match value {
            ir::Value::Zero | ir::Value::Variant(_) | ir::Value::Nary(_, []) => Value::CONSTANT,
            ir::Value::Literal(Literal::Bool(flag)) => Value::new(0, Some(flag.into())),
            ir::Value::Literal(Literal::Integer(integer)) => Value::new(0, Some(integer as f64)),
            ir::Value::Literal(Literal::Float(_, float)) => Value::new(0, Some(float)),
            ir::Value::Variable(source) => frame.get(source),
            ir::Value::Load(place) => self.place(frame, place),
            ir::Value::Unary(op, a) => self.operation(frame, var, op, frame.ty(a), &[frame.get(a)]),
            // This is how generic code tests for a NaN.
            ir::Value::Binary(op @ (Op::Eq | Op::Ne), a, b) if a == b && !frame.ty(a).has_floats() => {
                Value::new(0, Some((op == Op::Eq).into()))
            }
            ir::Value::Binary(op, a, b) => self.operation(frame, var, op, frame.ty(a), &[frame.get(a), frame.get(b)]),
            ir::Value::Nary(op, &[first, ..]) => {
                let operands = operands();
                self.operation(frame, var, op, frame.ty(first), &operands)
            }
            ir::Value::Call(call, _) => self.call(frame.code.helpers[call], operands()),
            ir::Value::Tuple(_) | ir::Value::Array(_) => Value::of_parts(operands()),
            ir::Value::Repeat(_) => Value::unknown(causes(&operands())),
        }
    }
}

impl Frame {
    fn new(code: &'static Code, arguments: Vec<Value>) -> Frame {
        let mut variables = vec![Value::CONSTANT; code.types.len()];
        for (&(var, _), argument) in code.function.parameters.iter().zip(arguments) {
            variables[var as usize] = argument;
        }
        Frame {
            code,
            constants: constants::of(code),
            variables,
            guards: Vec::new(),
            guards_at_let: vec![0; code.types.len()],
            assigned: Vec::new(),
            exits: Vec::new(),
            gaps: Vec::new(),
        }
    }

    pub fn ty(&self, var: Var) -> &'static Ty {
        self.code.types[var as usize]
    }

    pub fn get(&self, var: Var) -> Value {
        self.variables[var as usize].clone()
    }

    /// Forgets the values of the variables from this place in `assigned` on, which now have these causes too.
    pub fn forget(&mut self, first: usize, causes: Causes) {
        for &var in &self.assigned[first..] {
            let value = &mut self.variables[var as usize];
            *value = match self.code.types[var as usize].form {
                Form::Table(_) => continue,
                _ => value.either(value, causes),
            };
        }
    }
}
