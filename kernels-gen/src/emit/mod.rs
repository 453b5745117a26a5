//! Writes the companion type of an annotated function.

mod callees;
mod const_slices;
mod description;
mod fold;
mod gate;
mod helper;
mod ir_constant;
mod kernel;
mod method;
mod rows;
mod scalar;
mod tally;
mod vector;

pub use method::method;

use crate::Macro;
use crate::ir::{Function, Var};
use crate::lower::DEBUG_ASSERTIONS;
use crate::passes::{Cost, Origin, costs, share_phases};
use crate::syntax::{Attribute, Parameter, Role, Signature};
use gate::gated;
use kernel::Kernel;
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{GenericParam, Generics, ItemFn};

/// The lints that generated code may raise. These name single lints and not the group `unused`, since allowing a lint
/// that the crate forbids is an error.
pub const ALLOWED: &str = "
    #[allow(warnings, dead_code, unreachable_code, unreachable_pub, nonstandard_style, unused_assignments)]
    #[allow(unused_braces, unused_imports, unused_labels, unused_mut, unused_parens, unused_qualifications)]
    #[allow(unused_unsafe, unused_variables, unreachable_patterns, missing_debug_implementations)]
    #[allow(clippy::all, clippy::pedantic, clippy::nursery)]";

pub fn companion(
    attribute: &Attribute,
    signature: &Signature,
    source: &ItemFn,
    items: &[TokenStream],
    function: &Function,
) -> syn::Result<TokenStream> {
    let aliases = gate::aliases(attribute, signature, source, function);
    let function = &const_slices::as_arrays(signature, gate::with_gated_variants(function));
    let namesake = callees::namesake(signature);
    let kernel = (attribute.kind != Macro::Helper).then_some(Kernel { attribute, signature });
    let implementations = match &kernel {
        Some(kernel) => kernel.implementations(source, function),
        None => helper::implementations(signature, function),
    };
    let fold = kernel.as_ref().map(Kernel::fold).transpose()?.flatten();
    let own_radius = kernel.and_then(|kernel| kernel.own_radius(function));
    let declaration = declaration(attribute.kind, signature, source);
    let code = description::code(signature, function, &slow_lines(attribute, signature, function), own_radius);
    let header = trait_implementation(signature, quote!(Described));
    let fallback = callees::fallback_markers(function);
    let allowed: TokenStream = ALLOWED.parse().expect("the attributes are Rust");
    let also_allowed = source.attrs.iter().filter_map(allowance);
    let debug_switch = format_ident!("{DEBUG_ASSERTIONS}");
    Ok(quote! {
        #declaration
        #allowed
        #(#also_allowed)*
        const _: () = {
            use ::hcv::__private::{self as __hcv, methods::*, ops as __ops, vector as __vector};
            const __HCV_FILE: &::core::primitive::str = ::core::file!();
            const #debug_switch: bool = ::core::cfg!(debug_assertions);
            #aliases
            #namesake
            #(#items)*
            // A helper among the items has a fallback trait of its own, and must not see this one.
            const _: () = {
                #fallback
                #header { const CODE: &'static __hcv::Code = #code; }
                #implementations
            };
            #fold
        };
    })
}

fn slow_lines(attribute: &Attribute, signature: &Signature, function: &Function) -> Vec<(Span, Cost)> {
    let varying = varying_parameters(signature, function);
    let origin = if attribute.kind == Macro::Helper { Origin::Unknown } else { Origin::Pixels };
    costs(&share_phases(function, &varying, attribute.literal_factor()), &varying, origin)
}

/// The companion type itself. A helper's is hidden from rustdoc, because users call only the function.
fn declaration(kind: Macro, signature: &Signature, source: &ItemFn) -> TokenStream {
    let Signature { name, visibility, generics, .. } = signature;
    let documentation = if kind == Macro::Helper || source.attrs.iter().any(is_doc_hidden) {
        quote!(#[doc(hidden)])
    } else {
        let summary =
            format!("The kernel made from [`{}()`]. Its `apply` runs that function over an image.", name.unraw());
        quote!(#[doc = #summary])
    };
    let parameters = unbounded(generics);
    let types = generics.type_params().map(|parameter| &parameter.ident);
    quote! {
        #documentation
        #[derive(Clone, Copy, Debug)]
        #[allow(non_camel_case_types, dead_code, unreachable_pub, clippy::redundant_pub_crate)]
        #visibility struct #name #parameters {
            #[doc(hidden)]
            __hcv_types: ::core::marker::PhantomData<fn() -> (#(#types,)*)>,
        }
    }
}

fn is_doc_hidden(attribute: &syn::Attribute) -> bool {
    attribute.path().is_ident("doc") && attribute.parse_args::<syn::Ident>().is_ok_and(|word| word == "hidden")
}

/// Reports the error from inside a gate. The companion is then rustc's error type, so its uses add no more errors.
pub fn refusal(function: &ItemFn, error: syn::Error) -> TokenStream {
    let name = &function.sig.ident;
    let visibility = &function.vis;
    let parameters = unbounded(&function.sig.generics);
    let error = error.into_compile_error();
    if function.sig.receiver().is_some() {
        // An `impl` block cannot hold the alias.
        return error;
    }
    let types = function.sig.generics.type_params().map(|parameter| &parameter.ident);
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types, dead_code)]
        #visibility type #name #parameters =
            <::hcv::__private::Gate<{ #error }> as ::hcv::__private::Open>::Through<(#(#types,)*)>;
    }
}

/// Lints that the plain function allows or expects are allowed in its copies.
fn allowance(attribute: &syn::Attribute) -> Option<TokenStream> {
    let list = attribute
        .meta
        .require_list()
        .ok()
        .filter(|list| list.path.is_ident("allow") || list.path.is_ident("expect"))?;
    let lints = &list.tokens;
    Some(quote!(#[allow(#lints)]))
}

fn unbounded(generics: &Generics) -> TokenStream {
    let parameters = generics.params.iter().map(|parameter| match parameter {
        GenericParam::Const(syn::ConstParam { ident, ty, .. }) => quote!(const #ident: #ty),
        GenericParam::Type(syn::TypeParam { ident, .. }) => quote!(#ident),
        GenericParam::Lifetime(syn::LifetimeParam { lifetime, .. }) => quote!(#lifetime),
    });
    quote!(<#(#parameters),*>)
}

/// The header that implements one of the runtime's hidden traits for the companion.
fn trait_implementation(signature: &Signature, name: TokenStream) -> TokenStream {
    let header = implementation(signature, quote!(__hcv::#name for));
    quote!(#[doc(hidden)] #header)
}

/// `impl<…> Trait for name<…> where …`
fn implementation(signature: &Signature, trait_for: TokenStream) -> TokenStream {
    let name = &signature.name;
    let (parameters, arguments, bounds) = signature.generics.split_for_impl();
    quote!(impl #parameters #trait_for #name #arguments #bounds)
}

/// A parameter's type in generated code, where windows and tables have forms made for speed.
fn compiled_type(parameter: &Parameter) -> TokenStream {
    let ty = gated(&parameter.ty);
    match parameter.role {
        Role::Window => quote!(__hcv::Taps<#ty>),
        Role::Table => quote!(__hcv::Lookup<#ty>),
        Role::Pixel | Role::Param | Role::Pos | Role::State => quote!(#ty),
    }
}

fn varying_parameters(signature: &Signature, function: &Function) -> Vec<Var> {
    let parameters = function.parameters.iter().zip(&signature.parameters);
    parameters.filter(|(_, parameter)| parameter.role.varies()).map(|(&var, _)| var).collect()
}
