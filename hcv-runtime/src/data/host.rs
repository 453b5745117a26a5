//! Host memory for pixels, whoever owns it.

use super::block::{Block, SMALLEST_POOLED, no_memory};
use super::strided::Strided;
use super::ty::Ty;
use crate::base::cancel;
use crate::base::error::Result;
use crate::base::pool::with_idle_memory;
use crate::base::sync::lock;
use std::alloc::Layout;
use std::any::Any;
use std::mem::ManuallyDrop;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex, Weak};

/// The bytes that are filled between two looks at an evaluation's token.
const FILLED_AT_ONCE: usize = 1 << 20;

static LENDERS: Mutex<Vec<Weak<dyn Lender>>> = Mutex::new(Vec::new());

/// A device whose uploads are quicker from memory of its own.
pub(crate) trait Lender: Send + Sync {
    /// Room for `count` pixels that have this many bytes in all, if such images keep going to the device.
    fn lend(self: Arc<Self>, bytes: usize, count: usize) -> Option<HostBuffer>;
}

pub(crate) fn add_lender(lender: Weak<dyn Lender>) {
    let mut lenders = lock(&LENDERS);
    lenders.retain(|lender| lender.strong_count() > 0);
    lenders.push(lender);
}

/// `Vec::try_reserve`, after the runtime has given back its idle memory if there is no other.
///
/// # Errors
/// [`Error::Limit`](crate::Error::Limit) if there is still no room for `additional` more values.
///
/// ```
/// let mut counts = Vec::<u32>::new();
/// hcv::reserve(&mut counts, 256)?;
/// assert!(matches!(hcv::reserve(&mut counts, usize::MAX / 8), Err(hcv::Error::Limit { .. })));
/// # Ok::<(), hcv::Error>(())
/// ```
pub fn reserve<T>(vector: &mut Vec<T>, additional: usize) -> Result<()> {
    with_idle_memory(|| vector.try_reserve(additional).map_err(|_| no_memory(additional, size_of::<T>())))
}

/// `to_vec`, with an error where that would abort.
pub(crate) fn copied<T: Copy>(values: &[T]) -> Result<Vec<T>> {
    let mut copy = Vec::new();
    reserve(&mut copy, values.len())?;
    copy.extend_from_slice(values);
    Ok(copy)
}

enum Owner {
    Pool(Block),
    /// Such as a user's `Vec`: a stream of frames would fill the pool with blocks that nothing asks for.
    Unpooled(Block),
    /// A `Vec` of the runtime's own.
    Filled(Block),
    /// Memory that a device lent, and takes back when this is dropped.
    Device(Box<dyn Any + Send + Sync>),
    /// A slice of the caller's. No other memory has gaps between its rows.
    Caller(Option<Strided>),
    Gone,
}

/// Pixels on the host. Whoever allocates one fills it before sharing it.
pub(crate) struct HostBuffer {
    first: NonNull<u8>,
    count: usize,
    owner: Owner,
}

// SAFETY: the buffer owns its memory, which is written only before it is shared or in disjoint parts.
unsafe impl Send for HostBuffer {}
// SAFETY: as for `Send`.
unsafe impl Sync for HostBuffer {}

impl HostBuffer {
    pub fn allocate(ty: &Ty, count: usize) -> Result<HostBuffer> {
        HostBuffer::with_layout(ty.layout, count)
    }

    /// Room for an image, in a device's pinned memory if it is likely to go there.
    pub fn for_image(ty: &Ty, count: usize) -> Result<HostBuffer> {
        HostBuffer::pinned(ty, count).map_or_else(|| HostBuffer::allocate(ty, count), Ok)
    }

    pub fn pinned(ty: &Ty, count: usize) -> Option<HostBuffer> {
        let bytes = ty.size().checked_mul(count).filter(|&bytes| bytes >= SMALLEST_POOLED)?;
        let lenders = Vec::from_iter(lock(&LENDERS).iter().filter_map(Weak::upgrade));
        lenders.into_iter().find_map(|lender| lender.lend(bytes, count))
    }

