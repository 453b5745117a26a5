//! The values of a function's constants, which are kept after their first use.

use super::argument::LARGEST_READ_BYTES;
use crate::base::sync::lock;
use crate::base::threads::with_stack;
use crate::data::ty::Ty;
use crate::kernel::code::{Code, Datum};
use crate::kernel::ir::{self, Place, Root, Stmt};
use foldhash::HashMap;
use std::sync::{Arc, LazyLock, Mutex};

/// A constant is copied through the stack, and nothing tells the size of one that is only indexed.
const INDEXED_STACK_BYTES: usize = 64 << 20;

/// With its value, unless that is large.
pub struct Constant(&'static Ty, Option<Datum>);

/// By the address of the code.
static KNOWN: LazyLock<Mutex<HashMap<usize, Arc<[Constant]>>>> = LazyLock::new(Mutex::default);

/// There are none if no thread can start.
pub fn of(code: &'static Code) -> Arc<[Constant]> {
    let address = std::ptr::from_ref(code).addr();
    if let Some(known) = lock(&KNOWN).get(&address) {
        return Arc::clone(known);
    }
    let stack_bytes = |statement: &Stmt| match *statement {
        Stmt::Let(var, ir::Value::Load(Place { root: Root::Constant(_), steps })) => {
            if steps.is_empty() {
                4 * code.types[var as usize].size()
            } else {
                INDEXED_STACK_BYTES
            }
        }
        _ => 0,
    };
    let evaluate = || {
        let mut all = Vec::new();
        (code.constants)(&mut all);
        let keep = |datum: Datum| Constant(datum.ty, Some(datum).filter(|own| own.ty.size() <= LARGEST_READ_BYTES));
        all.into_iter().map(keep).collect()
    };
    let most = code.function.statements().into_iter().map(stack_bytes).max().unwrap_or(0);
    let Ok(constants) = with_stack(most, evaluate) else { return Arc::default() };
    Arc::clone(lock(&KNOWN).entry(address).or_insert(constants))
}

impl Constant {
    pub fn ty(&self) -> &'static Ty {
        self.0
    }

    /// Where its value is, for as long as it lives.
    pub fn address(&self) -> Option<*const u8> {
        self.1.as_ref().map(Datum::as_ptr)
    }
}
