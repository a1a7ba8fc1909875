//! Withdrawing what should never have been recorded.
//!
//! It takes two steps. An event hides the text, which from then on is served no more, whatever
//! becomes of the rest. Then the text is erased from the disk.

use std::path::Path;

use serde::Serialize;

use crate::disk;
use crate::error::{Error, IoContext, Result};
use crate::event::{Event, Hash};
use crate::ledger::transaction::Transaction;
use crate::ledger::{Inputs, Ledger};
use crate::limits;
use crate::model::Draft;
use crate::operation::Context;
use crate::project::walk::Walk;
use crate::projection::{View, existing_file};
use crate::query::blanked_handoffs;
use crate::query::redaction::{self, SHORTEST_TEXT};
use crate::store::Eraser;
use crate::text::counted;
use crate::trail::Trails;

/// How many events or files a result names.
const MOST_NAMED: usize = 10;
const OUT_OF_REACH: &str = "git history, if a view was committed; remotes that it was synced to, \
    machines that have not synced since, and backups; agents' transcripts and your shell's history";

/// What a redaction did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Redaction {
    /// The last event that records it; none if there was nothing new to redact.
    pub hash: Option<Hash>,
    /// The events whose bodies are gone.
    pub redacted: Vec<Hash>,
    /// How many sessions' trails held the text, and no longer do.
    pub trails: usize,
    /// Where copies may remain, in words.
    pub may_remain: Vec<String>,
}

/// What is to be hidden.
#[derive(Default)]
pub(super) struct Hiding {
    pub drafts: Vec<Draft>,
    /// The events that the drafts withdraw, and those asked for that were withdrawn before.
    pub targets: Vec<Hash>,
    /// The texts that must not stay in any other file.
    pub texts: Vec<String>,
}

impl Ledger {
    /// Removes an event's body from the log, the spare, displaced files, the cache and the views.
    /// The chain stays valid.
    pub fn redact(&self, hash_prefix: &str, reason: &str) -> Result<Redaction> {
        check_reason(reason)?;

        let (hash, hiding) = self.hide(|cx| {
            let targets = [require_redactable(cx.snapshot.find(hash_prefix)?)?];
            let texts = redaction::prose_of(&targets[0]);
            let reason = redaction::scrubbed_reason(reason, &texts, &targets);
            Ok(Hiding {
                drafts: redaction::decide_redactions(cx.snapshot, &targets, &reason, &[]),
                targets: vec![targets[0].hash()],
                texts,
            })
        })?;

        let sharing = self.erase(&hiding)?;
        self.tell_of_blanked_handoffs(&hiding);

        let mut may_remain = Vec::new();
        if let Some(others) = name_others(&sharing) {
            may_remain.push(format!("{others}; `redact --text` reaches those too"));
        }
        may_remain.push(OUT_OF_REACH.to_owned());

        Ok(Redaction {
            hash,
            trails: self.redact_trails(&hiding.texts)?,
            redacted: hiding.targets,
            may_remain,
        })
    }

    /// The redaction has worked by now, so a failure to give this advice is no error.
    fn tell_of_blanked_handoffs(&self, hiding: &Hiding) {
        let redacted = hiding.targets.iter().copied().collect();
        let notes = self.inspect_again(|cx| blanked_handoffs::notes(cx, &redacted));

        for note in notes.unwrap_or_default() {
            self.observer().note(&note);
        }
    }

    /// Takes the texts out of the sessions' trails, and says how many held them. This runs even if
    /// trails are turned off, since earlier ones may remain.
    fn redact_trails(&self, texts: &[String]) -> Result<usize> {
        Trails::new(&self.project, &self.store, &self.secrets).redact(texts)
    }

    /// As [`redact`](Self::redact), for every event that holds `text`.
    pub fn redact_text(&self, text: &str, reason: &str) -> Result<Redaction> {
        let text = text.trim();
        if text.chars().count() < SHORTEST_TEXT {
            return Err(Error::refused(
                format!("the text is shorter than {SHORTEST_TEXT} characters"),
                "give more of it, or redact an event by its hash",
            ));
        }
        check_reason(reason)?;
        let texts = redaction::spellings(text);

        self.refuse_the_past()?;
        let trails = self.redact_trails(&texts)?;
        let mut redaction = if self.is_empty(&Inputs::everyday())? {
            Redaction::default()
        } else {
            self.redact_spellings(&texts, reason)?
        };
        redaction.trails = trails;

        // The headers and files that hold the text are named first.
        let mut may_remain = self.places_out_of_reach(text, &texts)?;
        may_remain.append(&mut redaction.may_remain);
        redaction.may_remain = may_remain;
        Ok(redaction)
    }

    fn redact_spellings(&self, texts: &[String], reason: &str) -> Result<Redaction> {
        // An edit that waits in another worktree may hold the text, and must be an event by now.
        if !self.store.is_annexed() {
            let inputs = Inputs::everyday().and(existing_views);
            self.in_other_worktrees(|ledger| ledger.inspect_after_edits(&inputs, |_| Ok(())));
        }

        let reason = redaction::scrubbed_reason(reason, texts, &[]);
        let (hash, hiding) = self.hide(|cx| {
            let targets = redaction::events_holding(cx.snapshot, texts);
            Ok(Hiding {
                drafts: redaction::decide_redactions(cx.snapshot, &targets, &reason, texts),
                targets: targets.iter().map(Event::hash).collect(),
                texts: texts.to_vec(),
            })
        })?;

        let sharing = self.erase(&hiding)?;
        self.tell_of_blanked_handoffs(&hiding);

        let mut may_remain = Vec::new();
        if let Some(others) = name_others(&sharing) {
            may_remain.push(others);
        }
        may_remain.push(OUT_OF_REACH.to_owned());

        Ok(Redaction {
            hash,
            trails: 0,
            redacted: hiding.targets,
            may_remain,
        })
    }

