//! `wavelet encode`.

use crate::Result;
use crate::archive::{Archive, Written};
use crate::budget;
use crate::entropy::CodedBand;
use crate::files::{self, is_standard};
use crate::format::{self, CodedGroup, CodedPlane, Header};
use crate::group::{check_layout, samples_in_frame};
use crate::partial::Partial;
use crate::progress::Progress;
use crate::ranks::Ranks;
use crate::source::{self, Frames, Source};
use app_support::tell;
use hcv::{Image, Value};
use hcv_io::y4m;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use wavelet::quantiser::{self, Sparse};

#[derive(clap::Args)]
pub struct Options {
    /// A Y4M video, or - for the standard input [default: a simulated sample clip]
    #[arg(requires = "output")]
    input: Option<PathBuf>,
    /// The .hcvw file to write, or - for the standard output [default with no input: sample.hcvw]
    #[arg(short, long)]
    output: Option<PathBuf>,
    /// The share of each plane's coefficients to keep. 1 gives back every sample exactly.
    #[arg(long, value_name = "FRACTION", default_value_t = 0.05, value_parser = fraction)]
    keep: f64,
    /// How many times the transform halves x, y and time [default: 2, or more where little is kept]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=i64::from(format::MOST_LEVELS)))]
    levels: Option<u8>,
    /// How many frames are transformed together [default: 16, or fewer for frames above 1080p]
    #[arg(long, value_name = "FRAMES", value_parser = clap::value_parser!(u32).range(1..))]
    group: Option<u32>,
}

impl Options {
    fn output(&self) -> &Path {
        self.output.as_deref().unwrap_or(Path::new("sample.hcvw"))
    }

    pub fn check_files(&self) -> Result {
        let output = self.output();
        // An output that has no place for a partial file is refused when it is opened.
        let partial = Partial::path_for(output).ok().filter(|_| !is_standard(output));
        files::check_files(
            self.input.as_deref().as_slice(),
            &Vec::from_iter([output].into_iter().chain(partial.as_deref())),
        )
    }
}

fn fraction(text: &str) -> Result<f64> {
    Ok(text.parse().ok().filter(|&keep| keep > 0.0 && keep <= 1.0).ok_or("it takes a number above 0 and up to 1")?)
}

/// The root's header goes with each group, so that no rank's own options can change the file.
type Job = (u64, Frames, Header);
/// Its bands, and their threshold.
type Plane = (Vec<Image<f32>>, Value<f32>);
type Planes = Vec<Plane>;

fn code_plane((bands, threshold): &Plane) -> Result<CodedPlane> {
    let threshold = threshold.get()?;
    let bands =
        bands.par_iter().map(|band| CodedBand::new(&Sparse::of(band.pixels()?, threshold)?)).collect::<Result<_>>()?;
    Ok(CodedPlane { step: quantiser::step_for(threshold), bands })
}

/// The pending work of one group, and what turns it into its record.
fn process(
    input: Option<&Path>,
    (number, frames, header): Job,
) -> Result<(Planes, impl FnOnce(Planes) -> Result<CodedGroup> + use<>)> {
    let group = frames.load(input, &header.video)?;
    let keep = budget::kept_in(group.frames(), &header);
    let planes = group.bands(header.levels.into()).into_iter().map(|bands| {
        let threshold = quantiser::threshold(&bands, keep);
        (bands, threshold)
    });
    let (frames, source_checksum) = (group.frames() as u32, group.checksum()?);
    Ok((planes.collect(), move |planes: Planes| {
        let planes = planes.par_iter().map(code_plane).collect::<Result<_>>()?;
        Ok(CodedGroup { number, frames, source_checksum, planes })
    }))
}

pub fn run(options: &Options, ranks: &mut Ranks) -> Result {
    let (input, output) = (options.input.as_deref(), options.output());
    let identity = input.and_then(source::identity);
    let is_shared = ranks.gather(identity)?.iter().all(|other| other.is_some() && *other == identity);
    let own_input = options.input.clone();
    let process = move |job| process(own_input.as_deref(), job);
    if !ranks.is_root() {
        return ranks.stream(std::iter::empty(), process).try_for_each(|none| none.map(drop));
    }

    let Options { levels, group, keep, .. } = *options;
    let frames_in_group = |video: &y4m::Header| group.unwrap_or_else(|| format::usual_group(video));
    let Source { video, frames, groups } = match input {
        None => Source::sample(frames_in_group)?,
        Some(path) if is_shared => Source::shared(path, frames_in_group)?,
        Some(path) => Source::piped(path, frames_in_group)?,
    };
    check_layout(&video)?;
    let frames_in_group = frames_in_group(&video);
    let levels = levels.unwrap_or_else(|| budget::usual_levels(keep, frames_in_group as usize));
    let header = Header { video: format::video_line(&video)?, levels, frames_in_group, keep };
    header.video().map_err(|cause| format!("{cause}; give a smaller --group"))?;

    let mut groups = groups.peekable();
    let mut archive = Archive::open(output, &header, |stored| {
        let group = match groups.peek() {
            Some(Ok(frames)) => frames.load(input, &header.video)?,
            Some(Err(cause)) => return Err(cause.to_string().into()),
            None => return Ok(false),
        };
        let is_unchanged = (group.frames(), group.checksum()?) == (stored.frames as usize, stored.source_checksum);
        Ok(groups.next_if(|_| is_unchanged).is_some())
    })?;

    let mut progress = Progress::new(output, archive.written.frames, frames);
    let jobs = (archive.written.groups..).zip(groups).map(|(number, frames)| Ok((number, frames?, header.clone())));
    for group in ranks.stream(jobs, process) {
        archive.append(group?)?;
        progress.reach(archive.written.frames);
    }
    let Written { frames, bytes, .. } = archive.commit()?;
    progress.finish(ranks);
    let samples = samples_in_frame(&video) as u64 * frames;
    let density = (samples > 0).then(|| format!(", {:.3} bits a sample", 8.0 * bytes as f64 / samples as f64));
    tell(format_args!("wrote {}: {bytes} bytes{}", output.display(), density.unwrap_or_default()));
    Ok(())
}
