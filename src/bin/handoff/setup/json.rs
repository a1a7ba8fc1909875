//! Adds our entries to a JSON file of settings, or takes them out, keeping its layout and comments.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

pub enum Entry {
    /// An element of the array at these keys.
    Element(Vec<&'static str>, Value),
    /// The value at these keys.
    Member(Vec<&'static str>, Value),
    /// A top-level key that the host requires, and that is nothing by itself.
    Frame(&'static str, Value),
}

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

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members
                .iter()
                .map(|(key, value)| (key.clone(), input(value)))
                .collect(),
        ),
    }
}

fn is_our_hook(value: &Value) -> bool {
    value["command"].as_str().is_some_and(|command| {
        command
            .split_once("handoff hook ")
            .is_some_and(|(before, _)| before.is_empty() || before.ends_with('/'))
    })
}

/// Our own nodes within an array's element: the element, or hooks in a group that the user has added to.
fn ours_in(element: CstNode, wanted: &Value) -> Vec<CstNode> {
    let value = element.to_serde_value().unwrap_or_default();
    let group = value["hooks"].as_array().filter(|hooks| !hooks.is_empty());
    if value == *wanted
        || is_our_hook(&value)
        || group.is_some_and(|hooks| hooks.iter().all(is_our_hook))
    {
        return vec![element];
    }
    let hooks = element
        .as_object()
        .and_then(|group| group.array_value("hooks"))
        .map(|hooks| hooks.elements())
        .unwrap_or_default();
    hooks
        .into_iter()
        .filter(|hook| hook.to_serde_value().is_some_and(|hook| is_our_hook(&hook)))
        .collect()
}

fn add(object: &CstObject, keys: &[&str], entry: &Entry) -> Option<()> {
    match (keys, entry) {
        ([key], Entry::Element(_, value)) => {
            let array = object.array_value_or_create(key)?;
            if array
                .elements()
                .into_iter()
                .all(|element| ours_in(element, value).is_empty())
            {
                array.append(input(value));
            }
        }
        ([key], Entry::Member(_, value) | Entry::Frame(_, value)) => {
            _ = object
                .get(key)
                .unwrap_or_else(|| object.append(key, input(value)))
        }
        ([key, rest @ ..], _) => add(&object.object_value_or_create(key)?, rest, entry)?,
        ([], _) => {}
    }
    Some(())
}

/// Says whether anything went. Whatever that leaves empty goes too.
fn remove(object: &CstObject, keys: &[&str], entry: &Entry) -> bool {
    let Some(property) = keys.first().and_then(|key| object.get(key)) else {
        return false;
    };
    let removed = match (&keys[1..], entry) {
        ([], Entry::Element(_, value)) => {
            let ours: Vec<_> = property
                .array_value()
                .iter()
                .flat_map(|array| array.elements())
                .flat_map(|element| ours_in(element, value))
                .collect();
            ours.into_iter().map(CstNode::remove).count() > 0
        }
        ([], Entry::Member(_, value))
            if property
                .to_serde_value()
                .is_some_and(|found| found["command"] == value["command"]) =>
        {
            property.remove();
            return true;
        }
        ([], _) => false,
        (rest, _) => property
            .object_value()
            .is_some_and(|inner| remove(&inner, rest, entry)),
    };
    if removed
        && property.value().is_some_and(|value| {
            value
                .to_string()
                .chars()
                .all(|c| c.is_whitespace() || "[]{}".contains(c))
        })
    {
        property.remove();
    }
    removed
}

pub fn edited(text: &str, entries: &[Entry], wanted: bool) -> Result<String, String> {
    let root = CstRootNode::parse(text, &STRICT)
        .map_err(|error| format!("it is not valid JSON: {error}"))?;
    let object = root
        .object_value_or_create()
        .ok_or("it holds no JSON object")?;
    let mut removed = false;
    for entry in entries {
        let keys = match entry {
            Entry::Element(keys, _) | Entry::Member(keys, _) => keys,
            Entry::Frame(key, _) => std::slice::from_ref(key),
        };
        if wanted {
            add(&object, keys, entry).ok_or_else(|| {
                format!(
                    "`{}` is not of the kind that the host expects",
                    keys.join(".")
                )
            })?;
        } else {
            removed |= remove(&object, keys, entry);
        }
    }
    let is_frame = |name: &str| {
        name == "$schema"
            || entries
                .iter()
                .any(|entry| matches!(entry, Entry::Frame(key, _) if *key == name))
    };
    let has_comments = root
        .to_string()
        .lines()
        .any(|line| line.trim_start().starts_with('/') || line.contains(" //"));
    let is_shell = object
        .properties()
        .iter()
        .all(|property| property.decoded_name().is_some_and(|name| is_frame(&name)))
        && !has_comments;
    Ok(match (wanted, removed) {
        (false, false) => text.to_owned(),
        (false, true) if is_shell => String::new(),
        _ => root.to_string(),
    })
}
