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
use crate::ir::{Callee, Place, Value, Var, assigned};
use crate::operations;
use crate::syntax::RECEIVER;
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{AngleBracketedGenericArguments, Expr, ExprMethodCall, GenericArgument, Ident, Type};

pub type Turbofish<'a> = Option<&'a AngleBracketedGenericArguments>;

/// The standard methods whose names a user's type is likely to have too. They are its own if the type is named.
const COMMON_NAMES: &str = "and or xor zip take replace insert filter flatten";

/// The same for arrays. The runtime has these as helpers too, so the search for a user's method also finds an array's.
const ARRAYS_OR_USERS: &str = "len is_empty first last get contains fill swap reverse";

/// What the code around a call shows.
#[derive(Clone, Copy)]
pub struct Usage {
    is_used: bool,
    /// The receiver as it was before the arguments were evaluated, if they assign to it.
    before: Option<Var>,
}

impl Usage {
    pub const PLAIN: Usage = Usage { is_used: true, before: None };
}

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
            let receiver = self.snapshot(receiver.dereferenced(), span);
            let (is_some, payload) = self.optional(&receiver, span)?;
            self.ensure(is_some, message, span);
            return Ok(payload);
        }
        let start = self.function.body.len();
        let arguments = self.objects(&call.args)?;
        let before = self.value_before(&receiver, start, bare(&call.receiver).span());
        let turbofish = call.turbofish.as_ref();
        if is_among(&name.to_string(), ARRAYS_OR_USERS)
            && matches!(receiver, Object::Place(_) | Object::Borrowed(_) | Object::Path(_))
            && matches!(self.known_object(&receiver), Known::Nothing | Known::Named)
            && !self.frame.is_library
        {
            return match self.is_used_as_array(&call.receiver) && is_array_method(&name.to_string(), arguments.len()) {
                true => self.array_method(receiver, name, arguments),
                false => self.users_method(receiver, name, arguments, turbofish, before),
            };
        }
        self.method(receiver, name, arguments, turbofish, Usage { is_used, before })
    }

    /// Rust copies a receiver that goes by value before it evaluates the arguments, whose statements begin at `start`.
    fn value_before(&mut self, receiver: &Object, start: usize, span: Span) -> Option<Var> {
        let (Object::Place(place) | Object::Borrowed(place)) = receiver else { return None };
        assigned(&self.function.body[start..]).get(&place.variable()?)?;
        let arguments = self.function.body.split_off(start);
        let before = self.load(place, span);
        self.function.body.extend(arguments);
        Some(before)
    }

    pub(super) fn method(
        &mut self,
        receiver: Object,
        name: &Ident,
        arguments: Vec<Object>,
        turbofish: Turbofish,
        usage: Usage,
    ) -> Lowered<Object> {
        let span = name.span();
        let text = &name.to_string();
        let by_value = usage.before.map_or(receiver.clone().dereferenced(), Object::of);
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
            ("to_owned", []) if matches!(receiver, Object::Slice(_)) => refuse_method(name),
            ("clone" | "to_owned", []) => Ok(self.snapshot(receiver.dereferenced(), span)),
            ("cmp" | "total_cmp" | "partial_cmp", [other]) => self.ordering(name, &receiver, other),
            ("into", []) => {
                let source = self.operand(&receiver, span)?;
                Ok(Object::of(self.converted_into(source, None, span)))
            }
            _ if known == Known::Struct => self.users_method(receiver, name, arguments, turbofish, usage.before),
            _ if known == Known::Named && is_among(text, COMMON_NAMES) && !self.frame.is_library => {
                self.users_method(receiver, name, arguments, turbofish, usage.before)
            }
            _ if matches!(known, Known::Image(_)) => self.image_method(&receiver, name, &arguments),
            ("then_some", [payload]) => Ok(Object::Optional(self.operand(&by_value, span)?, payload.clone().into())),
            ("then", [_]) if is_callable && !matches!(receiver, Object::Ordering { .. }) => {
                let source = "|flag, f| { let mut x; if flag { x = f(); } flag.then_some(x) }";
                self.expand(source, [vec![receiver.dereferenced()], arguments].concat(), span)
            }
            // A number has these too, and gives a result.
            ("rotate_left" | "rotate_right", [_])
                if is_changeable && (!usage.is_used || matches!(known, Known::Array(..))) =>
            {
                self.array_method(receiver, name, arguments)
            }
            ("rotate_left" | "rotate_right", [_]) => {
                self.number_or_users_method(receiver, name, arguments, turbofish, usage)
            }
            ("reverse", []) if is_changeable => self.array_method(receiver, name, arguments),
            ("then", [next]) if self.known_object(next).is_named() => {
                self.users_method(receiver, name, arguments, turbofish, usage.before)
            }
            _ if is_ordering_method(text) => self.ordering_method(&by_value, name, arguments),
            ("iter" | "into_iter" | "iter_mut", []) if matches!(known, Known::Option(_)) => {
                let option = if name == "iter_mut" {
                    self.borrowed(receiver, span)?
                } else {
                    self.snapshot(receiver.dereferenced(), span)
                };
                self.iterator(&option, span).map(Object::Iterator)
            }
            ("map", [_]) if !is_callable => self.users_method(receiver, name, arguments, turbofish, usage.before),
            ("map", [function]) if !matches!(known, Known::Option(_)) => self.container_map(&receiver, function, span),
            _ if is_option_method(text) && !matches!(known, Known::Array(..)) => {
                self.option_method(receiver, &by_value, name, arguments)
            }
            _ if is_array_method(text, arguments.len()) => self.array_method(receiver, name, arguments),
            ("min" | "max", [_]) if matches!(known, Known::Array(..) | Known::Tuple(_) | Known::Option(_)) => {
                self.extreme(name, [vec![by_value], arguments].concat())
            }
            _ => self.number_or_users_method(receiver, name, arguments, turbofish, usage),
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
        Usage { is_used, before }: Usage,
    ) -> Lowered<Object> {
        let span = name.span();
        let text = &name.to_string();
        let by_value = before.map_or(receiver.clone(), Object::of);
        let is_plain = self.known_object(&receiver).is_plain() || self.frame.is_library;
        if let Some(source) = find(CHECKED, text).or(find(PRIVATE, text).filter(|_| self.frame.is_library)) {
            let arguments = [by_value].into_iter().chain(arguments).map(Object::dereferenced).collect();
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
                let operands = [&by_value].into_iter().chain(&arguments).map(|operand| self.operand(operand, span));
                let operands = operands.collect::<Lowered<Vec<_>>>()?;
                let result = self.numbers_method(name, operation, &operands);
                if text.starts_with("wrapping_") {
                    // `0u8.wrapping_sub(1)` is 255, where the interval would say -1.
                    self.function.variables[result.0].interval = None;
                }
                let Some(place) = self.changeable_by_method(&receiver) else { return Ok(Object::of(result)) };
                let old = self.load(&place, span);
                let value = self.written_back(result, vec![(0, place, old)], span);
                Ok(Object::of(value))
            }
            (_, Some(_)) if is_plain => refuse(name, format!("`{name}` does not take this number of arguments")),
            _ if is_plain || is_among(text, "try_into to_vec collect") => refuse_method(name),
            _ => self.users_method(receiver, name, arguments, turbofish, before),
        }
    }

    /// Where a method with a number's name may be a user's that takes `&mut self`.
    ///
    /// Taking every receiver for such a one would hide its arithmetic from the passes. The rest are found by rustc, since
    /// their result has the wrong type. That leaves a closure, whose result may be dropped unseen.
    fn changeable_by_method(&self, receiver: &Object) -> Option<Place> {
        let (Object::Place(place) | Object::Borrowed(place)) = receiver else { return None };
        let known = self.known_place(place);
        let is_open = known.is_named() || known == Known::Nothing && self.frame.is_closure;
        (is_open && !self.frame.is_library && self.is_mutable(place)).then(|| place.clone())
    }

    fn users_method(
        &mut self,
        receiver: Object,
        name: &Ident,
        arguments: Vec<Object>,
        turbofish: Turbofish,
        before: Option<Var>,
    ) -> Lowered<Object> {
        let receiver = match receiver {
            Object::Place(place) if self.is_mutable(&place) => Object::Borrowed(place),
            other => other,
        };
        let callee = Callee::Method(name.clone(), turbofish.cloned());
        self.helper_call_on(callee, before, &[vec![receiver], arguments].concat(), name.span())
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
        "collect" | "to_vec" | "to_owned" => "there is no heap, so build an array with `map` or `std::array::from_fn`",
        "to_string" => "there is no heap and no text, so use numbers",
        "select_nth_unstable" => "use `sort_unstable`, of which only the steps that matter are compiled",
        _ => "write it as a `#[helper]` function",
    };
    refuse(name, format!("kernels have no method `{name}`; {remedy}"))
}
