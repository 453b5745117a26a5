//! Keeps a mistake that only rustc can see to one error.
//!
//! Generated code repeats the types and the body many times, and rustc would object to each copy. So two constants
//! check them once, and the copies spell their types through aliases that depend on those constants. If a constant does
//! not compile, the aliases stand for rustc's error type, about which it says nothing more.

use super::scalar::at;
use crate::Macro;
use crate::ir::{Function, variant_name};
use crate::lower::{is_camel_case, is_option, is_surely_variant};
use crate::syntax::{Attribute, Combine, Role, Signature, is_spelled_out};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ItemFn, Pat, Path, ReturnType, parse_quote, spanned::Spanned};

/// Spells a type so that it becomes rustc's error type if the signature or the body does not compile.
pub fn gated(ty: impl ToTokens) -> TokenStream {
    quote!(__IfBodyOk<#ty>)
}

/// The same for a value, whose type may be one that kernels cannot hold.
pub fn gated_value(value: impl ToTokens) -> TokenStream {
    quote!(<__IfBodyOk<__hcv::Gate<true>>>::pass(#value))
}

/// Spells a type in the signature of `apply`, where only the kernel's own signature can make it an error.
///
/// A type that the macro has checked completely needs no gate.
pub fn gated_in_public(signature: &Signature, ty: &syn::Type) -> TokenStream {
    if is_spelled_out(ty) || is_generic(signature) { quote!(#ty) } else { quote!(__IfSignatureOk<#ty>) }
}

/// Spells a radius or a stride. Every copy has this form, so rustc reports a wrong type once.
pub fn extent(axis: &Expr) -> TokenStream {
    quote!(const { __hcv::require::extent(#axis) })
}

/// A generic function has no gate, because a constant in a type cannot depend on generic parameters.
fn is_generic(signature: &Signature) -> bool {
    !signature.generics.params.is_empty()
}

/// Whether a constant is spelled as a variant is, so that its type may be an enum without `#[derive(Data)]`.
fn is_variant(constant: &TokenStream) -> bool {
    syn::parse2(constant.clone())
        .is_ok_and(|path: Path| is_surely_variant(&path) || path.get_ident().is_some() && is_camel_case(&path))
}

/// Whether the path names a struct or a variant of the user's, if it is called or has fields.
fn is_constructor(path: &Path) -> bool {
    let name = variant_name(path);
    name.starts_with(char::is_uppercase) && name != "Reverse" && !is_option(path)
}

/// Whether `with_gated_variants` wrote the constant.
pub fn is_gated_variant(constant: &TokenStream) -> bool {
    constant.clone().into_iter().nth(1).is_some_and(|token| token.to_string() == "__IfBodyOk")
}

/// The function with each variant spelled so that it has rustc's error type if kernels cannot hold it.
pub fn with_gated_variants(function: &Function) -> Function {
    let mut function = function.clone();
    for constant in function.constants.iter_mut().filter(|constant| is_variant(constant)) {
        *constant = gated_value(&*constant);
    }
    function
}

/// Checks each variant and each struct where it is written, since a generic one has its arguments from there.
struct VariantChecks<'a>(&'a Function);

impl VisitMut for VariantChecks<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        let is_checked = match &*expression {
            Expr::Struct(_) => true,
            Expr::Call(call) => matches!(&*call.func, Expr::Path(function) if is_constructor(&function.path)),
            Expr::Path(path) => {
                let text = path.to_token_stream().to_string();
                self.0.constants.iter().any(|constant| constant.to_string() == text && is_variant(constant))
            }
            _ => false,
        };
        if is_checked {
            // All the checks have one span, so rustc reports a type once.
            *expression = parse_quote!(({
                let __variant = <__IfSignatureOk<__hcv::Gate<true>>>::pass(#expression);
                __hcv::require::value(__variant);
                __variant
            }));
        }
    }

    fn visit_pat_mut(&mut self, _: &mut Pat) {}

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}

pub fn aliases(attribute: &Attribute, signature: &Signature, source: &ItemFn, function: &Function) -> TokenStream {
    if is_generic(signature) {
        return quote! { type __IfBodyOk<T> = T; };
    }
    let requirements = requirements(attribute, signature);
    let result = &signature.written_result;
    let extents = extent_checks(attribute, signature);
    let parameters = signature.parameters.iter().map(|parameter| {
        let pattern = &parameter.pattern;
        let ty = &parameter.written_type;
        quote!(#pattern: #ty)
    });
    let mut body = source.block.clone();
    VariantChecks(function).visit_block_mut(&mut body);
    // A closure cannot return a reference into its parameters, but it can into what it captures.
    let closure = match &source.sig.output {
        ReturnType::Type(_, ty) if ty.to_token_stream().to_string().contains('&') => {
            quote!({ let _ = || -> #ty #body; })
        }
        _ => quote!(-> #result #body),
    };
    // The copy has the spans of the plain function, so rustc merges their errors.
    quote! {
        const __HCV_SIGNATURE_OK: bool = { #requirements #extents true };
        const __HCV_BODY_OK: bool = {
            let _ = |#(#parameters),*| #closure;
            __HCV_SIGNATURE_OK
        };
        type __IfSignatureOk<T> = <__hcv::Gate<__HCV_SIGNATURE_OK> as __hcv::Open>::Through<T>;
        type __IfBodyOk<T> = <__hcv::Gate<__HCV_BODY_OK> as __hcv::Open>::Through<T>;
    }
}

/// Has rustc check the radii, strides and factors that are not literals.
fn extent_checks(attribute: &Attribute, signature: &Signature) -> TokenStream {
    let radii = attribute.radius.iter().flatten().map(|axis| (axis, "radius", 0));
    let axes = radii.chain(attribute.factors().map(|(axis, name)| (axis, name, 1)));
    let constants = axes.filter(|(axis, ..)| signature.is_left_to_rustc(axis));
    let checks = constants.map(|(axis, name, least)| {
        let value = extent(axis);
        let message = format!("a {name} is an integer from {least}");
        quote_spanned!(axis.span()=> ::core::assert!(#value >= #least, #message);)
    });
    checks.collect()
}

/// Has rustc check each type in the signature against the trait that its place needs.
fn requirements(attribute: &Attribute, signature: &Signature) -> TokenStream {
    let parameters = signature.parameters.iter().map(|parameter| {
        let is_pixel = match parameter.role {
            Role::Pixel => attribute.kind != Macro::Helper,
            Role::Window | Role::Table => !parameter.is_param(),
            Role::Pos | Role::Param | Role::State => false,
        };
        (if is_pixel { quote!(pixel) } else { quote!(data) }, &parameter.ty)
    });
    let result = match (attribute.kind, &attribute.combine) {
        (Macro::Map | Macro::Stencil, _) => quote!(outputs),
        (Macro::Scan, _) => quote!(scanned),
        _ if attribute.axis.is_some() => quote!(outputs),
        (_, Some(Combine::Sum)) if attribute.by_key => quote!(sum_by_key),
        _ if attribute.by_key => quote!(keyed),
        (_, Some(Combine::Sum | Combine::Min | Combine::Max)) => quote!(reducible),
        (Macro::MapReduce, _) => quote!(stored),
        _ => quote!(data),
    };
    let is_built_in = matches!(attribute.combine, Some(Combine::Sum | Combine::Min | Combine::Max));
    let along = (is_built_in && attribute.axis.is_some()).then(|| (quote!(reducible), &signature.result));
    let checks = parameters.chain([(result, &signature.written_result)]).chain(along);
    let checks = checks.map(|(requirement, ty)| quote_spanned!(at(ty.span())=> __hcv::require::#requirement::<#ty>();));
    let init = attribute.init.iter().map(|init| {
        let state = &signature.parameters[0].ty;
        let result = &signature.result;
        quote!(let _ = || -> #state { #init }; __hcv::require::carries::<#result, #state>();)
    });
    checks.chain(init).collect()
}
