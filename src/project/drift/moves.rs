//! Finds where a missing file or folder went: by git's renames, else by its content.

use std::collections::BTreeSet;
use std::path::Path;

use super::check::Check;
use crate::model::handoff::FileHash;
use crate::project::file_hash::regular_files;

pub struct Moves {
    renames: Vec<(String, String)>,
    /// Files that may be new since the handoff.
    candidates: BTreeSet<String>,
}

impl Moves {
    pub fn find(check: &Check) -> Self {
        let mut moves = Self {
            renames: Vec::new(),
            candidates: BTreeSet::new(),
        };
        let diff = |commit| {
            check.git(&[
                "diff",
                "--no-ext-diff",
                "--no-textconv",
                "--relative",
                "-M",
                "--diff-filter=AR",
                "--name-status",
                "-z",
                commit,
                "--",
            ])
        };
        let untracked = || check.git(&["ls-files", "-z", "--others", "--exclude-standard"]);
        if let Some((diff, untracked)) = check
            .commit()
            .and_then(diff)
            .and_then(|diff| Some((diff, untracked()?)))
        {
            let mut fields = diff.split('\0').map(str::to_owned);
            while let Some((status, path)) = fields.next().zip(fields.next()) {
                let renamed = status.starts_with('R').then(|| fields.next()).flatten();
                moves
                    .candidates
                    .insert(renamed.clone().unwrap_or_else(|| path.clone()));
                moves.renames.extend(renamed.map(|new| (path, new)));
            }
            moves
                .candidates
                .extend(untracked.split_terminator('\0').map(str::to_owned));
        } else {
            let project = check.project;
            let files = regular_files(
                project
                    .walk(&project.root)
                    .build()
                    .flatten()
                    .take_while(|_| !check.is_out_of_time()),
            );
            moves
                .candidates
                .extend(files.filter_map(|file| project.relative(&project.root, file.to_str()?)));
        }
        // These were there already, whatever they hold.
        check
            .handoff
            .body
            .files
            .iter()
            .for_each(|file| _ = moves.candidates.remove(&file.path));
        moves
    }

    pub fn of(&self, check: &Check, path: &str, then: Option<&FileHash>) -> Option<String> {
        let renamed = self.renames.iter().find_map(|(old, new)| {
            let below = old
                .strip_prefix(path)
                .filter(|below| below.is_empty() || below.starts_with('/'))?;
            new.strip_suffix(below).map(str::to_owned)
        });
        renamed.or_else(|| self.same_content(check, path, then?))
    }

    fn same_content(&self, check: &Check, path: &str, then: &FileHash) -> Option<String> {
        let has_its_name =
            |candidate: &str| Path::new(candidate).file_name() == Path::new(path).file_name();
        let mut candidates: Vec<&str> = match then.bytes {
            // Every empty file has the same hash.
            Some(0) => self
                .candidates
                .iter()
                .map(String::as_str)
                .filter(|candidate| has_its_name(candidate))
                .collect(),
            Some(_) => self.candidates.iter().map(String::as_str).collect(),
            None => {
                let folders = self
                    .candidates
                    .iter()
                    .flat_map(|file| file.match_indices('/').map(|(at, _)| &file[..at]));
                folders.collect::<BTreeSet<_>>().into_iter().collect()
            }
        };
        candidates.sort_by_key(|candidate| !has_its_name(candidate));
        // With CRLF a file is at most twice the length that was hashed.
        let may_fit = |candidate: &str| {
            then.bytes.is_none_or(|bytes| {
                check
                    .project
                    .root
                    .join(candidate)
                    .metadata()
                    .is_ok_and(|file| (bytes..=bytes.saturating_mul(2)).contains(&file.len()))
            })
        };
        let mut candidates = candidates
            .into_iter()
            .take_while(|_| !check.is_out_of_time());
        candidates
            .find(|candidate| {
                may_fit(candidate)
                    && check
                        .project
                        .hash_path(candidate)
                        .is_some_and(|now| now.hash == then.hash)
            })
            .map(str::to_owned)
    }
}
