//! Reads the workflow's YAML, and reports a mistake with its line and column.

use std::time::Duration;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_saphyr::Spanned;

use super::{FILE, PLACEHOLDER, Stage, Workflow, runner_command};
use crate::error::{Error, Result};
use crate::event::parse_age;
use crate::limits;
use crate::model::index::routing::Names;

const RULES: [&str; 4] = [
    "AGENTS.md",
    "harness/agents.matrix.yml",
    FILE,
    "harness/contracts/handoff.md",
];
const WRITABLE: [&str; 7] = [
    "work/",
    "backlog/",
    "spec/",
    "harness/",
    "scripts/",
    "platforms/",
    "docs/",
];
const PRODUCT: [&str; 2] = ["project/", "tests/"];

type Paths = Option<Spanned<Names>>;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenWorkflow {
    stages: Vec<WrittenStage>,
    rules: Paths,
    writable: Paths,
    product: Paths,
    runner: Option<Spanned<Names>>,
    timeout: Option<Spanned<String>>,
    close: Option<WrittenClose>,
    #[serde(rename = "name")]
    _name: Option<IgnoredAny>,
    #[serde(rename = "description")]
    _description: Option<IgnoredAny>,
    #[serde(rename = "version")]
    _version: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenClose {
    commit: Option<bool>,
    push: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenStage {
    name: Spanned<String>,
    owner: Spanned<String>,
    #[serde(alias = "inputs")]
    input: Paths,
    #[serde(alias = "outputs")]
    output: Paths,
    gate: Option<bool>,
    product: Option<bool>,
    writable: Paths,
    runner: Option<Spanned<Names>>,
    timeout: Option<Spanned<String>>,
    #[serde(rename = "description")]
    _description: Option<IgnoredAny>,
}

fn mistake(line: u64, column: u64, fault: &str) -> Error {
    Error::refused(
        format!("{FILE}, line {line}, column {column}: {fault}"),
        "correct it, then run `handoff workflow check`",
    )
}

fn at<T>(place: &Spanned<T>, fault: &str) -> Error {
    mistake(place.referenced.line(), place.referenced.column(), fault)
}

fn yaml<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_saphyr::from_str(text).map_err(|error| {
        let (line, column) = error
            .location()
            .map_or((1, 1), |place| (place.line(), place.column()));
        let message = error.without_snippet().to_string();
        mistake(
            line,
            column,
            message.split(" at line ").next().unwrap_or(&message),
        )
    })
}

fn paths(written: &Paths) -> Result<Option<Vec<String>>> {
    let Some(written) = written else {
        return Ok(None);
    };
    let checked = written.value.0.iter().map(|path| {
        let path = path
            .trim()
            .replace('\\', "/")
            .trim_start_matches("./")
            .to_owned();
        let fault = if path.is_empty() {
            "is empty"
        } else if path.starts_with(['/', '~'])
            || path.get(1..3) == Some(":/")
            || path.split('/').any(|part| part == "..")
        {
            "leads outside the project"
        } else if path.replace(PLACEHOLDER, "").contains(['<', '>']) {
            "holds a placeholder other than <feature_id>"
        } else {
            return Ok(path);
        };
        Err(at(written, &format!("the path `{path}` {fault}")))
    });
    checked.collect::<Result<_>>().map(Some)
}

fn runner(written: Option<&Spanned<Names>>) -> Result<Option<Vec<String>>> {
    let command = written.map(|written| match &written.value.0[..] {
        [name] if !name.contains('/') => {
            runner_command(name).map_err(|error| at(written, &format!("{error} as a list")))
        }
        [] => Err(at(written, "the runner is empty")),
        command => Ok(command.to_vec()),
    });
    command.transpose()
}

fn timeout(written: Option<&Spanned<String>>) -> Result<Option<Duration>> {
    written
        .map(|written| parse_age(&written.value).map_err(|error| at(written, &error.to_string())))
        .transpose()
}

fn or_default(given: Option<Vec<String>>, default: &[&str]) -> Vec<String> {
    given.unwrap_or_else(|| default.iter().map(|path| (*path).to_owned()).collect())
}

impl WrittenStage {
    fn checked(&self, whole: &WrittenWorkflow, earlier: &[Stage]) -> Result<Stage> {
        for (what, name) in [("stage", &self.name), ("owner", &self.owner)] {
            limits::check_name(what, &name.value).map_err(|error| at(name, error.cause()))?;
        }
        let name = self.name.value.clone();
        if earlier.iter().any(|stage| stage.name == name) {
            return Err(at(
                &self.name,
                &format!("there is a stage `{name}` already"),
            ));
        }
        let is_gate = name.ends_with("_gate") || self.gate == Some(true);
        if !is_gate
            && self.gate.is_none()
            && crate::text::names::words_joined(&name).ends_with("-gate")
        {
            return Err(at(
                &self.name,
                &format!(
                    "`{name}` looks like a gate but is none; end it in `_gate`, or say `gate: true` or `gate: false`"
                ),
            ));
        }
        let outputs = paths(&self.output)?.unwrap_or_default();
        if is_gate && (outputs.is_empty() || self.gate == Some(false)) {
            let fault = if outputs.is_empty() {
                "has no output for its verdict"
            } else {
                "is a gate by its name"
            };
            return Err(at(&self.name, &format!("the gate `{name}` {fault}")));
        }
        // One stage's file must not be able to stand as another's verdict.
        let shares = |other: &&Stage| {
            (is_gate || other.is_gate)
                && other.outputs.iter().any(|path| {
                    outputs.contains(path)
                        && (is_gate && path.ends_with(".json") || other.artifact() == Some(path))
                })
        };
        if let Some(other) = earlier.iter().find(shares) {
            return Err(at(
                &self.name,
                &format!("`{name}` and `{}` write the same verdict file", other.name),
            ));
        }
        let has_build = whole
            .stages
            .iter()
            .any(|stage| stage.name.value == "build" || stage.product == Some(true));
        Ok(Stage {
            owner: self.owner.value.clone(),
            inputs: paths(&self.input)?.unwrap_or_default(),
            writes_product: self
                .product
                .unwrap_or(name == "build" || (!has_build && !is_gate)),
            writable: or_default(
                paths(&self.writable)?.or(paths(&whole.writable)?),
                &WRITABLE,
            ),
            runner: runner(self.runner.as_ref().or(whole.runner.as_ref()))?,
            timeout: timeout(self.timeout.as_ref().or(whole.timeout.as_ref()))?,
            name,
            outputs,
            is_gate,
        })
    }
}

impl Workflow {
    pub fn parse(text: &str) -> Result<Self> {
        let written = match yaml(text)? {
            serde_json::Value::Array(_) => WrittenWorkflow {
                stages: yaml(text)?,
                ..WrittenWorkflow::default()
            },
            serde_json::Value::Object(_) => yaml(text)?,
            _ => WrittenWorkflow::default(),
        };
        let mut stages = Vec::new();
        for stage in &written.stages {
            stages.push(stage.checked(&written, &stages)?);
        }
        if stages.is_empty() {
            return Err(mistake(1, 1, "it holds no list of stages"));
        }
        for (position, stage) in stages.iter().enumerate() {
            let is_made_by =
                |stages: &[Stage], path| stages.iter().any(|stage| stage.outputs.contains(path));
            let too_late = |path| {
                is_made_by(&stages[position + 1..], path)
                    && !is_made_by(&stages[..position], path)
                    && path.contains(PLACEHOLDER)
            };
            if let Some(path) = stage.inputs.iter().find(|path| too_late(path)) {
                return Err(at(
                    &written.stages[position].name,
                    &format!(
                        "`{}` reads {path}, which only a later stage writes",
                        stage.name
                    ),
                ));
            }
        }
        let commits = written
            .close
            .as_ref()
            .and_then(|close| close.commit)
            .unwrap_or(true);
        Ok(Self {
            stages,
            names_rules: written.rules.is_some(),
            rules: or_default(paths(&written.rules)?, &RULES),
            product: or_default(paths(&written.product)?, &PRODUCT),
            commits,
            pushes: commits && written.close.and_then(|close| close.push).unwrap_or(true),
        })
    }
}
