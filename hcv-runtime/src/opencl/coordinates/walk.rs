//! Runs a kernel on formulas, along every path at once, and notes the coordinates of each read of a table.
//!
//! Helpers are entered and short loops are unrolled. Where two paths meet, a variable becomes either of its values.

use super::terms::{Id, Kind, Terms, Value};
use crate::data::names::key;
use crate::data::ty::{Form, Ty};
use crate::kernel::Role;
use crate::kernel::code::Code;
use crate::kernel::data::Data;
use crate::kernel::ir::{self, Label, Op, Place, Root, Step, Stmt, Trips, Var};
use std::collections::{HashMap, HashSet};

/// These bound the time of a walk. A longer kernel spends too little on its reads to gain from knowing them.
const MOST_STEPS: usize = 20_000;
const MOST_UNROLLED: usize = 8;
const LONGEST_ARRAY: usize = 32;

pub struct Read {
    /// The table's place among the kernel's parameters.
    pub table: usize,
    pub at: [Value; 3],
    pub is_in_loop: bool,
}

/// A `for` in the kernel itself that all positions go through together, with bounds that only the run knows.
pub struct SharedLoop {
    pub body: &'static [Stmt],
    /// The counter's lowest value and its highest.
    pub bounds: [Id; 2],
}

#[derive(Default)]
pub struct Walk {
    pub terms: Terms,
    pub reads: Vec<Read>,
    pub shared_loop: Option<SharedLoop>,
    /// Whether a shared loop's reads are wanted for one trip, and not for all.
    by_trips: bool,
    is_in_loop: bool,
    /// The calls, loops and varying branches that are open.
    depth: usize,
    steps: usize,
}

/// One call of a function.
struct Frame {
    code: &'static Code,
    constants: Vec<Value>,
    /// None after a `Break`.
    variables: Option<Vec<Value>>,
    /// For each open block, the variables of the paths that have left it.
    exits: HashMap<Label, Vec<Value>>,
    /// A fault ends a long loop, and the function with it.
    may_end_early: bool,
}

/// The counter of a `for`, its last value, and `Add` or `Sub` for its step of one.
struct Counter(Var, Var, Op);

impl Walk {
    /// None if the kernel is too long, or reads a table that it chooses.
    pub fn of(code: &'static Code, by_trips: bool) -> Option<Walk> {
        let mut walk = Walk { by_trips, ..Walk::default() };
        let argument = |(index, &(var, role)): (usize, &(Var, Role))| match role {
            Role::Param | Role::Table => walk.terms.add(Kind::Argument(index), code.types[var as usize]),
            Role::Pos => Value::Pos,
            Role::Pixel | Role::Window | Role::State => Value::Unknown(0),
        };
        let arguments = code.function.parameters.iter().enumerate().map(argument).collect();
        walk.call(code, arguments)?;
        Some(walk)
    }

    fn call(&mut self, code: &'static Code, arguments: Vec<Value>) -> Option<Value> {
        let mut constants = Vec::new();
        (code.constants)(&mut constants);
        let constants = constants.into_iter().map(|datum| self.terms.constant(datum)).collect();
        let mut variables = vec![Value::Unknown(0); code.types.len()];
        for (&(var, _), argument) in code.function.parameters.iter().zip(arguments) {
            variables[var as usize] = argument;
        }
        let mut frame =
            Frame { code, constants, variables: Some(variables), exits: HashMap::new(), may_end_early: false };
        self.statements(&mut frame, code.function.body)?;
        let result = frame.variables.as_ref().map_or(Value::Unknown(0), |_| frame.get(code.function.result));
        Some(if frame.may_end_early { Value::Unknown(self.terms.causes(&result)) } else { result })
    }

    fn deeper<T>(&mut self, job: impl FnOnce(&mut Walk) -> T) -> T {
        self.depth += 1;
        let result = job(self);
        self.depth -= 1;
        result
    }

    fn statements(&mut self, frame: &mut Frame, statements: &'static [Stmt]) -> Option<()> {
        for statement in statements {
            if frame.variables.is_none() {
                break;
            }
            self.steps += 1 + frame.code.types.len() / 64;
            if self.steps > MOST_STEPS {
                return None;
            }
            self.statement(frame, statement)?;
        }
        Some(())
    }

