//! The journal's events as they are stored, and what they do to the state.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::{FOLDER, by_id, journals};
use super::{Journal, JournalUpdate, Kept};
use crate::event::{Event, Hash, Timestamp};
use crate::model::handoff::Section;
use crate::model::items::{self, Held, ItemKind};
use crate::model::{Action, Concern, Mentions, Origin, Source, State, views};
use crate::text::names::file_stem;
use crate::text::{excerpt, is_blank};

const FIRST_STAGE: &str = "Stage 0: Context Loading";

/// A stage that a journal notes as complete.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CompletedStage {
    /// Its name.
    pub name: String,
    /// What it produced.
    #[serde(default)]
    pub outputs: Vec<String>,
}

/// A journal was begun. One with the same id is merged into the earlier.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct JournalCreated {
    /// The name by which commands know it.
    pub id: String,
    /// The name of its view's folder.
    pub folder: String,
    /// What was asked for.
    pub request: String,
    /// What else it starts with.
    #[serde(default)]
    pub changes: JournalUpdate,
    /// For an imported journal, its completed stages.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stages: Vec<CompletedStage>,
    /// For an imported journal, its decisions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub decisions: Vec<DecisionMade>,
    /// For an imported journal, parts that fit no other key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sections: Vec<Section>,
    /// The document that it was read from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// Present if the journal was made elsewhere.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported: Option<Origin>,
}

/// A journal was added to.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct JournalUpdated {
    /// The event that began it.
    pub journal: Hash,
    /// What changed.
    #[serde(default)]
    pub changes: JournalUpdate,
    /// A stage that is now complete.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage: Option<CompletedStage>,
}

/// A decision joined those that stand for the feature.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct DecisionMade {
    /// What was decided.
    pub decision: String,
    /// Why.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rationale: Option<String>,
    /// For an imported decision, when it was made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
}

fn add_new(list: &mut Vec<String>, added: &[String]) {
    let all: indexmap::IndexSet<_> = list
        .drain(..)
        .chain(added.iter().filter(|item| !is_blank(item)).cloned())
        .collect();
    list.extend(all);
}

fn replace_or_add<T: Clone>(list: &mut Vec<T>, added: &[T], is_same: impl Fn(&T, &T) -> bool) {
    for new in added {
        match list.iter_mut().find(|old| is_same(old, new)) {
            Some(old) => *old = new.clone(),
            None => list.push(new.clone()),
        }
    }
}

fn replace<T: Clone>(slot: &mut Option<T>, given: &Option<T>) {
    *slot = given.clone().or(slot.take());
}

impl JournalUpdate {
    fn mentions(&self) -> Mentions {
        let contracts = self.contracts.iter().flat_map(|contract| &contract.path);
        let adrs = self.adrs.iter().flat_map(|adr| &adr.path);
        Mentions::none()
            .paths(&self.context_files)
            .paths(&self.reference_files)
            .paths(contracts)
            .paths(adrs)
            .paths(&self.files)
    }
}

impl Journal {
    fn change(&mut self, changes: &JournalUpdate, stages: &[CompletedStage]) {
        self.status = changes.status.unwrap_or(self.status);
        changes
            .current_stage
            .iter()
            .for_each(|stage| self.progress.current_stage.clone_from(stage));
        add_new(&mut self.context_files, &changes.context_files);
        add_new(&mut self.reference_files, &changes.reference_files);
        add_new(&mut self.exit_criteria, &changes.exit_criteria);
        add_new(&mut self.stories, &changes.stories);
        add_new(&mut self.files, &changes.files);
        replace(
            &mut self.architecture.bounded_context,
            &changes.architecture.bounded_context,
        );
        replace(&mut self.architecture.module, &changes.architecture.module);
        replace(
            &mut self.architecture.vertical_slice,
            &changes.architecture.vertical_slice,
        );
        replace(
            &mut self.priorities.rice_score,
            &changes.priorities.rice_score,
        );
        replace(
            &mut self.priorities.wsjf_score,
            &changes.priorities.wsjf_score,
        );
        replace(
            &mut self.priorities.release_slice,
            &changes.priorities.release_slice,
        );
        replace_or_add(&mut self.contracts, &changes.contracts, |old, new| {
            (&old.kind, &old.name) == (&new.kind, &new.name)
        });
        replace_or_add(&mut self.adrs, &changes.adrs, |old, new| old.id == new.id);
        for stage in stages {
            add_new(
                &mut self.progress.completed_stages,
                std::slice::from_ref(&stage.name),
            );
            add_new(
                self.progress.outputs.entry(stage.name.clone()).or_default(),
                &stage.outputs,
            );
        }
    }
}

