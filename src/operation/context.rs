//! An operation together with the ledger as it sees it.

use std::ops::Deref;

use super::setting::Operation;
use crate::error::Result;
use crate::model::State;
use crate::store::{Snapshot, Staging};

/// All that a query or a decision may look at. It gives no way to record anything.
pub struct Context<'a> {
    operation: &'a Operation<'a>,
    pub snapshot: &'a Snapshot,
    pub state: &'a State,
}

impl<'a> Deref for Context<'a> {
    type Target = Operation<'a>;

    fn deref(&self) -> &Self::Target {
        self.operation
    }
}

impl Operation<'_> {
    /// Runs a query on the log. It may be run more than once, and only its last run's messages stay.
    pub fn query<T>(
        &self,
        log: &mut impl Staging,
        mut query: impl FnMut(&Context) -> Result<T>,
    ) -> Result<T> {
        let before = self.messages.bookmark();

        log.query(|snapshot| {
            self.messages.take_back_since(before);
            query(&self.context(snapshot))
        })
    }

    pub fn context<'a>(&'a self, snapshot: &'a Snapshot) -> Context<'a> {
        Context {
            operation: self,
            snapshot,
            state: &snapshot.state,
        }
    }
}
