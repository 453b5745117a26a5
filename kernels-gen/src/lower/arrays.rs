//! Arrays and slices: their elements, their parts and their methods.

use super::iterators::{Items, Iter};
use super::known::Known;
use super::library::{Definitions, definitions, find};
use super::methods::Turbofish;
use super::objects::Object;
use super::{Lowered, Lowering, refuse, refuse_at};
use crate::ir::{Place, Step, Value, Var};
use crate::syntax::bare_type;
use proc_macro2::Span;
use std::rc::Rc;
use syn::{GenericArgument, Ident, Type, parse_quote};

/// Loops over an array up to this long get a literal bound, and so may be unrolled.
const LONGEST_COUNTED: usize = 32;

/// `map` and `from_fn` write an array up to this long out, as one does the channels of a pixel.
const LONGEST_WRITTEN_OUT: usize = 4;

const METHODS: Definitions = definitions! {
    is_empty = |this| this.len() == 0;
    as_slice | as_mut_slice = |this| this;
    first = |this| this.get(0);
    last = |this| this.get(this.len().wrapping_sub(1));
    first_mut = |this| this.get_mut(0);
    last_mut = |this| this.get_mut(this.len().wrapping_sub(1));
    get = |this, i| (i < this.len()).then(|| this[i]);
    get_mut = |this, i| (i < this.len()).then_some(&mut this[if i < this.len() { i } else { 0 }]);
    contains = |this, wanted| { let mut found = false; for x in this.iter() { found |= x == wanted; } found };
    fill = |this, value| for x in this.iter_mut() { *x = value; };
    swap = |this, i, j| (this[i], this[j]) = (this[j], this[i]);
    reverse = |this| for i in 0..this.len() / 2 { this.swap(i, this.len() - 1 - i); };
    rotate_left = |this, by| { this[..by].reverse(); this[by..].reverse(); this.reverse(); };
    rotate_right = |this, by| this.rotate_left(this.len().wrapping_sub(by));
    split_first = |this| { let [x, rest @ ..] = this; (!this.is_empty()).then_some((x, rest)) };
    split_last = |this| { let [rest @ .., x] = this; (!this.is_empty()).then_some((x, rest)) };
    split_at = |this, at| (&this[..at], &this[at..]);
    split_at_mut = |this, at| (&mut this[..at], &mut this[at..]);
    copy_from_slice = |this, source| {
        assert!(this.len() == source.len(), "`copy_from_slice` between slices of different lengths");
        for (to, from) in this.iter_mut().zip(source.iter()) { *to = from; }
    };
};

pub fn is_array_method(name: &str, arguments: usize) -> bool {
    match name {
        "len" | "iter" | "iter_mut" | "into_iter" | "sort" | "sort_unstable" => arguments == 0,
        "windows" | "chunks_exact" | "sort_by" | "sort_unstable_by" | "sort_by_key" | "sort_unstable_by_key" => {
            arguments == 1
        }
        _ => find(METHODS, name)
            .is_some_and(|source| source.split('|').nth(1).is_some_and(|list| list.matches(',').count() == arguments)),
    }
}

/// Some neighbouring elements.
#[derive(Clone)]
pub struct Slice {
    /// An array, or a parameter that is a slice.
    pub sequence: Place,
    is_array: bool,
    /// The first index and the one after the last, unless it is all of the sequence.
    bounds: Option<[Var; 2]>,
    /// The distance between those bounds, where it is at hand.
    length: Option<Var>,
    pub is_mutable: bool,
}

impl Slice {
    pub fn borrowed(self, is_mutable: bool) -> Slice {
        Slice { is_mutable, ..self }
    }

    /// The elements between two indices of the sequence, which are `length` apart.
    pub fn run(&self, start: Var, end: Var, length: Var) -> Slice {
        Slice { bounds: Some([start, end]), length: Some(length), ..self.clone() }
    }

    pub fn is_whole_array(&self) -> bool {
        self.is_array && self.bounds.is_none()
    }

    pub fn is_whole(&self) -> bool {
        self.bounds.is_none()
    }
}

impl Object {
    pub fn whole_slice(parameter: Var) -> Object {
        Object::Slice(Slice {
            sequence: Place::of(parameter),
            is_array: false,
            bounds: None,
            length: None,
            is_mutable: false,
        })
    }
}

