//! The parameters and the result of an annotated function.

use super::types::{bare_type, check_pixel_type, is_spelled_float, is_spelled_out};
use super::{Attribute, Combine, check_value_type, handle_of, integer_literal, refuse};
use crate::Macro;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Expr, FnArg, Generics, Ident, ItemFn, Pat, PatType, ReturnType, Safety, Type, TypeParamBound, Visibility};

pub struct Signature {
    pub name: Ident,
    pub visibility: Visibility,
    pub generics: Generics,
    pub parameters: Vec<Parameter>,
    pub result: Type,
}

pub struct Parameter {
    pub pattern: Pat,
    pub role: Role,
    /// The pixel type of a window or a table, and otherwise the type as written.
    pub ty: Type,
    pub written_type: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A kernel's pixel, or any plain value that a helper takes.
    Pixel,
    Window,
    Table,
    Pos,
    Param,
    /// What a scan carries along its line.
    State,
}

impl Role {
    /// Whether a kernel gets another value at each position.
    pub fn varies(self) -> bool {
        matches!(self, Role::Pixel | Role::State)
    }
}

const STATE_FIRST: &str = "a scan takes its state first, as a plain value: `fn(state: S, …) -> (S, R)`";

impl Signature {
    pub fn parse(attribute: &Attribute, function: &ItemFn) -> syn::Result<Signature> {
        let sig = &function.sig;
        check_qualifiers(sig)?;
        check_bounds(&sig.generics)?;
        let parameters = sig.inputs.iter().enumerate().map(|(index, input)| match input {
            FnArg::Typed(typed) if index == 0 && attribute.kind == Macro::Scan => Parameter::state(typed),
            FnArg::Typed(typed) => Parameter::parse(attribute, typed),
            FnArg::Receiver(receiver) => refuse(receiver, "kernels cannot be methods; write a free function"),
        });
        let parameters = parameters.collect::<syn::Result<Vec<_>>>()?;
        let ReturnType::Type(_, result) = &sig.output else {
            return refuse(&sig.ident, "kernels and helpers have no effect but their result; add a return type");
        };
        check_result(attribute, result)?;
        if attribute.kind == Macro::Stencil && !parameters.iter().any(|parameter| parameter.role == Role::Window) {
            return refuse(&sig.ident, "a stencil needs a `Window<T>` parameter; without one, use `#[map]`");
        }
        if attribute.kind == Macro::Scan && parameters.is_empty() {
            return refuse(&sig.ident, STATE_FIRST);
        }
        let signature = Signature {
            name: sig.ident.clone(),
            visibility: function.vis.clone(),
            generics: sig.generics.clone(),
            parameters,
            result: (**result).clone(),
        };
        signature.check_radius(attribute)?;
        signature.check_constant_arguments(attribute)?;
        Ok(signature)
    }

    /// The index of the parameter that an attribute's argument names.
    pub fn parameter_named(&self, expression: &Expr) -> Option<usize> {
        let name = match expression {
            Expr::Group(group) => return self.parameter_named(&group.expr),
            Expr::Path(path) => path.path.get_ident()?,
            _ => return None,
        };
        self.parameters.iter().position(|parameter| parameter.name() == Some(name))
    }

    /// Whether only rustc can evaluate an attribute's argument, which is then neither a literal nor a parameter.
    pub fn is_left_to_rustc(&self, expression: &Expr) -> bool {
        integer_literal(expression).is_none() && self.parameter_named(expression).is_none()
    }

    fn mentions_parameter(&self, tokens: TokenStream) -> bool {
        let mut is_member = false;
        tokens.into_iter().any(|token| {
            let follows_separator = is_member;
            is_member = matches!(&token, TokenTree::Punct(punct) if matches!(punct.as_char(), '.' | ':'));
            match token {
                TokenTree::Group(group) => self.mentions_parameter(group.stream()),
                TokenTree::Ident(name) if !follows_separator => {
                    self.parameters.iter().any(|parameter| parameter.name() == Some(&name))
                }
                _ => false,
            }
        })
    }

