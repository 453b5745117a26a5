//! A result that is too large to hold, and too costly to compute again for each output.

use hcv::prelude::*;
use hcv::{Source, SourceError, Tile};
use std::array::from_fn;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

const BLOCK: [usize; 3] = [64, 64, 16];

/// A file with no name, in which each block has a place.
struct Blocks {
    file: Mutex<File>,
    folder: PathBuf,
    shape: Shape,
}

/// Computes the image once, into a temporary file in `folder`, and gives it back as read from there.
pub fn stored(image: &Image<f32>, folder: &Path) -> Result<Image<f32>, SourceError> {
    let file = tempfile::tempfile_in(folder).map_err(|cause| failure(folder, cause))?;
    let blocks = Blocks { file: Mutex::new(file), folder: folder.into(), shape: image.shape() };
    image.for_each_tile(blocks.full(), |tile| blocks.write(tile), Ok)?;
    Ok(Image::from_source(blocks).with_border(image.border()))
}

fn failure(folder: &Path, cause: io::Error) -> SourceError {
    format!("cannot use a temporary file in {}: {cause}", folder.display()).into()
}

impl Blocks {
    /// The extent of a block that no edge cuts off.
    fn full(&self) -> [usize; 3] {
        let Shape { width, height, depth } = self.shape;
        from_fn(|axis| BLOCK[axis].min([width, height, depth][axis]))
    }

    fn at(&self, origin: [usize; 3], act: impl FnOnce(&mut File) -> io::Result<()>) -> Result<(), SourceError> {
        let [width, height, depth] = self.full();
        let row = origin[2] / depth * self.shape.height.div_ceil(height) + origin[1] / height;
        let block = row * self.shape.width.div_ceil(width) + origin[0] / width;
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let found = file.seek(SeekFrom::Start((block * width * height * depth * size_of::<f32>()) as u64));
        found.and_then(|_| act(&mut file)).map_err(|cause| failure(&self.folder, cause))
    }

    fn write(&self, tile: Tile<'_, f32>) -> Result<(), SourceError> {
        let (Shape { width, height, depth }, full) = (tile.shape, self.full());
        let cuts = |axis: usize, extent: usize| {
            (0..extent).step_by(full[axis]).map(move |start| start..extent.min(start + full[axis]))
        };
        let mut block = Vec::new();
        for (zs, ys) in cuts(2, depth).flat_map(|zs| cuts(1, height).map(move |ys| (zs.clone(), ys))) {
            for xs in cuts(0, width) {
                block.clear();
                zs.clone().for_each(|z| ys.clone().for_each(|y| block.extend_from_slice(&tile.row(y, z)[xs.clone()])));
                let origin = from_fn(|axis| tile.origin[axis] + [xs.start, ys.start, zs.start][axis]);
                self.at(origin, |file| file.write_all(bytemuck::cast_slice(&block)))?;
            }
        }
        Ok(())
    }
}

impl Source for Blocks {
    type Pixel = f32;

    fn shape(&self) -> Shape {
        self.shape
    }

    fn block(&self) -> Option<Shape> {
        Some(self.full().into())
    }

    fn read(&self, origin: [usize; 3], _: Shape, pixels: &mut [f32]) -> Result<(), SourceError> {
        self.at(origin, |file| file.read_exact(bytemuck::cast_slice_mut(pixels)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_that_the_edges_cut_off_come_back_as_they_were() {
        let folder = tempfile::tempdir().unwrap();
        for shape in [[70, 65, 17], [130, 3, 1]] {
            let image = Image::from_fn(shape, |x, y, z| (x + 200 * y + 20_000 * z) as f32);
            let copy = stored(&image, folder.path()).unwrap();
            assert_eq!(folder.path().read_dir().unwrap().count(), 0);
            assert!(copy.pixels().unwrap() == image.pixels().unwrap());
        }
    }
}
