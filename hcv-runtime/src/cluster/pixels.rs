//! Images and values as `serde` values, so that items and results can hold them.

use crate::api::lazy::node::Cell;
use crate::api::value::IntoValue;
use crate::api::{Image, Value};
use crate::data::host::HostBuffer;
use crate::data::{Border, Shape};
use crate::kernel::data::Data;
use crate::kernel::pixel::Element;
use serde::de::{self, Deserializer};
use serde::ser::{self, Serializer};
use serde::{Deserialize, Serialize};
use std::any::type_name;
use std::borrow::Cow;

const VERSION: u8 = 1;

#[derive(Serialize, Deserialize)]
#[serde(remote = "Border")]
enum SentBorder {
    Clamp,
    Mirror,
    Reflect,
    Wrap,
    Constant(f64),
}

#[derive(Serialize, Deserialize)]
struct Sent<'a> {
    version: u8,
    /// The pixel's type, as Rust writes it.
    pixel: Cow<'a, str>,
    shape: [usize; 3],
    #[serde(with = "SentBorder")]
    border: Border,
    #[serde(borrow, with = "serde_bytes")]
    pixels: Cow<'a, [u8]>,
}

/// The pixels' bytes, with zeros for any padding.
fn bytes_of<T: Element>(pixels: &[T]) -> Cow<'_, [u8]> {
    let first = pixels.as_ptr().cast::<u8>();
    if T::TY.has_channels() {
        // SAFETY: such a pixel has no padding.
        return unsafe { std::slice::from_raw_parts(first, size_of_val(pixels)) }.into();
    }
    let leaves = T::TY.leaves();
    let mut bytes = vec![0; size_of_val(pixels)];
    for start in (0..bytes.len()).step_by(size_of::<T>()) {
        for &(ty, offset) in &leaves {
            // SAFETY: a number or a `bool` of this pixel lies there.
            let leaf = unsafe { std::slice::from_raw_parts(first.add(start + offset), ty.size()) };
            bytes[start + offset..][..leaf.len()].copy_from_slice(leaf);
        }
    }
    bytes.into()
}

/// For sending to another rank, and not for storing: the pixels are in this machine's byte order. A pending image is
/// evaluated on the global runtime.
impl<T: Element> Serialize for Image<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let pixels = self.pixels().map_err(ser::Error::custom)?;
        let pixel = type_name::<T>().into();
        let pixels = bytes_of(pixels);
        Sent { version: VERSION, pixel, shape: self.shape().axes(), border: self.border(), pixels }
            .serialize(serializer)
    }
}

impl<'de, T: Element> Deserialize<'de> for Image<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Image<T>, D::Error> {
        let Sent { version, pixel, shape, border, pixels } = Sent::deserialize(deserializer)?;
        if version != VERSION {
            return Err(de::Error::custom(format!(
                "an image of version {version}, where this release reads {VERSION}"
            )));
        }
        if pixel != type_name::<T>() {
            return Err(de::Error::invalid_type(de::Unexpected::Other(&pixel), &type_name::<T>()));
        }
        let shape = Shape::from(shape).checked().map_err(de::Error::custom)?;
        if shape.pixels().checked_mul(size_of::<T>()) != Some(pixels.len()) {
            return Err(de::Error::invalid_length(pixels.len(), &"the bytes of every pixel"));
        }
        let flags = Vec::from_iter(T::TY.leaves().into_iter().filter(|(ty, _)| ty.has_bools()));
        let is_valid = |pixel: &[u8]| flags.iter().all(|&(_, offset)| pixel[offset] <= 1);
        if !flags.is_empty() && !pixels.chunks(size_of::<T>()).all(is_valid) {
            return Err(de::Error::custom("a `bool` pixel that is neither 0 nor 1"));
        }
        let buffer = HostBuffer::allocate(T::TY, shape.pixels()).map_err(de::Error::custom)?;
        // SAFETY: the buffer is new and of this size, and any bytes are a valid number.
        unsafe { buffer.as_ptr().copy_from_nonoverlapping(pixels.as_ptr(), pixels.len()) };
        Ok(Image::new(Cell::computed(shape, T::TY, buffer), border))
    }
}

/// As the value itself. A pending one is evaluated on the global runtime.
impl<T: Data + Serialize> Serialize for Value<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.get().map_err(ser::Error::custom)?.serialize(serializer)
    }
}

impl<'de, T: Data + Deserialize<'de>> Deserialize<'de> for Value<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Value<T>, D::Error> {
        T::deserialize(deserializer).map(IntoValue::into_value)
    }
}
