//! Which files are read, and where their results go.

use crate::{Options, Result};
use hcv_io::{Format, check_distinct};
use std::fs;
use std::path::{Path, PathBuf};

const LABELS_ENDING: &str = ".labels.tif";
const OVERLAY_ENDING: &str = ".overlay.png";

pub struct Job {
    /// None for the simulated sample.
    pub input: Option<PathBuf>,
    pub labels: PathBuf,
    pub overlay: Option<PathBuf>,
}

impl Job {
    pub fn name(&self) -> String {
        self.input.as_deref().map_or("simulated sample".into(), name_of)
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Refuses outputs that would replace an input or each other, before any work is done.
pub fn list(options: &Options) -> Result<Vec<Job>> {
    let jobs = match options.image.as_deref().filter(|path| path.is_dir()) {
        Some(folder) => in_folder(folder, options)?,
        None => {
            let labels = options.output.clone().unwrap_or("labels.tif".into());
            if Format::for_output(&labels)? == Format::Jpeg {
                return Err(format!("cannot write {}: JPEG would change the labels", labels.display()).into());
            }
            options.overlay.as_ref().map(Format::for_output).transpose()?;
            vec![Job { input: options.image.clone(), labels, overlay: options.overlay.clone() }]
        }
    };
    let outputs = jobs.iter().flat_map(|job| job.overlay.iter().chain([&job.labels]));
    check_distinct(jobs.iter().flat_map(|job| &job.input), outputs.chain(&options.csv))?;
    Ok(jobs)
}

fn in_folder(folder: &Path, options: &Options) -> Result<Vec<Job>> {
    let entries = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut inputs: Vec<PathBuf> = entries.map_err(|error| format!("cannot read {}: {error}", folder.display()))?;
    inputs.retain(|path| is_input(path));
    inputs.sort();
    if inputs.is_empty() {
        return Err(format!("there is no image in {}", folder.display()).into());
    }
    let labels = options.output.clone().unwrap_or("labels".into());
    for folder in options.overlay.iter().chain([&labels]) {
        fs::create_dir_all(folder).map_err(|error| format!("cannot make the folder {}: {error}", folder.display()))?;
    }
    let job = |input: PathBuf| {
        // The whole name is kept, so that `a.png` and `a.tif` have results of their own.
        let within = |folder: &PathBuf, ending: &str| {
            let mut path = folder.join(input.file_name().unwrap_or_default());
            path.as_mut_os_string().push(ending);
            path
        };
        let overlay = options.overlay.as_ref().map(|folder| within(folder, OVERLAY_ENDING));
        Job { labels: within(&labels, LABELS_ENDING), overlay, input: Some(input) }
    };
    Ok(inputs.into_iter().map(job).collect())
}

/// Named as an image, and neither hidden nor a result of an earlier run.
fn is_input(path: &Path) -> bool {
    let name = name_of(path).to_lowercase();
    let is_image = Format::for_output(path).is_ok() || name.ends_with(".dcm");
    let is_result = name.ends_with(LABELS_ENDING) || name.ends_with(OVERLAY_ENDING);
    is_image && !is_result && !name.starts_with('.') && !path.is_dir()
}
