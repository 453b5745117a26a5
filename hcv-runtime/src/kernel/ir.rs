//! A function's body as constant data: structured control flow over single operations on numbered variables.
//!
//! The macro writes one [`Function`] for each kernel and helper. It holds no types, so that all instances of a generic
//! function share it. [`Code`](super::code::Code) adds the types, the constants and the helpers of one instance.

use super::Role;
use crate::data::names::key;
use crate::data::ty::Ty;
use std::collections::HashSet;

/// An index into [`Code::types`](super::code::Code::types).
pub type Var = u32;

/// Names a [`Stmt::Block`].
pub type Label = u32;

#[derive(Debug)]
pub struct Function {
    pub parameters: &'static [(Var, Role)],
    /// Declared by the first statement, and holds the return value after the last.
    pub result: Var,
    /// The variables that the user named, in the order of their numbers.
    pub names: &'static [(Var, &'static str)],
    pub body: &'static [Stmt],
}

#[derive(Debug)]
pub enum Stmt {
    Let(Var, Value),
    /// Sets the first variable to the second.
    Assign(Var, Var),
    /// Sets a part of an array or of a tuple.
    Store(Place, Var),
    If {
        condition: Var,
        then: &'static [Stmt],
        otherwise: &'static [Stmt],
    },
    Block(Label, &'static [Stmt]),
    /// Leaves a block. `break`, `continue` and `return` all come to this.
    Break(Label),
    /// Runs `body` and then `latch`, which tests and steps the counter of a `for`, until a `Break` leaves.
    Loop {
        body: &'static [Stmt],
        latch: &'static [Stmt],
        trips: Trips,
    },
}

/// How often a loop runs. A fault must end a long or an open loop, whereas a short one may run out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trips {
    Literal {
        count: u64,
        is_long: bool,
    },
    /// rustc knows the count. `is_long` is the index of a `bool` among the constants.
    Constant {
        is_long: usize,
    },
    Open,
}

