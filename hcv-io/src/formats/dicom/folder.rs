//! Finds the series among whatever else a folder and its subfolders hold.

use super::instance::Instance;
use super::outline::Outline;
use super::series::Series;
use crate::error::{Error, Result, error, without_panic};
use crate::format::{Format, SIGNATURE_LENGTH, ends_with};
use crate::formats::Wanted;
use crate::input::Input;
use crate::wanted::Pick;
use dicom_dictionary_std::tags;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

/// A DICOM file, or what may be one.
struct Found {
    path: PathBuf,
    outline: Outline,
    instance: Result<Instance>,
    /// Only its name says DICOM, and its content is something else.
    is_foreign: bool,
}

/// A series, with its first file and the folders that hold its files.
#[derive(Default)]
struct Gathered {
    series: Series,
    first: PathBuf,
    folders: BTreeSet<PathBuf>,
}

/// A series' identifier and its class of object.
type Identity = (Option<String>, Option<String>);

fn open(path: &Path, name: &str, outline: &mut Outline, is_foreign: &mut bool) -> Result<Option<Instance>> {
    let input = Input::open(path, true)?;
    let start = input.start(SIGNATURE_LENGTH as usize)?;
    match Format::of_content(&start) {
        Ok(Format::Dicom) => {
            let instance = input.unchanged(|input| Instance::new(input.clone(), Some(name.into()), outline))?;
            Ok(Some(Instance { input: input.closed(), ..instance }))
        }
        // To pass over it might lose the first or last slice unnoticed.
        _ if ends_with(path, ".dcm") => {
            // A copy that failed leaves nothing, or zeros, or a part of the preamble.
            *is_foreign = start.iter().take(128).any(|&byte| byte != 0);
            Err(error!(Invalid, "it is named as DICOM, but is empty or something else"))
        }
        _ => Ok(None),
    }
}

fn scan(folder: &Path, top: &Path, found: &mut Vec<Found>) -> Result {
    let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    entries.retain(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    entries.sort_by_key(|entry| entry.file_name());
    for entry in entries {
        let path = entry.path();
        let name = path.strip_prefix(top).unwrap_or(&path).display().to_string();
        let (mut outline, mut is_foreign) = (Outline::default(), false);
        let instance = match entry.file_type() {
            // Links to folders are not followed, as they can form a ring.
            Ok(kind) if kind.is_dir() => scan(&path, top, found).map(|()| None),
            // A link whose target is gone may have been a slice.
            _ if path.is_file() || !path.exists() && ends_with(&path, ".dcm") => {
                without_panic(|| open(&path, &name, &mut outline, &mut is_foreign))
            }
            _ => Ok(None),
        };
        if let Some(instance) = instance.map_err(|error| error.within(&name)).transpose() {
            found.push(Found { path, outline, instance, is_foreign });
        }
    }
    Ok(())
}

/// Marks each series that a damaged file may be a slice of, and says whether there is one.
fn mark_owners(all: &mut BTreeMap<Identity, Gathered>, folder: &Path, shown: &Outline, error: &Error) -> bool {
    let neighbours = all.values().filter(|gathered| gathered.folders.contains(folder)).count();
    // A file that shows nothing of itself would hide every series of a mixed folder, so it is reported on its own.
    if neighbours > 1 && shown.class.is_none() && shown.series.is_none() {
        return false;
    }
    let mut is_owned = false;
    for ((identifier, class), Gathered { series, folders, .. }) in all {
        let may_own = match shown.series {
            Some(_) => *identifier == shown.series,
            None if neighbours > 0 => folders.contains(folder),
            // Some archives spread a series over many folders.
            None => folders.len() > 1,
        };
        if may_own && (shown.class.is_none() || *class == shown.class) {
            series.fault.get_or_insert_with(|| match shown.series {
                Some(_) => error.clone(),
                None => error.clone().within("a damaged file may be one of its slices"),
            });
            is_owned = true;
        }
    }
    is_owned
}

/// The series by their numbers, and the errors of the damaged files that are of none. Not both are empty.
///
/// `Pick::One` fails on such a file if it may be an image.
pub fn series(wanted: Wanted) -> Result<(Vec<Series>, Vec<Error>)> {
    let mut found = Vec::new();
    scan(wanted.path, wanted.path, &mut found)?;
    let (images, others): (Vec<_>, Vec<_>) = found.into_iter().partition(|file| file.outline.has_pixels);

    let mut all = BTreeMap::<Identity, Gathered>::new();
    for Found { path, outline, instance, .. } in images {
        let new = || Gathered { first: path.clone(), ..Gathered::default() };
        let Gathered { series, folders, .. } = all.entry((outline.series, outline.class)).or_insert_with(new);
        folders.extend(path.parent().map(PathBuf::from));
        match instance {
            Ok(instance) => series.images.push(instance),
            Err(error) => _ = series.fault.get_or_insert(error),
        }
    }
    let mut strays = Vec::new();
    for Found { path, outline, instance, is_foreign } in others {
        let is_image_class = all.keys().any(|(_, class)| *class == outline.class);
        let error = match instance {
            // The library takes a file that ends between two attributes to be complete.
            Ok(instance) if is_image_class => instance.blame(Error::truncated()),
            Ok(_) => continue,
            Err(error) => error,
        };
        // A subfolder that cannot be listed says nothing of the files beside it.
        let place = path.parent().filter(|_| !path.is_dir()).unwrap_or(&path);
        if !is_foreign && mark_owners(&mut all, place, &outline, &error) {
            continue;
        }
        if wanted.pick == Pick::One && (is_image_class || outline.class.is_none()) {
            return Err(error);
        }
        strays.push(error);
    }
    if all.is_empty() && strays.is_empty() {
        return Err(error!(Empty, "it is a folder with no DICOM image"));
    }
    let mut all = Vec::from_iter(all.into_values());
    all.sort_by_cached_key(|Gathered { series, first, .. }| (series.numbers(), first.clone()));
    let distinct = |Gathered { series, .. }| Ok(Series { images: without_copies(series.images)?, ..series });
    Ok((all.into_iter().map(distinct).collect::<Result<_>>()?, strays))
}

fn without_copies(found: Vec<Instance>) -> Result<Vec<Instance>> {
    let mut images = Vec::<Instance>::new();
    let mut by_identity = HashMap::new();
    for image in found {
        let first = *by_identity.entry(image.text(tags::SOP_INSTANCE_UID)).or_insert(images.len());
        if first == images.len() || !images[first].input.has_content_of(&image.input)? {
            images.push(image);
        }
    }
    Ok(images)
}
