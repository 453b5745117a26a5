//! Images and values as `serde` values, so that items and results can hold them.

use crate::api::lazy::node::Cell;
use crate::api::value::IntoValue;
use crate::api::{Image, Value};
use crate::data::host::HostBuffer;
use crate::data::{Border, Shape};
use crate::kernel::data::Data;
use crate::kernel::pixel::Pixel;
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

/// For sending to another rank, and not for storing: the pixels are in this machine's byte order. A pending image is
/// evaluated on the global runtime.
impl<T: Pixel> Serialize for Image<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let pixels = self.pixels().map_err(ser::Error::custom)?;
        // SAFETY: a pixel is made of numbers, with no padding.
        let bytes = unsafe { std::slice::from_raw_parts(pixels.as_ptr().cast(), size_of_val(pixels)) };
        let pixel = type_name::<T>().into();
        let pixels = bytes.into();
        Sent { version: VERSION, pixel, shape: self.shape().axes(), border: self.border(), pixels }
            .serialize(serializer)
    }
}

impl<'de, T: Pixel> Deserialize<'de> for Image<T> {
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
        let buffer = HostBuffer::allocate(T::TY, shape.pixels()).map_err(de::Error::custom)?;
        // SAFETY: the buffer is new and of this size, and any bytes are a valid pixel.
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
