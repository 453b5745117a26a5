//! Rust for one pixel. The vector form's uniform parts and the type witness are built from the same statements.

use super::gate::{gated, gated_value};
use crate::ir::{Callee, Function, Label, Root, Step, Stmt, Trips, Value, Var, Variable};
use crate::operations::{Operation, Risk};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use std::collections::BTreeSet;
use syn::{Index, Lifetime};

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
            Stmt::Assign(place, value) => self.assignment(self.root(place.root), &place.steps, &self.operand(*value)),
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

    pub fn value(&self, var: Var, value: &Value) -> TokenStream {
        let variable = self.function.variable(var);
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
            Value::Load(place) => self.path(self.root(place.root), &place.steps, false),
            Value::Apply(operation, vars) => {
                let plain = self.apply(operation, &operands(vars), variable);
                let Some(call) = variable.overload else { return plain };
                let callee = self.callee(call, &operands(vars), variable.span);
                if let Callee::NumbersMethod(..) = self.function.callees[call] {
                    let users = self.call(&local("callee").into_token_stream(), vars, span);
                    return self.either_method(&callee, (operation, vars), |_| false, [plain, users]);
                }
                self.call(&callee, vars, span)
            }
            Value::Call(call, vars) => self.call(&self.callee(*call, &operands(vars), variable.span), vars, span),
            Value::Variant(path, members) => gated_value(quote_spanned!(span=> #path { #(#members: __ops::zero()),* })),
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

    fn apply(&self, operation: &Operation, operands: &[TokenStream], result: &Variable) -> TokenStream {
        let span = at(result.span);
        if operation.name == "outcome" {
            return quote_spanned!(span=> __ops::Returned(#(#operands)*).outcome());
        }
        let name = Ident::new(operation.name, span);
        let message = result.message.iter();
        let site = site(result.span);
        let cursor = local("cursor");
        let context = (operation.risk != Risk::None).then(|| quote!(#site, #cursor));
        quote_spanned!(span=> __ops::#name(#(#operands,)* #(#message,)* #context))
    }

    fn call(&self, callee: &TokenStream, operands: &[Var], span: Span) -> TokenStream {
        let cursor = local("cursor");
        let operands = operands.iter().map(|&var| self.operand(var));
        quote_spanned!(span=> #callee.__hcv_pixel(#cursor, #(&#operands),*))
    }

    fn path(&self, root: TokenStream, steps: &[Step], mutable: bool) -> TokenStream {
        steps.iter().fold(root, |path, step| self.step(path, step, mutable))
    }

    /// Only a pattern leads into a variant, so what follows such a step goes inside an `if let`.
    fn assignment(&self, root: TokenStream, steps: &[Step], value: &TokenStream) -> TokenStream {
        let plain = steps.iter().take_while(|step| !matches!(step, Step::Payload(..))).count();
        let path = self.path(root, &steps[..plain], true);
        let [Step::Payload(variant, member), rest @ ..] = &steps[plain..] else { return quote!(#path = #value;) };
        let part = local("part");
        let assignment = self.assignment(quote!((*#part)), rest, value);
        quote!(if let #variant { #member: ref mut #part, .. } = #path { #assignment })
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
            Step::Named(ref field) => quote!((#path).#field),
            Step::Payload(ref variant, ref member) => {
                let part = local("part");
                quote!((match #path { #variant { #member: #part, .. } => #part, _ => __ops::zero() }))
            }
            Step::Is(ref variant) => quote!((match #path { #variant { .. } => true, _ => false })),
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
