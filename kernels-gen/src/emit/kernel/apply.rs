//! A kernel's `apply`, which is the part of the generated code that users read.

use super::Kernel;
use crate::Macro;
use crate::emit::gate::{gated, gated_in_public};
use crate::syntax::{Parameter, Passing, Role, bare_type, element_type, is_spelled_out, optional_type};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{ItemFn, Type};

/// Who reads the signature. The two differ only where the kernel's own signature has a type alias.
#[derive(Clone, Copy)]
enum Reader {
    /// rustc looks through aliases, and needs the gate that keeps a bad type to one error.
    Rustc,
    /// rustdoc prints types as they are spelled, so it gets them as the user wrote them.
    Rustdoc,
}

impl Kernel<'_> {
    pub(super) fn apply(&self, source: &ItemFn) -> TokenStream {
        let documentation = self.apply_documentation(source);
        let body = self.apply_body();
        let function = |signature: &TokenStream| {
            quote! {
                #documentation
                #[must_use = "nothing runs until the result is evaluated"]
                #[track_caller]
                #signature { #body }
            }
        };
        let compiled = self.apply_signature(Reader::Rustc);
        let documented = self.apply_signature(Reader::Rustdoc);
        if compiled.to_string() == documented.to_string() {
            return function(&compiled);
        }
        let compiled = function(&compiled);
        let documented = function(&documented);
        quote!(#[cfg(not(doc))] #compiled #[cfg(doc)] #documented)
    }

    /// Whether the output's shape cannot be derived from an input.
    pub(super) fn takes_shape(&self) -> bool {
        let gives_shape = |parameter: &Parameter| matches!(parameter.role, Role::Pixel | Role::Window);
        self.attribute.upsample.is_some() || !self.signature.parameters.iter().any(gives_shape)
    }

    /// The arguments that come before the kernel's own. Each has the name of the method of `Call` that takes it.
    fn shape_arguments(&self) -> Vec<Ident> {
        let bins = self.attribute.by_key.then_some("bins");
        let shape = self.takes_shape().then_some("shape");
        bins.into_iter().chain(shape).map(|name| Ident::new(name, Span::mixed_site())).collect()
    }

    /// A parameter that is a pattern, such as `[r, g, b]`, has no name of its own.
    fn argument_name(&self, index: usize) -> Ident {
        let numbered = || Ident::new(&format!("input{}", index + 1), Span::mixed_site());
        self.signature.parameters[index].name().cloned().unwrap_or_else(numbered)
    }

    fn apply_signature(&self, reader: Reader) -> TokenStream {
        let shapes = self.shape_arguments();
        let arguments = (0..self.signature.parameters.len()).filter_map(|index| self.argument(index, reader));
        let output = self.output(reader);
        quote!(pub fn apply(#(#shapes: impl ::core::convert::Into<::hcv::Shape>,)* #(#arguments),*) -> #output)
    }

    fn argument(&self, index: usize, reader: Reader) -> Option<TokenStream> {
        let parameter @ Parameter { role, ty, .. } = &self.signature.parameters[index];
        let name = self.argument_name(index);
        let mut radii = self.attribute.radius.iter().flatten();
        match role {
            Role::Pos | Role::State => None,
            _ if parameter.passing == Passing::Slice => Some(quote!(#name: &[#ty])),
            Role::Param if parameter.passing == Passing::Shared => Some(quote!(#name: &#ty)),
            // A radius is needed when the call is recorded, so it cannot be a pending `Value`.
            Role::Param if radii.any(|axis| parameter.is_in(axis)) => Some(quote!(#name: #ty)),
            Role::Param => {
                let ty = self.spell(ty, reader);
                Some(quote!(#name: impl ::hcv::Param<#ty>))
            }
            Role::Pixel | Role::Window | Role::Table => Some(quote!(#name: &::hcv::Image<#ty>)),
        }
    }

    fn spell(&self, ty: &Type, reader: Reader) -> TokenStream {
        match reader {
            Reader::Rustc => gated_in_public(self.signature, ty),
            Reader::Rustdoc => quote!(#ty),
        }
    }

    fn gives_value(&self) -> bool {
        self.attribute.kind == Macro::MapReduce && !self.attribute.by_key && self.attribute.axis.is_none()
    }

    /// The result without a reduction's key or a scan's state. It is `None` if an alias hides that pair.
    fn stored_type(&self) -> Option<&Type> {
        if !self.attribute.by_key && self.attribute.kind != Macro::Scan {
            return Some(&self.signature.result);
        }
        if let Type::Tuple(pair) = element_type(&self.signature.result) { pair.elems.last() } else { None }
    }

    /// What the list holds, if the kernel gives one.
    pub(super) fn listed_type(&self) -> Option<&Type> {
        optional_type(&self.signature.result).filter(|_| matches!(self.attribute.kind, Macro::Map | Macro::Stencil))
    }

    /// Whether the output is one image or several depends on an alias, which only rustc can look through.
    pub(super) fn output_may_be_tuple(&self) -> bool {
        !self.gives_value()
            && !self.attribute.by_key
            && self.listed_type().is_none()
            && self.stored_type().is_none_or(|ty| self.may_hide_tuple(ty))
    }

    fn may_hide_tuple(&self, ty: &Type) -> bool {
        let Type::Path(path) = bare_type(ty) else { return false };
        let is_generic = self.signature.generics.type_params().any(|parameter| path.path.is_ident(&parameter.ident));
        let is_input_pixel = self.signature.parameters.iter().any(|parameter| {
            matches!(parameter.role, Role::Pixel | Role::Window | Role::Table)
                && !parameter.is_param()
                && parameter.ty.to_token_stream().to_string() == ty.to_token_stream().to_string()
        });
        !is_spelled_out(ty) && !is_generic && !is_input_pixel
    }

    fn output(&self, reader: Reader) -> TokenStream {
        if self.gives_value() {
            let ty = self.spell(&self.signature.result, reader);
            return quote!(::hcv::Value<#ty>);
        }
        if let Some(item) = self.listed_type() {
            let item = self.spell(item, reader);
            return quote!(::hcv::List<#item>);
        }
        if let Reader::Rustc = reader
            && self.output_may_be_tuple()
        {
            let outputs = self.outputs();
            return quote!(<#outputs as __hcv::Outputs>::Images);
        }
        let image = |pixel: &Type| {
            let pixel = self.spell(pixel, reader);
            quote!(::hcv::Image<#pixel>)
        };
        match self.stored_type().map(bare_type) {
            Some(Type::Tuple(tuple)) => {
                let images = tuple.elems.iter().map(image);
                quote!((#(#images,)*))
            }
            Some(pixel) => image(pixel),
            None => quote!(::hcv::Image<impl ::hcv::Pixel>),
        }
    }

    /// The type that the runtime's `Outputs` turns into images.
    fn outputs(&self) -> TokenStream {
        let Some(stored) = self.stored_type() else {
            let result = gated_in_public(self.signature, &self.signature.result);
            return quote!(<#result as __hcv::Scanned>::Outputs);
        };
        gated_in_public(self.signature, stored)
    }

    fn apply_body(&self) -> TokenStream {
        let radius = self.radius(|radius| radius, |_, radius| quote!(__hcv::require::extent(#radius)));
        let shapes = self.shape_arguments();
        let inputs = self.signature.parameters.iter().enumerate().map(|(index, parameter)| {
            let name = self.argument_name(index);
            let ty = gated(&parameter.ty);
            match parameter.role {
                Role::Pos | Role::State => quote!(.nothing()),
                _ if parameter.passing == Passing::Slice => quote!(.slice::<#ty>(#name)),
                Role::Param if parameter.passing == Passing::Shared => quote!(.param::<#ty>(*#name)),
                Role::Param => quote!(.param::<#ty>(#name)),
                Role::Pixel | Role::Window | Role::Table => quote!(.image::<#ty>(#name)),
            }
        });
        let finish = if self.gives_value() { quote!(value) } else { quote!(images) };
        let outputs = self.outputs();
        quote! {
            __hcv::Call::new(Self::__HCV_KERNEL, #radius) #(.#shapes(#shapes.into()))* #(#inputs)* .#finish::<#outputs>()
        }
    }
}
