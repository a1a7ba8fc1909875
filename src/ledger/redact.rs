//! Withdrawing what should never have been recorded.

use std::collections::HashSet;

use serde::Serialize;
use serde_json::value::RawValue;

use super::Ledger;
use super::work::Work;
use crate::disk;
use crate::error::{Error, IoContext, Result};
use crate::event::{Event, Hash};
use crate::limits;
use crate::model::correction::{self, EventRedacted, LedgerRepaired};
use crate::model::{Body, Draft, EventType, body_of};
use crate::project::Project;
use crate::project::file_hash::regular_files;
use crate::store::erase::REDACTED;
use crate::store::{Selection, Snapshot};
use crate::text::escape;
use crate::text::names::words_joined;
use crate::text::{counted, json};

/// A shorter text would take much else with it.
const SHORTEST_TEXT: usize = 4;
/// A shorter string of a redacted event is too common to be hunted elsewhere.
const TELLING_BYTES: usize = 12;
const NAMED: usize = 10;

/// What a redaction did.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Redaction {
    /// The last event that records it; none if there was nothing new to redact.
    pub hash: Option<Hash>,
    /// The events whose bodies are gone.
    pub redacted: Vec<Hash>,
    /// Where copies may remain, in words.
    pub may_remain: Vec<String>,
}

/// The ways in which our files may spell a text.
fn spellings(text: &str) -> Vec<String> {
    let escaped = |text: &str| {
        json::to_line(&text)
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'))
            .unwrap_or(text)
            .to_owned()
    };
    let all = [
        text.to_owned(),
        escaped(text),
        escaped(&escaped(text)),
        escape::item(text),
        escape::cell(text),
        text.replace('_', "\\_").replace('*', "\\*"),
        text.replace('\n', "\r\n"),
    ];
    all.into_iter()
        .collect::<indexmap::IndexSet<_>>()
        .into_iter()
        .collect()
}

pub(super) fn holds(json: &str, texts: &[String]) -> bool {
    json::strings(json).any(|string| texts.iter().any(|text| string.contains(text)))
}

fn is_correction(event: &Event) -> bool {
    [EventRedacted::TYPE, LedgerRepaired::TYPE].contains(&&*event.header().kind)
}

/// The body with its prose blanked, and with `texts` taken out of whatever else it needs.
fn kept_of(event: &Event, texts: &[String]) -> String {
    let Some((kind, blanked)) =
        EventType::of_event(event).and_then(|kind| Some((kind, (kind.blanked)(event.body()?)?)))
    else {
        return "{}".to_owned();
    };
    let cleaned = json::map_strings(&blanked, |string| {
        Some(texts.iter().fold(string.to_owned(), |string, text| {
            string.replace(text, REDACTED)
        }))
    });
    cleaned
        .filter(|cleaned| (kind.parse)(cleaned).is_some())
        .unwrap_or(blanked)
}

/// The event's own words, in each of their spellings.
pub(super) fn prose_of(event: &Event) -> Vec<String> {
    let kept = kept_of(event, &[]);
    let is_prose = |string: &str| {
        string.len() >= TELLING_BYTES
            && !kept.contains(string)
            && !string.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    json::strings(event.body().unwrap_or_default())
        .filter(|string| is_prose(string))
        .flat_map(|string| spellings(&string))
        .collect()
}

/// The reason, which can never be redacted, without the texts or any token-like word that it quotes from the events.
fn scrubbed(reason: &str, texts: &[String], events: &[Event]) -> String {
    let words = reason
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| c.is_ascii_punctuation()));
    let is_token = |word: &&str| {
        word.len() > SHORTEST_TEXT
            && word.contains(|c: char| c.is_ascii_digit() || "_@".contains(c))
    };
    let quoted = words.filter(is_token).filter(|word| {
        events
            .iter()
            .any(|event| holds(event.body().unwrap_or_default(), &[(*word).to_owned()]))
    });
    texts
        .iter()
        .map(String::as_str)
        .chain(quoted)
        .fold(reason.to_owned(), |reason, text| {
            reason.replace(text, REDACTED)
        })
}

