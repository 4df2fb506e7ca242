use super::finding::{Edit, Finding, Patch};
use super::rule::{Check, Report, Rule, example};
use crate::analysis::annotations::IMAGE_PATHS_ANNOTATION;
use crate::analysis::certainty::Certainty;
use crate::analysis::container::{ContainerContext, ContainerKind};
use crate::analysis::files::listing::Listing;
use crate::analysis::files::mount::Mount;
use crate::analysis::files::view::{Provider, TextSource};
use crate::analysis::forgotten_mount::{self, Sign};
use crate::analysis::launch::{Origin, is_shell};
use crate::analysis::path_role::{Role, Shape, has_input_extension, names_credential};
use crate::analysis::path_use::{Basis, Context, PathUse};
use crate::analysis::pod_files::FileView;
use crate::analysis::process::Word;
use crate::analysis::scope::Scope;
use crate::evidence::layer::EntryKind;
use crate::evidence::lookup::Lookup;
use crate::evidence::pods::{PodFact, unmounted_key};
use crate::k8s::volume::Source;
use crate::paths::{self, base_name, extension, is_shared_directory, is_where_programs_live};
use crate::text::{is_one_of, list, nearest_first};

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

Without the image, a file under no mount may be built in. The rule then denies only if the spec points to a forgotten
mount: the container's other inputs are mounted, another container mounts that path, or an unused volume or mount
nearly matches it. Otherwise it warns. Ready pods that run the same image with that path unmounted silence it, and so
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
            || matches!(used.role, Role::Input | Role::Source)
    };
    for used in container.usage.paths.iter().filter(is_read).filter(is_ours) {
        let located = files.locate(&used.path);
        let site = Site { files, used };
        report.add(|| match (&located.provider, &located.file) {
            (Provider::Token { turned_off_by }, Lookup::Absent) => {
                Some(site.not_in_token_volume(turned_off_by.as_deref()))
            }
            (Provider::Mount { mount, inner, listing: Some(listing) }, Lookup::Absent) => {
                site.not_in_volume(mount, inner, listing)
            }
            (Provider::Mount { mount, inner, .. }, Lookup::Present(_)) if inner.is_empty() => {
                site.directory_for_file(mount)
            }
            (Provider::Mount { mount, listing: None, .. }, Lookup::Unknown) => site.in_writable_volume(mount),
            (Provider::Image, Lookup::Absent) => site.nowhere(true),
            (Provider::Image, Lookup::Unknown) => site.nowhere(false),
            (Provider::Given, Lookup::Unknown) => site.left_to_an_injector(),
            _ => None,
        });
    }
    for used in container
        .usage
        .paths
        .iter()
        .filter(|used| used.role == Role::Output && used.shape == Shape::File && used.basis != Basis::Guess)
    {
        report.add(|| Site { files, used }.without_directory());
    }
    if container.layers().is_none() {
        report.add(|| unmounted_script(files));
    }
}

/// With the image's files, `command-not-found` speaks for this.
fn unmounted_script(files: FileView) -> Option<Finding> {
    let launch = &files.container.launch;
    let is_script = |path: &&String| path.starts_with('/') && matches!(extension(path), Some("sh" | "py"));
    let program = launch.command().first().filter(|_| launch.program_known).filter(is_script)?;
    let located = files.locate(program);
    let is_unmounted = matches!((located.provider, located.file), (Provider::Image, Lookup::Unknown));
    let (word, moment) =
        (Word::new(program, launch.origins[launch.start]), &files.container.run.processes.first()?.moment);
    let used = PathUse::new(paths::clean(program), Role::Source, Basis::Guess, &word, moment);
    is_unmounted.then(|| Site { files, used: &used }.nowhere(false))?
}

struct Site<'v> {
    files: FileView<'v>,
    used: &'v PathUse,
}

