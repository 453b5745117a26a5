//! Loads and stores of variables, and of their fields and elements.
//!
//! The vector of an array, a tuple or a struct is one of vectors, so the same steps lead through both.

use super::VectorForm;
use crate::emit::scalar::{local, scalar_name};
use crate::ir::{Place, Step, Var, variant_name};
use proc_macro2::TokenStream;
use quote::quote;
use syn::Path;

impl VectorForm<'_> {
    fn varying_index(&self, step: &Step) -> Option<Var> {
        if let Step::Index(index, _) = *step { Some(index).filter(|&index| self.varies(index)) } else { None }
    }

    /// The place's root or one of its indices varies.
    pub(super) fn load(&mut self, place: &Place) -> TokenStream {
        match place.variable().filter(|&var| self.varies(var)) {
            Some(var) => {
                let name = scalar_name(var);
                place.steps.iter().fold(quote!(#name), |path, step| self.step(path, step))
            }
            None => self.gather(place),
        }
    }

    fn step(&mut self, path: TokenStream, step: &Step) -> TokenStream {
        let Some(index) = self.varying_index(step) else { return self.shared_step(&path, step, false) };
        let (index, mask, cursor) = (scalar_name(index), self.mask(), local("cursor"));
        quote!(__vector::element(&#path, #index, #mask, #cursor))
    }

    /// A step that all lanes take alike.
    fn shared_step(&self, path: &TokenStream, step: &Step, mutable: bool) -> TokenStream {
        let key = |variant: &Path| {
            let name = variant_name(variant);
            quote!({ __hcv::key(#name) })
        };
        match step {
            Step::Is(variant) => {
                let key = key(variant);
                quote!(__vector::is::<#key, _, _>(&#path))
            }
            Step::Payload(variant, member) => {
                let key = key(variant);
                let (function, borrow) =
                    if mutable { (quote!(payload_mut), quote!(&mut)) } else { (quote!(payload), quote!(&)) };
                quote!((*__vector::#function::<#key, _, _>(#borrow #path)).#member)
            }
            _ => self.scalar.step(quote!((#path).0), step, mutable),
        }
    }

    /// Each lane takes its own element of a value that all share.
    fn gather(&mut self, place: &Place) -> TokenStream {
        let (whole, offsets, first) = (local("whole"), local("offsets"), local("first"));
        let (mask, cursor) = (self.mask(), local("cursor"));
        let root = self.scalar.root(place.root);
        let path =
            place.steps.iter().fold(quote!((*#whole)), |path, step| match self.varying_index(step).map(scalar_name) {
                Some(index) => quote!((*__vector::Offsets::index(&#path, #index, &mut #offsets, #mask, #cursor))),
                None => self.scalar.step(path, step, false),
            });
        quote!({
            let #whole = &#root;
            let mut #offsets = __vector::Offsets::<__S>::none();
            let #first = &#path;
            #offsets.load(#whole, #first)
        })
    }

    pub(super) fn assignment(&mut self, place: &Place, value: Var) -> TokenStream {
        let var = place.variable().expect("only variables are assigned");
        let name = scalar_name(var);
        let value = self.vector(value);
        let lanes = self.assigned_lanes(var);
        self.store(quote!(#name), &place.steps, value, lanes)
    }

    fn store(
        &mut self,
        mut path: TokenStream,
        steps: &[Step],
        value: TokenStream,
        lanes: Option<TokenStream>,
    ) -> TokenStream {
        for (taken, step) in steps.iter().enumerate() {
            match self.varying_index(step) {
                Some(index) => return self.store_element(&path, index, &steps[taken + 1..], value),
                None => path = self.shared_step(&path, step, true),
            }
        }
        let target = local("target");
        match lanes {
            Some(lanes) => quote!({ let #target = &mut #path; *#target = __vector::select(#lanes, #value, *#target); }),
            None => quote!(#path = #value;),
        }
    }

    /// Where further steps follow the index, each lane's element is taken out, changed and put back.
    fn store_element(&mut self, array: &TokenStream, index: Var, rest: &[Step], value: TokenStream) -> TokenStream {
        let (index, mask, cursor) = (scalar_name(index), self.mask(), local("cursor"));
        if rest.is_empty() {
            return quote!(__vector::set_element(&mut #array, #index, #value, #mask, #cursor););
        }
        let element = self.fresh("element");
        let change = self.store(quote!(#element), rest, value, None);
        quote! {
            let mut #element = __vector::element(&#array, #index, #mask, #cursor);
            #change
            __vector::set_element(&mut #array, #index, #element, #mask, #cursor);
        }
    }
}
