//! Looks for a handoff's patterns and symbols: in its key files, then its key folders, then
//! everywhere.

use std::fs::File;
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use grep_matcher::LineTerminator;
use grep_regex::RegexMatcher;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};
use ignore::WalkState;

use super::check::Check;
use super::query::{Query, matcher_for_any};
use crate::disk;
use crate::model::drift::{FileDrift, Match, Search};
use crate::project::Project;
use crate::project::walk::{Walk, is_regular_file};

/// How many hits are kept for each hint.
const HITS: usize = 3;
/// Any further hints, and any longer ones, are reported as cut short.
const QUERIES: usize = 64;
const QUERY_BYTES: usize = 1000;
/// The search of a file ends at a line that would take more memory than this.
const LINE_BYTES: usize = 64 << 20;

pub struct Searches {
    pub patterns: Vec<Search>,
    pub symbols: Vec<Search>,
}

impl Searches {
    pub fn all(&self) -> impl Iterator<Item = &Search> {
        self.patterns.iter().chain(&self.symbols)
    }
}

/// A query that has no hit yet, and the search that its hits go to.
struct Pending<'a> {
    query: Query,
    search: &'a mut Search,
}

/// Searches for each of the handoff's patterns and symbols. `hinted` are its key files and folders.
pub fn run(check: &Check, hinted: &[FileDrift]) -> Searches {
    let body = &check.handoff.body;
    let mut searches = Searches {
        patterns: not_yet_searched(&body.grep_patterns),
        symbols: not_yet_searched(&body.symbols),
    };

    let patterns = pending(&mut searches.patterns, Query::pattern);
    let symbols = pending(&mut searches.symbols, Query::symbol);
    let pending: Vec<_> = patterns.chain(symbols).take(QUERIES).collect();
    if !pending.is_empty() {
        search_outwards(check, hinted, pending);
    }
    searches
}

fn not_yet_searched(hints: &[String]) -> Vec<Search> {
    let search = |hint: &String| Search {
        query: hint.clone(),
        matches: Vec::new(),
        complete: false,
    };
    hints.iter().map(search).collect()
}

fn pending(searches: &mut [Search], parse: fn(&str) -> Query) -> impl Iterator<Item = Pending<'_>> {
    searches
        .iter_mut()
        .filter(|search| search.query.len() <= QUERY_BYTES)
        .map(move |search| Pending {
            query: parse(&search.query),
            search,
        })
}

/// Searches ever more of the project, each time only for what has not been found yet.
fn search_outwards(check: &Check, hinted: &[FileDrift], mut pending: Vec<Pending>) {
    let skipped = files_that_quote_the_handoff(check);
    let mut left_folders_out = false;

    for places in places_in_order(check.project, hinted) {
        if places.is_empty() {
            continue;
        }
        if pending.is_empty() || check.is_out_of_time() {
            break;
        }
        let Some(pass) = Pass::new(check, &pending, &skipped) else {
            break;
        };

        let outcome = pass.run(&places);
        left_folders_out |= outcome.left_folders_out;
        for (Pending { search, .. }, matches) in pending.iter_mut().zip(outcome.hits) {
            search.complete = !matches.is_empty();
            search.matches = matches;
        }
        pending.retain(|pending| !pending.search.complete);
    }

    // What is left is nowhere in the project, unless the search could not look everywhere.
    let looked_everywhere = !check.is_out_of_time() && !left_folders_out;
    for Pending { search, .. } in pending {
        search.complete = looked_everywhere;
    }
}

/// The hinted files, the hinted folders, and the whole project.
fn places_in_order(project: &Project, hinted: &[FileDrift]) -> [Vec<PathBuf>; 3] {
    let mut files = Vec::new();
    let mut folders = Vec::new();

    for file in hinted {
        let path = file.moved_to.as_ref().unwrap_or(&file.path);
        let Some(path) = project.relative(&project.root, path) else {
            continue;
        };

        match project.readable(&path) {
            Some(place) if place.is_dir() => folders.push(place),
            Some(place) if place.is_file() => files.push(place),
            Some(_) => {}
            None => files.extend(project.expand_glob(&path).unwrap_or_default()),
        }
    }
    [files, folders, vec![project.root.clone()]]
}

/// A hit in one of these files proves nothing: they hold the hints because they hold the handoff.
fn files_that_quote_the_handoff(check: &Check) -> Vec<PathBuf> {
    let body = &check.handoff.body;

    let mut paths = check.project.view_places();
    if let Some(source) = &body.source {
        paths.push(source.path.clone());
    }
    paths.extend(body.md_path.clone());
    paths.extend(body.jsonl_path.clone());

    let root = &check.project.root;
    paths.iter().map(|path| root.join(path)).collect()
}

