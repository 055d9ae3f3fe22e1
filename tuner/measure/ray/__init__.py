"""All that imports Ray. Only `startup` may be imported before Ray has been started."""
