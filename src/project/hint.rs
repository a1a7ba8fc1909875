//! Settles which reading of a hint is its path, by looking at the project.

use std::ops::Range;

use super::Project;
use crate::text::hint::readings;

pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '{', '['])
}

impl Project {
    /// Where in the hint its path is. A reading that names something in the project wins.
    pub fn path_span(&self, hint: &str, exists: impl Fn(&str) -> bool) -> Option<Range<usize>> {
        let mut readings = readings(hint);
        readings.retain(|span| span.len() < 1024 && !hint[span.clone()].contains("://"));
        let found = readings.iter().find(|span| exists(&hint[(*span).clone()]));
        found
            .or(readings
                .first()
                .filter(|_| !hint.trim_start_matches(['`', '<', ' ']).starts_with("http")))
            .cloned()
    }

    /// The path that a recorded hint names, from the root.
    pub fn hinted_path(&self, hint: &str) -> Option<String> {
        let from_root = |path: &str| self.relative(&self.root, path);
        from_root(
            &hint[self.path_span(hint, |path| {
                from_root(path).is_some_and(|path| self.root.join(path).exists())
            })?],
        )
    }

    /// The path that a newly written hint names, from the root. If the hint gave it from elsewhere,
    /// the hint is rewritten, so that it holds wherever it is read.
    pub fn anchor_hint(&self, hint: &mut String) -> Option<String> {
        let span = self.path_span(hint, |path| {
            self.locate(path)
                .is_some_and(|path| self.root.join(path).exists())
        })?;
        let written = &hint[span.clone()];
        let path = self.locate(written)?;
        if std::path::Path::new(written).is_absolute()
            || self.relative(&self.root, written).as_ref() != Some(&path)
        {
            let slash = if written.ends_with('/') { "/" } else { "" };
            hint.replace_range(span, &format!("{path}{slash}"));
        }
        Some(path)
    }
}
