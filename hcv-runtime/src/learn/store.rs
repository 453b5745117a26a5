//! Timings and models on disk, and the one file that they are exported to.
//!
//! Each device has a folder with `device.json`, `models.json`, a file for each record, and one in `savings` for each
//! pipeline that a GPU would speed up. A file that cannot be read counts as absent. The records are what must last:
//! models are fitted again from them when the priors change.

use super::models::Models;
use super::priors::Priors;
use super::record::{Record, Savings};
use crate::base::cache_folder::{replace, trim};
use crate::base::error::{Result, error};
use crate::device::description::Description;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

const FORMAT: &str = "hcv tuning";
/// It is in the folder's name too, so that releases with different versions can share a cache.
const VERSION: u32 = 1;
/// The largest export that is read, in bytes. A store that is full on several devices still fits.
const LARGEST_EXPORT: u64 = 256 << 20;
const MOST_FIRST_RUNS: usize = 16;
/// Every new size of image gives records that have only first runs. In a folder of their own, they push out no others.
const RECORD_FOLDERS: [&str; 2] = ["units", "first-runs"];

/// All that is stored of one device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceData {
    pub device: Description,
    pub records: Vec<Record>,
    pub models: Option<Models>,
}

#[derive(Serialize, Deserialize)]
struct Export<Devices> {
    format: String,
    version: u32,
    devices: Devices,
}

/// The store in a cache folder.
#[derive(Clone, Debug)]
pub struct Store(PathBuf);

/// One device's part of it.
#[derive(Clone, Debug)]
pub struct DeviceStore {
    folder: PathBuf,
    device: Description,
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

fn write(path: &Path, value: &impl Serialize) -> std::io::Result<()> {
    replace(path, &serde_json::to_vec(value)?)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()));
    paths.sort();
    paths
}

impl Store {
    pub fn new(cache_dir: &Path) -> Store {
        Store(cache_dir.join(format!("tuning-{VERSION}")))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn device_store(&self, device: &Description) -> DeviceStore {
        let Description { name, kind, cores, isa, version } = device;
        let name = crate::base::digest::digest(&format!("{name}\n{kind:?}\n{cores}\n{isa}\n{version}"));
        DeviceStore { folder: self.0.join(name), device: device.clone() }
    }

    pub fn contents(&self) -> Vec<DeviceData> {
        let devices = entries(&self.0).into_iter().filter_map(|folder| read(&folder.join("device.json")));
        let data = |device: Description| {
            let device_store = self.device_store(&device);
            DeviceData { records: device_store.records(), models: device_store.models(), device }
        };
        devices.map(data).collect()
    }
}

impl DeviceStore {
    fn path(&self, folder: &str, key: &str) -> PathBuf {
        self.folder.join(folder).join(key).with_extension("json")
    }

    pub fn record(&self, key: &str) -> Option<Record> {
        let is_sound = |record: &Record| record.key == key && record.is_sound();
        RECORD_FOLDERS.into_iter().find_map(|folder| read(&self.path(folder, key)).filter(is_sound))
    }

    pub fn records(&self) -> Vec<Record> {
        let paths = RECORD_FOLDERS.map(|folder| entries(&self.folder.join(folder)));
        let keys = BTreeSet::from_iter(paths.iter().flatten().filter_map(|path| path.file_stem()?.to_str()));
        keys.into_iter().filter_map(|key| self.record(key)).collect()
    }

    /// Adds timings, which replace those of the same tunings. Gives the number of records.
    ///
    /// Of two processes that add to one record at the same moment one may lose its timing, and measures it again later.
    pub fn add(&self, records: impl IntoIterator<Item = Record>) -> std::io::Result<usize> {
        let device = self.folder.join("device.json");
        if read::<Description>(&device).as_ref() != Some(&self.device) {
            write(&device, &self.device)?;
        }
        for mut record in records {
            if let Some(Record { mut timings, mut first_runs, .. }) = self.record(&record.key) {
                timings.retain(|old| record.timings.iter().all(|new| new.tuning != old.tuning));
                record.timings.append(&mut timings);
                // A file may be imported twice.
                first_runs.retain(|old| !record.first_runs.contains(old));
                record.first_runs.append(&mut first_runs);
                record.first_runs.truncate(MOST_FIRST_RUNS);
            }
            let [repeated, once] = RECORD_FOLDERS.map(|folder| self.path(folder, &record.key));
            if record.timings.is_empty() {
                write(&once, &record)?;
            } else {
                write(&repeated, &record)?;
                // Mostly there is none.
                _ = std::fs::remove_file(once);
            }
        }
        Ok(RECORD_FOLDERS.into_iter().map(|folder| trim(&self.folder.join(folder))).sum())
    }

    pub fn savings(&self, key: &str) -> Option<Savings> {
        read(&self.path("savings", key)).filter(|savings: &Savings| savings.seconds >= 0.0)
    }

    pub fn set_savings(&self, key: &str, savings: Savings) -> std::io::Result<()> {
        write(&self.path("savings", key), &savings).inspect(|()| _ = trim(&self.folder.join("savings")))
    }

    pub fn models(&self) -> Option<Models> {
        read(&self.folder.join("models.json"))
    }

    /// Fits the models to the records as they are now. None if there are none.
    pub fn refit(&self, priors: &Priors) -> Option<(Models, std::io::Result<()>)> {
        let records = Some(self.records()).filter(|records| !records.is_empty())?;
        let models = priors.refined(&self.device, &records);
        let written = write(&self.folder.join("models.json"), &models);
        Some((models, written))
    }
}

pub fn export(devices: &[DeviceData]) -> String {
    let export = Export { format: FORMAT.into(), version: VERSION, devices };
    serde_json::to_string(&export).expect("it is plain data") + "\n"
}

/// Checks the whole file, so that a bad one changes nothing.
pub fn read_export(path: &Path) -> Result<Vec<DeviceData>> {
    let refusal = |cause: &dyn std::fmt::Display| error!(Setting, "cannot import {}: {cause}", path.display());
    let file = std::fs::File::open(path).map_err(|cause| refusal(&cause))?;
    let mut text = String::new();
    // A pipe has no length, so the read is bounded too.
    let is_long = file.metadata().is_ok_and(|metadata| metadata.len() > LARGEST_EXPORT);
    if is_long
        || file.take(LARGEST_EXPORT + 1).read_to_string(&mut text).map_err(|cause| refusal(&cause))? as u64
            > LARGEST_EXPORT
    {
        return Err(refusal(&format_args!("it is over the limit of {} MiB", LARGEST_EXPORT >> 20)));
    }
    let json = text.trim_start_matches('\u{feff}').as_bytes();
    let foreign = |cause| refusal(&format_args!("it is not a whole file from `hcv models export` ({cause})"));
    let header: Export<serde::de::IgnoredAny> = serde_json::from_slice(json).map_err(foreign)?;
    if (header.format.as_str(), header.version) != (FORMAT, VERSION) {
        let Export { format, version, .. } = header;
        return Err(refusal(&format_args!(
            "it is `{format}` version {version}; this hcv reads `{FORMAT}` version {VERSION}"
        )));
    }
    let devices = serde_json::from_slice::<Export<Vec<DeviceData>>>(json).map_err(foreign)?.devices;
    match devices.iter().flat_map(|device| &device.records).find(|record| !record.is_sound()) {
        Some(record) => Err(refusal(&format_args!("the record {:?} is damaged", record.key))),
        None => Ok(devices),
    }
}
