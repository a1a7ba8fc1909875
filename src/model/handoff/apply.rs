//! What `handoff.written` does to the state.

use super::{Field, FileHash, HandoffMark, HandoffWritten, Status, branch_key, lists, notes};
use crate::event::{Event, Order, Timestamp};
use crate::model::feature::{self, Feature, FeatureState};
use crate::model::items::{self, Held, ItemKind};
use crate::model::progress::{self, ProgressRow, StepStatus};
use crate::model::views::{self, Wanted};
use crate::model::{
    Action, Concern, Mentions, Origin, REDACTED, State, Step, StepKind, StepOutput, claim_key,
    provenance, undo,
};
use crate::text::{counted, excerpt};

/// The most heads that a feature keeps. Without a limit, handoffs that never name what they follow
/// would make each later one cost more.
const MOST_HEADS: usize = 16;

/// How much of the first next step a row of the progress table quotes.
const NEXT_STEP_CHARS: usize = 60;

impl HandoffWritten {
    fn mark(&self, event: &Event, earlier: Option<&HandoffMark>) -> HandoffMark {
        let header = event.header();
        let clock = match &self.imported {
            Some(origin) => self.clock_of_import(origin, event, earlier),
            None => header.clock,
        };

        let status = Status::of_stored(&self.status);
        HandoffMark {
            feature: event.feature().to_owned(),
            rank: Order {
                clock,
                hash: event.hash(),
            },
            time: Origin::time_or_own(self.origin(), event),
            branch_key: self.branch_to_list_on(event, earlier),
            session: header.session.clone(),
            task: excerpt(&self.task, HandoffMark::TASK_CHARS),
            task_hash: HandoffMark::hash_of_long_task(&self.task),
            status,
            is_held_up: status == Status::Blocked || !self.list(Field::Blockers).is_empty(),
        }
    }

    /// The key of its branch. An import that names none stays on that of the `earlier` handoff.
    fn branch_to_list_on(&self, event: &Event, earlier: Option<&HandoffMark>) -> Option<String> {
        let Some(origin) = &self.imported else {
            let header = event.header();
            return Some(branch_key(
                header.branch.as_deref(),
                header.worktree.as_deref(),
            ));
        };

        match &origin.branch {
            Some(branch) => Some(branch.clone()),
            None => earlier?.branch_key.clone(),
        }
    }

    /// An import ranks by when it was first written, but never later than its own event, and
    /// always above the handoff that it supersedes.
    fn clock_of_import(
        &self,
        origin: &Origin,
        event: &Event,
        earlier: Option<&HandoffMark>,
    ) -> u64 {
        let written = u64::try_from(origin.time.micros()).unwrap_or(0);
        let clock = written.min(event.header().clock);
        match earlier {
            Some(earlier) if !self.historical => clock.max(earlier.rank.clock + 1),
            _ => clock,
        }
    }

    /// Whether this was read from a view of an event that had not arrived, and that event or a
    /// later one is now the `current` handoff.
    fn is_superseded(&self, current: &HandoffMark) -> bool {
        let Some(origin) = &self.imported else {
            return false;
        };
        let Some(real_event) = origin.stands_in_for else {
            return false;
        };
        if self.historical {
            return false;
        }
        current.rank.hash == real_event || origin.time.is_a_second_before(current.time)
    }

    /// The handoff's row in the progress table.
    fn row(&self, event: &Event, time: Timestamp) -> ProgressRow {
        let status = match Status::of_stored(&self.status) {
            Status::InProgress => StepStatus::Started,
            Status::Blocked => StepStatus::Failed,
            Status::Done => StepStatus::Done,
        };
        let row = ProgressRow {
            timestamp: time.to_rfc3339_seconds(),
            plan_id: event.feature().to_owned(),
            step: "context-handoff".to_owned(),
            status,
            agent: event.header().actor.clone(),
            message: self.row_message(),
        };

        if self.task == REDACTED {
            row.blanked()
        } else {
            row
        }
    }

    fn row_message(&self) -> String {
        let mut parts = Vec::new();
        if !self.accomplished.is_empty() {
            let items = counted(self.accomplished.len(), "item");
            parts.push(format!("{items} accomplished"));
        }
        if let Some(step) = self.next_steps.first() {
            let start: String = step.chars().take(NEXT_STEP_CHARS).collect();
            parts.push(format!("next: {start}"));
        }
        if !self.key_files.is_empty() {
            parts.push(counted(self.key_files.len(), "file hint"));
        }

        if parts.is_empty() {
            return "context handoff written".to_owned();
        }
        parts.join("; ")
    }

    fn request_views(&self, state: &mut State, event: &Event, mark: &HandoffMark) {
        let rank = mark.rank;
        if !self.historical {
            let path = self.md_path.as_deref();
            views::request(state, event, Wanted::Markdown, path, rank);
        }
        if self.jsonl {
            views::request(state, event, Wanted::Jsonl, None, rank);
        }
        if let Some(path) = &self.jsonl_path {
            views::request(state, event, Wanted::Jsonl, Some(path), rank);
            lists::add_to_timeline(state, Some(path), rank);
        }
        if self.progress_row {
            progress::add_row(state, event, self.row(event, mark.time));
        }
    }