impl Site<'_> {
    fn finding(&self, certainty: Certainty, evidence: String, fix: String) -> Finding {
        let (files, used) = (self.files, self.used);
        let of_use = used.certainty(files.is_immutable(&files.locate(&used.path)));
        let certainty = match certainty {
            _ if self.is_unread_variable() => Certainty::Faint,
            // A program that we do not know may look for a relative path anywhere.
            _ if certainty.denies() && used.basis == Basis::Guess && used.is_relative() => Certainty::Probable,
            Certainty::Doomed => of_use,
            Certainty::Contradicted if !of_use.denies() => of_use,
            _ => certainty,
        };
        Finding::of_path(files.container, used, certainty, evidence, fix)
    }

    /// Charts give one block of variables to all containers, whatever they run.
    fn is_unread_variable(&self) -> bool {
        let Self { files, used } = self;
        let same = |other: &PathUse| other.is_variable() && other.path == used.path && other.name == used.name;
        let mounts_it = |view: FileView| view.mount_at(&view.resolve(&used.path)).is_some();
        let is_for_another = || {
            let mut others = files.scope.containers.iter().filter(|other| other.usage.paths.iter().any(same));
            let runs_something_else = |other: &ContainerContext| {
                other.spec.image != files.container.spec.image
                    || (files.container.launch.script_index.is_some() && files.container.kind == ContainerKind::Init)
            };
            !mounts_it(*files)
                && others.any(|other| runs_something_else(other) && mounts_it(FileView::of(files.scope, other)))
        };
        used.is_variable() && used.basis != Basis::Certain && (files.container.run.main().is_none() || is_for_another())
    }

    fn role(&self) -> Role {
        let is_offered = self.used.role == Role::Input && self.used.is_variable() && self.may_be_for_another_reader();
        if is_offered { Role::LikelyInput } else { self.used.role }
    }

    /// One file is often given to the variables of all clouds. Bitnami's entrypoints carry on without theirs.
    fn may_be_for_another_reader(&self) -> bool {
        let Self { files, used } = self;
        let same_path = |other: &&PathUse| other.is_variable() && other.path == used.path;
        used.basis == Basis::Guess
            && (paths::is_within(&used.path, "/opt/bitnami")
                || files.container.usage.paths.iter().filter(same_path).count() > 1)
    }

    fn is_required(&self) -> bool {
        matches!(self.role(), Role::Input | Role::Source)
    }

    fn is_probably_read(&self) -> bool {
        self.is_required()
            || (self.used.role == Role::LikelyInput && self.used.shape == Shape::File && !self.used.is_variable())
    }

    fn not_in_token_volume(&self, turned_off_by: Option<&str>) -> Finding {
        let (evidence, fix) = match turned_off_by {
            Some(who) => (
                format!("{who} sets automountServiceAccountToken: false, so nothing is mounted there."),
                "set automountServiceAccountToken: true on the Pod, or mount a projected token there.",
            ),
            None => (
                "The ServiceAccount's volume holds only token, ca.crt and namespace.".to_owned(),
                "name one of those files.",
            ),
        };
        self.finding(Certainty::doomed_if(self.is_required()), evidence, fix.to_owned())
    }

    fn not_in_volume(&self, mount: &Mount, inner: &str, listing: &Listing) -> Option<Finding> {
        // A subPath that is itself missing is the cause, and `missing-key` reports it.
        // Nor is a directory of unknown use missed by most programs.
        if listing.lacks(&mount.within_volume(""))
            || (self.used.role == Role::Other && self.used.shape == Shape::Either)
        {
            return None;
        }
        let volume = &mount.spec.name;
        let held = list(nearest_first(inner, listing.names()));
        let hidden = match self.files.in_image(&self.used.path) {
            Lookup::Present(_) => " The image has that file, but the mount hides it.",
            _ => "",
        };
        let (certainty, evidence, fix) = if listing.objects.is_empty() {
            let evidence =
                format!("Volume {volume:?} at {} holds only its items: {held}.{hidden}", mount.spec.mount_path);
            (Certainty::Doomed, evidence, format!("add an item with the path {inner}, or name one of those files."))
        } else {
            let evidence = format!(
                "{inner} is not a key of {}, mounted at {}. Keys: {held}.{hidden}",
                listing.sources(),
                mount.spec.mount_path
            );
            let certainty = if listing.unsettled { Certainty::Waiting } else { Certainty::Contradicted };
            (certainty, evidence, format!("add the key {inner}, or name one of those keys."))
        };
        let hint = (!hidden.is_empty())
            .then(|| "To keep the image's files: mount each key by itself, with subPath.".to_owned());
        Some(
            self.finding(if self.is_probably_read() { certainty } else { Certainty::Probable }, evidence, fix)
                .hint(hint),
        )
    }

    fn directory_for_file(&self, mount: &Mount) -> Option<Finding> {
        let is_directory =
            mount.spec.sub_path_expr.is_empty() && (mount.is_projected() || *mount.source() == Source::EmptyDir);
        let has_extension = extension(&self.used.path).is_some();
        let wants_file =
            self.used.shape == Shape::File && (has_extension || self.used.name.to_lowercase().ends_with("file"));
        (is_directory && wants_file && self.is_probably_read()).then(|| {
            let evidence = format!(
                "Volume {:?} is mounted at that very path with no subPath, which makes it a directory.",
                mount.spec.name
            );
            let fix = format!(
                "add subPath: {} to the mount, or mount the volume at {}.",
                base_name(&self.used.path),
                paths::parent(&self.used.path)
            );
            self.finding(Certainty::doomed_if(has_extension && self.is_required()), evidence, fix)
        })
    }

    fn in_writable_volume(&self, mount: &Mount) -> Option<Finding> {
        let Self { files, used } = self;
        let is_needed = self.is_required()
            && used.shape != Shape::Directory
            && used.context == Context::Direct
            && !files.is_shared_for_writing(mount);
        let (volume, is_hidden) = (&mount.spec.name, files.in_image(&used.path).is_present());
        let is_claim = matches!(mount.source(), Source::Claim(_) | Source::Ephemeral(_));
        if is_needed
            && is_hidden
            && (files.starts_empty(mount) || is_claim && used.role == Role::Source)
            && used.basis != Basis::Guess
        {
            let evidence =
                format!("The image has {}, but volume {volume:?} at {} hides it.", used.path, mount.spec.mount_path);
            return Some(self.finding(
                Certainty::doomed_if(!is_claim),
                evidence,
                "mount the volume elsewhere, or fill it from an init container.".to_owned(),
            ));
        }
        (is_needed && files.starts_empty(mount)).then(|| {
            let evidence =
                format!("It lies in the emptyDir {volume:?}, which starts empty and which no other container fills.");
            // A program that is given a writable place for a token mostly makes the token there.
            let certainty =
                if used.is_variable() && used.name.contains("TOKEN") { Certainty::Faint } else { Certainty::Probable };
            self.finding(
                certainty,
                evidence,
                "mount a ConfigMap or Secret there, or write the file from an init container.".to_owned(),
            )
        })
    }

    /// Writing a file does not make its directory.
    fn without_directory(&self) -> Option<Finding> {
        let Self { files, used } = self;
        let directory = files.locate(paths::parent(&used.path));
        let is_absent = match directory.provider {
            Provider::Mount { mount, ref inner, listing: None } => {
                files.starts_empty(mount)
                    && mount.spec.sub_path.is_empty()
                    && !inner.is_empty()
                    && !directory.file.is_present()
            }
            Provider::Image => directory.file.is_absent() && !files.is_immutable(&directory),
            _ => false,
        };
        let is_mounted = files.mounts.iter().any(|mount| mount.path == files.resolve(&used.path));
        (is_absent
            && !is_mounted
            && used.context == Context::Direct
            && !files.container.run.has_made(&directory.path, used.moment.changes))
        .then(|| {
            let evidence = format!("The directory {} is not there, so the file cannot be made.", directory.path);
            // What an earlier start has made in an emptyDir is still there.
            let certainty = Certainty::doomed_if(matches!(directory.provider, Provider::Image));
            self.finding(
                certainty,
                evidence,
                format!("mount an emptyDir at {}, or name a directory that is there.", directory.path),
            )
        })
    }

    /// An injector may fill that directory, but a volume of the author's is named after the file.
    fn left_to_an_injector(&self) -> Option<Finding> {
        let Self { files, used } = self;
        files.scope.injected.directory_of(&used.path).filter(|_| self.is_required())?;
        let sign = forgotten_mount::unused_volumes(*files, used)?;
        let (pointer, fix) = explain(Some(&sign), used);
        Some(self.finding(Certainty::Probable, format!("No volume is mounted there.{pointer}"), fix))
    }

    /// The path is under no mount.
    fn nowhere(&self, image_lacks_it: bool) -> Option<Finding> {
        let used = self.used;
        if !image_lacks_it && (used.is_relative() || is_usually_in_images(&used.path)) {
            return None;
        }
        let sign = forgotten_mount::sign(self.files, used);
        let certainty = self.certainty(sign.as_ref(), image_lacks_it)?;
        if !image_lacks_it && self.ready_pods_do_without() {
            return None;
        }
        let container = self.files.container;
        let mut mounted: Vec<&str> = container.mounts.iter().map(|mount| mount.spec.mount_path.as_str()).collect();
        mounted.sort_unstable();
        let lack = match (image_lacks_it, used.is_relative()) {
            (true, true) => format!("That is {}, which is in no volume and not in the image.", used.path),
            (true, false) => "No volume is mounted there, and the image does not have it.".to_owned(),
            (false, _) => "No volume is mounted there.".to_owned(),
        };
        let (pointer, fix) = explain(sign.as_ref(), used);
        let is_built_in = used.role == Role::Source && sign.is_none();
        let fix = if is_built_in { "name one that the image has, or mount it.".to_owned() } else { fix };
        let listed = if mounted.is_empty() { String::new() } else { format!(" Mounted: {}.", list(mounted)) };
        let hint = match image_lacks_it {
            true => format!("If it is made at start-up: annotate {IMAGE_PATHS_ANNOTATION}: {}", used.path),
            false => format!("If the image holds it: annotate {IMAGE_PATHS_ANNOTATION}: {}", used.path),
        };
        let patch = sign.filter(|_| certainty.denies()).and_then(|sign| mount_patch(self.files, &sign));
        Some(self.finding(certainty, format!("{lack}{listed}{pointer}"), fix).hint(Some(hint)).patch(patch))
    }

    fn certainty(&self, sign: Option<&Sign>, image_lacks_it: bool) -> Option<Certainty> {
        let (used, role) = (self.used, self.role());
        let is_pointed_at = sign.is_some_and(Sign::points_at_the_path);
        if used.word.file.is_some() && !image_lacks_it {
            return is_pointed_at.then_some(Certainty::Probable).filter(|_| self.is_required());
        } else if used.is_variable()
            && role == Role::LikelyInput
            && !image_lacks_it
            && (!is_pointed_at || used.shape == Shape::Directory)
        {
            return sign.map(|_| Certainty::Faint);
        }
        let is_sure = match role {
            Role::Input | Role::Source if image_lacks_it && used.basis == Basis::Certain => true,
            // Tools are sent there to keep files of their own making.
            _ if paths::is_within(&used.path, "/tmp") && !is_pointed_at => false,
            Role::Input if sign.is_some() => true,
            Role::Input | Role::Source if image_lacks_it => {
                is_pointed_at || !(self.may_be_self_made() || self.may_be_made_at_start())
            }
            Role::LikelyInput => is_pointed_at && self.is_probably_read(),
            _ => false,
        };
        let is_scratch = ["/tmp", "/run", "/var/run"].iter().any(|directory| paths::is_within(&used.path, directory))
            && !used.path.contains("/secrets/");
        let is_likely = match role {
            _ if is_pointed_at => true,
            // Images leave /tmp empty, so there is nothing to copy from it.
            Role::Other if paths::is_within(&used.path, "/tmp") && self.is_read_by_a_tool() => true,
            _ if is_scratch && (used.moment.is_after_unknown || !self.is_required()) => false,
            _ if used.context != Context::Direct && sign.is_none() => image_lacks_it && self.is_required(),
            Role::Input => true,
            Role::LikelyInput => image_lacks_it || sign.is_some() || self.is_config_file_in_a_usual_mount(),
            Role::Source | Role::Other => image_lacks_it,
            _ => false,
        };
        (is_sure || is_likely).then(|| Certainty::doomed_if(is_sure))
    }

    fn is_read_by_a_tool(&self) -> bool {
        let program = self.files.scope.settings.programs.of_executable(&self.used.program);
        self.used.context == Context::Direct && program.is_some_and(|program| program.tool.is_some())
    }

    fn is_config_file_in_a_usual_mount(&self) -> bool {
        let path = &self.used.path;
        self.is_probably_read()
            && has_input_extension(path)
            && !is_where_programs_live(path)
            && !paths::is_within(path, "/tmp")
    }

    /// Programs make their own certificates and keys, and keep their own state.
    fn may_be_self_made(&self) -> bool {
        let used = self.used;
        let is_state = ["/data", "/var/lib"].iter().any(|directory| paths::is_within(&used.path, directory))
            || self.files.is_in_image_volume(&used.path);
        is_state || (used.shape != Shape::File && (used.is_variable() || names_credential(&used.name)))
    }

    /// Whether what is given the path is a script or a supervisor, and not the program that reads it.
    fn may_be_made_at_start(&self) -> bool {
        let Self { files, used } = self;
        let file = files.find_program(&used.program, &used.moment.search).present();
        let is_binary = file
            .and_then(|file| files.entry(&file))
            .is_some_and(|entry| matches!(entry.kind, EntryKind::Elf | EntryKind::File));
        !is_binary || is_shell(&used.program) || used.program == "/init" || base_name(&used.program).starts_with("s6-")
    }

    fn ready_pods_do_without(&self) -> bool {
        let key = unmounted_key(&self.files.container.spec.image, &self.used.path);
        let does_without = |pod: &PodFact| pod.running().is_some_and(|running| running.unmounted.contains(&key));
        self.files.scope.cluster.any(does_without).is_present()
    }
}

