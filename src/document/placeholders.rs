//! Words and marks that our own views hold, and that are nobody's text when they are read back.

use crate::text::escape;

pub const NONE: &str = "*(none)*";
pub const NO_HINTS: &str = "*(no hints recorded)*";
pub const UNTITLED: &str = "(untitled)";
/// Marks a section whose heading would otherwise be read as one of ours.
pub const KEPT: &str = "<!-- kept -->";

/// The heading that a section was recorded with, given the one that it has in our view.
pub(super) fn recorded_heading(rendered: &str) -> String {
    if rendered == UNTITLED {
        return String::new();
    }

    let heading = rendered.strip_suffix(KEPT).map_or(rendered, str::trim_end);
    escape::unreference(heading)
}

/// Stands in a brief for a step that asked for a merge which has happened since.
pub const MERGED_STEP: &str = "(done: the branch was merged)";
