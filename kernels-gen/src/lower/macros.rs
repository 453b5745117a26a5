//! `matches!`, and the macros that panic, which become faults.

use super::objects::Object;
use super::patterns::alternatives;
use super::{Lowered, Lowering, Stop, refuse};
use crate::ir::{Value, Var, Variable};
use crate::operations::named;
use proc_macro2::Span;
use quote::ToTokens;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit, Macro, Pat, Token};

/// The constant that switches a `debug_assert!` on.
pub const DEBUG_ASSERTIONS: &str = "__HCV_DEBUG_ASSERTIONS";

/// The text of a message. A device cannot format its arguments, so the braces stay as they are written.
pub fn message_text(message: &Expr) -> Option<String> {
    if let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = super::expressions::bare(message) {
        Some(text.value())
    } else {
        None
    }
}

fn source_text(expression: &Expr) -> String {
    expression.to_token_stream().to_string().split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Lowering<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Lowered<Object> {
        let name = call.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default();
        let span = call.path.span();
        let remedy = match name.as_str() {
            "matches" => return self.matches(call).map(Object::of),
            "assert" | "assert_eq" | "assert_ne" => return self.assertion(&name, call).map(|()| Object::UNIT),
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let switch = self.constant(syn::Ident::new(DEBUG_ASSERTIONS, Span::call_site()).into_token_stream());
                let switch = self.load(&switch, span);
                self.when(switch, |this| this.assertion(&name["debug_".len()..], call))?;
                return Ok(Object::UNIT);
            }
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                let message = arguments(call)?.first().and_then(message_text);
                let never = self.flag(false, span);
                self.ensure(never, message.unwrap_or_else(|| format!("`{name}!` was reached")), span);
                // The result is moot, so no jump is needed. One would mask all the code after it.
                return Err(Stop::Diverged);
            }
            "vec" => "use a fixed-size array",
            "print" | "println" | "eprintln" | "dbg" => "return the value as an image to look at it",
            _ => "write it out, or make it a `#[helper]` function",
        };
        refuse(call, format!("kernels cannot call `{name}!`; {remedy}"))
    }

    /// A fault with this message, unless the condition holds.
    pub(super) fn ensure(&mut self, holds: Var, message: String, span: Span) {
        let variable = Variable { message: Some(message), ..Variable::temporary(span) };
        self.define(variable, Value::Apply(named("ensure"), vec![holds]));
    }

    fn assertion(&mut self, name: &str, call: &Macro) -> Lowered {
        let span = call.path.span();
        let (holds, claim, rest) = match (name, &arguments(call)?[..]) {
            ("assert", [condition, rest @ ..]) => (self.value(condition)?, source_text(condition), rest.to_vec()),
            ("assert_eq" | "assert_ne", [left, right, rest @ ..]) => {
                let symbol = if name == "assert_eq" { "==" } else { "!=" };
                let claim = format!("{} {symbol} {}", source_text(left), source_text(right));
                let sides = self.objects([left, right])?;
                (self.compare(&name["assert_".len()..], &sides[0], &sides[1], span)?, claim, rest.to_vec())
            }
            _ => return refuse(call, format!("`{name}!` needs more arguments")),
        };
        let message = rest.first().and_then(message_text).unwrap_or_else(|| format!("the assertion `{claim}` failed"));
        self.ensure(holds, message, span);
        Ok(())
    }

    fn matches(&mut self, call: &Macro) -> Lowered<Var> {
        let span = call.path.span();
        let (subject, pattern, guard) = call.parse_body_with(|input: ParseStream| {
            let subject: Expr = input.parse()?;
            input.parse::<Token![,]>()?;
            let pattern = Pat::parse_multi_with_leading_vert(input)?;
            let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse::<Expr>()).transpose()?;
            input.parse::<Option<Token![,]>>()?;
            Ok((subject, pattern, guard))
        })?;
        if alternatives(&pattern).len() > 1 {
            let guard = guard.iter();
            return self.value(
                &syn::parse_quote_spanned!(span=> match #subject { #pattern #(if #guard)* => true, _ => false }),
            );
        }
        let subject = self.object(&subject)?;
        let outer = self.bindings.len();
        let fits = self.guarded(&pattern, guard.as_ref(), &subject)?;
        self.bindings.truncate(outer);
        Ok(fits.unwrap_or_else(|| self.flag(true, span)))
    }
}

fn arguments(call: &Macro) -> syn::Result<Vec<Expr>> {
    Ok(call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?.into_iter().collect())
}
