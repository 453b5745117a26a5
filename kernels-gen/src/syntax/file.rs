//! Finds the kernels and helpers in a source file, so that the compiler can run outside rustc.

use crate::Macro;
use proc_macro2::TokenStream;
use syn::{Item, ItemFn, Meta};

/// Each annotated function at the top level, in the parts that rustc would give to its macro.
pub fn annotated_functions(source: &str) -> syn::Result<Vec<(Macro, TokenStream, ItemFn)>> {
    let mut found = Vec::new();
    for item in syn::parse_file(source)?.items {
        let Item::Fn(mut function) = item else { continue };
        let mut attributes = function.attrs.iter().enumerate();
        let Some((index, kind)) = attributes.find_map(|(index, attribute)| Some((index, kind_of(attribute)?))) else {
            continue;
        };
        let arguments = match function.attrs.remove(index).meta {
            Meta::List(list) => list.tokens,
            _ => TokenStream::new(),
        };
        found.push((kind, arguments, function));
    }
    Ok(found)
}

fn kind_of(attribute: &syn::Attribute) -> Option<Macro> {
    match attribute.path().segments.last()?.ident.to_string().as_str() {
        "map" => Some(Macro::Map),
        "stencil" => Some(Macro::Stencil),
        "mapreduce" => Some(Macro::MapReduce),
        "scan" => Some(Macro::Scan),
        "helper" => Some(Macro::Helper),
        _ => None,
    }
}
