//! Which of a session's changed files tell most about its work, when there are too many to show.

use std::collections::{BTreeMap, HashMap};

use crate::event::Timestamp;
use crate::text::folders_of;

/// Sorts the paths so that those which a file tool has `written` come first. The rest follow by how
/// few others share their folders, since a generator fills a folder and an edit stands alone.
pub fn sort_most_telling_first(paths: &mut [String], written: &BTreeMap<String, Timestamp>) {
    let mut files_below: HashMap<String, usize> = HashMap::new();
    for folder in paths.iter().flat_map(|path| folders_of(path)) {
        *files_below.entry(folder.to_owned()).or_default() += 1;
    }

    paths.sort_by_cached_key(|path| {
        let crowding: usize = folders_of(path).map(|folder| files_below[folder]).sum();
        (!written.contains_key(path), crowding)
    });
}
