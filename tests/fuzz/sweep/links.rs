//! The steps of a chain: an operation, and what it takes for each operand.

use crate::operations::Operation;
use crate::scalars::Type;
use std::fmt;

#[derive(Clone, Copy, PartialEq)]
pub enum Operand {
    /// What the link before gave, written `x`. In a chain's first link it is the first input.
    Previous,
    /// The first or the second input of the operand's type, written `a` and `b`.
    Input(usize),
    Constant(u64),
}

pub struct Link<'a> {
    pub operation: &'a Operation,
    pub operands: Vec<Operand>,
}

/// The links that can follow a value of one type.
pub struct Links<'a> {
    /// Every operation, with the inputs and with each edge constant.
    pub all: Vec<Link<'a>>,
    /// Those from which an optimiser derives negations, absolute values, narrow widths and constant choices.
    pub common: Vec<Link<'a>>,
    /// Those that show a wrong sign or wrong high bits.
    pub probes: Vec<Link<'a>>,
}

const INTEGER_CONSTANTS: &str = "0 1 -1 15 top max 32768 65535";
const FLOAT_CONSTANTS: &str = "0 -0 1 -1 0.5 255 inf NaN";

const COMMON_INTEGER: &str = "neg x; not x; abs x; add x 1; add x b; sub 0 x; sub x a; sub b x; sub x b; mul x -1;
    mul x 65535; mul x 65536; xor x a; and x 65535; and x 32768; shl x 8; shl x 16; shr x 8; shr x 16; shr x -1;
    wrapping_div x -1; rem x 65536; max x a; lt x b; if_less a 0 x a; if_less x b x b; if_less x b 0 -1; cast x";
const COMMON_FLOAT: &str = "neg x; abs x; signum x; ceil x; add x 0; sub 0 x; sub x 1; sub x a; mul x 0; mul x -1;
    mul x 0.5; min x 0; max x -0; clamp x -0 1; clamp x -1 0; copysign x b; lt x b; if_less x 0 x 0; if_less 0 x x -0;
    unless_greater x 0 0 x; if_less a 0 x a; if_less x b x b; if_less x b 0 1; if_less x b -0 1; if_less x b 0 -1;
    unless_greater x b -1 -0; to_bits x; cast x";

const INTEGER_PROBES: &str = "lt x 0; gt x 32767; lt x b; min x b; rem x 7; shr x 1; cast x: i64; cast x: f32";
const FLOAT_PROBES: &str = "neg x; ge x 0; mul x -1; if_less x 0 x 0; max x 0; cast x: u32; cast x: i16; cast x: f64";

impl<'a> Links<'a> {
    pub fn after(ty: &Type, operations: &'a [Operation]) -> Links<'a> {
        let own = Vec::from_iter(operations.iter().filter(|operation| operation.operands[0] == ty));
        let listed = |list: &str| list.split(';').flat_map(|entry| named(entry, &own)).collect();
        let (common, probes) = match ty.name {
            "bool" => ("cast x; convert x", "cast x: i32"),
            _ if ty.is_float => (COMMON_FLOAT, FLOAT_PROBES),
            _ => (COMMON_INTEGER, INTEGER_PROBES),
        };
        Links {
            all: distinct(own.iter().flat_map(|operation| every_link(operation)).collect()),
            common: distinct(listed(common)),
            probes: distinct(listed(probes)),
        }
    }
}

/// The links that an entry such as `sub 0 x` or `cast x: f32` stands for.
fn named<'a>(entry: &str, operations: &[&'a Operation]) -> Vec<Link<'a>> {
    let (call, result) = entry.split_once(": ").unzip();
    let (name, operands) = call.unwrap_or(entry).trim().split_once(' ').expect("an entry has operands");
    let is_meant =
        |operation: &&&Operation| operation.name == name && result.is_none_or(|result| result == operation.result.name);
    operations.iter().filter(is_meant).map(|operation| Link::new(operation, operands)).collect()
}

fn every_link(operation: &Operation) -> Vec<Link<'_>> {
    let last = operation.operands.last().expect("an operation has operands");
    let constants = if last.is_float { FLOAT_CONSTANTS } else { INTEGER_CONSTANTS };
    let is_commutative = "add mul and or xor eq ne min max midpoint abs_diff saturating_add saturating_mul lt le gt ge"
        .split(' ')
        .any(|name| name == operation.name);
    // `k` stands for each constant, and `s` for each of the first four.
    let forms = match operation.operands.len() {
        1 => "x",
        2 if is_commutative || operation.operands[0] != *last => "x a, x b, x k",
        2 => "x a, x b, x k, b x, s x",
        3 => "x s b, x b s, x s s",
        _ => "x b x b, x b b x, x s x s, x s s x, a 0 x a, a b x s, x b s s",
    };
    let filled = |forms: Vec<String>, word: &str| {
        let choices = match word {
            "k" => constants.split(' ').collect(),
            "s" => constants.split(' ').take(4).collect(),
            _ => vec![word],
        };
        forms.iter().flat_map(|form| choices.iter().map(move |choice| format!("{form} {choice}"))).collect()
    };
    let texts = forms.split(", ").flat_map(|form| form.split(' ').fold(vec![String::new()], filled));
    texts.map(|text| Link::new(operation, &text)).collect()
}

/// Several constants are one in a narrow type.
fn distinct(links: Vec<Link<'_>>) -> Vec<Link<'_>> {
    let mut kept: Vec<Link> = Vec::new();
    for link in links {
        if !kept.iter().any(|other| std::ptr::eq(other.operation, link.operation) && other.operands == link.operands) {
            kept.push(link);
        }
    }
    kept
}

impl<'a> Link<'a> {
    fn new(operation: &'a Operation, operands: &str) -> Link<'a> {
        let operand = |(word, ty): (&str, &&Type)| match word {
            "x" => Operand::Previous,
            "a" => Operand::Input(0),
            "b" => Operand::Input(1),
            constant => Operand::Constant((ty.parse)(constant)),
        };
        Link { operation, operands: operands.split_whitespace().zip(&operation.operands).map(operand).collect() }
    }

    pub fn typed_operands(&self) -> impl Iterator<Item = (Operand, &'static Type)> {
        self.operands.iter().copied().zip(self.operation.operands.iter().copied())
    }
}

impl fmt::Display for Link<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.operation.name)?;
        for (operand, ty) in self.typed_operands() {
            match operand {
                Operand::Previous => f.write_str(" x")?,
                Operand::Input(index) => f.write_str([" a", " b"][index])?,
                Operand::Constant(word) => write!(f, " {}", (ty.show)(word))?,
            }
        }
        write!(f, ": {}", self.operation.result.name)
    }
}
