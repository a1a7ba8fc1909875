//! Which events a filter admits, and how the index is asked for them.

use crate::event::{Event, Hash, Timestamp};
use crate::model::guard::covers;
use crate::model::mentions::{plain_path, words_of};
use crate::model::mentions_of;
use crate::text::terms;

/// The lengths at which a commit's id is indexed.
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

/// A term that stands for a value of some kind. The last digit keeps the stemmer off it.
fn facet(kind: &str, value: &str) -> String {
    format!("{:.14}0", Hash::of([kind, "\0", value].concat()))
}

fn group(kind: &str) -> &str {
    kind.split('.').next().unwrap_or(kind)
}

pub(super) fn terms_of(event: &Event) -> String {
    let (header, mentions) = (event.header(), mentions_of(event));
    let named = [
        ("feature", &header.feature),
        ("session", &header.session),
        ("branch", &header.branch),
    ];
    let named = named
        .into_iter()
        .filter_map(|(kind, value)| Some((kind, value.as_deref()?)));
    let commits = COMMIT_DIGITS
        .into_iter()
        .filter_map(|digits| Some(("commit", header.commit.as_deref()?.get(..digits)?)));
    let roles = mentions
        .roles
        .iter()
        .chain([&header.actor])
        .map(|role| ("role", role.as_str()));
    let paths = mentions
        .paths
        .iter()
        .flat_map(|path| {
            path.match_indices('/')
                .map(|(at, _)| &path[..at])
                .chain([path.as_str()])
        })
        .map(|path| ("path", path));
    let always = [
        ("type", &*header.kind),
        ("type", group(&header.kind)),
        ("actor", &header.actor),
    ];
    let facets: std::collections::BTreeSet<_> = named
        .chain(commits)
        .chain(roles)
        .chain(paths)
        .chain(always)
        .collect();
    facets
        .into_iter()
        .map(|(kind, value)| facet(kind, value) + " ")
        .collect::<String>()
        + &terms::indexed(&format!(
            "{} {}",
            event.feature(),
            words_of(event.body().unwrap_or_default())
        ))
}

impl LogFilter {
    /// The index's query; none if the ledger's own order serves as well.
    pub(super) fn query(&self) -> Option<String> {
        let commit = self.commit.as_deref().and_then(|commit| {
            COMMIT_DIGITS
                .into_iter()
                .find_map(|digits| commit.get(..digits))
        });
        let path = self
            .path
            .as_deref()
            .map(plain_path)
            .filter(|path| path != ".");
        let named = [
            ("type", &self.kind),
            ("actor", &self.actor),
            ("session", &self.session),
            ("role", &self.role),
            ("branch", &self.branch),
            ("path", &path),
        ];
        let facets = named
            .into_iter()
            .filter_map(|(kind, value)| Some(facet(kind, value.as_deref()?)))
            .chain(commit.map(|commit| facet("commit", commit)));
        let words = self.text.iter().flat_map(|text| terms::required(text));
        let mut terms: Vec<_> = facets.map(|facet| (facet, false)).chain(words).collect();
        terms.extend(
            self.feature
                .iter()
                .filter(|_| !terms.is_empty())
                .map(|feature| (facet("feature", feature), false))
                .collect::<Vec<_>>(),
        );
        let quoted: Vec<_> = terms
            .iter()
            .map(|(term, is_start)| format!("\"{term}\"{}", if *is_start { "*" } else { "" }))
            .collect();
        (!quoted.is_empty()).then(|| quoted.join(" AND "))
    }

    /// The index may offer too much. Only the words are taken on its trust.
    pub(super) fn admits(&self, event: &Event) -> bool {
        let header = event.header();
        let is =
            |wanted: &Option<String>, found: &Option<String>| wanted.is_none() || wanted == found;
        let mentions = std::cell::LazyCell::new(|| mentions_of(event));
        self.kind
            .as_deref()
            .is_none_or(|kind| header.kind == kind || group(&header.kind) == kind)
            && self
                .actor
                .as_ref()
                .is_none_or(|actor| header.actor == *actor)
            && is(&self.feature, &header.feature)
            && is(&self.session, &header.session)
            && is(&self.branch, &header.branch)
            && self.commit.as_ref().is_none_or(|start| {
                header
                    .commit
                    .as_ref()
                    .is_some_and(|commit| commit.starts_with(start))
            })
            && self.since.is_none_or(|since| header.time >= since)
            && self.until.is_none_or(|until| header.time <= until)
            && self
                .role
                .as_ref()
                .is_none_or(|role| header.actor == *role || mentions.roles.contains(role))
            && self.path.as_ref().is_none_or(|wanted| {
                mentions
                    .paths
                    .iter()
                    .any(|path| covers(&plain_path(wanted), path))
            })
            && self.text.as_ref().is_none_or(|text| {
                // Marks alone are no words, and are looked for as they are.
                event.body().is_some()
                    && (!terms::required(text).is_empty()
                        || words_of(event.body().unwrap_or_default()).contains(text))
            })
    }
}
