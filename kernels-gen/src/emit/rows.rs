//! A kernel's row code: how it binds its inputs, and its forms for a pixel, for four rows and for a block of lanes.

use super::gate::extent;
use super::kernel::Kernel;
use super::scalar::{Scalar, lanes_name, local, scalar_name};
use super::{compiled_type, gated, has_loops, implementation, lanes, may_need_lanes, varying_parameters};
use crate::Macro;
use crate::ir::{Function, walk};
use crate::passes::interleave;
use crate::syntax::{Role, integer_literal};
use proc_macro2::TokenStream;
use quote::quote;

/// In statements. The processor overlaps shorter bodies by itself, and longer ones take too long to compile four more times.
const INTERLEAVED: std::ops::Range<usize> = 150..1000;

impl Kernel<'_> {
    pub fn rows(&self, function: &Function) -> TokenStream {
        let Kernel { attribute, signature } = self;
        let (cursor, mask, binder, inputs) = (local("cursor"), local("mask"), local("binder"), local("inputs"));
        let (output, result, stride) = (local("output"), gated(&signature.result), extent(&attribute.stride[0]));
        let radius = self.radius(|radius| quote!(#radius), |axis, _| quote!(#binder.radius(#axis)));
        let (mut types, mut bindings, mut for_pixel, mut for_block) = (vec![], vec![], vec![], vec![]);
        for (index, (parameter, &var)) in signature.parameters.iter().zip(&function.parameters).enumerate() {
            let (ty, index, scalar, lanes) =
                (compiled_type(parameter), syn::Index::from(index), scalar_name(var), lanes_name(var));
            if parameter.role.varies() {
                let is_serial = parameter.role == Role::State && attribute.axis == Some(0);
                types.push(quote!(__hcv::Plane<#ty>));
                bindings.push(if is_serial { quote!(#binder.carried()) } else { quote!(#binder.plane(#stride)) });
                for_pixel.push(quote!(let #scalar = unsafe { #inputs.#index.pixel(#cursor) };));
                for_block.push(quote!(let #lanes = unsafe { #inputs.#index.block(#cursor) };));
                continue;
            }
            types.push(ty);
            bindings.push(match parameter.role {
                Role::Window => quote!(#binder.window(#radius, #stride)),
                Role::Pos => quote!(#binder.position()),
                _ => quote!(#binder.value()),
            });
            for_pixel.push(quote!(let #scalar = #inputs.#index;));
            for_block.push(quote!(let #scalar = #inputs.#index;));
        }
        let varying = varying_parameters(signature, function);
        let block = may_need_lanes(function, &varying).then(|| {
            let body = lanes::body(function, &varying);
            quote! {
                #[inline(always)]
                unsafe fn block(#inputs: &Self::Inputs, #cursor: &mut __hcv::Cursor<false>) -> __hcv::Lanes<#result> {
                    const __MASKED: bool = false;
                    let mut #mask = __hcv::Mask::ALL;
                    #(#for_block)*
                    #body
                }
            }
        });
        let four_pixels = self.four_pixels(function);
        let store = match attribute.kind {
            Macro::MapReduce if !attribute.by_key => quote!(Whole),
            Macro::Scan => quote!(Carry),
            _ => quote!(Split),
        };
        let upsample = attribute.upsample.iter().map(|[x, y, _]| [x, y].map(extent));
        let upsample = upsample.map(|[x, y]| quote!(#binder.upsample(#x, #y);));
        let (header, pixel) = (implementation(signature, quote!(__hcv::Body for)), Scalar::new(function).body());
        quote! {
            #header {
                type Inputs = (#(#types,)*);
                type Output = #result;
                type Store = __hcv::#store;
                #[inline(always)]
                unsafe fn bind(#binder: &mut __hcv::Binder<'_>) -> Self::Inputs {
                    #(#upsample)*
                    unsafe { (#(#bindings,)*) }
                }
                #[inline(always)]
                unsafe fn pixel<const __EXACT: bool>(#inputs: &Self::Inputs, #cursor: &mut __hcv::Cursor<__EXACT>, #output: &mut #result) {
                    #(#for_pixel)*
                    *#output = #pixel;
                }
                #block
                #four_pixels
            }
        }
    }

    /// Four rows of a stencil, where its body is long enough for their order to matter.
    fn four_pixels(&self, function: &Function) -> Option<TokenStream> {
        let is_tall = self.attribute.radius.as_ref().is_some_and(|radius| integer_literal(&radius[1]) != Some(0));
        if self.attribute.kind != Macro::Stencil
            || !is_tall
            || self.attribute.upsample.is_some()
            || has_loops(function)
            || !INTERLEAVED.contains(&walk(&function.body).len())
        {
            return None;
        }
        let (cursor, inputs, output, result) =
            (local("cursor"), local("inputs"), local("output"), gated(&self.signature.result));
        let ((all, results), rows) = (interleave(function, 4), 0..4usize);
        let places =
            rows.clone().flat_map(|row| self.signature.parameters.iter().enumerate().map(move |own| (row, own)));
        let bindings = places.zip(&all.parameters).map(|((row, (index, parameter)), &var)| {
            let (name, index) = (scalar_name(var), syn::Index::from(index));
            let read = (parameter.role == Role::Pixel).then(|| quote!(.pixel(#cursor)));
            quote!(let #name = #inputs[#row].#index #read;)
        });
        let (statements, results) = (Scalar::new(&all).statements(&all.body), results.into_iter().map(scalar_name));
        Some(quote! {
            const INTERLEAVES: bool = true;
            #[inline(always)]
            unsafe fn four_pixels<const __EXACT: bool>(#inputs: &[Self::Inputs; 4], #cursor: &mut __hcv::Cursor<__EXACT>, #output: &mut [#result; 4]) {
                unsafe { #(#bindings)* #statements #(#output[#rows] = #results;)* }
            }
        })
    }
}
