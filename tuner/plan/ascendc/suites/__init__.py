"""An operator's GoogleTest tiling tests, built against the stand-in and run on the host."""
