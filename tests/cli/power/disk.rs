//! A model of the disk under a folder: what was synced, and so what a power cut may leave.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::support::Project;
use crate::support::dice::Dice;

static LIBRARY: LazyLock<String> = LazyLock::new(|| crate::faults::compiled("power"));

type Listing = BTreeMap<String, u64>;

pub struct Disk {
    root: PathBuf,
    /// What `power.c` keeps.
    synced: tempfile::TempDir,
    /// What was there at the start, by inode. The open files keep those numbers from being used again.
    before: BTreeMap<u64, (File, Vec<u8>, Listing)>,
}

fn listing(dir: &Path) -> Listing {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries
        .map(|entry| {
            (
                entry.file_name().into_string().unwrap(),
                entry.metadata().unwrap().ino(),
            )
        })
        .collect()
}

impl Disk {
    /// Takes all that is in and beside the project to be on the disk.
    pub fn under(project: &Project) -> Self {
        let root = project.root.parent().unwrap().to_owned();
        let paths = ignore::WalkBuilder::new(&root)
            .standard_filters(false)
            .build()
            .map(|entry| entry.unwrap().into_path());
        let before = paths.map(|path| {
            let file = File::open(&path).unwrap();
            (
                file.metadata().unwrap().ino(),
                (file, fs::read(&path).unwrap_or_default(), listing(&path)),
            )
        });
        Self {
            before: before.collect(),
            root,
            synced: tempfile::tempdir().unwrap(),
        }
    }

    /// The project on a disk whose operation number `at` fails with `errno`, or loses power if that is 0.
    pub fn failing(&self, project: &Project, at: usize, errno: i32) -> Project {
        let preloaded = project
            .with_env("LD_PRELOAD", &*LIBRARY)
            .with_env("DISK", self.synced.path().display());
        preloaded.with_env("AT", at).with_env("ERRNO", errno)
    }

    pub fn has_failed(&self) -> bool {
        self.synced.path().join("reached").exists()
    }

    /// Each name that was not synced is old or new, and each write that was not is whole, gone, torn or zeros.
    pub fn lose_power(&self, dice: &mut Dice) {
        self.lose_in(&self.root, dice);
    }

    fn lose_in(&self, dir: &Path, dice: &mut Dice) {
        let (safe, now) = (
            self.safe_listing(fs::metadata(dir).unwrap().ino()),
            listing(dir),
        );
        for name in safe.keys().chain(now.keys()).collect::<BTreeSet<_>>() {
            let (path, left) = (dir.join(name), [&safe, &now][dice.below(2)].get(name));
            if left != now.get(name) {
                let _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
                left.into_iter()
                    .for_each(|inode| self.bring_back(&path, *inode));
            } else if path.is_dir() {
                self.lose_in(&path, dice);
            } else if let Some(inode) = left {
                let (safe, mut bytes) = (self.safe_bytes(*inode), fs::read(&path).unwrap());
                if safe == bytes {
                    continue;
                }
                let same = safe
                    .iter()
                    .zip(&bytes)
                    .take_while(|(old, new)| old == new)
                    .count();
                let cut = same + dice.below(bytes.len() - same + 1);
                match dice.below(4) {
                    0 => {}
                    1 => bytes = safe,
                    2 => bytes = [&bytes[..cut], safe.get(cut..).unwrap_or_default()].concat(),
                    _ => bytes
                        .iter_mut()
                        .skip(safe.len().max(same))
                        .for_each(|byte| *byte = 0),
                }
                fs::write(&path, bytes).unwrap();
            }
        }
    }

    fn bring_back(&self, path: &Path, inode: u64) {
        if self
            .before
            .get(&inode)
            .is_some_and(|(file, ..)| file.metadata().unwrap().is_dir())
        {
            fs::create_dir(path).unwrap();
            self.safe_listing(inode)
                .into_iter()
                .for_each(|(name, inode)| self.bring_back(&path.join(name), inode));
        } else {
            fs::write(path, self.safe_bytes(inode)).unwrap();
        }
    }

    fn safe_bytes(&self, inode: u64) -> Vec<u8> {
        let before = || {
            self.before
                .get(&inode)
                .map(|(_, bytes, _)| bytes.clone())
                .unwrap_or_default()
        };
        fs::read(self.synced.path().join(inode.to_string())).unwrap_or_else(|_| before())
    }

    fn safe_listing(&self, inode: u64) -> Listing {
        let Ok(text) = fs::read_to_string(self.synced.path().join(inode.to_string())) else {
            return self
                .before
                .get(&inode)
                .map(|(.., listing)| listing.clone())
                .unwrap_or_default();
        };
        let entries = text
            .lines()
            .filter_map(|line| line.split_once(' '))
            .filter(|(_, name)| ![".", ".."].contains(name));
        entries
            .map(|(inode, name)| (name.to_owned(), inode.parse().unwrap()))
            .collect()
    }
}
