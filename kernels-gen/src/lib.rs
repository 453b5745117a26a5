//! The kernel compiler of `hcv`. It is an internal part, which changes without notice.
//!
//! An annotated function goes through four steps: `syntax` reads the attribute and the signature, `lower` checks the
//! body and turns it into the `ir`, `passes` analyse and rewrite that, and `emit` writes the statistics, the CPU code
//! and the IR as constant data, from which the runtime writes OpenCL C. A macro sees no types, so the IR has none: the
//! emitted code has rustc supply them. `derive` gives it what it needs to know of a user's structs and enums.

mod derive;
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
use syntax::{Attribute, Method, Owner, Signature};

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

/// Gives the function or the `impl` block back, followed by its companions or by the one error that prevents each.
#[doc(hidden)]
pub fn expand(kind: Macro, arguments: TokenStream, tokens: TokenStream) -> TokenStream {
    let refused = |error: syn::Error| TokenStream::from_iter([tokens.clone(), error.into_compile_error()]);
    let mut item = match syn::parse2(tokens.clone()) {
        Ok(item) => item,
        Err(error) => return refused(error),
    };
    syntax::parenthesise_fragments(&mut item);
    match item {
        Item::Fn(function) => {
            let source = syntax::without_lifetimes(function.clone());
            let lowered = Lowered::new(kind, arguments.clone(), &source, None);
            let companion = lowered.and_then(|lowered| lowered.compile(&source));
            let companion = companion.unwrap_or_else(|error| emit::refusal(&source, error));
            let plain = syntax::plain_function(function, &arguments);
            quote!(#plain #companion)
        }
        Item::Impl(block) if kind == Macro::Helper => {
            match Attribute::parse(kind, arguments).and_then(|_| syntax::methods(&block)) {
                Ok(methods) => {
                    let companions = methods.iter().map(compile_method);
                    quote!(#block #(#companions)*)
                }
                Err(error) => refused(error),
            }
        }
        _ if kind == Macro::Helper => {
            refused(syn::Error::new_spanned(&tokens, "this attribute goes on a function or an `impl` block"))
        }
        _ => refused(syn::Error::new_spanned(&tokens, "this attribute goes on a free function")),
    }
}

/// Implements `Data` for a struct or an enum.
#[doc(hidden)]
pub fn derive_data(item: TokenStream) -> TokenStream {
    syn::parse2(item).and_then(|item| derive::data(&item)).unwrap_or_else(syn::Error::into_compile_error)
}

/// Prints the IR of each kernel and helper at the top level of a source file, as both back ends receive it.
#[doc(hidden)]
pub fn print_ir(source: &str) -> syn::Result<String> {
    let mut texts = Vec::new();
    for (kind, arguments, function) in syntax::annotated_functions(source)? {
        let mut lowered = Lowered::new(kind, arguments, &function, None)?;
        lowered.run_shared_passes()?;
        texts.push(lowered.function.to_string());
    }
    Ok(texts.join("\n"))
}

fn compile_method(method: &Method) -> TokenStream {
    let source = &method.function;
    let lowered = Lowered::new(Macro::Helper, TokenStream::new(), source, Some(method.owner.clone()));
    let compiled = lowered.and_then(|lowered| Ok((lowered.signature.generics.clone(), lowered.compile(source)?)));
    let (generics, companion) =
        compiled.unwrap_or_else(|error| (source.sig.generics.clone(), emit::refusal(source, error)));
    emit::method(method, &generics, &companion)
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
    fn new(kind: Macro, arguments: TokenStream, source: &ItemFn, owner: Option<Owner>) -> syn::Result<Lowered> {
        let attribute = Attribute::parse(kind, arguments)?;
        let signature = Signature::parse(&attribute, source, owner)?;
        let (items, block) = syntax::hoist_items(&source.block)?;
        let function = lower::function(&signature, &block)?;
        Ok(Lowered { attribute, signature, items, function })
    }

    fn compile(mut self, source: &ItemFn) -> syn::Result<TokenStream> {
        self.run_shared_passes()?;
        emit::companion(&self.attribute, &self.signature, source, &self.items, &self.function)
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
