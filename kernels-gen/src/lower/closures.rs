//! Closures. Each call lowers the body again, with the names that were in scope where the closure was written.

use super::expressions::bare;
use super::objects::Object;
use super::{Frame, Lowered, Lowering, refuse, refuse_at};
use crate::ir::{Place, Var};
use crate::syntax::held_type;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use std::rc::Rc;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprClosure, Ident, ReturnType};

#[derive(Clone)]
pub struct Closure {
    pub syntax: Rc<ExprClosure>,
    bindings: Vec<(Ident, Object)>,
    /// For a closure that may be called in several places: what has the type of each parameter, and of the result.
    witnesses: Vec<Var>,
    is_library: bool,
}

impl Closure {
    /// One of the compiler's own definitions, which sees no names of the user's.
    pub fn of_library(syntax: ExprClosure) -> Closure {
        Closure { syntax: syntax.into(), bindings: Vec::new(), witnesses: Vec::new(), is_library: true }
    }
}

/// Whether the body has a `return` or a `?` of its own.
fn returns_early(body: &Expr) -> bool {
    struct Search(bool);
    impl VisitMut for Search {
        fn visit_expr_mut(&mut self, expression: &mut Expr) {
            match expression {
                Expr::Return(_) | Expr::Try(_) => self.0 = true,
                Expr::Closure(_) => {}
                _ => visit_mut::visit_expr_mut(self, expression),
            }
        }

        // The arguments are only tokens here, and a needless block does no harm.
        fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
            let text = call.tokens.to_string();
            self.0 |= text.contains('?') || text.contains("return");
        }
    }
    let mut search = Search(false);
    search.visit_expr_mut(&mut body.clone());
    search.0
}

fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(own) => own == *name,
        TokenTree::Group(group) => mentions(group.stream(), name),
        _ => false,
    })
}

impl Lowering<'_> {
    pub(super) fn closure(&mut self, syntax: &ExprClosure) -> Lowered<Object> {
        if let Some(token) = &syntax.asyncness {
            return refuse(token, "kernels cannot be `async`; remove the keyword");
        }
        let syntax = Rc::new(syntax.clone());
        let is_library = self.frame.is_library;
        Ok(Object::Closure(
            Closure { syntax, bindings: self.bindings.clone(), witnesses: Vec::new(), is_library }.into(),
        ))
    }

    /// A `move` closure takes copies of its variables, when it is made and again whenever it is itself copied.
    pub(super) fn captured(&mut self, mut closure: Rc<Closure>) -> Rc<Closure> {
        let syntax = Rc::clone(&closure.syntax);
        if syntax.capture.is_none() {
            return closure;
        }
        for (name, object) in &mut Rc::make_mut(&mut closure).bindings {
            match object {
                _ if !mentions(syntax.body.to_token_stream(), name) => {}
                Object::Place(place) if self.is_mutable(place) => {
                    let var = place.variable().expect("a constant is not mutable");
                    *place = Place::of(self.mutable_copy(var, name.span()));
                }
                Object::Closure(inner) => *inner = self.captured(Rc::clone(inner)),
                _ => {}
            }
        }
        closure
    }

    pub(super) fn with_witnesses(&mut self, mut closure: Rc<Closure>) -> Rc<Closure> {
        if closure.witnesses.is_empty() && !closure.is_library {
            let span = closure.syntax.span();
            let witnesses = (0..=closure.syntax.inputs.len()).map(|_| self.declare(span, None)).collect();
            Rc::make_mut(&mut closure).witnesses = witnesses;
        }
        closure
    }

    /// Calls a closure, or the function that a path names.
    pub(super) fn invoke(&mut self, function: &Object, arguments: Vec<Object>, span: Span) -> Lowered<Object> {
        match function {
            Object::Closure(closure) => self.inline(closure, &arguments, span),
            // Only a user passes a path, even if it is one of the compiler's definitions that calls it.
            Object::Path(path) => {
                let is_library = std::mem::replace(&mut self.frame.is_library, false);
                let result = self.path_call(path, arguments, None, span);
                self.frame.is_library = is_library;
                result
            }
            _ => refuse_at(span, "only a closure or a `#[helper]` function can be called, and only by its name"),
        }
    }

    fn inline(&mut self, closure: &Closure, arguments: &[Object], span: Span) -> Lowered<Object> {
        if arguments.len() != closure.syntax.inputs.len() {
            return refuse_at(span, "this call has the wrong number of arguments");
        }
        let frame = self.frame;
        let bindings = std::mem::replace(&mut self.bindings, closure.bindings.clone());
        self.frame = Frame { is_library: closure.is_library, is_closure: true, ..frame };
        let result = self.closure_body(closure, arguments);
        self.bindings = bindings;
        self.frame = frame;
        result
    }

    fn closure_body(&mut self, closure: &Closure, arguments: &[Object]) -> Lowered<Object> {
        let ExprClosure { inputs, output, body, .. } = &*closure.syntax;
        let span = body.span();
        for (&witness, argument) in closure.witnesses.iter().zip(arguments) {
            self.tie(witness, argument, span)?;
        }
        inputs.iter().zip(arguments).try_for_each(|(pattern, argument)| self.bind(pattern, argument))?;
        let ty = if let ReturnType::Type(_, ty) = output { Some(&**ty) } else { None };
        let mut result = if returns_early(body) {
            let result = self.declare(span, ty.and_then(held_type));
            self.frame = Frame { exit: self.function.add_label(), result, ..self.frame };
            self.labelled(self.frame.exit, |this| this.evaluate(body, Some(result)))?;
            self.snapshot(Object::of(result), span)
        } else {
            self.object(bare(body))?
        };
        if let Some(ty) = ty {
            result = self.ascribed(&result, ty, span)?;
        }
        if let Some(&witness) = closure.witnesses.last() {
            self.tie(witness, &result, span)?;
        }
        Ok(result)
    }
}
