"""Go on from an earlier run, with those of its times that still hold."""
