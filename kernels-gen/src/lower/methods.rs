//! Decides whose method a call means, from its name and from what is known of its receiver.

use super::arrays::is_array_method;
use super::calls::NO_RECURSION;
use super::checked::{CHECKED, PRIVATE};
use super::expressions::bare;
use super::known::Known;
use super::library::find;
use super::macros::message_text;
use super::objects::Object;
use super::options::is_option_method;
use super::orderings::is_ordering_method;
use super::{Lowered, Lowering, refuse};
use crate::ir::{Callee, Value};
use crate::operations;
use crate::syntax::RECEIVER;
use syn::spanned::Spanned;
use syn::{AngleBracketedGenericArguments, Expr, ExprMethodCall, GenericArgument, Ident, Type};

pub type Turbofish<'a> = Option<&'a AngleBracketedGenericArguments>;

/// The standard methods whose names a user's type is likely to have too. They are its own if the type is named.
const COMMON_NAMES: &str = "and or xor zip take replace insert filter flatten first last get get_mut is_empty reverse";

fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|own| own == name)
}

pub fn type_argument(turbofish: Turbofish) -> Option<Type> {
    let ty =
        |argument: &GenericArgument| if let GenericArgument::Type(ty) = argument { Some(ty.clone()) } else { None };
    turbofish?.args.iter().find_map(ty)
}

