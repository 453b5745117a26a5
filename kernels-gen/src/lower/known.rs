//! What the source shows of a variable's type.
//!
//! Only rustc knows the types, and it checks all that is emitted. This much tells an array's `map` from an `Option`'s,
//! gives a sorting network its size, and spares most operators the search for a user's `impl`.

use super::Lowering;
use crate::ir::{Place, Root, Step, Value, Var, Variable};
use crate::operations::{Kind, Operation};
use crate::syntax::{Role, bare_type, handle_of, integer_literal, is_primitive, type_arguments};
use syn::{Expr, Lit, Type};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Known {
    #[default]
    Nothing,
    /// A type that the user named, which may be an alias of any other.
    Named,
    /// Surely a struct or an enum of the user's.
    Struct,
    /// A type parameter. It has no operators or methods but those of its bounds.
    Generic,
    /// A number or a `bool`.
    Primitive,
    Integer,
    Pos,
    /// A window or a table of such pixels.
    Image(Box<Known>),
    /// An array or a slice, with its length if that is a literal.
    Array(Box<Known>, Option<usize>),
    Tuple(Vec<Known>),
    Option(Box<Known>),
}

impl Known {
    /// Whether it is sure to hold no type of the user's.
    pub fn is_plain(&self) -> bool {
        match self {
            Known::Nothing | Known::Named | Known::Struct => false,
            Known::Generic | Known::Primitive | Known::Integer | Known::Pos => true,
            Known::Image(part) | Known::Array(part, _) | Known::Option(part) => part.is_plain(),
            Known::Tuple(fields) => fields.iter().all(Known::is_plain),
        }
    }

    pub fn is_generic(&self) -> bool {
        match self {
            Known::Array(part, _) | Known::Option(part) => part.is_generic(),
            Known::Tuple(fields) => fields.iter().any(Known::is_generic),
            other => *other == Known::Generic,
        }
    }

    pub fn is_named(&self) -> bool {
        matches!(self, Known::Named | Known::Struct)
    }

    /// What an array or an image holds.
    pub fn item(&self) -> Known {
        if let Known::Array(item, _) | Known::Image(item) = self { (**item).clone() } else { Known::Nothing }
    }

    pub fn length(&self) -> Option<usize> {
        if let Known::Array(_, length) = self { *length } else { None }
    }

    /// Both describe the same type.
    fn merged(self, other: Known) -> Known {
        let merged = |a: Box<Known>, b: Box<Known>| Box::new(a.merged(*b));
        match (self, other) {
            (Known::Array(a, n), Known::Array(b, m)) => Known::Array(merged(a, b), n.or(m)),
            (Known::Option(a), Known::Option(b)) => Known::Option(merged(a, b)),
            (Known::Tuple(a), Known::Tuple(b)) => {
                Known::Tuple(a.into_iter().zip(b).map(|(a, b)| a.merged(b)).collect())
            }
            (known, Known::Nothing) | (Known::Nothing | Known::Named, known) => known,
            (Known::Primitive, Known::Integer) => Known::Integer,
            (known, _) => known,
        }
    }

    fn part(&self, step: &Step) -> Known {
        match (self, step) {
            (_, Step::Is(_)) => Known::Primitive,
            (Known::Tuple(fields), Step::Field(field)) => fields.get(*field).cloned().unwrap_or_default(),
            (Known::Option(payload), Step::Payload(..)) => (**payload).clone(),
            (_, Step::Element(_) | Step::ElementFromEnd(_) | Step::Index(..)) => self.item(),
            _ => Known::Nothing,
        }
    }

    fn refine(&mut self, steps: &[Step], new: Known) {
        let Some((step, rest)) = steps.split_first() else { return *self = std::mem::take(self).merged(new) };
        match (self, step) {
            (Known::Tuple(fields), &Step::Field(field)) if field < fields.len() => fields[field].refine(rest, new),
            (Known::Option(part) | Known::Array(part, _), _) => part.refine(rest, new),
            _ => {}
        }
    }
}

