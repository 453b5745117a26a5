//! Runs, as doc tests, the programs on those pages of the manual that use `hcv-io` or `hcv-vision`.

#![cfg(doctest)]

#[doc = include_str!("../../README.md")]
struct Readme;

#[doc = include_str!("../../docs/tutorial.md")]
struct TutorialPage;

#[doc = include_str!("../../docs/files.md")]
struct FilesPage;

#[doc = include_str!("../../docs/large-images.md")]
struct LargeImagesPage;

#[doc = include_str!("../../docs/vision.md")]
struct VisionPage;