/// One pass over some files, for the queries that have no hit yet.
struct Pass<'a> {
    check: &'a Check<'a>,
    queries: Vec<&'a Query>,
    /// Finds the lines that any of the queries may match.
    any_query: RegexMatcher,
    skipped: &'a [PathBuf],
    /// The first hits of each query.
    hits: Mutex<Vec<Vec<Match>>>,
}

struct Outcome {
    /// The first hits of each query.
    hits: Vec<Vec<Match>>,
    left_folders_out: bool,
}

impl<'a> Pass<'a> {
    fn new(check: &'a Check, pending: &'a [Pending], skipped: &'a [PathBuf]) -> Option<Self> {
        let queries: Vec<_> = pending.iter().map(|pending| &pending.query).collect();
        Some(Self {
            check,
            any_query: matcher_for_any(&queries)?,
            hits: Mutex::new(vec![Vec::new(); queries.len()]),
            queries,
            skipped,
        })
    }

    /// Searches these files and folders.
    fn run(self, places: &[PathBuf]) -> Outcome {
        let mut searcher = new_searcher();
        let mut left_folders_out = false;
        for place in places {
            if place.is_file() {
                self.search_file(&mut searcher, place);
            } else {
                let walk = self.check.project.walk(place);
                self.search_folder(&walk);
                left_folders_out |= walk.check_complete().is_err();
            }
        }

        Outcome {
            hits: self
                .hits
                .into_inner()
                .unwrap_or_else(PoisonError::into_inner),
            left_folders_out,
        }
    }

    fn search_folder(&self, walk: &Walk) {
        walk.in_parallel().run(|| {
            let mut searcher = new_searcher();
            Box::new(move |entry| {
                if let Ok(entry) = entry
                    && is_regular_file(&entry)
                {
                    self.search_file(&mut searcher, entry.path());
                }

                if self.check.is_out_of_time() {
                    WalkState::Quit
                } else {
                    WalkState::Continue
                }
            })
        });
    }

    fn search_file(&self, searcher: &mut Searcher, path: &Path) {
        if self
            .skipped
            .iter()
            .any(|skipped| skipped.as_os_str() == path.as_os_str())
        {
            return;
        }
        let Ok(file) = disk::open_regular(path) else {
            return;
        };

        let lines = self.matching_lines(searcher, file);
        if !lines.is_empty() {
            self.record(path, lines);
        }
    }

    /// The numbers of the first lines that each query matches. Most files match none, and for
    /// those nothing is allocated.
    fn matching_lines(&self, searcher: &mut Searcher, file: File) -> Vec<Vec<u64>> {
        let mut found: Vec<Vec<u64>> = Vec::new();
        let sink = sinks::Bytes(|number, line| {
            found.resize(self.queries.len(), Vec::new());
            for (query, numbers) in self.queries.iter().zip(&mut found) {
                if numbers.len() < HITS && query.matches(line) {
                    numbers.push(number);
                }
            }

            let wants_more = found.iter().any(|numbers| numbers.len() < HITS);
            Ok(wants_more)
        });

        let reader = ReaderWithDeadline {
            file,
            check: self.check,
        };
        // What was found before an error still counts.
        let _ = searcher.search_reader(&self.any_query, reader, sink);
        found
    }

    fn record(&self, path: &Path, lines_of_each_query: Vec<Vec<u64>>) {
        let Ok(inner) = path.strip_prefix(&self.check.project.root) else {
            return;
        };
        let name = inner.to_string_lossy().replace(MAIN_SEPARATOR, "/");

        let mut all_hits = self.hits.lock().unwrap_or_else(PoisonError::into_inner);
        for (hits, lines) in all_hits.iter_mut().zip(lines_of_each_query) {
            for line in lines {
                hits.push(Match {
                    path: name.clone(),
                    line,
                });
            }

            // The hits are sorted so that the threads' timing does not choose the answer.
            hits.sort();
            hits.dedup();
            hits.truncate(HITS);
        }
    }
}

fn new_searcher() -> Searcher {
    SearcherBuilder::new()
        .line_terminator(LineTerminator::crlf())
        .binary_detection(BinaryDetection::quit(0))
        .heap_limit(Some(LINE_BYTES))
        .build()
}

/// Ends a search at the deadline, even in the middle of a huge file.
struct ReaderWithDeadline<'a> {
    file: File,
    check: &'a Check<'a>,
}

impl Read for ReaderWithDeadline<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.check.is_out_of_time() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.file.read(buffer)
    }
}
