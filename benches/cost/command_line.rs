//! `check` on one file with many workloads.

use std::process::Command;

use crate::harness::{self, SEAWORTHY};
use crate::load::{self, hold_to, percentile, ticks};

pub fn run() {
    let directory = tempfile::tempdir().unwrap();
    let document = format!(
        "---\n{}",
        serde_saphyr::to_string(&load::workload("registry.example.com")).unwrap()
    );
    let seconds = [1000, 10_000, 20_000].map(|count| {
        let file = directory.path().join("all.yaml");
        std::fs::write(
            &file,
            (0..count)
                .map(|n| document.replace("NUMBER", &n.to_string()))
                .collect::<String>(),
        )
        .unwrap();
        let once = |()| {
            let of_children = || ticks(std::process::id(), [16, 17]);
            let before = of_children();
            assert!(
                harness::run(Command::new(SEAWORTHY).arg("check").arg(&file), "")
                    .silent()
                    .stdout
                    .contains(&format!("{count} workloads"))
            );
            (of_children() - before).as_secs_f64()
        };
        let seconds = percentile(&mut [(); 3].map(once), 0.5);
        println!(
            "{count} workloads, {} MB of YAML: {seconds:.2} s of CPU",
            file.metadata().unwrap().len() / 1_000_000
        );
        seconds
    });
    hold_to("seconds for 10,000", seconds[1], 2.0);
}
