//! The words that stand in where a name is missing or has been removed.

/// What an actor or a session is called when nobody says.
pub const UNKNOWN: &str = "unknown";

/// What a redaction leaves in place of a task, a title or the name of a step.
pub const REDACTED: &str = "(redacted)";
