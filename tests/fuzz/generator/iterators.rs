//! Chains of iterator adaptors, and the methods that end them.

use crate::functions::Body;
use crate::types::{Ty, one_in, pick};

/// An iterator over numbers, with the traits that decide whether Rust lets it be reversed.
pub struct Chain {
    pub text: String,
    pub item: Ty,
    has_two_ends: bool,
    knows_length: bool,
}

impl Body<'_> {
    /// A closure that takes copies, so that it may live while the function assigns to its variables.
    ///
    /// `pattern` is its parameter list, with a `#` for each of the parameters.
    pub fn closure(&mut self, pattern: &str, parameters: &[&Ty], result: &Ty) -> String {
        let outer = self.variables.len();
        let helpers = std::mem::take(&mut self.helpers);
        let was_careful = std::mem::replace(&mut self.is_careful, true);
        let mut head = pattern.to_owned();
        let mut names = Vec::new();
        for ty in parameters {
            names.push(self.declare(ty, false));
            head = head.replacen('#', &names[names.len() - 1], 1);
        }
        let mut body = self.expression(result, 1);
        // The result must depend on the parameters, or it would not show their order.
        for (name, ty) in names.into_iter().zip(parameters).filter(|_| matches!(result, Ty::Number(_) | Ty::Bool)) {
            let operator = if *result == Ty::Bool { "^" } else { "-" };
            body = format!("{} {operator} ({body})", self.convert(name, ty, result));
        }
        self.variables.truncate(outer);
        self.helpers = helpers;
        self.is_careful = was_careful;
        format!("move |{head}| {body}")
    }

    fn small_size(&mut self, least: usize) -> String {
        match self.dice.bool() {
            true => self.dice.usize(least..4).to_string(),
            false => format!("{} as usize % 3 + {least}", self.leaf(&Ty::named("u8"))),
        }
    }

    fn source(&mut self) -> Chain {
        let index = Ty::named("i32");
        let (text, item, knows_length) = match self.dice.usize(..6) {
            0 => (format!("({} % 3..{} % 6)", self.leaf(&index), self.leaf(&index)), index, true),
            1 => (format!("(-1i32..={})", self.dice.usize(..3)), index, false),
            2 if let Some(item) = self.list.clone() => ("list.iter().copied()".into(), item, true),
            _ => {
                let item = Ty::number(self.dice);
                let array = Ty::Array(Box::new(item.clone()), self.dice.usize(1..=4));
                (format!("{}.into_iter()", self.leaf(&array)), item, true)
            }
        };
        Chain { text, item, has_two_ends: true, knows_length }
    }

    pub fn chain(&mut self, depth: usize) -> Chain {
        let mut chain = self.source();
        for _ in 0..self.dice.usize(..2 + 2 * depth) {
            chain = self.adapted(chain, depth);
        }
        chain
    }

    fn adapted(&mut self, chain: Chain, depth: usize) -> Chain {
        let Chain { ref text, ref item, has_two_ends, knows_length } = chain;
        let other = Ty::number(self.dice);
        let is_indexed = has_two_ends && knows_length;
        let (call, item, has_two_ends, knows_length) = match self.dice.usize(..14) {
            0 | 1 if has_two_ends => ("rev()".into(), item, true, knows_length),
            2 => (format!("step_by({})", self.small_size(1)), item, is_indexed, knows_length),
            3 | 4 => (
                format!("{}({})", pick(self.dice, &["skip", "take"]), self.small_size(0)),
                item,
                is_indexed,
                knows_length,
            ),
            5 => (format!("filter({})", self.closure("&#", &[item], &Ty::Bool)), item, has_two_ends, false),
            6 => {
                let function = self.closure("#", &[item], &Ty::Option(Box::new(other.clone())));
                (format!("filter_map({function})"), &other, has_two_ends, false)
            }
            7 => {
                let test = self.closure("&#", &[item], &Ty::Bool);
                (format!("{}({test})", pick(self.dice, &["take_while", "skip_while"])), item, false, false)
            }
            8 => {
                let function = self.closure("(#, #)", &[&Ty::named("usize"), item], &other);
                (format!("enumerate().map({function})"), &other, is_indexed, knows_length)
            }
            9 if depth > 0 => {
                let right = self.chain(0);
                let function = self.closure("(#, #)", &[item, &right.item], &other);
                let is_indexed = is_indexed && right.has_two_ends && right.knows_length;
                (format!("zip({}).map({function})", right.text), &other, is_indexed, knows_length && right.knows_length)
            }
            10 if depth > 0 => {
                let second = self.chain(0);
                (
                    format!("chain({}.map(|x| x as {item}))", second.text),
                    item,
                    has_two_ends && second.has_two_ends,
                    false,
                )
            }
            11 if depth > 0 => {
                let inner =
                    pick(self.dice, &["[x, x + x]", "(0..x as u8 % 3).map(move |_| x)", "(x as u8 > 9).then_some(x)"]);
                (format!("flat_map(|x| {inner})"), item, has_two_ends, false)
            }
            _ => (format!("map({})", self.closure("#", &[item], &other)), &other, has_two_ends, knows_length),
        };
        Chain { text: format!("{text}.{call}"), item: item.clone(), has_two_ends, knows_length }
    }

    /// A loop that keeps small integers, of which some fit a byte and some just do not.
    pub fn search(&mut self, ty: &Ty, depth: usize) -> String {
        let (own, [best, at]) = (Ty::integer(self.dice), ["best", "at"].map(|stem| self.fresh(stem)));
        let low = if own.to_string().starts_with('i') { pick(self.dice, &[-128, -3, 0]) } else { 0 };
        let high = pick(self.dice, &[1, 60, 124]);
        let [closer, other] = [(); 2].map(|()| self.expression(&Ty::Bool, depth.min(1)));
        let byte = self.leaf(&Ty::named("u8"));
        let change = pick(self.dice, &["#B.1 = #B.0", "#B = (#B.1, 3)", "#B = #B.max((1, #A))", "#B.1 += 1", "break"]);
        let end = pick(self.dice, &["#B.0 + #B.1", "#B.0 - #B.1", "#B.0.min(#B.1)", "(#B.0 <= #B.1) as u8", "#B.1"]);
        let text = format!(
            "({{ let mut #B = ({low}{own}, 2{own}); for #A in {high}{own}..={} {{ if {closer} ^ ({byte} >> (#A & 7) & 1 == 0) {{ #B.0 = #A; }} else if {other} {{ {change}; }} }} ({end}) as {ty} }})",
            high + 3
        );
        text.replace("#B", &best).replace("#A", &at)
    }

    /// A number or a `bool` from a chain.
    pub fn consumed(&mut self, ty: &Ty, depth: usize) -> String {
        let Chain { text, item, .. } = self.chain(depth.min(1));
        let found = Ty::Option(Box::new(item.clone()));
        let extreme = pick(self.dice, &["min", "max"]);
        let (call, own) = match self.dice.usize(..14) {
            0 => (format!("{}::<{item}>()", pick(self.dice, &["sum", "sum", "product"])), item),
            1 => ("count() as u32".into(), Ty::named("u32")),
            2 => {
                (format!("{}({})", pick(self.dice, &["any", "all"]), self.closure("#", &[&item], &Ty::Bool)), Ty::Bool)
            }
            3 => (format!("find({})", self.closure("&#", &[&item], &Ty::Bool)), found),
            4 => {
                let test = self.closure("#", &[&item], &Ty::Bool);
                (format!("position({test}).map_or(9, |at| at as u8)"), Ty::named("u8"))
            }
            5 if !item.is_float() => (format!("{extreme}()"), found),
            6 => (format!("{extreme}_by_key(|&x| x as i32 & 3)"), found),
            7 => (format!("{extreme}_by(|a, b| (*b as u8 / 4).cmp(&(*a as u8 / 4)))"), found),
            8 if one_in(self.dice, 2) => (pick(self.dice, &["last()", "next()", "nth(1)"]).into(), found),
            9 => (
                format!("enumerate().{extreme}_by_key(|&(_, x)| x as u8 / 4).map_or(9, |(at, _)| at + 1) as u8"),
                Ty::named("u8"),
            ),
            10 => (
                format!("enumerate().map(|(at, x)| (x as u8 / 64, at)).{extreme}().unwrap_or((0, 7)).1 as f32"),
                Ty::named("f32"),
            ),
            11 => (format!("count().min(3) + 1 > {}", self.dice.usize(1..4)), Ty::Bool),
            _ => (format!("fold({}, {})", self.leaf(ty), self.closure("#, #", &[ty, &item], ty)), ty.clone()),
        };
        self.convert(format!("({text}.{call})"), &own, ty)
    }
}
