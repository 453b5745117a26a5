//! Any other processor. Every operation is a loop over the lanes of sixteen bytes.

use super::Registers;

#[derive(Clone, Copy)]
pub struct Portable;

impl Registers for Portable {
    type Register = [u64; 2];
    type Words<T: Copy> = [T; 4];
    const COUNT: usize = 16;
}
