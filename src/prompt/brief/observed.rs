//! The parts of a brief that nobody wrote: what was seen of sessions, and the checks.

use std::cmp::Reverse;

use super::budget::{Keep, Part};
use crate::event::Timestamp;
use crate::model::check::{Check, MOST_BY_PRODUCTS};
use crate::model::handoff::Resumed;
use crate::model::oversight::LooseChanges;
use crate::model::trail::{EndedBy, OtherSession, Recovered, SeenCommand};
use crate::text::{counted, excerpt, listed, listed_within, shell_flag};

/// How many of each a brief with a budget shows, however much room it has.
const SHOWN_COMMANDS: usize = 8;
const SHOWN_PATHS: usize = 25;
const SHOWN_CHECKS: usize = 6;
const ERROR_CHARS: usize = 160;

/// What was observed, as a brief has it.
#[derive(Clone, Copy)]
pub struct Observations<'a> {
    pub recovered: Option<&'a Recovered>,
    pub other_sessions: &'a [OtherSession],
    pub checks: &'a [Check],
    pub session_flag: &'a str,
    pub now: Timestamp,
}

impl<'a> Observations<'a> {
    pub fn of(resumed: &'a Resumed) -> Self {
        Self {
            recovered: resumed.recovered.as_ref(),
            other_sessions: &resumed.other_sessions,
            checks: &resumed.checks,
            session_flag: &resumed.session_flag,
            now: resumed.now,
        }
    }

    /// The session that is told of in full. A running one's work is not there to be taken over.
    pub fn in_full(&self) -> Option<&'a Recovered> {
        self.recovered
            .filter(|it| it.was_named || it.ended_by != EndedBy::Running)
    }

    /// Whether it tells of the session that made these changes, so that they need no remark.
    pub fn tells_of(&self, loose: &LooseChanges) -> bool {
        let session = loose.session_id.as_deref().unwrap_or_default();
        let is_recovered = self.recovered.is_some_and(|recovered| {
            recovered.session_id == session || recovered.continues.iter().any(|it| it == session)
        });
        let is_listed = self.other_sessions.iter().any(|it| it.tells_of(session));
        is_recovered || is_listed
    }

    pub fn remarks(&self) -> Vec<String> {
        let Some(recovered) = self.in_full() else {
            return Vec::new();
        };

        let age = recovered.time.age(self.now);
        let ending = recovered.ended_by.in_words(&age, recovered.was_watched);
        let detail = match &recovered.error {
            Some(error) if !error.is_empty() => format!(": {}", excerpt(error, ERROR_CHARS)),
            _ if recovered.mid_turn => "; it had not finished its turn".to_owned(),
            _ => String::new(),
        };
        let detail = detail.trim_end_matches('.');
        let handoff = if recovered.follows_a_handoff {
            "went on after its last handoff"
        } else if recovered.ended_by == EndedBy::Running {
            "has written no handoff"
        } else {
            "left no handoff"
        };

        let mut remark = format!(
            "A session of {} {handoff}. It {ending}{detail}.",
            recovered.host
        );
        if !recovered.continues.is_empty() {
            let earlier = counted(recovered.continues.len(), "earlier session");
            remark += &format!(" Its user said to go on, so the work of {earlier} is included.");
        }
        vec![remark]
    }

    pub fn parts(&self) -> Vec<Part> {
        let mut parts = Vec::new();
        if let Some(recovered) = self.in_full() {
            parts.extend(self.of_recovered(recovered));
        }

        let checks = self
            .checks
            .iter()
            .map(|check| check_in_words(check, self.now));
        parts.push(Part::list("checks", "Checks", checks.collect()).at_most(SHOWN_CHECKS));
        parts.extend(self.of_other_sessions());

        parts.retain(|part| !part.is_empty());
        parts
    }

    fn of_recovered(&self, recovered: &Recovered) -> Vec<Part> {
        let todos = recovered
            .todos
            .iter()
            .map(|it| format!("({}) {}", it.status, it.text));
        let paths = recovered.paths.iter().map(|path| {
            if recovered.gone.contains(path) {
                format!("{path} (deleted)")
            } else {
                path.clone()
            }
        });
        let answer_title = if recovered.is_answer_outdated {
            "Observed: its last answer, from before the last request"
        } else {
            "Observed: its last answer"
        };
        let answer = recovered.last_answer.as_deref().unwrap_or_default();
        let summary = recovered.summary.as_deref().unwrap_or_default();

        vec![
            requests("Observed: what the user asked", &recovered.requests),
            Part::list(
                "observed_todos",
                "Observed: its to-do list",
                todos.collect(),
            ),
            Part::prose("observed_answer", answer_title, answer),
            Part::list("observed_paths", "Observed: changed files", paths.collect())
                .at_most(SHOWN_PATHS),
            self.commands(recovered),
            Part::prose(
                "observed_summary",
                "Observed: its summary at compaction",
                summary,
            ),
            whole_transcript(recovered),
        ]
    }

    /// The session's commands that are not shown as checks. Failures come first, and then the latest.
    fn commands(&self, recovered: &Recovered) -> Part {
        let is_a_check = |it: &SeenCommand| {
            !it.unfinished && self.checks.iter().any(|check| check.command == it.command)
        };
        let mut commands: Vec<_> = recovered
            .commands
            .iter()
            .filter(|it| !is_a_check(it))
            .collect();
        commands.sort_by_key(|command| {
            let has_failed = command.exit_code.is_some_and(|code| code != 0);
            Reverse((has_failed, command.time))
        });

        let lines = commands.into_iter().map(command_in_words).collect();
        Part::list(
            "observed_commands",
            "Observed: commands, the latest failure first",
            lines,
        )
        .at_most(SHOWN_COMMANDS)
    }

    fn of_other_sessions(&self) -> [Part; 2] {
        // A recovered session that is not told of in full gets a line like the others.
        let mut in_a_line = None;
        if let Some(recovered) = self.recovered
            && self.in_full().is_none()
        {
            in_a_line = Some(OtherSession::of(recovered, None));
        }

        let mut running = Vec::new();
        let mut ended = Vec::new();

        for other in in_a_line.iter().chain(self.other_sessions) {
            let words = other.in_words(self.now);
            let flag = shell_flag("--recovered", &other.session_id);
            let show = format!("handoff resume {flag}{}", self.session_flag);

            if other.ended_by != EndedBy::Running {
                ended.push(format!("{words} See: {show}"));
            } else if other.mid_turn || other.request.is_none() {
                running.push(words);
            } else {
                running.push(format!(
                    "{words} It waits for its user; if yours refers to it, see: {show}"
                ));
            }
        }

        let running_title = "Running sessions, whose work is not yours to take over";
        [
            Part::list("running_sessions", running_title, running).essential(),
            Part::list("earlier_sessions", "Other sessions with no handoff", ended),
        ]
    }
}

