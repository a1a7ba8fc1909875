//! The files that an `apply_patch` touches.

const HEADINGS: [&str; 4] = [
    "*** Add File:",
    "*** Update File:",
    "*** Delete File:",
    "*** Move to:",
];

pub fn patched_paths(patch: &str) -> Vec<String> {
    patch
        .lines()
        .filter_map(path_in_heading)
        .filter(|path| !path.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Hosts accept a heading with space around it, so this does too.
fn path_in_heading(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let path = HEADINGS
        .iter()
        .find_map(|heading| line.strip_prefix(heading))?;
    Some(path.trim())
}
