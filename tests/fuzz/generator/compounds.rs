//! Expressions with closures, arrays' methods, `Option`, enums and `impl` blocks.

use crate::functions::Body;
use crate::types::{Ty, pick};

const CHECKED: [&str; 5] = ["checked_add", "checked_sub", "checked_mul", "checked_div", "checked_rem"];

impl Body<'_> {
    /// Declares names of these types while `write` runs.
    pub fn with_names<const N: usize>(
        &mut self,
        types: [&Ty; N],
        write: impl FnOnce(&mut Self) -> String,
    ) -> ([String; N], String) {
        let outer = self.variables.len();
        let names = types.map(|ty| self.declare(ty, false));
        let text = write(self);
        self.variables.truncate(outer);
        (names, text)
    }

    pub fn through_closure(&mut self, ty: &Ty, depth: usize) -> String {
        let name = self.fresh("f");
        let parameter = Ty::local(self.dice);
        let ([own], body) = self.with_names([&parameter], |body| body.expression(ty, depth));
        let [first, second, test] = [&parameter, &parameter, &Ty::Bool].map(|ty| self.leaf(ty));
        let capture = pick(self.dice, &["", "move "]);
        format!(
            "({{ let {name} = {capture}|{own}: {parameter}| {body}; if {test} {{ {name}({first}) }} else {{ {name}({second}) }} }})"
        )
    }

    pub fn variant(&mut self, ty: &Ty, depth: usize) -> String {
        let Ty::Option(payload) = ty else {
            return ty.variant(self.dice.usize(..3), |part| self.expression(part, depth));
        };
        let is_integer = matches!(**payload, Ty::Number(_)) && !payload.is_float();
        let [a, b] = [(); 2].map(|()| self.expression(payload, depth));
        let test = self.expression(&Ty::Bool, depth);
        let other = self.leaf(ty);
        match self.dice.usize(..8) {
            0..3 if is_integer => format!("{a}.{}({b})", pick(self.dice, &CHECKED)),
            3 => format!("{test}.then(|| {a}).{}({other})", pick(self.dice, &["or", "xor", "and"])),
            4 => format!("{other}.filter({})", self.closure("&#", &[payload], &Ty::Bool)),
            5 => format!("{other}.and_then({})", self.closure("#", &[payload], ty)),
            6 => format!("(|| {{ {other}?; {test}.then_some({a}) }})()"),
            _ => format!("{test}.then_some({a})"),
        }
    }

    /// A value that comes out of an `Option`.
    pub fn unwrapped(&mut self, ty: &Ty, depth: usize) -> String {
        let payload = Ty::number(self.dice);
        let option = self.expression(&Ty::Option(Box::new(payload.clone())), depth);
        let other = self.leaf(ty);
        if self.takes_a_risk() {
            return self.convert(format!("{option}.unwrap()"), &payload, ty);
        }
        let ([own], body) = self.with_names([&payload], |body| body.expression(ty, depth));
        match self.dice.usize(..4) {
            0 => format!("{option}.map(|{own}| {body}).unwrap_or({other})"),
            1 => format!("{option}.map_or_else(|| {other}, |{own}| {body})"),
            2 => format!("(if let Some({own}) = ({option}) {{ {body} }} else {{ {other} }})"),
            _ => {
                let label = self.fresh("'b");
                format!("({label}: {{ let Some({own}) = ({option}) else {{ break {label} {other} }}; {body} }})")
            }
        }
    }

    /// Takes a payload of an enum, and casts it.
    pub fn converted_payload(&mut self, text: &str, from: &Ty, to: &Ty) -> String {
        let other = to.literal(self.dice);
        match from {
            Ty::Option(payload) if self.dice.bool() => self.convert(format!("{text}.unwrap_or_default()"), payload, to),
            Ty::Option(payload) => {
                let own = self.fresh("some");
                format!(
                    "(match {text} {{ Some({own}) => {}, None => {other} }})",
                    self.convert(own.clone(), payload, to)
                )
            }
            Ty::Choice(fields) => {
                let [left, right] = ["left", "right"].map(|stem| self.fresh(stem));
                let one = self.convert(left.clone(), &fields[0], to);
                let both = self.convert(right.clone(), &fields[1], to);
                let first = format!("Choice::Both {{ right: {right}, .. }} if {right} as i32 & 1 == 0 => {both}");
                let second = format!("Choice::One({left}) | Choice::Both {{ left: {left}, .. }} => {one}");
                format!("(match {text} {{ {first}, {second}, Choice::Neither => {other} }})")
            }
            _ => unreachable!("only an enum has payloads"),
        }
    }

    /// A value by way of an array's method, a struct's operator, a cast of an enum or `matches!`.
    pub fn of_compound(&mut self, ty: &Ty, depth: usize) -> String {
        let number = Ty::number(self.dice);
        let length = self.dice.usize(1..=6);
        let array = Ty::Array(Box::new(number.clone()), length);
        let duo = Ty::Duo(Box::new([number.clone(), number.clone()]));
        let [a, b] = [(); 2].map(|()| self.expression(&number, depth));
        let byte = self.leaf(&Ty::named("u8"));
        let (text, own) = match self.dice.usize(..9) {
            0 => {
                let other = Ty::number(self.dice);
                let function = self.closure("#", &[&other], &number);
                (format!("{}.map({function})", self.leaf(&Ty::Array(Box::new(other), length))), array)
            }
            1 => (
                format!(
                    "std::array::from_fn::<_, {length}, _>({})",
                    self.closure("#", &[&Ty::named("usize")], &number)
                ),
                array,
            ),
            2 => (format!("{}.contains(&{a})", self.leaf(&array)), Ty::Bool),
            3 => (format!("alternating_sum(&{})", self.leaf(&array)), number),
            4 => (format!("(Duo::new({a}, {b}) + {} * {})", self.leaf(&duo), self.leaf(&number)), duo),
            5 => (format!("(Duo {{ second: {a}, ..{} }} + Duo::ORIGIN).abs()", self.leaf(&duo)), number),
            6 => (format!("(Mode::of({byte}) as i32)"), Ty::named("i32")),
            7 => (format!("matches!((Mode::of({byte}), {a} < {b}), (Mode::Low, true) | (Mode::High, _))"), Ty::Bool),
            _ => (format!("(Mode::of({byte}) >= Mode::Middle)"), Ty::Bool),
        };
        self.convert(text, &own, ty)
    }
}
