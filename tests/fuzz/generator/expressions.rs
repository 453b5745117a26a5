//! Expressions of a wanted type. Each can stand as an operand or a receiver as it is.

use crate::functions::{Body, Helper};
use crate::operations::template;
use crate::types::{Ty, list, one_in, pick};

impl Body<'_> {
    pub fn expression(&mut self, ty: &Ty, depth: usize) -> String {
        let Some(below) = depth.checked_sub(1).filter(|_| !one_in(self.dice, 6)) else { return self.leaf(ty) };
        match self.dice.usize(..30) {
            0 | 1 => {
                let [test, yes, no] = [&Ty::Bool, ty, ty].map(|ty| self.expression(ty, below));
                format!("(if {test} {{ {yes} }} else {{ {no} }})")
            }
            2 => format!("({})", self.matching(|body| body.expression(ty, below))),
            3..6 if !self.helpers.is_empty() => self.call(ty, below),
            6 if depth > 1 => {
                let (label, test) = (self.fresh("'b"), self.expression(&Ty::Bool, below));
                let [early, late] = [(); 2].map(|()| self.expression(ty, below));
                format!("({label}: {{ if {test} {{ break {label} {early}; }} {late} }})")
            }
            7 if matches!(ty, Ty::Number(_)) => self.derived(ty, below),
            8 if matches!(ty, Ty::Number(_)) => self.sum_of_bytes(ty, below),
            23 if matches!(ty, Ty::Number(_)) => self.search(ty, below),
            24..26 if matches!(ty, Ty::Number(_) | Ty::Bool) => self.consumed(ty, below),
            26 => self.through_closure(ty, below),
            27 => self.unwrapped(ty, below),
            28 | 29 => self.of_compound(ty, below),
            _ if ty.is_enum() => self.variant(ty, below),
            _ => ty.assemble(|_, part| self.expression(part, below)).unwrap_or_else(|| self.operation(ty, below)),
        }
    }

    /// A weighted sum of widened bytes. Some fit in 16 bits, and some just do not.
    fn sum_of_bytes(&mut self, ty: &Ty, depth: usize) -> String {
        let wide = pick(self.dice, &["u32", "i32", "i32", "i64"]);
        let [a, b, c] = [(); 3].map(|()| {
            let byte = Ty::named(pick(self.dice, &["u8", "u8", "u8", "i8"]));
            let (value, weight) =
                (self.expression(&byte, depth.min(1)), pick(self.dice, &[1, 1, 2, 64, 127, 128, 129]));
            format!("({value} as {byte} as {wide}) * {weight}")
        });
        let (sign, end) =
            (pick(self.dice, &["+", "+", "-"]), pick(self.dice, &["", " >> 2", " >> 8", " / 3", " % 255"]));
        format!("((({a} + {b} {sign} {c}){end}) as {ty})")
    }

    pub fn operation(&mut self, ty: &Ty, depth: usize) -> String {
        let compared = if one_in(self.dice, 8) { Ty::local(self.dice) } else { Ty::number(self.dice) };
        let template = template(self.dice, ty).replace("#T", &ty.to_string());
        let mut pieces = template.split('@');
        let mut text = format!("({}", pieces.next().unwrap_or_default());
        for piece in pieces {
            let (name, rest) = piece.split_at(piece.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(piece.len()));
            text += &(self.hole(name, ty, &compared, depth) + rest);
        }
        text + ")"
    }

    fn hole(&mut self, name: &str, own: &Ty, compared: &Ty, depth: usize) -> String {
        let ty = match name {
            "L" => return own.bare_literal(self.dice),
            // A divisor.
            "D" if !self.takes_a_risk() => return format!("({} & 63 | 1)", self.expression(own, depth)),
            // A float whose sign and bits are not open.
            "G" => {
                return format!(
                    "({{ let g = {}; if g.is_nan() {{ 0.0 }} else {{ g }} }})",
                    self.hole("F", own, own, depth)
                );
            }
            "T" | "D" => own.clone(),
            "C" => compared.clone(),
            "S" => own.twin('i'),
            "U" => own.twin('u'),
            "N" => Ty::number(self.dice),
            "I" => Ty::integer(self.dice),
            "F" => Ty::float(self.dice),
            name => Ty::named(name),
        };
        self.expression(&ty, depth)
    }

    /// A `match` whose arms are written by `arm`.
    pub fn matching(&mut self, mut arm: impl FnMut(&mut Self) -> String) -> String {
        let (integer, bound) = (Ty::integer(self.dice), self.fresh("m"));
        let [number, flag] = [&integer, &Ty::Bool].map(|ty| self.expression(ty, 1));
        let (subject, patterns) = match self.dice.usize(..3) {
            0 => (format!("{number} & 7"), ["0".into(), "1 | 5".into(), "2..=3".into()]),
            1 => (number, [format!("{bound} @ 9..100 if {bound} & 1 == 0"), "..3".into(), format!("{integer}::MAX")]),
            _ => {
                (format!("({number} % 3, {flag})"), ["(0, true) | (1, false)", "(2, _)", "(_, false)"].map(Into::into))
            }
        };
        let patterns = patterns.into_iter().take(self.dice.usize(1..=3)).chain(["_".into()]);
        format!("match {subject} {{ {} }}", list(patterns.map(|pattern| format!("{pattern} => {}", arm(self)))))
    }

    fn call(&mut self, ty: &Ty, depth: usize) -> String {
        let Helper { name, parameters, result, window } = &pick(self.dice, self.helpers);
        let mut arguments = Vec::new();
        if let Some(wanted) = window {
            let Some(own) = self.windows.iter().find(|own| own.suits(wanted)) else { return self.leaf(ty) };
            arguments.push(own.name.clone());
        }
        arguments.extend(parameters.iter().map(|ty| self.expression(ty, depth)));
        self.convert(format!("{name}({})", list(arguments)), result, ty)
    }

    pub fn leaf(&mut self, ty: &Ty) -> String {
        let alike = Vec::from_iter(self.variables.iter().filter(|variable| variable.ty == *ty));
        match self.dice.usize(..10) {
            0 => return ty.literal(self.dice),
            1..5 if !alike.is_empty() => return pick(self.dice, &alike).name.clone(),
            _ => {}
        }
        let Some((text, own)) = self.read() else { return ty.literal(self.dice) };
        self.convert(text, &own, ty)
    }

    /// Takes a part of a value, and casts it.
    pub fn convert(&mut self, text: String, from: &Ty, to: &Ty) -> String {
        if from == to {
            return text;
        }
        match (from, to) {
            _ if from.is_enum() => self.converted_payload(&text, from, to),
            _ if from.has_parts() => {
                let (part, own) = self.part(text, from);
                self.convert(part, &own, to)
            }
            (_, Ty::Array(element, length)) if one_in(self.dice, 3) => {
                format!("[{}; {length}]", self.convert(text, from, element))
            }
            _ if to.is_enum() => {
                let test = self.convert(text.clone(), from, &Ty::Bool);
                let [one, other] =
                    [(); 2].map(|()| to.variant(self.dice.usize(..3), |part| self.convert(text.clone(), from, part)));
                format!("(if {test} {{ {one} }} else {{ {other} }})")
            }
            _ if to.has_parts() => {
                let part =
                    |at, part: &Ty| if at == 0 { self.convert(text.clone(), from, part) } else { self.leaf(part) };
                to.assemble(part).expect("it has parts")
            }
            (Ty::Bool, _) => format!("({text} as u8 as {to})"),
            (_, Ty::Bool) => format!("({text} as i32 & 2 == 0)"),
            _ => format!("({text} as {to})"),
        }
    }

    /// An element or a field, or else the value itself.
    pub fn part(&mut self, text: String, ty: &Ty) -> (String, Ty) {
        match ty {
            Ty::Array(element, length) => (format!("{text}[{}]", self.index(*length)), (**element).clone()),
            Ty::Tuple(fields) => {
                let field = self.dice.usize(..fields.len());
                (format!("{text}.{field}"), fields[field].clone())
            }
            Ty::Duo(fields) => {
                let field = self.dice.usize(..2);
                (format!("{text}.{}", ["first", "second"][field]), fields[field].clone())
            }
            _ => (text, ty.clone()),
        }
    }

    pub fn index(&mut self, length: usize) -> String {
        if !one_in(self.dice, 4) {
            return self.dice.usize(..length).to_string();
        }
        let integer = Ty::integer(self.dice);
        format!("{} as usize % {}", self.leaf(&integer), length + usize::from(self.takes_a_risk()))
    }
}
