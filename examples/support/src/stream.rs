//! Streams that keep to one core when the user allows only one thread.

use hcv::{Evaluate, Runtime};

/// Whether work may go on beside the caller's own.
pub fn may_overlap() -> bool {
    Runtime::global().is_ok_and(|runtime| runtime.threads() > 1)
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
