//! Goes through statements along every path at once. Where two paths meet, a variable becomes either of its values.

use super::operations::{Arithmetic, narrowed, opposite};
use super::range::Range;
use super::value::{MOST_PARTS, Value, count_parts, is_number};
use super::{Hazards, Reach};
use crate::data::names::key;
use crate::data::ty::{Form, Ty};
use crate::graph::argument::Argument;
use crate::graph::constants::{self, Constant};
use crate::graph::{Region, Stage};
use crate::kernel::Role;
use crate::kernel::code::Code;
use crate::kernel::ir::{self, Label, Literal, Op, Root, Stmt, Var};
use std::sync::Arc;

/// Loops of up to this many trips are unrolled, until the walk has taken this many steps.
pub const MOST_UNROLLED: usize = 8;
const MOST_UNROLLED_STEPS: usize = 50_000;
/// After this many steps, helpers are no longer entered.
const MOST_STEPS: usize = 400_000;
/// A `for` with more trips counts as running for long.
const MOST_TRIPS: f64 = 65536.0;

pub struct Walk<'a> {
    pub stage: &'a Stage,
    pub arguments: &'a [Option<Argument<'a>>],
    pub reaches: Vec<Option<Reach>>,
    pub hazards: Hazards,
    positions: &'a Region,
    /// For the next loop. Those inside a loop have the usual limit.
    most_unrolled: usize,
    steps: usize,
    /// Values point into these.
    constants: Vec<Arc<[Constant]>>,
}

/// One call of a function.
pub struct Frame {
    code: &'static Code,
    pub constants: Arc<[Constant]>,
    /// None where no path leads.
    variables: Option<Vec<Value>>,
    /// The paths that have left an open block, with their variables.
    exits: Vec<(Label, Vec<Value>)>,
}

