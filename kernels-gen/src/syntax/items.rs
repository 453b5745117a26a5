//! Moves the items declared in a body out of it, so that every generated form of the body can see them.

use super::{is_primitive, refuse};
use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Block, Item, Stmt, UseTree};

/// Gives the items and the body without them. Each item is renamed, since two blocks may declare the same name.
pub fn hoist_items(body: &Block) -> syn::Result<(Vec<TokenStream>, Block)> {
    let mut hoister = Hoister { items: Vec::new(), renamed: 0, is_nested: false, error: None };
    let mut body = body.clone();
    hoister.visit_block_mut(&mut body);
    hoister.error.map_or(Ok((hoister.items, body)), Err)
}

struct Hoister {
    items: Vec<TokenStream>,
    renamed: usize,
    /// Whether the outermost block has been passed.
    is_nested: bool,
    error: Option<syn::Error>,
}

impl VisitMut for Hoister {
    fn visit_block_mut(&mut self, block: &mut Block) {
        match self.hoist(block) {
            Ok(()) => visit_mut::visit_block_mut(self, block),
            Err(error) => self.error = self.error.take().or(Some(error)),
        }
    }

    // A macro gets a `#[cfg]` in the body unevaluated, so it would compile the code even when that is switched off.
    fn visit_attribute_mut(&mut self, attribute: &mut syn::Attribute) {
        if attribute.path().is_ident("cfg") && self.error.is_none() {
            self.error = refuse::<()>(attribute, "`#[cfg]` cannot go inside a kernel; branch on a `const`").err();
        }
    }
}

impl Hoister {
    fn hoist(&mut self, block: &mut Block) -> syn::Result<()> {
        let mut items = Vec::new();
        let mut names = Vec::new();
        let is_nested = std::mem::replace(&mut self.is_nested, true);
        for statement in &block.stmts {
            let Stmt::Item(item) = statement else { continue };
            match item {
                Item::Const(constant) => names.push(constant.ident.clone()),
                Item::Type(alias) => names.push(alias.ident.clone()),
                Item::Fn(function) => names.push(function.sig.ident.clone()),
                // The names of a glob cannot be renamed, so it must be one that the whole body sees.
                Item::Use(import) if !is_nested && is_glob(&import.tree) => {}
                // Such a name is often a field's too, as `min` is, and lowering knows some by their spelling.
                Item::Use(import) if !is_nested && is_standard(&import.tree) => {}
                Item::Use(import) => {
                    flatten(import.leading_colon.to_token_stream(), &import.tree, &mut items, &mut names)?;
                    continue;
                }
                _ => return refuse(item, "a kernel may declare `const`, `type`, `use` and `fn`; move this outside"),
            }
            items.push(item.to_token_stream());
        }
        block.stmts.retain(|statement| !matches!(statement, Stmt::Item(_)));
        // After `use std::f32`, the name means both the module and the type, so it must not be renamed.
        for name in names.iter().filter(|name| *name != "_" && !is_primitive(&name.to_string())) {
            self.renamed += 1;
            let unique = format_ident!("{name}__{}", self.renamed);
            *block = syn::parse2(rename(block.to_token_stream(), name, &unique))?;
            items = items.into_iter().map(|item| rename(item, name, &unique)).collect();
        }
        self.items.extend(items);
        Ok(())
    }
}

fn is_standard(tree: &UseTree) -> bool {
    matches!(tree, UseTree::Path(path) if path.ident == "std" || path.ident == "core")
}

fn is_glob(tree: &UseTree) -> bool {
    if let UseTree::Path(path) = tree { is_glob(&path.tree) } else { matches!(tree, UseTree::Glob(_)) }
}

/// Writes one `use path as name;` for each leaf.
fn flatten(
    prefix: TokenStream,
    tree: &UseTree,
    items: &mut Vec<TokenStream>,
    names: &mut Vec<Ident>,
) -> syn::Result<()> {
    let (leaf, name) = match tree {
        UseTree::Path(syn::UsePath { ident, tree, .. }) => {
            return flatten(quote!(#prefix #ident::), tree, items, names);
        }
        UseTree::Group(group) => {
            return group.items.iter().try_for_each(|tree| flatten(prefix.clone(), tree, items, names));
        }
        UseTree::Name(leaf) if leaf.ident != "self" => (&leaf.ident, &leaf.ident),
        UseTree::Rename(leaf) if leaf.ident != "self" => (&leaf.ident, &leaf.rename),
        _ => return refuse(tree, "this `use` must name each item; or move it to the top of the function, or outside"),
    };
    items.push(quote!(use #prefix #leaf as #name;));
    names.push(name.clone());
    Ok(())
}

/// Renames an identifier wherever it starts a path.
fn rename(tokens: TokenStream, from: &Ident, to: &Ident) -> TokenStream {
    let mut punctuation = String::new();
    let renamed = tokens.into_iter().map(|token| {
        let is_member = punctuation.ends_with("::") || (punctuation.ends_with('.') && !punctuation.ends_with(".."));
        match &token {
            TokenTree::Punct(punct) => punctuation.push(punct.as_char()),
            _ => punctuation.clear(),
        }
        match token {
            TokenTree::Ident(ident) if ident == *from && !is_member => Ident::new(&to.to_string(), ident.span()).into(),
            TokenTree::Group(group) => {
                let mut renamed = Group::new(group.delimiter(), rename(group.stream(), from, to));
                renamed.set_span(group.span());
                renamed.into()
            }
            other => other,
        }
    });
    renamed.collect()
}
