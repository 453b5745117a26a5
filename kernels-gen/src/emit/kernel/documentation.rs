//! The doc comment of a kernel's `apply`: what it does, and then the user's own comment.

use super::Kernel;
use crate::Macro;
use crate::syntax::Combine;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{ItemFn, Meta};

impl Kernel<'_> {
    pub(super) fn apply_documentation(&self, source: &ItemFn) -> TokenStream {
        let mut sentences = vec![self.summary()];
        if self.attribute.by_key {
            sentences.push("`bins` is the shape of the result, in which each key is a pixel.".into());
        }
        if self.takes_shape() {
            sentences.push("`shape` holds the positions to run at.".into());
        }
        if self.output_may_be_tuple() {
            sentences.push("If the function's output is a tuple, the result is a tuple of images.".into());
        }
        sentences.push("Nothing is computed until the result is evaluated, and any error is reported then.".into());
        // The space matches the one after `///`, which rustdoc strips only if every line has it.
        let paragraph = format!(" {}\n", sentences.join(" "));
        let attributes = source.attrs.iter().map(|attribute| &attribute.meta);
        let comment = attributes.filter(|meta| matches!(meta, Meta::NameValue(pair) if pair.path.is_ident("doc")));
        // Examples in the comment already run as the plain function's tests.
        quote!(#[doc = #paragraph] #[cfg_attr(not(doctest), doc = "" #(, #comment)*)])
    }

    fn summary(&self) -> String {
        let name = self.signature.name.unraw();
        let place =
            if self.attribute.radius.is_some() { "on the window around each position" } else { "at each position" };
        let axis = self.attribute.axis.map(|axis| ["x", "y", "z"][axis]);
        if let (Macro::Scan, Some(axis)) = (self.attribute.kind, axis) {
            let direction = if self.attribute.rev { "backwards" } else { "forwards" };
            return format!(
                "Runs `{name}` {direction} along {axis}, and carries its state from each pixel to the next."
            );
        }
        let reduction = match &self.attribute.combine {
            None if self.listed_type().is_some() => "lists the values that are `Some`, in raster order".into(),
            None => return format!("Runs `{name}` {place}."),
            Some(Combine::Sum) => "sums the results".into(),
            Some(Combine::Min) => "keeps the least result".into(),
            Some(Combine::Max) => "keeps the greatest result".into(),
            Some(Combine::Helper(helper)) => {
                let helper = helper.path.segments.last().expect("a path has a segment").ident.unraw();
                format!("combines the results with `{helper}`")
            }
        };
        let scope = match axis {
            Some(axis) => format!(" along {axis}"),
            None if self.attribute.by_key => " for each key".into(),
            None => String::new(),
        };
        format!("Runs `{name}` {place}, and {reduction}{scope}.")
    }
}
