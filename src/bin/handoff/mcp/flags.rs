//! The library's advice names flags of the command line. A model that calls a tool needs its arguments.

use regex::{Captures, Regex};

const FLAG: &str = r"(^|[ (])--([a-z][a-z-]*)";

/// The text with each flag named as the tool's argument. A command to run and quoted text stay.
pub fn as_arguments(tool: &str, text: &str) -> String {
    // A rejection is JSON, which quotes the user's own commands.
    if !text.contains("--") || text.starts_with('{') {
        return text.to_owned();
    }
    let Ok(flag) = Regex::new(FLAG) else {
        return text.to_owned();
    };

    let mut pieces = Vec::new();
    for (position, piece) in text.split('`').enumerate() {
        let is_quoted = position % 2 == 1;
        if is_quoted {
            pieces.push(piece.to_owned());
            continue;
        }

        let (prose, command) = piece.split_at(start_of_a_command(piece));
        let named = flag.replace_all(prose, |found: &Captures| {
            format!("{}`{}`", &found[1], argument_for(tool, &found[2]))
        });
        pieces.push(format!("{named}{command}"));
    }
    pieces.join("`")
}

/// A command that is not quoted follows a colon, and runs to the end.
fn start_of_a_command(text: &str) -> usize {
    text.find(": handoff ").unwrap_or(text.len())
}

fn argument_for(tool: &str, flag: &str) -> String {
    match (tool, flag) {
        ("remember", "tag") => "tags".to_owned(),
        ("dispatch", "notes") => "verification".to_owned(),
        ("dispatch", "must-read") => "files".to_owned(),
        _ => flag.replace('-', "_"),
    }
}
