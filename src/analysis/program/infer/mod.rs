//! Makes up a table entry from a program's settings and its image. It leaves out what a real entry says.

mod files;
mod ports;
mod startup;

use super::invocation::{Execution, Invocation};
use super::settings::{Setting, read_options};
use super::table::{Program, Syntax};
use crate::analysis::process::Word;
use crate::paths;

/// What there is to go by.
pub struct Clues<'a> {
    pub execution: Execution<'a>,
    /// The flags, operands and variables that no real entry speaks for.
    pub settings: &'a [Setting],
    /// The real entries: the program's, and that of the code which it runs.
    pub entries: &'a [&'a Program],
    /// What relative paths are relative to, if that is known.
    pub directory: Option<String>,
    /// It is the container's main program.
    pub is_main: bool,
}

/// The settings of a command line, read in the usual way.
pub fn usual_settings(words: &[Word]) -> Vec<Setting> {
    read_options(&usual_syntax(), words).settings
}

fn usual_syntax() -> Syntax {
    Syntax {
        assignments: vec!["*".to_owned()],
        repeats: true,
        ..Syntax::default()
    }
}

pub fn entry(clues: &Clues) -> Program {
    let name = paths::base_name(clues.execution.process.name()).to_owned();
    let mut entry = Program {
        executables: Vec::from_iter((!name.is_empty()).then(|| name.clone())),
        name,
        syntax: usual_syntax(),
        paths: files::of_command_line(clues),
        ..Program::default()
    };
    entry.paths.extend(files::mounted_configuration(clues));
    let invocation = clues.invocation(&entry);
    let keys: Vec<Setting> = invocation.configured().take(512).cloned().collect();
    entry.paths.extend(files::of_keys(clues, &keys));
    if clues.is_main {
        let settings = [clues.settings, &keys].concat();
        entry
            .paths
            .extend(files::state_directories(clues, &entry.paths));
        entry.listens = ports::of_settings(clues, &settings);
        entry.background = startup::background(clues, &keys);
        entry.user_settings = startup::user_settings(clues, &settings);
    }
    entry
}

