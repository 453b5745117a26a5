//! Statements that change a variable through a reference or a method, and assertions.

use crate::functions::Body;
use crate::types::{Ty, pick};

impl Body<'_> {
    pub fn natural_statement(&mut self, depth: usize) -> String {
        let (place, ty) = if self.dice.bool() { self.mutable() } else { self.place() };
        // Operands come first, since nothing may read the variable while it is borrowed.
        let value = self.expression(&ty, 1);
        let test = self.expression(&Ty::Bool, 1);
        match (&ty, self.dice.usize(..8)) {
            (_, 0) => self.assertion(&test),
            (_, 1) => format!(
                "{{ let (new, test) = ({value}, {test}); let own = &mut {place}; let mut set = |to| if test {{ *own = to }}; set(new); }}"
            ),
            (Ty::Array(element, length), _) if matches!(**element, Ty::Number(_)) => {
                self.array_statement(&place, element, *length)
            }
            (Ty::Option(payload), 2..5) if depth > 0 => {
                let label = self.fresh("'l");
                let rest = self.fresh("rest");
                let ([own], block) = self.with_names([payload], |body| body.loop_block(&label, depth));
                format!("let mut {rest} = {place}; {label}: while let Some({own}) = {rest}.take() {block}")
            }
            (Ty::Option(payload), _) => {
                let new = self.expression(payload, 1);
                let change = pick(
                    self.dice,
                    &["if let Some(own) = &mut #P { *own = new; }", "#P.get_or_insert(new);", "#P.replace(new);"],
                );
                format!("{{ let new = {new}; {} }}", change.replace("#P", &place))
            }
            (Ty::Number(_), 2..5) => {
                format!("{{ let mut other = {value}; order(&mut other, &mut {place}); {place} += other; }}")
            }
            (Ty::Number(_), 5) => {
                format!(
                    "{{ let mut duo = Duo::new({place}, {value}); if {test} {{ duo -= {place}; }} {place} = duo.advance({place}) - duo.second; }}"
                )
            }
            _ => format!("{{ let mut other = {value}; if {test} {{ std::mem::swap(&mut other, &mut {place}); }} }}"),
        }
    }

    fn assertion(&mut self, test: &str) -> String {
        if self.takes_a_risk() {
            return format!("assert!({test}, \"a random assertion\");");
        }
        let byte = self.leaf(&Ty::named("u8"));
        let forms = ["assert!(#B as u32 + 1 > 0);", "assert_ne!(#B | 1, 0);", "if #B / 2 > 200 { unreachable!() }"];
        pick(self.dice, &forms).replace("#B", &format!("({byte})"))
    }

    fn array_statement(&mut self, array: &str, element: &Ty, length: usize) -> String {
        let value = self.expression(element, 1);
        let start = self.index(length);
        let change = match self.dice.usize(..7) {
            0 => "own.reverse();",
            1 => "own[start..].fill(new);",
            2 => "for (i, x) in own.iter_mut().enumerate().rev().skip(start) { *x += new * i as #T; }",
            3 => "own.iter_mut().filter(|x| **x < new).for_each(|x| *x = new - *x);",
            4 => "own[..=start].sort_by_key(|x| *x as i32 & 3);",
            // A NaN's sign is open, and would decide its place.
            _ if element.is_float() => {
                "*own = own.map(|x| if x.is_nan() { -0.0 } else { x }); own.sort_by(#T::total_cmp);"
            }
            5 => "own.sort_unstable();",
            _ => "own.sort_by(|a, b| b.cmp(a));",
        };
        let change = change.replace("#T", &element.to_string());
        format!("{{ let (new, start): (_, usize) = ({value}, {start}); let own = &mut {array}; {change} }}")
    }
}