    /// Records the redactions that `decide` comes to, and renders every view that exists anew
    /// without what they withdraw. Gives the last new event.
    pub(super) fn hide(
        &self,
        decide: impl Fn(&Context) -> Result<Hiding>,
    ) -> Result<(Option<Hash>, Hiding)> {
        let inputs = Inputs::everyday().and(existing_views);

        self.transact(&inputs, decide, |transaction, mut hiding| {
            // Listed first: once its text is gone, an event may no longer call for its view.
            let views = transaction.query(existing_views)?;
            let durable = transaction.append(std::mem::take(&mut hiding.drafts))?;
            self.rebuild_durably(transaction, views)?;

            Ok((durable.last().map(|event| event.hash()), hiding))
        })
    }

    /// Renders the views anew, and syncs them to disk. Views are not synced as a rule, but here a
    /// power cut would bring the old text back.
    fn rebuild_durably(&self, transaction: &mut Transaction, views: Vec<View>) -> Result<()> {
        transaction.ask_for(views);

        for view in transaction.rebuild_outdated() {
            if let Ok(path) = self.project.view_path(&view.path) {
                disk::sync_if_present(&path).doing("sync", &path)?;
            }
        }
        Ok(())
    }

    /// Erases what is hidden, and gives the other events that hold some of the same text.
    fn erase(&self, hiding: &Hiding) -> Result<Vec<Hash>> {
        if !self.store.is_annexed() {
            self.rebuild_views_in_other_worktrees();
        }

        // This reads the whole log, and so is done before the lock is taken.
        let erasure = self.query(|snapshot| {
            Ok(redaction::plan_erasure(
                snapshot,
                &hiding.targets,
                &hiding.texts,
            ))
        })?;

        self.with_lock(&Inputs::everyday(), |transaction| {
            let writer = transaction.writer();
            if !writer.can_rewrite()? {
                return Err(Error::refused(
                    "the text is hidden, but cannot be erased from a store that is out of reach",
                    "run this again outside the sandbox",
                ));
            }

            writer.erase(Eraser::Redact, &erasure.targets, &hiding.texts)?;
            Ok(erasure.sharing)
        })
    }

    /// Renders every view that exists anew, without the text that is hidden by now.
    pub(super) fn rebuild_existing_views(&self) -> Result<()> {
        self.hide(|_| Ok(Hiding::default()))?;
        Ok(())
    }

    pub(super) fn rebuild_views_in_other_worktrees(&self) {
        self.in_other_worktrees(Self::rebuild_existing_views);
    }

    fn in_other_worktrees(&self, work: impl Fn(&Self) -> Result<()>) {
        for root in self.project.sibling_roots() {
            if let Err(error) = self.in_worktree(&root, &work) {
                self.observer().warning(&format!(
                    "the views in {} may still hold the text: {error}",
                    root.display()
                ));
            }
        }
    }

    fn in_worktree(&self, root: &Path, work: impl Fn(&Self) -> Result<()>) -> Result<()> {
        match self.seen_from(root)? {
            Some(ledger) => work(&ledger),
            None => Ok(()),
        }
    }

    /// The headers and the project's own files that hold the text.
    fn places_out_of_reach(&self, text: &str, texts: &[String]) -> Result<Vec<String>> {
        let mut places = Vec::new();

        let headers =
            self.query(|snapshot| Ok(redaction::count_headers_holding(snapshot, text, texts)))?;
        if headers > 0 {
            places.push(format!(
                "the name of a feature, actor, session or branch in the header of {}, and views \
                 that show it",
                counted(headers, "event")
            ));
        }

        let mut walk = Walk::new(&self.project.root, |entry| entry.file_name() != ".git");
        walk.include_hidden();
        let holding = walk.files().filter(|path| file_holds(path, texts));
        for path in holding.take(MOST_NAMED) {
            places.push(format!("the file {}", self.source_name(&path)));
        }
        Ok(places)
    }
}

fn check_reason(reason: &str) -> Result<()> {
    limits::check_not_blank("reason", reason)?;
    limits::check_document_size("the reason", reason.len())
}

fn require_redactable(event: Event) -> Result<Event> {
    if redaction::is_correction(&event) {
        return Err(Error::refused(
            format!("`{}` events cannot be redacted", event.header().kind),
            "they are what keeps the chain valid",
        ));
    }
    Ok(event)
}

fn existing_views(cx: &Context) -> Result<Vec<View>> {
    let mut views = View::all(cx)?;
    views.retain(|view| existing_file(cx.project, &view.path(cx.project)).is_some());
    Ok(views)
}

/// Names the events that hold some of the redacted text; `None` if there are none.
fn name_others(sharing: &[Hash]) -> Option<String> {
    if sharing.is_empty() {
        return None;
    }

    let named: Vec<_> = sharing.iter().take(MOST_NAMED).map(Hash::short).collect();
    Some(format!(
        "{} with some of the same text ({})",
        counted(sharing.len(), "other event"),
        named.join(", ")
    ))
}

/// A file too large to be a note or a source file is passed over.
fn file_holds(path: &Path, texts: &[String]) -> bool {
    let length = path.metadata().map_or(u64::MAX, |file| file.len());
    if length > limits::LINE_BYTES as u64 {
        return false;
    }

    let bytes = disk::read_regular(path).unwrap_or_default();
    texts
        .iter()
        .any(|text| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
}
