//! Values as formulas in a kernel's params and position.

use crate::data::number::Number;
use crate::data::ty::{Form, Ty};
use crate::kernel::code::Datum;
use crate::kernel::ir::{Literal, Op};

/// An index into [`Terms::all`]. A term's operands come before it.
pub type Id = usize;

/// What a value changes with: a bit for each axis of the position, and [`TRIP`].
pub type Causes = u8;
pub const TRIP: Causes = 8;
/// The C of a term is written by recursion.
const DEEPEST: usize = 200;

#[derive(Clone, PartialEq)]
pub enum Kind {
    Integer(i128),
    Float(Literal),
    /// An index into [`Terms::constants`].
    Constant(usize),
    /// A param or a table, by its place among the kernel's parameters.
    Argument(usize),
    Position(usize),
    /// The domain's size on an axis.
    Size(usize),
    /// How many trips of the staged loop are over.
    Trip,
    Field(Id, usize),
    Element(Id, Id),
    Apply(Op, Vec<Id>),
    /// One of the two, or anything between them.
    Between(Id, Id),
    /// A counter that goes from the first up to the second, unless it wraps on its way.
    Counter(Id, Id),
}

pub struct Term {
    pub kind: Kind,
    pub ty: &'static Ty,
    /// Otherwise it is uniform: all positions have the same value.
    pub varies: bool,
    pub causes: Causes,
    depth: usize,
}

#[derive(Clone, PartialEq)]
pub enum Value {
    Unknown(Causes),
    Term(Id),
    /// Of an array, a tuple or a struct.
    Parts(Vec<Value>),
    Pos,
}

#[derive(Default)]
pub struct Terms {
    pub all: Vec<Term>,
    pub constants: Vec<Datum>,
}

impl Kind {
    pub fn operands(&self) -> Vec<Id> {
        match *self {
            Kind::Field(whole, _) => vec![whole],
            Kind::Element(a, b) | Kind::Between(a, b) | Kind::Counter(a, b) => vec![a, b],
            Kind::Apply(_, ref operands) => operands.clone(),
            _ => Vec::new(),
        }
    }
}

impl Terms {
    pub fn add(&mut self, kind: Kind, ty: &'static Ty) -> Value {
        let (mut varies, mut causes) = match kind {
            Kind::Position(axis) => (true, 1 << axis),
            Kind::Trip => (false, TRIP),
            _ => (matches!(kind, Kind::Between(..) | Kind::Counter(..)), 0),
        };
        let mut depth = 0;
        for operand in kind.operands() {
            depth = depth.max(self.all[operand].depth + 1);
            varies |= self.all[operand].varies;
            causes |= self.all[operand].causes;
        }
        if depth > DEEPEST {
            return Value::Unknown(causes);
        }
        self.all.push(Term { kind, ty, varies, causes, depth });
        Value::Term(self.all.len() - 1)
    }

    pub fn literal(&mut self, literal: Literal, ty: &'static Ty) -> Value {
        match literal {
            Literal::Bool(flag) => self.add(Kind::Integer(flag.into()), ty),
            Literal::Integer(number) => self.add(Kind::Integer(ty.number().wrapped(number)), ty),
            Literal::Float(..) => self.add(Kind::Float(literal), ty),
        }
    }

    pub fn constant(&mut self, datum: Datum) -> Value {
        let ty = datum.ty;
        if let Some(number) = datum.integer() {
            return self.add(Kind::Integer(number), ty);
        }
        self.constants.push(datum);
        self.add(Kind::Constant(self.constants.len() - 1), ty)
    }

    pub fn causes(&self, value: &Value) -> Causes {
        match value {
            Value::Unknown(causes) => *causes,
            Value::Term(id) => self.all[*id].causes,
            Value::Parts(parts) => self.causes_of_all(parts),
            Value::Pos => 0,
        }
    }

    pub fn causes_of_all(&self, values: &[Value]) -> Causes {
        values.iter().fold(0, |causes, value| causes | self.causes(value))
    }

    pub fn uniform(&self, value: &Value) -> Option<Id> {
        if let Value::Term(id) = *value { (!self.all[id].varies).then_some(id) } else { None }
    }

    pub fn integer(&self, value: &Value) -> Option<i128> {
        if let Kind::Integer(number) = self.all[self.uniform(value)?].kind { Some(number) } else { None }
    }

