//! The runtime's imports only go down, as the table in `docs/architecture.md` says, and the other crates keep out.

use std::fs;
use std::path::{Path, PathBuf};

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_string_lossy();
        if path.is_dir() && name != "target" && !name.starts_with('.') {
            files.extend(rust_files(&path));
        } else if name.ends_with(".rs") {
            files.push(path);
        }
    }
    files
}

/// The modules of each layer, from the top down. The docs are the one place that lists them.
fn layers() -> Vec<Vec<String>> {
    let page = fs::read_to_string(workspace().join("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| layer |")).skip(2);
    let modules = |row: &str| {
        let cell = row.split('|').nth(1).unwrap();
        cell.split(',').map(|name| name.trim_matches([' ', '`', '/']).to_owned()).collect()
    };
    rows.take_while(|line| line.starts_with('|')).map(modules).collect()
}

/// The names and punctuation of some source, without its comments.
fn tokens(source: &str) -> Vec<&str> {
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    for mut rest in source.lines().map(|line| line.split("//").next().unwrap()) {
        while let Some(first) = rest.chars().next() {
            let name = rest.find(|c| !is_in_name(c)).unwrap_or(rest.len());
            let (token, after) = rest.split_at(if rest.starts_with("::") { 2 } else { name.max(first.len_utf8()) });
            tokens.extend(Some(token).filter(|token| !token.trim().is_empty()));
            rest = after;
        }
    }
    tokens
}

/// The items at the crate's root that some source names, in a module that is `depth` levels below the root.
///
/// Inside an inline module `super` goes less far than is counted here, so a chain of them counts only where it is
/// followed by the name of a layer or by a group.
fn names_at_the_root<'a>(source: &'a str, depth: usize, modules: &[String]) -> Vec<&'a str> {
    let tokens = tokens(source);
    let mut names = Vec::new();
    for start in 0..tokens.len() {
        let climbs = tokens[start..].chunks(2).take_while(|pair| *pair == ["super", "::"]).count();
        let is_absolute = matches!(tokens[start..], ["crate" | "hcv", "::", ..]);
        if is_absolute {
            names.extend(first_names(&tokens[start + 2..]));
        } else if climbs >= depth {
            let named = first_names(&tokens[start + 2 * climbs..]);
            names.extend(named.into_iter().filter(|name| modules.iter().any(|module| module == name)));
        }
    }
    names
}

/// The first name of a path, or of each path in a group.
fn first_names<'a>(tokens: &[&'a str]) -> Vec<&'a str> {
    if tokens[0] != "{" {
        return vec![tokens[0]];
    }
    let mut names = Vec::new();
    let mut nesting = 0;
    for pair in tokens.windows(2) {
        nesting += usize::from(pair[0] == "{");
        nesting -= usize::from(pair[0] == "}");
        match (nesting, pair) {
            (0, _) => break,
            (1, ["{" | ",", name]) if *name != "}" => names.push(*name),
            _ => {}
        }
    }
    names
}

#[test]
fn imports_are_found_however_they_are_spelt() {
    let source = "use crate::{plan::{a, b}, Image,};\nuse super::super::api::x; // crate::cpu\nuse super::graph;\n\
                  pub(crate) fn f() { crate::mapper::g() }";
    let modules = ["api", "graph"].map(String::from);
    assert_eq!(names_at_the_root(source, 2, &modules), ["plan", "Image", "api", "mapper"]);
}

#[test]
fn the_docs_list_every_module() {
    let mut listed = layers().concat();
    listed.push("lib.rs".into());
    listed.sort();
    let entries = fs::read_dir(workspace().join("hcv-runtime/src")).unwrap();
    let mut found = Vec::from_iter(entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    found.sort();
    assert_eq!(found, listed);
}

/// A name that `lib.rs` exports would hide which layer it comes from, so only full paths pass.
#[test]
fn imports_only_go_down() {
    let layers = layers();
    let root = workspace().join("hcv-runtime/src");
    let mut upward = Vec::new();
    for (level, module) in layers.iter().enumerate().flat_map(|(level, own)| own.iter().map(move |one| (level, one))) {
        let below = layers[level + 1..].concat();
        for file in rust_files(&root.join(module)) {
            let path = file.strip_prefix(&root).unwrap();
            // A test may build its input with the public API.
            if path.iter().any(|part| part == "tests" || part == "tests.rs") {
                continue;
            }
            let source = fs::read_to_string(&file).unwrap();
            let product = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let depth = path.iter().count() - usize::from(path.ends_with("mod.rs"));
            let names = names_at_the_root(product, depth, &layers.concat());
            let wrong = names.into_iter().filter(|name| name != module && !below.iter().any(|lower| lower == name));
            upward.extend(wrong.map(|name| format!("{} uses {name}", path.display())));
        }
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn the_libraries_on_top_use_only_the_public_api() {
    for file in
        ["hcv-io", "hcv-vision", "hcv-tradeoff"].into_iter().flat_map(|name| rust_files(&workspace().join(name)))
    {
        assert!(!tokens(&fs::read_to_string(&file).unwrap()).contains(&"__private"), "{}", file.display());
    }
}

#[test]
fn no_module_is_taken_from_another_folder() {
    for file in rust_files(workspace()) {
        let source = fs::read_to_string(&file).unwrap();
        let climbs = |line: &str| line.trim_start().starts_with("#[path") && line.contains("..");
        assert!(!source.lines().any(climbs), "{}", file.display());
    }
}
