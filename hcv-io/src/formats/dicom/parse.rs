//! From a file's bytes to its attributes.

use super::outline::Outline;
use super::unknown;
use crate::error::{Error, Result, error};
use crate::input::Input;
use crate::memory;
use crate::raster::MAX_BYTES;
use dicom_dictionary_std::tags;
use dicom_encoding::{Codec, TransferSyntax};
use dicom_object::file::ReadPreamble;
use dicom_object::{DefaultDicomObject, FileMetaTable, FileMetaTableBuilder, OpenFileOptions};
use dicom_transfer_syntax_registry::entries::{EXPLICIT_VR_LITTLE_ENDIAN, IMPLICIT_VR_LITTLE_ENDIAN};
use dicom_transfer_syntax_registry::{TransferSyntaxIndex, TransferSyntaxRegistry};
use std::borrow::Cow;
use std::io::{self, Read};
use std::iter::successors;

const MAGIC: &[u8] = b"DICM";
/// Most headers are shorter.
const FIRST_TRY: usize = 32 << 10;

/// The libraries' errors name their cause only in their sources.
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

pub fn unsupported(variant: impl std::fmt::Display) -> Error {
    error!(Unsupported, "DICOM with {variant} is not supported")
}

fn syntax(meta: &FileMetaTable) -> Result<&'static TransferSyntax> {
    let uid = meta.transfer_syntax();
    TransferSyntaxRegistry.get(uid).ok_or_else(|| unsupported(format_args!("transfer syntax {uid}")))
}

pub fn is_deflated(syntax: &TransferSyntax) -> bool {
    matches!(syntax.codec(), Codec::Dataset(Some(_)))
}

/// Everything before the pixels, and the file's syntax. `outline` gets what can be read even if that fails.
pub fn header(input: &Input, outline: &mut Outline) -> Result<(DefaultDicomObject, &'static TransferSyntax)> {
    // Nothing says how long the header is, so ever more of the file is tried.
    let mut length = FIRST_TRY;
    let (mut header, syntax) = loop {
        let content = input.start(length)?;
        let unread = input.len() - content.len();
        *outline = Outline::default();
        match parse(&content, unread, outline) {
            Ok(parsed) if outline.has_pixels && (unread == 0 || !is_deflated(parsed.1)) => break parsed,
            outcome if unread == 0 => break outcome?,
            _ => length *= 4,
        }
    };
    // An archive that does not know a standard attribute passes it on as `UN`.
    let is_standard = |tag: dicom_core::Tag| tag.group().is_multiple_of(2);
    let typed = Vec::from_iter(header.iter().filter(|e| is_standard(e.header().tag)).filter_map(unknown::typed));
    header.extend(typed);
    Ok((header, syntax))
}

fn data_set<'a>(stored: &'a [u8], syntax: &TransferSyntax) -> Result<Cow<'a, [u8]>> {
    Ok(match syntax.codec() {
        Codec::Dataset(Some(adapter)) => Cow::Owned(inflated(|| adapter.adapt_reader(Box::new(stored)))?),
        _ => Cow::Borrowed(stored),
    })
}

pub fn inflated_data_set(content: &[u8]) -> Result<Vec<u8>> {
    let (meta, stored) = split(content)?;
    Ok(data_set(stored, syntax(&meta)?)?.into_owned())
}

/// `content` lacks the file's last `unread` bytes.
fn parse(
    content: &[u8],
    unread: usize,
    outline: &mut Outline,
) -> Result<(DefaultDicomObject, &'static TransferSyntax)> {
    let (mut meta, stored) = split(content)?;
    outline.class = Some(meta.media_storage_sop_class_uid().to_owned()).filter(|class| !class.is_empty());
    let own = syntax(&meta)?;
    if is_deflated(own) {
        meta.set_transfer_syntax(&EXPLICIT_VR_LITTLE_ENDIAN);
    }
    let data_set = unknown::with_lengths(data_set(stored, own)?, syntax(&meta)?)?;
    outline.fill(&data_set, unread, syntax(&meta)?)?;

    let mut start = MAGIC.to_vec();
    meta.update_information_group_length();
    meta.write(&mut start).map_err(|error| failure(&error))?;
    let options = OpenFileOptions::new().read_until(tags::PIXEL_DATA).read_preamble(ReadPreamble::Never);
    Ok((options.from_reader(start.chain(&data_set[..])).map_err(|error| failure(&error))?, own))
}

/// The file's meta information, and the data set that follows it.
fn split(content: &[u8]) -> Result<(FileMetaTable, &[u8])> {
    let rest = match content {
        _ if content.get(128..132) == Some(MAGIC) => &content[132..],
        [2, ..] => content,
        // Old archives hold bare data sets, which show their encoding by whether a type follows the first tag.
        _ => {
            let is_explicit = content.get(4..6).is_some_and(|kind| kind.iter().all(u8::is_ascii_uppercase));
            let uid = if is_explicit { EXPLICIT_VR_LITTLE_ENDIAN.uid() } else { IMPLICIT_VR_LITTLE_ENDIAN.uid() };
            let meta = FileMetaTableBuilder::new().transfer_syntax(uid).build().map_err(|error| failure(&error))?;
            return Ok((meta, content));
        }
    };
    let mut file = MAGIC.chain(rest);
    let meta = FileMetaTable::from_reader(&mut file).map_err(|error| failure(&error))?;
    Ok((meta, file.into_inner().1))
}

/// Some writers never end the stream, so what comes before an error is kept. The parser notices if it is too little.
fn inflated<R: Read>(stream: impl Fn() -> R) -> Result<Vec<u8>> {
    let mut counted = stream().take(MAX_BYTES);
    _ = io::copy(&mut counted, &mut io::sink());
    if counted.limit() == 0 {
        return Err(error!(Limit, "the inflated file is past the limit of {} GiB", MAX_BYTES >> 30));
    }
    let mut bytes = memory::zeroed((MAX_BYTES - counted.limit()) as usize)?;
    stream().read_exact(&mut bytes)?;
    Ok(bytes)
}
