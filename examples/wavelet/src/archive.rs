//! Where an encode's records go: to a file from which it can resume, or straight through a pipe or a descriptor.

use crate::Result;
use crate::bytes::Bytes;
use crate::files::{self, is_standard, writing};
use crate::format::{self, CodedGroup, Header, Record};
use crate::partial::Partial;
use app_support::{is_stream, tell};
use hcv_io::Draft;
use std::io::Write;
use std::path::{Path, PathBuf};

pub struct Archive {
    sink: Sink,
    /// Of what is written to, for errors.
    name: PathBuf,
    pub written: Written,
}

enum Sink {
    Partial(Partial),
    Stream(Draft),
}

#[derive(Clone, Copy, Default)]
pub struct Written {
    pub groups: u64,
    pub frames: u64,
    pub bytes: u64,
}

impl Archive {
    /// Keeps the whole groups of an earlier encode with this header, as long as `is_unchanged` holds for them.
    pub fn open(output: &Path, header: &Header, is_unchanged: impl FnMut(&CodedGroup) -> Result<bool>) -> Result<Self> {
        let mut archive = if is_standard(output) || is_stream(output) {
            Archive { sink: Sink::Stream(files::create(output)?), name: output.into(), written: Written::default() }
        } else {
            let mut partial = Partial::open(output)?;
            let written = partial.resume(header, is_unchanged)?;
            if written.groups > 0 {
                tell(format_args!("resuming at group {} from {}", written.groups, partial.path.display()));
            }
            Archive { name: partial.path.clone(), sink: Sink::Partial(partial), written }
        };
        if archive.written.bytes == 0 {
            archive.write(|bytes| header.write(bytes))?;
        }
        Ok(archive)
    }

    fn write(&mut self, encode: impl FnOnce(&mut Bytes) -> Result) -> Result {
        let mut bytes = Bytes::default();
        encode(&mut bytes)?;
        let Bytes(bytes) = bytes;
        let sink: &mut dyn Write = match &mut self.sink {
            Sink::Partial(partial) => &mut partial.file,
            Sink::Stream(draft) => draft,
        };
        sink.write_all(&bytes).and_then(|()| sink.flush()).map_err(writing(&self.name))?;
        self.written.bytes += bytes.len() as u64;
        Ok(())
    }

    pub fn append(&mut self, group: CodedGroup) -> Result {
        let frames = u64::from(group.frames);
        self.write(|bytes| format::write_record(bytes, &Record::Group(group)))?;
        self.written.groups += 1;
        self.written.frames += frames;
        Ok(())
    }

    pub fn commit(mut self) -> Result<Written> {
        let groups = self.written.groups;
        self.write(|bytes| format::write_record(bytes, &Record::End { groups }))?;
        match self.sink {
            Sink::Partial(partial) => partial.commit()?,
            Sink::Stream(draft) => draft.commit()?,
        }
        Ok(self.written)
    }
}