/// What is to go: the events, and the texts that must not stay in other files.
struct Wanted {
    targets: Vec<Event>,
    texts: Vec<String>,
}

impl Ledger {
    /// Removes an event's body from the log, the spare, displaced files, the cache and the views.
    /// The chain stays valid.
    pub fn redact(&self, hash_prefix: &str, reason: &str) -> Result<Redaction> {
        self.withdraw(reason, false, |snapshot| {
            let event = snapshot.find(hash_prefix)?;
            if is_correction(&event) {
                return Err(Error::refused(
                    format!("`{}` events cannot be redacted", event.header().kind),
                    "they are what keeps the chain valid",
                ));
            }
            Ok(Wanted {
                texts: prose_of(&event),
                targets: vec![event],
            })
        })
    }

    /// As [`redact`](Self::redact), for every event that holds `text`.
    pub fn redact_text(&self, text: &str, reason: &str) -> Result<Redaction> {
        if text.trim().chars().count() < SHORTEST_TEXT {
            return Err(Error::refused(
                format!("the text is shorter than {SHORTEST_TEXT} characters"),
                "give more of it, or redact an event by its hash",
            ));
        }
        let texts = spellings(text.trim());
        let mut redaction = self.withdraw(reason, true, |snapshot| {
            let mut targets = Vec::new();
            snapshot.each_event(&Selection::default(), |event| {
                targets.extend(Some(event).filter(|event| {
                    !is_correction(event) && holds(event.body().unwrap_or_default(), &texts)
                }));
            });
            Ok(Wanted {
                targets,
                texts: texts.clone(),
            })
        })?;
        redaction
            .may_remain
            .splice(0..0, self.out_of_reach(text.trim(), &texts)?);
        Ok(redaction)
    }

    fn withdraw(
        &self,
        reason: &str,
        by_text: bool,
        wanted: impl Fn(&Snapshot) -> Result<Wanted>,
    ) -> Result<Redaction> {
        limits::check_not_blank("reason", reason)?;
        limits::check_document_size("the reason", reason.len())?;
        // Once this is recorded the text is served no more, whatever becomes of the steps after it.
        let (mut redaction, texts) = self.change(|work| {
            work.existing_views_will_change()?;
            let Wanted { targets, texts } = work.ask(&wanted)?;
            let reason = scrubbed(reason, &texts, if by_text { &[] } else { &targets });
            let hash =
                work.record_redactions(&targets, &reason, if by_text { &texts } else { &[] })?;
            Ok((
                Redaction {
                    hash,
                    redacted: targets.iter().map(Event::hash).collect(),
                    may_remain: Vec::new(),
                },
                texts,
            ))
        })?;
        if !self.store.exists() {
            return Ok(redaction);
        }
        self.refuse_in_an_annex()?;
        self.redact_other_worktrees();
        let sharing = self.transact(|work| {
            let (targets, sharing) = work.ask(|snapshot| {
                let (mut targets, mut sharing) = (HashSet::new(), Vec::new());
                snapshot.each_event(&Selection::default(), |event| {
                    // What another store has redacted is erased only by a sync.
                    let target = body_of::<EventRedacted>(&event).map(|redaction| redaction.target);
                    targets.extend(target.filter(|target| {
                        redaction.redacted.contains(target) || snapshot.is_own(event.hash())
                    }));
                    sharing.extend(
                        Some(event.hash())
                            .filter(|_| holds(event.body().unwrap_or_default(), &texts)),
                    );
                });
                sharing.retain(|hash| !targets.contains(hash));
                Ok((targets, sharing))
            })?;
            work.session
                .get_mut()
                .erase(&targets, &texts)
                .map(|()| sharing)
        })?;
        let named: Vec<_> = sharing.iter().take(NAMED).map(Hash::short).collect();
        let advice = if by_text {
            ""
        } else {
            "; `redact --text` reaches those too"
        };
        redaction.may_remain.extend((!named.is_empty()).then(|| {
            format!(
                "{} with some of the same text ({}){advice}",
                counted(sharing.len(), "other event"),
                named.join(", ")
            )
        }));
        redaction.may_remain.push("git history, if a view was committed; remotes that it was synced to, machines that have not synced since, and backups; agents' transcripts and your shell's history".to_owned());
        Ok(redaction)
    }