impl Lowering<'_> {
    pub(super) fn method_call(&mut self, call: &ExprMethodCall, is_used: bool) -> Lowered<Object> {
        let name = &call.method;
        let span = name.span();
        let is_own = matches!(bare(&call.receiver), Expr::Path(path) if path.path.is_ident(RECEIVER));
        if is_own && self.signature.owner.as_ref().is_some_and(|owner| owner.method == *name) {
            return refuse(name, NO_RECURSION);
        }
        let receiver = self.locate(&call.receiver)?;
        if let (true, Some(message)) = (name == "expect", call.args.first().and_then(message_text)) {
            let receiver = self.snapshot(receiver, span);
            let (is_some, payload) = self.optional(&receiver, span)?;
            self.ensure(is_some, message, span);
            return Ok(payload);
        }
        // An array's `contains` takes a reference, so one that is given a value is a user's.
        let takes_value = !matches!(call.args.first().map(bare), Some(Expr::Reference(_)));
        if name == "contains" && takes_value && self.known_object(&receiver).is_named() {
            let arguments = self.objects(&call.args)?;
            return self.users_method(receiver, name, arguments, None);
        }
        // Rust copies a number before it evaluates the arguments, which may assign to it.
        let is_numbers = operations::method(&name.to_string()).is_some_and(|own| own.operands == call.args.len() + 1);
        let is_copied = is_numbers && is_used && name != "len" && self.known_object(&receiver) != Known::Struct;
        let receiver = if is_copied { self.snapshot(receiver, bare(&call.receiver).span()) } else { receiver };
        let arguments = self.objects(&call.args)?;
        self.method(receiver, name, arguments, call.turbofish.as_ref(), is_used)
    }

    pub(super) fn method(
        &mut self,
        receiver: Object,
        name: &Ident,
        arguments: Vec<Object>,
        turbofish: Turbofish,
        is_used: bool,
    ) -> Lowered<Object> {
        let span = name.span();
        let text = &name.to_string();
        let known = self.known_object(&receiver);
        let is_callable = matches!(arguments[..], [Object::Closure(_) | Object::Path(_)]);
        let is_changeable = match &receiver {
            Object::Place(place) => self.is_mutable(place),
            other => matches!(other, Object::Borrowed(_) | Object::Slice(_)),
        };
        match (text.as_str(), &arguments[..]) {
            _ if matches!(receiver, Object::Iterator(_) | Object::Range { .. }) => {
                self.iterator_method(&receiver, name, arguments, turbofish)
            }
            ("clone" | "to_owned", []) => Ok(self.snapshot(receiver.dereferenced(), span)),
            ("cmp" | "total_cmp" | "partial_cmp", [other]) => self.ordering(name, &receiver, other),
            ("into", []) => {
                let source = self.operand(&receiver, span)?;
                Ok(Object::of(self.converted_into(source, None, span)))
            }
            _ if known == Known::Struct => self.users_method(receiver, name, arguments, turbofish),
            _ if known == Known::Named && is_among(text, COMMON_NAMES) && !self.frame.is_library => {
                self.users_method(receiver, name, arguments, turbofish)
            }
            _ if matches!(known, Known::Image(_)) => self.image_method(&receiver, name, &arguments),
            ("then_some", [payload]) => Ok(Object::Optional(self.operand(&receiver, span)?, payload.clone().into())),
            ("then", [_]) if is_callable && !matches!(receiver, Object::Ordering { .. }) => {
                let source = "|flag, f| { let mut x; if flag { x = f(); } flag.then_some(x) }";
                self.expand(source, [vec![receiver.dereferenced()], arguments].concat(), span)
            }
            ("reverse", []) if is_changeable => self.array_method(receiver, name, arguments),
            _ if is_ordering_method(text) => self.ordering_method(&receiver, name, arguments),
            ("iter" | "into_iter" | "iter_mut", []) if matches!(known, Known::Option(_)) => {
                let option = if name == "iter_mut" {
                    self.borrowed(receiver, span)?
                } else {
                    self.snapshot(receiver.dereferenced(), span)
                };
                self.iterator(&option, span).map(Object::Iterator)
            }
            ("map", [function]) if !matches!(known, Known::Option(_)) => self.container_map(&receiver, function, span),
            _ if is_option_method(text) && !matches!(known, Known::Array(..)) => {
                self.option_method(receiver, name, arguments)
            }
            _ if is_array_method(text, arguments.len()) => self.array_method(receiver, name, arguments),
            ("min" | "max", [_]) if matches!(known, Known::Array(..) | Known::Tuple(_) | Known::Option(_)) => {
                self.extreme(name, [vec![receiver.dereferenced()], arguments].concat())
            }
            _ => self.number_or_users_method(receiver, name, arguments, turbofish, is_used),
        }
    }

    /// `min` or `max` of any two values that are ordered. Of equal ones, `min` gives the first and `max` the second.
    pub(super) fn extreme(&mut self, name: &Ident, pair: Vec<Object>) -> Lowered<Object> {
        let source =
            if name == "min" { "|a, b| if b < a { b } else { a }" } else { "|a, b| if b < a { a } else { b }" };
        self.expand(source, pair, name.span())
    }

    fn number_or_users_method(
        &mut self,
        receiver: Object,
        name: &Ident,
        arguments: Vec<Object>,
        turbofish: Turbofish,
        is_used: bool,
    ) -> Lowered<Object> {
        let span = name.span();
        let text = &name.to_string();
        let is_plain = self.known_object(&receiver).is_plain() || self.frame.is_library;
        if let Some(source) = find(CHECKED, text).or(find(PRIVATE, text).filter(|_| self.frame.is_library)) {
            let arguments = [receiver].into_iter().chain(arguments).map(Object::dereferenced).collect();
            return self.expand(source, arguments, span);
        }
        let operation = operations::method(text).filter(|own| !is_among(own.name, "width height depth from_bits"));
        match (text.as_str(), operation) {
            ("cast", _) if arguments.is_empty() => {
                let operand = self.operand(&receiver, span)?;
                Ok(Object::of(self.converted("cast", operand, type_argument(turbofish), span)))
            }
            ("sin_cos", _) => self.expand("|angle| (angle.sin(), angle.cos())", vec![receiver.dereferenced()], span),
            // A number's method has no effect, so one whose result is dropped must be a user's.
            (_, Some(operation)) if operation.operands == arguments.len() + 1 && (is_used || is_plain) => {
                let operands = [&receiver].into_iter().chain(&arguments).map(|operand| self.operand(operand, span));
                let operands = operands.collect::<Lowered<Vec<_>>>()?;
                let result = self.numbers_method(name, operation, &operands);
                if text.starts_with("wrapping_") {
                    // `0u8.wrapping_sub(1)` is 255, where the interval would say -1.
                    self.function.variables[result.0].interval = None;
                }
                Ok(Object::of(result))
            }
            (_, Some(_)) if is_plain => refuse(name, format!("`{name}` does not take this number of arguments")),
            _ if is_plain || is_among(text, "try_into to_vec collect") => refuse_method(name),
            _ => self.users_method(receiver, name, arguments, turbofish),
        }
    }

    fn users_method(
        &mut self,
        receiver: Object,
        name: &Ident,
        arguments: Vec<Object>,
        turbofish: Turbofish,
    ) -> Lowered<Object> {
        let receiver = match receiver {
            Object::Place(place) if self.is_mutable(&place) => Object::Borrowed(place),
            other => other,
        };
        let callee = Callee::Method(name.clone(), turbofish.cloned());
        self.helper_call(callee, &[vec![receiver], arguments].concat(), name.span())
    }

    fn image_method(&mut self, image: &Object, name: &Ident, arguments: &[Object]) -> Lowered<Object> {
        let span = name.span();
        let operands = [image].into_iter().chain(arguments).map(|operand| self.operand(operand, span));
        let mut operands = operands.collect::<Lowered<Vec<_>>>()?;
        let operation = match (name.to_string().as_str(), operands.len()) {
            ("center", 1) | ("get", 2) | ("at", 3) | ("at3", 4) => operations::named("read"),
            (size @ ("width" | "height" | "depth"), 1) => operations::named(size),
            ("center" | "get" | "at" | "at3", _) => {
                return refuse(name, format!("`{name}` does not take this number of arguments"));
            }
            _ => return refuse_method(name),
        };
        operands.resize_with(operation.operands, || self.integer(0, None, span));
        Ok(Object::of(self.temporary(Value::Apply(operation, operands), span)))
    }
}

pub fn refuse_method<T>(name: &Ident) -> Lowered<T> {
    let remedy = match name.to_string().as_str() {
        "try_into" | "try_from" => "convert with `as`",
        "collect" | "to_vec" => "there is no heap, so build an array with `map` or `std::array::from_fn`",
        "select_nth_unstable" => "use `sort_unstable`, of which only the steps that matter are compiled",
        _ => "write it as a `#[helper]` function",
    };
    refuse(name, format!("kernels have no method `{name}`; {remedy}"))
}
