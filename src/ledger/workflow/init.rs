//! Writes a starter workflow, and never overwrites what the project owns.

use std::io::Write;

use serde::Serialize;

use crate::error::{IoContext, Result};
use crate::ledger::Ledger;
use crate::model::workflow;

macro_rules! starter {
    ($($path:expr => $source:literal,)*) => {
        [$(($path, include_str!(concat!("../../../templates/starter/", $source)))),*]
    };
}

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
    /// Whether closing a feature commits.
    pub commits: bool,
    /// Whether it then pushes.
    pub pushes: bool,
}

impl Ledger {
    /// Writes those of the starter's files that the workflow refers to and the project lacks, and takes in an existing backlog.
    pub fn init_workflow(&self) -> Result<WorkflowInit> {
        self.refuse_the_past()?;
        let (own, mut init) = (self.project.workflow()?, WorkflowInit::default());
        let is_wanted = |path: &str| {
            let named = |own: &workflow::Workflow| {
                own.stages
                    .iter()
                    .flat_map(|stage| &stage.inputs)
                    .chain(&own.rules)
                    .any(|named| named == path)
            };
            path == workflow::FILE || own.as_ref().is_none_or(named)
        };
        for (name, text) in STARTER.into_iter().filter(|(path, _)| is_wanted(path)) {
            if self.project.root.join(name).symlink_metadata().is_ok() {
                init.kept.push(name.to_owned());
                continue;
            }
            let path = self.project.view_path(name)?;
            let made = path
                .parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::File::create_new(&path));
            made.and_then(|mut file| file.write_all(text.as_bytes()))
                .doing("write", &path)?;
            init.created.push(name.to_owned());
        }
        self.store.write_within(crate::limits::LOCK_WAIT)?.finish();
        init.created
            .extend(self.change_tickets(|work| Ok(work.render_changed()))?);
        (init.commits, init.pushes) = own.map_or((true, true), |own| (own.commits, own.pushes));
        Ok(init)
    }
}
