//! Whether a pattern or symbol matched when its handoff was written. Only then can it be lost.

use std::path::Path;

use super::check::Check;
use super::query::{Query, files_that_quote};

/// How many of a commit's files are read to see whose member a name is.
const FILES_READ: usize = 20;

/// Whether the handoff's commit shows a match. It knows nothing of what was uncommitted, so a
/// `false` proves nothing.
pub fn matches_in_commit(check: &Check, query: &Query) -> bool {
    let Some(commit) = check.commit() else {
        return false;
    };
    let quoting = files_that_quote(check.project, &check.handoff.body);
    let quotes_the_handoff = |path: &str| {
        quoting
            .iter()
            .any(|place| Path::new(path).starts_with(place))
    };

    let mut paths = files_with(check, commit, "--fixed-strings", query.text());
    if query.is_regex() {
        // Git's Perl syntax is nearest to ours, but not every git has it.
        paths.extend(files_with(check, commit, "--perl-regexp", query.text()));
        paths.extend(files_with(check, commit, "--extended-regexp", query.text()));
    }
    paths.retain(|path| query.applies_to(path) && !quotes_the_handoff(path));

    // The files that the handoff names are the likeliest.
    let files = &check.handoff.body.files;
    paths.sort_by_key(|path| !files.iter().any(|file| file.path == *path));

    paths.iter().take(FILES_READ).any(|path| {
        let text = check.file_at(commit, path);
        text.is_some_and(|text| query.matches_file(path, &text))
    })
}

fn files_with(check: &Check, commit: &str, syntax: &str, text: &str) -> Vec<String> {
    let flags = ["grep", "-l", "-I", "-z", "--no-color", "--no-full-name"];
    let arguments = [&flags[..], &[syntax, "-e", text, commit, "--"]].concat();
    let listing = check.git(&arguments).unwrap_or_default();

    listing
        .split('\0')
        .filter_map(|entry| entry.split_once(':'))
        .map(|(_commit, path)| path.to_owned())
        .collect()
}
