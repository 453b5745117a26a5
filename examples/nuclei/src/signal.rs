//! From a file's pixels to one plane in which nuclei are bright.

use crate::frame::Frame;
use crate::{blank, quantile, spread};
use hcv::prelude::*;
use hcv_io::Pixels;
use hcv_vision::{Channels, Stains, channel, rescale, separate_stains};
use std::error::Error;

/// How the nuclei show.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Stain {
    /// Brighter than their background, in grey.
    Bright,
    /// Darker than their background, in grey.
    Dark,
    /// Fluorescence in the red channel.
    Red,
    /// Fluorescence in the green channel.
    Green,
    /// Fluorescence in the blue channel, as from DAPI or Hoechst.
    Blue,
    /// Haematoxylin, beside eosin or DAB.
    Haematoxylin,
}

impl Stain {
    /// How the same nuclei show in the picture's negative.
    pub fn inverted(self) -> Stain {
        match self {
            Stain::Bright => Stain::Dark,
            Stain::Dark => Stain::Bright,
            coloured => coloured,
        }
    }
}

/// The nuclear stain of one image.
pub struct Signal {
    /// As given or detected.
    pub stain: Stain,
    /// What is measured: the file's own values, or the amount of haematoxylin.
    pub intensity: Image<f32>,
    /// The values that show as black and as white.
    pub range: [f32; 2],
    frame: Frame,
    /// The field of view within the frame, if some of that is blank.
    seen: Option<Image<u8>>,
}

impl Signal {
    /// Detects the stain unless it is given. A volume is an error.
    pub fn new(pixels: &Pixels, stain: Option<Stain>) -> Result<Signal, Box<dyn Error>> {
        if pixels.shape().depth != 1 {
            return Err(format!("it is a volume of {}, and a flat image is needed", pixels.shape()).into());
        }
        if pixels.channels() < 3 && matches!(stain, None | Some(Stain::Bright | Stain::Dark)) {
            let intensity = pixels.to_gray_f32()?;
            let (frame, seen, mut grays) = survey(&intensity)?;
            return Ok(Signal {
                stain: stain.unwrap_or_else(|| polarity(&mut grays)),
                intensity,
                range: range(&mut grays),
                frame,
                seen,
            });
        }
        let colours = pixels.to_rgb_f32()?;
        let (frame, seen, sample) = survey(&colours)?;
        let (stain, range) = (stain.unwrap_or_else(|| detect(&sample)), range(&mut sample.concat()));
        let intensity = match stain {
            Stain::Bright | Stain::Dark => pixels.to_gray_f32()?,
            Stain::Red => channel(&colours, 0),
            Stain::Green => channel(&colours, 1),
            Stain::Blue => channel(&colours, 2),
            Stain::Haematoxylin => {
                let transmitted = rescale::<f32, _>(&colours, 1.0 / range[1].max(f32::MIN_POSITIVE), 0.0);
                channel(&separate_stains(&transmitted, Stains::HED), 0)
            }
        };
        Ok(Signal { stain, intensity, range, frame, seen })
    }

    /// The plane in which nuclei are bright, without any margin of one value. Other blank parts are NaN.
    pub fn brightness(&self) -> Image<f32> {
        let plane = signed::apply(&self.frame.cut(&self.intensity), if self.stain == Stain::Dark { -1.0 } else { 1.0 });
        self.seen.iter().fold(plane, |plane, seen| blanked::apply(&plane, seen))
    }

    /// Puts the labels of [`brightness`](Self::brightness) on the file's grid, with 0 in the margin.
    pub fn place(&self, labels: &Image<u32>) -> Image<u32> {
        self.frame.pad(labels, self.intensity.shape())
    }
}

#[map]
fn signed(v: f32, #[param] sign: f32) -> f32 {
    sign * v
}

#[map]
fn blanked(v: f32, is_seen: u8) -> f32 {
    if is_seen == 0 { f32::NAN } else { v }
}

/// The frame, the field of view within that, and a sample of its finite pixels.
type Survey<P> = (Frame, Option<Image<u8>>, Vec<P>);

fn survey<P: Channels<Channel = f32>>(image: &Image<P>) -> Result<Survey<P>, hcv::Error> {
    let frame = Frame::find(image)?;
    let framed = frame.cut(image);
    let seen = blank::seen(&framed)?;
    let mut sample = Vec::from_iter(spread(framed.pixels()?));
    if let Some(seen) = &seen {
        let mut flags = spread(seen.pixels()?);
        sample.retain(|_| flags.next() != Some(0));
    }
    sample.retain(|pixel| pixel.channels().iter().all(|v| v.is_finite()));
    Ok((frame, seen, sample))
}

/// All but a few outliers.
fn range(values: &mut [f32]) -> [f32; 2] {
    [0.001, 0.999].map(|share| quantile(values, share))
}

/// Nuclei are dark if two thirds of the image are nearer to white than to black.
fn polarity(grays: &mut [f32]) -> Stain {
    let [black, white] = range(grays);
    if quantile(grays, 1.0 / 3.0) > black.midpoint(white) { Stain::Dark } else { Stain::Bright }
}

fn detect(colours: &[[f32; 3]]) -> Stain {
    let each = |of: &dyn Fn([f32; 3]) -> f32| colours.iter().map(|&colour| of(colour)).collect::<Vec<_>>();
    let (mut least, mut most) = (each(&|[r, g, b]| r.min(g).min(b)), each(&|[r, g, b]| r.max(g).max(b)));
    let [_, white] = range(&mut most);
    let [_, colourfulness] = range(&mut each(&|[r, g, b]| r.max(g).max(b) - r.min(g).min(b)));
    if colourfulness <= 0.05 * white {
        return polarity(&mut most);
    }
    // Light through a slide is white somewhere, and reaches all three channels nearly everywhere.
    if range(&mut least)[1] > 0.6 * white && quantile(&mut least, 0.5) > 0.2 * white {
        return Stain::Haematoxylin;
    }
    let [red, green, blue] =
        [0, 1, 2].map(|index| range(&mut each(&|colour| colour[index]))).map(|[low, high]| high - low);
    // Nuclei are shown in blue by custom, even beside a brighter marker.
    match () {
        () if blue >= 0.25 * red.max(green) => Stain::Blue,
        () if green >= red => Stain::Green,
        () => Stain::Red,
    }
}
