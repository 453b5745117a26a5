//! The params and tables of a stage, for the walks that run its IR before any pixel is known.

use super::{Buffer, Stage};
use crate::data::Shape;
use crate::data::host::HostBuffer;
use crate::data::storage::Buffers;
use crate::data::ty::Ty;
use std::hash::{Hash, Hasher};

/// Larger params, tables and constants seldom hold the bounds of loops, and reading them would slow every call.
pub(super) const LARGEST_READ_BYTES: usize = 16 << 10;

/// A param or a table of a stage, as far as it is known.
#[derive(Clone, Copy)]
pub(super) struct Argument<'a> {
    pub ty: &'static Ty,
    pub shape: Shape,
    pub contents: Option<&'a HostBuffer>,
}

impl Argument<'_> {
    /// One for each parameter. Those of up to `largest` bytes have their contents, if `sources` has them on the host.
    pub fn all<'a>(
        stage: &Stage,
        buffers: &[Buffer],
        sources: &'a Buffers,
        largest: usize,
    ) -> impl Iterator<Item = Option<Argument<'a>>> {
        stage.inputs.iter().map(move |input| {
            let input = input.as_ref().filter(|input| !input.role.follows_position())?;
            let buffer @ &Buffer { ty, shape, .. } = &buffers[input.buffer];
            let contents = sources.get(input.buffer).and_then(|source| source.as_ref()?.host.get());
            // The stand-in for a host stage's result is empty.
            let contents = contents.filter(|contents| buffer.bytes() <= largest && contents.count() == shape.pixels());
            Some(Argument { ty, shape, contents })
        })
    }

    pub fn add_to(&self, hasher: &mut impl Hasher) {
        (self.shape, self.contents.is_some()).hash(hasher);
        let Some(contents) = self.contents else { return };
        // SAFETY: the buffer has this many values of the type, and the range is of numbers and not of padding.
        let bytes = |start, length| unsafe { std::slice::from_raw_parts(contents.as_ptr().add(start), length) };
        if self.ty.is_packed() {
            return hasher.write(bytes(0, contents.count() * self.ty.size()));
        }
        let leaves = self.ty.leaves();
        for start in (0..contents.count()).map(|index| index * self.ty.size()) {
            leaves.iter().for_each(|(ty, offset)| hasher.write(bytes(start + offset, ty.size())));
        }
    }
}
