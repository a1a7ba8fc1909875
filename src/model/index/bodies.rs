//! The index's events as they are stored, and what they do to the state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FOLDER, Head, Metadata, Output, agents_key, heads, listings_key, outputs_key};
use crate::event::{Event, Hash, Timestamp};
use crate::model::handoff::FileHash;
use crate::model::{
    Action, Concern, Mentions, Origin, Source, State, Step, StepKind, StepOutput, provenance, views,
};
use crate::text::names::file_stem;
use crate::text::{counted, excerpt};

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

/// Changes the index, which is made if its own event has not arrived.
fn change(
    state: &mut State,
    event: &Event,
    file: &str,
    time: Timestamp,
    change: impl FnOnce(&mut Head),
) {
    let feature = event.feature();
    let claimed = state.update(heads().and(feature), |head| {
        let is_new = head.feature.is_empty();
        if is_new {
            *head = Head {
                feature: feature.to_owned(),
                file: file_stem(if file.is_empty() { feature } else { file }),
                created: time,
                ..Head::default()
            };
        }
        head.updated = head.updated.max(time);
        change(head);
        is_new.then(|| head.file.clone())
    });
    claimed
        .iter()
        .for_each(|file| views::claim_name(state, event, FOLDER, file, feature));
}

/// Adds the `position`-th agent's outputs of this event.
fn add_work(
    state: &mut State,
    event: &Event,
    position: usize,
    name: &str,
    metadata: &Metadata,
    time: Timestamp,
    outputs: Vec<Output>,
) {
    let feature = event.feature();
    state.update(agents_key(feature).and(name), |agent| {
        if agent.name.is_empty() {
            (agent.name, agent.first) = (name.to_owned(), (event.order(), position));
        }
        // An imported index may be older than what the agent has said here.
        let mut older = metadata.clone();
        if time < agent.updated && position > 0 {
            std::mem::swap(&mut older, &mut agent.metadata);
        }
        agent.metadata.merge(&older);
        agent.updated = agent.updated.max(time);
    });
    for (number, output) in (0..)
        .zip(outputs)
        .filter(|(_, output)| !output.path.is_empty())
    {
        let (order, number) = state.update(listings_key(feature, &output.path), |listings| {
            *listings
                .entry(name.to_owned())
                .or_insert((event.order(), number))
        });
        let key = outputs_key(feature, name).order(order).number(number);
        if position == 0 || state.get(&key).is_none() {
            state.put(key, output);
        }
    }
}

/// Lists what a stage or a dispatch produced under its role, making the index if need be.
pub fn add_files_of(
    state: &mut State,
    event: &Event,
    index_file: &str,
    role: &str,
    files: &[FileHash],
) {
    if !files.is_empty() {
        let (time, outputs) = (
            event.header().time,
            files.iter().map(|file| Output {
                path: file.path.clone(),
                hash: Some(file.hash),
            }),
        );
        provenance::produced(state, event, files.iter().map(|file| &file.path));
        change(state, event, index_file, time, |_| {});
        add_work(
            state,
            event,
            0,
            role,
            &Metadata::default(),
            time,
            outputs.collect(),
        );
    }
}

fn add_files(head: &mut Head, context_files: &[String], reference_files: &[String]) {
    head.context_files.extend(context_files.iter().cloned());
    head.reference_files.extend(reference_files.iter().cloned());
}

impl Action for IndexCreated {
    fn apply(&self, state: &mut State, event: &Event) {
        let time = self
            .imported
            .as_ref()
            .map_or(event.header().time, |origin| origin.time);
        change(state, event, &self.file, time, |head| {
            head.created = head.created.min(self.created.unwrap_or(time));
            add_files(head, &self.context_files, &self.reference_files);
        });
        for (position, work) in (1..).zip(&self.agents) {
            let outputs = work
                .outputs
                .iter()
                .map(|path| Output {
                    path: path.clone(),
                    hash: None,
                })
                .collect();
            add_work(
                state,
                event,
                position,
                &work.agent,
                &work.metadata,
                work.time,
                outputs,
            );
        }
    }

    fn describe(&self) -> String {
        let verb = if self.imported.is_some() {
            "imported"
        } else {
            "created"
        };
        format!(
            "{verb} the context index with {}",
            counted(
                self.context_files.len() + self.reference_files.len(),
                "file"
            )
        )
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
        let time = event.header().time;
        provenance::produced(state, event, [&self.path]);
        change(state, event, "", time, |_| {});
        add_work(
            state,
            event,
            0,
            &self.agent,
            &self.metadata,
            time,
            vec![Output {
                path: self.path.clone(),
                hash: self.content_hash,
            }],
        );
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
        change(state, event, "", event.header().time, |head| {
            add_files(head, &self.context_files, &self.reference_files)
        });
    }

    fn describe(&self) -> String {
        format!(
            "added {} to the context index",
            counted(
                self.context_files.len() + self.reference_files.len(),
                "file"
            )
        )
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
        change(state, event, "", event.header().time, |head| {
            head.context_files.shift_remove(&self.path);
            head.reference_files.shift_remove(&self.path);
        });
        let key = listings_key(event.feature(), &self.path);
        for (agent, (order, number)) in state.get(&key).unwrap_or_default() {
            state.remove(
                outputs_key(event.feature(), &agent)
                    .order(order)
                    .number(number),
            );
        }
        state.remove(key);
    }

    fn describe(&self) -> String {
        format!(
            "removed {} from the context index",
            excerpt(&self.path, 120)
        )
    }

    fn blank(&mut self) {}

    fn mentions(&self) -> Mentions {
        Mentions::none().path(&self.path)
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}
