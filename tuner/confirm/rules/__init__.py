"""Propose rules to confirmation, and check them where their values change."""
