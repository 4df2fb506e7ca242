//! The path lies in a volume, which does not have it.

use super::NamedPath;
use crate::analysis::certainty::Certainty;
use crate::analysis::files::listing::Listing;
use crate::analysis::files::mount::Mount;
use crate::analysis::files::view::Provider;
use crate::analysis::program::path_use::Context;
use crate::analysis::program::table::{Role, Shape, Source};
use crate::analysis::program::vocabulary::{Class, Name};
use crate::evidence::lookup::Lookup;
use crate::k8s::volume::VolumeSource;
use crate::paths::{self, base_name, extension};
use crate::rules::finding::Finding;
use crate::text::{list, nearest_first};

impl NamedPath<'_> {
    pub(super) fn not_in_token_volume(&self, turned_off_by: Option<&str>) -> Finding {
        let (evidence, fix) = match turned_off_by {
            Some(who) => (
                format!(
                    "{who} sets automountServiceAccountToken: false, so nothing is mounted there."
                ),
                "set automountServiceAccountToken: true on the Pod, or mount a projected token there.",
            ),
            None => (
                "The ServiceAccount's volume holds only token, ca.crt and namespace.".to_owned(),
                "name one of those files.",
            ),
        };
        let is_accounts = turned_off_by.is_some()
            && self
                .files
                .scope
                .pod
                .automount_service_account_token
                .is_none();
        let certainty = if is_accounts && self.used.is_required() {
            Certainty::Contradicted
        } else {
            Certainty::doomed_if(self.used.is_required())
        };
        self.finding(certainty, evidence, fix.to_owned())
    }

    pub(super) fn not_in_volume(
        &self,
        mount: &Mount,
        inner: &str,
        listing: &Listing,
    ) -> Option<Finding> {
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
            let evidence = format!(
                "Volume {volume:?} at {} holds only its items: {held}.{hidden}",
                mount.spec.mount_path
            );
            (
                Certainty::Doomed,
                evidence,
                format!("add an item with the path {inner}, or name one of those files."),
            )
        } else {
            let evidence = format!(
                "{inner} is not a key of {}, mounted at {}. Keys: {held}.{hidden}",
                listing.sources(),
                mount.spec.mount_path
            );
            let certainty = if listing.unsettled {
                Certainty::Waiting
            } else {
                Certainty::Contradicted
            };
            (
                certainty,
                evidence,
                format!("add the key {inner}, or name one of those keys."),
            )
        };
        let hint = (!hidden.is_empty()).then(|| {
            "To keep the image's files: mount each key by itself, with subPath.".to_owned()
        });
        Some(
            self.finding(
                if self.used.is_probably_read() {
                    certainty
                } else {
                    Certainty::Probable
                },
                evidence,
                fix,
            )
            .hint(hint),
        )
    }

    pub(super) fn directory_for_file(&self, mount: &Mount) -> Option<Finding> {
        let is_directory = mount.spec.sub_path_expr.is_empty()
            && (mount.is_projected() || *mount.source() == VolumeSource::EmptyDir);
        let has_extension = extension(&self.used.path).is_some();
        let wants_file = self.used.shape == Shape::File
            && (has_extension || self.used.name.to_lowercase().ends_with("file"));
        (is_directory && wants_file && self.used.is_probably_read()).then(|| {
            let evidence = format!(
                "Volume {:?} is mounted at that very path with no subPath, which makes it a directory.",
                mount.spec.name
            );
            let fix = format!(
                "add subPath: {} to the mount, or mount the volume at {}.",
                base_name(&self.used.path),
                paths::parent(&self.used.path)
            );
            self.finding(Certainty::doomed_if(has_extension && self.used.is_required()), evidence, fix)
        })
    }

    pub(super) fn in_writable_volume(&self, mount: &Mount, inner: &str) -> Option<Finding> {
        let Self { files, used } = self;
        let is_needed = self.used.is_required()
            && used.shape != Shape::Directory
            && used.context == Context::Direct;
        if is_needed && files.is_shared_for_writing(mount) {
            return self.written_under_another_name(mount, inner);
        }
        let (volume, is_hidden) = (&mount.spec.name, files.in_image(&used.path).is_present());
        let is_claim = matches!(
            mount.source(),
            VolumeSource::Claim(_) | VolumeSource::Ephemeral(_)
        );
        if is_needed
            && is_hidden
            && (files.starts_empty(mount) || is_claim && used.role == Role::Source)
            && used.source != Source::Name
        {
            let evidence = format!(
                "The image has {}, but volume {volume:?} at {} hides it.",
                used.path, mount.spec.mount_path
            );
            return Some(self.finding(
                Certainty::doomed_if(!is_claim),
                evidence,
                "mount the volume elsewhere, or fill it from an init container.".to_owned(),
            ));
        }
        // A server that is given a writable place for its certificates mostly makes them there.
        let is_for_own_files = used.source == Source::Name
            && extension(&used.path).is_none()
            && Name::of(&used.name).has(Class::Tls);
        (is_needed && files.starts_empty(mount) && !is_for_own_files).then(|| {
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

    fn written_under_another_name(&self, mount: &Mount, inner: &str) -> Option<Finding> {
        let (written, wanted) = (
            self.files.written_by_init_containers(mount)?,
            mount.within_volume(inner),
        );
        let may_be_it =
            |path: &String| paths::is_within(&wanted, path) || paths::is_within(path, &wanted);
        (!written.is_empty() && !written.iter().any(may_be_it)).then(|| {
            let names = list(nearest_first(&wanted, written.iter().map(String::as_str)));
            let evidence = format!(
                "It lies in the emptyDir {:?}, where the init containers write only {names}.",
                mount.spec.name
            );
            self.finding(
                Certainty::Probable,
                evidence,
                "use the same name in both containers.".to_owned(),
            )
        })
    }

    /// Writing a file does not make its directory.
    pub(super) fn without_directory(&self) -> Option<Finding> {
        let Self { files, used } = self;
        let directory = files.locate(paths::parent(&used.path));
        let is_absent = match directory.provider {
            Provider::Mount {
                mount,
                ref inner,
                listing: None,
            } => {
                files.starts_empty(mount)
                    && mount.spec.sub_path.is_empty()
                    && !inner.is_empty()
                    && !directory.file.is_present()
            }
            Provider::Image => directory.file.is_absent() && !files.is_immutable(&directory),
            _ => false,
        };
        let is_mounted = files.locate(&used.path).file.is_present()
            || files
                .mounts
                .iter()
                .any(|mount| mount.path == files.resolve(&used.path));
        (is_absent
            && !is_mounted
            && used.context == Context::Direct
            && !files
                .container
                .run
                .has_made(&directory.path, used.moment.changes))
        .then(|| {
            let evidence = format!(
                "The directory {} is not there, so the file cannot be made.",
                directory.path
            );
            // What an earlier start has made in an emptyDir is still there.
            let certainty = Certainty::doomed_if(matches!(directory.provider, Provider::Image));
            self.finding(
                certainty,
                evidence,
                format!(
                    "mount an emptyDir at {}, or name a directory that is there.",
                    directory.path
                ),
            )
        })
    }
}
