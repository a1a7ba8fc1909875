//! Where a path that an agent names really leads.

use std::path::{Component, Path, PathBuf};

use super::Project;
use super::paths::is_reserved;
use crate::event::Timestamp;
use crate::model::guard::Target;

/// The system gives up on a loop of symlinks at about this many.
const MOST_LINKS: usize = 40;

/// Follows the path as the system would, also through a symlink whose target does not exist yet.
fn follow(mut real: PathBuf, path: &Path, links: &mut usize) -> PathBuf {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            part => {
                real.push(part);
                if let Some(target) = real.read_link().ok().filter(|_| *links < MOST_LINKS) {
                    *links += 1;
                    real.pop();
                    real = follow(real, &target, links);
                }
            }
        }
    }
    real
}

impl Project {
    /// `base` is a folder with no symlink in its path, and `store` the ledger's.
    pub fn target(&self, base: &Path, path: &str, store: &Path) -> Target {
        let home = path
            .strip_prefix("~/")
            .and_then(|inner| Some(std::env::home_dir()?.join(inner)));
        let real = follow(
            base.to_owned(),
            home.as_deref().unwrap_or(Path::new(path)),
            &mut 0,
        );
        let inner = real.strip_prefix(&self.root).ok();
        let name = inner
            .unwrap_or(&real)
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        Target {
            is_reserved: real.starts_with(store)
                || inner.is_some_and(|inner| {
                    inner
                        .iter()
                        .any(|part| is_reserved(&part.to_string_lossy()))
                }),
            is_inside: inner.is_some(),
            spelled: inner.and_then(|_| self.relative(base, path)),
            real: if name.is_empty() {
                ".".to_owned()
            } else {
                name
            },
        }
    }

    /// When the file was created, or where the file system does not say, last changed.
    pub fn birth(&self, relative: &str) -> Option<Timestamp> {
        let file = self
            .root
            .join(relative)
            .metadata()
            .ok()
            .filter(|file| file.is_file())?;
        let since_1970 = file
            .created()
            .or_else(|_| file.modified())
            .ok()?
            .duration_since(std::time::UNIX_EPOCH)
            .ok()?;
        i64::try_from(since_1970.as_micros())
            .ok()
            .map(Timestamp::from_micros)
    }
}
