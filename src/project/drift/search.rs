//! Looks for a handoff's patterns and symbols: in its key files, then its key folders, then everywhere.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use grep_matcher::LineTerminator;
use grep_regex::RegexMatcher;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};
use ignore::WalkState;

use super::check::Check;
use super::query::{Query, matcher_builder};
use crate::model::drift::{FileDrift, Match, Search};

const HITS: usize = 3;
/// Any further hints are reported as cut short.
const QUERIES: usize = 64;
const QUERY_BYTES: usize = 1000;

/// One pass over some files, for the queries that have no hit yet.
struct Pass<'a> {
    check: &'a Check<'a>,
    queries: Vec<&'a Query>,
    /// Finds the lines that any of them may match.
    any: RegexMatcher,
    /// Files that hold the hints only because they hold the handoff.
    skipped: &'a [PathBuf],
    hits: Mutex<Vec<Vec<Match>>>,
}

/// Ends a search in the middle of a huge file.
struct Timed<'a>(File, &'a Check<'a>);

impl Read for Timed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.is_out_of_time() {
            Err(io::ErrorKind::TimedOut.into())
        } else {
            self.0.read(buffer)
        }
    }
}

fn searcher() -> Searcher {
    SearcherBuilder::new()
        .line_terminator(LineTerminator::crlf())
        .binary_detection(BinaryDetection::quit(0))
        .heap_limit(Some(64 << 20))
        .build()
}

impl Pass<'_> {
    fn file(&self, searcher: &mut Searcher, path: &Path) {
        let Some(file) = self
            .skipped
            .iter()
            .all(|skipped| skipped.as_os_str() != path.as_os_str())
            .then(|| File::open(path).ok())
            .flatten()
        else {
            return;
        };
        let mut found: Vec<Vec<u64>> = Vec::new();
        let sink = sinks::Bytes(|number, line| {
            found.resize(self.queries.len(), Vec::new());
            let wanting = self
                .queries
                .iter()
                .zip(&mut found)
                .filter(|(query, lines)| lines.len() < HITS && query.matches(line));
            wanting.for_each(|(_, lines)| lines.push(number));
            Ok(found.iter().any(|lines| lines.len() < HITS))
        });
        let _ = searcher.search_reader(&self.any, Timed(file, self.check), sink);
        let Some(name) = path
            .strip_prefix(&self.check.project.root)
            .ok()
            .filter(|_| !found.is_empty())
        else {
            return;
        };
        let path = name
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        for (hits, lines) in self
            .hits
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .iter_mut()
            .zip(found)
        {
            hits.extend(lines.into_iter().map(|line| Match {
                path: path.clone(),
                line,
            }));
            // Sorted, so that the threads' timing does not choose the answer.
            hits.sort();
            hits.dedup();
            hits.truncate(HITS);
        }
    }

    fn place(&self, path: &Path, lone_searcher: &mut Searcher) {
        if path.is_file() {
            return self.file(lone_searcher, path);
        }
        self.check.project.walk(path).build_parallel().run(|| {
            let mut searcher = searcher();
            Box::new(move |entry| {
                if let Some(entry) = entry
                    .ok()
                    .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()))
                {
                    self.file(&mut searcher, entry.path());
                }
                if self.check.is_out_of_time() {
                    WalkState::Quit
                } else {
                    WalkState::Continue
                }
            })
        });
    }
}

/// The results for the patterns, and for the symbols.
pub fn run(check: &Check, hinted: &[FileDrift]) -> (Vec<Search>, Vec<Search>) {
    let (project, body) = (check.project, &check.handoff.body);
    let hints = || body.grep_patterns.iter().chain(&body.symbols);
    let mut results: Vec<_> = hints()
        .map(|hint| Search {
            query: hint.clone(),
            matches: Vec::new(),
            complete: false,
        })
        .collect();
    let searchable = hints()
        .enumerate()
        .filter(|(_, hint)| hint.len() <= QUERY_BYTES)
        .take(QUERIES);
    let mut pending: Vec<_> = searchable
        .map(|(at, hint)| {
            (
                at,
                if at < body.grep_patterns.len() {
                    Query::pattern(hint)
                } else {
                    Query::symbol(hint)
                },
            )
        })
        .collect();

    let paths = hinted
        .iter()
        .filter(|_| !pending.is_empty())
        .filter_map(|file| {
            project.relative(&project.root, file.moved_to.as_ref().unwrap_or(&file.path))
        });
    let places = paths.flat_map(|path| {
        project
            .readable(&path)
            .map(|found| vec![found])
            .or_else(|| project.expand_glob(&path))
            .unwrap_or_default()
    });
    let (folders, files): (Vec<_>, Vec<_>) = places
        .filter(|path| path.is_file() || path.is_dir())
        .partition(|path| path.is_dir());
    let own = [
        body.source.as_ref().map(|source| &source.path),
        body.md_path.as_ref(),
        body.jsonl_path.as_ref(),
    ];
    let skipped: Vec<_> = own
        .into_iter()
        .flatten()
        .chain(&project.view_places())
        .map(|path| project.root.join(path))
        .collect();

    for places in [files, folders, vec![project.root.clone()]]
        .into_iter()
        .filter(|places| !places.is_empty())
    {
        if pending.is_empty() || check.is_out_of_time() {
            break;
        }
        let queries: Vec<_> = pending.iter().map(|(_, query)| query).collect();
        let texts = queries
            .iter()
            .flat_map(|query| &query.texts)
            .map(|text| regex::escape(text));
        let patterns: Vec<_> = texts
            .chain(
                queries
                    .iter()
                    .filter_map(|query| Some(query.regex.as_ref()?.0.clone())),
            )
            .collect();
        // Patterns that are each valid can still clash, and then every line is looked at.
        let Ok(any) = matcher_builder()
            .build_many(&patterns)
            .or_else(|_| matcher_builder().build(""))
        else {
            break;
        };
        let pass = Pass {
            check,
            hits: Mutex::new(vec![Vec::new(); queries.len()]),
            queries,
            any,
            skipped: &skipped,
        };
        let mut lone_searcher = searcher();
        places
            .iter()
            .for_each(|path| pass.place(path, &mut lone_searcher));
        for ((at, _), matches) in pending.iter().zip(
            pass.hits
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner),
        ) {
            (results[*at].complete, results[*at].matches) = (!matches.is_empty(), matches);
        }
        pending.retain(|(at, _)| !results[*at].complete);
    }
    pending
        .iter()
        .for_each(|(at, _)| results[*at].complete = !check.is_out_of_time());
    let symbols = results.split_off(body.grep_patterns.len());
    (results, symbols)
}