fn is_usually_in_images(path: &str) -> bool {
    is_one_of(base_name(path), "ca-certificates.crt ca-bundle.crt ca-bundle.pem cacerts openssl.cnf")
        || ["-ca-bundle.pem", "-snakeoil.pem", "-snakeoil.key"].iter().any(|end| path.ends_with(end))
        || paths::is_within(path, "/usr/local/share/ca-certificates")
        || paths::is_shared_directory(path)
        || is_one_of(
            path,
            "/etc/ssl/cert.pem /etc/pki/tls/cert.pem /etc/pki/tls/certs /etc/passwd /etc/group /etc/os-release",
        )
}

/// A sentence on the sign, to follow the evidence, and the fix.
fn explain(sign: Option<&Sign>, used: &PathUse) -> (String, String) {
    let directory = Some(paths::parent(&used.path))
        .filter(|parent| used.shape == Shape::File && !is_shared_directory(parent))
        .unwrap_or(&used.path);
    let source = if used.word.file.is_some() {
        "setting"
    } else if used.is_variable() {
        "variable"
    } else if used.name.is_empty() {
        "argument"
    } else {
        "flag"
    };
    match sign {
        Some(Sign::UnusedVolumes(volumes, _)) => {
            let names = list(volumes.iter().map(|volume| format!("{:?}", volume.name)));
            (
                format!(" Declared but never mounted: {names}."),
                format!("mount {names} at {directory}, or drop the {source}."),
            )
        }
        Some(Sign::MountedElsewhere(container, mount)) => (
            format!(" Only container {container:?} mounts it."),
            format!("mount {:?} at {} in this container too.", mount.spec.name, mount.spec.mount_path),
        ),
        Some(Sign::NearMiss(mount)) => (
            format!(" Nothing points into {}, which nearly matches.", mount.spec.mount_path),
            format!("correct the {source}, or mount {:?} at {directory}.", mount.spec.name),
        ),
        Some(Sign::OtherInputsMounted) | None => {
            (String::new(), format!("mount a volume at {directory}, or drop the {source}."))
        }
    }
}

