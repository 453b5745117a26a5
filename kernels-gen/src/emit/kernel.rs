//! What a kernel's companion offers: `apply`, `STATS` and `opencl` to users, and its description to the runtime.

use super::gate::{extent, gated_in_public};
use super::scalar::local;
use super::{gated, implementation};
use crate::Macro;
use crate::ir::Function;
use crate::passes::{LiteralOffset, literal_offsets, speculate_reads, unroll};
use crate::syntax::{Attribute, Combine, Parameter, Role, Signature};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::parse_quote;

pub fn implementations(attribute: &Attribute, signature: &Signature, function: &Function) -> syn::Result<TokenStream> {
    let kernel = Kernel { attribute, signature };
    let surface = kernel.surface();
    let rows = kernel.rows(&speculate_reads(unroll(function)));
    let fold = kernel.fold()?;
    let checks = kernel.offset_checks(function);
    Ok(quote!(#surface #rows #fold #checks))
}

/// A macro runs inside rustc, whose arguments are the only place that says so: `debug_assertions` is a separate switch.
fn is_optimised() -> bool {
    let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    let level = arguments.rev().find(|argument| argument == "-O" || argument.contains("opt-level="));
    level.is_some_and(|level| !level.ends_with("=0"))
}

pub struct Kernel<'a> {
    pub attribute: &'a Attribute,
    pub signature: &'a Signature,
}

impl Kernel<'_> {
    /// The radius by axis, with `named` standing for an axis that is a parameter.
    pub fn radius(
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
    pub fn item(&self, result: &TokenStream) -> syn::Type {
        if self.attribute.by_key { parse_quote!(<#result as __hcv::Keyed>::Item) } else { parse_quote!(#result) }
    }

    fn surface(&self) -> TokenStream {
        let Kernel { attribute, signature } = self;
        let name = &signature.name;
        let result = gated(&signature.result);
        let stride = attribute.stride.iter().map(extent);
        let optimised = is_optimised();
        let inputs = signature.parameters.iter().map(|Parameter { role, ty, .. }| {
            let role = format_ident!("{}", format!("{role:?}"));
            let ty = gated(ty);
            quote!((__hcv::Role::#role, <#ty as __hcv::Data>::TY))
        });
        let pattern = format_ident!("{}", format!("{:?}", attribute.kind));
        let radius = self.radius(
            |radius| quote!(::core::option::Option::Some(#radius)),
            |_, _| quote!(::core::option::Option::None),
        );
        let radius_inputs = self
            .radius(|_| quote!(::core::option::Option::None), |_, input| quote!(::core::option::Option::Some(#input)));
        let upsample = attribute.upsample_factors().map(|axis| extent(&axis));
        let specialisation = self.specialisation();
        let header = implementation(signature, quote!());
        let apply = self.apply();
        let arguments = signature.generics.split_for_impl().1;
        let turbofish = arguments.as_turbofish();
        let is_serial = attribute.kind == Macro::Scan && attribute.axis == Some(0);
        let constructor = if is_serial { quote!(serial) } else { quote!(new) };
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
                    [#(#upsample),*],
                );
                const __HCV_INPUTS: &'static [(__hcv::Role, &'static __hcv::Ty)] = &[#(#inputs),*];
                const __HCV_KERNEL: &'static __hcv::Kernel = &{
                    let _ = #name #turbofish;
                    __hcv::Kernel::#constructor::<Self>(Self::STATS, Self::__HCV_INPUTS, #radius_inputs, #optimised) #specialisation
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

    /// The call that makes a reduction or a scan of the runtime's `Kernel`.
    fn specialisation(&self) -> TokenStream {
        let Attribute { combine, init, axis, rev, by_key, .. } = self.attribute;
        let combine = match (combine, init) {
            (Some(Combine::Sum), _) => quote!(__hcv::Combine::Sum),
            (Some(Combine::Min), _) => quote!(__hcv::Combine::Min),
            (Some(Combine::Max), _) => quote!(__hcv::Combine::Max),
            (Some(Combine::Helper(_)), _) => quote!(__hcv::Combine::Helper),
            (None, Some(init)) => {
                let state = gated(&self.signature.parameters[0].ty);
                return quote!(.scanning(#axis, #rev, || __hcv::Datum::of::<#state>(#init)));
            }
            (None, None) => return TokenStream::new(),
        };
        match axis {
            Some(axis) => quote!(.reducing_along::<Self>(#axis, #combine)),
            None if *by_key => quote!(.reducing(__hcv::Reduction::by_key::<Self>(#combine))),
            None => quote!(.reducing(__hcv::Reduction::to_value::<Self>(#combine))),
        }
    }

    fn apply(&self) -> TokenStream {
        let Kernel { attribute, signature } = self;
        let argument = |index: usize| {
            signature.parameters[index].name().cloned().unwrap_or_else(|| local(format!("input{index}")))
        };
        let is_radius =
            |index| attribute.radius.iter().flatten().any(|axis| signature.parameter_named(axis) == Some(index));
        let mut parameters = Vec::new();
        let mut steps = Vec::new();
        let has_shape =
            signature.parameters.iter().any(|parameter| matches!(parameter.role, Role::Pixel | Role::Window));
        for (name, wanted) in [("bins", attribute.by_key), ("shape", !has_shape || attribute.upsample.is_some())] {
            if wanted {
                let name = syn::Ident::new(name, proc_macro2::Span::mixed_site());
                parameters.push(quote!(#name: impl ::core::convert::Into<::hcv::Shape>));
                steps.push(quote!(.#name(#name.into())));
            }
        }
        for (index, Parameter { role, ty, .. }) in signature.parameters.iter().enumerate() {
            let name = argument(index);
            let sound = gated(ty);
            let (parameter, step) = match role {
                Role::Pos | Role::State => (None, quote!(.nothing())),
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
            Macro::MapReduce if attribute.axis.is_none() => (quote!(::hcv::Value<#item>), quote!(value::<#item>)),
            Macro::Scan => {
                let outputs = quote!(<#result as __hcv::Scanned>::Outputs);
                (quote!(<#outputs as __hcv::Outputs>::Images), quote!(images::<#outputs>))
            }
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

    /// Has rustc compare literal offsets with a `const` radius. A generic one is checked as the kernel runs.
    fn offset_checks(&self, function: &Function) -> TokenStream {
        let Some(radius) =
            self.attribute.radius.as_ref().filter(|_| self.signature.generics.const_params().next().is_none())
        else {
            return TokenStream::new();
        };
        let offsets = literal_offsets(function)
            .into_iter()
            .filter(|offset| self.signature.is_left_to_rustc(&radius[offset.axis]));
        let checks = offsets.map(|LiteralOffset { axis, distance, span }| {
            let radius = extent(&radius[axis]);
            let message = format!("this reads {distance} away, beyond the radius; widen `radius`");
            quote_spanned!(span=> ::core::assert!(#distance <= #radius as i128, #message);)
        });
        quote!(const _: () = { #(#checks)* };)
    }
}
