mod in_no_volume;
mod in_volume;

use super::finding::Finding;
use super::rule::{Check, Report, Rule, example};
use crate::analysis::certainty::Certainty;
use crate::analysis::container::{ContainerContext, ContainerKind};
use crate::analysis::files::view::{Provider, TextSource};
use crate::analysis::launch::Origin;
use crate::analysis::pod_files::FileView;
use crate::analysis::process::Word;
use crate::analysis::program::path_use::{Context, PathUse};
use crate::analysis::program::table::{Role, Shape, Source};
use crate::analysis::scope::Scope;
use crate::evidence::lookup::Lookup;
use crate::paths::{self, extension};

pub const RULE: Rule = Rule {
    name: "unmounted-path",
    outcome: "would crash-loop",
    advisory: false,
    manual: "\
A path in command, args, env, a script or a configuration file names a file that nothing provides.

It reads `--flag=x`, `--flag x`, `-f x`, lists and `$(VAR)`, and looks for each path in the volumes (with `items`,
`subPath`, projected and nested mounts) and in the image. URL paths, outputs, and files that a script, an init
container or an injector supplies are left alone.

For a program in the program table, the table says which files it needs: also the jar, agent, script or module that an
interpreter loads, and the certificates and includes in its configuration. For any other program the rule goes by the
name of the flag. That denies only an absolute path that is named as an input, and that the program is unlikely to
make for itself. It only warns if an entrypoint that we cannot follow may make the file.

Without the image, a file under no mount may be built in. The rule then denies only if the spec points at that path: an
unused volume is named after it, another container mounts it, or a mount nearly matches it. It also denies a credential
when another input is mounted, and a path whose sibling directories hold two other mounted inputs.
Otherwise it warns. Ready pods that run the same image with that path unmounted silence it, and so
does the annotation `seaworthy.dev/image-paths`.

Under `patch` it mounts a declared, unmounted volume, if exactly one plainly belongs there.",
    example: example!("unmounted-path"),
    check: Check::Container(check),
};

fn check(scope: &Scope, container: &ContainerContext, report: &mut Report) {
    let files = FileView::of(scope, container);
    let is_read = |used: &&PathUse| !used.is_written() && used.context != Context::Supplied;
    let is_ours = |used: &&PathUse| {
        (used.word.origin != Origin::Image && !used.word.is_from(TextSource::Image))
            || used.word.is_from(TextSource::ConfigMap)
            || matches!(used.role, Role::Input | Role::Source)
    };
    for used in container.usage.paths.iter().filter(is_read).filter(is_ours) {
        let located = files.locate(&used.path);
        let site = NamedPath { files, used };
        report.add(|| match (&located.provider, &located.file) {
            (Provider::Token { turned_off_by }, Lookup::Absent) => {
                Some(site.not_in_token_volume(turned_off_by.as_deref()))
            }
            (
                Provider::Mount {
                    mount,
                    inner,
                    listing: Some(listing),
                },
                Lookup::Absent,
            ) => site.not_in_volume(mount, inner, listing),
            (Provider::Mount { mount, inner, .. }, Lookup::Present(_)) if inner.is_empty() => {
                site.directory_for_file(mount)
            }
            (
                Provider::Mount {
                    mount,
                    inner,
                    listing: None,
                },
                Lookup::Unknown,
            ) => site.in_writable_volume(mount, inner),
            (Provider::Image, Lookup::Absent) => site.nowhere(true),
            (Provider::Image, Lookup::Unknown) if files.in_top_layers(&used.path).is_none() => {
                site.nowhere(false)
            }
            (Provider::Given, Lookup::Unknown) => site.left_to_an_injector(),
            _ => None,
        });
    }
    for used in container.usage.paths.iter().filter(|used| {
        used.role == Role::Output && used.shape != Shape::Directory && !used.source.is_inferred()
    }) {
        report.add(|| NamedPath { files, used }.without_directory());
    }
    if container.layers().is_none() {
        report.add(|| unmounted_script(files));
    }
}

