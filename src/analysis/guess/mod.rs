//! What a program most likely does, where the program table does not say.

pub mod arguments;
pub mod config;
pub mod daemon;
pub mod dropped;
pub mod layout;
pub mod ports;
pub mod state;

#[cfg(test)]
mod tests {
    use crate::testing::{Evidence, decisions};

    #[test]
    fn an_unknown_server_is_held_to_the_layout_of_its_image() {
        let mounted = |file: &str, text: &str| {
            format!(
                "volumeMounts: [{{name: c, mountPath: /etc/server}}, {{name: s, mountPath: /s}}], \
                volumes: [{{name: c, configMap: {{name: c}}}}, {{name: s, secret: {{secretName: s}}}}], \
                given: [{{configmap: c, data: {{{file}: {text:?}}}}}, {{secret: s, keys: [a.txt]}}]"
            )
        };
        let as_root =
            |text: &str| mounted("server.conf", text) + ", securityContext: {runAsUser: 0}";
        let read_only = "securityContext: {readOnlyRootFilesystem: true}";
        let volume = "volumeMounts: [{name: d, mountPath: /d}], volumes: [{name: d}]";
        let probed = |text: &str| {
            mounted("server.conf", text) + ", readinessProbe: {tcpSocket: {port: 8080}}"
        };
        let cases = [
            ("", "readinessProbe: {httpGet: {port: 8080}}".to_owned()),
            ("probe-port", "readinessProbe: {httpGet: {port: 9090}}".to_owned()),
            ("probe-port", "readinessProbe: {httpGet: {port: 8080, scheme: HTTPS}}".to_owned()),
            ("", "readinessProbe: {httpGet: {port: 8080, scheme: HTTPS}}, env: [{name: TLS, value: a}]".to_owned()),
            (
                "probe-port",
                "readinessProbe: {httpGet: {port: 9000}}, env: [{name: ADMIN_BIND, value: '127.0.0.1:9000'}]"
                    .to_owned(),
            ),
            ("", "readinessProbe: {httpGet: {port: 9000}}, env: [{name: ADMIN_BIND, value: ':9000'}]".to_owned()),
            ("read-only-write", read_only.to_owned()),
            ("", format!("{read_only}, {volume}, env: [{{name: A, value: /d/a}}]")),
            ("read-only-write", format!("{read_only}, {volume}")),
            ("", format!("{read_only}, kind: Job")),
            ("no-permission", "securityContext: {runAsUser: 7}".to_owned()),
            ("read-only-write", mounted("server.toml", "wal-dir = '/data/wal'") + ", kind: Job, " + read_only),
            ("bad-config", mounted("server.toml", "port")),
            ("bad-config", mounted("server.toml", "a = \"{{.A}}\"\nport")),
            ("", mounted("server.toml", "a = {{.A}}")),
            ("unmounted-path", mounted("config.yaml", "shared: /s/b.txt")),
            ("", mounted("config.yaml", "shared: /s/a.txt")),
            ("unmounted-path", mounted("server.conf", "include \"/etc/server/a.key\";")),
            ("", mounted("server.conf", "// include /etc/server/a.key;\n/*\ninclude /etc/server/b.key;\n*/")),
            ("no-permission", as_root("setuid = www")),
            ("", as_root("setuid = app")),
            ("", as_root("user = www")),
            (
                "no-permission",
                mounted("server.conf", "user: app") + ", securityContext: {runAsUser: 0, capabilities: {drop: [ALL]}}",
            ),
            ("unmounted-path", mounted("server.conf", "include local.conf")),
            ("", mounted("server.conf", "include_try /etc/server/local.conf")),
            ("unmounted-path", mounted("server.conf", "tls(cert(\"/etc/tls/a.pem\"))\nssl_key = </etc/tls/a.pem")),
            ("bad-variable", mounted("server.conf", "max_bytes = 1.048576e+06")),
            ("exits-at-once", mounted("server.conf", "daemon = yes") + ", args: [--verbose]"),
            ("", mounted("server.conf", "daemon = yes")),
            ("probe-port", probed("pool.listen: 127.0.0.1:8080")),
            ("probe-port", probed("host = localhost\nport = 8080")),
            ("", probed("pool.listen: 127.0.0.1:8080") + ", args: [--foreground, -b, '0.0.0.0:8080']"),
            ("", probed("advertise_address: 127.0.0.1:8080")),
            ("", probed("db_host = localhost\nport = 8080")),
            ("probe-port", probed("in.listen = 127.0.0.1\nin.port = 8080")),
            ("", probed("in.listen = 127.0.0.1\nin.port = 9000\nin.port = 8080")),
            (
                "unmounted-path",
                "volumeMounts: [{name: d, mountPath: /usr/lib/server}], volumes: [{name: d}]".to_owned(),
            ),
            ("", "volumeMounts: [{name: d, mountPath: /usr/lib/server/plugins}], volumes: [{name: d}]".to_owned()),
            ("exits-at-once", "args: [--verbose]".to_owned()),
            ("exits-at-once", "args: [--daemonize, -n]".to_owned()),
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
        let mounted = |path: &str, text: &str| {
            format!(
                "volumeMounts: [{{name: c, mountPath: {path}}}], volumes: [{{name: c, configMap: {{name: c}}}}], given: [{{configmap: c, data: {{a: {text:?}}}}}]"
            )
        };
        let service = "given: [{apiVersion: v1, kind: Service, metadata: {name: cache}, spec: {ports: [{port: 1}]}}]";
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
            ("", at_8080(&mounted("/c", "serve 8080"))),
            ("probe-port", at_8080(&mounted("/c", "serve 8081"))),
            (
                "",
                probe("httpGet: {port: 10254}", "ports: [{containerPort: 7000}]"),
            ),
            ("probe-port", at_7000("args: [-n, -l, ':7500']")),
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
            (
                "probe-port",
                probe(
                    "tcpSocket: {port: 7001}",
                    "ports: [{containerPort: 7000}, {containerPort: 7001, protocol: UDP}]",
                ),
            ),
            (
                "probe-port",
                at_7000(&format!(
                    "args: [-n, --web-cert-file=/c/a], {}",
                    mounted("/c", "")
                )),
            ),
            ("exits-at-once", at_7000("args: [-C, conf/server.rb]")),
            ("joined-arguments", at_7000("args: [sh, -c, run, -n]")),
            ("", at_7000("args: [-n, --route-prefix=/server]")),
            ("unmounted-path", at_7000(&mounted("/home/app/conf", ""))),
            (
                "no-permission no-permission",
                at_7000("securityContext: {runAsUser: 7}"),
            ),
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
            ("bad-variable", at_7000(service)),
            ("", format!("kind: Job, {service}")),
        ];
        expect("image: public.test/app:exposed", &cases);
    }