    fn statement(&mut self, frame: &mut Frame, statement: &'static Stmt) -> Option<()> {
        match *statement {
            Stmt::Let(var, value) => {
                let value = self.value(frame, var, value)?;
                frame.set(var, value);
            }
            Stmt::Assign(target, _) if matches!(frame.ty(target).form, Form::Table(_)) => return None,
            Stmt::Assign(target, source) => frame.set(target, frame.get(source)),
            Stmt::Store(Place { root, steps }, source) => {
                let Root::Variable(var) = root else { return None };
                let whole = self.with_part(frame, frame.get(var), frame.ty(var), steps, &frame.get(source));
                frame.set(var, whole);
            }
            Stmt::If { condition, then, otherwise } => self.branch(frame, condition, then, otherwise)?,
            Stmt::Block(label, body) => {
                self.statements(frame, body)?;
                frame.variables = self.joined(frame.variables.take(), frame.exits.remove(&label));
            }
            Stmt::Break(label) => {
                let left = self.joined(frame.variables.take(), frame.exits.remove(&label));
                frame.exits.extend(left.map(|variables| (label, variables)));
            }
            Stmt::Loop { body, latch, trips } => self.repeat(frame, body, latch, trips)?,
        }
        Some(())
    }

    fn joined(&mut self, a: Option<Vec<Value>>, b: Option<Vec<Value>>) -> Option<Vec<Value>> {
        match (a, b) {
            (Some(a), Some(b)) => Some(a.iter().zip(&b).map(|(a, b)| self.terms.either(a, b)).collect()),
            (a, b) => a.or(b),
        }
    }

    fn branch(
        &mut self,
        frame: &mut Frame,
        condition: Var,
        then: &'static [Stmt],
        otherwise: &'static [Stmt],
    ) -> Option<()> {
        let condition = frame.get(condition);
        if let Some(flag) = self.terms.integer(&condition) {
            return self.statements(frame, if flag == 0 { otherwise } else { then });
        }
        let varying = usize::from(self.terms.uniform(&condition).is_none());
        self.depth += varying;
        let before = frame.variables.clone();
        self.statements(frame, then)?;
        let after_then = std::mem::replace(&mut frame.variables, before);
        self.statements(frame, otherwise)?;
        frame.variables = self.joined(after_then, frame.variables.take());
        self.depth -= varying;
        Some(())
    }

    fn repeat(&mut self, frame: &mut Frame, body: &'static [Stmt], latch: &'static [Stmt], trips: Trips) -> Option<()> {
        let is_first_to_end = !frame.may_end_early;
        frame.may_end_early |= match trips {
            Trips::Literal { is_long, .. } => is_long,
            Trips::Constant { is_long } => self.terms.integer(&frame.constants[is_long]) != Some(0),
            Trips::Open => true,
        };
        for _ in (0..MOST_UNROLLED).filter(|_| trips != Trips::Open) {
            self.deeper(|walk| [body, latch].into_iter().try_for_each(|part| walk.statements(frame, part)))?;
        }
        if frame.variables.is_none() {
            return Some(());
        }
        // One more walk stands for all other trips, so it may assume nothing of what they change.
        let inside = Stmt::flattened(body);
        let counter = counter(frame, latch, &inside, &self.terms);
        let bounds = counter.as_ref().map(|&Counter(counter, last, _)| [frame.get(counter), frame.get(last)]);
        for var in inside.iter().copied().chain(Stmt::flattened(latch)).filter_map(changed) {
            frame.set(var, Value::Unknown(self.terms.causes(&frame.get(var))));
        }
        let (Some(Counter(counter, _, step)), Some([first, last])) = (counter, bounds) else {
            return self.last_trip(frame, body, latch);
        };
        let is_shared = self.by_trips
            && trips == Trips::Open
            && is_first_to_end
            && self.depth == 0
            && frame.exits.is_empty()
            && runs_to_its_end(&inside);
        let Some((from, to)) = self.terms.uniform(&first).zip(self.terms.uniform(&last)).filter(|_| is_shared) else {
            frame.set(counter, self.terms.counter(&if step == Op::Add { [first, last] } else { [last, first] }));
            return self.last_trip(frame, body, latch);
        };
        let trip = self.terms.add(Kind::Trip, u32::TY);
        let trip = self.terms.apply(Op::Cast, frame.ty(counter), &[trip]);
        frame.set(counter, self.terms.apply(step, frame.ty(counter), &[first, trip]));
        self.shared_loop = Some(SharedLoop { body, bounds: if step == Op::Add { [from, to] } else { [to, from] } });
        self.is_in_loop = true;
        self.last_trip(frame, body, latch)?;
        self.is_in_loop = false;
        Some(())
    }

