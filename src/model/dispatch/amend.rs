//! The rules for widening a dispatch's manifest.

use indexmap::IndexSet;

use super::{Manifest, ManifestFiles};
use crate::error::{Error, Result};
use crate::model::patterns::Patterns;

/// What is added to a manifest.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Amendment {
    /// More files to read, which the agent may change.
    pub must_read: Vec<String>,
    /// More files that it may only read.
    pub reference_only: Vec<String>,
    /// Paths that it may change after all.
    pub allow_write: Vec<String>,
    /// More skills.
    pub skills: Vec<String>,
    /// A new budget.
    pub token_budget: Option<u64>,
}

/// The widened manifest. The amendment's paths must be given from the project's top.
pub fn amended(before: &Manifest, amendment: &Amendment) -> Result<Manifest> {
    let mut manifest = before.clone();

    let files = &mut manifest.files;
    add_new(
        files.must_read.get_or_insert_default(),
        &amendment.must_read,
    );
    allow_writes(files, &amendment.allow_write);
    add_new(&mut files.reference_only, &amendment.reference_only);

    add_new(manifest.skills.get_or_insert_default(), &amendment.skills);
    manifest.token_budget = amendment.token_budget.or(manifest.token_budget);

    if manifest == *before {
        return Err(Error::usage(
            "that changes nothing in the manifest",
            "give --must-read, --reference-only, --allow-write, --skills or --token-budget",
        ));
    }

    manifest.check()?;
    Ok(manifest)
}

fn allow_writes(files: &mut ManifestFiles, writable: &[String]) {
    let freed = Patterns::new(writable);
    let is_freed = |path: &str| freed.cover(path.trim_end_matches('/'));

    // A reference that may now be changed must stay readable.
    let freed_references: Vec<_> = files
        .reference_only
        .extract_if(.., |path| is_freed(path))
        .collect();
    add_new(files.must_read.get_or_insert_default(), &freed_references);

    files.must_not_touch.retain(|path| !is_freed(path));

    // A file inside a folder that stays protected becomes an exception to it.
    let still_denied = Patterns::new(files.must_not_touch.iter().chain(&files.reference_only));
    let exceptions: Vec<_> = writable
        .iter()
        .filter(|path| still_denied.cover(path))
        .cloned()
        .collect();
    add_new(&mut files.may_write, &exceptions);
}

/// Appends to the list, and leaves it with no entry twice.
fn add_new(list: &mut Vec<String>, more: &[String]) {
    let mut distinct: IndexSet<_> = list.drain(..).collect();
    distinct.extend(more.iter().cloned());
    list.extend(distinct);
}
