//! The proof of a write.

use serde::Serialize;

use crate::event::Hash;
use crate::store::Durable;

/// What a write recorded. By the time it is returned the event is on disk.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
#[expect(
    clippy::manual_non_exhaustive,
    reason = "the attribute stops only other crates, and the field stops this one too"
)]
pub struct Receipt {
    /// The event.
    pub hash: Hash,
    /// The feature that it belongs to.
    pub feature: Option<String>,
    /// The views that were written, by their paths in the project.
    pub views: Vec<String>,
    /// Private to this file, so that no other can make a receipt without a commit.
    #[serde(skip)]
    _committed: (),
}

impl Receipt {
    pub(super) fn new(event: &Durable, views: Vec<String>) -> Self {
        Self {
            hash: event.hash(),
            feature: event.feature().map(str::to_owned),
            views,
            _committed: (),
        }
    }
}
