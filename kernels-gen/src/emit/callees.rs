//! The expressions by which rustc finds the function of a call. `hcv-runtime/src/kernel/overload.rs` has the other half.

use super::scalar::{Scalar, at, callee_slot_name, local, scalar_name, site};
use crate::ir::{Callee, Function, Var, variant_name};
use crate::operations::Operation;
use crate::syntax::Signature;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use std::collections::BTreeMap;
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{ExprPath, GenericArgument, PathArguments};

/// The hidden method that `#[helper]` adds to a type, beside the user's method of this name.
pub fn method_marker(name: &Ident) -> Ident {
    format_ident!("__hcv_method_{}", name.unraw(), span = name.span())
}

/// The same for a call by a path, which has no receiver.
pub fn function_marker(name: &Ident) -> Ident {
    format_ident!("__hcv_function_{}", name.unraw(), span = name.span())
}

/// A trait that gives every type the markers that this function looks for. A type's own marker takes precedence.
pub fn fallback_markers(function: &Function) -> TokenStream {
    let mut markers = BTreeMap::new();
    let unmarked = quote!(__hcv::NotHelper<()>);
    for callee in &function.callees {
        match callee {
            Callee::Method(name, _) => {
                _ = markers.entry(method_marker(name)).or_insert((quote!(&self), unmarked.clone()))
            }
            Callee::Associated(_, name, _) => _ = markers.insert(function_marker(name), (quote!(), unmarked.clone())),
            Callee::NumbersMethod(name, operation) => {
                let operands = operation.operands;
                markers.insert(method_marker(name), (quote!(&self), quote!(__hcv::NumbersMethod<#operands>)));
            }
            _ => {}
        }
    }
    if markers.is_empty() {
        return TokenStream::new();
    }
    let markers = markers.iter().map(|(name, (receiver, callee))| {
        quote!(#[inline(always)] fn #name(#receiver) -> ::core::marker::PhantomData<#callee> { ::core::marker::PhantomData })
    });
    quote!(trait __Fallback { #(#markers)* } impl<T> __Fallback for T {})
}

/// The alias that a call resolves to if its function is not a helper.
///
/// It takes as many generic arguments as the call gives, since a wrong number would be a second error.
fn fallback_alias(arguments: Option<&PathArguments>) -> TokenStream {
    let mut parameters = Vec::new();
    let mut types = Vec::new();
    if let Some(PathArguments::AngleBracketed(list)) = arguments {
        for (index, argument) in list.args.iter().enumerate() {
            let name = format_ident!("__Argument{index}");
            if let GenericArgument::Const(_) = argument {
                parameters.push(quote!(const #name: usize));
            } else {
                parameters.push(quote!(#name));
                types.push(name);
            }
        }
    }
    quote!(type __Callee<#(#parameters),*> = __hcv::NotHelper<(#(#types,)*)>;)
}

/// The standard functions that are often imported by name, each with its module and its twin in the runtime.
const IMPORTED: [(&str, &str, &str); 5] = [
    ("min", "cmp", "lesser"),
    ("max", "cmp", "greater"),
    ("swap", "mem", "exchanged"),
    ("replace", "mem", "replaced"),
    ("take", "mem", "taken"),
];

/// For a user's function of such a name. Its callers mention it as a value, whose generic arguments this infers.
pub fn namesake(signature: &Signature) -> Option<TokenStream> {
    let own = variant_name(&signature.name.clone().into());
    IMPORTED.iter().find(|(name, ..)| own == *name && signature.written_generics.lt_token.is_some())?;
    let header = super::implementation(signature, quote!());
    let parameters = signature.parameters.iter().map(|parameter| &parameter.written_type);
    Some(quote!(#[doc(hidden)] #header {
        #[inline(always)]
        pub fn __hcv_named<__R, __G>(_: __G, _: fn(#(#parameters),*) -> __R) -> ::core::marker::PhantomData<Self> {
            ::core::marker::PhantomData
        }
    }))
}

/// The inner `use` shadows the fallback alias only if the path also names a type, which it does for a `#[helper]`.
fn helper(path: &ExprPath) -> TokenStream {
    let mut path = path.path.clone();
    let span = path.span();
    if let Some(&(name, module, twin)) =
        IMPORTED.iter().find(|(name, ..)| path.get_ident().is_some() && variant_name(&path) == *name)
    {
        let [name, module, twin] = [name, module, twin].map(|text| Ident::new(text, span));
        let marker = quote_spanned!(span=> __Callee::__hcv_named(::core::#module::#name::<u8>, #path));
        let fallback = quote!(type __Callee<T> = __hcv::standard::Imported<__hcv::standard::#twin<T>>;);
        return quote_spanned!(span=> { #fallback { use #path as __Callee; __hcv::callee(#marker) } });
    }
    let arguments = path.segments.last_mut().map(|last| std::mem::take(&mut last.arguments));
    let fallback = fallback_alias(arguments.as_ref());
    let marker = quote_spanned!(span=> __Callee #arguments::__hcv_marker());
    quote_spanned!(span=> { #fallback { use #path as __Callee; __hcv::callee(#marker) } })
}

/// The `Code` of a call. An operator's has the operator's span, so rustc does not report a missing `impl` again.
pub fn callee_code(function: &Function, call: usize) -> TokenStream {
    let caller = function.variables.iter().find(|variable| variable.overload == Some(call));
    let span = at(caller.map_or_else(Span::call_site, |variable| variable.span));
    let mut slot = callee_slot_name(call);
    slot.set_span(span);
    quote_spanned!(span=> #slot.code())
}

impl Scalar<'_> {
    /// The callee as a value. `probes` are scalars of the operands' types.
    pub fn callee(&self, call: usize, probes: &[TokenStream], span: Span) -> TokenStream {
        let method = |name: &Ident, turbofish: TokenStream| {
            let marker = method_marker(name);
            // The receiver takes the method's span, so that every copy of an error is at the same tokens.
            let receiver = Ident::new("__receiver", name.span());
            let probe = &probes[0];
            quote_spanned!(name.span()=> { let #receiver = #probe; __hcv::callee(#receiver.#marker #turbofish()) })
        };
        let callee = match &self.function.callees[call] {
            Callee::Helper(path) => helper(path),
            Callee::Method(name, turbofish) => method(name, quote!(#turbofish)),
            Callee::NumbersMethod(name, _) => method(name, quote!()),
            Callee::Associated(owner, name, turbofish) => {
                let marker = function_marker(name);
                quote_spanned!(name.span()=> { let __marker = #owner::#marker #turbofish(); __hcv::callee(__marker) })
            }
            Callee::Default(Some(owner)) => quote!(__hcv::DefaultOf(#owner::__hcv_marker())),
            Callee::Default(None) => quote!(__hcv::DefaultOf(::core::marker::PhantomData)),
            Callee::Operator(name, [left, right]) => {
                let name = format_ident!("{name}");
                let count = probes.len();
                let unit = (count == 1).then(|| quote!(()));
                let site = site(span);
                let form = quote!(__hcv::operator::#name, __hcv::References::<#left, #right>);
                quote!(__hcv::Operands::<_, _, _, _, #count>(#form, #(#probes,)* #unit).operator(#site))
            }
            Callee::Conversion(Some(owner)) => quote!(__hcv::Converting(#owner::__hcv_marker()).conversion_to()),
            Callee::Into => quote!(__hcv::Converting::value(#(#probes)*).inferred_conversion()),
            Callee::Conversion(None) => quote!(__hcv::Converting::value(#(#probes)*).conversion()),
        };
        let slot = callee_slot_name(call);
        if self.witness { quote!(#slot.tie(#callee)) } else { quote!((#callee)) }
    }

    /// Chooses between the method of numbers and a user's, as the runtime's `NumbersMethod` describes.
    ///
    /// `users` calls what `local("callee")` holds. `is_vector` tells the operands that are vectors.
    pub fn either_method(
        &self,
        callee: &TokenStream,
        (operation, operands): (&Operation, &[Var]),
        is_vector: impl Fn(Var) -> bool,
        [numbers, users]: [TokenStream; 2],
    ) -> TokenStream {
        let found = local("callee");
        let passed = operands.iter().enumerate().map(|(index, &var)| {
            let name = scalar_name(var);
            let ty = format_ident!("{}", operation.sample(index));
            let sample = quote!(0 as ::core::primitive::#ty);
            match (is_vector(var), self.by_reference.contains(&var)) {
                (true, _) => quote!(let #name = #found.pass(#name, __vector::splat::<_, __S>(#sample));),
                (_, true) => quote!(let #name = &#found.pass(*#name, #sample);),
                _ => quote!(let #name = #found.pass(#name, #sample);),
            }
        });
        quote!({
            let #found = #callee;
            if #found.is_built_in() { #(#passed)* #found.keep(#numbers) } else { #users }
        })
    }
}
