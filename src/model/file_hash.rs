//! The content of a file, as events record it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::Hash;

/// What a path held when an event was recorded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileHash {
    /// The path or glob, relative to the project.
    pub path: String,
    #[doc = "For a file, the hash of its content with CRLF read as LF. For a folder or glob, a \
        digest of its files."]
    pub hash: Hash,
    /// For a file, the length of what was hashed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
}
