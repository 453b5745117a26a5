//! The directories of a TIFF file and their tags.
//!
//! The `tiff` crate's reader keeps one of two tags with the same code, refuses text that is not UTF-8, and decodes
//! neither a SubIFD nor a plane without a directory. Microscopes write all of these.

use crate::error::{Result, error};
use crate::input::{Input, Window};
use crate::memory;
use crate::planes::check_count;
use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use tiff::tags::Tag;

const RATIONAL: u64 = 5;
/// The most bytes of a tag that is read whole, and the most numbers.
const MAX_VALUE: usize = 1 << 30;
const MAX_LIST: usize = 1 << 22;

pub struct File {
    pub input: Input,
    /// Its name in its set, unless the caller named it.
    pub name: Option<String>,
    pub big_endian: bool,
    /// 8 in BigTIFF, and otherwise 4.
    offset_size: usize,
}

#[derive(Clone)]
pub struct Directory {
    pub file: Arc<File>,
    /// Where it is in the file.
    start: usize,
    /// Where the next of its chain is, or else 0.
    next: usize,
    entries: Arc<[u8]>,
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
    pub fn bytes(&self, start: usize, length: usize) -> Result<Vec<u8>> {
        value(&self.input, start, length)
    }

    pub fn number(&self, bytes: &[u8]) -> u64 {
        let push = |high: u64, &low: &u8| high << 8 | u64::from(low);
        if self.big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rfold(0, push) }
    }

    pub fn size_at(&self, start: usize, length: usize) -> Result<usize> {
        Ok(size(self.number(&self.bytes(start, length)?)))
    }

    /// The quotient of two numbers of four bytes.
    pub fn ratio(&self, bytes: &[u8]) -> f64 {
        self.number(&bytes[..4]) as f64 / self.number(&bytes[4..8]) as f64
    }
}

fn value(input: &Input, start: usize, length: usize) -> Result<Vec<u8>> {
    input.check_holds(start, length)?;
    if length > MAX_VALUE {
        return Err(error!(Limit, "a TIFF tag of {length} bytes is past the limit of {} GiB", MAX_VALUE >> 30));
    }
    input.bytes(start, length)
}

fn size(number: u64) -> usize {
    number.try_into().unwrap_or(usize::MAX)
}

/// A TIFF file's main chain of directories. There is at least one.
pub fn directories(input: &Input, name: Option<&str>) -> Result<Vec<Directory>> {
    let first = first(input, name)?;
    // A file that is not held open is opened and checked once for the whole walk.
    input.unchanged(|open| chain(&first.file, open, first.start, &mut HashSet::new()))
}

pub fn first(input: &Input, name: Option<&str>) -> Result<Directory> {
    let (big_endian, offset_size) = match input.start(4)?[..] {
        [b'I', b'I', 42, 0, ..] => (false, 4),
        [b'I', b'I', 43, 0, ..] => (false, 8),
        [b'M', b'M', 0, 42, ..] => (true, 4),
        [b'M', b'M', 0, 43, ..] => (true, 8),
        _ => return Err(error!(Invalid, "it is not a TIFF file")),
    };
    let file = Arc::new(File { input: input.clone(), name: name.map(String::from), big_endian, offset_size });
    match file.size_at(offset_size, offset_size)? {
        0 => Err(error!(Invalid, "the TIFF file has no page")),
        start => Directory::at(&file, start),
    }
}

/// It ends at a directory that an earlier chain has `seen`, since SubIFDs may be both listed and chained.
fn chain(file: &Arc<File>, input: &Input, mut next: usize, seen: &mut HashSet<usize>) -> Result<Vec<Directory>> {
    let mut all = Vec::<Directory>::new();
    let (mut room, mut window) = (input.len(), Window::new(input));
    while next != 0 && seen.insert(next) {
        check_count(all.len() + 1)?;
        let directory = Directory::read(file, &mut window, next)?;
        next = directory.next;
        room =
            room.checked_sub(directory.entries.len()).ok_or_else(|| error!(Invalid, "its TIFF directories overlap"))?;
        memory::grow(&mut all, 1)?;
        all.push(directory);
    }
    // The link that leads back may have replaced one to further pages.
    if all.iter().any(|directory| directory.start == next) {
        return Err(error!(Invalid, "its TIFF directories form a loop"));
    }
    Ok(all)
}

impl Directory {
    pub fn at(file: &Arc<File>, start: usize) -> Result<Directory> {
        Directory::read(file, &mut Window::new(&file.input), start)
    }

    fn read(file: &Arc<File>, window: &mut Window, start: usize) -> Result<Directory> {
        let count_size = if file.offset_size == 8 { 8 } else { 2 };
        let count = size(file.number(window.get(start, count_size)?));
        if count > usize::from(u16::MAX) {
            return Err(error!(Invalid, "a TIFF directory claims {count} tags"));
        }
        let end = count_size + count * (4 + 2 * file.offset_size);
        let bytes = window.get(start, end + file.offset_size)?;
        let next = size(file.number(&bytes[end..][..file.offset_size]));
        Ok(Directory { file: file.clone(), start, next, entries: bytes[count_size..end].into() })
    }

