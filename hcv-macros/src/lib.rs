//! The macros of `hcv`. Use them through that crate, which generated code refers to.

use kernels_gen::{Macro, derive_data, expand};
use proc_macro::TokenStream;

#[doc = include_str!("../docs/map.md")]
#[proc_macro_attribute]
pub fn map(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::Map, arguments.into(), item.into()).into()
}

#[doc = include_str!("../docs/stencil.md")]
#[proc_macro_attribute]
pub fn stencil(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::Stencil, arguments.into(), item.into()).into()
}

#[doc = include_str!("../docs/mapreduce.md")]
#[proc_macro_attribute]
pub fn mapreduce(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::MapReduce, arguments.into(), item.into()).into()
}

#[doc = include_str!("../docs/scan.md")]
#[proc_macro_attribute]
pub fn scan(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::Scan, arguments.into(), item.into()).into()
}

#[doc = include_str!("../docs/helper.md")]
#[proc_macro_attribute]
pub fn helper(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::Helper, arguments.into(), item.into()).into()
}

#[doc = include_str!("../docs/data.md")]
#[proc_macro_derive(Data)]
pub fn data(item: TokenStream) -> TokenStream {
    derive_data(item.into()).into()
}