/// The first request and the latest ones outlast those between.
pub fn requests(title: &str, requests: &[String]) -> Part {
    Part::list("observed_requests", title, requests.to_vec())
        .keeping(Keep::Ends)
        .essential()
}

fn whole_transcript(recovered: &Recovered) -> Part {
    let mut lines = Vec::from_iter(recovered.transcript.clone());
    if !recovered.left_out.is_empty() {
        let lists = recovered.left_out.join(", ");
        lines.push(format!(
            "It was too long to keep here in full: there are more {lists}."
        ));
    }
    Part::list("observed_transcript", "Its whole transcript", lines).essential()
}

pub fn command_in_words(seen: &SeenCommand) -> String {
    let result = match (seen.exit_code, seen.unfinished) {
        (Some(code), false) => format!("exited with {code}"),
        (Some(code), true) => {
            format!("was started again with no end seen; before, it exited with {code}")
        }
        (None, false) => "ran, and its exit code is not known".to_owned(),
        (None, true) => "was about to run, and no result was seen".to_owned(),
    };
    with_output(format!("`{}` {result}", seen.command), &seen.output)
}

pub fn check_in_words(check: &Check, now: Timestamp) -> String {
    let mut words = match check.exit_code {
        0 => format!("`{}` passed", check.command),
        code => format!("`{}` failed (exit code {code})", check.command),
    };
    words += &format!(" {}", check.time.age(now));
    if check.seen {
        words += " (seen)";
    }

    let freshness = match &check.changed[..] {
        [] if !check.compared => "; it is not known whether files have changed since".to_owned(),
        [] if check.stale => "; files have changed since".to_owned(),
        [] => "; no file has changed since".to_owned(),
        [only] => format!("; {only} has changed since"),
        several => format!("; {} have changed since", listed(several)),
    };
    words += &freshness;
    if !check.stale && !check.unexamined.is_empty() {
        let folders = check.unexamined.iter().map(|folder| format!("{folder}/"));
        words += &format!(" (not looked into: {})", listed(folders));
    }
    if !check.stale && !check.by_products.is_empty() {
        let written = listed_within(&check.by_products, MOST_BY_PRODUCTS);
        words += &format!(" (while it ran: {written})");
    }

    if check.exit_code == 0 {
        return words + ".";
    }
    with_output(words, &check.output)
}

fn with_output(sentence: String, output: &str) -> String {
    if output.is_empty() {
        return sentence + ".";
    }
    format!("{sentence}. The last lines seen:\n{output}")
}
