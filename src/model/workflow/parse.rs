//! Reads the workflow's YAML, and reports a mistake with its line and column.

use std::time::Duration;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_saphyr::Spanned;

use super::commands::WrittenCommand;
use super::definition::{PLACEHOLDER, Stage, Workflow};
use super::files::FILE;
use super::runners::RunnerCommand;
use crate::error::{Error, Result};
use crate::event::parse_age;
use crate::limits;
use crate::model::check::split_command_line;
use crate::model::string_list::StringList;
use crate::text::names::words_joined;

const DEFAULT_RULES: [&str; 4] = [
    "AGENTS.md",
    "harness/agents.matrix.yml",
    FILE,
    "harness/contracts/handoff.md",
];
const DEFAULT_WRITABLE: [&str; 7] = [
    "work/",
    "backlog/",
    "spec/",
    "harness/",
    "scripts/",
    "platforms/",
    "docs/",
];
const DEFAULT_PRODUCT: [&str; 2] = ["project/", "tests/"];
/// By-products that need no declaring.
const TOOL_CACHES: [&str; 2] = ["**/__pycache__", "**/.{pytest,mypy,ruff}_cache"];

/// The stage that changes the product, unless the workflow says otherwise.
const BUILD_STAGE: &str = "build";

type Paths = Option<Spanned<StringList>>;
type Commands = Option<Vec<Spanned<WrittenCommand>>>;

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenWorkflow {
    stages: Vec<WrittenStage>,
    rules: Paths,
    writable: Paths,
    product: Paths,
    runner: Option<Spanned<StringList>>,
    timeout: Option<Spanned<String>>,
    close: Option<WrittenClose>,
    allow: Commands,
    by_products: Paths,
    strict_reads: Option<bool>,
    separate_duties: Option<bool>,
    // These keys are for people. They are listed only so as not to be refused as unknown.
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
    runner: Option<Spanned<StringList>>,
    timeout: Option<Spanned<String>>,
    checks: Commands,
    allow: Commands,
    by_products: Paths,
    strict_reads: Option<bool>,
    separate_duties: Option<bool>,
    #[serde(rename = "description")]
    _description: Option<IgnoredAny>,
}

fn mistake(line: u64, column: u64, fault: &str) -> Error {
    Error::refused(
        format!("{FILE}, line {line}, column {column}: {fault}"),
        "correct it, then run `handoff workflow check`",
    )
}

fn mistake_at<T>(place: &Spanned<T>, fault: &str) -> Error {
    mistake(place.referenced.line(), place.referenced.column(), fault)
}

fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_saphyr::from_str(text).map_err(|error| {
        // The parser's message ends with the place, which ours gives first.
        let message = error.without_snippet().to_string();
        let fault = message.split(" at line ").next().unwrap_or(&message);

        match error.location() {
            Some(place) => mistake(place.line(), place.column(), fault),
            None => mistake(1, 1, fault),
        }
    })
}

/// The paths from the project's top, or `None` if the key was left out.
fn read_paths(written: &Paths) -> Result<Option<Vec<String>>> {
    let Some(written) = written else {
        return Ok(None);
    };

    let mut paths = Vec::new();
    for typed in &written.value.0 {
        let with_slashes = typed.trim().replace('\\', "/");
        let path = with_slashes.trim_start_matches("./");
        if let Some(fault) = path_fault(path) {
            return Err(mistake_at(written, &format!("the path `{path}` {fault}")));
        }
        paths.push(path.to_owned());
    }
    Ok(Some(paths))
}

/// What is wrong with the path, as the rest of a sentence.
fn path_fault(path: &str) -> Option<&'static str> {
    let has_drive = path.get(1..3) == Some(":/");
    let goes_up = path.split('/').any(|part| part == "..");

    if path.is_empty() {
        Some("is empty")
    } else if path.starts_with(['/', '~']) || has_drive || goes_up {
        Some("leads outside the project")
    } else if path.replace(PLACEHOLDER, "").contains(['<', '>']) {
        Some("holds a placeholder other than <feature_id>")
    } else {
        None
    }
}

