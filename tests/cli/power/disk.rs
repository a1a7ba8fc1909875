//! A model of the disk under a folder: what was synced, and so what a power cut may leave.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::support::Project;
use crate::support::dice::Dice;

static LIBRARY: LazyLock<String> = LazyLock::new(|| crate::faults::compiled("power"));

/// The inode of each name in a folder.
type Listing = BTreeMap<String, u64>;

/// A file or folder as it was at the start.
struct Original {
    /// Holding it open keeps its inode's number from being used again.
    file: File,
    bytes: Vec<u8>,
    listing: Listing,
}

pub struct Disk {
    root: PathBuf,
    /// Where `power.c` keeps the content of each inode as it was when it was last synced.
    synced: tempfile::TempDir,
    /// What was there at the start, by inode.
    before: BTreeMap<u64, Original>,
}

fn listing(dir: &Path) -> Listing {
    let mut listing = Listing::new();
    let Ok(entries) = fs::read_dir(dir) else {
        return listing;
    };

    for entry in entries.flatten() {
        let name = entry.file_name().into_string().unwrap();
        listing.insert(name, entry.metadata().unwrap().ino());
    }
    listing
}

impl Disk {
    /// Takes all that is in and beside the project to be on the disk.
    pub fn under(project: &Project) -> Self {
        let root = project.root.parent().unwrap().to_owned();

        let mut before = BTreeMap::new();
        for entry in ignore::WalkBuilder::new(&root)
            .standard_filters(false)
            .build()
        {
            let path = entry.unwrap().into_path();
            let original = Original {
                file: File::open(&path).unwrap(),
                bytes: fs::read(&path).unwrap_or_default(),
                listing: listing(&path),
            };
            before.insert(original.file.metadata().unwrap().ino(), original);
        }

        Self {
            root,
            synced: tempfile::tempdir().unwrap(),
            before,
        }
    }

    /// The project on a disk whose operation number `at` fails with `errno`, or loses power if
    /// that is 0.
    pub fn failing(&self, project: &Project, at: usize, errno: i32) -> Project {
        let preloaded = project
            .with_env("LD_PRELOAD", &*LIBRARY)
            .with_env("DISK", self.synced.path().display());
        preloaded.with_env("AT", at).with_env("ERRNO", errno)
    }

    pub fn has_failed(&self) -> bool {
        self.synced.path().join("reached").exists()
    }

    /// Each name that was not synced is old or new, and each write that was not is whole, gone,
    /// torn or zeros.
    pub fn lose_power(&self, dice: &mut Dice) {
        self.lose_in(&self.root, dice);
    }

    fn lose_in(&self, dir: &Path, dice: &mut Dice) {
        let safe = self.safe_listing(fs::metadata(dir).unwrap().ino());
        let now = listing(dir);
        let names: BTreeSet<_> = safe.keys().chain(now.keys()).collect();

        for name in names {
            let path = dir.join(name);
            let surviving = if dice.below(2) == 0 { &safe } else { &now };
            let inode = surviving.get(name);

            if inode != now.get(name) {
                // The name may be a folder's, a file's or gone.
                if fs::remove_dir_all(&path).is_err() {
                    let _ = fs::remove_file(&path);
                }
                if let Some(inode) = inode {
                    self.bring_back(&path, *inode);
                }
            } else if path.is_dir() {
                self.lose_in(&path, dice);
            } else if let Some(inode) = inode {
                self.lose_writes(&path, *inode, dice);
            }
        }
    }

    fn lose_writes(&self, path: &Path, inode: u64, dice: &mut Dice) {
        let safe = self.safe_bytes(inode);
        let mut bytes = fs::read(path).unwrap();
        if safe == bytes {
            return;
        }

        let same = safe
            .iter()
            .zip(&bytes)
            .take_while(|(old, new)| old == new)
            .count();
        let cut = same + dice.below(bytes.len() - same + 1);
        match dice.below(4) {
            // All of it reached the disk.
            0 => {}
            // None of it did.
            1 => bytes = safe,
            // Its start did.
            2 => bytes = [&bytes[..cut], safe.get(cut..).unwrap_or_default()].concat(),
            // The file's new length did, and its new content did not.
            _ => {
                if let Some(added) = bytes.get_mut(safe.len()..) {
                    added.fill(0);
                }
            }
        }
        fs::write(path, bytes).unwrap();
    }

    fn bring_back(&self, path: &Path, inode: u64) {
        let original = self.before.get(&inode);
        let was_folder =
            original.is_some_and(|original| original.file.metadata().unwrap().is_dir());
        if !was_folder {
            fs::write(path, self.safe_bytes(inode)).unwrap();
            return;
        }

        fs::create_dir(path).unwrap();
        for (name, inode) in self.safe_listing(inode) {
            self.bring_back(&path.join(name), inode);
        }
    }

    fn safe_bytes(&self, inode: u64) -> Vec<u8> {
        if let Ok(bytes) = fs::read(self.synced.path().join(inode.to_string())) {
            return bytes;
        }

        let original = self.before.get(&inode);
        original
            .map(|original| original.bytes.clone())
            .unwrap_or_default()
    }

    fn safe_listing(&self, inode: u64) -> Listing {
        let Ok(text) = fs::read_to_string(self.synced.path().join(inode.to_string())) else {
            let original = self.before.get(&inode);
            return original
                .map(|original| original.listing.clone())
                .unwrap_or_default();
        };

        text.lines()
            .filter_map(|line| line.split_once(' '))
            .filter(|(_, name)| ![".", ".."].contains(name))
            .map(|(inode, name)| (name.to_owned(), inode.parse().unwrap()))
            .collect()
    }
}
