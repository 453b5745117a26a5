//! Iterators and their adaptors.
//!
//! An iterator is a tree with counted loops for leaves. Making one writes no loop. `rev`, `step_by`, `skip` and `take`
//! move down to the leaves where they can, and there only change the counter's values. So this is one loop from 6 down
//! to 0, as if it had been written that way:
//!
//! ```text
//! (0..9).map(f).step_by(2).take(4).rev()
//! ```

use super::arrays::Slice;
use super::known::Known;
use super::library::function;
use super::methods::{Turbofish, refuse_method};
use super::objects::Object;
use super::walks::Walk;
use super::{Lowered, Lowering, refuse_at};
use crate::ir::{Place, Var};
use proc_macro2::Span;
use std::rc::Rc;
use syn::Ident;

pub enum Iter {
    Counted(Walk, Items),
    /// An `Option`, as its flag and its payload.
    Once(Var, Object),
    Map(Rc<Iter>, Object),
    /// The function gives an `Option`.
    FilterMap(Rc<Iter>, Object),
    /// It ends at the function's first `None`.
    MapWhile(Rc<Iter>, Object),
    SkipWhile(Rc<Iter>, Object),
    FlatMap {
        outer: Rc<Iter>,
        function: Object,
        is_reversed: bool,
    },
    Chain(Rc<Iter>, Rc<Iter>),
    Zip(Rc<Iter>, Rc<Iter>),
    Enumerate(Rc<Iter>),
    /// A cut that could not move down to the leaves, and so counts the items.
    Cut(Rc<Iter>, Cut, Var),
    /// A `let mut` iterator, with the variable that counts the items taken from it so far.
    Resumable {
        inner: Rc<Iter>,
        taken: Var,
        /// It is borrowed, so its owner may go on with what is left.
        is_lent: bool,
    },
}

/// What a counter's values stand for.
#[derive(Clone)]
pub enum Items {
    Numbers,
    Elements(Slice),
    /// The starts of slices of this length.
    Runs(Slice, Var),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    Skip,
    Take,
    StepBy,
}

impl Iter {
    /// Whether its length is known beforehand, and any item can be computed from its number.
    pub fn is_indexed(&self) -> bool {
        match self {
            Iter::Counted(..) => true,
            Iter::Map(inner, _) | Iter::Enumerate(inner) => inner.is_indexed(),
            Iter::Zip(left, right) => left.is_indexed() && right.is_indexed(),
            _ => false,
        }
    }

    /// Whether a closure chooses its items.
    pub fn selects(&self) -> bool {
        match self {
            Iter::Counted(..) | Iter::Once(..) => false,
            Iter::FilterMap(..) | Iter::MapWhile(..) | Iter::SkipWhile(..) | Iter::FlatMap { .. } => true,
            Iter::Map(inner, _) | Iter::Enumerate(inner) | Iter::Cut(inner, ..) | Iter::Resumable { inner, .. } => {
                inner.selects()
            }
            Iter::Chain(left, right) | Iter::Zip(left, right) => left.selects() || right.selects(),
        }
    }

    /// `by_ref`
    pub fn lent(self: Rc<Iter>) -> Rc<Iter> {
        match &*self {
            &Iter::Resumable { ref inner, taken, .. } => {
                Iter::Resumable { inner: Rc::clone(inner), taken, is_lent: true }.into()
            }
            _ => self,
        }
    }
}

