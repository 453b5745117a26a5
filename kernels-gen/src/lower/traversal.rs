//! Writes the loops of an iterator.
//!
//! Each adaptor wraps the code that takes its items, so a chain becomes the nest of loops and branches that one would
//! write by hand. `zip` alone needs an item on demand, which it computes from the item's number.

use super::iterators::{Cut, Items, Iter};
use super::known::Known;
use super::loops::Numbering;
use super::objects::Object;
use super::walks::Progression;
use super::{Lowered, Lowering, refuse_at};
use crate::ir::{Label, Place, Stmt, Var, walk};
use proc_macro2::Span;
use std::rc::Rc;

/// A `zip` of fewer items goes through them all, even if their partners end first.
const LONGEST_RUN_OUT: i128 = 32;

/// Takes each item, with its number if that was asked for. It is called once for each place where items arise.
pub type Sink<'s, 'a> = &'s mut dyn FnMut(&mut Lowering<'a>, Object, Option<Var>) -> Lowered;

/// What writing an iterator's loops shows of it.
pub struct Rehearsal {
    /// Its closures assign to variables from outside.
    pub has_effects: bool,
    /// A bound on the number of items, if its loops are literal.
    pub most: Option<i128>,
    pub item: Known,
    /// A variable can hold an item.
    pub gives_values: bool,
}

impl<'a> Lowering<'a> {
    /// Writes the loops into a copy of the function, which is then dropped.
    pub(super) fn rehearse(&self, iterator: &Iter, span: Span) -> Lowered<Rehearsal> {
        let mut copy = self.clone();
        copy.trips.clear();
        let mut rehearsal = Rehearsal { has_effects: false, most: Some(0), item: Known::Nothing, gives_values: true };
        let (statements, _) = copy.nested(|this| {
            this.each(iterator, false, span, &mut |this, item, _| {
                let trips = this.trips.iter().try_fold(1i128, |all, &trips| all.checked_mul(trips?));
                rehearsal.most = rehearsal.most.zip(trips).and_then(|(before, trips)| before.checked_add(trips));
                rehearsal.item = this.known_object(&item);
                rehearsal.gives_values &= item.is_value();
                Ok(())
            })
        })?;
        let is_outer = |place: &Place| place.variable().is_some_and(|var| var.0 < self.function.variables.len());
        rehearsal.has_effects =
            walk(&statements).into_iter().any(|own| matches!(own, Stmt::Assign(place, _) if is_outer(place)));
        Ok(rehearsal)
    }

    /// Refuses an iterator whose items may be computed more than once, if that would show.
    pub(super) fn refuse_effects(&self, iterator: &Iter, what: &str, span: Span) -> Lowered {
        let rehearsal = self.rehearse(iterator, span)?;
        // A write to one item could change which are chosen the next time.
        if !rehearsal.gives_values && iterator.selects() {
            return refuse_at(span, format!("in a kernel, {what} cannot filter `&mut`s or slices; use a `for` loop"));
        }
        if rehearsal.has_effects {
            return refuse_at(
                span,
                format!("in a kernel, {what} cannot have closures that change a variable; use a `for` loop"),
            );
        }
        Ok(())
    }

    pub(super) fn each(&mut self, iterator: &Iter, is_numbered: bool, span: Span, sink: Sink<'_, 'a>) -> Lowered {
        match iterator {
            Iter::Counted(walk, items) => {
                let numbering = match items {
                    _ if !is_numbered => Numbering::None,
                    Items::Elements(_) if self.counts_from_zero(walk) => Numbering::Counter,
                    _ => Numbering::Separate,
                };
                self.counted(walk, numbering, span, |this, value, number| {
                    if let Items::Elements(_) = items {
                        let index = &mut this.function.variables[value.0];
                        index.declared_type = Some(syn::parse_quote!(usize));
                        index.interval.get_or_insert((0, i32::MAX.into()));
                    }
                    let item = this.item_for(items, value, span);
                    sink(this, item, number)
                })
            }
            Iter::Map(inner, function) => self.each(inner, is_numbered, span, &mut |this, item, number| {
                let item = this.invoke(function, vec![item], span)?;
                sink(this, item, number)
            }),
            Iter::Enumerate(inner) => self.each(inner, true, span, &mut |this, item, number| {
                sink(this, Object::Tuple(vec![Object::of(number.expect("it was asked for")), item]), number)
            }),
            Iter::Zip(left, right) => self.each_pair(left, right, span, sink),
            Iter::MapWhile(inner, function) => self.until(|this, stop| {
                this.each(inner, is_numbered, span, &mut |this, item, number| {
                    let option = this.invoke(function, vec![item], span)?;
                    let (is_some, payload) = this.optional(&option, span)?;
                    this.unless(is_some, |this| this.leave(stop))?;
                    sink(this, payload, number)
                })
            }),
            &Iter::Cut(ref inner, Cut::Take, count) => self.each_of_first(inner, count, span, sink),
            _ if is_numbered => {
                let count = self.declare(span, Some(syn::parse_quote!(usize)));
                self.each_unnumbered(iterator, span, &mut |this, item, _| {
                    let number = this.post_increment(count, span);
                    sink(this, item, Some(number))
                })
            }
            _ => self.each_unnumbered(iterator, span, sink),
        }
    }

