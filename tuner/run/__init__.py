"""The jobs that join the stages: tune, apply, plan, list and init."""
