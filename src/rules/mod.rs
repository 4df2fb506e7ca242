//! The rules: one a file, each a pure function with its manual page and its tests.

mod autoscaler_blind;
mod bad_claim;
mod bad_config;
mod bad_executable;
mod bad_mount;
mod bad_variable;
pub mod breaking_edit;
mod broken_reference;
mod command_not_found;
mod crashes_elsewhere;
pub mod custom;
mod dead_webhook;
mod drain_blocked;
mod exits_at_once;
mod fails_to_start;
pub mod finding;
mod heap_over_limit;
mod host_network_dns;
mod image_not_found;
mod image_platform;
mod invalid_image;
mod invalid_object;
mod job_sidecar;
mod joined_arguments;
mod limit_range;
mod missing_key;
mod missing_object;
mod mistyped_setting;
mod never_ends;
mod never_pulled;
mod no_node_fits;
mod no_permission;
mod non_root_user;
mod not_executable;
mod oom_limit;
mod overdue_job;
mod pod_refused;
mod pod_security;
mod pod_storm;
mod port_conflict;
mod probe_port;
mod pull_secret;
mod pull_stall;
mod read_only_write;
mod relies_on_patch;
mod replica_ceiling;
mod required_crd;
mod resource_quota;
mod resource_unit;
mod rollout_blocked;
pub mod rule;
mod script_error;
mod service_mismatch;
mod stuck_terminating;
mod unexpanded_variable;
mod unmounted_path;

pub use crashes_elsewhere::RULE as CRASHES_ELSEWHERE;

pub use relies_on_patch::RULE as RELIES_ON_PATCH;
pub use replica_ceiling::RULE as REPLICA_CEILING;
use rule::Rule;

pub const ALL: &[&Rule] = &[
    &unmounted_path::RULE,
    &pull_secret::RULE,
    &replica_ceiling::RULE,
    &invalid_image::RULE,
    &joined_arguments::RULE,
    &unexpanded_variable::RULE,
    &exits_at_once::RULE,
    &not_executable::RULE,
    &non_root_user::RULE,
    &bad_mount::RULE,
    &read_only_write::RULE,
    &missing_key::RULE,
    &probe_port::RULE,
    &port_conflict::RULE,
    &resource_unit::RULE,
    &heap_over_limit::RULE,
    &never_ends::RULE,
    &job_sidecar::RULE,
    &missing_object::RULE,
    &limit_range::RULE,
    &resource_quota::RULE,
    &no_node_fits::RULE,
    &rollout_blocked::RULE,
    &oom_limit::RULE,
    &required_crd::RULE,
    &never_pulled::RULE,
    &pod_storm::RULE,
    &image_not_found::RULE,
    &image_platform::RULE,
    &command_not_found::RULE,
    &pull_stall::RULE,
    &dead_webhook::RULE,
    &stuck_terminating::RULE,
    &relies_on_patch::RULE,
    &overdue_job::RULE,
    &bad_executable::RULE,
    &script_error::RULE,
    &bad_config::RULE,
    &no_permission::RULE,
    &bad_variable::RULE,
    &service_mismatch::RULE,
    &host_network_dns::RULE,
    &pod_refused::RULE,
    &pod_security::RULE,
    &bad_claim::RULE,
    &drain_blocked::RULE,
    &autoscaler_blind::RULE,
    &breaking_edit::RULE,
    &crashes_elsewhere::RULE,
    &mistyped_setting::RULE,
    &fails_to_start::RULE,
    &invalid_object::RULE,
    &broken_reference::RULE,
];

pub fn named(name: &str) -> Option<&'static Rule> {
    ALL.iter().copied().find(|rule| rule.name == name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|rule| rule.name)
}
