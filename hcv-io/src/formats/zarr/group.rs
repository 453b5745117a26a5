//! The attributes of a store's groups, and which of the groups are images.

use crate::error::{Error, Result, error};
use crate::planes::MAX_PLANES;
use serde_json::Value;
use std::fs::File;
use std::io::Read;
use std::path::Path;

const MOST_METADATA_BYTES: u64 = 64 << 20;

pub struct Group {
    /// From the store's root, with a slash after each name.
    pub path: String,
    /// NGFF 0.5 has its own in the attribute `ome`. Here they are among the others, as in 0.4.
    pub attributes: Value,
}

/// The JSON of a file of the store, if there is such a file.
pub fn document(root: &Path, name: &str) -> Result<Option<Value>> {
    let read = || {
        let mut text = Vec::new();
        if File::open(root.join(name))?.take(MOST_METADATA_BYTES).read_to_end(&mut text)? as u64 == MOST_METADATA_BYTES
        {
            return Err(error!(Limit, "it is past the limit of {} MiB", MOST_METADATA_BYTES >> 20));
        }
        serde_json::from_slice(&text).map_err(|cause| error!(Invalid, "it is not JSON: {cause}"))
    };
    root.join(name).is_file().then(read).transpose().map_err(|error: Error| error.within(name))
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl Group {
    fn open(root: &Path, path: String) -> Result<Group> {
        let mut attributes = match document(root, &format!("{path}zarr.json"))? {
            Some(node) => node["attributes"].clone(),
            None => document(root, &format!("{path}.zattrs"))?.unwrap_or_default(),
        };
        if let (Value::Object(ome), Some(all)) = (attributes["ome"].clone(), attributes.as_object_mut()) {
            all.extend(ome);
        }
        Ok(Group { path, attributes })
    }

    /// The path of a node that the attributes name.
    pub fn child(&self, name: &Value) -> Result<String> {
        let is_inside = |name: &&str| name.split(['/', '\\']).all(|part| !matches!(part, "" | "." | ".."));
        match name.as_str().filter(is_inside) {
            Some(name) => Ok(format!("{}{name}/", self.path)),
            None => Err(error!(Invalid, "its metadata has the path {name}, which does not lead into the store")),
        }
    }

    fn children<'a>(&self, root: &Path, names: impl IntoIterator<Item = &'a Value>) -> Result<Vec<Group>> {
        names.into_iter().map(|name| Group::open(root, self.child(name)?)).collect()
    }

    /// The images of a well.
    fn fields(&self, root: &Path) -> Result<Vec<Group>> {
        self.children(root, items(&self.attributes["well"]["images"]).iter().map(|item| &item["path"]))
    }
}

/// The store itself, the fields of a plate or a well, or the series that bioformats2raw has written.
pub fn images(root: &Path) -> Result<Vec<Group>> {
    let top = Group::open(root, String::new())?;
    let has = |key: &str| !top.attributes[key].is_null();
    let images = if has("multiscales") {
        return Ok(vec![top]);
    } else if has("plate") {
        let mut fields = Vec::new();
        for well in items(&top.attributes["plate"]["wells"]) {
            let well = Group::open(root, top.child(&well["path"])?)?;
            if fields.len() + items(&well.attributes["well"]["images"]).len() > MAX_PLANES {
                return Err(error!(Limit, "it is past the limit of {MAX_PLANES} pictures"));
            }
            fields.extend(well.fields(root)?);
        }
        fields
    } else if has("well") {
        top.fields(root)?
    } else if has("bioformats2raw.layout") {
        let mut names = items(&Group::open(root, "OME/".into())?.attributes["series"]).to_vec();
        if names.is_empty() {
            names
                .extend((0usize..).map(|n| n.to_string()).take_while(|name| root.join(name).is_dir()).map(Value::from));
        }
        top.children(root, &names)?
    } else {
        top.children(root, items(&top.attributes["labels"]))?
    };
    if images.is_empty() {
        return Err(error!(Unsupported, "it is a Zarr store, but has no OME-Zarr metadata that names an image's axes"));
    }
    Ok(images)
}
