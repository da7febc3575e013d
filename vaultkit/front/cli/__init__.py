"""The command line: parse arguments, call one Vault method, render."""
