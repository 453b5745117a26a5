//! The methods that end an iterator. Their order, their ties and their empty cases are the standard library's.

use super::iterators::{Items, Iter};
use super::known::Known;
use super::library::{Definitions, definitions, find};
use super::methods::{Turbofish, type_argument};
use super::objects::Object;
use super::{Lowered, Lowering, refuse};
use crate::syntax::{Role, held_type};
use quote::ToTokens;
use std::rc::Rc;
use syn::Ident;

/// `Count` stands for a type that can number the items.
const CONSUMERS: Definitions = definitions! {
    for_each = |this, f| for x in this { f(x); };
    fold = |this, first, f| { let mut all = first; for x in this { all = f(all, x); } all };
    rfold = |this, first, f| this.rev().fold(first, f);
    reduce = |this, f| {
        let mut any = false;
        let mut all;
        for x in this { if !any { all = x; } else { all = f(all, x); } any = true; }
        any.then_some(all)
    };
    count | len = |this| { let mut count: Count = 0; for _ in this { count += 1; } count };
    any = |this, test| { let mut found = false; for x in this { if test(x) { found = true; break; } } found };
    all = |this, test| { let mut holds = true; for x in this { if !test(x) { holds = false; break; } } holds };
    next = |this| { let mut any = false; let mut first; for x in this { first = x; any = true; break; } any.then_some(first) };
    nth = |this, index| {
        let mut any = false;
        let mut found;
        for (i, x) in this.enumerate() { if i == index { found = x; any = true; break; } }
        any.then_some(found)
    };
    last = |this| this.reduce(|_, x| x);
    find = |this, test| this.filter(test).next();
    find_map = |this, f| this.filter_map(f).next();
    rfind = |this, test| this.by_ref().rev().find(test);
    position = |this, test| {
        let mut any = false;
        let mut found = 0;
        for (i, x) in this.enumerate() { if test(x) { found = i; any = true; break; } }
        any.then_some(found)
    };
    rposition = |this, test| this.enumerate().rev().find_map(|(i, x)| test(x).then_some(i));
    min = |this| this.reduce(|least, x| if x < least { x } else { least });
    max = |this| this.reduce(|most, x| if x < most { most } else { x });
    min_by = |this, compare| this.reduce(|least, x| if compare(least, x).is_gt() { x } else { least });
    max_by = |this, compare| this.reduce(|most, x| if compare(most, x).is_gt() { most } else { x });
    min_by_key = |this, key| {
        let mut any = false;
        let (mut best, mut least);
        for x in this { let own = key(x); if !any { (best, least) = (x, own); } else if own < least { (best, least) = (x, own); } any = true; }
        any.then_some(best)
    };
    max_by_key = |this, key| {
        let mut any = false;
        let (mut best, mut most);
        for x in this { let own = key(x); if !any { (best, most) = (x, own); } else if own >= most { (best, most) = (x, own); } any = true; }
        any.then_some(best)
    };
};

/// Among at most `Most` items. A flag beside the index would cost a GPU a fifth of a short search.
const SHORT_POSITION: &str = "|this, test| {
    let mut found = Most;
    for (i, x) in this.enumerate() { if test(x) { found = i; break; } }
    (found < Most).then_some(found)
}";

/// A literal lets later passes bound an integer sum.
const OF_INTEGERS: Definitions = definitions! {
    sum = |this| { let mut total = 0; for x in this { total += x; } total };
    product = |this| { let mut total = 1; for x in this { total *= x; } total };
    min = |this| this.reduce(|least, x| least.min(x));
    max = |this| this.reduce(|most, x| most.max(x));
};

/// These suit any number. A sum of floats starts at -0, which is the negation of an unassigned variable.
const OF_NUMBERS: Definitions = definitions! {
    sum = |this| { let zero; let mut total = -zero; for x in this { total += x; } total };
    product = |this| { let mut total = true.cast(); for x in this { total *= x; } total };
};

/// No variable can hold a `&mut` or a slice, so these find the number of an item, and `item` then gives it.
/// `Consumer` stands for the method's own name.
const BY_NUMBER: Definitions = definitions! {
    find | rfind | min_by_key | max_by_key = |this, f| (0..this.len()).Consumer(|i| f(this.item(i)));
    min_by | max_by = |this, compare| (0..this.len()).Consumer(|i, j| compare(this.item(i), this.item(j)));
    min = |this| (0..this.len()).min_by_key(|i| *this.item(i));
    max = |this| (0..this.len()).max_by_key(|i| *this.item(i));
    next | last = |this| (0..this.len()).Consumer();
    nth = |this, index| (index < this.len()).then_some(index);
};

