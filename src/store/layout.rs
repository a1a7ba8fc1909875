//! Every file that a store makes. Nothing else is ever deleted from its folders.
//!
//! | Folder | Holds | If it is lost |
//! |---|---|---|
//! | `log/` | the events, and what is known of their files | the spare brings it back |
//! | `displaced/` | text that was in our way | the spare brings it back |
//! | `state/` | what no log can rebuild, and is not history | that is forgotten |
//! | `trails/` | what was seen of each session, which is private | that is forgotten |
//! | `cache/` | what the log or a remote can give again | it is rebuilt |

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::record_file::RecordFile;
use crate::disk::{self, TEMPORARY_NAME};
use crate::error::{Error, Result};
use crate::event::{ChainId, Hash, Timestamp};

pub(super) const EVENTS_EXTENSION: &str = ".jsonl";
pub(super) const HEAD_EXTENSION: &str = ".head";
const PEER_EXTENSION: &str = ".peer";
const TURN_EXTENSION: &str = ".lock";
pub(super) const BASELINE_EXTENSION: &str = ".base";
const BRIEFING_EXTENSION: &str = ".brief";

/// Holds every other store's events, so that a thousand chains cost no more to open than one.
pub(super) const RECEIVED: &str = "received.jsonl";
const RECEIVED_COUNT: &str = "received.head";
const GENERATION: &str = "generation";
const LOCK: &str = "lock";
pub(super) const IGNORE_FILE: &str = ".gitignore";
/// The name under which the spare makes a link, before it renames it.
pub(super) const TEMPORARY_LINK: &str = ".link";

const INDEX: &str = "index";
pub(super) const EVENT_SEARCH: &str = "lookup";
pub(super) const MEMORY_SEARCH: &str = "memories";
const VIEW_MARKS: &str = "marks/";
const VIEW_EPOCH: &str = "marks/epoch";
pub(super) const SYNC_PROGRESS: &str = "sync/";

pub(super) const SESSIONS: &str = "sessions/";
pub(super) const POSTPONED: &str = "postponed/";
pub(super) const REPLACED_VIEWS: &str = "replaced/";
const ERASING: &str = "erasing";
/// The `handoff` program writes this one itself, as it must even when no store can be opened.
pub(super) const HOOK_FAULTS: &str = "hook-faults.log";

/// One of the store's folders.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Area {
    Log,
    Displaced,
    State,
    Trails,
    Cache,
}

impl Area {
    pub const ALL: [Self; 5] = [
        Self::Cache,
        Self::Trails,
        Self::State,
        Self::Displaced,
        Self::Log,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Log => "log",
            Self::Displaced => "displaced",
            Self::State => "state",
            Self::Trails => "trails",
            Self::Cache => "cache",
        }
    }

    /// Whether a store would make a file of this name here.
    pub fn owns(self, name: &str) -> bool {
        if [IGNORE_FILE, TEMPORARY_NAME, TEMPORARY_LINK].contains(&name) {
            return true;
        }

        match self {
            Self::Log => is_log_name(name),
            Self::Displaced => is_displaced_name(name),
            Self::State => is_state_name(name),
            Self::Trails => is_trail_name(name),
            Self::Cache => is_cache_name(name),
        }
    }
}

