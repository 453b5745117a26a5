//! The instruction sets that CPU code is cloned for.

/// In rising order. The baseline is SSE2 on x86-64 and NEON on aarch64.
pub(crate) const NAMES: [&str; 3] = ["baseline", "avx2", "avx512"];

/// The index of the best instruction set that this processor has.
pub(crate) fn best() -> usize {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt)+) => { $(std::arch::is_x86_feature_detected!($feature))&&+ };
        }
        if has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt") {
            return if has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl" "avx512vbmi") { 2 } else { 1 };
        }
    }
    0
}

/// The processor's model, where it tells it.
pub(crate) fn processor() -> String {
    #[cfg(target_arch = "x86_64")]
    {
        let leaves = (0x8000_0002..=0x8000_0004).map(std::arch::x86_64::__cpuid);
        let bytes = leaves.flat_map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx]).flat_map(u32::to_le_bytes);
        String::from_utf8_lossy(&Vec::from_iter(bytes)).trim_matches(['\0', ' ']).to_owned()
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::env::consts::ARCH.to_owned()
}

/// Defines a module with a clone of an `#[inline(always)]` function for each instruction set, and `clone`, which calls
/// one of them. The arguments stay the clones' own, so that LLVM knows that their `&mut` slices do not overlap.
macro_rules! clones {
    ($function:ident<$generic:ident: $bound:path>($($argument:ident: $ty:ty),+) -> $result:ty) => {
        mod $function {
            #![allow(clippy::too_many_arguments)]
            use super::*;

            clones!(@one baseline [] $function $generic $bound [$($argument: $ty),+] $result);
            #[cfg(target_arch = "x86_64")]
            clones!(@one avx2 ["avx2,fma,bmi1,bmi2,lzcnt,popcnt"] $function $generic $bound [$($argument: $ty),+] $result);
            #[cfg(target_arch = "x86_64")]
            clones!(@one avx512 ["avx2,fma,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl"]
                $function $generic $bound [$($argument: $ty),+] $result);

            #[inline(always)]
            pub(super) unsafe fn clone<$generic: $bound>(isa: usize, $($argument: $ty),+) -> $result {
                // SAFETY: the back end offers no instruction set above `best()`.
                unsafe {
                    match isa {
                        #[cfg(target_arch = "x86_64")]
                        2 => avx512::<$generic>($($argument),+),
                        #[cfg(target_arch = "x86_64")]
                        1 => avx2::<$generic>($($argument),+),
                        _ => baseline::<$generic>($($argument),+),
                    }
                }
            }
        }
    };
    (@one $name:ident [$($features:literal)?] $function:ident $generic:ident $bound:path
        [$($argument:ident: $ty:ty),+] $result:ty) => {
        $(#[target_feature(enable = $features)])?
        #[inline(never)]
        unsafe fn $name<$generic: $bound>($($argument: $ty),+) -> $result {
            // SAFETY: the caller keeps the function's own conditions.
            unsafe { super::$function::<$generic>($($argument),+) }
        }
    };
}
pub(crate) use clones;
