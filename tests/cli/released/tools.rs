//! The released MCP tools, read from their schemas.

use serde_json::{Value, json};

use super::surface::Surface;
use super::{RELEASES, frozen};
use crate::support::Project;
use crate::support::mcp::McpClient;

fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn read_property(surface: &mut Surface, subject: &str, schema: &Value) {
    surface.offer(subject, format!("type {}", schema["type"]));
    if let Some(item) = schema.get("items") {
        read_property(surface, &format!("{subject}[]"), item);
    }

    for value in items(&schema["enum"]) {
        surface.offer(subject, format!("value {value}"));
    }

    // Any other keyword, such as `enum` or `maximum`, narrows what a caller may send.
    for keyword in schema.as_object().unwrap().keys() {
        if !["type", "description", "title", "default"].contains(&keyword.as_str()) {
            surface.demand(subject, keyword);
        }
    }
}

fn surface_of(tools: &Value) -> Surface {
    let mut surface = Surface::default();
    for tool in items(tools) {
        let name = tool["name"].as_str().unwrap();
        let schema = &tool["inputSchema"];

        surface.offer(name, format!("type {}", schema["type"]));
        for (key, value) in tool["annotations"].as_object().unwrap() {
            surface.offer(name, format!("{key} {value}"));
        }
        for property in items(&schema["required"]) {
            surface.demand(name, property.as_str().unwrap());
        }
        for (property, schema) in schema["properties"].as_object().unwrap() {
            read_property(&mut surface, &format!("{name}.{property}"), schema);
        }
    }
    surface
}

fn released_tools() -> Value {
    serde_json::from_str(&frozen("release-1/mcp-tools.json")).unwrap()
}

#[test]
fn every_released_tool_property_and_value_is_listed() {
    let project = Project::new();
    let mut client = McpClient::connect(&project);
    let tools = client.tools();
    client.close();

    for release in RELEASES {
        let released = frozen(&format!("{release}/mcp-tools.json"));
        let released: Value = serde_json::from_str(&released).unwrap();
        surface_of(&tools).assert_keeps(&surface_of(&released));
    }
}

#[test]
fn each_kind_of_removal_is_noticed_and_an_addition_is_not() {
    let released = surface_of(&released_tools());
    let breaks_after = |pointer: &str, value: Value| {
        let mut tools = released_tools();
        *tools.pointer_mut(pointer).unwrap() = value;
        surface_of(&tools).breaks(&released)
    };
    let status = "/1/inputSchema/properties/status/enum";

    for (pointer, value, expected) in [
        ("/0/name", json!("brief"), "resume is gone"),
        (
            "/0/annotations",
            json!({}),
            "resume has lost: readOnlyHint true",
        ),
        ("/0/inputSchema/properties", json!({}), "resume.at is gone"),
        (
            "/0/inputSchema/properties/full/type",
            json!("string"),
            "resume.full has lost: type \"boolean\"",
        ),
        (
            "/0/inputSchema/properties/at",
            json!({"type": "string", "enum": ["now"]}),
            "resume.at now demands: enum",
        ),
        (
            "/1/inputSchema/properties/grep/items/type",
            json!("object"),
            "write.grep[] has lost: type \"string\"",
        ),
        (
            status,
            json!(["in_progress", "done"]),
            "write.status has lost: value \"blocked\"",
        ),
        (
            "/2/inputSchema/required",
            json!(["id", "text"]),
            "answer now demands: text",
        ),
    ] {
        assert_eq!(breaks_after(pointer, value)[0], expected);
    }

    assert!(breaks_after(status, json!(["in_progress", "blocked", "done", "paused"])).is_empty());
    assert!(breaks_after("/2/inputSchema/required", json!([])).is_empty());
}
