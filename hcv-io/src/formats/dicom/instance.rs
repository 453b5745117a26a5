//! One DICOM file and its attributes.

use super::lengths;
use crate::error::{Error, Result, error};
use crate::raster::{Layout, Number};
use crate::read::load;
use dicom_dictionary_std::tags;
use dicom_object::file::ReadPreamble;
use dicom_object::{DefaultDicomObject, FileMetaTable, FileMetaTableBuilder, InMemDicomObject, OpenFileOptions, Tag};
use dicom_transfer_syntax_registry::entries::{EXPLICIT_VR_LITTLE_ENDIAN, IMPLICIT_VR_LITTLE_ENDIAN};
use std::borrow::Cow;
use std::io::{self, Read};
use std::iter::successors;
use std::path::PathBuf;

pub enum Source {
    Memory(Vec<u8>),
    /// A file of a folder, and its name there. It is read again for its pixels, so that a folder is held only once.
    File(PathBuf, String),
}

pub struct Instance {
    pub source: Source,
    /// Everything before the pixels.
    pub header: DefaultDicomObject,
}

/// The library's errors name their cause only in their sources.
pub fn failure(error: &(dyn std::error::Error + 'static)) -> Error {
    let causes = successors(Some(error), |error| error.source());
    if causes
        .clone()
        .filter_map(|cause| cause.downcast_ref())
        .any(|e: &io::Error| e.kind() == io::ErrorKind::UnexpectedEof)
    {
        return Error::truncated();
    }
    error!(Invalid, "DICOM: {}", causes.map(|cause| cause.to_string()).collect::<Vec<_>>().join(": "))
}

pub fn parse(content: &[u8], options: OpenFileOptions) -> Result<DefaultDicomObject> {
    let rest = match content {
        _ if content.get(128..132) == Some(b"DICM") => &content[132..],
        [2, ..] => content,
        // Old archives hold bare data sets, which show their encoding by whether a type follows the first tag.
        _ => {
            let is_explicit = content.get(4..6).is_some_and(|kind| kind.iter().all(u8::is_ascii_uppercase));
            let syntax =
                if is_explicit { EXPLICIT_VR_LITTLE_ENDIAN.erased() } else { IMPLICIT_VR_LITTLE_ENDIAN.erased() };
            lengths::check(content, syntax.uid())?;
            let set = InMemDicomObject::read_dataset_with_ts(content, &syntax).map_err(|error| failure(&error))?;
            let meta = FileMetaTableBuilder::new().transfer_syntax(syntax.uid());
            return set.with_meta(meta).map_err(|error| failure(&error));
        }
    };
    let mut file = b"DICM".chain(rest);
    if let Ok(meta) = FileMetaTable::from_reader(&mut file) {
        lengths::check(file.into_inner().1, meta.transfer_syntax())?;
    }
    options.read_preamble(ReadPreamble::Never).from_reader(b"DICM".chain(rest)).map_err(|error| failure(&error))
}

impl Source {
    pub fn content(&self) -> Result<Cow<'_, [u8]>> {
        match self {
            Source::Memory(content) => Ok(content.into()),
            Source::File(path, _) => Ok(load(path)?.1.into()),
        }
    }
}

impl Instance {
    pub fn new(source: Source) -> Result<Instance> {
        let mut header = parse(&source.content()?, OpenFileOptions::new().read_until(tags::PIXEL_DATA))?;
        header.remove_element(tags::PIXEL_DATA);
        Ok(Instance { source, header })
    }

    pub fn blame(&self, error: Error) -> Error {
        match &self.source {
            Source::Memory(_) => error,
            Source::File(_, name) => error.within(name),
        }
    }

    /// Empty if it is absent.
    pub fn text(&self, tag: Tag) -> String {
        let text = self.header.get(tag).and_then(|element| element.to_str().ok());
        text.unwrap_or_default().trim_matches([' ', '\0']).into()
    }

    pub fn integer(&self, tag: Tag) -> Option<i64> {
        self.header.get(tag)?.to_int().ok()
    }

    pub fn is_image(&self) -> bool {
        self.integer(tags::ROWS).is_some()
    }

    pub fn series(&self) -> Option<String> {
        let name = format!("{} {}", self.text(tags::SERIES_NUMBER), self.text(tags::SERIES_DESCRIPTION));
        Some(name.trim().replace(char::is_control, " ")).filter(|name| !name.is_empty())
    }

    /// All frames, as they are stored.
    pub fn layout(&self) -> Result<Layout> {
        let count = |tag, default| usize::try_from(self.integer(tag).unwrap_or(default)).unwrap_or(0);
        let shape = [count(tags::COLUMNS, 0), count(tags::ROWS, 0), count(tags::NUMBER_OF_FRAMES, 1).max(1)];
        let number = match count(tags::BITS_ALLOCATED, 0) {
            0 => return Err(error!(Invalid, "the DICOM header is incomplete: it has no Bits Allocated")),
            bits => Number::integer(bits, count(tags::PIXEL_REPRESENTATION, 0) == 1)
                .ok_or_else(|| error!(Unsupported, "DICOM with {bits}-bit samples is not supported"))?,
        };
        Ok(Layout::new(shape, number, count(tags::SAMPLES_PER_PIXEL, 1)))
    }
}
