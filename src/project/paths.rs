//! Paths inside the project: how users' paths become relative, and where reads and views may go.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::{Project, STORE_DIR};
use crate::error::{Error, Result};

/// `git~1` is the short name that Windows gives to `.git`.
const RESERVED_NAMES: [&str; 3] = [".git", "git~1", STORE_DIR];

impl Project {
    /// `path`, taken from `base`, as a `/`-separated path from the root; `None` if it lies outside.
    /// The root itself is `.`. Symlinks inside the project are left as they are.
    pub fn relative(&self, base: &Path, path: &str) -> Option<String> {
        let mut absolute = without_dots(&base.join(path.replace('\\', "/")));
        // An absolute path may reach the project through a symlink, as /tmp does on macOS.
        if !absolute.starts_with(&self.root) {
            absolute = with_symlinks_resolved(&absolute)?;
        }

        let inner = absolute.strip_prefix(&self.root).ok()?;
        let parts: Vec<_> = inner
            .iter()
            .map(|part| part.to_str())
            .collect::<Option<_>>()?;
        if parts.is_empty() {
            return Some(".".to_owned());
        }
        Some(parts.join("/"))
    }

    /// What the project calls a file that a walk found: its [`relative`](Self::relative) path.
    pub(super) fn name_of(&self, path: &Path) -> Option<String> {
        self.relative(&self.root, path.to_str()?)
    }

    /// A path that a user typed: from the current folder if something is there, else from the root.
    pub fn locate(&self, path: &str) -> Option<String> {
        let from_here = self.relative(&self.cwd, path);
        let is_explicitly_from_here = path.starts_with('.') && path.contains("./");
        if self.cwd == self.root || is_explicitly_from_here {
            return from_here;
        }

        match from_here {
            Some(found) if self.root.join(&found).exists() => Some(found),
            _ => self.relative(&self.root, path),
        }
    }

    /// Where a relative path really is, if it exists and no symlink leads it out of the project.
    pub fn readable(&self, relative: &str) -> Option<PathBuf> {
        let real = dunce::canonicalize(self.root.join(relative)).ok()?;
        real.starts_with(&self.root).then_some(real)
    }

    /// Where the view at `relative` is written. Refuses a place outside the project, inside `.git`
    /// or the store, or behind a symlink that leads to one of those.
    pub fn view_path(&self, relative: &str) -> Result<PathBuf> {
        let refusal = |fault: &str| {
            Error::refused(
                format!("the view's path `{relative}` {fault}"),
                "choose a file inside the project",
            )
        };

        let Some(from_root) = self.relative(&self.root, relative) else {
            return Err(refusal("is outside the project"));
        };
        let path = self.root.join(from_root);
        if fs::symlink_metadata(&path).is_ok_and(|found| !found.is_file()) {
            return Err(refusal("is a folder, a symlink, a FIFO or a device"));
        }

        let Some(real) = with_symlinks_resolved(&path) else {
            return Err(refusal("leads through a broken symlink"));
        };
        let Ok(inner) = real.strip_prefix(&self.root) else {
            return Err(refusal("leads outside the project through a symlink"));
        };
        if self.is_in_git_dir(&real) || has_reserved_part(inner) {
            return Err(refusal("is inside .git or the ledger's store"));
        }
        Ok(real)
    }

    /// Whether the path is in git's folder, which need not be called `.git`.
    fn is_in_git_dir(&self, real: &Path) -> bool {
        let Some(repository) = &self.repository else {
            return false;
        };

        // The worktrees of a bare repository often lie inside its folder.
        real.starts_with(&repository.common_dir) && !self.root.starts_with(&repository.common_dir)
    }
}

/// Whether some file system takes a part of the path for `.git` or our store.
pub(super) fn has_reserved_part(path: &Path) -> bool {
    path.iter().any(|part| is_reserved(&part.to_string_lossy()))
}

fn is_reserved(name: &str) -> bool {
    // Windows ignores the name of a stream after a colon, and dots and spaces at the end.
    let name = name.split(':').next().unwrap_or(name);
    let name = name.trim_end_matches(['.', ' ']);
    RESERVED_NAMES
        .iter()
        .any(|reserved| name.eq_ignore_ascii_case(reserved))
}

fn without_dots(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                clean.pop();
            }
            part => clean.push(part),
        }
    }
    clean
}

/// The path with symlinks resolved in the part of it that exists.
pub(super) fn with_symlinks_resolved(path: &Path) -> Option<PathBuf> {
    let existing = path
        .ancestors()
        .find(|ancestor| fs::symlink_metadata(ancestor).is_ok())?;

    let mut real = dunce::canonicalize(existing).ok()?;
    real.extend(path.strip_prefix(existing).ok()?);
    Some(real)
}