    fn last_trip(&mut self, frame: &mut Frame, body: &'static [Stmt], latch: &'static [Stmt]) -> Option<()> {
        self.deeper(|walk| [body, latch].into_iter().try_for_each(|part| walk.statements(frame, part)))?;
        frame.variables = None;
        Some(())
    }

    fn value(&mut self, frame: &Frame, var: Var, value: ir::Value) -> Option<Value> {
        let (ty, operands) = (frame.ty(var), Vec::from_iter(value.operands().into_iter().map(|var| frame.get(var))));
        if let Some(overload) = frame.code.overload(var) {
            return self.deeper(|walk| walk.call(overload, operands));
        }
        Some(match value {
            ir::Value::Literal(literal) => self.terms.literal(literal, ty),
            ir::Value::Variable(source) => frame.get(source),
            ir::Value::Load(place) => self.load(frame, place),
            ir::Value::Unary(op, first) | ir::Value::Binary(op, first, _) | ir::Value::Nary(op, &[first, ..]) => {
                self.operation(op, ty, frame.ty(first), &operands)?
            }
            ir::Value::Call(call, _) => self.deeper(|walk| walk.call(frame.code.helpers[call], operands))?,
            ir::Value::Tuple(_) | ir::Value::Array(_) if operands.len() <= LONGEST_ARRAY => Value::Parts(operands),
            ir::Value::Repeat(element) if ty.length() <= LONGEST_ARRAY => {
                Value::Parts(vec![frame.get(element); ty.length()])
            }
            ir::Value::Variant(name) => match ty.form {
                Form::Tuple(fields) if ty.variant(key(name)).is_none() => {
                    Value::Parts(vec![Value::Unknown(0); fields.len()])
                }
                _ => Value::Unknown(0),
            },
            _ => Value::Unknown(self.terms.causes_of_all(&operands)),
        })
    }

    fn operation(&mut self, op: Op, ty: &'static Ty, first: &'static Ty, operands: &[Value]) -> Option<Value> {
        let axis_among = |ops: [Op; 3]| ops.iter().position(|&own| own == op).filter(|_| operands[0] == Value::Pos);
        if let Some(axis) = axis_among([Op::PosX, Op::PosY, Op::PosZ]) {
            return Some(self.terms.add(Kind::Position(axis), ty));
        }
        if let Some(axis) = axis_among([Op::PosWidth, Op::PosHeight, Op::PosDepth]) {
            return Some(self.terms.add(Kind::Size(axis), ty));
        }
        match (op, &first.form, operands) {
            (Op::Len | Op::Length, &Form::Array(_, length), _) => {
                return Some(self.terms.add(Kind::Integer(length as i128), ty));
            }
            (Op::Item, Form::Array(..), [array, index]) => return Some(self.element(array, ty, index)),
            (Op::Read, Form::Table(_), [table, x, y, z]) => {
                let Kind::Argument(table) = self.terms.all[self.terms.uniform(table)?].kind else { return None };
                self.reads.push(Read { table, at: [x, y, z].map(Value::clone), is_in_loop: self.is_in_loop });
            }
            _ => {}
        }
        Some(self.terms.apply(op, ty, operands))
    }

    fn load(&mut self, frame: &Frame, Place { root, steps }: Place) -> Value {
        let mut value = match root {
            Root::Variable(var) => frame.get(var),
            Root::Constant(index) => frame.constants[index].clone(),
        };
        let mut ty = match (root, &value) {
            (Root::Variable(var), _) => frame.ty(var),
            (Root::Constant(_), &Value::Term(id)) => self.terms.all[id].ty,
            (Root::Constant(_), _) => unreachable!("a constant is a term"),
        };
        for &step in steps {
            let Some(index) = self.index(frame, ty, step) else { return Value::Unknown(self.terms.causes(&value)) };
            let field = self.terms.integer(&index).unwrap_or(0) as usize;
            value = match (&ty.form, self.terms.uniform(&value)) {
                (Form::Tuple(_), Some(whole)) => self.terms.add(Kind::Field(whole, field), ty.part(field)),
                _ => self.element(&value, ty.part(field), &index),
            };
            ty = ty.part(field);
        }
        value
    }