fn mount_patch(files: FileView, sign: &Sign) -> Option<Patch> {
    let mount = sign.missing_mount(files)?;
    let (volume, path, container) = (&mount["name"], mount["mountPath"].as_str()?, files.container);
    let summary = format!("mounted volume {volume} at {path} in container {:?}", container.spec.name);
    Some(Patch::new(summary, vec![Edit::Append { field: container.location("volumeMounts").field, value: mount }]))
}

#[cfg(test)]
mod tests {
    use crate::testing::Evidence::*;
    use crate::testing::Expect::*;
    use crate::testing::{expect, expect_with, patched};

    const CONFIG: &str = "volumeMounts: [{name: c, mountPath: /etc/app}], volumes: [{name: c, configMap: {name: c}}], given: [{configmap: c, keys: [a.yaml]}]";

    #[test]
    fn beside_a_mounted_input() {
        expect_with(
            &super::RULE,
            Spec,
            CONFIG,
            &[
                (Deny("/etc/b/b.yaml"), "args: ['--config=/etc/app/a.yaml,/etc/b/b.yaml']"),
                (Deny("/etc/tls/ca.crt"), "args: [-c, /etc/app/a.yaml, -ca-file, /etc/tls/ca.crt]"),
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
                (Deny("/tls/k.jks"), "args: [--config=/etc/app/a.yaml, -Djavax.net.ssl.keyStore=/tls/k.jks]"),
                (Warn("/etc/base.yaml"), "args: [--config=/etc/base.yaml, --config=/etc/app/a.yaml]"),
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
                (Warn("/opt/app/log.xml"), "args: [--config=/etc/app/a.yaml, --log-config=/opt/app/log.xml]"),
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
                names.iter().map(|name| format!("{{name: {name}, value: /etc/app/b}},")).collect::<String>()
            )
        };
        expect_with(
            &super::RULE,
            Cluster,
            CONFIG,
            &[
                (Deny("not a key"), &variables(&["AZURE_CREDENTIALS_FILE"])),
                (Warn("not a key"), &variables(&["AZURE_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS"])),
                (Warn("not a key"), &variables(&["AWS_SHARED_CREDENTIALS_FILE"])),
                (Recorded("not a key"), &format!("command: [nc, -z, db], {}", variables(&["DB_PASSWORD_FILE"]))),
                (
                    Warn("not a key"),
                    "env: [{name: DB_PASSWORD_FILE, value: /opt/bitnami/db/b}], volumeMounts: [{name: c, mountPath: /opt/bitnami/db}]",
                ),
                (Warn("not a key"), "args: [-Dlog4j.configurationFile=/etc/app/log.xml]"),
                (Warn("/tmp/k"), "command: [aws, update-kubeconfig, --kubeconfig, /tmp/k, --ca-file=/etc/app/a.yaml]"),
                (Silent, "command: [curl, -c, /var/jar.txt, --cacert, /etc/app/a.yaml]"),
            ],
        );
    }

