//! The index's events as they are stored, and what they do to the state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Metadata;
use super::cells::{Output, listings_key, outputs_key};
use super::update::{Work, add_outputs, add_work, change_head};
use crate::event::{Event, Hash, Timestamp};
use crate::model::{Action, Concern, Mentions, Origin, Source, State, Step, StepKind, StepOutput};
use crate::text::{counted, excerpt};

/// The `file` of an event that gives the view no name, so that a new index is named after its
/// feature.
const UNNAMED: &str = "";

/// A feature got a context index. If it has one already, the two are merged.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct IndexCreated {
    /// The view's name, without its folder and extension.
    #[serde(default)]
    pub file: String,
    /// Standards and guides.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub context_files: Vec<String>,
    /// Existing code to look at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reference_files: Vec<String>,
    /// For an imported index, the work that it listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub agents: Vec<ImportedAgent>,
    /// For an imported index, when it was made; `imported.time` is when it last changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created: Option<Timestamp>,
    /// The document that it was read from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// Present if the index was made elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported: Option<Origin>,
}

/// One agent's part of an imported index.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ImportedAgent {
    /// The agent.
    pub agent: String,
    /// Its files.
    pub outputs: Vec<String>,
    /// What it said of them.
    pub metadata: Metadata,
    /// When it last added one.
    pub time: Timestamp,
}

/// An agent produced a file.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct OutputAdded {
    /// The agent.
    pub agent: String,
    /// The file.
    pub path: String,
    /// The hash of its content with CRLF read as LF, if it existed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub content_hash: Option<Hash>,
    /// Merged into the agent's metadata, key by key.
    #[serde(default, skip_serializing_if = "Metadata::is_empty")]
    pub metadata: Metadata,
}

/// An index got more files.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct FilesAdded {
    /// Standards and guides.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub context_files: Vec<String>,
    /// Existing code to look at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reference_files: Vec<String>,
}

/// A path left all of an index's lists.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct PathRemoved {
    /// The path.
    pub path: String,
}

impl Action for IndexCreated {
    fn apply(&self, state: &mut State, event: &Event) {
        let time = Origin::time_or_own(self.origin(), event);
        change_head(state, event, &self.file, time, |head| {
            head.created = head.created.min(self.created.unwrap_or(time));
            head.add_files(&self.context_files, &self.reference_files);
        });

        for (position, listed) in (1..).zip(&self.agents) {
            let outputs = listed.outputs.iter().map(|path| Output {
                path: path.clone(),
                hash: None,
            });
            let work = Work {
                agent: &listed.agent,
                metadata: &listed.metadata,
                time: listed.time,
                outputs: outputs.collect(),
                imported_at: Some(position),
            };
            add_work(state, event, work);
        }
    }

    fn describe(&self) -> String {
        let verb = match self.imported {
            Some(_) => "imported",
            None => "created",
        };
        let count = self.context_files.len() + self.reference_files.len();
        format!("{verb} the context index with {}", counted(count, "file"))
    }

    fn blank(&mut self) {
        *self = Self {
            file: std::mem::take(&mut self.file),
            created: self.created,
            imported: self.imported.take(),
            ..Self::default()
        };
    }

    fn mentions(&self) -> Mentions {
        let mut mentions = Mentions::none()
            .paths(&self.context_files)
            .paths(&self.reference_files);
        for work in &self.agents {
            mentions = mentions.role(&work.agent).paths(&work.outputs);
        }
        mentions.source(self.source.as_ref())
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }

    fn origin(&self) -> Option<&Origin> {
        self.imported.as_ref()
    }
}

impl Action for OutputAdded {
    fn apply(&self, state: &mut State, event: &Event) {
        let output = Output {
            path: self.path.clone(),
            hash: self.content_hash,
        };
        let work = Work {
            agent: &self.agent,
            metadata: &self.metadata,
            time: event.header().time,
            outputs: vec![output],
            imported_at: None,
        };
        add_outputs(state, event, UNNAMED, work);
    }

    fn describe(&self) -> String {
        format!("added {}'s output {}", self.agent, excerpt(&self.path, 120))
    }

    fn blank(&mut self) {
        self.metadata = Metadata::default();
    }

    fn mentions(&self) -> Mentions {
        Mentions::none().role(&self.agent).path(&self.path)
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }

    fn step(&self, _event: &Event) -> Option<Step> {
        let output = StepOutput {
            path: self.path.clone(),
            hash: self.content_hash,
        };
        Some(Step {
            kind: StepKind::IndexOutput,
            role: self.agent.clone(),
            outputs: vec![output],
        })
    }
}

impl Action for FilesAdded {
    fn apply(&self, state: &mut State, event: &Event) {
        change_head(state, event, UNNAMED, event.header().time, |head| {
            head.add_files(&self.context_files, &self.reference_files);
        });
    }

    fn describe(&self) -> String {
        let count = self.context_files.len() + self.reference_files.len();
        format!("added {} to the context index", counted(count, "file"))
    }

    fn blank(&mut self) {
        self.context_files.clear();
        self.reference_files.clear();
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
            .paths(&self.context_files)
            .paths(&self.reference_files)
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

impl Action for PathRemoved {
    fn apply(&self, state: &mut State, event: &Event) {
        change_head(state, event, UNNAMED, event.header().time, |head| {
            head.context_files.shift_remove(&self.path);
            head.reference_files.shift_remove(&self.path);
        });

        let listings = listings_key(event.feature(), &self.path);
        for (agent, (order, number)) in state.get(&listings).unwrap_or_default() {
            let outputs = outputs_key(event.feature(), &agent);
            state.remove(outputs.order(order).number(number));
        }
        state.remove(listings);
    }

    fn describe(&self) -> String {
        let path = excerpt(&self.path, 120);
        format!("removed {path} from the context index")
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none().path(&self.path)
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}
