//! Names, fields, elements and references.

use super::expressions::bare;
use super::known::Known;
use super::objects::Object;
use super::options::is_option;
use super::{Lowered, Lowering, refuse, refuse_at, resolve};
use crate::ir::{Place, Root, Step, Value, Var};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use std::rc::Rc;
use syn::spanned::Spanned;
use syn::{Expr, ExprField, ExprIndex, ExprPath, Ident, Member, UnOp};

impl Lowering<'_> {
    /// What an expression names. A place is not read yet, so it can still be assigned or borrowed.
    pub(super) fn locate(&mut self, expression: &Expr) -> Lowered<Object> {
        match bare(expression) {
            Expr::Path(path) => Ok(self.path(path)),
            Expr::Field(field) if self.is_constant(&field.base) => {
                Ok(Object::Place(self.constant(field.to_token_stream())))
            }
            Expr::Field(field) => self.field(field),
            Expr::Index(access) => self.index(access),
            Expr::Unary(unary) if matches!(unary.op, UnOp::Deref(_)) => Ok(self.locate(&unary.expr)?.dereferenced()),
            other => self.computed(other),
        }
    }

    fn path(&mut self, path: &ExprPath) -> Object {
        match path.path.get_ident().and_then(|name| self.lookup(name)) {
            Some(object) => object.clone(),
            // Unlike a constant, `None` takes its type from its use.
            None if is_option(&path.path) && path.path.segments.last().is_some_and(|last| last.ident == "None") => {
                Object::of(self.temporary(Value::Variant(path.path.clone().into(), Vec::new()), path.span()))
            }
            None => Object::Path(Rc::new(path.clone())),
        }
    }

    pub(super) fn lookup(&self, name: &Ident) -> Option<&Object> {
        resolve(name, self.bindings.iter().map(|(bound, object)| (bound, object)))
    }

    pub(super) fn constant(&mut self, tokens: TokenStream) -> Place {
        self.function.constants.push(tokens);
        Place { root: Root::Constant(self.function.constants.len() - 1), steps: Vec::new() }
    }

    /// A part of the object. That of a `&mut` is a `&mut`, as in a pattern.
    pub(super) fn part(&mut self, whole: &Object, step: Step, span: Span) -> Lowered<Object> {
        Ok(match (whole, &step) {
            (Object::Tuple(fields), &Step::Field(field)) if field < fields.len() => fields[field].clone(),
            (Object::Borrowed(place), _) => Object::Borrowed(place.then(step)),
            _ => Object::Place(self.place_of(whole, span)?.then(step)),
        })
    }

    fn field(&mut self, field: &ExprField) -> Lowered<Object> {
        let whole = self.locate(&field.base)?.dereferenced();
        let span = field.member.span();
        match (&field.member, &whole) {
            (Member::Unnamed(index), _) => self.part(&whole, Step::Field(index.index as usize), span),
            (Member::Named(name), &Object::Range { start: Some(start), .. }) if name == "start" => {
                Ok(Object::of(start))
            }
            (Member::Named(name), &Object::Range { end: Some(end), .. }) if name == "end" => Ok(Object::of(end)),
            (Member::Named(name), _) if self.known_object(&whole) == Known::Pos => self.position_field(&whole, name),
            (Member::Named(name), _) => self.part(&whole, Step::Named(name.clone()), span),
        }
    }

    pub(super) fn position_field(&mut self, position: &Object, field: &Ident) -> Lowered<Object> {
        if !["x", "y", "z", "width", "height", "depth"].iter().any(|name| field == name) {
            return refuse(field, "a `Pos` has the fields `x`, `y`, `z`, `width`, `height` and `depth`");
        }
        let position = self.operand(position, field.span())?;
        Ok(Object::of(self.apply(&format!("pos_{field}"), &[position], field.span())))
    }

    fn index(&mut self, access: &ExprIndex) -> Lowered<Object> {
        let span = access.index.span();
        let whole = self.locate(&access.expr)?;
        let slice = self.slice_of(&whole, access.expr.span())?;
        match self.object(&access.index)? {
            Object::Range { start, end, is_inclusive } => {
                Ok(Object::Slice(self.subslice(&slice, start, end, is_inclusive, span)))
            }
            index => {
                let index = self.operand(&index, span)?;
                Ok(Object::Place(self.element(&slice, index, span)))
            }
        }
    }

    /// `&expression` or `&mut expression`
    pub(super) fn borrow(&mut self, expression: &Expr, is_mutable: bool) -> Lowered<Object> {
        let span = expression.span();
        match self.locate(expression)? {
            Object::Slice(slice) => Ok(Object::Slice(slice.borrowed(is_mutable))),
            object if is_mutable => self.borrowed(object, span),
            object @ Object::Closure(_) => Ok(object),
            object => Ok(self.snapshot(object.dereferenced(), span)),
        }
    }

    /// A `&mut` to the object. A temporary gets a variable of its own.
    pub(super) fn borrowed(&mut self, object: Object, span: Span) -> Lowered<Object> {
        match object {
            Object::Place(place) if self.is_mutable(&place) => Ok(Object::Borrowed(place)),
            value if value.is_value() => {
                let value = self.stored(&value, span)?;
                Ok(Object::Borrowed(Place::of(self.mutable_copy(value, span))))
            }
            Object::Iterator(iterator) => Ok(Object::Iterator(iterator.lent())),
            other => Ok(other),
        }
    }

    pub(super) fn is_mutable(&self, place: &Place) -> bool {
        place.variable().is_some_and(|var| self.function.variable(var).mutable)
    }

    pub(super) fn assignable(&mut self, target: &Expr) -> Lowered<Place> {
        match self.locate(target)? {
            Object::Place(place) if self.is_mutable(&place) => Ok(place),
            Object::Borrowed(_) | Object::Slice(_) | Object::Iterator(_) | Object::Closure(_) => refuse(
                target,
                "in a kernel, a name for a `&mut`, a slice, an iterator or a closure keeps its first meaning; use a new \
                 `let`, or an index",
            ),
            _ => refuse(target, "only a `let mut` variable, or an element of one, can be assigned in a kernel"),
        }
    }

    /// `mem::replace`
    pub(super) fn replace(&mut self, target: &Object, new: Var, span: Span) -> Lowered<Var> {
        let Object::Borrowed(place) = target else {
            return refuse_at(span, "this needs a `&mut` to a value");
        };
        let old = self.load(place, span);
        self.assign(place.clone(), new);
        Ok(old)
    }
}
