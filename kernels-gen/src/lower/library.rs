//! The standard library's methods, written in the kernel language and inlined as closures are.
//!
//! rustc never sees these definitions, so they may read a variable that only some paths assign. It then holds zero.

use super::closures::Closure;
use super::objects::Object;
use super::{Lowered, Lowering};
use crate::ir::Var;
use proc_macro2::{Group, Span, TokenStream, TokenTree};

/// Each method's name, with the source of a closure.
pub type Definitions = &'static [(&'static str, &'static str)];

macro_rules! definitions {
    ($($($name:ident)|+ = $closure:expr;)+) => {
        &[$($((stringify!($name), stringify!($closure)),)+)+]
    };
}
pub(super) use definitions;

pub fn find(definitions: Definitions, name: &str) -> Option<&'static str> {
    definitions.iter().find(|(own, _)| *own == name).map(|&(_, source)| source)
}

/// The closure, with every token at the user's call, so that an error or a fault points there.
pub fn function(source: &str, span: Span) -> Object {
    let tokens = located(source.parse().expect("a definition is Rust"), Span::mixed_site().located_at(span));
    Object::Closure(Closure::of_library(syn::parse2(tokens).expect("a definition is a closure")).into())
}

fn located(tokens: TokenStream, span: Span) -> TokenStream {
    let locate = |token| {
        let mut token = match token {
            TokenTree::Group(group) => Group::new(group.delimiter(), located(group.stream(), span)).into(),
            other => other,
        };
        token.set_span(span);
        token
    };
    tokens.into_iter().map(locate).collect()
}

impl Lowering<'_> {
    pub(super) fn expand(&mut self, source: &str, arguments: Vec<Object>, span: Span) -> Lowered<Object> {
        self.invoke(&function(source, span), arguments, span)
    }

    /// As `expand`, for a definition that gives a plain value.
    pub(super) fn expand_value(&mut self, source: &str, arguments: &[Var], span: Span) -> Lowered<Var> {
        let result = self.expand(source, arguments.iter().copied().map(Object::of).collect(), span)?;
        self.stored(&result, span)
    }
}