impl Action for JournalCreated {
    fn apply(&self, state: &mut State, event: &Event) {
        let feature = event.feature();
        let first = state.update(by_id(&self.id).and(feature), |first| {
            first.get_or_insert((feature.to_owned(), event.hash())).1
        });
        let created = self
            .imported
            .as_ref()
            .map_or(event.header().time, |origin| origin.time);
        state.update(
            journals().and(feature).and(&first.to_string()),
            |kept: &mut Kept| {
                if first == event.hash() {
                    (kept.hash, kept.folder) = (first, file_stem(&self.folder));
                    kept.journal = Journal {
                        id: self.id.clone(),
                        feature: feature.to_owned(),
                        created: created.to_millis(),
                        request: self.request.clone(),
                        ..Journal::default()
                    };
                    kept.journal.progress.current_stage = FIRST_STAGE.to_owned();
                }
                kept.journal.change(&self.changes, &self.stages);
                replace_or_add(&mut kept.journal.sections, &self.sections, |old, new| {
                    old == new
                });
            },
        );
        views::claim_name(state, event, FOLDER, &self.folder, &self.id);
        self.decisions
            .iter()
            .enumerate()
            .for_each(|(index, decision)| decision.hold(state, event, index));
    }

    fn describe(&self) -> String {
        format!(
            "{} a journal: {}",
            if self.imported.is_some() {
                "imported"
            } else {
                "began"
            },
            excerpt(&self.request, 100)
        )
    }

    fn blank(&mut self) {
        let Self {
            id,
            folder,
            imported,
            ..
        } = std::mem::take(self);
        *self = Self {
            id,
            folder,
            imported,
            request: "(redacted)".to_owned(),
            ..Self::default()
        };
    }

    fn mentions(&self) -> Mentions {
        let outputs = self.stages.iter().flat_map(|stage| &stage.outputs);
        self.changes
            .mentions()
            .paths(outputs)
            .source(self.source.as_ref())
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }

    fn origin(&self) -> Option<&Origin> {
        self.imported.as_ref()
    }
}

impl Action for JournalUpdated {
    fn apply(&self, state: &mut State, event: &Event) {
        let key = journals()
            .and(event.feature())
            .and(&self.journal.to_string());
        if let Some(mut kept) = state.get(&key) {
            kept.journal.change(&self.changes, self.stage.as_slice());
            state.put(key, kept);
        }
    }

    fn describe(&self) -> String {
        match (&self.stage, &self.changes.files[..], self.changes.status) {
            (Some(stage), ..) => format!(
                "noted in the journal that \"{}\" is complete",
                excerpt(&stage.name, 80)
            ),
            (_, _, Some(status)) => format!("set the journal to {}", status.as_str()),
            (_, [file], _) => format!("noted {} in the journal", excerpt(file, 120)),
            _ => "updated the journal".to_owned(),
        }
    }

    fn blank(&mut self) {
        (self.changes, self.stage) = (
            JournalUpdate {
                status: self.changes.status,
                ..JournalUpdate::default()
            },
            None,
        );
    }

    fn mentions(&self) -> Mentions {
        let outputs = self.stage.iter().flat_map(|stage| &stage.outputs);
        self.changes.mentions().paths(outputs)
    }

    fn bears_on() -> &'static [Concern] {
        &[]
    }
}

impl DecisionMade {
    fn hold(&self, state: &mut State, event: &Event, index: usize) {
        let mut held = Held::new(event, ItemKind::Decision, index, &self.decision);
        held.item.time = self.time.unwrap_or(held.item.time);
        held.item.rationale = self
            .rationale
            .clone()
            .filter(|rationale| !is_blank(rationale));
        // A decision that stands already gains its reason.
        if held.item.rationale.is_some() {
            items::release_same(state, &held, event);
        }
        items::hold(state, held);
    }
}

impl Action for DecisionMade {
    fn apply(&self, state: &mut State, event: &Event) {
        self.hold(state, event, 0);
    }

    fn describe(&self) -> String {
        format!("decided: {}", excerpt(&self.decision, 100))
    }

    fn blank(&mut self) {
        *self = Self::default();
    }

    fn mentions(&self) -> Mentions {
        Mentions::none()
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Handoff]
    }
}
