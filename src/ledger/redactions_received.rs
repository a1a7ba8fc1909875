//! Carrying out the redactions that other stores have made.

use std::collections::HashSet;

use super::Ledger;
use super::redact::{holds, prose_of};
use crate::error::Result;
use crate::event::Event;
use crate::model::{EventType, correction};
use crate::store::Selection;
use crate::text::listed;

impl Ledger {
    /// The events whose bodies are hidden, and still on disk.
    pub(super) fn hidden_events(&self) -> Result<Vec<Event>> {
        self.query(|snapshot| {
            let targets = correction::redactions(&snapshot.state)
                .into_iter()
                .filter_map(|(_, target)| snapshot.event(&snapshot.entry(target)?));
            Ok(targets
                .filter(|event| {
                    event.body().is_some()
                        && correction::kept_body(&snapshot.state, event).is_some()
                })
                .collect())
        })
    }

    /// Before a push: redacts what was imported from a view of a redacted event, and names whatever else repeats its text.
    pub(super) fn redact_copies(&self) -> Result<()> {
        let targets: HashSet<_> = self.query(|snapshot| {
            Ok(correction::redactions(&snapshot.state)
                .into_iter()
                .map(|(_, target)| target)
                .collect())
        })?;
        if targets.is_empty() {
            return Ok(());
        }
        let texts: Vec<_> = self.hidden_events()?.iter().flat_map(prose_of).collect();
        let (copies, repeats) = self.query(|snapshot| {
            let (mut copies, mut repeats) = (Vec::new(), Vec::new());
            let original = |event: &Event| {
                (EventType::of_event(event)?.parse)(event.body()?)?
                    .origin()?
                    .stands_in_for
            };
            let mut judge =
                |event: Event| match event.body().filter(|_| !targets.contains(&event.hash())) {
                    Some(body)
                        if body.contains("stands_in_for")
                            && original(&event).is_some_and(|hash| targets.contains(&hash)) =>
                    {
                        copies.push(event)
                    }
                    Some(body) if !texts.is_empty() && holds(body, &texts) => {
                        repeats.push(event.hash().short())
                    }
                    _ => {}
                };
            // A copy is in its original's feature.
            let features: HashSet<_> = targets
                .iter()
                .filter_map(|target| snapshot.entry(*target))
                .map(|entry| entry.feature)
                .collect();
            features.iter().for_each(|feature| {
                snapshot.each_event(
                    &Selection {
                        feature: Some(feature),
                        ..Selection::default()
                    },
                    &mut judge,
                )
            });
            Ok((copies, repeats))
        })?;
        if !repeats.is_empty() {
            self.observer().warning(&format!(
                "some text that was redacted elsewhere is also in {}; `handoff redact HASH` withdraws each",
                listed(repeats)
            ));
        }
        if copies.is_empty() {
            Ok(())
        } else {
            self.transact(|work| {
                work.record_redactions(&copies, "a copy of a redacted event", &[])
                    .map(drop)
            })
        }
    }

    /// Erases the hidden bodies, and says how many.
    pub(super) fn erase_redacted(&self) -> Result<usize> {
        let hidden = self.hidden_events()?;
        if hidden.is_empty() || self.store.is_annexed() {
            return Ok(0);
        }
        let (targets, texts): (HashSet<_>, Vec<_>) = (
            hidden.iter().map(Event::hash).collect(),
            hidden.iter().flat_map(prose_of).collect(),
        );
        self.scrub_views()?;
        self.redact_other_worktrees();
        self.transact(|work| work.session.get_mut().erase(&targets, &texts))
            .map(|()| targets.len())
    }
}
