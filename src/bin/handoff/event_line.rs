//! Recorded text as single lines, for the command line and the MCP server.

use handoff_ledger::Event;

/// The actor of an event whose writer named none.
const UNKNOWN_ACTOR: &str = "unknown";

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

/// Puts a subject before the event's summary: the actor, else the role that the event is about,
/// else the session.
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

    match &header.session {
        Some(session) => format!("session {session:.8} {summary}"),
        None => format!("someone {summary}"),
    }
}

fn role_in_body(event: &Event) -> Option<String> {
    let body: serde_json::Value = serde_json::from_str(event.body()?).ok()?;
    body["role"].as_str().map(str::to_owned)
}
