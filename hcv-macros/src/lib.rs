//! The attribute macros of `hcv`. Use them through that crate, which generated code refers to.

use kernels_gen::{Macro, expand};
use proc_macro::TokenStream;

/// Makes a kernel that gives one output per position.
///
/// Takes `fast_math`, which gives up identical float bits for speed.
#[proc_macro_attribute]
pub fn map(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::Map, arguments.into(), item.into()).into()
}

/// Makes a kernel that reads a `Window` around each position.
///
/// Needs `radius = r`, `(rx, ry)` or `(rx, ry, rz)`. Takes `stride` or `upsample`, by axis likewise, and `fast_math`.
#[proc_macro_attribute]
pub fn stencil(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::Stencil, arguments.into(), item.into()).into()
}

/// Makes a kernel whose results are reduced to one value, to bins, or along an axis.
///
/// Needs `sum`, `min`, `max`, or `combine = helper, identity = value`. Takes `by_key` or `axis`, `radius`
/// and `fast_math`.
#[proc_macro_attribute]
pub fn mapreduce(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::MapReduce, arguments.into(), item.into()).into()
}

/// Makes a kernel `fn(state: S, …) -> (S, R)` that runs in order along each line.
///
/// Needs `axis = x`, `y` or `z`, and `init = value`. Takes `rev` and `fast_math`.
#[proc_macro_attribute]
pub fn scan(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::Scan, arguments.into(), item.into()).into()
}

/// Makes a function callable from kernels and from other helpers, in any module or crate.
#[proc_macro_attribute]
pub fn helper(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::Helper, arguments.into(), item.into()).into()
}
