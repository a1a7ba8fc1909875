#![no_main]

#[path = "../../src/bin/handoff/hook/patch.rs"]
mod patch;

libfuzzer_sys::fuzz_target!(|input: &str| {
    // Whatever comes first, it must not hide a later file from the guard.
    let paths = patch::patched_paths(&format!("{input}\n*** Add File: last.rs"));

    assert!(
        paths
            .iter()
            .all(|path| !path.is_empty() && !path.contains('\n'))
    );
    assert_eq!(paths.last().map(String::as_str), Some("last.rs"));
});
