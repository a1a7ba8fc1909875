//! What the parts of one check share: the project, the handoff and the deadline.

use std::time::Instant;

use crate::model::handoff::RecordedHandoff;
use crate::project::Project;
use crate::project::git::{self, is_object_id};

pub struct Check<'a> {
    pub project: &'a Project,
    pub handoff: &'a RecordedHandoff,
    pub deadline: Instant,
}

impl Check<'_> {
    pub fn is_out_of_time(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// The output of a git command, if the project is in a repository and git answers in time.
    pub fn git(&self, arguments: &[&str]) -> Option<String> {
        self.project.repository.as_ref()?;
        git::read_until(&self.project.root, arguments, self.deadline)
    }

    /// The handoff's commit, unless it is something that git could take for an option.
    pub fn commit(&self) -> Option<&str> {
        self.handoff.commit().filter(|commit| is_object_id(commit))
    }
}
