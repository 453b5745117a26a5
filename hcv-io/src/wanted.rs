//! What the caller asks of a file: which pictures, and whether their pixels are decoded at once.

use crate::error::{Result, error};
use crate::levels::{Level, Levels};
use crate::picture::Picture;
use crate::pixels::Pixels;
use crate::planes::Index;
use crate::raster::{Layout, MAX_BYTES};
use crate::regions::Regions;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq)]
pub enum Pick {
    /// The only picture.
    One,
    All,
    Nth(usize),
    At(Index),
}

#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// As the caller named it.
    pub path: &'a Path,
    pub pick: Pick,
    /// The pixels are decoded before the call returns, and the file is closed.
    pub at_once: bool,
}

impl Wanted<'_> {
    /// Decoders ask as soon as they know the count.
    pub fn allow(self, count: usize, what: impl Display) -> Result {
        if self.pick == Pick::One && count > 1 {
            return Err(error!(Several, "one image or volume is needed, but it holds {count} {what}"));
        }
        Ok(())
    }

    /// As [`allow`](Wanted::allow), with an error that counts the series, the time points and the channels.
    pub fn allow_indices(self, indices: impl IntoIterator<Item = Index>) -> Result {
        if self.pick != Pick::One {
            return Ok(());
        }
        let indices = Vec::from_iter(indices);
        self.allow(indices.len(), format_args!("pictures ({})", counted(&indices)))
    }

    /// Keeps those of a file's pictures that are wanted, in the order given. There is at least one, before and after.
    pub fn select<T>(self, mut all: Vec<T>, index: impl Fn(&T) -> Index) -> Result<Vec<T>> {
        let indices = || Vec::from_iter(all.iter().map(&index));
        let chosen = match self.pick {
            Pick::One | Pick::All => return Ok(all),
            Pick::Nth(number) if number < all.len() => *indices().select_nth_unstable(number).1,
            Pick::Nth(number) => {
                return Err(error!(Invalid, "its pictures go from 0 to {}, so there is no {number}", all.len() - 1));
            }
            Pick::At(chosen) => chosen,
        };
        let Some(place) = all.iter().position(|item| index(item) == chosen) else {
            let Index { series, time, channel } = chosen;
            let held = if all.len() == 1 { "one picture".into() } else { counted(&indices()) };
            return Err(error!(Invalid, "it holds {held}, and no series {series}, time {time}, channel {channel}"));
        };
        Ok(vec![all.swap_remove(place)])
    }

    /// Decoders ask before they make the first picture, as a header can claim anything.
    pub fn check_size(self, layouts: impl IntoIterator<Item = Layout>) -> Result {
        let mut bytes = 0;
        for (earlier, layout) in layouts.into_iter().enumerate() {
            layout.check_shape()?;
            bytes += if self.at_once { layout.size() as u64 } else { 0 };
            if bytes > MAX_BYTES {
                let what = if earlier == 0 { format!("{layout} is") } else { "its pictures are".into() };
                return Err(error!(Limit, "{what} past the limit of {} GiB on what is read at once", MAX_BYTES >> 30));
            }
        }
        Ok(())
    }

    pub(crate) fn picture(self, regions: Arc<dyn Regions>) -> Result<Picture> {
        if self.at_once { Pixels::decoded(&*regions) } else { Pixels::pending(regions, self.path) }.map(Picture::from)
    }

    pub(crate) fn levels(self, levels: Vec<Level>) -> Levels {
        if self.at_once { Levels::default() } else { Levels::new(levels, self.path) }
    }
}

fn counted(indices: &[Index]) -> String {
    let count = |part: fn(&Index) -> usize| indices.iter().map(part).collect::<BTreeSet<_>>().len();
    let counts =
        [(count(|i| i.series), "series"), (count(|i| i.time), "time points"), (count(|i| i.channel), "channels")];
    Vec::from_iter(counts.iter().filter(|(n, _)| *n > 1).map(|(n, name)| format!("{n} {name}"))).join(", ")
}
