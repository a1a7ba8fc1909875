//! Adds our entries to a JSON file of settings, or takes them out, keeping its layout and comments.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

pub enum Entry {
    /// An element of the array at these keys.
    Element(Vec<&'static str>, Value),
    /// The value at these keys.
    Member(Vec<&'static str>, Value),
    /// A top-level key that the host requires in every such file, and that sets nothing.
    Boilerplate(&'static str, Value),
}

impl Entry {
    fn keys(&self) -> &[&'static str] {
        match self {
            Self::Element(keys, _) | Self::Member(keys, _) => keys,
            Self::Boilerplate(key, _) => std::slice::from_ref(key),
        }
    }
}

/// JSON with comments and trailing commas, and none of the parser's other liberties.
const STRICT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// The text with each entry in it that it lacked, or why they cannot be added.
pub fn with_entries(text: &str, entries: &[Entry]) -> Result<String, String> {
    let root = parse(text)?;
    let object = top_object(&root)?;

    for entry in entries {
        add(&object, entry.keys(), entry).map_err(|WrongKind| {
            let place = entry.keys().join(".");
            format!("`{place}` is not of the kind that the host expects")
        })?;
    }
    Ok(root.to_string())
}

/// The text without the entries. It is empty if nothing of the user's is left.
pub fn without_entries(text: &str, entries: &[Entry]) -> Result<String, String> {
    let root = parse(text)?;
    let object = top_object(&root)?;

    let mut removed = 0;
    for entry in entries {
        removed += remove(&object, entry.keys(), entry);
    }
    if removed == 0 {
        return Ok(text.to_owned());
    }

    let rest = root.to_string();
    if has_only_boilerplate(&object, entries) && !may_have_comments(&rest) {
        return Ok(String::new());
    }
    Ok(rest)
}

fn parse(text: &str) -> Result<CstRootNode, String> {
    CstRootNode::parse(text, &STRICT).map_err(|error| format!("it is not valid JSON: {error}"))
}

fn top_object(root: &CstRootNode) -> Result<CstObject, String> {
    root.object_value_or_create()
        .ok_or_else(|| "it holds no JSON object".to_owned())
}

/// Something else stands where an entry needs an object or an array.
struct WrongKind;

fn add(object: &CstObject, keys: &[&str], entry: &Entry) -> Result<(), WrongKind> {
    let [key, inner_keys @ ..] = keys else {
        return Ok(());
    };
    if !inner_keys.is_empty() {
        let inner = object.object_value_or_create(key).ok_or(WrongKind)?;
        return add(&inner, inner_keys, entry);
    }

    match entry {
        Entry::Element(_, value) => {
            let array = object.array_value_or_create(key).ok_or(WrongKind)?;
            if our_nodes(array.elements(), value).is_empty() {
                array.append(to_input(value));
            }
        }
        Entry::Member(_, value) | Entry::Boilerplate(_, value) => {
            if object.get(key).is_none() {
                object.append(key, to_input(value));
            }
        }
    }
    Ok(())
}

/// Takes an entry out, with whatever that leaves empty, and says how many of our values went.
fn remove(object: &CstObject, keys: &[&str], entry: &Entry) -> usize {
    let [key, inner_keys @ ..] = keys else {
        return 0;
    };
    let Some(property) = object.get(key) else {
        return 0;
    };

    let removed = match entry {
        // The entry lies deeper, whatever its kind.
        _ if !inner_keys.is_empty() => match property.object_value() {
            Some(inner) => remove(&inner, inner_keys, entry),
            None => 0,
        },
        Entry::Element(_, value) => remove_elements(&property, value),
        Entry::Member(_, value) if has_same_command(&property, value) => {
            property.remove();
            return 1;
        }
        Entry::Member(..) | Entry::Boilerplate(..) => 0,
    };

    if removed > 0 && is_empty(&property) {
        property.remove();
    }
    removed
}

fn remove_elements(property: &CstObjectProp, ours: &Value) -> usize {
    let Some(array) = property.array_value() else {
        return 0;
    };

    let nodes = our_nodes(array.elements(), ours);
    let count = nodes.len();
    for node in nodes {
        node.remove();
    }
    count
}

/// A server is still ours after the user has changed its other settings.
fn has_same_command(property: &CstObjectProp, ours: &Value) -> bool {
    let found = property.to_serde_value();
    found.is_some_and(|found| found["command"] == ours["command"])
}

/// Goes by the text and not by the value, so that a comment keeps the brackets around it.
fn is_empty(property: &CstObjectProp) -> bool {
    let Some(value) = property.value() else {
        return false;
    };
    let text = value.to_string();
    text.chars()
        .all(|c| c.is_whitespace() || "[]{}".contains(c))
}

/// What is ours in an array: whole elements, and our hooks in a group that the user has added to.
fn our_nodes(elements: Vec<CstNode>, ours: &Value) -> Vec<CstNode> {
    let mut nodes = Vec::new();
    for element in elements {
        let value = element.to_serde_value().unwrap_or_default();
        if value == *ours || is_our_hook(&value) || is_group_of_our_hooks(&value) {
            nodes.push(element);
            continue;
        }

        for hook in hooks_in_group(&element) {
            if hook.to_serde_value().is_some_and(|hook| is_our_hook(&hook)) {
                nodes.push(hook);
            }
        }
    }
    nodes
}

fn hooks_in_group(element: &CstNode) -> Vec<CstNode> {
    let Some(group) = element.as_object() else {
        return Vec::new();
    };
    match group.array_value("hooks") {
        Some(hooks) => hooks.elements(),
        None => Vec::new(),
    }
}

fn is_group_of_our_hooks(value: &Value) -> bool {
    let Some(hooks) = value["hooks"].as_array() else {
        return false;
    };
    !hooks.is_empty() && hooks.iter().all(is_our_hook)
}

/// Whether the hook runs `handoff hook`, by that name or by a path that the user has given it.
fn is_our_hook(hook: &Value) -> bool {
    // Copilot names the shell.
    let command = hook["command"].as_str().or(hook["bash"].as_str());
    let command = command.unwrap_or_default();
    match command.split_once("handoff hook ") {
        Some((before, _)) => before.is_empty() || before.ends_with('/'),
        None => false,
    }
}

fn has_only_boilerplate(object: &CstObject, entries: &[Entry]) -> bool {
    let mut boilerplate = vec!["$schema"];
    for entry in entries {
        if let Entry::Boilerplate(key, _) = entry {
            boilerplate.push(key);
        }
    }

    object.properties().iter().all(|property| {
        let name = property.decoded_name();
        name.is_some_and(|name| boilerplate.contains(&name.as_str()))
    })
}

fn may_have_comments(text: &str) -> bool {
    // The address of a schema is no comment.
    text.contains("/*") || text.replace("://", "").contains("//")
}

fn to_input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_input).collect()),
        Value::Object(members) => {
            let members = members
                .iter()
                .map(|(key, value)| (key.clone(), to_input(value)));
            CstInputValue::Object(members.collect())
        }
    }
}
