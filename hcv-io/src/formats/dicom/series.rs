//! From series to pictures. A series that cannot be read never hides another.

use super::instance::Instance;
use super::repeats::{self, Repeat, Slices};
use super::slice::{self, Slice};
use super::stack::Stack;
use super::volumes;
use crate::error::{Error, ErrorKind, Result, without_panic};
use crate::formats::Wanted;
use crate::picture::Picture;
use crate::planes::Index;
use crate::wanted::Pick;
use dicom_dictionary_std::tags;

const LISTED: usize = 8;

/// The images with one series identifier and of one class.
#[derive(Default)]
pub struct Series {
    pub images: Vec<Instance>,
    /// Why one of its files could not be read.
    pub fault: Option<Error>,
}

impl Series {
    /// What series are sorted by.
    pub fn numbers(&self) -> Option<[Option<i64>; 2]> {
        self.images.iter().map(|image| [tags::SERIES_NUMBER, tags::INSTANCE_NUMBER].map(|tag| image.integer(tag))).min()
    }

    fn slices(&self) -> Result<Vec<Slice<'_>>> {
        if let Some(fault) = &self.fault {
            return Err(fault.clone());
        }
        let mut slices = Vec::new();
        for image in &self.images {
            slices.extend(slice::of(image).map_err(|error| image.blame(error))?);
        }
        Ok(slices)
    }
}

/// A series may hold slices that cannot share a volume, such as a scout in three planes.
fn alike<'a>(slices: &'a [Slice<'a>]) -> Vec<Slices<'a>> {
    let mut groups: Vec<Slices> = Vec::new();
    for slice in slices {
        match groups.iter_mut().rfind(|group| group[0].is_like(slice)) {
            Some(group) => group.push(slice),
            None => groups.push(vec![slice]),
        }
    }
    groups.sort_by_cached_key(|group| group.iter().map(|slice| slice.instance.integer(tags::INSTANCE_NUMBER)).min());
    groups
}

fn summary(group: &Slices) -> String {
    let series = group[0].instance.series().map(|series| format!("series {series}: ")).unwrap_or_default();
    match group.len() {
        1 => format!("{series}{}", group[0].name()),
        count => format!("{series}{} and {} more", group[0].name(), count - 1),
    }
}

fn check_count(all: &[Result<Vec<Slices>>], wanted: Wanted) -> Result {
    let names = |series: &Result<Vec<Slices>>| match series {
        Ok(groups) => groups.iter().map(summary).collect(),
        Err(error) => vec![format!("one that cannot be read: {error}")],
    };
    let mut names = Vec::from_iter(all.iter().flat_map(names));
    let count = names.len();
    names.truncate(LISTED);
    names.extend((count > LISTED).then(|| "and more".into()));
    wanted.allow(count, format_args!("DICOM series or unrelated images ({})", names.join("; ")))
}

/// Any but `Pick::One` gets the slices that make no grid one by one, each as a series.
fn sorted<'a>(groups: &[Slices<'a>], next_series: &mut usize, wanted: Wanted) -> Result<Vec<Repeat<'a>>> {
    let mut all = Vec::new();
    for group in groups {
        let alone = |(number, slice)| Repeat {
            index: Index { series: *next_series + number, ..Index::default() },
            channel_name: None,
            stack: Stack { slices: vec![slice] },
        };
        match repeats::sort(group, *next_series) {
            Ok(repeats) => all.extend(repeats),
            Err(error) if wanted.pick == Pick::One => return Err(error),
            Err(_) => all.extend(repeats::places(group).into_iter().flatten().enumerate().map(alone)),
        }
        *next_series = all.last().map_or(*next_series, |last| last.index.series + 1);
    }
    wanted.allow_indices(all.iter().map(|repeat| repeat.index))?;
    Ok(all)
}

/// A series that cannot be read gives one error, and its index is skipped.
pub fn pictures(all: &[Series], wanted: Wanted) -> Result<Vec<Result<Picture>>> {
    let slices = Vec::from_iter(all.iter().map(Series::slices));
    let groups = Vec::from_iter(slices.iter().map(|slices| slices.as_deref().map(alike).map_err(Error::clone)));
    if groups.iter().any(Result::is_ok) {
        check_count(&groups, wanted)?;
    }

    let mut next_series = 0;
    let mut sort = |groups: Result<Vec<_>>| {
        next_series += usize::from(groups.is_err());
        without_panic(|| sorted(&groups?, &mut next_series, wanted))
    };
    let mut repeats = Vec::from_iter(all.iter().zip(groups.into_iter().map(&mut sort)));
    if matches!(wanted.pick, Pick::Nth(_) | Pick::At(_)) && repeats.iter().any(|(_, repeats)| repeats.is_ok()) {
        let each =
            repeats.into_iter().flat_map(|(series, own)| own.into_iter().flatten().map(move |one| (series, one)));
        let chosen = wanted.select(each.collect(), |(_, repeat)| repeat.index)?;
        repeats = chosen.into_iter().map(|(series, repeat)| (series, Ok(vec![repeat]))).collect();
    }
    let stacks = repeats.iter().flat_map(|(_, repeats)| repeats.iter().flatten());
    wanted.check_size(stacks.map(|repeat| volumes::layout(&repeat.stack)))?;

    let mut outcomes = Vec::new();
    for (series, repeats) in repeats {
        let is_sound = repeats.is_ok();
        match without_panic(|| {
            repeats?.iter().map(|repeat| volumes::picture(repeat, wanted)).collect::<Result<Vec<_>>>()
        }) {
            Ok(pictures) => outcomes.extend(pictures.into_iter().map(Ok)),
            // A series must not go missing because the machine is short of memory.
            Err(error) if is_sound && error.kind() == ErrorKind::Limit => return Err(error),
            Err(error) => outcomes.push(Err(match series.images.first().and_then(Instance::series) {
                Some(name) if all.len() > 1 => error.within(format_args!("series {name}")),
                _ => error,
            })),
        }
    }
    Ok(outcomes)
}
