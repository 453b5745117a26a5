//! Ties the companion of a function in an `impl` block to its type, so that callers can find it.

use super::callees::{function_marker, method_marker};
use super::{ALLOWED, unbounded};
use crate::syntax::{Found, Method, bare_type, held_type};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::{FnArg, Generics, ReturnType, Type, Visibility};

/// `generics` are the companion's.
pub fn method(method: &Method, generics: &Generics, companion: &TokenStream) -> TokenStream {
    let link = match &method.found {
        Found::ByName { generics: outer, visibility, takes_self } => {
            markers(method, generics, outer, visibility, *takes_self)
        }
        Found::ByOperator(name) => overload(method, generics, name),
    };
    let conditions = method.function.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    let allowed: TokenStream = ALLOWED.parse().expect("the attributes are Rust");
    quote! {
        #(#conditions)*
        #allowed
        const _: () = {
            use ::hcv::__private as __hcv;
            #companion
            #link
        };
    }
}

fn companion_type(method: &Method, generics: &Generics) -> TokenStream {
    let name = &method.function.sig.ident;
    let arguments = generics.split_for_impl().1;
    quote!(#name #arguments)
}

/// Hidden functions of the type, whose result names the companion.
fn markers(
    method: &Method,
    generics: &Generics,
    outer: &Generics,
    visibility: &Visibility,
    takes_self: bool,
) -> TokenStream {
    let owner = &method.owner;
    let ty = &owner.ty;
    let companion = companion_type(method, generics);
    let (parameters, _, bounds) = outer.split_for_impl();
    let inherited = outer.params.len() - outer.lifetimes().count();
    let own = unbounded(&Generics {
        params: generics.params.iter().skip(inherited).cloned().collect(),
        ..Generics::default()
    });
    let marker = |name: Ident, receiver: TokenStream| {
        quote! {
            #[inline(always)]
            #visibility fn #name #own(#receiver) -> ::core::marker::PhantomData<#companion> {
                ::core::marker::PhantomData
            }
        }
    };
    let by_path = marker(function_marker(&owner.method), TokenStream::new());
    let by_receiver = takes_self.then(|| marker(method_marker(&owner.method), quote!(&self)));
    quote!(#[doc(hidden)] impl #parameters #ty #bounds { #by_path #by_receiver })
}

/// The runtime's `Overload`, for an operator or a conversion.
fn overload(method: &Method, generics: &Generics, name: &Ident) -> TokenStream {
    let sig = &method.function.sig;
    let held = |input: &FnArg| if let FnArg::Typed(typed) = input { held_type(&typed.ty) } else { None };
    let operands = Vec::from_iter(sig.inputs.iter().filter_map(held));
    let result = if let ReturnType::Type(_, ty) = &sig.output { ty.to_token_stream() } else { quote!(()) };
    let is_conversion = name == "From" || name == "Into";
    let is_reference = |index| matches!(sig.inputs.get(index), Some(FnArg::Typed(typed)) if matches!(bare_type(&typed.ty), Type::Reference(_)));
    let [left, right] = [0, 1].map(is_reference);
    let operator = match is_conversion {
        true => quote!(__hcv::operator::From),
        false => quote!((__hcv::operator::#name, __hcv::References<#left, #right>)),
    };
    let Some(first) = operands.first() else { return TokenStream::new() };
    let second = match operands.get(1) {
        Some(second) => second.to_token_stream(),
        None if is_conversion => result.clone(),
        None => quote!(()),
    };
    let arguments = &[quote!(__a), quote!(__b)][..operands.len().min(2)];
    let companion = companion_type(method, generics);
    let (parameters, _, bounds) = generics.split_for_impl();
    quote! {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl #parameters __hcv::Overload<#operator, #second> for #first #bounds {
            type Output = #result;
            const CODE: &'static __hcv::Code = <#companion as __hcv::Described>::CODE;
            #[inline(always)]
            unsafe fn pixel<const __EXACT: bool>(__cursor: &mut __hcv::Cursor<__EXACT>, __a: &Self, __b: &#second) -> #result {
                unsafe { <#companion as __hcv::Helper>::CALLEE.__hcv_pixel(__cursor, #(#arguments),*) }
            }
            #[inline(always)]
            unsafe fn block<__S: __hcv::Simd, const __STRIDE: usize>(
                __mask: __hcv::Mask<__S>,
                __stride: __hcv::vector::Stride<__STRIDE>,
                __cursor: &mut __hcv::Cursor<false>,
                __a: impl __hcv::Operand<Self, __S>,
                __b: impl __hcv::Operand<#second, __S>,
            ) -> __hcv::Varying<#result, __S> {
                unsafe { <#companion as __hcv::Helper>::CALLEE.__hcv_block(__mask, __stride, __cursor, #(#arguments),*) }
            }
        }
    }
}