fn is_hex(text: &str) -> bool {
    text.len() >= 12 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether the name is `prefix`, then hex digits, then `suffix`.
fn is_hex_between(name: &str, prefix: &str, suffix: &str) -> bool {
    name.strip_prefix(prefix)
        .and_then(|rest| rest.strip_suffix(suffix))
        .is_some_and(is_hex)
}

fn is_log_name(name: &str) -> bool {
    let extensions = [
        EVENTS_EXTENSION,
        HEAD_EXTENSION,
        PEER_EXTENSION,
        TURN_EXTENSION,
    ];

    [RECEIVED, RECEIVED_COUNT, GENERATION, LOCK].contains(&name)
        || extensions
            .iter()
            .any(|extension| is_hex_between(name, "", extension))
}

fn is_displaced_name(name: &str) -> bool {
    // The first release also kept a spare here when its log file had been replaced.
    if let Some(rest) = name.strip_prefix("spare-") {
        return rest.split('-').next().is_some_and(is_hex);
    }

    let parts: Vec<_> = name.splitn(5, '-').collect();
    matches!(parts[..], [_year, _month, _day, hash, _name] if is_hex(hash))
}

fn is_session_name(name: &str) -> bool {
    ["", BASELINE_EXTENSION, BRIEFING_EXTENSION]
        .iter()
        .any(|extension| is_hex_between(name, SESSIONS, extension))
}

fn is_state_name(name: &str) -> bool {
    let is_replaced_view = name
        .strip_prefix(REPLACED_VIEWS)
        .and_then(|rest| rest.split('-').next())
        .is_some_and(is_hex);

    [ERASING, HOOK_FAULTS].contains(&name)
        || is_replaced_view
        || is_session_name(name)
        || is_hex_between(name, POSTPONED, "")
}

fn is_trail_name(name: &str) -> bool {
    name.split_once('-')
        .is_some_and(|(worktree, session)| is_hex(worktree) && is_hex(session))
}

fn is_cache_name(name: &str) -> bool {
    let is_database = name
        .trim_end_matches("-journal")
        .strip_suffix(".sqlite")
        .is_some_and(|stem| [INDEX, EVENT_SEARCH, MEMORY_SEARCH].contains(&stem));

    is_database
        || name == VIEW_EPOCH
        || is_hex_between(name, VIEW_MARKS, "")
        || is_hex_between(name, SYNC_PROGRESS, "")
        // The first release kept these here.
        || name == HOOK_FAULTS
        || is_session_name(name)
}

/// Whether the file of the log folder is a record about events or remotes, and holds no text.
pub(super) fn is_log_record(name: &str) -> bool {
    name.ends_with(HEAD_EXTENSION) || name.ends_with(PEER_EXTENSION)
}

pub(super) fn chain_file_name(chain: ChainId) -> String {
    format!("{chain}{EVENTS_EXTENSION}")
}

/// A short file name for any key.
fn name_for(key: impl AsRef<[u8]>) -> String {
    format!("{:.16}", Hash::of(key))
}

/// The paths below a store's folder. An annex and a spare have the same ones.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    dir: PathBuf,
}

impl Layout {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub(super) fn area(&self, area: Area) -> PathBuf {
        self.dir.join(area.name())
    }

    pub fn log_dir(&self) -> PathBuf {
        self.area(Area::Log)
    }

    pub fn has_log(&self) -> bool {
        self.log_dir().is_dir()
    }

    /// The files of the area that a store made. A folder that cannot be listed has none.
    pub(super) fn own_names(&self, area: Area) -> Vec<String> {
        let mut names = disk::files_below(&self.area(area)).unwrap_or_default();
        names.retain(|name| area.owns(name));
        names
    }

    /// Refuses to start a store among someone's files, where we would hide them from git.
    pub fn refuse_foreign_files(&self) -> Result<()> {
        let has_ledger = self.own_names(Area::Log).iter().any(|name| {
            name == LOCK || name.ends_with(EVENTS_EXTENSION) || name.ends_with(HEAD_EXTENSION)
        });
        if has_ledger {
            return Ok(());
        }

        for area in Area::ALL {
            let dir = self.area(area);
            let names = disk::files_below(&dir).unwrap_or_default();
            // Any file of events may be put into the log's folder to be read.
            let is_welcome = |name: &String| {
                area.owns(name) || (area == Area::Log && name.ends_with(EVENTS_EXTENSION))
            };
            if !names.iter().all(is_welcome) {
                return Err(Error::refused(
                    format!("{} holds files that are not a ledger's", dir.display()),
                    "name an empty folder as the store",
                ));
            }
        }
        Ok(())
    }
}

/// The log's folder.
impl Layout {
    pub(super) fn lock(&self) -> PathBuf {
        self.log_dir().join(LOCK)
    }

    /// The file that a process locks for as long as it is at `work`.
    pub(super) fn turn(&self, work: &str) -> PathBuf {
        self.log_dir()
            .join(format!("{}{TURN_EXTENSION}", name_for(work)))
    }

    pub(super) fn head(&self, chain: ChainId) -> PathBuf {
        self.log_dir().join(format!("{chain}{HEAD_EXTENSION}"))
    }

    /// Says how many events have been put into [`RECEIVED`].
    pub(super) fn received_count(&self) -> PathBuf {
        self.log_dir().join(RECEIVED_COUNT)
    }

    pub(super) fn generation(&self) -> RecordFile<u64> {
        RecordFile::new(self.log_dir(), GENERATION)
    }

