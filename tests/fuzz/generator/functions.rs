//! The body of a kernel or a helper.

use crate::reads::Window;
use crate::types::{Ty, list, one_in};
use fastrand::Rng;

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Ty,
    pub is_mutable: bool,
}

#[derive(Clone)]
pub struct Helper {
    pub name: String,
    /// It comes before the other parameters.
    pub window: Option<Window>,
    pub parameters: Vec<Ty>,
    pub result: Ty,
}

/// What is in scope while a body is written.
pub struct Body<'a> {
    pub dice: &'a mut Rng,
    pub helpers: &'a [Helper],
    pub result: Ty,
    pub variables: Vec<Variable>,
    pub windows: Vec<Window>,
    /// The pixel type of `t`.
    pub table: Option<Ty>,
    /// Whether there is a `p`.
    pub has_position: bool,
    /// Loop variables that walk a radius, each with that radius.
    pub offsets: Vec<(String, String)>,
    /// Their labels.
    pub loops: Vec<String>,
    /// The item type of the slice `list`.
    pub list: Option<Ty>,
    /// Inside an iterator's closure, which a kernel need not call for an item that is skipped. It must not fault.
    pub is_careful: bool,
    names: usize,
}

impl<'a> Body<'a> {
    pub fn new(dice: &'a mut Rng, helpers: &'a [Helper], result: &Ty) -> Body<'a> {
        let (variables, windows, table, has_position, offsets, loops, names) = Default::default();
        let result = result.clone();
        Body {
            dice,
            helpers,
            result,
            variables,
            windows,
            table,
            has_position,
            offsets,
            loops,
            list: None,
            is_careful: false,
            names,
        }
    }

    pub fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// Whether to leave out a guard against a fault. It is rare, since a fault hides every pixel of its pipeline.
    pub fn takes_a_risk(&mut self) -> bool {
        !self.is_careful && one_in(self.dice, 120)
    }

    /// From the arrow on.
    pub fn finish(mut self, most_statements: usize) -> String {
        let (result, first) = (self.result.clone(), self.variables.len());
        let start = self.expression(&result, 2);
        let mut text = format!("-> {result} {{\nlet {} = {start};\n", self.declare(&result, true));
        for _ in 0..self.dice.usize(..=most_statements) {
            text += &(self.statement(2) + "\n");
        }
        // Whatever was computed or read must show in the result.
        let name = self.variables[first].name.clone();
        let mut shown =
            Vec::from_iter(self.variables.iter().map(|variable| (variable.name.clone(), variable.ty.clone())));
        shown.remove(first);
        shown.extend((0..self.windows.len()).map(|_| self.window_read()));
        for (value, own) in shown {
            let (mut place, mut ty) = (name.clone(), result.clone());
            while ty.has_parts() {
                (place, ty) = self.part(place, &ty);
            }
            if ty.is_enum() {
                let test = self.convert(value, &own, &Ty::Bool);
                text += &format!("if {test} {{ {place} = {}; }}\n", ty.literal(self.dice));
                continue;
            }
            let operator = if ty == Ty::Bool { "^=" } else { "+=" };
            text += &format!("{place} {operator} {};\n", self.convert(value, &own, &ty));
        }
        text + &name + "\n}\n"
    }
}

/// Turns the text of a body for one channel into that of a loop over all. The pixels are those that it names.
pub fn by_channels(body: &str, result: &Ty, pixels: &[String]) -> String {
    let Ty::Array(number, length) = result else { unreachable!("only arrays have channels") };
    let block = body[body.find('{').expect("it has a block")..].replace("return ", "break 'channel ");
    let channels = String::from_iter(pixels.iter().map(|pixel| format!("let {pixel} = {pixel}[c];\n")));
    format!(
        "-> {result} {{\nlet mut out = [0{number}; {length}];\nfor c in 0..{length} {{\n{channels}out[c] = 'channel: {block};\n}}\nout\n}}\n"
    )
}

/// Adds a helper that may call the earlier ones, and gives its text.
pub fn helper(dice: &mut Rng, helpers: &mut Vec<Helper>, window: Option<Window>) -> String {
    let name = format!("h{}", helpers.len());
    if window.is_none() && one_in(dice, 4) {
        let (element, result) = (Ty::number(dice), Ty::number(dice));
        let (length, name_with_types) = (dice.usize(1..12), format!("{name}::<{element}, {result}, _>"));
        let parameters = vec![Ty::Array(Box::new(element), length)];
        helpers.push(Helper { name: name_with_types, window, parameters, result });
        return format!("¶#[helper]\nfn {name}{GENERIC}");
    }
    let (result, parameters) = (Ty::local(dice), Vec::from_iter((0..dice.usize(1..3)).map(|_| Ty::local(dice))));
    let mut body = Body::new(dice, helpers, &result);
    body.windows.extend(window.clone());
    let windows = window.iter().map(|window| format!("{}: Window<{}>", window.name, window.ty));
    let signature = list(windows.chain(parameters.iter().map(|ty| format!("{}: {ty}", body.declare(ty, true)))));
    let text = format!("¶#[helper]\nfn {name}({signature}) {}", body.finish(2));
    helpers.push(Helper { name, window, parameters, result });
    text
}

const GENERIC: &str = "<T: Scalar, U: Scalar, const N: usize>(values: [T; N]) -> U {
    let mut total = U::ONE;
    for value in values {
        if value > T::ZERO && value != T::MAX { total = total + value.cast::<U>(); } else { total = total * total; }
    }
    total - (N as u8).cast::<U>()
}
";
