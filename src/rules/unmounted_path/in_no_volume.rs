//! The path lies under no mount, so only the image could have it.

use super::Site;
use crate::analysis::annotations::IMAGE_PATHS_ANNOTATION;
use crate::analysis::certainty::Certainty;
use crate::analysis::forgotten_mount::{self, Sign};
use crate::analysis::launch::is_shell;
use crate::analysis::path_role::{Role, Shape, has_input_extension, names_credential};
use crate::analysis::path_use::{Basis, Context, PathUse};
use crate::analysis::pod_files::FileView;
use crate::evidence::layer::EntryKind;
use crate::evidence::pods::PodFact;
use crate::evidence::spec_summary::unmounted_key;
use crate::paths::{self, base_name, is_shared_directory, is_where_programs_live};
use crate::rules::finding::{Edit, Finding, Patch};
use crate::text::{is_one_of, list};

impl Site<'_> {
    /// An injector may fill that directory, but a volume of the author's is named after the file.
    pub(super) fn left_to_an_injector(&self) -> Option<Finding> {
        let Self { files, used } = self;
        files
            .scope
            .injected
            .directory_of(&used.path)
            .filter(|_| self.is_required())?;
        let sign = forgotten_mount::unused_volumes(*files, used)?;
        let (pointer, fix) = explain(Some(&sign), used);
        Some(self.finding(
            Certainty::Probable,
            format!("No volume is mounted there.{pointer}"),
            fix,
        ))
    }

    /// The path is under no mount.
    pub(super) fn nowhere(&self, image_lacks_it: bool) -> Option<Finding> {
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
        let mut mounted: Vec<&str> = container
            .mounts
            .iter()
            .map(|mount| mount.spec.mount_path.as_str())
            .collect();
        mounted.sort_unstable();
        let lack = match (image_lacks_it, used.is_relative()) {
            (true, true) => format!(
                "That is {}, which is in no volume and not in the image.",
                used.path
            ),
            (true, false) => {
                "No volume is mounted there, and the image does not have it.".to_owned()
            }
            (false, _) => "No volume is mounted there.".to_owned(),
        };
        let (pointer, fix) = explain(sign.as_ref(), used);
        let is_built_in = used.role == Role::Source && sign.is_none();
        let fix = if is_built_in {
            "name one that the image has, or mount it.".to_owned()
        } else {
            fix
        };
        let listed = if mounted.is_empty() {
            String::new()
        } else {
            format!(" Mounted: {}.", list(mounted))
        };
        let hint = match image_lacks_it {
            true => format!(
                "If it is made at start-up: annotate {IMAGE_PATHS_ANNOTATION}: {}",
                used.path
            ),
            false => format!(
                "If the image holds it: annotate {IMAGE_PATHS_ANNOTATION}: {}",
                used.path
            ),
        };
        let patch = sign
            .filter(|_| certainty.denies())
            .and_then(|sign| mount_patch(self.files, &sign));
        Some(
            self.finding(certainty, format!("{lack}{listed}{pointer}"), fix)
                .hint(Some(hint))
                .patch(patch),
        )
    }

    fn certainty(&self, sign: Option<&Sign>, image_lacks_it: bool) -> Option<Certainty> {
        let (used, role) = (self.used, self.role());
        let is_pointed_at = sign.is_some_and(Sign::points_at_the_path);
        if used.word.file.is_some() && !image_lacks_it {
            return is_pointed_at
                .then_some(Certainty::Probable)
                .filter(|_| self.is_required());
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
        let is_scratch = ["/tmp", "/run", "/var/run"]
            .iter()
            .any(|directory| paths::is_within(&used.path, directory))
            && !used.path.contains("/secrets/");
        let is_likely = match role {
            _ if is_pointed_at => true,
            // Images leave /tmp empty, so there is nothing to copy from it.
            Role::Other if paths::is_within(&used.path, "/tmp") && self.is_read_by_a_tool() => true,
            _ if is_scratch && (used.moment.is_after_unknown || !self.is_required()) => false,
            _ if used.context != Context::Direct && sign.is_none() => {
                image_lacks_it && self.is_required()
            }
            Role::Input => true,
            Role::LikelyInput => {
                image_lacks_it || sign.is_some() || self.is_config_file_in_a_usual_mount()
            }
            Role::Source | Role::Other => image_lacks_it,
            _ => false,
        };
        (is_sure || is_likely).then(|| Certainty::doomed_if(is_sure))
    }

    fn is_read_by_a_tool(&self) -> bool {
        let program = self
            .files
            .scope
            .settings
            .programs
            .of_executable(&self.used.program);
        self.used.context == Context::Direct
            && program.is_some_and(|program| program.tool.is_some())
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
        let is_state = ["/data", "/var/lib"]
            .iter()
            .any(|directory| paths::is_within(&used.path, directory))
            || self.files.is_in_image_volume(&used.path);
        is_state
            || (used.shape != Shape::File && (used.is_variable() || names_credential(&used.name)))
    }

    /// Whether what is given the path is a script or a supervisor, and not the program that reads it.
    fn may_be_made_at_start(&self) -> bool {
        let Self { files, used } = self;
        let file = files
            .find_program(&used.program, &used.moment.search)
            .present();
        let is_binary = file
            .and_then(|file| files.entry(&file))
            .is_some_and(|entry| matches!(entry.kind, EntryKind::Elf | EntryKind::File));
        !is_binary
            || is_shell(&used.program)
            || used.program == "/init"
            || base_name(&used.program).starts_with("s6-")
    }

    fn ready_pods_do_without(&self) -> bool {
        let key = unmounted_key(&self.files.container.spec.image, &self.used.path);
        let does_without = |pod: &PodFact| {
            pod.running()
                .is_some_and(|running| running.unmounted.contains(&key))
        };
        self.files.scope.cluster.any(does_without).is_present()
    }
}

fn is_usually_in_images(path: &str) -> bool {
    is_one_of(
        base_name(path),
        "ca-certificates.crt ca-bundle.crt ca-bundle.pem cacerts openssl.cnf",
    ) || ["-ca-bundle.pem", "-snakeoil.pem", "-snakeoil.key"]
        .iter()
        .any(|end| path.ends_with(end))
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
            format!(
                "mount {:?} at {} in this container too.",
                mount.spec.name, mount.spec.mount_path
            ),
        ),
        Some(Sign::NearMiss(mount)) => (
            format!(
                " Nothing points into {}, which nearly matches.",
                mount.spec.mount_path
            ),
            format!(
                "correct the {source}, or mount {:?} at {directory}.",
                mount.spec.name
            ),
        ),
        Some(Sign::OtherInputsMounted) | None => (
            String::new(),
            format!("mount a volume at {directory}, or drop the {source}."),
        ),
    }
}

fn mount_patch(files: FileView, sign: &Sign) -> Option<Patch> {
    let mount = sign.missing_mount(files)?;
    let (volume, path, container) = (
        &mount["name"],
        mount["mountPath"].as_str()?,
        files.container,
    );
    let summary = format!(
        "mounted volume {volume} at {path} in container {:?}",
        container.spec.name
    );
    Some(Patch::new(
        summary,
        vec![Edit::Append {
            field: container.location("volumeMounts").field,
            value: mount,
        }],
    ))
}
