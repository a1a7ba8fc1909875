//! What a view must say about itself.

use std::any::Any;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::PathBuf;

use super::marks::{self, Mark};
use crate::error::{Error, Result};
use crate::event::{Hash, Order, Timestamp};
use crate::model::items::{self, ItemForgotten, QuestionAnswered};
use crate::model::journal::{DecisionMade, JournalCreated};
use crate::model::undo::ActionUndone;
use crate::model::{Body, Draft, State};
use crate::operation::Context;
use crate::project::Project;
use crate::store::Store;
use crate::template::Template;

/// A kind of file that is projected from the ledger. A value of it names one such file.
pub trait Projection: Sized {
    /// Every view of this kind that the ledger calls for in this worktree.
    fn all(cx: &Context) -> Result<Vec<Self>>;

    /// The views of this kind that may read differently after the change. The context is the ledger
    /// before it. An import asks this for every line, so it must be cheap.
    fn affected_by(cx: &Context, change: &Change) -> Result<Vec<Self>>;

    /// Whether a view that a change has affected is to be written in this project.
    fn is_wanted(&self, _cx: &Context) -> bool {
        true
    }

    /// The file's path from the project's top.
    fn path(&self, project: &Project) -> String;

    fn form(&self) -> Form<'_>;
}

/// How a view's file is written, and read back.
pub enum Form<'a> {
    Whole(&'a dyn WholeFile),
    Growing(&'a dyn GrowingFile),
}

/// A view that is replaced whole.
pub trait WholeFile {
    /// The text; `None` if there is nothing to show.
    fn render(&self, cx: &Context) -> Result<Option<String>>;

    /// Looks at what is in the view's place now. An error stops the whole operation.
    fn read_back(&self, cx: &Context, found: &FoundFile) -> Result<ReadBack>;

    /// Whether the file is our own rendering of something that has been taken back. It is removed
    /// if there is nothing else to show.
    fn is_withdrawn(&self, _cx: &Context, _text: &str) -> bool {
        false
    }

    /// Whether it grows with the ledger, so that it pays to note when it need not be read again.
    fn is_large(&self) -> bool {
        false
    }

    /// Whether the text carries a stamp. If not, only a mark can tell our file from another's.
    fn is_stamped(&self) -> bool {
        true
    }
}

/// A view with a line for each record, which we and other tools append to.
pub trait GrowingFile {
    /// The templates that its text depends on.
    fn templates(&self) -> &'static [Template];

    /// Up to `limit` records that follow `after`, or with `None`, the start of the file.
    fn render(&self, cx: &Context, after: Option<Order>, limit: usize) -> Result<Records>;

    /// What a line holds. An error is about that line alone.
    fn read_line(&self, cx: &Context, line: &FoundLine) -> Result<LineContent, Error>;

    /// Whether a line that we would not render is in the ledger in another form, or was redacted.
    fn accounts_for(&self, cx: &Context, line: &str) -> bool;
}

/// An event that is about to be recorded.
pub struct Change<'a> {
    draft: &'a Draft,
    /// The body, parsed once for all the views that ask.
    body: OnceCell<Option<Box<dyn Any>>>,
}

/// Whose standing items an event changes.
pub enum ItemsOf {
    /// Those that a handoff shows: its questions and answers, decisions, constraints and dead ends.
    Feature,
    /// The questions and answers of the role that asks under this name.
    Role(String),
}

impl ItemsOf {
    /// An item belongs to its role if it has one, and otherwise to the feature.
    fn owner(role: Option<String>) -> Self {
        match role {
            Some(role) => Self::Role(role),
            None => Self::Feature,
        }
    }
}

impl<'a> Change<'a> {
    pub fn new(draft: &'a Draft) -> Self {
        Self {
            draft,
            body: OnceCell::new(),
        }
    }

