//! Removing the ledger from a project.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::error::{IoContext, Result};
use crate::event::{Event, Hash};
use crate::ledger::Ledger;
use crate::model::changes::Baseline;
use crate::model::dispatch::{DispatchClaimed, DispatchCreated};
use crate::model::ticket::FeatureStarted;
use crate::model::workflow;
use crate::model::{Body, Direction};
use crate::project::git;
use crate::projection::ViewState;
use crate::query::documents::event_shown_by;
use crate::store::{Selection, Snapshot};

const FETCHED_REFS: &str = "refs/handoff/remotes";

struct ViewFile {
    path: PathBuf,
    /// The top of the project in the worktree that holds it.
    root: PathBuf,
}

impl Ledger {
    /// Deletes the log, its spare, the cache, trails, displaced files, the local refs and unedited views,
    /// and names what went. The config, templates, the shared folder and the workflow's views stay.
    pub fn purge(&self) -> Result<Vec<String>> {
        self.refuse_the_past()?;

        // A view that stayed in another worktree would be read back as a new ledger's first note.
        let mut views = self.unedited_views()?;
        for root in self.project.sibling_roots() {
            if let Some(other) = self.seen_from(&root)? {
                views.extend(other.unedited_views()?);
            }
        }

        let listings = self.query(|snapshot| Ok(named_listings(snapshot)))?;

        let writer = if self.store.exists() {
            Some(self.store.write()?)
        } else {
            None
        };

        let mut removed = Vec::new();
        for ViewFile { path, root } in views {
            fs::remove_file(&path).doing("remove", &path)?;
            remove_emptied_folders(&path, &root);

            let name = self.project.relative(&root, &path.to_string_lossy());
            removed.push(name.unwrap_or_else(|| path.display().to_string()));
        }

        if self.delete_fetched_refs()? {
            removed.push(FETCHED_REFS.to_owned());
        }
        self.project.forget_worktree_ids()?;
        self.project.forget_listings(&listings);
        self.project.forget_hashes_of_huge_files();

        let dirs = match writer {
            Some(writer) => writer.purge()?,
            None => self.store.purge_without_a_log()?,
        };
        for dir in dirs {
            removed.push(dir.display().to_string());
        }
        Ok(removed)
    }

    /// Deletes the refs that syncing with git remotes has made, and says whether there were any.
    fn delete_fetched_refs(&self) -> Result<bool> {
        if self.project.repository.is_none() {
            return Ok(false);
        }

        let root = &self.project.root;
        let listing = ["for-each-ref", "--format=delete %(refname)", FETCHED_REFS];
        let deletions = git::read(root, &listing)?;
        if deletions.is_empty() {
            return Ok(false);
        }

        git::run(root, &["update-ref", "--stdin"], deletions.as_bytes())?;
        Ok(true)
    }

    fn unedited_views(&self) -> Result<Vec<ViewFile>> {
        let mut files = Vec::new();
        for view in self.check_views()? {
            if view.state == ViewState::Missing || workflow::VIEWS.contains(&view.path.as_str()) {
                continue;
            }
            let Ok(path) = self.project.view_path(&view.path) else {
                continue;
            };

            if view.state == ViewState::Unchanged || self.is_an_earlier_rendering(&path)? {
                let root = self.project.root.clone();
                files.push(ViewFile { path, root });
            }
        }
        Ok(files)
    }

    /// Whether the file is an unedited view of some earlier event. A view falls behind like that
    /// when its feature is written to in another worktree.
    fn is_an_earlier_rendering(&self, path: &Path) -> Result<bool> {
        let Ok(text) = fs::read_to_string(path) else {
            return Ok(false);
        };
        self.query(|snapshot| Ok(event_shown_by(snapshot, &text).is_some()))
    }
}

/// The lists of files that the ledger's baselines keep in git's folder.
fn named_listings(snapshot: &Snapshot) -> Vec<Hash> {
    let mut hashes = Vec::new();

    for kind in [
        FeatureStarted::TYPE,
        DispatchCreated::TYPE,
        DispatchClaimed::TYPE,
    ] {
        let selection = Selection {
            kind: Some(kind),
            ..Selection::default()
        };
        for entry in snapshot.entries(&selection, Direction::Ascending, usize::MAX) {
            hashes.extend(snapshot.event(&entry).as_ref().and_then(listing_of));
        }
    }
    hashes
}

fn listing_of(event: &Event) -> Option<Hash> {
    #[derive(Deserialize)]
    struct WithBaseline {
        baseline: Baseline,
    }

    let body: WithBaseline = serde_json::from_str(event.body()?).ok()?;
    body.baseline.listing
}

/// Removes the folders that held only this file, up to the project's top.
fn remove_emptied_folders(file: &Path, root: &Path) {
    for dir in file.ancestors().skip(1) {
        if dir == root || fs::remove_dir(dir).is_err() {
            break;
        }
    }
}
