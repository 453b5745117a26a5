//! A reduction's combiner and identity.

use super::callees::fallback_markers;
use super::kernel::Kernel;
use super::scalar::{Scalar, local, scalar_name};
use super::{description, gated, trait_implementation, vector};
use crate::ir::Function;
use crate::lower;
use crate::passes::Origin;
use crate::syntax::{Combine, Parameter, Passing, Role, Signature};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Type, parse_quote};

impl Kernel<'_> {
    /// A reduction's combiner is compiled as a function of its own, so that it reaches every device as kernels do.
    pub fn fold(&self) -> syn::Result<Option<TokenStream>> {
        let Some(combine) = &self.attribute.combine else { return Ok(None) };
        let item = self.item(&gated(&self.signature.result));
        let signature = self.combiner_signature(&item);
        let function = lower_combiner(combine, &signature)?;
        let identity = self.identity(combine, &item);
        let cursor = local("cursor");
        let mask = local("mask");
        let stride = local("stride");
        let names: Vec<_> = function.parameters.iter().map(|&var| scalar_name(var)).collect();
        let code = description::code(&signature, &function, &[], None);
        let body = Scalar::new(&function).body();
        let block = vector::body(&function, &function.parameters, Origin::Pixels);
        let header = trait_implementation(self.signature, quote!(Fold));
        let fallback = fallback_markers(&function);
        Ok(Some(quote!(const _: () = {
            #fallback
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
                #[inline(always)]
                fn combine_blocks<__S: __hcv::Simd>(
                    #(#names: __hcv::Varying<#item, __S>,)*
                    #mask: __hcv::Mask<__S>,
                    #cursor: &mut __hcv::Cursor<false>,
                ) -> __hcv::Varying<#item, __S> {
                    let #stride = __vector::Stride::<1>;
                    #block
                }
            }
        };)))
    }

    fn combiner_signature(&self, item: &Type) -> Signature {
        let parameter = |name| {
            let name = local(name);
            Parameter {
                pattern: parse_quote!(#name),
                role: Role::Pixel,
                passing: Passing::Value,
                ty: item.clone(),
                written_type: item.clone(),
            }
        };
        Signature {
            has_fast_math: false,
            // With the name of the user's own combiner, the call to that would be refused as recursion.
            name: format_ident!("{}_hcv_fold", self.signature.name),
            visibility: syn::Visibility::Inherited,
            generics: syn::Generics::default(),
            written_generics: syn::Generics::default(),
            parameters: vec![parameter("left"), parameter("right")],
            result: item.clone(),
            written_result: item.clone(),
            owner: None,
        }
    }

    fn identity(&self, combine: &Combine, item: &Type) -> TokenStream {
        match combine {
            Combine::Sum => quote!(<#item as __hcv::Reducible>::NOTHING),
            Combine::Min => quote!(<#item as __hcv::Reducible>::TOP),
            Combine::Max => quote!(<#item as __hcv::Reducible>::BOTTOM),
            Combine::Helper(_) => self.attribute.identity.to_token_stream(),
        }
    }
}

fn lower_combiner(combine: &Combine, signature: &Signature) -> syn::Result<Function> {
    let operation = match combine {
        Combine::Sum => "total",
        Combine::Min => "least",
        Combine::Max => "greatest",
        Combine::Helper(path) => {
            let operands = signature.parameters.iter().map(Parameter::name);
            return lower::function(signature, &parse_quote!({ #path(#(#operands),*) }));
        }
    };
    Ok(lower::binary_function(signature, operation))
}
