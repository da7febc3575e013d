"""What everything else is built on: projects, the note index, git, secrets and notes."""