    /// Whether two terms have one value. Two choices from the same range need not.
    pub fn are_equal(&self, a: Id, b: Id) -> bool {
        let are_alike = match (&self.all[a].kind, &self.all[b].kind) {
            (Kind::Between(..) | Kind::Counter(..), _) => false,
            (Kind::Float(Literal::Float(_, a)), Kind::Float(Literal::Float(_, b))) => a.to_bits() == b.to_bits(),
            (a, b) => a == b,
        };
        a == b || (are_alike && self.all[a].ty == self.all[b].ty)
    }

    pub fn counter(&mut self, [low, high]: &[Value; 2]) -> Value {
        match (low, high) {
            (&Value::Term(low), &Value::Term(high)) if has_range(self.all[low].ty) => {
                self.add(Kind::Counter(low, high), self.all[low].ty)
            }
            _ => Value::Unknown(self.causes(low) | self.causes(high)),
        }
    }

    /// A value that is one of these two.
    pub fn either(&mut self, a: &Value, b: &Value) -> Value {
        match (a, b) {
            _ if a == b => a.clone(),
            (&Value::Term(a), &Value::Term(b)) if self.are_equal(a, b) => Value::Term(a),
            (&Value::Term(a), &Value::Term(b)) if has_range(self.all[a].ty) => {
                self.add(Kind::Between(a, b), self.all[a].ty)
            }
            (Value::Parts(a), Value::Parts(b)) => {
                Value::Parts(a.iter().zip(b).map(|(a, b)| self.either(a, b)).collect())
            }
            _ => Value::Unknown(self.causes(a) | self.causes(b)),
        }
    }

    pub fn apply(&mut self, op: Op, ty: &'static Ty, operands: &[Value]) -> Value {
        let (op, operands) = if op == Op::CastLike { (Op::Cast, &operands[..1]) } else { (op, operands) };
        if let Some(number) = self.folded(op, ty, operands) {
            return self.add(Kind::Integer(number), ty);
        }
        let unknown = Value::Unknown(self.causes_of_all(operands));
        let id = |operand: &Value| if let Value::Term(id) = *operand { Some(id) } else { None };
        let Some(ids) = operands.iter().map(id).collect::<Option<Vec<Id>>>() else { return unknown };
        // An approximate quotient may differ from one place in a program to the next.
        let is_approximate = op == Op::FastDiv && ty.has_floats();
        let is_repeatable = !is_approximate && !matches!(op, Op::Ensure | Op::SameType | Op::SameLength);
        let is_uniform = ids.iter().all(|&id| !self.all[id].varies);
        if is_repeatable && (is_uniform || self.is_bounded(op, ty, &ids)) {
            self.add(Kind::Apply(op, ids), ty)
        } else {
            unknown
        }
    }

    /// What counts the trips of a loop, and indexes an array by them.
    fn folded(&self, op: Op, ty: &Ty, operands: &[Value]) -> Option<i128> {
        let numbers = operands.iter().map(|operand| self.integer(operand)).collect::<Option<Vec<i128>>>()?;
        let number = match (op, &numbers[..]) {
            _ if ty.has_floats() => return None,
            (Op::Add, [a, b]) => a + b,
            (Op::Sub, [a, b]) => a - b,
            (Op::Neg, [a]) => -a,
            (Op::Cast, [a]) => *a,
            (Op::Eq, [a, b]) => (a == b).into(),
            (Op::Lt, [a, b]) => (a < b).into(),
            (Op::Le, [a, b]) => (a <= b).into(),
            _ => return None,
        };
        Some(ty.number().wrapped(number))
    }

    /// Whether `source::ranges` can find the range of this operation from those of its operands.
    fn is_bounded(&self, op: Op, ty: &Ty, operands: &[Id]) -> bool {
        let varies = |index: usize| self.all[operands[index]].varies;
        let is_float = self.all[operands[0]].ty.has_floats();
        has_range(ty)
            && match op {
                Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Neg | Op::Abs | Op::Min | Op::Max | Op::Clamp => true,
                Op::MulAdd | Op::FastMulAdd | Op::FastMulSub | Op::FastDiv | Op::Sqrt | Op::Recip => true,
                Op::Floor | Op::Ceil | Op::Trunc | Op::Round | Op::RoundTiesEven => true,
                Op::Cast | Op::Convert | Op::CastSigned | Op::CastUnsigned | Op::ToBits => true,
                Op::DivEuclid | Op::Rem | Op::RemEuclid | Op::And | Op::Shl | Op::Shr => !is_float && !varies(1),
                _ => false,
            }
    }
}

/// Ranges of integers are computed in 64 bits, where those of narrower types cannot overflow unseen.
fn has_range(ty: &Ty) -> bool {
    matches!(ty.form, Form::Number(number) if !matches!(number, Number::I64 | Number::U64))
}
