//! What a tool call and its result tell, in each host's shape.

use serde_json::Value;

use crate::model::trail::{Seen, Todo};

fn first_text(object: &Value, keys: &[&str]) -> Option<String> {
    let text = keys.iter().find_map(|key| object[*key].as_str())?;
    Some(text.to_owned())
}

pub fn exit_code_in(value: &Value) -> Option<i32> {
    value.as_i64()?.try_into().ok()
}

/// What the call itself tells, before it has a result.
pub fn of_call(tool: &str, input: &Value) -> Seen {
    let seen = match tool.to_lowercase().as_str() {
        "bash" | "shell" | "run_shell_command" | "powershell" => {
            first_text(input, &["command"]).map(|command| Seen::CommandBegan { command, dir: None })
        }
        "write" | "edit" | "multiedit" | "notebookedit" | "write_file" | "replace" => {
            first_text(input, &["file_path", "filePath", "notebook_path", "path"]).map(Seen::Write)
        }
        "todowrite" | "write_todos" => todos_in(&input["todos"]),
        "update_plan" => todos_in(&input["plan"]),
        "taskupdate" => first_text(input, &["taskId"]).map(|id| Seen::Task {
            id,
            text: first_text(input, &["subject"]),
            status: first_text(input, &["status"]),
        }),
        _ => None,
    };
    seen.unwrap_or(Seen::Work)
}

fn todos_in(list: &Value) -> Option<Seen> {
    let mut todos = Vec::new();
    for entry in list.as_array()? {
        todos.push(Todo {
            text: first_text(entry, &["content", "step", "description"])?,
            status: first_text(entry, &["status"]).unwrap_or_default(),
        });
    }
    Some(Seen::Todos(todos))
}

/// Claude Code gives a new task its id only in the result.
pub fn created_task(result: &Value) -> Option<Seen> {
    let task = &result["task"];
    Some(Seen::Task {
        id: first_text(task, &["id"])?,
        text: Some(first_text(task, &["subject"])?),
        status: None,
    })
}

/// What a hook is told after a tool call. `error` is set if the host counts the call as failed.
pub fn of_hooked_result(tool: &str, input: &Value, result: &Value, error: Option<&str>) -> Seen {
    match (of_call(tool, input), error) {
        (Seen::CommandBegan { command, .. }, Some(error)) => failed_in_claude(command, error),
        (Seen::CommandBegan { command, .. }, None) => command_result(command, result),
        (seen, None) => created_task(result).unwrap_or(seen),
        (_, Some(_)) => Seen::Work,
    }
}

/// The end of a command that its host does not count as failed.
pub fn command_result(command: String, result: &Value) -> Seen {
    if let Some(text) = result["llmContent"].as_str() {
        return ended_in_gemini(command, text);
    }

    let (exit_code, output) = if let Some(stdout) = result["stdout"].as_str() {
        // Claude Code also counts as a success what runs on in the background, and `grep`'s 1.
        let is_plain = result["interrupted"] != true
            && result["backgroundTaskId"].is_null()
            && result["returnCodeInterpretation"].is_null();
        let stderr = result["stderr"].as_str().unwrap_or_default();
        (is_plain.then_some(0), format!("{stdout}\n{stderr}"))
    } else {
        // Our plugins give the code. Codex gives only the output.
        let output = result.as_str().or(result["output"].as_str());
        (
            exit_code_in(&result["exit_code"]),
            output.unwrap_or_default().to_owned(),
        )
    };
    Seen::CommandEnded {
        command,
        exit_code,
        output,
    }
}

/// The end of a command that Claude Code counts as failed. Unless the error shows that the command
/// ran, it was refused.
pub fn failed_in_claude(command: String, error: &str) -> Seen {
    let (first_line, rest) = error.split_once('\n').unwrap_or((error, ""));
    let code = first_line.strip_prefix("Exit code ");
    let exit_code = code.and_then(|code| code.trim().parse().ok());
    let was_cut_off = first_line.contains("timed out") || first_line.contains("interrupted");

    let output = if exit_code.is_some() {
        rest
    } else if was_cut_off {
        error
    } else {
        return Seen::CommandRefused(command);
    };
    Seen::CommandEnded {
        command,
        exit_code,
        output: output.to_owned(),
    }
}

/// Gemini CLI follows the output with lines of its own, and states an exit code only if it is not 0.
pub fn ended_in_gemini(command: String, text: &str) -> Seen {
    let text = text.trim().trim_start_matches("<untrusted_context>");
    let text = text.trim_end_matches("</untrusted_context>").trim();
    let mut lines: Vec<_> = text.lines().collect();

    // Its own lines are taken off from the last one up.
    let mut pop_line = |label: &str| lines.pop_if(|line| line.starts_with(label));
    let has_run = pop_line("Process Group PGID: ").is_some();
    let runs_on = pop_line("Background PIDs: ").is_some();
    let was_killed = pop_line("Signal: ").is_some();
    let exit_code = match pop_line("Exit Code: ") {
        Some(line) => line.trim_start_matches("Exit Code: ").parse().ok(),
        None if has_run && !runs_on && !was_killed => Some(0),
        None => None,
    };

    let output = lines.join("\n").trim_start_matches("Output: ").to_owned();
    Seen::CommandEnded {
        command,
        exit_code,
        output,
    }
}
