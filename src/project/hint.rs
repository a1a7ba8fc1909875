//! Settles which reading of a hint is its path, by looking at the project.

use std::ops::Range;
use std::path::Path;

use super::Project;
use crate::text::hint::readings;

/// A reading of this length or more is prose, not a path.
const PATH_BYTES: usize = 1024;

pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '{', '['])
}

impl Project {
    /// Where in the hint its path is. A reading that names something in the project wins.
    pub fn path_span(&self, hint: &str, exists: impl Fn(&str) -> bool) -> Option<Range<usize>> {
        let mut readings = readings(hint);
        readings.retain(|span| span.len() < PATH_BYTES && !hint[span.clone()].contains("://"));

        for span in &readings {
            if exists(&hint[span.clone()]) {
                return Some(span.clone());
            }
        }

        let is_a_link = hint.trim_start_matches(['`', '<', ' ']).starts_with("http");
        if is_a_link {
            return None;
        }
        readings.into_iter().next()
    }

    /// The path that a recorded hint names, from the root.
    pub fn hinted_path(&self, hint: &str) -> Option<String> {
        let exists = |path: &str| {
            self.relative(&self.root, path)
                .is_some_and(|path| self.root.join(path).exists())
        };

        let span = self.path_span(hint, exists)?;
        self.relative(&self.root, &hint[span])
    }

    /// The path that a newly written hint names, from the root. If the hint gave it from elsewhere,
    /// the hint is rewritten, so that it holds wherever it is read.
    pub fn anchor_hint(&self, hint: &mut String) -> Option<String> {
        let exists = |path: &str| {
            self.locate(path)
                .is_some_and(|path| self.root.join(path).exists())
        };
        let span = self.path_span(hint, exists)?;
        let written = &hint[span.clone()];
        let path = self.locate(written)?;

        let is_from_root = !Path::new(written).is_absolute()
            && self.relative(&self.root, written).as_ref() == Some(&path);
        if !is_from_root {
            let slash = if written.ends_with('/') { "/" } else { "" };
            hint.replace_range(span, &format!("{path}{slash}"));
        }
        Some(path)
    }
}
