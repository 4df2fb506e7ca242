//! A directory of files, in which seaworthy runs with helm and kustomize on its PATH.

use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::harness::*;

pub struct Tree(TempDir);

impl Tree {
    pub fn of(files: &[(&str, &str)]) -> Self {
        let tree = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| tree.write(name, text));
        tree
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn seaworthy(&self, args: &str) -> Reply {
        let tools = ["helm", "kustomize"].map(|name| {
            Path::new(&tool(name))
                .parent()
                .unwrap()
                .display()
                .to_string()
        });
        let mut command = Command::new(SEAWORTHY);
        command
            .current_dir(&self.0)
            .env("PATH", format!("{}:{}", tools.join(":"), env!("PATH")));
        run(
            command
                .env("XDG_CACHE_HOME", self.path(".cache"))
                .args(args.split_whitespace()),
            "",
        )
    }
}

/// Of `check -o json`, each as `action rule file:line`.
pub fn findings(reply: &Reply) -> Vec<String> {
    let brief = |row: &serde_json::Value| {
        format!(
            "{} {} {}:{}",
            row["action"], row["rule"], row["file"], row["line"]
        )
        .replace('"', "")
        .replace("./", "")
    };
    reply.json()["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(brief)
        .collect()
}
