//! One change to one file of the project.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

pub struct Edit {
    /// The file's path in the project.
    pub path: String,
    /// Its text now, if it exists.
    pub before: Option<String>,
    /// Its new text, or `None` to delete it.
    pub after: Option<String>,
}

impl Edit {
    pub fn diff(&self) -> String {
        let before = self.before.as_deref().unwrap_or_default();
        let after = self.after.as_deref().unwrap_or_default();

        similar::TextDiff::from_lines(before, after)
            .unified_diff()
            .header(&format!("a/{}", self.path), &format!("b/{}", self.path))
            .to_string()
    }

    pub fn apply(&self, root: &Path) -> io::Result<()> {
        let path = root.join(&self.path);
        match &self.after {
            Some(text) => replace(&path, text),
            None => remove_with_empty_folders(&path, root),
        }
    }
}

/// Replaces a file in one step, as it may hold the user's own settings.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    // A symlink stays, and the file that it leads to is replaced.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }

    let temporary = path.with_added_extension(format!("{}.tmp", std::process::id()));
    let mut file = File::create_new(&temporary)?;
    if let Ok(old) = path.metadata() {
        let _ = file.set_permissions(old.permissions());
    }

    let mut write_and_rename = || {
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(&temporary, &path)
    };
    let replaced = write_and_rename();
    if replaced.is_err() {
        let _ = fs::remove_file(&temporary);
    }
    replaced
}

fn remove_with_empty_folders(path: &Path, root: &Path) -> io::Result<()> {
    fs::remove_file(path)?;

    // Removing a folder fails if anything is left in it, and that is where we stop.
    for folder in path.ancestors().skip(1) {
        if folder == root || fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
