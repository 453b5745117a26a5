//! `Option`. Its methods work on a flag and a payload, and the enum is built only where a variable must hold it.

use super::library::{Definitions, definitions, find};
use super::objects::Object;
use super::{Lowered, Lowering};
use crate::ir::{Place, Step, Value, Var};
use proc_macro2::Span;
use std::rc::Rc;
use syn::spanned::Spanned;
use syn::{ExprTry, Ident, Path, parse_quote_spanned};

/// Each takes the flag and the payload in the place of `self`.
const METHODS: Definitions = definitions! {
    is_some = |some, _| some;
    is_none = |some, _| !some;
    is_some_and = |some, x, test| some && test(x);
    is_none_or = |some, x, test| !some || test(x);
    unwrap = |some, x| { assert!(some, "`unwrap` of `None`"); x };
    unwrap_or = |some, x, other| if some { x } else { other };
    unwrap_or_else = |some, x, other| if some { x } else { other() };
    unwrap_or_default = |some, x| if some { x } else { Default::default() };
    map = |some, x, f| { let mut y; if some { y = f(x); } some.then_some(y) };
    map_or = |some, x, other, f| if some { f(x) } else { other };
    map_or_else = |some, x, other, f| if some { f(x) } else { other() };
    and = |some, _, other| other.filter(|_| some);
    and_then = |some, x, f| {
        let mut any = false;
        let mut y;
        if some { let next = f(x); let Some(own) = next; y = own; any = next.is_some(); }
        any.then_some(y)
    };
    filter = |some, x, test| (some && test(x)).then_some(x);
    flatten = |some, x| x.filter(|_| some);
    or = |some, x, other| if some { Some(x) } else { other };
    or_else = |some, x, other| if some { Some(x) } else { other() };
    xor = |some, x, other| if some == other.is_some() { None } else if some { Some(x) } else { other };
    zip = |some, x, other| { let Some(y) = other; (some & other.is_some()).then_some((x, y)) };
    unzip = |some, (x, y)| (some.then_some(x), some.then_some(y));
    copied | cloned | as_ref = |some, x| some.then_some(*x);
};

/// Each takes a `&mut` to the `Option`.
const CHANGING: Definitions = definitions! {
    as_mut = |this| { let Some(x) = this; this.is_some().then_some(x) };
    take = |this| mem::replace(this, None);
    replace = |this, x| mem::replace(this, Some(x));
    insert = |this, x| { *this = Some(x); let Some(x) = this; x };
    get_or_insert = |this, x| this.get_or_insert_with(|| x);
    get_or_insert_with = |this, f| { if this.is_none() { *this = Some(f()); } let Some(x) = this; x };
};

/// Whether the path is `Some` or `None`, and not a user's variant of the same name.
pub fn is_option(path: &Path) -> bool {
    let mut names = path.segments.iter().rev().map(|segment| &segment.ident);
    names.next().is_some_and(|last| last == "Some" || last == "None")
        && names.next().is_none_or(|owner| owner == "Option")
}

pub fn is_option_method(name: &str) -> bool {
    find(METHODS, name).or(find(CHANGING, name)).is_some()
}

fn variant(name: &str, span: Span) -> Rc<Path> {
    let name = Ident::new(name, span);
    Rc::new(parse_quote_spanned!(span=> ::core::option::Option::#name))
}

impl Lowering<'_> {
    /// Whether the object is `Some`, and its payload.
    pub(super) fn optional(&mut self, object: &Object, span: Span) -> Lowered<(Var, Object)> {
        if let Object::Optional(is_some, payload) = object {
            return Ok((*is_some, (**payload).clone()));
        }
        let some = variant("Some", span);
        let is_some = self.is_variant(object, &some, span)?;
        let payload = self.part(object, Step::Payload(some, 0.into()), span)?;
        Ok((is_some, payload))
    }

    pub(super) fn built_option(&mut self, is_some: Var, payload: &Object, span: Span) -> Lowered<Var> {
        let payload = self.stored(payload, span)?;
        let some = |this: &mut Self| this.built(variant("Some", span), vec![(0.into(), payload)], span);
        if self.function.variable(is_some).literal.as_ref().is_some_and(|literal| literal.text() == "1") {
            return Ok(some(self));
        }
        let none = self.temporary(Value::Variant(variant("None", span), Vec::new()), span);
        let option = self.mutable_copy(none, span);
        self.when(is_some, |this| {
            let some = some(this);
            this.deliver(&Object::of(some), Some(option), span)
        })?;
        Ok(self.load(&Place::of(option), span))
    }

    pub(super) fn option_method(
        &mut self,
        receiver: Object,
        by_value: &Object,
        name: &Ident,
        arguments: Vec<Object>,
    ) -> Lowered<Object> {
        let span = name.span();
        let name = name.to_string();
        if let Some(source) = find(CHANGING, &name) {
            let receiver = self.borrowed(receiver, span)?;
            return self.expand(source, [vec![receiver], arguments].concat(), span);
        }
        let source = find(METHODS, &name).expect("the caller has checked the name");
        let (is_some, payload) = self.optional(by_value, span)?;
        self.expand(source, [vec![Object::of(is_some), payload], arguments].concat(), span)
    }

    pub(super) fn question_mark(&mut self, attempt: &ExprTry) -> Lowered<Object> {
        let span = attempt.question_token.span();
        let option = self.object(&attempt.expr)?;
        let (is_some, payload) = self.optional(&option, span)?;
        self.unless(is_some, |this| {
            let none = this.temporary(Value::Variant(variant("None", span), Vec::new()), span);
            this.assign(Place::of(this.frame.result), none);
            this.leave(this.frame.exit)
        })?;
        Ok(payload)
    }
}
