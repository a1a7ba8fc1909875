//! Finds a branch's changes among the trunk's commits, where a squash or a rebase has copied them.

use std::collections::{BTreeSet, HashSet};

use super::check::Check;

/// Makes git describe a change alike wherever it is, whatever the user has configured. One line of
/// context survives every clean merge, since changes to neighbouring lines conflict.
const DIFF_FLAGS: [&str; 7] = [
    "--raw",
    "--full-index",
    "--no-renames",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--inter-hunk-context=0",
];
const WITH_PATCH: &str = "--unified=1";
const LOG_FORMAT: &str = "--format=%x00%H %ct%n%B%x00";
/// A change of fewer lines could be made twice by chance, so its context must match too.
const DISTINCTIVE_LINES: usize = 3;
/// How many paths, or commits, are named to git at once.
const ARGUMENTS: usize = 200;

/// What a commit, or a whole branch, changes.
#[derive(Default)]
struct Patch {
    paths: BTreeSet<String>,
    /// The lines of the diff, without the line numbers and ids that depend on the rest of a file.
    lines: Vec<String>,
}

impl Patch {
    fn parse(diff: &str) -> Self {
        let mut patch = Self::default();
        let mut blob_ids = "";

        for line in diff.lines() {
            if line.starts_with(':') {
                let path = line.split_once('\t').map(|(_, path)| path.to_owned());
                patch.paths.extend(path);
            } else if line.starts_with("index ") {
                blob_ids = line;
            } else if line.starts_with("Binary files ") {
                patch.lines.push(blob_ids.to_owned());
            } else if !line.is_empty() && !line.starts_with("@@") {
                patch.lines.push(line.to_owned());
            }
        }
        patch
    }

    fn without_context(&self) -> impl Iterator<Item = &String> {
        self.lines.iter().filter(|line| !line.starts_with(' '))
    }

    fn changed_lines(&self) -> impl Iterator<Item = &String> {
        self.lines.iter().filter(|line| {
            line.starts_with(['+', '-']) && !line.starts_with("+++ ") && !line.starts_with("--- ")
        })
    }

    fn is_same_change(&self, other: &Self) -> bool {
        if self.changed_lines().count() < DISTINCTIVE_LINES {
            return !self.lines.is_empty() && self.lines == other.lines;
        }
        self.without_context().eq(other.without_context())
    }

    fn is_part_of(&self, other: &Self) -> bool {
        let theirs: HashSet<_> = other.without_context().collect();
        self.without_context().all(|line| theirs.contains(line))
    }
}

pub struct LoggedCommit {
    pub id: String,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    message: String,
    patch: Patch,
}

impl LoggedCommit {
    fn parse(header: &str, diff: &str) -> Option<Self> {
        let (first_line, message) = header.split_once('\n')?;
        let (id, time) = first_line.split_once(' ')?;
        Some(Self {
            id: id.to_owned(),
            time: time.parse().ok()?,
            message: message.to_owned(),
            patch: Patch::parse(diff),
        })
    }

    fn has_line(&self, line: &str) -> bool {
        self.message.lines().any(|own| own == line)
    }
}

/// The commits that only a branch has, newest first, and what they change together.
struct Branch {
    commits: Vec<LoggedCommit>,
    whole: Patch,
}

impl Branch {
    /// Whether a commit touches the right files to be a copy. Only such a one's patch is read.
    fn may_be_copied_by(&self, candidate: &LoggedCommit) -> bool {
        let paths = &candidate.patch.paths;
        *paths == self.whole.paths
            || self.commits.iter().any(|own| own.patch.paths == *paths)
            || self.is_listed_by_id(candidate)
            || self.is_listed_by_subject(candidate)
    }

    fn is_squashed_in(&self, candidate: &LoggedCommit) -> bool {
        self.whole.is_same_change(&candidate.patch)
            || self.is_listed_by_id(candidate)
            // The branch may have had later commits, which this clone never saw.
            || (self.is_listed_by_subject(candidate) && self.whole.is_part_of(&candidate.patch))
    }

