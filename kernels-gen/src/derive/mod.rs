//! `#[derive(Data)]`: tells the runtime a type's parts, and declares its vector, which has a vector for each field.

mod enums;
mod structs;

use crate::emit::ALLOWED;
use crate::ir::member_name;
use crate::syntax::{check_value_type, refuse};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Fields, GenericParam, Generics, Ident, Item, Member, Visibility, parse_quote};

pub fn data(item: &Item) -> syn::Result<TokenStream> {
    let (subject, fields, implementations) = match item {
        Item::Struct(item) => {
            let subject = Subject::new(&item.ident, &item.generics, &item.attrs)?;
            let implementations = structs::implementations(&subject, &item.fields);
            (subject, Vec::from_iter(&item.fields), implementations)
        }
        Item::Enum(item) => {
            let subject = Subject::new(&item.ident, &item.generics, &item.attrs)?;
            let implementations = enums::implementations(&subject, item)?;
            (subject, item.variants.iter().flat_map(|variant| &variant.fields).collect(), implementations)
        }
        _ => return refuse(item, "kernels have no unions; use an enum"),
    };
    fields.iter().try_for_each(|field| check_value_type(&field.ty))?;
    let types = fields.iter().map(|field| &field.ty);
    // As in `emit::gate`, a field that kernels cannot hold is one error, and then rustc's error type.
    let gate = match subject.generics.params.is_empty() {
        true => quote! {
            const __HCV_FIELDS_OK: bool = { #(__hcv::require::data::<#types>();)* true };
            type __Checked<T> = <__hcv::Gate<__HCV_FIELDS_OK> as __hcv::Open>::Through<T>;
        },
        false => quote!(
            type __Checked<T> = T;
        ),
    };
    let derived = subject.header(quote!(__hcv::Derived), TokenStream::new());
    let allowed: TokenStream = ALLOWED.parse().expect("the attributes are Rust");
    Ok(quote! {
        #allowed
        const _: () = {
            use ::hcv::__private as __hcv;
            #gate
            #derived {}
            #implementations
        };
    })
}

/// The struct or the enum.
struct Subject {
    name: Ident,
    /// Each type has the bound `Data`, and no default.
    generics: Generics,
    /// The words of its `#[repr]`.
    representation: Vec<Ident>,
}

/// A field, as generated code names it.
struct Field {
    member: Member,
    ty: TokenStream,
}

impl Subject {
    fn new(name: &Ident, generics: &Generics, attributes: &[Attribute]) -> syn::Result<Subject> {
        let mut generics = generics.clone();
        for parameter in &mut generics.params {
            match parameter {
                GenericParam::Lifetime(_) => return refuse(parameter, "a kernel's types hold values, not references"),
                GenericParam::Const(parameter) => parameter.default = None,
                GenericParam::Type(parameter) => {
                    parameter.default = None;
                    parameter.bounds.push(parse_quote!(__hcv::Data));
                }
            }
        }
        let mut representation = Vec::new();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("repr")) {
            attribute.parse_nested_meta(|word| match word.path.require_ident()? {
                name if name == "packed" || name == "align" => {
                    refuse(name, "every device must lay the type out as its fields ask; remove this")
                }
                name => {
                    representation.push(name.clone());
                    Ok(())
                }
            })?;
        }
        Ok(Subject { name: name.clone(), generics, representation })
    }

    fn ty(&self) -> TokenStream {
        let name = &self.name;
        let arguments = self.generics.split_for_impl().1;
        quote!(#name #arguments)
    }

    /// `impl<…> Trait for Name<…> where …`, with more bounds.
    fn header(&self, name: TokenStream, bounds: TokenStream) -> TokenStream {
        self.header_with(&self.generics, name, bounds)
    }

    fn header_with(&self, generics: &Generics, name: TokenStream, bounds: TokenStream) -> TokenStream {
        let ty = self.ty();
        let parameters = generics.split_for_impl().0;
        let written = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        quote!(#[doc(hidden)] #[diagnostic::do_not_recommend] impl #parameters #name for #ty where #(#written,)* #bounds)
    }

    /// The generics of its vectors.
    fn with_lanes(&self) -> Generics {
        let mut generics = self.generics.clone();
        generics.params.push(parse_quote!(__S: __hcv::Simd));
        generics
    }

    /// One of the structs that `declare_vector` declares, as a type.
    fn vector(&self, name: &Ident) -> TokenStream {
        let generics = self.with_lanes();
        let arguments = generics.split_for_impl().1;
        quote!(#name #arguments)
    }

    /// A struct with these fields. Each has the name and the visibility of its original, so that a kernel can use it.
    fn declare_vector(&self, name: &Ident, fields: &[(Visibility, Member, TokenStream)]) -> TokenStream {
        let generics = self.with_lanes();
        let (parameters, arguments, bounds) = generics.split_for_impl();
        let ty = self.ty();
        let marker = quote!(::core::marker::PhantomData<(#ty, __S)>);
        let list = fields.iter().map(|(visibility, member, ty)| match member {
            Member::Named(name) => quote!(#visibility #name: #ty),
            Member::Unnamed(_) => quote!(#visibility #ty),
        });
        let body = match fields.first() {
            Some((_, Member::Named(_), _)) => quote!(#bounds { #(#list,)* __hcv_marker: #marker }),
            _ => quote!((#(#list,)* #marker) #bounds;),
        };
        quote! {
            #[repr(C)]
            pub struct #name #parameters #body
            impl #parameters ::core::marker::Copy for #name #arguments #bounds {}
            impl #parameters ::core::clone::Clone for #name #arguments #bounds {
                fn clone(&self) -> Self {
                    *self
                }
            }
        }
    }
}

impl Field {
    fn all(fields: &Fields) -> Vec<Field> {
        let field = |(member, field): (Member, &syn::Field)| {
            let ty = &field.ty;
            Field { member, ty: quote!(__Checked<#ty>) }
        };
        fields.members().zip(fields).map(field).collect()
    }

    /// `<Type as Data>`
    fn data(&self) -> TokenStream {
        let ty = &self.ty;
        quote!(<#ty as __hcv::Data>)
    }

    fn in_vector(&self, visibility: Visibility) -> (Visibility, Member, TokenStream) {
        let ty = &self.ty;
        (visibility, self.member.clone(), quote!(__hcv::Varying<#ty, __S>))
    }
}

fn names(fields: &[Field]) -> TokenStream {
    let names = fields.iter().map(|field| member_name(&field.member));
    quote!(__hcv::Names::Fields(&[#(#names),*]))
}

/// The methods of `Data` that go through a value's parts, from their bodies.
fn part_methods(visit: &TokenStream, flatten: &TokenStream, unflatten: &TokenStream) -> TokenStream {
    quote! {
        #[inline(always)]
        fn visit<__S: __hcv::Simd>(__visitor: &impl __hcv::Visitor<__S>, __in_value: usize, __in_vector: usize) {
            #visit
        }
        #[inline(always)]
        unsafe fn flatten(__value: &Self, __to: *mut u8) {
            unsafe { #flatten }
        }
        #[inline(always)]
        unsafe fn unflatten(__from: *const u8) -> Self {
            unsafe { #unflatten }
        }
    }
}

/// The body of an `impl` of `Payload`, whose fields are at this path in the subject's vector.
fn payload(fields: &TokenStream, path: &TokenStream) -> TokenStream {
    quote!({
        type Fields<__S: __hcv::Simd> = #fields;
        #[inline(always)]
        fn fields<__S: __hcv::Simd>(__vector: &Self::Vector<__S>) -> &Self::Fields<__S> {
            &(*__vector) #path
        }
        #[inline(always)]
        fn fields_mut<__S: __hcv::Simd>(__vector: &mut Self::Vector<__S>) -> &mut Self::Fields<__S> {
            &mut (*__vector) #path
        }
    })
}
