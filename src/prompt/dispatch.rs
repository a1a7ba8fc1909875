//! The prompt of a dispatched subagent.

use serde_json::json;

use crate::error::Result;
use crate::model::dispatch::Manifest;
use crate::template::{Template, Templates};
use crate::text::{shell_flag, shell_word};

pub fn dispatch_prompt(
    templates: &Templates,
    id: &str,
    feature: &str,
    manifest: &Manifest,
    estimated_tokens: u64,
) -> Result<String> {
    let flag = shell_flag("--feature", feature);
    let agent = shell_word(&manifest.agent);
    let role_command = format!("handoff role write {agent} --scope {id} {flag}");
    let check_commands: Vec<_> = manifest
        .checks
        .iter()
        .map(|line| format!("handoff check {flag} -- {line}"))
        .collect();

    let variables = json!({
        "id": id,
        "feature": feature,
        "agent": manifest.agent,
        "task": manifest.task,
        "must_read": manifest.must_read(),
        "reference_only": manifest.files.reference_only,
        "must_not_touch": manifest.files.must_not_touch,
        "may_read": manifest.files.may_read,
        "may_write": manifest.files.may_write,
        "check_commands": check_commands,
        "skills": manifest.skills(),
        "constraints": manifest.constraints,
        "success_criteria": manifest.success_criteria,
        "output_format": manifest.output_format,
        "token_budget": manifest.token_budget,
        "estimated_tokens": estimated_tokens,
        "role_command": role_command,
    });
    templates.render_printable(Template::DISPATCH_PROMPT, &variables)
}
