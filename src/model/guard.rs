//! The one guard: which paths a running stage or a dispatched agent may read and write.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What an agent wants to do with a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Access {
    /// Read it.
    Read,
    /// Create, change, move or delete it.
    Write,
}

/// The guard's answer.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Permission {
    /// Whether the access may go ahead.
    pub allowed: bool,
    /// The path, with `..` and symlinks resolved; from the project's top if it lies inside.
    pub path: String,
    /// Why not, and what would allow it.
    pub reason: Option<String>,
}

/// A path that is asked about.
#[derive(Clone)]
pub struct Target {
    /// Where it really leads: from the project's top, or absolute if it lies outside.
    pub real: String,
    pub is_inside: bool,
    /// As it was spelled, before symlinks were followed.
    pub spelled: Option<String>,
    /// Whether it is in the ledger's store or git's folder.
    pub is_reserved: bool,
}

impl Target {
    /// A plain path from the project's top, such as git lists.
    pub fn inside(path: &str) -> Self {
        Self {
            real: path.to_owned(),
            is_inside: true,
            spelled: None,
            is_reserved: false,
        }
    }

    pub fn permission(self, refusal: Option<String>) -> Permission {
        Permission {
            allowed: refusal.is_none(),
            path: self.real,
            reason: refusal,
        }
    }

    pub fn is_covered_by(&self, patterns: &[String]) -> bool {
        self.is_inside && patterns.iter().any(|pattern| covers(pattern, &self.real))
    }

    /// The first pattern that covers it by either spelling, and in any letter case where file
    /// systems ignore that. It errs towards a match, and so is for patterns that deny.
    fn first_match<'a>(&self, patterns: &'a [String]) -> Option<&'a String> {
        let spellings = self.spelled.iter().chain([&self.real]);
        let spellings: Vec<_> = spellings.map(|path| fold_case(path)).collect();

        patterns.iter().find(|pattern| {
            let pattern = fold_case(pattern);
            spellings.iter().any(|path| covers(&pattern, path))
        })
    }
}

/// The usual file systems ignore letter case everywhere but on Linux.
fn fold_case(text: &str) -> String {
    if cfg!(target_os = "linux") {
        text.to_owned()
    } else {
        text.to_lowercase()
    }
}

/// Whether a file, a folder or a glob takes in the path. `src/lib` does not cover `src/library`.
pub fn covers(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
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
    let Some(glob) = compile_glob(pattern) else {
        return false;
    };

    // A glob that matches a folder covers all that is in it.
    Path::new(path).ancestors().any(|part| glob.is_match(part))
}

/// `None` for a malformed glob, which covers only what it names literally.
fn compile_glob(pattern: &str) -> Option<GlobMatcher> {
    // As in an ignore file, a glob with no slash matches at any depth.
    let anywhere = if pattern.contains('/') { "" } else { "**/" };
    let glob = GlobBuilder::new(&format!("{anywhere}{pattern}"))
        .literal_separator(true)
        .build();

    Some(glob.ok()?.compile_matcher())
}

/// Where an agent may write.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct WriteRules {
    /// Its own files, which it may always write.
    pub own: Vec<String>,
    /// Files, folders and globs that it may write, unless they are denied.
    pub allowed: Vec<String>,
    /// Files, folders and globs that it may not write.
    pub denied: Vec<String>,
}

impl WriteRules {
    /// Why the write is refused, as the rest of a sentence about the path.
    pub fn refusal(&self, target: &Target) -> Option<String> {
        if target.is_reserved {
            return Some("is in the ledger's store or git's folder".to_owned());
        }
        if !target.is_inside {
            return Some("is outside the project".to_owned());
        }
        if target.is_covered_by(&self.own) {
            return None;
        }

        if let Some(pattern) = target.first_match(&self.denied) {
            if *pattern == target.real {
                return Some("must not be changed".to_owned());
            }
            return Some(format!("is under {pattern}, which must not be changed"));
        }

        if target.is_covered_by(&self.allowed) {
            return None;
        }
        let allowed = self.allowed.join(", ");
        Some(format!("is outside the writable paths ({allowed})"))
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
