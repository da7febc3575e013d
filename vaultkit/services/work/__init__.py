"""The repositories on this machine, and the work in them that is not pushed."""
