//! The arguments of an attribute: `radius = 2, stride = 2` and the like.

use super::refuse;
use crate::Macro;
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::parse::Parser;
use syn::{Expr, ExprPath, Lit, UnOp, meta::ParseNestedMeta, parse_quote};

pub struct Attribute {
    pub kind: Macro,
    pub radius: Option<[Expr; 3]>,
    pub stride: [Expr; 3],
    pub upsample: Option<[Expr; 3]>,
    /// The axis that a scan or a reduction runs along.
    pub axis: Option<usize>,
    pub init: Option<Expr>,
    pub rev: bool,
    pub combine: Option<Combine>,
    pub identity: Option<Expr>,
    pub by_key: bool,
    pub fast_math: bool,
}

pub enum Combine {
    Sum,
    Min,
    Max,
    Helper(ExprPath),
}

/// Pairs of arguments that exclude each other, with the advice for a kernel that has both.
const CONFLICTS: [([&str; 2], &str); 2] =
    [(["stride", "upsample"], "write a kernel for each"), (["by_key", "axis"], "work the coordinates into the key")];

fn ones() -> [Expr; 3] {
    [(); 3].map(|()| parse_quote!(1))
}

impl Attribute {
    pub fn parse(kind: Macro, arguments: TokenStream) -> syn::Result<Attribute> {
        let mut attribute = Attribute::without_arguments(kind);
        let mut seen = Vec::new();
        let parser = syn::meta::parser(|meta| {
            let name = meta.path.require_ident()?.to_string();
            if seen.contains(&name) {
                return refuse(&meta.path, format!("`{name}` is given twice; remove one"));
            }
            attribute.parse_argument(&name, &meta)?;
            seen.push(name);
            check_conflicts(&seen, &meta)
        });
        parser.parse2(arguments.clone())?;
        attribute.check_complete(&arguments)?;
        Ok(attribute)
    }

    fn without_arguments(kind: Macro) -> Attribute {
        Attribute {
            kind,
            radius: None,
            stride: ones(),
            upsample: None,
            axis: None,
            init: None,
            rev: false,
            combine: None,
            identity: None,
            by_key: false,
            fast_math: false,
        }
    }

    /// The factor along x, or 1 if the macro cannot tell it.
    pub fn literal_factor(&self) -> i128 {
        super::integer_literal(&self.upsample_factors()[0]).unwrap_or(1)
    }

    /// The upsampling factor of each axis, which is 1 if the attribute gives none.
    pub fn upsample_factors(&self) -> [Expr; 3] {
        self.upsample.clone().unwrap_or_else(ones)
    }

    /// The strides and the upsampling factors, each with its name.
    pub fn factors(&self) -> impl Iterator<Item = (&Expr, &'static str)> {
        let upsample = self.upsample.iter().flatten().map(|axis| (axis, "factor"));
        self.stride.iter().map(|axis| (axis, "stride")).chain(upsample)
    }

    fn parse_argument(&mut self, name: &str, meta: &ParseNestedMeta) -> syn::Result<()> {
        match (self.kind, name) {
            (Macro::Map | Macro::Stencil | Macro::MapReduce | Macro::Scan, "fast_math") => self.fast_math = true,
            (Macro::Stencil | Macro::MapReduce, "radius") => self.radius = Some(by_axis(meta, name, 0)?),
            (Macro::Stencil, "stride") => self.stride = by_axis(meta, name, 1)?,
            (Macro::Stencil, "upsample") => self.upsample = Some(by_axis(meta, "factor", 1)?),
            (Macro::MapReduce | Macro::Scan, "axis") => self.axis = Some(parse_axis(meta)?),
            (Macro::Scan, "init") => self.init = Some(meta.value()?.parse()?),
            (Macro::Scan, "rev") => self.rev = true,
            (Macro::MapReduce, "by_key") => self.by_key = true,
            (Macro::MapReduce, "identity") => self.identity = Some(meta.value()?.parse()?),
            (Macro::MapReduce, "sum" | "min" | "max" | "combine") if self.combine.is_some() => {
                return refuse(&meta.path, "a kernel has one reduction; write a second kernel for this one");
            }
            (Macro::MapReduce, "sum") => self.combine = Some(Combine::Sum),
            (Macro::MapReduce, "min") => self.combine = Some(Combine::Min),
            (Macro::MapReduce, "max") => self.combine = Some(Combine::Max),
            (Macro::MapReduce, "combine") => match meta.value()?.parse()? {
                Expr::Path(path) => self.combine = Some(Combine::Helper(path)),
                other => return refuse(other, "`combine` takes the name of a `#[helper]` function"),
            },
            (kind, _) => return refuse(&meta.path, format!("unknown argument `{name}`: {}", known_arguments(kind))),
        }
        Ok(())
    }

