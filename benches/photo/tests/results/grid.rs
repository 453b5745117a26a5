//! A plain image, for inputs and references.

use hcv::prelude::*;

pub struct Grid<T> {
    pub size: [usize; 2],
    pub pixels: Vec<T>,
}

impl<T: Copy> Grid<T> {
    pub fn new(size: [usize; 2], mut pixel: impl FnMut(i32, i32) -> T) -> Self {
        let mut pixels = Vec::new();
        for y in 0..size[1] {
            for x in 0..size[0] {
                pixels.push(pixel(x as i32, y as i32));
            }
        }
        Self { size, pixels }
    }

    /// Outside the grid, this is the nearest pixel.
    pub fn at(&self, x: i32, y: i32) -> T {
        let [width, height] = self.size.map(|side| side as i32);
        self.pixels[(y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize]
    }

    pub fn map<U: Copy>(&self, change: impl Fn(T) -> U) -> Grid<U> {
        Grid::new(self.size, |x, y| change(self.at(x, y)))
    }
}

impl<T: Pixel> Grid<T> {
    pub fn image(&self) -> Image<T> {
        Image::from_vec(self.size, self.pixels.clone()).unwrap()
    }
}
