//! The values that each variable may hold at any time, where they are small integers.

use crate::ir::{Function, Place, Root, Step, Stmt, Value, Var, walk};
use crate::passes::narrow::{Integer, Range};
use syn::{Type, parse_quote};

/// A variable that has grown this often is in a loop that counts, and is given up.
const MOST_ROUNDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// The integer of a mask, which has at least 8 bits and a sign.
    Flag,
    Word,
}

#[derive(Clone, Default, PartialEq)]
pub enum Held {
    /// The placeholder, which is zero.
    #[default]
    Unset,
    Integer {
        range: Range,
        /// Its type is known to have 64 bits.
        is_long: bool,
    },
    Tuple(Vec<Held>),
    Other,
}

pub struct Values(Vec<Held>);

impl Lane {
    pub fn spelt(self) -> Type {
        match self {
            Lane::Flag => parse_quote!(<__S as __hcv::Simd>::Flag),
            Lane::Word => parse_quote!(::core::primitive::u32),
        }
    }
}

impl Held {
    pub fn lane(&self) -> Option<Lane> {
        match *self {
            Held::Integer { range, .. } if Range(-128, 127).holds(range) => Some(Lane::Flag),
            Held::Integer { range, is_long: true } if Range(0, u32::MAX.into()).holds(range) => Some(Lane::Word),
            _ => None,
        }
    }

    /// The path to each integer in it that fits a lane.
    pub fn leaves(&self) -> Vec<(Vec<usize>, Lane)> {
        let Held::Tuple(fields) = self else { return Vec::from_iter(self.lane().map(|lane| (Vec::new(), lane))) };
        let of_field = |(field, held): (usize, &Held)| {
            held.leaves().into_iter().map(move |(path, lane)| ([vec![field], path].concat(), lane))
        };
        fields.iter().enumerate().flat_map(of_field).collect()
    }

    fn either(&self, other: &Held) -> Held {
        match (self, other) {
            (&Held::Integer { range: a, is_long }, &Held::Integer { range: b, is_long: also }) => {
                Held::Integer { range: Range(a.0.min(b.0), a.1.max(b.1)), is_long: is_long || also }
            }
            (Held::Tuple(a), Held::Tuple(b)) => Held::Tuple(a.iter().zip(b).map(|(a, b)| a.either(b)).collect()),
            (Held::Unset, held @ Held::Integer { .. }) | (held @ Held::Integer { .. }, Held::Unset) => {
                held.either(&Held::Integer { range: Range(0, 0), is_long: false })
            }
            (Held::Unset, Held::Tuple(fields)) | (Held::Tuple(fields), Held::Unset) => {
                Held::Tuple(fields.iter().map(|field| field.either(&Held::Unset)).collect())
            }
            (Held::Unset, Held::Unset) => Held::Unset,
            _ => Held::Other,
        }
    }

    fn part(&self, path: &[usize]) -> Held {
        match (self, path) {
            (Held::Tuple(fields), [field, rest @ ..]) => fields.get(*field).map_or(Held::Other, |own| own.part(rest)),
            (_, []) | (Held::Unset, _) => self.clone(),
            _ => Held::Other,
        }
    }

    fn assign(&mut self, steps: &[Step], value: &Held) {
        match (&mut *self, steps) {
            (_, []) => *self = self.either(value),
            (Held::Tuple(fields), [Step::Field(field), rest @ ..]) if *field < fields.len() => {
                fields[*field].assign(rest, value)
            }
            _ => *self = Held::Other,
        }
    }
}

/// The steps of a place, if all lead to fields of tuples.
pub fn fields_of(place: &Place) -> Option<Vec<usize>> {
    place.steps.iter().map(|step| if let Step::Field(field) = *step { Some(field) } else { None }).collect()
}

fn declared_integer(function: &Function, var: Var) -> Option<Integer> {
    function.variable(var).declared_type.as_ref().filter(|ty| !matches!(ty, Type::Array(_))).and_then(Integer::inside)
}

impl Values {
    pub fn of(function: &Function) -> Values {
        let mut values = Values(vec![Held::Unset; function.variables.len()]);
        function.parameters.iter().for_each(|var| values.0[var.0] = Held::Other);
        let statements = walk(&function.body);
        for round in 0.. {
            let before = values.0.clone();
            for statement in &statements {
                match statement {
                    Stmt::Let(var, value) => {
                        let held = values.value(function, *var, value);
                        values.0[var.0] = if round == 0 { held } else { values.0[var.0].either(&held) };
                    }
                    Stmt::Assign(place, value) => {
                        let value = values.held(*value).clone();
                        values.0[place.variable().expect("only variables are assigned").0].assign(&place.steps, &value);
                    }
                    _ => {}
                }
            }
            if values.0 == before {
                break;
            }
            let grown = values.0.iter_mut().zip(before).filter(|(now, before)| round >= MOST_ROUNDS && *now != before);
            grown.for_each(|(now, _)| *now = Held::Other);
        }
        values
    }

