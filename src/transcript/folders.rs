//! Finding a project's latest transcripts in each host's usual folder.

use std::cmp::Reverse;
use std::env;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::opencode;
use super::reading::parse_row;
use crate::disk;
use crate::event::Timestamp;

/// How many sessions of each host are taken.
const MOST_SESSIONS: usize = 5;
/// A transcript says within this many bytes whose it is.
const HEAD_BYTES: u64 = 256 << 10;

/// The variables in which hosts give their agents' commands the session's id.
const SESSION_VARIABLES: [&str; 3] = [
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_THREAD_ID",
    "GEMINI_SESSION_ID",
];

/// A session's transcript.
pub struct Found {
    pub host: &'static str,
    pub session: String,
    pub path: PathBuf,
}

/// What the first rows of a transcript say of it.
struct Heading {
    session: String,
    cwd: PathBuf,
}

/// A host that keeps a JSONL file for each session.
struct HostFolders {
    host: &'static str,
    /// The folders to look in, with all below them.
    folders: Vec<PathBuf>,
    /// `None` for a row that does not say, or that is of a subagent.
    heading: fn(&Value, &Path) -> Option<Heading>,
}

/// The last sessions of each host that worked in `root` and changed after `since`.
pub fn latest_of_project(root: &Path, since: Timestamp) -> Vec<Found> {
    let Some(home) = env::home_dir() else {
        return Vec::new();
    };

    let mut found = Vec::new();
    for place in places(&home, root) {
        let files = files_changed_since(&place.folders, since).into_iter();
        let ours = files.filter_map(|path| of_project(&place, path, root));
        found.extend(ours.take(MOST_SESSIONS));
    }

    let data = folder_named_by("XDG_DATA_HOME", home.join(".local/share"));
    let database = data.join("opencode/opencode.db");
    let sessions = opencode::latest_sessions(&database, root, MOST_SESSIONS);
    for (session, changed) in sessions.unwrap_or_default() {
        if changed > since {
            let path = database.clone();
            found.push(Found {
                host: "opencode",
                session,
                path,
            });
        }
    }

    // An agent may run the import itself, and its own session is no earlier work.
    let own_ids = SESSION_VARIABLES.map(|name| env::var(name).unwrap_or_default());
    found.retain(|found| !own_ids.contains(&found.session));
    found
}

fn places(home: &Path, root: &Path) -> [HostFolders; 4] {
    let claude = folder_named_by("CLAUDE_CONFIG_DIR", home.join(".claude"));
    let codex = folder_named_by("CODEX_HOME", home.join(".codex"));
    let gemini = folder_named_by("GEMINI_CLI_HOME", home.to_owned()).join(".gemini");
    let pi = folder_named_by("PI_CODING_AGENT_DIR", home.join(".pi/agent"));

    let mut gemini_folders = folders_in(&gemini.join("tmp"));
    gemini_folders.retain(|folder| gemini_root(folder).is_some_and(|it| is_in_project(&it, root)));

    [
        HostFolders {
            host: "claude",
            folders: folders_named_after(&claude.join("projects"), root),
            heading: claude_heading,
        },
        HostFolders {
            host: "codex",
            folders: vec![codex.join("sessions")],
            heading: codex_heading,
        },
        HostFolders {
            host: "gemini",
            folders: gemini_folders.iter().map(|it| it.join("chats")).collect(),
            heading: gemini_heading,
        },
        HostFolders {
            host: "pi",
            folders: folders_named_after(&pi.join("sessions"), root),
            heading: pi_heading,
        },
    ]
}

fn folder_named_by(variable: &str, usual: PathBuf) -> PathBuf {
    let named = env::var_os(variable).filter(|value| !value.is_empty());
    named.map_or(usual, PathBuf::from)
}

fn folders_in(parent: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

/// Hosts name a folder after the path that they ran in, each with its own signs for the slashes.
/// So this may give too many, and a transcript must confirm whose it is.
fn folders_named_after(parent: &Path, root: &Path) -> Vec<PathBuf> {
    /// Claude Code shortens a long name.
    const COMPARED_CHARS: usize = 100;
    let letters = |name: &Path| -> String {
        let name = name.to_string_lossy();
        name.chars()
            .filter(char::is_ascii_alphanumeric)
            .take(COMPARED_CHARS)
            .collect()
    };

    let wanted = letters(root);
    let mut folders = folders_in(parent);
    folders.retain(|it| letters(it.file_name().unwrap_or_default().as_ref()).starts_with(&wanted));
    folders
}

/// The JSONL files in the folders, the latest first.
fn files_changed_since(folders: &[PathBuf], since: Timestamp) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for folder in folders {
        for name in disk::files_below(folder).unwrap_or_default() {
            let path = folder.join(&name);
            let changed = path.metadata().and_then(|file| file.modified());
            if name.ends_with(".jsonl")
                && let Ok(changed) = changed
            {
                files.push((Timestamp::from_system(changed), path));
            }
        }
    }

    files.retain(|(changed, _)| *changed > since);
    files.sort_by_key(|(changed, _)| Reverse(*changed));
    files.into_iter().map(|(_, path)| path).collect()
}

fn of_project(place: &HostFolders, path: PathBuf, root: &Path) -> Option<Found> {
    let mut head = Vec::new();
    let file = disk::open_regular(&path).ok()?;
    file.take(HEAD_BYTES).read_to_end(&mut head).ok()?;

    let mut rows = head.split(|byte| *byte == b'\n').filter_map(parse_row);
    let heading = rows.find_map(|row| (place.heading)(&row, &path))?;
    is_in_project(&heading.cwd, root).then_some(Found {
        host: place.host,
        session: heading.session,
        path,
    })
}

/// A worktree or a repository below the root is a project of its own.
fn is_in_project(cwd: &Path, root: &Path) -> bool {
    let cwd = dunce::canonicalize(cwd).unwrap_or_else(|_| cwd.to_owned());
    let mut below_the_root = cwd.ancestors().take_while(|folder| *folder != root);
    cwd.starts_with(root) && !below_the_root.any(|folder| folder.join(".git").exists())
}

fn heading(session: &Value, cwd: &Value) -> Option<Heading> {
    Some(Heading {
        session: session.as_str()?.to_owned(),
        cwd: cwd.as_str()?.into(),
    })
}

fn claude_heading(row: &Value, _: &Path) -> Option<Heading> {
    if row["isSidechain"] == true {
        return None;
    }
    heading(&row["sessionId"], &row["cwd"])
}

fn codex_heading(row: &Value, _: &Path) -> Option<Heading> {
    let meta = &row["payload"];
    // A subagent's source is an object, which names its parent.
    if row["type"] != "session_meta" || meta["source"].is_object() {
        return None;
    }
    heading(&meta["id"], &meta["cwd"])
}

fn gemini_heading(row: &Value, path: &Path) -> Option<Heading> {
    if row["kind"] == "subagent" {
        return None;
    }
    Some(Heading {
        session: row["sessionId"].as_str()?.to_owned(),
        cwd: gemini_root(path.parent()?.parent()?)?,
    })
}

fn gemini_root(folder: &Path) -> Option<PathBuf> {
    let bytes = disk::read_regular(&folder.join(".project_root")).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim().into())
}

fn pi_heading(row: &Value, _: &Path) -> Option<Heading> {
    if row["type"] != "session" {
        return None;
    }
    heading(&row["id"], &row["cwd"])
}
