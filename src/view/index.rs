//! The context index as its JSON file, and one agent's part of it as a prompt.

use serde::Serialize;

use super::{Template, Templates};
use crate::error::Result;
use crate::model::index::ContextIndex;
use crate::model::index::routing::AgentContext;
use crate::text::{json, printable, shell_word};

pub fn file(templates: &Templates, index: &ContextIndex) -> Result<String> {
    #[derive(Serialize)]
    struct Variables<'a> {
        feature: &'a str,
        json: String,
    }
    templates.render(
        Template::CONTEXT_INDEX,
        &Variables {
            feature: &index.feature,
            json: json::to_pretty_json(index),
        },
    )
}

pub fn delegation(
    templates: &Templates,
    context: &AgentContext,
    task: Option<&str>,
) -> Result<String> {
    #[derive(Serialize)]
    struct Variables<'a> {
        feature: &'a str,
        agent: &'a str,
        task: Option<&'a str>,
        lists: [(&'a str, &'a [String]); 3],
        metadata: Option<String>,
        output_command: String,
    }
    let (feature, agent) = (&*context.feature, &*context.agent_type);
    let variables = Variables {
        feature,
        agent,
        task,
        lists: [
            ("Context files to load", &context.context_files),
            ("Reference files", &context.reference_files),
            ("Earlier agents' outputs to read", &context.agent_outputs),
        ],
        metadata: (!context.metadata.is_empty()).then(|| json::to_pretty_json(&context.metadata)),
        output_command: format!(
            "handoff index add-output {} {}",
            shell_word(feature),
            shell_word(agent)
        ),
    };
    Ok(printable(&templates.render(Template::DELEGATION, &variables)?).into_owned())
}
