//! Where work may run: on how many threads, and on which rank.

use hcv::{Evaluate, Runtime};

/// Whether work may go on beside the caller's own.
pub fn may_overlap() -> bool {
    Runtime::global().is_ok_and(|runtime| runtime.threads() > 1)
}

/// The rank that an MPI launcher has given this process, if one started it.
pub fn launched_rank() -> Option<String> {
    std::env::var("PMIX_RANK").or_else(|_| std::env::var("PMI_RANK")).ok()
}

/// As [`hcv::try_stream`]. With one thread, each frame is finished before the next is begun.
pub fn try_stream<'a, T, R: Evaluate + 'a, E: From<hcv::Error> + 'a>(
    frames: impl IntoIterator<Item = T, IntoIter: 'a>,
    process: impl FnMut(T) -> Result<R, E> + 'a,
) -> Box<dyn Iterator<Item = Result<R, E>> + 'a> {
    let pending = frames.into_iter().map(process);
    if may_overlap() {
        return Box::new(hcv::try_stream(pending, |frame| frame));
    }
    Box::new(pending.map(|frame| {
        let frame = frame?;
        hcv::eval(&frame)?;
        Ok(frame)
    }))
}