    /// Says that someone has synced with a remote by hand.
    pub fn peer<T: Serialize + DeserializeOwned>(&self, address: &str) -> RecordFile<T> {
        let name = format!("{}{PEER_EXTENSION}", name_for(address));
        RecordFile::new(self.log_dir(), &name)
    }

    pub fn peers<T: Serialize + DeserializeOwned>(&self) -> Vec<RecordFile<T>> {
        self.own_names(Area::Log)
            .iter()
            .filter(|name| name.ends_with(PEER_EXTENSION))
            .map(|name| RecordFile::new(self.log_dir(), name))
            .collect()
    }
}

/// The folder of displaced files.
impl Layout {
    /// Where these bytes go when they are set aside today. The same bytes are kept once.
    pub(super) fn displaced(&self, origin: &str, bytes: &[u8]) -> PathBuf {
        /// With the date and the hash, this stays within every file system's limit on a name.
        const ORIGIN_BYTES: usize = 120;

        let origin = origin.replace(|c: char| !c.is_alphanumeric() && !".-_".contains(c), "_");
        let start = origin.ceil_char_boundary(origin.len().saturating_sub(ORIGIN_BYTES));
        let now = Timestamp::now().to_rfc3339_seconds();

        let name = format!("{now:.10}-{:.12}-{}", Hash::of(bytes), &origin[start..]);
        self.area(Area::Displaced).join(name)
    }
}

/// The state's folder.
impl Layout {
    /// Names an agent's files. Its form is that of the first release, so that those are found.
    pub fn agent_key(session: Option<&str>, agent_id: Option<&str>) -> String {
        format!("{session:?} {agent_id:?}")
    }

    /// What an agent has done since its last handoff.
    pub fn session<T: Serialize + DeserializeOwned>(&self, agent: &str) -> RecordFile<T> {
        let name = format!("{SESSIONS}{}", name_for(agent));
        RecordFile::new(self.area(Area::State), &name)
    }

    /// How the working tree stood when the agent's session began.
    pub fn session_baseline<T: Serialize + DeserializeOwned>(&self, agent: &str) -> RecordFile<T> {
        let name = format!("{SESSIONS}{}{BASELINE_EXTENSION}", name_for(agent));
        RecordFile::new(self.area(Area::State), &name)
    }

    /// What a session has been briefed on.
    pub fn briefing<T: Serialize + DeserializeOwned>(&self, session: &str) -> RecordFile<T> {
        let name = format!("{SESSIONS}{}{BRIEFING_EXTENSION}", name_for(session));
        RecordFile::new(self.area(Area::State), &name)
    }

    /// The id of the worktree in which a session was last seen.
    pub fn whereabouts(&self, session: &str) -> RecordFile<String> {
        // No session has a line break in its id, so this key cannot be a session's.
        self.briefing(&format!("whereabouts\n{session}"))
    }

    /// The records of all sessions, without their baselines and briefings.
    pub fn sessions<T: Serialize + DeserializeOwned>(&self) -> Vec<RecordFile<T>> {
        self.own_names(Area::State)
            .iter()
            .filter(|name| is_hex_between(name, SESSIONS, ""))
            .map(|name| RecordFile::new(self.area(Area::State), name))
            .collect()
    }

    /// The files of all sessions, with their baselines and briefings.
    pub(super) fn session_files(&self) -> Vec<PathBuf> {
        self.own_names(Area::State)
            .iter()
            .filter(|name| is_session_name(name))
            .map(|name| self.area(Area::State).join(name))
            .collect()
    }

    /// Moves sessions out of the cache, where the first release kept them.
    pub fn move_sessions_out_of_the_cache(&self) -> std::io::Result<()> {
        let old_dir = self.area(Area::Cache).join(SESSIONS);
        let new_dir = self.area(Area::State).join(SESSIONS);
        if !old_dir.is_dir() {
            return Ok(());
        }

        disk::create_ignored_dir(&self.area(Area::State))?;
        disk::create_dirs(&new_dir)?;
        for name in self.own_names(Area::Cache) {
            if let Some(name) = name.strip_prefix(SESSIONS) {
                disk::unless_missing(std::fs::rename(old_dir.join(name), new_dir.join(name)))?;
            }
        }

        // This fails, as it should, if someone else's file is in there.
        let _ = std::fs::remove_dir(old_dir);
        Ok(())
    }

    /// Events that wait for the lock to be free.
    pub(super) fn postponed_dir(&self) -> PathBuf {
        self.area(Area::State).join(POSTPONED)
    }

