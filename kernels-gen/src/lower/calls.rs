//! Calls by a path: of helpers, of associated functions, and of a few functions of the standard library.

use super::expressions::bare;
use super::known::Known;
use super::methods::Usage;
use super::objects::Object;
use super::options::is_option;
use super::{Lowered, Lowering, refuse, refuse_at};
use crate::ir::{Callee, Place, Step, Value, Var, Variable, variant_name};
use crate::operations;
use crate::syntax::{OPERATORS, is_primitive, is_spelled_out};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{AngleBracketedGenericArguments, Expr, ExprCall, ExprPath, Ident, PathArguments, Type};

const HEAP: &str = "Vec VecDeque Box Rc String HashMap HashSet BTreeMap BTreeSet BinaryHeap";
const NO_HEAP: &str = "kernels have no heap; use a fixed-size array";
pub const NO_RECURSION: &str = "kernels cannot recurse; write a loop";

/// The owners in a path such as `Ord::max` that leave the type to the operands.
const UNTYPED: &str = "Clone Default From Into Iterator Option Ord Ordering PartialOrd Scalar Table Window";

fn names(path: &ExprPath) -> Vec<String> {
    path.path.segments.iter().map(|segment| variant_name(&segment.ident.clone().into())).collect()
}

impl Lowering<'_> {
    /// `expected` is the type of the result, if that is written down.
    pub(super) fn call(&mut self, call: &ExprCall, expected: Option<&Type>) -> Lowered<Object> {
        let function = match bare(&call.func) {
            Expr::Path(path) => match path.path.get_ident().and_then(|name| self.lookup(name)) {
                // A named closure is called in place, and not copied as any other use would copy it.
                Some(function) => function.clone(),
                None => return self.direct_call(path, call, expected),
            },
            other => self.object(other)?,
        };
        let arguments = self.objects(&call.args)?;
        self.invoke(&function, arguments, call.span())
    }

    fn direct_call(&mut self, path: &ExprPath, call: &ExprCall, expected: Option<&Type>) -> Lowered<Object> {
        if names(path).iter().rev().nth(1).is_some_and(|owner| HEAP.split(' ').any(|own| own == owner)) {
            return refuse(call, NO_HEAP);
        }
        let arguments = self.objects(&call.args)?;
        self.path_call(path, arguments, expected, call.span())
    }

    pub(super) fn path_call(
        &mut self,
        path: &ExprPath,
        arguments: Vec<Object>,
        expected: Option<&Type>,
        span: Span,
    ) -> Lowered<Object> {
        let names = names(path);
        let last = &path.path.segments[names.len() - 1];
        let name = &Ident::new(&names[names.len() - 1], last.ident.span());
        let turbofish = if let PathArguments::AngleBracketed(list) = &last.arguments { Some(list) } else { None };
        let is_type = |name: &str| is_primitive(name) || name.starts_with(char::is_uppercase);
        match (&Vec::from_iter(names.iter().map(String::as_str))[..], &arguments[..]) {
            (_, [payload]) if is_option(&path.path) => {
                Ok(Object::Optional(self.flag(true, span), payload.clone().into()))
            }
            // Integers with their bits inverted are in the opposite order, and only the order of a key is ever used.
            (["Reverse"] | [.., "cmp", "Reverse"], [_]) => {
                self.require_import(path, quote!(cmp::Reverse), quote!(u8));
                self.expand("|key| !key", arguments, span)
            }
            ([.., last], _) if last.starts_with(char::is_uppercase) => {
                self.constructor(&path.path, &arguments, path.span()).map(Object::of)
            }
            ([.., "array", "from_fn"] | ["from_fn"], [function @ (Object::Closure(_) | Object::Path(_))]) => {
                self.array_from_fn(function, turbofish, expected, span).map(Object::of)
            }
            // A user's type may have a `min` of its own, which means something else.
            ([.., "cmp", "min" | "max"], [_, _]) if !arguments.iter().any(|own| self.known_object(own).is_plain()) => {
                self.extreme(name, arguments)
            }
            ([.., "cmp", "min" | "max"], [a, b]) => self.method(a.clone(), name, vec![b.clone()], None, Usage::PLAIN),
            ([.., "mem", "replace"], [target, new]) => {
                let new = self.stored(new, span)?;
                self.replace(target, new, span).map(Object::of)
            }
            ([.., "mem", "swap"], [_, _]) => self.expand("|a, b| *b = mem::replace(a, *b)", arguments, span),
            ([.., "mem", "take"], [_]) => self.expand("|a| mem::replace(a, Default::default())", arguments, span),
            (["once"], [_]) | (["zip"], [_, _]) => {
                let types = if name == "zip" { quote!([u8; 1], [u8; 1]) } else { quote!(u8) };
                self.require_import(path, quote!(iter::#name), types);
                self.path_call(&syn::parse_quote!(iter::#name), arguments, expected, span)
            }
            ([.., "iter", "once"], [_]) => self.expand("|item| [item].into_iter()", arguments, span),
            ([.., "iter", "zip"], [_, _]) => self.expand("|a, b| a.into_iter().zip(b)", arguments, span),
            ([.., owner, _], _) if is_type(owner) => self.associated_call(path, name, turbofish, arguments, span),
            _ if path.qself.is_some() => self.associated_call(path, name, turbofish, arguments, span),
            ([_] | ["self", _], _) if last.ident == self.function.name => refuse(path, NO_RECURSION),
            _ => self.helper_call(Callee::Helper(path.clone()), &arguments, span),
        }
    }

    /// Has rustc check that a name is the standard library's, since only it sees the imports.
    fn require_import(&mut self, path: &ExprPath, standard: TokenStream, types: TokenStream) {
        self.constant(quote!(__hcv::standard::is_import(#path::<#types>, ::core::#standard::<#types>)));
    }

    /// A helper gets copies. It gives back the new value of each `&mut`, which is then assigned to the original.
    pub(super) fn helper_call(&mut self, callee: Callee, arguments: &[Object], span: Span) -> Lowered<Object> {
        self.helper_call_on(callee, None, arguments, span)
    }

    /// `receiver` is the first argument as it was before the others were evaluated, if they may have changed it.
    pub(super) fn helper_call_on(
        &mut self,
        callee: Callee,
        receiver: Option<Var>,
        arguments: &[Object],
        span: Span,
    ) -> Lowered<Object> {
        let mut operands = Vec::new();
        let mut borrowed = Vec::new();
        let mut copies = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let argument = match argument {
                Object::Slice(slice) => {
                    let array = self.slice_argument(slice, span)?;
                    if slice.is_mutable && !slice.is_whole() {
                        copies.push((argument.clone(), array.clone()));
                    }
                    array
                }
                other => other.clone(),
            };
            operands.push(self.operand(&argument, span)?);
            if let Object::Borrowed(place) = argument {
                borrowed.push((index, place, operands[index]));
            }
        }
        // A method may take `&mut self` though its receiver is a temporary.
        let may_change = !borrowed.is_empty() || matches!(callee, Callee::Method(..));
        let call = self.function.add_callee(callee);
        if let Some(receiver) = receiver {
            operands[0] = receiver;
        }
        let result = self.temporary(Value::Call(call, operands), span);
        let value = if may_change { self.written_back(result, borrowed, span) } else { result };
        copies.into_iter().try_for_each(|(slice, array)| self.copy_elements(slice, array, span))?;
        Ok(Object::of(value))
    }

    /// Gives the value of a call. Each borrowed argument comes with its number, and with the value that it keeps if the
    /// callee does not take it as a `&mut`.
    pub(super) fn written_back(&mut self, result: Var, borrowed: Vec<(usize, Place, Var)>, span: Span) -> Var {
        let outcome = Place::of(self.apply("outcome", &[result], span));
        for (index, place, old) in borrowed {
            let entry = self.load(&outcome.then(Step::Field(1)).then(Step::Field(index)), span);
            let new = self.apply("renewed", &[entry, old], span);
            self.assign(place, new);
        }
        self.load(&outcome.then(Step::Field(0)), span)
    }

    /// `f32::max(a, b)`, `Complex::new(a, b)` and the like.
    fn associated_call(
        &mut self,
        path: &ExprPath,
        name: &Ident,
        turbofish: Option<&AngleBracketedGenericArguments>,
        mut arguments: Vec<Object>,
        span: Span,
    ) -> Lowered<Object> {
        let text = name.to_string();
        let names = names(path);
        let last_owner = names.iter().rev().nth(1);
        if let Some(operator) = OPERATORS.iter().find(|own| last_owner.is_some_and(|owner| owner == own.name))
            && !operator.name.ends_with("Assign")
        {
            let operands = arguments.iter().map(|operand| self.operand(operand, span)).collect::<Lowered<Vec<_>>>()?;
            return Ok(Object::of(self.operator(operator.name, &operands, [false; 2], name.span())));
        }
        let is_untyped =
            path.qself.is_none() && last_owner.is_some_and(|owner| UNTYPED.split(' ').any(|own| own == owner));
        let owner = if is_untyped { None } else { Some(owner(path)?) };
        let is_users = owner.as_ref().is_some_and(|owner| self.known_type(owner).is_named());
        let is_numbers =
            operations::method(&text).is_some_and(|own| own.operands == arguments.len() && own.name != "len");
        let is_struct = owner.as_ref().is_some_and(|owner| self.known_type(owner) == Known::Struct);
        match (text.as_str(), &arguments[..]) {
            _ if is_struct && is_numbers => return self.users_function(path, name, turbofish, &arguments, span),
            ("default", []) => return Ok(Object::of(self.default(path, owner, name.span()))),
            ("from", [source]) => {
                let source = self.operand(source, span)?;
                return Ok(Object::of(self.converted_from(source, owner, name.span())));
            }
            ("from_bits", [bits]) => {
                let bits = self.operand(bits, span)?;
                return Ok(Object::of(self.converted("from_bits", bits, owner, name.span())));
            }
            ("into", _) => return refuse(path, "write this conversion as `T::from(v)` or `v.into()`"),
            ("cmp" | "partial_cmp" | "total_cmp" | "clone" | "cast", _) => {}
            _ if is_users && !is_numbers => return self.users_function(path, name, turbofish, &arguments, span),
            _ => {}
        }
        if arguments.is_empty() {
            return refuse_at(span, format!("kernels have no function `{name}`; write it as a `#[helper]`"));
        }
        let mut receiver = arguments.remove(0);
        if let Some(owner) = &owner {
            receiver = self.ascribed(&receiver, owner, span)?;
        }
        self.method(receiver, name, arguments, turbofish, Usage::PLAIN)
    }

    fn users_function(
        &mut self,
        path: &ExprPath,
        name: &Ident,
        turbofish: Option<&AngleBracketedGenericArguments>,
        arguments: &[Object],
        span: Span,
    ) -> Lowered<Object> {
        let owner = owner(path)?;
        if self.signature.owner.as_ref().is_some_and(|own| own.method == *name && own.is_spelled(&owner)) {
            return refuse(path, NO_RECURSION);
        }
        let callee = Callee::Associated(owner_tokens(path), name.clone(), turbofish.cloned());
        let result = self.helper_call(callee, arguments, span)?;
        if let (Object::Place(place), true) = (&result, name == "new") {
            self.learn(place, Known::Named);
        }
        Ok(result)
    }

    fn default(&mut self, path: &ExprPath, owner: Option<Type>, span: Span) -> Var {
        if owner.as_ref().is_some_and(is_spelled_out) {
            return self.define(Variable { declared_type: owner, ..Variable::temporary(span) }, Value::Zero);
        }
        let call = self.function.add_callee(Callee::Default(owner.as_ref().map(|_| owner_tokens(path))));
        let var = self.temporary(Value::Call(call, Vec::new()), span);
        self.learn(&Place::of(var), owner.map(|owner| self.known_type(&owner)).unwrap_or_default());
        var
    }
}

/// The type before the last `::`.
fn owner(path: &ExprPath) -> syn::Result<Type> {
    path.qself.as_ref().map_or_else(|| syn::parse2(owner_tokens(path)), |qualified| Ok((*qualified.ty).clone()))
}

/// The same, as the start of an expression, where rustc infers the generic arguments that are left out.
fn owner_tokens(path: &ExprPath) -> TokenStream {
    if let Some(qualified) = &path.qself {
        let ty = qualified.ty.to_token_stream();
        return quote!(<#ty>);
    }
    let segments = path.path.segments.iter().take(path.path.segments.len() - 1);
    let colon = path.path.leading_colon;
    quote!(#colon #(#segments)::*)
}