    /// The iterators whose items do not have the numbers of their source's.
    fn each_unnumbered(&mut self, iterator: &Iter, span: Span, sink: Sink<'_, 'a>) -> Lowered {
        match iterator {
            Iter::Once(is_some, payload) => self.when(*is_some, |this| sink(this, payload.clone(), None)),
            Iter::FilterMap(inner, function) => self.each(inner, false, span, &mut |this, item, _| {
                let option = this.invoke(function, vec![item], span)?;
                let (is_some, payload) = this.optional(&option, span)?;
                this.when(is_some, |this| sink(this, payload, None))
            }),
            Iter::SkipWhile(inner, test) => {
                let has_begun = self.declare(span, Some(syn::parse_quote!(bool)));
                self.each(inner, false, span, &mut |this, item, _| {
                    let arguments = vec![Object::Borrowed(Place::of(has_begun)), test.clone(), item.clone()];
                    this.expand("|begun, test, x| *begun = *begun || !test(x)", arguments, span)?;
                    let has_begun = this.load(&Place::of(has_begun), span);
                    this.when(has_begun, |this| sink(this, item, None))
                })
            }
            Iter::FlatMap { outer, function, is_reversed } => self.each(outer, false, span, &mut |this, item, _| {
                let iterable = this.invoke(function, vec![item], span)?;
                this.each_inner(&iterable, *is_reversed, span, sink)
            }),
            Iter::Chain(first, second) => {
                let witness = self.declare(span, None);
                [first, second].into_iter().try_for_each(|part| {
                    self.each(part, false, span, &mut |this, item, _| {
                        this.tie(witness, &item, span)?;
                        sink(this, item, None)
                    })
                })
            }
            &Iter::Cut(ref inner, cut, count) => self.each(inner, true, span, &mut |this, item, number| {
                let source = if cut == Cut::Skip {
                    "|number, count| count <= number"
                } else {
                    "|number, by| number.is_multiple_of(by)"
                };
                let is_kept = this.expand_value(source, &[number.expect("it was asked for"), count], span)?;
                this.when(is_kept, |this| sink(this, item, None))
            }),
            &Iter::Resumable { ref inner, taken, .. } => {
                let rest = self.remainder(inner, taken, span)?;
                self.each(&rest, false, span, &mut |this, item, _| {
                    this.post_increment(taken, span);
                    sink(this, item, None)
                })
            }
            _ => unreachable!("`each` writes the others"),
        }
    }

    /// Goes through what the function of a `flat_map` gave, which may be an array or an `Option` if nothing shows.
    fn each_inner(&mut self, iterable: &Object, is_reversed: bool, span: Span, sink: Sink<'_, 'a>) -> Lowered {
        if let (Object::Place(place), Known::Nothing | Known::Named) = (iterable, self.known_object(iterable)) {
            let container = self.load(place, span);
            let items = self.apply("as_array", &[container], span);
            self.learn(&Place::of(items), Known::Array(Box::default(), None));
            let holds = self.steer("holds", &[container], span);
            return self.when(holds, |this| this.each_inner(&Object::of(items), is_reversed, span, sink));
        }
        let mut inner = self.iterator(iterable, span)?;
        if is_reversed {
            inner = self.reversed(&inner, span)?;
        }
        self.each(&inner, false, span, sink)
    }

    /// Lowers into a block, whose label ends the iterator.
    fn until(&mut self, lower: impl FnOnce(&mut Self, Label) -> Lowered) -> Lowered {
        let stop = self.function.add_label();
        self.labelled(stop, |this| lower(this, stop))
    }

    /// Stops after the last item that is wanted, and not at the one after it, which must not be computed.
    fn each_of_first(&mut self, inner: &Iter, count: Var, span: Span, sink: Sink<'_, 'a>) -> Lowered {
        let any = self.expand_value("|count| count != 0", &[count], span)?;
        self.when(any, |this| {
            this.until(|this, stop| {
                this.each(inner, true, span, &mut |this, item, number| {
                    sink(this, item, number)?;
                    let operands = [number.expect("it was asked for"), count];
                    let is_last = this.expand_value("|number, count| number + 1 == count", &operands, span)?;
                    this.when(is_last, |this| this.leave(stop))
                })
            })
        })
    }

