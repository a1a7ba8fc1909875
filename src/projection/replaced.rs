//! What someone writes to a view just as we replace its file.
//!
//! They take no lock, and may have opened the old file before our rename and write to it after,
//! when no name leads to it any more. So for a short while the store keeps a link to the old file.
//! Rows that are added to that are moved to the end of the view, where they are read as usual. The
//! old file of a view that is replaced whole is set aside if it changes.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::disk::{self, FileFacts, FileIdentity, Replacement};
use crate::error::{IoContext, Result};
use crate::event::Hash;
use crate::store::Store;

/// A file that nothing was added to for this long is let go.
const KEPT_FOR: Duration = Duration::from_secs(10);
/// A long import replaces a view again and again, and must not fill the disk with the old ones.
const MOST_KEPT: usize = 16;

/// A link to a file that was a view. All that is known of it is in the link's name.
struct Link {
    dir: PathBuf,
    view: String,
    /// When it was replaced, in microseconds since 1970.
    time: u64,
    /// How much of it has been dealt with.
    offset: u64,
    /// For a view that is replaced whole, the fingerprint of all that has been dealt with.
    content: Option<String>,
}

impl Link {
    fn path(&self) -> PathBuf {
        let mut name = format!("{}-{}-{}", self.view, self.time, self.offset);
        if let Some(content) = &self.content {
            name += &format!("-{content}");
        }
        self.dir.join(name)
    }

    fn parse(dir: &Path, name: &str) -> Option<Self> {
        let mut parts = name.split('-');
        Some(Self {
            dir: dir.to_owned(),
            view: parts.next()?.to_owned(),
            time: parts.next()?.parse().ok()?,
            offset: parts.next()?.parse().ok()?,
            content: parts.next().map(str::to_owned),
        })
    }

    fn new(store: &Store, view: &Path, offset: u64) -> Self {
        let since_1970 = SystemTime::now().duration_since(UNIX_EPOCH);
        Self {
            dir: store.layout().replaced_views_dir(),
            view: key_of(view),
            time: since_1970.unwrap_or_default().as_micros() as u64,
            offset,
            content: None,
        }
    }

    /// This fails if the store is on another file system.
    fn create(&self, store: &Store, view: &Path) -> io::Result<()> {
        store.layout().create_replaced_views_dir()?;
        fs::hard_link(view, self.path())
    }

    /// What the file holds, if that is no longer what it held when it was replaced.
    fn edited_content(&self) -> io::Result<Option<Vec<u8>>> {
        let bytes = disk::read_regular(&self.path())?;
        let is_edited = self.content != Some(fingerprint(&bytes));
        Ok(is_edited.then_some(bytes))
    }

    fn has_expired(&self, file: &fs::Metadata) -> bool {
        let replaced = UNIX_EPOCH + Duration::from_micros(self.time);
        let last_used = file.modified().map_or(replaced, |time| time.max(replaced));
        last_used.elapsed().is_ok_and(|age| age > KEPT_FOR)
    }
}

fn key_of(view: &Path) -> String {
    fingerprint(view.as_os_str().as_encoded_bytes())
}

fn fingerprint(bytes: &[u8]) -> String {
    format!("{:.16}", Hash::of(bytes))
}

/// The links to the view's earlier files, the oldest first.
fn links_of(store: &Store, view: &Path) -> Vec<Link> {
    let dir = store.layout().replaced_views_dir();
    let names = disk::files_below(&dir).unwrap_or_default();
    let key = key_of(view);

    let links = names.iter().filter_map(|name| Link::parse(&dir, name));
    links.filter(|link| link.view == key).collect()
}

/// Keeps a link to the view's file, which is about to be replaced, and has been dealt with up to
/// `offset`.
pub fn keep(store: &Store, view: &Path, offset: u64) -> io::Result<()> {
    Link::new(store, view, offset).create(store, view)
}

/// The same for a view that is replaced whole, and was last seen to hold `content`.
pub fn keep_whole(store: &Store, view: &Path, content: &[u8]) -> io::Result<()> {
    let link = Link {
        content: Some(fingerprint(content)),
        ..Link::new(store, view, content.len() as u64)
    };
    link.create(store, view)
}

