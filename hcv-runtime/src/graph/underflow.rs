//! Shows that work cannot meet a denormal `f32`, so that a device which flushes them gives the same bits.
//!
//! Each variable gets one set of bounds for all the floats in it. The bounds start from the pixels and params at hand.

use super::{Stage, Work};
use crate::base::error::Result;
use crate::data::Border;
use crate::data::magnitudes::Magnitudes;
use crate::data::number::Number;
use crate::data::ty::Ty;
use crate::kernel::code::{Code, Datum};
use crate::kernel::ir::{Literal, Op, Root, Stmt, Value, Var};
use crate::kernel::{Along, Role};

/// Bounds that still move after this many rounds of a loop may move for ever, as in a decay.
const MOST_ROUNDS: usize = 6;

/// The first stage that may meet a denormal, and that has no `fast_math` to excuse it.
pub fn first_risk(work: &Work) -> Result<Option<&Stage>> {
    let mut buffers = Vec::new();
    for (buffer, source) in work.graph.buffers.iter().zip(&work.sources) {
        buffers.push(match source.as_ref().filter(|_| buffer.ty.has_floats()) {
            Some(source) => {
                let pixels = source.read()?;
                // SAFETY: a run holds that many pixels of this type.
                let of_run = |(first, length)| unsafe { Magnitudes::of_pixels(buffer.ty, first, 0..length) };
                let runs = pixels.runs().map(|(first, length)| of_run((first.cast_const(), length)));
                *source.magnitudes.get_or_init(|| runs.fold(Magnitudes::ZEROS, Magnitudes::or))
            }
            None => Magnitudes::ZEROS,
        });
    }
    for stage in &work.graph.stages {
        let excused = stage.kernel.code.tally.has_fast_math.then_some(Magnitudes::ANY);
        let Some(result) = of_stage(stage, &buffers).or(excused) else { return Ok(Some(stage)) };
        buffers[stage.outputs.clone()].fill(result);
    }
    Ok(None)
}

fn of_datum(datum: &Datum) -> Magnitudes {
    // SAFETY: a datum is one value of its type.
    unsafe { Magnitudes::of_pixels(datum.ty, datum.as_ptr(), 0..1) }
}

/// None, here and below, if a denormal cannot be ruled out.
fn of_stage(stage: &Stage, buffers: &[Magnitudes]) -> Option<Magnitudes> {
    let kernel = stage.kernel;
    let with_state = |state: Magnitudes| {
        let argument = |(input, (role, _)): (&Option<super::Input>, &(Role, _))| match input {
            Some(super::Input { buffer, border: Border::Constant(outside), .. }) => {
                buffers[*buffer].or(Magnitudes::of(*outside)).or(Magnitudes::of((*outside as f32).into()))
            }
            Some(input) => buffers[input.buffer],
            None if *role == Role::State => state,
            None => Magnitudes::ZEROS,
        };
        call(kernel.code, &Vec::from_iter(stage.inputs.iter().zip(kernel.inputs).map(argument)))
    };
    let repeated = |start: Magnitudes, step: &dyn Fn(Magnitudes) -> Option<Magnitudes>| {
        let mut values = [start];
        until_stable(&mut values, |[value]| step(*value).map(|next| *value = value.or(next)))?;
        Some(values[0])
    };
    if let Some(Along::Scan(init)) = kernel.line.as_ref().map(|line| &line.work) {
        return repeated(of_datum(&init()), &with_state);
    }
    let item = with_state(Magnitudes::ZEROS)?;
    let Some(reduction) = kernel.any_reduction() else { return Some(item) };
    repeated(item.or(of_datum(&(reduction.identity)())), &|item| call(reduction.combiner, &[item; 2]))
}

/// Repeats `round` until no bound moves. An upper bound that moves twice is given up, as that of a sum must be.
fn until_stable<T: AsMut<[Magnitudes]> + Clone + PartialEq>(
    values: &mut T,
    mut round: impl FnMut(&mut T) -> Option<()>,
) -> Option<()> {
    for done in 0..MOST_ROUNDS {
        let mut before = values.clone();
        round(values)?;
        if before == *values {
            return Some(());
        }
        for (value, before) in values.as_mut().iter_mut().zip(before.as_mut()).filter(|_| done > 0) {
            *value = if value == before { *value } else { value.unbounded() };
        }
    }
    None
}

fn call(code: &'static Code, arguments: &[Magnitudes]) -> Option<Magnitudes> {
    let mut constants = Vec::new();
    (code.constants)(&mut constants);
    let mut variables = vec![Magnitudes::ZEROS; code.types.len()];
    for (&(var, _), &argument) in code.function.parameters.iter().zip(arguments) {
        variables[var as usize] = argument;
    }
    Frame { code, constants: constants.iter().map(of_datum).collect() }.run(code.function.body, &mut variables)?;
    Some(variables[code.function.result as usize])
}

struct Frame {
    code: &'static Code,
    constants: Vec<Magnitudes>,
}

