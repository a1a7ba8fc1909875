//! The `history` tool.

use handoff_ledger::{LogFilter, Result, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::event_line::{match_lines, repeats_note};
use crate::mcp::context::Context;
use crate::mcp::tool::Tool;

const DEFAULT_LIMIT: usize = 20;
const MAX_LIMIT: usize = 500;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HistoryTool {
    feature: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
    role: Option<String>,
    since: Option<String>,
    grep: Option<String>,
    path: Option<String>,
    hash: Option<String>,
    limit: Option<usize>,
    #[schemars(skip)]
    session_id: Option<String>,
}

impl Tool for HistoryTool {
    const NAME: &str = "history";
    const DESCRIPTION: &str = "Events, newest first.";
    const PARAMETERS: &[(&str, &str)] = &[
        ("type", "Such as handoff.written"),
        ("since", "2h, yesterday or a date"),
        ("hash", "Give this one event whole"),
    ];
    const IS_READ_ONLY: bool = true;

    fn call(self, context: &Context) -> Result<String> {
        let ledger = context.ledger(self.session_id)?;
        if let Some(hash) = self.hash {
            return Ok(ledger.event(&hash)?.line().to_owned());
        }

        let mut filter = LogFilter::default();
        filter.feature = self.feature;
        filter.kind = self.kind;
        filter.role = self.role;
        filter.text = self.grep;
        filter.path = self.path;
        if let Some(since) = self.since {
            filter.since = Some(Timestamp::parse(&since)?);
        }

        let limit = self.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
        let found = ledger.search_log(&filter, limit)?;
        if let Some(note) = repeats_note(&found) {
            context.note(&note);
        }
        if found.has_more {
            context.note("there are earlier events; raise limit, or narrow the search");
        }

        let lines: Vec<_> = found.matches.iter().flat_map(match_lines).collect();
        if lines.is_empty() {
            return Ok("No events match.".to_owned());
        }
        Ok(lines.join("\n"))
    }
}
