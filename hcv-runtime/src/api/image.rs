//! The image handle.

use super::lazy::node::{Cell, Handle};
use crate::base::error::{Error, error};
use crate::data::block::ask_for_huge_pages;
use crate::data::host::{HostBuffer, copied, reserve};
use crate::data::strided::check_rows;
use crate::data::{Border, Shape};
use crate::kernel::pixel::Element;
use crate::kernel::views::{Table, Window};
use std::fmt;
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::panic::Location;
use std::ptr::NonNull;
use std::sync::Arc;

/// A 2-D image or a 3-D volume, pending or computed, wherever it lives. It is immutable and cheap to clone.
///
/// ```
/// use hcv::prelude::*;
///
/// let ramp = Image::from_fn([3, 2], |x, y, _| (10 * y + x) as u8).with_border(Border::Wrap);
/// assert_eq!(ramp.pixels()?, [0, 1, 2, 10, 11, 12]);
/// assert_eq!(ramp.window(0, 1, 0)?.at(-1, 0), 12);
///
/// let buffer = image::GrayImage::try_from(ramp)?;
/// assert_eq!(Image::from(buffer).shape(), [3, 2].into());
/// # Ok::<(), hcv::Error>(())
/// ```
pub struct Image<T> {
    pub(crate) cell: Handle,
    border: Border,
    pixel: PhantomData<T>,
}

impl<T: Element> Image<T> {
    /// The cell must hold `T`s.
    pub(crate) fn new(cell: Arc<Cell>, border: Border) -> Image<T> {
        const { crate::kernel::require::pixel::<T>() };
        assert!(cell.ty == T::TY);
        Image { cell: Handle::new(cell), border, pixel: PhantomData }
    }

    /// For the constructors that cannot fail: their error surfaces at evaluation.
    pub(super) fn or_failed(shape: Shape, image: Result<Image<T>, Error>) -> Image<T> {
        image.unwrap_or_else(|error| Image::new(Cell::failed(shape, T::TY, error), Border::Clamp))
    }

    /// An image whose evaluation is an [`Error::Argument`] with this cause and the caller's place. An operator returns
    /// one for an argument that it cannot use, so that its errors surface as those of `apply` do.
    #[track_caller]
    pub fn refused(shape: impl Into<Shape>, cause: impl fmt::Display) -> Image<T> {
        Image::or_failed(shape.into(), Err(error!(Argument, "{cause} (called at {})", Location::caller())))
    }

    /// Takes over the pixels, with x running fastest, without copying them.
    ///
    /// # Errors
    /// [`Error::Shape`] if their number is not the shape's, and [`Error::Limit`] if the shape is too large.
    pub fn from_vec(shape: impl Into<Shape>, pixels: Vec<T>) -> Result<Image<T>, Error> {
        let shape = shape.into().checked()?;
        if pixels.len() != shape.pixels() {
            return Err(error!(Shape, "an image of {shape} needs {} pixels, not {}", shape.pixels(), pixels.len()));
        }
        Ok(Image::new(Cell::computed(shape, T::TY, HostBuffer::from_vec(pixels)), Border::Clamp))
    }

    /// Calls the function with each `x`, `y` and `z` in raster order. A shape that is too large gives an image whose
    /// evaluation is an [`Error::Limit`].
    pub fn from_fn(shape: impl Into<Shape>, mut pixel: impl FnMut(usize, usize, usize) -> T) -> Image<T> {
        let shape = shape.into();
        let image = Image::from_rows(shape, |row, pixels| {
            let (y, z) = (row % shape.height, row / shape.height);
            pixels.iter_mut().enumerate().for_each(|(x, place)| _ = place.write(pixel(x, y, z)));
        });
        Image::or_failed(shape, image)
    }

    /// Copies rows that start `row_stride` pixels apart. A [`scope`](crate::scope) reads them in place.
    ///
    /// # Errors
    /// [`Error::Shape`] if the rows overlap or `data` ends before the last does, and [`Error::Limit`] if the shape is
    /// too large.
    pub fn from_strided(shape: impl Into<Shape>, data: &[T], row_stride: usize) -> Result<Image<T>, Error> {
        let shape = shape.into().checked()?;
        check_rows(shape, 1, row_stride, data.len())?;
        Image::from_rows(shape, |row, pixels| _ = pixels.write_copy_of_slice(&data[row * row_stride..][..shape.width]))
    }

