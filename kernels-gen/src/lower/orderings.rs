//! `cmp::Ordering`, which is two flags until a variable must hold it.

use super::library::{Definitions, definitions, find};
use super::objects::Object;
use super::{Lowered, Lowering, refuse};
use crate::ir::{Place, Var};
use proc_macro2::Span;
use std::rc::Rc;
use syn::{ExprPath, Ident, parse_quote_spanned};

/// A signed integer that is ordered as `total_cmp` orders the float. A shift counts modulo the width, so 63 suits both.
pub const TOTAL_KEY: &str =
    "|x| { let bits = x.to_bits().cast_signed(); bits ^ ((bits >> 63).cast_unsigned() >> 1).cast_signed() }";
pub const FROM_TOTAL_KEY: &str = "|key| (key ^ ((key >> 63).cast_unsigned() >> 1).cast_signed()).cast_unsigned()";

const TESTS: Definitions = definitions! {
    is_lt = |less, _| less;
    is_le = |_, greater| !greater;
    is_gt = |_, greater| greater;
    is_ge = |less, _| !less;
    is_eq = |less, greater| !(less | greater);
    is_ne = |less, greater| less | greater;
};

/// Each gives the two flags of another ordering.
const COMBINATORS: Definitions = definitions! {
    reverse = |less, greater| (greater, less);
    then = |less, greater, next| (less | !greater & next.is_lt(), greater | !less & next.is_gt());
    then_with = |mut less, mut greater, f| {
        if !(less | greater) {
            let next = f();
            (less, greater) = (next.is_lt(), next.is_gt());
        }
        (less, greater)
    };
};

pub fn is_ordering_method(name: &str) -> bool {
    find(TESTS, name).or(find(COMBINATORS, name)).is_some()
}

fn variant(name: &str, span: Span) -> ExprPath {
    let name = Ident::new(name, span);
    parse_quote_spanned!(span=> ::core::cmp::Ordering::#name)
}

impl Lowering<'_> {
    /// `cmp`, `total_cmp` or `partial_cmp`
    pub(super) fn ordering(&mut self, name: &Ident, a: &Object, b: &Object) -> Lowered<Object> {
        let span = name.span();
        let mut operands = [self.operand(a, span)?, self.operand(b, span)?];
        if name == "total_cmp" {
            self.apply("same_type", &operands, span);
            for operand in &mut operands {
                *operand = self.expand_value(TOTAL_KEY, &[*operand], span)?;
            }
        }
        let less = self.apply("lt", &operands, span);
        let greater = self.apply("gt", &operands, span);
        let ordering = Object::Ordering { less, greater };
        if name != "partial_cmp" {
            return Ok(ordering);
        }
        let at_most = self.apply("le", &operands, span);
        Ok(Object::Optional(self.apply("or", &[at_most, greater], span), ordering.into()))
    }

    pub(super) fn ordering_method(
        &mut self,
        receiver: &Object,
        name: &Ident,
        arguments: Vec<Object>,
    ) -> Lowered<Object> {
        let span = name.span();
        let flags = match *receiver {
            Object::Ordering { less, greater } => [less, greater],
            _ => [
                self.is_variant(receiver, &variant("Less", span).path.into(), span)?,
                self.is_variant(receiver, &variant("Greater", span).path.into(), span)?,
            ],
        };
        let arguments = flags.map(Object::of).into_iter().chain(arguments).collect();
        if let Some(source) = find(TESTS, &name.to_string()) {
            return self.expand(source, arguments, span);
        }
        let source = find(COMBINATORS, &name.to_string()).expect("the caller has checked the name");
        match &self.expand(source, arguments, span)? {
            Object::Tuple(flags) => {
                Ok(Object::Ordering { less: self.stored(&flags[0], span)?, greater: self.stored(&flags[1], span)? })
            }
            _ => refuse(name, "this method does not give an `Ordering`"),
        }
    }

    /// Matches an ordering that has not been built against a variant.
    pub(super) fn ordering_test(&mut self, subject: &Object, variant: &str, span: Span) -> Option<Var> {
        let &Object::Ordering { less, greater } = subject else { return None };
        match variant {
            "Less" => Some(less),
            "Greater" => Some(greater),
            "Equal" => Some(self.apply("eq", &[less, greater], span)),
            _ => None,
        }
    }

    pub(super) fn built_ordering(&mut self, less: Var, greater: Var, span: Span) -> Lowered<Var> {
        let value = |name: &str| Object::Path(Rc::new(variant(name, span)));
        let equal = self.stored(&value("Equal"), span)?;
        let ordering = self.mutable_copy(equal, span);
        self.when(less, |this| this.deliver(&value("Less"), Some(ordering), span))?;
        self.when(greater, |this| this.deliver(&value("Greater"), Some(ordering), span))?;
        Ok(self.load(&Place::of(ordering), span))
    }
}
