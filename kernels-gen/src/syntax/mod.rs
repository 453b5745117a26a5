//! Reads everything about an annotated function but its statements.

mod attribute;
mod file;
mod fragments;
mod impl_block;
mod items;
mod lifetimes;
mod operators;
mod signature;
mod types;

pub use attribute::{Attribute, Combine, integer_literal};
pub use file::annotated_functions;
pub use fragments::parenthesise_fragments;
pub use impl_block::{Found, Method, Owner, RECEIVER, methods};
pub use items::hoist_items;
pub use lifetimes::without_lifetimes;
pub use operators::OPERATORS;
pub use signature::{Parameter, Passing, Role, Signature, plain_function};
pub use types::{
    bare_type, check_ascription, check_value_type, element_type, handle_of, held_type, is_long_array, is_primitive,
    is_spelled_out, optional_type, type_arguments,
};

use quote::ToTokens;

/// The error for tokens outside the language. The message says what to write instead.
pub fn refuse<T>(tokens: impl ToTokens, message: impl std::fmt::Display) -> syn::Result<T> {
    Err(syn::Error::new_spanned(tokens, message))
}