    fn check_radius(&self, attribute: &Attribute) -> syn::Result<()> {
        for axis in attribute.radius.iter().flatten() {
            match self.parameter_named(axis).map(|index| &self.parameters[index]) {
                Some(parameter) if parameter.role != Role::Param => {
                    return refuse(axis, "a radius is the same for every pixel; mark this parameter `#[param]`");
                }
                Some(Parameter { ty, .. })
                    if is_spelled_out(ty) && bare_type(ty).to_token_stream().to_string() != "i32" =>
                {
                    return refuse(ty, "a radius is an `i32`, as offsets are; change this type");
                }
                None if self.mentions_parameter(axis.to_token_stream()) => {
                    return refuse(
                        axis,
                        "a radius cannot be computed from a parameter; pass it as a `#[param]` of its own",
                    );
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_constant_arguments(&self, attribute: &Attribute) -> syn::Result<()> {
        let mut fixed = attribute.factors().chain(attribute.init.iter().map(|init| (init, "first state")));
        match fixed.find(|(value, _)| self.mentions_parameter(value.to_token_stream())) {
            Some((value, name)) => {
                refuse(value, format!("a {name} is fixed at compile time; use a literal or a `const`"))
            }
            None => Ok(()),
        }
    }
}

impl Parameter {
    fn state(typed: &PatType) -> syn::Result<Parameter> {
        if handle_of(&typed.ty).is_some() || typed.attrs.iter().any(is_param_marker) {
            return refuse(&typed.ty, STATE_FIRST);
        }
        check_value_type(&typed.ty)?;
        let pattern = (*typed.pat).clone();
        let ty = (*typed.ty).clone();
        Ok(Parameter { pattern, role: Role::State, written_type: ty.clone(), ty })
    }

    fn parse(attribute: &Attribute, typed: &PatType) -> syn::Result<Parameter> {
        let marker = typed.attrs.iter().find(|attribute| is_param_marker(attribute));
        let (role, ty) = match (handle_of(&typed.ty), marker) {
            (_, Some(marker)) if attribute.kind == Macro::Helper => {
                return refuse(marker, "a helper takes plain values; remove `#[param]`");
            }
            (Some(_), Some(marker)) => {
                return refuse(marker, "a `Window`, `Table` or `Pos` is not a plain value; remove `#[param]`");
            }
            (Some(handle), None) => handle,
            (None, Some(_)) => (Role::Param, &*typed.ty),
            (None, None) => (Role::Pixel, &*typed.ty),
        };
        match role {
            Role::Window if attribute.kind == Macro::Scan => {
                return refuse(&typed.ty, "a scan takes no `Window`; read the neighbours in a `#[stencil]` before it");
            }
            Role::Window if attribute.kind != Macro::Helper && attribute.radius.is_none() => {
                return refuse(
                    &typed.ty,
                    "a `Window` needs a radius: use `#[stencil(radius = …)]`, or give `#[mapreduce]` a `radius`",
                );
            }
            Role::Pixel if attribute.kind == Macro::Helper => check_value_type(ty)?,
            Role::Pixel | Role::Window | Role::Table => check_pixel_type(ty)?,
            Role::Param | Role::State => check_value_type(ty)?,
            Role::Pos => {}
        }
        Ok(Parameter { pattern: (*typed.pat).clone(), role, ty: ty.clone(), written_type: (*typed.ty).clone() })
    }

    pub fn name(&self) -> Option<&Ident> {
        if let Pat::Ident(binding) = &self.pattern { Some(&binding.ident) } else { None }
    }
}

fn check_qualifiers(sig: &syn::Signature) -> syn::Result<()> {
    if let Some(token) = &sig.asyncness {
        return refuse(token, "kernels cannot be `async`; `apply` already returns without waiting");
    }
    if let Safety::Unsafe(token) = &sig.safety {
        return refuse(token, "kernels cannot be `unsafe`; remove the keyword");
    }
    if let Some(lifetime) = sig.generics.lifetimes().next() {
        return refuse(lifetime, "kernels have no lifetimes: write `Window<T>` and `Table<T>` without one");
    }
    Ok(())
}

/// Refuses a type parameter whose bounds are all standard traits. Any other trait may imply `Scalar`, so rustc decides.
fn check_bounds(generics: &Generics) -> syn::Result<()> {
    const STANDARD: &str =
        "Copy Clone Default Debug Send Sync PartialEq Eq PartialOrd Ord Add Sub Mul Div Neg From Into";
    let is_standard = |bound: &TypeParamBound| match bound {
        TypeParamBound::Trait(bound) => {
            bound.path.segments.last().is_some_and(|last| STANDARD.split(' ').any(|name| last.ident == name))
        }
        _ => true,
    };
    match generics.type_params().find(|parameter| parameter.bounds.iter().all(is_standard)) {
        Some(parameter) if generics.where_clause.is_none() => refuse(
            parameter,
            format!("a kernel's types are numbers or pixels: add the bound `{}: Scalar`", parameter.ident),
        ),
        _ => Ok(()),
    }
}

fn check_result(attribute: &Attribute, result: &Type) -> syn::Result<()> {
    check_value_type(result)?;
    match (attribute.kind, bare_type(result)) {
        (Macro::MapReduce, Type::Tuple(pair)) if attribute.by_key && pair.elems.len() == 2 => {
            check_key_and_value(attribute, &pair.elems[0], &pair.elems[1])
        }
        (Macro::MapReduce, _) if attribute.by_key => {
            refuse(result, "a `by_key` kernel returns its key with its value: write `(u32, T)`")
        }
        (Macro::MapReduce | Macro::Helper, _) if attribute.axis.is_none() => Ok(()),
        (Macro::Scan, Type::Tuple(pair)) if pair.elems.len() == 2 => check_outputs(&pair.elems[1]),
        (Macro::Scan, other) if matches!(other, Type::Tuple(_)) || is_spelled_out(other) => {
            refuse(result, "a scan returns its next state with its output: write `(S, R)`")
        }
        (Macro::Scan, _) => Ok(()),
        _ => check_outputs(result),
    }
}

fn check_key_and_value(attribute: &Attribute, key: &Type, value: &Type) -> syn::Result<()> {
    let key_name = key.to_token_stream().to_string();
    if key_name != "u32" && super::is_primitive(&key_name) {
        return refuse(key, "a key is a `u32`; cast it with `as u32`");
    }
    if matches!(attribute.combine, Some(Combine::Sum)) && is_spelled_float(value) {
        return refuse(
            value,
            "a float sum by key would depend on the order of the threads; sum in fixed point instead, such as \
             `(v * 65536.0) as i64`",
        );
    }
    check_pixel_type(value)
}

fn check_outputs(outputs: &Type) -> syn::Result<()> {
    match bare_type(outputs) {
        Type::Tuple(tuple) if !tuple.elems.is_empty() => tuple.elems.iter().try_for_each(check_pixel_type),
        _ => check_pixel_type(outputs),
    }
}

fn is_param_marker(attribute: &syn::Attribute) -> bool {
    attribute.path().is_ident("param")
}

/// The function as rustc should see it: `#[param]` means nothing outside the macros.
pub fn without_param_markers(mut function: ItemFn) -> ItemFn {
    for input in &mut function.sig.inputs {
        if let FnArg::Typed(typed) = input {
            typed.attrs.retain(|attribute| !is_param_marker(attribute));
        }
    }
    function
}
