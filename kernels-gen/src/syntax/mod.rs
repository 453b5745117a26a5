//! Reads everything about an annotated function but its statements.

mod attribute;
mod file;
mod fragments;
mod items;
mod signature;
mod types;

pub use attribute::{Attribute, Combine, integer_literal};
pub use file::annotated_functions;
pub use fragments::parenthesise_fragments;
pub use items::hoist_items;
pub use signature::{Parameter, Role, Signature, without_param_markers};
pub use types::{bare_type, check_value_type, handle_of, is_long_array, is_primitive, is_spelled_out};

use quote::ToTokens;

/// The error for tokens outside the language. The message says what to write instead.
pub fn refuse<T>(tokens: impl ToTokens, message: impl std::fmt::Display) -> syn::Result<T> {
    Err(syn::Error::new_spanned(tokens, message))
}
