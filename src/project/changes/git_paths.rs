//! Asks git which paths it tracks, and which may differ from a commit.

use std::collections::BTreeSet;
use std::path::Path;

use crate::error::Result;
use crate::project::git::{self, is_object_id};

/// The records that a git command prints with `-z`.
fn git_records(dir: &Path, arguments: &[&str]) -> Result<BTreeSet<String>> {
    let listing = git::read(dir, arguments)?;
    let records = listing
        .split('\0')
        .filter(|record| !record.is_empty())
        // Git lists a nested repository with a slash at its end.
        .map(|record| record.trim_end_matches('/').to_owned());
    Ok(records.collect())
}

/// The paths below `dir` that git tracks.
pub fn tracked_below(dir: &Path) -> Result<BTreeSet<String>> {
    git_records(dir, &["ls-files", "-z", "--cached"])
}

/// The paths below `dir` that git tracks, or would if they were added.
pub fn not_ignored(dir: &Path) -> Result<BTreeSet<String>> {
    git_records(
        dir,
        &[
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
        ],
    )
}

/// The paths below `dir` that may differ from `commit`, or without one, all that git would track.
pub fn differing_from(dir: &Path, commit: Option<&str>) -> Result<BTreeSet<String>> {
    let Some(commit) = commit.filter(|commit| is_object_id(commit)) else {
        return not_ignored(dir);
    };

    let mut paths = untracked_below(dir, &[])?;
    paths.append(&mut tracked_differing_from(dir, commit)?);
    Ok(paths)
}

/// The paths below `dir` that git neither tracks nor ignores. `flags` are those of `git ls-files`.
pub fn untracked_below(dir: &Path, flags: &[&str]) -> Result<BTreeSet<String>> {
    let listing = ["ls-files", "-z", "--others", "--exclude-standard"];
    git_records(dir, &[&listing, flags].concat())
}

pub fn tracked_differing_from(dir: &Path, commit: &str) -> Result<BTreeSet<String>> {
    // A partial clone may lack the contents of the commit's files, and then the first way fails.
    // The second needs only the commit's trees, which are always there.
    differing_in_content(dir, commit)
        .or_else(|error| differing_by_way_of_head(dir, commit).or(Err(error)))
}

/// The tracked paths that later commits have changed, and those that have changed since the last.
fn differing_by_way_of_head(dir: &Path, commit: &str) -> Result<BTreeSet<String>> {
    let diff = [
        "diff-tree",
        "-r",
        "-z",
        "--relative",
        "--name-only",
        commit,
        "HEAD",
    ];
    let mut paths = git_records(dir, &diff)?;

    paths.append(&mut differing_in_content(dir, "HEAD")?);
    Ok(paths)
}

/// The tracked paths that differ from the commit in more than their line ends.
fn differing_in_content(dir: &Path, commit: &str) -> Result<BTreeSet<String>> {
    let diff = [
        "diff",
        "--numstat",
        "-z",
        "--relative",
        "--no-renames",
        "--no-ext-diff",
        "--no-textconv",
        "--ignore-submodules=none",
        "--ignore-cr-at-eol",
        commit,
        "--",
    ];

    let mut paths = BTreeSet::new();
    for record in git_records(dir, &diff)? {
        // The path comes after the counts of added and removed lines.
        if let Some(path) = record.splitn(3, '\t').nth(2) {
            paths.insert(path.to_owned());
        }
    }
    Ok(paths)
}
