//! The two ways to call a helper from generated code: for one pixel, and for a block of lanes.

use super::scalar::{Scalar, lanes_name, local, scalar_name};
use super::{
    compiled_type, gated, has_calls, implementation, lanes, may_need_lanes, trait_implementation, varying_parameters,
};
use crate::ir::{Function, Var};
use crate::passes::{index_and_bound_inputs, unroll};
use crate::syntax::{Parameter, Role, Signature, is_long_array};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

pub fn implementations(signature: &Signature, function: &Function) -> TokenStream {
    let function = &unroll(function);
    let cursor = local("cursor");
    let mask = local("mask");
    let output = local("output");
    let result = gated(&signature.result);
    let names: Vec<_> = function.parameters.iter().map(|&var| scalar_name(var)).collect();
    let operands: Vec<_> = function.parameters.iter().map(|&var| operand_type(var)).collect();
    let types: Vec<_> = signature.parameters.iter().map(compiled_type).collect();
    let pixel = Scalar::new(function).body();
    let block = block(signature, function);
    let helper = trait_implementation(signature, quote!(Helper));
    let inherent = implementation(signature, quote!());
    let name = &signature.name;
    let arguments = signature.generics.split_for_impl().1;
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
            // This takes references, because by value a `[u8; 3]` would become a 24-bit integer. The wrapper above is
            // inlined before LLVM sees it.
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
    if !may_need_lanes(function, &varying_parameters(signature, function)) {
        return lane_by_lane(function);
    }
    let forms = uniform_sets(signature, function).into_iter().map(|shared| lane_form(function, &shared));
    let fallback = lane_by_lane(function);
    quote!(#(#forms else)* { #fallback })
}

/// Calls the scalar form for each lane that runs.
fn lane_by_lane(function: &Function) -> TokenStream {
    let cursor = local("cursor");
    let mask = local("mask");
    let lane = local("lane");
    let results = local("results");
    let names = function.parameters.iter().map(|&var| scalar_name(var));
    quote! {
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
    }
}

/// For each lane form, the parameters that it assumes to be the same in all lanes. The fastest form comes first.
fn uniform_sets(signature: &Signature, function: &Function) -> Vec<Vec<Var>> {
    let select = |is_wanted: &dyn Fn(Var, &Parameter) -> bool| {
        let parameters = function.parameters.iter().copied().zip(&signature.parameters);
        parameters.filter(|&(var, parameter)| is_wanted(var, parameter)).map(|(var, _)| var).collect::<Vec<_>>()
    };
    let handles = select(&|_, parameter| parameter.role != Role::Pixel);
    let inputs = index_and_bound_inputs(function);
    // An `i32` may become an offset or a bound in another helper, whose body the macro cannot see.
    let may_be_passed_on = |ty: &syn::Type| has_calls(function) && ty.to_token_stream().to_string() == "i32";
    let with_indices =
        select(&|var, parameter| handles.contains(&var) || inputs.contains(&var) || may_be_passed_on(&parameter.ty));
    // Weights and look-up arrays are usually shared, and too large to copy into every lane.
    let with_arrays = select(&|var, parameter| with_indices.contains(&var) || is_long_array(&parameter.ty));
    let mut sets = vec![with_arrays, with_indices, handles];
    sets.dedup();
    sets
}

/// The lane form for callers whose `shared` operands are the same in all lanes.
fn lane_form(function: &Function, shared: &[Var]) -> TokenStream {
    let varying: Vec<Var> = function.parameters.iter().copied().filter(|var| !shared.contains(var)).collect();
    let unpacked = function.parameters.iter().map(|&var| {
        let scalar = scalar_name(var);
        let lanes = lanes_name(var);
        match shared.contains(&var) {
            true => quote!(let #scalar = __hcv::Operand::at(&#scalar, 0);),
            false => quote!(let #lanes = __hcv::Operand::lanes(&#scalar);),
        }
    });
    let types = shared.iter().map(|&var| operand_type(var));
    let body = lanes::body(function, &varying);
    quote! {
        if const { <Self as __hcv::Described>::CODE.tally.needs_lanes #(&& #types::SHARED)* } {
            #(#unpacked)*
            #body
        }
    }
}
