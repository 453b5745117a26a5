//! The CSV file, with a row for each nucleus.

use crate::Result;
use app_support::Output;
use hcv_io::Picture;
use hcv_vision::Region;
use std::io::Write;
use std::path::{Path, PathBuf};

const MEASURES: [&str; 11] =
    ["file", "label", "x", "y", "area", "major_axis", "minor_axis", "mean", "min", "max", "area_um2"];
const SOURCE: [&str; 5] = ["series", "time_point", "channel", "series_name", "channel_name"];
const ROWS_AT_ONCE: usize = 256;

pub struct Table {
    output: Output,
    path: PathBuf,
}

/// A spreadsheet takes what follows an apostrophe as text, and does not run it.
fn as_text(name: &str) -> String {
    if name.starts_with(char::is_alphanumeric) { name.to_owned() } else { format!("'{name}") }
}

impl Table {
    pub fn create(path: &Path) -> Result<Table> {
        let mut output = Output::create(path)?;
        writeln!(output, "{},{}", MEASURES.join(","), SOURCE.join(","))?;
        Ok(Table { output, path: path.into() })
    }

    pub fn add(&mut self, name: &str, picture: &Picture, nuclei: &[Region]) -> Result {
        // A spreadsheet would run a name such as `=1+1.tif`. With `./` it is text, and still names the file.
        let name = if name.starts_with(char::is_alphanumeric) { name.to_owned() } else { format!("./{name}") };
        let [series_name, channel_name] =
            [&picture.series, &picture.channel_name].map(|name| name.as_deref().map(as_text));
        let source = (picture.index.series, picture.index.time, picture.index.channel, series_name, channel_name);
        // A writer on the output itself would flush it when dropped, and so send a failed run's rows down a pipe.
        for batch in nuclei.chunks(ROWS_AT_ONCE) {
            let mut rows = csv::Writer::from_writer(Vec::new());
            for nucleus in batch {
                let ([x, y, _], [major, minor]) = (nucleus.centroid, nucleus.ellipse_axes());
                let [x, y, major, minor] = [x, y, major, minor].map(|length| format!("{length:.2}"));
                let [mean, min, max] = [nucleus.mean, nucleus.min, nucleus.max].map(|value| value as f32);
                let true_area = picture.spacing.map(|[x, y, _]| (nucleus.area as f64 * x * y * 1e6) as f32);
                let row = (&name, nucleus.label, x, y, nucleus.area, major, minor, mean, min, max, true_area);
                rows.serialize((row, &source))?;
            }
            let written = self.output.write_all(&rows.into_inner()?);
            written.map_err(|cause| format!("cannot write {}: {cause}", self.path.display()))?;
        }
        Ok(())
    }

    pub fn commit(self) -> Result {
        Ok(self.output.commit()?)
    }
}
