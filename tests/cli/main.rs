//! Tests through the real binary, real git and real processes, in a cleared environment.

mod anywhere;
mod attention;
mod audit;
mod backlog;
mod branches;
mod brief;
#[cfg(unix)]
mod checks;
mod concurrency;
mod convergence;
mod damage;
mod dispatch;
mod drift;
#[cfg(target_os = "linux")]
mod faults;
mod features;
mod format;
mod garbling;
mod git;
mod hints;
mod history;
mod hook_arguments;
mod hooks;
#[cfg(unix)]
mod host_files;
mod import;
mod index;
mod journal;
#[cfg(unix)]
mod kills;
#[cfg(target_os = "linux")]
mod limits;
mod looking_back;
#[cfg(all(debug_assertions, target_os = "linux"))]
mod losses;
#[cfg(all(unix, debug_assertions))]
mod manual;
mod mcp;
mod mcp_actions;
mod mcp_server;
mod memory;
mod merges;
#[cfg(unix)]
mod moved_projects;
#[cfg(unix)]
mod night;
mod notes;
#[cfg(target_os = "linux")]
mod power;
#[cfg(unix)]
mod printed_commands;
mod progress;
#[cfg(unix)]
mod project_fifos;
mod promises;
mod recorders;
mod released;
mod roles;
mod round_trip;
mod rules;
#[cfg(target_os = "linux")]
mod scale;
mod secrets;
mod sequences;
mod setup;
#[cfg(unix)]
mod slow_start;
mod small_edits;
#[cfg(unix)]
mod stage_fifos;
mod stages;
mod store;
mod stories;
mod support;
mod sync;
mod terminals;
#[cfg(unix)]
mod trails;
#[cfg(all(unix, debug_assertions))]
mod transcripts;
mod two_machines;
mod unchecked_gates;
mod undo;
mod views;
#[cfg(windows)]
mod windows;
mod workflow;
mod write;
mod write_lists;
#[cfg(debug_assertions)]
mod wrong_clocks;
