//! What an expression stands for while the body is lowered, and how that becomes a variable.

use super::arrays::Slice;
use super::closures::Closure;
use super::iterators::Iter;
use super::known::Known;
use super::{Lowered, Lowering, refuse_at};
use crate::ir::{Place, Value, Var};
use proc_macro2::Span;
use quote::ToTokens;
use std::rc::Rc;
use syn::ExprPath;

#[derive(Clone)]
pub enum Object {
    /// A value. A shared reference is a copy of one, since nothing can change the original while the reference lives.
    Place(Place),
    /// A `&mut`, which is another name for the place.
    Borrowed(Place),
    /// A constant or a function, as its use will show.
    Path(Rc<ExprPath>),
    /// A tuple that has not been built. Its fields may hold any object, and one that varies by lane leaves the others
    /// uniform.
    Tuple(Vec<Object>),
    /// An `Option` that has not been built. Its payload exists in any case, but means something only under the flag.
    Optional(Var, Rc<Object>),
    Ordering {
        less: Var,
        greater: Var,
    },
    Range {
        start: Option<Var>,
        end: Option<Var>,
        is_inclusive: bool,
    },
    Slice(Slice),
    Iterator(Rc<Iter>),
    Closure(Rc<Closure>),
}

impl Object {
    pub const UNIT: Object = Object::Tuple(Vec::new());

    pub fn of(var: Var) -> Object {
        Object::Place(Place::of(var))
    }

    /// What `*` gives.
    pub fn dereferenced(self) -> Object {
        if let Object::Borrowed(place) = self { Object::Place(place) } else { self }
    }

    /// Whether a variable can hold it.
    pub fn is_value(&self) -> bool {
        match self {
            Object::Place(_) | Object::Path(_) | Object::Ordering { .. } => true,
            Object::Tuple(fields) => fields.iter().all(Object::is_value),
            Object::Optional(_, payload) => payload.is_value(),
            _ => false,
        }
    }
}

impl Lowering<'_> {
    /// The object as it is now, whatever is assigned later.
    pub(super) fn snapshot(&mut self, object: Object, span: Span) -> Object {
        match object {
            Object::Place(place) => Object::of(self.load(&place, span)),
            Object::Closure(closure) => Object::Closure(self.captured(closure)),
            other => other,
        }
    }

    /// The value for an operation, which looks through any reference.
    pub(super) fn operand(&mut self, object: &Object, span: Span) -> Lowered<Var> {
        self.stored(&object.clone().dereferenced(), span)
    }

    /// The value for a variable to hold. A `&mut` is refused, since a write through it would reach only the copy.
    pub(super) fn stored(&mut self, object: &Object, span: Span) -> Lowered<Var> {
        let refusal = match object {
            Object::Place(place) => return Ok(self.load(place, span)),
            Object::Path(path) => {
                let constant = self.constant(path.to_token_stream());
                return Ok(self.load(&constant, span));
            }
            Object::Tuple(fields) if fields.len() > 12 => "a tuple has at most 12 fields; use an array",
            Object::Tuple(fields) => {
                let fields = fields.iter().map(|field| self.stored(field, span)).collect::<Lowered<_>>()?;
                return Ok(self.temporary(Value::Tuple(fields), span));
            }
            Object::Optional(is_some, payload) => return self.built_option(*is_some, payload, span),
            &Object::Ordering { less, greater } => return self.built_ordering(less, greater, span),
            Object::Borrowed(_) => {
                "a kernel cannot store a `&mut` or choose between two; work with an index, or with the value"
            }
            Object::Slice(_) => "a kernel cannot store a slice, order two or choose between them; use an array",
            Object::Range { .. } => "a kernel cannot store a range or pass it on; use its two ends",
            Object::Iterator(_) => "a kernel cannot store an iterator or pass it on; consume it where it is made",
            Object::Closure(_) => {
                "a closure cannot be stored, chosen at run time or passed to a helper; call it where it is made, or \
                 write a `#[helper]`"
            }
        };
        refuse_at(span, refusal)
    }

    /// Where the object's value is, which is in a new variable if it had none.
    pub(super) fn place_of(&mut self, object: &Object, span: Span) -> Lowered<Place> {
        match object {
            Object::Place(place) | Object::Borrowed(place) => Ok(place.clone()),
            Object::Path(path) => Ok(self.constant(path.to_token_stream())),
            other => self.stored(other, span).map(Place::of),
        }
    }

    pub(super) fn known_object(&self, object: &Object) -> Known {
        match object {
            Object::Place(place) | Object::Borrowed(place) => self.known_place(place),
            Object::Tuple(fields) => Known::Tuple(fields.iter().map(|field| self.known_object(field)).collect()),
            Object::Optional(_, payload) => Known::Option(self.known_object(payload).into()),
            Object::Slice(slice) => Known::Array(self.known_place(&slice.sequence).item().into(), None),
            _ => Known::Nothing,
        }
    }

    /// Gives the object the type of `witness`.
    ///
    /// Code that is lowered twice would otherwise infer its types twice, and a literal might take another in each copy.
    pub(super) fn tie(&mut self, witness: Var, object: &Object, span: Span) -> Lowered {
        if object.is_value() && !matches!(object, Object::Path(_)) {
            let value = self.stored(object, span)?;
            self.apply("same_type", &[witness, value], span);
            self.learn(&Place::of(witness), self.known(value));
        }
        Ok(())
    }
}
