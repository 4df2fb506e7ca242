//! How sure it is that a container fails when a path that it uses is absent, closed or read-only.

use super::path_use::{Context, PathUse};
use super::table::{Role, Shape, Source};
use super::vocabulary::{Class, Name, has_input_extension};
use crate::analysis::certainty::Certainty;
use crate::analysis::files::view::TextSource;
use crate::analysis::forgotten_mount::Sign;
use crate::analysis::launch::is_shell;
use crate::analysis::pod_files::FileView;
use crate::evidence::layer::EntryKind;
use crate::paths;

impl PathUse {
    /// `is_immutable`: no earlier program can have put the fault right.
    pub fn certainty(&self, is_immutable: bool) -> Certainty {
        let is_needed = match self.source {
            Source::Shell | Source::Proved => self.role != Role::Wanted,
            // A program that we do not know may look for a relative path anywhere.
            Source::Name => !self.is_relative(),
            Source::Entry | Source::WeakName | Source::Layout => false,
        };
        let is_fatal = match self.context {
            Context::Direct => true,
            Context::AfterOthers => is_immutable,
            Context::Uncertain | Context::Supplied => false,
        };
        if !is_needed || !is_fatal || self.moment.is_assumed {
            Certainty::Probable
        } else if self.moment.rests_on_content || self.word.is_from(TextSource::ConfigMap) {
            Certainty::Contradicted
        } else {
            Certainty::Doomed
        }
    }

    /// For a path that is there, or could be made, and that the container may not use as it wants to.
    pub fn certainty_if_closed(&self) -> Certainty {
        let is_input_file = self.role == Role::Input && self.shape != Shape::Directory;
        match self.source {
            Source::Name if self.is_variable() && self.role != Role::Input => Certainty::Faint,
            Source::Name if !is_input_file => Certainty::Probable,
            _ => self.certainty(true),
        }
    }
}

/// For a path under no mount. `None` if it is not worth a word. `image_lacks_it`: the image has been read.
pub fn of_unprovided(
    files: FileView,
    used: &PathUse,
    sign: Option<&Sign>,
    image_lacks_it: bool,
) -> Option<Certainty> {
    let is_pointed_at = sign.is_some_and(Sign::points_at_the_path);
    // Tools are sent to /tmp to keep files of their own making.
    let is_scratch = Class::ScratchDirectory.holds(&used.path) && !used.path.contains("/secrets/");
    let may_be_own_file = paths::is_within(&used.path, "/tmp") && !is_pointed_at;
    let is_sure = match (used.role, image_lacks_it) {
        (Role::Input | Role::Source, true) if used.source.is_certain() => true,
        _ if may_be_own_file => false,
        (Role::Input, true) if sign.is_some() => true,
        (Role::Input | Role::Source, true) => is_pointed_at || !may_be_made(files, used),
        (_, false) if used.word.file.is_some() => {
            return (is_pointed_at && used.is_required()).then_some(Certainty::Probable);
        }
        (Role::Input, false) => sign.is_some_and(|sign| !matches!(sign, Sign::OtherInputMounted)),
        (Role::Wanted, false)
            if used.is_variable() && (!is_pointed_at || used.shape == Shape::Directory) =>
        {
            return sign.map(|_| Certainty::Faint);
        }
        (Role::Wanted, _) => is_pointed_at && used.is_probably_read(),
        _ => false,
    };
    let is_read_by_tool = files
        .scope
        .settings
        .programs
        .of_executable(&used.program)
        .is_some_and(|entry| entry.tool.is_some());
    let is_likely = match used.role {
        _ if is_pointed_at => true,
        // Images leave /tmp empty, so there is nothing to copy from it.
        Role::Other if may_be_own_file && is_read_by_tool && used.context == Context::Direct => {
            true
        }
        _ if is_scratch && (used.moment.is_after_unknown || !used.is_required()) => false,
        _ if used.context != Context::Direct && sign.is_none() => {
            image_lacks_it && used.is_required()
        }
        Role::Input => true,
        Role::Wanted
            if used.is_probably_read()
                && has_input_extension(&used.path)
                && !paths::is_where_programs_live(&used.path) =>
        {
            true
        }
        Role::Wanted => image_lacks_it || sign.is_some(),
        _ => image_lacks_it,
    };
    (is_sure || is_likely).then(|| Certainty::doomed_if(is_sure))
}

/// Programs make their own certificates and keep their own state, and a script may make any file that it is given.
fn may_be_made(files: FileView, used: &PathUse) -> bool {
    let is_state = Class::StateDirectory.holds(&used.path) || files.is_in_image_volume(&used.path);
    let is_for_credentials =
        used.shape != Shape::File && (used.is_variable() || Name::of(&used.name).is_credential());
    let program = files
        .find_program(&used.program, &used.moment.search)
        .present();
    let is_binary = program
        .and_then(|file| files.entry(&file))
        .is_some_and(|entry| matches!(entry.kind, EntryKind::Elf | EntryKind::File));
    is_state || is_for_credentials || !is_binary || is_shell(&used.program)
}
