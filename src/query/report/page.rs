//! Puts the report's data into its page.

use serde::Serialize;
use serde_json::json;

use super::contents::{Contents, Scope};
use crate::Overview;
use crate::error::Result;
use crate::event::{Hash, Timestamp, random_bytes};
use crate::project::Project;
use crate::store::verify::Verification;
use crate::text::json::to_line;

const PAGE: &str = include_str!("../../../templates/report/page.html");
const STYLE: &str = include_str!("../../../templates/report/page.css");
const SCRIPT: &str = include_str!("../../../templates/report/page.js");

/// How many of `verify`'s problems, and how many of its notes, the page shows.
const MOST_PROBLEMS: usize = 20;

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

pub fn render(
    project: &Project,
    scope: Scope,
    contents: &Contents,
    overview: &Overview,
    mut verification: Verification,
) -> Result<Report> {
    verification.problems.truncate(MOST_PROBLEMS);
    verification.notes.truncate(MOST_PROBLEMS);

    let window = json!({
        "feature": scope.feature,
        "since": scope.since.map(Timestamp::to_rfc3339_seconds),
        "truncated": contents.truncated,
        "total": overview.events,
    });
    let data = json!({
        "project": project.root.file_name().map(|name| name.to_string_lossy()),
        "made": Timestamp::now().to_rfc3339_seconds(),
        "window": window,
        "verification": verification,
        "attention": overview.attention(),
        "dispatches": overview.open_dispatches,
        "board": contents.board,
        "steps": contents.steps.graph,
        "tokens": contents.steps.tokens,
        "events": contents.history.events,
        "handoffs": contents.history.handoffs,
    });

    Ok(Report {
        html: page_with(&to_line(&data))?,
        events: contents.history.events.len(),
        truncated: contents.truncated,
        verified: verification.ok,
    })
}

fn page_with(data: &str) -> Result<String> {
    // With no `<` in it, the data cannot end the element that holds it.
    let data = data.replace('<', "\\u003c");
    // The page's policy lets only the script that carries this nonce run.
    let nonce = format!("{:.32}", Hash(random_bytes(format_args!("nonce"))?));

    // The data goes in last, so that nothing in it is taken for a placeholder.
    Ok(PAGE
        .replace("{nonce}", &nonce)
        .replace("{style}", STYLE)
        .replace("{script}", SCRIPT)
        .replacen("{data}", &data, 1))
}
