//! The types of the kernel language, and their literals.

use fastrand::Rng;
use std::fmt;

const INTEGERS: [&str; 12] = ["u8", "u8", "i8", "u16", "i16", "u32", "u32", "i32", "i32", "i32", "u64", "i64"];
const FLOATS: [&str; 4] = ["f32", "f32", "f32", "f64"];

#[derive(Clone, PartialEq)]
pub enum Ty {
    Number(String),
    Bool,
    Array(Box<Ty>, usize),
    Tuple(Vec<Ty>),
    /// The struct and the enum with payloads in `src/types.rs`.
    Duo(Box<[Ty; 2]>),
    Choice(Box<[Ty; 2]>),
    Option(Box<Ty>),
}

pub fn pick<T: Clone>(dice: &mut Rng, choices: &[T]) -> T {
    choices[dice.usize(..choices.len())].clone()
}

pub fn one_in(dice: &mut Rng, count: usize) -> bool {
    dice.usize(..count) == 0
}

pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    Vec::from_iter(items.into_iter().map(|item| item.to_string())).join(", ")
}

impl Ty {
    pub fn named(name: &str) -> Ty {
        if name == "bool" { Ty::Bool } else { Ty::Number(name.into()) }
    }

    pub fn integer(dice: &mut Rng) -> Ty {
        Ty::named(pick(dice, &INTEGERS))
    }

    pub fn float(dice: &mut Rng) -> Ty {
        Ty::named(pick(dice, &FLOATS))
    }

    pub fn number(dice: &mut Rng) -> Ty {
        if one_in(dice, 3) { Ty::float(dice) } else { Ty::integer(dice) }
    }

    pub fn pixel(dice: &mut Rng) -> Ty {
        if one_in(dice, 4) { Ty::Array(Box::new(Ty::number(dice)), dice.usize(1..=5)) } else { Ty::number(dice) }
    }

    /// What a kernel may store.
    pub fn element(dice: &mut Rng) -> Ty {
        match dice.usize(..12) {
            0 => Ty::Bool,
            3 if dice.bool() => Ty::Array(Box::new(Ty::Bool), dice.usize(1..=3)),
            1 => Ty::Duo(Box::new([Ty::pixel(dice), if dice.bool() { Ty::Bool } else { Ty::number(dice) }])),
            2 => Ty::Duo(Box::new(std::array::repeat(Ty::number(dice)))),
            _ => Ty::pixel(dice),
        }
    }

    /// What a variable, a param or a helper may hold.
    pub fn local(dice: &mut Rng) -> Ty {
        match dice.usize(..16) {
            0 | 1 => Ty::Option(Box::new(Ty::local(dice))),
            2 => Ty::Choice(Box::new([Ty::local(dice), Ty::number(dice)])),
            3 => Ty::Duo(Box::new([Ty::number(dice), Ty::local(dice)])),
            4 if dice.bool() => Ty::Array(Box::new(Ty::Option(Box::new(Ty::number(dice)))), 2),
            _ => Ty::value(dice),
        }
    }

    /// Whether its parts are places.
    pub fn has_parts(&self) -> bool {
        matches!(self, Ty::Array(..) | Ty::Tuple(_) | Ty::Duo(_))
    }

    pub fn is_enum(&self) -> bool {
        matches!(self, Ty::Choice(_) | Ty::Option(_))
    }

    /// What a scan may carry.
    pub fn value(dice: &mut Rng) -> Ty {
        match dice.usize(..12) {
            0 => Ty::Bool,
            1 => Ty::Array(Box::new(Ty::value(dice)), dice.usize(1..=3)),
            2 => Ty::Tuple(vec![Ty::value(dice), Ty::value(dice)]),
            _ => Ty::element(dice),
        }
    }

    pub fn is_float(&self) -> bool {
        match self {
            Ty::Array(element, _) => element.is_float(),
            _ => self.to_string().starts_with('f'),
        }
    }

    pub fn is_signed(&self) -> bool {
        self.to_string().starts_with('i')
    }

    /// The number of the same width whose name starts with `letter`.
    pub fn twin(&self, letter: char) -> Ty {
        Ty::Number(format!("{letter}{}", &self.to_string()[1..]))
    }

    /// An array, a tuple or a struct with each of its parts written by `part`. None for any other type.
    pub fn assemble(&self, mut part: impl FnMut(usize, &Ty) -> String) -> Option<String> {
        match self {
            Ty::Array(element, length) => Some(format!("[{}]", list((0..*length).map(|index| part(index, element))))),
            Ty::Tuple(fields) => Some(format!("({})", list(fields.iter().enumerate().map(|(at, ty)| part(at, ty))))),
            Ty::Duo(fields) => {
                Some(format!("(Duo {{ first: {}, second: {} }})", part(0, &fields[0]), part(1, &fields[1])))
            }
            _ => None,
        }
    }

    /// One of an enum's variants, with each payload written by `payload`.
    pub fn variant(&self, which: usize, mut payload: impl FnMut(&Ty) -> String) -> String {
        match (self, which) {
            (Ty::Option(inner), 0) => format!("None::<{inner}>"),
            (Ty::Option(inner), _) => format!("Some({})", payload(inner)),
            (Ty::Choice(fields), 0) => format!("Choice::<{}>::Neither", list(&**fields)),
            (Ty::Choice(fields), 1) => format!("Choice::<_, {}>::One({})", fields[1], payload(&fields[0])),
            (Ty::Choice(fields), _) => {
                format!("(Choice::Both {{ left: {}, right: {} }})", payload(&fields[0]), payload(&fields[1]))
            }
            _ => unreachable!("only an enum has variants"),
        }
    }

    /// Without a suffix, so that its type must be inferred.
    pub fn bare_literal(&self, dice: &mut Rng) -> String {
        let floats = ["0.0", "0.1", "0.5", "1.0", "2.0", "3.25", "255.0", "1e-3"];
        pick(dice, if self.is_float() { &floats } else { &["0", "1", "2", "3", "5", "8", "31", "127"] }).into()
    }

    pub fn literal(&self, dice: &mut Rng) -> String {
        if let Some(compound) = self.assemble(|_, part| part.literal(dice)) {
            return compound;
        }
        match (self, dice.usize(..12)) {
            (Ty::Option(_) | Ty::Choice(_), _) => self.variant(dice.usize(..3), |payload| payload.literal(dice)),
            (Ty::Bool, roll) => (roll < 6).to_string(),
            (_, 0) if self.is_float() => format!("{self}::{}", pick(dice, &["MAX", "MIN_POSITIVE", "EPSILON"])),
            (_, 0 | 1) if !self.is_float() => format!("{self}::{}", pick(dice, &["MIN", "MAX"])),
            (_, 2..5) if self.is_float() || self.is_signed() => format!("(-{}{self})", self.bare_literal(dice)),
            _ => format!("{}{self}", self.bare_literal(dice)),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Ty::Number(name) => f.write_str(name),
            Ty::Bool => f.write_str("bool"),
            Ty::Array(element, length) => write!(f, "[{element}; {length}]"),
            Ty::Tuple(fields) => write!(f, "({})", list(fields)),
            Ty::Duo(fields) => write!(f, "Duo<{}>", list(&**fields)),
            Ty::Choice(fields) => write!(f, "Choice<{}>", list(&**fields)),
            Ty::Option(payload) => write!(f, "Option<{payload}>"),
        }
    }
}