impl<'a> Walk<'a> {
    /// There is at least one position.
    pub fn over(
        stage: &'a Stage,
        arguments: &'a [Option<Argument>],
        positions: &'a Region,
        most_unrolled: usize,
    ) -> Walk<'a> {
        let reaches = vec![None; arguments.len()];
        let hazards = Hazards::default();
        let mut walk =
            Walk { stage, arguments, reaches, hazards, positions, most_unrolled, steps: 0, constants: Vec::new() };
        let parameters = stage.kernel.inputs.iter().zip(arguments).enumerate();
        let values = parameters.map(|(index, (&(role, ty), argument))| match role {
            Role::Table => Value::Table(index),
            Role::Pos => Value::Pos,
            // SAFETY: a param's buffer holds one value of its type, and outlives the walk.
            Role::Param if let Some(Argument { contents: Some(own), .. }) = argument => unsafe {
                Value::at(own.as_ptr(), ty)
            },
            _ => Value::Any,
        });
        walk.call(stage.kernel.code, values.collect());
        walk
    }

    fn call(&mut self, code: &'static Code, arguments: Vec<Value>) -> Value {
        if self.steps > MOST_STEPS {
            self.note(&Value::Any, Reach::default());
            self.hazards = Hazards { may_fault: true, may_run_long: true };
            return Value::Any;
        }
        let mut variables = vec![Value::Any; code.types.len()];
        for (&(var, _), argument) in code.function.parameters.iter().zip(arguments) {
            variables[var as usize] = argument;
        }
        let mut frame = Frame { code, constants: constants::of(code), variables: Some(variables), exits: Vec::new() };
        self.constants.push(Arc::clone(&frame.constants));
        self.statements(&mut frame, code.function.body);
        frame.variables.map_or(Value::Any, |variables| variables[code.function.result as usize].clone())
    }

    fn statements(&mut self, frame: &mut Frame, statements: &'static [Stmt]) {
        for (index, statement) in statements.iter().enumerate() {
            if frame.variables.is_none() {
                return;
            }
            self.steps += 1;
            match *statement {
                Stmt::Let(var, value) => {
                    let value = self.value(frame, var, value);
                    frame.set(var, value);
                }
                Stmt::Assign(target, source) => frame.set(target, frame.get(source)),
                Stmt::Store(place, source) => {
                    let Root::Variable(var) = place.root else { unreachable!("nothing stores to a constant") };
                    let whole = self.with_part(frame, frame.get(var), frame.ty(var), place.steps, &frame.get(source));
                    frame.set(var, whole);
                }
                Stmt::If { condition, then, otherwise } => {
                    self.branch(frame, condition, statements[..index].last(), [then, otherwise]);
                }
                Stmt::Block(label, body) => {
                    self.statements(frame, body);
                    let left = frame.exits.extract_if(.., |(own, _)| *own == label).map(|(_, variables)| variables);
                    frame.variables = left.chain(frame.variables.take()).reduce(joined);
                }
                Stmt::Break(label) => frame.exits.extend(frame.variables.take().map(|variables| (label, variables))),
                Stmt::Loop { body, latch, .. } => {
                    let most_unrolled = std::mem::replace(&mut self.most_unrolled, MOST_UNROLLED);
                    self.repeat(frame, body, latch, most_unrolled);
                    self.most_unrolled = most_unrolled;
                }
            }
        }
    }

    fn branch(&mut self, frame: &mut Frame, condition: Var, before: Option<&Stmt>, arms: [&'static [Stmt]; 2]) {
        if let Some(flag) = frame.range(condition).only() {
            return self.statements(frame, arms[usize::from(flag == 0)]);
        }
        self.steps += frame.code.types.len() / 32;
        let start = frame.variables.clone();
        let ends = [(true, start.clone()), (false, start)].map(|(holds, start)| {
            frame.variables = start;
            if let Some(&Stmt::Let(var, ir::Value::Binary(op @ (Op::Lt | Op::Le | Op::Gt | Op::Ge), a, b))) = before
                && var == condition
                && is_number(frame.ty(a))
            {
                frame.narrow(op, holds, [a, b]);
            }
            self.statements(frame, arms[usize::from(!holds)]);
            frame.variables.take()
        });
        frame.variables = ends.into_iter().flatten().reduce(joined);
    }

    fn repeat(&mut self, frame: &mut Frame, body: &'static [Stmt], latch: &'static [Stmt], most_unrolled: usize) {
        let counter = match *latch {
            [Stmt::Let(_, ir::Value::Binary(Op::Eq, counter, last)), ..] => {
                Some((counter, frame.range(counter), frame.range(last)))
            }
            _ => None,
        };
        let trips = counter.map(|(_, first, last)| last.minus(first).magnitude() + 1.0);
        let exits = frame.exits.len();
        let mut done = 0;
        // A loop with no counter goes on for as long as all positions certainly do.
        while frame.variables.is_some()
            && self.steps < MOST_UNROLLED_STEPS
            && match trips {
                Some(trips) => trips <= most_unrolled as f64 && (done as f64) < trips,
                None => done < MOST_UNROLLED || frame.exits.len() == exits,
            }
        {
            [body, latch].into_iter().for_each(|part| self.statements(frame, part));
            done += 1;
        }
        if frame.variables.is_none() || trips.is_some_and(|trips| done as f64 >= trips) {
            frame.variables = None;
            return;
        }
        // One more walk stands for all other trips, so it may assume nothing of what they change.
        self.hazards.may_run_long |= trips.is_none_or(|trips| trips > MOST_TRIPS);
        for statement in [body, latch].into_iter().flat_map(Stmt::flattened) {
            if let Stmt::Assign(var, _) | Stmt::Store(ir::Place { root: Root::Variable(var), .. }, _) = *statement {
                frame.set(var, Value::Any);
            }
        }
        if let Some((counter, first, last)) = counter {
            frame.set(counter, Value::Number(first.either(last)));
        }
        [body, latch].into_iter().for_each(|part| self.statements(frame, part));
        frame.variables = None;
    }

    fn value(&mut self, frame: &Frame, var: Var, value: ir::Value) -> Value {
        let ty = frame.ty(var);
        let operands = || Vec::from_iter(value.operands().into_iter().map(|var| frame.get(var)));
        if let Some(overload) = frame.code.overload(var) {
            return self.call(overload, operands());
        }
        match value {
            ir::Value::Zero => Value::Zeros,
            ir::Value::Literal(Literal::Bool(flag)) => Value::Number(Range::point(flag.into())),
            ir::Value::Literal(Literal::Integer(integer)) if !ty.has_floats() => {
                Value::Number(Range::integer(ty, integer))
            }
            ir::Value::Literal(Literal::Float(single, double)) if ty.has_floats() => {
                Value::Number(Range::float(ty, if ty.size() == 4 { single.into() } else { double }))
            }
            ir::Value::Variable(source) => frame.get(source),
            ir::Value::Load(place) => self.load(frame, place),
            ir::Value::Unary(op, a) => self.operation(frame, ty, op, &[a]),
            ir::Value::Binary(op, a, b) => self.operation(frame, ty, op, &[a, b]),
            ir::Value::Nary(op, vars @ [_, ..]) => self.operation(frame, ty, op, vars),
            ir::Value::Call(call, _) => self.call(frame.code.helpers[call], operands()),
            ir::Value::Tuple(vars) | ir::Value::Array(vars) if vars.len() <= MOST_PARTS => {
                Value::Parts(operands().into())
            }
            ir::Value::Repeat(each) if ty.length() <= MOST_PARTS => {
                Value::Parts(vec![frame.get(each); ty.length()].into())
            }
            ir::Value::Variant(name) if count_parts(ty) > 0 && ty.variant(key(name)).is_none() => Value::Zeros,
            _ => Value::Any,
        }
    }

    fn operation(&mut self, frame: &Frame, ty: &'static Ty, op: Op, vars: &[Var]) -> Value {
        let (first, own) = (frame.ty(vars[0]), frame.get(vars[0]));
        let number = |size: usize| Value::Number(Range::point(size as f64));
        let axis_among = |ops: [Op; 3]| ops.iter().position(|&own| own == op);
        if let (Some(axis), Value::Pos) = (axis_among([Op::PosX, Op::PosY, Op::PosZ]), &own) {
            return Value::Number(Range::position(axis, &self.positions[axis]));
        }
        if let (Some(axis), Value::Pos) = (axis_among([Op::PosWidth, Op::PosHeight, Op::PosDepth]), &own) {
            return number(self.stage.domain.axes()[axis]);
        }
        if let (Some(axis), Some(table)) = (axis_among([Op::Width, Op::Height, Op::Depth]), self.table(&own)) {
            return number(table.shape.axes()[axis]);
        }
        match (op, &first.form) {
            (Op::Len | Op::Length, &Form::Array(_, length)) => number(length),
            (Op::Length, _) => self.slice_length(&own).map_or(Value::Any, number),
            (Op::Item, Form::Array(..)) => self.element(&own, first, &frame.get(vars[1])),
            (Op::Item, _) => self.item(&own, &frame.get(vars[1])),
            (Op::ReadWithin, _) => Value::Any,
            (Op::Read, _) => self.read(first, &own, &[1, 2, 3].map(|axis| frame.get(vars[axis]))),
            (Op::Outcome, _) if ty != first => Value::Parts([own, Value::Any, Value::Any].into()),
            (Op::Outcome, _) | (Op::AsArray, Form::Array(..)) => own,
            (Op::Renewed, _) if first == Ty::UNIT => frame.get(vars[1]),
            (Op::Renewed, _) => own.part(0),
            (Op::Holds, Form::Array(..)) => number(1),
            (Op::Rebuilt, Form::Array(..)) => frame.get(vars[1]),
            _ if is_number(first) => {
                let mut operands = [Range::point(0.0); 3];
                operands.iter_mut().zip(vars).for_each(|(operand, &var)| *operand = frame.range(var));
                let is_square = vars.get(1) == Some(&vars[0]);
                let arithmetic = Arithmetic { op, ty, first, operands: &operands[..vars.len().min(3)], is_square };
                self.hazards.may_fault |= arithmetic.may_fault();
                arithmetic.result().filter(|_| is_number(ty)).map_or(Value::Any, Value::Number)
            }
            _ => {
                self.hazards.may_fault |= matches!(op, Op::Clamp | Op::Div | Op::Rem);
                Value::Any
            }
        }
    }
}