    fn check_complete(&self, arguments: &TokenStream) -> syn::Result<()> {
        let missing = |message| Err(syn::Error::new(Span::call_site(), message));
        match (self.kind, &self.combine, &self.identity) {
            (Macro::Stencil, ..) if self.radius.is_none() => {
                missing("a stencil needs a radius: write `#[stencil(radius = 1)]`")
            }
            (Macro::Scan, ..) if self.axis.is_none() || self.init.is_none() => {
                missing("a scan needs its axis and the state that each line starts with: `#[scan(axis = x, init = 0)]`")
            }
            (Macro::MapReduce, None, _) => {
                missing("name the reduction: `sum`, `min`, `max`, or `combine = helper, identity = value`")
            }
            (_, Some(Combine::Helper(path)), _) if self.by_key => {
                refuse(path, "`by_key` reduces in any order, so it takes `sum`, `min` or `max`, not `combine`")
            }
            (_, Some(Combine::Helper(_)), None) => {
                refuse(arguments, "`combine` needs the value that it leaves unchanged: add `identity = …`")
            }
            (_, Some(Combine::Sum | Combine::Min | Combine::Max), Some(identity)) => {
                refuse(identity, "`sum`, `min` and `max` have their own identity; remove this one")
            }
            _ => Ok(()),
        }
    }
}

/// Runs after each argument, so the error points at the second of a pair.
fn check_conflicts(seen: &[String], latest: &ParseNestedMeta) -> syn::Result<()> {
    for ([one, other], advice) in CONFLICTS {
        if [one, other].iter().all(|name| seen.iter().any(|given| given == name)) {
            return refuse(&latest.path, format!("a kernel cannot have both `{one}` and `{other}`; {advice}"));
        }
    }
    Ok(())
}

fn known_arguments(kind: Macro) -> &'static str {
    match kind {
        Macro::Map => "`#[map]` takes only `fast_math`; for neighbours use `#[stencil(radius = …)]`",
        Macro::Stencil => "`#[stencil]` takes `radius`, `stride`, `upsample` and `fast_math`",
        Macro::MapReduce => {
            "`#[mapreduce]` takes `sum`, `min`, `max`, `combine`, `identity`, `by_key`, `axis`, `radius` and \
             `fast_math`"
        }
        Macro::Scan => "`#[scan]` takes `axis`, `init`, `rev` and `fast_math`",
        Macro::Helper => "`#[helper]` takes no arguments",
    }
}

fn parse_axis(meta: &ParseNestedMeta) -> syn::Result<usize> {
    let axis: Expr = meta.value()?.parse()?;
    let name = axis.to_token_stream().to_string();
    match ["x", "y", "z"].iter().position(|known| *known == name) {
        Some(index) => Ok(index),
        None => refuse(axis, "an axis is `x`, `y` or `z`"),
    }
}

/// Parses a value for each axis. A single value stands for x and y, and an axis that is left out gets `least`.
fn by_axis(meta: &ParseNestedMeta, name: &str, least: i128) -> syn::Result<[Expr; 3]> {
    let rest: Expr = syn::parse_str(&least.to_string())?;
    let axes = match meta.value()?.parse()? {
        Expr::Tuple(tuple) => match Vec::from_iter(&tuple.elems)[..] {
            [x, y] => [x.clone(), y.clone(), rest],
            [x, y, z] => [x.clone(), y.clone(), z.clone()],
            _ => return refuse(tuple, format!("write the {name} as one number, `(x, y)` or `(x, y, z)`")),
        },
        both => [both.clone(), both, rest],
    };
    for axis in &axes {
        if integer_literal(axis).map_or(matches!(axis, Expr::Lit(_)), |value| value < least) {
            return refuse(axis, format!("a {name} is an integer from {least}"));
        }
    }
    Ok(axes)
}

pub fn integer_literal(expression: &Expr) -> Option<i128> {
    match expression {
        Expr::Lit(literal) => match &literal.lit {
            Lit::Int(int) => int.base10_parse().ok(),
            _ => None,
        },
        Expr::Unary(unary) if matches!(unary.op, UnOp::Neg(_)) => integer_literal(&unary.expr).map(|value| -value),
        Expr::Paren(inner) => integer_literal(&inner.expr),
        Expr::Group(inner) => integer_literal(&inner.expr),
        _ => None,
    }
}
