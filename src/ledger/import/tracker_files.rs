//! Finding and reading the files in which other trackers keep their tickets.

use std::io::Read;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crate::disk;
use crate::document::trackers::Tracked;
use crate::document::trackers::backlog_md::{self, TaskFile};
use crate::error::{Error, IoContext, Result};
use crate::project::notes::files_below;
use crate::text::decode::{decode, read_document, read_optional_document};

/// A tracker keeps all its tickets in one file, which may be far larger than a note.
const TRACKER_BYTES: u64 = 128 << 20;
/// Where Backlog.md keeps its folder.
pub const BACKLOG_MD_FOLDERS: [&str; 2] = ["backlog", ".backlog"];

/// The text of a tracker's one file.
pub fn read_whole(name: &str, reader: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    let mut limited = reader.take(TRACKER_BYTES + 1);
    limited
        .read_to_end(&mut bytes)
        .doing("read", Path::new(name))?;

    if bytes.len() as u64 > TRACKER_BYTES {
        let cause = format!("{name} is over the limit of 128 MiB");
        return Err(Error::refused(cause, "export only the open tickets"));
    }
    decode(name, &bytes)
}

/// The one file that holds the tickets, if this is the folder of beads or of Task Master.
pub fn file_in_trackers_folder(dir: &Path) -> Option<PathBuf> {
    let names: &[&str] = match dir.file_name()?.to_str()? {
        ".beads" => &["issues.jsonl", "beads.jsonl"],
        ".taskmaster" => &["tasks/tasks.json"],
        _ => return None,
    };
    names.iter().map(|it| dir.join(it)).find(|it| it.is_file())
}

/// The top of Backlog.md's folder, if this is that or its `tasks`.
pub fn backlog_md_folder(dir: &Path) -> Option<PathBuf> {
    let top = if dir.ends_with("tasks") {
        dir.parent()?
    } else {
        dir
    };

    let is_a_task = |path: &PathBuf| read_file(path).is_ok_and(|it| backlog_md::is_task(&it));
    let files = task_files(top);
    files.iter().take(3).any(is_a_task).then(|| top.to_owned())
}

fn task_files(top: &Path) -> Vec<PathBuf> {
    let mut files = files_below(&top.join("tasks"), &["md"]);
    files.extend(files_below(&top.join("completed"), &["md"]));
    files
}

fn read_file(path: &Path) -> Result<String> {
    let file = disk::open_regular(path).doing("read", path)?;
    read_document(&path.display().to_string(), file)
}

pub fn read_backlog_md(top: &Path) -> Tracked {
    let mut files = Vec::new();
    let mut unreadable = Vec::new();

    for path in task_files(top) {
        let inner = path.strip_prefix(top).unwrap_or(&path);
        match read_file(&path) {
            Ok(text) => files.push(TaskFile {
                name: inner.to_string_lossy().replace(MAIN_SEPARATOR, "/"),
                is_completed: inner.starts_with("completed"),
                text,
            }),
            Err(error) => unreadable.push(error.to_string()),
        }
    }

    let places = [top.join("config.yml"), top.join("../backlog.config.yml")];
    let read = |path: &PathBuf| read_optional_document("its config", path).ok()?;
    let config = places.iter().find_map(read).unwrap_or_default();

    let mut tracked = backlog_md::read(&files, &config);
    tracked.problems.extend(unreadable);
    tracked
}