    /// The part of a value of this type that a step goes to. None for the parts of an enum.
    fn index(&mut self, frame: &Frame, ty: &Ty, step: Step) -> Option<Value> {
        match step {
            Step::Index(var) => Some(frame.get(var)),
            _ => Some(self.terms.add(Kind::Integer(step.part(ty)? as i128), u64::TY)),
        }
    }

    /// `ty` is the element's type. An index that is out of bounds is a fault, and reads the first element.
    fn element(&mut self, whole: &Value, ty: &'static Ty, index: &Value) -> Value {
        let unknown = Value::Unknown(self.terms.causes(whole) | self.terms.causes(index));
        if let Value::Parts(parts) = whole {
            let known = self.terms.integer(index).and_then(|index| parts.get(usize::try_from(index).ok()?));
            let any = || parts.iter().cloned().reduce(|a, b| self.terms.either(&a, &b));
            return known.cloned().or_else(any).unwrap_or(unknown);
        }
        let uniform = self.terms.uniform(whole).zip(self.terms.uniform(index));
        uniform.map_or(unknown, |(whole, index)| self.terms.add(Kind::Element(whole, index), ty))
    }

    /// `whole` after a store of `new` at these steps.
    fn with_part(&mut self, frame: &Frame, whole: Value, ty: &'static Ty, steps: &[Step], new: &Value) -> Value {
        let [step, rest @ ..] = steps else { return new.clone() };
        let unknown = Value::Unknown(self.terms.causes(&whole) | self.terms.causes(new));
        let (Value::Parts(mut parts), Some(index)) = (whole, self.index(frame, ty, *step)) else { return unknown };
        let known = self.terms.integer(&index).map(|index| index as usize).filter(|&index| index < parts.len());
        for (field, part) in parts.iter_mut().enumerate().filter(|(field, _)| known.is_none_or(|own| own == *field)) {
            let stored = self.with_part(frame, part.clone(), ty.part(field), rest, new);
            *part = if known.is_some() { stored } else { self.terms.either(part, &stored) };
        }
        Value::Parts(parts)
    }
}

impl Frame {
    fn ty(&self, var: Var) -> &'static Ty {
        self.code.types[var as usize]
    }

    fn get(&self, var: Var) -> Value {
        self.variables.as_ref().expect("only reachable statements are walked")[var as usize].clone()
    }

    fn set(&mut self, var: Var, value: Value) {
        self.variables.as_mut().expect("only reachable statements are walked")[var as usize] = value;
    }
}

fn changed(statement: &Stmt) -> Option<Var> {
    match *statement {
        Stmt::Assign(var, _) | Stmt::Store(Place { root: Root::Variable(var), .. }, _) => Some(var),
        _ => None,
    }
}

fn counter(frame: &Frame, latch: &[Stmt], body: &[&Stmt], terms: &Terms) -> Option<Counter> {
    use ir::Value::{Binary, Literal};
    let [
        Stmt::Let(_, Binary(Op::Eq, counter, last)),
        Stmt::If { .. },
        ref between @ ..,
        Stmt::Let(next, stepped),
        Stmt::Assign(to, from),
    ] = *latch
    else {
        return None;
    };
    let Binary(op @ (Op::Add | Op::Sub), old, step) = stepped else { return None };
    let is_one = match *between {
        [] => terms.integer(&frame.get(step)) == Some(1),
        [Stmt::Let(own, Literal(ir::Literal::Integer(1)))] => own == step,
        _ => false,
    };
    let is_left_alone = body.iter().all(|own| changed(own).is_none_or(|var| ![counter, last, step].contains(&var)));
    (is_one && is_left_alone && [old, to, from] == [counter, counter, next]).then_some(Counter(counter, last, op))
}

/// Whether nothing leaves a loop from its body: no `Break`, and no inner loop that a fault would end.
fn runs_to_its_end(body: &[&Stmt]) -> bool {
    let label = |statement: &&Stmt| if let Stmt::Block(label, _) = statement { Some(*label) } else { None };
    let own = HashSet::<Label>::from_iter(body.iter().filter_map(label));
    body.iter().all(|statement| match statement {
        Stmt::Break(label) => own.contains(label),
        Stmt::Loop { trips, .. } => matches!(trips, Trips::Literal { is_long: false, .. }),
        _ => true,
    })
}
