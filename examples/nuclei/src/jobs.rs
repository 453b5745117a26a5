//! Which files are read, and where their results go.

use crate::Result;
use crate::options::Options;
use app_support::{check_ending, check_files, make_folder};
use hcv::Shape;
use hcv_io::Format::{Bmp, Jpeg, Pfm, Png, Pnm, WebP};
use hcv_io::{Format, Picture};
use nuclei::sample;
use std::path::{Path, PathBuf};

const SAMPLE_TILES: [usize; 2] = [12, 9];
/// A picture with more pixels is read again for each pass, and not kept.
const MOST_READ: usize = 1 << 25;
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

    pub fn blamed(&self, error: impl std::fmt::Display) -> String {
        format!("{}: {error}", self.name())
    }

    /// An overlay that JPEG cannot hold would otherwise be refused only after all the work.
    pub fn check_overlay(&self, shape @ Shape { width, height, .. }: Shape) -> Result {
        let is_too_large = width.max(height) > usize::from(u16::MAX) || 3 * width * height > u32::MAX as usize;
        match self.overlay.as_ref().filter(|path| is_too_large && matches!(Format::for_output(path), Ok(Jpeg))) {
            Some(path) => {
                Err(format!("cannot write {}: JPEG cannot hold {shape} pixels, but TIFF can", path.display()).into())
            }
            None => Ok(()),
        }
    }

    pub fn open(&self, options: &Options) -> Result<Picture> {
        let Some(path) = &self.input else {
            return Ok(Picture::from(sample::draw(SAMPLE_TILES)).level(options.level)?);
        };
        prepared(&options.choice.open(path)?, path, options.level)
    }
}

/// A level of the picture. It is read now if it is small, or if its format would be decoded whole for every tile.
pub fn prepared(picture: &Picture, path: &Path, level: usize) -> Result<Picture> {
    let picture = picture.level(level)?;
    let Shape { width, height, depth } = picture.pixels.shape();
    let is_one_block = matches!(Format::for_output(path), Ok(Png | Jpeg | Bmp | WebP | Pnm | Pfm));
    if depth == 1 && (width * height <= MOST_READ || is_one_block) {
        picture.pixels.eval()?;
    }
    Ok(picture)
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Refuses outputs that would replace an input or each other, before any work is done.
pub fn list(options: &Options) -> Result<Vec<Job>> {
    let folder = options.folder();
    let jobs = match folder {
        Some(folder) => in_folder(folder, options)?,
        None => {
            let labels = options.output.clone().unwrap_or("labels.tif".into());
            if Format::for_output(&labels)? == Jpeg {
                return Err(format!("cannot write {}: JPEG would change the labels", labels.display()).into());
            }
            check_ending(&labels, &[".pfm", ".ppm"], "labels, which are grey integers")?;
            if let Some(overlay) = &options.overlay {
                Format::for_output(overlay)?;
                check_ending(overlay, &[".pfm", ".pgm"], "the overlay, which is RGB bytes")?;
            }
            vec![Job { input: options.image.clone(), labels, overlay: options.overlay.clone() }]
        }
    };
    let outputs = jobs.iter().flat_map(|job| job.overlay.iter().chain([&job.labels]));
    check_files(jobs.iter().flat_map(|job| &job.input), outputs.chain(&options.csv))?;
    if folder.is_some() {
        options.overlay.iter().chain([&labels_folder(options)]).try_for_each(|folder| make_folder(folder))?;
    }
    Ok(jobs)
}

fn labels_folder(options: &Options) -> PathBuf {
    options.output.clone().unwrap_or("labels".into())
}

fn in_folder(folder: &Path, options: &Options) -> Result<Vec<Job>> {
    let inputs = hcv_io::list_images(folder, &[LABELS_ENDING, OVERLAY_ENDING])?;
    let labels = labels_folder(options);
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
