//! The one guard: which paths a running stage or a dispatched agent may read and write.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use super::patterns::covers;
use super::patterns::{Pattern, Patterns};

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

    pub fn is_covered_by(&self, patterns: &Patterns) -> bool {
        self.is_inside && patterns.cover(&self.real)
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
    /// Readies the rules to be asked about any number of paths.
    pub fn checker(&self) -> WriteChecker<'_> {
        let denied = self.denied.iter().map(|text| Pattern::new(fold_case(text)));
        WriteChecker {
            rules: self,
            own: Patterns::new(&self.own),
            allowed: Patterns::new(&self.allowed),
            denied: denied.collect(),
        }
    }
}

pub struct WriteChecker<'a> {
    rules: &'a WriteRules,
    own: Patterns<'a>,
    allowed: Patterns<'a>,
    /// In the order of the rules, with their letter case folded.
    denied: Vec<Pattern<'a>>,
}

impl WriteChecker<'_> {
    /// Whether a plain path from the project's top may be written.
    pub fn allows(&self, path: &str) -> bool {
        self.refusal(&Target::inside(path)).is_none()
    }

    /// The first denied pattern that covers the target by either spelling, and in any letter case
    /// where file systems ignore that.
    fn denial(&self, target: &Target) -> Option<&String> {
        let mut spellings = vec![fold_case(&target.real)];
        if let Some(spelled) = &target.spelled {
            spellings.push(fold_case(spelled));
        }

        let covers_target = |pattern: &Pattern| spellings.iter().any(|path| pattern.covers(path));
        let position = self.denied.iter().position(covers_target)?;
        self.rules.denied.get(position)
    }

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

        if let Some(pattern) = self.denial(target) {
            if *pattern == target.real {
                return Some("must not be changed".to_owned());
            }
            return Some(format!("is under {pattern}, which must not be changed"));
        }

        if target.is_covered_by(&self.allowed) {
            return None;
        }
        let allowed = self.rules.allowed.join(", ");
        Some(format!("is outside the writable paths ({allowed})"))
    }
}
