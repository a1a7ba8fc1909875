//! `handoff why`

use handoff_ledger::{Coverage, FileState, Pointer, Producer, Provenance, Timestamp};

use crate::cli::app::App;
use crate::cli::arguments::Text;
use crate::cli::failure::Outcome;
use crate::event_line::{UNKNOWN_ACTOR, one_line, repeats_aside};

/// How many of the handoffs' items that name the file are printed.
const MOST_POINTERS: usize = 12;

#[derive(clap::Args)]
pub struct Args {
    /// The file
    path: Text,
}

pub fn run(args: Args, app: &mut App) -> Outcome {
    let file = app.ledger.why(&args.path)?;

    app.result(&file, |app| {
        app.line(describe_file(&file))?;
        print_branches(&file, "", app)?;
        app.line(verdict(&file))?;
        if let Some(last) = &file.committed_by {
            let author = one_line(&last.author);
            app.line(format!(
                "It is as {author} committed it in {:.12}.",
                last.commit
            ))?;
        }
        print_pointers(&file.named_by, app)
    })
}

fn verdict(file: &Provenance) -> &'static str {
    if file.produced_by.is_none() && file.gates.is_empty() {
        return "Nothing is recorded as having produced it.";
    }

    let file_changed = matches!(file.state, FileState::Changed | FileState::Missing);
    match (file_changed, file.upstream_changed) {
        (true, true) => "The file has changed since, and so has something upstream.",
        (true, false) => "The file has changed since; nothing upstream has.",
        (false, true) => "Something upstream has changed since.",
        (false, false) => "Nothing upstream has changed.",
    }
}

fn describe_file(file: &Provenance) -> String {
    let mut text = file.path.clone();
    if let Some(hash) = file.content_hash {
        text += &format!(" @{hash:.8}");
    }
    match file.state {
        FileState::Unknown => {}
        FileState::Unchanged => text += ", unchanged",
        altered => text += &format!(", {} since", altered.as_str().to_uppercase()),
    }
    if let Some(producer) = &file.produced_by {
        text += &format!("; {}", describe_producer(producer, file));
    }
    one_line(&text)
}

fn describe_producer(producer: &Producer, file: &Provenance) -> String {
    let place = match (&producer.stage, &producer.dispatch) {
        (Some(stage), _) => format!(" in stage {stage}"),
        (None, Some(id)) => format!(" in dispatch {id}"),
        (None, None) => String::new(),
    };
    let aside = if file.truncated {
        "; its inputs are not repeated"
    } else if producer.inputs_inferred && !file.inputs.is_empty() {
        "; inputs as the index routes them"
    } else {
        ""
    };

    let who = match &producer.recorded_by {
        Some(recorder) if producer.role == UNKNOWN_ACTOR => recorder.clone(),
        _ => role_and_actor(&producer.role, producer.actor.as_deref()),
    };

    format!(
        "produced by {who}{place} of {}, {} (event {}{aside})",
        producer.feature,
        producer.time.age(Timestamp::now()),
        producer.hash.short()
    )
}

fn role_and_actor(role: &str, actor: Option<&str>) -> String {
    match actor {
        Some(actor) if actor != role => format!("{actor} as {role}"),
        _ => role.to_owned(),
    }
}

fn describe_gate(gate: &Coverage) -> String {
    let who = role_and_actor(&gate.role, gate.actor.as_deref());
    let mut text = format!("approved by {who} in {} of {}", gate.stage, gate.feature);

    if !gate.checks.is_empty() {
        text += &format!(", where `{}` passed", gate.checks.join("` and `"));
    }
    if gate.own_work {
        text += ", by the actor or session that did the work";
    }
    if !gate.holds {
        text += ", but not as it is now";
    }
    one_line(&format!("{text} (event {})", gate.hash.short()))
}

fn print_pointers(pointers: &[Pointer], app: &mut App) -> Outcome {
    if pointers.is_empty() {
        return Ok(());
    }

    app.line("Handoffs name it:")?;
    for pointer in pointers.iter().take(MOST_POINTERS) {
        app.line(format!("- {}", describe_pointer(pointer)))?;
    }
    if pointers.len() > MOST_POINTERS {
        let more = pointers.len() - MOST_POINTERS;
        app.line(format!("- and {more} earlier; --json lists them all"))?;
    }
    Ok(())
}

fn describe_pointer(pointer: &Pointer) -> String {
    let by = match &pointer.recorded_by {
        Some(recorder) => format!(", by {recorder}"),
        None => String::new(),
    };

    one_line(&format!(
        "{}, {:.10}{by}, event {}: {}{}",
        pointer.feature,
        pointer.time.to_rfc3339_seconds(),
        pointer.hash.short(),
        pointer.text,
        repeats_aside(pointer.repeats)
    ))
}

/// Draws the tree below a file: first the gates that covered it, then its inputs and theirs.
fn print_branches(file: &Provenance, margin: &str, app: &mut App) -> Outcome {
    let mut gates = file.gates.iter().peekable();
    while let Some(gate) = gates.next() {
        let is_last = gates.peek().is_none() && file.inputs.is_empty();
        let fork = if is_last { "└─" } else { "├─" };
        app.line(format!("{margin}{fork} {}", describe_gate(gate)))?;
    }

    let mut inputs = file.inputs.iter().peekable();
    while let Some(input) = inputs.next() {
        let is_last = inputs.peek().is_none();
        let fork = if is_last { "└─" } else { "├─" };
        app.line(format!("{margin}{fork} from {}", describe_file(input)))?;

        let indent = if is_last { "   " } else { "│  " };
        print_branches(input, &format!("{margin}{indent}"), app)?;
    }
    Ok(())
}
