//! Paths inside the project: how users' paths become relative, and where reads and views may go.

use std::fs;
use std::path::{Component, Path, PathBuf};

use super::{Project, STORE_DIR};
use crate::error::{Error, Result};

impl Project {
    /// `path`, taken from `base`, as a `/`-separated path from the root; `None` if it lies outside.
    /// The root itself is `.`. Symlinks inside the project are left as they are.
    pub fn relative(&self, base: &Path, path: &str) -> Option<String> {
        let joined = without_dots(&base.join(path.replace('\\', "/")));
        // An absolute path may reach the project through a symlink, as /tmp does on macOS.
        let inner = match joined.strip_prefix(&self.root) {
            Ok(inner) => inner.to_owned(),
            Err(_) => resolved(&joined)?.strip_prefix(&self.root).ok()?.to_owned(),
        };
        let parts: Option<Vec<_>> = inner.iter().map(|part| part.to_str()).collect();
        Some(parts?.join("/")).map(|relative| {
            if relative.is_empty() {
                ".".to_owned()
            } else {
                relative
            }
        })
    }

    /// A path that a user typed: from the current folder if something is there, else from the root.
    pub fn locate(&self, path: &str) -> Option<String> {
        let here = self.relative(&self.cwd, path);
        if self.cwd == self.root || path.starts_with('.') && path.contains("./") {
            return here;
        }
        here.filter(|here| self.root.join(here).exists())
            .or_else(|| self.relative(&self.root, path))
    }

    /// Where a relative path really is, if it exists and no symlink leads it out of the project.
    pub fn readable(&self, relative: &str) -> Option<PathBuf> {
        self.root
            .join(relative)
            .canonicalize()
            .ok()
            .filter(|path| path.starts_with(&self.root))
    }

    /// Where the view at `relative` is written. Refuses a place outside the project, inside `.git`
    /// or the store, or behind a symlink that leads to one of those.
    pub fn view_path(&self, relative: &str) -> Result<PathBuf> {
        let refuse = |fault: &str| {
            Error::refused(
                format!("the view's path `{relative}` {fault}"),
                "choose a file inside the project",
            )
        };
        let path = self.root.join(
            self.relative(&self.root, relative)
                .ok_or_else(|| refuse("is outside the project"))?,
        );
        if fs::symlink_metadata(&path).is_ok_and(|found| !found.is_file()) {
            return Err(refuse("is a folder, a symlink or a device"));
        }
        let real = resolved(&path).ok_or_else(|| refuse("leads through a broken symlink"))?;
        let inner = real
            .strip_prefix(&self.root)
            .map_err(|_| refuse("leads outside the project through a symlink"))?;
        let in_git_dir = self.repository.as_ref().is_some_and(|git| {
            real.starts_with(&git.common_dir) && !self.root.starts_with(&git.common_dir)
        });
        if in_git_dir
            || inner
                .iter()
                .any(|part| is_reserved(&part.to_string_lossy()))
        {
            return Err(refuse("is inside .git or the ledger's store"));
        }
        Ok(real)
    }
}

/// Whether some file system takes the name for `.git` or our store.
pub(super) fn is_reserved(name: &str) -> bool {
    let name = name
        .split(':')
        .next()
        .unwrap_or(name)
        .trim_end_matches(['.', ' ']);
    [".git", "git~1", STORE_DIR]
        .iter()
        .any(|reserved| name.eq_ignore_ascii_case(reserved))
}

fn without_dots(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = clean.pop(),
            part => clean.push(part),
        }
    }
    clean
}

/// The path with symlinks resolved in the part of it that exists.
fn resolved(path: &Path) -> Option<PathBuf> {
    let existing = path
        .ancestors()
        .find(|ancestor| fs::symlink_metadata(ancestor).is_ok())?;
    let mut real = existing.canonicalize().ok()?;
    real.extend(path.strip_prefix(existing).ok()?);
    Some(real)
}
