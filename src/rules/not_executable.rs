use super::finding::{Edit, Finding, Patch};
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::executables::{Executable, Start};
use crate::analysis::files::listing::Listing;
use crate::analysis::files::mount::Mount;
use crate::analysis::files::view::{FileKind, Provider};
use crate::analysis::scope::Scope;
use crate::evidence::lookup::Lookup;
use crate::k8s::volume::VolumeSource;

pub const RULE: Rule = Rule {
    name: "not-executable",
    outcome: "would crash-loop",
    advisory: false,
    manual: "\
A command, probe or hook runs a file that has no execute bit.

Files from a ConfigMap or Secret have mode 0644 unless `defaultMode` or an item's `mode` says
otherwise. Modes are numbers: YAML reads `0755` as octal, but `755` and anything in JSON as decimal.
With the image, its own files are checked too. Under `patch` it adds the execute bits.",
    example: example!("not-executable"),
    check: Check::Start(check),
};

fn check(
    &Start {
        files,
        ref executables,
    }: &Start,
    report: &mut Report,
) {
    for run in executables {
        let Lookup::Present(located) = &run.file else {
            continue;
        };
        match (&located.provider, &located.file) {
            // Whether or not the key is there, it cannot be run.
            (
                Provider::Mount {
                    mount,
                    inner,
                    listing: Some(listing),
                },
                Lookup::Present(FileKind::File { executable: false }) | Lookup::Unknown,
            ) if listing.mode(inner).unwrap_or(listing.default_mode) & 0o111 == 0
                && (run.name().contains('/') || located.file.is_present()) =>
            {
                report.add(|| in_volume(files.scope, run, mount, inner, listing));
            }
            (Provider::Image, Lookup::Present(FileKind::File { executable: false }))
                if !run.may_be_changed(files, located) =>
            {
                let evidence = format!(
                    "{} has no execute bit in the image, so {}.",
                    located.path, run.effect
                );
                report.add(|| {
                    Finding::of_executable(
                        run,
                        evidence,
                        "add chmod +x to the image's build, or run the file through its interpreter.".to_owned(),
                    )
                });
            }
            _ => {}
        }
    }
}

fn in_volume(
    scope: &Scope,
    run: &Executable,
    mount: &Mount,
    inner: &str,
    listing: &Listing,
) -> Option<Finding> {
    let volume = mount.volume?;
    let VolumeSource::Projected { parts, field, .. } = &volume.source else {
        return None;
    };
    let own_mode = parts.iter().find_map(|part| {
        let index = part
            .items
            .iter()
            .position(|item| item.path == inner && item.mode.is_some())?;
        Some(format!("{}.items[{index}].mode", part.field))
    });
    let setting = own_mode.unwrap_or_else(|| format!("{field}.defaultMode"));
    let mode = listing.mode(inner).unwrap_or(listing.default_mode);
    let executable = if mode & 0o444 == 0 || !(0..=0o777).contains(&mode) {
        0o755
    } else {
        mode | (mode & 0o444) >> 2
    };
    let index = scope
        .pod
        .volumes
        .iter()
        .position(|declared| declared.name == volume.name)?;
    let edit = Edit::Set {
        field: scope
            .location(format_args!("volumes[{index}].{setting}"))
            .field,
        value: executable.into(),
    };
    let patch = Patch::new(
        format!(
            "set {setting} of volume {:?} to 0{executable:o}",
            volume.name
        ),
        vec![edit],
    );
    let evidence = format!(
        "Volume {:?} gives that file mode 0{mode:o}, with no execute bit, so {}.",
        volume.name, run.effect
    );
    let finding = Finding::of_executable(
        run,
        evidence,
        format!("set {setting}: 0{executable:o} on the volume ({executable} in JSON)."),
    );
    Some(finding.patch((run.certainty != Certainty::Probable).then_some(patch)))
}

#[cfg(test)]
mod tests {
    use crate::testing::Evidence::*;
    use crate::testing::Expect::*;
    use crate::testing::{expect, expect_with, patched};

    #[test]
    fn files_from_volumes() {
        let mounted = "volumeMounts: [{name: s, mountPath: /s}], volumes: [{name: s, secret: {secretName: s}}]";
        expect_with(
            &super::RULE,
            Spec,
            mounted,
            &[
                (
                    Deny("secret.defaultMode: 0755"),
                    "command: [tini, --, /s/run]",
                ),
                (
                    Deny("mode 0644"),
                    "command: [sh, -c, 'echo hi; exec /s/run']",
                ),
                (Deny("mode 0644"), "workingDir: /s, command: [./run]"),
                (
                    Deny("never becomes ready"),
                    "readinessProbe: {exec: {command: [/s/ready]}}",
                ),
                (
                    Warn("stopped without it"),
                    "lifecycle: {preStop: {exec: {command: [sh, -c, /s/stop]}}}",
                ),
                (
                    Deny("mode 0644"),
                    "command: [sh, -c, 'chmod +x /s/run && /s/run']",
                ),
                (
                    Deny("defaultMode: 0755"),
                    "command: [/s/run], volumes: [{name: s, secret: {secretName: s, defaultMode: 644}}]",
                ),
                (Silent, "command: [sh, /s/run]"),
                (
                    Silent,
                    "command: [/s/run], affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [windows]}]}]}}}",
                ),
            ],
        );
        let item = "command: [/run], volumeMounts: [{name: s, mountPath: /run, subPath: r}], volumes: [{name: s, configMap: {name: s, defaultMode: 0755, items: [{key: r, path: r, mode: 0440}]}}]";
        let object = patched(item, "rules: {not-executable: patch}");
        assert_eq!(
            object["spec"]["template"]["spec"]["volumes"][0]["configMap"]["items"][0]["mode"],
            0o550
        );
    }

    #[test]
    fn files_from_the_image() {
        expect(
            &super::RULE,
            Image,
            &[
                (Deny("chmod"), "command: [/etc/passwd]"),
                (Silent, "command: [/app/server]"),
            ],
        );
    }
}
