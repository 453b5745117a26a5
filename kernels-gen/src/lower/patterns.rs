//! Bindings, destructuring and `match`.

use super::expressions::NO_ENUMS;
use super::{Lowered, Lowering, refuse};
use crate::ir::{Place, Step, Value, Var, Variable};
use crate::syntax::{check_value_type, handle_of};
use proc_macro2::Span;
use syn::spanned::Spanned;
use syn::{Expr, ExprMatch, Member, Pat, PatIdent, PatRange, PatStruct, RangeLimits, Type};

struct Arm<'a> {
    pattern: &'a Pat,
    guard: Option<&'a Expr>,
    body: &'a Expr,
}

impl Lowering {
    /// Binds an irrefutable pattern.
    pub(super) fn bind(&mut self, pattern: &Pat, source: &Place) -> Lowered {
        self.pattern(pattern, source, false).map(drop)
    }

    /// Binds the names of a `let` that has no value yet.
    pub(super) fn bind_later(&mut self, pattern: &Pat, ty: Option<&Type>) -> Lowered {
        match (pattern, ty) {
            (Pat::Type(typed), _) => {
                self.check_ascription(pattern).and_then(|()| self.bind_later(&typed.pat, Some(&typed.ty)))
            }
            (Pat::Ident(binding), _) => {
                let var = self.declare(binding.span(), ty.filter(|ty| handle_of(ty).is_none()).cloned());
                self.function.variables[var.0].name = Some(binding.ident.to_string());
                self.bindings.push((binding.ident.clone(), var));
                Ok(())
            }
            (Pat::Tuple(tuple), None) => tuple.elems.iter().try_for_each(|part| self.bind_later(part, None)),
            _ => refuse(pattern, "declare these one at a time, or give them a value here"),
        }
    }

    pub(super) fn check_ascription(&self, pattern: &Pat) -> Lowered {
        match pattern {
            Pat::Type(typed) if handle_of(&typed.ty).is_none() => Ok(check_value_type(&typed.ty)?),
            _ => Ok(()),
        }
    }

    pub(super) fn ascribe(&mut self, var: Var, declared_type: Option<Type>) -> Var {
        let variable = Variable { declared_type, ..Variable::temporary(self.function.variable(var).span) };
        self.define(variable, Value::Load(Place::of(var)))
    }

    pub(super) fn match_expression(&mut self, choice: &ExprMatch, result: Option<Var>) -> Lowered {
        let subject = self.value(&choice.expr)?;
        let mut arms = Vec::new();
        for arm in &choice.arms {
            let (pattern, guard) = match &arm.pat {
                Pat::Guard(guarded) => (&*guarded.pat, Some(&*guarded.guard)),
                pattern => (pattern, None),
            };
            // Alternatives that bind a name bind it to different places, so each becomes an arm.
            let alternatives = match pattern {
                Pat::Or(or) if binds(pattern) => or.cases.iter().collect(),
                _ => vec![pattern],
            };
            arms.extend(alternatives.into_iter().map(|pattern| Arm { pattern, guard, body: &arm.body }));
        }
        self.arms(&arms, &Place::of(subject), result)
    }

    fn arms(&mut self, arms: &[Arm], subject: &Place, result: Option<Var>) -> Lowered {
        let Some((arm, rest)) = arms.split_first() else { return Ok(()) };
        let outer = self.bindings.len();
        let fits = match (self.pattern(arm.pattern, subject, true)?, arm.guard) {
            (Some(fits), Some(guard)) => Some(self.short_circuit(fits, true, guard)?),
            (None, Some(guard)) => Some(self.value(guard)?),
            (fits, None) => fits,
        };
        let bound = self.bindings.split_off(outer);
        let body = |this: &mut Self| {
            this.bindings.extend(bound);
            this.evaluate(arm.body, result)
        };
        match fits {
            // rustc has checked that the arms are exhaustive, so the last needs no test.
            Some(fits) if !rest.is_empty() => self.branch(fits, body, |this| this.arms(rest, subject, result)),
            _ => body(self).map(|()| self.bindings.truncate(outer)),
        }
    }

