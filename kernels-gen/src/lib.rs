//! The kernel compiler of `hcv`. It is an internal part, which changes without notice.
//!
//! An annotated function goes through four steps: `syntax` reads the attribute and the signature, `lower` checks the
//! body and turns it into the `ir`, `passes` analyse and rewrite that, and `emit` writes the statistics, the CPU code
//! and the OpenCL C. A macro sees no types, so the IR has none: the emitted code has rustc supply them.

mod emit;
mod ir;
mod lower;
mod operations;
mod passes;
mod syntax;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Item, ItemFn};
use syntax::{Attribute, Signature};

/// The attribute being expanded.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Macro {
    Map,
    Stencil,
    MapReduce,
    Scan,
    Helper,
}

/// Gives the function back, followed by its companion type or by the one error that prevents it.
#[doc(hidden)]
pub fn expand(kind: Macro, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut function = match parse(&item).map_err(syn::Error::into_compile_error) {
        Ok(function) => function,
        Err(error) => return quote!(#item #error),
    };
    syntax::parenthesise_fragments(&mut function);
    let companion = compile(kind, arguments, &function).unwrap_or_else(|error| emit::refusal(&function, error));
    let plain = syntax::without_param_markers(function);
    quote!(#plain #companion)
}

fn parse(item: &TokenStream) -> syn::Result<ItemFn> {
    match syn::parse2(item.clone())? {
        Item::Fn(function) => Ok(function),
        _ => syntax::refuse(item, "this attribute goes on a free function"),
    }
}

fn compile(kind: Macro, arguments: TokenStream, function: &ItemFn) -> syn::Result<TokenStream> {
    let attribute = Attribute::parse(kind, arguments)?;
    let signature = Signature::parse(&attribute, function)?;
    let (items, block) = syntax::hoist_items(&function.block)?;
    let mut body = lower::function(&signature, &block)?;
    passes::check_literal_offsets(&attribute, &body)?;
    passes::prove_reads(&attribute, &signature, &mut body);
    if attribute.fast_math {
        passes::relax_floats(&mut body);
    }
    emit::companion(&attribute, &signature, function, &items, &body)
}
