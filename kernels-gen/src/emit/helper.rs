//! The two ways to call a helper or a kernel from generated code: for one pixel, and for a block.

use super::scalar::{Scalar, local, scalar_name};
use super::{compiled_type, gated, implementation, trait_implementation, vector};
use crate::ir::{Function, Stmt, Value, Var, walk};
use crate::passes::{Origin, Sharing, narrow_integers, unroll};
use crate::syntax::{Parameter, Passing, Role, Signature, is_long_array};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

pub fn implementations(signature: &Signature, function: &Function) -> TokenStream {
    let function = &unroll(function);
    callable(signature, function, &shared_sets(signature, function), Origin::Unknown)
}

/// The scalar form, and a vector form for each set of parameters that lanes may share. The fastest comes first.
pub fn callable(signature: &Signature, function: &Function, shared_sets: &[Vec<Var>], origin: Origin) -> TokenStream {
    let cursor = local("cursor");
    let mask = local("mask");
    let stride = local("stride");
    let output = local("output");
    let result = gated(&signature.result);
    let names: Vec<_> = function.parameters.iter().map(|&var| scalar_name(var)).collect();
    let operands: Vec<_> = function.parameters.iter().map(|&var| operand_type(var)).collect();
    let types: Vec<_> = signature.parameters.iter().map(compiled_type).collect();
    let pixel = Scalar { by_reference: function.parameters.iter().copied().collect(), ..Scalar::new(function) }.body();
    let block = block(signature, function, shared_sets, origin);
    let helper = trait_implementation(signature, quote!(Helper));
    let inherent = implementation(signature, quote!());
    let name = &signature.name;
    let arguments = signature.written_generics.split_for_impl().1;
    let turbofish = arguments.as_turbofish();
    let plain = signature.owner.is_none().then(|| quote!(let _ = #name #turbofish;));
    quote! {
        #[diagnostic::do_not_recommend]
        #helper {
            type Callee = Self;
            const CALLEE: Self = {
                #plain
                Self { __hcv_types: ::core::marker::PhantomData }
            };
        }
        #[doc(hidden)]
        #inherent {
            #[inline(always)]
            pub unsafe fn __hcv_pixel<const __EXACT: bool>(self, #cursor: &mut __hcv::Cursor<__EXACT>, #(#names: &#types),*) -> #result {
                let mut #output = __ops::zero();
                unsafe { Self::__hcv_body(#cursor, &mut #output, #(#names),*) };
                #output
            }
            // The result goes by reference, because by value a `[u8; 3]` would become a 24-bit integer. The wrapper above
            // is inlined before LLVM sees it.
            #[inline(always)]
            unsafe fn __hcv_body<const __EXACT: bool>(#cursor: &mut __hcv::Cursor<__EXACT>, #output: &mut #result, #(#names: &#types),*) {
                *#output = #pixel;
            }
            #[inline(always)]
            pub unsafe fn __hcv_block<__S: __hcv::Simd, const __STRIDE: usize, #(#operands: __hcv::Operand<#types, __S>),*>(
                self,
                #mask: __hcv::Mask<__S>,
                #stride: __vector::Stride<__STRIDE>,
                #cursor: &mut __hcv::Cursor<false>,
                #(#names: #operands),*
            ) -> __hcv::Varying<#result, __S> {
                #block
            }
        }
    }
}

fn operand_type(parameter: Var) -> syn::Ident {
    format_ident!("__Operand{}", parameter.0)
}

/// Picks, at compile time, the fastest form that the caller's operands allow.
fn block(signature: &Signature, function: &Function, shared_sets: &[Vec<Var>], origin: Origin) -> TokenStream {
    let narrowed = narrow_integers(function, signature);
    let forms = shared_sets.iter().map(|shared| vector_form(signature, &narrowed, shared, origin));
    let fallback = lane_by_lane(function);
    quote!(#(#forms else)* { #fallback })
}

/// Calls the scalar form for each lane that runs. It serves where lanes have different windows or tables.
fn lane_by_lane(function: &Function) -> TokenStream {
    let [cursor, mask, lane] = ["cursor", "mask", "lane"].map(local);
    let names = function.parameters.iter().map(|&var| scalar_name(var));
    quote! {
        __vector::running_lanes(#mask, #cursor, move |#lane, #cursor| unsafe {
            <Self as __hcv::Helper>::CALLEE.__hcv_pixel(#cursor, #(&__hcv::Operand::lane(#names, #lane)),*)
        })
    }
}

/// For each vector form, the parameters that it assumes to be the same in all lanes. The fastest form comes first.
fn shared_sets(signature: &Signature, function: &Function) -> Vec<Vec<Var>> {
    let Sharing { steering, coordinates, arrays } = Sharing::of(function);
    let select = |is_wanted: &dyn Fn(&Var, &Parameter) -> bool| {
        let parameters = function.parameters.iter().zip(&signature.parameters);
        let shared = parameters.filter(|(var, parameter)| parameter.role != Role::Pixel || is_wanted(var, parameter));
        shared.map(|(var, _)| *var).collect::<Vec<_>>()
    };
    let calls_helpers = walk(&function.body).into_iter().any(|own| matches!(own, Stmt::Let(_, Value::Call(..))));
    // An `i32` may become an offset or a bound in another helper, whose body the macro cannot see.
    let is_passed_on = |parameter: &Parameter| calls_helpers && parameter.ty.to_token_stream().to_string() == "i32";
    let is_index = |var: &Var, parameter: &Parameter| {
        steering.contains(var) || coordinates.contains(var) || is_passed_on(parameter)
    };
    // Weights and look-up arrays are usually shared, and too large to copy into every lane.
    let is_array = |var: &Var, parameter: &Parameter| {
        arrays.contains(var) || is_long_array(&parameter.ty) || parameter.passing == Passing::Slice
    };
    let candidates = [
        select(&|var, parameter| is_index(var, parameter) || is_array(var, parameter)),
        select(&is_index),
        select(&|var, parameter| steering.contains(var) || is_array(var, parameter)),
        select(&|var, _| steering.contains(var)),
        select(&is_array),
        select(&|_, _| false),
    ];
    let mut sets: Vec<Vec<Var>> = Vec::new();
    for set in candidates {
        // An earlier form that assumes no more than this one would always be picked first.
        if !sets.iter().any(|earlier| earlier.iter().all(|var| set.contains(var))) {
            sets.push(set);
        }
    }
    sets
}

/// The vector form for callers whose `shared` operands are the same in all lanes.
fn vector_form(signature: &Signature, function: &Function, shared: &[Var], origin: Origin) -> TokenStream {
    let mut varying = Vec::new();
    let mut conditions = Vec::new();
    let mut definitions = Vec::new();
    for (&var, parameter) in function.parameters.iter().zip(&signature.parameters) {
        let name = scalar_name(var);
        if shared.contains(&var) {
            let operand = operand_type(var);
            conditions.push(quote!(#operand::SHARED));
            definitions.push(quote!(let #name = __hcv::Operand::shared(&#name);));
        } else {
            let ty = compiled_type(parameter);
            conditions.push(quote!(<#ty as __hcv::Data>::TY.fits_lanes()));
            definitions.push(quote!(let #name = __hcv::Operand::varying(#name);));
            varying.push(var);
        }
    }
    let body = vector::body(function, &varying, origin);
    quote!(if const { true #(&& #conditions)* } { #(#definitions)* #body })
}