    #[test]
    fn a_variable_that_containers_share() {
        let env = "env: [{name: DB_PASSWORD_FILE, value: /etc/app/a.yaml}]";
        let beside = |image| format!("{env}, initContainers: [{{name: i, image: '{image}', {env}}}]");
        let cases =
            [(Recorded("Only container"), &*beside("nginx")), (Deny("Only container"), &beside("public.test/app:1"))];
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
                (Warn("never mounted"), "command: [/scripts/run.sh], volumes: [{name: scripts, configMap: {name: s}}]"),
                (Silent, "command: [/scripts/run.sh]"),
                (Warn("never mounted"), &format!("{key}, volumes: [{{name: google, secret: {{secretName: g}}}}]")),
                (Silent, key),
            ],
        );
    }

    #[test]
    fn injected_files_are_left_alone() {
        let case = |annotation, path| {
            format!("annotations: {{{annotation}}}, args: [--config=/etc/app/a.yaml, --key-file={path}]")
        };
        expect_with(
            &super::RULE,
            Spec,
            CONFIG,
            &[
                (Silent, &case("vault.hashicorp.com/agent-inject: 'True'", "/vault/secrets/k")),
                (Deny("/vault"), &case("vault.hashicorp.com/agent-inject: 'false'", "/vault/secrets/k")),
                (Silent, &case("openbao.org/agent-inject: 'true'", "/openbao/secrets/k")),
                (Silent, &case("autocert.step.sm/name: a", "/var/run/autocert.step.sm/site.key")),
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
                (Deny("/etc/job-config"), "args: [--job-config-path=/etc/job-config]"),
                (Deny("/run.sh"), "image: public.test/shell:1, command: [sh, /run.sh]"),
                (Silent, "image: public.test/app:baked, workingDir: /etc, args: [--config=app/config.yaml]"),
                (Warn("/etc/a.yaml"), "image: public.test/app:script, args: [--config=/etc/a.yaml]"),
                (Warn("/etc/certs"), "args: [--cert-dir=/etc/certs]"),
                (Warn("/etc/a.yaml"), "env: [{name: EXTRA_CONFIG, value: /etc/a.yaml}]"),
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
            mounts("args: [--config=/etc/app.yaml], volumes: [{name: app-config, configMap: {name: x}}]"),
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
