apiVersion: v2
name: seaworthy
description: An admission webhook that refuses workloads which could never run, and says why
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
