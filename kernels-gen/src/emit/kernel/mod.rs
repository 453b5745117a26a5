//! What a kernel's companion offers: `apply`, `STATS` and `opencl` to users, and its description to the runtime.

mod apply;
mod documentation;

use super::gate::extent;
use super::{gated, implementation};
use crate::ir::{Function, Stmt, Value, walk};
use crate::passes::{LiteralOffset, literal_offsets, unroll};
use crate::syntax::{Attribute, Combine, Signature};
use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::{Expr, ItemFn, parse_quote};

pub struct Kernel<'a> {
    pub attribute: &'a Attribute,
    pub signature: &'a Signature,
}

impl Kernel<'_> {
    pub fn implementations(&self, source: &ItemFn, function: &Function) -> TokenStream {
        let inherent = self.inherent_impl(source);
        let rows = self.rows(&unroll(function));
        let checks = self.offset_checks(function);
        quote!(#inherent #rows #checks)
    }

    /// An array with the radius of each axis.
    ///
    /// `fixed` writes a constant radius. `open` writes one that comes from params, given the axis and its expression.
    pub fn radius(
        &self,
        fixed: impl Fn(TokenStream) -> TokenStream,
        open: impl Fn(usize, &Expr) -> TokenStream,
    ) -> TokenStream {
        let axes = self.attribute.radius.clone().unwrap_or_else(|| [(); 3].map(|()| parse_quote!(0)));
        let axes = axes.iter().enumerate().map(|(axis, radius)| match self.signature.depends_on_parameters(radius) {
            true => open(axis, radius),
            false => fixed(extent(radius)),
        });
        quote!([#(#axes),*])
    }

    /// The radius that another kernel must have to call this one, if any read here goes unchecked.
    pub fn own_radius(&self, function: &Function) -> Option<TokenStream> {
        let is_unchecked =
            |own: &Stmt| matches!(own, Stmt::Let(_, Value::Apply(read, _)) if read.name == "read_within");
        let radius = self.radius(|radius| quote!(#radius as u32), |_, _| quote!(u32::MAX));
        walk(&function.body).into_iter().any(is_unchecked).then_some(radius)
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
        let none = quote!(::core::option::Option::None);
        let input = |radius: &Expr| {
            self.signature.parameter_named(radius).map(|input| quote!(::core::option::Option::Some(#input)))
        };
        let radius_inputs = self.radius(|_| none.clone(), |_, radius| input(radius).unwrap_or_else(|| none.clone()));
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
