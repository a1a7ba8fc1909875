//! What we last knew of a view's file, kept in the cache so that the file need not be read again.
//!
//! A lost mark costs one careful look at the file, and nothing else.

use std::fs::{self, OpenOptions};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::disk;
use crate::event::{Hash, Order};
use crate::ledger::work::Work;
use crate::text::json;

#[derive(Serialize, Deserialize)]
pub enum Mark {
    /// This content holds nothing that the ledger lacks.
    Vouched(Hash),
    /// Every record in the file is in the ledger, but other text may be there too.
    Absorbed { file: String },
    /// The file is exactly what we wrote.
    Grown {
        file: String,
        last: Option<Order>,
        basis: Hash,
    },
}

/// Changes whenever the file does.
pub fn file_state(path: &Path) -> Option<String> {
    let file = fs::metadata(path).ok()?;
    Some(format!(
        "{} {:?} {}",
        file.len(),
        file.modified().ok()?,
        disk::file_identity(&file)
    ))
}

impl Work<'_> {
    fn marks_dir(&self) -> PathBuf {
        self.ledger.store.cache_dir().join("marks")
    }

    fn mark_path(&self, view: &Path) -> PathBuf {
        self.marks_dir().join(format!(
            "{:.32}",
            Hash::of(view.as_os_str().as_encoded_bytes())
        ))
    }

    /// The view's mark, unless the file has changed since.
    pub(super) fn mark(&self, view: &Path) -> Option<Mark> {
        let mark = serde_json::from_str(&disk::read_checked(&self.mark_path(view))?).ok()?;
        match &mark {
            Mark::Absorbed { file } | Mark::Grown { file, .. }
                if file_state(view).as_ref() != Some(file) =>
            {
                None
            }
            _ => Some(mark),
        }
    }

    /// Call it only once what the mark speaks of is committed.
    pub(super) fn set_mark(&self, view: &Path, mark: &Mark) {
        let open = || {
            OpenOptions::new()
                .write(true)
                .create(true)
                .truncate(false)
                .open(self.mark_path(view))
        };
        let file = open().or_else(|_| fs::create_dir(self.marks_dir()).and_then(|()| open()));
        let _ = file.and_then(|file| disk::write_checked(&file, &json::to_line(mark)));
    }

    /// Has the growing views of every worktree rebuilt when they are next written.
    pub(in crate::ledger) fn unsettle_growing_views(&mut self) {
        if self.is_locked()
            && !std::mem::replace(&mut self.unsettled, true)
            && fs::create_dir_all(self.marks_dir()).is_ok()
        {
            let _ = fs::write(
                self.marks_dir().join("epoch"),
                crate::Timestamp::now().to_string(),
            );
        }
    }

    /// Differs once something may have come in before the end of a growing view.
    pub(super) fn epoch(&self) -> String {
        let own = fs::read_to_string(self.marks_dir().join("epoch")).unwrap_or_default();
        format!("{own} {}", self.session.borrow().events_of_other_chains())
    }
}
