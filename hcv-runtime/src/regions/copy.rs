//! Copies a box between two parts of one image.

use super::span::Area;
use crate::data::host::HostBuffer;
use crate::data::ty::Ty;
use crate::graph::Region;

/// The pixels of a part of an image.
#[derive(Clone, Copy)]
pub struct Pixels<'a> {
    pub buffer: &'a HostBuffer,
    pub area: Area,
}

impl Pixels<'_> {
    /// The address of a box inside the area, and the bytes from one row to the next and from one slice to the next.
    pub fn locate(self, region: &Region, ty: &Ty) -> (*mut u8, [usize; 2]) {
        let (shape, [x, y, z]) = (self.area.shape(), self.area.local(region).map(|run| run.start));
        let pitch = self.buffer.pitch(shape.width * ty.size());
        (
            self.buffer.as_ptr().wrapping_add((z * shape.height + y) * pitch + x * ty.size()),
            [pitch, shape.height * pitch],
        )
    }
}

/// # Safety
/// Both hold pixels of this type and have the box, and nothing else uses that box of `to`.
pub unsafe fn copy_box(to: Pixels, from: Pixels, region: &Region, ty: &Ty) {
    let [to, from] = [to, from].map(|pixels| pixels.locate(region, ty));
    for z in 0..region[2].len() {
        for y in 0..region[1].len() {
            let [to, from] = [to, from].map(|(first, [row, slice])| first.wrapping_add(y * row + z * slice));
            // SAFETY: as the caller promises.
            unsafe { to.copy_from_nonoverlapping(from, region[0].len() * ty.size()) };
        }
    }
}
