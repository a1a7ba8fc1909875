//! `handoff.written` as it is stored.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Field, Section};
use crate::event::{Event, Hash, Timestamp};
use crate::model::items::ItemRef;
use crate::model::{FileHash, NoteOrigin, Origin, Source, UNKNOWN};

/// Items that were last said at one time.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CarriedOver {
    /// When they were said.
    pub time: Timestamp,
    /// The handoff that said them. It is given where one of them is a check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<Hash>,
    /// Their positions, from 1, under the key of each list. In `notes`, paragraphs are counted.
    pub items: BTreeMap<String, Vec<u32>>,
}

/// Declares the stored body with a key for each [`Field`], and the way from a field to its key.
macro_rules! handoff_body {
    ($($(#[$doc:meta])* $field:ident => $name:ident,)*) => {
        /// An agent left a handoff.
        #[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
        pub struct HandoffWritten {
            /// The whole task, in a line.
            pub task: String,
            /// `in_progress`, `blocked` or `done`. Any other word counts as in progress.
            pub status: String,
            $(
                $(#[$doc])*
                #[serde(default, skip_serializing_if = "Vec::is_empty")]
                pub $name: Vec<String>,
            )*
            /// Free-form context.
            #[serde(default, skip_serializing_if = "String::is_empty")]
            pub notes: String,
            /// Parts that fit no other key, in order.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub sections: Vec<Section>,
            /// The feature's handoffs that this one supersedes.
            #[serde(default)]
            pub follows: Vec<Hash>,
            /// The items that were kept from earlier handoffs, and not said again.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub carried: Vec<CarriedOver>,
            /// Standing items that it ends, before it adds its own.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub ends: Vec<ItemRef>,
            /// Ended items that stand again.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub revives: Vec<ItemRef>,
            /// The handoff that this one takes back.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub undoes: Option<Hash>,
            /// What the key files, key folders and artifacts held.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub files: Vec<FileHash>,
            #[doc = "The grep patterns and symbols that the code was seen to hold. Absent if \
                nobody looked."]
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub found: Option<Vec<String>>,
            /// True if the handoff also has a row in the progress table.
            #[serde(default, skip_serializing_if = "std::ops::Not::not")]
            pub progress_row: bool,
            /// Where it was rendered, if not at the configured path.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub md_path: Option<String>,
            /// True if the JSONL view was being kept at its configured path.
            #[serde(default, skip_serializing_if = "std::ops::Not::not")]
            pub jsonl: bool,
            /// Another JSONL file that it was appended to.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub jsonl_path: Option<String>,
            /// The document that it was read from.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub source: Option<Source>,
            #[doc = "For a view that was edited by hand, the key of the edited text, so that it \
                is recorded once."]
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub edit_key: Option<Hash>,
            /// Present if the handoff was made elsewhere.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub imported: Option<Origin>,
            /// True for an import older than the feature's handoff, which therefore stays current.
            #[serde(default, skip_serializing_if = "std::ops::Not::not")]
            pub historical: bool,
        }

        impl HandoffWritten {
            pub fn list(&self, field: Field) -> &Vec<String> {
                match field { $(Field::$field => &self.$name,)* }
            }

            pub fn list_mut(&mut self, field: Field) -> &mut Vec<String> {
                match field { $(Field::$field => &mut self.$name,)* }
            }
        }
    };
}

handoff_body! {
    /// What was finished.
    Accomplished => accomplished,
    /// What is partly done.
    InProgress => in_progress,
    /// What to do next, in order.
    NextSteps => next_steps,
    /// Files to read first, each with an optional reason.
    KeyFiles => key_files,
    /// Folders worth exploring.
    KeyDirs => key_dirs,
    /// Patterns to search for.
    GrepPatterns => grep_patterns,
    /// Names in the code to look up.
    Symbols => symbols,
    /// Questions; they replace those of the feature's earlier handoff.
    OpenQuestions => open_questions,
    /// Files created or changed.
    Artifacts => artifacts,
    /// Decisions added to those that stand for the feature.
    Decisions => decisions,
    /// Constraints added to those that stand for the feature.
    Constraints => constraints,
    /// Dead ends added to those that stand for the feature.
    FailedApproaches => failed_approaches,
    /// What stops the work.
    Blockers => blockers,
    /// How the work was, or can be, checked.
    Verification => verification,
}

/// A handoff with the event that holds it.
#[derive(Debug, Clone)]
pub struct RecordedHandoff {
    pub event: Event,
    pub body: HandoffWritten,
}

impl RecordedHandoff {
    /// When it was first written.
    pub fn time(&self) -> Timestamp {
        Origin::time_or_own(self.body.imported.as_ref(), &self.event)
    }

    /// Whether this is an import of the very handoff that `other` holds. Older tools write each
    /// handoff twice, as Markdown and to the JSONL file, and we read the JSONL file first.
    pub fn is_twin_of(&self, other: &HandoffWritten, its_time: Option<Timestamp>) -> bool {
        self.body.imported.is_some()
            && its_time == Some(self.time())
            && self.body.says_the_same(other)
    }

    /// Who first wrote it.
    pub fn actor(&self) -> Option<&str> {
        match &self.body.imported {
            Some(origin) => origin.actor.as_deref(),
            None => Some(&self.event.header().actor),
        }
    }

    /// Who first wrote it, for people to read: with git's user and the host if they are known.
    pub fn who(&self) -> Option<String> {
        match &self.body.imported {
            Some(origin) => origin.actor.clone().filter(|actor| actor != UNKNOWN),
            None => self.event.header().who(),
        }
    }

    /// The session that first wrote it.
    pub fn session(&self) -> Option<&str> {
        match &self.body.imported {
            Some(origin) => origin.session.as_deref(),
            None => self.event.header().session.as_deref(),
        }
    }

    /// The branch that it was first written on.
    pub fn branch(&self) -> Option<&str> {
        match &self.body.imported {
            Some(origin) => origin.branch.as_deref(),
            None => self.event.header().branch.as_deref(),
        }
    }

    /// The commit that it was first written at.
    pub fn commit(&self) -> Option<&str> {
        match &self.body.imported {
            Some(origin) => origin.commit.as_deref(),
            None => self.event.header().commit.as_deref(),
        }
    }
}

impl HandoffWritten {
    /// What was seen of its file, if it was imported from a note.
    pub fn note(&self) -> Option<NoteOrigin> {
        self.imported.as_ref()?.note
    }

    fn says_the_same(&self, other: &Self) -> bool {
        let has_same_list = |(field, _)| self.list(field) == other.list(field);
        self.passes_on_the_same(other) && Field::standing().all(has_same_list)
    }

    /// Whether the two are alike, short of the standing items that they add.
    pub fn passes_on_the_same(&self, other: &Self) -> bool {
        let has_same_list = |field| self.list(field) == other.list(field);
        self.task == other.task
            && self.status == other.status
            && self.notes == other.notes
            && self.sections == other.sections
            && Field::passed_on().all(has_same_list)
    }

    /// The items of all its lists.
    pub fn items(&self) -> impl Iterator<Item = &String> {
        Field::ALL.iter().flat_map(|&field| self.list(field))
    }
}
