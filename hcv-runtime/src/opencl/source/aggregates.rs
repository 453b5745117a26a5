//! The pattern of an operation on arrays or tuples, which goes through their parts.

use super::module::Module;
use super::operand::Operand;
use super::patterns::Pattern;
use super::types::Place;
use crate::data::ty::{Form, Ty};
use crate::kernel::ir::Op;

/// An operation on a longer array is a loop: written out, it can take a driver many minutes to build.
const LONGEST_WRITTEN_OUT: usize = 64;

/// A field or an element, with the path to it.
struct Part {
    path: String,
    ty: &'static Ty,
}

fn is_looped(ty: &Ty) -> bool {
    ty.length() > LONGEST_WRITTEN_OUT
}

fn parts(ty: &'static Ty) -> Vec<Part> {
    let element = |index: &dyn std::fmt::Display| Part { path: format!(".e[{index}]"), ty: ty.part(0) };
    match ty.form {
        Form::Tuple(fields) => {
            fields.iter().enumerate().map(|(index, &(ty, _))| Part { path: format!(".f{index}"), ty }).collect()
        }
        _ if is_looped(ty) => vec![element(&"i")],
        _ => (0..ty.length()).map(|index| element(&index)).collect(),
    }
}

/// Picks among the elements `first..end` by the bits of `i`.
fn choice(first: usize, end: usize) -> String {
    match (end - first).next_power_of_two() / 2 {
        0 => format!("e{first}"),
        half => format!("(i & {half} ? {} : {})", choice(first + half, end), choice(first, first + half)),
    }
}

impl Module {
    /// The function that takes an array of this type and an index, and gives the element.
    pub(super) fn chooser(&mut self, ty: &Ty) -> String {
        let [array, element] = [ty, ty.part(0)].map(|ty| self.plain(ty));
        self.define(format!("element_of_{array}"), |_, name| {
            let length = ty.length();
            let copies =
                String::from_iter((0..length).map(|index| format!("const {element} e{index} = array.e[{index}]; ")));
            let body = format!("uint i = checked(index, {length}, fault); {copies}return {};", choice(0, length));
            format!("INLINE {element} {name}({array} array, ulong index, int* fault) {{\n    {body}\n}}")
        })
    }

    pub(super) fn by_parts(&mut self, op: Op, result: &'static Ty, ty: &'static Ty) -> Pattern {
        let each = match is_looped(ty) {
            true => format!("_Pragma(\"unroll 1\") for (int i = 0; i < {}; i++) ", ty.length()),
            false => String::new(),
        };
        Pattern::Body(if result.form == Form::Bool {
            let verdict = match op {
                Op::Eq => "equal",
                Op::Ne => "!equal",
                Op::Lt | Op::Gt => "decided",
                _ => "decided | equal",
            };
            format!("int equal = 1, decided = 0; {each}{{ {}}} return {verdict};", self.compare_parts(op, result, ty))
        } else {
            format!("$R r; {each}{}return r;", self.compute_parts(op, result, ty))
        })
    }

    /// The first parts that differ decide. There is no branch, at which a GPU's threads would part.
    fn compare_parts(&mut self, op: Op, result: &'static Ty, ty: &'static Ty) -> String {
        let strict = match op {
            Op::Lt | Op::Le => Some(Op::Lt),
            Op::Gt | Op::Ge => Some(Op::Gt),
            _ => None,
        };
        let mut text = String::new();
        for part in parts(ty) {
            text.extend(strict.map(|op| format!("decided |= equal & ({}); ", self.on_part(op, result, &part))));
            text += &format!("equal &= {}; ", self.on_part(Op::Eq, result, &part));
        }
        text
    }

    /// Sets each part of `r`.
    fn compute_parts(&mut self, op: Op, result: &'static Ty, ty: &'static Ty) -> String {
        let mut text = String::new();
        for (part, target) in parts(ty).iter().zip(parts(result)) {
            let value = if op == Op::Convert { format!("$a{}", part.path) } else { self.on_part(op, part.ty, part) };
            text += &format!("r{} = {value}; ", target.path);
        }
        text
    }

    fn on_part(&mut self, op: Op, result: &'static Ty, part: &Part) -> String {
        let operands = ["$a", "$b"].map(|hole| Operand::expression(format!("{hole}{}", part.path), part.ty));
        self.operation(op, result, &operands, Place::Private)
    }
}