/// With the image's files, `command-not-found` speaks for this.
fn unmounted_script(files: FileView) -> Option<Finding> {
    let launch = &files.container.launch;
    let is_script =
        |path: &&String| path.starts_with('/') && matches!(extension(path), Some("sh" | "py"));
    let program = launch
        .command()
        .first()
        .filter(|_| launch.program_known)
        .filter(is_script)?;
    let located = files.locate(program);
    let is_unmounted = matches!(
        (located.provider, located.file),
        (Provider::Image, Lookup::Unknown)
    ) && files.in_top_layers(program).is_none();
    let (word, moment) = (
        Word::new(program, launch.origins[launch.start]),
        &files.container.run.processes.first()?.moment,
    );
    let used = PathUse::new(
        paths::clean(program),
        Role::Source,
        Source::Name,
        &word,
        moment,
    );
    is_unmounted.then(|| NamedPath { files, used: &used }.nowhere(false))?
}

struct NamedPath<'v> {
    files: FileView<'v>,
    used: &'v PathUse,
}

impl NamedPath<'_> {
    fn finding(&self, certainty: Certainty, evidence: String, fix: String) -> Finding {
        let (files, used) = (self.files, self.used);
        let of_use = used.certainty(files.is_immutable(&files.locate(&used.path)));
        let certainty = match certainty {
            _ if self.is_unread_variable() => Certainty::Faint,
            Certainty::Doomed => of_use,
            Certainty::Contradicted if !of_use.denies() => of_use,
            _ => certainty,
        };
        let finding = Finding::of_path(files.container, used, certainty, evidence, fix);
        // Only running it would tell what the program does without the file.
        if used.source.is_inferred() {
            finding.outcome("names a file that nothing provides")
        } else {
            finding
        }
    }

    /// Charts give one block of variables to all containers, whatever they run.
    fn is_unread_variable(&self) -> bool {
        let Self { files, used } = self;
        let same = |other: &PathUse| {
            other.is_variable() && other.path == used.path && other.name == used.name
        };
        let mounts_it = |view: FileView| view.mount_at(&view.resolve(&used.path)).is_some();
        let is_for_another = || {
            let mut others = files
                .scope
                .containers
                .iter()
                .filter(|other| other.usage.paths.iter().any(same));
            let runs_something_else = |other: &ContainerContext| {
                other.spec.image != files.container.spec.image
                    || (files.container.launch.script_index.is_some()
                        && files.container.kind == ContainerKind::Init)
            };
            !mounts_it(*files)
                && others.any(|other| {
                    runs_something_else(other) && mounts_it(FileView::of(files.scope, other))
                })
        };
        used.is_variable()
            && !used.source.is_certain()
            && (files.container.run.main().is_none() || is_for_another())
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Evidence::*;
    use crate::testing::Expect::*;
    use crate::testing::{expect, expect_with, patched};

    const CONFIG: &str = "volumeMounts: [{name: c, mountPath: /etc/app}], volumes: [{name: c, configMap: {name: c}}], given: [{configmap: c, keys: [a.yaml]}]";

    #[test]
    fn a_file_that_an_init_container_writes_under_another_name() {
        let after = |init: &str| {
            format!(
                "initContainers: [{{name: i, image: 'public.test/programs/cp:1', volumeMounts: [{{name: d, mountPath: /out}}], {init}}}]"
            )
        };
        expect_with(
            &super::RULE,
            Image,
            "args: [--config=/d/app.yaml], volumeMounts: [{name: d, mountPath: /d}], volumes: [{name: d}]",
            &[
                (
                    Warn("write only config.yaml"),
                    &after("command: [sh, -c, 'echo a > /out/config.yaml']"),
                ),
                (
                    Warn("write only a.yaml"),
                    &after("args: [--output=/out/a.yaml]"),
                ),
                (
                    Silent,
                    &after("command: [sh, -c, 'echo a > /out/app.yaml']"),
                ),
                (
                    Silent,
                    &after("command: [sh, -c, 'echo a > /out/a; cp /etc/passwd /out']"),
                ),
                (
                    Silent,
                    &after("command: [sh, -c, 'echo a > /out/a; /app/server /out/a']"),
                ),
                (
                    Silent,
                    &after("args: [--output=/out/a.yaml], workingDir: /out"),
                ),
            ],
        );
    }

    #[test]
    fn beside_a_mounted_input() {
        expect_with(
            &super::RULE,
            Spec,
            CONFIG,
            &[
                (
                    Warn("/etc/b/b.yaml"),
                    "args: ['--config=/etc/app/a.yaml,/etc/b/b.yaml']",
                ),
                (
                    Deny("/etc/tls/ca.crt"),
                    "args: [-c, /etc/app/a.yaml, -ca-file, /etc/tls/ca.crt]",
                ),
                (
                    Deny("/k/key.json"),
                    "args: [-f, /etc/app/a.yaml], env: [{name: GOOGLE_APPLICATION_CREDENTIALS, value: /k/key.json}]",
                ),
                (
                    Deny("/etc/tls/ca"),
                    "command: [bash, -ec, 'D=/etc/tls; echo hi; app --config /etc/app/a.yaml --ca-file=$D/ca; echo bye']",
                ),
                (
                    Warn("/etc/tls/ca"),
                    "command: [sh, -c, '/setup && app --config /etc/app/a.yaml --ca-file=/etc/tls/ca']",
                ),
                (
                    Deny("only its items"),
                    "command: [sh, -c, 'migrate && app --key=/k/b.pem'], volumeMounts: [{name: k, mountPath: /k}], volumes: [{name: k, secret: {items: [{path: a}]}}]",
                ),
                (
                    Deny("/tls/k.jks"),
                    "args: [--config=/etc/app/a.yaml, -Djavax.net.ssl.keyStore=/tls/k.jks]",
                ),
                (
                    Warn("/etc/base.yaml"),
                    "args: [--config=/etc/base.yaml, --config=/etc/app/a.yaml]",
                ),
                (
                    Warn("/etc/loki/local.yaml"),
                    "image: grafana/loki:3, args: [-config.file=/etc/loki/local.yaml, -runtime-config.file=/etc/app/a.yaml]",
                ),
                (
                    Silent,
                    "command: [dockerize, -template, '/t/c:/etc/c.yaml', app, --config=/etc/c.yaml, --rules=/etc/app/a.yaml]",
                ),
                (
                    Silent,
                    "args: [--config=/etc/app/a.yaml, --conf, spark.executorEnv.GOOGLE_APPLICATION_CREDENTIALS=/mnt/key.json]",
                ),
                (
                    Warn("/opt/app/log.xml"),
                    "args: [--config=/etc/app/a.yaml, --log-config=/opt/app/log.xml]",
                ),
                (
                    Silent,
                    "command: [sh, -c, 'mkdir /etc/tls; fetch -o /etc/tls/ca; app --config /etc/app/a.yaml --ca-file=/etc/tls/ca']",
                ),
                (
                    Silent,
                    "args: [--config=/etc/app/a.yaml, --ca-file=/etc/ssl/certs/ca-certificates.crt, --cert-dir=/tmp/certs]",
                ),
                (
                    Silent,
                    "args: [--config=/etc/app/a.yaml, --token-path=/oauth/token, --templates=/etc/pages, --kubeconfig=]",
                ),
                (
                    Silent,
                    "args: [--config=/etc/app/a.yaml, --key=/etc/k/k.pem], annotations: {seaworthy.dev/image-paths: '/x, /etc/k/'}",
                ),
                (
                    Silent,
                    "args: [--config=/etc/app/a.yaml, --token-file=/run/secrets/kubernetes.io/serviceaccount/token]",
                ),
            ],
        );
    }

    #[test]
    fn without_the_image_only_a_sign_denies() {
        expect(
            &super::RULE,
            Spec,
            &[
                (Warn("image-paths"), "args: [--config=/etc/app/a.yaml]"),
                (
                    Deny("subPath: a.yaml"),
                    "args: [--config=/c/a.yaml], volumeMounts: [{name: c, mountPath: /c/a.yaml}], volumes: [{name: c, configMap: {name: c}}]",
                ),
                (
                    Deny("nearly"),
                    "args: [--config=/etc/config/a.yaml], volumeMounts: [{name: c, mountPath: /config}], volumes: [{name: c, configMap: {name: c}}]",
                ),
                (
                    Deny("only its items: t"),
                    "args: [--token-file=/p/token], volumeMounts: [{name: p, mountPath: /p}], volumes: [{name: p, projected: {sources: [{serviceAccountToken: {path: t}}]}}]",
                ),
                (
                    Warn("No volume"),
                    "args: [--config=/etc/app/app.conf], volumeMounts: [{name: c, mountPath: /etc/app/conf.d}], volumes: [{name: c, configMap: {name: c}}]",
                ),
                (
                    Silent,
                    "args: [--config-dir=/etc/app], volumeMounts: [{name: c, mountPath: /etc/app/a, subPath: a}], volumes: [{name: c, configMap: {name: c}}]",
                ),
                (
                    Silent,
                    "kind: StatefulSet, args: [--config=/d/a.yaml], volumeMounts: [{name: d, mountPath: /d}], volumeClaimTemplates: [{metadata: {name: d}}]",
                ),
                (Silent, "command: [python, /app/main.py]"),
            ],
        );
    }

    #[test]
    fn files_that_programs_do_without() {
        let variables = |names: &[&str]| {
            format!(
                "env: [{}]",
                names
                    .iter()
                    .map(|name| format!("{{name: {name}, value: /etc/app/b}},"))
                    .collect::<String>()
            )
        };
        expect_with(
            &super::RULE,
            Cluster,
            CONFIG,
            &[
                (Deny("not a key"), &variables(&["AZURE_CREDENTIALS_FILE"])),
                (
                    Warn("not a key"),
                    &variables(&["AZURE_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS"]),
                ),
                (
                    Warn("not a key"),
                    &variables(&["AWS_SHARED_CREDENTIALS_FILE"]),
                ),
                (
                    Recorded("not a key"),
                    &format!(
                        "command: [nc, -z, db], {}",
                        variables(&["DB_PASSWORD_FILE"])
                    ),
                ),
                (
                    Warn("not a key"),
                    "env: [{name: DB_PASSWORD_FILE, value: /opt/bitnami/db/b}], volumeMounts: [{name: c, mountPath: /opt/bitnami/db}]",
                ),
                (
                    Warn("not a key"),
                    "args: [-Dlog4j.configurationFile=/etc/app/log.xml]",
                ),
                (
                    Warn("/tmp/k"),
                    "command: [aws, update-kubeconfig, --kubeconfig, /tmp/k, --ca-file=/etc/app/a.yaml]",
                ),
                (
                    Silent,
                    "command: [curl, -c, /var/jar.txt, --cacert, /etc/app/a.yaml]",
                ),
            ],
        );
    }

    #[test]
    fn a_variable_that_containers_share() {
        let env = "env: [{name: DB_PASSWORD_FILE, value: /etc/app/a.yaml}]";
        let beside =
            |image| format!("{env}, initContainers: [{{name: i, image: '{image}', {env}}}]");
        let cases = [
            (Recorded("Only container"), &*beside("nginx")),
            (Deny("Only container"), &beside("public.test/app:1")),
        ];
        expect_with(&super::RULE, Spec, CONFIG, &cases);
    }

    #[test]
    fn a_near_mount_that_lacks_the_programs_own_file_is_no_sign() {
        expect_with(
            &super::RULE,
            Cluster,
            "volumeMounts: [{name: c, mountPath: /etc/config}], volumes: [{name: c, configMap: {name: c}}], given: [{configmap: c, keys: [a.yaml]}]",
            &[
                (Deny("nearly"), "args: [-c, /app/config/a.yaml]"),
                (Warn("No volume"), "args: [-c, /app/config/jobs.yaml]"),
            ],
        );
    }

    #[test]
    fn an_unused_volume_speaks_for_scripts_and_injected_directories() {
        let key = "env: [{name: GOOGLE_APPLICATION_CREDENTIALS, value: /var/run/secrets/google/key.json}]";
        expect(
            &super::RULE,
            Spec,
            &[
                (
                    Warn("never mounted"),
                    "command: [/scripts/run.sh], volumes: [{name: scripts, configMap: {name: s}}]",
                ),
                (Silent, "command: [/scripts/run.sh]"),
                (
                    Warn("never mounted"),
                    &format!("{key}, volumes: [{{name: google, secret: {{secretName: g}}}}]"),
                ),
                (Silent, key),
            ],
        );
    }

    #[test]
    fn a_command_line_is_read_as_its_program_reads_it() {
        expect(
            &super::RULE,
            Image,
            &[
                (
                    Deny("/absent/Caddyfile"),
                    "command: [caddy, run, --config, /absent/Caddyfile]",
                ),
                (Deny("/absent/main"), "command: [nginx, -qc/absent/main]"),
                (
                    Silent,
                    "command: [etcd, --config-file=/etc/passwd, '--listen-client-urls=https://:1', --cert-file=/tls/tls.crt]",
                ),
                (Silent, "command: [memcached, -e, /tmp/cache.mmap]"),
            ],
        );
    }

    #[test]
    fn injected_files_are_left_alone() {
        let case = |annotation, path| {
            format!(
                "annotations: {{{annotation}}}, args: [--config=/etc/app/a.yaml, --key-file={path}]"
            )
        };
        expect_with(
            &super::RULE,
            Spec,
            CONFIG,
            &[
                (
                    Silent,
                    &case(
                        "vault.hashicorp.com/agent-inject: 'True'",
                        "/vault/secrets/k",
                    ),
                ),
                (
                    Deny("/vault"),
                    &case(
                        "vault.hashicorp.com/agent-inject: 'false'",
                        "/vault/secrets/k",
                    ),
                ),
                (
                    Silent,
                    &case("openbao.org/agent-inject: 'true'", "/openbao/secrets/k"),
                ),
                (
                    Silent,
                    &case(
                        "autocert.step.sm/name: a",
                        "/var/run/autocert.step.sm/site.key",
                    ),
                ),
            ],
        );
    }

    #[test]
    fn with_the_image_it_is_exact() {
        expect(
            &super::RULE,
            Image,
            &[
                (Warn("/conf/a.yaml"), "args: [--config=conf/a.yaml]"),
                (
                    Deny("/etc/job-config"),
                    "args: [--job-config-path=/etc/job-config]",
                ),
                (
                    Deny("/run.sh"),
                    "image: public.test/shell:1, command: [sh, /run.sh]",
                ),
                (
                    Silent,
                    "image: public.test/app:baked, workingDir: /etc, args: [--config=app/config.yaml]",
                ),
                (
                    Warn("/etc/a.yaml"),
                    "image: public.test/app:script, args: [--config=/etc/a.yaml]",
                ),
                (Warn("/etc/certs"), "args: [--cert-dir=/etc/certs]"),
                (
                    Warn("/etc/a.yaml"),
                    "env: [{name: EXTRA_CONFIG, value: /etc/a.yaml}]",
                ),
            ],
        );
    }

    #[test]
    fn the_patch_mounts_the_one_volume_that_belongs() {
        let mounts = |case| {
            patched(case, "rules: {unmounted-path: patch}")["spec"]["template"]["spec"]["containers"][0]["volumeMounts"]
                .to_string()
        };
        assert_eq!(
            mounts(
                "args: [--tls-cert=/etc/tls/a.crt, --tls-key=/etc/tls/a.key], volumes: [{name: tls, secret: {secretName: x}}]"
            ),
            r#"[{"mountPath":"/etc/tls","name":"tls"}]"#
        );
        assert_eq!(
            mounts(
                "image: nginx, args: [-c, /etc/nginx/nginx.conf], volumes: [{name: nginx-config, configMap: {name: x}}]"
            ),
            r#"[{"mountPath":"/etc/nginx/nginx.conf","name":"nginx-config","subPath":"nginx.conf"}]"#
        );
        assert_eq!(
            mounts(
                "args: [--config=/etc/app.yaml], volumes: [{name: app-config, configMap: {name: x}}]"
            ),
            r#"[{"mountPath":"/etc/app.yaml","name":"app-config","subPath":"app.yaml"}]"#
        );
        assert_eq!(
            mounts(
                "args: [--key=/etc/tls/a.key], volumes: [{name: tls, secret: {secretName: x}}, {name: other, secret: {secretName: tls}}]"
            ),
            "null"
        );
    }
}
