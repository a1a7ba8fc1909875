//! The public methods that take tickets through the workflow.

mod check;
mod close;
mod commit;
mod finish;
mod init;
mod process;
mod prompt;
mod request;
mod run;
mod stages;
mod tickets;

pub use check::WorkflowCheck;
pub use close::Closed;
pub use finish::StageOutcome;
pub use init::WorkflowInit;
pub use process::Runner;
pub use request::{Closing, StageRequest};
pub use tickets::NewFeature;
