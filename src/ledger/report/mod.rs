//! The report: one HTML file with its data inside. The page's script puts all recorded text in as text.

mod events;
mod steps;

use serde::Serialize;
use serde_json::json;

use super::Ledger;
use crate::error::Result;
use crate::event::{Hash, Timestamp, random_bytes};
use crate::model::handoff::FeatureSummary;
use crate::model::ticket::Flow;
use crate::model::{Direction, feature, ticket};
use crate::store::Selection;
use crate::text::json::to_line;

/// A report covers this many events at most, the latest.
const WINDOW: usize = 2000;
const MOST_FEATURES: usize = 60;

/// A report on the ledger.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// A page that needs no server or network.
    #[serde(skip)]
    pub html: String,
    /// How many events it covers.
    pub events: usize,
    /// True if earlier ones were left out.
    pub truncated: bool,
    /// Whether the whole ledger verified.
    pub verified: bool,
}

impl Ledger {
    /// Reports on one feature or on all, from a time on or from the start, up to the last 2,000 events.
    pub fn report(&self, feature: Option<&str>, since: Option<Timestamp>) -> Result<Report> {
        let (mut verification, overview) = (self.verify()?, self.status(feature)?);
        verification.problems.truncate(20);
        verification.notes.truncate(20);
        let workflow = self.project.workflow().unwrap_or_default();
        let (history, truncated, board, steps, tokens) = self.query(|snapshot| {
            let mut entries = snapshot.entries(
                &Selection { feature, since, ..Selection::default() },
                Direction::Descending,
                WINDOW + 1,
            );
            let truncated = entries.len() > WINDOW;
            entries.truncate(WINDOW);
            let names: indexmap::IndexSet<_> = entries
                .iter()
                .map(|entry| &*entry.feature)
                .chain(overview.in_progress.iter().map(|started| &*started.feature))
                .collect();
            let card = |feature: feature::Feature| {
                let checked = overview
                    .in_progress
                    .iter()
                    .find(|started| started.feature == feature.name)
                    .map(|started| started.stages.clone());
                let recorded = || {
                    Some(
                        Flow::new(
                            ticket::find(&snapshot.state, &feature.name).filter(|ticket| ticket.passage.is_some())?,
                            workflow.clone()?,
                        )
                        .summaries(),
                    )
                };
                json!({"stages": checked.or_else(recorded), "summary": FeatureSummary::from(feature)})
            };
            let board: Vec<_> = names
                .iter()
                .filter_map(|name| feature::find(&snapshot.state, name))
                .take(MOST_FEATURES)
                .map(card)
                .collect();
            let window: Vec<_> = entries
                .iter()
                .rev()
                .filter_map(|entry| snapshot.event(entry))
                .map(|event| snapshot.shown(event))
                .collect();
            let (steps, tokens) = self.steps(snapshot, &window)?;
            Ok((events::history(snapshot, &window), truncated, board, steps, tokens))
        })?;
        let data = json!({
            "project": self.project.root.file_name().map(|name| name.to_string_lossy()),
            "made": Timestamp::now().to_rfc3339_seconds(),
            "window": {"feature": feature, "since": since.map(Timestamp::to_rfc3339_seconds), "truncated": truncated, "total": overview.events},
            "verification": verification,
            "attention": overview.attention(),
            "dispatches": overview.open_dispatches,
            "board": board,
            "steps": steps,
            "tokens": tokens,
            "events": history.events,
            "handoffs": history.handoffs,
        });
        // With no `<` in it, the data cannot end its element. Only the script that has the nonce may run.
        let (data, nonce) = (
            to_line(&data).replace('<', "\\u003c"),
            format!("{:.32}", Hash(random_bytes(format_args!("nonce"))?)),
        );
        let page = include_str!("../../../templates/report/page.html").replace("{nonce}", &nonce);
        let page = page
            .replace(
                "{style}",
                include_str!("../../../templates/report/page.css"),
            )
            .replace(
                "{script}",
                include_str!("../../../templates/report/page.js"),
            );
        Ok(Report {
            html: page.replacen("{data}", &data, 1),
            events: history.events.len(),
            truncated,
            verified: verification.ok,
        })
    }
}