    /// Its hashed files; none for a note, since whoever imports one has not made those files.
    fn files_of_its_writer(&self) -> &[FileHash] {
        match self.note() {
            Some(_) => &[],
            None => &self.files,
        }
    }

    /// The hashed files that it names as artifacts. The others were only hints at what to read.
    fn produced_paths(&self) -> impl Iterator<Item = &String> {
        let is_artifact = |path: &str| {
            let mut hints = self.artifacts.iter();
            hints.any(|hint| hint.replace('\\', "/").contains(path))
        };
        let paths = self.files_of_its_writer().iter().map(|file| &file.path);
        paths.filter(move |path| is_artifact(path))
    }

    fn hold_standing_items(&self, state: &mut State, event: &Event, time: Timestamp) {
        for (field, kind) in Field::standing() {
            for (index, text) in self.list(field).iter().enumerate() {
                let mut held = Held::new(event, kind, index, text);
                held.item.time = time;
                items::hold(state, held);
            }
        }
    }

    /// Its questions, with a blank for each that it merely carries and that was settled on another
    /// machine meanwhile. A blank asks nothing, and leaves the others their ids.
    fn unsettled_questions(&self, state: &State, feature: &str) -> Vec<String> {
        let mut questions = self.open_questions.clone();
        if self.carried.is_empty() || questions.is_empty() {
            return questions;
        }

        let open = items::all(state, ItemKind::Question, feature, None);
        for (position, question) in (1..).zip(&mut questions) {
            if self.carries(Field::OpenQuestions, position)
                && !open.iter().any(|item| item.text == *question)
                && items::is_settled(state, feature, question)
            {
                question.clear();
            }
        }
        questions
    }

    fn become_current(&self, feature: &mut Feature, mark: HandoffMark) {
        // A feature in the backlog opens and closes with its ticket, whatever a handoff says.
        if feature.ticket.is_none() {
            feature.state = match mark.status {
                Status::Done => FeatureState::Closed,
                Status::InProgress | Status::Blocked => FeatureState::Open,
            };
        }

        feature.heads.retain(|head| !self.follows.contains(head));
        feature.heads.push(mark.rank.hash);
        let excess = feature.heads.len().saturating_sub(MOST_HEADS);
        feature.heads.drain(..excess);

        feature.handoff = Some(mark);
    }
}

impl Action for HandoffWritten {
    fn apply(&self, state: &mut State, event: &Event) {
        let Some(feature) = feature::find(state, event.feature()) else {
            return;
        };
        let earlier = feature.handoff.as_ref();
        if earlier.is_some_and(|current| self.is_superseded(current)) {
            return;
        }
        // An edit of a view counts once, however many machines record it.
        if let Some(key) = self.edit_key
            && !claim_key(state, key, event)
        {
            return;
        }

        let mark = self.mark(event, earlier);
        lists::add_to_timeline(state, None, mark.rank);
        self.request_views(state, event, &mark);
        notes::watch(state, event, self);
        provenance::produced(state, event, self.produced_paths());
        items::end_and_revive(state, event, &self.ends, &self.revives);
        self.hold_standing_items(state, event, mark.time);
        if self.historical {
            return;
        }

        let questions = self.unsettled_questions(state, event.feature());
        items::ask(state, event, None, &questions, mark.time);
        lists::list_as_current(state, &mark, earlier);
        if let Some(undone) = self.undoes {
            undo::note_undone(state, undone, event);
            if let Some(earlier) = earlier.filter(|earlier| earlier.rank.hash == undone) {
                lists::unlist(state, earlier);
            }
        }
        feature::change(state, event, |feature| self.become_current(feature, mark));
    }

    fn describe(&self) -> String {
        if let Some(undone) = self.undoes {
            let task = excerpt(&self.task, 100);
            return format!("took back handoff {}: {task}", undone.short());
        }

        let verb = match (&self.imported, self.edit_key) {
            (Some(_), _) => "imported a handoff",
            (None, Some(_)) => "recorded a hand-written handoff",
            (None, None) => "wrote a handoff",
        };
        let status = excerpt(&self.status, 30);
        format!("{verb} ({status}): {}", excerpt(&self.task, 100))
    }

    fn blank(&mut self) {
        self.task = REDACTED.to_owned();
        self.status = Status::of_stored(&self.status).as_str().to_owned();
        for &field in Field::ALL {
            self.list_mut(field).clear();
        }
        self.notes.clear();
        self.sections.clear();
        self.carried.clear();
        self.files.clear();
        self.found = None;
        self.source = None;
    }

    fn mentions(&self) -> Mentions {
        let mut mentions = Mentions::none();
        for hint in Field::paths().flat_map(|field| self.list(field)) {
            mentions = mentions.hint(hint);
        }
        mentions.files(&self.files).source(self.source.as_ref())
    }

    fn bears_on() -> &'static [Concern] {
        &[Concern::Handoff]
    }

    fn step(&self, event: &Event) -> Option<Step> {
        Some(Step {
            kind: StepKind::Handoff,
            role: event.header().actor.clone(),
            outputs: StepOutput::all_of(self.files_of_its_writer()),
        })
    }

    fn origin(&self) -> Option<&Origin> {
        self.imported.as_ref()
    }
}
