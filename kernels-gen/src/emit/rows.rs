//! A kernel's row code: how it binds its inputs, and its forms for a pixel, for four rows and for a block of lanes.

use super::gate::extent;
use super::kernel::Kernel;
use super::scalar::{Scalar, lanes_name, local, scalar_name};
use super::{compiled_type, gated, has_loops, lanes, may_need_lanes, trait_implementation, varying_parameters};
use crate::Macro;
use crate::ir::{Function, Var, walk};
use crate::passes::interleave;
use crate::syntax::{Parameter, Role, integer_literal};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// The lengths, in statements, of the bodies that are interleaved. The processor overlaps the rows of a shorter body by
/// itself, and a longer one would take too long to compile four more times.
const INTERLEAVED: std::ops::Range<usize> = 150..1000;

fn input_type(parameter: &Parameter) -> TokenStream {
    let ty = compiled_type(parameter);
    if parameter.role.varies() { quote!(__hcv::Plane<#ty>) } else { ty }
}

impl Kernel<'_> {
    pub fn rows(&self, function: &Function) -> TokenStream {
        let Kernel { attribute, signature } = self;
        let result = gated(&signature.result);
        let types = signature.parameters.iter().map(input_type);
        let bind = self.bind();
        let pixel = self.pixel(function);
        let block = self.block(function);
        let four_pixels = self.four_pixels(function);
        let store = match attribute.kind {
            Macro::MapReduce if !attribute.by_key => quote!(Whole),
            Macro::Scan => quote!(Carry),
            _ => quote!(Split),
        };
        let header = trait_implementation(signature, quote!(Body));
        quote! {
            #header {
                type Inputs = (#(#types,)*);
                type Output = #result;
                type Store = __hcv::#store;
                #bind
                #pixel
                #block
                #four_pixels
            }
        }
    }

    /// The function that takes each input of a row from the runtime.
    fn bind(&self) -> TokenStream {
        let binder = local("binder");
        let stride = extent(&self.attribute.stride[0]);
        let radius = self.radius(|radius| quote!(#radius), |axis, _| quote!(#binder.radius(#axis)));
        let bindings = self.signature.parameters.iter().map(|parameter| match parameter.role {
            Role::State if self.attribute.axis == Some(0) => quote!(#binder.carried()),
            Role::Pixel | Role::State => quote!(#binder.plane(#stride)),
            Role::Window => quote!(#binder.window(#radius, #stride)),
            Role::Pos => quote!(#binder.position()),
            Role::Table | Role::Param => quote!(#binder.value()),
        });
        let factors = self.attribute.upsample.iter().map(|[x, y, _]| [x, y].map(extent));
        let upsample = factors.map(|[x, y]| quote!(#binder.upsample(#x, #y);));
        quote! {
            #[inline(always)]
            unsafe fn bind(#binder: &mut __hcv::Binder<'_>) -> Self::Inputs {
                #(#upsample)*
                unsafe { (#(#bindings,)*) }
            }
        }
    }

    /// The scalar form.
    fn pixel(&self, function: &Function) -> TokenStream {
        let cursor = local("cursor");
        let inputs = local("inputs");
        let output = local("output");
        let result = gated(&self.signature.result);
        let parameters = self.parameters(function, scalar_name, quote!(pixel));
        let body = Scalar::new(function).body();
        quote! {
            #[inline(always)]
            unsafe fn pixel<const __EXACT: bool>(#inputs: &Self::Inputs, #cursor: &mut __hcv::Cursor<__EXACT>, #output: &mut #result) {
                #parameters
                *#output = #body;
            }
        }
    }

    /// The lane form, unless the function cannot need it.
    fn block(&self, function: &Function) -> Option<TokenStream> {
        let varying = varying_parameters(self.signature, function);
        if !may_need_lanes(function, &varying) {
            return None;
        }
        let cursor = local("cursor");
        let inputs = local("inputs");
        let mask = local("mask");
        let result = gated(&self.signature.result);
        let parameters = self.parameters(function, lanes_name, quote!(block));
        let body = lanes::body(function, &varying);
        Some(quote! {
            #[inline(always)]
            unsafe fn block(#inputs: &Self::Inputs, #cursor: &mut __hcv::Cursor<false>) -> __hcv::Lanes<#result> {
                const __MASKED: bool = false;
                let mut #mask = __hcv::Mask::ALL;
                #parameters
                #body
            }
        })
    }

    /// A `let` for each parameter. One that varies is read from its plane by `method`, and is named by `varying_name`.
    fn parameters(&self, function: &Function, varying_name: fn(Var) -> Ident, method: TokenStream) -> TokenStream {
        let cursor = local("cursor");
        let inputs = local("inputs");
        let parameters = self.signature.parameters.iter().zip(&function.parameters).enumerate();
        let definitions = parameters.map(|(index, (parameter, &var))| {
            let index = syn::Index::from(index);
            if parameter.role.varies() {
                let name = varying_name(var);
                quote!(let #name = unsafe { #inputs.#index.#method(#cursor) };)
            } else {
                let name = scalar_name(var);
                quote!(let #name = #inputs.#index;)
            }
        });
        definitions.collect()
    }

    /// Whether this is a stencil whose rows share pixels, and whose body is long enough for their order to matter.
    fn is_worth_interleaving(&self, function: &Function) -> bool {
        let is_tall = self.attribute.radius.as_ref().is_some_and(|radius| integer_literal(&radius[1]) != Some(0));
        self.attribute.kind == Macro::Stencil
            && is_tall
            && self.attribute.upsample.is_none()
            && !has_loops(function)
            && INTERLEAVED.contains(&walk(&function.body).len())
    }

    /// The scalar form for one pixel in each of four rows.
    fn four_pixels(&self, function: &Function) -> Option<TokenStream> {
        if !self.is_worth_interleaving(function) {
            return None;
        }
        let cursor = local("cursor");
        let inputs = local("inputs");
        let output = local("output");
        let result = gated(&self.signature.result);
        let rows = 0..4usize;
        let (all, results) = interleave(function, rows.len());
        let places =
            rows.clone().flat_map(|row| self.signature.parameters.iter().enumerate().map(move |own| (row, own)));
        let bindings = places.zip(&all.parameters).map(|((row, (index, parameter)), &var)| {
            let name = scalar_name(var);
            let index = syn::Index::from(index);
            let read = (parameter.role == Role::Pixel).then(|| quote!(.pixel(#cursor)));
            quote!(let #name = #inputs[#row].#index #read;)
        });
        let statements = Scalar::new(&all).statements(&all.body);
        let results = results.into_iter().map(scalar_name);
        Some(quote! {
            const INTERLEAVES: bool = true;
            #[inline(always)]
            unsafe fn four_pixels<const __EXACT: bool>(#inputs: &[Self::Inputs; 4], #cursor: &mut __hcv::Cursor<__EXACT>, #output: &mut [#result; 4]) {
                unsafe { #(#bindings)* #statements #(#output[#rows] = #results;)* }
            }
        })
    }
}