    pub fn with_layout(item: Layout, count: usize) -> Result<HostBuffer> {
        let block = Block::pooled(item, count)?;
        Ok(HostBuffer { first: block.first, count, owner: Owner::Pool(block) })
    }

    /// Room for an image of which only parts will be written and read. It takes memory only for their pages.
    pub fn sparse(ty: &Ty, count: usize) -> Result<HostBuffer> {
        let block = Block::fresh(ty.layout, count)?;
        Ok(HostBuffer { first: block.first, count, owner: Owner::Unpooled(block) })
    }

    pub fn zeroed(ty: &Ty, count: usize) -> Result<HostBuffer> {
        let buffer = HostBuffer::for_image(ty, count)?;
        // SAFETY: the buffer is new and has room for them.
        unsafe { buffer.as_ptr().write_bytes(0, count * ty.size()) };
        Ok(buffer)
    }

    /// `count` copies of the value at `value`.
    ///
    /// # Safety
    /// `value` points to a value of type `ty`.
    pub unsafe fn filled(ty: &Ty, count: usize, value: *const u8) -> Result<HostBuffer> {
        let buffer = HostBuffer::allocate(ty, count)?;
        let batch = FILLED_AT_ONCE.div_ceil(ty.size().max(1));
        for first in (0..count).step_by(batch) {
            cancel::check()?;
            // SAFETY: the buffer is new and has room for them.
            unsafe { fill(buffer.as_ptr().add(first * ty.size()), batch.min(count - first), value, ty.size()) };
        }
        Ok(buffer)
    }

    pub fn from_vec<T: Copy + Send + Sync>(pixels: Vec<T>) -> HostBuffer {
        let mut pixels = ManuallyDrop::new(pixels);
        let layout = Layout::array::<T>(pixels.capacity()).expect("the vector has this layout");
        let first = NonNull::new(pixels.as_mut_ptr().cast()).expect("a vector's pointer is never null");
        HostBuffer { first, count: pixels.len(), owner: Owner::Unpooled(Block { first, layout, charge: None }) }
    }

    /// As `from_vec`, for a vector that `pinned` could have replaced.
    pub fn from_own_vec<T: Copy + Send + Sync>(pixels: Vec<T>) -> HostBuffer {
        let mut buffer = HostBuffer::from_vec(pixels);
        if let Owner::Unpooled(block) = std::mem::replace(&mut buffer.owner, Owner::Gone) {
            buffer.owner = Owner::Filled(block);
        }
        buffer
    }

    /// # Safety
    /// `first` is aligned for any pixel, has room for `count` of them, and stays valid until `owner` is dropped.
    pub unsafe fn lent(first: NonNull<u8>, count: usize, owner: Box<dyn Any + Send + Sync>) -> HostBuffer {
        HostBuffer { first, count, owner: Owner::Device(owner) }
    }

    /// # Safety
    /// `first` leads to `count` pixels in such rows, which stay valid while this buffer or an alias of it is used.
    pub unsafe fn of_caller(first: NonNull<u8>, count: usize, strided: Option<Strided>) -> HostBuffer {
        HostBuffer { first, count, owner: Owner::Caller(strided) }
    }

    /// Another buffer over the same memory, if that is the caller's.
    pub fn alias(&self) -> Option<HostBuffer> {
        let Owner::Caller(strided) = self.owner else { return None };
        Some(HostBuffer { first: self.first, count: self.count, owner: Owner::Caller(strided) })
    }

    pub fn strided(&self) -> Option<Strided> {
        if let Owner::Caller(strided) = self.owner { strided } else { None }
    }

    /// The bytes from one row to the next, where a row has this many.
    pub fn pitch(&self, row_bytes: usize) -> usize {
        self.strided().map_or(row_bytes, |strided| strided.pitch)
    }

