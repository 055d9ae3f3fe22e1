"""Workers that plan, build and measure: Ray actors, or this process."""
