//! Reads a context index from its JSON file.

use indexmap::IndexMap;
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::error::{Error, Result};
use crate::event::Timestamp;
use crate::limits;
use crate::model::index::{ImportedAgent, IndexCreated, Metadata};
use crate::text::json;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Written {
    feature: String,
    created: Option<String>,
    updated: Option<String>,
    agents: IndexMap<String, Agent>,
    #[serde(default)]
    context_files: Vec<String>,
    #[serde(default)]
    reference_files: Vec<String>,
}

#[derive(Deserialize)]
struct Agent {
    #[serde(default)]
    outputs: Vec<String>,
    metadata: Option<Metadata>,
    timestamp: Option<String>,
}

pub fn is_index(text: &str) -> bool {
    match serde_json::from_str::<IndexMap<String, IgnoredAny>>(text) {
        Ok(members) => members.contains_key("agents") && members.contains_key("feature"),
        // A broken index is still recognised, so that its error says what it is.
        Err(_) => text.starts_with('{') && text.contains("\"contextFiles\""),
    }
}

/// The index's feature, when it last changed, and its body. `undated` stands in for a missing time.
pub fn read_index(text: &str, undated: Timestamp) -> Result<(String, Timestamp, IndexCreated)> {
    limits::check_nesting("the JSON", json::depth(text))?;

    // The text is checked as it was written, so that an error names the right line. It is then
    // read without white space, because metadata is stored as it stands.
    parse(text)?;
    let compact: String = json::tokens(text).collect();
    let written = parse(&compact)?;

    let created = time_of(written.created);
    let updated = time_of(written.updated).or(created).unwrap_or(undated);
    let agents = written
        .agents
        .into_iter()
        .map(|(agent, work)| ImportedAgent {
            agent,
            time: time_of(work.timestamp).unwrap_or(updated),
            outputs: work.outputs,
            metadata: work.metadata.unwrap_or_default(),
        });

    let body = IndexCreated {
        agents: agents.collect(),
        created,
        context_files: written.context_files,
        reference_files: written.reference_files,
        ..IndexCreated::default()
    };
    Ok((written.feature, updated, body))
}

fn parse(text: &str) -> Result<Written> {
    serde_json::from_str(text).map_err(|error| {
        Error::refused(
            format!("it is not a valid context index: {error}"),
            "correct the JSON there",
        )
    })
}

fn time_of(written: Option<String>) -> Option<Timestamp> {
    Timestamp::from_written(&written?)
}
