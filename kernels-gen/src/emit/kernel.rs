//! What a kernel's companion offers: `apply`, `STATS` and `opencl` to users, and its row code to the runtime.

use super::gate::{extent, gated_in_public};
use super::scalar::{Scalar, lanes_name, local, scalar_name};
use super::{compiled_type, description, gated, has_calls, has_loops, implementation, lanes};
use crate::ir::{Function, Var, walk};
use crate::passes::{interleave, literal_offsets, unroll};
use crate::syntax::{Attribute, Combine, Parameter, Role, Signature, integer_literal};
use crate::{Macro, lower};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::parse_quote;

/// In statements. The processor overlaps shorter bodies by itself, and longer ones take too long to compile four more times.
const INTERLEAVED: std::ops::Range<usize> = 150..1000;

pub fn implementations(attribute: &Attribute, signature: &Signature, function: &Function) -> syn::Result<TokenStream> {
    let kernel = Kernel { attribute, signature };
    let (surface, rows) = (kernel.surface(), kernel.rows(&unroll(function)));
    let (fold, checks) = (kernel.fold()?, kernel.offset_checks(function));
    Ok(quote!(#surface #rows #fold #checks))
}

/// A macro runs inside rustc, whose arguments are the only place that says so: `debug_assertions` is a separate switch.
fn is_optimised() -> bool {
    let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    let level = arguments.rev().find(|argument| argument == "-O" || argument.contains("opt-level="));
    level.is_some_and(|level| !level.ends_with("=0"))
}

struct Kernel<'a> {
    attribute: &'a Attribute,
    signature: &'a Signature,
}

impl Kernel<'_> {
    /// The radius by axis, with `named` standing for an axis that is a parameter.
    fn radius(
        &self,
        fixed: impl Fn(TokenStream) -> TokenStream,
        named: impl Fn(usize, usize) -> TokenStream,
    ) -> TokenStream {
        let axes = self.attribute.radius.clone().unwrap_or_else(|| [(); 3].map(|()| parse_quote!(0)));
        let axes = axes.iter().enumerate().map(|(axis, radius)| match self.signature.parameter_named(radius) {
            Some(parameter) => named(axis, parameter),
            None => fixed(extent(radius)),
        });
        quote!([#(#axes),*])
    }

    /// What a reduction combines.
    fn item(&self, result: &TokenStream) -> syn::Type {
        if self.attribute.by_key { parse_quote!(<#result as __hcv::Keyed>::Item) } else { parse_quote!(#result) }
    }

    fn surface(&self) -> TokenStream {
        let Kernel { attribute, signature } = self;
        let (name, result, stride, optimised) =
            (&signature.name, gated(&signature.result), attribute.stride.iter().map(extent), is_optimised());
        let inputs = signature.parameters.iter().map(|Parameter { role, ty, .. }| {
            let (role, ty) = (format_ident!("{}", format!("{role:?}")), gated(ty));
            quote!((__hcv::Role::#role, <#ty as __hcv::Data>::TY))
        });
        let pattern = format_ident!("{}", format!("{:?}", attribute.kind));
        let radius = self.radius(
            |radius| quote!(::core::option::Option::Some(#radius)),
            |_, _| quote!(::core::option::Option::None),
        );
        let radius_inputs = self
            .radius(|_| quote!(::core::option::Option::None), |_, input| quote!(::core::option::Option::Some(#input)));
        let reduction = match &attribute.combine {
            Some(combine) => {
                let variant = match combine {
                    Combine::Sum => quote!(Sum),
                    Combine::Min => quote!(Min),
                    Combine::Max => quote!(Max),
                    Combine::Helper(_) => quote!(Helper),
                };
                let constructor = if attribute.by_key { quote!(by_key) } else { quote!(to_value) };
                quote!(::core::option::Option::Some(__hcv::Reduction::#constructor::<Self>(__hcv::Combine::#variant)))
            }
            None => quote!(::core::option::Option::None),
        };
        let (header, apply, arguments) =
            (implementation(signature, quote!()), self.apply(), signature.generics.split_for_impl().1);
        let turbofish = arguments.as_turbofish();
        quote! {
            #header {
                /// What one position of this kernel costs, counted at compile time.
                pub const STATS: ::hcv::Stats = __hcv::stats(
                    ::hcv::Pattern::#pattern,
                    <Self as __hcv::Described>::CODE,
                    Self::__HCV_INPUTS,
                    <#result as __hcv::Data>::TY,
                    #radius,
                    [#(#stride),*],
                );
                const __HCV_INPUTS: &'static [(__hcv::Role, &'static __hcv::Ty)] = &[#(#inputs),*];
                const __HCV_KERNEL: &'static __hcv::Kernel = &{
                    let _ = #name #turbofish;
                    __hcv::Kernel::new::<Self>(Self::STATS, Self::__HCV_INPUTS, #radius_inputs, #reduction, #optimised)
                };
                #apply
                /// The OpenCL C that this kernel compiles to.
                #[must_use]
                pub fn opencl() -> ::std::string::String {
                    __hcv::opencl_source(<Self as __hcv::Described>::CODE)
                }
            }
        }
    }

    fn apply(&self) -> TokenStream {
        let Kernel { attribute, signature } = self;
        let argument = |index: usize| {
            signature.parameters[index].name().cloned().unwrap_or_else(|| local(format!("input{index}")))
        };
        let is_radius =
            |index| attribute.radius.iter().flatten().any(|axis| signature.parameter_named(axis) == Some(index));
        let (mut parameters, mut steps) = (Vec::new(), Vec::new());
        let has_shape =
            signature.parameters.iter().any(|parameter| matches!(parameter.role, Role::Pixel | Role::Window));
        for (name, wanted) in [("bins", attribute.by_key), ("shape", !has_shape)] {
            if wanted {
                let name = syn::Ident::new(name, proc_macro2::Span::mixed_site());
                parameters.push(quote!(#name: impl ::core::convert::Into<::hcv::Shape>));
                steps.push(quote!(.#name(#name.into())));
            }
        }
        for (index, Parameter { role, ty, .. }) in signature.parameters.iter().enumerate() {
            let (name, sound) = (argument(index), gated(ty));
            let (parameter, step) = match role {
                Role::Pos => (None, quote!(.position())),
                Role::Param if is_radius(index) => (Some(quote!(#name: #ty)), quote!(.param::<#sound>(#name))),
                Role::Param => {
                    let ty = gated_in_public(signature, ty);
                    (Some(quote!(#name: impl ::hcv::Param<#ty>)), quote!(.param::<#sound>(#name)))
                }
                Role::Pixel | Role::Window | Role::Table => {
                    (Some(quote!(#name: &::hcv::Image<#ty>)), quote!(.image::<#sound>(#name)))
                }
            };
            parameters.extend(parameter);
            steps.push(step);
        }
        let result = gated_in_public(signature, &signature.result);
        let item = self.item(&result);
        let (output, finish) = match attribute.kind {
            Macro::MapReduce if attribute.by_key => (quote!(::hcv::Image<#item>), quote!(images::<#item>)),
            Macro::MapReduce => (quote!(::hcv::Value<#item>), quote!(value::<#item>)),
            _ => (quote!(<#result as __hcv::Outputs>::Images), quote!(images::<#result>)),
        };
        let radius = self
            .radius(|radius| quote!(#radius), |_, parameter| quote::ToTokens::into_token_stream(argument(parameter)));
        quote! {
            /// Records this work and returns its pending result. Errors surface when that is evaluated.
            #[must_use = "nothing runs until the result is evaluated"]
            #[track_caller]
            pub fn apply(#(#parameters),*) -> #output {
                __hcv::Call::new(Self::__HCV_KERNEL, #radius) #(#steps)* .#finish()
            }
        }
    }

    fn rows(&self, function: &Function) -> TokenStream {
        let Kernel { attribute, signature } = self;
        let (cursor, mask, binder, inputs) = (local("cursor"), local("mask"), local("binder"), local("inputs"));
        let (output, result, stride) = (local("output"), gated(&signature.result), extent(&attribute.stride[0]));
        let radius = self.radius(|radius| quote!(#radius), |axis, _| quote!(#binder.radius(#axis)));
        let (mut types, mut bindings, mut for_pixel, mut for_block, mut varying) =
            (vec![], vec![], vec![], vec![], Vec::<Var>::new());
        for (index, (parameter, &var)) in signature.parameters.iter().zip(&function.parameters).enumerate() {
            let (ty, index, scalar, lanes) =
                (compiled_type(parameter), syn::Index::from(index), scalar_name(var), lanes_name(var));
            if parameter.role == Role::Pixel {
                types.push(quote!(__hcv::Plane<#ty>));
                bindings.push(quote!(#binder.plane(#stride)));
                for_pixel.push(quote!(let #scalar = unsafe { #inputs.#index.pixel(#cursor) };));
                for_block.push(quote!(let #lanes = unsafe { #inputs.#index.block(#cursor) };));
                varying.push(var);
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
        let block = (has_loops(function) || has_calls(function)).then(|| {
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
        let store = if attribute.kind == Macro::MapReduce && !attribute.by_key { quote!(Whole) } else { quote!(Split) };
        let (header, pixel) = (implementation(signature, quote!(__hcv::Body for)), Scalar::new(function).body());
        quote! {
            #header {
                type Inputs = (#(#types,)*);
                type Output = #result;
                type Store = __hcv::#store;
                #[inline(always)]
                unsafe fn bind(#binder: &mut __hcv::Binder<'_>) -> Self::Inputs {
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

    /// A reduction's combiner is compiled as a function of its own, so that it reaches every device as kernels do.
    fn fold(&self) -> syn::Result<Option<TokenStream>> {
        let Some(combine) = &self.attribute.combine else { return Ok(None) };
        let (item, cursor, operands) =
            (self.item(&gated(&self.signature.result)), local("cursor"), [local("left"), local("right")]);
        let parameter = |name| Parameter {
            pattern: parse_quote!(#name),
            role: Role::Pixel,
            ty: item.clone(),
            written_type: item.clone(),
        };
        let signature = Signature {
            name: format_ident!("{}_combine", self.signature.name),
            visibility: syn::Visibility::Inherited,
            generics: syn::Generics::default(),
            parameters: operands.iter().map(parameter).collect(),
            result: item.clone(),
        };
        let built_in = |operation, identity| {
            (lower::binary_function(&signature.name, operation, &item), quote!(<#item as __hcv::Reducible>::#identity))
        };
        let (function, identity) = match combine {
            Combine::Sum => built_in("total", quote!(NOTHING)),
            Combine::Min => built_in("least", quote!(TOP)),
            Combine::Max => built_in("greatest", quote!(BOTTOM)),
            Combine::Helper(path) => {
                let identity = &self.attribute.identity;
                (lower::function(&signature, &parse_quote!({ #path(#(#operands),*) }))?, quote!(#identity))
            }
        };
        let names = function.parameters.iter().map(|&var| scalar_name(var));
        let (code, body) = (description::code(&signature, &function), Scalar::new(&function).body());
        let header = implementation(self.signature, quote!(__hcv::Fold for));
        Ok(Some(quote! {
            #header {
                type Item = #item;
                const COMBINER: &'static __hcv::Code = #code;
                fn identity() -> #item {
                    #identity
                }
                #[inline(always)]
                fn combine<const __EXACT: bool>(#(#names: #item,)* #cursor: &mut __hcv::Cursor<__EXACT>) -> #item {
                    #body
                }
            }
        }))
    }

    /// Has rustc compare literal offsets with a `const` radius. A generic one is checked as the kernel runs.
    fn offset_checks(&self, function: &Function) -> TokenStream {
        let Some(radius) =
            self.attribute.radius.as_ref().filter(|_| self.signature.generics.const_params().next().is_none())
        else {
            return TokenStream::new();
        };
        let is_constant =
            |radius| integer_literal(radius).is_none() && self.signature.parameter_named(radius).is_none();
        let offsets = literal_offsets(function).into_iter().filter(|&(axis, ..)| is_constant(&radius[axis]));
        let checks = offsets.map(|(axis, distance, span)| {
            let (radius, message) =
                (extent(&radius[axis]), format!("this reads {distance} away, beyond the radius; widen `radius`"));
            quote_spanned!(span=> ::core::assert!(#distance <= #radius as i128, #message);)
        });
        quote!(const _: () = { #(#checks)* };)
    }
}