    /// Binds the pattern's names, and gives the condition under which it fits if it has one.
    fn pattern(&mut self, pattern: &Pat, source: &Place, refutable: bool) -> Lowered<Option<Var>> {
        let span = pattern.span();
        let tests = match pattern {
            Pat::Wild(_) => Vec::new(),
            Pat::Paren(inner) => return self.pattern(&inner.pat, source, refutable),
            Pat::Type(typed) if handle_of(&typed.ty).is_some() => return self.pattern(&typed.pat, source, refutable),
            Pat::Type(typed) => {
                let value = self.load(source, span);
                let value = self.ascribe(value, Some((*typed.ty).clone()));
                return self.pattern(&typed.pat, &Place::of(value), refutable);
            }
            Pat::Ident(PatIdent { by_ref: Some(_), .. }) | Pat::Reference(_) => {
                return refuse(pattern, "kernels have no references; bind the value");
            }
            Pat::Ident(binding) if refutable && is_constant(binding) => {
                let name = &binding.ident;
                vec![self.compare("eq", source, &syn::parse_quote!(#name))?]
            }
            Pat::Ident(binding) => {
                self.bind_name(binding, source, refutable);
                return binding.subpat.as_ref().map_or(Ok(None), |(_, inner)| self.pattern(inner, source, refutable));
            }
            Pat::Lit(literal) => vec![self.compare("eq", source, &Expr::Lit(literal.clone()))?],
            Pat::Path(path) => vec![self.compare("eq", source, &Expr::Path(path.clone()))?],
            Pat::Range(range) => self.range_tests(range, source)?,
            Pat::Or(_) if binds(pattern) => {
                return refuse(pattern, "alternatives that bind names must be whole patterns; move the `|` outside");
            }
            Pat::Or(or) => {
                let cases = or.cases.iter().map(|case| self.pattern(case, source, refutable));
                let cases = cases.collect::<Lowered<Option<Vec<_>>>>()?;
                return Ok(cases.and_then(|cases| self.join("or", cases, span)));
            }
            Pat::Tuple(tuple) => self.parts(&Vec::from_iter(&tuple.elems), source, false, refutable)?,
            Pat::Slice(slice) => self.parts(&Vec::from_iter(&slice.elems), source, true, refutable)?,
            Pat::Struct(position) => self.position_fields(position, source, refutable)?,
            Pat::Rest(_) => return refuse(pattern, "the rest of an array cannot be bound; index the array instead"),
            _ => return refuse(pattern, NO_ENUMS),
        };
        Ok(self.join("and", tests, span))
    }

    fn range_tests(&mut self, range: &PatRange, source: &Place) -> Lowered<Vec<Var>> {
        let below = if matches!(range.limits, RangeLimits::Closed(_)) { "le" } else { "lt" };
        let start = range.start.iter().map(|start| ("ge", start));
        let end = range.end.iter().map(|end| (below, end));
        start.chain(end).map(|(operation, bound)| self.compare(operation, source, bound)).collect()
    }

    /// `Pos` is the only struct that a pattern can take apart.
    fn position_fields(&mut self, pattern: &PatStruct, source: &Place, refutable: bool) -> Lowered<Vec<Var>> {
        let position = self.load(source, pattern.span());
        let mut tests = Vec::new();
        for field in &pattern.fields {
            let Member::Named(name) = &field.member else { return refuse(pattern, NO_ENUMS) };
            let value = self.position_field(position, name)?;
            tests.extend(self.pattern(&field.pat, &Place::of(value), refutable)?);
        }
        Ok(tests)
    }

    /// Binds the parts of a tuple or an array, and gives the conditions under which they fit.
    fn parts(&mut self, parts: &[&Pat], source: &Place, is_array: bool, refutable: bool) -> Lowered<Vec<Var>> {
        let mut tests = Vec::new();
        let mut after_rest = false;
        for (index, part) in parts.iter().enumerate() {
            let step = match (part, is_array, after_rest) {
                (Pat::Rest(_), ..) => {
                    after_rest = true;
                    continue;
                }
                (_, true, true) => Step::ElementFromEnd(parts.len() - index),
                (_, true, false) => Step::Element(index),
                (_, false, false) => Step::Field(index),
                (_, false, true) => return refuse(part, "in a tuple, `..` must come last; write `_` for each field"),
            };
            tests.extend(self.pattern(part, &source.then(step), refutable)?);
        }
        Ok(tests)
    }

    fn bind_name(&mut self, binding: &PatIdent, source: &Place, refutable: bool) {
        let name = Some(binding.ident.to_string());
        let mutable = binding.mutability.is_some();
        let var = if mutable {
            self.define(Variable { mutable, ..Variable::temporary(binding.span()) }, Value::Load(source.clone()))
        } else {
            self.load(source, binding.span())
        };
        let variable = &mut self.function.variables[var.0];
        variable.name = variable.name.take().or(name);
        self.bindings.push((binding.ident.clone(), var));
        if refutable {
            self.function.match_bindings.push(binding.ident.clone());
        }
    }

    fn compare(&mut self, operation: &str, source: &Place, with: &Expr) -> Lowered<Var> {
        let operands = [self.load(source, with.span()), self.value(with)?];
        Ok(self.apply(operation, &operands, with.span()))
    }

    fn join(&mut self, operation: &str, tests: Vec<Var>, span: Span) -> Option<Var> {
        tests.into_iter().reduce(|left, right| self.apply(operation, &[left, right], span))
    }
}

/// A macro cannot resolve names, so it takes a name that starts with a capital for a constant.
fn is_constant(binding: &PatIdent) -> bool {
    binding.subpat.is_none() && binding.ident.to_string().trim_start_matches('_').starts_with(char::is_uppercase)
}

fn binds(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(binding) => !is_constant(binding),
        Pat::Paren(inner) => binds(&inner.pat),
        Pat::Or(or) => or.cases.iter().any(binds),
        Pat::Tuple(tuple) => tuple.elems.iter().any(binds),
        Pat::Slice(slice) => slice.elems.iter().any(binds),
        other => matches!(other, Pat::Struct(_)),
    }
}
