//! The public methods that take tickets through the workflow.

mod backlog_report;
mod backlog_run;
mod claims;
mod close;
mod commit;
mod finish;
mod init;
mod leftovers;
mod process;
mod prompt;
mod request;
mod run;
mod stage_checks;
mod stages;
mod tickets;
mod validate;

pub use backlog_report::{BacklogRun, FeatureRun};
pub use claims::Claimed;
pub use close::Closed;
pub use finish::StageOutcome;
pub use init::WorkflowInit;
pub use process::Runner;
pub use request::{Closing, StageRequest};
pub use tickets::NewFeature;
pub use validate::WorkflowCheck;
