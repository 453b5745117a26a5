//! Finds the series among whatever else a folder and its subfolders hold.

use super::instance::{Instance, Source};
use super::outline::Outline;
use super::series::Series;
use crate::error::{Error, Result, error, without_panic};
use crate::format::{Format, ends_with};
use crate::formats::Wanted;
use crate::read::signature;
use dicom_dictionary_std::tags;
use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::path::{Path, PathBuf};

/// A DICOM file, or what may be one.
struct Found {
    path: PathBuf,
    outline: Outline,
    instance: Result<Instance>,
}

/// A series' identifier and its class of object.
type Identity = (Option<String>, Option<String>);

fn open(path: &Path, name: &str, outline: &mut Outline) -> Result<Option<Instance>> {
    match Format::of_content(&signature(&mut File::open(path)?)?) {
        Ok(Format::Dicom) => Instance::new(Source::File(path.into(), name.into()), outline).map(Some),
        // To pass over it might lose the first or last slice unnoticed.
        _ if ends_with(path, ".dcm") => Err(error!(Invalid, "it is named as DICOM, but is empty or something else")),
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
        let mut outline = Outline::default();
        let instance = match entry.file_type() {
            // Links to folders are not followed, as they can form a ring.
            Ok(kind) if kind.is_dir() => scan(&path, top, found).map(|()| None),
            _ if path.is_file() => without_panic(|| open(&path, &name, &mut outline)),
            _ => Ok(None),
        };
        if let Some(instance) = instance.map_err(|error| error.within(&name)).transpose() {
            found.push(Found { path, outline, instance });
        }
    }
    Ok(())
}

/// At least one, by series number. `Wanted::One` fails on a damaged file of which the series is unknown.
pub fn series(folder: &Path, wanted: Wanted) -> Result<Vec<Series>> {
    let mut found = Vec::new();
    scan(folder, folder, &mut found)?;
    let (images, others): (Vec<_>, Vec<_>) = found.into_iter().partition(|file| file.outline.has_pixels);

    let mut all = BTreeMap::<Identity, (PathBuf, Series)>::new();
    for Found { path, outline, instance } in images {
        let (_, series) = all.entry((outline.series, outline.class)).or_insert_with(|| (path, Series::default()));
        match instance {
            Ok(instance) => series.images.push(instance),
            Err(error) => _ = series.fault.get_or_insert(error),
        }
    }
    let mut stray = None;
    for Found { path, outline, instance } in others {
        let is_image_class = all.keys().any(|(_, class)| *class == outline.class);
        let error = match instance {
            // The library takes a file that ends between two attributes to be complete.
            Ok(instance) if is_image_class => instance.blame(Error::truncated()),
            Err(error) if is_image_class || outline.class.is_none() || all.is_empty() => error,
            _ => continue,
        };
        let may_own = |(series, class): &Identity, first: &Path| match outline.series {
            Some(_) => (series, class) == (&outline.series, &outline.class),
            None => *class == outline.class && first.parent() == path.parent(),
        };
        let mut owners = all.iter_mut().filter(|(identity, (first, _))| may_own(identity, first));
        match (owners.next(), owners.next()) {
            (Some((_, (_, series))), None) => _ = series.fault.get_or_insert(error),
            _ => _ = stray.get_or_insert(error),
        }
    }
    if let Some(error) = stray.filter(|_| wanted == Wanted::One || all.is_empty()) {
        return Err(error);
    }
    if all.is_empty() {
        return Err(error!(Empty, "it is a folder with no DICOM image"));
    }
    let mut all = Vec::from_iter(all.into_values());
    all.sort_by_cached_key(|(first, series)| (series.numbers(), first.clone()));
    all.into_iter().map(|(_, series)| Ok(Series { images: without_copies(series.images)?, ..series })).collect()
}

fn without_copies(found: Vec<Instance>) -> Result<Vec<Instance>> {
    let mut images = Vec::<Instance>::new();
    let mut by_identity = HashMap::new();
    for image in found {
        let first = *by_identity.entry(image.text(tags::SOP_INSTANCE_UID)).or_insert(images.len());
        if first == images.len() || images[first].source.content()? != image.source.content()? {
            images.push(image);
        }
    }
    Ok(images)
}
