//! Finds the images among whatever else a folder holds.

use super::instance::{Instance, Source};
use crate::error::{Error, Result, error};
use crate::format::{Format, ends_with};
use crate::read::signature;
use dicom_dictionary_std::tags;
use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

/// Each DICOM file of the folder or, if it has no image itself, of the folders in it.
fn scan(folder: &Path, top: &Path) -> Result<Vec<Instance>> {
    let mut entries = folder.read_dir()?.collect::<Result<Vec<_>, _>>()?;
    entries.retain(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    entries.sort_by_key(|entry| entry.file_name());

    let mut found = Vec::new();
    for path in entries.iter().map(|entry| entry.path()).filter(|path| path.is_file()) {
        let name = path.strip_prefix(top).unwrap_or(&path).display().to_string();
        let open = || match Format::of_content(&signature(&mut File::open(&path)?)?) {
            Ok(Format::Dicom) => Instance::new(Source::File(path.clone(), name.clone())).map(Some),
            // To pass over it might lose the first or last slice unnoticed.
            _ if ends_with(&path, ".dcm") => {
                Err(error!(Invalid, "it is named as DICOM, but is empty or something else"))
            }
            _ => Ok(None),
        };
        found.extend(open().map_err(|error| error.within(&name))?);
    }
    if !found.iter().any(Instance::is_image) {
        // Links to folders are not followed, as they can form a ring.
        for entry in entries.iter().filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir())) {
            found.extend(scan(&entry.path(), top)?);
        }
    }
    Ok(found)
}

/// At least one, and no two that are copies of one file.
pub fn images(folder: &Path) -> Result<Vec<Instance>> {
    let (found, others): (Vec<_>, Vec<_>) = scan(folder, folder)?.into_iter().partition(Instance::is_image);
    if found.is_empty() {
        return Err(error!(Empty, "it is a folder with no DICOM image"));
    }
    // The library takes a file that ends between two attributes to be complete.
    let class = |instance: &Instance| instance.header.meta().media_storage_sop_class_uid().to_owned();
    if let Some(cut) = others.iter().find(|other| found.iter().any(|image| class(image) == class(other))) {
        return Err(cut.blame(Error::truncated()));
    }
    let (mut images, mut by_identity) = (Vec::<Instance>::new(), HashMap::new());
    for image in found {
        let first = *by_identity.entry(image.text(tags::SOP_INSTANCE_UID)).or_insert(images.len());
        if first == images.len() || images[first].source.content()? != image.source.content()? {
            images.push(image);
        }
    }
    Ok(images)
}
