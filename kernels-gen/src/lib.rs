//! The kernel compiler of `hcv`. It is an internal part, which changes without notice.
//!
//! An annotated function goes through four steps: `syntax` reads the attribute and the signature, `lower` checks the
//! body and turns it into the `ir`, `passes` analyse and rewrite that, and `emit` writes the statistics, the CPU code
//! and the IR as constant data, from which the runtime writes OpenCL C. A macro sees no types, so the IR has none: the
//! emitted code has rustc supply them.

mod emit;
mod ir;
mod lower;
mod operations;
mod passes;
mod print;
mod syntax;
#[cfg(test)]
mod testing;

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

/// Prints the IR of each kernel and helper at the top level of a source file, as both back ends receive it.
#[doc(hidden)]
pub fn print_ir(source: &str) -> syn::Result<String> {
    let mut texts = Vec::new();
    for (kind, arguments, function) in syntax::annotated_functions(source)? {
        let mut lowered = Lowered::new(kind, arguments, &function)?;
        lowered.run_shared_passes()?;
        texts.push(lowered.function.to_string());
    }
    Ok(texts.join("\n"))
}

fn parse(item: &TokenStream) -> syn::Result<ItemFn> {
    match syn::parse2(item.clone())? {
        Item::Fn(function) => Ok(function),
        _ => syntax::refuse(item, "this attribute goes on a free function"),
    }
}

fn compile(kind: Macro, arguments: TokenStream, source: &ItemFn) -> syn::Result<TokenStream> {
    let mut lowered = Lowered::new(kind, arguments, source)?;
    lowered.run_shared_passes()?;
    emit::companion(&lowered.attribute, &lowered.signature, source, &lowered.items, &lowered.function)
}

/// An annotated function whose body has become IR.
struct Lowered {
    attribute: Attribute,
    signature: Signature,
    /// The items that the body declared.
    items: Vec<TokenStream>,
    function: ir::Function,
}

impl Lowered {
    fn new(kind: Macro, arguments: TokenStream, source: &ItemFn) -> syn::Result<Lowered> {
        let attribute = Attribute::parse(kind, arguments)?;
        let signature = Signature::parse(&attribute, source)?;
        let (items, block) = syntax::hoist_items(&source.block)?;
        let function = lower::function(&signature, &block)?;
        Ok(Lowered { attribute, signature, items, function })
    }

    /// Runs the passes that serve both back ends. `emit` runs those that serve only the CPU.
    fn run_shared_passes(&mut self) -> syn::Result<()> {
        passes::check_literal_offsets(&self.attribute, &self.function)?;
        passes::prove_reads(&self.attribute, &self.signature, &mut self.function);
        if self.attribute.fast_math {
            passes::relax_floats(&mut self.function);
        }
        Ok(())
    }
}
