//! What rustdoc finds in the expansion of a kernel: a readable `apply`, and none of the machinery.

use kernels_gen::Macro::{self, Helper, Map, MapReduce, Scan, Stencil};
use quote::ToTokens;
use syn::{Attribute, Expr, ImplItem, ImplItemFn, Item, ItemConst, ItemImpl, ItemStruct, Stmt};

struct Companion {
    declaration: ItemStruct,
    implementations: Vec<ItemImpl>,
}

fn expand(kind: Macro, arguments: &str, function: &str) -> Companion {
    let tokens = kernels_gen::expand(kind, arguments.parse().unwrap(), function.parse().unwrap());
    let items = syn::parse2::<syn::File>(tokens).unwrap().items;
    let [Item::Fn(_), Item::Struct(declaration), Item::Const(scope)] = &items[..] else {
        panic!("`{function}` was refused");
    };
    Companion { declaration: declaration.clone(), implementations: implementations(scope) }
}

/// Those in an unnamed constant, at any depth.
fn implementations(scope: &ItemConst) -> Vec<ItemImpl> {
    let Expr::Block(scope) = &*scope.expr else { return Vec::new() };
    let found = scope.block.stmts.iter().flat_map(|statement| match statement {
        Stmt::Item(Item::Impl(implementation)) => vec![implementation.clone()],
        Stmt::Item(Item::Const(inner)) => implementations(inner),
        _ => Vec::new(),
    });
    found.collect()
}

fn unspaced(tokens: impl ToTokens) -> String {
    tokens.to_token_stream().to_string().replace(' ', "")
}

fn is_shown(attributes: &[Attribute]) -> bool {
    !attributes.iter().any(|attribute| matches!(&*unspaced(attribute), "#[doc(hidden)]" | "#[cfg(not(doc))]"))
}

impl Companion {
    /// Private items count too, since `cargo doc` shows them for a binary.
    fn shown_items(&self) -> Vec<&ImplItem> {
        let shown = self.implementations.iter().filter(|implementation| is_shown(&implementation.attrs));
        let items = shown.flat_map(|implementation| &implementation.items);
        let is_item_shown = |item: &&ImplItem| match item {
            ImplItem::Const(constant) => is_shown(&constant.attrs),
            ImplItem::Fn(function) => is_shown(&function.attrs),
            _ => true,
        };
        items.filter(is_item_shown).collect()
    }

    fn apply(&self) -> &ImplItemFn {
        let apply = self.shown_items().into_iter().find_map(|item| match item {
            ImplItem::Fn(function) if function.sig.ident == "apply" => Some(function),
            _ => None,
        });
        apply.expect("a kernel has an `apply`")
    }
}

/// The attribute, its arguments, the function's signature, and the signature that rustdoc should show.
const KERNELS: &[(Macro, &str, &str, &str)] = &[
    (Map, "", "(v: f32, #[param] k: f32) -> u8", "(v: &Image<f32>, k: impl Param<f32>) -> Image<u8>"),
    (Map, "", "([r, g, b]: Rgb) -> (Rgb, u8)", "(input1: &Image<Rgb>) -> (Image<Rgb>, Image<u8>,)"),
    (Map, "", "(v: u8, #[param] tint: Rgb) -> Rgb", "(v: &Image<u8>, tint: impl Param<Rgb>) -> Image<Rgb>"),
    (Map, "", "<T: Pixel>(p: Pos, t: Table<T>) -> T", "(shape: impl Into<Shape>, t: &Image<T>) -> Image<T>"),
    (Map, "", "<T: Scalar, const N: usize>(v: T) -> [T; N]", "(v: &Image<T>) -> Image<[T; N]>"),
    (Map, "", "<T: Channel>(v: T) -> T::Wide", "(v: &Image<T>) -> Image<T::Wide>"),
    (Stencil, "radius = r", "(w: Window<u8>, #[param] r: i32) -> u8", "(w: &Image<u8>, r: i32) -> Image<u8>"),
    (MapReduce, "sum", "(v: u8) -> Total", "(v: &Image<u8>) -> Value<Total>"),
    (MapReduce, "max, axis = z", "(v: u8) -> u8", "(v: &Image<u8>) -> Image<u8>"),
    (MapReduce, "sum, by_key", "(v: u8) -> (u32, Count)", "(bins: impl Into<Shape>, v: &Image<u8>) -> Image<Count>"),
    (Scan, "axis = x, init = 0", "(sum: u32, v: u8) -> (u32, u16)", "(v: &Image<u8>) -> Image<u16>"),
    (Scan, "axis = x, init = 0", "(sum: u32, v: u8) -> Step", "(v: &Image<u8>) -> Image<impl Pixel>"),
];

fn kernel(kind: Macro, arguments: &str, signature: &str) -> Companion {
    expand(kind, arguments, &format!("/// The user's words.\npub fn f{signature} {{ RESULT }}"))
}

#[test]
fn apply_has_real_names_and_plain_types() {
    for &(kind, arguments, signature, expected) in KERNELS {
        let shown = unspaced(&kernel(kind, arguments, signature).apply().sig);
        let without_paths = shown.replace("::hcv::", "").replace("::core::convert::", "");
        assert_eq!(without_paths, format!("fn apply{expected}").replace(' ', ""));
    }
}

#[test]
fn a_kernel_shows_only_its_three_documented_items() {
    for &(kind, arguments, signature, _) in KERNELS {
        let companion = kernel(kind, arguments, signature);
        let names = companion.shown_items().into_iter().map(|item| match item {
            ImplItem::Const(constant) => constant.ident.to_string(),
            ImplItem::Fn(function) => function.sig.ident.to_string(),
            other => unspaced(other),
        });
        assert_eq!(Vec::from_iter(names), ["STATS", "apply", "opencl"], "{signature}");
        assert!(is_shown(&companion.declaration.attrs));
        assert!(!companion.declaration.fields.iter().any(|field| is_shown(&field.attrs)));
    }
}

#[test]
fn apply_says_what_it_does_and_repeats_the_users_comment() {
    let cases = [
        (Map, "", "(v: u8) -> u8", "Runs `f` at each position."),
        (Stencil, "radius = 1", "(w: Window<u8>) -> u8", "Runs `f` on the window around each position."),
        (MapReduce, "min, axis = y", "(v: u8) -> u8", "and keeps the least result along y."),
        (MapReduce, "sum, by_key", "(v: u8) -> (u32, u32)", "and sums the results for each key. `bins` is"),
        (MapReduce, "combine = m::gcd, identity = 0", "(v: u8) -> u8", "and combines the results with `gcd`."),
        (Scan, "axis = z, init = 0, rev", "(s: u8) -> (u8, u8)", "Runs `f` backwards along z,"),
        (Map, "", "(v: u8) -> Pair", "the result is a tuple of images."),
    ];
    for (kind, arguments, signature, sentence) in cases {
        let companion = kernel(kind, arguments, signature);
        let text: String = companion.apply().attrs.iter().map(|line| line.to_token_stream().to_string()).collect();
        assert!(text.contains(sentence) && text.contains("The user's words."), "{text}");
    }
}

#[test]
fn a_helper_and_a_hidden_kernel_show_no_type() {
    assert!(!is_shown(&expand(Helper, "", "pub fn f<T: Scalar>(v: T) -> T { v }").declaration.attrs));
    assert!(!is_shown(&expand(Map, "", "#[doc(hidden)] pub fn f(v: u8) -> u8 { v }").declaration.attrs));
}