impl Lowering<'_> {
    pub(super) fn known(&self, var: Var) -> Known {
        self.known.get(&var).cloned().unwrap_or_default()
    }

    pub(super) fn learn(&mut self, place: &Place, known: Known) {
        if let Some(var) = place.variable() {
            self.known.entry(var).or_default().refine(&place.steps, known);
        }
    }

    pub(super) fn known_place(&self, place: &Place) -> Known {
        let root = match place.root {
            Root::Variable(var) => self.known(var),
            Root::Constant(index) => match syn::parse2(self.function.constants[index].clone()) {
                Ok(Expr::Cast(cast)) => self.known_type(&cast.ty),
                Ok(Expr::Path(path)) if path.path.segments.iter().any(|own| is_primitive(&own.ident.to_string())) => {
                    Known::Primitive
                }
                _ => Known::Nothing,
            },
        };
        place.steps.iter().fold(root, |known, step| known.part(step))
    }

    pub(super) fn known_type(&self, ty: &Type) -> Known {
        let inside = |ty: &Type| Box::new(self.known_type(ty));
        match (bare_type(ty), handle_of(ty)) {
            (_, Some((Role::Pos, _))) => Known::Pos,
            (_, Some((_, pixel))) => Known::Image(inside(pixel)),
            (Type::Reference(reference), _) => self.known_type(&reference.elem),
            (Type::Slice(slice), _) => Known::Array(inside(&slice.elem), None),
            (Type::Array(array), _) => Known::Array(inside(&array.elem), literal_length(&array.len)),
            (Type::Tuple(tuple), _) => Known::Tuple(tuple.elems.iter().map(|field| self.known_type(field)).collect()),
            (Type::Path(path), _) => {
                let segments = &path.path.segments;
                let is_generic = self.signature.generics.type_params().any(|own| own.ident == segments[0].ident);
                match segments[segments.len() - 1].ident.to_string().as_str() {
                    _ if is_generic || path.qself.is_some() => Known::Generic,
                    "f32" | "f64" | "bool" => Known::Primitive,
                    name if is_primitive(name) => Known::Integer,
                    "Ordering" => Known::Nothing,
                    "Option" => Known::Option(type_arguments(ty).next().map(inside).unwrap_or_default()),
                    _ if self.signature.owner.as_ref().is_some_and(|owner| owner.is_spelled(ty)) => Known::Struct,
                    _ => Known::Named,
                }
            }
            _ => Known::Nothing,
        }
    }

    pub(super) fn known_definition(&self, variable: &Variable, value: &Value) -> Known {
        let all = |vars: &[Var]| Vec::from_iter(vars.iter().map(|&var| self.known(var)));
        let known = match value {
            Value::Zero | Value::Call(..) => Known::Nothing,
            Value::Literal(_) => match &variable.literal {
                Some(literal) if literal.integer().is_some() || matches!(literal.token, Lit::Byte(_)) => Known::Integer,
                _ => Known::Primitive,
            },
            Value::Load(place) => self.known_place(place),
            Value::Apply(operation, operands) => known_result(operation, all(operands)),
            Value::Tuple(fields) => Known::Tuple(all(fields)),
            Value::Array(elements) => {
                let element = all(elements).into_iter().fold(Known::Nothing, Known::merged);
                Known::Array(element.into(), Some(elements.len()))
            }
            Value::Repeat(element, length) => Known::Array(self.known(*element).into(), literal_length(length)),
            Value::Variant(path, _) if super::options::is_option(path) => Known::Option(Box::default()),
            Value::Variant(..) => Known::Struct,
        };
        variable.declared_type.as_ref().map(|ty| self.known_type(ty)).unwrap_or_default().merged(known)
    }
}

fn literal_length(length: &Expr) -> Option<usize> {
    match length {
        Expr::Binary(binary) => {
            let (left, right) = (literal_length(&binary.left)?, literal_length(&binary.right)?);
            match binary.op {
                syn::BinOp::Add(_) => left.checked_add(right),
                syn::BinOp::Sub(_) => left.checked_sub(right),
                syn::BinOp::Mul(_) => left.checked_mul(right),
                _ => None,
            }
        }
        Expr::Paren(inner) => literal_length(&inner.expr),
        _ => integer_literal(length).and_then(|length| usize::try_from(length).ok()),
    }
}

/// The result of the language's own operation.
fn known_result(operation: &Operation, operands: Vec<Known>) -> Known {
    match operation.name {
        _ if operation.kind == Kind::Read => operands[0].item(),
        "item" => operands[0].item(),
        "renewed" => operands[1].clone(),
        "convert" | "outcome" | "as_array" | "rebuilt" | "total" | "least" | "greatest" => Known::Nothing,
        "len" | "length" | "width" | "height" | "depth" | "to_bits" | "cast_signed" | "cast_unsigned" => Known::Integer,
        name if name.starts_with("pos_") => Known::Integer,
        "min" | "max" | "clamp" if operands.contains(&Known::Integer) => Known::Integer,
        "cast" | "from_bits" | "powi" => Known::Primitive,
        _ if operation.kind != Kind::Compare && operands.contains(&Known::Integer) => Known::Integer,
        _ => Known::Primitive,
    }
}
