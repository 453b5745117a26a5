//! The parameters and the result of an annotated function.

use super::impl_block::with_kernel_bounds;
use super::types::{
    bare_type, check_pixel_type, element_type, is_spelled_float, is_spelled_out, optional_type, type_arguments,
};
use super::{Attribute, Combine, Owner, check_value_type, handle_of, held_type, integer_literal, refuse};
use crate::Macro;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident};
use syn::{Expr, FnArg, Generics, Ident, ItemFn, Pat, PatType, ReturnType, Safety, Type, TypeParamBound, Visibility};
use syn::{TraitBound, parse_quote, parse_quote_spanned};

pub struct Signature {
    pub name: Ident,
    pub visibility: Visibility,
    /// A helper has one more than is written for each slice, since an array of any length may stand for it.
    pub generics: Generics,
    pub written_generics: Generics,
    pub parameters: Vec<Parameter>,
    /// A helper with `&mut` parameters also returns their new values.
    pub result: Type,
    pub written_result: Type,
    /// For a function of an `impl` block.
    pub owner: Option<Owner>,
    pub has_fast_math: bool,
}

pub struct Parameter {
    pub pattern: Pat,
    pub role: Role,
    pub passing: Passing,
    /// The pixel type of a window or a table, and otherwise the type that generated code holds.
    pub ty: Type,
    pub written_type: Type,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    Shared,
    Mutable,
    /// `&[T]`, which a kernel gets as a table of one row.
    Slice,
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
    pub fn parse(attribute: &Attribute, function: &ItemFn, owner: Option<Owner>) -> syn::Result<Signature> {
        let sig = &function.sig;
        check_qualifiers(sig)?;
        let mut generics = sig.generics.clone();
        if attribute.kind == Macro::Helper && owner.is_none() && has_only_standard_bounds(&generics) {
            generics = with_kernel_bounds(generics);
        }
        check_bounds(&generics)?;
        let parameters = sig.inputs.iter().enumerate().map(|(index, input)| match input {
            FnArg::Typed(typed) if index == 0 && attribute.kind == Macro::Scan => Parameter::state(typed),
            FnArg::Typed(typed) => Parameter::parse(attribute, typed, &mut generics),
            FnArg::Receiver(receiver) => refuse(
                receiver,
                match attribute.kind {
                    Macro::Helper => "put `#[helper]` on the whole `impl` block, not on one method",
                    _ => "kernels cannot be methods; write a free function",
                },
            ),
        });
        let parameters = parameters.collect::<syn::Result<Vec<_>>>()?;
        let result: &Type = &match &sig.output {
            ReturnType::Type(_, result) if attribute.kind == Macro::Helper => shared_as_copies(result),
            ReturnType::Type(_, result) => (**result).clone(),
            ReturnType::Default if attribute.kind == Macro::Helper => parse_quote_spanned!(sig.ident.span()=> ()),
            ReturnType::Default => {
                return refuse(&sig.ident, "a kernel has no effect but its result; add a return type");
            }
        };
        check_result(attribute, result)?;
        if attribute.kind == Macro::Stencil && !parameters.iter().any(|parameter| parameter.role == Role::Window) {
            return refuse(&sig.ident, "a stencil needs a `Window<T>` parameter; without one, use `#[map]`");
        }
        if attribute.kind == Macro::Scan && parameters.is_empty() {
            return refuse(&sig.ident, STATE_FIRST);
        }
        let mut signature = Signature {
            has_fast_math: attribute.fast_math,
            name: sig.ident.clone(),
            visibility: function.vis.clone(),
            generics,
            written_generics: sig.generics.clone(),
            parameters,
            result: result.clone(),
            written_result: result.clone(),
            owner,
        };
        if signature.changes_arguments() {
            signature.result = signature.result_with_changes(sig)?;
        }
        signature.check_radius(attribute)?;
        signature.check_constant_arguments(attribute)?;
        Ok(signature)
    }

    pub fn changes_arguments(&self) -> bool {
        self.parameters.iter().any(|parameter| parameter.passing == Passing::Mutable)
    }

