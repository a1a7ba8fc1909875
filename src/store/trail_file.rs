//! The file of one session's trail. It is a record as those of `record_file` are, but only its
//! owner can read it, and nothing of a longer, earlier record stays in it.

use std::cmp::Reverse;
use std::fs::{File, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::layout::{Area, Layout};
use super::record_file::{checked, line_of};
use crate::disk;
use crate::event::Timestamp;
use crate::model::trail::Trail;
use crate::text::json;

pub struct TrailFile {
    path: PathBuf,
}

impl Layout {
    pub fn trail(&self, worktree: &str, session: &str) -> TrailFile {
        TrailFile {
            path: self.trails_dir().join(Self::trail_name(worktree, session)),
        }
    }

    /// The trails of one worktree or of all, each with its session's last sign of life, and the
    /// latest first. That time is the file's own, so none is opened.
    pub fn trails(&self, worktree: Option<&str>) -> Vec<(Timestamp, TrailFile)> {
        let prefix = worktree.map(Self::trail_prefix).unwrap_or_default();

        let mut trails = Vec::new();
        for name in self.own_names(Area::Trails) {
            let path = self.trails_dir().join(&name);
            if name.starts_with(&prefix)
                && !name.starts_with('.')
                && let Ok(time) = path.metadata().and_then(|file| file.modified())
            {
                trails.push((Timestamp::from_system(time), TrailFile { path }));
            }
        }
        trails.sort_by_key(|(time, _)| Reverse(*time));
        trails
    }
}

impl TrailFile {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The trail, unless the file is missing or torn.
    pub fn load(&self) -> Option<Trail> {
        self.load_if(|_| true)
    }

    /// As [`load`](Self::load), for a file whose bytes are worth parsing.
    pub fn load_if(&self, is_wanted: impl FnOnce(&[u8]) -> bool) -> Option<Trail> {
        let mut file = disk::open_regular(&self.path).ok()?;
        let _ = fs2::FileExt::lock_shared(&file);

        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        if !is_wanted(&bytes) {
            return None;
        }
        parse(&bytes)
    }

    /// Changes the trail under a lock on its file, and gives it as it then is.
    pub fn update(&self, change: impl FnOnce(&mut Trail)) -> io::Result<Trail> {
        let mut file = self.open()?;
        // On a file system with no locks, a change that may be lost is better than none.
        let _ = fs2::FileExt::lock_exclusive(&file);

        let mut before = Vec::new();
        file.read_to_end(&mut before)?;
        let mut trail = parse(&before).unwrap_or_default();
        change(&mut trail);

        let after = line_of(&json::to_line(&trail));
        if after.as_bytes() != before {
            file.rewind()?;
            file.write_all(after.as_bytes())?;
            if after.len() < before.len() {
                file.set_len(after.len() as u64)?;
            }
            let _ = file.set_modified(trail.last_seen().to_system());
        }
        Ok(trail)
    }

    pub fn remove(&self) -> io::Result<()> {
        disk::remove_if_present(&self.path)
    }

    fn open(&self) -> io::Result<File> {
        let mut options = OpenOptions::new();
        options.read(true).write(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);

        // The folder is made to ignore itself each time, so that no trail can ever be committed.
        if let Some(folder) = self.path.parent() {
            disk::create_ignored_dir(folder)?;
        }
        disk::open_or_create(&self.path, &options)
    }
}

fn parse(bytes: &[u8]) -> Option<Trail> {
    serde_json::from_str(checked(bytes)?).ok()
}