/// Whether its items are a `&mut` or a slice, which can be named without reading anything.
fn gives_places(iterator: &Iter) -> bool {
    match iterator {
        Iter::Counted(_, Items::Elements(slice)) => slice.is_mutable,
        Iter::Counted(_, Items::Runs(..)) => true,
        Iter::Enumerate(inner) => gives_places(inner),
        _ => false,
    }
}

impl Lowering<'_> {
    /// `None` if no consumer has this name.
    pub(super) fn consume(
        &mut self,
        iterator: &Rc<Iter>,
        name: &Ident,
        arguments: Vec<Object>,
        turbofish: Turbofish,
    ) -> Option<Lowered<Object>> {
        let text = name.to_string();
        let source = find(CONSUMERS, &text).or(find(OF_NUMBERS, &text))?;
        Some(self.run_consumer(iterator, name, source, arguments, turbofish))
    }

    fn run_consumer(
        &mut self,
        iterator: &Rc<Iter>,
        name: &Ident,
        source: &str,
        arguments: Vec<Object>,
        turbofish: Turbofish,
    ) -> Lowered<Object> {
        let span = name.span();
        if let Some(search) = find(BY_NUMBER, &name.to_string()).filter(|_| gives_places(iterator)) {
            let this = Object::Iterator(Rc::clone(iterator));
            let search = search.replace("Consumer", &name.to_string());
            let number = self.expand(&search, [vec![this.clone()], arguments].concat(), span)?;
            let source = "|this, number| number.is_some().then_some(this.item(number.unwrap_or(0)))";
            return self.expand(source, vec![this, number], span);
        }
        let mut source = source.to_owned();
        let ty = type_argument(turbofish).as_ref().and_then(held_type).filter(|_| name == "sum" || name == "product");
        if let Some(faster) = find(OF_INTEGERS, &name.to_string()) {
            let declared = ty.as_ref().map(|ty| self.known_type(ty));
            let item =
                if declared == Some(Known::Integer) { Known::Integer } else { self.rehearse(iterator, span)?.item };
            if item == Known::Integer {
                source = faster.into();
            } else if item == Known::Struct && (name == "sum" || name == "product") {
                return refuse(name, format!("in a kernel, `{name}` takes only numbers; use `fold` with the operator"));
            }
        }
        let mut iterator = Rc::clone(iterator);
        if let (true, Iter::Resumable { inner, taken, .. }) = (name == "len", &*Rc::clone(&iterator)) {
            iterator = self.remainder(inner, *taken, span)?;
        }
        if name == "position"
            && let Some(most @ ..=0xffff) = self.rehearse(&iterator, span)?.most
        {
            source = SHORT_POSITION.replace("Most", &format!("{}usize", most.max(0)));
        }
        if source.contains("Count") {
            let rehearsal = self.rehearse(&iterator, span)?;
            if iterator.is_indexed() && (name == "len" || !rehearsal.has_effects) {
                return Ok(Object::of(self.item_count(&iterator, span)));
            }
            source = source.replace("Count", self.count_type(rehearsal.most));
            let count = self.expand(&source, vec![Object::Iterator(iterator)], span)?;
            let count = self.operand(&count, span)?;
            let count = self.converted("cast", count, Some(syn::parse_quote!(usize)), span);
            self.function.variables[count.0].interval = Some((0, rehearsal.most.unwrap_or(u32::MAX.into())));
            return Ok(Object::of(count));
        }
        let result = self.expand(&source, [vec![Object::Iterator(iterator)], arguments].concat(), span)?;
        ty.map_or(Ok(result.clone()), |ty| self.ascribed(&result, &ty, span))
    }

    /// A `usize` would take 64 bits of every lane. This is as wide as the pixels, unless more items may come.
    fn count_type(&self, most: Option<i128>) -> &'static str {
        let pixels =
            self.signature.parameters.iter().find(|parameter| matches!(parameter.role, Role::Pixel | Role::Window));
        let pixel = pixels.map(|parameter| parameter.ty.to_token_stream().to_string()).unwrap_or_default();
        let has = |names: &[&str]| names.iter().any(|name| pixel.contains(name));
        match most {
            Some(..=0xff) if has(&["u8", "i8", "bool"]) => "u8",
            Some(..=0xffff) if has(&["u8", "i8", "bool", "u16", "i16"]) => "u16",
            Some(0x1_0000_0000..) => "usize",
            _ => "u32",
        }
    }
}