#[derive(Clone, Copy, Debug)]
pub enum Value {
    /// The placeholder in a variable that is assigned later.
    Zero,
    /// Nothing assigns to a variable that is defined by a literal.
    Literal(Literal),
    Variable(Var),
    /// A constant, or a part of a constant or of a variable.
    Load(Place),
    // A slice for every operation would slow the user's build. `operands` reads these three alike.
    Unary(Op, Var),
    Binary(Op, Var, Var),
    Nary(Op, &'static [Var]),
    /// An index into [`Code::helpers`](super::code::Code::helpers), and the arguments.
    Call(usize, &'static [Var]),
    Tuple(&'static [Var]),
    Array(&'static [Var]),
    /// An array with this value in every element.
    Repeat(Var),
    /// The struct, or the enum's variant of this name, with placeholders in its fields.
    Variant(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Bool(bool),
    /// It wraps if the user has allowed it to overflow its type.
    Integer(i128),
    /// The number at both precisions, since only rustc knows which is meant.
    Float(f32, f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub root: Root,
    pub steps: &'static [Step],
}

#[derive(Clone, Copy, Debug)]
pub enum Root {
    Variable(Var),
    /// An index into [`Code::constants`](super::code::Code::constants).
    Constant(usize),
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Field(usize),
    /// An element that a pattern matched, so it exists.
    Element(usize),
    /// The same, where 1 is the last.
    ElementFromEnd(usize),
    /// An element that may be out of bounds, which is a fault.
    Index(Var),
    /// A struct's field.
    Named(&'static str),
    /// A field of a variant, which is zero if the enum holds another. In a struct, the first name means nothing.
    Payload(&'static str, &'static str),
    /// Whether the enum holds this variant. It is true of any struct.
    Is(&'static str),
}

/// An operation of the kernel language. `kernel::ops` has a function for each, under the same name in snake case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum Op {
    // Arithmetic. `Total`, `Least` and `Greatest` combine a reduction's items, which may be arrays or tuples.
    Add, Sub, Mul, Div, Rem, Neg, Total, Least, Greatest,
    Abs, Signum, Min, Max, Clamp, Midpoint, DivEuclid, RemEuclid,
    // What `fast_math` allows.
    FastMulAdd, FastMulSub, FastDiv,
    // Comparisons and logic.
    Eq, Ne, Lt, Le, Gt, Ge, Not, And, Or, Xor,
    // Integers.
    UnsignedAbs, AbsDiff, DivCeil, Pow, Isqrt, Ilog2, NextPowerOfTwo,
    IsNegative, IsPositive, IsMultipleOf, IsPowerOfTwo,
    WrappingAddSigned, WrappingDiv, WrappingRem,
    SaturatingAdd, SaturatingAddSigned, SaturatingSub, SaturatingMul, SaturatingAbs, SaturatingNeg,
    // An integer's bits.
    Shl, Shr, WrappingShl, WrappingShr, RotateLeft, RotateRight, SwapBytes, ReverseBits,
    CountOnes, CountZeros, LeadingZeros, LeadingOnes, TrailingZeros, TrailingOnes,
    // Floats.
    MulAdd, Recip, Sqrt, Powi, Copysign, ToDegrees, ToRadians,
    Floor, Ceil, Trunc, Fract, Round, RoundTiesEven,
    IsNan, IsFinite, IsInfinite, IsNormal, IsSignNegative, IsSignPositive,
    // Floats, by way of a helper in `kernel::math`.
    Exp, Exp2, ExpM1, Ln, Log2, Log10, Ln1p, Log, Powf, Cbrt, Hypot,
    Sin, Cos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh,
    // Conversions. `Cast` is `as`, `CastLike` casts to the type of its second operand, and `Convert` is `from`.
    Cast, CastLike, Convert, CastSigned, CastUnsigned, ToBits, FromBits,
    // Reads of a window or a table at x, y and z. The offsets of a `ReadWithin` are proven to be within the radius.
    Read, ReadWithin,
    // The sizes of an array and of a table, and the fields of a `Pos`.
    Len, Width, Height, Depth, PosX, PosY, PosZ, PosWidth, PosHeight, PosDepth,
    // The checked step and the last value of a range under `step_by`.
    RangeStep, RangeLast,
    // What `kernel::ops::compound` explains.
    Ensure, SameType, SameLength, Matches, Length, Item, Holds, AsArray, Rebuilt, Outcome, Renewed,
}

impl Op {
    /// `mul_add` for `MulAdd`.
    #[must_use]
    pub fn name(self) -> String {
        let mut name = String::new();
        for letter in format!("{self:?}").chars() {
            if letter.is_ascii_uppercase() && !name.is_empty() {
                name.push('_');
            }
            name.push(letter.to_ascii_lowercase());
        }
        name
    }

    pub(crate) fn is_cast(self) -> bool {
        matches!(self, Op::Cast | Op::CastLike | Op::Convert)
    }
}

impl Function {
    /// Every statement at any depth, parents first.
    pub(crate) fn statements(&self) -> Vec<&'static Stmt> {
        Stmt::flattened(self.body)
    }

    /// The variables that an `Assign` sets.
    pub(crate) fn assigned(&self) -> HashSet<Var> {
        let target = |statement: &Stmt| if let Stmt::Assign(target, _) = statement { Some(*target) } else { None };
        self.statements().into_iter().filter_map(target).collect()
    }

    pub(crate) fn name_of(&self, var: Var) -> Option<&'static str> {
        let index = self.names.binary_search_by_key(&var, |&(named, _)| named).ok()?;
        Some(self.names[index].1)
    }
}

impl Stmt {
    /// These statements and those inside them, parents first.
    pub(crate) fn flattened(statements: &'static [Stmt]) -> Vec<&'static Stmt> {
        fn collect(statements: &'static [Stmt], all: &mut Vec<&'static Stmt>) {
            for statement in statements {
                all.push(statement);
                for child in statement.children() {
                    collect(child, all);
                }
            }
        }
        let mut all = Vec::new();
        collect(statements, &mut all);
        all
    }

    fn children(&self) -> [&'static [Stmt]; 2] {
        match *self {
            Stmt::If { then, otherwise, .. } => [then, otherwise],
            Stmt::Loop { body, latch, .. } => [body, latch],
            Stmt::Block(_, body) => [body, &[]],
            Stmt::Let(..) | Stmt::Assign(..) | Stmt::Store(..) | Stmt::Break(_) => [&[], &[]],
        }
    }

    /// The variables that the statement itself reads or assigns, which leaves out the one that it defines.
    pub(crate) fn uses(&self) -> Vec<Var> {
        match *self {
            Stmt::Let(_, value) => value.operands(),
            Stmt::Assign(target, source) => vec![target, source],
            Stmt::Store(target, source) => [target.variables(), vec![source]].concat(),
            Stmt::If { condition, .. } => vec![condition],
            Stmt::Block(..) | Stmt::Break(_) | Stmt::Loop { .. } => Vec::new(),
        }
    }
}

impl Value {
    pub(crate) fn operands(&self) -> Vec<Var> {
        match *self {
            Value::Zero | Value::Literal(_) | Value::Variant(_) => Vec::new(),
            Value::Load(place) => place.variables(),
            Value::Variable(var) | Value::Unary(_, var) | Value::Repeat(var) => vec![var],
            Value::Binary(_, left, right) => vec![left, right],
            Value::Nary(_, vars) | Value::Call(_, vars) | Value::Tuple(vars) | Value::Array(vars) => vars.to_vec(),
        }
    }
}

impl Step {
    /// The part of a value of this type that it goes to. None for an index that is a variable, and in an enum.
    pub(crate) fn part(self, ty: &Ty) -> Option<usize> {
        match self {
            Step::Field(index) | Step::Element(index) => Some(index),
            Step::ElementFromEnd(back) => Some(ty.length() - back),
            Step::Named(name) => Some(ty.field_index(name)),
            Step::Payload(variant, name) => ty.variant(key(variant)).is_none().then(|| ty.field_index(name)),
            Step::Index(_) | Step::Is(_) => None,
        }
    }
}

impl Place {
    fn variables(&self) -> Vec<Var> {
        let root = if let Root::Variable(var) = self.root { Some(var) } else { None };
        let indices = self.steps.iter().filter_map(|step| if let Step::Index(var) = step { Some(*var) } else { None });
        root.into_iter().chain(indices).collect()
    }
}
