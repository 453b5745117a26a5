//! Who segments the tiles: the ranks of an MPI job, or this process alone.

use crate::Result;
use hcv_io::Index;
use nuclei::{Pieces, Slide};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::Path;
use std::time::SystemTime;

/// A file's size and its time of modification.
pub type Stamp = (u64, SystemTime);

/// A file as it was before it was opened, and which of its pictures and levels is meant.
pub type Origin<'a> = (&'a Path, Stamp, Index, usize);

pub fn stamp(path: &Path) -> Option<Stamp> {
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file() || metadata.is_dir())?;
    Some((metadata.len(), metadata.modified().ok()?))
}

pub struct Ranks {
    #[cfg(feature = "mpi")]
    job: Option<crate::sharing::Job>,
}

/// Without MPI, each task of a launcher works alone.
pub fn is_root() -> bool {
    !cfg!(feature = "mpi") || app_support::launched_rank().is_none_or(|rank| rank == "0")
}

impl Ranks {
    /// MPI starts only under a launcher: by itself it would start a daemon for a job of one.
    pub fn join() -> Result<Ranks> {
        Ok(Ranks {
            #[cfg(feature = "mpi")]
            job: app_support::launched_rank().map(|_| crate::sharing::Job::join()).transpose()?,
        })
    }

    /// All that a rank other than the root does.
    pub fn serve(&mut self) -> Result {
        #[cfg(feature = "mpi")]
        if let Some(job) = &mut self.job {
            return job.serve();
        }
        unreachable!("only a job has other ranks")
    }

    /// Gives `take` each tile's pieces, in order.
    #[cfg_attr(not(feature = "mpi"), expect(unused_variables, reason = "only other ranks open the file again"))]
    pub fn segment(&mut self, slide: &Slide, origin: Option<Origin>, mut take: impl FnMut(Pieces) -> Result) -> Result {
        #[cfg(feature = "mpi")]
        if let Some(job) = &mut self.job {
            return job.segment(slide, origin, take);
        }
        let finishes = RefCell::new(VecDeque::new());
        let mut tiles = app_support::try_stream(0..slide.tiles(), |tile| -> Result<_> {
            let (labels, finish) = slide.cut(tile)?.segment()?;
            finishes.borrow_mut().push_back(finish);
            Ok(labels)
        });
        tiles.try_for_each(|labels| {
            let (labels, finish) = (labels?, finishes.borrow_mut().pop_front().expect("each tile has one"));
            take(finish(labels)?)
        })
    }
}
