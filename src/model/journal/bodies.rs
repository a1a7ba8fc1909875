//! The journal's events as they are stored, and what they do to the state.

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::cells::{FOLDER, by_id, journal_key};
use super::{Journal, JournalUpdate, Kept};
use crate::event::{Event, Hash, Timestamp};
use crate::model::handoff::Section;
use crate::model::items::{self, Held, ItemKind};
use crate::model::{Action, Concern, Mentions, Origin, REDACTED, Source, State, views};
use crate::text::names::file_stem;
use crate::text::{excerpt, is_blank};

/// The stage that a new journal is in.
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

/// Adds the items that the list lacks, apart from blank ones.
fn add_new(list: &mut Vec<String>, added: &[String]) {
    let mut items: IndexSet<_> = list.drain(..).collect();
    items.extend(added.iter().filter(|item| !is_blank(item)).cloned());
    list.extend(items);
}

fn replace_or_add<T: Clone>(list: &mut Vec<T>, added: &[T], is_same: impl Fn(&T, &T) -> bool) {
    for new in added {
        match list.iter_mut().find(|old| is_same(old, new)) {
            Some(old) => *old = new.clone(),
            None => list.push(new.clone()),
        }
    }
}

fn replace_if_given<T: Clone>(slot: &mut Option<T>, given: &Option<T>) {
    if given.is_some() {
        slot.clone_from(given);
    }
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
    fn change(&mut self, changes: &JournalUpdate) {
        // Every key is named, so that the compiler asks what a new one does.
        let JournalUpdate {
            status,
            current_stage,
            context_files,
            reference_files,
            exit_criteria,
            architecture,
            stories,
            priorities,
            contracts,
            adrs,
            files,
        } = changes;

        if let Some(status) = status {
            self.status = *status;
        }
        if let Some(stage) = current_stage {
            self.progress.current_stage.clone_from(stage);
        }

        add_new(&mut self.context_files, context_files);
        add_new(&mut self.reference_files, reference_files);
        add_new(&mut self.exit_criteria, exit_criteria);
        add_new(&mut self.stories, stories);
        add_new(&mut self.files, files);

        let known = &mut self.architecture;
        replace_if_given(&mut known.bounded_context, &architecture.bounded_context);
        replace_if_given(&mut known.module, &architecture.module);
        replace_if_given(&mut known.vertical_slice, &architecture.vertical_slice);

        let known = &mut self.priorities;
        replace_if_given(&mut known.rice_score, &priorities.rice_score);
        replace_if_given(&mut known.wsjf_score, &priorities.wsjf_score);
        replace_if_given(&mut known.release_slice, &priorities.release_slice);

        replace_or_add(&mut self.contracts, contracts, |old, new| {
            old.kind == new.kind && old.name == new.name
        });
        replace_or_add(&mut self.adrs, adrs, |old, new| old.id == new.id);
    }

    fn complete(&mut self, stage: &CompletedStage) {
        let progress = &mut self.progress;
        add_new(
            &mut progress.completed_stages,
            std::slice::from_ref(&stage.name),
        );

        let outputs = progress.outputs.entry(stage.name.clone()).or_default();
        add_new(outputs, &stage.outputs);
    }
}

impl JournalCreated {
    /// The journal as it is before this event's own changes.
    fn begin(&self, event: &Event) -> Kept {
        let mut journal = Journal {
            id: self.id.clone(),
            feature: event.feature().to_owned(),
            created: Origin::time_or_own(self.origin(), event).to_millis(),
            request: self.request.clone(),
            ..Journal::default()
        };
        journal.progress.current_stage = FIRST_STAGE.to_owned();

        Kept {
            hash: event.hash(),
            folder: file_stem(&self.folder),
            journal,
        }
    }
}

impl Action for JournalCreated {
    fn apply(&self, state: &mut State, event: &Event) {
        // The first event with this id begins the journal, and later ones are merged into it.
        let feature = event.feature();
        let began = state.update(by_id(&self.id).and(feature), |first| {
            let (_, hash) = first.get_or_insert((feature.to_owned(), event.hash()));
            *hash
        });

        state.update(journal_key(feature, began), |kept| {
            if began == event.hash() {
                *kept = self.begin(event);
            }
            let journal = &mut kept.journal;
            journal.change(&self.changes);
            for stage in &self.stages {
                journal.complete(stage);
            }
            replace_or_add(&mut journal.sections, &self.sections, Section::eq);
        });

        views::claim_name(state, event, FOLDER, &self.folder, &self.id);
        for (index, decision) in self.decisions.iter().enumerate() {
            decision.hold(state, event, index);
        }
    }

    fn describe(&self) -> String {
        let verb = match self.imported {
            Some(_) => "imported",
            None => "began",
        };
        format!("{verb} a journal: {}", excerpt(&self.request, 100))
    }

    fn blank(&mut self) {
        *self = Self {
            id: std::mem::take(&mut self.id),
            folder: std::mem::take(&mut self.folder),
            request: REDACTED.to_owned(),
            imported: self.imported.take(),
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
        let key = journal_key(event.feature(), self.journal);
        let Some(mut kept) = state.get(&key) else {
            return;
        };

        kept.journal.change(&self.changes);
        if let Some(stage) = &self.stage {
            kept.journal.complete(stage);
        }
        state.put(key, kept);
    }

    fn describe(&self) -> String {
        if let Some(stage) = &self.stage {
            let name = excerpt(&stage.name, 80);
            return format!("noted in the journal that \"{name}\" is complete");
        }
        if let Some(status) = self.changes.status {
            return format!("set the journal to {}", status.as_str());
        }
        if let [file] = &self.changes.files[..] {
            return format!("noted {} in the journal", excerpt(file, 120));
        }
        "updated the journal".to_owned()
    }

    fn blank(&mut self) {
        self.changes = JournalUpdate {
            status: self.changes.status,
            ..JournalUpdate::default()
        };
        self.stage = None;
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
    /// Makes it stand, as the decision at `index` among the event's.
    fn hold(&self, state: &mut State, event: &Event, index: usize) {
        let mut held = Held::new(event, ItemKind::Decision, index, &self.decision);
        if let Some(time) = self.time {
            held.item.time = time;
        }

        // A decision that stands already is replaced only to give it its reason.
        match &self.rationale {
            Some(rationale) if !is_blank(rationale) => {
                held.item.rationale = Some(rationale.clone());
                items::hold_anew(state, held, event);
            }
            _ => items::hold(state, held),
        }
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
