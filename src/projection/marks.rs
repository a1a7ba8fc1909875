//! What we last knew of a view's file, kept in the cache so that the file need not be read again.
//!
//! A lost mark costs one careful look at the file, and nothing else.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::disk::FileFacts;
use crate::event::{Hash, Order};
use crate::store::Store;

#[derive(Serialize, Deserialize)]
pub enum Mark {
    /// This content holds nothing that the ledger lacks.
    #[serde(alias = "Vouched")]
    Known(Hash),
    /// Every record in the file is in the ledger, but other text may be there too.
    Imported { file: FileVersion },
    /// The file is exactly what we wrote.
    Rendered {
        file: FileVersion,
        /// Its last record.
        last: Option<Order>,
        /// What must be the same for appending to give what a rebuild would.
        basis: Hash,
    },
}

/// Changes whenever the file does.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FileVersion(String);

impl FileVersion {
    pub fn of(file: &FileFacts) -> Self {
        let modified = file.modified().ok();
        let identity = file.identity;
        Self(format!("{} {modified:?} {identity}", file.len()))
    }
}

pub fn load(store: &Store, view: &Path) -> Option<Mark> {
    store.layout().view_mark(view).load()
}

/// The mark of a growing or a large view, unless its file has changed since.
pub fn load_if_current(store: &Store, view: &Path, now: &FileFacts) -> Option<Mark> {
    let mark = load(store, view)?;
    let (Mark::Imported { file } | Mark::Rendered { file, .. }) = &mark else {
        return None;
    };
    (*file == FileVersion::of(now)).then_some(mark)
}

/// Call this only once what the mark speaks of is committed.
pub fn save(store: &Store, view: &Path, mark: &Mark) {
    let _ = store.layout().view_mark(view).save(mark);
}

/// Notes that this version of a file holds nothing that the ledger lacks.
pub fn save_as_read(store: &Store, view: &Path, file: &FileFacts) {
    if load_if_current(store, view, file).is_none() {
        let file = FileVersion::of(file);
        save(store, view, &Mark::Imported { file });
    }
}

/// Whether the file is still a version that [`save_as_read`] was given.
pub fn is_read(store: &Store, view: &Path) -> bool {
    FileFacts::at(view).is_ok_and(|file| load_if_current(store, view, &file).is_some())
}
