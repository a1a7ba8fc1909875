//! Tests that need `nats-server` and `ssh-keygen`. `.ci/run` installs both, and runs these with `--features nats`.

mod cluster;
mod nats;
mod signatures;
#[path = "../cli/support/mod.rs"]
#[allow(dead_code)]
mod support;