    /// `fill` must write all of each row.
    fn from_rows(shape: Shape, mut fill: impl FnMut(usize, &mut [MaybeUninit<T>])) -> Result<Image<T>, Error> {
        let count = shape.checked()?.pixels();
        let mut fill_all = |pixels: &mut [MaybeUninit<T>]| {
            pixels.chunks_exact_mut(shape.width.max(1)).enumerate().for_each(|(row, pixels)| fill(row, pixels));
        };
        let buffer = if let Some(pinned) = HostBuffer::pinned(T::TY, count) {
            // SAFETY: the buffer is new, and has room for them.
            fill_all(unsafe { std::slice::from_raw_parts_mut(pinned.as_ptr().cast(), count) });
            pinned
        } else {
            let mut pixels = Vec::new();
            reserve(&mut pixels, count).map_err(|_| error!(Limit, "there is no memory for an image of {shape}"))?;
            ask_for_huge_pages(NonNull::from(pixels.spare_capacity_mut()).cast(), count * size_of::<T>());
            fill_all(&mut pixels.spare_capacity_mut()[..count]);
            // SAFETY: every row has been written.
            unsafe { pixels.set_len(count) };
            HostBuffer::from_own_vec(pixels)
        };
        Ok(Image::new(Cell::computed(shape, T::TY, buffer), Border::Clamp))
    }

    /// The extent, which is known without evaluating.
    #[must_use]
    pub fn shape(&self) -> Shape {
        self.cell.shape
    }

    /// Whether its pixels exist, on any device. Reading a pending image as a table makes it take memory.
    #[must_use]
    pub fn is_computed(&self) -> bool {
        self.cell.storage().is_some()
    }

    /// What windows and tables read outside this image.
    #[must_use]
    pub fn border(&self) -> Border {
        self.border
    }

    /// Another handle to the same pixels, with this border.
    #[must_use]
    pub fn with_border(&self, border: Border) -> Image<T> {
        Image { border, ..self.clone() }
    }

    /// The pixels, with x running fastest. Evaluates on the global runtime if they are pending, and copies them if they
    /// are [borrowed](crate::scope).
    ///
    /// # Errors
    /// Whatever stops the evaluation.
    pub fn pixels(&self) -> Result<&[T], Error> {
        // SAFETY: the cell holds `T`s.
        Ok(unsafe { self.cell.evaluated()?.host()?.as_slice() })
    }

    /// A copy of [`pixels`](Self::pixels).
    ///
    /// # Errors
    /// Whatever stops the evaluation, or [`Error::Limit`] if there is no memory for the copy.
    pub fn to_vec(&self) -> Result<Vec<T>, Error> {
        copied(self.pixels()?)
    }

    /// The pixels, without a copy if this is their last handle and they are in ordinary host memory.
    ///
    /// # Errors
    /// Whatever stops the evaluation.
    pub fn into_vec(self) -> Result<Vec<T>, Error> {
        self.pixels()?;
        let cell = Arc::clone(&self.cell);
        let border = self.border;
        drop(self);
        let storage = match Arc::try_unwrap(cell) {
            Ok(cell) => cell.into_storage(),
            Err(cell) => return Image::<T>::new(cell, border).to_vec(),
        };
        // SAFETY: the cell held `T`s.
        unsafe {
            match Arc::try_unwrap(storage) {
                Ok(storage) => storage.into_host().expect("`pixels` made the host's copy").into_vec(),
                Err(shared) => copied(shared.host()?.as_slice()),
            }
        }
    }

    /// A table to call a plain function with.
    ///
    /// # Errors
    /// Whatever stops the evaluation, or [`Error::Shape`] if the image is empty.
    pub fn table(&self) -> Result<Table<'_, T>, Error> {
        match self.pixels()? {
            [] => Err(error!(Shape, "an image of {} has no pixel for a table to read", self.shape())),
            pixels => Ok(Table::new(pixels, self.shape(), self.border)),
        }
    }

    /// A window of any radius to call a plain function with.
    ///
    /// # Errors
    /// Whatever stops the evaluation, or [`Error::Shape`] if the position is outside the image.
    pub fn window(&self, x: usize, y: usize, z: usize) -> Result<Window<'_, T>, Error> {
        let shape = self.shape();
        if x >= shape.width || y >= shape.height || z >= shape.depth {
            return Err(error!(Shape, "({x}, {y}, {z}) is outside an image of {shape}"));
        }
        Ok(Window::new(self.table()?, [x, y, z]))
    }
}

impl<T> Clone for Image<T> {
    fn clone(&self) -> Image<T> {
        Image { cell: self.cell.clone(), border: self.border, pixel: PhantomData }
    }
}

impl<T> fmt::Debug for Image<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Image<{}>({}, {:?}, {})",
            std::any::type_name::<T>(),
            self.cell.shape,
            self.border,
            self.cell.state()
        )
    }
}
