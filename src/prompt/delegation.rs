//! One agent's part of a context index, as a prompt.

use serde::Serialize;

use crate::error::Result;
use crate::model::index::routing::AgentContext;
use crate::template::{Template, Templates};
use crate::text::{json, printable, shell_word};

pub fn prompt(templates: &Templates, context: &AgentContext, task: Option<&str>) -> Result<String> {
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
