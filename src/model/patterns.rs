//! Matches paths against files, folders and globs.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

/// A file, a folder or a glob. Compiling a glob takes far longer than matching it, so that is done
/// once at most, and only when a path cannot be told by its first letters.
pub struct Pattern<'a> {
    text: Cow<'a, str>,
    glob: OnceCell<Option<GlobMatcher>>,
}

impl<'a> Pattern<'a> {
    pub fn new(text: impl Into<Cow<'a, str>>) -> Self {
        Self {
            text: text.into(),
            glob: OnceCell::new(),
        }
    }

    /// Whether the pattern takes in the path. `src/lib` does not cover `src/library`.
    pub fn covers(&self, path: &str) -> bool {
        let pattern = self.text.trim_start_matches("./").trim_end_matches('/');
        if matches!(pattern, "" | "." | "*" | "**") {
            return true;
        }

        // Tried for a glob too, since a real folder can have a name such as `[id]`.
        if let Some(rest) = path.strip_prefix(pattern)
            && (rest.is_empty() || rest.starts_with('/'))
        {
            return true;
        }

        let Some(wildcard) = pattern.find(['*', '?', '[', '{']) else {
            return false;
        };
        if pattern.contains('/') && !path.starts_with(&pattern[..wildcard]) {
            return false;
        }

        // A malformed glob covers only what it names literally.
        let Some(glob) = self.glob.get_or_init(|| compile_glob(pattern).ok()) else {
            return false;
        };

        // A glob that matches a folder covers all that is in it.
        Path::new(path).ancestors().any(|part| glob.is_match(part))
    }
}

/// What is wrong with a pattern that is a malformed glob.
pub fn fault_of(pattern: &str) -> Option<String> {
    let error = GlobBuilder::new(pattern).build().err()?;
    Some(error.kind().to_string())
}

pub(super) fn compile_glob(pattern: &str) -> Result<GlobMatcher, globset::Error> {
    // As in an ignore file, a glob with no slash matches at any depth.
    let anywhere = if pattern.contains('/') { "" } else { "**/" };
    let glob = GlobBuilder::new(&format!("{anywhere}{pattern}"))
        .literal_separator(true)
        .build()?;

    Ok(glob.compile_matcher())
}

/// Matches a single path. To match many, keep a [`Pattern`].
pub fn covers(pattern: &str, path: &str) -> bool {
    Pattern::new(pattern).covers(path)
}

pub struct Patterns<'a>(Vec<Pattern<'a>>);

impl<'a> Patterns<'a> {
    pub fn new(texts: impl IntoIterator<Item = &'a String>) -> Self {
        Self(texts.into_iter().map(Pattern::new).collect())
    }

    /// Whether any of them takes in the path.
    pub fn cover(&self, path: &str) -> bool {
        self.0.iter().any(|pattern| pattern.covers(path))
    }
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn a_pattern_covers_whole_names() {
        for (pattern, path) in [
            ("src/lib", "src/lib/a.ts"),
            ("./src/", "src"),
            ("*.env", "a/b.env"),
            ("db/*", "db/x/y"),
            ("app/[id]", "app/[id]/page.tsx"),
        ] {
            assert!(covers(pattern, path), "{pattern} {path}");
        }
        for (pattern, path) in [
            ("src/lib", "src/library"),
            ("src/*.rs", "src/a/b.rs"),
            ("src/a", "src"),
        ] {
            assert!(!covers(pattern, path), "{pattern} {path}");
        }
    }
}