/// One word with no slash names an agent client. Anything else is a command.
fn read_runner(written: &Spanned<StringList>) -> Result<RunnerCommand> {
    match &written.value.0[..] {
        [] => Err(mistake_at(written, "the runner is empty")),
        [name] if !name.contains('/') => RunnerCommand::client(name)
            .map_err(|error| mistake_at(written, &format!("{error} as a list"))),
        command => Ok(RunnerCommand::Own(command.to_vec())),
    }
}

/// A check must be a list, since `checks: [cargo, test]` would otherwise be two commands.
fn read_check(written: &Spanned<WrittenCommand>) -> Result<Vec<String>> {
    if let WrittenCommand::Line(line) = &written.value {
        return Err(mistake_at(
            written,
            &format!("the check `{line}` is no list of words; write `checks: [[cargo, test]]`"),
        ));
    }
    read_command(written)
}

fn read_command(written: &Spanned<WrittenCommand>) -> Result<Vec<String>> {
    match &written.value {
        WrittenCommand::Words(words) if words.first().is_none_or(String::is_empty) => {
            Err(mistake_at(written, "the command is empty"))
        }
        WrittenCommand::Words(words) => Ok(words.clone()),
        WrittenCommand::Line(line) => {
            split_command_line(line).map_err(|error| mistake_at(written, &error.to_string()))
        }
    }
}

fn read_timeout(written: &Spanned<String>) -> Result<Duration> {
    parse_age(&written.value).map_err(|error| mistake_at(written, &error.to_string()))
}

fn or_default(given: Option<Vec<String>>, default: &[&str]) -> Vec<String> {
    given.unwrap_or_else(|| default.iter().map(|path| (*path).to_owned()).collect())
}

impl WrittenStage {
    fn mistake(&self, fault: &str) -> Error {
        mistake_at(&self.name, fault)
    }

    fn is_gate(&self) -> bool {
        self.name.value.ends_with("_gate") || self.gate == Some(true)
    }

    fn read(&self, workflow: &WrittenWorkflow, earlier: &[Stage]) -> Result<Stage> {
        self.check_names(earlier)?;
        let outputs = read_paths(&self.output)?.unwrap_or_default();
        self.check_gate(&outputs)?;
        self.check_verdicts_apart(&outputs, earlier)?;

        let inputs = read_paths(&self.input)?.unwrap_or_default();
        let writable = read_paths(&self.writable)?.or(read_paths(&workflow.writable)?);
        let runner = self.runner.as_ref().or(workflow.runner.as_ref());
        let timeout = self.timeout.as_ref().or(workflow.timeout.as_ref());

        let checks = self.checks.iter().flatten();
        let allow = workflow.allow.iter().chain(&self.allow).flatten();
        let strict_reads = self.strict_reads.or(workflow.strict_reads);
        let separate_duties = self.separate_duties.or(workflow.separate_duties);

        Ok(Stage {
            name: self.name.value.clone(),
            owner: self.owner.value.clone(),
            inputs,
            outputs,
            is_gate: self.is_gate(),
            writes_product: self.writes_product(workflow),
            writable: or_default(writable, &DEFAULT_WRITABLE),
            runner: runner.map(read_runner).transpose()?,
            timeout: timeout.map(read_timeout).transpose()?,
            checks: checks.map(read_check).collect::<Result<_>>()?,
            allow: allow.map(read_command).collect::<Result<_>>()?,
            strict_reads: strict_reads.unwrap_or(false),
            separate_duties: separate_duties.unwrap_or(false),
        })
    }

    fn check_names(&self, earlier: &[Stage]) -> Result<()> {
        for (what, name) in [("stage", &self.name), ("owner", &self.owner)] {
            limits::check_name(what, &name.value)
                .map_err(|error| mistake_at(name, error.cause()))?;
        }

        let name = &self.name.value;
        if earlier.iter().any(|stage| stage.name == *name) {
            return Err(self.mistake(&format!("there is a stage `{name}` already")));
        }

        // A stage that was meant as a gate, and is not taken for one, would let anything through.
        if !self.is_gate() && self.gate.is_none() && words_joined(name).ends_with("-gate") {
            return Err(self.mistake(&format!(
                "`{name}` looks like a gate but is none; end it in `_gate`, or say `gate: true` \
                 or `gate: false`"
            )));
        }

        Ok(())
    }

