//! What tickets wait for.
//!
//! A ticket waits for those that it comes after, for those that its parents come after, and for its
//! own open children.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::link_lists::{children_list, relinked_list};
use super::{BacklogStatus, Links, Ticket, find};
use crate::error::{Error, Result};
use crate::model::State;
use crate::text::{listed, shell_command};

struct Node {
    status: BacklogStatus,
    links: Links,
}

/// The tickets' links, each read from the state once at most.
pub struct Graph<'a> {
    state: &'a State,
    /// `None` for a name that is no ticket's.
    nodes: HashMap<String, Option<Node>>,
    /// Children that the state does not know of yet, by their parents.
    planned_children: HashMap<String, Vec<String>>,
    /// The tickets from which a search for cycles has gone out.
    searched: HashSet<String>,
}

impl<'a> Graph<'a> {
    pub fn new(state: &'a State) -> Self {
        Self {
            state,
            nodes: HashMap::new(),
            planned_children: HashMap::new(),
            searched: HashSet::new(),
        }
    }

    /// Saves looking up a ticket that the caller has read already.
    pub fn preload(&mut self, id: &str, status: BacklogStatus, links: Links) {
        self.nodes
            .insert(id.to_owned(), Some(Node { status, links }));
    }

    /// Takes a ticket to have these links, which are not recorded yet.
    pub fn plan(&mut self, id: &str, status: BacklogStatus, links: Links) {
        if let Some(parent) = &links.parent {
            let children = self.planned_children.entry(parent.clone()).or_default();
            children.push(id.to_owned());
        }
        self.preload(id, status, links);
    }

    fn node(&mut self, id: &str) -> Option<&Node> {
        if !self.nodes.contains_key(id) {
            let node = find(self.state, id).map(|ticket| Node {
                status: ticket.status,
                links: ticket.links,
            });
            self.nodes.insert(id.to_owned(), node);
        }
        self.nodes.get(id)?.as_ref()
    }

    /// `None` if there is no such ticket.
    pub fn status(&mut self, id: &str) -> Option<BacklogStatus> {
        self.node(id).map(|node| node.status)
    }

    fn is_open(&mut self, id: &str) -> bool {
        matches!(
            self.status(id),
            Some(BacklogStatus::Pending | BacklogStatus::InProgress)
        )
    }

    /// The ticket, its parent, and so on up.
    fn lineage(&mut self, id: &str) -> IndexSet<String> {
        let mut lineage = IndexSet::new();
        let mut next = Some(id.to_owned());

        while let Some(id) = next {
            next = self.node(&id).and_then(|node| node.links.parent.clone());
            if !lineage.insert(id) {
                break;
            }
        }
        lineage
    }

    /// The tickets that it or one of its parents comes after, done or not.
    fn prerequisites(&mut self, id: &str) -> IndexSet<String> {
        let mut prerequisites = IndexSet::new();
        for member in self.lineage(id) {
            if let Some(node) = self.node(&member) {
                prerequisites.extend(node.links.after.iter().cloned());
            }
        }
        prerequisites
    }

    /// The tickets that it or one of its parents comes after, and that are not done.
    pub fn unmet_prerequisites(&mut self, id: &str) -> Vec<String> {
        let mut unmet = Vec::from_iter(self.prerequisites(id));
        unmet.retain(|other| self.status(other) != Some(BacklogStatus::Done));
        unmet
    }

    pub fn open_children(&mut self, id: &str) -> Vec<String> {
        let mut children = IndexSet::<String>::from_iter(self.state.all(&children_list(id)));
        if let Some(planned) = self.planned_children.get(id) {
            children.extend(planned.iter().cloned());
        }

        // A plan may have given a child another parent.
        children.retain(|child| {
            let parent = self.node(child).and_then(|it| it.links.parent.as_deref());
            parent == Some(id) && self.is_open(child)
        });
        Vec::from_iter(children)
    }

    /// Why a tracker held the ticket back. A parent's hold counts only if the parent was deferred,
    /// and not if someone is merely working on it.
    pub fn hold_reason(&mut self, id: &str) -> Option<String> {
        for member in self.lineage(id) {
            let Some(why) = self.node(&member).and_then(|it| it.links.on_hold.clone()) else {
                continue;
            };
            if member == id {
                return Some(why);
            }
            if why.starts_with("deferred") && self.is_open(&member) {
                return Some(format!("its parent `{member}` is {why}"));
            }
        }
        None
    }

