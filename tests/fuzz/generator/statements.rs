//! Bindings, assignments, branches and loops. Every loop has a small bound.

use crate::functions::{Body, Variable};
use crate::types::{Ty, one_in, pick};

impl Body<'_> {
    pub fn statement(&mut self, depth: usize) -> String {
        if one_in(self.dice, 4) {
            return self.natural_statement(depth);
        }
        match self.dice.usize(..if depth == 0 { 7 } else { 14 }) {
            0 | 1 => self.binding(),
            2..6 => self.assignment(),
            6 if depth == 0 || !self.loops.is_empty() || one_in(self.dice, 2) => self.jump(),
            6 | 7 => format!("if {} {}", self.expression(&Ty::Bool, 2), self.block(depth)),
            8 => format!("if {} {} else {}", self.expression(&Ty::Bool, 2), self.block(depth), self.block(depth)),
            9 => self.matching(|body| body.block(1)),
            10 => self.open_loop(depth),
            _ => self.for_loop(depth),
        }
    }

    pub fn block(&mut self, depth: usize) -> String {
        let (outer, mut text) = (self.variables.len(), String::from("{\n"));
        for _ in 0..self.dice.usize(..3) {
            text += &(self.statement(depth - 1) + "\n");
        }
        text += &self.assignment();
        self.variables.truncate(outer);
        text + "\n}"
    }

    pub fn declare(&mut self, ty: &Ty, is_mutable: bool) -> String {
        let name = self.fresh("v");
        self.variables.push(Variable { name: name.clone(), ty: ty.clone(), is_mutable });
        if is_mutable { format!("mut {name}") } else { name }
    }

    pub fn binding(&mut self) -> String {
        let ty = Ty::local(self.dice);
        let (value, is_mutable) = (self.expression(&ty, 2), !one_in(self.dice, 3));
        let parts = one_in(self.dice, 4).then(|| ty.assemble(|_, part| self.declare(part, is_mutable))).flatten();
        match (parts, self.dice.usize(..8)) {
            (Some(pattern), _) => format!("let {pattern} = {value};"),
            (None, 0) => {
                let (test, other) = (self.expression(&Ty::Bool, 1), self.expression(&ty, 1));
                let name = self.declare(&ty, false);
                format!("let {name}; if {test} {{ {name} = {value}; }} else {{ {name} = {other}; }}")
            }
            (None, 1) => {
                let name = self.fresh("C");
                self.variables.push(Variable { name: name.clone(), ty: ty.clone(), is_mutable: false });
                format!("const {name}: {ty} = {};", ty.literal(self.dice))
            }
            (None, 2..5) => format!("let {}: {ty} = {value};", self.declare(&ty, is_mutable)),
            (None, _) => format!("let {} = {value};", self.declare(&ty, is_mutable)),
        }
    }

    pub fn mutable(&mut self) -> (String, Ty) {
        let targets = Vec::from_iter(self.variables.iter().filter(|variable| variable.is_mutable));
        let Variable { name, ty, .. } = pick(self.dice, &targets).clone();
        (name, ty)
    }

    /// A mutable variable, or mostly a part of one.
    pub fn place(&mut self) -> (String, Ty) {
        let (mut place, mut ty) = self.mutable();
        while ty.has_parts() && !one_in(self.dice, 5) {
            (place, ty) = self.part(place, &ty);
        }
        (place, ty)
    }

    /// Moves values unchanged, which compilers treat apart from computed ones. None if it finds no two places alike.
    fn exchange(&mut self) -> Option<String> {
        if let (array, Ty::Array(_, length)) = self.mutable()
            && one_in(self.dice, 3)
        {
            let [first, second] = [(); 2].map(|()| self.index(length));
            return Some(format!("{{ let (i, j) = ({first}, {second}); {array}.swap(i, j); }}"));
        }
        let (first, ty) = self.place();
        let (second, _) = (0..8).map(|_| self.place()).find(|(place, own)| *own == ty && *place != first)?;
        let last = if self.dice.bool() { first.clone() } else { self.expression(&ty, 1) };
        Some(format!("({first}, {second}) = ({second}, {last});"))
    }

    fn assignment(&mut self) -> String {
        if let Some(exchange) = one_in(self.dice, 3).then(|| self.exchange()).flatten() {
            return exchange;
        }
        let (place, ty) = self.place();
        let operators: &[&str] = match ty {
            Ty::Number(_) if ty.is_float() => &["=", "+=", "+=", "+=", "-=", "*="],
            Ty::Number(_) => &["=", "+=", "+=", "+=", "-=", "*=", "^=", "^=", "|=", ">>="],
            Ty::Bool => &["=", "^=", "&="],
            _ => &["="],
        };
        format!("{place} {} {};", pick(self.dice, operators), self.expression(&ty, 2))
    }

    fn jump(&mut self) -> String {
        let jump = if self.loops.is_empty() || one_in(self.dice, 6) {
            format!("return {}", self.expression(&self.result.clone(), 1))
        } else {
            let label = if self.dice.bool() { pick(self.dice, &self.loops) } else { String::new() };
            format!("{} {label}", pick(self.dice, &["break", "continue"]))
        };
        format!("if {} {{ {jump}; }}", self.expression(&Ty::Bool, 1))
    }

    pub fn loop_block(&mut self, label: &str, depth: usize) -> String {
        self.loops.push(label.into());
        let block = self.block(depth);
        self.loops.pop();
        block
    }

    fn loop_over(&mut self, label: &str, item: &Ty, items: &str, depth: usize) -> String {
        let outer = self.variables.len();
        let pattern = self.declare(item, false);
        let block = self.loop_block(label, depth);
        self.variables.truncate(outer);
        format!("{label}: for {pattern} in {items} {block}")
    }

    fn open_loop(&mut self, depth: usize) -> String {
        let (label, fuel) = (self.fresh("'l"), self.fresh("fuel"));
        // A counter that starts the same in all lanes stays uniform.
        let start = if one_in(self.dice, 3) { "5u8".into() } else { self.expression(&Ty::named("u8"), 1) };
        let test = self.expression(&Ty::Bool, 1);
        let turn = format!("{fuel} -= 1; {}", self.loop_block(&label, depth));
        let open = match self.dice.bool() {
            true => format!("while {fuel} > 0 && ({test} || {fuel} > 2) {{ {turn} }}"),
            false => format!("loop {{ if {fuel} == 0 {{ break; }} {turn} }}"),
        };
        format!("let mut {fuel} = {start} % 6; {label}: {open}")
    }

    fn for_loop(&mut self, depth: usize) -> String {
        let (label, outer, offsets) = (self.fresh("'l"), self.variables.len(), self.offsets.len());
        let radius = self.windows.first().map(|window| pick(self.dice, &window.radius)).filter(|_| self.dice.bool());
        let mut ty = if radius.is_some() { Ty::named("i32") } else { Ty::integer(self.dice) };
        let mut items = match (&radius, self.dice.usize(..7)) {
            (Some(radius), _) => format!("(-{radius}..={radius} as i32)"),
            (_, 0) => format!("(0..{} % 5)", self.expression(&ty, 1)),
            (_, 1) => format!("({} & 3..={} & 5)", self.expression(&ty, 1), self.expression(&ty, 1)),
            (_, 2) => format!("({ty}::MAX - 2..={ty}::MAX)"),
            (_, 4) => {
                let chain = self.chain(1);
                return self.loop_over(&label, &chain.item, &chain.text, depth);
            }
            (_, 3) => {
                ty = Ty::value(self.dice);
                format!("{}.into_iter()", self.expression(&Ty::Array(Box::new(ty.clone()), 3), 1))
            }
            _ => format!("({}{ty}..{})", self.dice.usize(..3), pick(self.dice, &[2, 3, 4, 7, 40])),
        };
        // Not every range of every integer type can be reversed after a step.
        items += pick(self.dice, &["", "", "", ".rev()", ".step_by(2)", ".rev().step_by(3)"]);
        let mut pattern = self.declare(&ty, false);
        self.offsets.extend(radius.map(|radius| (pattern.clone(), radius)));
        if one_in(self.dice, 8) {
            let index = self.fresh("index");
            self.variables.push(Variable {
                name: format!("({index} as u32)"),
                ty: Ty::named("u32"),
                is_mutable: false,
            });
            (pattern, items) = (format!("({index}, {pattern})"), items + ".enumerate()");
        }
        let block = self.loop_block(&label, depth);
        self.variables.truncate(outer);
        self.offsets.truncate(offsets);
        format!("{label}: for {pattern} in {items} {block}")
    }
}
