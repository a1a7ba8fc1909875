//! Removes redacted text from every file of the store and its spare. Run again, it finishes what a crash left.

use std::collections::HashSet;
use std::path::Path;

use super::Session;
use super::lines::Lines;
use super::rewrite::LineEdit;
use crate::disk;
use crate::error::{IoContext, Result};
use crate::event::{Event, Hash};
use crate::text::decode::decode;

pub const REDACTED: &str = "[redacted]";

impl Session<'_> {
    /// Nulls the targets' bodies, and takes `texts` out of whatever else is no intact event.
    pub fn erase(&mut self, targets: &HashSet<Hash>, texts: &[String]) -> Result<()> {
        let store = self.store;
        store
            .discard_cache()
            .and_then(|()| disk::sync_dir(store.dir()))
            .doing("remove", &store.cache_dir())?;
        // The spare comes last, and is then mostly links to files that are clean.
        for base in [Some(store.dir()), store.spare_dir()].into_iter().flatten() {
            for dir in ["log", "displaced"].map(|folder| base.join(folder)) {
                let names = disk::files_below(&dir).doing("list", &dir)?;
                for path in names
                    .iter()
                    .filter(|name| {
                        !name.ends_with(super::head::EXTENSION)
                            && !name.ends_with(super::PEER_EXTENSION)
                            && *name != ".gitignore"
                    })
                    .map(|name| dir.join(name))
                {
                    let edits = edits_of(&path, targets, texts).doing("read", &path)?;
                    if !edits.is_empty() {
                        self.rewrite(&path, &edits)?;
                    }
                }
            }
        }
        self.reload()
    }
}

fn without(bytes: &[u8], texts: &[String]) -> Option<Vec<u8>> {
    let mut changed = None::<Vec<u8>>;
    for text in texts {
        let old = changed.as_deref().unwrap_or(bytes);
        let (mut new, mut done) = (Vec::new(), 0);
        for at in memchr::memmem::find_iter(old, text) {
            new.extend([&old[done..at], REDACTED.as_bytes()].concat());
            done = at + text.len();
        }
        if done > 0 {
            changed = Some([&new, &old[done..]].concat());
        }
    }
    changed
}

fn edits_of(
    path: &Path,
    targets: &HashSet<Hash>,
    texts: &[String],
) -> std::io::Result<Vec<LineEdit>> {
    let Some(length) = disk::unless_missing(path.metadata())?.map(|file| file.len()) else {
        return Ok(Vec::new());
    };
    let (mut lines, mut edits, mut holds_events) =
        (Lines::of_file(path, 0..length), Vec::new(), false);
    while let Some(line) = lines.next_line()? {
        let is_target =
            Event::claimed_hash(line.content).is_some_and(|hash| targets.contains(&hash));
        let replacement = match Event::parse(line.content) {
            Ok(event) => {
                holds_events = true;
                (is_target && event.body().is_some())
                    .then(|| event.without_body().line().as_bytes().to_vec())
            }
            Err(_) if is_target => Some(REDACTED.into()),
            Err(_) => without(line.content, texts),
        };
        edits.extend(replacement.map(|replacement| LineEdit {
            span: line.offset..line.offset + line.content.len() as u64,
            replacement,
        }));
    }
    if holds_events || !edits.is_empty() || length > 64 << 20 {
        return Ok(edits);
    }
    // A displaced view may be UTF-16, or hold the text across lines.
    let whole = decode("", &std::fs::read(path)?)
        .ok()
        .and_then(|text| without(text.as_bytes(), texts));
    Ok(whole
        .map(|replacement| LineEdit {
            span: 0..length,
            replacement,
        })
        .into_iter()
        .collect())
}
