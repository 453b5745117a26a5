//! Rust for one pixel. The vector form's uniform parts and the type witness are built from the same statements.

use super::gated;
use crate::ir::{Function, Label, Place, Root, Step, Stmt, Trips, Value, Var};
use crate::operations::Risk;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use std::collections::BTreeSet;
use syn::{GenericArgument, Index, Lifetime, PathArguments, spanned::Spanned};

/// A name that cannot collide with a user's variable.
pub fn local(name: impl AsRef<str>) -> Ident {
    Ident::new(&format!("__{}", name.as_ref()), Span::mixed_site())
}

pub fn scalar_name(var: Var) -> Ident {
    local(format!("v{}", var.0))
}

pub fn slot_name(var: Var) -> Ident {
    local(format!("s{}", var.0))
}

pub fn callee_slot_name(call: usize) -> Ident {
    local(format!("h{call}"))
}

pub fn label_name(label: Label) -> Lifetime {
    Lifetime::new(&format!("'b{}", label.0), Span::mixed_site())
}

/// Errors point at the user's tokens, but lints still know that a macro wrote the code.
pub fn at(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

/// The file and the line that a fault reports.
pub fn site(span: Span) -> TokenStream {
    let line = span.start().line as u32;
    quote!((__HCV_FILE, #line))
}

/// The alias that a call resolves to if its function is not a helper.
///
/// It takes as many generic arguments as the call gives, since a wrong number would be a second error.
fn fallback_callee(arguments: Option<&PathArguments>) -> TokenStream {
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

#[derive(Clone)]
pub struct Scalar<'a> {
    pub function: &'a Function,
    /// Ties each variable and callee to its slot, from which constants read its type.
    pub witness: bool,
    /// Parameters that are references, which spares copies of large ones.
    pub by_reference: BTreeSet<Var>,
}

impl<'a> Scalar<'a> {
    pub fn new(function: &'a Function) -> Scalar<'a> {
        Scalar { function, witness: false, by_reference: BTreeSet::new() }
    }

    /// The statements and then the result.
    pub fn body(&self) -> TokenStream {
        let statements = self.statements(&self.function.body);
        let result = scalar_name(self.function.result);
        quote!(unsafe { #statements #result })
    }

    pub fn statements(&self, statements: &[Stmt]) -> TokenStream {
        statements.iter().map(|statement| self.statement(statement)).collect()
    }

    pub fn statement(&self, statement: &Stmt) -> TokenStream {
        match statement {
            Stmt::Let(var, value) => self.definition(*var, value),
            Stmt::Assign(place, value) => {
                let path = self.path(place, true);
                let value = self.operand(*value);
                quote!(#path = #value;)
            }
            Stmt::If { condition, then, otherwise } => {
                let condition = self.operand(*condition);
                let then = self.statements(then);
                let otherwise = self.statements(otherwise);
                quote!(if #condition { #then } else { #otherwise })
            }
            Stmt::Block(label, body) => {
                let label = label_name(*label);
                let body = self.statements(body);
                quote!(#label: { #body })
            }
            Stmt::Break(label) => {
                let label = label_name(*label);
                quote!(break #label;)
            }
            Stmt::Loop { body, latch, trips } => {
                let body = self.statements(body);
                let latch = self.statements(latch);
                let bail = self.bail(trips, if self.witness { quote!(__ops::zero()) } else { quote!() });
                quote!(loop { #bail { #body } #latch })
            }
        }
    }

    fn definition(&self, var: Var, value: &Value) -> TokenStream {
        let name = scalar_name(var);
        let ty = self.function.variable(var).declared_type.iter().map(gated);
        let mut value = self.value(var, value);
        if self.witness {
            let slot = slot_name(var);
            value = quote!(#slot.tie(#value));
        }
        quote!(let mut #name #(: #ty)* = #value;)
    }

    /// The test that ends a long loop after a fault. A short loop has none.
    pub fn bail(&self, trips: &Trips, result: TokenStream) -> Option<TokenStream> {
        let cursor = local("cursor");
        let condition = trips.long_if()?.map(|index| &self.function.constants[index]);
        let condition = condition.iter();
        Some(quote!(if #(const { #condition } &&)* #cursor.troubled() { return #result; }))
    }

    pub fn operand(&self, var: Var) -> TokenStream {
        self.root(Root::Variable(var))
    }

    /// The helper as a value.
    ///
    /// The inner `use` shadows the fallback alias only if the path also names a type, which it does for a `#[helper]`.
    pub fn callee(&self, call: usize) -> TokenStream {
        let mut path = self.function.callees[call].path.clone();
        let span = path.span();
        let arguments = path.segments.last_mut().map(|last| std::mem::take(&mut last.arguments));
        let fallback = fallback_callee(arguments.as_ref());
        let marker = quote_spanned!(span=> __Callee #arguments::__hcv_marker());
        let callee = quote_spanned!(span=> { #fallback { use #path as __Callee; __hcv::callee(#marker) } });
        let slot = callee_slot_name(call);
        if self.witness { quote!(#slot.tie(#callee)) } else { quote!((#callee)) }
    }

    pub fn value(&self, var: Var, value: &Value) -> TokenStream {
        let variable = self.function.variable(var);
        let cursor = local("cursor");
        let span = at(variable.span);
        let operands = |vars: &[Var]| vars.iter().map(|&var| self.operand(var)).collect::<Vec<_>>();
        match value {
            Value::Zero => quote_spanned!(span=> __ops::zero()),
            Value::Literal(like) => {
                let literal = variable.literal.as_ref().expect("a literal's variable holds it");
                let sign = literal.negative.then(|| quote_spanned!(span=> -));
                let token = &literal.token;
                match like.map(|like| self.operand(like)) {
                    Some(like) => quote!(__ops::like(#like, #sign #token)),
                    None => quote!(#sign #token),
                }
            }
            Value::Load(place) => self.path(place, false),
            Value::Apply(operation, vars) => {
                let name = Ident::new(operation.name, span);
                let operands = operands(vars);
                let site = site(variable.span);
                let context = (operation.risk != Risk::None).then(|| quote!(#site, #cursor));
                quote_spanned!(span=> __ops::#name(#(#operands,)* #context))
            }
            Value::Call(call, vars) => {
                let callee = self.callee(*call);
                let operands = operands(vars);
                quote_spanned!(span=> #callee.__hcv_pixel(#cursor, #(&#operands),*))
            }
            Value::Tuple(vars) => {
                let operands = operands(vars);
                quote!((#(#operands,)*))
            }
            Value::Array(vars) => {
                let operands = operands(vars);
                quote!([#(#operands),*])
            }
            Value::Repeat(element, length) => {
                let element = self.operand(*element);
                quote!([#element; #length])
            }
        }
    }

    fn path(&self, place: &Place, mutable: bool) -> TokenStream {
        place.steps.iter().fold(self.root(place.root), |path, step| self.step(path, step, mutable))
    }

    pub fn root(&self, root: Root) -> TokenStream {
        match root {
            Root::Variable(var) => {
                let name = scalar_name(var);
                if self.by_reference.contains(&var) { quote!((*#name)) } else { quote!(#name) }
            }
            Root::Constant(index) => {
                let constant = &self.function.constants[index];
                quote!((#constant))
            }
        }
    }

    pub fn step(&self, path: TokenStream, step: &Step, mutable: bool) -> TokenStream {
        let (borrow, index) = if mutable { (quote!(&mut), quote!(index_mut)) } else { (quote!(&), quote!(index)) };
        match *step {
            Step::Field(field) => {
                let field = Index::from(field);
                quote!((#path).#field)
            }
            Step::Element(element) => quote!(#path[#element]),
            Step::ElementFromEnd(back) => quote!((*__ops::from_end(&#path, #back))),
            Step::Index(var, span) => {
                let operand = self.operand(var);
                let site = site(span);
                let cursor = local("cursor");
                quote!((*__ops::#index(#borrow #path, #operand, #site, #cursor)))
            }
        }
    }
}
