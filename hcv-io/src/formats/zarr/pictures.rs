//! From a store's images to the pictures that are wanted.

use super::chunks::{Chunks, View};
use super::group::{self, Group};
use super::hints;
use super::multiscale::{CHANNEL, Multiscale, TIME};
use super::watch::Watch;
use crate::error::{Result, error};
use crate::levels::Level;
use crate::picture::Picture;
use crate::planes::{Index, MAX_PLANES};
use crate::regions::Regions;
use crate::wanted::Wanted;
use std::array::from_fn;
use std::cell::OnceCell;
use std::sync::Arc;

struct Series {
    group: Group,
    multiscale: Multiscale,
    full: Arc<Chunks>,
    /// The channels of one picture: all of a colour picture's, and otherwise one.
    together: usize,
    /// The arrays of the other levels are opened only for a series that is wanted.
    smaller: OnceCell<Vec<(Arc<Chunks>, [f64; 3])>>,
}

pub fn open(wanted: Wanted) -> Result<Vec<Result<Picture>>> {
    let watch = Arc::new(Watch::new(wanted.path)?);
    let all = group::images(&watch.root)?.into_iter().map(|group| Series::open(&watch, group));
    let all = all.collect::<Result<Vec<_>>>()?;
    let mut indices = Vec::new();
    for (number, series) in all.iter().enumerate() {
        let (times, channels) = (series.full.extents()[TIME], series.full.extents()[CHANNEL] / series.together);
        if times.saturating_mul(channels) > MAX_PLANES - indices.len() {
            return Err(error!(Limit, "it is past the limit of {MAX_PLANES} pictures"));
        }
        indices.extend((0..times * channels).map(|at| Index::new(number, at / channels, at % channels)));
    }
    wanted.allow_indices(indices.iter().copied())?;
    let chosen = wanted.select(indices, |&index| index)?;
    wanted.check_size(chosen.iter().map(|&index| all[index.series].view(&all[index.series].full, index).layout()))?;
    chosen.into_iter().map(|index| all[index.series].picture(&watch, index, wanted).map(Ok)).collect()
}

impl Series {
    fn open(watch: &Arc<Watch>, group: Group) -> Result<Series> {
        let multiscale = Multiscale::of(&group)?;
        let full = Arc::new(Chunks::open(watch, &multiscale.levels[0].0, multiscale.axes)?);
        let together = if hints::is_interleaved(&group.attributes) { full.extents()[CHANNEL] } else { 1 };
        Ok(Series { group, multiscale, full, together, smaller: OnceCell::new() })
    }

    fn view(&self, chunks: &Arc<Chunks>, index: Index) -> View {
        View { chunks: chunks.clone(), index, channels: self.together }
    }

    /// The array of a level, and the size of its pixels in those of the first.
    fn level(&self, watch: &Arc<Watch>, (path, scale): &(String, Option<[f64; 3]>)) -> Result<(Arc<Chunks>, [f64; 3])> {
        let chunks = Chunks::open(watch, path, self.multiscale.axes)?;
        let (own, full) = (chunks.extents(), self.full.extents());
        if own[CHANNEL..] != full[CHANNEL..] {
            return Err(error!(Invalid, "the level {path} has other channels or time points than the first"));
        }
        let steps = match scale.zip(self.multiscale.levels[0].1) {
            Some((scale, first)) if scale != first => from_fn(|axis| scale[axis] / first[axis]),
            _ => from_fn(|axis| full[axis] as f64 / own[axis] as f64),
        };
        Ok((Arc::new(chunks), steps))
    }

    fn picture(&self, watch: &Arc<Watch>, index: Index, wanted: Wanted) -> Result<Picture> {
        // A level without usable metadata has no shape to list, and does not hide the others.
        let open = || self.multiscale.levels[1..].iter().filter_map(|level| self.level(watch, level).ok()).collect();
        let levels = self.smaller.get_or_init(open).iter().map(|(chunks, steps)| {
            let view = self.view(chunks, index);
            Level { shape: view.layout().shape, steps: *steps, regions: Ok(Arc::new(view)) }
        });
        let mut picture = Picture {
            index,
            series: self.multiscale.name.clone(),
            spacing: self.multiscale.spacing(self.full.extents()[2]),
            levels: wanted.levels(levels.collect()),
            ..wanted.picture(Arc::new(self.view(&self.full, index)))?
        };
        hints::apply(&self.group.attributes, &mut picture);
        Ok(picture)
    }
}