    /// This is how `git merge --squash` words its message.
    fn is_listed_by_id(&self, candidate: &LoggedCommit) -> bool {
        let is_listed = |own: &LoggedCommit| candidate.has_line(&format!("commit {}", own.id));
        candidate.has_line("Squashed commit of the following:")
            && self.commits.iter().all(is_listed)
    }

    /// This is how GitHub words the message of a squash.
    fn is_listed_by_subject(&self, candidate: &LoggedCommit) -> bool {
        self.commits.iter().all(|own| {
            let subject = own.message.lines().next().unwrap_or_default();
            candidate.has_line(&format!("* {subject}"))
        })
    }

    /// If each commit has a copy, the index of the newest copy.
    fn rebased_in(&self, candidates: &[LoggedCommit]) -> Option<usize> {
        let mut copies = BTreeSet::new();
        for own in &self.commits {
            let is_its_copy = |index: &usize| {
                !copies.contains(index) && own.patch.is_same_change(&candidates[*index].patch)
            };
            let copy = (0..candidates.len()).find(is_its_copy)?;
            copies.insert(copy);
        }
        copies.first().copied()
    }
}

/// The commit after which `trunk` holds all that was changed from `base` to `tip`.
pub fn find_copy(check: &Check, base: &str, tip: &str, trunk: &str) -> Option<LoggedCommit> {
    let mut commits = log(check, &[WITH_PATCH, &format!("{trunk}..{tip}"), "--"])?;
    commits.retain(|commit| !commit.patch.paths.is_empty());
    let whole = Patch::parse(&describe(check, "diff", &[WITH_PATCH, base, tip, "--"])?);
    if commits.is_empty() || whole.paths.is_empty() {
        return None;
    }

    let branch = Branch { commits, whole };
    let mut candidates = candidates(check, &branch, &format!("{tip}..{trunk}"))?;
    let index = candidates
        .iter()
        .position(|candidate| branch.is_squashed_in(candidate))
        .or_else(|| branch.rebased_in(&candidates))?;
    Some(candidates.swap_remove(index))
}

/// The commits in the range that may be copies, with their patches, newest first.
fn candidates(check: &Check, branch: &Branch, range: &str) -> Option<Vec<LoggedCommit>> {
    let paths: BTreeSet<_> = branch
        .commits
        .iter()
        .flat_map(|commit| &commit.patch.paths)
        .map(|path| format!(":(top,literal){path}"))
        .collect();
    let mut arguments = vec!["--full-history", "--full-diff", range, "--"];
    if paths.len() <= ARGUMENTS {
        arguments.extend(paths.iter().map(String::as_str));
    }

    let mut touching = log(check, &arguments)?;
    touching.retain(|commit| branch.may_be_copied_by(commit));

    let mut candidates = Vec::new();
    for batch in touching.chunks(ARGUMENTS) {
        let mut arguments = vec![WITH_PATCH, "--no-walk=unsorted"];
        arguments.extend(batch.iter().map(|commit| commit.id.as_str()));
        arguments.push("--");
        candidates.extend(log(check, &arguments)?);
    }
    Some(candidates)
}

fn log(check: &Check, arguments: &[&str]) -> Option<Vec<LoggedCommit>> {
    let arguments = [&["--no-merges", LOG_FORMAT], arguments].concat();
    let output = describe(check, "log", &arguments)?;

    let mut commits = Vec::new();
    let mut fields = output.split('\0').skip(1);
    while let Some(header) = fields.next() {
        commits.push(LoggedCommit::parse(header, fields.next()?)?);
    }
    Some(commits)
}

fn describe(check: &Check, command: &str, arguments: &[&str]) -> Option<String> {
    let mut all = vec!["-c", "core.quotePath=false"];
    all.extend(["-c", "diff.relative=false"]);
    all.extend(["-c", "log.follow=false"]);
    all.push(command);
    all.extend(DIFF_FLAGS);
    all.extend(arguments);
    check.git(&all)
}
