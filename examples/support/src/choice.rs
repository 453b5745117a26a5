//! Which of a file's pictures a command takes, and what it calls that one.

use hcv_io::{ErrorKind, Index, Picture};
use std::error::Error;
use std::path::Path;

/// The flags that choose among the pictures of a file.
#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Choice {
    /// Which series or stage position, from 0, if the input has several.
    #[arg(long, value_name = "N")]
    series: Option<usize>,
    /// Which time point, from 0.
    #[arg(long, value_name = "N")]
    time_point: Option<usize>,
    /// Which channel or echo, from 0.
    #[arg(long, value_name = "N")]
    channel: Option<usize>,
}

impl Choice {
    /// The first picture that fits the flags. With no flag, the file must have only one. Its pixels are pending.
    pub fn open(self, path: &Path) -> Result<Picture, Box<dyn Error>> {
        let wanted = [self.series, self.time_point, self.channel];
        if wanted == [None; 3] {
            return hcv_io::open(path).map_err(|error| match error.kind() {
                ErrorKind::Several => format!("{error}; choose with --series, --time-point or --channel").into(),
                _ => error.into(),
            });
        }
        let part = |Picture { index, .. }: &Picture, part: usize| [index.series, index.time, index.channel][part];
        let outcomes = hcv_io::open_each(path)?;
        let left_out = outcomes.iter().find_map(|outcome| outcome.as_ref().err().cloned());
        let mut pictures = Vec::from_iter(outcomes.into_iter().flatten());
        // Without a choice of series, another one would silently stand in for the one that cannot be read.
        let is_at_hand =
            self.series.is_some_and(|wanted| pictures.iter().any(|picture| picture.index.series == wanted));
        if let Some(error) = left_out.filter(|_| !is_at_hand) {
            return Err(error.into());
        }
        for (which, (wanted, name)) in wanted.into_iter().zip(["series", "time points", "channels"]).enumerate() {
            let Some(wanted) = wanted else { continue };
            let last = pictures.iter().map(|picture| part(picture, which)).max().unwrap_or(0);
            pictures.retain(|picture| part(picture, which) == wanted);
            if pictures.is_empty() {
                let path = path.display();
                return Err(
                    format!("cannot read {path}: its {name} go from 0 to {last}, and there is no {wanted}").into()
                );
            }
        }
        Ok(pictures.swap_remove(0))
    }

    /// Whether any flag is given.
    pub fn is_made(self) -> bool {
        self.series.or(self.time_point).or(self.channel).is_some()
    }
}

/// Such as `series 0, time point 2, channel 1 (DAPI)`. A picture that has no name, is its file's first and was not
/// chosen needs none.
pub fn which_picture(picture: &Picture, is_chosen: bool) -> Option<String> {
    let [series_name, channel_name] = [&picture.series, &picture.channel_name]
        .map(|name| name.as_ref().map_or(String::new(), |name| format!(" ({})", name.replace(char::is_control, " "))));
    let Index { series, time, channel, .. } = picture.index;
    let is_plain = picture.index == Index::default() && series_name.is_empty() && channel_name.is_empty();
    (is_chosen || !is_plain)
        .then(|| format!("series {series}{series_name}, time point {time}, channel {channel}{channel_name}"))
}
