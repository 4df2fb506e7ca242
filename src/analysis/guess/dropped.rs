//! What an image sets so that its server works in a container, and a workload loses by replacing the command or a file.

use super::config::{MAX_SETTINGS, pairs_in_image};
use crate::analysis::files::view::{FileSystem, TextSource};
use crate::analysis::launch::arguments;
use crate::analysis::process::Process;
use crate::analysis::programs::options::Setting;
use crate::paths::base_name;

/// A flag or key with its value.
pub struct Dropped {
    pub name: String,
    pub value: String,
    /// The image's file that has it. `None` for a flag.
    pub file: Option<String>,
}

/// The image's own command, from the name of this program on.
pub fn command_of_image<'v>(files: FileSystem<'v>, main: &Process) -> Option<Vec<&'v str>> {
    let words = files.image?.config.command().map(String::as_str);
    let own: Vec<_> = words
        .skip_while(|word| base_name(word) != base_name(main.name()))
        .collect();
    (!own.is_empty()).then_some(own)
}

/// The flags of the image's own command that the program is no longer given.
pub fn flags(files: FileSystem, main: &Process) -> Vec<Dropped> {
    let own = command_of_image(files, main).unwrap_or_default();
    let named = arguments(&own).filter_map(|argument| Some((argument.flag?, argument.value)));
    named
        .filter(|(flag, _)| arguments(&main.argv).all(|given| given.flag != Some(flag)))
        .map(|(flag, value)| Dropped {
            name: flag.to_owned(),
            value: value.to_owned(),
            file: None,
        })
        .collect()
}

/// The keys of the image's own files that the mounted ones in their place lack. None if a further file may have them.
pub fn keys(files: FileSystem, configured: &[Setting]) -> Vec<Dropped> {
    if configured
        .iter()
        .any(|setting| setting.name.to_lowercase().contains("include"))
    {
        return Vec::new();
    }
    let sources = configured
        .iter()
        .filter_map(|setting| setting.value.file.as_deref());
    let mut mounted: Vec<_> = sources
        .filter(|file| file.source != TextSource::Image)
        .map(|file| &file.path)
        .collect();
    mounted.dedup();
    let of_file = |path: &String| {
        let (pairs, file) = (pairs_in_image(files, path), path.clone());
        pairs.into_iter().map(move |(name, value)| Dropped {
            name,
            value,
            file: Some(file.clone()),
        })
    };
    let is_lost = |key: &Dropped| {
        configured
            .iter()
            .all(|setting| !setting.name.eq_ignore_ascii_case(&key.name))
    };
    mounted
        .into_iter()
        .flat_map(of_file)
        .take(MAX_SETTINGS)
        .filter(is_lost)
        .collect()
}
