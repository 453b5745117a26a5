//! The directories of a TIFF file and their tags.
//!
//! The `tiff` crate's reader keeps one of two tags with the same code, refuses text that is not UTF-8, and decodes
//! neither a SubIFD nor a plane without a directory. Microscopes write all of these.

use crate::error::{Error, Result, error};
use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::rc::Rc;
use tiff::tags::Tag;

const RATIONAL: u64 = 5;

pub struct File {
    pub content: Vec<u8>,
    pub big_endian: bool,
    /// 8 in BigTIFF, and otherwise 4.
    offset_size: usize,
}

#[derive(Clone)]
pub struct Directory {
    pub file: Rc<File>,
    /// Where its entries are in the file.
    entries: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    file: &'a File,
    code: u16,
    kind: u64,
    pub count: usize,
    /// The value if it fits, or else its offset.
    field: &'a [u8],
}

impl File {
    pub fn bytes(&self, start: usize, length: usize) -> Result<&[u8]> {
        self.content.get(start..).and_then(|rest| rest.get(..length)).ok_or_else(Error::truncated)
    }

    pub fn number(&self, bytes: &[u8]) -> u64 {
        let push = |high: u64, &low: &u8| high << 8 | u64::from(low);
        if self.big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
    }

    pub fn size_at(&self, start: usize, length: usize) -> Result<usize> {
        Ok(size(self.number(self.bytes(start, length)?)))
    }

    /// The quotient of two numbers of four bytes.
    pub fn ratio(&self, bytes: &[u8]) -> f64 {
        self.number(&bytes[..4]) as f64 / self.number(&bytes[4..8]) as f64
    }
}

fn size(number: u64) -> usize {
    number.try_into().unwrap_or(usize::MAX)
}

/// A TIFF file's main chain of directories. There is at least one.
pub fn directories(content: Vec<u8>) -> Result<Vec<Directory>> {
    let (big_endian, offset_size) = match content[..] {
        [b'I', b'I', 42, 0, ..] => (false, 4),
        [b'I', b'I', 43, 0, ..] => (false, 8),
        [b'M', b'M', 0, 42, ..] => (true, 4),
        [b'M', b'M', 0, 43, ..] => (true, 8),
        _ => return Err(error!(Invalid, "it is not a TIFF file")),
    };
    let file = Rc::new(File { content, big_endian, offset_size });
    let all = chain(&file, file.size_at(offset_size, offset_size)?, &mut HashSet::new())?;
    if all.is_empty() { Err(error!(Invalid, "the TIFF file has no page")) } else { Ok(all) }
}

/// It ends at a directory that an earlier chain has `seen`, since SubIFDs may be both listed and chained.
fn chain(file: &Rc<File>, mut next: usize, seen: &mut HashSet<usize>) -> Result<Vec<Directory>> {
    let count_size = if file.offset_size == 8 { 8 } else { 2 };
    let mut all = Vec::<Directory>::new();
    let mut room = file.content.len();
    while next != 0 && seen.insert(next) {
        let length = file.size_at(next, count_size)?.saturating_mul(4 + 2 * file.offset_size);
        let entries = next + count_size..length.saturating_add(next + count_size);
        next = file.size_at(entries.end, file.offset_size)?;
        room = room.checked_sub(length).ok_or_else(|| error!(Invalid, "its TIFF directories overlap"))?;
        crate::memory::grow(&mut all, 1)?;
        all.push(Directory { file: file.clone(), entries });
    }
    // The link that leads back may have replaced one to further pages.
    if all.iter().any(|directory| directory.entries.start - count_size == next) {
        return Err(error!(Invalid, "its TIFF directories form a loop"));
    }
    Ok(all)
}

impl Directory {
    fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let file = &*self.file;
        file.content[self.entries.clone()].chunks_exact(4 + 2 * file.offset_size).map(move |entry| {
            let (count, field) = entry[4..].split_at(file.offset_size);
            let code = file.number(&entry[..2]) as u16;
            Entry { file, code, kind: file.number(&entry[2..4]), count: size(file.number(count)), field }
        })
    }

    pub fn find(&self, tag: Tag) -> Option<Entry<'_>> {
        self.entries().find(|entry| entry.code == tag.to_u16())
    }

    /// It is empty if the tag is absent.
    pub fn list(&self, tag: Tag) -> Result<Vec<usize>> {
        let Some(entry) = self.find(tag) else { return Ok(Vec::new()) };
        crate::memory::collected(entry.bytes()?.len() / entry.item_size(), entry.integers()?)
    }

    /// The tag's first value.
    pub fn integer(&self, tag: Tag) -> Result<Option<usize>> {
        self.find(tag).map_or(Ok(None), |entry| Ok(entry.integers()?.next()))
    }

    pub fn ratio(&self, tag: Tag) -> Result<Option<f64>> {
        let Some(entry) = self.find(tag).filter(|entry| entry.kind == RATIONAL) else { return Ok(None) };
        Ok(entry.bytes()?.get(..8).map(|bytes| self.file.ratio(bytes)))
    }

    /// The text of each tag with this code.
    pub fn texts(&self, tag: Tag) -> Result<Vec<Cow<'_, str>>> {
        self.entries().filter(|entry| entry.code == tag.to_u16()).map(|entry| entry.bytes().map(text)).collect()
    }

    /// Its SubIFDs, without those whose offsets have been `seen`.
    pub fn children(&self, seen: &mut HashSet<usize>) -> Result<Vec<Directory>> {
        let chains = self.list(Tag::SubIfd)?.into_iter().map(|first| chain(&self.file, first, seen));
        Ok(chains.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Whether it is marked as a thumbnail, a level of a pyramid or a mask.
    pub fn is_auxiliary(&self) -> Result<bool> {
        let is_marked = self.integer(Tag::NewSubfileType)?.is_some_and(|bits| bits & 0b101 != 0);
        Ok(is_marked || self.integer(Tag::SubfileType)? == Some(2))
    }

    /// Whether the directory, or a value of it, starts in this part of the file.
    pub fn lies_in(&self, part: &Range<usize>) -> bool {
        let mut values = self.entries().filter(|entry| !entry.is_inline());
        part.contains(&(self.entries.start - 1)) || values.any(|entry| part.contains(&entry.offset()))
    }
}

/// What comes before the first NUL.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default())
}

impl<'a> Entry<'a> {
    fn item_size(self) -> usize {
        match self.kind {
            3 | 8 => 2,
            4 | 9 | 11 | 13 => 4,
            5 | 10 | 12 | 16..=18 => 8,
            _ => 1,
        }
    }

    fn is_inline(self) -> bool {
        self.count <= self.field.len() / self.item_size()
    }

    pub fn offset(self) -> usize {
        size(self.file.number(self.field))
    }

    pub fn bytes(self) -> Result<&'a [u8]> {
        let length = self.count.saturating_mul(self.item_size());
        if self.is_inline() { Ok(&self.field[..length]) } else { self.file.bytes(self.offset(), length) }
    }

    pub fn integers(self) -> Result<impl Iterator<Item = usize>> {
        if matches!(self.kind, 2 | 5 | 10..=12) {
            return Err(error!(Invalid, "the TIFF tag {} does not hold integers", self.code));
        }
        Ok(self.bytes()?.chunks_exact(self.item_size()).map(move |bytes| size(self.file.number(bytes))))
    }
}
