//! How a function describes itself, and how a caller finds a helper.

use super::comparison::Trial;
use super::cursor::Site;
use super::data::Data;
use super::ir::{Function, Var};
use super::stats::Tally;
use crate::data::ty::{Form, Ty};
use std::collections::{BTreeSet, HashSet};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

/// A kernel or a helper: its IR, and all that the macro left to rustc.
pub struct Code {
    pub name: &'static str,
    pub function: &'static Function,
    /// The type of each variable.
    pub types: &'static [&'static Ty],
    /// One for each call.
    pub helpers: &'static [&'static Code],
    /// The variables whose operation may be a user's, in order. Each has its call, whose helper says whether it is.
    pub overloads: &'static [(Var, usize)],
    /// Appends the value of each constant that the function names.
    pub constants: fn(&mut Vec<Datum>),
    /// One for each comparison whose operands may be of a user's type. It is `None` if they are not.
    pub trials: &'static [Option<Trial>],
    pub tally: Tally,
    pub costs: &'static [(Site, Cost)],
}

/// Why a line's vector code is slow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cost {
    Gather,
    /// The lanes of a table's read are in one column, and their rows follow from the position.
    ColumnGather,
    ArrayGather,
    /// A window's offset differs between lanes.
    VaryingOffset,
    /// An operation has no vector code.
    Lanes,
    /// It calls this helper with operands that differ between lanes.
    Call(usize),
}

impl Code {
    /// Stands among the helpers for an operation that has turned out to be the language's own.
    pub(crate) const BUILT_IN: &'static Code = &Code {
        name: "",
        function: &Function { parameters: &[], result: 0, names: &[], body: &[] },
        types: &[],
        helpers: &[],
        overloads: &[],
        constants: |_| (),
        trials: &[],
        tally: Tally::NOTHING,
        costs: &[],
    };

    /// The user's function that computes this variable in the place of its operation, if there is one.
    pub(crate) fn overload(&self, var: Var) -> Option<&'static Code> {
        let index = self.overloads.binary_search_by_key(&var, |&(own, _)| own).ok()?;
        Some(self.helpers[self.overloads[index].1]).filter(|helper| !helper.name.is_empty())
    }

    /// Its slow lines and those of its helpers, with no calls among them.
    pub(crate) fn slow_lines(&self) -> BTreeSet<(Site, Cost)> {
        let (mut lines, mut visited, mut pending) = (BTreeSet::new(), HashSet::new(), vec![self]);
        while let Some(code) = pending.pop() {
            for &(site, cost) in code.costs {
                match cost {
                    Cost::Call(call) => pending
                        .extend(Some(code.helpers[call]).filter(|&helper| visited.insert(std::ptr::from_ref(helper)))),
                    _ => _ = lines.insert((site, cost)),
                }
            }
        }
        lines
    }

    /// Text that is equal for equal code, helpers included, in any process.
    pub(super) fn text(&self) -> String {
        let mut texts = Vec::new();
        self.add_texts(&mut HashSet::new(), &mut texts);
        texts.concat()
    }

    /// Addresses only spare work. A constant can have several, so they must not decide what is added.
    fn add_texts(&self, visited: &mut HashSet<*const Code>, texts: &mut Vec<String>) {
        if self.name.is_empty() || !visited.insert(self) {
            return;
        }
        let text = format!("{:?}", self.function);
        if !texts.contains(&text) {
            texts.push(text);
        }
        self.helpers.iter().for_each(|helper| helper.add_texts(visited, texts));
    }
}

pub trait Described {
    const CODE: &'static Code;
}

/// A value with its type erased, in the layout of its `Ty`.
pub struct Datum {
    pub(crate) ty: &'static Ty,
    /// No type needs more alignment than a word has.
    words: Box<[MaybeUninit<u64>]>,
}

impl Datum {
    pub fn of<T: Data>(value: T) -> Datum {
        let mut words = Box::new_uninit_slice(T::TY.size().div_ceil(size_of::<u64>()));
        // SAFETY: the words were taken for this type.
        unsafe { T::flatten(&value, words.as_mut_ptr().cast()) };
        Datum { ty: T::TY, words }
    }

    /// None unless it is an integer or a `bool`.
    pub(crate) fn integer(&self) -> Option<i128> {
        if !matches!(self.ty.form, Form::Number(_) | Form::Bool) || self.ty.has_floats() {
            return None;
        }
        // SAFETY: it is a number of this type, and a word is aligned for any.
        Some(unsafe { self.ty.number().read(self.as_ptr()) })
    }

    pub(crate) fn as_ptr(&self) -> *const u8 {
        self.words.as_ptr().cast()
    }
}

/// Holds a type that rustc infers from the values tied to it.
pub struct Slot<T>(PhantomData<T>);

/// Lets `Code::constants` share slots with the code around it, which it cannot capture. It returns them instead.
///
/// A constant such as `Pair::ZERO` then takes its type from its use.
pub const fn tied<Slots>(_: &Slots, constants: fn(&mut Vec<Datum>) -> Slots) -> fn(&mut Vec<Datum>) {
    assert!(size_of::<Slots>() == 0 && align_of::<Slots>() == 1);
    // SAFETY: Rust passes and returns all types of size 0 and alignment 1 in the same way.
    unsafe { std::mem::transmute(constants) }
}

impl<T> Slot<T> {
    pub const NEW: Slot<T> = Slot(PhantomData);

    pub fn tie(&self, value: T) -> T {
        value
    }

    pub const fn twin(&self) -> Slot<T> {
        Slot::NEW
    }

    pub const fn ty(&self) -> &'static Ty
    where
        T: Data,
    {
        T::TY
    }

    pub const fn code(&self) -> &'static Code
    where
        T: Described,
    {
        T::CODE
    }
}

#[diagnostic::on_unimplemented(
    message = "a kernel can only call functions that are marked `#[helper]`",
    label = "put `#[helper]` on this function or on its `impl` block, or compute its value before `apply` and pass it as a `#[param]`"
)]
pub trait Helper {
    /// Always `Self`. Going through it makes a missing `#[helper]` one error, with no others in its wake.
    type Callee: Described;
    const CALLEE: Self::Callee;
}

/// Names a type in expression position, where its generic arguments can be left to inference.
pub trait Marked: Sized {
    #[inline(always)]
    fn __hcv_marker() -> PhantomData<Self> {
        PhantomData
    }
}

impl<T> Marked for T {}

#[inline(always)]
pub fn callee<H: Helper>(_: PhantomData<H>) -> H::Callee {
    H::CALLEE
}

/// What a call resolves to when its function has no companion type.
pub struct NotHelper<Arguments>(PhantomData<Arguments>);

/// Binding a `match` arm's name to this fails if that name is really a constant.
pub struct ConstantsInPatternsNeedUpperCaseNames;
