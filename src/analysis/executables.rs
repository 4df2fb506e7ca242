//! The programs that are started in a container: by its command, its script, its probes and its hooks.

use super::certainty::Certainty;
use super::container::ContainerContext;
use super::files::mount::Mount;
use super::files::view::{FileKind, FileView};
use super::launch::{past_wrappers, script_operand};
use super::path_use::may_write_anywhere;
use super::scope::Scope;
use super::shell::script::Script;
use crate::k8s::location::Location;
use crate::k8s::pod::Hook;

const BUILT_INS: &str = ". : [ [[ alias bg break builtin caller cd command compgen complete continue coproc declare dirs disown echo enable \
    eval exec exit export false fg getopts hash help history jobs kill let local logout mapfile popd printf pushd pwd read \
    readarray readonly return set shift shopt source test time times trap true type typeset ulimit umask unalias unset wait";

pub struct Executable {
    pub program: String,
    pub location: Location,
    /// What a failure to start it claims, and what would then happen.
    pub certainty: Certainty,
    pub effect: &'static str,
    pub hook: Option<Hook>,
    /// The shell that looks it up, if the runtime does not.
    pub shell: Option<String>,
}

/// Those that are not known to be an executable file.
pub fn doubtful_executables(scope: &Scope, container: &ContainerContext) -> Vec<Executable> {
    let (launch, files, mut runs) = (&container.launch, FileView::of(scope, container), Vec::new());
    let doubtful = |found: Vec<Started>| {
        found.into_iter().filter(|started| {
            let node = files.find_program(&started.program).present().and_then(|located| located.file.present());
            node != Some(FileKind::File { executable: true })
        })
    };
    let is_unwritable = |program: &str| {
        program.starts_with('/') && files.mount_at(&files.resolve(program)).is_some_and(Mount::is_projected)
    };
    if launch.program_known {
        let script = launch.script.as_ref().zip(launch.script_index).filter(|_| launch.is_only_script());
        for Started { program, index, shell, is_decisive } in doubtful(started(&launch.argv, script, &is_unwritable)) {
            let (location, certainty) = (container.location(launch.origins[index]), Certainty::doomed_if(is_decisive));
            let effect = if shell.is_some() { "that command fails" } else { "the container cannot start" };
            runs.push(Executable { program, location, certainty, effect, hook: None, shell });
        }
    }
    for (hook, handler) in container.spec.handlers() {
        let Some(exec) = &handler.exec else { continue };
        let start = past_wrappers(&exec.command);
        let script = script_operand(&exec.command[start..]).and_then(|(at, stops)| {
            Some((Script::parse(&exec.command[start + at], stops, &|_| None).ok()?, start + at))
        });
        for Started { program, index, shell, is_decisive } in
            doubtful(started(&exec.command, script.as_ref().map(|(script, at)| (script, *at)), &is_unwritable))
        {
            let (certainty, effect) = scope.broken_hook(container, hook);
            let location = container.location(format_args!("{}.exec.command[{index}]", hook.field()));
            let certainty = if is_decisive { certainty } else { Certainty::Probable };
            runs.push(Executable { program, location, certainty, effect, hook: Some(hook), shell });
        }
    }
    runs
}

struct Started {
    program: String,
    /// Of the word that holds it.
    index: usize,
    shell: Option<String>,
    is_decisive: bool,
}

fn started(argv: &[String], script: Option<(&Script, usize)>, is_unwritable: &dyn Fn(&str) -> bool) -> Vec<Started> {
    let start = past_wrappers(argv);
    // These two change where the next word is looked up.
    let is_plain_wrapper = |word: &String| !word.ends_with("busybox") && !word.starts_with("PATH=");
    let wrapped = (start > 0 && argv[..start].iter().all(is_plain_wrapper)).then_some(start);
    let direct = [0].into_iter().chain(wrapped).filter_map(|index| Some((argv.get(index)?, index)));
    let mut found: Vec<_> = direct
        .map(|(program, index)| Started { program: program.clone(), index, shell: None, is_decisive: true })
        .collect();
    if let Some((script, index)) = script {
        // Functions, profiles and assignments can all give a bare name another meaning.
        let is_plain = !argv[index].contains("PATH")
            && !argv[index].contains("()")
            && !argv[start + 1..index].iter().any(|option| option.contains(['l', 'i']));
        let is_on_path =
            |program: &str| is_plain && !program.contains('/') && !BUILT_INS.split(' ').any(|name| name == program);
        let mut may_be_installed = false;
        for step in &script.steps {
            let program = step.words.get(usize::from(step.program() == "exec"));
            let program = program.filter(|program| !may_be_installed || (step.decisive && is_unwritable(program)));
            if let Some(program) = program.filter(|program| {
                (program.starts_with('/') || is_on_path(program)) && !step.nested && step.joint != "||"
            }) {
                found.push(Started {
                    program: program.clone(),
                    index,
                    shell: Some(argv[start].clone()),
                    is_decisive: step.decisive,
                });
            }
            if step.is_test()
                || may_write_anywhere(step)
                || !step.writes.is_empty()
                || matches!(step.program(), "cp" | "mv" | "ln" | "chmod")
            {
                may_be_installed = true;
            }
        }
    }
    // `joined-arguments` and `unexpanded-variable` speak for these.
    found.retain(|run| !run.program.contains(|c: char| c.is_whitespace() || matches!(c, '$' | '*')));
    found
}