    fn refuse_in_an_annex(&self) -> Result<()> {
        match self.store.is_annexed() {
            true => Err(Error::refused(
                "the text is hidden, but cannot be erased from a store that is out of reach",
                "run this again outside the sandbox",
            )),
            false => Ok(()),
        }
    }

    pub(super) fn scrub_views(&self) -> Result<()> {
        self.change(|work| {
            work.existing_views_will_change()
                .and_then(|()| work.record_redactions(&[], "", &[]))
                .map(drop)
        })
    }

    pub(super) fn redact_other_worktrees(&self) {
        for root in self.project.sibling_roots() {
            let rendered = Project::discover(&root).and_then(|project| {
                if project.store_dirs().0 != self.store.home() {
                    return Ok(());
                }
                self.in_project(project)?.scrub_views()
            });
            rendered.unwrap_or_else(|error| {
                self.observer().warning(&format!(
                    "the views in {} may still hold the text: {error}",
                    root.display()
                ))
            });
        }
    }

    /// The headers and the project's own files that hold the text.
    fn out_of_reach(&self, text: &str, texts: &[String]) -> Result<Vec<String>> {
        let in_a_slug: String = words_joined(text).chars().take(TELLING_BYTES).collect();
        let headers = self.query(|snapshot| {
            let mut count = 0;
            snapshot.each_event(&Selection::default(), |event| {
                let is_slugged =
                    in_a_slug.len() >= SHORTEST_TEXT && event.feature().contains(&in_a_slug);
                count += usize::from(is_slugged || holds(&json::to_line(event.header()), texts));
            });
            Ok(count)
        })?;
        let headers = (headers > 0).then(|| {
            format!(
                "the name of a feature, actor, session or branch in the header of {}, and views that show it",
                counted(headers, "event")
            )
        });
        let holds_it = |path: &std::path::PathBuf| {
            let bytes = path
                .metadata()
                .is_ok_and(|file| file.len() <= limits::LINE_BYTES as u64)
                .then(|| std::fs::read(path).ok())
                .flatten();
            bytes.is_some_and(|bytes| {
                texts
                    .iter()
                    .any(|text| memchr::memmem::find(&bytes, text.as_bytes()).is_some())
            })
        };
        let mut walk = ignore::WalkBuilder::new(&self.project.root);
        let entries = walk
            .hidden(false)
            .filter_entry(|entry| entry.file_name() != ".git")
            .build()
            .flatten();
        let files = regular_files(entries)
            .filter(holds_it)
            .take(NAMED)
            .map(|path| format!("the file {}", self.source_name(&path)));
        Ok(headers.into_iter().chain(files).collect())
    }
}

impl Work<'_> {
    /// Records the redactions, and renders the marked views anew without what they withdraw.
    pub(super) fn record_redactions(
        &mut self,
        targets: &[Event],
        reason: &str,
        texts: &[String],
    ) -> Result<Option<Hash>> {
        let mut drafts = Vec::new();
        for event in targets {
            if event.body().is_some()
                && self
                    .ask(|snapshot| Ok(correction::kept_body(&snapshot.state, event)))?
                    .is_none()
            {
                let kept = RawValue::from_string(kept_of(event, texts)).unwrap_or_default();
                drafts.push(Draft::new(
                    event.header().feature.as_deref(),
                    &EventRedacted {
                        target: event.hash(),
                        reason: reason.to_owned(),
                        kept,
                    },
                ));
            }
        }
        let last = self.record_all(drafts)?.last().map(Event::hash);
        self.unsettle_growing_views();
        self.commit()?;
        let views: Vec<_> = self
            .changed
            .iter()
            .filter_map(|view| self.ledger.project.view_path(&self.name_of(view)).ok())
            .collect();
        self.render_changed();
        // Views are not synced as a rule, and a power cut would bring the old text back.
        views
            .iter()
            .try_for_each(|path| disk::sync_if_present(path).doing("sync", path))?;
        Ok(last)
    }
}
