"""Turn candidates into logged times: the evaluator, builds, devices and Ray."""
