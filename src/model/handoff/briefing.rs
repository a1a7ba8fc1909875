//! What a session has been briefed on. This is no history, and stays on the machine.

use serde::{Deserialize, Serialize};

use super::RecordedHandoff;
use crate::event::{Hash, Order, Timestamp};

/// How many features a session's record remembers.
const MOST_FEATURES: usize = 8;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Briefing {
    /// When the session was first briefed, even if on nothing.
    pub began: Option<Timestamp>,
    /// The last brief of each feature, the latest last.
    features: Vec<Briefed>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Briefed {
    pub feature: String,
    /// The handoff that the brief showed.
    pub handoff: Hash,
    /// The handoffs that it showed beside that one, as diverged.
    pub beside: Vec<Hash>,
    /// The key of the branch that was checked out.
    pub branch: String,
}

impl Briefing {
    /// Notes a brief of the feature. `shown` is the handoff that it resumed, and then those diverged.
    pub fn note(&mut self, feature: &str, shown: &[Hash], branch: &str) {
        let Some((&handoff, beside)) = shown.split_first() else {
            return;
        };

        self.features.retain(|briefed| briefed.feature != feature);
        if self.features.len() >= MOST_FEATURES {
            self.features.remove(0);
        }
        self.features.push(Briefed {
            feature: feature.to_owned(),
            handoff,
            beside: beside.to_vec(),
            branch: branch.to_owned(),
        });
    }

    pub fn of_feature(&self, feature: &str) -> Option<&Briefed> {
        self.features.iter().find(|it| it.feature == feature)
    }

    /// The latest brief that was given on this branch, else the latest of all.
    pub fn latest(&self, branch: &str) -> Option<&Briefed> {
        let here = self.features.iter().rfind(|it| it.branch == branch);
        here.or(self.features.last())
    }

    /// Whether another session wrote this handoff after `session` last read or wrote its feature.
    /// `own` is the session's latest handoff of that feature.
    pub fn has_missed(&self, session: &str, own: Option<Order>, other: &RecordedHandoff) -> bool {
        let writer = other.event.header().session.as_deref();
        if writer.is_none_or(|writer| writer == session) {
            return false;
        }
        // A session that has written since was told of that handoff when it wrote.
        if own.is_some_and(|own| own > other.event.order()) {
            return false;
        }

        let hash = other.event.hash();
        match self.of_feature(other.event.feature()) {
            Some(briefed) => briefed.handoff != hash && !briefed.beside.contains(&hash),
            None => own.is_some(),
        }
    }
}
