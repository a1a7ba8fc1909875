//! Our entries in files that are not JSON.

use toml_edit::{DocumentMut, Item, Table, value};

const OPENING: &str = "# >>> handoff: views, which `handoff render` brings back";
const CLOSING: &str = "# <<< handoff";

fn with_line_ends_of(original: &str, text: String) -> String {
    if original.contains("\r\n") {
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        text
    }
}

/// `.gitignore` with our block holding these patterns, or with none, without the block.
pub fn with_ignore_block(text: &str, patterns: &[String]) -> String {
    let block = if patterns.is_empty() {
        String::new()
    } else {
        with_line_ends_of(
            text,
            format!("{OPENING}\n{}\n{CLOSING}\n", patterns.join("\n")),
        )
    };
    let found = text
        .split_once(OPENING)
        .and_then(|(before, rest)| Some((before, rest.split_once(CLOSING)?.1)));
    match found {
        Some((before, after)) => [
            before,
            &block,
            after.split_once('\n').map_or("", |(_, after)| after),
        ]
        .concat(),
        None if block.is_empty() || text.is_empty() || text.ends_with('\n') => {
            [text, &block].concat()
        }
        // At the top, so that removing it gives back a last line with no line end.
        None => [&block, text].concat(),
    }
}

pub fn with_codex_server(text: &str, wanted: bool) -> Result<String, String> {
    let mut config: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        format!("it is not valid TOML: {}", error.message().trim())
    })?;
    let found = config
        .get("mcp_servers")
        .and_then(|servers| servers.get("handoff"));
    let is_ours = found.and_then(|server| server.get("command")?.as_str()) == Some("handoff");
    if if wanted { found.is_some() } else { !is_ours } {
        return Ok(text.to_owned());
    }
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = config
        .entry("mcp_servers")
        .or_insert(Item::Table(implicit))
        .as_table_like_mut()
        .ok_or("`mcp_servers` is no table")?;
    if wanted {
        let arguments = value(toml_edit::Array::from_iter(["mcp"]));
        // Under `codex exec` a call that needs approval is cancelled.
        servers.insert(
            "handoff",
            Item::Table(Table::from_iter([
                ("command", value("handoff")),
                ("args", arguments),
                ("default_tools_approval_mode", value("approve")),
            ])),
        );
    } else {
        servers.remove("handoff");
    }
    Ok(with_line_ends_of(text, config.to_string()))
}
