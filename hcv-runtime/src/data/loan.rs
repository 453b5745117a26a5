//! Pixels that stay in the caller's memory until a scope ends.
//!
//! Handles may outlive the scope, on any thread. So the pixels are reached only through a [`Reading`], which the end
//! of the loan waits for, and which cannot be had afterwards.

use super::host::HostBuffer;
use super::ty::Ty;
use crate::base::error::{Result, error};
use crate::base::sync::lock;
use std::sync::{Condvar, Mutex};

pub(crate) struct Loan {
    pixels: HostBuffer,
    ty: &'static Ty,
    state: Mutex<State>,
    has_no_readers: Condvar,
}

#[derive(Default)]
struct State {
    readers: usize,
    is_over: bool,
}

/// Pixels on the host, which stay valid while this lives.
pub(crate) struct Reading<'a> {
    pixels: &'a HostBuffer,
    loan: Option<&'a Loan>,
}

impl Loan {
    /// # Safety
    /// The pixels have this type, and stay valid and unchanged until `end` has returned.
    pub unsafe fn new(pixels: HostBuffer, ty: &'static Ty) -> Loan {
        Loan { pixels, ty, state: Mutex::default(), has_no_readers: Condvar::new() }
    }

    pub fn is_strided(&self) -> bool {
        self.pixels.strided().is_some()
    }

    /// None once the loan is over.
    pub fn read(&self) -> Option<Reading<'_>> {
        let mut state = lock(&self.state);
        if state.is_over {
            return None;
        }
        state.readers += 1;
        Some(Reading { pixels: &self.pixels, loan: Some(self) })
    }

    /// The pixels in dense memory of their own.
    pub fn copy(&self) -> Result<HostBuffer> {
        let lost = || error!(Limit, "a borrowed image has outlived its scope, and there was no memory to copy it");
        let pixels = self.read().ok_or_else(lost)?;
        let copy = HostBuffer::allocate(self.ty, pixels.count())?;
        // SAFETY: the copy is new, and has room for as many pixels of this type.
        unsafe { copy.copy_from(&pixels, self.ty) };
        Ok(copy)
    }

    /// Lets no more readers in, and waits for those that there are.
    pub fn end(&self) {
        let mut state = lock(&self.state);
        state.is_over = true;
        drop(self.has_no_readers.wait_while(state, |state| state.readers > 0));
    }
}

impl Reading<'_> {
    pub fn owned(pixels: &HostBuffer) -> Reading<'_> {
        Reading { pixels, loan: None }
    }
}

impl std::ops::Deref for Reading<'_> {
    type Target = HostBuffer;

    fn deref(&self) -> &HostBuffer {
        self.pixels
    }
}

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        let Some(loan) = self.loan else { return };
        let mut state = lock(&loan.state);
        state.readers -= 1;
        if state.is_over {
            loan.has_no_readers.notify_all();
        }
    }
}
