//! Our share of one file, and how it is put in or taken out.

use super::json::{self, Entry};
use super::{mark, text};

const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, Copy)]
pub enum Goal {
    Install,
    Remove,
}

pub struct Part {
    /// The file's path from the set-up's root, or absolute.
    pub path: String,
    /// Whether the file is rightly outside that root.
    pub may_lie_outside: bool,
    content: Content,
}

pub enum Content {
    /// Entries among the user's own JSON settings.
    Json(Vec<Entry>),
    /// Our MCP server in Codex's TOML settings.
    CodexServer,
    /// A block of patterns that git ignores.
    IgnoreBlock(text::Block, Vec<String>),
    /// A whole file with our [mark], which we keep up to date until the user edits it.
    Marked(String),
    /// A whole file that we write once, and that is the project's own once it is edited.
    Starter(String),
}

impl Part {
    pub fn new(path: impl Into<String>, content: Content) -> Self {
        Self {
            path: path.into(),
            may_lie_outside: false,
            content,
        }
    }

    /// What the file must hold to reach the goal, or why we cannot edit it. `None` stands for no
    /// file, both before and after.
    pub fn edited(&self, before: Option<&str>, goal: Goal) -> Result<Option<String>, String> {
        let whole = before.unwrap_or_default();
        let old = whole.trim_start_matches(BYTE_ORDER_MARK);

        let new = match (&self.content, goal) {
            (Content::Json(entries), Goal::Install) => json::with_entries(old, entries)?,
            (Content::Json(entries), Goal::Remove) => json::without_entries(old, entries)?,
            (Content::CodexServer, Goal::Install) => text::with_codex_server(old)?,
            (Content::CodexServer, Goal::Remove) => text::without_codex_server(old)?,
            (Content::IgnoreBlock(block, lines), Goal::Install) => {
                text::with_ignore_block(old, *block, lines)
            }
            (Content::IgnoreBlock(block, _), Goal::Remove) => {
                text::with_ignore_block(old, *block, &[])
            }
            (Content::Marked(ours), _) => {
                return Ok(edited_whole(before, ours, goal, mark::is_unedited(old)));
            }
            (Content::Starter(ours), _) => {
                return Ok(edited_whole(before, ours, goal, is_same_text(whole, ours)));
            }
        };

        if new == old {
            return Ok(before.map(str::to_owned));
        }
        if new.trim().is_empty() {
            return Ok(None);
        }
        let byte_order_mark = whole.strip_suffix(old).unwrap_or_default();
        Ok(Some(format!("{byte_order_mark}{new}")))
    }
}

/// As [`Part::edited`], for a file of which we would write all.
fn edited_whole(before: Option<&str>, ours: &str, goal: Goal, is_unedited: bool) -> Option<String> {
    match (before, goal) {
        (Some(theirs), _) if !is_unedited => Some(theirs.to_owned()),
        (Some(current), Goal::Install) if is_same_text(current, ours) => Some(current.to_owned()),
        (_, Goal::Install) => Some(ours.to_owned()),
        (_, Goal::Remove) => None,
    }
}

/// A byte order mark and line ends make no difference, since an editor or git may change them.
fn is_same_text(found: &str, ours: &str) -> bool {
    found.trim_start_matches(BYTE_ORDER_MARK).replace('\r', "") == ours
}
