//! Rewrites each function of an `impl` block as a free function, which is then compiled as any helper is.

use super::{OPERATORS, bare_type, held_type, is_spelled_out, refuse, without_lifetimes};
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::ext::IdentExt;
use syn::{
    FnArg, Generics, Ident, ImplItem, ImplItemFn, ItemFn, ItemImpl, PathArguments, ReceiverKind, Type, TypeParamBound,
    Visibility, WherePredicate, parse_quote,
};

/// What `self` is called in the free function.
pub const RECEIVER: &str = "hcv_self";

/// The standard traits whose meaning in a kernel is fixed, each with what to write instead.
const REFUSED: [(&str, &str); 4] = [
    ("PartialEq PartialOrd Ord", "kernels compare field by field, so derive it, or write a method of another name"),
    ("Index IndexMut Deref DerefMut", "write a method that returns the value"),
    ("Iterator IntoIterator", "write a method that returns an array"),
    ("Sum Product", "use `fold` with the operator"),
];

/// The functions that are compiled without a look at their type.
const RESERVED: &str = "cmp partial_cmp clone to_owned default";

pub struct Method {
    pub function: ItemFn,
    pub owner: Owner,
    pub found: Found,
}

/// Where a function was written.
#[derive(Clone)]
pub struct Owner {
    pub ty: Type,
    pub method: Ident,
}

/// How a caller finds the function.
pub enum Found {
    /// Through the type. `generics` are the block's.
    ByName { generics: Generics, visibility: Visibility, takes_self: bool },
    /// Through the trait of this name.
    ByOperator(Ident),
}

impl Owner {
    pub fn is_spelled(&self, ty: &Type) -> bool {
        let name = |ty: &Type| {
            if let Type::Path(path) = bare_type(ty) {
                path.path.segments.last().map(|last| last.ident.clone())
            } else {
                None
            }
        };
        name(ty).is_some() && name(ty) == name(&self.ty)
    }
}

pub fn methods(block: &ItemImpl) -> syn::Result<Vec<Method>> {
    let name = block.trait_.as_ref().and_then(|(path, _)| path.segments.last()).map(|last| &last.ident);
    let is_among = |names: &str| name.is_some_and(|name| names.split(' ').any(|own| name == own));
    if let Some((_, remedy)) = REFUSED.iter().find(|(names, _)| is_among(names)) {
        return refuse(name, format!("kernels do not call a hand-written `{}`; {remedy}", name.to_token_stream()));
    }
    // A default is computed on the host, and a clone is a copy.
    if is_among("Default Clone") {
        return Ok(Vec::new());
    }
    let operator = name.filter(|name| is_among("From Into") || OPERATORS.iter().any(|operator| *name == operator.name));
    if operator.is_none() && (is_spelled_out(&block.self_ty) || !matches!(bare_type(&block.self_ty), Type::Path(_))) {
        return refuse(
            &block.self_ty,
            "kernels find methods only on a type of this crate; write a `#[helper]` function",
        );
    }
    let functions =
        block.items.iter().filter_map(|item| if let ImplItem::Fn(function) = item { Some(function) } else { None });
    functions.map(|function| method(block, function, operator)).collect()
}

fn method(block: &ItemImpl, source: &ImplItemFn, operator: Option<&Ident>) -> syn::Result<Method> {
    let name = &source.sig.ident;
    if operator.is_none() && RESERVED.split(' ').any(|own| name == own) {
        return refuse(name, format!("in a kernel, `{name}` is always the standard trait's; give this another name"));
    }
    let ty = held_type(&block.self_ty).unwrap_or_else(|| (*block.self_ty).clone());
    let owner = Owner { ty, method: source.sig.ident.clone() };
    let mut function = free_function(block, source, &owner)?;
    if operator.is_some_and(|name| name.to_string().ends_with("Assign")) {
        return_receiver(&mut function, &owner.ty);
    }
    let first = function
        .sig
        .inputs
        .first()
        .and_then(|input| if let FnArg::Typed(first) = input { held_type(&first.ty) } else { None });
    let found = match operator {
        Some(name) => Found::ByOperator(name.clone()),
        None => Found::ByName {
            generics: block.generics.clone(),
            visibility: if block.trait_.is_some() { parse_quote!(pub) } else { source.vis.clone() },
            takes_self: first.is_some_and(|first| owner.is_spelled(&first)),
        },
    };
    Ok(Method { function, owner, found })
}

