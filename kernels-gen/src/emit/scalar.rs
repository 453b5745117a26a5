//! Rust for one pixel. The lane form and the type witness are built from the same statements.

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

pub fn lanes_name(var: Var) -> Ident {
    local(format!("l{}", var.0))
}

pub fn slot_name(var: Var) -> Ident {
    local(format!("s{}", var.0))
}

pub fn tap_name(var: Var) -> Ident {
    local(format!("t{}", var.0))
}

pub fn callee_slot_name(call: usize) -> Ident {
    local(format!("h{call}"))
}

pub fn label_name(label: Label) -> Lifetime {
    Lifetime::new(&format!("'b{}", label.0), Span::mixed_site())
}

/// Errors point at the user's tokens, but lints still know that a macro wrote the code.
fn at(span: Span) -> Span {
    Span::mixed_site().located_at(span)
}

pub fn site(span: Span) -> TokenStream {
    let line = span.start().line as u32;
    quote!((__HCV_FILE, #line))
}

/// Takes as many generic arguments as the call gives, or their number would be a second error.
fn fallback_callee(arguments: Option<&PathArguments>) -> TokenStream {
    let (mut parameters, mut types) = (Vec::new(), Vec::new());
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
    /// Variables that are accessed in their lane arrays, at `lane`.
    pub in_lanes: BTreeSet<Var>,
    /// Those of them that these statements also assign, and whether some lanes may skip a statement.
    pub overwritten: BTreeSet<Var>,
    pub may_skip: TokenStream,
    /// Variables that were declared before these statements, so their `Let` only assigns.
    pub declared: BTreeSet<Var>,
    /// Reads whose address was worked out before these statements.
    pub located: BTreeSet<Var>,
    /// Blocks around these statements, which a lane leaves by waiting for their end.
    pub awaited: BTreeSet<Label>,
}

impl<'a> Scalar<'a> {
    pub fn new(function: &'a Function) -> Scalar<'a> {
        let (in_lanes, overwritten, may_skip, declared, located, awaited) = Default::default();
        Scalar { function, witness: false, in_lanes, overwritten, may_skip, declared, located, awaited }
    }

    /// The statements and then the result.
    pub fn body(&self) -> TokenStream {
        let (statements, result) = (self.statements(&self.function.body), scalar_name(self.function.result));
        quote!(unsafe { #statements #result })
    }

    pub fn statements(&self, statements: &[Stmt]) -> TokenStream {
        statements.iter().map(|statement| self.statement(statement)).collect()
    }

    pub fn statement(&self, statement: &Stmt) -> TokenStream {
        match statement {
            Stmt::Let(var, value) if self.declared.contains(var) => {
                self.store(&Place::of(*var), self.value(*var, value))
            }
            Stmt::Let(var, value) => {
                let (name, slot, mut value) = (scalar_name(*var), slot_name(*var), self.value(*var, value));
                if self.witness {
                    value = quote!(#slot.tie(#value));
                }
                let ty = self.function.variable(*var).declared_type.iter().map(gated);
                quote!(let mut #name #(: #ty)* = #value;)
            }
            Stmt::Assign(place, value) => self.store(place, self.operand(*value)),
            Stmt::If { condition, then, otherwise } => {
                let (condition, then, otherwise) =
                    (self.operand(*condition), self.statements(then), self.statements(otherwise));
                quote!(if #condition { #then } else { #otherwise })
            }
            Stmt::Block(label, body) => {
                let (label, body) = (label_name(*label), self.statements(body));
                quote!(#label: { #body })
            }
            Stmt::Break(label) if self.awaited.contains(label) => {
                let (waiting, number, segment) = (local("waiting"), label.0, label_name(Label(0)));
                quote!(#waiting = #number; break #segment;)
            }
            Stmt::Break(label) => {
                let label = label_name(*label);
                quote!(break #label;)
            }
            Stmt::Loop { body, latch, trips } => {
                let (body, latch) = (self.statements(body), self.statements(latch));
                let bail = self.bail(trips, if self.witness { quote!(__ops::zero()) } else { quote!() });
                quote!(loop { #bail { #body } #latch })
            }
        }
    }

    /// Ends a long loop after a fault.
    pub fn bail(&self, trips: &Trips, result: TokenStream) -> Option<TokenStream> {
        let (cursor, condition) = (local("cursor"), trips.long_if()?.map(|index| &self.function.constants[index]));
        let condition = condition.iter();
        Some(quote!(if #(const { #condition } &&)* #cursor.troubled() { return #result; }))
    }

    pub fn operand(&self, var: Var) -> TokenStream {
        self.load(&Place::of(var), var)
    }

    /// The helper as a value. A function without `#[helper]` has no type to import, so the alias shows through.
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

    fn value(&self, var: Var, value: &Value) -> TokenStream {
        let (variable, cursor) = (self.function.variable(var), local("cursor"));
        let span = at(variable.span);
        let operands = |vars: &[Var]| vars.iter().map(|&var| self.operand(var)).collect::<Vec<_>>();
        match value {
            Value::Zero => quote_spanned!(span=> __ops::zero()),
            Value::Literal(like) => {
                let literal = variable.literal.as_ref().expect("a literal's variable holds it");
                let (sign, token) = (literal.negative.then(|| quote_spanned!(span=> -)), &literal.token);
                match like.map(|like| self.operand(like)) {
                    Some(like) => quote!(__ops::like(#like, #sign #token)),
                    None => quote!(#sign #token),
                }
            }
            Value::Load(place) => self.load(place, var),
            Value::Apply(..) if self.located.contains(&var) => {
                let tap = tap_name(var);
                quote!(__ops::fetch(#tap, #cursor))
            }
            Value::Apply(operation, vars) => {
                let (name, operands, site) = (Ident::new(operation.name, span), operands(vars), site(variable.span));
                let context = (operation.risk != Risk::None).then(|| quote!(#site, #cursor));
                quote_spanned!(span=> __ops::#name(#(#operands,)* #context))
            }
            Value::Call(call, vars) => {
                let (callee, operands) = (self.callee(*call), operands(vars));
                quote_spanned!(span=> #callee.__hcv_pixel(#cursor, #(#operands),*))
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

    fn is_in_lanes(&self, place: &Place) -> bool {
        place.variable().is_some_and(|var| self.in_lanes.contains(&var))
    }

    fn load(&self, place: &Place, Var(read): Var) -> TokenStream {
        let (path, lane, cursor, may_skip) = (self.path(place, false), local("lane"), local("cursor"), &self.may_skip);
        match place.variable() {
            Some(var) if self.overwritten.contains(&var) => quote!(#path.get_old(#lane, #may_skip, #read, #cursor)),
            _ if self.is_in_lanes(place) => quote!(#path.get(#lane)),
            _ => path,
        }
    }

    fn store(&self, place: &Place, value: TokenStream) -> TokenStream {
        let (path, lane, stored) = (self.path(place, true), local("lane"), local("stored"));
        if self.is_in_lanes(place) {
            quote!({ let #stored = #value; #path.set(#lane, #stored); })
        } else {
            quote!(#path = #value;)
        }
    }

    /// Lanes of an aggregate are an aggregate of lanes, so the same steps lead through both.
    fn path(&self, place: &Place, mutable: bool) -> TokenStream {
        let (in_lanes, cursor) = (self.is_in_lanes(place), local("cursor"));
        let root = match place.root {
            Root::Variable(var) => {
                let name = if in_lanes { lanes_name(var) } else { scalar_name(var) };
                quote!(#name)
            }
            Root::Constant(index) => {
                let constant = &self.function.constants[index];
                quote!((#constant))
            }
        };
        place.steps.iter().fold(root, |path, step| {
            let path = if in_lanes { quote!(#path.0) } else { path };
            let (borrow, index) = if mutable { (quote!(&mut), quote!(index_mut)) } else { (quote!(&), quote!(index)) };
            match *step {
                Step::Field(field) => {
                    let field = Index::from(field);
                    quote!((#path).#field)
                }
                Step::Element(element) => quote!(#path[#element]),
                Step::ElementFromEnd(back) => quote!((*__ops::from_end(&#path, #back))),
                Step::Index(var, span) => {
                    let (operand, site) = (self.operand(var), site(span));
                    quote!((*__ops::#index(#borrow #path, #operand, #site, #cursor)))
                }
            }
        })
    }
}