    pub(super) fn postponed<T: Serialize + DeserializeOwned>(&self, name: &str) -> RecordFile<T> {
        RecordFile::new(self.area(Area::State), &format!("{POSTPONED}{name}"))
    }

    /// Links to views that were just replaced, to which another tool may still be appending.
    pub fn replaced_views_dir(&self) -> PathBuf {
        self.area(Area::State).join(REPLACED_VIEWS)
    }

    pub fn create_replaced_views_dir(&self) -> std::io::Result<()> {
        disk::create_ignored_dir(&self.area(Area::State))?;
        disk::create_dirs(&self.replaced_views_dir())
    }

    /// Where a redaction prepares the cache anew. Among the cache's own files it would be discarded.
    pub(super) fn copy_of_the_index(&self) -> PathBuf {
        self.area(Area::State).join(TEMPORARY_NAME)
    }

    /// Exists from when a redaction starts to erase text until it has finished.
    pub(super) fn erasing<T: Serialize + DeserializeOwned>(&self) -> RecordFile<T> {
        RecordFile::new(self.area(Area::State), ERASING)
    }
}

/// The trails' folder.
impl Layout {
    pub fn trails_dir(&self) -> PathBuf {
        self.area(Area::Trails)
    }

    /// How the names of a worktree's trails start.
    pub(super) fn trail_prefix(worktree: &str) -> String {
        format!("{}-", name_for(worktree))
    }

    pub(super) fn trail_name(worktree: &str, session: &str) -> String {
        Self::trail_prefix(worktree) + &name_for(session)
    }
}

/// The cache's folder.
impl Layout {
    /// The state's cells, and the place of each event.
    pub(super) fn index(&self) -> PathBuf {
        self.database(INDEX)
    }

    pub(super) fn database(&self, name: &str) -> PathBuf {
        self.area(Area::Cache).join(format!("{name}.sqlite"))
    }

    /// What was last known of a view's file.
    pub fn view_mark<T: Serialize + DeserializeOwned>(&self, view: &Path) -> RecordFile<T> {
        let hash = Hash::of(view.as_os_str().as_encoded_bytes());
        RecordFile::new(self.area(Area::Cache), &format!("{VIEW_MARKS}{hash:.32}"))
    }

    /// Changes when the views that are appended to must be rebuilt.
    pub fn view_epoch(&self) -> RecordFile<Hash> {
        RecordFile::new(self.area(Area::Cache), VIEW_EPOCH)
    }

    /// How far the sync with a remote has got.
    pub fn sync_progress<T: Serialize + DeserializeOwned>(&self, remote: &str) -> RecordFile<T> {
        let name = format!("{SYNC_PROGRESS}{}", name_for(remote));
        RecordFile::new(self.area(Area::Cache), &name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_file_that_the_layout_names_is_known_as_ours() {
        let layout = Layout::new("store".into());
        let chain = ChainId::default();
        let paths = [
            layout.lock(),
            layout.turn("work"),
            layout.head(chain),
            layout.log_dir().join(chain_file_name(chain)),
            layout.received_count(),
            layout.generation().path().into(),
            layout.peer::<()>("origin").path().into(),
            layout.displaced("a/b c.md", b"text"),
            layout.session::<()>("agent").path().into(),
            layout.session_baseline::<()>("agent").path().into(),
            layout.briefing::<()>("session").path().into(),
            layout.postponed::<()>("0123456789abcdef").path().into(),
            layout.erasing::<()>().path().into(),
            layout.trail("worktree", "session").path().into(),
            layout.index(),
            layout.database(EVENT_SEARCH),
            layout.view_mark::<()>(Path::new("view")).path().into(),
            layout.view_epoch().path().into(),
            layout.sync_progress::<()>("origin").path().into(),
        ];

        for path in paths {
            let is_owned = Area::ALL.into_iter().any(|area| {
                let name = path.strip_prefix(layout.area(area));
                name.is_ok_and(|name| area.owns(&name.to_string_lossy().replace('\\', "/")))
            });
            assert!(is_owned, "{}", path.display());
        }
    }

    #[test]
    fn names_that_people_give_their_files_are_not_ours() {
        let names = [
            "mine.txt",
            "app.sqlite",
            "data.jsonl",
            "cafe.lock",
            "2026-01-02-notes-on-this.md",
            "sessions/monday",
            "spare-parts.md",
        ];

        for area in Area::ALL {
            for name in names {
                assert!(!area.owns(name), "{name} in {area:?}");
            }
        }
    }
}
