//! Looks for a handoff's patterns and symbols: in its key files, then its key folders, then
//! everywhere.

use std::fs::File;
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use grep_matcher::LineTerminator;
use grep_regex::RegexMatcher;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};
use ignore::WalkState;

use super::allowance::Allowance;
use super::check::Check;
use super::earlier::matches_in_commit;
use super::query::{Query, files_that_quote, matcher_for_any};
use crate::disk;
use crate::model::drift::{FileDrift, Match, Search};
use crate::model::handoff::{Field, HandoffWritten};
use crate::project::Project;
use crate::project::walk::{Walk, holds_packages, is_regular_file};

/// How many hits are kept for each hint.
const HITS: usize = 3;
/// Any further hints, and any longer ones, are reported as cut short.
const QUERIES: usize = 64;
const QUERY_BYTES: usize = 1000;
/// The search of a file ends at a line that would take more memory than this.
const LINE_BYTES: usize = 64 << 20;
/// How much of a file is read to see whose member a name is.
const SOURCE_BYTES: u64 = 16 << 20;
/// A write looks through a few hundred files, which takes some milliseconds. The time is only a
/// last resort, for a slow disk.
const WRITING_BYTES: u64 = 8 << 20;
const WRITING_TIME: Duration = Duration::from_millis(250);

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

/// Where a search looks, and for how long.
struct Scope<'a> {
    project: &'a Project,
    allowance: Allowance,
    /// The handoff's key files and folders, from the root.
    hinted: Vec<String>,
    skipped: Vec<PathBuf>,
    /// Other worktrees inside the project, which hold other branches' code.
    worktrees: Vec<PathBuf>,
}

impl<'a> Scope<'a> {
    fn new(
        project: &'a Project,
        body: &HandoffWritten,
        hinted: Vec<String>,
        allowance: Allowance,
    ) -> Self {
        let quoting = files_that_quote(project, body);
        let worktrees = project.inner_worktrees();
        Self {
            project,
            allowance,
            hinted,
            skipped: quoting.iter().map(|path| project.root.join(path)).collect(),
            worktrees: worktrees.iter().map(|top| project.root.join(top)).collect(),
        }
    }

    /// Whether a name that is found in this folder would be in someone else's code.
    fn is_foreign(&self, folder: &Path) -> bool {
        holds_packages(folder) || self.worktrees.iter().any(|top| top == folder)
    }
}

/// Searches for each of the handoff's patterns and symbols. `hinted` are its key files and folders.
pub fn run(check: &Check, hinted: &[FileDrift]) -> Searches {
    let body = &check.handoff.body;
    let paths = hinted
        .iter()
        .map(|file| file.moved_to.as_ref().unwrap_or(&file.path).clone());
    let allowance = Allowance::new(check.deadline, u64::MAX);

    let scope = Scope::new(check.project, body, paths.collect(), allowance);
    let mut searches = search_for_hints(&scope, body);

    let patterns = pending(&mut searches.patterns, Query::pattern);
    let symbols = pending(&mut searches.symbols, Query::symbol);
    for Pending { query, search } in patterns.chain(symbols) {
        let is_absent = search.complete && search.matches.is_empty();
        if is_absent && search.found_before.is_none() && matches_in_commit(check, &query) {
            search.found_before = Some(true);
        }
    }
    searches
}

/// Searches for the patterns and symbols of a new handoff, too briefly to hold up its writer.
pub fn at_writing(project: &Project, body: &HandoffWritten) -> Vec<Search> {
    if body.grep_patterns.is_empty() && body.symbols.is_empty() {
        return Vec::new();
    }

    let hints = Field::paths().flat_map(|field| body.list(field));
    let paths = hints.filter_map(|hint| project.hinted_path(hint));
    let allowance = Allowance::new(Instant::now() + WRITING_TIME, WRITING_BYTES);

    let scope = Scope::new(project, body, paths.collect(), allowance);
    let Searches { patterns, symbols } = search_for_hints(&scope, body);
    [patterns, symbols].concat()
}

fn search_for_hints(scope: &Scope, body: &HandoffWritten) -> Searches {
    let mut searches = Searches {
        patterns: not_yet_searched(&body.grep_patterns, body),
        symbols: not_yet_searched(&body.symbols, body),
    };

    let patterns = pending(&mut searches.patterns, Query::pattern);
    let symbols = pending(&mut searches.symbols, Query::symbol);
    let mut pending: Vec<_> = patterns.chain(symbols).take(QUERIES).collect();
    for Pending { query, search } in &mut pending {
        if search.found_before == Some(false) {
            query.accept_free_function();
        }
    }

    if !pending.is_empty() {
        search_outwards(scope, pending);
    }
    searches
}

