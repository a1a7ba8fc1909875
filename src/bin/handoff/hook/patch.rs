//! The files that an `apply_patch` touches.

const HEADINGS: [&str; 4] = [
    "*** Add File:",
    "*** Update File:",
    "*** Delete File:",
    "*** Move to:",
];

/// Hosts accept a heading with space around it, so this does too.
pub fn patched_paths(patch: &str) -> Vec<String> {
    let paths = patch.lines().filter_map(|line| {
        HEADINGS
            .iter()
            .find_map(|heading| line.trim_start().strip_prefix(heading))
    });
    paths
        .map(|path| path.trim().to_owned())
        .filter(|path| !path.is_empty())
        .collect()
}
