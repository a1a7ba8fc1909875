//! What a handoff's hints point at when it is written.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexSet;

use super::handoff::load_handoff;
use crate::error::Result;
use crate::model::drift::Search;
use crate::model::handoff::{Field, FieldKind, FileHash, HandoffWritten, NewHandoff};
use crate::operation::Context;
use crate::project::Project;

/// What was seen of a new handoff's hints before the lock was taken.
#[derive(Default)]
pub struct HintHashes {
    /// What each hinted path holds; `None` where there is nothing to hash.
    hashes: BTreeMap<String, Option<FileHash>>,
    /// The result of the search for each pattern and symbol.
    searches: Vec<Search>,
}

impl HintHashes {
    /// Rewrites the hints' paths to start from the project's top, hashes them, and looks for the
    /// patterns and symbols. This is done before the lock is taken, to keep no other writer waiting.
    pub fn anchor_and_hash(project: &Project, new: &mut NewHandoff) -> Self {
        let mut hashes = BTreeMap::new();

        for (field, hints) in &mut new.lists {
            if field.kind() != FieldKind::Path {
                continue;
            }
            for hint in hints {
                if let Some(path) = project.anchor_hint(hint) {
                    let entry = hashes.entry(path);
                    entry.or_insert_with_key(|path| project.hash_path(path));
                }
            }
        }

        let searches = project.look_for_hints(&hints_of(new));
        Self { hashes, searches }
    }

    /// Notes in the body what its hints point at.
    pub fn fill_in(&self, cx: &Context, body: &mut HandoffWritten) -> Result<()> {
        // A handoff that cannot be read is passed over, since damage must not block a new one.
        let followed: Vec<_> = body
            .follows
            .iter()
            .rev()
            .filter_map(|hash| load_handoff(cx.snapshot, *hash).ok())
            .map(|handoff| handoff.body)
            .collect();

        body.files = self.of(cx.project, body);
        let missing = hashes_of_missing(cx.project, body, &followed);
        body.files.extend(missing);

        body.found = self.found(cx.project, body, &followed);
        Ok(())
    }

    /// The body's patterns and symbols that the code holds, or held for a handoff that it follows.
    /// `None` if there is one of which that cannot be told, so that the commit is asked instead.
    fn found(
        &self,
        project: &Project,
        body: &HandoffWritten,
        followed: &[HandoffWritten],
    ) -> Option<Vec<String>> {
        let hints: IndexSet<_> = search_hints(body).collect();
        if hints.is_empty() {
            return None;
        }

        let mut seen: HashSet<_> = followed
            .iter()
            .flat_map(|earlier| earlier.found.iter().flatten())
            .collect();
        let mut settled: HashSet<_> = followed
            .iter()
            .filter(|earlier| earlier.found.is_some())
            .flat_map(search_hints)
            .collect();

        let later_searches = self.look_for_the_rest(project, body, &seen);
        for search in self.searches.iter().chain(&later_searches) {
            if search.complete {
                settled.insert(&search.query);
            }
            if !search.matches.is_empty() {
                seen.insert(&search.query);
            }
        }

        if !hints.iter().all(|hint| settled.contains(hint)) {
            return None;
        }
        let found = hints.into_iter().filter(|hint| seen.contains(hint));
        Some(found.cloned().collect())
    }

    /// Looks for what only the whole body tells of: hints that an update keeps and that were never
    /// seen, and new ones that may be in the key files that it keeps. Mostly there are none.
    fn look_for_the_rest(
        &self,
        project: &Project,
        body: &HandoffWritten,
        seen: &HashSet<&String>,
    ) -> Vec<Search> {
        let keeps_paths = body
            .files
            .iter()
            .any(|file| !self.hashes.contains_key(&file.path));
        let is_wanted = |hint: &String| {
            let search = self.searches.iter().find(|search| search.query == *hint);
            !seen.contains(hint) && search.is_none_or(|search| !search.complete && keeps_paths)
        };
        if !search_hints(body).any(is_wanted) {
            return Vec::new();
        }

        let mut rest = body.clone();
        rest.found = None;
        rest.grep_patterns.retain(is_wanted);
        rest.symbols.retain(is_wanted);
        project.look_for_hints(&rest)
    }

    /// The hashes of all the paths that the body hints at. Those not hashed yet are hashed now.
    pub fn of(&self, project: &Project, body: &HandoffWritten) -> Vec<FileHash> {
        let hash = |path: &String| match self.hashes.get(path) {
            Some(known) => known.clone(),
            None => project.hash_path(path),
        };
        hinted_paths(project, body)
            .iter()
            .filter_map(hash)
            .collect()
    }
}

/// A body with as much of the new handoff as a search needs.
fn hints_of(new: &NewHandoff) -> HandoffWritten {
    let mut body = HandoffWritten {
        source: new.source.clone(),
        md_path: new.md_path.clone(),
        jsonl_path: new.jsonl_path.clone(),
        ..HandoffWritten::default()
    };

    for field in Field::paths().chain([Field::GrepPatterns, Field::Symbols]) {
        if let Some(hints) = new.lists.get(&field) {
            body.list_mut(field).clone_from(hints);
        }
    }
    body
}

fn search_hints(body: &HandoffWritten) -> impl Iterator<Item = &String> {
    body.grep_patterns.iter().chain(&body.symbols)
}

fn hinted_paths(project: &Project, body: &HandoffWritten) -> IndexSet<String> {
    let hints = Field::paths().flat_map(|field| body.list(field));
    hints.filter_map(|hint| project.hinted_path(hint)).collect()
}

/// What the followed handoffs recorded of the hinted paths that are missing now. With that, a file
/// can still be found where it has moved to.
fn hashes_of_missing(
    project: &Project,
    body: &HandoffWritten,
    followed: &[HandoffWritten],
) -> Vec<FileHash> {
    let mut hashes = Vec::new();

    for path in hinted_paths(project, body) {
        let is_there =
            body.files.iter().any(|file| file.path == path) || project.root.join(&path).exists();
        if !is_there {
            let mut recorded = followed.iter().flat_map(|earlier| &earlier.files);
            hashes.extend(recorded.find(|file| file.path == path).cloned());
        }
    }
    hashes
}