    /// What is amiss with a prerequisite that will never be done as things stand.
    pub fn dead_end(&mut self, prerequisite: &str) -> Option<String> {
        match self.status(prerequisite) {
            Some(BacklogStatus::Abandoned) => Some(format!("`{prerequisite}` was abandoned")),
            None => Some(format!("`{prerequisite}` is not in the backlog")),
            Some(_) => None,
        }
    }

    /// All that the ticket waits for.
    fn successors(&mut self, id: &str) -> Vec<String> {
        let mut successors = Vec::from_iter(self.prerequisites(id));
        successors.extend(self.open_children(id));
        successors
    }

    /// Tickets that wait for each other in a ring, if `id` leads to any that no earlier call has
    /// found. The first is named again at the end.
    pub fn cycle_from(&mut self, id: &str) -> Option<Vec<String>> {
        if !self.searched.insert(id.to_owned()) {
            return None;
        }

        // A chain may be as long as the backlog, so this keeps a stack of its own.
        let mut path = IndexSet::from([id.to_owned()]);
        let mut untried = vec![self.successors(id)];

        while let Some(successors) = untried.last_mut() {
            let Some(next) = successors.pop() else {
                untried.pop();
                path.pop();
                continue;
            };

            if let Some(start) = path.get_index_of(&next) {
                return Some(path.into_iter().skip(start).chain([next]).collect());
            }
            if self.is_open(&next) && self.searched.insert(next.clone()) {
                untried.push(self.successors(&next));
                path.insert(next);
            }
        }
        None
    }
}

pub fn cycle_in_words(cycle: &[String]) -> String {
    const SHOWN: usize = 8;

    let mut text = cycle[..cycle.len().min(SHOWN)].join(" → ");
    if cycle.len() > SHOWN {
        text += " → …";
    }
    format!("features wait for each other in a cycle: {text}")
}

/// The command with which one begins to break a cycle, or to get past a dead end.
pub fn relink_command(id: &str) -> String {
    shell_command("feature edit", &[id], " --after")
}

/// The cycles that edits on different machines have made together.
pub fn cycles_by_edits(state: &State) -> Vec<Vec<String>> {
    let mut graph = Graph::new(state);
    let relinked = state.all(&relinked_list());
    relinked
        .iter()
        .filter_map(|id| graph.cycle_from(id))
        .collect()
}

/// Refuses links that would make the ticket wait for ever.
pub(super) fn require_no_cycle(state: &State, ticket: &Ticket) -> Result<()> {
    let mut graph = Graph::new(state);
    graph.plan(&ticket.feature, ticket.status, ticket.links.clone());

    match graph.cycle_from(&ticket.feature) {
        None => Ok(()),
        Some(cycle) => Err(Error::refused(
            format!("with that, {}", cycle_in_words(&cycle)),
            "leave one of those links out; a parent waits for its children by itself",
        )),
    }
}

/// Refuses a ticket that comes after one that is not done.
pub(super) fn require_prerequisites(state: &State, id: &str) -> Result<()> {
    let mut graph = Graph::new(state);
    let unmet = graph.unmet_prerequisites(id);
    if unmet.is_empty() {
        return Ok(());
    }

    let mut cause = format!("feature `{id}` waits for {}", listed(&unmet));
    for dead_end in unmet.iter().filter_map(|other| graph.dead_end(other)) {
        cause += &format!("; {dead_end}");
    }
    Err(Error::refused(
        cause,
        format!(
            "see `handoff ready` for what can start; `{}` makes it wait for nothing",
            relink_command(id)
        ),
    ))
}

/// Refuses a ticket whose parts are not all done or given up.
pub(super) fn require_no_open_children(state: &State, id: &str) -> Result<()> {
    let children = Graph::new(state).open_children(id);
    if children.is_empty() {
        return Ok(());
    }

    Err(Error::refused(
        format!("feature `{id}` has open parts: {}", listed(&children)),
        "close or abandon those first",
    ))
}
