//! Finds what a header says of one frame.

use crate::error::{Result, error};
use dicom_core::VR;
use dicom_dictionary_std::tags;
use dicom_object::mem::InMemElement;
use dicom_object::{InMemDicomObject, Tag};

#[derive(Clone, Copy)]
pub enum Attribute {
    Standard(Tag),
    /// A maker's own: its group, the name that reserves its block, and its place in the block.
    Private(u16, &'static str, u8),
}

impl Attribute {
    pub fn of(self, set: &InMemDicomObject) -> Option<&InMemElement> {
        match self {
            Attribute::Standard(tag) => set.get(tag),
            Attribute::Private(group, creator, place) => set.private_element(group, creator, place).ok(),
        }
    }
}

pub fn item(set: &InMemDicomObject, sequence: Tag, index: usize) -> Option<&InMemDicomObject> {
    set.get(sequence)?.items()?.get(index)
}

/// None if it is empty. Without explicit types, a private attribute's text comes as bytes.
pub fn text(element: &InMemElement) -> Option<String> {
    let trimmed = |text: &str| text.trim_matches([' ', '\0']).to_owned();
    let bytes = (element.vr() == VR::UN).then(|| element.to_bytes().ok()).flatten();
    let text = match bytes.filter(|bytes| bytes.iter().all(|byte| (b' '..=b'~').contains(byte))) {
        Some(bytes) => trimmed(&String::from_utf8_lossy(&bytes)),
        None => trimmed(&element.to_str().ok()?),
    };
    Some(text).filter(|text| !text.is_empty())
}

pub fn all_numbers(text: &str) -> Option<Vec<f64>> {
    text.split('\\').map(|part| part.trim_matches([' ', '\0']).parse().ok().filter(|v: &f64| v.is_finite())).collect()
}

/// One frame of a file.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    pub header: &'a InMemDicomObject,
    pub number: usize,
}

impl<'a> Frame<'a> {
    /// What an enhanced file says of this frame alone.
    pub fn own_groups(self) -> Option<&'a InMemDicomObject> {
        item(self.header, tags::PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, self.number)
    }

    /// An enhanced file keeps an attribute in nested `groups`, for one frame or for all. A classic file keeps it at the top.
    pub fn text(self, groups: &[Tag], attribute: Attribute) -> Option<String> {
        let starts =
            [self.own_groups(), item(self.header, tags::SHARED_FUNCTIONAL_GROUPS_SEQUENCE, 0), Some(self.header)];
        let nested =
            starts.into_iter().filter_map(|start| groups.iter().try_fold(start?, |set, &tag| item(set, tag, 0)));
        nested.chain([self.header]).find_map(|set| text(attribute.of(set)?))
    }

    pub fn numbers<const N: usize>(self, group: Tag, tag: Tag) -> Result<Option<[f64; N]>> {
        let Some(text) = self.text(&[group], Attribute::Standard(tag)) else { return Ok(None) };
        let values = all_numbers(&text).and_then(|values| values.try_into().ok());
        values.map(Some).ok_or_else(|| error!(Invalid, "DICOM attribute {tag} is {text:?}, which is not {N} number(s)"))
    }

    /// Nuclear medicine lists a number for each frame in one attribute.
    pub fn listed(self, tag: Tag) -> Option<u16> {
        self.header.get(tag)?.uint16_slice().ok()?.get(self.number).copied()
    }
}
