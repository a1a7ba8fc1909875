//! Recorded text as single lines, for the command line and the MCP server.

use handoff_ledger::{Event, Excerpt, LogMatch, LogMatches};

/// The actor of an event whose writer named none.
pub const UNKNOWN_ACTOR: &str = "unknown";
/// How many of an event's matching texts are shown below it.
const MOST_EXCERPTS: usize = 5;

/// Joins the lines of recorded text, so that none of them can pass for a line of our own.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// An event as `handoff log` lists it.
pub fn event_line(event: &Event) -> String {
    let header = event.header();
    let what = match &header.feature {
        Some(feature) => format!("[{feature}] {}", sentence(event)),
        None => sentence(event),
    };

    format!(
        "{}  {}  {}  {}",
        event.hash().short(),
        header.time.to_rfc3339_seconds(),
        one_line(&header.kind),
        one_line(&what)
    )
}

/// An event that a search found, and below it the texts that hold the words.
pub fn match_lines(found: &LogMatch) -> Vec<String> {
    let mut first = event_line(&found.event);
    if found.undone {
        first += " (taken back)";
    }

    let adds_something = |excerpt: &&Excerpt| excerpt.repeats > 0 || !first.contains(&excerpt.text);
    let excerpts: Vec<_> = found.excerpts.iter().filter(adds_something).collect();

    let mut lines = vec![first];
    lines.extend(
        excerpts
            .iter()
            .copied()
            .take(MOST_EXCERPTS)
            .map(excerpt_line),
    );
    if excerpts.len() > MOST_EXCERPTS {
        let more = excerpts.len() - MOST_EXCERPTS;
        lines.push(format!(
            "    and {more} more: handoff show {}",
            found.event.hash().short()
        ));
    }
    lines
}

fn excerpt_line(excerpt: &Excerpt) -> String {
    let text = match &excerpt.part {
        Some(part) => format!("{}: {}", one_line(part), excerpt.text),
        None => excerpt.text.clone(),
    };
    format!("    {text}{}", repeats_aside(excerpt.repeats))
}

/// Says, after a space, how many later handoffs have an item too. It is empty if none has.
pub fn repeats_aside(repeats: usize) -> String {
    match repeats {
        0 => String::new(),
        1 => " (repeated in 1 later handoff)".to_owned(),
        _ => format!(" (repeated in {repeats} later handoffs)"),
    }
}

/// Says how many handoffs a search left out as mere repeats, if it left out any.
pub fn repeats_note(found: &LogMatches) -> Option<String> {
    match found.repeats_left_out {
        0 => None,
        1 => Some("1 handoff only repeats an earlier one's words, and is left out".to_owned()),
        count => Some(format!(
            "{count} handoffs only repeat an earlier one's words, and are left out"
        )),
    }
}

/// Puts a subject before the event's summary: the actor, else the role that the event is about,
/// else the user and the host, with the session.
fn sentence(event: &Event) -> String {
    let header = event.header();
    let summary = event.summary();

    if header.actor != UNKNOWN_ACTOR {
        return format!("{} {summary}", header.actor);
    }

    if let Some(role) = role_in_body(event)
        && let Some((before, after)) = summary.split_once(&format!(" as {role}"))
    {
        return format!("{role} {before}{after}");
    }

    match (header.who(), &header.session) {
        (Some(who), Some(session)) => format!("{who} in session {session:.8} {summary}"),
        (Some(who), None) => format!("{who} {summary}"),
        (None, Some(session)) => format!("session {session:.8} {summary}"),
        (None, None) => format!("someone {summary}"),
    }
}

fn role_in_body(event: &Event) -> Option<String> {
    let body: serde_json::Value = serde_json::from_str(event.body()?).ok()?;
    body["role"].as_str().map(str::to_owned)
}