    pub fn held(&self, var: Var) -> &Held {
        &self.0[var.0]
    }

    pub fn lane(&self, var: Var) -> Option<Lane> {
        self.held(var).lane()
    }

    /// The lane in which the operation can run on the twins of its operands.
    pub fn operand_lane(&self, function: &Function, var: Var, value: &Value) -> Option<Lane> {
        let Value::Apply(operation, operands) = value else { return None };
        let variable = function.variable(var);
        let is_typed_cast = matches!(operation.name, "cast" | "convert") && variable.declared_type.is_some();
        let has_twin = self.computed(function, var, value).lane().is_some() && self.lane(var).is_some();
        (variable.overload.is_none() && (has_twin || is_typed_cast || value.is_comparison())).then_some(())?;
        let all = operands.iter().chain(has_twin.then_some(&var)).map(|&own| self.held(own).clone());
        all.map(|held| held.lane().and(Some(held))).reduce(|a, b| Some(a?.either(&b?)))??.lane()
    }

    fn value(&self, function: &Function, var: Var, value: &Value) -> Held {
        let variable = function.variable(var);
        let is_long = |var: Var| declared_integer(function, var).is_some_and(|ty| ty.bits == 64);
        let bounded = |is_long| variable.interval.map(|(low, high)| Held::Integer { range: Range(low, high), is_long });
        let held = match value {
            Value::Zero => Some(Held::Unset),
            Value::Literal(like) => variable.literal.as_ref().and_then(|literal| literal.integer()).map(|value| {
                Held::Integer { range: Range(value, value), is_long: like.iter().chain([&var]).copied().any(is_long) }
            }),
            Value::Tuple(fields) => Some(Held::Tuple(fields.iter().map(|&field| self.held(field).clone()).collect())),
            // Only a loop's counter is both mutable and bounded.
            Value::Load(Place { root: Root::Variable(root), steps }) if steps.is_empty() && !variable.mutable => {
                let of_counter = function.variable(*root).mutable.then(|| bounded(is_long(var) || is_long(*root)));
                Some(of_counter.flatten().unwrap_or_else(|| self.held(*root).clone()))
            }
            Value::Load(place) => {
                place.variable().zip(fields_of(place)).map(|(root, path)| self.held(root).part(&path))
            }
            Value::Apply(operation, _) if matches!(operation.name, "len" | "length") => {
                bounded(true).or(Some(Held::Integer { range: Range(0, i32::MAX.into()), is_long: true }))
            }
            // A count has its bounds from the lowering.
            Value::Apply(operation, _) if operation.name == "cast" && is_long(var) && !variable.mutable => {
                bounded(true).or_else(|| Some(self.computed(function, var, value)))
            }
            _ => Some(self.computed(function, var, value)),
        };
        match held.unwrap_or(Held::Other) {
            Held::Integer { range, is_long: was_long } => Held::Integer { range, is_long: was_long || is_long(var) },
            held => held,
        }
    }

    /// The result of an operation on small integers, if no type that holds them can wrap in it.
    fn computed(&self, function: &Function, var: Var, value: &Value) -> Held {
        let Value::Apply(operation, operands) = value else { return Held::Other };
        let integer = |&var: &Var| match *self.held(var) {
            Held::Integer { range, is_long } => Some((range, is_long)),
            _ => None,
        };
        let operands = operands.iter().map(integer).collect::<Option<Vec<_>>>();
        let Some(operands) = operands.filter(|_| function.variable(var).overload.is_none()) else { return Held::Other };
        match (operation.name, &operands[..]) {
            ("cast" | "convert", &[(range, _)]) => match declared_integer(function, var) {
                Some(ty) if ty.range().holds(range) => Held::Integer { range, is_long: ty.bits == 64 },
                _ => Held::Other,
            },
            ("add" | "sub" | "min" | "max", &[(a, is_long), (b, also)]) => {
                let range = match operation.name {
                    "add" => Range(a.0 + b.0, a.1 + b.1),
                    "sub" => Range(a.0 - b.1, a.1 - b.0),
                    _ => Range(a.0.min(b.0), a.1.max(b.1)),
                };
                let is_long = is_long || also;
                // A negative operand shows that the type has a sign.
                let safe = Range(if a.0.min(b.0) < 0 { -128 } else { 0 }, if is_long { u32::MAX.into() } else { 127 });
                if safe.holds(range) { Held::Integer { range, is_long } } else { Held::Other }
            }
            _ => Held::Other,
        }
    }
}
