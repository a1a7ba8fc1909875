//! Puts the report's data into its page.

use serde::Serialize;

use super::contents::Contents;
use super::window::{LeftOut, Scope};
use crate::error::Result;
use crate::event::{Hash, Timestamp, random_bytes};
use crate::project::Project;
use crate::query::finding::Finding;
use crate::query::overview::Overview;
use crate::store::verify::Verification;
use crate::text::json::to_line;

const PAGE: &str = include_str!("../../templates/report/page.html");
const STYLE: &str = include_str!("../../templates/report/page.css");
/// The script's modules, each after those that it imports.
const MODULES: [&str; 14] = [
    include_str!("../../templates/report/script/ledger.js"),
    include_str!("../../templates/report/script/time.js"),
    include_str!("../../templates/report/script/dom.js"),
    include_str!("../../templates/report/script/address.js"),
    include_str!("../../templates/report/script/stem.js"),
    include_str!("../../templates/report/script/search.js"),
    include_str!("../../templates/report/script/heading.js"),
    include_str!("../../templates/report/script/attention.js"),
    include_str!("../../templates/report/script/timeline.js"),
    include_str!("../../templates/report/script/board.js"),
    include_str!("../../templates/report/script/provenance.js"),
    include_str!("../../templates/report/script/panel.js"),
    include_str!("../../templates/report/script/events.js"),
    include_str!("../../templates/report/script/main.js"),
];

/// How many of `verify`'s problems, and how many of its notes, the page holds.
const MOST_PROBLEMS: usize = 100;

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

#[derive(Serialize)]
struct Data<'a> {
    project: Option<String>,
    made: String,
    feature: Option<&'a str>,
    since: Option<String>,
    at: Option<&'a str>,
    /// How many events the whole ledger has.
    total: usize,
    earlier: Option<&'a LeftOut>,
    verification: Verification,
    /// How many problems and notes are left out of that.
    more_problems: usize,
    attention: Vec<Finding>,
    #[serde(flatten)]
    contents: &'a Contents,
}

pub fn render(
    project: &Project,
    scope: Scope,
    contents: &Contents,
    overview: &Overview,
    mut verification: Verification,
) -> Result<Report> {
    let more_problems = verification.problems.len().saturating_sub(MOST_PROBLEMS)
        + verification.notes.len().saturating_sub(MOST_PROBLEMS);
    verification.problems.truncate(MOST_PROBLEMS);
    verification.notes.truncate(MOST_PROBLEMS);

    let name = project.root.file_name();
    let data = Data {
        project: name.map(|name| name.to_string_lossy().into_owned()),
        made: Timestamp::now().to_rfc3339_seconds(),
        feature: scope.feature,
        since: scope.since.map(Timestamp::to_rfc3339_seconds),
        at: scope.at,
        total: overview.events,
        earlier: contents.window.earlier.as_ref(),
        verification,
        more_problems,
        attention: overview.attention(),
        contents,
    };

    Ok(Report {
        html: page_with(&to_line(&data))?,
        events: contents.history.events.len(),
        truncated: data.earlier.is_some(),
        verified: data.verification.ok,
    })
}

/// The modules as one. A page that makes no request can import nothing, so they share one scope.
fn script() -> String {
    let mut script = String::new();

    for line in MODULES.iter().flat_map(|module| module.lines()) {
        if !line.starts_with("import ") {
            script += line.strip_prefix("export ").unwrap_or(line);
            script.push('\n');
        }
    }
    script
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
        .replace("{script}", &script())
        .replacen("{data}", &data, 1))
}