    /// The address and the length of each run of pixels that has no gap.
    pub fn runs(&self) -> impl Iterator<Item = (*mut u8, usize)> {
        let Strided { width, pitch } = self.strided().unwrap_or(Strided { width: self.count.max(1), pitch: 0 });
        (0..self.count / width).map(move |row| (self.as_ptr().wrapping_add(row * pitch), width))
    }

    /// # Safety
    /// Both are images of one shape and this type. They do not overlap, and nothing else uses this one.
    pub unsafe fn copy_from(&self, from: &HostBuffer, ty: &Ty) {
        let width = self.strided().or(from.strided()).map_or(self.count.max(1), |strided| strided.width);
        let bytes = width * ty.size();
        for row in 0..self.count / width {
            let [to, from] = [self, from].map(|image| image.as_ptr().wrapping_add(row * image.pitch(bytes)));
            // SAFETY: both have this row.
            unsafe { to.copy_from_nonoverlapping(from, bytes) };
        }
    }

    pub fn lender<T: Any>(&self) -> Option<&T> {
        if let Owner::Device(owner) = &self.owner { owner.downcast_ref() } else { None }
    }

    /// Whether the runtime chose this memory, and so could choose other memory for the next such image.
    pub fn is_made_here(&self) -> bool {
        matches!(self.owner, Owner::Pool(_) | Owner::Filled(_))
    }

    /// Takes it out of its budget, and so out of the pool too.
    pub fn discharge(&mut self) {
        self.owner = match std::mem::replace(&mut self.owner, Owner::Gone) {
            Owner::Pool(mut block) if block.charge.is_some() => {
                block.charge = None;
                Owner::Unpooled(block)
            }
            other => other,
        };
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.first.as_ptr()
    }

    /// # Safety
    /// The buffer holds `T`s, and has no gaps.
    pub unsafe fn as_slice<T>(&self) -> &[T] {
        // SAFETY: the buffer was filled with `count` of them.
        unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), self.count) }
    }

    /// # Safety
    /// The buffer holds `T`s.
    pub unsafe fn as_mut_slice<T: Copy + Send + Sync>(&mut self) -> &mut [T] {
        // SAFETY: the buffer was filled with `count` of them, and is not shared.
        unsafe { std::slice::from_raw_parts_mut(self.as_ptr().cast(), self.count) }
    }

    /// # Safety
    /// The buffer holds `T`s.
    pub unsafe fn into_vec<T: Copy + Send + Sync>(mut self) -> Result<Vec<T>> {
        match std::mem::replace(&mut self.owner, Owner::Gone) {
            Owner::Pool(mut block) | Owner::Unpooled(mut block) | Owner::Filled(mut block) => {
                block.charge = None;
                let capacity = ManuallyDrop::new(block).layout.size() / size_of::<T>();
                // SAFETY: the block is from the global allocator, with the layout of that many `T`s.
                Ok(unsafe { Vec::from_raw_parts(self.as_ptr().cast(), self.count, capacity) })
            }
            // SAFETY: the lender lives until the copy is made.
            _lender => copied(unsafe { self.as_slice() }),
        }
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        if let Owner::Pool(block) = std::mem::replace(&mut self.owner, Owner::Gone) {
            block.recycle();
        }
    }
}

/// Writes `count` copies of the `size` bytes at `value`.
///
/// # Safety
/// `to` has room for them, and does not overlap `value`.
pub(crate) unsafe fn fill(to: *mut u8, count: usize, value: *const u8, size: usize) {
    let total = count * size;
    let mut done = size.min(count * size);
    // SAFETY: each copy stays within the first `total` bytes, and doubles what is already there.
    unsafe {
        to.copy_from_nonoverlapping(value, done);
        while done < total {
            let more = done.min(total - done);
            to.add(done).copy_from_nonoverlapping(to, more);
            done += more;
        }
    }
}