    /// One side of a `zip` runs the loop, and the other's item is found by its number.
    fn each_pair(&mut self, left: &Rc<Iter>, right: &Rc<Iter>, span: Span, sink: Sink<'_, 'a>) -> Lowered {
        let left_is_free = left.is_indexed() && !self.rehearse(left, span)?.has_effects;
        let right_is_free = right.is_indexed() && !self.rehearse(right, span)?.has_effects;
        let is_swapped = left_is_free && (!right_is_free || merit(right) > merit(left));
        let (mut driver, other) = if is_swapped { (Rc::clone(right), left) } else { (Rc::clone(left), right) };
        let length = (is_swapped || right_is_free).then(|| self.item_count(other, span));
        match length {
            // Rust asks the left side first, so the right computes no item that has no partner.
            Some(length) if !right_is_free => driver = self.cut(right, Cut::Take, length, span)?,
            Some(_) => {}
            None => self.refuse_effects(right, "a `zip` of two such iterators", span)?,
        }
        self.until(|this, stop| {
            this.each(&driver, true, span, &mut |this, item, number| {
                let index = number.expect("it was asked for");
                let mut pair = |this: &mut Self, partner: Object| {
                    let pair = if is_swapped { vec![partner, item.clone()] } else { vec![item.clone(), partner] };
                    sink(this, Object::Tuple(pair), number)
                };
                let Some(length) = length else { return this.replay(other, index, stop, span, &mut pair) };
                let highest = this.function.variable(index).interval.map(|(_, highest)| highest);
                if highest.zip(this.exact(length)).is_none_or(|(highest, length)| highest >= length) {
                    // NVIDIA's compiler makes far slower code of a short loop that has a second exit.
                    if left_is_free && right_is_free && highest.is_some_and(|highest| highest < LONGEST_RUN_OUT) {
                        let has_partner = this.steer("lt", &[index, length], span);
                        return this.when(has_partner, |this| {
                            let partner = this.item_at(other, index, span)?;
                            pair(this, partner)
                        });
                    }
                    let is_over = this.steer("ge", &[index, length], span);
                    this.when(is_over, |this| this.leave(stop))?;
                }
                let partner = this.item_at(other, index, span)?;
                pair(this, partner)
            })
        })
    }

    /// Finds the item with this number by going through the iterator from its start. Without one, it leaves `stop`.
    fn replay(
        &mut self,
        iterator: &Iter,
        index: Var,
        stop: Label,
        span: Span,
        take: &mut dyn FnMut(&mut Self, Object) -> Lowered,
    ) -> Lowered {
        self.until(|this, found| {
            this.each(iterator, true, span, &mut |this, item, number| {
                let is_wanted = this.apply("eq", &[number.expect("it was asked for"), index], span);
                this.when(is_wanted, |this| take(this, item).and_then(|()| this.leave(found)))
            })?;
            this.leave(stop)
        })
    }

    /// The item of an indexed iterator, at an index that is below its length.
    pub(super) fn item_at(&mut self, iterator: &Iter, index: Var, span: Span) -> Lowered<Object> {
        Ok(match iterator {
            Iter::Counted(walk, items @ Items::Elements(_)) if self.counts_from_zero(walk) => {
                let index = self.ascribe(index, None);
                let bounds = &mut self.function.variables[index.0].interval;
                *bounds = walk.literal().map(Progression::interval).or(*bounds);
                self.item_for(items, index, span)
            }
            Iter::Counted(walk, items) => {
                let value = self.value_at(walk, index, span);
                self.function.variables[value.0].interval = walk.literal().map(Progression::interval);
                self.item_for(items, value, span)
            }
            Iter::Map(inner, function) => {
                let item = self.item_at(inner, index, span)?;
                self.invoke(function, vec![item], span)?
            }
            Iter::Enumerate(inner) => Object::Tuple(vec![Object::of(index), self.item_at(inner, index, span)?]),
            Iter::Zip(left, right) => {
                Object::Tuple(vec![self.item_at(left, index, span)?, self.item_at(right, index, span)?])
            }
            _ => unreachable!("the iterator is indexed"),
        })
    }

    fn item_for(&mut self, items: &Items, value: Var, span: Span) -> Object {
        match items {
            Items::Numbers => Object::of(value),
            Items::Elements(slice) => match self.element_of_sequence(slice, value, span) {
                element if slice.is_mutable => Object::Borrowed(element),
                element => Object::of(self.load(&element, span)),
            },
            Items::Runs(slice, size) => {
                let end = self.steer("add", &[value, *size], span);
                Object::Slice(slice.run(value, end, *size))
            }
        }
    }
}

/// How well an indexed iterator suits to run a loop. Literal bounds can be unrolled, and those of a range may prove
/// that a window's reads are within its radius.
fn merit(iterator: &Iter) -> u8 {
    match iterator {
        Iter::Counted(walk, _) if walk.end.is_none() => 0,
        Iter::Counted(walk, _) if walk.literal().is_some() => 3,
        Iter::Counted(_, Items::Numbers) => 2,
        Iter::Map(inner, _) | Iter::Enumerate(inner) => merit(inner),
        Iter::Zip(left, right) => merit(left).max(merit(right)),
        _ => 1,
    }
}
