//! Our entries in files that are not JSON.

use toml_edit::{Array, DocumentMut, Item, Table, TomlError, value};

const ANY_BLOCK_OPENING: &str = "# >>> handoff";
const BLOCK_CLOSING: &str = "# <<< handoff";

/// One of our blocks in a file of patterns that git ignores.
#[derive(Clone, Copy)]
pub enum Block {
    Views,
    LocalSetup,
}

impl Block {
    fn opening(self) -> &'static str {
        match self {
            Self::Views => "# >>> handoff: views, which `handoff render` brings back",
            Self::LocalSetup => "# >>> handoff: what `handoff setup --local` has added",
        }
    }
}

/// The file with our block holding these patterns. With no patterns, the block is taken out.
pub fn with_ignore_block(text: &str, block: Block, patterns: &[String]) -> String {
    let opening = block.opening();
    let block = if patterns.is_empty() {
        String::new()
    } else {
        let lines = patterns.join("\n");
        with_line_ends_of(text, format!("{opening}\n{lines}\n{BLOCK_CLOSING}\n"))
    };

    if let Some((before, after)) = split_around_block(text, opening) {
        return format!("{before}{block}{after}");
    }
    if text.ends_with('\n') {
        return format!("{text}{block}");
    }

    // Appending would mean ending the last line, and taking the block out could not undo that.
    format!("{block}{text}")
}

/// The text before our block, and the text after the block's last line.
fn split_around_block<'a>(text: &'a str, opening: &str) -> Option<(&'a str, &'a str)> {
    for (start, _) in text.match_indices(opening) {
        let (inside, rest) = text[start + opening.len()..].split_once(BLOCK_CLOSING)?;

        // This opening has lost its closing, so the lines below it may be the user's.
        if inside.contains(ANY_BLOCK_OPENING) {
            continue;
        }

        let (_, after) = rest.split_once('\n').unwrap_or_default();
        return Some((&text[..start], after));
    }
    None
}

/// Codex's config with our MCP server in it. A server that already has our name stays as it is.
pub fn with_codex_server(text: &str) -> Result<String, String> {
    let mut config = parse_toml(text)?;
    if server_named_handoff(&config).is_some() {
        return Ok(text.to_owned());
    }

    let server = Table::from_iter([
        ("command", value("handoff")),
        ("args", value(Array::from_iter(["mcp"]))),
        // Codex gives a server no variable that is not named, and its hooks all of them.
        (
            "env_vars",
            value(Array::from_iter([
                "HANDOFF_DIR",
                "HANDOFF_ACTOR",
                "HANDOFF_FEATURE",
            ])),
        ),
        // Under `codex exec` a call that needs approval is cancelled.
        ("default_tools_approval_mode", value("approve")),
    ]);
    servers(&mut config)?.insert("handoff", Item::Table(server));

    Ok(with_line_ends_of(text, config.to_string()))
}

/// Codex's config without our MCP server. A server of that name that runs something else stays.
pub fn without_codex_server(text: &str) -> Result<String, String> {
    let mut config = parse_toml(text)?;
    let command = server_named_handoff(&config).and_then(|server| server.get("command"));
    if command.and_then(Item::as_str) != Some("handoff") {
        return Ok(text.to_owned());
    }

    servers(&mut config)?.remove("handoff");
    Ok(with_line_ends_of(text, config.to_string()))
}

fn parse_toml(text: &str) -> Result<DocumentMut, String> {
    text.parse()
        .map_err(|error: TomlError| format!("it is not valid TOML: {}", error.message().trim()))
}

fn server_named_handoff(config: &DocumentMut) -> Option<&Item> {
    config.get("mcp_servers")?.get("handoff")
}

/// The table of servers, which is made if there is none.
fn servers(config: &mut DocumentMut) -> Result<&mut dyn toml_edit::TableLike, String> {
    // An implicit table gets no `[mcp_servers]` heading, which would stay behind when we leave.
    let mut implicit = Table::new();
    implicit.set_implicit(true);

    let servers = config.entry("mcp_servers").or_insert(Item::Table(implicit));
    servers
        .as_table_like_mut()
        .ok_or_else(|| "`mcp_servers` is no table".to_owned())
}

fn with_line_ends_of(original: &str, text: String) -> String {
    if original.contains("\r\n") {
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        text
    }
}
