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
    let keys = serde_json::from_str::<IndexMap<String, IgnoredAny>>(text);
    keys.map_or(
        text.starts_with('{') && text.contains("\"contextFiles\""),
        |keys| keys.contains_key("agents") && keys.contains_key("feature"),
    )
}

/// The index's feature, when it last changed, and its body. `undated` stands in for a missing time.
pub fn read_index(text: &str, undated: Timestamp) -> Result<(String, Timestamp, IndexCreated)> {
    limits::check_nesting("the JSON", json::depth(text))?;
    let refuse = |error| {
        Error::refused(
            format!("it is not a valid context index: {error}"),
            "correct the JSON there",
        )
    };
    serde_json::from_str::<Written>(text).map_err(refuse)?;
    // Read again without white space, as metadata is stored as it stands.
    let written: Written =
        serde_json::from_str(&json::tokens(text).collect::<String>()).map_err(refuse)?;
    let time = |written: &Option<String>| written.as_deref().and_then(Timestamp::from_written);
    let updated = time(&written.updated)
        .or(time(&written.created))
        .unwrap_or(undated);
    let agents = written
        .agents
        .into_iter()
        .map(|(agent, work)| ImportedAgent {
            agent,
            time: time(&work.timestamp).unwrap_or(updated),
            outputs: work.outputs,
            metadata: work.metadata.unwrap_or_default(),
        });
    let Written {
        context_files,
        reference_files,
        ..
    } = written;
    let body = IndexCreated {
        agents: agents.collect(),
        created: time(&written.created),
        context_files,
        reference_files,
        ..IndexCreated::default()
    };
    Ok((written.feature, updated, body))
}
