//! The attribute macros of `hcv`. Use them through that crate, which generated code refers to.

use kernels_gen::{Macro, expand};
use proc_macro::TokenStream;

/// Makes a kernel that gives one output per position.
///
/// The function stays as it is. Beside it comes a type of the same name, as it does for the other kinds of kernel:
///
/// | item | meaning |
/// |---|---|
/// | `name::apply(…)` | Records the work and gives its pending result. Errors surface when that is evaluated. |
/// | `name::STATS` | What one position costs. |
/// | `name::opencl()` | The generated OpenCL C. |
///
/// | parameter | `apply` takes | the body gets |
/// |---|---|---|
/// | `v: T` | `&Image<T>` | the pixel at this position |
/// | `w: Window<T>` | `&Image<T>` | its neighbours |
/// | `t: Table<T>` | `&Image<T>` of any shape | any pixel |
/// | `p: Pos` | nothing | the position |
/// | `#[param] k: T` | `T` or `&Value<T>` | one value for all positions |
///
/// With no pixel or window, `apply` first takes the shape to run over. A tuple result gives a tuple of images. The
/// argument `fast_math` gives up identical float bits for speed.
///
/// ```
/// use hcv::prelude::*;
///
/// #[map]
/// fn brighten(v: u8, #[param] by: u8) -> u8 {
///     v.saturating_add(by)
/// }
///
/// let row = Image::from_vec([3, 1], vec![0, 100, 250])?;
/// assert_eq!(brighten::apply(&row, 10).pixels()?, [10, 110, 255]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[proc_macro_attribute]
pub fn map(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::Map, arguments.into(), item.into()).into()
}

/// Makes a kernel that reads a `Window` around each position.
///
/// Needs `radius = r`, `(rx, ry)` or `(rx, ry, rz)`. Takes `stride` or `upsample`, by axis likewise, and `fast_math`.
///
/// Its parameters and items are those of a [`macro@map`].
///
/// ```
/// use hcv::prelude::*;
///
/// #[stencil(radius = (1, 0), stride = (2, 1))]
/// fn halve(w: Window<f32>) -> f32 {
///     0.25 * w.at(-1, 0) + 0.5 * w.center() + 0.25 * w.at(1, 0)
/// }
///
/// let row = Image::from_vec([4, 1], vec![0.0, 4.0, 8.0, 4.0])?;
/// assert_eq!(halve::apply(&row).pixels()?, [1.0, 6.0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[proc_macro_attribute]
pub fn stencil(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::Stencil, arguments.into(), item.into()).into()
}

/// Makes a kernel whose results are reduced to one value, to bins, or along an axis.
///
/// Needs `sum`, `min`, `max`, or `combine = helper, identity = value`. Takes `by_key` or `axis`, `radius`
/// and `fast_math`.
///
/// Its parameters and items are those of a [`macro@map`].
///
/// ```
/// use hcv::prelude::*;
///
/// #[mapreduce(sum)]
/// fn total(v: u8) -> u32 {
///     v as u32
/// }
///
/// #[mapreduce(sum, by_key)]
/// fn histogram(v: u8) -> (u32, u32) {
///     (v as u32, 1)
/// }
///
/// #[mapreduce(max, axis = y)]
/// fn column_peaks(v: u8) -> u8 {
///     v
/// }
///
/// let image = Image::from_vec([2, 2], vec![2, 0, 2, 1])?;
/// assert_eq!(total::apply(&image).get()?, 5);
/// assert_eq!(histogram::apply([3, 1], &image).pixels()?, [1, 1, 2]); // the bins' shape comes first
/// assert_eq!(column_peaks::apply(&image).pixels()?, [2, 1]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[proc_macro_attribute]
pub fn mapreduce(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::MapReduce, arguments.into(), item.into()).into()
}

/// Makes a kernel `fn(state: S, …) -> (S, R)` that runs in order along each line.
///
/// Needs `axis = x`, `y` or `z`, and `init = value`. Takes `rev` and `fast_math`.
///
/// Its other parameters, which cannot be windows, and its items are those of a [`macro@map`].
///
/// ```
/// use hcv::prelude::*;
///
/// #[scan(axis = x, init = 0)]
/// fn running(total: u32, v: u8) -> (u32, u32) {
///     (total + v as u32, total + v as u32)
/// }
///
/// assert_eq!(running::apply(&Image::from_vec([3, 1], vec![2, 0, 5])?).pixels()?, [2, 2, 7]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[proc_macro_attribute]
pub fn scan(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::Scan, arguments.into(), item.into()).into()
}

/// Makes a function callable from kernels and from other helpers, in any module or crate.
///
/// ```
/// use hcv::prelude::*;
///
/// #[helper]
/// fn square<T: Scalar>(v: T) -> T {
///     v * v
/// }
///
/// #[map]
/// fn length([x, y]: [f32; 2]) -> f32 {
///     (square(x) + square(y)).sqrt()
/// }
///
/// assert_eq!(length::apply(&Image::from_vec([1, 1], vec![[3.0, 4.0]])?).pixels()?, [5.0]);
/// # Ok::<(), hcv::Error>(())
/// ```
#[proc_macro_attribute]
pub fn helper(arguments: TokenStream, item: TokenStream) -> TokenStream {
    expand(Macro::Helper, arguments.into(), item.into()).into()
}
