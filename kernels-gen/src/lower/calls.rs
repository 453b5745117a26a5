//! Calls of methods, associated functions and helpers.

use super::expressions::{NO_ENUMS, bare};
use super::{Lowered, Lowering, refuse};
use crate::ir::{Value, Var, Variable};
use crate::operations;
use crate::syntax::is_primitive;
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{
    AngleBracketedGenericArguments, Expr, ExprCall, ExprMethodCall, ExprPath, GenericArgument, Ident, PathArguments,
    RangeLimits, Type,
};

impl Lowering {
    pub(super) fn method_call(&mut self, call: &ExprMethodCall) -> Lowered<Var> {
        if let Expr::Range(range) = bare(&call.receiver)
            && call.method == "contains"
            && let (Some(start), Some(end), Some(Expr::Reference(item))) = (&range.start, &range.end, call.args.first())
        {
            return self.range_contains([start, end], &range.limits, &item.expr, call.method.span());
        }
        let receiver = self.value(&call.receiver)?;
        // The name is checked before the arguments, because in `a.map(|v| …)` the mistake is `map`, not the closure.
        check_method(&call.method)?;
        let operands = [vec![receiver], self.values(&call.args)?].concat();
        self.method(&call.method, operands, call.turbofish.as_ref().and_then(type_argument))
    }

    /// `(start..end).contains(&item)` is the one place where a kernel may write a reference.
    fn range_contains(
        &mut self,
        [start, end]: [&Expr; 2],
        limits: &RangeLimits,
        item: &Expr,
        span: Span,
    ) -> Lowered<Var> {
        let start = self.value(start)?;
        let end = self.value(end)?;
        let item = self.value(item)?;
        let above = self.apply("le", &[start, item], span);
        let comparison = if matches!(limits, RangeLimits::Closed(_)) { "le" } else { "lt" };
        let below = self.apply(comparison, &[item, end], span);
        Ok(self.apply("and", &[above, below], span))
    }

