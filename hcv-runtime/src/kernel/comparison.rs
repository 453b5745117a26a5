//! Refuses a type whose `PartialEq` or `PartialOrd` is not the derived one.
//!
//! Vectors and devices compare part by part. Neither a macro nor a bound can tell whether rustc derived an `impl`, so
//! each compared type is tried once, on pairs of values that differ in few parts and by little.

use super::code::{Code, Slot};
use super::data::{Data, Flat};
use super::vector::ops::{self as vector, splat};
use super::vector::registers::Baseline;
use super::vector::width::Words1;
use super::vector::{Mask, Varying};
use crate::data::names::Names;
use crate::data::number::Number;
use crate::data::ty::{Form, Ty};
use std::collections::{BTreeMap, HashSet};
use std::panic::catch_unwind;
use std::sync::{Mutex, PoisonError};

const PAIRS: u64 = 4096;

type Lanes = Words1<Baseline>;
type Block<T> = Varying<T, Lanes>;

/// Gives the names of a trait and of a type, unless the type has the derived meaning of that trait.
pub type Trial = fn() -> Option<[&'static str; 2]>;

impl<T: Data> Slot<T> {
    pub const fn equality(&self) -> Option<Trial>
    where
        T: PartialEq,
    {
        if const { !needs_trial(T::TY) } {
            return None;
        }
        Some(|| trial::<T>("PartialEq", |a, b| [a == b, a != b], |a, b| [vector::eq(a, b), vector::ne(a, b)]))
    }

    pub const fn order(&self) -> Option<Trial>
    where
        T: PartialOrd,
    {
        if const { !needs_trial(T::TY) } {
            return None;
        }
        Some(|| trial::<T>("PartialOrd", |a, b| [a < b, a >= b], |a, b| [vector::lt(a, b), vector::ge(a, b)]))
    }
}

/// Whether it holds a struct or an enum.
const fn needs_trial(ty: &Ty) -> bool {
    match ty.form {
        _ if ty.is_named() => !ty.has_handles(),
        Form::Array(part, _) => needs_trial(part),
        Form::Tuple(mut fields) => {
            while let [(field, _), rest @ ..] = fields {
                if needs_trial(field) {
                    return !ty.has_handles();
                }
                fields = rest;
            }
            false
        }
        _ => false,
    }
}

impl Code {
    /// The first trial that fails here or in a helper. Each kernel's are run once.
    pub(crate) fn failed_trial(&'static self) -> Option<[&'static str; 2]> {
        static OUTCOMES: Mutex<BTreeMap<usize, Option<[&str; 2]>>> = Mutex::new(BTreeMap::new());
        if !self.tally.has_trials {
            return None;
        }
        let mut outcomes = OUTCOMES.lock().unwrap_or_else(PoisonError::into_inner);
        *outcomes.entry(std::ptr::from_ref(self).addr()).or_insert_with(|| self.run_trials(&mut HashSet::new()))
    }

    fn run_trials(&self, visited: &mut HashSet<*const Code>) -> Option<[&'static str; 2]> {
        visited.insert(self).then_some(())?;
        let own = self.trials.iter().flatten().find_map(|trial| trial());
        own.or_else(|| self.helpers.iter().find_map(|helper| helper.run_trials(visited)))
    }
}

fn trial<T: Data>(
    name: &'static str,
    own: fn(T, T) -> [bool; 2],
    by_parts: fn(Block<T>, Block<T>) -> [Mask<Lanes>; 2],
) -> Option<[&'static str; 2]> {
    let agrees = |pair: u64| {
        let (mut shared, mut changes) = (fastrand::Rng::with_seed(pair), fastrand::Rng::with_seed(!pair));
        let mut copy = shared.clone();
        let first = sample::<T>(&mut || copy.u64(..));
        let second =
            sample::<T>(&mut || shared.u64(..) ^ if changes.u64(..=pair % 8) == 0 { changes.u64(..) } else { 0 });
        own(first, second) == by_parts(splat(first), splat(second)).map(|lanes| lanes.lane(0))
    };
    // A derived comparison never panics.
    let is_derived = catch_unwind(|| (0..PAIRS).all(agrees)).unwrap_or(false);
    (!is_derived).then(|| [name, std::any::type_name::<T>()])
}

fn sample<T: Data>(draw: &mut dyn FnMut() -> u64) -> T {
    let mut room = Flat::<T, Lanes>::zeroed();
    // SAFETY: the room fits the flat layout, and `fill` writes only tags that the type has.
    unsafe {
        fill(T::TY, std::slice::from_raw_parts_mut(room.as_mut_ptr().cast(), T::TY.size()), draw);
        T::unflatten(room.as_ptr().cast())
    }
}

/// Writes a value over zeros.
fn fill(ty: &Ty, bytes: &mut [u8], draw: &mut dyn FnMut() -> u64) {
    let write = |bytes: &mut [u8], size: usize, bits: u64| bytes[..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    match (&ty.form, ty.names) {
        (_, Names::Variants(variants)) => {
            let variant = variants[draw() as usize % variants.len()];
            let tag = if let Form::Tuple(_) = ty.form { ty.part(0) } else { ty };
            write(&mut bytes[ty.offset(0)..], tag.size(), variant.tag as u64);
            variant.payload.into_iter().for_each(|field| fill(ty.part(field), &mut bytes[ty.offset(field)..], draw));
        }
        (&Form::Number(number), _) => write(bytes, number.size(), number_bits(number, draw())),
        (Form::Bool, _) => bytes[0] = draw() as u8 & 1,
        (&Form::Array(part, length), _) => (0..length).for_each(|at| fill(part, &mut bytes[at * part.size()..], draw)),
        (Form::Tuple(fields), _) => fields.iter().for_each(|&(field, at)| fill(field, &mut bytes[at..], draw)),
        (Form::Window(_) | Form::Table(_) | Form::Pos, _) => unreachable!("a type with handles has no trial"),
    }
}

/// Mostly one of a few values, so that pairs are often equal, close, or in a simple ratio.
fn number_bits(number: Number, bits: u64) -> u64 {
    const FLOATS: [f64; 12] = [0.0, -0.0, 1e-30, 1.0, 1.000_001, -1.0, 0.5, 2.0, 4.0, 360.0, f64::INFINITY, f64::NAN];
    const INTEGERS: [i64; 12] = [0, 1, 2, 3, 4, 6, -1, -2, 65, 97, 256, 360];
    let choice = (bits >> 60) as usize;
    match number {
        _ if choice >= FLOATS.len() => bits << 4 | bits >> 32 & 15,
        Number::F32 => (FLOATS[choice] as f32).to_bits().into(),
        Number::F64 => FLOATS[choice].to_bits(),
        _ => INTEGERS[choice] as u64,
    }
}
