//! A slide's tiles over the ranks of an MPI job. The root makes the estimates, joins the pieces and writes the files.

use crate::Result;
use crate::jobs::prepared;
use crate::ranks::{Origin, Stamp, stamp};
use app_support::tell;
use hcv::Cluster;
use hcv_io::Index;
use nuclei::{Cut, Estimates, Pieces, Slide};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::Path;

/// What a rank needs to read tiles by itself.
#[derive(Serialize, Deserialize)]
struct File {
    path: OsString,
    /// That of the file which the root has opened.
    stamp: Stamp,
    index: [usize; 3],
    level: usize,
    estimates: Estimates,
}

#[derive(Serialize, Deserialize)]
enum Order {
    Segment(Option<Box<File>>),
    Leave,
}

#[derive(Serialize, Deserialize)]
enum Item {
    Number(usize),
    Pixels(Box<Cut>),
}

impl File {
    fn new((path, stamp, Index { series, time, channel, .. }, level): Origin, slide: &Slide) -> Box<File> {
        Box::new(File { path: path.into(), stamp, index: [series, time, channel], level, estimates: slide.estimates() })
    }

    /// None if this rank does not have the root's file.
    fn open(self) -> Option<Slide> {
        let (path, [series, time, channel]) = (Path::new(&self.path), self.index);
        let is_same = || stamp(path).filter(|&own| own == self.stamp);
        is_same()?;
        let picture = hcv_io::open_at(path, Index::new(series, time, channel)).ok()?;
        // Another file may have taken its name meanwhile.
        is_same()?;
        Slide::with_estimates(&prepared(&picture, path, self.level).ok()?.pixels, self.estimates).ok()
    }
}

pub struct Job(Cluster);

impl Job {
    pub fn join() -> Result<Job> {
        Ok(Job(Cluster::join()?))
    }

    /// On the root.
    pub fn segment(&mut self, slide: &Slide, origin: Option<Origin>, mut take: impl FnMut(Pieces) -> Result) -> Result {
        self.0.broadcast(Order::Segment(origin.map(|origin| File::new(origin, slide))))?;
        let without_file = self.0.gather(true)?.iter().position(|has_file| !has_file);
        if let Some((rank, (path, ..))) = without_file.zip(origin) {
            tell(format_args!("rank {rank} does not have the same {}, so rank 0 sends the tiles", path.display()));
        }
        let items = (0..slide.tiles()).map(|tile| match without_file {
            None => Ok(Item::Number(tile)),
            Some(_) => slide.cut(tile).map(|cut| Item::Pixels(Box::new(cut))),
        });
        self.stream(items, Some(slide.clone())).try_for_each(|pieces| take(pieces?))
    }

    /// On the others, until the root is done.
    pub fn serve(&mut self) -> Result {
        while let Order::Segment(file) = self.0.broadcast(Order::Leave)? {
            let slide = file.and_then(|file| file.open());
            self.0.gather(slide.is_some())?;
            // The root reports a tile's failure, and may go on to another slide.
            self.stream(std::iter::empty(), slide).for_each(drop);
        }
        Ok(())
    }

    fn stream(
        &mut self,
        items: impl Iterator<Item = std::result::Result<Item, hcv::Error>>,
        slide: Option<Slide>,
    ) -> impl Iterator<Item = std::result::Result<Pieces, hcv::Error>> {
        self.0.try_stream_then(items, move |item| match item {
            Item::Number(tile) => slide.as_ref().expect("this rank has said that it has the file").cut(tile)?.segment(),
            Item::Pixels(cut) => cut.segment(),
        })
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        if self.0.rank() == 0 {
            let _ = self.0.broadcast(Order::Leave);
        }
    }
}
