"""Write a rule into source and read it back. `written` finds one, and `writing` makes one."""
