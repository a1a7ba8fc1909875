//! Each list in the table of fields reaches the ledger through both front ends.

use handoff_ledger::Field;
use serde_json::{Value, json};

use crate::support::Project;
use crate::support::mcp::McpClient;

/// Checks that the last event holds `item-KEY` in the list of each field.
#[track_caller]
fn assert_each_list_has_its_item(project: &Project) {
    let body = project.events().pop().unwrap()["body"].take();

    for field in Field::ALL {
        let key = field.key();
        assert!(
            body[key].to_string().contains(&item(*field)),
            "{key}: {body:#}"
        );
    }
}

fn item(field: Field) -> String {
    format!("item-{}", field.key())
}

#[test]
fn the_command_has_a_flag_for_each_list() {
    let project = Project::new();

    let mut arguments = "write --task Export".to_owned();
    for &field in Field::ALL {
        arguments += &format!(" --{} {}", field.flag(), item(field));
    }
    project.ok(&arguments);

    assert_each_list_has_its_item(&project);
}

#[test]
fn the_tool_has_an_argument_for_each_list() {
    let project = Project::new();
    let mut client = McpClient::connect(&project);

    let mut arguments: Value = json!({"task": "Export"});
    for &field in Field::ALL {
        arguments[field.flag().replace('-', "_")] = json!([item(field)]);
    }
    client.request(
        "tools/call",
        json!({"name": "write", "arguments": arguments}),
    );
    client.close();

    assert_each_list_has_its_item(&project);
}
