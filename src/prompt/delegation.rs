//! One agent's part of a context index, as a prompt.

use serde::Serialize;

use crate::error::Result;
use crate::model::index::routing::AgentContext;
use crate::template::{Template, Templates};
use crate::text::{json, shell_command};

#[derive(Serialize)]
struct Variables<'a> {
    feature: &'a str,
    agent: &'a str,
    task: Option<&'a str>,
    /// Each list's title and paths.
    lists: [(&'a str, &'a [String]); 3],
    metadata: Option<String>,
    output_command: String,
    /// The same with the session's flag, which cannot follow a name that starts with a hyphen.
    output_command_in_session: String,
}

pub fn prompt(templates: &Templates, context: &AgentContext, task: Option<&str>) -> Result<String> {
    let metadata = if context.metadata.is_empty() {
        None
    } else {
        Some(json::to_pretty_json(&context.metadata))
    };
    let operands = [context.feature.as_str(), &context.agent_type];
    let add_output = |flags| shell_command("index add-output", &operands, flags);

    let variables = Variables {
        feature: &context.feature,
        agent: &context.agent_type,
        task,
        lists: [
            ("Context files to load", &context.context_files),
            ("Reference files", &context.reference_files),
            ("Earlier agents' outputs to read", &context.agent_outputs),
        ],
        metadata,
        output_command: add_output(""),
        output_command_in_session: add_output(templates.session_flag()),
    };
    templates.render_printable(Template::DELEGATION, &variables)
}
