//! A folder of photographs or volumes, as a stream.

use crate::job::{FLAT_ENDING, Job, PROJECTION_ENDING, VOLUME_ENDING, output_paths, projection_beside, usual_ending};
use crate::options::Options;
use crate::{Result, open};
use app_support::{Progress, check_files, complain, make_folder, say};
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

/// Whether this is a folder that itself holds images other than DICOM and earlier results.
pub fn has_own_images(path: &Path) -> bool {
    hcv_io::list_images(path, &[".dcm", FLAT_ENDING, VOLUME_ENDING, PROJECTION_ENDING]).is_ok()
}

/// A file that fails is named, and the rest go on.
pub fn run(folder: &Path, options: &Options) -> Result {
    let endings = [FLAT_ENDING, VOLUME_ENDING, &format!("vessels{PROJECTION_ENDING}")].map(|end| format!(".{end}"));
    let inputs = hcv_io::list_images(folder, &endings.each_ref().map(String::as_str))?;
    if options.projection.is_some() {
        return Err("--projection names one file, and cannot be used on a folder of images".into());
    }
    let results = options.output.clone().unwrap_or("vessels".into());
    let result_of =
        |input: &Path, ending| results.join(input.file_name().unwrap_or_default()).with_added_extension(ending);
    // Which of these an input gets is known only once it is read.
    let candidates = inputs.iter().flat_map(|input| {
        let volume = result_of(input, VOLUME_ENDING);
        [result_of(input, FLAT_ENDING), projection_beside(&volume), volume]
    });
    check_files(&inputs, candidates)?;
    make_folder(&results)?;

    let (progress, started) = (Progress::new(inputs.len()), RefCell::new(HashMap::new()));
    let responses = app_support::try_stream(&inputs, |input| -> Result<_> {
        let picture = open(input, options)?;
        let paths = output_paths(picture.pixels.shape(), result_of(input, usual_ending(&picture)), options)?;
        let job = Job::new(picture, paths, options)?;
        Ok(started.borrow_mut().entry(input).or_insert(job).held())
    });
    let mut failures = 0;
    for (input, response) in inputs.iter().zip(responses) {
        let job = started.borrow_mut().remove(input);
        let outcome = match (job, response) {
            (Some(job), Ok(_)) => job.finish(&progress),
            (Some(_), Err(error)) => Err(format!("{}: {error}", input.display()).into()),
            (None, response) => response.map(|_| String::new()),
        };
        failures += usize::from(outcome.is_err());
        progress.suspend(|| outcome.map_or_else(complain, say));
    }
    if failures > 0 { Err(format!("{failures} of {} files failed", inputs.len()).into()) } else { Ok(()) }
}
