//! The files of an OME-TIFF set, which are read as its XML names them.

use super::directory::{self, Directory};
use crate::error::{Result, error};
use crate::format::{SIGNATURE_LENGTH, is_xml};
use crate::input::Input;
use crate::planes::{check_count, check_placed};
use roxmltree::{Document, Node};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};
use tiff::tags::Tag;

/// The place in a set of the file that the caller named.
const OWN: usize = 0;

/// Whether text is meant as OME-XML, well-formed or not.
pub fn is_ome(text: &str) -> bool {
    text.trim_start_matches(['\u{feff}', ' ', '\t', '\r', '\n']).starts_with('<')
        && text.split('<').any(|tag| {
            let name = tag.split([' ', '\t', '\r', '\n', '>']).next().unwrap_or_default();
            name.rsplit(':').next() == Some("OME")
        })
}

/// The OME-XML among a directory's descriptions.
pub fn xml_of(directory: &Directory) -> Result<Option<String>> {
    Ok(directory.texts(Tag::ImageDescription)?.into_iter().find(|text| is_ome(text)))
}

pub fn parse(xml: &str) -> Result<Document<'_>> {
    // The library's tree takes several times the text.
    crate::memory::expect_need(xml.len().saturating_mul(8))?;
    Document::parse(xml).map_err(|cause| error!(Invalid, "its OME-XML is malformed: {cause}"))
}

/// The elements of this name, in any version's namespace.
pub fn children<'a, 'b>(node: Node<'a, 'b>, name: &'static str) -> impl Iterator<Item = Node<'a, 'b>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

/// The XML in a companion file or in a TIFF file.
fn xml_in(input: Input) -> Result<String> {
    if is_xml(&input.start(SIGNATURE_LENGTH as usize)?) {
        return Ok(directory::text(&input.content()?).into_owned());
    }
    xml_of(&directory::first(&input, None)?)?.ok_or_else(|| error!(Invalid, "it has no OME-XML"))
}

/// The files that are read along with this one. Its name must say OME, so that no other input is parsed twice.
pub fn others_of_set(path: &Path) -> Vec<PathBuf> {
    let named = |file: &Path, attribute: &str| -> Result<Vec<PathBuf>> {
        if !file.is_file() {
            return Ok(Vec::new());
        }
        let xml = xml_in(Input::open(file, false)?)?;
        let document = parse(&xml)?;
        let names: HashSet<_> = document.descendants().filter_map(|node| node.attribute(attribute)).collect();
        Ok(names.into_iter().map(|name| path.with_file_name(name)).collect())
    };
    if !path.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase().contains(".ome")) {
        return Vec::new();
    }
    // What cannot be read here gets its error from `read`.
    let mut files = named(path, "MetadataFile").unwrap_or_default();
    files.extend(named(files.first().map_or(path, PathBuf::as_path), "FileName").unwrap_or_default());
    files.retain(|file| file.is_file());
    files
}

struct Member {
    directories: Vec<Directory>,
    /// The directories that hold a plane.
    used: BTreeSet<usize>,
}

pub struct Set {
    path: PathBuf,
    uuid: Option<String>,
    /// The file has no UUID, and its XML names one file only. That is itself, whatever it is called now.
    is_alone: bool,
    members: Vec<Member>,
    by_name: HashMap<String, usize>,
    planes: usize,
}

impl Set {
    /// `root` is that of the XML in the file at `path`.
    pub fn new(path: &Path, root: Node, directories: Vec<Directory>) -> Set {
        let uuid = root.attribute("UUID").map(String::from);
        let references = root.descendants().filter(|node| node.tag_name().name() == "UUID");
        let names: HashSet<_> = references.map(|node| node.attribute("FileName")).collect();
        let is_alone = uuid.is_none() && names.len() == 1 && !directories.is_empty();
        let members = vec![Member { directories, used: BTreeSet::new() }];
        Set { path: path.into(), uuid, is_alone, members, by_name: HashMap::new(), planes: 0 }
    }

