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
    /// Variables that are accessed in their lane arrays, at `lane`.
    pub in_lanes: BTreeSet<Var>,
    /// Those of `in_lanes` that these statements also assign.
    pub overwritten: BTreeSet<Var>,
    /// A constant expression that says whether some lanes may skip a statement.
    pub may_skip: TokenStream,
    /// Variables that were declared before these statements, so their `Let` only assigns.
    pub declared: BTreeSet<Var>,
    /// Reads whose address was worked out before these statements.
    pub located: BTreeSet<Var>,
    /// Blocks outside these statements. A lane that leaves one is masked off until that block ends.
    pub awaited: BTreeSet<Label>,
}

impl<'a> Scalar<'a> {
    pub fn new(function: &'a Function) -> Scalar<'a> {
        Scalar {
            function,
            witness: false,
            in_lanes: BTreeSet::new(),
            overwritten: BTreeSet::new(),
            may_skip: TokenStream::new(),
            declared: BTreeSet::new(),
            located: BTreeSet::new(),
            awaited: BTreeSet::new(),
        }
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
            Stmt::Let(var, value) if self.declared.contains(var) => {
                self.store(&Place::of(*var), self.value(*var, value))
            }
            Stmt::Let(var, value) => self.definition(*var, value),
            Stmt::Assign(place, value) => self.store(place, self.operand(*value)),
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
            Stmt::Break(label) if self.awaited.contains(label) => {
                let waiting = local("waiting");
                let number = label.0;
                let segment = label_name(Label(0));
                quote!(#waiting = #number; break #segment;)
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
        self.load(&Place::of(var), var)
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

    fn value(&self, var: Var, value: &Value) -> TokenStream {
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
            Value::Load(place) => self.load(place, var),
            Value::Apply(..) if self.located.contains(&var) => {
                let tap = tap_name(var);
                quote!(__ops::fetch(#tap, #cursor))
            }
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
        let path = self.path(place, false);
        let lane = local("lane");
        let cursor = local("cursor");
        let may_skip = &self.may_skip;
        match place.variable() {
            Some(var) if self.overwritten.contains(&var) => quote!(#path.get_old(#lane, #may_skip, #read, #cursor)),
            _ if self.is_in_lanes(place) => quote!(#path.get(#lane)),
            _ => path,
        }
    }

    fn store(&self, place: &Place, value: TokenStream) -> TokenStream {
        let path = self.path(place, true);
        let lane = local("lane");
        let stored = local("stored");
        if self.is_in_lanes(place) {
            quote!({ let #stored = #value; #path.set(#lane, #stored); })
        } else {
            quote!(#path = #value;)
        }
    }

    /// The lanes of an array or a tuple are stored as an array or a tuple of lanes, so the same steps index both.
    fn path(&self, place: &Place, mutable: bool) -> TokenStream {
        let in_lanes = self.is_in_lanes(place);
        let cursor = local("cursor");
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
                    let operand = self.operand(var);
                    let site = site(span);
                    quote!((*__ops::#index(#borrow #path, #operand, #site, #cursor)))
                }
            }
        })
    }
}
