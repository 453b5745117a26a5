//! How a file wants its values shown.

/// What [`Picture::to_gray8`](crate::Picture::to_gray8) and [`to_rgb8`](crate::Picture::to_rgb8) obey. The pixels
/// themselves stay the measured values.
///
/// A value is placed in the range, then inverted, and then looked up in the table.
///
/// ```
/// let mut picture = hcv_io::Picture::from(hcv::Image::from_vec([3, 1], vec![0u16, 819, 4095])?);
/// picture.display.range = Some([0.0, 4095.0]);
/// picture.display.inverted = true;
/// assert_eq!(picture.to_gray8()?.pixels()?, [255, 204, 0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DisplayHints {
    /// The least and the greatest value to show, such as 0 and 4095 for 12 bits. It is in the units of the pixels, so
    /// after any calibration or rescale.
    pub range: Option<[f64; 2]>,
    /// The least value is white, as with `MONOCHROME1` or ImageJ's inverting table.
    pub inverted: bool,
    /// The colours of a grey picture, from the least value to the greatest.
    pub table: Option<Box<[[u8; 3]; 256]>>,
    /// The ranges that a file states and that its pending pixels may exceed. Without a `range`, the first that holds
    /// every value is shown.
    pub(crate) claims: Vec<[f64; 2]>,
}

impl DisplayHints {
    /// For values that go from 0 to `greatest`.
    pub(crate) fn up_to(greatest: f64) -> DisplayHints {
        DisplayHints { range: Some([0.0, greatest]), ..DisplayHints::default() }
    }
}

/// Writers put two zeros where they know no range.
pub(crate) fn range(least: f64, greatest: f64) -> Option<[f64; 2]> {
    (least < greatest && (greatest - least).is_finite()).then_some([least, greatest])
}
