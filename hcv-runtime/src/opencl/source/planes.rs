//! How a work-group's arrays hold their pixels in local memory.
//!
//! A pixel is cut into the widest words that divide it, and each word goes to a plane of its own. Neighbouring
//! work-items then use neighbouring banks, and one access moves several channels.

use super::module::Module;
use super::types::{Place, unsigned_name};
use crate::data::ty::Ty;

/// The widest access, to which every array is aligned.
pub const WORD_BYTES: usize = 16;

/// The names in C for the arrays of one type of pixel.
pub struct Planes {
    /// What a pointer into the first plane points to.
    pub word: String,
    /// The functions `(pointer, plane)` and `(pointer, plane, pixel)`, where `plane` is the length of one.
    pub load: String,
    pub store: String,
}

impl Module {
    pub fn planes(&mut self, ty: &Ty) -> Planes {
        let (pixel, held) = (self.plain(ty), self.held(ty, Place::Private));
        let bytes = 1 << ty.size().trailing_zeros().min(WORD_BYTES.ilog2());
        // A pixel with an odd number of channels already spreads over the banks.
        let (word, count) = match bytes {
            _ if bytes <= ty.layout.align() || !ty.has_channels() || ty.size() == 0 => (pixel.clone(), 1),
            ..=4 => (unsigned_name(bytes).into(), ty.size() / bytes),
            _ => (format!("uint{}", bytes / 4), ty.size() / bytes),
        };
        let name = self.define(format!("Planes_{pixel}"), |_, name| {
            let text = include_str!("planes.cl").replace("NAME", name).replace("WORD", &word);
            text.replace("PIXEL", &pixel).replace("HELD", &held).replace("PLANES", &count.to_string())
        });
        Planes { word, load: format!("load_{name}"), store: format!("store_{name}") }
    }
}
