//! How a working tree stood when some work began, and what has changed in it since.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::event::Hash;
use crate::text::{folders_of, json};

/// The folders into which npm and pip install.
pub const PACKAGE_FOLDERS: [&str; 2] = ["node_modules", "site-packages"];

/// The content of files by their paths, with CRLF read as LF and the executable bit mixed in.
/// A file that is gone has `None`.
pub type Changes = BTreeMap<String, Option<Hash>>;

/// How a working tree stood.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    /// The commit that was checked out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The files that differed from that commit, or without one, all of them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: Changes,
    /// In place of `files` if those are too many, the hash of them as compact JSON. The list itself
    /// stays in the repository's git folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listing: Option<Hash>,
}

impl Baseline {
    /// The baseline as an event holds it: without its files, if a listing stands for them.
    pub fn for_an_event(mut self) -> Self {
        if self.listing.is_some() {
            self.files.clear();
        }
        self
    }
}

/// A working tree, in a form that stays small however many files are uncommitted.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fingerprint {
    /// The commit that was checked out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The files that differed from that commit, or without one, all of them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files: Changes,
    /// In place of `files` if those are too many, the hash of them as compact JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<Hash>,
    /// Present if the files take long to read: the same tree, with each huge file known by its size and
    /// time, and each bulky folder of packages by its name. A brief compares this, and a gate never does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub glance: Option<Changes>,
}

impl Fingerprint {
    pub fn new(baseline: Baseline, most_files: usize) -> Self {
        let Baseline {
            commit, mut files, ..
        } = baseline;

        let mut of_too_many = None;
        if files.len() > most_files {
            of_too_many = Some(digest(&files));
            files.clear();
        }
        Self {
            commit,
            files,
            digest: of_too_many,
            glance: None,
        }
    }
}

/// How a working tree differs from a [`Fingerprint`].
#[derive(Clone)]
pub enum Difference {
    /// In these files, which may be none.
    In(Vec<String>),
    /// In some files, which a digest cannot name.
    Somewhere,
}

/// The hash to which an approval of these changes is bound.
pub fn digest(changes: &Changes) -> Hash {
    Hash::of(json::to_line(changes))
}

/// The paths at which two sets of changes disagree.
pub fn differing(one: &Changes, other: &Changes) -> Vec<String> {
    let paths: BTreeSet<_> = one.keys().chain(other.keys()).collect();
    paths
        .into_iter()
        .filter(|path| one.get(*path) != other.get(*path))
        .cloned()
        .collect()
}

/// The installed package that a path lies in, such as `web/node_modules/react`.
pub fn package_of(path: &str) -> Option<&str> {
    let holds_packages = |folder: &&str| {
        let name = folder.rsplit('/').next().unwrap_or_default();
        PACKAGE_FOLDERS.contains(&name)
    };
    let installed_in = folders_of(path).find(holds_packages)?;

    let package = folders_of(path).find(|folder| folder.len() > installed_in.len());
    Some(package.unwrap_or(path))
}
