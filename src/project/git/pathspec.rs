//! Names paths to git so that it takes no character in them for a wildcard.

/// With these flags, git reads the [`literal_pathspecs`] from its input, where any number fit.
pub const PATHSPECS_FROM_STDIN: [&str; 2] = ["--pathspec-from-file=-", "--pathspec-file-nul"];

pub fn literal_pathspec(path: &str) -> String {
    format!(":(literal){path}")
}

/// The input for a command that has the flags [`PATHSPECS_FROM_STDIN`].
pub fn literal_pathspecs<'a>(paths: impl IntoIterator<Item = &'a String>) -> String {
    paths
        .into_iter()
        .map(|path| literal_pathspec(path) + "\0")
        .collect()
}
