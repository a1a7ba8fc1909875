//! The table of a handoff's lists.
//!
//! To add a list, add a row here. The compiler then asks for its place in the two shapes that name
//! each list: the stored `HandoffWritten` and the public `Handoff`. It cannot ask for the brief's
//! template, the JSONL view, the headings that an import knows, or the SDKs.

use serde::{Deserialize, Serialize};

use crate::model::items::ItemKind;

/// What the items of a list are, which decides how they are read, checked and kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldKind {
    /// Sentences, which the feature's next handoff replaces.
    Prose,
    /// Sentences that stand for the feature, as items of this kind, until they are forgotten.
    Standing(ItemKind),
    /// A path, which a reason may follow.
    Path,
    /// Text to be found in the code exactly as it is written.
    Code,
    /// Commands and their results, mixed with prose.
    Check,
}

struct Row {
    key: &'static str,
    flag: &'static str,
    title: &'static str,
    kind: FieldKind,
}

/// Declares [`Field`], the list of its variants and their rows, so that none can be left out.
macro_rules! fields {
    ($($(#[$doc:meta])* $variant:ident $row:tt)*) => {
        /// One of a handoff's lists.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Field {
            $($(#[$doc])* $variant,)*
        }

        impl Field {
            /// Every list, in the order in which a handoff is stored. A later release may add more.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            fn row(self) -> Row {
                match self {
                    $(Self::$variant => Row $row,)*
                }
            }
        }
    };
}

fields! {
    /// What was finished.
    Accomplished {
        key: "accomplished",
        flag: "accomplished",
        title: "Accomplished",
        kind: FieldKind::Prose,
    }

    /// What is partly done.
    InProgress {
        key: "in_progress",
        flag: "in-progress",
        title: "In progress",
        kind: FieldKind::Prose,
    }

    /// What to do next, in order.
    NextSteps {
        key: "next_steps",
        flag: "next-steps",
        title: "Next steps",
        kind: FieldKind::Prose,
    }

    /// Files to read first, each with an optional reason after a dash.
    KeyFiles {
        key: "key_files",
        flag: "key-files",
        title: "Key files",
        kind: FieldKind::Path,
    }

    /// Folders worth exploring.
    KeyDirs {
        key: "key_dirs",
        flag: "key-dirs",
        title: "Key directories",
        kind: FieldKind::Path,
    }

    /// Patterns to search for.
    GrepPatterns {
        key: "grep_patterns",
        flag: "grep",
        title: "Grep patterns",
        kind: FieldKind::Code,
    }

    /// Names in the code to look up.
    Symbols {
        key: "symbols",
        flag: "symbols",
        title: "Key symbols",
        kind: FieldKind::Code,
    }

    /// What nobody has settled yet.
    OpenQuestions {
        key: "open_questions",
        flag: "open-questions",
        title: "Open questions",
        kind: FieldKind::Prose,
    }

    /// Files created or changed.
    Artifacts {
        key: "artifacts",
        flag: "artifacts",
        title: "Artifacts",
        kind: FieldKind::Path,
    }

    /// Choices made. They stand for the feature until they are forgotten.
    Decisions {
        key: "decisions",
        flag: "decisions",
        title: "Decisions",
        kind: FieldKind::Standing(ItemKind::Decision),
    }

    /// Rules to keep. They stand for the feature until they are forgotten.
    Constraints {
        key: "constraints",
        flag: "constraints",
        title: "Constraints",
        kind: FieldKind::Standing(ItemKind::Constraint),
    }

    /// Dead ends. They stand for the feature until they are forgotten.
    FailedApproaches {
        key: "failed_approaches",
        flag: "failed-approaches",
        title: "Failed approaches",
        kind: FieldKind::Standing(ItemKind::FailedApproach),
    }

    /// What stops the work.
    Blockers {
        key: "blockers",
        flag: "blockers",
        title: "Blockers",
        kind: FieldKind::Prose,
    }

    /// How the work was, or can be, checked.
    Verification {
        key: "verification",
        flag: "verification",
        title: "Verification",
        kind: FieldKind::Check,
    }
}

impl Field {
    /// The lists of what is still to be dealt with.
    pub(crate) const OPEN_WORK: [Self; 4] = [
        Self::NextSteps,
        Self::InProgress,
        Self::OpenQuestions,
        Self::Blockers,
    ];

    /// The list's key in a stored handoff, such as `next_steps`.
    pub fn key(self) -> &'static str {
        self.row().key
    }

    /// The flag of `handoff write` that sets the list, without its leading dashes, such as
    /// `next-steps`.
    pub fn flag(self) -> &'static str {
        self.row().flag
    }

    /// What the list is called in a brief, such as `Next steps`.
    pub fn title(self) -> &'static str {
        self.row().title
    }

    pub(crate) fn kind(self) -> FieldKind {
        self.row().kind
    }

    /// The lists whose items start with a path.
    pub(crate) fn paths() -> impl Iterator<Item = Self> {
        let fields = Self::ALL.iter().copied();
        fields.filter(|field| field.kind() == FieldKind::Path)
    }

    /// The lists that go from handoff to handoff. Standing items need no repeating, and repeating
    /// them would revive the forgotten ones.
    pub(crate) fn passed_on() -> impl Iterator<Item = Self> {
        let fields = Self::ALL.iter().copied();
        fields.filter(|field| !matches!(field.kind(), FieldKind::Standing(_)))
    }

    /// The lists whose items stand for the feature, each with the kind of item that it makes.
    pub(crate) fn standing() -> impl Iterator<Item = (Self, ItemKind)> {
        Self::ALL.iter().filter_map(|&field| match field.kind() {
            FieldKind::Standing(kind) => Some((field, kind)),
            _ => None,
        })
    }
}
