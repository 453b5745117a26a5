//! What a kernel's companion offers: `apply`, `STATS` and `opencl` to users, and its description to the runtime.

mod apply;
mod documentation;

use super::gate::extent;
use super::{gated, implementation};
use crate::ir::Function;
use crate::passes::{LiteralOffset, literal_offsets, unroll};
use crate::syntax::{Attribute, Combine, Signature};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{ItemFn, parse_quote};

pub fn implementations(
    attribute: &Attribute,
    signature: &Signature,
    source: &ItemFn,
    function: &Function,
) -> syn::Result<TokenStream> {
    let kernel = Kernel { attribute, signature };
    let inherent = kernel.inherent_impl(source);
    let rows = kernel.rows(&unroll(function));
    let fold = kernel.fold()?;
    let checks = kernel.offset_checks(function);
    Ok(quote!(#inherent #rows #fold #checks))
}

pub struct Kernel<'a> {
    pub attribute: &'a Attribute,
    pub signature: &'a Signature,
}

impl Kernel<'_> {
    /// An array with the radius of each axis.
    ///
    /// `fixed` writes a constant radius. `named` writes one that is a parameter, given the axis and the parameter.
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

    fn inherent_impl(&self, source: &ItemFn) -> TokenStream {
        let header = implementation(self.signature, quote!());
        let stats = self.stats();
        let kernel = self.runtime_kernel();
        let apply = self.apply(source);
        quote! {
            #header {
                /// What one position of this kernel costs, counted at compile time.
                pub const STATS: ::hcv::Stats = #stats;
                #[doc(hidden)]
                const __HCV_KERNEL: &'static __hcv::Kernel = &#kernel;
                #apply
                /// The OpenCL C that this kernel compiles to.
                #[must_use]
                pub fn opencl() -> ::std::string::String {
                    __hcv::opencl_source(<Self as __hcv::Described>::CODE)
                }
            }
        }
    }

    fn stats(&self) -> TokenStream {
        let pattern = format_ident!("{}", format!("{:?}", self.attribute.kind));
        let result = gated(&self.signature.result);
        let radius = self.radius(
            |radius| quote!(::core::option::Option::Some(#radius)),
            |_, _| quote!(::core::option::Option::None),
        );
        let stride = self.attribute.stride.iter().map(extent);
        let upsample = self.attribute.upsample_factors().map(|axis| extent(&axis));
        quote! {
            __hcv::stats(
                ::hcv::Pattern::#pattern,
                <Self as __hcv::Described>::CODE,
                <Self as __hcv::Body>::INPUTS,
                <#result as __hcv::Data>::TY,
                #radius,
                [#(#stride),*],
                [#(#upsample),*],
            )
        }
    }

    /// An expression for the runtime's `Kernel`.
    fn runtime_kernel(&self) -> TokenStream {
        let name = &self.signature.name;
        let (_, arguments, _) = self.signature.generics.split_for_impl();
        let turbofish = arguments.as_turbofish();
        let constructor = if self.is_serial() { quote!(serial) } else { quote!(new) };
        let radius_inputs = self
            .radius(|_| quote!(::core::option::Option::None), |_, input| quote!(::core::option::Option::Some(#input)));
        let specialisation = self.specialisation();
        quote!({
            // Naming the plain function keeps rustc from calling it dead code when only `apply` is used.
            let _ = #name #turbofish;
            __hcv::Kernel::#constructor::<Self>(#radius_inputs) #specialisation
        })
    }

    /// The method call that turns the runtime's `Kernel` into a reduction or a scan.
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

    /// Has rustc compare literal offsets with a `const` radius. A generic one is checked as the kernel runs.
    fn offset_checks(&self, function: &Function) -> TokenStream {
        let is_generic = self.signature.generics.const_params().next().is_some();
        let Some(radius) = self.attribute.radius.as_ref().filter(|_| !is_generic) else {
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
