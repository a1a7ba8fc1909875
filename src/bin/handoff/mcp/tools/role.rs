//! The `role` tool.

use handoff_ledger::{Ledger, NewRoleContext, Result, Role, RoleStatus};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::mcp::arguments::{List, required};
use crate::mcp::context::Context;
use crate::mcp::tool::{Tool, to_json};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RoleTool {
    action: Action,
    role: Option<String>,
    feature: Option<String>,
    scope: Option<String>,
    task_dir: Option<String>,
    #[schemars(with = "Option<String>", extend("enum" = STATUSES))]
    status: Option<RoleStatus>,
    completed_steps: Option<List>,
    findings: Option<List>,
    assumptions: Option<List>,
    questions: Option<List>,
    #[schemars(skip)]
    session_id: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Show,
    Write,
    List,
}

const STATUSES: [RoleStatus; 4] = [
    RoleStatus::Completed,
    RoleStatus::ClarificationNeeded,
    RoleStatus::ImplementationError,
    RoleStatus::InProgress,
];

impl Tool for RoleTool {
    const NAME: &str = "role";
    const DESCRIPTION: &str = "Where a role stopped in a feature.";
    const PARAMETERS: &[(&str, &str)] = &[
        ("role", "Such as coder"),
        ("scope", "Tells two of one role apart"),
        ("questions", "With clarification_needed"),
    ];
    const IS_READ_ONLY: bool = false;

    fn call(self, context: &Context) -> Result<String> {
        let ledger = context.ledger(self.session_id.clone())?;

        match self.action {
            Action::Show => {
                let saved = ledger.role_context(&self.role(context)?)?;
                ledger.role_prompt(&saved)
            }
            Action::Write => self.write(&ledger, context),
            Action::List => {
                let feature = self.feature.as_deref();
                let saved = ledger.role_contexts(feature, self.task_dir.as_deref())?;
                Ok(to_json(&saved))
            }
        }
    }
}

impl RoleTool {
    fn role(&self, context: &Context) -> Result<Role> {
        let mut role = Role::new(required("role", self.role.as_deref())?);
        if let Some(scope) = &self.scope {
            role = role.scope(scope);
        }
        if let Some(dir) = &self.task_dir {
            role = role.task_dir(dir);
        }
        if let Some(feature) = context.feature_or_default(self.feature.clone()) {
            role = role.feature(feature);
        }
        Ok(role)
    }

    fn write(self, ledger: &Ledger, context: &Context) -> Result<String> {
        let status = required("status", self.status)?;
        let role = self.role(context)?;

        let mut new = NewRoleContext::new().status(status);
        if let Some(steps) = self.completed_steps {
            new = new.completed_steps(steps.into_vec());
        }
        if let Some(findings) = self.findings {
            new = new.findings(findings.into_vec());
        }
        if let Some(assumptions) = self.assumptions {
            new = new.assumptions(assumptions.into_vec());
        }
        if let Some(questions) = self.questions {
            new = new.questions(questions.into_vec());
        }

        Ok(to_json(&ledger.write_role_context(&role, &new)?))
    }
}