/// Whether something was added to an earlier file of the view.
pub fn has_late_rows(store: &Store, view: &Path) -> bool {
    links_of(store, view).iter().any(|link| {
        let file = fs::metadata(link.path());
        file.is_ok_and(|file| file.len() > link.offset)
    })
}

/// Moves what was added to the view's earlier files to the end of the view. The caller holds the
/// lock. A crash in between repeats rows, and never loses one.
pub fn recover_late_rows(store: &Store, view: &Path) -> io::Result<()> {
    let links = links_of(store, view);
    let too_many = links.len().saturating_sub(MOST_KEPT);
    let current = FileIdentity::at(view);

    for (position, link) in links.into_iter().enumerate() {
        let path = link.path();
        let file = File::open(&path)?;
        let metadata = FileFacts::of(&file)?;

        // If we crashed before the rename, this is still the view itself.
        if current == Some(metadata.identity) {
            fs::remove_file(&path)?;
            continue;
        }

        let mut late = read_from(&file, link.offset)?;
        if position < too_many || link.has_expired(&metadata) {
            append(view, &late)?;
            fs::remove_file(&path)?;
            continue;
        }

        // The rest of an unfinished line may still follow it.
        let whole_lines_end = memchr::memrchr(b'\n', &late).map_or(0, |end| end + 1);
        late.truncate(whole_lines_end);
        if !late.is_empty() {
            append(view, &late)?;
            let offset = link.offset + late.len() as u64;
            fs::rename(&path, Link { offset, ..link }.path())?;
        }
    }
    Ok(())
}

/// Whether an earlier file of a view that is replaced whole has changed.
pub fn has_late_edits(store: &Store, view: &Path) -> bool {
    let is_edited = |link: &Link| matches!(link.edited_content(), Ok(Some(_)));
    links_of(store, view).iter().any(is_edited)
}

/// Passes each earlier file of the view that has changed to `set_aside`, and lets go of those that
/// have been idle for long enough. The caller holds the lock.
pub fn recover_late_edits(
    store: &Store,
    view: &Path,
    set_aside: impl Fn(&[u8]) -> Result<()>,
) -> Result<()> {
    let links = links_of(store, view);
    let too_many = links.len().saturating_sub(MOST_KEPT);
    let current = FileIdentity::at(view);

    for (position, link) in links.into_iter().enumerate() {
        let path = link.path();
        let metadata = FileFacts::at(&path).doing("read", &path)?;

        // If we crashed before the rename, this is still the view itself.
        if current == Some(metadata.identity) {
            fs::remove_file(&path).doing("remove", &path)?;
            continue;
        }

        // An editor empties the file before it writes, and may not have written yet.
        let edited = link.edited_content().doing("read", &path)?;
        if let Some(bytes) = edited.filter(|bytes| !bytes.is_empty()) {
            set_aside(&bytes)?;
        } else if position >= too_many && !link.has_expired(&metadata) {
            continue;
        }
        fs::remove_file(&path).doing("remove", &path)?;
    }
    Ok(())
}

/// Replaces a view of which no link can be kept, and at least moves what its old file holds by then.
pub fn replace_and_move_rows(
    new: Replacement,
    old: File,
    offset: u64,
    view: &Path,
) -> io::Result<()> {
    // Windows may not replace a file that is open, and then nobody else can be adding to it either.
    if cfg!(windows) {
        let rows = read_from(&old, offset)?;
        drop(old);
        new.finish()?;
        return append(view, &rows);
    }

    new.finish()?;
    append(view, &read_from(&old, offset)?)
}

fn read_from(mut file: &File, offset: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(offset))?;
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn append(view: &Path, rows: &[u8]) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }

    // One write, so that no other tool's row can land inside ours.
    let mut rows = rows.to_vec();
    if !rows.ends_with(b"\n") {
        rows.push(b'\n');
    }
    OpenOptions::new().append(true).open(view)?.write_all(&rows)
}
