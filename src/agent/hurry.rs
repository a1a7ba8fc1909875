//! What a hook can still say when its time is up.

use super::moment::{HookAgent, Moment};
use crate::error::Result;
use crate::event::Event;
use crate::ledger::Ledger;
use crate::model::correction::EventRedacted;
use crate::model::handoff::{Handoff, HandoffWritten, RecordedHandoff};
use crate::model::items::ItemForgotten;
use crate::model::lifecycle::{FeatureAbandoned, FeatureClosed};
use crate::model::ticket::FeatureCompleted;
use crate::model::undo::ActionUndone;
use crate::model::{Body, body_of};
use crate::prompt::brief;
use crate::query::resume::{Resume, as_recorded};

/// How much of the end of each of the log's files is searched for a handoff, in turn.
const SEARCHED_BYTES: [u64; 2] = [1 << 20, 16 << 20];

/// After one of these, only the whole history can tell what is left of its feature's handoffs.
const TAKING_BACK: [&str; 6] = [
    ActionUndone::TYPE,
    EventRedacted::TYPE,
    FeatureAbandoned::TYPE,
    FeatureClosed::TYPE,
    FeatureCompleted::TYPE,
    ItemForgotten::TYPE,
];

/// Why a hook did not finish in time, and what it can tell the agent all the same.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LateAnswer {
    /// The cause, as the rest of a sentence.
    pub cause: String,
    /// At the start of a session, a brief that was not checked against the files.
    pub brief: Option<String>,
}

impl Ledger {
    /// For when [`on_hook`](Self::on_hook) is taking too long on another thread. It takes no lock, and
    /// does not look at the working tree.
    pub fn late_answer(&self, moment: &Moment, agent: &HookAgent) -> LateAnswer {
        let unindexed = self.store.percent_unindexed();
        let cause = match unindexed {
            Some(percent) => {
                format!("its cache is being rebuilt, and still lacks {percent}% of the log")
            }
            None => "it was waiting for git, the disk or the ledger's lock".to_owned(),
        };

        let wants_a_brief = moment.is_a_start() && agent.id.is_none() && agent.stage.is_none();
        let brief = match unindexed {
            _ if !wants_a_brief => None,
            Some(_) => self.brief_from_the_logs_end(agent).ok().flatten(),
            None => self.unchecked_brief(agent).ok().flatten(),
        };
        LateAnswer { cause, brief }
    }

    fn unchecked_brief(&self, agent: &HookAgent) -> Result<Option<String>> {
        let mut request = Resume::new().bounded(true).check(false);
        if let Some(feature) = &agent.feature {
            request = request.feature(feature);
        }

        let resumed = self.inspect_again(|cx| as_recorded(cx, &request))?;
        resumed
            .map(|resumed| self.brief(&resumed, Some(Self::BRIEF_BYTES)))
            .transpose()
    }

    /// The latest handoff as it was written, without what stands from earlier ones.
    fn brief_from_the_logs_end(&self, agent: &HookAgent) -> Result<Option<String>> {
        let branch = self.project.checked_out().branch;

        for bytes in SEARCHED_BYTES {
            let mut handoffs = standing_handoffs(self.store.last_events(bytes)?);
            if let Some(feature) = &agent.feature {
                handoffs.retain(|it| it.event.feature() == feature);
            }

            let mut latest_first = handoffs.iter().rev();
            let here = latest_first.find(|it| it.event.header().branch == branch);
            if let Some(recorded) = here.or(handoffs.last()) {
                let text = brief::timeless(&self.templates(), &Handoff::as_written(recorded))?;
                return Ok(Some(format!(
                    "This handoff is from the end of the log, and may not be of your work. Rules, \
                     earlier decisions and later answers are missing from it.\n{text}"
                )));
            }
        }
        Ok(None)
    }
}

/// The handoffs among these events, without imported history and those that may no longer hold.
fn standing_handoffs(events: Vec<Event>) -> Vec<RecordedHandoff> {
    let mut handoffs: Vec<RecordedHandoff> = Vec::new();

    for event in events {
        if TAKING_BACK.contains(&event.header().kind.as_str()) {
            handoffs.retain(|earlier| earlier.event.feature() != event.feature());
        } else if let Some(body) = body_of::<HandoffWritten>(&event)
            && !body.historical
        {
            handoffs.push(RecordedHandoff { event, body });
        }
    }
    handoffs
}
