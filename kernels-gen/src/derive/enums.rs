//! An enum without payloads is its discriminant. Any other is the number of its variant, and then every payload.

use super::{Field, Subject, names, part_methods, payload};
use crate::syntax::{integer_literal, is_primitive, refuse};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Ident, ItemEnum, Member, parse_quote};

pub fn implementations(subject: &Subject, item: &ItemEnum) -> syn::Result<TokenStream> {
    if item.variants.is_empty() {
        return refuse(&item.ident, "a kernel cannot hold an enum that has no variant");
    }
    if item.variants.iter().all(|variant| variant.fields.is_empty()) {
        return Ok(without_payloads(subject, item));
    }
    if let Some((_, discriminant)) = item.variants.iter().find_map(|variant| variant.discriminant.as_ref()) {
        return refuse(discriminant, "in a kernel, an enum with payloads has no discriminants; remove them");
    }
    Ok(with_payloads(subject, item))
}

/// The narrowest type that is sure to hold every discriminant, since narrow lanes are the quickest.
fn tag_type(subject: &Subject, item: &ItemEnum) -> Ident {
    let declared = subject.representation.iter().find(|word| is_primitive(&word.to_string()));
    let mut next = Some(0);
    let fits_byte = item.variants.iter().all(|variant| {
        let own = variant.discriminant.as_ref().map_or(next, |(_, value)| integer_literal(value));
        next = own.map(|own| own + 1);
        own.is_some_and(|own| (0..=255).contains(&own))
    });
    if fits_byte { format_ident!("u8") } else { declared.cloned().unwrap_or_else(|| format_ident!("i32")) }
}

