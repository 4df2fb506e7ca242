//! The path lies under no mount, so only the image could have it.

use super::NamedPath;
use crate::analysis::annotations::IMAGE_PATHS_ANNOTATION;
use crate::analysis::certainty::Certainty;
use crate::analysis::forgotten_mount::{self, Sign};
use crate::analysis::pod_files::FileView;
use crate::analysis::program::certainty;
use crate::analysis::program::path_use::PathUse;
use crate::analysis::program::table::{Role, Shape};
use crate::analysis::program::vocabulary::Class;
use crate::evidence::pods::PodFact;
use crate::evidence::spec_summary::unmounted_key;
use crate::paths::{self, base_name, is_shared_directory};
use crate::rules::finding::{Edit, Finding, Patch};
use crate::text::list;

impl NamedPath<'_> {
    /// An injector may fill that directory, but a volume of the author's is named after the file.
    pub(super) fn left_to_an_injector(&self) -> Option<Finding> {
        let Self { files, used } = self;
        files
            .scope
            .injected
            .directory_of(&used.path)
            .filter(|_| self.used.is_required())?;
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
        let certainty = certainty::of_unprovided(self.files, used, sign.as_ref(), image_lacks_it)?;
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
            (false, _) => "No volume is mounted there, and the image was not read.".to_owned(),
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
    Class::UsualFile.has(base_name(path))
        || Class::UsualFile.has(path)
        || paths::is_shared_directory(path)
        || paths::is_within(path, "/usr/local/share/ca-certificates")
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
        _ => (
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
