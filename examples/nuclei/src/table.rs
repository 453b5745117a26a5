//! The CSV file, with a row for each nucleus.

use crate::Result;
use app_support::{Output, in_temporary_file};
use hcv_io::Picture;
use nuclei::Measures;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use tempfile::SpooledTempFile;

const MEASURES: [&str; 11] =
    ["file", "label", "x", "y", "area", "major_axis", "minor_axis", "mean", "min", "max", "area_um2"];
const SOURCE: [&str; 5] = ["series", "time_point", "channel", "series_name", "channel_name"];
/// Beyond this many bytes, an image's rows go to a temporary file.
const IN_MEMORY: usize = 4 << 20;

pub struct Table {
    output: Output,
    path: PathBuf,
}

/// The rows of one image. They join the table once all of it has succeeded.
pub struct Rows {
    writer: csv::Writer<SpooledTempFile>,
    name: String,
    spacing: Option<[f64; 3]>,
    source: (usize, usize, usize, Option<String>, Option<String>),
}

/// A spreadsheet takes what follows an apostrophe as text, and does not run it.
fn as_text(name: &str) -> String {
    if name.starts_with(char::is_alphanumeric) { name.to_owned() } else { format!("'{name}") }
}

impl Rows {
    pub fn new(name: &str, picture: &Picture) -> Rows {
        // A spreadsheet would run a name such as `=1+1.tif`. With `./` it is text, and still names the file.
        let name = if name.starts_with(char::is_alphanumeric) { name.to_owned() } else { format!("./{name}") };
        let [series_name, channel_name] =
            [&picture.series, &picture.channel_name].map(|name| name.as_deref().map(as_text));
        let source = (picture.index.series, picture.index.time, picture.index.channel, series_name, channel_name);
        let writer = csv::Writer::from_writer(SpooledTempFile::new(IN_MEMORY));
        Rows { writer, name, spacing: picture.spacing, source }
    }

    pub fn add(&mut self, label: u32, nucleus: &Measures) -> Result {
        let ([x, y], [major, minor]) = (nucleus.centroid(), nucleus.axes());
        let [x, y, major, minor] = [x, y, major, minor].map(|length| format!("{length:.2}"));
        let Measures { area, min, max, .. } = *nucleus;
        let true_area = self.spacing.map(|[x, y, _]| (area as f64 * x * y * 1e6) as f32);
        let row = (&self.name, label, x, y, area, major, minor, nucleus.mean(), min, max, true_area);
        Ok(self.writer.serialize((row, &self.source)).map_err(in_temporary_file)?)
    }
}

impl Table {
    pub fn create(path: &Path) -> Result<Table> {
        let mut output = Output::create(path)?;
        writeln!(output, "{},{}", MEASURES.join(","), SOURCE.join(","))?;
        Ok(Table { output, path: path.into() })
    }

    pub fn add(&mut self, rows: Rows) -> Result {
        let mut file = rows.writer.into_inner().map_err(|error| in_temporary_file(error.error()))?;
        let copied = file.rewind().and_then(|()| io::copy(&mut file, &mut self.output));
        Ok(copied.map(drop).map_err(|cause| format!("cannot write {}: {cause}", self.path.display()))?)
    }

    pub fn commit(self) -> Result {
        Ok(self.output.commit()?)
    }
}
