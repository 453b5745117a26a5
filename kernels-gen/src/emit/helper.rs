//! The two ways to call a helper from generated code: for one pixel, and for a block of lanes.

use super::scalar::{Scalar, lanes_name, local, scalar_name};
use super::{compiled_type, gated, has_calls, implementation, lanes, may_need_lanes, varying_parameters};
use crate::ir::{Function, Var};
use crate::passes::{index_and_bound_inputs, unroll};
use crate::syntax::{Role, Signature, is_long_array};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

pub fn implementations(signature: &Signature, function: &Function) -> TokenStream {
    let function = &unroll(function);
    let (cursor, mask, output, result) = (local("cursor"), local("mask"), local("output"), gated(&signature.result));
    let names: Vec<_> = function.parameters.iter().map(|&var| scalar_name(var)).collect();
    let operands: Vec<_> = function.parameters.iter().map(|&var| operand_type(var)).collect();
    let types: Vec<_> = signature.parameters.iter().map(compiled_type).collect();
    let (pixel, block) = (Scalar::new(function).body(), block(signature, function));
    let (helper, inherent) =
        (implementation(signature, quote!(__hcv::Helper for)), implementation(signature, quote!()));
    let (name, arguments) = (&signature.name, signature.generics.split_for_impl().1);
    let turbofish = arguments.as_turbofish();
    quote! {
        #[diagnostic::do_not_recommend]
        #helper {
            type Callee = Self;
            const CALLEE: Self = {
                let _ = #name #turbofish;
                Self { __hcv_types: ::core::marker::PhantomData }
            };
        }
        #inherent {
            #[inline(always)]
            pub unsafe fn __hcv_pixel<const __EXACT: bool>(self, #cursor: &mut __hcv::Cursor<__EXACT>, #(#names: #types),*) -> #result {
                let mut #output = __ops::zero();
                unsafe { Self::__hcv_body(#cursor, &mut #output, #(&#names),*) };
                #output
            }
            // The wrapper is inlined before LLVM sees it, so small arrays do not become odd-sized integers.
            #[inline(always)]
            unsafe fn __hcv_body<const __EXACT: bool>(#cursor: &mut __hcv::Cursor<__EXACT>, #output: &mut #result, #(&#names: &#types),*) {
                *#output = #pixel;
            }
            #[inline(always)]
            pub unsafe fn __hcv_block<const __MASKED: bool, #(#operands: __hcv::Operand<#types>),*>(
                self,
                #cursor: &mut __hcv::Cursor<false>,
                #mask: &__hcv::Mask,
                #(#names: #operands),*
            ) -> __hcv::Lanes<#result> {
                let mut #mask = #mask.for_callee::<__MASKED>();
                #block
            }
        }
    }
}

fn operand_type(parameter: Var) -> syn::Ident {
    format_ident!("__Operand{}", parameter.0)
}

/// Picks, at compile time, the fastest form that the caller's operands allow.
fn block(signature: &Signature, function: &Function) -> TokenStream {
    let (cursor, mask, lane, results) = (local("cursor"), local("mask"), local("lane"), local("results"));
    let names = function.parameters.iter().map(|&var| scalar_name(var));
    let lane_by_lane = quote! {
        let mut #results = __hcv::Lanes::ZERO;
        let mut #lane = 0;
        while #lane < __hcv::LANES {
            #cursor.enter(#lane);
            if !__MASKED || #mask.get(#lane) == 0 {
                #results.set(#lane, unsafe { <Self as __hcv::Helper>::CALLEE.__hcv_pixel(#cursor, #(__hcv::Operand::at(&#names, #lane)),*) });
            }
            #lane += 1;
        }
        #results
    };
    if !may_need_lanes(function, &varying_parameters(signature, function)) {
        return lane_by_lane;
    }
    let parameters = || function.parameters.iter().copied().zip(&signature.parameters);
    let handles: Vec<Var> =
        parameters().filter(|(_, parameter)| parameter.role != Role::Pixel).map(|(var, _)| var).collect();
    let steering = index_and_bound_inputs(function);
    // An `i32` may be passed on to steer another helper.
    let may_steer_callee = |ty: &syn::Type| has_calls(function) && ty.to_token_stream().to_string() == "i32";
    let steers = |&(var, parameter): &(Var, &crate::syntax::Parameter)| {
        handles.contains(&var) || steering.contains(&var) || may_steer_callee(&parameter.ty)
    };
    let steered: Vec<Var> = parameters().filter(steers).map(|(var, _)| var).collect();
    // Weights and look-up arrays are usually shared, and too large to copy into every lane.
    let arrays = parameters().filter(|(var, parameter)| steered.contains(var) || is_long_array(&parameter.ty));
    let mut forms = vec![arrays.map(|(var, _)| var).collect(), steered, handles.clone()];
    forms.dedup();
    let forms = forms.iter().map(|shared| form(function, shared));
    quote!(#(#forms else)* { #lane_by_lane })
}

/// The lane form for callers whose `shared` operands are the same in all lanes.
fn form(function: &Function, shared: &[Var]) -> TokenStream {
    let varying: Vec<Var> = function.parameters.iter().copied().filter(|var| !shared.contains(var)).collect();
    let unpacked = function.parameters.iter().map(|&var| {
        let (scalar, lanes) = (scalar_name(var), lanes_name(var));
        match shared.contains(&var) {
            true => quote!(let #scalar = __hcv::Operand::at(&#scalar, 0);),
            false => quote!(let #lanes = __hcv::Operand::lanes(&#scalar);),
        }
    });
    let (types, body) = (shared.iter().map(|&var| operand_type(var)), lanes::body(function, &varying));
    quote! {
        if const { <Self as __hcv::Described>::CODE.tally.needs_lanes #(&& #types::SHARED)* } {
            #(#unpacked)*
            #body
        }
    }
}