    #[test]
    fn what_an_image_sets_for_containers_is_missed_when_it_is_dropped() {
        let replaced = |text: &str| {
            format!(
                "volumeMounts: [{{name: c, mountPath: /etc/server}}], volumes: [{{name: c, configMap: {{name: c}}}}], \
                given: [{{configmap: c, data: {{server.conf: {text:?}}}}}]"
            )
        };
        let cases = [
            ("", String::new()),
            ("probe-port", "args: [--verbose]".to_owned()),
            ("", "args: [-b, ':8000']".to_owned()),
            ("", "args: [--verbose], env: [{name: HOST, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]".to_owned()),
            ("exits-at-once", replaced("workers = 2")),
            ("", replaced("foreground = true")),
            ("", replaced("include_try local.conf")),
            ("", replaced("workers = 2") + ", args: [--bind, '0.0.0.0:8000', -f]"),
        ];
        expect(
            "image: public.test/app:opened, readinessProbe: {httpGet: {port: 8000}}",
            &cases,
        );
    }

    /// Each case has the rules that it should set off. None may deny.
    fn expect(common: &str, cases: &[(&str, String)]) {
        let is_wrong = |(expected, case): &&(&str, String)| {
            let found = decisions(
                &format!("{common}, {}", case.trim_end_matches([' ', ','])),
                Evidence::Image,
                "",
            );
            found
                .iter()
                .any(|decision| decision.found.finding.certainty.denies())
                || Vec::from_iter(found.iter().map(|decision| &*decision.found.rule)).join(" ")
                    != *expected
        };
        let wrong: Vec<_> = cases.iter().filter(is_wrong).collect();
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
