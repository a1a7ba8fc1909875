//! The prompt of a stage's agent.

use serde::Serialize;

use crate::error::Result;
use crate::template::{Template, Templates};

#[derive(Serialize)]
pub struct StagePrompt<'a> {
    pub feature: &'a str,
    pub title: &'a str,
    pub stage: &'a str,
    pub role: &'a str,
    pub rules: Vec<&'a String>,
    pub inputs: &'a [String],
    /// The inputs that are rejections to answer.
    pub rejections: Vec<&'a String>,
    pub outputs: &'a [String],
    /// A gate's verdict file.
    pub artifact: Option<&'a String>,
    /// The stages that a gate may send work back to.
    pub earlier_stages: Vec<&'a String>,
    pub writes_product: bool,
    /// The commands that must pass, as one would type them.
    pub checks: Vec<String>,
    /// The commands that its agent may run, the checks among them.
    pub allowed_commands: Vec<String>,
    pub block_command: String,
    /// None if a runner finishes the stage.
    pub finish_command: Option<String>,
}

pub fn stage_prompt(templates: &Templates, prompt: &StagePrompt) -> Result<String> {
    templates.render_printable(Template::STAGE_PROMPT, prompt)
}
