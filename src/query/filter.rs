//! Which events a filter of the log admits, and how the search index is asked for them.
//!
//! The index holds each event's words, and a *facet* for each thing that can be filtered on, such
//! as its actor or a file that it mentions. A facet is a short hash, so that any value is one term.

use std::collections::BTreeSet;

use crate::event::{Event, Hash, Header, Timestamp};
use crate::model::guard::covers;
use crate::model::handoff::{Field, HandoffWritten};
use crate::model::mentions::plain_path;
use crate::model::{body_of, mentions_of, words_of};
use crate::project::hint::is_glob;
use crate::text::hint::readings;
use crate::text::{folders_of, terms};

/// The lengths at which a commit's id is indexed, the longest first. A query uses the longest that
/// it has the digits for.
const COMMIT_DIGITS: [usize; 2] = [7, 1];

/// Which events to read. Whatever is not set matches all.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct LogFilter {
    /// Only this feature's.
    pub feature: Option<String>,
    /// Only this type, such as `handoff.written`, or all of a group, such as `feature`.
    pub kind: Option<String>,
    /// Only those that this actor recorded.
    pub actor: Option<String>,
    /// Only this session's.
    pub session: Option<String>,
    /// Only those about this role, or recorded by an actor of that name.
    pub role: Option<String>,
    /// Only those recorded on this branch.
    pub branch: Option<String>,
    /// Only those recorded at the commit whose id starts so.
    pub commit: Option<String>,
    /// Only those that hold all these words, in any of their forms.
    pub text: Option<String>,
    /// Only those that mention this file, or something in this folder.
    pub path: Option<String>,
    /// None from before this time.
    pub since: Option<Timestamp>,
    /// None from after this time.
    pub until: Option<Timestamp>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Facet {
    Actor,
    Branch,
    Commit,
    Feature,
    Path,
    /// The part before any wildcard of what a handoff names as a file, a folder or a glob.
    Pointer,
    Role,
    Session,
    Type,
}

impl Facet {
    /// The index's term for this value. It ends in a digit, so that the stemmer leaves it alone.
    fn term(self, value: &str) -> String {
        let name: &str = self.into();
        format!("{:.14}0", Hash::of([name, "\0", value].concat()))
    }
}

/// The first part of a type's name: `feature` for `feature.closed`.
fn group_of(kind: &str) -> &str {
    kind.split_once('.').map_or(kind, |(group, _)| group)
}

/// All that the index holds of an event, with spaces between the terms.
pub fn terms_of(event: &Event) -> String {
    let header = event.header();
    let mentions = mentions_of(event);
    let pointers = pointed_at(event);

    let mut facets = facets_of_header(header);
    for path in &pointers {
        facets.insert((Facet::Pointer, path));
    }
    for role in &mentions.roles {
        facets.insert((Facet::Role, role));
    }
    for path in &mentions.paths {
        facets.insert((Facet::Path, path));
        // A filter may name any folder above the file.
        for folder in folders_of(path) {
            facets.insert((Facet::Path, folder));
        }
    }

    let mut indexed = String::new();
    for (facet, value) in facets {
        indexed.push_str(&facet.term(value));
        indexed.push(' ');
    }
    let words = event.body().map(words_of).unwrap_or_default();
    indexed.push_str(&terms::indexed(&format!("{} {words}", event.feature())));
    indexed
}

/// Each path that a handoff's hints may name. For a glob it is the folder above its first wildcard,
/// and the project's top is the empty path.
fn pointed_at(event: &Event) -> Vec<String> {
    let Some(handoff) = body_of::<HandoffWritten>(event) else {
        return Vec::new();
    };

    let mut paths = Vec::new();
    for hint in Field::paths().flat_map(|field| handoff.list(field)) {
        for span in readings(hint) {
            let path = plain_path(&hint[span]);
            let is_literal = |part: &&str| *part != "." && !is_glob(part);
            let literal: Vec<_> = path.split('/').take_while(is_literal).collect();
            paths.push(literal.join("/"));
        }
    }
    paths
}

/// The query for the handoffs that may name this file, a folder above it, or a glob for it.
pub fn query_for_pointers_to(path: &str) -> String {
    let mut places = vec!["", path];
    places.extend(folders_of(path));

    let phrase = |place: &str| format!("\"{}\"", Facet::Pointer.term(place));
    let phrases: Vec<_> = places.into_iter().map(phrase).collect();
    phrases.join(" OR ")
}