impl Frame {
    /// Both arms of a branch run, and a variable's bounds only ever widen.
    fn run(&self, statements: &[Stmt], variables: &mut Vec<Magnitudes>) -> Option<()> {
        for statement in statements {
            let (target, value) = match *statement {
                Stmt::Let(var, value) => (var, self.value(var, value, variables)?),
                Stmt::Assign(target, source) => (target, variables[source as usize]),
                Stmt::Store(place, source) => match place.root {
                    Root::Variable(target) => (target, variables[source as usize]),
                    Root::Constant(_) => continue,
                },
                Stmt::If { then, otherwise, .. } => {
                    self.run(then, variables).and(self.run(otherwise, variables))?;
                    continue;
                }
                Stmt::Block(_, body) => {
                    self.run(body, variables)?;
                    continue;
                }
                Stmt::Loop { body, latch, .. } => {
                    until_stable(variables, |variables| self.run(body, variables).and(self.run(latch, variables)))?;
                    continue;
                }
                Stmt::Break(_) => continue,
            };
            if self.ty(target).has_floats() {
                variables[target as usize] = variables[target as usize].or(value);
            }
        }
        Some(())
    }

    fn ty(&self, var: Var) -> &'static Ty {
        self.code.types[var as usize]
    }

    fn value(&self, var: Var, value: Value, variables: &[Magnitudes]) -> Option<Magnitudes> {
        let operands = value.operands();
        let bounds = Vec::from_iter(operands.iter().map(|&operand| variables[operand as usize]));
        if let Some(overload) = self.code.overload(var) {
            return call(overload, &bounds);
        }
        let any = bounds.iter().fold(Magnitudes::ZEROS, |all, &own| all.or(own));
        Some(match value {
            Value::Literal(Literal::Float(single, _)) if self.ty(var).has_singles() => Magnitudes::of(single.into()),
            Value::Literal(Literal::Float(_, double)) => Magnitudes::of(double),
            Value::Load(place) if let Root::Constant(index) = place.root => self.constants[index],
            Value::Call(index, _) => call(self.code.helpers[index], &bounds)?,
            Value::Unary(op, _) | Value::Binary(op, ..) | Value::Nary(op, _) if !only_moves(op) => {
                let result = operation(op, self.ty(operands[0]), &bounds, any);
                let is_safe = |var: Var, bounds: Magnitudes| !self.ty(var).has_singles() || bounds.are_normal();
                let are_safe = operands.iter().zip(&bounds).all(|(&operand, &bounds)| is_safe(operand, bounds));
                (are_safe && is_safe(var, result)).then_some(())?;
                result.rounded(if self.ty(var).holds(Number::F64) { 52 } else { 23 })
            }
            _ => any,
        })
    }
}

#[rustfmt::skip]
fn only_moves(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Read | ReadWithin | Len | Width | Height | Depth | SameType | SameLength | Length | Item | Holds | AsArray
            | Rebuilt | Outcome | Renewed
    )
}

/// `ty` is that of the first operand, and `any` covers all operands.
fn operation(op: Op, ty: &Ty, operands: &[Magnitudes], any: Magnitudes) -> Magnitudes {
    let one = Magnitudes::of(1.0);
    match (op, operands) {
        (_, &[a, ..]) if op.is_cast() && ty.has_floats() && ty.has_channels() => a,
        (_, &[a, ..]) if op.is_cast() => {
            a.or(Magnitudes::integers(8 * ty.widest_number(), !ty.has_channels() || ty.number().is_signed()))
        }
        (Op::Add | Op::Total, &[a, b]) => a.plus(b),
        (Op::Sub | Op::Rem | Op::RemEuclid, &[a, b]) => a.plus(b.signed(true)),
        (Op::Mul, &[a, b]) => a.times(b),
        // The product is checked too, for a device that computes `fma` in steps.
        (Op::MulAdd | Op::FastMulAdd, &[a, b, c]) => a.times(b).plus(c).or(a.times(b)),
        (Op::FastMulSub, &[a, b, c]) => a.times(b).plus(c.signed(true)).or(a.times(b)),
        (Op::Div | Op::FastDiv, &[a, b]) => a.over(b),
        (Op::Recip, &[a]) => one.over(a),
        (Op::Midpoint, &[a, b]) => a.plus(b).times(Magnitudes::of(0.5)),
        (Op::Sqrt, &[a]) => a.root(),
        (Op::Neg | Op::Copysign, &[a, ..]) => a.signed(true),
        (Op::Abs, &[a]) => a.signed(false),
        (Op::Signum, _) => one.signed(true),
        (Op::Fract, &[a]) => a.plus(a.whole().signed(true)),
        (Op::Floor | Op::Ceil | Op::Trunc | Op::Round | Op::RoundTiesEven, &[a]) => a.whole(),
        (Op::Min | Op::Max | Op::Clamp | Op::Least | Op::Greatest, _) => any,
        _ => Magnitudes::ANY,
    }
}
