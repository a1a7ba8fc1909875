//! Recorded text as single lines, for the command line and the MCP server.

use handoff_ledger::Event;

/// Recorded text cannot pass for a line of our own.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn event_line(event: &Event) -> String {
    let header = event.header();
    let feature = header
        .feature
        .as_ref()
        .map(|feature| format!("[{feature}] "))
        .unwrap_or_default();
    let what = one_line(&format!("{feature}{}", sentence(event)));
    format!(
        "{}  {}  {}  {what}",
        event.hash().short(),
        header.time.to_rfc3339_seconds(),
        one_line(&header.kind)
    )
}

/// With no actor named, the subject is the role that the event is about, else the session.
fn sentence(event: &Event) -> String {
    let (header, summary) = (event.header(), event.summary());
    if header.actor != "unknown" {
        return format!("{} {summary}", header.actor);
    }
    let body: serde_json::Value = event
        .body()
        .and_then(|body| serde_json::from_str(body).ok())
        .unwrap_or_default();
    let by_role = body["role"].as_str().and_then(|role| {
        summary
            .split_once(&format!(" as {role}"))
            .map(|(before, after)| format!("{role} {before}{after}"))
    });
    by_role.unwrap_or_else(|| match &header.session {
        Some(session) => format!("session {session:.8} {summary}"),
        None => format!("someone {summary}"),
    })
}
