//! What a handoff's key files, key folders and artifacts hold when it is written.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use crate::error::Result;
use crate::model::handoff::{Field, FieldKind, FileHash, HandoffWritten, NewHandoff};
use crate::operation::Context;
use crate::project::Project;

/// What each hinted path holds; `None` where there is nothing to hash.
#[derive(Default)]
pub struct HintHashes(BTreeMap<String, Option<FileHash>>);

impl HintHashes {
    /// Rewrites the hints' paths to start from the project's top, and hashes them. This is done
    /// before the lock is taken, so that large files keep no other writer waiting.
    pub fn anchor_and_hash(project: &Project, new: &mut NewHandoff) -> Self {
        let mut hashes = BTreeMap::new();

        for (field, hints) in &mut new.lists {
            if field.kind() != FieldKind::Path {
                continue;
            }
            for path in hints
                .iter_mut()
                .filter_map(|hint| project.anchor_hint(hint))
            {
                hashes
                    .entry(path)
                    .or_insert_with_key(|path| project.hash_path(path));
            }
        }
        Self(hashes)
    }

    /// Notes in the body what its hints point at.
    pub fn fill_in(&self, cx: &Context, body: &mut HandoffWritten) -> Result<()> {
        body.files = self.of(cx.project, body);
        Ok(())
    }

    /// The hashes of all the paths that the body hints at. Those not hashed yet are hashed now.
    pub fn of(&self, project: &Project, body: &HandoffWritten) -> Vec<FileHash> {
        let hints = Field::paths().flat_map(|field| body.list(field));
        let paths: IndexSet<_> = hints.filter_map(|hint| project.hinted_path(hint)).collect();

        let hash = |path: &String| match self.0.get(path) {
            Some(known) => known.clone(),
            None => project.hash_path(path),
        };
        paths.iter().filter_map(hash).collect()
    }
}
