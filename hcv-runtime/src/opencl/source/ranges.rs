//! Writes the C that computes terms for a box of positions: a uniform term exactly, and the two ends of any other.
//!
//! Each operation on ranges rises or falls with each operand, and so does rounding. Its extremes are therefore at the
//! ends of the operands' ranges, where the kernel's own C computes them. The code clears `fits` wherever that could
//! fail: at an overflow, an infinity or a NaN, or a divisor that may be zero.

use super::module::Module;
use super::operand::Operand;
use super::put;
use super::types::{self, Place};
use super::unit::AXES;
use crate::data::ty::Ty;
use crate::kernel::data::Data;
use crate::kernel::ir::Op;
use crate::opencl::coordinates::terms::{Id, Kind, Term, Terms};
use std::collections::HashMap;

/// The C around it has `low` and `high` for the box, `domain`, `trip`, `fits`, `fault` and each `argumentN`.
pub struct Ranges<'a> {
    module: &'a mut Module,
    terms: &'a Terms,
    /// The C of each uniform term that has been written.
    values: HashMap<Id, Operand>,
    ends: HashMap<Id, [Operand; 2]>,
    names: usize,
    pub text: String,
}

impl<'a> Ranges<'a> {
    pub fn new(module: &'a mut Module, terms: &'a Terms) -> Ranges<'a> {
        Ranges { module, terms, values: HashMap::new(), ends: HashMap::new(), names: 0, text: String::new() }
    }

    /// The least and the greatest value of some terms. Integers become `long`s.
    pub fn span(&mut self, ids: &[Id]) -> [Operand; 2] {
        let samples = Vec::from_iter(ids.iter().flat_map(|&id| self.samples(id)));
        self.extremes(&samples)
    }

    /// A uniform term. An integer becomes a `long`.
    pub fn widened(&mut self, id: Id) -> Operand {
        let value = self.value(id);
        if value.ty.has_floats() { value } else { self.apply(Op::Cast, i64::TY, &[value]) }
    }

    fn define(&mut self, ty: &'static Ty, initialiser: &str) -> Operand {
        self.names += 1;
        put!(self.text, "const {} term{} = {initialiser};", self.module.held(ty, Place::Private), self.names);
        Operand::expression(format!("term{}", self.names), ty)
    }

    fn apply(&mut self, op: Op, ty: &'static Ty, operands: &[Operand]) -> Operand {
        let initialiser = self.module.operation(op, ty, operands, Place::Private);
        self.define(ty, &initialiser)
    }

    fn require(&mut self, condition: String) {
        put!(self.text, "fits &= {condition};");
    }

    fn value(&mut self, id: Id) -> Operand {
        if let Some(value) = self.values.get(&id) {
            return value.clone();
        }
        let terms = self.terms;
        let Term { ref kind, ty, .. } = terms.all[id];
        let text = match *kind {
            Kind::Integer(number) => types::integer(ty.number(), number),
            Kind::Float(literal) => types::literal(ty.number(), types::settled(literal, self.module.denormals)),
            Kind::Constant(index) => self.module.datum(&terms.constants[index], true),
            Kind::Argument(index) => format!("argument{index}"),
            Kind::Size(axis) => format!("domain.{}", AXES[axis]),
            Kind::Trip => "trip".into(),
            Kind::Field(whole, field) => format!("{}.f{field}", self.value(whole)),
            Kind::Element(whole, index) => {
                format!("{}({}, {})", self.module.remedies.element_macro(true), self.value(whole), self.value(index))
            }
            Kind::Apply(op, ref operands) => {
                let operands = Vec::from_iter(operands.iter().map(|&operand| self.value(operand)));
                self.apply(op, ty, &operands).to_string()
            }
            Kind::Position(_) | Kind::Between(..) | Kind::Counter(..) => unreachable!("these vary"),
        };
        self.values.entry(id).or_insert(Operand::expression(text, ty)).clone()
    }

    /// The values of a term among which its extremes are.
    fn samples(&mut self, id: Id) -> Vec<Operand> {
        if !self.terms.all[id].varies {
            return vec![self.widened(id)];
        }
        if !self.ends.contains_key(&id) {
            let ends = self.range(id);
            self.ends.insert(id, ends);
        }
        self.ends[&id].to_vec()
    }

    fn range(&mut self, id: Id) -> [Operand; 2] {
        let terms = self.terms;
        let Term { ref kind, ty, .. } = terms.all[id];
        let samples = match *kind {
            Kind::Position(axis) => {
                return ["low", "high"].map(|end| self.define(i64::TY, &format!("(uint){end}.{}", AXES[axis])));
            }
            Kind::Between(a, b) => [self.samples(a), self.samples(b)].concat(),
            Kind::Counter(first, last) => {
                let [first, last] = [first, last].map(|end| self.samples(end));
                // An end that varies has been checked for overflow.
                if let ([first], [last]) = (&first[..], &last[..]) {
                    self.require(format!("{first} <= {last}"));
                }
                [first, last].concat()
            }
            Kind::Apply(op, ref operands) => self.results(op, ty, operands),
            _ => unreachable!("the others are uniform"),
        };
        let [low, high] = self.extremes(&samples);
        if ty.has_floats() {
            samples.iter().for_each(|sample| self.require(format!("isfinite({sample}) != 0")));
        } else {
            let range = ty.number().range();
            self.require(format!("{low} >= {}l && {high} <= {}l", range.start(), range.end()));
        }
        [low, high]
    }

    fn extremes(&mut self, samples: &[Operand]) -> [Operand; 2] {
        [Op::Min, Op::Max].map(|op| {
            let extreme = samples.iter().cloned().reduce(|a, b| self.apply(op, a.ty, &[a, b]));
            extreme.expect("a range has a sample")
        })
    }

    /// The values of an operation among which its extremes are.
    fn results(&mut self, op: Op, ty: &'static Ty, operands: &[Id]) -> Vec<Operand> {
        let mut samples = Vec::from_iter(operands.iter().map(|&operand| self.samples(operand)));
        let (first, last) = (samples[0].clone(), samples[operands.len() - 1].clone());
        let is_product = matches!(op, Op::Mul | Op::MulAdd | Op::FastMulAdd | Op::FastMulSub);
        let is_square = is_product && operands[0] == operands[1];
        if let ([low, high], true) = (&first[..], is_square || op == Op::Abs) {
            samples[0].push(self.define(low.ty, &format!("{low} > 0 ? {low} : {high} < 0 ? {high} : 0")));
        }
        match op {
            Op::Rem | Op::RemEuclid | Op::And => return self.remainders(op, &first[0], &last[0]),
            Op::Div | Op::FastDiv | Op::DivEuclid | Op::Recip => {
                self.require(format!("{} > 0 || {} < 0", last[0], last[last.len() - 1]));
            }
            Op::Shl | Op::Shr => self.require(format!("(ulong){} < {}", last[0], 8 * ty.size())),
            Op::ToBits => self.require(format!("{} > 0", first[0])),
            _ => {}
        }
        let mut corners = vec![Vec::<Operand>::new()];
        for (index, own) in samples.iter().enumerate() {
            let extended = |corner: &Vec<Operand>| {
                let choices = if is_square && index == 1 { &corner[..1] } else { &own[..] };
                Vec::from_iter(choices.iter().map(|choice| [corner, std::slice::from_ref(choice)].concat()))
            };
            corners = corners.iter().flat_map(extended).collect();
        }
        corners.iter().map(|corner| self.at_corner(op, ty, corner)).collect()
    }

    fn remainders(&mut self, op: Op, lowest: &Operand, by: &Operand) -> Vec<Operand> {
        self.require(format!("{by} > 0"));
        let low = if op == Op::Rem { format!("{lowest} < 0 ? 1 - {by} : 0") } else { "0".into() };
        let high = if op == Op::And { by.to_string() } else { format!("{by} - 1") };
        vec![self.define(i64::TY, &low), self.define(i64::TY, &high)]
    }

    fn at_corner(&mut self, op: Op, ty: &'static Ty, operands: &[Operand]) -> Operand {
        match (operands[0].ty.has_floats(), ty.has_floats()) {
            (_, true) => self.apply(op, ty, operands),
            (true, false) => {
                let narrow = self.apply(op, ty, operands);
                self.apply(Op::Cast, i64::TY, &[narrow])
            }
            (false, false) => self.apply(op, i64::TY, operands),
        }
    }
}