    /// A file's content must not make the reader leave its folder, or wait on a pipe.
    fn open(&self, name: &str) -> Result<Input> {
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(error!(Unsupported, "it is outside the set's folder"));
        }
        let path = self.path.parent().unwrap_or(Path::new("")).join(name);
        if !path.metadata()?.is_file() {
            return Err(error!(Invalid, "it is not a plain file"));
        }
        Ok(Input::open(&path, true)?.closed())
    }

    /// The XML that a `BinaryOnly` element points to, in a companion file or in another TIFF file.
    pub fn metadata(&mut self, pointer: Node) -> Result<String> {
        let name = pointer.attribute("MetadataFile").unwrap_or_default();
        self.open(name).and_then(xml_in).map_err(|error| error.within(format_args!("its OME-XML is in {name}")))
    }

    /// The place in the set of the file that a `UUID` element names.
    pub fn file(&mut self, reference: Option<Node>) -> Result<usize> {
        let Some(reference) = reference.filter(|_| !self.is_alone) else { return Ok(OWN) };
        let uuid = reference.text().map(str::trim);
        let name = reference.attribute("FileName");
        let is_tiff = !self.members[OWN].directories.is_empty();
        let is_own = match (uuid, &self.uuid) {
            (Some(named), Some(own)) => named == own,
            _ => name.is_some_and(|name| self.path.file_name() == Some(name.as_ref())),
        };
        if is_own && is_tiff {
            return Ok(OWN);
        }
        let name = name.ok_or_else(|| error!(Unsupported, "its OME-XML has planes in a file that it does not name"))?;
        if let Some(&known) = self.by_name.get(name) {
            return Ok(known);
        }
        let member =
            self.member(name, uuid).map_err(|error| error.within(format_args!("its OME-XML has planes in {name}")))?;
        self.by_name.insert(name.into(), self.members.len());
        self.members.push(member);
        Ok(self.members.len() - 1)
    }

    fn member(&mut self, name: &str, uuid: Option<&str>) -> Result<Member> {
        let directories = directory::directories(&self.open(name)?, Some(name))?;
        // A later acquisition may have written a file of the same name.
        if let Some((xml, expected)) = xml_of(&directories[0])?.zip(uuid)
            && parse(&xml)?.root_element().attribute("UUID").is_some_and(|found| found != expected)
        {
            return Err(error!(Invalid, "its UUID is that of another set"));
        }
        Ok(Member { directories, used: BTreeSet::new() })
    }

    /// Notes that an image has so many planes, and refuses too many in all.
    pub fn count_planes(&mut self, planes: usize) -> Result {
        self.planes = self.planes.saturating_add(planes);
        check_count(self.planes)
    }

    /// How many directories a file has.
    pub fn length(&self, file: usize) -> usize {
        self.members[file].directories.len()
    }

    /// The directory after those of the caller's file that hold a plane so far.
    pub fn first_unused(&self) -> usize {
        self.members[OWN].used.last().map_or(0, |last| last + 1)
    }

    /// Gives a directory, and notes that it holds a plane.
    pub fn take(&mut self, file: usize, index: usize) -> Result<Directory> {
        let Member { directories, used } = &mut self.members[file];
        let count = directories.len();
        let absent = || error!(Invalid, "its OME-XML has a plane in page {index} of a file that has {count} pages");
        let directory = directories.get(index).ok_or_else(absent)?;
        used.insert(index);
        Ok(directory.clone())
    }

    pub fn check_placed(&self) -> Result {
        for Member { directories, used } in &self.members {
            let mut shown = 0;
            for (index, directory) in directories.iter().enumerate() {
                shown += usize::from(used.contains(&index) || !directory.is_auxiliary()?);
            }
            check_placed(shown, used.len(), "its OME-XML")?;
        }
        Ok(())
    }
}
