//! The C of enums, and of the operations in `kernel::ops::compound`.

use super::module::Module;
use super::operand::Operand;
use super::types::{Place, integer};
use crate::data::names::{Variant, key};
use crate::data::ty::{Form, Ty};
use crate::kernel::ir::Op;

/// The initialiser of a struct or of a variant whose fields are zero.
pub fn blank_variant(ty: &Ty, name: &str) -> String {
    match (ty.variant(key(name)), &ty.form) {
        (Some(variant), &Form::Number(number)) => integer(number, variant.tag),
        (Some(variant), _) => format!("{{ .f0 = {} }}", variant.tag),
        (None, _) => "{}".into(),
    }
}

/// Whether the value at `path` holds this variant.
pub fn is_variant(path: &str, ty: &Ty, name: &str) -> String {
    match (ty.variant(key(name)), &ty.form) {
        (Some(variant), &Form::Number(number)) => format!("{path} == {}", integer(number, variant.tag)),
        (Some(variant), _) => format!("{path}.f0 == {}", variant.tag),
        (None, _) => "1".into(),
    }
}

/// The path to the struct that holds a variant's fields.
pub fn payload(path: String, ty: &Ty, name: &str) -> String {
    match ty.variant(key(name)) {
        Some(Variant { payload: Some(field), .. }) => format!("{path}.f{field}"),
        _ => path,
    }
}

impl Module {
    /// `None` for any other operation.
    pub(super) fn compound(
        &mut self,
        op: Op,
        result: &'static Ty,
        operands: &[Operand],
        place: Place,
    ) -> Option<String> {
        let first = &operands[0];
        let is_array = matches!(first.ty.form, Form::Array(..));
        Some(match (op, operands) {
            (Op::Matches, _) => self.operation(Op::Eq, result, operands, place),
            (Op::Length, _) if is_array => format!("{}ul", first.ty.length()),
            (Op::Length, _) => format!("(ulong){first}.image.width"),
            (Op::Item, [_, index]) if is_array => format!("{}({first}, {index})", self.remedies.element_macro(false)),
            (Op::Item, [_, index]) => {
                format!(
                    "{first}.is_empty ? (*fault = 1, {first}.outside) : {first}.pixels[checked_in_slice({index}, {first}.image.width, fault)]"
                )
            }
            (Op::Holds, _) if is_array => "1".into(),
            (Op::Holds, _) => format!("{first}.f0"),
            (Op::AsArray, _) if is_array => first.to_string(),
            (Op::AsArray, _) => format!("{{{{ {first}.f1.f0 }}}}"),
            (Op::Rebuilt, [_, items]) if is_array => items.to_string(),
            (Op::Rebuilt, [_, items]) => {
                let ty = self.ty(result, place);
                format!("{first}.f0 ? ({ty}){{ .f0 = 1, .f1 = {{ {items}.e[0] }} }} : ({ty}){{}}")
            }
            (Op::Outcome, _) if first.ty == result => first.to_string(),
            (Op::Outcome, _) => format!("{{ .f0 = {} }}", self.remedies.stored(first)),
            (Op::Renewed, [_, old]) if first.ty == Ty::UNIT => old.to_string(),
            (Op::Renewed, _) => format!("{first}.f0"),
            _ => return None,
        })
    }
}