impl Lowering<'_> {
    pub(super) fn slice_of(&mut self, object: &Object, span: Span) -> Lowered<Slice> {
        if let Object::Slice(slice) = object {
            return Ok(slice.clone());
        }
        let is_mutable = matches!(object, Object::Borrowed(_));
        Ok(Slice { sequence: self.place_of(object, span)?, is_array: true, bounds: None, length: None, is_mutable })
    }

    /// `[a, b]`. No variable can hold `[&mut a, &mut b]`, but a loop can go over it.
    pub(super) fn array(&mut self, elements: &[Object], span: Span) -> Lowered<Object> {
        if let [Object::Borrowed(_), ..] = elements {
            let always = self.flag(true, span);
            let each = elements.iter().map(|element| Rc::new(Iter::Once(always, element.clone())));
            return Ok(Object::Iterator(each.reduce(|all, next| Iter::Chain(all, next).into()).expect("there is one")));
        }
        let elements = elements.iter().map(|element| self.stored(element, span)).collect::<Lowered<_>>()?;
        Ok(Object::of(self.temporary(Value::Array(elements), span)))
    }

    /// The slice's first index in its sequence, and the one after its last.
    pub(super) fn bounds(&mut self, slice: &Slice, span: Span) -> [Var; 2] {
        slice.bounds.unwrap_or_else(|| [self.integer(0, None, span), self.length(slice, span)])
    }

    pub(super) fn length(&mut self, slice: &Slice, span: Span) -> Var {
        if let Some(length) = slice.length {
            return self.ascribe(length, Some(parse_quote!(usize)));
        }
        if let Some([start, end]) = slice.bounds {
            return match self.exact(start).zip(self.exact(end)) {
                Some((start, end)) => self.size((end - start).max(0), span),
                None => self.apply("saturating_sub", &[end, start], span),
            };
        }
        // Only the type of an array matters, so it needs no copy.
        let whole = slice.sequence.variable().filter(|_| slice.sequence.steps.is_empty());
        let sequence = whole.unwrap_or_else(|| self.load(&slice.sequence, span));
        let length = self.apply(if slice.is_array { "len" } else { "length" }, &[sequence], span);
        let literal = self.known(sequence).length().filter(|&length| length <= LONGEST_COUNTED);
        self.function.variables[length.0].interval = literal.map(|length| (length as i128, length as i128));
        length
    }

    /// What a helper gets for a slice. A part of one is copied into an array, so its length must be a literal.
    pub(super) fn slice_argument(&mut self, slice: &Slice, span: Span) -> Lowered<Object> {
        let mut place = slice.sequence.clone();
        if slice.is_whole() && place.variable().is_none() {
            // A constant that is measured may be a slice.
            self.length(slice, span);
        }
        if !slice.is_whole() {
            let length = self.length(slice, span);
            let Some(length @ 1..) = self.exact(length) else {
                return refuse_at(
                    span,
                    "a helper takes a whole slice, or a part of a literal length; pass the bounds beside it",
                );
            };
            let length = length as usize;
            place = Place::of(self.declare(span, Some(parse_quote!([_; #length]))));
            self.copy_elements(Object::Borrowed(place.clone()), Object::Slice(slice.clone()), span)?;
        }
        Ok(if slice.is_mutable { Object::Borrowed(place) } else { Object::Place(place) })
    }

    /// Between two sequences of one length.
    pub(super) fn copy_elements(&mut self, to: Object, from: Object, span: Span) -> Lowered {
        let source = "|to, from| for (to, from) in to.iter_mut().zip(from.iter()) { *to = from; }";
        self.expand(source, vec![to, from], span).map(drop)
    }

    /// All of a slice but some elements at each end. It is empty if there are too few.
    pub(super) fn middle(&mut self, slice: &Slice, [before, after]: [usize; 2], span: Span) -> Slice {
        let [start, end] = self.bounds(slice, span);
        let [before, after] = [before, after].map(|count| self.size(count as i128, span));
        let first = self.apply("add", &[start, before], span);
        let end = match self.exact(end).zip(self.exact(after)) {
            Some((end, after)) => self.size((end - after).max(0), span),
            None => self.apply("saturating_sub", &[end, after], span),
        };
        Slice { bounds: Some([first, end]), length: None, ..slice.clone() }
    }

    /// `slice[index]`
    pub(super) fn element(&mut self, slice: &Slice, mut index: Var, span: Span) -> Place {
        if let Some([start, _]) = slice.bounds {
            let length = self.length(slice, span);
            self.ensure_order("lt", index, length, "an index out of range", span);
            index = self.apply("add", &[start, index], span);
        }
        self.element_of_sequence(slice, index, span)
    }

    pub(super) fn element_of_sequence(&mut self, slice: &Slice, index: Var, span: Span) -> Place {
        if slice.is_array {
            return slice.sequence.then(Step::Index(index, span));
        }
        let sequence = self.load(&slice.sequence, span);
        Place::of(self.apply("item", &[sequence, index], span))
    }

    /// `slice[start..end]`
    pub(super) fn subslice(
        &mut self,
        slice: &Slice,
        start: Option<Var>,
        end: Option<Var>,
        is_inclusive: bool,
        span: Span,
    ) -> Slice {
        const OUTSIDE: &str = "a slice out of range";
        if start.is_none() && end.is_none() {
            return slice.clone();
        }
        let length = self.length(slice, span);
        let mut end = end.unwrap_or(length);
        if end != length || is_inclusive {
            self.ensure_order(if is_inclusive { "lt" } else { "le" }, end, length, OUTSIDE, span);
        }
        if is_inclusive {
            let one = self.size(1, span);
            end = self.apply("add", &[end, one], span);
        }
        let start = start.unwrap_or_else(|| self.size(0, span));
        self.ensure_order("le", start, end, OUTSIDE, span);
        let bounds = [start, end]
            .map(|bound| slice.bounds.map_or(bound, |[offset, _]| self.apply("add", &[offset, bound], span)));
        Slice { bounds: Some(bounds), length: None, ..slice.clone() }
    }

    /// A fault unless `low < high` or `low <= high`. Where their bounds show that it holds, the kernel cannot fault.
    fn ensure_order(&mut self, comparison: &str, low: Var, high: Var, message: &str, span: Span) {
        let holds = self.apply(comparison, &[low, high], span);
        let intervals = self.function.variable(low).interval.zip(self.function.variable(high).interval);
        let slack = i128::from(comparison == "le");
        if !intervals.is_some_and(|((least, most), (bound, _))| least >= 0 && most < bound + slack) {
            self.ensure(holds, message.into(), span);
        }
    }

    pub(super) fn array_method(&mut self, receiver: Object, name: &Ident, arguments: Vec<Object>) -> Lowered<Object> {
        let span = name.span();
        let text = name.to_string();
        let changes = text.contains("_mut")
            || text.starts_with("sort")
            || text.starts_with("rotate")
            || ["fill", "swap", "reverse", "copy_from_slice"].contains(&&*text);
        let receiver = match receiver {
            receiver if changes => self.borrowed(receiver, span)?,
            receiver if name == "into_iter" => self.snapshot(receiver, span),
            receiver => receiver,
        };
        let slice = self.slice_of(&receiver, span)?;
        let slice = if name == "into_iter" { slice } else { slice.borrowed(changes) };
        match (text.as_str(), &arguments[..]) {
            ("len", _) => Ok(Object::of(self.length(&slice, span))),
            ("iter" | "iter_mut" | "into_iter", _) => self.iterator(&Object::Slice(slice), span).map(Object::Iterator),
            ("windows" | "chunks_exact", [size]) => {
                let size = self.operand(size, span)?;
                self.runs(slice, size, name == "chunks_exact", span)
            }
            ("get" | "get_mut", [Object::Range { .. }]) => {
                refuse(name, "`get` takes one index in a kernel; test the bounds and slice")
            }
            _ if text.starts_with("sort") => self.sort(&slice, name, arguments.first()).map(|()| Object::UNIT),
            _ => {
                let source = find(METHODS, &text).expect("the caller has checked the name");
                self.expand(source, [vec![Object::Slice(slice)], arguments].concat(), span)
            }
        }
    }

    /// The runs of `size` elements, which start at every element or, if they are disjoint, after each other.
    fn runs(&mut self, slice: Slice, size: Var, are_disjoint: bool, span: Span) -> Lowered<Object> {
        let zero = self.size(0, span);
        self.ensure_order("lt", zero, size, "a run of no elements", span);
        let [start, end] = self.bounds(&slice, span);
        let stop = match self.exact(end).zip(self.exact(size)) {
            Some((end, size)) => self.size((end + 1 - size).max(0), span),
            None => self.expand_value("|end, size| (end + 1).saturating_sub(size)", &[end, size], span)?,
        };
        let mut walk = self.walk(start, Some(stop), false, span);
        if are_disjoint {
            walk = self.stepped(walk, size, span);
        }
        Ok(Object::Iterator(Iter::Counted(walk, Items::Runs(slice, size)).into()))
    }

    /// `map` on an array, or on what may be an array or an `Option`.
    pub(super) fn container_map(&mut self, receiver: &Object, function: &Object, span: Span) -> Lowered<Object> {
        let source = self.operand(receiver, span)?;
        if let Known::Array(..) = self.known(source) {
            return self.array_map(source, function, span).map(Object::of);
        }
        let items = self.apply("as_array", &[source], span);
        let mapped = self.declare(span, Some(parse_quote!([_; _])));
        self.apply("same_length", &[items, mapped], span);
        let holds = self.apply("holds", &[source], span);
        self.function.variables[holds.0].bookkeeping = true;
        self.when(holds, |this| this.fill_mapped(mapped, items, function, span))?;
        let mapped = self.load(&Place::of(mapped), span);
        Ok(Object::of(self.apply("rebuilt", &[source, mapped], span)))
    }

    fn array_map(&mut self, source: Var, function: &Object, span: Span) -> Lowered<Var> {
        let length = self.known(source).length();
        if let Some(length @ ..=LONGEST_WRITTEN_OUT) = length {
            let element = |index| Object::Place(Place::of(source).then(Step::Element(index)));
            return self.written_out((0..length).map(element).collect(), function, span);
        }
        let mapped = self.declare(span, Some(parse_quote!([_; _])));
        self.learn(&Place::of(mapped), Known::Array(Box::default(), length));
        self.apply("same_length", &[source, mapped], span);
        self.fill_mapped(mapped, source, function, span)?;
        Ok(self.load(&Place::of(mapped), span))
    }

    fn fill_mapped(&mut self, mapped: Var, source: Var, function: &Object, span: Span) -> Lowered {
        let arguments = vec![Object::Borrowed(Place::of(mapped)), Object::of(source), function.clone()];
        self.expand("|to, from, f| for i in 0..from.len() { to[i] = f(from[i]); }", arguments, span).map(drop)
    }

    fn written_out(&mut self, arguments: Vec<Object>, function: &Object, span: Span) -> Lowered<Var> {
        let mut elements = Vec::new();
        for argument in arguments {
            let argument = self.snapshot(argument, span);
            let element = self.invoke(function, vec![argument], span)?;
            elements.push(self.stored(&element, span)?);
        }
        Ok(self.temporary(Value::Array(elements), span))
    }

    pub(super) fn array_from_fn(
        &mut self,
        function: &Object,
        turbofish: Turbofish,
        expected: Option<&Type>,
        span: Span,
    ) -> Lowered<Var> {
        let ty: Type =
            match (Vec::from_iter(turbofish.iter().flat_map(|list| &list.args)).as_slice(), expected.map(bare_type)) {
                ([element, length @ (GenericArgument::Const(_) | GenericArgument::Type(Type::Path(_))), ..], _) => {
                    parse_quote!([#element; #length])
                }
                (_, Some(array @ Type::Array(_))) => {
                    crate::syntax::held_type(array).unwrap_or_else(|| parse_quote!([_; _]))
                }
                ([element, ..], _) => parse_quote!([#element; _]),
                _ => parse_quote!([_; _]),
            };
        if let Some(length @ ..=LONGEST_WRITTEN_OUT) = self.known_type(&ty).length() {
            let indices = (0..length).map(|index| Object::of(self.size(index as i128, span))).collect();
            let array = self.written_out(indices, function, span)?;
            return Ok(self.ascribe(array, Some(ty)));
        }
        let array = self.declare(span, Some(ty));
        let arguments = vec![Object::Borrowed(Place::of(array)), function.clone()];
        self.expand("|to, f| for i in 0..to.len() { to[i] = f(i); }", arguments, span)?;
        Ok(self.load(&Place::of(array), span))
    }
}