impl Lowering<'_> {
    /// `into_iter`
    pub(super) fn iterator(&mut self, object: &Object, span: Span) -> Lowered<Rc<Iter>> {
        Ok(Rc::new(match *object {
            Object::Iterator(ref iterator) => return Ok(Rc::clone(iterator)),
            Object::Range { start: Some(start), end, is_inclusive } => {
                Iter::Counted(self.walk(start, end, is_inclusive, span), Items::Numbers)
            }
            _ if matches!(self.known_object(object), Known::Option(_)) => {
                let (is_some, payload) = self.optional(object, span)?;
                Iter::Once(is_some, payload)
            }
            _ => {
                let slice = self.slice_of(object, span)?;
                let [start, end] = self.bounds(&slice, span);
                Iter::Counted(self.walk(start, Some(end), false, span), Items::Elements(slice))
            }
        }))
    }

    pub(super) fn resumable(&mut self, object: &Object, span: Span) -> Lowered<Object> {
        let inner = self.iterator(object, span)?;
        if let Iter::Resumable { .. } = *inner {
            return Ok(Object::Iterator(inner));
        }
        self.refuse_effects(&inner, "a `let mut` iterator", span)?;
        let taken = self.declare(span, Some(syn::parse_quote!(usize)));
        Ok(Object::Iterator(Iter::Resumable { inner, taken, is_lent: false }.into()))
    }

    /// What is left of a resumable iterator.
    pub(super) fn remainder(&mut self, inner: &Rc<Iter>, taken: Var, span: Span) -> Lowered<Rc<Iter>> {
        let taken = self.load(&Place::of(taken), span);
        self.cut(inner, Cut::Skip, taken, span)
    }

    pub(super) fn iterator_method(
        &mut self,
        receiver: &Object,
        name: &Ident,
        arguments: Vec<Object>,
        turbofish: Turbofish,
    ) -> Lowered<Object> {
        let span = name.span();
        let text = name.to_string();
        match (receiver, text.as_str(), &arguments[..]) {
            (&Object::Range { start, end, is_inclusive }, "contains", [item]) => {
                let item = self.operand(item, span)?;
                let above = start.map(|start| self.apply("le", &[start, item], span));
                let below = end.map(|end| self.apply(if is_inclusive { "le" } else { "lt" }, &[item, end], span));
                let inside = self.join("and", above.into_iter().chain(below).collect(), span);
                return Ok(Object::of(inside.unwrap_or_else(|| self.flag(true, span))));
            }
            (Object::Range { .. }, "clone", []) => return Ok(receiver.clone()),
            _ => {}
        }
        let inner = self.iterator(receiver, span)?;
        let adapted = match (text.as_str(), &arguments[..]) {
            ("clone", []) if let Iter::Resumable { inner, taken, .. } = &*inner => {
                self.remainder(inner, *taken, span)?
            }
            ("clone", []) if self.rehearse(&inner, span)?.has_effects => {
                return refuse_at(span, "a kernel cannot clone an iterator that keeps a state; write its chain twice");
            }
            ("into_iter" | "clone" | "copied" | "cloned" | "fuse", []) => inner,
            ("by_ref", []) => inner.lent(),
            ("scan", [_, _]) => {
                let source = "|this, mut state, f| this.map_while(|x| f(&mut state, x))";
                return self.expand(source, [vec![Object::Iterator(inner)], arguments].concat(), span);
            }
            ("item", [index]) if self.frame.is_library => {
                let index = self.operand(index, span)?;
                return self.item_at(&inner, index, span);
            }
            ("rev", []) => self.reversed(&inner, span)?,
            ("enumerate", []) => Iter::Enumerate(inner).into(),
            ("map", [f]) => Iter::Map(inner, f.clone()).into(),
            ("filter_map", [f]) => Iter::FilterMap(inner, f.clone()).into(),
            ("map_while", [f]) => Iter::MapWhile(inner, f.clone()).into(),
            ("filter", [test]) => Iter::FilterMap(inner, self.keeping(test, span)?).into(),
            ("take_while", [test]) => Iter::MapWhile(inner, self.keeping(test, span)?).into(),
            ("skip_while", [test]) => Iter::SkipWhile(inner, test.clone()).into(),
            ("flat_map", [f]) => Iter::FlatMap { outer: inner, function: f.clone(), is_reversed: false }.into(),
            ("flatten", []) => {
                Iter::FlatMap { outer: inner, function: function("|x| x", span), is_reversed: false }.into()
            }
            ("chain", [other]) => Iter::Chain(inner, self.iterator(other, span)?).into(),
            ("zip", [other]) => Iter::Zip(inner, self.iterator(other, span)?).into(),
            (cut @ ("skip" | "take" | "step_by"), [count]) => {
                let count = self.operand(count, span)?;
                let cut = match cut {
                    "skip" => Cut::Skip,
                    "take" => Cut::Take,
                    _ => Cut::StepBy,
                };
                self.cut(&inner, cut, count, span)?
            }
            _ => return self.consume(&inner, name, arguments, turbofish).unwrap_or_else(|| refuse_method(name)),
        };
        Ok(Object::Iterator(adapted))
    }

    /// The function that gives `Some` of the items that pass a test.
    fn keeping(&mut self, test: &Object, span: Span) -> Lowered<Object> {
        self.expand("|test| |x| test(x).then_some(x)", vec![test.clone()], span)
    }

    pub(super) fn cut(&mut self, inner: &Rc<Iter>, cut: Cut, count: Var, span: Span) -> Lowered<Rc<Iter>> {
        // A closure must also be called for the items that are left out, if it changes anything.
        if inner.is_indexed() && (cut == Cut::Take || !self.rehearse(inner, span)?.has_effects) {
            return Ok(self.cut_leaves(inner, cut, count, span));
        }
        let count = if cut == Cut::StepBy { self.apply("range_step", &[count], span) } else { count };
        Ok(Iter::Cut(Rc::clone(inner), cut, count).into())
    }

    fn cut_leaves(&mut self, iterator: &Iter, cut: Cut, count: Var, span: Span) -> Rc<Iter> {
        Rc::new(match iterator {
            Iter::Counted(walk, items) => {
                let walk = match cut {
                    Cut::Skip => self.skipped(walk.clone(), count, span),
                    Cut::Take => self.taken(walk.clone(), count, span),
                    Cut::StepBy => self.stepped(walk.clone(), count, span),
                };
                Iter::Counted(walk, items.clone())
            }
            Iter::Map(inner, function) => Iter::Map(self.cut_leaves(inner, cut, count, span), function.clone()),
            Iter::Zip(left, right) => {
                Iter::Zip(self.cut_leaves(left, cut, count, span), self.cut_leaves(right, cut, count, span))
            }
            Iter::Enumerate(inner) if cut == Cut::Take => Iter::Enumerate(self.cut_leaves(inner, cut, count, span)),
            Iter::Enumerate(inner) => {
                let pairs = self.zipped_with_numbers(inner, span);
                return self.cut_leaves(&pairs, cut, count, span);
            }
            _ => unreachable!("the iterator is indexed"),
        })
    }

    /// `enumerate` as a `zip`, whose numbers stay with their items when some are left out or the order turns.
    fn zipped_with_numbers(&mut self, inner: &Rc<Iter>, span: Span) -> Iter {
        let zero = self.size(0, span);
        let length = self.item_count(inner, span);
        let numbers = Iter::Counted(self.walk(zero, Some(length), false, span), Items::Numbers);
        Iter::Zip(numbers.into(), Rc::clone(inner))
    }

    /// The length of an indexed iterator, as a `usize`.
    pub(super) fn item_count(&mut self, iterator: &Iter, span: Span) -> Var {
        match iterator {
            // A driver must see that an array's length is a constant, or each item keeps its test for the end.
            Iter::Counted(walk @ Walk { end: Some(end), .. }, Items::Elements(_))
                if walk.literal().is_none() && self.counts_from_zero(walk) =>
            {
                let one = self.size(1, span);
                let count = self.steer("add", &[end.last, one], span);
                let any = self.steer("cast_like", &[end.nonempty, one], span);
                self.steer("mul", &[count, any], span)
            }
            Iter::Counted(walk, _) => self.walk_length(walk, span),
            Iter::Map(inner, _) | Iter::Enumerate(inner) => self.item_count(inner, span),
            Iter::Zip(left, right) => {
                let lengths = [self.item_count(left, span), self.item_count(right, span)];
                match self.exact(lengths[0]).zip(self.exact(lengths[1])) {
                    Some((left, right)) => self.size(left.min(right), span),
                    None => self.steer("min", &lengths, span),
                }
            }
            _ => unreachable!("the iterator is indexed"),
        }
    }

    pub(super) fn reversed(&mut self, iterator: &Rc<Iter>, span: Span) -> Lowered<Rc<Iter>> {
        Ok(Rc::new(match &**iterator {
            Iter::Counted(walk, items) => Iter::Counted(walk.clone().reversed(), items.clone()),
            Iter::Once(..) => return Ok(Rc::clone(iterator)),
            Iter::Map(inner, function) => Iter::Map(self.reversed(inner, span)?, function.clone()),
            Iter::FilterMap(inner, function) => Iter::FilterMap(self.reversed(inner, span)?, function.clone()),
            Iter::FlatMap { outer, function, is_reversed } => Iter::FlatMap {
                outer: self.reversed(outer, span)?,
                function: function.clone(),
                is_reversed: !is_reversed,
            },
            Iter::Chain(first, second) => Iter::Chain(self.reversed(second, span)?, self.reversed(first, span)?),
            Iter::Zip(left, right) if iterator.is_indexed() => {
                let length = self.item_count(iterator, span);
                let [left, right] = [left, right].map(|side| self.cut_leaves(side, Cut::Take, length, span));
                Iter::Zip(self.reversed(&left, span)?, self.reversed(&right, span)?)
            }
            Iter::Enumerate(inner) if inner.is_indexed() => {
                let pairs = self.zipped_with_numbers(inner, span).into();
                return self.reversed(&pairs, span);
            }
            Iter::Resumable { inner, taken, is_lent: false } => {
                let rest = self.remainder(inner, *taken, span)?;
                return self.reversed(&rest, span);
            }
            _ => return refuse_at(span, "a kernel cannot turn this iterator round; call `rev` earlier in the chain"),
        }))
    }
}