fn without_payloads(subject: &Subject, item: &ItemEnum) -> TokenStream {
    let ty = subject.ty();
    let tag = tag_type(subject, item);
    let header = subject.header(quote!(__hcv::Data), TokenStream::new());
    let variants = Vec::from_iter(item.variants.iter().map(|variant| &variant.ident));
    let names = variants.iter().map(|name| name.unraw().to_string());
    let first = variants[0];
    let data = quote!(<#tag as __hcv::Data>);
    let methods = part_methods(
        &quote!(#data::visit(__visitor, __in_value, __in_vector)),
        &quote!(#data::flatten(&(*__value as #tag), __to)),
        &quote!(let __tag = #data::unflatten(__from); #(if __tag == (Self::#variants {} as #tag) { Self::#variants {} } else)* { Self::#first {} }),
    );
    quote! {
        #header {
            const TY: &'static __hcv::Ty = &__hcv::Ty::of_tags(
                #data::TY,
                &[#(__hcv::Variant { name: #names, tag: Self::#variants {} as i128, payload: ::core::option::Option::None }),*],
            );
            const BLANK: Self = Self::#first {};
            type Vector<__S: __hcv::Simd> = #data::Vector<__S>;
            type Lane = #data::Lane;
            #methods
        }
        const _: () = ::core::assert!(
            #(#ty::#variants {} as #tag as i128 == #ty::#variants {} as i128)&&*,
            "a discriminant needs more than 32 bits; give the enum `#[repr(i64)]`",
        );
        ::hcv::__cast_by_tag!(__hcv::ops, #ty, #tag);
    }
}

struct Variant<'a> {
    name: &'a Ident,
    tag: usize,
    fields: Vec<Field>,
    /// Its place among the parts of the flattened enum, if it has fields.
    part: Option<usize>,
}

impl Variant<'_> {
    /// Its field in the enum's vector, and that field's struct.
    fn in_vector(&self) -> (Ident, Ident) {
        (format_ident!("variant{}", self.tag), format_ident!("__Fields{}", self.tag))
    }

    fn offsets(&self) -> Vec<TokenStream> {
        let part = self.part.unwrap_or(0);
        let ty = quote!(<Self as __hcv::Data>::TY);
        (0..self.fields.len())
            .map(|index| quote!(const { #ty.offset(#part) + #ty.part(#part).offset(#index) }))
            .collect()
    }

    fn members(&self) -> Vec<&Member> {
        self.fields.iter().map(|field| &field.member).collect()
    }

    fn data(&self) -> Vec<TokenStream> {
        self.fields.iter().map(Field::data).collect()
    }
}

fn with_payloads(subject: &Subject, item: &ItemEnum) -> TokenStream {
    let mut parts = 1..;
    let variants = Vec::from_iter(item.variants.iter().enumerate().map(|(tag, variant)| {
        let part = if variant.fields.is_empty() { None } else { parts.next() };
        Variant { name: &variant.ident, tag, fields: Field::all(&variant.fields), part }
    }));
    let tag = tag_type(subject, item);
    let name = format_ident!("__Vector");
    let vector = subject.vector(&name);
    let vectors = vectors(subject, &name, &tag, &variants);
    let header = subject.header(quote!(__hcv::Data), TokenStream::new());
    let ty = flattened_type(&tag, &variants);
    let methods = methods(&vector, &tag, &variants);
    let first = variants[0].name;
    let members = variants[0].members();
    let data = variants[0].data();
    quote! {
        #vectors
        #header {
            const TY: &'static __hcv::Ty = &#ty;
            const BLANK: Self = Self::#first { #(#members: #data::BLANK),* };
            type Vector<__S: __hcv::Simd> = #vector;
            type Lane = #tag;
            #methods
        }
    }
}

/// The enum's vector, and one for the fields of each variant.
fn vectors(subject: &Subject, name: &Ident, tag: &Ident, variants: &[Variant]) -> TokenStream {
    let mut parts = vec![(parse_quote!(pub), parse_quote!(tag), quote!(__hcv::Varying<#tag, __S>))];
    let mut items = TokenStream::new();
    for variant in variants.iter().filter(|variant| variant.part.is_some()) {
        let (member, struct_name) = variant.in_vector();
        let fields = Vec::from_iter(variant.fields.iter().map(|field| field.in_vector(parse_quote!(pub))));
        let vector = subject.vector(&struct_name);
        let text = variant.name.unraw().to_string();
        items.extend([
            subject.declare_vector(&struct_name, &fields),
            subject.header(quote!(__hcv::vector::Payload<{ __hcv::key(#text) }>), TokenStream::new()),
            payload(&vector, &quote!(.#member)),
        ]);
        parts.push((parse_quote!(pub), member.into(), vector));
    }
    items.extend(subject.declare_vector(name, &parts));
    items
}

fn flattened_type(tag: &Ident, variants: &[Variant]) -> TokenStream {
    let payloads = variants.iter().filter(|variant| variant.part.is_some()).map(|variant| {
        let data = variant.data();
        let names = names(&variant.fields);
        quote!(&__hcv::Ty::flattened(&__hcv::in_order([#((#data::TY, 0)),*]), #names))
    });
    let entries = variants.iter().map(|Variant { name, tag, part, .. }| {
        let name = name.unraw().to_string();
        let part = part.map_or(quote!(None), |part| quote!(Some(#part)));
        quote!(__hcv::Variant { name: #name, tag: #tag as i128, payload: ::core::option::Option::#part })
    });
    quote!(__hcv::Ty::flattened(
        &__hcv::in_order([(<#tag as __hcv::Data>::TY, 0), #((#payloads, 0)),*]),
        __hcv::Names::Variants(&[#(#entries),*]),
    ))
}

fn methods(vector: &TokenStream, tag_type: &Ident, variants: &[Variant]) -> TokenStream {
    let tag_data = quote!(<#tag_type as __hcv::Data>);
    let mut visits = quote!(#tag_data::visit(__visitor, __in_value, __in_vector););
    let mut writes = TokenStream::new();
    let mut reads = TokenStream::new();
    for variant in variants {
        let Variant { name, tag, .. } = variant;
        let members = variant.members();
        let data = variant.data();
        let offsets = variant.offsets();
        let own = variant.in_vector().0;
        let fields = members.iter().map(|member| quote!(::core::mem::offset_of!(#vector, #own.#member)));
        let bindings = Vec::from_iter((0..members.len()).map(|index| format_ident!("__field{index}")));
        visits.extend(quote!(#(#data::visit(__visitor, __in_value + #offsets, __in_vector + #fields);)*));
        writes.extend(quote!(Self::#name { #(#members: #bindings),* } => {
            #tag_data::flatten(&(#tag as #tag_type), __to);
            #(#data::flatten(#bindings, __to.add(#offsets));)*
        }));
        reads.extend(quote!(#tag => Self::#name { #(#members: #data::unflatten(__from.add(#offsets))),* },));
    }
    part_methods(
        &visits,
        &quote!(__to.write_bytes(0, const { <Self as __hcv::Data>::TY.size() }); match __value { #writes }),
        &quote!(match #tag_data::unflatten(__from) as usize { #reads _ => <Self as __hcv::Data>::BLANK }),
    )
}
