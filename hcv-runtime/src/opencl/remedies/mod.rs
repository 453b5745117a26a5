//! The ways around faults in drivers' compilers, and which driver needs which. `docs/drivers-faults.md` has the faults.
//!
//! The writer in `source` asks [`Remedies`] wherever a remedy changes the C. A remedy is made of some of these:
//!
//! - C in `definitions/`, which opens the program. What only one driver can compile, or what would slow the others, is
//!   behind that driver's own macro, because `name::opencl()` has every remedy and must be right on any driver.
//! - `patterns`, which take the place of some operations' plain C.
//! - A rule for where it goes, in `veils` or `limits`.
//! - A kernel in `reproducers/`, which shows whether a driver still has the fault.

mod limits;
mod patterns;
#[cfg(test)]
mod reproducers;
#[cfg(test)]
mod tests;
mod veils;

pub use limits::Limits;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    /// Passes an array's index through a float's mantissa.
    DisguisedIndex,
    /// Compares the address of a local array whose index is not constant. It builds on `DisguisedIndex`.
    PinnedArray,
    /// Converts a float to an `i8` or an `i16` by way of an `int`.
    ClampedCast,
    /// Converts only positive floats to a `u32` or a `u64`.
    PositiveCast,
    /// Extends a signed integer to 64 bits by joining two halves.
    JoinedExtension,
    /// Computes absolute values on unsigned bits.
    UnsignedAbsolute,
    /// Saturates an `i32` without the driver's functions.
    OwnSaturation,
    /// Keeps each branch from becoming a selection, a minimum or an absolute value.
    KeptBranches,
    /// Hides an operand's origin and its use from each other.
    Veils,
    /// Passes a float's bits through a 64-bit product.
    WidenedBits,
    /// Unpacks a byte with one instruction. It is for speed.
    PermutedBytes,
    /// Gives some operations the one instruction that does all they must. It is for speed too.
    NativeOperations,
    /// Rounds only numbers that can have a fraction.
    GuardedRounding,
}

/// What each driver needs, under a part of its platform's name. Any other driver gets plain C.
const DRIVERS: [(&str, &[Remedy]); 2] = [
    (
        "NVIDIA",
        &[
            Remedy::DisguisedIndex,
            Remedy::PinnedArray,
            Remedy::ClampedCast,
            Remedy::PositiveCast,
            Remedy::JoinedExtension,
            Remedy::UnsignedAbsolute,
            Remedy::OwnSaturation,
            Remedy::KeptBranches,
            Remedy::Veils,
            Remedy::WidenedBits,
            Remedy::PermutedBytes,
            Remedy::NativeOperations,
        ],
    ),
    ("Portable Computing Language", &[Remedy::GuardedRounding]),
];

impl Remedy {
    fn definitions(self) -> Option<&'static str> {
        Some(match self {
            Remedy::DisguisedIndex => include_str!("definitions/disguised_index.cl"),
            Remedy::PinnedArray => include_str!("definitions/pinned_array.cl"),
            Remedy::JoinedExtension => include_str!("definitions/joined_extension.cl"),
            Remedy::UnsignedAbsolute => include_str!("definitions/unsigned_absolute.cl"),
            Remedy::KeptBranches => include_str!("definitions/kept_branches.cl"),
            Remedy::Veils => include_str!("definitions/veils.cl"),
            Remedy::WidenedBits => include_str!("definitions/widened_bits.cl"),
            Remedy::PermutedBytes => include_str!("definitions/permuted_bytes.cl"),
            Remedy::NativeOperations => include_str!("definitions/native_operations.cl"),
            Remedy::GuardedRounding => include_str!("definitions/guarded_rounding.cl"),
            Remedy::ClampedCast | Remedy::PositiveCast | Remedy::OwnSaturation => return None,
        })
    }
}

/// The remedies that a program is written with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remedies(Vec<Remedy>);

impl Remedies {
    /// Those of the driver that reports this `CL_PLATFORM_NAME`.
    #[must_use]
    pub fn of_platform(name: &str) -> Remedies {
        let known = DRIVERS.iter().find(|(part, _)| name.contains(part));
        Remedies(known.map_or(Vec::new(), |(_, remedies)| remedies.to_vec()))
    }

    /// For a program that any driver may build.
    #[must_use]
    pub fn all() -> Remedies {
        let mut all = Vec::from_iter(DRIVERS.iter().flat_map(|(_, remedies)| remedies.iter().copied()));
        all.sort();
        all.dedup();
        Remedies(all)
    }

    pub(super) fn has(&self, remedy: Remedy) -> bool {
        self.0.contains(&remedy)
    }

    pub(super) fn definitions(&self) -> String {
        self.0.iter().filter_map(|remedy| remedy.definitions()).flat_map(|text| ["\n", text]).collect()
    }

    /// The statement that opens each arm of a branch, if one does.
    pub(super) fn branch_guard(&self) -> Option<&'static str> {
        self.has(Remedy::KeptBranches).then_some("KEEP_BRANCH;")
    }

    /// The macro that indexes an array. A constant or a param is fixed: pinning a param would copy it for each pixel.
    pub(super) fn element_macro(&self, is_fixed: bool) -> &'static str {
        if self.has(Remedy::PinnedArray) && !is_fixed {
            "PINNED_ELEMENT"
        } else if self.has(Remedy::DisguisedIndex) {
            "DISGUISED_ELEMENT"
        } else {
            "ELEMENT"
        }
    }
}
