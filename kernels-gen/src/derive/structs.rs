//! A struct is a tuple with names.

use super::{Field, Subject, names, part_methods, payload};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Fields, parse_quote};

pub fn implementations(subject: &Subject, written: &Fields) -> TokenStream {
    let fields = Field::all(written);
    let name = format_ident!("__Vector");
    let in_vector =
        Vec::from_iter(fields.iter().zip(written).map(|(field, written)| field.in_vector(written.vis.clone())));
    let declaration = subject.declare_vector(&name, &in_vector);
    let vector = subject.vector(&name);
    let data = data(subject, &fields, &vector);
    let mut generics = subject.generics.clone();
    generics.params.push(parse_quote!(const __VARIANT: u64));
    let header = subject.header_with(&generics, quote!(__hcv::vector::Payload<__VARIANT>), TokenStream::new());
    let payload = payload(&vector, &TokenStream::new());
    let pixel = pixel(subject, &fields);
    quote!(#declaration #data #header #payload #pixel)
}

fn data(subject: &Subject, fields: &[Field], vector: &TokenStream) -> TokenStream {
    let header = subject.header(quote!(__hcv::Data), TokenStream::new());
    let members = Vec::from_iter(fields.iter().map(|field| &field.member));
    let data = Vec::from_iter(fields.iter().map(Field::data));
    let offsets =
        Vec::from_iter((0..fields.len()).map(|index| quote!(const { <Self as __hcv::Data>::TY.offset(#index) })));
    let names = names(fields);
    let methods = part_methods(
        &quote!(#(#data::visit(__visitor, __in_value + #offsets, __in_vector + ::core::mem::offset_of!(#vector, #members));)*),
        &quote!(#(#data::flatten(&__value.#members, __to.add(#offsets));)*),
        &quote!(Self { #(#members: #data::unflatten(__from.add(#offsets))),* }),
    );
    quote! {
        #header {
            const TY: &'static __hcv::Ty = &__hcv::Ty::of_fields::<Self>(
                &__hcv::arranged([#((#data::TY, ::core::mem::offset_of!(Self, #members))),*]),
                #names,
            );
            const BLANK: Self = Self { #(#members: #data::BLANK),* };
            type Vector<__S: __hcv::Simd> = #vector;
            type Lane = u8;
            #methods
        }
    }
}

/// rustc refuses a bound that plainly fails, unless it has a `for`. With one, the `impl` simply does not apply.
fn pixel(subject: &Subject, fields: &[Field]) -> TokenStream {
    let members = Vec::from_iter(fields.iter().map(|field| &field.member));
    let types = Vec::from_iter(fields.iter().map(|field| &field.ty));
    let element = subject.header(quote!(::hcv::Element), TokenStream::new());
    let reducible = subject.header(quote!(__hcv::Reducible), quote!(#(for<'__a> #types: __hcv::Reducible),*));
    let pixel = subject.header(
        quote!(::hcv::Pixel),
        quote!(for<'__a> Self: __hcv::Reducible + ::core::cmp::PartialEq + ::core::fmt::Debug),
    );
    quote! {
        #element {}
        #pixel {}
        #reducible {
            const TOP: Self = Self { #(#members: <#types as __hcv::Reducible>::TOP),* };
            const BOTTOM: Self = Self { #(#members: <#types as __hcv::Reducible>::BOTTOM),* };
            #[inline(always)]
            fn reduce(__left: Self, __right: Self, __combine: __hcv::Combine) -> Self {
                Self { #(#members: <#types as __hcv::Reducible>::reduce(__left.#members, __right.#members, __combine)),* }
            }
        }
    }
}