fn joined(mut a: Vec<Value>, b: Vec<Value>) -> Vec<Value> {
    a.iter_mut().zip(&b).for_each(|(a, b)| *a = a.either(b));
    a
}

impl Frame {
    pub fn ty(&self, var: Var) -> &'static Ty {
        self.code.types[var as usize]
    }

    pub fn get(&self, var: Var) -> Value {
        self.variables.as_ref().expect("only reachable statements are walked")[var as usize].clone()
    }

    fn range(&self, var: Var) -> Range {
        self.get(var).range(self.ty(var))
    }

    fn set(&mut self, var: Var, value: Value) {
        self.variables.as_mut().expect("only reachable statements are walked")[var as usize] = value;
    }

    /// Takes in whether a comparison holds. One that fails says nothing of one operand if the other is a NaN.
    fn narrow(&mut self, op: Op, holds: bool, vars: [Var; 2]) {
        let old @ [a, b] = vars.map(|var| self.range(var));
        let new = narrowed(if holds { op } else { opposite(op) }, a, b, self.ty(vars[0]).has_floats());
        for own in (0..2).filter(|&own| holds || !old[1 - own].may_be_nan) {
            self.set(vars[own], Value::Number(Range { may_be_nan: old[own].may_be_nan && !holds, ..new[own] }));
        }
    }
}
