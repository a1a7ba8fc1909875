//! Writes a starter workflow, and never overwrites what the project owns.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;

use crate::error::{IoContext, Result};
use crate::ledger::{Inputs, Ledger};
use crate::model::workflow::{self, Workflow};
use crate::project::Project;
use crate::project::test_command::TestCommand;
use crate::projection::View;

macro_rules! starter {
    ($($path:expr => $source:literal,)*) => {
        [$(($path, include_str!(concat!("../../../templates/starter/", $source)))),*]
    };
}

/// Each file of the starter: its path in the project, and its text.
const STARTER: [(&str, &str); 7] = starter! {
    workflow::FILE => "workflow.stages.yml",
    "AGENTS.md" => "agents.md",
    "harness/agents.matrix.yml" => "agents.matrix.yml",
    "harness/contracts/handoff.md" => "handoff.md",
    "spec/product.md" => "product.md",
    "spec/tech.md" => "tech.md",
    "spec/acceptance.md" => "acceptance.md",
};

/// What `workflow init` did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct WorkflowInit {
    /// The files that it wrote.
    pub created: Vec<String>,
    /// The files that were there, and were left as they are.
    pub kept: Vec<String>,
    /// The test command that the new workflow's last gate runs, if one was found.
    pub check: Option<String>,
    /// Whether closing a feature commits.
    pub commits: bool,
    /// Whether it then pushes.
    pub pushes: bool,
}

impl Ledger {
    /// Writes those of the starter's files that the workflow refers to and the project lacks, and
    /// takes in an existing backlog.
    pub fn init_workflow(&self) -> Result<WorkflowInit> {
        self.refuse_the_past()?;
        let mut init = write_starter(&self.project)?;

        let views = self.with_lock(&Inputs::for_tickets(), |transaction| {
            transaction.ask_for(View::of_the_workflow(&self.project));
            Ok(transaction.render_outdated())
        })?;

        init.created.extend(views);
        Ok(init)
    }
}

fn write_starter(project: &Project) -> Result<WorkflowInit> {
    let own = project.workflow()?;
    // The starter's workflow both commits and pushes.
    let mut init = WorkflowInit {
        commits: own.as_ref().is_none_or(|own| own.commits),
        pushes: own.as_ref().is_none_or(|own| own.pushes),
        ..WorkflowInit::default()
    };

    for (name, text) in STARTER {
        if own.as_ref().is_some_and(|own| !refers_to(own, name)) {
            continue;
        }
        if project.root.join(name).symlink_metadata().is_ok() {
            init.kept.push(name.to_owned());
            continue;
        }

        let mut text = text.to_owned();
        if name == workflow::FILE {
            let tests = project.test_command();
            init.check = tests.as_ref().map(|tests| tests.words.join(" "));
            text = with_tests(&text, tests.as_ref());
        }

        let path = project.view_path(name)?;
        write_new_file(&path, &text).doing("write", &path)?;
        init.created.push(name.to_owned());
    }

    Ok(init)
}

/// The starter has its lines about tests as comments, with `make test` for an example. This fills in
/// the project's own command, and takes the marks away.
fn with_tests(starter: &str, tests: Option<&TestCommand>) -> String {
    let Some(tests) = tests else {
        return starter.to_owned();
    };

    let command = format!("[[{}]]", tests.words.join(", "));
    let by_products = format!("by_products: [{}]", tests.by_products.join(", "));
    starter
        .replace("# allow: [[make, test]]", &format!("allow: {command}"))
        .replace("# checks: [[make, test]]", &format!("checks: {command}"))
        .replace("# by_products: [junit.xml]", &by_products)
}

fn refers_to(workflow: &Workflow, path: &str) -> bool {
    let inputs = workflow.stages.iter().flat_map(|stage| &stage.inputs);
    let mut named = inputs.chain(&workflow.rules);

    path == workflow::FILE || named.any(|named| named == path)
}

fn write_new_file(path: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    File::create_new(path)?.write_all(text.as_bytes())
}
