//! From a file's pixels to one plane in which nuclei are bright.

use crate::blank::Blank;
use crate::frame::Frame;
use crate::overview::{self, Overview};
use crate::{quantile, spread};
use hcv::prelude::*;
use hcv_io::Pixels;
use hcv_vision::{Channels, Stains, channel, rescale, separate_stains};
use std::error::Error;

/// How the nuclei show.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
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
#[derive(Clone)]
pub struct Signal {
    /// As given or detected.
    pub stain: Stain,
    /// What is measured: the file's own values, or the amount of haematoxylin.
    pub intensity: Image<f32>,
    /// The values that show as black and as white.
    pub range: [f32; 2],
    pub(crate) survey: Survey,
    /// The field of view within the frame, if some of that is blank.
    seen: Option<Image<u8>>,
}

/// What is judged from the whole image.
#[derive(Clone)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub struct Survey {
    pub stain: Stain,
    pub frame: Frame,
    range: [f32; 2],
    blank: Option<Blank>,
}

impl Signal {
    /// Detects the stain unless it is given. A volume is an error. A slide takes one pass, or three if it has a margin.
    pub fn new(pixels: &Pixels, stain: Option<Stain>) -> Result<Signal, Box<dyn Error>> {
        Signal::surveyed(pixels, stain, None)
    }

    pub(crate) fn surveyed(
        pixels: &Pixels,
        stain: Option<Stain>,
        known: Option<Survey>,
    ) -> Result<Signal, Box<dyn Error>> {
        if pixels.shape().depth != 1 {
            return Err(format!("it is a volume of {}, and a flat image is needed", pixels.shape()).into());
        }
        if pixels.channels() < 3 && matches!(stain, None | Some(Stain::Bright | Stain::Dark)) {
            let intensity = pixels.to_gray_f32()?;
            let judge = |grays: &mut [f32]| (stain.unwrap_or_else(|| polarity(grays)), range(grays));
            let survey = known.map_or_else(|| Survey::new(&intensity, overview::step, judge), Ok)?;
            return Ok(survey.signal(&intensity, intensity.clone()));
        }
        let colours = pixels.to_rgb_f32()?;
        let judge = |sample: &mut [[f32; 3]]| (stain.unwrap_or_else(|| detect(sample)), range(&mut sample.concat()));
        let survey = known.map_or_else(|| Survey::new(&colours, overview::step, judge), Ok)?;
        let Survey { stain, range, .. } = survey;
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
        Ok(survey.signal(&colours, intensity))
    }

    /// The plane in which nuclei are bright, without any margin of one value. Other blank parts are NaN.
    pub fn brightness(&self) -> Image<f32> {
        let sign = if self.stain == Stain::Dark { -1.0 } else { 1.0 };
        let plane = signed::apply(&self.survey.frame.area.cut(&self.intensity), sign);
        self.seen.iter().fold(plane, |plane, seen| blanked::apply(&plane, seen))
    }

    /// Puts the labels of [`brightness`](Self::brightness) on the file's grid, with 0 in the margin.
    pub fn place(&self, labels: &Image<u32>) -> Image<u32> {
        self.survey.frame.pad(labels, self.intensity.shape())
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

impl Survey {
    /// `judge` gives the stain and the range, from a sample of the finite pixels in the field of view.
    fn new<P: Channels<Channel = f32>>(
        image: &Image<P>,
        step: fn(Shape) -> usize,
        judge: impl FnOnce(&mut [P]) -> (Stain, [f32; 2]),
    ) -> Result<Survey, hcv::Error> {
        let mut overview = Overview::new(image, step(image.shape()))?;
        let frame = Frame::find(image, &overview.image)?;
        let framed = frame.area.cut(image);
        if framed.shape() != image.shape() {
            overview = Overview::new(&framed, step(framed.shape()))?;
        }
        let blank = Blank::find(&overview)?;
        let mut sample = Vec::from_iter(spread(overview.image.pixels()?));
        if let Some(seen) = blank.as_ref().map(|blank| blank.seen_in(&overview)) {
            let mut flags = spread(seen.pixels()?);
            sample.retain(|_| flags.next() != Some(0));
        }
        sample.retain(|pixel| pixel.channels().iter().all(|v| v.is_finite()));
        let (stain, range) = judge(&mut sample);
        Ok(Survey { stain, frame, range, blank })
    }

    fn signal<P: Channels<Channel = f32>>(self, image: &Image<P>, intensity: Image<f32>) -> Signal {
        let seen = self.blank.as_ref().map(|blank| blank.seen(&self.frame.area.cut(image)));
        Signal { stain: self.stain, intensity, range: self.range, seen, survey: self }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reduced_overview_gives_the_margin_and_the_blank_corner_to_the_pixel() {
        let is_seen = |x: usize, y: usize| (5..217).contains(&x) && y >= 2 && 2 * x + y > 96;
        let value = |x: usize, y: usize| (100 + (x * 7 + y * 13) % 31) as f32;
        let image = Image::from_fn([221, 215], |x, y, _| if is_seen(x, y) { value(x, y) } else { 0.0 });
        let steps: [fn(Shape) -> usize; 2] = [|_| 1, |_| 3];
        let [whole, reduced] = steps.map(|step| {
            let survey = Survey::new(&image, step, |grays| (Stain::Bright, range(grays))).unwrap();
            assert_eq!((survey.frame.area.start, survey.frame.area.end), ([5, 2], [217, 215]));
            assert_eq!(survey.range, [100.0, 130.0]);
            survey.signal(&image, image.clone()).seen.unwrap().into_vec().unwrap()
        });
        assert!(whole == reduced && whole[0] == 0 && whole[100] == 1);
    }
}