    pub(super) fn call(&mut self, call: &ExprCall) -> Lowered<Var> {
        let Expr::Path(path) = bare(&call.func) else {
            return refuse(&call.func, "only a `#[helper]` function can be called; call one by name");
        };
        let names: Vec<String> = path.path.segments.iter().map(|segment| segment.ident.to_string()).collect();
        let name = &path.path.segments[names.len() - 1].ident;
        let is_type = |name: &str| is_primitive(name) || name.starts_with(char::is_uppercase);
        match &names.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [.., "Vec" | "Box" | "String", _] => refuse(call, "kernels have no heap; use a fixed-size array"),
            [.., last] if last.starts_with(char::is_uppercase) => refuse(path, NO_ENUMS),
            [.., "cmp", "min" | "max"] => self.values(&call.args).and_then(|pair| self.method(name, pair, None)),
            [.., "mem", "swap"] => refuse(path, "kernels have no references; write `(a, b) = (b, a)`"),
            [.., owner, _] if is_type(owner) => self.associated_call(path, name, call),
            _ if path.qself.is_some() => self.associated_call(path, name, call),
            [_] | ["self", _] if *name == self.function.name => refuse(path, "kernels cannot recurse; write a loop"),
            [_] if self.lookup(name).is_some() => refuse(path, "a variable cannot be called; call a `#[helper]`"),
            _ => {
                let operands = self.values(&call.args)?;
                self.function.callees.push(path.clone());
                Ok(self.temporary(Value::Call(self.function.callees.len() - 1, operands), call.span()))
            }
        }
    }

    /// `f32::from(v)`, `f32::max(a, b)` and the like.
    fn associated_call(&mut self, path: &ExprPath, name: &Ident, call: &ExprCall) -> Lowered<Var> {
        let owner = owner(path)?;
        match name.to_string().as_str() {
            "from" | "default" => {}
            "into" => return refuse(path, "write this conversion as `T::from(v)` or `v.into()`"),
            _ => check_method(name)?,
        }
        let target = match path.path.segments.last().map(|last| &last.arguments) {
            Some(PathArguments::AngleBracketed(turbofish)) => type_argument(turbofish),
            _ => None,
        };
        let mut operands = self.values(&call.args)?;
        match (name.to_string().as_str(), &mut operands[..]) {
            ("default", []) => {
                Ok(self.define(Variable { declared_type: owner, ..Variable::temporary(name.span()) }, Value::Zero))
            }
            ("from", [operand]) => Ok(self.converted("convert", *operand, owner, name.span())),
            ("from_bits", [operand]) => Ok(self.converted("from_bits", *operand, owner, name.span())),
            (_, [receiver, ..]) => {
                *receiver = self.ascribe(*receiver, owner);
                self.method(name, operands, target)
            }
            _ => refuse(call, format!("`{name}` needs an argument")),
        }
    }

    fn method(&mut self, name: &Ident, mut operands: Vec<Var>, target: Option<Type>) -> Lowered<Var> {
        let span = name.span();
        match (name.to_string().as_str(), &operands[..]) {
            ("into", &[operand]) => Ok(self.converted("convert", operand, None, span)),
            ("cast", &[operand]) => Ok(self.converted("cast", operand, target, span)),
            ("clone", &[operand]) => Ok(operand),
            ("sin_cos", &[angle]) => {
                let pair = ["sin", "cos"].map(|function| self.apply(function, &[angle], span));
                Ok(self.temporary(Value::Tuple(pair.into()), span))
            }
            ("center", [_]) | ("get", [_, _]) | ("at", [_, _, _]) | ("at3", [_, _, _, _]) => {
                while operands.len() < 4 {
                    operands.push(self.integer(0, None, span));
                }
                Ok(self.apply("read", &operands, span))
            }
            (text, _) => match operations::method(text) {
                Some(operation) if operation.operands == operands.len() => {
                    let result = self.temporary(Value::Apply(operation, operands), span);
                    if text.starts_with("wrapping_") {
                        // `0u8.wrapping_sub(1)` is 255, where the interval would say -1.
                        self.function.variables[result.0].interval = None;
                    }
                    Ok(result)
                }
                _ => refuse(name, format!("`{name}` does not take this number of arguments")),
            },
        }
    }
}

fn type_argument(turbofish: &AngleBracketedGenericArguments) -> Option<Type> {
    turbofish
        .args
        .iter()
        .find_map(|argument| if let GenericArgument::Type(ty) = argument { Some(ty.clone()) } else { None })
}

fn check_method(method: &Ident) -> Lowered {
    let name = method.to_string();
    let remedy = match name.as_str() {
        "into" | "cast" | "clone" | "sin_cos" | "center" | "get" | "at" | "at3" => return Ok(()),
        _ if operations::method(&name).is_some() => return Ok(()),
        "iter" | "iter_mut" | "into_iter" | "map" | "sum" | "fold" | "enumerate" | "zip" => {
            "write a `for` loop over the array or over its indices"
        }
        "try_into" | "try_from" => "convert with `as`",
        "sort" | "sort_unstable" => "write the sort with `swap`, or with `min` and `max`",
        _ if name.starts_with("checked_") || name.starts_with("overflowing_") => {
            "use the `saturating_` or `wrapping_` form, or test the operands first"
        }
        _ => "write it as a `#[helper]` function",
    };
    refuse(method, format!("kernels have no method `{name}`; {remedy}"))
}

/// The type before the last `::`. It is `None` for a trait, a `Table` or a `Window`, where the operands decide.
fn owner(path: &ExprPath) -> syn::Result<Option<Type>> {
    if let Some(qualified) = &path.qself {
        return Ok(Some((*qualified.ty).clone()));
    }
    let segments = Vec::from_iter(&path.path.segments);
    let segments = &segments[..segments.len() - 1];
    let colon = path.path.leading_colon;
    let untyped = ["Default", "From", "Ord", "Scalar", "Table", "Window"];
    if segments.last().is_some_and(|last| untyped.iter().any(|name| last.ident == name)) {
        return Ok(None);
    }
    syn::parse2(quote::quote!(#colon #(#segments)::*)).map(Some)
}
