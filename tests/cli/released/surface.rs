//! What a version offers its callers and demands of them, in a form that can be compared.

use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
struct Terms {
    offers: BTreeSet<String>,
    demands: BTreeSet<String>,
}

/// The terms of each subject, such as a command or a tool.
#[derive(Default)]
pub struct Surface(BTreeMap<String, Terms>);

impl Surface {
    fn terms(&mut self, subject: &str) -> &mut Terms {
        self.0.entry(subject.to_owned()).or_default()
    }

    /// Notes something that callers may rely on, and that therefore must stay.
    pub fn offer(&mut self, subject: &str, offer: impl Into<String>) {
        self.terms(subject).offers.insert(offer.into());
    }

    /// Notes something that callers must do. A released subject may gain none of these.
    pub fn demand(&mut self, subject: &str, demand: impl Into<String>) {
        self.terms(subject).demands.insert(demand.into());
    }

    /// Each way in which this surface would break a caller of the released one.
    pub fn breaks(&self, released: &Surface) -> Vec<String> {
        let mut breaks = Vec::new();
        for (subject, before) in &released.0 {
            let Some(now) = self.0.get(subject) else {
                breaks.push(format!("{subject} is gone"));
                continue;
            };

            for offer in before.offers.difference(&now.offers) {
                breaks.push(format!("{subject} has lost: {offer}"));
            }
            for demand in now.demands.difference(&before.demands) {
                breaks.push(format!("{subject} now demands: {demand}"));
            }
        }
        breaks
    }

    #[track_caller]
    pub fn assert_keeps(&self, released: &Surface) {
        assert!(!released.0.is_empty(), "the release's file was not read");

        let breaks = self.breaks(released);
        assert!(breaks.is_empty(), "\n{}", breaks.join("\n"));
    }
}