    /// The next of its chain.
    pub fn next(&self) -> Result<Option<Directory>> {
        (self.next != 0).then(|| Directory::at(&self.file, self.next)).transpose()
    }

    /// What tells it from every other directory of a set.
    pub fn identity(&self) -> [usize; 2] {
        [Arc::as_ptr(&self.file).addr(), self.start]
    }

    fn entry<'a>(&'a self, bytes: &'a [u8]) -> Entry<'a> {
        let file = &*self.file;
        let (count, field) = bytes[4..].split_at(file.offset_size);
        let code = file.number(&bytes[..2]) as u16;
        Entry { file, code, kind: file.number(&bytes[2..4]), count: size(file.number(count)), field }
    }

    fn entries(&self) -> impl Iterator<Item = &[u8]> {
        self.entries.chunks_exact(4 + 2 * self.file.offset_size)
    }

    fn find_all(&self, tag: Tag) -> impl Iterator<Item = Entry<'_>> {
        let code = if self.file.big_endian { tag.to_u16().to_be_bytes() } else { tag.to_u16().to_le_bytes() };
        self.entries().filter(move |bytes| [bytes[0], bytes[1]] == code).map(|bytes| self.entry(bytes))
    }

    pub fn find(&self, tag: Tag) -> Option<Entry<'_>> {
        self.find_all(tag).next()
    }

    /// It is empty if the tag is absent.
    pub fn list(&self, tag: Tag) -> Result<Vec<usize>> {
        let Some(entry) = self.find(tag) else { return Ok(Vec::new()) };
        entry.check_whole()?;
        if entry.count > MAX_LIST {
            return Err(error!(Limit, "the TIFF tag {} is past the limit of {MAX_LIST} numbers", entry.code));
        }
        entry.integers(&self.file.input, 0..entry.count)
    }

    /// The tag's first value.
    pub fn integer(&self, tag: Tag) -> Result<Option<usize>> {
        let Some(entry) = self.find(tag).filter(|entry| entry.count > 0) else { return Ok(None) };
        Ok(Some(size(self.file.number(&entry.items(&self.file.input, 0..1)?))))
    }

    pub fn ratio(&self, tag: Tag) -> Result<Option<f64>> {
        let Some(entry) = self.find(tag).filter(|entry| entry.kind == RATIONAL) else { return Ok(None) };
        Ok(entry.bytes()?.get(..8).map(|bytes| self.file.ratio(bytes)))
    }

    /// The text of each tag with this code.
    pub fn texts(&self, tag: Tag) -> Result<Vec<String>> {
        self.find_all(tag).map(|entry| Ok(text(&entry.bytes()?).into())).collect()
    }

    /// Its SubIFDs, without those whose offsets have been `seen`.
    pub fn children(&self, seen: &mut HashSet<usize>) -> Result<Vec<Directory>> {
        let chains = self.list(Tag::SubIfd)?.into_iter().map(|first| chain(&self.file, &self.file.input, first, seen));
        Ok(chains.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Whether it is marked as a thumbnail, a level of a pyramid or a mask.
    pub fn is_auxiliary(&self) -> Result<bool> {
        let is_marked = self.integer(Tag::NewSubfileType)?.is_some_and(|bits| bits & 0b101 != 0);
        Ok(is_marked || self.integer(Tag::SubfileType)? == Some(2))
    }

    /// Whether the directory, or a value of it, starts in this part of the file.
    pub fn lies_in(&self, part: &Range<usize>) -> bool {
        let mut values = self.entries().map(|bytes| self.entry(bytes)).filter(|entry| !entry.is_inline());
        part.contains(&self.start) || values.any(|entry| part.contains(&entry.offset()))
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

    /// Fails if the file ends within the value.
    pub fn check_whole(self) -> Result {
        if self.is_inline() {
            return Ok(());
        }
        self.file.input.check_holds(self.offset(), self.count.saturating_mul(self.item_size()))
    }

    pub fn bytes(self) -> Result<Cow<'a, [u8]>> {
        self.bytes_from(&self.file.input)
    }

    /// `input` is its file's, opened.
    pub fn bytes_from(self, input: &Input) -> Result<Cow<'a, [u8]>> {
        let length = self.count.saturating_mul(self.item_size());
        Ok(if self.is_inline() { self.field[..length].into() } else { value(input, self.offset(), length)?.into() })
    }

    /// The bytes of some of its integers. `input` is its file's, opened.
    fn items(self, input: &Input, part: Range<usize>) -> Result<Cow<'a, [u8]>> {
        if matches!(self.kind, 2 | 5 | 10..=12) {
            return Err(error!(Invalid, "the TIFF tag {} does not hold integers", self.code));
        }
        let (start, length) = (part.start * self.item_size(), part.len() * self.item_size());
        if self.is_inline() {
            return Ok(self.field[start..][..length].into());
        }
        Ok(input.bytes(self.offset().saturating_add(start), length)?.into())
    }

    pub fn integers(self, input: &Input, part: Range<usize>) -> Result<Vec<usize>> {
        let bytes = self.items(input, part.clone())?;
        memory::collected(part.len(), bytes.chunks_exact(self.item_size()).map(|item| size(self.file.number(item))))
    }
}