    /// The tuple that the runtime's `Changes` describes.
    fn result_with_changes(&self, sig: &syn::Signature) -> syn::Result<Type> {
        if self.parameters.len() > 12 {
            return refuse(&sig.inputs, "a helper with a `&mut` has at most 12 parameters; put some in a struct");
        }
        let entries = self.parameters.iter().map(|Parameter { passing, ty, .. }| -> Type {
            if *passing == Passing::Mutable { parse_quote!((#ty,)) } else { parse_quote!(()) }
        });
        let result = &self.written_result;
        Ok(parse_quote!((#result, (#(#entries,)*), ::hcv::__private::ops::Changes)))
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
        integer_literal(expression).is_none() && !self.depends_on_parameters(expression)
    }

    pub fn depends_on_parameters(&self, expression: &Expr) -> bool {
        self.parameters.iter().any(|parameter| parameter.is_in(expression))
    }

    fn check_radius(&self, attribute: &Attribute) -> syn::Result<()> {
        for axis in attribute.radius.iter().flatten() {
            if self.parameters.iter().any(|parameter| parameter.is_in(axis) && !parameter.is_param()) {
                return refuse(axis, "a radius is the same for every pixel; mark this parameter `#[param]`");
            }
            match self.parameter_named(axis).map(|index| &self.parameters[index]) {
                Some(Parameter { ty, .. })
                    if is_spelled_out(ty) && bare_type(ty).to_token_stream().to_string() != "i32" =>
                {
                    return refuse(ty, "a radius is an `i32`, as offsets are; change this type");
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_constant_arguments(&self, attribute: &Attribute) -> syn::Result<()> {
        let mut fixed = attribute.factors().chain(attribute.init.iter().map(|init| (init, "first state")));
        match fixed.find(|(value, _)| self.depends_on_parameters(value)) {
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
        Ok(Parameter { pattern, role: Role::State, passing: Passing::Value, written_type: ty.clone(), ty })
    }

    fn parse(attribute: &Attribute, typed: &PatType, generics: &mut Generics) -> syn::Result<Parameter> {
        let marker = typed.attrs.iter().find(|attribute| is_param_marker(attribute));
        let (passing, referent) = match bare_type(&typed.ty) {
            Type::Reference(reference) if reference.mutability.is_none() => (Passing::Shared, &*reference.elem),
            Type::Reference(_) if attribute.kind != Macro::Helper => {
                return refuse(&typed.ty, "a kernel cannot change its inputs; take the value, and return the new one");
            }
            Type::Reference(reference) => (Passing::Mutable, &*reference.elem),
            _ => (Passing::Value, &*typed.ty),
        };
        let parameter = |role, passing, ty| Parameter {
            pattern: (*typed.pat).clone(),
            role,
            passing,
            ty,
            written_type: (*typed.ty).clone(),
        };
        if let (Type::Slice(slice), true) = (bare_type(referent), marker.is_some() != (attribute.kind == Macro::Helper))
        {
            check_value_type(&slice.elem)?;
            let (role, passing, ty) = sequence(attribute.kind, passing, &slice.elem, generics);
            return Ok(parameter(role, passing, ty));
        }
        let referent = &if attribute.kind == Macro::Helper { shared_as_copies(referent) } else { referent.clone() };
        let (role, ty) = match (handle_of(referent), marker) {
            (_, Some(marker)) if attribute.kind == Macro::Helper => {
                return refuse(marker, "a helper takes plain values; remove `#[param]`");
            }
            (Some(_), Some(marker)) => {
                return refuse(marker, "a `Window`, `Table` or `Pos` is not a plain value; remove `#[param]`");
            }
            (Some(_), None) if passing == Passing::Mutable => {
                return refuse(&typed.ty, "a `Window`, `Table` or `Pos` cannot change; take it by value");
            }
            (Some(handle), None) => handle,
            (None, Some(_)) => (Role::Param, referent),
            (None, None) if matches!(bare_type(referent), Type::Slice(_)) => {
                return refuse(
                    &typed.ty,
                    "a pixel has a fixed size; use an array, or add `#[param]` for a list of values",
                );
            }
            (None, None) => (Role::Pixel, referent),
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
        Ok(parameter(role, passing, ty.clone()))
    }

    /// Whether a kernel's parameter is marked `#[param]`.
    pub fn is_param(&self) -> bool {
        self.role == Role::Param || self.passing == Passing::Slice
    }

    /// Whether an attribute's argument uses it.
    pub fn is_in(&self, expression: &Expr) -> bool {
        self.name().is_some_and(|name| mentions(expression.to_token_stream(), name))
    }

    pub fn name(&self) -> Option<&Ident> {
        if let Pat::Ident(binding) = &self.pattern { Some(&binding.ident) } else { None }
    }
}

/// An `Option<&T>` holds a copy, as any shared reference is one. A type with a `&mut` is left to be refused.
fn shared_as_copies(ty: &Type) -> Type {
    held_type(ty).filter(|_| !ty.to_token_stream().to_string().contains("mut ")).unwrap_or_else(|| ty.clone())
}

/// How a parameter that is a slice is compiled.
fn sequence(kind: Macro, passing: Passing, item: &Type, generics: &mut Generics) -> (Role, Passing, Type) {
    let name = format_ident!("__Slice{}", generics.params.len());
    match (kind, passing) {
        (Macro::Helper, Passing::Mutable) => {
            generics.params.push(parse_quote!(const #name: usize));
            (Role::Pixel, passing, parse_quote!([#item; #name]))
        }
        (Macro::Helper, _) => {
            generics.params.push(parse_quote!(#name: ::hcv::__private::Sequence<Item = #item>));
            (Role::Pixel, Passing::Slice, parse_quote!(#name))
        }
        _ => (Role::Table, Passing::Slice, item.clone()),
    }
}

/// Whether the name comes up as a variable, and not as a field or as part of a path.
fn mentions(tokens: TokenStream, name: &Ident) -> bool {
    let mut is_member = false;
    tokens.into_iter().any(|token| {
        let follows_separator = is_member;
        is_member = matches!(&token, TokenTree::Punct(punct) if matches!(punct.as_char(), '.' | ':'));
        match token {
            TokenTree::Group(group) => mentions(group.stream(), name),
            TokenTree::Ident(own) => !follows_separator && own == *name,
            _ => false,
        }
    })
}

fn check_qualifiers(sig: &syn::Signature) -> syn::Result<()> {
    if let Some(token) = &sig.asyncness {
        return refuse(token, "kernels cannot be `async`; `apply` already returns without waiting");
    }
    if let Safety::Unsafe(token) = &sig.safety {
        return refuse(token, "kernels cannot be `unsafe`; remove the keyword");
    }
    Ok(())
}

/// Any other trait may imply `Scalar`, so rustc decides.
fn is_standard(bound: &TypeParamBound) -> bool {
    const STANDARD: &str =
        "Copy Clone Default Debug Send Sync PartialEq Eq PartialOrd Ord Add Sub Mul Div Neg AddAssign From Into";
    match bound {
        TypeParamBound::Trait(bound) => {
            bound.path.segments.last().is_some_and(|last| STANDARD.split(' ').any(|name| last.ident == name))
        }
        _ => true,
    }
}

fn all_bounds(generics: &Generics) -> impl Iterator<Item = &TypeParamBound> {
    let later =
        generics.where_clause.iter().flat_map(|clause| &clause.predicates).filter_map(|predicate| {
            if let syn::WherePredicate::Type(own) = predicate { Some(&own.bounds) } else { None }
        });
    generics.type_params().map(|parameter| &parameter.bounds).chain(later).flatten()
}

/// A bound such as `Mul<f32>` does not count, since `Scalar` cannot stand in for it.
fn has_only_standard_bounds(generics: &Generics) -> bool {
    let names_another_type = |bound: &TypeParamBound| {
        let TypeParamBound::Trait(TraitBound { path, .. }) = bound else { return false };
        type_arguments(&parse_quote!(#path)).next().is_some()
    };
    generics.type_params().next().is_some()
        && all_bounds(generics).all(|own| is_standard(own) && !names_another_type(own))
}

/// Refuses a closure, and a type parameter whose bounds are all standard traits.
fn check_bounds(generics: &Generics) -> syn::Result<()> {
    let is_closure = |bound: &&TypeParamBound| match bound {
        TypeParamBound::Trait(bound) => bound
            .path
            .segments
            .last()
            .is_some_and(|last| ["Fn", "FnMut", "FnOnce", "Iterator"].iter().any(|name| last.ident == name)),
        _ => false,
    };
    if let Some(bound) = all_bounds(generics).find(is_closure) {
        return refuse(bound, super::types::ESCAPING);
    }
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
        (Macro::MapReduce, _) if attribute.by_key => match element_type(result) {
            Type::Tuple(pair) if pair.elems.len() == 2 => {
                check_key_and_value(attribute, &pair.elems[0], &pair.elems[1])
            }
            _ => refuse(
                result,
                "a `by_key` kernel returns its key with its value: write `(u32, T)`, or an array of those",
            ),
        },
        (Macro::Map | Macro::Stencil, _) if let Some(item) = optional_type(result) => check_list_item(item),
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

fn check_list_item(item: &Type) -> syn::Result<()> {
    match bare_type(item) {
        Type::Tuple(_) => refuse(item, "a list holds pixels; use an array, or a struct with `#[derive(Data)]`"),
        _ => check_pixel_type(item),
    }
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

/// The function as rustc should see it. `#[param]` means nothing outside the macros, and a param that the attribute's
/// arguments use is not unused.
pub fn plain_function(mut function: ItemFn, arguments: &TokenStream) -> ItemFn {
    for input in &mut function.sig.inputs {
        let FnArg::Typed(typed) = input else { continue };
        let is_param = typed.attrs.iter().any(is_param_marker);
        typed.attrs.retain(|attribute| !is_param_marker(attribute));
        if is_param && matches!(&*typed.pat, Pat::Ident(binding) if mentions(arguments.clone(), &binding.ident)) {
            typed.attrs.push(parse_quote!(#[allow(unused_variables)]));
        }
    }
    function
}