    pub fn feature(&self) -> Option<&'a str> {
        self.draft.feature.as_deref()
    }

    pub fn is_any_of(&self, types: &[&str]) -> bool {
        types.contains(&self.draft.kind)
    }

    /// The body, if the event is a `B`.
    pub fn body<B: Body + 'static>(&self) -> Option<&B> {
        if self.draft.kind != B::TYPE {
            return None;
        }

        let parse = || -> Option<Box<dyn Any>> {
            Some(Box::new(serde_json::from_str::<B>(&self.draft.body).ok()?))
        };
        self.body.get_or_init(parse).as_ref()?.downcast_ref()
    }

    /// Whose items the event adds to or ends, if it is not itself a handoff or a role's context.
    pub fn changes_items_of(&self, state: &State) -> Option<ItemsOf> {
        if let Some(answer) = self.body::<QuestionAnswered>() {
            return Some(ItemsOf::owner(answer.role.clone()));
        }
        if let Some(forgotten) = self.body::<ItemForgotten>() {
            let held = items::standing(state, forgotten.item)?;
            return Some(ItemsOf::owner(held.item.role));
        }
        if let Some(undone) = self.body::<ActionUndone>() {
            let revived = undone.revives.first();
            let held = revived.and_then(|at| items::ended(state, *at));
            return Some(ItemsOf::owner(held.and_then(|held| held.item.role)));
        }

        let adds_a_decision = match self.body::<JournalCreated>() {
            Some(journal) => !journal.decisions.is_empty(),
            None => self.is_any_of(&[DecisionMade::TYPE]),
        };
        adds_a_decision.then_some(ItemsOf::Feature)
    }
}

/// The file at a view's path, if there is one that we may read and replace.
pub fn existing_file(project: &Project, view: &str) -> Option<PathBuf> {
    // Most views do not exist, and this is far cheaper than checking where the path leads.
    if !project.root.join(view.replace('\\', "/")).exists() {
        return None;
    }
    project.view_path(view).ok()
}

/// What is in the place of a view that is replaced whole.
pub struct FoundFile {
    /// The path from the project's top.
    pub name: String,
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub content: Hash,
    /// The key of a document that the operation is about to record itself.
    pub being_written: Option<Hash>,
}

impl FoundFile {
    /// Whether an earlier operation noted that this very content holds nothing new.
    pub fn is_marked(&self, store: &Store) -> bool {
        matches!(marks::load(store, &self.path), Some(Mark::Known(known)) if known == self.content)
    }
}

/// What a view makes of the file in its place.
pub enum ReadBack {
    /// It holds nothing that the ledger lacks, and may be replaced.
    Known,
    /// It holds text that cannot be recorded, so it is set aside before it is replaced.
    Unrecordable,
    Edited(Edits),
}

#[derive(Default)]
pub struct Edits {
    pub drafts: Vec<Draft>,
    /// Whether the file holds more than the drafts say, so that it must be set aside all the same.
    pub has_more: bool,
    /// What to tell the user, given the hash of the last event.
    pub note: Option<Box<dyn FnOnce(Hash) -> String>>,
}

/// Some records of a growing view, rendered.
pub struct Records {
    pub text: String,
    pub count: usize,
    pub last: Option<Order>,
}

/// A line of a file that has the shape of a growing view.
pub struct FoundLine<'a> {
    pub text: &'a str,
    pub is_terminated: bool,
    /// What events call the file.
    pub source: &'a str,
    /// Whether the file is the view itself, rather than one that is being imported.
    pub is_in_the_view: bool,
    /// The feature that the user has put the file's records in.
    pub feature: Option<&'a str>,
    /// Stands in for a time that the line does not give.
    pub undated: Timestamp,
    /// How often each [`Record::likeness`] has come up in the file so far.
    pub seen: &'a HashMap<Hash, usize>,
}

pub enum LineContent {
    /// A heading, a rule, or other text around the records.
    Other,
    Record(Record),
}

pub struct Record {
    /// `None` if the ledger has it.
    pub draft: Option<Draft>,
    /// The same for records that read alike, in a view where each of those counts.
    pub likeness: Option<Hash>,
}
