//! What `handoff.written` does to the state.

use super::{Field, HandoffMark, HandoffWritten, Status, branch_key, lists};
use crate::event::{Event, Order};
use crate::model::feature::{self, FeatureState};
use crate::model::items::{self, Held};
use crate::model::progress::{self, ProgressRow, StepStatus};
use crate::model::views::{self, Wanted};
use crate::model::{
    Action, Concern, Mentions, Origin, State, Step, StepKind, StepOutput, claim_key,
};
use crate::text::{counted, excerpt};

/// Handoffs that never name what they follow must not make each later one cost more.
const HEADS: usize = 16;

impl HandoffWritten {
    fn mark(&self, event: &Event, earlier: Option<&HandoffMark>) -> HandoffMark {
        let header = event.header();
        let time = self.time(event);
        let (clock, line) = match &self.imported {
            None => (
                header.clock,
                Some(branch_key(
                    header.branch.as_deref(),
                    header.worktree.as_deref(),
                )),
            ),
            // An import ranks by when it was first written, and stays above what it supersedes.
            Some(origin) => {
                let floor = earlier
                    .filter(|_| !self.historical)
                    .map_or(0, |earlier| earlier.rank.clock + 1);
                let clock = u64::try_from(time.micros())
                    .unwrap_or(0)
                    .min(header.clock)
                    .max(floor);
                (
                    clock,
                    origin.branch.clone().or_else(|| earlier?.line.clone()),
                )
            }
        };
        HandoffMark {
            feature: event.feature().to_owned(),
            rank: Order {
                clock,
                hash: event.hash(),
            },
            time,
            line,
            session: header.session.clone(),
            task: excerpt(&self.task, HandoffMark::TASK_CHARS),
            status: Status::of_stored(&self.status),
        }
    }

    /// Whether the real event, or a later one, has arrived since this stood in for it.
    fn is_superseded(&self, current: Option<&HandoffMark>) -> bool {
        let stand_in = self
            .imported
            .as_ref()
            .filter(|origin| origin.stands_in_for.is_some() && !self.historical);
        stand_in.zip(current).is_some_and(|(origin, current)| {
            origin.time.is_a_second_before(current.time)
                || Some(current.rank.hash) == origin.stands_in_for
        })
    }

    fn row(&self, event: &Event) -> ProgressRow {
        let parts = [
            (!self.accomplished.is_empty())
                .then(|| format!("{} accomplished", counted(self.accomplished.len(), "item"))),
            self.next_steps
                .first()
                .map(|step| format!("next: {}", step.chars().take(60).collect::<String>())),
            (!self.key_files.is_empty()).then(|| counted(self.key_files.len(), "file hint")),
        ];
        let message = parts.into_iter().flatten().collect::<Vec<_>>().join("; ");
        ProgressRow {
            timestamp: self.time(event).to_rfc3339_seconds(),
            plan_id: event.feature().to_owned(),
            step: "context-handoff".to_owned(),
            status: match Status::of_stored(&self.status) {
                Status::InProgress => StepStatus::Started,
                Status::Blocked => StepStatus::Failed,
                Status::Done => StepStatus::Done,
            },
            agent: event.header().actor.clone(),
            message: if message.is_empty() {
                "context handoff written".to_owned()
            } else {
                message
            },
        }
    }

    fn request_views(&self, state: &mut State, event: &Event, rank: Order) {
        if !self.historical {
            views::request(
                state,
                event,
                Wanted::Markdown,
                self.md_path.as_deref(),
                rank,
            );
        }
        if self.jsonl {
            views::request(state, event, Wanted::Jsonl, None, rank);
        }
        if let Some(path) = &self.jsonl_path {
            views::request(state, event, Wanted::Jsonl, Some(path), rank);
            lists::list_at(state, Some(path), rank);
        }
        if self.progress_row {
            let row = self.row(event);
            progress::add_row(
                state,
                event,
                if self.task == progress::BLANKED {
                    row.blanked()
                } else {
                    row
                },
            );
        }
    }
}

impl Action for HandoffWritten {
    fn apply(&self, state: &mut State, event: &Event) {
        let Some(feature) = feature::find(state, event.feature()) else {
            return;
        };
        let earlier = feature.handoff.as_ref();
        if self.is_superseded(earlier)
            || self
                .edit_key
                .is_some_and(|key| !claim_key(state, key, event))
        {
            return;
        }
        let mark = self.mark(event, earlier);
        lists::list_at(state, None, mark.rank);
        self.request_views(state, event, mark.rank);
        let made = self.files.iter().map(|file| &file.path).filter(|path| {
            self.artifacts
                .iter()
                .any(|hint| hint.replace('\\', "/").contains(*path))
        });
        crate::model::provenance::produced(state, event, made);
        for (field, kind) in Field::standing() {
            for (index, text) in self.list(field).iter().enumerate() {
                let mut held = Held::new(event, kind, index, text);
                held.item.time = mark.time;
                items::hold(state, held);
            }
        }
        if self.historical {
            return;
        }
        items::ask(state, event, None, &self.open_questions, mark.time);
        lists::list_as_current(state, &mark, earlier);
        feature::change(state, event, |feature| {
            if feature.ticket.is_none() {
                feature.state = if mark.status == Status::Done {
                    FeatureState::Closed
                } else {
                    FeatureState::Open
                };
            }
            feature.heads.retain(|head| !self.follows.contains(head));
            feature.heads.push(event.hash());
            feature
                .heads
                .drain(..feature.heads.len().saturating_sub(HEADS));
            feature.handoff = Some(mark);
        });
    }

    fn describe(&self) -> String {
        let verb = match (&self.imported, self.edit_key) {
            (Some(_), _) => "imported a handoff",
            (None, Some(_)) => "recorded a hand-written handoff",
            (None, None) => "wrote a handoff",
        };
        format!(
            "{verb} ({}): {}",
            excerpt(&self.status, 30),
            excerpt(&self.task, 100)
        )
    }

    fn blank(&mut self) {
        self.task = progress::BLANKED.to_owned();
        self.status = Status::of_stored(&self.status).as_str().to_owned();
        for &field in Field::ALL {
            self.list_mut(field).clear();
        }
        self.notes.clear();
        self.sections.clear();
        self.files.clear();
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
            outputs: StepOutput::all_of(&self.files),
        })
    }

    fn origin(&self) -> Option<&Origin> {
        self.imported.as_ref()
    }
}
