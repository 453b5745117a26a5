//! Names for content.

use sha2::{Digest, Sha256};

/// A name for some content, which is safe in a path.
pub(crate) fn digest(content: &str) -> String {
    Sha256::digest(content)[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
