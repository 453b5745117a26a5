//! The queue of a flood.

use crate::memory::push;
use hcv::{Error, Scalar};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::mem::take;

/// An unsigned integer in the order of a relief's values.
pub(super) trait Height: Scalar {
    /// A height above an arrival, in one integer that compares fast.
    type Key: Copy + Ord + Default;

    fn pack(self, arrival: usize) -> Self::Key;
    fn unpack(key: Self::Key) -> (Self, usize);
}

macro_rules! heights {
    ($($height:ty: $key:ty;)+) => {$(
        impl Height for $height {
            type Key = $key;

            #[inline]
            fn pack(self, arrival: usize) -> $key {
                <$key>::from(self) << 32 | arrival as $key
            }

            #[inline]
            fn unpack(key: $key) -> ($height, usize) {
                ((key >> 32) as $height, key as u32 as usize)
            }
        }
    )+};
}
heights!(u32: u64; u64: u128;);

/// The pixels that have a label to spread, by height and then by arrival. The water never falls.
#[derive(Default)]
pub(super) struct Front<H: Height> {
    water: H,
    /// In order of arrival.
    pixels: Vec<u32>,
    /// Those that were above the water when they arrived.
    dry: BinaryHeap<Reverse<H::Key>>,
    submerged: VecDeque<u32>,
}

impl<H: Height> Front<H> {
    pub fn push(&mut self, height: H, pixel: usize) -> Result<(), Error> {
        if height <= self.water {
            return self.submerge(pixel as u32);
        }
        if self.dry.len() == self.dry.capacity() {
            grow(&mut self.dry)?;
        }
        self.dry.push(Reverse(height.pack(self.pixels.len())));
        push(&mut self.pixels, pixel as u32)
    }

    pub fn pop(&mut self) -> Result<Option<usize>, Error> {
        if self.submerged.is_empty()
            && let Some((lowest, _)) = self.lowest()
        {
            self.water = lowest;
            while let Some((_, arrival)) = self.lowest().filter(|&(height, _)| height == lowest) {
                self.submerge(self.pixels[arrival])?;
                self.dry.pop();
            }
        }
        Ok(self.submerged.pop_front().map(|pixel| pixel as usize))
    }

    fn lowest(&self) -> Option<(H, usize)> {
        self.dry.peek().map(|&Reverse(key)| H::unpack(key))
    }

    #[inline]
    fn submerge(&mut self, pixel: u32) -> Result<(), Error> {
        if self.submerged.len() == self.submerged.capacity() {
            grow(&mut self.submerged)?;
        }
        self.submerged.push_back(pixel);
        Ok(())
    }
}

/// Makes room in a queue through the vector that it is made of, since that is what [`hcv::reserve`] takes.
#[cold]
fn grow<T, Q: Default + From<Vec<T>> + Into<Vec<T>>>(queue: &mut Q) -> Result<(), Error> {
    let mut vector = take(queue).into();
    hcv::reserve(&mut vector, 1)?;
    *queue = vector.into();
    Ok(())
}