fn free_function(block: &ItemImpl, source: &ImplItemFn, owner: &Owner) -> syn::Result<ItemFn> {
    let mut sig = source.sig.clone();
    if let Some(input) = sig.inputs.first_mut()
        && let FnArg::Receiver(receiver) = input
    {
        let name = Ident::new(RECEIVER, receiver.self_token.span);
        let mutability = receiver.mutability;
        *input = match &receiver.kind {
            ReceiverKind::Reference(_, _, mutable) => parse_quote!(#name: &#mutable Self),
            ReceiverKind::Typed(_, ty) => parse_quote!(#mutability #name: #ty),
            _ => parse_quote!(#mutability #name: Self),
        };
    }
    let stem =
        if let Type::Path(path) = &owner.ty { path.path.segments.last().map(|last| last.ident.unraw()) } else { None };
    sig.ident = format_ident!("{}_{}", stem.map_or("Value".into(), |stem| stem.to_string()), sig.ident.unraw());
    sig.generics = joined_generics(&block.generics, &sig.generics);
    let clause = sig.generics.where_clause.take();
    let attributes =
        source.attrs.iter().filter(|own| ["allow", "expect", "cfg"].iter().any(|name| own.path().is_ident(name)));
    let body = &source.block;
    let tokens = without_self(quote!(#(#attributes)* pub #sig #clause #body), block);
    syn::parse2(tokens).map(without_lifetimes)
}

fn joined_generics(outer: &Generics, inner: &Generics) -> Generics {
    let mut generics = outer.clone();
    generics.params.extend(inner.params.clone());
    generics
        .make_where_clause()
        .predicates
        .extend(inner.where_clause.iter().flat_map(|clause| clause.predicates.clone()));
    with_kernel_bounds(generics)
}

/// Plain Rust may ask less of a type than kernels need, so this also asks for `Data` or `Scalar`.
pub fn with_kernel_bounds(mut generics: Generics) -> Generics {
    let predicates = generics.make_where_clause().predicates.clone();
    for parameter in generics.type_params_mut() {
        let later = predicates.iter().filter_map(|predicate| match predicate {
            WherePredicate::Type(own) if parameter.ident == own.bounded_ty.to_token_stream().to_string() => {
                Some(&own.bounds)
            }
            _ => None,
        });
        let is_arithmetic = parameter.bounds.iter().chain(later.flatten()).any(|bound| {
            let TypeParamBound::Trait(bound) = bound else { return false };
            bound.path.segments.last().is_some_and(|last| OPERATORS.iter().any(|operator| last.ident == operator.name))
        });
        parameter.bounds.push(if is_arithmetic { parse_quote!(::hcv::Scalar) } else { parse_quote!(::hcv::Data) });
    }
    generics
}

/// Turns `fn add_assign(&mut self, …)` into a function that returns the new value.
fn return_receiver(function: &mut ItemFn, ty: &Type) {
    let Some(FnArg::Typed(receiver)) = function.sig.inputs.first_mut() else { return };
    let name = receiver.pat.clone();
    let body = &function.block;
    *receiver = parse_quote!(mut hcv_value: #ty);
    function.sig.output = parse_quote!(-> #ty);
    function.block = parse_quote!({
        let #name = &mut hcv_value;
        (|| #body)();
        hcv_value
    });
}

/// The type in a form that an expression or a pattern can start with too: `Pair::<T>`.
fn as_path(ty: &Type) -> TokenStream {
    let mut ty = bare_type(ty).clone();
    if let Type::Path(path) = &mut ty {
        for segment in &mut path.path.segments {
            if let PathArguments::AngleBracketed(arguments) = &mut segment.arguments {
                arguments.colon2_token = Some(Default::default());
            }
        }
    }
    ty.into_token_stream()
}

/// Writes out `self`, `Self` and the block's associated types.
fn without_self(tokens: TokenStream, block: &ItemImpl) -> TokenStream {
    let tokens = Vec::from_iter(tokens);
    let mut written = TokenStream::new();
    let mut rest = &tokens[..];
    while let [token, later @ ..] = rest {
        rest = later;
        let member = match later {
            [TokenTree::Punct(a), TokenTree::Punct(b), member, ..] if [a.as_char(), b.as_char()] == [':'; 2] => {
                Some(member)
            }
            _ => None,
        };
        let associated = block.items.iter().find_map(|item| match (item, member) {
            (ImplItem::Type(own), Some(TokenTree::Ident(name))) if own.ident == *name => Some(&own.ty),
            _ => None,
        });
        match (token, associated) {
            (TokenTree::Ident(name), Some(ty)) if name == "Self" => {
                written.extend(without_self(as_path(ty), block));
                rest = &later[3..];
            }
            (TokenTree::Ident(name), None) if name == "Self" => written.extend(as_path(&block.self_ty)),
            (TokenTree::Ident(name), _) if name == "self" && member.is_none() => {
                Ident::new(RECEIVER, name.span()).to_tokens(&mut written)
            }
            (TokenTree::Group(group), _) => {
                let mut inner = Group::new(group.delimiter(), without_self(group.stream(), block));
                inner.set_span(group.span());
                inner.to_tokens(&mut written);
            }
            _ => token.to_tokens(&mut written),
        }
    }
    written
}
