//! The attributes that tell apart the images at one position.

use super::attribute::Attribute::{self, Private, Standard};
use super::attribute::{Frame, all_numbers};
use dicom_dictionary_std::tags;
use dicom_object::Tag;

/// Where a key's value is.
#[derive(Clone, Copy)]
enum Place {
    /// At the top, or in these nested groups of an enhanced file.
    In(&'static [Tag], Attribute),
    /// In a list with a number for each frame.
    Listed(Tag),
}

#[derive(Clone, Copy)]
pub struct Key {
    place: Place,
    /// It numbers volumes, so its values part slices even if no position is repeated.
    pub is_counter: bool,
    /// What comes before and after its value in a channel's name.
    words: [&'static str; 2],
}

/// A value that sorts by its numbers, in thousandths, or else by its text.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark(Vec<i64>, String);

/// The parts of a complex image, in the order of their channels.
const PARTS: [&str; 8] = ["M", "MAGNITUDE", "P", "PHASE", "R", "REAL", "I", "IMAGINARY"];

const CONTENT: &[Tag] = &[tags::FRAME_CONTENT_SEQUENCE];
const DIFFUSION: &[Tag] = &[tags::MR_DIFFUSION_SEQUENCE];
const GRADIENT: &[Tag] = &[tags::MR_DIFFUSION_SEQUENCE, tags::DIFFUSION_GRADIENT_DIRECTION_SEQUENCE];
const CARDIAC: &[Tag] = &[tags::CARDIAC_SYNCHRONIZATION_SEQUENCE];
const MR_TYPE: &[Tag] = &[tags::MR_IMAGE_FRAME_TYPE_SEQUENCE];
const PHILIPS_FRAME: &[Tag] = &[Tag(0x2005, 0x140f)];

const fn setting(groups: &'static [Tag], attribute: Attribute) -> Key {
    Key { place: Place::In(groups, attribute), is_counter: false, words: ["", ""] }
}

const fn standard(groups: &'static [Tag], tag: Tag) -> Key {
    setting(groups, Standard(tag))
}

const fn listed(tag: Tag) -> Key {
    Key { place: Place::Listed(tag), is_counter: true, words: ["", ""] }
}

/// They part a series into channels, and the first decides the order most.
pub const CHANNEL: &[Key] = &[
    standard(&[], tags::ECHO_NUMBERS).counter().named("echo ", ""),
    standard(&[], tags::ECHO_TIME).named("TE ", " ms"),
    standard(&[tags::MR_ECHO_SEQUENCE], tags::EFFECTIVE_ECHO_TIME).named("TE ", " ms"),
    standard(MR_TYPE, tags::COMPLEX_IMAGE_COMPONENT),
    setting(&[], Private(0x0043, "GEMS_PARM_01", 0x2f)).named("part ", ""),
    standard(&[], tags::IMAGE_TYPE),
    standard(MR_TYPE, tags::FRAME_TYPE),
    standard(&[tags::CT_IMAGE_FRAME_TYPE_SEQUENCE], tags::FRAME_TYPE),
    standard(&[], tags::INVERSION_TIME).named("TI ", " ms"),
    standard(&[tags::MR_MODIFIER_SEQUENCE], tags::INVERSION_TIMES).named("TI ", " ms"),
    standard(&[tags::MR_TIMING_AND_RELATED_PARAMETERS_SEQUENCE], tags::FLIP_ANGLE).named("flip angle ", ""),
    standard(&[tags::MR_ARTERIAL_SPIN_LABELING_SEQUENCE], tags::ASL_CONTEXT),
    setting(PHILIPS_FRAME, Private(0x2005, "Philips MR Imaging DD 005", 0x29)),
    setting(&[], Private(0x0051, "SIEMENS MR HEADER", 0x0f)).named("coil ", ""),
    standard(&[tags::CTX_RAY_DETAILS_SEQUENCE], tags::KVP).named("", " kV"),
    standard(&[tags::CT_RECONSTRUCTION_SEQUENCE], tags::CONVOLUTION_KERNEL).named("kernel ", ""),
    listed(tags::ENERGY_WINDOW_VECTOR).named("energy window ", ""),
    listed(tags::DETECTOR_VECTOR).named("detector ", ""),
];

/// They number or name the time points.
pub const TIME: &[Key] = &[
    standard(&[], tags::TEMPORAL_POSITION_IDENTIFIER).counter(),
    standard(CONTENT, tags::TEMPORAL_POSITION_INDEX).counter(),
    // Philips' order of acquisition, which its instance numbers and its times do not follow.
    setting(PHILIPS_FRAME, Private(0x2005, "Philips MR Imaging DD 006", 0x96)),
    standard(CARDIAC, tags::NOMINAL_PERCENTAGE_OF_CARDIAC_PHASE),
    standard(&[tags::RESPIRATORY_SYNCHRONIZATION_SEQUENCE], tags::NOMINAL_PERCENTAGE_OF_RESPIRATORY_PHASE),
    listed(tags::TIME_SLOT_VECTOR),
];

/// They part a channel into volumes, but do not say which came first.
pub const VOLUME: &[Key] = &[
    setting(PHILIPS_FRAME, Private(0x2005, "Philips MR Imaging DD 005", 0x12)),
    setting(PHILIPS_FRAME, Private(0x2005, "Philips MR Imaging DD 005", 0x13)),
    standard(DIFFUSION, tags::DIFFUSION_B_VALUE),
    setting(&[], Private(0x2001, "Philips Imaging DD 001", 0x03)),
    setting(&[], Private(0x0019, "SIEMENS MR HEADER", 0x0c)),
    setting(&[], Private(0x0043, "GEMS_PARM_01", 0x39)),
    setting(&[], Private(0x0065, "Image Private Header", 0x0a)),
    standard(GRADIENT, tags::DIFFUSION_GRADIENT_ORIENTATION),
    setting(&[], Private(0x0019, "SIEMENS MR HEADER", 0x0e)),
    setting(&[], Private(0x0019, "GEMS_ACQU_01", 0xbb)),
    setting(&[], Private(0x0019, "GEMS_ACQU_01", 0xbc)),
    setting(&[], Private(0x0019, "GEMS_ACQU_01", 0xbd)),
    setting(&[], Private(0x0065, "Image Private Header", 0x37)),
    standard(&[], tags::ACQUISITION_NUMBER),
    standard(&[tags::MR_TIMING_AND_RELATED_PARAMETERS_SEQUENCE], tags::REPETITION_TIME),
    standard(&[], tags::FRAME_OF_REFERENCE_UID),
];

/// They differ within a volume too, so they only put the images at one position in order.
pub const CLOCK: &[Key] = &[
    standard(CONTENT, tags::FRAME_ACQUISITION_DATE_TIME),
    standard(&[], tags::ACQUISITION_DATE_TIME),
    standard(&[], tags::ACQUISITION_DATE),
    standard(&[], tags::ACQUISITION_TIME),
    standard(&[], tags::ACQUISITION_NUMBER),
    standard(&[], tags::TRIGGER_TIME),
    standard(CARDIAC, tags::NOMINAL_CARDIAC_TRIGGER_DELAY_TIME),
    standard(&[], tags::FRAME_REFERENCE_TIME),
    standard(CONTENT, tags::DIMENSION_INDEX_VALUES),
    standard(&[], tags::CONTENT_DATE),
    standard(&[], tags::CONTENT_TIME),
];

/// The last resort.
pub const NUMBER: &[Key] =
    &[standard(&[], tags::INSTANCE_NUMBER), standard(&[], tags::CONCATENATION_FRAME_OFFSET_NUMBER)];

impl Key {
    const fn counter(self) -> Key {
        Key { is_counter: true, ..self }
    }

    const fn named(self, before: &'static str, after: &'static str) -> Key {
        Key { words: [before, after], ..self }
    }

    fn text(&self, frame: Frame) -> Option<String> {
        match self.place {
            Place::In(groups, attribute) => frame.text(groups, attribute),
            Place::Listed(tag) => frame.listed(tag).map(|number| number.to_string()),
        }
    }

    pub fn mark(&self, frame: Frame) -> Option<Mark> {
        let text = self.text(frame)?;
        Some(match all_numbers(&text) {
            Some(numbers) => Mark(numbers.iter().map(|number| (number * 1e3).round() as i64).collect(), String::new()),
            None => {
                let part = PARTS.iter().position(|part| text.split('\\').any(|word| word == *part));
                Mark(vec![part.unwrap_or(PARTS.len()) as i64], text)
            }
        })
    }

    pub fn name(&self, frame: Frame) -> Option<String> {
        let text = self.text(frame)?;
        let value = text.parse::<f32>().map_or(text, |number| number.to_string());
        Some(format!("{}{}{}", self.words[0], value.replace(char::is_control, " "), self.words[1]))
    }
}