impl<'a> Clues<'a> {
    pub fn invocation(&self, inferred: &'a Program) -> Invocation<'a> {
        Invocation::of_inferred(
            self.execution,
            inferred,
            self.settings,
            self.directory.clone(),
        )
    }

    /// Whether a real entry has this field.
    fn is_told(&self, has_field: impl Fn(&Program) -> bool) -> bool {
        self.entries.iter().any(|entry| has_field(entry))
    }

    /// Whether it is the main program, its image has been read, and its failure ends the container.
    fn knows_image(&self) -> bool {
        let moment = &self.execution.process.moment;
        self.is_main
            && self.execution.files.layers().is_some()
            && moment.is_reached
            && moment.is_fatal
    }

    /// A Job, or a container with no port and no probe, may share its image with a server and be only its client.
    fn is_server(&self) -> bool {
        let files = self.execution.files;
        let is_reachable = !files.spec.ports.is_empty() || files.spec.handlers().next().is_some();
        self.knows_image() && is_reachable && !files.workload.runs_to_completion()
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{Evidence, decisions};

    #[test]
    fn an_unknown_server_is_held_to_its_configuration_and_its_image() {
        let mounted = |text: &str| {
            format!(
                "volumeMounts: [{{name: c, mountPath: /etc/server}}], volumes: [{{name: c, configMap: {{name: c}}}}], \
                given: [{{configmap: c, data: {{server.conf: {text:?}}}}}]"
            )
        };
        let read_only = "securityContext: {readOnlyRootFilesystem: true}";
        let volume = "volumeMounts: [{name: d, mountPath: /d}], volumes: [{name: d}]";
        let probed = |text: &str| mounted(text) + ", readinessProbe: {tcpSocket: {port: 8080}}";
        let at_9000 = "readinessProbe: {httpGet: {port: 9000}}";
        let cases = [
            ("", "readinessProbe: {httpGet: {port: 8080}}".to_owned()),
            (
                "probe-port",
                format!("{at_9000}, env: [{{name: ADMIN_BIND, value: '127.0.0.1:9000'}}]"),
            ),
            (
                "",
                format!("{at_9000}, env: [{{name: ADMIN_BIND, value: ':9000'}}]"),
            ),
            ("read-only-write", read_only.to_owned()),
            (
                "",
                format!("{read_only}, {volume}, env: [{{name: A, value: /d/a}}]"),
            ),
            ("", format!("{read_only}, kind: Job")),
            (
                "no-permission",
                "securityContext: {runAsUser: 7}".to_owned(),
            ),
            ("unmounted-path", mounted("include \"/etc/server/a.key\";")),
            (
                "",
                mounted("// include /etc/server/a.key;\n/*\ninclude /etc/server/b.key;\n*/"),
            ),
            ("", mounted("include_try /etc/server/local.conf")),
            (
                "no-permission",
                mounted("user: app")
                    + ", securityContext: {runAsUser: 0, capabilities: {drop: [ALL]}}",
            ),
            (
                "",
                mounted("user = www") + ", securityContext: {runAsUser: 0}",
            ),
            ("unmounted-path", mounted("ssl_key = /etc/tls/a.pem")),
            ("bad-variable", mounted("max_bytes = 1.048576e+06")),
            ("probe-port", probed("pool.listen: 127.0.0.1:8080")),
            (
                "",
                probed("pool.listen: 127.0.0.1:8080")
                    + ", args: [--foreground, -b, '0.0.0.0:8080']",
            ),
            ("", probed("advertise_address: 127.0.0.1:8080")),
            ("", probed("db_host = localhost\nport = 8080")),
            ("exits-at-once", "args: [--verbose]".to_owned()),
            ("", "args: [-f, --verbose]".to_owned()),
        ];
        expect(
            "image: public.test/app:packaged, ports: [{containerPort: 8080}]",
            &cases,
        );
    }

    #[test]
    fn an_unknown_server_is_held_to_what_its_image_declares() {
        let probe = |probe: &str, more: &str| format!("readinessProbe: {{{probe}}}, {more}");
        let at_8080 = |more: &str| probe("httpGet: {port: 8080}", more);
        let at_7000 = |more: &str| probe("httpGet: {port: 7000}", more);
        let mounted = |text: &str| {
            format!(
                "volumeMounts: [{{name: c, mountPath: /c}}], volumes: [{{name: c, configMap: {{name: c}}}}], \
                given: [{{configmap: c, data: {{a: {text:?}}}}}]"
            )
        };
        let cases = [
            ("", at_7000("")),
            ("probe-port", at_8080("")),
            ("", at_8080("env: [{name: A, value: '8080'}]")),
            (
                "",
                at_8080(
                    "envFrom: [{secretRef: {name: s}}], given: [{secret: s, keys: [HTTP_PORT]}]",
                ),
            ),
            ("", at_8080(&mounted("serve 8080"))),
            ("probe-port", at_8080(&mounted("serve 8081"))),
            (
                "",
                probe("httpGet: {port: 10254}", "ports: [{containerPort: 7000}]"),
            ),
            ("probe-port", at_7000("args: [-n, --listen, ':7500']")),
            ("probe-port", at_7000("args: [-n, --bind, 127.0.0.1]")),
            (
                "",
                at_7000("args: [-n, --metrics-bind, 127.0.0.1, --db-port=5432]"),
            ),
            (
                "probe-port",
                probe("httpGet: {port: 7000, scheme: HTTPS}", ""),
            ),
            (
                "",
                probe(
                    "httpGet: {port: 7000, scheme: HTTPS}",
                    "args: [-n, --self-signed-cert]",
                ),
            ),
            ("exits-at-once", at_7000("args: [-C, conf/server.rb]")),
            ("joined-arguments", at_7000("args: [sh, -c, run, -n]")),
            ("", at_7000("args: [-n, --route-prefix=/server]")),
            (
                "",
                at_7000("securityContext: {readOnlyRootFilesystem: true}"),
            ),
            ("", at_7000("args: [-n, -secure=false, -cert=/tls/tls.crt]")),
            (
                "",
                at_8080(
                    "envFrom: [{configMapRef: {name: c}}], given: [{configmap: c, data: {A: ':8080'}}]",
                ),
            ),
        ];
        expect("image: public.test/app:exposed", &cases);
    }

    /// Each case has the rules that it should set off. None may deny.
    fn expect(common: &str, cases: &[(&str, String)]) {
        let mut wrong = Vec::new();
        for (expected, case) in cases {
            let found = decisions(
                &format!("{common}, {}", case.trim_end_matches([' ', ','])),
                Evidence::Image,
                "",
            );
            let rules =
                Vec::from_iter(found.iter().map(|decision| &*decision.found.rule)).join(" ");
            if rules != *expected
                || found
                    .iter()
                    .any(|decision| decision.found.finding.certainty.denies())
            {
                wrong.push(format!("{case}: wanted {expected:?}, got {rules:?}"));
            }
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
