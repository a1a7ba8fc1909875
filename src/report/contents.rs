//! Gathers what a report says: first of the ledger as it is, and then of each event as it was.

use std::collections::HashSet;

use serde::Serialize;

use super::board::{self, Card};
use super::briefs::{Brief, Briefs};
use super::events::{Around, ShownEvent};
use super::steps::{self, Steps};
use super::texts::Texts;
use super::window::{Scope, Window};
use crate::error::Result;
use crate::event::Event;
use crate::operation::{Context, Operation};
use crate::query::overview::FeatureStages;
use crate::store::Playback;

/// Of how many features that have no event on the page it holds the brief.
const MOST_QUIET_BRIEFS: usize = 500;

/// All that a report takes from the ledger.
#[derive(Serialize)]
pub struct Contents {
    #[serde(skip)]
    pub window: Window,
    board: Vec<Card>,
    #[serde(flatten)]
    steps: Steps,
    #[serde(flatten)]
    pub(super) history: History,
}

#[derive(Default, Serialize)]
pub(super) struct History {
    pub events: Vec<ShownEvent>,
    #[serde(flatten)]
    briefs: Briefs,
    texts: Texts,
}

impl Contents {
    /// All but the events' briefs, which [`play`](Self::play) adds.
    pub fn gather(cx: &Context, scope: Scope, in_progress: &[FeatureStages]) -> Result<Self> {
        let window = Window::of(cx.snapshot, scope);

        Ok(Self {
            board: board::cards(cx, scope, &window, in_progress),
            steps: steps::steps(cx.snapshot, cx.project, &window.events)?,
            history: History::default(),
            window,
        })
    }

    /// Goes through the window's events, from a playback that stands just before the first.
    pub fn play(&mut self, operation: &Operation, playback: &mut Playback) -> Result<()> {
        self.history = History::default();

        for event in &self.window.events {
            let feature = event.header().feature.as_deref();

            playback.play_up_to(event.order());
            let before = Brief::load(&operation.context(playback.snapshot()), feature)?;
            playback.play_through(event.order());
            let after = Brief::load(&operation.context(playback.snapshot()), feature)?;

            let history = &mut self.history;
            let briefs = Around { before, after };
            let mut shown =
                ShownEvent::new(playback.snapshot(), event, &briefs, &mut history.texts);
            shown.brief = briefs.after.map(|brief| history.add(&brief));
            history.events.push(shown);
        }
        Ok(())
    }

    /// Gives its brief to each card that no event on the page would show one for.
    pub fn add_briefs_of_quiet_features(&mut self, cx: &Context) -> Result<()> {
        let in_window: HashSet<_> = self.window.events.iter().map(Event::feature).collect();
        let cards = self.board.iter_mut();
        let quiet = cards.filter(|card| !in_window.contains(card.summary.feature.as_str()));

        for card in quiet.take(MOST_QUIET_BRIEFS) {
            let brief = Brief::load(cx, Some(&card.summary.feature))?;
            card.brief = brief.map(|brief| self.history.add(&brief));
        }
        Ok(())
    }
}

impl History {
    fn add(&mut self, brief: &Brief) -> usize {
        self.briefs.add(brief, &mut self.texts)
    }
}
