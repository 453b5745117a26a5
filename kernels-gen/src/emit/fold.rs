//! A reduction's combiner and identity.

use super::kernel::Kernel;
use super::scalar::{Scalar, local, scalar_name};
use super::{description, gated, implementation};
use crate::lower;
use crate::syntax::{Combine, Parameter, Role, Signature};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse_quote;

impl Kernel<'_> {
    /// A reduction's combiner is compiled as a function of its own, so that it reaches every device as kernels do.
    pub fn fold(&self) -> syn::Result<Option<TokenStream>> {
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
            // It must not be the name of the user's own combiner.
            name: format_ident!("{}_hcv_fold", self.signature.name),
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
}
