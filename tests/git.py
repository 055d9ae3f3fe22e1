"""Real repositories, whatever the user's own git settings are."""

import subprocess

_SETTINGS = ["user.name=test", "user.email=test@example.com", "commit.gpgsign=false"]


def git(*arguments, top="."):
    command = ["git", *(word for each in _SETTINGS for word in ("-c", each)), *map(str, arguments)]
    done = subprocess.run(command, cwd=top, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(top="."):
    git("init", "--quiet", top=top)
    git("add", "--all", top=top)
    git("commit", "--quiet", "--allow-empty", "--message=Save", top=top)
    return git("rev-parse", "HEAD", top=top)
