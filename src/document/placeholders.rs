//! Words and marks that our own views hold, and that are nobody's text when they are read back.

pub const NONE: &str = "*(none)*";
pub const NO_HINTS: &str = "*(no hints recorded)*";
pub const UNTITLED: &str = "(untitled)";
/// Marks a section whose heading would otherwise be read as one of ours.
pub const KEPT: &str = "<!-- kept -->";
