//! Where a path that an agent names really leads.

use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use super::Project;
use super::paths::{has_reserved_part, with_symlinks_resolved};
use crate::model::guard::Target;

/// The system gives up on a loop of symlinks at about this many.
const MOST_LINKS: usize = 40;

/// Follows `path` from `real` as the system would, also through a symlink whose target does not
/// exist yet.
fn follow(mut real: PathBuf, path: &Path, links_followed: &mut usize) -> PathBuf {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => {
                real.pop();
            }
            part => {
                real.push(part);
                if *links_followed < MOST_LINKS
                    && let Ok(target) = real.read_link()
                {
                    *links_followed += 1;
                    real.pop();
                    real = follow(real, &target, links_followed);
                }
            }
        }
    }
    real
}

/// The path with a leading `~/` replaced by the home folder.
fn with_home_expanded(path: &str) -> PathBuf {
    if let Some(inner) = path.strip_prefix("~/")
        && let Some(home) = std::env::home_dir()
    {
        return home.join(inner);
    }
    PathBuf::from(path)
}

fn with_slashes(path: &Path) -> String {
    if path.as_os_str().is_empty() {
        return ".".to_owned();
    }
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

impl Project {
    /// Where `path` leads from `base`, which is a folder with no symlink in its own path. `store`
    /// is the ledger's folder.
    pub fn target(&self, base: &Path, path: &str, store: &Path) -> Target {
        let mut real = follow(base.to_owned(), &with_home_expanded(path), &mut 0);
        // It may spell the project's own path in another case, or with Windows' short names.
        if !real.starts_with(&self.root)
            && let Some(respelled) = with_symlinks_resolved(&real)
        {
            real = respelled;
        }
        let is_in_store = real.starts_with(store);

        match real.strip_prefix(&self.root) {
            Ok(inner) => Target {
                is_reserved: is_in_store || has_reserved_part(inner),
                is_inside: true,
                spelled: self.relative(base, path),
                real: with_slashes(inner),
            },
            Err(_) => Target {
                is_reserved: is_in_store,
                is_inside: false,
                spelled: None,
                real: with_slashes(&real),
            },
        }
    }
}
