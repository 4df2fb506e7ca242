//! Whether a rehearsal can run, and whether its seal holds.

use std::time::Duration;

use serde_json::json;
use tokio::time::Instant;

use super::grade::{Diagnosis, Grade};
use crate::analysis::pod::rehearsal_plan::Plan;
use crate::cluster::client::describe;
use crate::cluster::live::Live;
use crate::evidence::rehearsal::{Ending, REHEARSAL_NAMESPACE};
use crate::k8s::workload::Workload;
use crate::rehearsal::guards;
use crate::rehearsal::pod::Cast;
use crate::rehearsal::rehearser::Rehearser;

const TOPIC: &str = "rehearsal";

pub async fn diagnose(live: &Live) -> Diagnosis {
    let image = match guards::installed(&live.0).await {
        Ok(Some((image, _))) => image,
        Ok(None) => {
            return (
                Grade::Good,
                TOPIC,
                "It is off. The chart's rehearsal.enabled turns it on.".to_owned(),
            );
        }
        Err(error) => {
            return (
                Grade::Unknown,
                TOPIC,
                format!("Whether it is on could not be read: {}", describe(&error)),
            );
        }
    };
    // Our own program dials the API server, and fails if nothing answers.
    let container = json!({"name": "dial", "image": image.name, "args": ["rehearsal-dial"]});
    let template = json!({"metadata": {"name": "doctor"}, "spec": {"restartPolicy": "Never", "containers": [container]}});
    let Some(Ok(workload)) = Workload::parse("", "Pod", &template.to_string(), &[]) else {
        return (
            Grade::Bad,
            TOPIC,
            format!("{:?} is no image to seal a Pod with.", image.name),
        );
    };
    let plan = Plan {
        template,
        resources: vec![Default::default()],
        ..Plan::default()
    };
    let cast = Cast {
        workload: workload.into(),
        namespace: REHEARSAL_NAMESPACE.to_owned(),
        plan,
        copies: Vec::new(),
        max_memory: 1000 << 26,
    };
    let is_guarded = guards::refuses_unsealed_job(&live.0, &image.name).await;
    let (rehearser, patience) = (
        Rehearser::new(live.0.clone(), image, 1, 1),
        Duration::from_secs(20),
    );
    let progress = rehearser.start(cast.into(), Instant::now() + patience, patience);
    rehearser.clean_up().await;
    let ending = progress.borrow().ending.clone();
    let (grade, text) = match ending {
        Ending::Unknown(why) if why.contains("forbidden") => (
            Grade::Unknown,
            "It is on, and only an administrator may try it.".to_owned(),
        ),
        Ending::Unknown(why) => (Grade::Bad, format!("None can run: {why}.")),
        _ if !is_guarded => (
            Grade::Bad,
            format!(
                "Namespace {REHEARSAL_NAMESPACE} takes a Pod without a seal. Put its ValidatingAdmissionPolicy back."
            ),
        ),
        Ending::Died(death) if death.follows_a_packet => (
            Grade::Good,
            "A test Pod ran, and the seal holds: it could not reach the API server.".to_owned(),
        ),
        Ending::Died(_) => (
            Grade::Bad,
            "A Pod's packets are not counted on this runtime, so turn rehearsal off.".to_owned(),
        ),
        _ => (
            Grade::Bad,
            "A sealed Pod reached the API server. Turn rehearsal off.".to_owned(),
        ),
    };
    (grade, TOPIC, text)
}