fn facets_of_header(header: &Header) -> BTreeSet<(Facet, &str)> {
    let mut facets = BTreeSet::from([
        (Facet::Type, header.kind.as_str()),
        (Facet::Type, group_of(&header.kind)),
        (Facet::Actor, header.actor.as_str()),
        (Facet::Role, header.actor.as_str()),
    ]);

    let optional = [
        (Facet::Feature, &header.feature),
        (Facet::Session, &header.session),
        (Facet::Branch, &header.branch),
    ];
    for (facet, value) in optional {
        if let Some(value) = value {
            facets.insert((facet, value));
        }
    }
    if let Some(commit) = &header.commit {
        facets.extend(indexed_starts(commit).map(|start| (Facet::Commit, start)));
    }
    facets
}

/// The starts of a commit's id that are indexed, the longest first.
fn indexed_starts(commit: &str) -> impl Iterator<Item = &str> {
    COMMIT_DIGITS
        .into_iter()
        .filter_map(|digits| commit.get(..digits))
}

impl LogFilter {
    /// The query for the index; none if reading the ledger in order serves as well.
    pub(crate) fn query(&self) -> Option<String> {
        let path = self.path.as_deref().map(plain_path);
        let commit = self
            .commit
            .as_deref()
            .and_then(|commit| indexed_starts(commit).next());
        let facets = [
            (Facet::Type, self.kind.as_deref()),
            (Facet::Actor, self.actor.as_deref()),
            (Facet::Session, self.session.as_deref()),
            (Facet::Role, self.role.as_deref()),
            (Facet::Branch, self.branch.as_deref()),
            // The project's top is above every file, and is not indexed.
            (Facet::Path, path.as_deref().filter(|path| *path != ".")),
            (Facet::Commit, commit),
        ];

        let mut phrases = Vec::new();
        for (facet, value) in facets {
            if let Some(value) = value {
                phrases.push(format!("\"{}\"", facet.term(value)));
            }
        }
        if let Some(text) = &self.text {
            phrases.extend(terms::required_phrases(text));
        }

        // The cache selects by feature and by time without the index.
        if phrases.is_empty() {
            return None;
        }
        if let Some(feature) = &self.feature {
            phrases.push(format!("\"{}\"", Facet::Feature.term(feature)));
        }
        Some(phrases.join(" AND "))
    }

    /// Whether an event that the index or the cache offered does match. Facets can collide, so all
    /// is checked again except the words, whose forms only the index knows, and the times, which
    /// are a [`Period`](super::period::Period)'s to judge.
    pub(crate) fn admits(&self, event: &Event) -> bool {
        self.admits_header(event.header()) && self.admits_mentions(event) && self.admits_text(event)
    }

    fn admits_header(&self, header: &Header) -> bool {
        let matches = |wanted: &Option<String>, found: Option<&String>| {
            wanted.is_none() || wanted.as_ref() == found
        };
        let is_of_kind = |kind: &str| header.kind == kind || group_of(&header.kind) == kind;
        let is_at_commit = |start: &str| {
            header
                .commit
                .as_ref()
                .is_some_and(|commit| commit.starts_with(start))
        };

        matches(&self.actor, Some(&header.actor))
            && matches(&self.feature, header.feature.as_ref())
            && matches(&self.session, header.session.as_ref())
            && matches(&self.branch, header.branch.as_ref())
            && self.kind.as_deref().is_none_or(is_of_kind)
            && self.commit.as_deref().is_none_or(is_at_commit)
    }

    fn admits_mentions(&self, event: &Event) -> bool {
        // An actor of the role's name is enough, and spares us reading the body.
        let role = self
            .role
            .as_ref()
            .filter(|role| **role != event.header().actor);
        if role.is_none() && self.path.is_none() {
            return true;
        }

        let mentions = mentions_of(event);
        if role.is_some_and(|role| !mentions.roles.contains(role)) {
            return false;
        }
        let Some(wanted) = self.path.as_deref().map(plain_path) else {
            return true;
        };
        mentions.paths.iter().any(|path| covers(&wanted, path))
    }

    fn admits_text(&self, event: &Event) -> bool {
        let Some(text) = &self.text else {
            return true;
        };
        let Some(body) = event.body() else {
            return false;
        };
        // Punctuation alone gives the index no term, so it is looked for here, as it is.
        let index_has_checked = !terms::required(text).is_empty();
        index_has_checked || words_of(body).contains(text)
    }
}
