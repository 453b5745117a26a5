//! Bindings and destructuring.

use super::known::Known;
use super::objects::Object;
use super::options::is_option;
use super::{Lowered, Lowering, refuse};
use crate::ir::{Place, Step, Value, Var, Variable, variant_name};
use crate::syntax::{check_ascription, held_type};
use proc_macro2::Span;
use std::rc::Rc;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Expr, ExprPath, Ident, Member, Pat, PatIdent, PatOr, PatRange, PatStruct, PatTuple, PatTupleStruct, Path,
    RangeLimits, Type,
};

impl Lowering<'_> {
    /// Binds an irrefutable pattern.
    pub(super) fn bind(&mut self, pattern: &Pat, subject: &Object) -> Lowered {
        self.pattern(pattern, subject, false).map(drop)
    }

    /// Binds the names of a `let` that has no value yet.
    pub(super) fn bind_later(&mut self, pattern: &Pat, ty: Option<&Type>) -> Lowered {
        match (pattern, ty) {
            (Pat::Type(typed), _) => self.bind_later(&typed.pat, Some(&typed.ty)),
            (Pat::Ident(binding), _) => {
                let var = self.declare(binding.span(), ty.and_then(held_type));
                self.function.variables[var.0].name = Some(binding.ident.to_string());
                self.bindings.push((binding.ident.clone(), Object::of(var)));
                Ok(())
            }
            (Pat::Tuple(tuple), None) => tuple.elems.iter().try_for_each(|part| self.bind_later(part, None)),
            _ => refuse(pattern, "declare these one at a time, or give them a value here"),
        }
    }

    pub(super) fn ascribe(&mut self, var: Var, declared_type: Option<Type>) -> Var {
        let variable = Variable { declared_type, ..Variable::temporary(self.function.variable(var).span) };
        self.define(variable, Value::Load(Place::of(var)))
    }

    /// The object with a type that the user gave it. One that no variable can hold has its type from its source.
    pub(super) fn ascribed(&mut self, object: &Object, ty: &Type, span: Span) -> Lowered<Object> {
        check_ascription(ty)?;
        let Some(ty) = held_type(ty).filter(|_| object.is_value()) else { return Ok(object.clone()) };
        let value = self.stored(object, span)?;
        Ok(Object::of(self.ascribe(value, Some(ty))))
    }

    /// Binds the pattern's names, and gives the condition under which it fits if it has one.
    pub(super) fn pattern(&mut self, pattern: &Pat, subject: &Object, refutable: bool) -> Lowered<Option<Var>> {
        let span = pattern.span();
        let tests = match pattern {
            Pat::Wild(_) => Vec::new(),
            Pat::Paren(inner) => return self.pattern(&inner.pat, subject, refutable),
            Pat::Reference(inner) => return self.pattern(&inner.pat, &subject.clone().dereferenced(), refutable),
            Pat::Type(typed) => {
                let subject = self.ascribed(subject, &typed.ty, span)?;
                return self.pattern(&typed.pat, &subject, refutable);
            }
            Pat::Ident(binding) if refutable && is_constant(binding) => {
                let name = &binding.ident;
                vec![self.path_test(&syn::parse_quote!(#name), subject)?]
            }
            Pat::Ident(binding) => {
                self.bind_name(binding, subject, refutable)?;
                return binding.subpat.as_ref().map_or(Ok(None), |(_, inner)| self.pattern(inner, subject, refutable));
            }
            Pat::Lit(literal) => vec![self.bound_test("eq", subject, &Expr::Lit(literal.clone()))?],
            Pat::Path(path) => vec![self.path_test(path, subject)?],
            Pat::Range(range) => self.range_tests(range, subject)?,
            Pat::Or(or) if binds(pattern) => return self.binding_alternatives(or, subject),
            Pat::Or(or) => {
                let cases = or.cases.iter().map(|case| self.pattern(case, subject, refutable));
                let cases = cases.collect::<Lowered<Option<Vec<_>>>>()?;
                return Ok(cases.and_then(|cases| self.join("or", cases, span)));
            }
            Pat::Tuple(tuple) => {
                self.show_tuple(tuple, subject);
                self.fields(&Vec::from_iter(&tuple.elems), subject, &Step::Field, refutable)?
            }
            Pat::Slice(slice) => self.elements(&Vec::from_iter(&slice.elems), subject, span, refutable)?,
            Pat::Struct(named) => self.named_fields(named, subject, refutable)?,
            Pat::TupleStruct(unnamed) => self.unnamed_fields(unnamed, subject, refutable)?,
            _ => return refuse(pattern, "kernels do not have this pattern; write it out"),
        };
        Ok(self.join("and", tests, span))
    }

    /// Tells rustc what the pattern shows, since it may not know yet what a `None` would hold.
    fn show_tuple(&mut self, pattern: &PatTuple, subject: &Object) {
        if let Object::Place(place) = subject
            && self.known_place(place) == Known::Nothing
            && !pattern.elems.iter().any(is_rest)
            && self.known.values().any(|known| *known == Known::Option(Box::default()))
        {
            let fields = pattern.elems.iter().map(|_| quote::quote!(_));
            let value = self.load(place, pattern.span());
            self.ascribe(value, Some(syn::parse_quote!((#(#fields,)*))));
        }
    }

    fn range_tests(&mut self, range: &PatRange, subject: &Object) -> Lowered<Vec<Var>> {
        let below = if matches!(range.limits, RangeLimits::Closed(_)) { "le" } else { "lt" };
        let start = range.start.iter().map(|start| ("ge", start));
        let end = range.end.iter().map(|end| (below, end));
        start.chain(end).map(|(operation, bound)| self.bound_test(operation, subject, bound)).collect()
    }

    fn bound_test(&mut self, operation: &str, subject: &Object, bound: &Expr) -> Lowered<Var> {
        let operands = [self.operand(subject, bound.span())?, self.value(bound)?];
        Ok(self.apply(operation, &operands, bound.span()))
    }

    /// A constant or a variant without fields. Comparing with the value is right for both, and the tag alone is quicker.
    fn path_test(&mut self, path: &ExprPath, subject: &Object) -> Lowered<Var> {
        let span = path.span();
        // After `use Border::*`, a `None` may be the user's.
        if is_option(&path.path)
            && !matches!(subject, Object::Optional(..))
            && !matches!(self.known_object(subject), Known::Option(_))
        {
            return self.is_variant(subject, &path.path.clone().into(), span);
        }
        if is_option(&path.path) {
            let (is_some, _) = self.optional(subject, span)?;
            return Ok(self.apply("not", &[is_some], span));
        }
        if let Some(test) = self.ordering_test(subject, &variant_name(&path.path), span) {
            return Ok(test);
        }
        if is_surely_variant(&path.path) {
            return self.is_variant(subject, &path.path.clone().into(), span);
        }
        let is_number = matches!(self.known_object(subject), Known::Primitive | Known::Integer);
        self.bound_test(if is_number { "eq" } else { "matches" }, subject, &Expr::Path(path.clone()))
    }

    pub(super) fn is_variant(&mut self, subject: &Object, path: &Rc<Path>, span: Span) -> Lowered<Var> {
        let test = self.part(subject, Step::Is(Rc::clone(path)), span)?;
        self.operand(&test, span)
    }

    fn named_fields(&mut self, pattern: &PatStruct, subject: &Object, refutable: bool) -> Lowered<Vec<Var>> {
        let span = pattern.span();
        let path = Rc::new(pattern.path.clone());
        let is_position = self.known_object(subject) == Known::Pos;
        let mut tests = Vec::new();
        if refutable && !is_position {
            tests.push(self.is_variant(subject, &path, span)?);
        }
        for field in &pattern.fields {
            let part = match &field.member {
                Member::Named(name) if is_position => self.position_field(subject, name)?,
                member => self.part(subject, Step::Payload(Rc::clone(&path), member.clone()), span)?,
            };
            tests.extend(self.pattern(&field.pat, &part, refutable)?);
        }
        Ok(tests)
    }

    fn unnamed_fields(&mut self, pattern: &PatTupleStruct, subject: &Object, refutable: bool) -> Lowered<Vec<Var>> {
        let span = pattern.span();
        let parts = Vec::from_iter(&pattern.elems);
        if is_option(&pattern.path) {
            let (is_some, payload) = self.optional(subject, span)?;
            return Ok(
                [vec![is_some], self.fields(&parts, &Object::Tuple(vec![payload]), &Step::Field, true)?].concat()
            );
        }
        super::structs::refuse_results(&pattern.path)?;
        let path = Rc::new(pattern.path.clone());
        let test = if refutable { vec![self.is_variant(subject, &path, span)?] } else { Vec::new() };
        let step = |index: usize| Step::Payload(Rc::clone(&path), index.into());
        Ok([test, self.fields(&parts, subject, &step, refutable)?].concat())
    }

    /// Binds numbered fields, and gives the conditions under which they fit.
    fn fields(
        &mut self,
        parts: &[&Pat],
        subject: &Object,
        step: &dyn Fn(usize) -> Step,
        refutable: bool,
    ) -> Lowered<Vec<Var>> {
        let mut tests = Vec::new();
        let mut skipped = 0;
        for (index, part) in parts.iter().enumerate() {
            match (part, self.known_object(subject)) {
                (Pat::Rest(_), _) if index + 1 == parts.len() => {}
                (Pat::Rest(_), Known::Tuple(all)) => skipped = all.len() as isize - parts.len() as isize,
                (Pat::Rest(_), _) => return refuse(part, "here `..` must come last; write `_` for each field"),
                _ => {
                    let field = self.part(subject, step(index.saturating_add_signed(skipped)), part.span())?;
                    tests.extend(self.pattern(part, &field, refutable)?);
                }
            }
        }
        Ok(tests)
    }

    fn elements(&mut self, parts: &[&Pat], subject: &Object, span: Span, refutable: bool) -> Lowered<Vec<Var>> {
        let rest = parts.iter().position(|part| is_rest(part));
        let mut tests = Vec::new();
        if let Object::Slice(slice) = subject {
            let length = self.length(slice, span);
            let fixed = self.size((parts.len() - usize::from(rest.is_some())) as i128, span);
            tests.push(self.apply(if rest.is_some() { "ge" } else { "eq" }, &[length, fixed], span));
        }
        for (index, part) in parts.iter().enumerate() {
            let from_end = rest.is_some_and(|rest| rest < index).then_some(parts.len() - index);
            match part {
                Pat::Rest(_) => {}
                Pat::Ident(binding) if is_rest(part) => {
                    let middle = self.rest(subject, [index, parts.len() - index - 1], span)?;
                    self.bind_name(binding, &middle, refutable)?;
                }
                _ => {
                    let element = self.pattern_element(subject, index, from_end, span)?;
                    tests.extend(self.pattern(part, &element, refutable)?);
                }
            }
        }
        Ok(tests)
    }

    /// A slice may be too short for its pattern, which is then not a fault.
    fn pattern_element(
        &mut self,
        subject: &Object,
        index: usize,
        from_end: Option<usize>,
        span: Span,
    ) -> Lowered<Object> {
        let Object::Slice(slice) = subject else {
            return self.part(subject, from_end.map_or(Step::Element(index), Step::ElementFromEnd), span);
        };
        let get = if slice.is_mutable { "get_mut" } else { "get" };
        let index = from_end.map_or(index.to_string(), |back| format!("this.len().wrapping_sub({back})"));
        let element = self.expand(&format!("|this| this.{get}({index})"), vec![subject.clone()], span)?;
        Ok(self.optional(&element, span)?.1)
    }

    /// What `rest @ ..` binds, between this many elements. That of an array is an array, if its length shows.
    fn rest(&mut self, subject: &Object, [before, after]: [usize; 2], span: Span) -> Lowered<Object> {
        if let (Object::Place(place), Some(length)) = (subject, self.known_object(subject).length()) {
            let element = |index| Object::Place(place.then(Step::Element(index)));
            return self.array(&Vec::from_iter((before..length.saturating_sub(after)).map(element)), span);
        }
        let copy = self.snapshot(subject.clone(), span);
        let slice = self.slice_of(&copy, span)?;
        Ok(Object::Slice(self.middle(&slice, [before, after], span)))
    }

    /// Each name gets its value from the first alternative that fits.
    fn binding_alternatives(&mut self, or: &PatOr, subject: &Object) -> Lowered<Option<Var>> {
        let span = or.span();
        let outer = self.bindings.len();
        let mut chosen: Vec<(Ident, Var)> = Vec::new();
        let mut tests = Vec::new();
        for case in or.cases.iter().rev() {
            let fits = self.pattern(case, subject, true)?.unwrap_or_else(|| self.flag(true, span));
            for (name, object) in self.bindings.split_off(outer) {
                let value = self.stored(&object, name.span())?;
                match chosen.iter().find(|(own, _)| *own == name) {
                    Some(&(_, var)) => self.when(fits, |this| this.deliver(&Object::of(value), Some(var), span))?,
                    None => chosen.push((name, self.mutable_copy(value, span))),
                }
            }
            tests.push(fits);
        }
        self.bindings.extend(chosen.into_iter().map(|(name, var)| (name, Object::of(var))));
        Ok(self.join("or", tests, span))
    }

    fn bind_name(&mut self, binding: &PatIdent, subject: &Object, refutable: bool) -> Lowered {
        let span = binding.span();
        let object = match subject.clone() {
            subject if binding.by_ref.is_some() && binding.mutability.is_some() => self.borrowed(subject, span)?,
            Object::Place(place) if binding.mutability.is_none() => Object::of(self.load(&place, span)),
            subject if binding.mutability.is_none() => subject,
            subject @ (Object::Iterator(_) | Object::Range { .. }) => self.resumable(&subject, span)?,
            subject @ (Object::Borrowed(_) | Object::Slice(_) | Object::Closure(_)) => subject,
            subject => {
                let value = self.stored(&subject, span)?;
                Object::of(self.mutable_copy(value, span))
            }
        };
        if let Object::Place(place) = &object
            && let Some(var) = place.variable().filter(|_| !self.frame.is_library)
        {
            self.function.variables[var.0].name.get_or_insert_with(|| binding.ident.to_string());
        }
        self.bindings.push((binding.ident.clone(), object));
        if refutable && !self.frame.is_library {
            self.function.match_bindings.push(binding.ident.clone());
        }
        Ok(())
    }
}

/// The patterns that each become an arm. A guard is tried for each of them, with the names that it binds.
pub fn alternatives(pattern: &Pat) -> Vec<&Pat> {
    match pattern {
        Pat::Or(or) if binds(pattern) => or.cases.iter().collect(),
        _ => vec![pattern],
    }
}

/// `..` or `rest @ ..`
pub fn is_rest(part: &Pat) -> bool {
    matches!(part, Pat::Rest(_))
        || matches!(part, Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) if is_rest(inner))
}

/// A macro cannot resolve names, so it takes a name that starts with a capital for a constant.
fn is_constant(binding: &PatIdent) -> bool {
    binding.subpat.is_none() && binding.ident.to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

/// `Type::CamelCase`, which by convention is no constant.
pub fn is_surely_variant(path: &Path) -> bool {
    let owner = path.segments.iter().nth_back(1).map(|owner| owner.ident.to_string());
    is_camel_case(path) && owner.is_some_and(|owner| owner.starts_with(char::is_uppercase))
}

pub fn is_camel_case(path: &Path) -> bool {
    let name = variant_name(path);
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

/// Whether one of the pattern's bindings passes the test.
fn any_binding(pattern: &Pat, test: fn(&PatIdent) -> bool) -> bool {
    struct Search(fn(&PatIdent) -> bool, bool);
    impl VisitMut for Search {
        fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
            self.1 |= self.0(binding);
            visit_mut::visit_pat_ident_mut(self, binding);
        }
    }
    let mut search = Search(test, false);
    search.visit_pat_mut(&mut pattern.clone());
    search.1
}

fn binds(pattern: &Pat) -> bool {
    any_binding(pattern, |binding| !is_constant(binding))
}

pub fn borrows_mutably(pattern: &Pat) -> bool {
    any_binding(pattern, |binding| binding.by_ref.is_some() && binding.mutability.is_some())
}

/// Whether alternatives bind names below the top of the pattern.
pub fn has_inner_alternatives(pattern: &Pat) -> bool {
    struct Search(bool);
    impl VisitMut for Search {
        fn visit_pat_or_mut(&mut self, or: &mut PatOr) {
            self.0 |= or.cases.iter().any(binds);
        }
    }
    let mut search = Search(false);
    search.visit_pat_mut(&mut pattern.clone());
    search.0
}