fn not_yet_searched(hints: &[String], body: &HandoffWritten) -> Vec<Search> {
    let search = |hint: &String| Search {
        query: hint.clone(),
        matches: Vec::new(),
        complete: false,
        found_before: body.found.as_ref().map(|found| found.contains(hint)),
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
fn search_outwards(scope: &Scope, mut pending: Vec<Pending>) {
    let mut left_folders_out = false;

    for places in places_in_order(scope.project, &scope.hinted) {
        if places.is_empty() {
            continue;
        }
        if pending.is_empty() || scope.allowance.is_used_up() {
            break;
        }
        let Some(pass) = Pass::new(scope, &pending) else {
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
    let looked_everywhere = !scope.allowance.is_used_up() && !left_folders_out;
    for Pending { search, .. } in pending {
        search.complete = looked_everywhere;
    }
}

/// The hinted files, the hinted folders, and the whole project.
fn places_in_order(project: &Project, hinted: &[String]) -> [Vec<PathBuf>; 3] {
    let mut files = Vec::new();
    let mut folders = Vec::new();

    for path in hinted {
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

/// One pass over some files, for the queries that have no hit yet.
struct Pass<'a> {
    scope: &'a Scope<'a>,
    queries: Vec<&'a Query>,
    /// Finds the lines that any of the queries may match.
    any_query: RegexMatcher,
    /// The first hits of each query.
    hits: Mutex<Vec<Vec<Match>>>,
}

struct Outcome {
    /// The first hits of each query.
    hits: Vec<Vec<Match>>,
    left_folders_out: bool,
}

impl<'a> Pass<'a> {
    fn new(scope: &'a Scope, pending: &'a [Pending]) -> Option<Self> {
        let queries: Vec<_> = pending.iter().map(|pending| &pending.query).collect();
        Some(Self {
            scope,
            any_query: matcher_for_any(&queries)?,
            hits: Mutex::new(vec![Vec::new(); queries.len()]),
            queries,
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
                let walk = self.scope.project.walk(place);
                self.search_folder(&walk);
                left_folders_out |= walk.check_complete().is_err();
            }
        }

        let hits = self.hits.into_inner();
        Outcome {
            hits: hits.unwrap_or_else(PoisonError::into_inner),
            left_folders_out,
        }
    }

    fn search_folder(&self, walk: &Walk) {
        walk.in_parallel().run(|| {
            let mut searcher = new_searcher();
            Box::new(move |entry| {
                self.scope.allowance.spend_on_entry();
                match entry {
                    Ok(entry) if is_regular_file(&entry) => {
                        self.search_file(&mut searcher, entry.path());
                    }
                    Ok(entry) if entry.depth() > 0 && self.scope.is_foreign(entry.path()) => {
                        return WalkState::Skip;
                    }
                    _ => {}
                }

                if self.scope.allowance.is_used_up() {
                    WalkState::Quit
                } else {
                    WalkState::Continue
                }
            })
        });
    }

    /// The caller has seen that it is a regular file. Asking again would slow a large tree's search.
    fn search_file(&self, searcher: &mut Searcher, path: &Path) {
        let is_this_file = |skipped: &PathBuf| skipped.as_os_str() == path.as_os_str();
        if self.scope.skipped.iter().any(is_this_file) {
            return;
        }
        let Ok(file) = File::open(path) else {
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

        let reader = BoundedReader {
            file,
            allowance: &self.scope.allowance,
        };
        // What was found before an error still counts.
        let _ = searcher.search_reader(&self.any_query, reader, sink);
        found
    }

    /// Drops a symbol's matches in prose, and those that belong to another owner.
    fn keep_what_counts(&self, path: &Path, name: &str, lines_of_each_query: &mut [Vec<u64>]) {
        let mut source = None;

        for (query, lines) in self.queries.iter().zip(lines_of_each_query) {
            if !query.applies_to(name) {
                lines.clear();
            }
            if let Some(member) = query.member()
                && !lines.is_empty()
            {
                let source = source.get_or_insert_with(|| read_source(path));
                *lines = member.lines_in(name, source);
                lines.truncate(HITS);
            }
        }
    }

    fn record(&self, path: &Path, mut lines_of_each_query: Vec<Vec<u64>>) {
        let Ok(inner) = path.strip_prefix(&self.scope.project.root) else {
            return;
        };
        let name = inner.to_string_lossy().replace(MAIN_SEPARATOR, "/");
        self.keep_what_counts(path, &name, &mut lines_of_each_query);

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

fn read_source(path: &Path) -> String {
    let mut bytes = Vec::new();
    if let Ok(file) = disk::open_regular(path) {
        // What was read before an error still counts.
        let _ = file.take(SOURCE_BYTES).read_to_end(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn new_searcher() -> Searcher {
    SearcherBuilder::new()
        .line_terminator(LineTerminator::crlf())
        .binary_detection(BinaryDetection::quit(0))
        .heap_limit(Some(LINE_BYTES))
        .build()
}

/// Ends a search when its allowance is used up, even in the middle of a huge file.
struct BoundedReader<'a> {
    file: File,
    allowance: &'a Allowance,
}

impl Read for BoundedReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance.is_used_up() {
            return Err(io::ErrorKind::TimedOut.into());
        }

        let bytes = self.file.read(buffer)?;
        self.allowance.spend(bytes as u64);
        Ok(bytes)
    }
}
