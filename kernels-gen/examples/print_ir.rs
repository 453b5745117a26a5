//! Prints the IR of the kernels and helpers in a Rust file.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: print_ir FILE.rs")?;
    print!("{}", kernels_gen::print_ir(&std::fs::read_to_string(path)?)?);
    Ok(())
}