    fn check_gate(&self, outputs: &[String]) -> Result<()> {
        if !self.is_gate() {
            return Ok(());
        }

        let name = &self.name.value;
        if outputs.is_empty() {
            return Err(self.mistake(&format!("the gate `{name}` has no output for its verdict")));
        }
        if self.gate == Some(false) {
            return Err(self.mistake(&format!("the gate `{name}` is a gate by its name")));
        }

        Ok(())
    }

    /// One stage's file must not be able to stand as another's verdict.
    fn check_verdicts_apart(&self, outputs: &[String], earlier: &[Stage]) -> Result<()> {
        for other in earlier {
            for shared in other.outputs.iter().filter(|path| outputs.contains(path)) {
                let may_be_our_verdict = self.is_gate() && shared.ends_with(".json");
                if may_be_our_verdict || other.artifact() == Some(shared) {
                    return Err(self.mistake(&format!(
                        "`{}` and `{}` write the same verdict file",
                        self.name.value, other.name
                    )));
                }
            }
        }
        Ok(())
    }

    /// In a workflow that gives the product to no stage, every stage but the gates may change it.
    fn writes_product(&self, workflow: &WrittenWorkflow) -> bool {
        if let Some(stated) = self.product {
            return stated;
        }

        let has_builder = workflow
            .stages
            .iter()
            .any(|stage| stage.name.value == BUILD_STAGE || stage.product == Some(true));
        self.name.value == BUILD_STAGE || (!has_builder && !self.is_gate())
    }
}

impl WrittenWorkflow {
    /// The file holds either a whole workflow, or only its list of stages.
    fn from_text(text: &str) -> Result<Self> {
        match from_yaml(text)? {
            serde_json::Value::Object(_) => from_yaml(text),
            serde_json::Value::Array(_) => Ok(Self {
                stages: from_yaml(text)?,
                ..Self::default()
            }),
            _ => Ok(Self::default()),
        }
    }

    fn read_stages(&self) -> Result<Vec<Stage>> {
        let mut stages = Vec::new();
        for written in &self.stages {
            let stage = written.read(self, &stages)?;
            stages.push(stage);
        }
        if stages.is_empty() {
            return Err(mistake(1, 1, "it holds no list of stages"));
        }

        for (position, (stage, written)) in stages.iter().zip(&self.stages).enumerate() {
            let earlier = &stages[..position];
            let later = &stages[position + 1..];
            if let Some(path) = input_written_too_late(stage, earlier, later) {
                return Err(written.mistake(&format!(
                    "`{}` reads {path}, which only a later stage writes",
                    stage.name
                )));
            }
        }

        Ok(stages)
    }

    /// A file that one stage leaves is still there for the others, so all count throughout.
    fn read_by_products(&self) -> Result<Vec<String>> {
        let mut by_products = Vec::from(TOOL_CACHES.map(str::to_owned));

        let of_stages = self.stages.iter().map(|stage| &stage.by_products);
        for written in [&self.by_products].into_iter().chain(of_stages) {
            by_products.extend(read_paths(written)?.unwrap_or_default());
        }
        Ok(by_products)
    }
}

/// An input of the stage that only a later stage writes. Only a ticket's own files count, since any
/// other may be left from an earlier ticket.
fn input_written_too_late<'a>(
    stage: &'a Stage,
    earlier: &[Stage],
    later: &[Stage],
) -> Option<&'a String> {
    let is_written_by =
        |stages: &[Stage], path| stages.iter().any(|stage| stage.outputs.contains(path));

    stage
        .inputs
        .iter()
        .filter(|path| path.contains(PLACEHOLDER))
        .find(|path| is_written_by(later, path) && !is_written_by(earlier, path))
}

impl Workflow {
    pub fn parse(text: &str) -> Result<Self> {
        let written = WrittenWorkflow::from_text(text)?;
        let stages = written.read_stages()?;
        let by_products = written.read_by_products()?;

        let close = written.close.unwrap_or_default();
        let commits = close.commit.unwrap_or(true);
        let pushes = commits && close.push.unwrap_or(true);

        Ok(Self {
            stages,
            rules: or_default(read_paths(&written.rules)?, &DEFAULT_RULES),
            names_rules: written.rules.is_some(),
            product: or_default(read_paths(&written.product)?, &DEFAULT_PRODUCT),
            by_products,
            commits,
            pushes,
        })
    }
}
